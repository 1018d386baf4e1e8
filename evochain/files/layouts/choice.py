"""Which layout a table has.

1. The same names on two sides, or a header of edges, settle the layout.
2. Otherwise remarks and empty columns are set aside. A corner that is empty or a word shows names on two sides, of
   which one may be the default numbers of R or pandas. Any other table has the layout that its shape allows.
3. Small tables of numbers may allow two. Then the one whose rows sum to 1 is taken; or else edges that hang together,
   if the matrix would be an odd one. Any other such table is refused.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evochain.files import names
from evochain.files.delimited import Sheet, heading, is_number
from evochain.files.entries import Entries
from evochain.files.layouts.cells import (
    EDGE_HEADER,
    IF_RESULT,
    SOURCES,
    TARGETS,
    VALUES,
    Numbers,
    are_names,
    is_entry,
    is_label,
    sum_to_one,
)
from evochain.files.layouts.edges import read_edges, read_headed_edges
from evochain.files.layouts.squares import (
    column_of_names,
    is_framed,
    read_framed,
    read_square,
    read_unnamed_rows,
    with_empty_columns,
)
from evochain.files.layouts.tidying import holds_remarks, with_commented_header, with_corner, without_spare_columns
from trees.common.errors import InputError
from trees.common.wording.text import quote


def matrix_entries(sheet: Sheet, numbers: Numbers) -> Entries:
    """The entries of the matrix, in whichever layout the sheet has, with their numbers in the usual spelling."""
    return _laid_out(sheet, numbers).respelled(sheet.number_text)


def _laid_out(sheet: Sheet, numbers: Numbers) -> Entries:
    sheet = with_corner(with_commented_header(sheet))
    first = sheet.rows[0]
    if (column := column_of_names(sheet)) is not None:
        if all(holds_remarks(sheet, k) for k in range(len(first), max(map(len, sheet.rows)))):
            sheet = replace(sheet, rows=[row[: len(first)] for row in sheet.rows])
        return read_square(sheet, first[1:] if column == 0 else first[:-1], column)
    if (edges := sheet.from_header(SOURCES, TARGETS)) is not None:
        return read_headed_edges(edges)
    if len(first) == 3 and first[0] and heading(first[2]) in VALUES - {"p"}:
        raise InputError(f"line {sheet.lines[0]}: call the first two columns of a list of edges from and to")
    table = without_spare_columns(sheet)
    layouts = dict(_by_shape(table, numbers))
    for entries in with_empty_columns(sheet, numbers):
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
    if is_framed(sheet):
        yield "a matrix with names on two sides", read_framed(sheet, numbers)
        return
    if any(len(row) != width for row in body):
        return
    if height == width and all(map(is_entry, first)):
        yield "a matrix without names", read_unnamed_rows(sheet, None, numbers)
        return
    side = [row[0] for row in sheet.rows]
    ends = {cell for row in sheet.rows for cell in row[:2]}
    edges = width == 3 and is_entry(first[2]) and all(names.whole(x) is not None or not is_entry(x) for x in ends)
    if height == width + 1 and _is_header(sheet, edges):
        matrix = read_square(sheet, first, None) if edges else read_unnamed_rows(sheet, first, numbers)
        yield "a matrix whose first row names the states", matrix
    if width == height + 1 and all(map(is_entry, first[1:])) and are_names(side, edges):
        yield "a matrix whose first column names the states", read_square(sheet, None, 0)
        edges = edges and any(map(is_entry, side))
    if edges:
        yield _as_edges(sheet), read_edges(sheet, 0, (0, 1, 2), None)


def _as_edges(sheet: Sheet) -> str:
    return f"a list of {len(sheet.rows)} edges"


def _is_header(sheet: Sheet, any_order: bool) -> bool:
    """Whether the first row could name the columns of a square of entries below it."""
    first, *body = sheet.rows
    if not all(first) or any(is_label(row[0]) and is_label(row[-1]) for row in body):
        return False
    if all(is_label(row[0]) for row in body) or (len(first) == 3 and is_label(first[0]) and is_number(first[2])):
        return False
    return any(map(is_label, first)) or are_names(first, any_order)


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
        f"For a matrix, name both its rows and its columns. {EDGE_HEADER}"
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
        return not are_names(states, False)
    steps = np.diff([names.whole(state) or 0 for state in states])
    if len(steps) == 2 and steps[0] == steps[1] > 0:  # Such as 0, 1, 2 or 10, 20, 30.
        return False
    diagonal = [matrix.values.texts[code] for code in matrix.values.codes[matrix.rows == matrix.columns]]
    return any(text.strip("0.,-") not in ("", "inf") for text in diagonal)


def _is_stochastic(entries: Entries, sheet: Sheet) -> bool:
    rows: list[list[str]] = [[] for _ in entries.states]
    for row, code in zip(entries.rows.tolist(), entries.values.codes.tolist(), strict=True):
        rows[row].append(entries.values.texts[code])
    return sum_to_one(rows, sheet)


def _unknown_layout(sheet: Sheet) -> InputError:
    first, *body = sheet.rows
    line = sheet.lines[0]
    if not body:
        return InputError(f"line {line}: there is only this one row, which is not a square matrix")
    if len(sheet.rows) == len(first) and (wrong := next((cell for cell in first if not is_entry(cell)), "")):
        advice = f". {EDGE_HEADER}" if len(first) == 3 and all(map(str.isalpha, first)) else ""
        return InputError(f"line {line}: {quote(wrong)} is not a number or a formula in eps or beta{advice}")
    rows, columns = {row[0] for row in body}, set(first[1:])
    if rows & columns and any(map(is_label, rows)) and (odd := sorted(rows ^ columns)):
        lines = {row[0]: number for row, number in zip(body, sheet.lines[1:], strict=True)}
        return InputError(
            f"line {lines.get(odd[0], line)}: {quote(odd[0])} names a {'row' if odd[0] in rows else 'column'} only. "
            "Each state needs a row and a column; remove any totals, units or remarks"
        )
    sheet.require_width(len(first))
    advice = EDGE_HEADER + IF_RESULT if all(map(is_label, first)) else EDGE_HEADER
    return InputError(
        f"lines {line} to {sheet.lines[-1]} hold {len(sheet.rows):,} rows of {len(first):,} cells, which is not a "
        f"square matrix with or without names. Remove any totals, units or remarks. {advice}"
    )
