"""What the entries of a file mean, and the model that each meaning gives: a chain of either kind, or a family.

Decimals are exact numbers, unless a program has evidently printed them from floats. `markov.inputs.stochastic` has the
rule for probabilities, and this module tells it how they were spelled.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from evochain.files.entries import Column, Entries, Meaning
from evochain.files.families import CostsOnly, SymbolicCosts, cost_family, formula_family
from evochain.files.numerals import (
    DECIMAL,
    ZERO,
    are_printed_floats,
    has_parameter,
    is_cut_fraction,
    read_number,
)
from markov import Chain, ContinuousChain
from markov.continuous import AnyChain
from markov.domains import Array, FloatArray, Wide, narrowed
from markov.elimination.storage import Matrix, Sparse, dense
from markov.inputs.entries import read_numbers
from markov.inputs.matrices import Intake
from markov.inputs.printed import spelled_digits
from markov.inputs.rates import checked_rates, is_generator
from markov.inputs.stochastic import ROUNDING, are_one, checked
from markov.rare import RareChain, RareRates
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices, objects
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value
from trees.numbers.numerals import parse_rational

if TYPE_CHECKING:
    from scipy.sparse import sparray

Model: TypeAlias = AnyChain | RareChain | RareRates | SymbolicCosts

_TYPED_DIGITS = 10  # Up to here, a row that misses 1 is summed exactly for the message.
_FAR_MISS = 0.02  # No rounding of probabilities explains more.
_DENSE_SHARE = 4  # From a quarter full on, a dense array is the smaller.
_AS_COSTS = Remedy("entries='costs'", "costs")
_AS_PROBABILITIES = Remedy("entries='probabilities'", "probabilities")
_AS_RATES = Remedy("entries='rates'", "rates")


@dataclass(frozen=True)
class Reading:
    """What the user says of a matrix file. With `explicit`, numbers whose meaning nobody states are refused."""

    meaning: Meaning | None = None
    normalize: bool = False
    explicit: bool = False
    symbols: Sequence[str] = ()
    """The names that costs may hold."""

    def settle(self, declared: Meaning | None) -> Meaning:
        """What the numbers are, given what the file says."""
        if declared and self.meaning and declared != self.meaning:
            raise InputError(f"the file holds {declared}, so it cannot be read as {self.meaning}")
        meaning = declared or self.meaning
        if meaning is None and self.explicit:
            question = "the file does not say whether its numbers are costs or probabilities"
            raise InputError(say("{}. Pass {}, or {} for the costs $-log P$", question, _AS_COSTS, _AS_PROBABILITIES))
        if meaning == "costs" and self.normalize:
            raise InputError("costs cannot be normalized")
        if meaning == "rates" and self.normalize:
            raise InputError("rates are not normalized: that would change the stationary law and every time")
        return meaning or "probabilities"


def from_entries(entries: Entries, reading: Reading) -> Model:
    """The model in a text file."""
    declared = entries.meaning
    if declared is None and reading.meaning != "rates" and not reading.symbols and has_parameter(entries.values.texts):
        declared = "probabilities"
    if not (declared or reading.meaning or reading.explicit) and _holds_generator(entries):
        declared = "rates"
    return _BUILDERS[reading.settle(declared)](entries, reading)


def from_array(matrix: "NDArray[np.generic] | sparray", names: Sequence[State] | None, reading: Reading) -> Model:
    """The model in an array. In a sparse array of costs, a stored 0 is an edge."""
    diagonal = matrix.diagonal().astype(float)
    undeclared = not (reading.meaning or reading.explicit) and diagonal.min(initial=0) < 0
    generator = undeclared and is_generator(diagonal, np.array([matrix.sum() - diagonal.sum()]))
    meaning = reading.settle("rates" if generator else None)
    if meaning == "probabilities":
        return Chain(matrix, names, normalize=reading.normalize)
    return ContinuousChain(matrix, names) if meaning == "rates" else CostsOnly(matrix, states=names)


def _holds_generator(entries: Entries) -> bool:
    """A negative diagonal that balances the other entries needs no heading to say what it is."""
    loops, codes = entries.rows == entries.columns, entries.values.codes
    if not any(_is_negative(entries.values.texts[code]) for code in np.unique(codes[loops])):
        return False
    try:
        values = np.array(entries.read(entries.values, lambda text: float(read_number(text))))[codes]
    except (InputError, OverflowError):
        return False
    return is_generator(values[loops], values[~loops])


def _is_negative(text: str) -> bool:
    return text.startswith(("-", "\N{MINUS SIGN}"))


def _check_weights(entries: Entries, meaning: Meaning) -> bool:
    """Refuse what neither probabilities nor rates may have, and tell whether they are formulas."""
    if entries.prefactors is not None:
        raise InputError(f"a column of prefactors belongs beside a column of costs, not of {meaning}")
    formulas = has_parameter(entries.values.texts)
    if formulas or not entries.additive:
        entries.refuse_repeats()
    return formulas


def _from_probabilities(entries: Entries, reading: Reading) -> Model:
    formulas = _check_weights(entries, "probabilities")
    if formulas and reading.normalize:
        raise InputError("entries in eps or beta are not normalized: write each diagonal as 1 minus the rest")
    return formula_family(entries) if formulas else _chain(entries, reading.normalize)


def _from_costs(entries: Entries, reading: Reading) -> Model:
    entries.refuse_repeats()
    return SymbolicCosts(entries, reading.symbols) if reading.symbols else cost_family(entries)


def _from_rates(entries: Entries, reading: Reading) -> Model:
    if _check_weights(entries, "rates"):
        return formula_family(entries, RareRates)
    entries, staying = _with_outflows(entries)
    texts = entries.values.texts
    digits = spelled_digits(texts) if all(map(DECIMAL.fullmatch, texts)) else 0
    if are_printed_floats(texts):
        palette = _floats(entries, "rate")
    else:
        palette = _numbers(entries, "rate")
        digits = 0 if entries.is_ours and entries.only_decimals else digits
    intake = Intake(
        _matrix(entries, palette), entries.states, digits=digits, lines=entries.row_lines(), staying=staying
    )
    return ContinuousChain.from_checked(checked_rates(intake, entries.lists_moves), entries.states, _labels(entries))


def _with_outflows(entries: Entries) -> tuple[Entries, Indices]:
    """With minus the diagonal in its place, or 0 where it is positive; and those states."""
    texts, loops = entries.values.texts, np.flatnonzero(entries.rows == entries.columns)
    own = Column.of(texts[code] for code in entries.values.codes[loops].tolist())
    lines = None if entries.lines is None else entries.lines[loops]
    diagonal = replace(entries, rows=entries.rows[loops], columns=entries.rows[loops], lines=lines)
    outflows = diagonal.read(own, _outflow)
    codes = entries.values.codes.copy()
    codes[loops] = len(texts) + own.codes
    spelled = [*texts, *(text or "0" for text in outflows)]
    used, codes = np.unique(codes, return_inverse=True)
    staying = diagonal.rows[np.array([text is None for text in outflows], dtype=bool)[own.codes]]
    return replace(entries, values=Column(codes, [spelled[code] for code in used])), staying


def _outflow(text: str) -> str | None:
    """Minus a diagonal entry, or None if that is positive."""
    if DECIMAL.fullmatch(text):
        return text.lstrip("-") if _is_negative(text) or ZERO.fullmatch(text) else None
    value = read_number(text)
    return None if value > 0 else in_full(-value)


def _matrix(entries: Entries, palette: Array) -> Matrix:
    count = len(entries.states)
    matrix = Sparse.from_entries(entries.rows, entries.columns, palette[entries.values.codes], (count, count))
    return dense(matrix) if _DENSE_SHARE * len(matrix.indices) >= count**2 else matrix


def _labels(entries: Entries) -> dict[str, list[State]]:
    return {name: list(members) for name, members in entries.labels.items()}


_BUILDERS: dict[Meaning, Callable[[Entries, Reading], Model]] = {
    "probabilities": _from_probabilities,
    "costs": _from_costs,
    "rates": _from_rates,
}


def _chain(entries: Entries, normalize: bool) -> Chain:
    entries, below_zero = _without_negative_diagonal(entries)
    texts = entries.values.texts
    digits = spelled_digits(texts) if all(map(DECIMAL.fullmatch, texts)) else 0
    if digits and _are_floats(entries, digits, normalize):
        palette = _floats(entries, "probability")
    else:
        palette = _numbers(entries, "probability")
        if digits and entries.only_decimals and _are_saved_fractions(entries, digits):
            digits = 0
    if entries.may_be_rates:
        _refuse_rates(entries, palette)
    stored = _matrix(entries, palette)
    intake = Intake(stored, entries.states, digits=digits, below_zero=below_zero, lines=entries.row_lines())
    try:
        found = checked(intake, normalize)
    except InputError as error:
        if entries.meaning:
            raise
        raise InputError(say("{} (If the numbers are costs, pass {}.)", error.message, _AS_COSTS)) from None
    return Chain.from_checked(found, entries.states, _labels(entries))


def _without_negative_diagonal(entries: Entries) -> tuple[Entries, Floats | None]:
    """With 0 for each negative decimal on the diagonal, and their sizes by state, if there are any."""
    codes, texts = entries.values.codes, entries.values.texts
    sizes = np.array([-float(text) if text[:1] == "-" and DECIMAL.fullmatch(text) else 0.0 for text in texts])[codes]
    negative = (entries.rows == entries.columns) & (sizes > 0) & np.isfinite(sizes)
    if not negative.any():
        return entries, None
    values = Column.of("0" if zero else texts[code] for code, zero in zip(codes, negative, strict=True))
    below_zero = np.bincount(entries.rows[negative], sizes[negative], len(entries.states))
    return replace(entries, values=values), below_zero.astype(float)


def _are_floats(entries: Entries, digits: int, normalize: bool) -> bool:
    """Whether decimals of up to so many `digits` are floats beyond doubt, and so need never be read as fractions."""
    texts = entries.values.texts
    if are_printed_floats(texts):
        return True
    values = np.array(list(map(float, texts)))[entries.values.codes]
    miss = np.abs(np.bincount(entries.rows, values, len(entries.states)) - 1).max()
    likely = miss <= ROUNDING or (not normalize and digits > _TYPED_DIGITS)
    return bool(likely) and not _rows_sum_to_one(entries)


def _are_saved_fractions(entries: Entries, digits: int) -> bool:
    """Whether `save` may have written these decimals for an exact chain, however long they are."""
    longest = (text for text in entries.values.texts if spelled_digits([text]) == digits)
    return (entries.is_ours or not all(map(is_cut_fraction, longest))) and _rows_sum_to_one(entries)


def _refuse_rates(entries: Entries, palette: Array) -> None:
    sums = palette[entries.values.codes].sum_by(entries.rows, len(entries.states))
    wrong = ~are_one(Wide.of(sums), _FAR_MISS)[entries.rows]
    if wrong.any():
        place = entries.place(int(wrong.argmax()))
        cause = f"{place}: this row does not sum to 1, and the file does not say what kind of model it holds"
        raise InputError(say("{}. If it is a CTMC, pass {}; normalizing would change its law", cause, _AS_RATES))


def _rows_sum_to_one(entries: Entries) -> bool:
    """Exactly. It stops at the first row that does not, so a large file of floats is never read as fractions."""
    value = cache(lambda code: parse_rational(entries.values.texts[code]))
    total = cache(lambda codes: sum(map(value, codes)))
    order = np.argsort(entries.rows, kind="stable")
    codes = entries.values.codes[order].tolist()
    ends = np.cumsum(np.bincount(entries.rows)).tolist()
    return all(total(tuple(codes[start:end])) == 1 for start, end in zip([0, *ends], ends, strict=False))


def _numbers(entries: Entries, noun: str) -> Array:
    """The value of each distinct text, exactly."""
    palette, _ = read_numbers(objects(entries.read(entries.values, partial(_entry, noun))), str)
    return palette


def _entry(noun: str, text: str) -> Value:
    value = read_number(text)
    if value == math.inf:
        raise InputError(say("a {} cannot be infinite. If the file holds costs, pass {}", noun, _AS_COSTS))
    if value < 0:
        raise InputError(f"the {noun} {quote(text)} is negative")
    return value


def _floats(entries: Entries, noun: str) -> Array:
    """The nearest floats to decimals, with a wide exponent where one is outside the range."""
    texts = entries.values.texts
    floats: NDArray[np.float64] = np.array([float(text) for text in texts])
    doubtful = np.flatnonzero(~((floats > 1e-300) & (floats < 1e300))).tolist()
    extreme = [code for code in doubtful if not ZERO.fullmatch(texts[code])]
    for code in extreme:
        if texts[code].startswith("-"):
            place = entries.place(int(np.argmax(entries.values.codes == code)))
            raise InputError(f"{place}: the {noun} {quote(texts[code])} is negative")
    if not extreme:
        return FloatArray(np.abs(floats))
    floats[doubtful] = 0
    wide = Wide.of(floats)
    with precision(128):
        wide[extreme] = Wide.from_balls(arb(texts[code].lstrip("+").lower()) for code in extreme)
    return narrowed(wide)
