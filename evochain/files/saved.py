"""Results that were saved, as they are read back."""

import copy
import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from evochain.files import names
from evochain.files import numerals as cells
from evochain.files.delimited import Sheet, heading
from trees.common.results import Result
from trees.common.states import State, States
from trees.common.tables import Table, csv_cell, csv_text

KEY_HEADINGS = frozenset({"state", "population", "solution", "genotype"})
"""Headings of a first column that holds names rather than values."""

_QUANTITIES = frozenset({"probability", "w", "limit", "c", "estimate", "lower", "from lambda", "p(tau <= t)"})


class SavedResult(Result, Mapping[State, Any]):
    """The sentences and tables of a result.

    It maps the first column of the main table to the second, so `saved[state]` is what `result[state]` was. If the
    first column repeats, it maps pairs from the first two columns to the third.
    """

    def __init__(
        self, tables: Sequence[Table], summary: Sequence[str] = (), fields: Mapping[str, Any] | None = None
    ) -> None:
        self._tables, self._summary, self._fields = tuple(tables), tuple(summary), fields

    def tables(self) -> Sequence[Table]:
        return self._tables

    def summary(self) -> Sequence[str]:
        return self._summary

    def to_dict(self) -> dict[str, Any]:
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


def is_result(sheet: Sheet) -> bool:
    """Whether the sheet has a column of names and then a quantity, which no matrix has."""
    corner, *headings = map(heading, sheet.rows[0])
    if corner not in (*KEY_HEADINGS, "t") or (len(headings) != 1 and _QUANTITIES.isdisjoint(headings[:1])):
        return False
    keys = {row[0].casefold() for row in sheet.rows[1:]}
    return bool(keys) and keys.isdisjoint(["", *map(str.casefold, sheet.rows[0][1:])])


def from_sheet(sheet: Sheet) -> SavedResult:
    """The table that `table_csv` wrote."""
    header, *body = sheet.rows
    sheet.require_width(len(header))
    columns: list[Sequence[Any]] = [[cells.from_cell(row[k]) for row in body] for k in range(len(header))]
    for k in _name_columns(header):
        columns[k] = names.from_cells([row[k] for row in body])
    return SavedResult([Table("", tuple(map(csv_text, header)), tuple(zip(*columns, strict=True)))])


def table_csv(table: Table) -> str:
    """As `Table.to_csv`, but with the names of states in the form that is read back unchanged."""
    rows = [[csv_cell(cell) for cell in row] for row in table.rows]
    reserved = frozenset(column.casefold() for column in table.columns)
    for k in _name_columns(table.columns):
        distinct = list(dict.fromkeys(row[k] for row in table.rows))
        spelled = dict(zip(distinct, names.to_cells(distinct, reserved), strict=True))
        for row, values in zip(rows, table.rows, strict=True):
            row[k] = spelled[values[k]]
    return csv_rows([[csv_cell(column) for column in table.columns], *rows])


def _name_columns(header: Sequence[str]) -> range:
    first = [heading(cell) for cell in header[:2]]
    return range(2 if first == ["from", "to"] else first[0] in {*KEY_HEADINGS, "from"})


def csv_rows(rows: Sequence[Sequence[str]]) -> str:
    """Rows of text as CSV."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()
