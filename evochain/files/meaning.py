"""From a file's entries to what they describe: a `Chain`, or a `RareChain` for costs and for formulas in eps or beta.

Decimals are exact numbers, unless a program has evidently printed them from floats: either all of them have the form
of "%.16e", or the rows miss 1 by rounding alone. Then they are read as floats, and the chain's notes say so.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from evochain.files.entries import Entries, Meaning
from evochain.files.families import CostsOnly, cost_family, formula_family
from evochain.files.spelling import DECIMAL, ZERO, are_printed_floats, has_parameter, read_number
from markov import Chain
from markov.arithmetic import narrowed
from markov.inputs.entries import read_numbers
from markov.inputs.matrices import Intake
from markov.inputs.stochastic import ROUNDING, are_one, stochastic
from markov.matrix import Numbers, Sparse, dense, sum_by
from markov.rare import RareChain
from markov.wide import Wide
from trees.common.arrays import objects
from trees.common.errors import InputError
from trees.common.numbers import parse_rational
from trees.common.text import quote

FEWEST_DIGITS = 10
"""Decimals with fewer digits than this are taken to be typed, and their rows must sum to 1."""

FLOAT_NOTE = "The file's numbers were printed from floats, so the results are floats, accurate in every entry."

_DENSE_SHARE = 4  # From a quarter full on, a dense array is the smaller.


@dataclass(frozen=True)
class Reading:
    """What the user says of a matrix file. With `explicit`, numbers whose meaning nobody states are refused."""

    meaning: Meaning | None = None
    normalize: bool = False
    explicit: bool = False

    def settle(self, declared: Meaning | None) -> Meaning:
        """What the numbers are, given what the file says."""
        if declared and self.meaning and declared != self.meaning:
            raise InputError(f"the file holds {declared}, so it cannot be read as {self.meaning}")
        meaning = declared or self.meaning
        if meaning is None and self.explicit:
            raise InputError(
                "the file does not say whether its numbers are costs or probabilities. "
                "Pass --costs, or --probabilities for the costs -log P"
            )
        if meaning == "costs" and self.normalize:
            raise InputError("costs cannot be normalized")
        return meaning or "probabilities"


def from_entries(entries: Entries, reading: Reading) -> Chain | RareChain:
    """The chain or the family in a text file."""
    formulas = has_parameter(entries.values.texts)
    meaning = reading.settle(entries.meaning or ("probabilities" if formulas else None))
    if meaning == "probabilities" and entries.prefactors is not None:
        raise InputError("a column of prefactors belongs beside a column of costs, not of probabilities")
    if meaning == "costs" or formulas or not entries.additive:
        entries.refuse_repeats()
    if meaning == "probabilities" and not formulas:
        return _chain(entries, reading.normalize)
    return cost_family(entries) if meaning == "costs" else formula_family(entries, reading.normalize)


def from_array(matrix: Any, names: list[Any] | None, reading: Reading) -> Chain | RareChain:
    """The chain or the family in an array. In a sparse array of costs, a stored 0 is an edge."""
    if reading.settle(None) == "probabilities":
        return Chain(matrix, names, normalize=reading.normalize)
    return CostsOnly(matrix, states=names)


def _chain(entries: Entries, normalize: bool) -> Chain:
    texts = entries.read(entries.values, str)
    printed = _printing(entries, texts) if all(map(DECIMAL.fullmatch, texts)) else None
    if printed is None:
        palette, _ = read_numbers(objects(entries.read(entries.values, _probability)), str)
        notes = []
    else:
        palette, notes = _floats(entries, texts), [printed.note]
    count = len(entries.states)
    matrix = Sparse.from_entries(entries.rows, entries.columns, palette[entries.values.codes], (count, count))
    intake = Intake(dense(matrix) if _DENSE_SHARE * len(matrix.indices) >= count**2 else matrix, entries.states)
    try:
        stored = stochastic(intake, normalize or (printed is not None and printed.short))
    except InputError as error:
        doubt = "" if entries.meaning else " If the numbers are costs, pass entries='costs' (--costs)."
        raise InputError(f"{_first_wrong_line(entries, palette)}{error}{doubt}") from None
    return Chain.from_stored(stored, entries.states, {name: list(of) for name, of in entries.labels.items()}, notes)


class _Printing(NamedTuple):
    """Decimals that were printed from floats: how far the rows miss 1, and whether too few digits explain that."""

    miss: float
    short: bool

    @property
    def note(self) -> str:
        if not self.short:
            return FLOAT_NOTE
        return (
            f"The file's numbers are rounded: its rows miss 1 by up to {self.miss:.1g}. They were read as floats and "
            "scaled to sum to 1, and the results are floats that are no more accurate than the file."
        )


def _printing(entries: Entries, texts: list[str]) -> _Printing | None:
    """None if the decimals `texts` are exact numbers."""
    floats = np.array(list(map(float, texts)))
    values, count = floats[entries.values.codes], len(entries.states)
    with np.errstate(invalid="ignore", over="ignore"):
        misses = np.abs(sum_by(values, entries.rows, count) - 1)  # type: ignore[operator]
    miss = float(misses.max())
    # Each entry may be off by its rounding and no more, so a rare move that was left out is still noticed.
    unit = 0 if miss <= ROUNDING else _rounding_unit(texts, floats)
    rounded = bool((misses <= ROUNDING + unit * np.bincount(entries.rows, values != 0, count)).all())
    if are_printed_floats(texts) or (rounded and not _rows_sum_to_one(entries, texts)):
        return _Printing(miss, rounded and miss > ROUNDING)
    return None


def _rounding_unit(texts: list[str], floats: NDArray[np.float64]) -> float:
    """How far a printed probability can be from the true one: half a unit in the last digit, or that of a float32."""
    with np.errstate(invalid="ignore", over="ignore"):
        if are_printed_floats(texts) and np.allclose(floats.astype(np.float32), floats, 1e-15, 0):
            return 2.0**-24
    digits = max((len(text.lower().partition("e")[0].replace(".", "").lstrip("+-0")) for text in texts), default=0)
    return 0.5 * 10.0**-digits if digits >= FEWEST_DIGITS else 0


def _rows_sum_to_one(entries: Entries, texts: list[str]) -> bool:
    """Exactly. It stops at the first row that does not, so a large file of floats is never read as fractions."""
    value = cache(lambda code: parse_rational(texts[code]))
    total = cache(lambda codes: sum(map(value, codes)))
    order = np.argsort(entries.rows, kind="stable")
    codes = entries.values.codes[order].tolist()
    ends = np.cumsum(np.bincount(entries.rows)).tolist()
    return all(total(tuple(codes[start:end])) == 1 for start, end in zip([0, *ends], ends, strict=False))


def _probability(text: str) -> Any:
    value = read_number(text)
    if value == math.inf:
        raise InputError("a probability cannot be infinite. If the file holds costs, pass --costs")
    if value < 0:
        raise InputError(f"the probability {quote(text)} is negative")
    return value


def _floats(entries: Entries, texts: list[str]) -> Numbers:
    """The nearest floats to decimals, with a wide exponent where one is outside the range."""
    floats: NDArray[np.float64] = np.array([float(text) for text in texts])
    doubtful = np.flatnonzero(~((floats > 1e-300) & (floats < 1e300))).tolist()
    extreme = [code for code in doubtful if not ZERO.fullmatch(texts[code])]
    for code in extreme:
        if texts[code].startswith("-"):
            place = entries.place(int(np.argmax(entries.values.codes == code)))
            raise InputError(f"{place}: the probability {quote(texts[code])} is negative")
    if not extreme:
        return np.abs(floats)
    floats[doubtful] = 0
    wide = Wide.of(floats)
    with ctx.workprec(128):
        wide[extreme] = Wide.from_balls(arb(texts[code].lstrip("+").lower()) for code in extreme)
    return narrowed(wide)


def _first_wrong_line(entries: Entries, palette: Numbers) -> str:
    """Where the first row that does not sum to 1 begins."""
    sums = sum_by(palette[entries.values.codes], entries.rows, len(entries.states))
    empty = np.bincount(entries.rows, minlength=len(entries.states)) == 0
    found = np.flatnonzero(entries.rows == np.argmax(~are_one(sums, ROUNDING)))
    if entries.lines is None or empty.any() or not len(found):
        return ""
    return f"line {entries.lines[found[0]]}: "
