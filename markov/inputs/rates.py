"""The check of a generator, or of its rates alone. Only the rates between different states are kept.

The diagonal of a generator says nothing new, but it must agree: a row that sums to less than 0 describes a process
that is killed, and columns that sum to 0 belong to the transposed matrix.
"""

import numpy as np

from markov.domains import RATIONALS, Array, Wide
from markov.domains.rationals import denominator_bits
from markov.domains.wide import at_most, difference
from markov.elimination.accuracy import conversion_notes
from markov.elimination.storage import (
    Matrix,
    as_sparse,
    data_of,
    entries,
    in_floats,
    laid_out_as,
    off_diagonal,
    row_sums,
)
from markov.inputs.entries import EPSILON
from markov.inputs.matrices import Intake, entry_name
from markov.inputs.stochastic import PRINTED_NOTE, ROUNDED_NOTE, Checked, printed_digits, require_finite, rounding
from trees.common.containers.arrays import Floats, Mask
from trees.common.errors import InputError
from trees.common.wording.text import for_reading, quote

_FLOAT_DIGITS = range(12, 20)
_SHORT_BITS = 20


def checked_rates(intake: Intake, loops: bool = False) -> Checked:
    """The rates of an `intake` of the kind "rates". With `loops`, a move from a state to itself is passed over."""
    require_finite(intake)
    if not loops and intake.staying is not None and len(intake.staying):
        x = intake.staying[0]
        raise InputError(
            f"{intake.line_of(x)}{entry_name(intake.states, x, x)} is positive, but the diagonal of a generator holds "
            "minus the rate of leaving, and that of bare rates holds 0. Probabilities of steps make a Chain."
        )
    rates, outflows = _split(intake.matrix)
    count, unit = len(intake.states), intake.epsilon if intake.epsilon > EPSILON else 0.0
    printed = intake.digits in _FLOAT_DIGITS and (
        not rates.domain.exact or denominator_bits(data_of(rates)) > _SHORT_BITS
    )
    if outflows.positive().any() and (wrong := _unbalanced(intake, rates, outflows)).any():
        if not _is_rounded(intake, rates, outflows):
            raise _refusal(intake, rates, outflows, int(wrong.argmax()))
        printed, unit = True, 0.0 if printed else 5 * 10.0 ** -printed_digits(intake).most
    notes: tuple[str, ...] = (ROUNDED_NOTE,) if unit else (PRINTED_NOTE,) if printed else ()
    if printed or intake.converted:
        rates, notes = in_floats(rates), (*notes, *conversion_notes(count))
    return Checked(rates, notes, unit)


def is_generator(diagonal: Floats, others: Floats) -> bool:
    """Whether entries, on and off the diagonal, can only be meant as a generator: roughly, they add up to 0."""
    with np.errstate(all="ignore"):
        balance = np.isclose(others.sum(), -diagonal.sum(), 1e-3, 0)
    return bool(balance and diagonal.min(initial=0) < 0 and diagonal.max() <= 0)


def checked_log_rates(intake: Intake) -> Checked:
    """The rates of an `intake` of logarithms, whose diagonal is passed over."""
    return Checked(laid_out_as(intake.matrix, off_diagonal(intake.matrix)), conversion_notes(len(intake.states)))


def _split(matrix: Matrix) -> tuple[Matrix, Array]:
    """The matrix without its diagonal, and the diagonal."""
    sparse = as_sparse(matrix)
    rows, columns, values = entries(sparse)
    loops = rows == columns
    return laid_out_as(matrix, off_diagonal(sparse)), values[loops].sum_by(rows[loops], matrix.shape[0])


def _unbalanced(intake: Intake, rates: Matrix, outflows: Array) -> Mask:
    return rates.domain.differ(row_sums(rates), outflows, rounding(intake.epsilon, len(outflows)))


def _is_rounded(intake: Intake, rates: Matrix, outflows: Array) -> bool:
    """Whether printing the numbers explains all that the rows miss."""
    if rates.domain.exact and not (rates.domain is RATIONALS and intake.digits):
        return False
    sums, stated = Wide.of(row_sums(rates)), Wide.of(outflows)
    slack = sums * rounding(intake.epsilon, len(sums)) + 0.999 * printed_digits(intake).rate_slack(len(sums))
    return bool((at_most(difference(sums, stated), slack) & (sums.positive() == stated.positive())).all())


def _refusal(intake: Intake, rates: Matrix, outflows: Array, x: int) -> InputError:
    if not rates.domain.differ(row_sums(rates.T), outflows, 1e-4).any():
        advice = "The columns do sum to 0: transpose the matrix, so that Q[x, y] leads from x to y."
    else:
        advice = (
            "If the difference is a rate of being killed, add an absorbing state for it. If it is only rounding, "
            "give the rates with 0 on the diagonal."
        )
    diagonal = f"minus {for_reading(outflows.item(x))}" if outflows.positive()[x] else "0"
    return InputError(
        f"{intake.line_of(x)}the row of state {quote(intake.states[x])} does not sum to 0: its rates add up to "
        f"{for_reading(row_sums(rates).item(x))}, and its diagonal entry is {diagonal}. {advice}"
    )
