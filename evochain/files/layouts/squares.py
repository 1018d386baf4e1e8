"""A square of entries, with names on two sides, on one or on none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from evochain.files import names
from evochain.files.delimited import Row, Sheet, heading, is_number
from evochain.files.entries import Column, Entries
from evochain.files.layouts.cells import (
    EDGE_HEADER,
    Numbers,
    are_names,
    counts_from,
    is_entry,
    is_label,
    meaning_of,
    sum_is,
    sum_to_one,
)
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, located
from trees.common.showing.states import States
from trees.common.wording.text import listing, quote

_TO_FROM = re.compile(r"to ?[\\/] ?from")


def read_square(sheet: Sheet, header: Sequence[str] | None, name_column: int | None) -> Entries:
    """`header` names the columns, and the column `name_column` (0 or -1) the rows. Either may be missing."""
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
    return Entries(states, rows, columns, values, np.array(lines)[rows], meaning_of(corner))


def _refuse_totals(square: Sequence[Row], sheet: Sheet) -> None:
    """The totals of a pivot table would pass for one more state once the rows are normalized."""
    if len(square) < 3 or not square[-1][-1].strip("0.,"):
        return
    if all(sum_is(cells[:-1], cells[-1], sheet) for cells in chain(square, zip(*square, strict=True))):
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


def _key(name: str) -> str:
    """What a name shares with its spelling on the other side: pandas may print 1 there as 1.0."""
    return name.casefold() if names.whole(name) is None else name.removesuffix(".0")


def column_of_names(sheet: Sheet) -> int | None:
    """The column, first or last, that repeats the names in the header."""
    first, body = sheet.rows[0], sheet.rows[1:]
    if not body or len(first) != len(sheet.rows):
        return None
    for header, column in ((first[1:], 0), (first[:-1], -1)):
        same = {_key(row[column]) for row in body} == set(map(_key, header))
        if same and all(header) and (not first[column] or not is_entry(first[column])):
            return column
    return None


def is_framed(sheet: Sheet) -> bool:
    """Whether the first row and the first column are names, around a square of entries."""
    (corner, *header), *body = sheet.rows
    side = [row[0] for row in body]
    if column_of_names(sheet) == 0:
        return True
    if len(header) != len(body) or not body or not all(header + side) or not all(map(is_entry, body[-1][1:])):
        return False
    if corner:  # Above numbers, words are more likely entries that cannot be read, such as 1-p, or head edges.
        cells = header + side
        return is_label(corner) and (all(map(is_label, cells)) or None not in map(names.whole, cells))
    if any(map(is_label, header + side)):
        return True
    # The empty corner may also be a 0 in a square without names.
    if len(body) < 2 or not all(map(is_number, header + side)) or sum_to_one(sheet.rows, sheet):
        return False
    no_diagonal = not any(any(row[k : k + 1]) for k, row in enumerate(sheet.rows))
    return not no_diagonal or counts_from(0, header) or counts_from(0, side)


def read_framed(sheet: Sheet, numbers: Numbers) -> Entries:
    """Where one side has only the numbers that R or pandas gives by default, the other names the states."""
    (corner, *header), *body = sheet.rows
    side = [row[0] for row in body]
    sheet.require_width(len(body) + 1)
    shared = set(map(_key, header)) & set(map(_key, side))
    # A cross-tabulation may lack a row and a column. It has a name in its corner or, from R, quotation marks.
    plain = not corner and not sheet.quoted and not _is_tally(sheet)
    if len(body) > 1 and len(shared) < len(body) and (not shared or (plain and all(map(is_number, header + side)))):
        from_r = header == [f"V{k + 1}" for k in range(len(header))]
        if from_r or counts_from(0, header) or (counts_from(1, header) and is_label(side[0])):
            return read_square(replace(sheet, rows=body, lines=sheet.lines[1:]), None, 0)
        if counts_from(0, side) or (counts_from(1, side) and (sheet.quoted or is_label(header[0]))):
            return read_unnamed_rows(replace(sheet, rows=[row[1:] for row in sheet.rows]), header, numbers)
    return read_square(sheet, header, 0)


def _is_tally(sheet: Sheet) -> bool:
    """Whether the names on one side only could be the first and the last state of a counted run, each seen once."""
    (_, *header), *body = sheet.rows
    side = [row[0] for row in body]
    lines = [row[1:] for row in body if row[0] not in header]
    lines += [tuple(row[k] for row in body) for k, name in enumerate(header, 1) if name not in side]
    return all(sum(bool(cell.strip("0.,")) for cell in line) == 1 for line in lines)


def read_unnamed_rows(sheet: Sheet, header: Sequence[str] | None, numbers: Numbers) -> Entries:
    """A square without row names, unless a misreading of it could go unnoticed."""
    entries = read_square(sheet, header, None)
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
    if numbers == "costs" or rates or sum_to_one(exits, sheet):
        raise InputError(
            f"lines {sheet.lines[-3]} to {sheet.lines[-1]} may be a matrix or three edges. "
            f"For a matrix, name its rows and columns. {EDGE_HEADER}"
        )
    return entries


def with_empty_columns(sheet: Sheet, numbers: Numbers) -> Iterator[Entries]:
    """In a square whose columns have no names, an empty one may be that of a state which nothing enters."""
    left, right = (("",) * count for count in sheet.margins)
    height, width = len(sheet.rows), len(sheet.rows[0]) + len(left + right)
    if width not in (height, height + 1) or any(len(row) != len(sheet.rows[0]) for row in sheet.rows):
        return
    whole = replace(sheet, rows=[left + row + right for row in sheet.rows])
    columns = list(zip(*whole.rows, strict=True))
    named = width > height
    if all(map(any, columns)) or not all(map(is_entry, chain(*columns[named:]))):
        return
    numbered = not (left or right) and are_names(columns[0], False)
    if named and (numbered or not any(map(is_entry, columns[0]))):
        yield read_square(whole, None, 0)
    elif not named and numbers != "costs":
        yield read_square(whole, None, None)
