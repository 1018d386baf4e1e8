"""The number exp(-cost * beta), which is rational when cost * beta is the logarithm of a rational."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb, fmpq, fmpz

from markov.domains.balls import ball
from trees.common.errors import InputError
from trees.common.wording.values import Number
from trees.logsum import Exact, LogSum, log
from trees.numbers.numerals import MOST_DIGITS
from trees.numbers.parameters import Formula, Kind, Parameter, read_parameter
from trees.numbers.scalars import Cost, public, to_fraction

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True)
class Decay:
    """exp(-cost * beta), in each number system.

    >>> from trees.logsum import log
    >>> Decay(Fraction(3, 2), log(4)).short_fraction()
    Fraction(1, 8)
    """

    cost: Exact
    beta: Formula | float

    @cached_property
    def powers(self) -> list[tuple[int, int]] | None:
        """The (base, exponent) pairs whose product it is; None if it is not rational."""
        if self.cost == 0 or self.beta == 0:
            return []
        match self.cost, self.beta:
            case (Fraction() as factor, LogSum() as logarithm) | (LogSum() as logarithm, Fraction() as factor):
                exponent = logarithm * factor
            case _:
                return None
        if not isinstance(exponent, LogSum) or exponent.rational:
            return None
        roots = [(_root(base, weight.denominator), -weight.numerator) for base, weight in exponent.logs]
        return roots if all(base for base, _ in roots) else None

    @property
    def bits(self) -> int:
        """About how long it is as a fraction."""
        return product_bits(self.powers or ())

    def rational(self) -> fmpq:
        """Its value, if it has `powers`."""
        return math.prod((fmpq(base) ** power for base, power in self.powers or ()), start=fmpq(1))

    def short_fraction(self) -> Fraction | None:
        """Its value, if that is rational and short enough to write down."""
        return to_fraction(self.rational()) if self.powers is not None and self.bits < 4 * MOST_DIGITS else None

    def formula(self) -> sympy.Expr:
        import sympy

        return sympy.exp(sympy.expand(-sympy.S.One * public(self.cost) * public(self.beta)))

    def ball(self) -> arb:
        return (-self.exponent()).exp()

    def exponent(self) -> arb:
        return ball(self.cost) * ball(self.beta)


def product_bits(powers: Iterable[tuple[int, int]]) -> int:
    """About how long the product of these (base, exponent) pairs is. An exponent may be too large for a float."""
    return sum(abs(power) * round(1024 * math.log2(base)) for base, power in powers) // 1024


def read_beta(beta: Number | Cost | None, eps: Number | None, kind: Kind) -> Parameter[Formula]:
    """beta, or -log(eps) with no rounding. It is not `exact` if either was a float."""
    if (beta is None) == (eps is None):
        raise InputError("give either beta or eps, which is exp(-beta)")
    if eps is None:
        return read_parameter(beta, "beta", kind, least=0)
    read = read_parameter(eps, "eps", "real", above=0, most=1)
    if isinstance(read.value, Fraction):
        exponent = -log(read.value)
        return Parameter(exponent, public(exponent), read.exact)
    import sympy

    return read_parameter(-sympy.log(public(read.value)), "-log(eps)", kind, least=0)


def _root(base: int, degree: int) -> int:
    """The whole `degree`-th root of `base`, or 0 if there is none."""
    if degree > base.bit_length():
        return 0
    root = int(fmpz(base).root(degree))
    return root if root**degree == base else 0
