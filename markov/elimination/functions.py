"""Rational functions on flint's polynomials, whose greatest common divisors are far faster than sympy's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from trees.common.errors import TooLargeError

MOST_TERMS = 20_000
"""The most terms of a numerator or a denominator."""

MOST_PAIRS = 10**7
"""The most pairs of terms in one product, which flint forms without heeding Ctrl-C."""


def _times(a: Any, b: Any) -> Any:
    if len(a) * len(b) > MOST_PAIRS:
        raise _too_long()
    return a * b


def _too_long() -> TooLargeError:
    return TooLargeError("the formulas grow to many thousands of terms. Give values to some of the parameters.")


@dataclass(frozen=True, slots=True)
class RationalFunction:
    """A quotient in lowest terms, with a monic denominator."""

    top: Any
    bottom: Any

    def __post_init__(self) -> None:
        if max(len(self.top), len(self.bottom)) > MOST_TERMS:
            raise _too_long()

    @classmethod
    def of(cls, value: Any, field: Any) -> RationalFunction:
        """From an element of a sympy field over the integers or the rationals."""
        ring, element = fmpq_mpoly_ctx.get(("x", field.ngens), "lex"), field(value)
        top, bottom = (
            ring.from_dict({powers: fmpq(int(c.numerator), int(c.denominator)) for powers, c in part.items()})
            for part in (element.numer, element.denom)
        )
        return cls(top / bottom.leading_coefficient(), bottom / bottom.leading_coefficient())

    def in_field(self, field: Any) -> Any:
        """As an element of the sympy field, in its normal form: coprime integer coefficients."""
        content = fmpq(0)
        for coefficient in (*self.top.coeffs(), *self.bottom.coeffs()):
            content = content.gcd(coefficient)
        top, bottom = (
            field.ring.from_dict({tuple(map(int, powers)): int(c.p) for powers, c in (part / content).terms()})
            for part in (self.top, self.bottom)
        )
        return field.raw_new(top, bottom) if bottom.LC > 0 else field.raw_new(-top, -bottom)

    def seconds_with(self, other: RationalFunction) -> float:
        """About the time of one multiplication and one addition."""
        terms, other_terms = len(self.top) + len(self.bottom), len(other.top) + len(other.bottom)
        return 1e-5 + 1.5e-6 * (terms + other_terms) + 2e-8 * terms * other_terms

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __add__(self, other: RationalFunction) -> RationalFunction:
        shared = self.bottom.gcd(other.bottom)
        own, others = self.bottom / shared, other.bottom / shared
        top = _times(self.top, others) + _times(other.top, own)
        common = top.gcd(shared)
        return RationalFunction(top / common, _times(own, other.bottom / common))

    def __mul__(self, other: RationalFunction) -> RationalFunction:
        first, second = self.top.gcd(other.bottom), other.top.gcd(self.bottom)
        top = _times(self.top / first, other.top / second)
        return RationalFunction(top, _times(self.bottom / second, other.bottom / first))

    def __truediv__(self, other: RationalFunction) -> RationalFunction:
        lead = other.top.leading_coefficient()
        return self * RationalFunction(other.bottom / lead, other.top / lead)

    def __pow__(self, exponent: int) -> RationalFunction:
        one = self.bottom**0
        if exponent < 0:
            return (RationalFunction(one, one) / self) ** -exponent
        if exponent == 0:
            return RationalFunction(one, one)
        half = self ** (exponent // 2)
        square = RationalFunction(_times(half.top, half.top), _times(half.bottom, half.bottom))
        return square * self if exponent % 2 else square
