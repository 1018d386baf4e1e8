"""Ball arithmetic: a flint `arb` is a midpoint and a radius, and every operation on balls encloses the true result."""

from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from markov.domains import balls as enclosures
from trees.common.balls import current_precision, extra_precision
from trees.common.errors import AccuracyError
from trees.common.numbers import exactly, to_fmpq, to_fraction
from trees.common.text import quote

SMALLEST_BITS = 2**15
"""Ends nearer to 0 than 2^-SMALLEST_BITS are rounded outwards, as their fractions would be too long to handle."""
_SPARE_BITS = (256, 2**12, 2**16)


def ball(value: Any) -> Any:
    """A ball around a rational, a sympy number, or a float as it was typed."""
    if isinstance(value, int | float | Fraction):
        exact = to_fmpq(exactly(value))
        with extra_precision(0 if exact < fmpq(1, 2) else exact.q.bit_length()):  # 1 - value keeps its digits too.
            return arb(exact)
    wanted = current_precision()
    for spare in _SPARE_BITS:
        with extra_precision(spare):
            result = enclosures.ball(value, {})
            if min(result.rel_accuracy_bits(), (1 - result).rel_accuracy_bits()) >= wanted:
                return result
    raise AccuracyError(f"{quote(value)} cancels in more than {_SPARE_BITS[-1]:,} bits")


def log_rest(value: Any) -> Any:
    """log(1 - value), with all its digits at both ends of (0, 1)."""
    return (-value).log1p() if value < 0.5 else (1 - value).log()


def ends(value: Any) -> tuple[Fraction, Fraction]:
    """Fractions below and above a ball."""
    if not value.is_finite():
        raise AccuracyError("a bound lost all its digits: the model's numbers are too close to 0 or to 1")
    return -_above(-value), _above(value)


def exp_ends(logarithm: Any) -> tuple[Fraction, Fraction]:
    """Fractions below and above a probability. Taking the ends apart keeps the lower one positive for a wide ball."""
    lower, upper = (end.min(0).max(-SMALLEST_BITS).exp() for end in (logarithm.lower(), logarithm.upper()))
    return ends(lower)[0], ends(upper)[1]


def _above(value: Any) -> Fraction:
    end = value.upper()
    if end != 0 and abs(end) < arb((1, -SMALLEST_BITS)):
        return Fraction(int(end > 0), 2**SMALLEST_BITS)
    return to_fraction(end.fmpq())


def bits_for(width: Fraction) -> int:
    """A precision at which rounding takes no noticeable part of `width`."""
    return max(128, width.denominator.bit_length() - width.numerator.bit_length() + 64)
