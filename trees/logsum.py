"""Exact costs: rational combinations of 1 and logarithms of integers.

Over pairwise coprime integers greater than 1, the logarithms and the number 1 are linearly independent over the
rationals. So a sum written on such a base is zero only if every coefficient is, and when it is not zero, ball
arithmetic at a rising precision finds its sign. A sum in which no logarithm is left is always returned as a Fraction.

>>> log(2) + log(5) == log(10)
True
>>> log(8) - 3 * log(2) + 1
Fraction(1, 1)
>>> log(2) < Fraction(7, 10)
True
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias, overload

from flint import arb, fmpq, fmpz

from trees.common.balls import precision

if TYPE_CHECKING:
    import sympy

FACTORED_BITS = 64
"""The bases of logarithms are split into primes if they are no longer than this."""

_LARGEST_SINGLE_ARGUMENT = 10**9


class LogSum:
    """`rational + sum(coefficient * log(base) for base, coefficient in logs)`, an irrational number.

    It adds and compares exactly, and sympy accepts it. Results hold these; `log` makes one.

    Args:
        rational: The rational part.
        logs: At least one pair (base, coefficient), with rising, pairwise coprime bases and no coefficient of 0.

    >>> 2 * log(3) - log(4) + 1, float(log(2))
    (2*log(3/2) + 1, 0.6931471805599453)
    """

    __slots__ = ("_float", "logs", "rational")

    def __init__(self, rational: Fraction, logs: tuple[tuple[int, Fraction], ...]) -> None:
        self.rational = rational
        self.logs = logs
        self._float: float | None = None

    def ball(self) -> arb:
        """An enclosure, as a flint `arb` at the current precision."""
        return sum((_arb(weight) * arb(base).log() for base, weight in self.logs), _arb(self.rational))

    def _tight_ball(self, bits: int) -> arb:
        working = 2 * bits
        while True:
            with precision(working):
                ball = self.ball()
            if ball.rel_accuracy_bits() >= bits:
                return ball
            working *= 2

    def __float__(self) -> float:
        if self._float is None:
            self._float = float(self._tight_ball(64))
        return self._float

    def __floor__(self) -> int:
        bits = 64
        while True:
            with precision(bits):
                floor = self.ball().floor().unique_fmpz()
            if floor is not None:
                return int(floor)
            bits *= 2

    def __hash__(self) -> int:
        # Equal sums may stand on different bases, so only the value can be hashed.
        return hash(math.floor(self * 2**40))

    @overload
    def __add__(self, other: Exact | int) -> Exact: ...
    @overload
    def __add__(self, other: float) -> float: ...
    def __add__(self, other: Exact | float) -> Exact | float:
        if isinstance(other, LogSum):
            return combine(self.rational + other.rational, (*self.logs, *other.logs))
        if isinstance(other, int | Fraction):
            return LogSum(self.rational + other, self.logs)
        return float(self) + other if isinstance(other, float) else NotImplemented

    __radd__ = __add__

    @overload
    def __mul__(self, factor: Fraction | int) -> Exact: ...
    @overload
    def __mul__(self, factor: float) -> float: ...
    def __mul__(self, factor: Fraction | float) -> Exact | float:
        if isinstance(factor, int | Fraction):
            if not factor:
                return Fraction(0)
            return LogSum(self.rational * factor, tuple((base, weight * factor) for base, weight in self.logs))
        return float(self) * factor if isinstance(factor, float) else NotImplemented

    __rmul__ = __mul__

    def __neg__(self) -> Exact:
        return self * -1

    def __abs__(self) -> Exact:
        return self if self > 0 else -self

    @overload
    def __sub__(self, other: Exact | int) -> Exact: ...
    @overload
    def __sub__(self, other: float) -> float: ...
    def __sub__(self, other: Exact | float) -> Exact | float:
        return self + -other

    @overload
    def __rsub__(self, other: Fraction | int) -> Exact: ...
    @overload
    def __rsub__(self, other: float) -> float: ...
    def __rsub__(self, other: Fraction | float) -> Exact | float:
        return -self + other

    def __truediv__(self, divisor: Fraction | int) -> Exact:
        return self * (1 / Fraction(divisor)) if isinstance(divisor, int | Fraction) else NotImplemented

    def _compare(self, other: Exact | float) -> int:
        """The sign of `self - other`."""
        if isinstance(other, float):
            if math.isinf(other):
                return -1 if other > 0 else 1
            other = Fraction(other)
        elif isinstance(other, LogSum):
            mine, theirs = float(self), float(other)
            if abs(mine - theirs) > 1e-14 * abs(mine) + 1e-300:
                return 1 if mine > theirs else -1
        difference = self - other
        value = difference._tight_ball(32) if isinstance(difference, LogSum) else difference
        return int(value > 0) - int(value < 0)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LogSum):
            return NotImplemented
        return self.rational == other.rational and (self.logs == other.logs or self._compare(other) == 0)

    def __lt__(self, other: Exact | float) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Exact | float) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Exact | float) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Exact | float) -> bool:
        return self._compare(other) >= 0

    def _sympy_(self) -> sympy.Expr:
        """The sympy form, with one logarithm where its argument stays short: log(10), not log(2) + log(5)."""
        import sympy

        weights = [weight for _, weight in self.logs]
        unit = Fraction(math.gcd(*(w.numerator for w in weights)), math.lcm(*(w.denominator for w in weights)))
        powers = [(base, int(weight / unit)) for base, weight in self.logs]
        terms: Iterable[tuple[Fraction | int, Fraction]] = self.logs
        if sum(abs(power) * (base.bit_length() - 1) for base, power in powers) < _LARGEST_SINGLE_ARGUMENT.bit_length():
            argument = math.prod((Fraction(base) ** power for base, power in powers), start=Fraction(1))
            terms = [(argument, unit) if argument > 1 else (1 / argument, -unit)]
        logs = (sympy_rational(weight) * sympy.log(sympy_rational(base)) for base, weight in terms)
        return sympy.Add(sympy_rational(self.rational), *logs)

    def __repr__(self) -> str:
        return str(self._sympy_())


Exact: TypeAlias = Fraction | LogSum


def log(value: Fraction | int) -> Exact:
    """The exact natural logarithm of a positive rational."""
    if value <= 0:
        raise ValueError("the logarithm needs a positive number")
    above = [(base, Fraction(power)) for base, power in _split(value.numerator)]
    below = [(base, Fraction(-power)) for base, power in _split(value.denominator)]
    return combine(Fraction(0), above + below)


def combine(rational: Fraction, logs: Iterable[tuple[int, Fraction]]) -> Exact:
    """`rational + sum(weight * log(base))`, for bases taken from other sums or from `coprime_base`."""
    weights = _collect(logs)
    if any(base.bit_length() > FACTORED_BITS for base in weights):
        atoms = coprime_base(weights)
        weights = _collect(
            (atom, weight * power) for base, weight in weights.items() for atom, power in powers_on(base, atoms).items()
        )
    return LogSum(rational, tuple(sorted(weights.items()))) if weights else rational


def coprime_base(numbers: Iterable[int]) -> list[int]:
    """Pairwise coprime integers such that each of `numbers` is a product of their powers."""
    waiting = list(set(numbers))
    atoms: list[int] = []
    while waiting:
        number = waiting.pop()
        for position, atom in enumerate(atoms):
            if (shared := math.gcd(number, atom)) > 1:
                del atoms[position]
                waiting += [base for part in (shared, atom // shared, number // shared) for base, _ in _split(part)]
                break
        else:
            atoms.append(number)
    return sorted(atoms)


def powers_on(number: int, atoms: Iterable[int]) -> dict[int, int]:
    """The exponents of `number` on a coprime base that generates it."""
    powers: dict[int, int] = {}
    for atom in atoms:
        while number % atom == 0:
            number //= atom
            powers[atom] = powers.get(atom, 0) + 1
    return powers


@lru_cache(maxsize=4096)
def _split(number: int) -> tuple[tuple[int, int], ...]:
    """Factors with their exponents. Those of up to 64 bits are prime; a longer one is left unfactored."""
    if number.bit_length() <= FACTORED_BITS:
        return tuple((int(base), int(power)) for base, power in fmpz(number).factor())
    factors: list[tuple[int, int]] = []
    for part, power in fmpz(number).factor(trial_limit=1000):
        pieces = _split(int(part)) if part.bit_length() <= FACTORED_BITS else ((int(part), 1),)
        factors += [(base, inner * int(power)) for base, inner in pieces]
    return tuple(factors)


def _collect(terms: Iterable[tuple[int, Fraction]]) -> Mapping[int, Fraction]:
    weights: dict[int, Fraction] = {}
    for base, weight in terms:
        weights[base] = weights[base] + weight if base in weights else weight
    return {base: weight for base, weight in weights.items() if weight}


def sympy_rational(value: Fraction | int) -> sympy.Rational:
    """`value` in sympy, with its sign known. To find that of an integer, sympy may first test whether it is prime."""
    import sympy

    number = sympy.Rational(value)
    for whole in (number, sympy.Integer(abs(number.p)), sympy.Integer(number.q)):
        _ = whole.is_positive  # sympy remembers the answer.
    return number


def _arb(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))
