"""The matrix in a CSV or TSV file: a square of entries, with or without names, or a list of edges.

Names on both sides, or a header of edges, settle the layout. Any other table is tried in every layout, and if it fits
two, the one whose rows sum to 1 is taken. If that leaves a doubt, the table is refused.
"""

import re
from collections.abc import Iterator, Sequence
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
_REMARKS = frozenset({"remark", "remarks", "note", "notes", "comment", "comments"})
_RESULT = " If this is a saved result, load_result reads it."
_FORMULA = re.compile(r"(?i)(eps(ilon)?|beta|exp|log|ln|sqrt|oo|infinity|[\u03b5\u03f5\u03b2\d\s.+\-\u2212*/^()])+")


def matrix_entries(sheet: Sheet) -> Entries:
    """The entries of the matrix, in whichever layout the sheet has."""
    sheet = _with_corner(_with_commented_header(sheet))
    first = sheet.rows[0]
    if (column := _column_of_names(sheet)) is not None:
        if all(_holds_remarks(sheet, k) for k in range(len(first), max(map(len, sheet.rows)))):
            sheet = replace(sheet, rows=[row[: len(first)] for row in sheet.rows])
        return _square(sheet, first[1:] if column == 0 else first[:-1], column)
    if (edges := sheet.from_header(SOURCES, TARGETS)) is not None:
        return _headed_edges(edges)
    if len(first) == 3 and first[0] and heading(first[2]) in {*MEANINGS, *_NEUTRAL} - {"p"}:
        raise InputError(f"line {sheet.lines[0]}: call the first two columns of a list of edges from and to")
    table = _without_spare_columns(sheet)
    readings = [*_readings(table), *_with_empty_columns(sheet)]
    if not readings:
        raise _unknown_layout(table)
    return readings[0][1] if len(readings) == 1 else doubts.decide(readings, sheet)


def _readings(sheet: Sheet) -> Iterator[tuple[str, Entries]]:
    """Each layout that the table fits, in words and as entries."""
    first, *body = sheet.rows
    height, width = len(sheet.rows), len(first)
    if _is_framed(sheet):
        yield "a matrix with names on two sides", _framed(sheet)
        return
    if any(len(row) != width for row in body):
        return
    if height == width and all(map(_is_entry, first)):
        yield "a matrix without names", _square(sheet, None, None)
        return
    side = [row[0] for row in sheet.rows]
    ends = _ends(sheet.rows) if width == 3 and _is_entry(first[2]) else None
    # Edges that leave every state which they enter, and no other, are unlikely to be a coincidence.
    closed = ends is not None and ends[0] == ends[1]
    if height == width + 1 and _is_header(sheet, ends is not None and not closed):
        yield "a matrix whose first row names the states", _square(sheet, first, None)
    there_and_back = closed and first[0] != first[1]
    if (
        width == height + 1
        and all(map(_is_entry, first[1:]))
        and not there_and_back
        and _are_names(side, ends is not None)
    ):
        yield "a matrix whose first column names the states", _square(sheet, None, 0)
        if not any(map(_is_entry, side)):
            return
    if ends is not None:
        yield f"a list of {height} edges", _edges(sheet, 0, (0, 1, 2), None)


def _with_empty_columns(sheet: Sheet) -> Iterator[tuple[str, Entries]]:
    """In a square whose columns have no names, an empty one may be that of a state which nothing enters."""
    left, right = (("",) * count for count in sheet.margins)
    height, width = len(sheet.rows), len(sheet.rows[0]) + len(left + right)
    if width not in (height, height + 1) or any(len(row) != len(sheet.rows[0]) for row in sheet.rows):
        return
    whole = replace(sheet, rows=[left + row + right for row in sheet.rows])
    columns = list(zip(*whole.rows, strict=True))
    named = width > height
    if all(map(any, columns)) or not all(map(_is_entry, chain(*columns[named:]))):
        return
    numbered = not (left or right) and _are_names(columns[0], False)
    if not named or numbered or not any(map(_is_entry, columns[0])):
        yield "a matrix with an empty column", _square(whole, None, 0 if named else None)


def _without_spare_columns(sheet: Sheet) -> Sheet:
    """Without the columns that are empty or hold remarks. The two states of an edge are no remarks."""
    kept = [k for k in range(max(map(len, sheet.rows))) if any(any(row[k : k + 1]) for row in sheet.rows)]
    kept = kept[:2] + [k for k in kept[2:] if not _holds_remarks(sheet, k)]
    if len(kept) > 3 and _holds_remarks(sheet, kept[1]) and not _is_entry(sheet.rows[0][-1]):
        del kept[1]
    if len(kept) == max(map(len, sheet.rows)):
        return sheet
    return replace(sheet, rows=[tuple(row[k] for k in kept if k < len(row)) for row in sheet.rows])


def _holds_remarks(sheet: Sheet, column: int) -> bool:
    """Whether no entry stands in the column. One that is empty below the name of a row holds zeros."""
    cells = [row[column] if column < len(row) else "" for row in sheet.rows]
    if any(cell and _is_entry(cell) for cell in cells):
        return False
    return any(cells[1:]) or heading(cells[0]) in _REMARKS


def _with_corner(sheet: Sheet) -> Sheet:
    """R's write.table leaves out the heading of the row names."""
    first, body = sheet.rows[0], sheet.rows[1:]
    if not body or any(len(row) != len(first) + 1 for row in body):
        return sheet
    square = len(first) == len(body) and not _holds_remarks(sheet, len(first))
    # Between commas, the cell too many may come from a decimal comma.
    numbered = sheet.separator != "," and _counts_from(1, [row[0] for row in body])
    return replace(sheet, rows=[("", *first), *body]) if square or numbered or sheet.quoted else sheet


def _with_commented_header(sheet: Sheet) -> Sheet:
    """`numpy.savetxt` writes the header of a list of edges as a comment."""
    words, first = [heading(word) for word in sheet.comment], sheet.rows[0]
    if len(words) != len(first) or len(words) < 3 or not _is_entry(first[2]):
        return sheet
    if words[0] in SOURCES and words[1] in TARGETS and words[2] in {*MEANINGS, *_NEUTRAL}:
        return replace(sheet, rows=[sheet.comment, *sheet.rows], lines=[sheet.lines[0] - 1, *sheet.lines])
    return sheet


def _counts_from(start: int, cells: Sequence[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _is_entry(cell: str) -> bool:
    return not cell or is_number(cell) or _FORMULA.fullmatch(cell) is not None


def _is_label(cell: str) -> bool:
    """Whether `cell` can only be a name: 01 is no way to write a number."""
    return not _is_entry(cell) or re.fullmatch(r"0\d+", cell) is not None


def _are_names(cells: Sequence[str], any_order: bool) -> bool:
    """Whether the cells are labels, or else whole numbers that are distinct and, unless in `any_order`, rise."""
    numbers = [names.whole(cell) for cell in cells]
    if None in numbers:
        return not any(map(_is_entry, cells))
    ordered = sorted({number for number in numbers if number is not None})
    return len(ordered) == len(numbers) > 1 and (any_order or ordered == numbers)


def _ends(rows: Sequence[Sequence[str]]) -> tuple[set[str], set[str]] | None:
    """The sources and the targets, if the first two columns could name them."""
    sources, targets = ({row[k] for row in rows} for k in (0, 1))
    possible = all(names.whole(cell) is not None or not _is_entry(cell) for cell in sources | targets)
    return (sources, targets) if possible else None


def _is_header(sheet: Sheet, any_order: bool) -> bool:
    """Whether the first row could name the columns of a square of entries below it."""
    first, *body = sheet.rows
    if not all(first) or any(_is_label(row[0]) and _is_label(row[-1]) for row in body):
        return False
    if all(_is_label(row[0]) for row in body) or (len(first) == 3 and _is_label(first[0]) and is_number(first[2])):
        return False
    return any(map(_is_label, first)) or _are_names(first, any_order)


def _key(name: str) -> str:
    """What a name shares with its spelling on the other side: pandas may print 1 there as 1.0."""
    return name.casefold() if names.whole(name) is None else name.removesuffix(".0")


def _column_of_names(sheet: Sheet) -> int | None:
    """The column, first or last, that repeats the names in the header."""
    first, body = sheet.rows[0], sheet.rows[1:]
    if not body or len(first) != len(sheet.rows):
        return None
    for header, column in ((first[1:], 0), (first[:-1], -1)):
        same = {_key(row[column]) for row in body} == set(map(_key, header))
        if same and all(header) and (not first[column] or not _is_entry(first[column])):
            return column
    return None


def _is_framed(sheet: Sheet) -> bool:
    """Whether the first row and the first column are names, around a square of entries."""
    (corner, *header), *body = sheet.rows
    side = [row[0] for row in body]
    if _column_of_names(sheet) == 0:
        return True
    if len(header) != len(body) or not body or not all(header + side) or not all(map(_is_entry, body[-1][1:])):
        return False
    if corner:  # Above numbers, words are more likely entries that cannot be read, such as 1-p, or head edges.
        cells = header + side
        return _is_label(corner) and (all(map(_is_label, cells)) or None not in map(names.whole, cells))
    if any(map(_is_label, header + side)):
        return True
    # The empty corner may also be a 0 in a square without names.
    if len(body) < 2 or not all(map(is_number, header + side)) or doubts.rows_sum_to_one(sheet.rows, sheet):
        return False
    no_diagonal = not any(any(row[k : k + 1]) for k, row in enumerate(sheet.rows))
    return not no_diagonal or _counts_from(0, header) or _counts_from(0, side)


def _framed(sheet: Sheet) -> Entries:
    """Where one side has only the numbers that R or pandas gives by default, the other names the states."""
    (corner, *header), *body = sheet.rows
    side = [row[0] for row in body]
    sheet.require_width(len(body) + 1)
    shared = set(map(_key, header)) & set(map(_key, side))
    # A cross-tabulation may lack a row and a column. It has a name in its corner or, from R, quotation marks.
    plain = not corner and not sheet.quoted and not doubts.is_tally(sheet)
    if len(body) > 1 and len(shared) < len(body) and (not shared or (plain and all(map(is_number, header + side)))):
        from_r = header == [f"V{k + 1}" for k in range(len(header))]
        if from_r or _counts_from(0, header) or (_counts_from(1, header) and _is_label(side[0])):
            return _square(replace(sheet, rows=body, lines=sheet.lines[1:]), None, 0)
        if _counts_from(0, side) or (_counts_from(1, side) and (sheet.quoted or _is_label(header[0]))):
            return _square(replace(sheet, rows=[row[1:] for row in sheet.rows]), header, None)
    return _square(sheet, header, 0)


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
    doubts.refuse_corner(corner, sheet.lines[0])
    rows, columns = filled // count, order[filled % count]
    meaning = MEANINGS.get(heading(corner))
    entries = Entries(states, rows, columns, values, np.array(lines)[rows], meaning, respell=sheet.number_text)
    return replace(entries, doubt=doubts.of_unnamed_rows(square, sheet)) if name_column is None else entries


def _column_order(header: Sequence[str], labels: Sequence[str], lines: list[int]) -> Indices:
    """The row that has the name of each column."""
    key = str if set(header) == set(labels) else _key
    positions, columns = {key(label): position for position, label in enumerate(labels)}, set(map(key, header))
    for label, line in zip(labels, lines, strict=True):
        if key(label) not in columns or len(positions) < len(labels):
            raise InputError(
                f"line {line}: the row {quote(label)} is not one of the columns ({listing(header)}). Give each state "
                "a row and a column of the same name. If the table has no names, fill its first cell"
            )
    return np.array([positions[key(cell)] for cell in header])


def _headed_edges(sheet: Sheet) -> Entries:
    source, target = sheet.column(SOURCES), sheet.column(TARGETS)
    value = sheet.column(MEANINGS)
    value = sheet.column(_NEUTRAL) if value is None else value
    if value is None and sheet.column(doubts.RATES) is not None:
        raise InputError(f"line {sheet.lines[0]}: {doubts.CONTINUOUS}")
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
    if len(sheet.rows) == len(first) and (wrong := next((cell for cell in first if not _is_entry(cell)), "")):
        advice = f". {doubts.EDGE_HEADER}" * (len(first) == 3 and all(map(str.isalpha, first)))
        return InputError(f"line {line}: {quote(wrong)} is not a number or a formula in eps or beta{advice}")
    rows, columns = {row[0] for row in body}, set(first[1:])
    if rows & columns and any(map(_is_label, rows)) and (odd := sorted(rows ^ columns)):
        lines = {row[0]: number for row, number in zip(body, sheet.lines[1:], strict=True)}
        return InputError(
            f"line {lines.get(odd[0], line)}: {quote(odd[0])} names a {'row' if odd[0] in rows else 'column'} only. "
            "Each state needs a row and a column; remove any totals, units or remarks"
        )
    sheet.require_width(len(first))
    return InputError(
        f"lines {line} to {sheet.lines[-1]} hold {len(sheet.rows):,} rows of {len(first):,} cells, which is not a "
        f"square matrix with or without names. Remove any totals, units or remarks. {doubts.EDGE_HEADER}"
        + _RESULT
        * all(map(_is_label, first))
    )
