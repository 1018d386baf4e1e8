"""Results that were saved, as they are read back."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from evochain.files.text import Json
from trees.common.showing.results import Result
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table


class SavedResult(Result, Mapping[State, Any]):
    """The sentences and tables of a result.

    It maps the first column of the main table to the second, so `saved[state]` is what `result[state]` was. If the
    first column repeats, it maps pairs from the first two columns to the third. `load` makes it.

    Args:
        tables: The tables, the main one first.
        summary: The sentences above them.
        fields: What `to_dict` returns, if that is not just the tables and the sentences.

    >>> SavedResult([Table("", ("state", "W"), [("a", 2), ("b", 0)])])["a"]
    2
    """

    def __init__(
        self, tables: Sequence[Table], summary: Sequence[str] = (), fields: Mapping[str, Json] | None = None
    ) -> None:
        self._tables, self._summary, self._fields = tuple(tables), tuple(summary), fields

    def tables(self) -> Sequence[Table]:
        """The tables as they were saved."""
        return self._tables

    def summary(self) -> Sequence[str]:
        """The sentences as they were saved."""
        return self._summary

    def to_dict(self) -> dict[str, Any]:
        """The fields as they were saved."""
        return super().to_dict() if self._fields is None else copy.deepcopy(dict(self._fields))

    @cached_property
    def _rows(self) -> Sequence[Sequence[Any]]:
        """Each key, then its value."""
        rows = self._tables[0].rows if self._tables and len(self._tables[0].columns) > 1 else ()
        if len({row[0] for row in rows}) < len(rows) and len(rows[0]) > 2:
            return [((row[0], row[1]), row[2]) for row in rows]
        return rows

    @cached_property
    def _keys(self) -> States:
        return States.named([row[0] for row in self._rows], len(self._rows))

    def __getitem__(self, state: State) -> Any:
        return self._rows[self._keys.position(state)][1]

    def __iter__(self) -> Iterator[State]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)
