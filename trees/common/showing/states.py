"""Named states, and read-only results keyed by them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table
from trees.common.wording.text import listing, quote

if TYPE_CHECKING:
    import pandas

State: TypeAlias = Hashable

T = TypeVar("T")


class UnknownStateError(InputError, KeyError):
    """A name that is not one of the states."""

    def __str__(self) -> str:
        return str(self.args[0])


class States(tuple[State, ...]):
    """A tuple of distinct names that finds a name's position in constant time."""

    @classmethod
    def named(cls, names: Iterable[Hashable] | None, count: int) -> States:
        """The checked `names` of `count` states; 0..count-1 if there are none."""
        if names is None:
            return cls(range(count))
        states = names if isinstance(names, States) else cls(names.tolist() if isinstance(names, np.ndarray) else names)
        if len(states) != count:
            raise InputError(f"there are {len(states)} state names for {count} states")
        try:
            distinct = len(states._positions)
        except TypeError:
            raise InputError("state names must be hashable: use tuples in place of lists") from None
        if distinct != count:
            raise InputError(f"the state {quote(Counter(states).most_common(1)[0][0])} is named more than once")
        return states

    @cached_property
    def _positions(self) -> dict[State, int]:
        return {state: position for position, state in enumerate(self)}

    def position(self, state: State) -> int:
        """Where `state` stands."""
        if state not in self:
            shown = repr(state) if isinstance(state, tuple) else quote(state)
            raise UnknownStateError(f"{shown} is not a state; the states are {listing(self, 4)}")
        return self._positions[state]

    def __contains__(self, state: object) -> bool:
        try:
            return state in self._positions
        except TypeError:
            return False


def frame_labels(frame: pandas.DataFrame) -> tuple[States, States]:
    """Those of the rows and of the columns, in one spelling: `read_csv` makes numbers of the first only."""
    rows, columns = (States.named(axis.tolist(), len(axis)) for axis in (frame.index, frame.columns))
    if all(y in rows for y in columns):
        return rows, columns
    row_of = {_meaning(x): x for x in rows}
    column_of = {_meaning(y): y for y in columns}
    if len(row_of) < len(rows) or len(column_of) < len(columns):
        return rows, columns
    if any(isinstance(y, str) and y[:1] == "0" and y[1:].isdigit() for y in columns):  # Bit strings, such as "01".
        return States(column_of.get(_meaning(x), x) for x in rows), columns
    return rows, States(row_of.get(_meaning(y), y) for y in columns)


def _meaning(label: Hashable) -> Hashable:
    text = str(label).strip()
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


class StateMap(Result, Mapping[State, T]):
    """One value for each state. `numpy.asarray` gives the values in the order of `states`.

    `value_at` gives the value at a position, so that a large result converts only the values that are asked for.
    """

    def __init__(
        self, states: States, value_at: Callable[[int], T], name: str, title: str = "", notes: Sequence[str] = ()
    ) -> None:
        self._states = states
        self._value_at = value_at
        self._name = name
        self._title = title
        self._notes = tuple(notes)

    @property
    def states(self) -> States:
        """The keys, in order."""
        return self._states

    def __getitem__(self, state: State) -> T:
        return self._value_at(self._states.position(state))

    def __contains__(self, state: object) -> bool:
        return state in self._states

    def __iter__(self) -> Iterator[State]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.float64 | np.object_]:
        values = [self._value_at(position) for position in range(len(self))]
        if dtype is None:
            dtype = float if all(isinstance(value, float) for value in values) else object
        return np.fromiter(values, dtype=object, count=len(values)).astype(dtype)

    def tables(self) -> Sequence[Table]:
        rows = [(state, self._value_at(position)) for position, state in enumerate(self._states)]
        return [Table(self._title, ("state", self._name), rows, self._notes)]
