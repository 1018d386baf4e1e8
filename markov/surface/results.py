"""Results that are more than one value for each state."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from markov.analysis.evolution import SAFE_STEPS
from markov.arithmetic import item, narrowed, rounded
from markov.values import PROMISE, Values, trust
from markov.wide import Wide
from trees.common.results import Result
from trees.common.rows import Rows
from trees.common.states import State, StateMap, States, UnknownStateError
from trees.common.tables import Label, Table, jsonable
from trees.common.text import quote


def error_notes(error: float) -> tuple[str, ...]:
    """What floats with this relative error must say."""
    return (f"Floats, each with a relative error of at most about {error:.0e}.",) if error > PROMISE else ()


def time_notes(values: Any, steps: int, error: float) -> tuple[str, ...]:
    """The same after so many steps. A value that has decayed by the factor exp(-s) has s times the rounding error."""
    if error <= PROMISE and steps > SAFE_STEPS and isinstance(narrowed(values), Wide):
        return ("Floats, accurate in every entry; below the float range, in its logarithm.",)
    return error_notes(error)


class PairValues(Result, Mapping[tuple[State, State], Any]):
    """`result[x, y]` as in `Values`; `result.row(x)` and `result.column(y)` are `Values`."""

    def __init__(
        self,
        rows: States,
        columns: States,
        values: Any,
        headings: tuple[str, str, str],
        title: str,
        notes: Sequence[str] = (),
        infinite: NDArray[np.bool_] | None = None,
    ) -> None:
        self._rows, self._columns, self._values = rows, columns, values
        self._headings, self._title, self._notes = headings, title, tuple(notes) or (trust(values),)
        self._infinite = np.broadcast_to(False, values.shape) if infinite is None else infinite

    def _part(self, states: States, index: Any, title: str) -> Values:
        values, infinite = self._values[index], self._infinite[index]
        return Values(states, values, self._headings[2], f"{self._title}, {title}", self._notes, infinite=infinite)

    def row(self, x: State) -> Values:
        """The values at (x, y) for each y."""
        return self._part(self._columns, self._rows.position(x), f"{self._headings[0]} {quote(x)}")

    def column(self, y: State) -> Values:
        """The values at (x, y) for each x."""
        return self._part(self._rows, (slice(None), self._columns.position(y)), f"{self._headings[1]} {quote(y)}")

    def precise(self, x: State, *y: State) -> Any:
        """The value at (x, y), given as one pair or as two states, with all its digits."""
        first, second = self._pair((x, *y) if y else x)
        return self.row(first).precise(second)

    @staticmethod
    def _pair(pair: tuple[State, State]) -> tuple[State, State]:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise UnknownStateError(f"this result is keyed by pairs [x, y], not by {quote(pair)}; see also .row(x)")
        return pair

    @cached_property
    def log10(self) -> StateMap[float]:
        """The decimal logarithms, keyed by pairs."""
        logs = np.where(self._infinite, np.inf, rounded(self._values).log10())
        return StateMap(States(self), logs.item, f"log10 {self._headings[2]}", self._title)

    def __getitem__(self, pair: tuple[State, State]) -> Any:
        x, y = self._pair(pair)
        return self.row(x)[y]

    def __iter__(self) -> Iterator[tuple[State, State]]:
        return product(self._rows, self._columns)

    def __len__(self) -> int:
        return len(self._rows) * len(self._columns)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array([np.asarray(self.row(x), dtype) for x in self._rows])

    def tables(self) -> Sequence[Table]:
        def line(k: int) -> tuple[State, State, Any]:
            row, column = divmod(k, len(self._columns))
            value = np.inf if self._infinite[row, column] else item(self._values, (row, column))
            return self._rows[row], self._columns[column], value

        return [Table(self._title, self._headings, Rows(len(self), line), self._notes)]


class HittingDistribution(Result):
    """The law of a hitting time T. `pmf`, `cdf` and `survival` are keyed by time, and each has digits of its own."""

    def __init__(self, times: States, table: Any, title: str, notes: Sequence[str]) -> None:
        self._times, self._table, self._title, self._notes = times, table, title, notes or (trust(table),)

    def _column(self, index: int, name: str, complement: Any = None) -> Values:
        values = self._table[:, index]
        return Values(self._times, values, name, self._title, self._notes, complement=complement, key="t")

    @property
    def times(self) -> States:
        """The times, rising."""
        return self._times

    @cached_property
    def pmf(self) -> Values:
        """P(T = t)."""
        return self._column(0, "P(T = t)")

    @cached_property
    def cdf(self) -> Values:
        """P(T <= t)."""
        return self._column(1, "P(T <= t)", self._table[:, 2])

    @cached_property
    def survival(self) -> Values:
        """P(T > t), which includes the probability that T is infinite."""
        return self._column(2, "P(T > t)", self._table[:, 1])

    def tables(self) -> Sequence[Table]:
        columns = (
            Label("t", "t"),
            Label("P(T = t)", "P(T = t)"),
            Label("P(T <= t)", r"P(T \le t)"),
            Label("P(T > t)", "P(T > t)"),
        )
        rows = Rows(len(self._times), lambda k: (self._times[k], *(item(self._table, (k, c)) for c in range(3))))
        return [Table(self._title, columns, rows, self._notes)]

    def to_dict(self) -> dict[str, Any]:
        columns = zip(("times", "pmf", "cdf", "survival"), zip(*self.tables()[0].rows, strict=True), strict=True)
        return {name: jsonable(value) for name, value in [("title", self._title), *columns, ("notes", self._notes)]}
