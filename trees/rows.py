"""A sequence whose items are made when they are read."""

from collections.abc import Callable, Sequence
from typing import Any


class Rows(Sequence[Sequence[Any]]):
    """The rows of a table, each made when it is read, so that a result of a million rows prints at once."""

    def __init__(self, count: int, row_at: Callable[[int], Sequence[Any]]) -> None:
        self._positions = range(count)
        self._row_at = row_at

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._positions[index]
        return [self._row_at(position) for position in chosen] if isinstance(chosen, range) else self._row_at(chosen)
