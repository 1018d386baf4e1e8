"""The mutations. Each treats all loci alike, so it is given by the chance of one *mask* that flips r of the n bits."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from markov.domains import BALLS, RATIONALS, WIDE, Array, Domain, ElementDomain, into_field
from markov.domains.balls import ball, to_wide
from trees.common.balls import precision
from trees.common.containers.arrays import Objects, objects
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_sympy
from trees.numbers.numerals import plain_number
from trees.numbers.parameters import Parameter, read_parameter
from trees.numbers.scalars import as_integer

_BITS = 128
_RATE = "the mutation rate"


class Mutation(ABC):
    """What the three mutations have in common."""

    def flips(self) -> int | None:
        """How many bits flip, if that is fixed."""
        return None

    def seconds(self, length: int) -> float:
        """About the time of `masks` in floats.

        Args:
            length: The number n of bits.
        """
        return 0.0

    @abstractmethod
    def domain(self, length: int) -> Domain:
        """The numbers that hold its chances: floats unless they are exact. A mutation that does not fit is refused.

        Args:
            length: The number n of bits.
        """

    @abstractmethod
    def mask_bits(self, length: int) -> float:
        """About the bits of the common denominator of the exact chances.

        Args:
            length: The number n of bits.
        """

    @abstractmethod
    def masks(self, length: int, domain: Domain) -> Array:
        """For r = 0..n, the chance that r given bits flip and no others.

        Args:
            length: The number n of bits.
            domain: The mutation's own, or floats, which are then rounded once.
        """

    @abstractmethod
    def describe(self, length: int) -> str:
        """The mutation in words.

        Args:
            length: The number n of bits.
        """


@dataclass(frozen=True)
class Standard(Mutation):
    """Each bit flips independently.

    Args:
        rate: Its probability, in (0, 1]: a number, a formula in the length n such as "2/n", or a sympy symbol.

    >>> Standard("2/n").rate_at(10)
    Fraction(1, 5)
    """

    rate: Number = "1/n"

    def __post_init__(self) -> None:
        formula = self._formula()
        if not (is_sympy(formula) and formula.free_symbols):
            read_parameter(formula, _RATE, above=0, most=1)

    def _formula(self) -> Number:
        if not isinstance(self.rate, str) or plain_number(self.rate) is not None:
            return self.rate
        import sympy

        from trees.numbers.expressions import parse_expression  # It loads sympy, which is slow.

        return parse_expression(self.rate, {"n": sympy.Symbol("n", positive=True)})

    def rate_at(self, length: int) -> Value:
        """The rate, with the length in place of n.

        Args:
            length: The number n of bits.
        """
        formula = self._formula()
        if is_sympy(formula):
            formula = formula.subs({symbol: length for symbol in formula.free_symbols if str(symbol) == "n"})
        return read_parameter(formula, _RATE, "symbolic", above=0, most=1).given

    def _number(self, length: int) -> Parameter[Fraction]:
        return read_parameter(self.rate_at(length), _RATE)

    def domain(self, length: int) -> Domain:
        rate = self.rate_at(length)
        if is_sympy(rate) and rate.free_symbols:
            return into_field([rate]).domain
        return RATIONALS if self._number(length).exact else WIDE

    def mask_bits(self, length: int) -> float:
        return length * math.log2(self._number(length).value.denominator)

    def masks(self, length: int, domain: Domain) -> Array:
        if isinstance(domain, ElementDomain):
            rate = self.rate_at(length)
            return domain.wrap(_independent(domain.operand([rate, 1 - rate]), length))
        rate = self._number(length).value
        with precision(_BITS):
            return to_wide(_independent(BALLS.operand([rate, 1 - rate]), length))

    def describe(self, length: int) -> str:
        return say("standard bit mutation at the rate {}", self.rate_at(length))


def _independent(chances: Objects, length: int) -> Objects:
    flip, stay = chances
    return objects([flip**flips * stay ** (length - flips) for flips in range(length + 1)])


@dataclass(frozen=True)
class Flip(Mutation):
    """Exactly so many bits flip, at random places. With `Flip(1)` the (1+1) EA is randomised local search, RLS.

    Args:
        bits: Their number k.

    >>> Flip(2).masks(4, RATIONALS).item(2)
    Fraction(1, 6)
    """

    bits: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", as_integer(self.bits, "the number of bits that flip", 1))

    def flips(self) -> int:
        return self.bits

    def domain(self, length: int) -> Domain:
        if self.bits > length:
            raise InputError(f"{quote(self.bits)} bits cannot flip in a string of {length}")
        return RATIONALS

    def mask_bits(self, length: int) -> float:
        return math.log2(math.comb(length, self.bits))

    def masks(self, length: int, domain: Domain) -> Array:
        return domain.indicator(np.arange(length + 1) == self.bits) / Fraction(math.comb(length, self.bits))

    def describe(self, length: int) -> str:
        return "a flip of exactly one bit" if self.bits == 1 else say("a flip of exactly {:,} bits", self.bits)


@dataclass(frozen=True)
class HeavyTailed(Mutation):
    """For each offspring, a is drawn from 1..n//2 with the weight a^-b, and each bit flips with probability a/n.

    Args:
        exponent: b, from 0 to 100. The chances are exact if it is whole and no float.

    >>> HeavyTailed(2).masks(4, RATIONALS).item(4)
    Fraction(1, 64)
    """

    exponent: Number = Fraction(3, 2)
    _read: Parameter[Fraction] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_read", read_parameter(self.exponent, "the exponent", least=0, most=100))

    def domain(self, length: int) -> Domain:
        if length < 2:
            raise InputError("heavy-tailed mutation needs at least 2 bits")
        return RATIONALS if self._read.exact and self._read.value.denominator == 1 else WIDE

    def seconds(self, length: int) -> float:
        return 3e-7 * length**2

    def mask_bits(self, length: int) -> float:
        """The least common multiple of 1..n/2 has about 0.72 n bits."""
        return length * (math.log2(length) + 0.72 * float(self._read.value))

    def masks(self, length: int, domain: Domain) -> Array:
        exponent, strengths = self._read.value, range(1, length // 2 + 1)
        if isinstance(domain, ElementDomain):
            return _mixture(domain.of([Fraction(1, a ** int(exponent)) for a in strengths]), length)
        with precision(_BITS):
            weights = BALLS.wrap(objects([ball(a) ** ball(-exponent) for a in strengths]))
            return to_wide(BALLS.operand(_mixture(weights, length)))

    def describe(self, length: int) -> str:
        return say("heavy-tailed mutation with the exponent {}", self._read.given)


def _mixture(weights: Array, length: int) -> Array:
    """The masks of the rates 1/n, 2/n, ..., mixed with these weights."""
    domain, strengths = weights.domain, range(1, len(weights) + 1)
    odds = domain.of([Fraction(a, length - a) for a in strengths])
    terms = weights / weights.sum() * [(length - a) ** length for a in strengths] / Fraction(length**length)
    masks = domain.zeros(length + 1)
    for flips in range(length + 1):
        masks[flips] = terms.sum()
        terms = terms * odds
    return masks
