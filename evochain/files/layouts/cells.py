"""What a cell may be: a heading, an entry or a name; and what the layouts share."""

import math
import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from evochain.files import names
from evochain.files.delimited import Sheet, heading, is_number
from evochain.files.entries import Meaning
from trees.common.errors import InputError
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

NEUTRAL = frozenset({"p", "weight", "value", "entry", "count", "distance", "length"})
RATES = frozenset({"rate", "rates", "transition rate", "intensity", "generator"})
VALUES = frozenset({*MEANINGS, *NEUTRAL, *RATES})
EDGE_HEADER = "To give a list of edges, put the header from,to,probability (or rate, or cost) above it."
IF_RESULT = " If this is a saved result, load_result reads it."
_FORMULA = re.compile(r"(?i)(eps(ilon)?|beta|exp|log|ln|sqrt|oo|infinity|[\u03b5\u03f5\u03b2\d\s.+\-\u2212*/^()])+")


def meaning_of(cell: str) -> Meaning | None:
    """What a heading says that the numbers are."""
    return "rates" if heading(cell) in RATES else MEANINGS.get(heading(cell))


def is_entry(cell: str) -> bool:
    """Whether `cell` is empty, a number or a formula."""
    return not cell or is_number(cell) or _FORMULA.fullmatch(cell) is not None


def is_label(cell: str) -> bool:
    """Whether `cell` can only be a name: 01 is no way to write a number."""
    return not is_entry(cell) or re.fullmatch(r"0\d+", cell) is not None


def are_names(cells: Sequence[str], any_order: bool) -> bool:
    """Whether the cells are labels, or else whole numbers that are distinct and, unless in `any_order`, rise."""
    numbers = [names.whole(cell) for cell in cells]
    if None in numbers:
        return not any(map(is_entry, cells))
    ordered = sorted({number for number in numbers if number is not None})
    return len(ordered) == len(numbers) > 1 and (any_order or ordered == numbers)


def counts_from(start: int, cells: Sequence[str]) -> bool:
    """Whether the cells are the whole numbers from `start` on."""
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def sum_to_one(rows: Sequence[Sequence[str]], sheet: Sheet) -> bool:
    """Roughly, since this only tells layouts apart."""
    return all(sum_is(row, "1", sheet, 0.02) for row in rows)


def sum_is(cells: Sequence[str], total: str, sheet: Sheet, tolerance: float = 1e-6) -> bool:
    """Whether the cells are numbers that add up to `total`, within a relative `tolerance`."""
    try:
        *parts, whole = (float(parse_rational(sheet.number_text(cell or "0"))) for cell in (*cells, total))
    except (InputError, OverflowError):
        return False
    return math.isclose(sum(parts), whole, rel_tol=tolerance)
