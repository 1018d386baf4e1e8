"""A sequence whose items are made when they are read."""

from collections.abc import Callable, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


class Rows(Sequence[T]):
    """Item k is `row_at(k)`, so that a table of a million rows prints at once."""

    def __init__(self, count: int, row_at: Callable[[int], T]) -> None:
        self._positions = range(count)
        self._row_at = row_at

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        chosen = self._positions[index]
        return [self._row_at(position) for position in chosen] if isinstance(chosen, range) else self._row_at(chosen)
