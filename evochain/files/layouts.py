"""The matrix in a CSV or TSV file: a square of entries, with or without names, or a list of edges."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from evochain.files import doubts, names
from evochain.files.delimited import Sheet, heading, is_number
from evochain.files.entries import Column, Entries, Meaning
from evochain.files.text import located
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.states import States
from trees.common.text import listing, quote

SOURCES = frozenset({"from", "source", "src", "origin", "from state", "state from", "row"})
TARGETS = frozenset({"to", "target", "dst", "dest", "destination", "to state", "state to", "next", "col", "column"})
MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys(("probability", "probabilities", "prob", "transition probability"), "probabilities"),
    **dict.fromkeys(("cost", "costs", "resistance", "resistances"), "costs"),
}
RESERVED = frozenset({*SOURCES, *TARGETS, "inf", "nan", "eps", "epsilon", "beta", "\N{GREEK SMALL LETTER EPSILON}"})
"""Names that a reader could take for headings or entries."""

_NEUTRAL = frozenset({"p", "weight", "value", "entry", "count", "distance", "length"})
_RESULT = " If this is a saved result, load_result reads it."
_FORMULA = re.compile(r"(?i)(eps(ilon)?|beta|exp|log|ln|sqrt|oo|infinity|[\u03b5\u03f5\u03b2\d\s.+\-\u2212*/^()])+")


def matrix_entries(sheet: Sheet) -> Entries:
    """The entries of the matrix, in whichever layout the sheet has."""
    sheet = _with_commented_header(sheet)
    first, height, width = sheet.rows[0], len(sheet.rows), len(sheet.rows[-1])
    if (named := _named_on_both_sides(sheet)) is not None:
        return _square(sheet, *named)
    if (edges := sheet.from_header(SOURCES, TARGETS)) is not None:
        return _headed_edges(edges)
    if len(first) == 3 and first[0] and heading(first[2]) in {*MEANINGS, *_NEUTRAL} - {"p"}:
        raise InputError(f"line {sheet.lines[0]}: call the first two columns of a list of edges from and to")
    if (named_once := _numbered_on_one_side(sheet)) is not None:
        return named_once
    if height == width + 1 and _is_header(sheet):
        return _square(sheet, first, None)
    if _has_mismatched_names(sheet):
        return _square(sheet, first[1:], 0)  # This refuses it, and says where.
    sheet.require_width(len(first))
    if height == width and all(map(_is_entry, first)):
        return _square(sheet, None, None)
    side = [row[0] for row in sheet.rows]
    has_names = not any(map(_is_entry, side)) or (height > 2 and _is_count(side))
    if width == height + 1 and has_names and all(map(_is_entry, first[1:])):
        return _square(sheet, None, 0)
    if width == 3 and _is_entry(first[2]) and _could_be_edges(sheet.rows):
        return _edges(sheet, 0, (0, 1, 2), None)
    raise _unknown_layout(sheet)


def _with_commented_header(sheet: Sheet) -> Sheet:
    """`numpy.savetxt` writes the header of a list of edges as a comment."""
    words, first = [heading(word) for word in sheet.comment], sheet.rows[0]
    if len(words) != len(first) or len(words) < 3 or not _is_entry(first[2]):
        return sheet
    if words[0] in SOURCES and words[1] in TARGETS and words[2] in {*MEANINGS, *_NEUTRAL}:
        return replace(sheet, rows=[sheet.comment, *sheet.rows], lines=[sheet.lines[0] - 1, *sheet.lines])
    return sheet


def _is_count(cells: Sequence[str]) -> bool:
    return list(cells) in ([str(start + step) for step in range(len(cells))] for start in (0, 1))


def _is_entry(cell: str) -> bool:
    return not cell or is_number(cell) or _FORMULA.fullmatch(cell) is not None


def _is_label(cell: str) -> bool:
    """Whether `cell` can only be a name: 01 is no way to write a number."""
    return not _is_entry(cell) or re.fullmatch(r"0\d+", cell) is not None


def _could_be_edges(rows: Sequence[Sequence[str]]) -> bool:
    return all(names.whole(cell) is not None or not _is_entry(cell) for row in rows for cell in row[:2])


def _is_header(sheet: Sheet) -> bool:
    """Whether the first row names the columns of the square of entries below it."""
    first, *body = sheet.rows
    if len(first) != len(body) or not all(first) or any(_is_label(row[0]) and _is_label(row[-1]) for row in body):
        return False
    if all(_is_label(row[0]) for row in body) or (len(first) == 3 and _is_label(first[0]) and is_number(first[2])):
        return False
    counted = _is_count(first)
    if counted and len(first) == 3 and _could_be_edges(body):
        raise InputError(
            f"line {sheet.lines[0]} may name three states or be the first of four edges. "
            f"For a matrix, remove it. {doubts.EDGE_HEADER}"
        )
    return counted or any(map(_is_label, first))


def _named_on_both_sides(sheet: Sheet) -> tuple[Sequence[str], int] | None:
    """The names in the header, and the column that repeats them."""
    first, body = sheet.rows[0], sheet.rows[1:]
    if len(first) == len(body) and all(len(row) == len(first) + 1 for row in body):
        choices = [(first, 0, "")]  # R leaves out the corner.
    elif body and len(first) == len(sheet.rows):
        choices = [(first[1:], 0, first[0]), (first[:-1], -1, first[-1])]
    else:
        return None
    for header, column, corner in choices:
        same = {row[column].casefold() for row in body} == {cell.casefold() for cell in header}
        if same and all(header) and (not corner or not _is_entry(corner)):
            return header, column
    return None


def _numbered_on_one_side(sheet: Sheet) -> Entries | None:
    """The square of R or pandas where the rows or the columns have no names of their own: 0, 1, ... or V1, V2, ..."""
    first, body = sheet.rows[0], sheet.rows[1:]
    header, side = first if first[0] else first[1:], [row[0] for row in body]
    if len(header) != len(body) or len(sheet.rows[-1]) != len(body) + 1 or not all((*header, *side)):
        return None
    if not set(header).isdisjoint(side) or not all(map(_is_entry, body[0][1:])) or len(body) < 2:
        return None
    if header == tuple(f"V{k + 1}" for k in range(len(header))) or (_is_count(header) and all(map(_is_label, side))):
        return _square(replace(sheet, rows=body, lines=sheet.lines[1:]), None, 0)
    if _is_count(side) and all(map(_is_label, header)):
        return _square(replace(sheet, rows=[header, *(row[1:] for row in body)]), header, None)
    return None


def _has_mismatched_names(sheet: Sheet) -> bool:
    corner, *header = sheet.rows[0]
    if corner and all(_is_entry(row[0]) for row in sheet.rows[1:]):
        return False  # The first row is more likely one of entries that cannot be read, such as 1-p.
    if len(header) + 1 != len(sheet.rows) or not all(header) or not all(map(_is_entry, sheet.rows[-1][1:])):
        return False
    return all(map(_is_label, header)) and (not corner or _is_label(corner))


def _square(sheet: Sheet, header: Sequence[str] | None, name_column: int | None) -> Entries:
    start = int(header is not None)
    body, lines = sheet.rows[start:], sheet.lines[start:]
    count = len(body)
    sheet.require_width(count + (name_column is not None), start)
    labels = header if name_column is None else [row[name_column] for row in body]
    with located(f"line {sheet.lines[0]}"):
        states = States.named(None if labels is None else names.from_cells(labels), count)
    order = np.arange(count) if header is None or labels is None else _column_order(header, labels, lines)
    skip = int(name_column == 0)
    square = [row[skip : skip + count] for row in body]
    doubts.refuse_totals(square, sheet)
    cells = Column.of(chain.from_iterable(square))
    filled = np.flatnonzero(np.array([bool(text) for text in cells.texts])[cells.codes])
    values = Column.of(map(cells.texts.__getitem__, cells.codes[filled].tolist())) if "" in cells.texts else cells
    corner = sheet.rows[0][name_column] if name_column is not None and len(sheet.rows[0]) > count and header else ""
    doubts.refuse_transposed(corner, sheet.lines[0])
    rows, columns = filled // count, order[filled % count]
    meaning = MEANINGS.get(heading(corner))
    entries = Entries(states, rows, columns, values, np.array(lines)[rows], meaning, respell=sheet.number_text)
    return replace(entries, doubt=doubts.of_unnamed_rows(square, sheet)) if name_column is None else entries


def _column_order(header: Sequence[str], labels: Sequence[str], lines: list[int]) -> Indices:
    """The row that has the name of each column."""
    key = str if set(header) == set(labels) else str.casefold
    positions, columns = {key(label): position for position, label in enumerate(labels)}, set(map(key, header))
    for label, line in zip(labels, lines, strict=True):
        if key(label) not in columns or len(positions) < len(labels):
            raise InputError(f"line {line}: the row {quote(label)} is not one of the columns ({listing(header)})")
    return np.array([positions[key(cell)] for cell in header])


def _headed_edges(sheet: Sheet) -> Entries:
    source, target = sheet.column(SOURCES), sheet.column(TARGETS)
    value = sheet.column(MEANINGS)
    value = sheet.column(_NEUTRAL) if value is None else value
    if source is None or target is None or value is None:
        raise InputError(f"line {sheet.lines[0]}: a list of edges needs a column called probability or cost.{_RESULT}")
    meaning = MEANINGS.get(heading(sheet.rows[0][value]))
    prefactor = sheet.column({"prefactor", "prefactors"})
    return _edges(
        sheet, 1, (source, target, value) if prefactor is None else (source, target, value, prefactor), meaning
    )


def _edges(sheet: Sheet, start: int, columns: Sequence[int], meaning: Meaning | None) -> Entries:
    body, lines = sheet.rows[start:], sheet.lines[start:]
    if not body:
        raise InputError(f"line {sheet.lines[0]}: there are no edges below the header")
    width, last = len(sheet.rows[0]), max(columns)
    for row, line in zip(body, lines, strict=True):
        if len(row) > width:
            raise InputError(f"line {line}: there are {len(row)} cells under {width} headings; is one a decimal comma?")
        if len(row) <= last or ("" in row and not all(row[column] for column in columns)):
            raise InputError(f"line {line}: an edge needs its two states and its value, and a cell is empty")
    ends = Column.of(chain(*(map(itemgetter(column), body) for column in columns[:2])))
    states = States.named(names.from_cells(ends.texts), len(ends.texts))
    values, *others = (Column.of(map(itemgetter(column), body)) for column in columns[2:])
    sources, targets = ends.codes.reshape(2, -1)
    doubts.refuse_slips(ends.texts, sources, targets, lines)
    prefactors = others[0] if others else None
    return Entries(states, sources, targets, values, np.array(lines), meaning, prefactors, respell=sheet.number_text)


def _unknown_layout(sheet: Sheet) -> InputError:
    first, *body = sheet.rows
    line = sheet.lines[0]
    if not body:
        return InputError(f"line {line}: there is only this one row, which is not a square matrix")
    if len(sheet.rows) == len(first):
        wrong = next(cell for cell in first if not _is_entry(cell))
        advice = f". {doubts.EDGE_HEADER}" * (len(first) == 3 and all(map(str.isalpha, first)))
        return InputError(f"line {line}: {quote(wrong)} is not a number or a formula in eps or beta{advice}")
    rows, columns = {row[0] for row in body}, set(first[1:])
    if rows & columns and any(map(_is_label, rows)) and (odd := sorted(rows ^ columns)):
        lines = {row[0]: number for row, number in zip(body, sheet.lines[1:], strict=True)}
        return InputError(
            f"line {lines.get(odd[0], line)}: {quote(odd[0])} names a {'row' if odd[0] in rows else 'column'} only. "
            "Each state needs a row and a column; remove any totals, units or remarks"
        )
    return InputError(
        f"lines {line} to {sheet.lines[-1]} hold {len(sheet.rows):,} rows of {len(first):,} cells, which is not a "
        f"square matrix with or without names. Remove any totals, units or remarks. {doubts.EDGE_HEADER}"
        + _RESULT
        * all(map(_is_label, first))
    )
