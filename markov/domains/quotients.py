"""Quotients of flint's polynomials, whose greatest common divisors are far faster than sympy's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from trees.common.errors import TooLargeError

if TYPE_CHECKING:
    from sympy.polys.fields import FracElement, FracField

Terms: TypeAlias = dict[tuple[int, ...], fmpq]
"""The coefficient of each product of powers."""

MOST_TERMS = 20_000
"""The most terms of a numerator or a denominator."""

MOST_PAIRS = 10**7
"""The most pairs of terms in one product, which flint forms without heeding Ctrl-C."""


def _ring(variables: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("x", variables), "lex")


def _times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > MOST_PAIRS:
        raise _too_long()
    return a * b


def _too_long() -> TooLargeError:
    return TooLargeError("the formulas grow to many thousands of terms. Give values to some of the parameters.")


@dataclass(frozen=True)
class Quotient:
    """A quotient in lowest terms, with a monic denominator."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    def __post_init__(self) -> None:
        if max(len(self.top), len(self.bottom)) > MOST_TERMS:
            raise _too_long()

    @staticmethod
    def constant(value: fmpq, variables: int) -> Quotient:
        ring = _ring(variables)
        return Quotient(ring.constant(value), ring.constant(1))

    @staticmethod
    def variable(number: int, variables: int) -> Quotient:
        ring = _ring(variables)
        return Quotient(ring.gen(number), ring.constant(1))

    @staticmethod
    def from_terms(top: Terms, bottom: Terms, variables: int) -> Quotient:
        """From a numerator and a denominator without a common factor."""
        above, below = (_ring(variables).from_dict(part) for part in (top, bottom))
        return Quotient(above / below.leading_coefficient(), below / below.leading_coefficient())

    @staticmethod
    def of(element: FracElement) -> Quotient:
        """From an element of a sympy field over the integers or the rationals."""
        top, bottom = (
            {powers: fmpq(int(c.numerator), int(c.denominator)) for powers, c in part.items()}
            for part in (element.numer, element.denom)
        )
        return Quotient.from_terms(top, bottom, element.field.ngens)

    def __reduce__(self) -> tuple[object, tuple[Terms, Terms, int]]:
        top, bottom = ({tuple(map(int, powers)): c for powers, c in part.terms()} for part in (self.top, self.bottom))
        return Quotient.from_terms, (top, bottom, self.top.context().nvars())

    def in_field(self, field: FracField) -> FracElement:
        """As an element of the sympy field, in its normal form: coprime integer coefficients."""
        content = fmpq(0)
        for coefficient in (*self.top.coeffs(), *self.bottom.coeffs()):
            content = content.gcd(coefficient)
        top, bottom = (
            field.ring.from_dict({tuple(map(int, powers)): int(c.p) for powers, c in (part / content).terms()})
            for part in (self.top, self.bottom)
        )
        return field.raw_new(top, bottom) if bottom.LC > 0 else field.raw_new(-top, -bottom)

    def seconds_with(self, other: Quotient) -> float:
        """About the time of one multiplication and one addition."""
        terms, other_terms = len(self.top) + len(self.bottom), len(other.top) + len(other.bottom)
        return 1e-5 + 1.5e-6 * (terms + other_terms) + 2e-8 * terms * other_terms

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __add__(self, other: Quotient) -> Quotient:
        if not (self and other):
            return self or other
        shared = self.bottom.gcd(other.bottom)
        own, others = self.bottom / shared, other.bottom / shared
        top = _times(self.top, others) + _times(other.top, own)
        common = top.gcd(shared)
        return Quotient(top / common, _times(own, other.bottom / common))

    def __sub__(self, other: Quotient) -> Quotient:
        return self + Quotient(-other.top, other.bottom)

    def __mul__(self, other: Quotient) -> Quotient:
        if not (self and other):
            return self and other
        first, second = self.top.gcd(other.bottom), other.top.gcd(self.bottom)
        top = _times(self.top / first, other.top / second)
        return Quotient(top, _times(self.bottom / second, other.bottom / first))

    def __truediv__(self, other: Quotient) -> Quotient:
        lead = other.top.leading_coefficient()
        return self * Quotient(other.bottom / lead, other.top / lead)

    def __pow__(self, exponent: int) -> Quotient:
        one = self.bottom**0
        if exponent < 0:
            return (Quotient(one, one) / self) ** -exponent
        if exponent == 0:
            return Quotient(one, one)
        half = self ** (exponent // 2)
        square = Quotient(_times(half.top, half.top), _times(half.bottom, half.bottom))
        return square * self if exponent % 2 else square
