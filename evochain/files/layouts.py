"""The matrix in a table: a square of entries, with or without names, or a list of edges.

1. The same names on two sides, or a header of edges, settle the layout.
2. Otherwise remarks and empty columns are set aside. A corner that is empty or a word shows names on two sides, of
   which one may be the default numbers of R or pandas. Any other table has the layout that its shape allows.
3. Small tables of numbers may allow two. Then the one whose rows sum to 1 is taken; or else edges that hang together,
   if the matrix would be an odd one. Any other such table is refused.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from typing import Literal, TypeAlias

import numpy as np

from evochain.files import names
from evochain.files.delimited import Row, Sheet, heading, is_number
from evochain.files.entries import Column, Entries, Meaning
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, located
from trees.common.showing.states import States
from trees.common.wording.text import listing, quote
from trees.numbers.numerals import parse_rational

Numbers: TypeAlias = Meaning | Literal["counts"]
"""What the reader of a table expects in it."""

SOURCES = frozenset({"from", "source", "src", "origin", "from state", "state from", "row"})
TARGETS = frozenset({"to", "target", "dst", "dest", "destination", "to state", "state to", "next", "col", "column"})
MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys(("probability", "probabilities", "prob", "transition probability"), "probabilities"),
    **dict.fromkeys(("cost", "costs", "resistance", "resistances"), "costs"),
}
RESERVED = frozenset({*SOURCES, *TARGETS, "inf", "nan", "eps", "epsilon", "beta", "\N{GREEK SMALL LETTER EPSILON}"})
"""Names that a reader could take for headings or entries."""

_NEUTRAL = frozenset({"p", "weight", "value", "entry", "count", "distance", "length"})
_RATES = frozenset({"rate", "rates", "transition rate", "intensity", "generator"})
_VALUES = frozenset({*MEANINGS, *_NEUTRAL, *_RATES})
_REMARKS = frozenset({"remark", "remarks", "note", "notes", "comment", "comments"})
_EDGE_HEADER = "To give a list of edges, put the header from,to,probability (or rate, or cost) above it."
_TO_FROM = re.compile(r"to ?[\\/] ?from")
_RESULT = " If this is a saved result, load_result reads it."
_FORMULA = re.compile(r"(?i)(eps(ilon)?|beta|exp|log|ln|sqrt|oo|infinity|[\u03b5\u03f5\u03b2\d\s.+\-\u2212*/^()])+")


def matrix_entries(sheet: Sheet, numbers: Numbers) -> Entries:
    """The entries of the matrix, in whichever layout the sheet has."""
    sheet = _with_corner(_with_commented_header(sheet))
    first = sheet.rows[0]
    if (column := _column_of_names(sheet)) is not None:
        if all(_holds_remarks(sheet, k) for k in range(len(first), max(map(len, sheet.rows)))):
            sheet = replace(sheet, rows=[row[: len(first)] for row in sheet.rows])
        return _square(sheet, first[1:] if column == 0 else first[:-1], column)
    if (edges := sheet.from_header(SOURCES, TARGETS)) is not None:
        return _headed_edges(edges)
    if len(first) == 3 and first[0] and heading(first[2]) in _VALUES - {"p"}:
        raise InputError(f"line {sheet.lines[0]}: call the first two columns of a list of edges from and to")
    table = _without_spare_columns(sheet)
    layouts = dict(_by_shape(table, numbers))
    for entries in _with_empty_columns(sheet, numbers):
        will_do = any(numbers != "probabilities" or _is_stochastic(other, sheet) for other in layouts.values())
        if not (will_do and "0" in entries.values.texts):  # Who writes out a 0 leaves no column of zeros empty.
            layouts["a matrix with an empty column"] = entries
    if not layouts:
        raise _unknown_layout(table)
    return next(iter(layouts.values())) if len(layouts) == 1 else _chosen(layouts, table, numbers)


def _by_shape(sheet: Sheet, numbers: Numbers) -> Iterator[tuple[str, Entries]]:
    """Each layout that the table fits, in words and as entries."""
    first, *body = sheet.rows
    height, width = len(sheet.rows), len(first)
    if _is_framed(sheet):
        yield "a matrix with names on two sides", _framed(sheet, numbers)
        return
    if any(len(row) != width for row in body):
        return
    if height == width and all(map(_is_entry, first)):
        yield "a matrix without names", _unnamed_rows(sheet, None, numbers)
        return
    side = [row[0] for row in sheet.rows]
    ends = {cell for row in sheet.rows for cell in row[:2]}
    edges = width == 3 and _is_entry(first[2]) and all(names.whole(x) is not None or not _is_entry(x) for x in ends)
    if height == width + 1 and _is_header(sheet, edges):
        matrix = _square(sheet, first, None) if edges else _unnamed_rows(sheet, first, numbers)
        yield "a matrix whose first row names the states", matrix
    if width == height + 1 and all(map(_is_entry, first[1:])) and _are_names(side, edges):
        yield "a matrix whose first column names the states", _square(sheet, None, 0)
        edges = edges and any(map(_is_entry, side))
    if edges:
        yield _as_edges(sheet), _edges(sheet, 0, (0, 1, 2), None)


def _as_edges(sheet: Sheet) -> str:
    return f"a list of {len(sheet.rows)} edges"


def _with_empty_columns(sheet: Sheet, numbers: Numbers) -> Iterator[Entries]:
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
    if named and (numbered or not any(map(_is_entry, columns[0]))):
        yield _square(whole, None, 0)
    elif not named and numbers != "costs":
        yield _square(whole, None, None)


def _chosen(layouts: dict[str, Entries], sheet: Sheet, numbers: Numbers) -> Entries:
    """The one of two layouts that the numbers bear out."""
    by_rows = numbers not in ("costs", "rates")
    stochastic = [entries for entries in layouts.values() if by_rows and _is_stochastic(entries, sheet)]
    by_chance = numbers == "counts" and any(entries.values.texts == ["1"] for entries in stochastic)
    if len(stochastic) == 1 and not by_chance:
        return stochastic[0]
    matrix, edges = next(iter(layouts.values())), layouts.get(_as_edges(sheet))
    if len(layouts) == 2 and edges and _hang_together(edges) and _is_odd(matrix, numbers):
        return edges
    raise InputError(
        f"lines {sheet.lines[0]} to {sheet.lines[-1]} may be {' or '.join(layouts)}. "
        f"For a matrix, name both its rows and its columns. {_EDGE_HEADER}"
    )


def _hang_together(edges: Entries) -> bool:
    """Whether the few edges connect all their states, and none is given twice."""
    moves = set(zip(edges.rows.tolist(), edges.columns.tolist(), strict=True))
    reached = {0}
    for _ in moves:
        reached |= {end for move in moves if reached.intersection(move) for end in move}
    return len(moves) == len(edges.rows) and len(reached) == len(edges.states)


def _is_odd(matrix: Entries, numbers: Numbers) -> bool:
    """Whether costs charge for staying and have unevenly spaced names, or other numbers have names that fall."""
    states = list(map(str, matrix.states))
    if numbers != "costs":
        return not _are_names(states, False)
    steps = np.diff([names.whole(state) or 0 for state in states])
    if len(steps) == 2 and steps[0] == steps[1] > 0:  # Such as 0, 1, 2 or 10, 20, 30.
        return False
    diagonal = [matrix.values.texts[code] for code in matrix.values.codes[matrix.rows == matrix.columns]]
    return any(text.strip("0.,-") not in ("", "inf") for text in diagonal)


def _is_stochastic(entries: Entries, sheet: Sheet) -> bool:
    rows: list[list[str]] = [[] for _ in entries.states]
    for row, code in zip(entries.rows.tolist(), entries.values.codes.tolist(), strict=True):
        rows[row].append(entries.values.texts[code])
    return _sum_to_one(rows, sheet)


def _sum_to_one(rows: Sequence[Sequence[str]], sheet: Sheet) -> bool:
    """Roughly, since this only tells layouts apart."""
    return all(_sum_is(row, "1", sheet, 0.02) for row in rows)


def _sum_is(cells: Sequence[str], total: str, sheet: Sheet, tolerance: float = 1e-6) -> bool:
    try:
        *parts, whole = (float(parse_rational(sheet.number_text(cell or "0"))) for cell in (*cells, total))
    except (InputError, OverflowError):
        return False
    return math.isclose(sum(parts), whole, rel_tol=tolerance)


def _without_spare_columns(sheet: Sheet) -> Sheet:
    """Without the columns that are empty or hold remarks. The two states of an edge are no remarks."""
    first = sheet.rows[0]
    filled = [k for k in range(max(map(len, sheet.rows))) if any(any(row[k : k + 1]) for row in sheet.rows)]
    kept = filled[:2] + [k for k in filled[2:] if not _holds_remarks(sheet, k)]
    if len(kept) > 3 and _holds_remarks(sheet, kept[1]) and not _is_entry(first[-1]):
        del kept[1]
    elif len(kept) == 3 and kept != filled[:3] and all(map(_is_entry, first[kept[2] : kept[2] + 1])):
        kept = filled  # Words before the values may be the targets of edges whose rows are numbered.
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
    if words[0] in SOURCES and words[1] in TARGETS and words[2] in _VALUES:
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
    if len(body) < 2 or not all(map(is_number, header + side)) or _sum_to_one(sheet.rows, sheet):
        return False
    no_diagonal = not any(any(row[k : k + 1]) for k, row in enumerate(sheet.rows))
    return not no_diagonal or _counts_from(0, header) or _counts_from(0, side)


def _framed(sheet: Sheet, numbers: Numbers) -> Entries:
    """Where one side has only the numbers that R or pandas gives by default, the other names the states."""
    (corner, *header), *body = sheet.rows
    side = [row[0] for row in body]
    sheet.require_width(len(body) + 1)
    shared = set(map(_key, header)) & set(map(_key, side))
    # A cross-tabulation may lack a row and a column. It has a name in its corner or, from R, quotation marks.
    plain = not corner and not sheet.quoted and not _is_tally(sheet)
    if len(body) > 1 and len(shared) < len(body) and (not shared or (plain and all(map(is_number, header + side)))):
        from_r = header == [f"V{k + 1}" for k in range(len(header))]
        if from_r or _counts_from(0, header) or (_counts_from(1, header) and _is_label(side[0])):
            return _square(replace(sheet, rows=body, lines=sheet.lines[1:]), None, 0)
        if _counts_from(0, side) or (_counts_from(1, side) and (sheet.quoted or _is_label(header[0]))):
            return _unnamed_rows(replace(sheet, rows=[row[1:] for row in sheet.rows]), header, numbers)
    return _square(sheet, header, 0)


def _is_tally(sheet: Sheet) -> bool:
    """Whether the names on one side only could be the first and the last state of a counted run, each seen once."""
    (_, *header), *body = sheet.rows
    side = [row[0] for row in body]
    lines = [row[1:] for row in body if row[0] not in header]
    lines += [tuple(row[k] for row in body) for k, name in enumerate(header, 1) if name not in side]
    return all(sum(bool(cell.strip("0.,")) for cell in line) == 1 for line in lines)


def _unnamed_rows(sheet: Sheet, header: Sequence[str] | None, numbers: Numbers) -> Entries:
    """A square without row names, unless a misreading of it could go unnoticed."""
    entries = _square(sheet, header, None)
    square = sheet.rows[header is not None :]
    if numbers == "costs" and not all(map(all, square)):  # A whole empty row could be missing.
        raise InputError("a square of costs without row names must have no empty cell: write inf or - for no edge")
    if len(square) != 3 or not all(map(all, square)):
        return entries
    moves = {(names.whole(row[0]), names.whole(row[1])): row[2] for row in square}
    ends = {end for move in moves for end in move}
    # Three edges connect at most four states, which pass for such only if they are numbered without a gap.
    if len(moves) < 3 or None in ends or (len(ends) > 3 and ends not in ({0, 1, 2, 3}, {1, 2, 3, 4})):
        return entries
    exits = [[cell for (x, _), cell in moves.items() if x == state] for state in ends]
    rates = numbers == "rates" and not any(cell.startswith("-") for row in square for cell in row)
    if numbers == "costs" or rates or _sum_to_one(exits, sheet):
        raise InputError(
            f"lines {sheet.lines[-3]} to {sheet.lines[-1]} may be a matrix or three edges. "
            f"For a matrix, name its rows and columns. {_EDGE_HEADER}"
        )
    return entries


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
    _refuse_totals(square, sheet)
    cells = Column.of(chain.from_iterable(square))
    filled = np.flatnonzero(np.array([bool(text) for text in cells.texts])[cells.codes])
    values = Column.of(map(cells.texts.__getitem__, cells.codes[filled].tolist())) if "" in cells.texts else cells
    corner = sheet.rows[0][name_column] if name_column is not None and len(sheet.rows[0]) > count and header else ""
    if _TO_FROM.fullmatch(heading(corner)):
        raise InputError(
            f"line {sheet.lines[0]}: the corner {quote(corner)} suggests that the moves lead from the columns to the "
            "rows. Transpose the matrix if they do, and write from\\to there"
        )
    rows, columns = filled // count, order[filled % count]
    return Entries(states, rows, columns, values, np.array(lines)[rows], _meaning(corner), respell=sheet.number_text)


def _meaning(cell: str) -> Meaning | None:
    return "rates" if heading(cell) in _RATES else MEANINGS.get(heading(cell))


def _refuse_totals(square: Sequence[Row], sheet: Sheet) -> None:
    """The totals of a pivot table would pass for one more state once the rows are normalized."""
    if len(square) < 3 or not square[-1][-1].strip("0.,"):
        return
    if all(_sum_is(cells[:-1], cells[-1], sheet) for cells in chain(square, zip(*square, strict=True))):
        raise InputError(
            f"line {sheet.lines[-1]}: this row and the last column are the totals of the others; remove them"
        )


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
    value = next((k for k in map(sheet.column, (MEANINGS, _NEUTRAL, _RATES)) if k is not None), None)
    if source is None or target is None or value is None:
        cause = "a list of edges needs a column called probability, rate or cost"
        raise InputError(f"line {sheet.lines[0]}: {cause}.{_RESULT}")
    of_rates = sheet.column({"rate prefactor", "rate prefactors"})
    prefactor = sheet.column({"prefactor", "prefactors"}) if of_rates is None else of_rates
    columns = (source, target, value) if prefactor is None else (source, target, value, prefactor)
    return replace(_edges(sheet, 1, columns, _meaning(sheet.rows[0][value])), rate_prefactors=of_rates is not None)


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
    _refuse_slips(ends.texts, sources, targets, lines)
    prefactors = others[0] if others else None
    entries = Entries(states, sources, targets, values, np.array(lines), meaning, prefactors)
    return replace(entries, lists_moves=True, respell=sheet.number_text)


def _refuse_slips(cells: list[str], sources: Indices, targets: Indices, lines: list[int]) -> None:
    """Refuse a name that looks like another and stands on one side only. "A" and "a" may well be two states."""
    one_sided = np.flatnonzero(
        np.bincount(sources, None, len(cells)) * np.bincount(targets, None, len(cells)) == 0
    ).tolist()
    if not one_sided:
        return
    alike: dict[str, list[int]] = {}
    for code, cell in enumerate(cells):
        alike.setdefault(names.likeness(cell), []).append(code)
    for code in one_sided:
        if not cells[code].startswith(('"', "[", "{")) and len(twins := alike[names.likeness(cells[code])]) > 1:
            line, twin = lines[np.argmax((sources == code) | (targets == code))], twins[twins[0] == code]
            raise InputError(
                f"line {line}: is {quote(cells[code])} meant to be {quote(cells[twin])}? "
                "Spell them alike, or give them clearly different names"
            )


def _unknown_layout(sheet: Sheet) -> InputError:
    first, *body = sheet.rows
    line = sheet.lines[0]
    if not body:
        return InputError(f"line {line}: there is only this one row, which is not a square matrix")
    if len(sheet.rows) == len(first) and (wrong := next((cell for cell in first if not _is_entry(cell)), "")):
        advice = f". {_EDGE_HEADER}" if len(first) == 3 and all(map(str.isalpha, first)) else ""
        return InputError(f"line {line}: {quote(wrong)} is not a number or a formula in eps or beta{advice}")
    rows, columns = {row[0] for row in body}, set(first[1:])
    if rows & columns and any(map(_is_label, rows)) and (odd := sorted(rows ^ columns)):
        lines = {row[0]: number for row, number in zip(body, sheet.lines[1:], strict=True)}
        return InputError(
            f"line {lines.get(odd[0], line)}: {quote(odd[0])} names a {'row' if odd[0] in rows else 'column'} only. "
            "Each state needs a row and a column; remove any totals, units or remarks"
        )
    sheet.require_width(len(first))
    advice = _EDGE_HEADER + _RESULT if all(map(_is_label, first)) else _EDGE_HEADER
    return InputError(
        f"lines {line} to {sheet.lines[-1]} hold {len(sheet.rows):,} rows of {len(first):,} cells, which is not a "
        f"square matrix with or without names. Remove any totals, units or remarks. {advice}"
    )
