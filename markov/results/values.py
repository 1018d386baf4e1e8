"""A non-negative number of any size for each state, or for each pair of states."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from markov.domains import Array, Wide
from markov.domains.base import Index
from markov.elimination.accuracy import PROMISE
from trees.common.containers.arrays import Floats, Mask
from trees.common.containers.rows import Rows
from trees.common.errors import AccuracyError
from trees.common.showing.results import Result
from trees.common.showing.states import State, StateMap, States, UnknownStateError
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_mpf
from trees.numbers.scalars import as_integer


def plain(value: Value) -> Value:
    """A number too small for a float as the nearest float. One too large keeps its digits."""
    return float(value) if is_mpf(value) and value < 1 else value


def as_reported(value: int | Fraction | Wide, error: float, exact: bool) -> int | Value:
    """The number that users get: labelled if it has few digits, or if an `exact` chain would make it pass for exact."""
    if not isinstance(value, Wide):
        return value
    if error <= PROMISE and not exact:
        return value.item(0)
    from markov.results.labelled import with_error  # It loads mpmath.

    return with_error(value.item(0), max(error, PROMISE))


def _as_array(values: Wide, dtype: DTypeLike | None) -> NDArray[np.float64 | np.object_]:
    """Floats; but objects, among them `mpmath.mpf`, if a finite value would read as inf."""
    floats = values.to_floats()
    huge = np.argwhere(np.isinf(floats))
    if not len(huge):
        return floats.astype(dtype or float)
    if dtype is not None and np.dtype(dtype) != object:
        raise AccuracyError("some values are finite but too large for a float: use .log10, or leave out the dtype")
    array = floats.astype(object)
    for index in map(tuple, huge):
        array[index] = values.item(index)
    return array


class Values(StateMap[Value]):
    """`values[x]` is exact or a float. Below the float range it reads 0.0, and above it is an `mpmath.mpf`.

    `values.log10[x]`, `values.precise(x)` and the tables hold the true value in either case.
    """

    def __init__(
        self,
        states: States,
        values: Array,
        name: str,
        title: str = "",
        notes: Sequence[str] = (),
        *,
        infinite: Mask | None = None,
        complement: Array | None = None,
        key: str = "state",
    ) -> None:
        """`infinite` marks the states whose value is inf. `complement` is 1 - values, found without subtracting."""
        super().__init__(states, self._plain_at, name, title, notes or (values.domain.trust,))
        self._values = values.safe()
        self._infinite = infinite
        self._complement = complement
        self._key = key

    @property
    def stored(self) -> Array:
        """The inner array, with 0 where the value is infinite. Not to be changed."""
        return self._values

    @property
    def exact(self) -> bool:
        """Whether the values are exact."""
        return self._values.domain.exact

    def precise(self, state: State) -> Value:
        """The value with all its digits: an `mpmath.mpf` where a float cannot hold it.

        Args:
            state: One of the `states`.

        >>> from markov import Chain
        >>> f"{Chain.from_log([[0, -900], [0, -math.inf]]).stationary().precise(1)}"[-5:]
        'e-391'
        """
        return self._precise_at(self.states.position(state))

    def rescaled(self, offset: int, scale: int) -> "Values":
        """offset + scale * value in each state, such as mean times in another unit.

        Args:
            offset: A whole number of at least 0.
            scale: A whole number of at least 1.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_times({1}).rescaled(1, 10)[0]
        Fraction(41, 1)
        """
        values = self.stored * as_integer(scale, "the scale", 1) + as_integer(offset, "the offset", 0)
        if self._infinite is not None:
            values = values * values.domain.indicator(~self._infinite)
        return Values(self.states, values, self._name, self._title, self._notes, infinite=self._infinite, key=self._key)

    def _precise_at(self, position: int) -> Value:
        return math.inf if self._infinite is not None and self._infinite[position] else self._values.item(position)

    def _plain_at(self, position: int) -> Value:
        return plain(self._precise_at(position))

    @cached_property
    def log10(self) -> StateMap[float]:
        """The decimal logarithms, as floats; -inf for 0."""
        return StateMap(self.states, self._logs().item, f"log10 {self._name}", self._title)

    def _logs(self) -> Floats:
        logs = Wide.of(self.stored).log10()
        if self._complement is not None:
            rest = Wide.of(self._complement).to_floats()
            logs[rest < 0.5] = np.log1p(-rest[rest < 0.5]) / math.log(10) + 0.0
        return logs if self._infinite is None else np.where(self._infinite, math.inf, logs)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.float64 | np.object_]:
        if self.exact and (dtype is None or np.dtype(dtype) == object):
            return super().__array__(object)
        array = _as_array(Wide.of(self.stored), dtype)
        if self._infinite is not None:
            array[self._infinite] = math.inf
        return array

    def tables(self) -> Sequence[Table]:
        rows = Rows(len(self), lambda position: (self.states[position], self._precise_at(position)))
        return [Table(self._title, (self._key, self._name), rows, self._notes)]

    def to_dict(self) -> dict[str, Any]:
        """`values` follows `states`. Exact numbers, and those that a float cannot hold, are text."""
        fields = {
            "title": self._title,
            "exact": self.exact,
            "states": self.states,
            "values": [self._precise_at(position) for position in range(len(self))],
            **({} if self._values.domain.symbolic else {"log10": self._logs()}),
            "notes": self._notes,
        }
        return {name: jsonable(value) for name, value in fields.items()}


class PairValues(Result, Mapping[tuple[State, State], Value]):
    """`result[x, y]` as in `Values`; `result.row(x)` and `result.column(y)` are `Values`."""

    def __init__(
        self,
        rows: States,
        columns: States,
        values: Array,
        headings: tuple[str, str, str],
        title: str,
        notes: Sequence[str] = (),
        infinite: Mask | None = None,
    ) -> None:
        self._rows, self._columns, self._values = rows, columns, values
        self._headings, self._title, self._notes = headings, title, tuple(notes) or (values.domain.trust,)
        self._infinite = np.broadcast_to(False, values.shape) if infinite is None else infinite

    def _part(self, states: States, index: Index, title: str) -> Values:
        values, infinite = self._values[index], self._infinite[index]
        return Values(
            states, values, self._headings[2], say("{}, {}", self._title, title), self._notes, infinite=infinite
        )

    def row(self, x: State) -> Values:
        """The values at (x, y) for each y."""
        return self._part(self._columns, self._rows.position(x), f"{self._headings[0]} {quote(x)}")

    def column(self, y: State) -> Values:
        """The values at (x, y) for each x."""
        return self._part(self._rows, (slice(None), self._columns.position(y)), f"{self._headings[1]} {quote(y)}")

    def precise(self, x: State, *y: State) -> Value:
        """The value at (x, y), given as one pair or as two states, with all its digits."""
        first, second = self._pair((x, *y) if y else x)
        return self.row(first).precise(second)

    @staticmethod
    def _pair(pair: State) -> tuple[State, State]:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise UnknownStateError(f"this result is keyed by pairs [x, y], not by {quote(pair)}; see also .row(x)")
        return pair

    @cached_property
    def log10(self) -> StateMap[float]:
        """The decimal logarithms, keyed by pairs."""
        logs = np.where(self._infinite, np.inf, Wide.of(self._values).log10())
        return StateMap(States(self), logs.item, f"log10 {self._headings[2]}", self._title)

    def __getitem__(self, pair: tuple[State, State]) -> Value:
        x, y = self._pair(pair)
        return self.row(x)[y]

    def __iter__(self) -> Iterator[tuple[State, State]]:
        return product(self._rows, self._columns)

    def __len__(self) -> int:
        return len(self._rows) * len(self._columns)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.float64 | np.object_]:
        return np.array([np.asarray(self.row(x), dtype) for x in self._rows])

    def tables(self) -> Sequence[Table]:
        def line(k: int) -> tuple[State, State, Value]:
            row, column = divmod(k, len(self._columns))
            value = np.inf if self._infinite[row, column] else self._values.item((row, column))
            return self._rows[row], self._columns[column], value

        return [Table(self._title, self._headings, Rows(len(self), line), self._notes)]
