"""Balls, which certify what floats lose to cancellation. All work at the current precision.

A flint `arb` is a midpoint and a radius, and every operation on balls encloses the true result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

from flint import arb, arb_mat, fmpq

from markov.domains.base import Array, Operand, Scalar
from markov.domains.elements import ElementDomain, Elements, each
from markov.domains.wide import Wide
from trees.common.balls import current_precision, extra_precision, precision
from trees.common.containers.arrays import Mask, Objects, objects
from trees.common.errors import AccuracyError, InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_rational, is_sympy
from trees.logsum import LogSum
from trees.numbers.floats import as_meant
from trees.numbers.scalars import to_fmpq, to_fraction

if TYPE_CHECKING:
    import sympy

Real: TypeAlias = Scalar | LogSum
Point: TypeAlias = Mapping["sympy.Symbol", Real]

ACCURATE_BITS = 64
MOST_BITS = 2**17
"""The highest precision for matrices."""
_MOST_BITS_OF_A_NUMBER = 2**22
SMALLEST_BITS = 2**15
"""Ends nearer to 0 than 2^-SMALLEST_BITS are rounded outwards, as their fractions would be too long to handle."""
_SPARE_BITS = (256, 2**12, 2**16)

_FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma"}
_OF_SEVERAL = {"Min": arb.min, "Max": arb.max}


class Balls(ElementDomain[arb]):
    """Users get the midpoint.

    >>> (BALLS.of([1]) / 3).raw[0].contains(to_fmpq(Fraction(1, 3)))
    True
    """

    trust = "Floats, the midpoints of proven intervals."

    def element(self, number: Scalar) -> arb:
        return ball(number)

    def value(self, element: arb) -> Value:
        return to_wide([element]).item(0)

    def of(self, numbers: Operand) -> Elements[arb]:
        if isinstance(numbers, Wide):
            return self.wrap(objects(to_balls(numbers)).reshape(numbers.shape))
        return super().of(numbers)

    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        return ~each(lambda gap: gap.contains(0), self.operand(a) - self.operand(b)).astype(bool)

    def positive(self, raw: Objects) -> Mask:
        return ~each(arb.is_zero, raw).astype(bool)

    def export(self, raw: Objects) -> Objects:
        return raw

    def product(self, A: Objects, B: Objects) -> Objects:
        return objects((arb_mat(A.tolist()) * arb_mat(B.tolist())).entries()).reshape(len(A), -1)

    def __reduce__(self) -> str:
        return "BALLS"


BALLS = Balls()


def product_seconds(rows: int, size: int, bits: int) -> float:
    """About the time to multiply `rows` vectors by a square matrix."""
    return float(2e-5 + size * size * (rows + 20) * 1e-8 * (bits / 128) ** 1.3)


def precisions() -> Iterator[int]:
    """128, 256, ... bits."""
    return (2**power for power in range(7, MOST_BITS.bit_length()))


def to_balls(values: Array) -> list[arb]:
    """Rationals or floats of any size, in a flat list."""
    if not isinstance(values, Wide):
        return [arb(value) for value in values.export().ravel().tolist()]
    parts = zip(values.mantissa.ravel().tolist(), values.exponent.ravel().tolist(), strict=True)
    return [arb((int(mantissa * 2**53), exponent - 53)) if mantissa else arb(0) for mantissa, exponent in parts]


def stochastic_balls(rows: Array) -> arb_mat:
    """The rows, each divided by its sum, which in floats is 1 only up to rounding."""
    flat, width = to_balls(rows), rows.shape[1]
    listed = [flat[start : start + width] for start in range(0, len(flat), width)]
    return arb_mat([[value / whole for value in row] for row, whole in zip(listed, map(sum, listed), strict=True)])


def to_wide(balls: Iterable[arb]) -> Wide:
    """The midpoints. Unlike input, they may have any exponent: those below -2^57 are cut off there."""
    with precision(64):
        parts = [tuple(map(int, (+ball).mid().man_exp())) for ball in balls]
    return Wide.scaled([float(mantissa) for mantissa, _ in parts], [max(power, -(2**57)) for _, power in parts])


def relative_error(ball: arb) -> float:
    """The radius over the midpoint; 0 for an exact ball."""
    return 0.0 if ball.is_exact() else float(ball.rad() / abs(ball.mid()))


def right_to(ball: arb, relative: float) -> bool:
    """Whether the radius is within `relative` times the midpoint."""
    return bool(ball.is_finite() and ball.rad() <= abs(ball.mid()) * relative)


def enclose(value: Real, symbols: Point | None = None) -> arb:
    """A ball around a number or a sympy expression, with 64 bits right. `symbols` gives each symbol's exact value."""
    return refine(lambda: ball(value, symbols), quote(value))


def refine(compute: Callable[[], arb], what: str) -> arb:
    """Repeat `compute` at a rising precision until its ball has 64 bits right."""
    bits = 2 * ACCURATE_BITS
    while bits <= _MOST_BITS_OF_A_NUMBER:
        with precision(bits):
            result = compute()
        if result.is_finite() and result.rel_accuracy_bits() >= ACCURATE_BITS:
            return result
        bits *= 4
    raise AccuracyError(f"{what} has no real value here, or cancels in more than {_MOST_BITS_OF_A_NUMBER:,} bits")


def ball(value: Real, symbols: Point | None = None) -> arb:
    """A ball around `value` at the current precision."""
    if isinstance(value, LogSum):
        return arb(value.ball())
    if isinstance(value, Fraction):
        return arb(to_fmpq(value))
    if is_rational(value):
        return arb(to_fmpq(to_fraction(value)))
    return _formula_ball(value, symbols or {}) if is_sympy(value) else arb(value)


def _formula_ball(value: sympy.Expr, symbols: Point) -> arb:
    if value in symbols:
        return ball(symbols[value])
    arguments = [ball(argument, symbols) for argument in value.args]
    name = type(value).__name__
    if value.is_Add:
        return sum(arguments, arb(0))
    if value.is_Mul:
        return math.prod(arguments, start=arb(1))
    if value.is_Pow:
        return arguments[0] ** arguments[1]
    if name in _FUNCTIONS:
        result: arb = getattr(arguments[0], name)()
        return result
    if name in _OF_SEVERAL:
        return reduce(_OF_SEVERAL[name], arguments)
    if name == "Abs":
        return abs(arguments[0])
    if name in ("Exp1", "Pi"):
        return arb.const_e() if name == "Exp1" else arb.pi()
    if value.args:
        raise InputError(f"{quote(value)} cannot be evaluated, as {name} is not among the known functions")
    raise InputError(f"{quote(value)} has no numerical value: substitute a number for it first")


def probability_ball(value: Value | int) -> arb:
    """A ball around a number, or what a float means, from which 1 - value has all its digits too."""
    if isinstance(value, int | float | Fraction):
        exact = to_fmpq(as_meant(value) if isinstance(value, float) else value)
        with extra_precision(0 if exact < fmpq(1, 2) else exact.q.bit_length()):
            return arb(exact)
    wanted = current_precision()
    for spare in _SPARE_BITS:
        with extra_precision(spare):
            result = ball(value)
            if min(result.rel_accuracy_bits(), (1 - result).rel_accuracy_bits()) >= wanted:
                return result
    raise AccuracyError(f"{quote(value)} cancels in more than {_SPARE_BITS[-1]:,} bits")


def log_rest(value: arb) -> arb:
    """log(1 - value), with all its digits at both ends of (0, 1)."""
    return (-value).log1p() if value < 0.5 else (1 - value).log()


def ends(value: arb) -> tuple[Fraction, Fraction]:
    """Fractions below and above a ball."""
    if not value.is_finite():
        raise AccuracyError("a bound lost all its digits: the model's numbers are too close to 0 or to 1")
    return -_above(-value), _above(value)


def exp_ends(logarithm: arb) -> tuple[Fraction, Fraction]:
    """Fractions below and above a probability. Taking the ends apart keeps the lower one positive for a wide ball."""
    lower, upper = (end.min(0).max(-SMALLEST_BITS).exp() for end in (logarithm.lower(), logarithm.upper()))
    return ends(lower)[0], ends(upper)[1]


def _above(value: arb) -> Fraction:
    end = value.upper()
    if end != 0 and abs(end) < arb((1, -SMALLEST_BITS)):
        return Fraction(int(end > 0), 2**SMALLEST_BITS)
    return to_fraction(end.fmpq())
