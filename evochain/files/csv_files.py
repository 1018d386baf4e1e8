"""CSV and other delimited text: the matrix of a chain or a family, or the table of a result."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from evochain.files import names
from evochain.files.companion import checksum, companion_path, companion_text, with_companion
from evochain.files.delimited import Sheet, heading, read_sheet
from evochain.files.families import ground_text
from evochain.files.interpretation import Model, Reading, from_entries
from evochain.files.layouts.cells import RESERVED
from evochain.files.layouts.choice import matrix_entries
from evochain.files.numerals import FLOAT, read_float
from evochain.files.saved import SavedResult
from evochain.files.writing import (
    Files,
    Saving,
    family_moves,
    is_listed,
    label_positions,
    numeric_moves,
    with_every_state,
)
from markov import RareChain, RareRates
from markov.continuous import AnyChain
from markov.elimination.storage import Sparse
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, csv_cell, csv_rows, csv_text
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value
from trees.numbers.numerals import parse_rational

_KEYS = frozenset({"state", "population", "solution", "genotype"})
"""Headings of a first column that holds names rather than values."""

_QUANTITIES = frozenset({"probability", "w", "limit", "c", "estimate", "lower", "from lambda", "p(tau <= t)"})
_EXACT = re.compile(r"-?(0|[1-9][0-9]*)(/[1-9][0-9]*)?")


def read(path: Path, reading: Reading) -> Model | SavedResult:
    """The model in any of the layouts, or a result by state."""
    sheet = read_sheet(path)
    if _is_result(sheet):
        return from_sheet(sheet)
    numbers = "counts" if reading.normalize else reading.meaning or "probabilities"
    return from_entries(with_companion(matrix_entries(sheet, numbers), path), reading)


def write(thing: Result, saving: Saving) -> Files:
    """The file, and the companion that holds a chain's labels or a family's ground."""
    if isinstance(thing, AnyChain):
        labels = {name: [thing.states[x] for x in members] for name, members in label_positions(thing).items()}
        return {saving.path: _chain_csv(thing), companion_path(saving.path): companion_text(labels)}
    if is_listed(thing):
        return _family_files(thing, saving.path)
    tables = thing.tables()
    if not 0 <= saving.table < len(tables):
        raise InputError(f"there is no table {quote(saving.table)}: the result has {len(tables)}, counted from 0")
    return {saving.path: table_csv(tables[saving.table])}


def _family_files(family: RareChain | RareRates, path: Path) -> Files:
    headings, moves = family_moves(family)
    shown = names.to_cells(family.states, RESERVED)
    rows = [(shown[x], shown[y], *texts) for x, y, texts in moves]
    places = checksum([move[0] for move in moves], [move[1] for move in moves])
    return {
        path: csv_rows([("from", "to", *headings), *rows]),
        companion_path(path): companion_text({}, moves=places, ground=ground_text(family)),
    }


def _chain_csv(chain: AnyChain) -> str:
    """A list of edges if the chain is sparse, and else a square with the names on both sides."""
    moves, shown = numeric_moves(chain, in_full), names.to_cells(chain.states, RESERVED)
    noun = "rate" if chain.continuous else "probability"
    if isinstance(chain.stored, Sparse):
        edges = ((shown[x], shown[y], text) for x, y, text in with_every_state(chain, moves, "0"))
        return csv_rows([("from", "to", noun), *edges])
    rows = [[name, *["0"] * len(shown)] for name in shown]
    for row, column, text in moves:
        rows[row][column + 1] = text
    return csv_rows([[noun, *shown], *rows])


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


def from_sheet(sheet: Sheet) -> SavedResult:
    """The table that `table_csv` wrote."""
    header, *body = sheet.rows
    sheet.require_width(len(header))
    columns: list[Sequence[object]] = [[_value(row[k]) for row in body] for k in range(len(header))]
    for k in _name_columns(header):
        columns[k] = names.from_cells([row[k] for row in body])
    return SavedResult([Table("", tuple(map(csv_text, header)), tuple(zip(*columns, strict=True)))])


def _is_result(sheet: Sheet) -> bool:
    """Whether the sheet has a column of names and then a quantity, which no matrix has."""
    corner, *headings = map(heading, sheet.rows[0])
    if corner not in (*_KEYS, "t") or (len(headings) != 1 and _QUANTITIES.isdisjoint(headings[:1])):
        return False
    keys = {row[0].casefold() for row in sheet.rows[1:]}
    return bool(keys) and keys.isdisjoint(["", *map(str.casefold, sheet.rows[0][1:])])


def _name_columns(header: Sequence[str]) -> list[int]:
    first = [heading(cell) for cell in header[:2]]
    if first == ["from", "to"]:
        return [0, 1]
    return [0] if first[0] in (*_KEYS, "from") else []


def _value(cell: str) -> Value | Decimal | str | bool | None:
    """Exact if the cell is an integer or a fraction, a float if it is a decimal, or else text."""
    if _EXACT.fullmatch(cell):
        return parse_rational(cell)
    if FLOAT.fullmatch(cell) and not cell.isdigit():
        value = read_float(cell)
        # The bound of a proven interval may have more digits than a float holds.
        return Decimal(cell) if isinstance(value, float) and Decimal(repr(value)) != Decimal(cell) else value
    if re.search(r"\b(log|exp|sqrt)\(", cell):
        from trees.numbers.expressions import parse_expression

        try:
            return parse_expression(csv_text(cell))
        except InputError:
            pass
    return {"True": True, "False": False, "": None}.get(cell, csv_text(cell))
