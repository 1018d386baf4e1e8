"""The check that a matrix is stochastic: no negative entry, and every row sums to 1.

Fractions and formulas must do so exactly. Floats and decimal text may be off by their rounding and no more: they then
become floats, each row is scaled, and a note says so.
"""

import math
from typing import NamedTuple

import numpy as np

from markov.domains import Array, FloatArray, Wide
from markov.elimination.accuracy import conversion_notes
from markov.elimination.storage import Matrix, Sparse, compact, data_of, entries, in_floats, normalized, row_sums
from markov.inputs.entries import EPSILON, require_non_negative
from markov.inputs.matrices import Intake, entry_name
from markov.inputs.printed import FEWEST_DIGITS, Digits
from trees.common.containers.arrays import Floats, Mask
from trees.common.errors import InputError
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import approximate, for_reading, quote
from trees.common.wording.values import Value, is_sympy

ROUNDING = 1e-12
"""How far from 1 a sum of float64 probabilities may be."""

LOG_ROUNDING = 1e-10
"""The same where they are given as logarithms, which are often differences of large numbers."""

PRINTED_NOTE = "The numbers were printed from floats, so the results are floats, accurate in every entry."
ROUNDED_NOTE = "The numbers are rounded, so the results are floats that are no more accurate than those numbers."

_FLOAT32 = float(np.finfo(np.float32).eps)
_LARGEST_MISS = 4e-3
_AS_RATES = say("For rates in continuous time, use {}.", Remedy("ContinuousChain(rates)", "rates"))


class Checked(NamedTuple):
    """A stochastic matrix, what its results must say, and the relative rounding that its input is known to have."""

    matrix: Matrix
    notes: tuple[str, ...] = ()
    rounding: float = 0.0


def checked(intake: Intake, normalize: bool, tolerance: float = ROUNDING) -> Checked:
    """The matrix of `intake` if it is stochastic up to rounding, or with its rows scaled if `normalize` is set."""
    matrix, count = intake.matrix, len(intake.states)
    sums = _positive_sums(intake, tolerance)
    if matrix.domain.exact and not _is_printed(intake, sums, normalize):
        _require_diagonal(intake, sums, 0.0)
        if normalize:
            return Checked(compact(normalized(matrix)))
        _require_unit_rows(intake, sums, are_one(sums, 0.0))
        return Checked(matrix)
    misses = np.zeros(count) if normalize else np.abs(Wide.of(sums).to_floats() - 1)
    allowed, arithmetic, unit = _allowance(intake, misses, tolerance)
    _require_diagonal(intake, sums, arithmetic)
    _require_unit_rows(intake, sums, misses <= allowed)
    miss = float(misses.max()) if misses.max() > tolerance else 0.0
    notes = _notes(intake, miss, unit)
    if not miss and (normalize or intake.converted or matrix.domain.exact):
        notes = (*notes, *conversion_notes(count))
    if matrix.domain.exact:
        matrix = in_floats(matrix)
    if normalize or miss or intake.epsilon > EPSILON:  # So every analysis sees one and the same chain.
        matrix = compact(normalized(matrix))
    return Checked(matrix, notes, unit)


def printed_digits(intake: Intake) -> Digits:
    """What the digits of the entries say about their rounding."""
    rows, _, values = entries(intake.matrix)
    return Digits(np.minimum(Wide.of(values).to_floats(), 1e300), rows, intake.digits)


def _is_printed(intake: Intake, sums: Array, normalize: bool) -> bool:
    """Whether exact entries are decimal text that can only stand for rounded numbers."""
    if not intake.digits:
        return False
    if intake.below_zero is not None or not (normalize or are_one(sums, 0.0).all()):
        return True
    return intake.digits >= FEWEST_DIGITS and printed_digits(intake).are_rounded()


def _allowance(intake: Intake, misses: Floats, tolerance: float) -> tuple[Floats, float, float]:
    """How far each row may miss 1, the part of that which arithmetic explains, and the entries' relative rounding."""
    matrix, count = intake.matrix, len(misses)
    terms = int(np.diff(matrix.indptr).max()) if isinstance(matrix, Sparse) else count
    arithmetic = max(tolerance, rounding(intake.epsilon, terms))
    allowed, unit = np.full(count, arithmetic), intake.epsilon if intake.epsilon > EPSILON else 0.0
    missed = bool((misses > arithmetic).any())
    if not (missed or intake.digits or intake.below_zero is not None):
        return allowed, arithmetic, unit
    digits = printed_digits(intake)
    slack = 0.999 * digits.slack(count)  # All of it would need every entry to have been halfway between two decimals.
    if digits.most > FEWEST_DIGITS and digits.are_float32():
        arithmetic = max(arithmetic, rounding(_FLOAT32, terms))
        slack += np.where(digits.lone_rows(count), 0.0, arithmetic)
        unit = max(unit, _FLOAT32 if missed else 0.0)
    if missed or (intake.digits and digits.are_rounded()):
        unit = max(unit, 5 * 10.0 ** -max(digits.most, FEWEST_DIGITS))
    return np.clip(slack, allowed, _LARGEST_MISS), arithmetic, unit


def _notes(intake: Intake, miss: float, unit: float) -> tuple[str, ...]:
    notes: list[str] = []
    if miss:
        notes.append(
            say(
                "The numbers are rounded: their rows miss 1 by up to {:.1g}. They were read as floats and scaled to "
                "sum to 1, and the results are floats that are no more accurate than those numbers.",
                miss,
            )
        )
    elif unit > ROUNDING:
        notes.append(ROUNDED_NOTE)
    elif intake.digits:
        notes.append(PRINTED_NOTE)
    if intake.below_zero is not None:
        notes.append(
            say(
                "Floats. A diagonal entry that rounding had made negative, down to {:.2g}, was read as 0.",
                -intake.below_zero.max(),
            )
        )
    return tuple(notes)


def require_finite(intake: Intake) -> None:
    """Refuse an entry that is negative, NaN or infinite."""
    matrix, states = intake.matrix, intake.states

    def place(k: int) -> str:
        if isinstance(matrix, Sparse):
            return entry_name(states, matrix.rows()[k], matrix.indices[k])
        return entry_name(states, *divmod(k, len(states)))

    data = data_of(matrix)
    require_non_negative(data, place)
    if isinstance(data, FloatArray) and np.isinf(data.raw.max(initial=0)):
        raise InputError(f"{place(int(np.argmax(data.raw)))} is infinite")


def _positive_sums(intake: Intake, tolerance: float) -> Array:
    """The sums of the rows, unless an entry is negative or infinite, or a row is empty."""
    matrix, states = intake.matrix, intake.states
    with np.errstate(over="ignore", invalid="ignore"):
        sums = row_sums(matrix)
    data = data_of(matrix)
    if isinstance(data, FloatArray) and not (data.raw.min(initial=0) >= 0 and np.isfinite(sums.pattern()).all()):
        require_finite(intake)
    if not (filled := sums.positive()).all():
        _require_diagonal(intake, sums, _LARGEST_MISS)
        x = int(np.argmin(filled))
        cause = f"{intake.line_of(x)}the row of state {quote(states[x])} sums to 0, not 1."
        hint = _column_hint(matrix, tolerance) or (say(" {}", _AS_RATES) if _may_be_rates(matrix) else "")
        raise InputError(say("{} An absorbing state needs probability 1 of staying.{}", cause, hint))
    return sums


def rounding(epsilon: float, terms: int) -> float:
    """How far from 1 rounding may put a sum of so many probabilities, whose rounding unit is `epsilon`."""
    return max(ROUNDING, min(epsilon * (4 + math.sqrt(terms)), _LARGEST_MISS))


def are_one(sums: Array, tolerance: float) -> Mask:
    """Which of `sums` equal 1; for floats, within `tolerance`."""
    if sums.domain.exact:
        return ~sums.domain.differ(sums, sums.domain.ones(sums.shape), 0)
    return np.abs(Wide.of(sums).to_floats() - 1) <= tolerance


def shown_sum(value: Value) -> str:
    """A sum that is not 1, with enough digits to see that."""
    if is_sympy(value):
        return quote(value, 200)
    if isinstance(value, float):
        return approximate(value, 15)
    if 0 < abs(value - 1) < 1e-9:
        return f"1 {'+' if value > 1 else '-'} {approximate(abs(value - 1), 3)}"
    text = for_reading(value)
    return f"{approximate(value)} ({text})" if "/" in text else text


def _require_diagonal(intake: Intake, sums: Array, share: float) -> None:
    """Refuse a diagonal entry that is below 0 by more than this `share` of its row."""
    if intake.below_zero is None:
        return
    rest: Floats = np.zeros(len(sums)) if sums.domain.symbolic else Wide.of(sums).to_floats()
    if (wrong := intake.below_zero > share * np.minimum(rest, 1e300)).any():
        x = int(wrong.argmax())
        cause = f"{intake.line_of(x)}{entry_name(intake.states, x, x)} is negative: {-intake.below_zero[x]:.15g}"
        if np.allclose(intake.below_zero, rest, 1e-3, 0):
            raise InputError(say("{}. The rows sum to 0, as those of a generator do. {}", cause, _AS_RATES))
        raise InputError(cause)


def _require_unit_rows(intake: Intake, sums: Array, right: Mask) -> None:
    wrong = np.flatnonzero(~right)
    if len(wrong):
        others = f" ({len(wrong):,} rows do not)" if len(wrong) > 1 else ""
        line, state = intake.line_of(wrong[0]), quote(intake.states[wrong[0]])
        shown, advice = shown_sum(sums.item(wrong[0])), _advice(intake.matrix, sums)
        raise InputError(say("{}the row of state {} sums to {}, not 1{}.{}", line, state, shown, others, advice))


def _advice(matrix: Matrix, sums: Array) -> str:
    """Scaling each row gives another law to a transposed matrix and to rates, so it is not advised for those."""
    if sums.domain.symbolic or not are_one(Wide.of(sums), 0.02).all():
        if hint := _column_hint(matrix, _LARGEST_MISS):
            return hint
        if _may_be_rates(matrix):
            return say(
                " The diagonal is empty, as in a matrix of rates. {} Divide each row by its own sum only if the "
                "entries are counts or weights of steps.",
                _AS_RATES,
            )
    elif not are_one(Wide.of(sums), ROUNDING).all() and (hint := _column_hint(matrix, ROUNDING)):
        return hint
    return say(
        " To divide each row by its sum, pass {}, but only if the entries are counts, weights or rounded "
        "probabilities. It would turn rates into another chain.",
        Remedy("normalize=True", "normalize"),
    )


def _may_be_rates(matrix: Matrix) -> bool:
    """Whether no state that can be left has an entry on the diagonal."""
    rows, columns, _ = entries(matrix)
    moving = np.bincount(rows[rows != columns], minlength=matrix.shape[0]) > 0
    return bool(moving.any() and not moving[rows[rows == columns]].any())


def _column_hint(matrix: Matrix, tolerance: float) -> str:
    with np.errstate(over="ignore"):
        sums = row_sums(matrix.T)
    columns = are_one(sums if sums.domain.symbolic else Wide.of(sums), tolerance)
    return " The columns do sum to 1: transpose the matrix, so that P[x, y] leads from x to y." if columns.all() else ""
