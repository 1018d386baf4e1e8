"""A non-negative number for each state, of any size."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from markov.arithmetic import item, rounded
from markov.matrix import Matrix, Numbers, is_exact, is_symbolic, safe
from markov.wide import Wide
from trees.common.errors import AccuracyError
from trees.common.rows import Rows
from trees.common.states import StateMap, States
from trees.common.tables import Table, jsonable
from trees.common.text import is_mpf

PROMISE = 1e-12
"""The relative error that a float result keeps to, unless it says otherwise."""

_ENTRY_ERROR = 2.5e-16  # Two roundings, such as an exponential and a division.


def trust(values: Matrix) -> str:
    """The note that says how far numbers of this kind can be trusted."""
    if is_symbolic(values):
        return "Exact, wherever the chain's formulas are positive."
    return "Exact." if is_exact(values) else "Floats, accurate in every entry."


def conversion_notes(count: int) -> tuple[str, ...]:
    """What a chain of `count` states must say if its entries were rounded to floats on the way in.

    Its laws and mean times are quotients of sums of products of fewer than `count` entries (the Markov chain tree
    theorem), so a relative error d in the entries becomes at most 2 d `count`. A line of states comes near that.
    """
    bound = 2 * _ENTRY_ERROR * count
    if bound <= PROMISE:
        return ()
    return (
        f"Floats. The entries were rounded, which over {count:,} states can add a relative error of up to "
        f"{bound:.1e} to stationary laws and hitting quantities.",
    )


def plain(value: Any) -> Any:
    """A number too small for a float as the nearest float. One too large keeps its digits."""
    return float(value) if is_mpf(value) and value < 1 else value


def as_array(values: Wide, dtype: DTypeLike | None) -> NDArray[Any]:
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


class Values(StateMap[Any]):
    """`values[x]` is exact or a float. Below the float range it reads 0.0, and above it is an `mpmath.mpf`.

    `values.log10[x]`, `values.precise(x)` and the tables hold the true value in either case.
    """

    def __init__(
        self,
        states: States,
        values: Numbers,
        name: str,
        title: str = "",
        notes: Sequence[str] = (),
        *,
        infinite: NDArray[np.bool_] | None = None,
        complement: Numbers | None = None,
        key: str = "state",
    ) -> None:
        """`infinite` marks the states whose value is inf. `complement` is 1 - values, found without subtracting."""
        super().__init__(states, self._plain_at, name, title, notes or (trust(values),))
        self._values = safe(values)
        self._infinite = infinite
        self._complement = complement
        self._key = key

    @property
    def stored(self) -> Any:
        """The inner array, `Wide` or exact, with 0 where the value is infinite. Not to be changed."""
        return self._values

    @property
    def exact(self) -> bool:
        """Whether the values are exact."""
        return is_exact(self._values)

    def precise(self, state: Any) -> Any:
        """The value with all its digits: an `mpmath.mpf` where a float cannot hold it."""
        return self._precise_at(self.states.position(state))

    def _precise_at(self, position: int) -> Any:
        return math.inf if self._infinite is not None and self._infinite[position] else item(self._values, position)

    def _plain_at(self, position: int) -> Any:
        return plain(self._precise_at(position))

    @cached_property
    def log10(self) -> StateMap[float]:
        """The decimal logarithms, as floats; -inf for 0."""
        return StateMap(self.states, self._logs().item, f"log10 {self._name}", self._title)

    def _logs(self) -> NDArray[np.float64]:
        logs = rounded(self.stored).log10()
        if self._complement is not None:
            rest = rounded(self._complement).to_floats()
            logs[rest < 0.5] = np.log1p(-rest[rest < 0.5]) / math.log(10) + 0.0
        return logs if self._infinite is None else np.where(self._infinite, math.inf, logs)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.exact and (dtype is None or np.dtype(dtype) == object):
            return super().__array__(object)
        array = as_array(rounded(self.stored), dtype)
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
            **({} if is_symbolic(self._values) else {"log10": self._logs()}),
            "notes": self._notes,
        }
        return {name: jsonable(value) for name, value in fields.items()}
