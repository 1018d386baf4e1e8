"""Tables that fit two layouts, or that fit one but were probably meant otherwise."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from evochain.files import names
from evochain.files.delimited import Row, Sheet, heading
from evochain.files.entries import Entries
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.numerals import parse_rational
from trees.common.text import quote

EDGE_HEADER = "To give a list of edges, put the header from,to,probability or from,to,cost above it."
RATES = frozenset({"rate", "rates", "intensity", "generator"})
CONTINUOUS = (
    "rates describe a chain in continuous time, and normalizing them would change its law. For a chain with the same "
    "stationary law, divide all rates by the largest total that leaves a state, and put the rest of each row on the "
    "diagonal"
)

_TO_FROM = re.compile(r"to ?[\\/] ?from")


def decide(readings: Sequence[tuple[str, Entries]], sheet: Sheet) -> Entries:
    """The one reading whose rows sum to 1. Nothing confirms it for costs."""
    doubt = (
        f"lines {sheet.lines[0]} to {sheet.lines[-1]} may be {' or '.join(words for words, _ in readings)}. "
        f"For a matrix, name both its rows and its columns. {EDGE_HEADER}"
    )
    confirmed = [entries for _, entries in readings if _is_stochastic(entries, sheet)]
    if len(confirmed) != 1:
        raise InputError(doubt)
    return replace(confirmed[0], doubt=doubt)


def _is_stochastic(entries: Entries, sheet: Sheet) -> bool:
    rows: list[list[str]] = [[] for _ in entries.states]
    for row, code in zip(entries.rows.tolist(), entries.values.codes.tolist(), strict=True):
        rows[row].append(entries.values.texts[code])
    return rows_sum_to_one(rows, sheet)


def rows_sum_to_one(rows: Sequence[Sequence[str]], sheet: Sheet) -> bool:
    """Roughly, since this only tells layouts apart."""
    return all(_sum_is(row, "1", sheet, 0.02) for row in rows)


def is_tally(sheet: Sheet) -> bool:
    """Whether the names on one side only could be the first and the last state of a counted run, each seen once."""
    (_, *header), *body = sheet.rows
    side = [row[0] for row in body]
    lines = [row[1:] for row in body if row[0] not in header]
    lines += [tuple(row[k] for row in body) for k, name in enumerate(header, 1) if name not in side]
    return all(sum(bool(cell.strip("0.,")) for cell in line) == 1 for line in lines)


def of_unnamed_rows(square: Sequence[Row], sheet: Sheet) -> str:
    """Why a square without row names cannot be taken for costs, if it cannot. No row sum would show a misreading."""
    if not all(map(all, square)):  # A whole empty row could have gone unnoticed.
        return "a square of costs without row names must have no empty cell: write inf or - for no edge"
    if len(square) != 3:
        return ""
    moves = {(names.whole(row[0]), names.whole(row[1])): row[2] for row in square}
    ends = {end for move in moves for end in move}
    if len(moves) < 3 or None in ends:
        return ""
    # Three edges connect at most four states, which pass for such only if they are numbered without a gap.
    if len(ends) > 3 and ends not in ({0, 1, 2, 3}, {1, 2, 3, 4}):
        return ""
    doubt = (
        f"lines {sheet.lines[-3]} to {sheet.lines[-1]} may be a matrix or three edges. "
        f"For a matrix, name its rows and columns. {EDGE_HEADER}"
    )
    if all(_sum_is([cell for (x, _), cell in moves.items() if x == state], "1", sheet) for state in ends):
        raise InputError(doubt)
    return doubt


def refuse_totals(square: Sequence[Row], sheet: Sheet) -> None:
    """The totals of a pivot table would pass for one more state once the rows are normalized."""
    if len(square) < 3 or not square[-1][-1].strip("0.,"):
        return
    if all(_sum_is(cells[:-1], cells[-1], sheet) for cells in chain(square, zip(*square, strict=True))):
        raise InputError(
            f"line {sheet.lines[-1]}: this row and the last column are the totals of the others; remove them"
        )


def _sum_is(cells: Sequence[str], total: str, sheet: Sheet, tolerance: float = 1e-6) -> bool:
    try:
        *parts, whole = (float(parse_rational(sheet.number_text(cell or "0"))) for cell in (*cells, total))
    except (InputError, OverflowError):
        return False
    return math.isclose(sum(parts), whole, rel_tol=tolerance)


def refuse_corner(corner: str, line: int) -> None:
    """Refuse a corner cell that announces rates, or that names the columns first."""
    if heading(corner) in RATES:
        raise InputError(f"line {line}: {CONTINUOUS}")
    if _TO_FROM.fullmatch(heading(corner)):
        raise InputError(
            f"line {line}: the corner {quote(corner)} suggests that the moves lead from the columns to the rows. "
            "Transpose the matrix if they do, and write from\\to there"
        )


def refuse_slips(cells: list[str], sources: Indices, targets: Indices, lines: list[int]) -> None:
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
