"""A sequence whose items are made when they are read."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Rows(Sequence[T]):
    """Item k is `row_at(k)`, so that a table of a million rows prints at once."""

    def __init__(self, count: int, row_at: Callable[[int], T]) -> None:
        self._positions = range(count)
        self._row_at = row_at

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._positions[index]
        return [self._row_at(position) for position in chosen] if isinstance(chosen, range) else self._row_at(chosen)
