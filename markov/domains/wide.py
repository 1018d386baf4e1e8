"""Arrays of non-negative floats with a 64-bit exponent, which neither underflow nor overflow.

A `Wide` array adds, multiplies, divides and is indexed as a NumPy array is, with the rounding of float64. It has no
subtraction, which is what keeps the relative error of every entry small.

>>> tiny = Wide.of([1e-200]) * 1e-200
>>> tiny.to_floats(), tiny.log10().round(9)
(array([0.]), array([-400.]))
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from flint import arb, arf, fmpq
from numpy.typing import ArrayLike, NDArray

from markov.domains.base import Array, Domain, Index, Operand, Shape
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices, Mask, Objects, objects
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import listing
from trees.common.wording.values import Rational, Value, is_mpf, is_sympy

if TYPE_CHECKING:
    import mpmath

ZERO_EXPONENT = -(2**60)
"""The exponent of 0: below all others, and safe to add to another."""

LARGEST_LOG = 1e12
"""The largest size of a natural logarithm. A product of a million such numbers still fits the exponent."""

_SHIFT = 1100  # Shifting a mantissa further than this gives 0 or inf all the same.


class WideFloats(Domain):
    """The domain of `Wide` arrays."""

    trust = "Floats, accurate in every entry."

    def of(self, numbers: Operand) -> Wide:
        return Wide.of(numbers)

    def zeros(self, shape: Shape) -> Wide:
        return Wide.zeros(shape)

    def concatenate(self, parts: Sequence[Array], axis: int = 0) -> Wide:
        wide = [Wide.of(part) for part in parts]
        mantissas, exponents = [part.mantissa for part in wide], [part.exponent for part in wide]
        return Wide(np.concatenate(mantissas, axis), np.concatenate(exponents, axis))

    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        a, b = Wide.of(a), Wide.of(b)
        return ~at_most(difference(a, b), (a + b) * (tolerance / 2))

    def __reduce__(self) -> str:
        return "WIDE"


WIDE = WideFloats()


@dataclass(frozen=True, eq=False)
class Wide(Array):
    """`mantissa * 2**exponent`, with each mantissa in [1/2, 1), or 0 with `ZERO_EXPONENT`."""

    mantissa: Floats
    exponent: NDArray[np.int64]

    @classmethod
    def scaled(cls, floats: ArrayLike, exponent: ArrayLike) -> Wide:
        """`floats * 2**exponent`."""
        mantissa, shift = np.frexp(np.asarray(floats, dtype=np.float64))
        total = np.asarray(exponent, dtype=np.int64) + shift
        return cls(np.asarray(mantissa), np.where(mantissa == 0, ZERO_EXPONENT, total))

    @classmethod
    def of(cls, values: Operand) -> Wide:
        """The nearest wide floats, each rounded once. Formulas must be free of parameters."""
        if isinstance(values, Wide):
            return values
        array = np.asarray(values.export() if isinstance(values, Array) else values)
        return _rounded(array.ravel()).reshape(array.shape) if array.dtype == object else cls.scaled(array, 0)

    @classmethod
    def from_balls(cls, balls: Iterable[arb]) -> Wide:
        """From the midpoints of flint balls."""
        floats, exponents = [], []
        for ball in balls:
            digits, exponent = map(int, ball.mid().man_exp())
            excess = max(digits.bit_length() - 100, 0)
            if abs(exponent) > LARGEST_LOG / math.log(2):
                raise TooLargeError(f"a number is outside exp(-{LARGEST_LOG:g}) to exp({LARGEST_LOG:g})")
            floats.append(float(digits >> excess))
            exponents.append(exponent + excess)
        return cls.scaled(floats, exponents)

    @classmethod
    def from_log(cls, logs: ArrayLike, rests: ArrayLike = 0.0) -> Wide:
        """`exp(logs + rests)` for small `rests`, with -inf for 0. It is right to about a unit in the last place."""
        logs = np.asarray(logs, dtype=np.float64)
        zero = logs == -np.inf
        finite = np.where(zero, 0.0, logs)
        if finite.size and np.abs(finite).max() > LARGEST_LOG:
            raise TooLargeError(f"a logarithm is outside -{LARGEST_LOG:g} to {LARGEST_LOG:g}; write -inf for 0")
        exponent = np.rint(finite / math.log(2))
        lost = np.asarray(rests, dtype=np.float64)
        for piece in _LOG_2_PIECES:
            step = exponent * piece
            before, finite = finite, finite - step
            lost = lost + ((before - finite) - step)
        near = np.exp(finite)
        return cls.scaled(np.where(zero, 0.0, near + near * np.expm1(lost)), exponent.astype(np.int64))

    @classmethod
    def zeros(cls, shape: Shape) -> Wide:
        return cls(np.zeros(shape), np.full(shape, ZERO_EXPONENT, dtype=np.int64))

    @property
    def domain(self) -> WideFloats:
        return WIDE

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mantissa.shape

    @property
    def T(self) -> Wide:
        return Wide(self.mantissa.T, self.exponent.T)

    def reshape(self, shape: Shape) -> Wide:
        return Wide(self.mantissa.reshape(shape), self.exponent.reshape(shape))

    def copy(self) -> Wide:
        return Wide(self.mantissa.copy(), self.exponent.copy())

    def __getitem__(self, index: Index) -> Wide:
        return Wide(np.asarray(self.mantissa[index]), np.asarray(self.exponent[index]))

    def __setitem__(self, index: Index, values: Operand) -> None:
        values = Wide.of(values)
        self.mantissa[index], self.exponent[index] = values.mantissa, values.exponent

    def __add__(self, other: Operand) -> Wide:
        other = Wide.of(other)
        top = np.maximum(self.exponent, other.exponent)
        return Wide.scaled(self.to_floats(top) + other.to_floats(top), top)

    def __mul__(self, other: Operand) -> Wide:
        other = Wide.of(other)
        return Wide.scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Wide:
        other = Wide.of(other)
        return Wide.scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)

    def __rtruediv__(self, other: Operand) -> Wide:
        return Wide.of(other) / self

    def sum(self, axis: int | None = None) -> Wide:
        top = self.exponent.max(axis, keepdims=True, initial=ZERO_EXPONENT)
        return Wide.scaled(self.to_floats(top).sum(axis), top.squeeze(axis))

    def sum_by(self, groups: Indices, count: int) -> Wide:
        top = np.full(count, ZERO_EXPONENT)
        np.maximum.at(top, groups, self.exponent)
        main, rest = split_sums(self.to_floats(top[groups]), groups, count)
        return Wide.scaled(main + rest, top)

    def pattern(self) -> Floats:
        return self.mantissa

    def export(self) -> Objects:
        return objects([self.item(index) for index in np.ndindex(self.shape)]).reshape(self.shape)

    def to_floats(self, unit: NDArray[np.int64] | int = 0) -> Floats:
        """The nearest floats, in units of `2**unit`: 0 below their range and inf above it."""
        shift = np.clip(self.exponent - unit, -_SHIFT, _SHIFT).astype(np.int32)
        with np.errstate(under="ignore", over="ignore"):
            return np.asarray(np.ldexp(self.mantissa, shift))

    def log10(self) -> Floats:
        """Decimal logarithms, -inf for 0."""
        near = np.clip(self.exponent, -1000, 1000)  # Inside the float range the split would cancel digits near 1.
        with np.errstate(divide="ignore"):
            logs = np.log10(np.ldexp(self.mantissa, near.astype(np.int32)))
        return np.asarray(logs + (self.exponent - near) * math.log10(2))

    def item(self, index: Index = ()) -> float | mpmath.mpf:
        """One entry with all its digits: a float, or an `mpmath.mpf` outside the range of normal floats."""
        mantissa, exponent = float(self.mantissa[index]), int(self.exponent[index])
        if not mantissa or -1021 <= exponent <= 1024:
            return math.ldexp(mantissa, exponent) if mantissa else 0.0
        import mpmath

        return mpmath.ldexp(mantissa, exponent)


def difference(a: Wide, b: Wide) -> Wide:
    """|a - b|, whose error is small beside a + b only."""
    top = np.maximum(a.exponent, b.exponent)
    return Wide.scaled(np.abs(a.to_floats(top) - b.to_floats(top)), top)


def at_most(a: Wide, b: Wide) -> Mask:
    """Where a <= b."""
    top = np.maximum(a.exponent, b.exponent)
    return a.to_floats(top) <= b.to_floats(top)


def square_root(values: Wide) -> Wide:
    """The root of each entry."""
    return Wide.scaled(np.sqrt(np.ldexp(values.mantissa, (values.exponent % 2).astype(np.int32))), values.exponent // 2)


def split_sums(terms: Floats, groups: Indices, count: int) -> tuple[Floats, Floats]:
    """The sums by group of terms in [-1, 1], each as an exact main part and a small rounded rest.

    Adding and removing a large constant rounds the terms to a grid so coarse that their sums need no rounding.
    """
    coarse = 2.0 * np.bincount(groups, minlength=count)[groups]
    main = (terms + coarse) - coarse
    return np.bincount(groups, main, count).astype(float), np.bincount(groups, terms - main, count).astype(float)


def _rounded(numbers: Objects) -> Wide:
    """A vector of the numbers of any library."""
    listed = numbers.tolist()
    one_of_each_kind = {type(number): number for number in listed}
    if one_of_each_kind.keys() <= {float}:
        return Wide.scaled(listed, 0)
    foreign = {kind for kind, number in one_of_each_kind.items() if is_mpf(number) or is_sympy(number)}
    if not foreign:
        with precision(64):
            balls = [_ball(number) for number in listed]
        return Wide.from_balls(balls)
    wide, chosen = Wide.zeros(len(listed)), np.array([type(number) in foreign for number in listed])
    wide[chosen], wide[~chosen] = _through_mpmath(numbers[chosen].tolist()), _rounded(numbers[~chosen])
    return wide


def _ball(number: Rational | float | arb | arf) -> arb:
    if isinstance(number, fmpq | float | arb | arf):
        return arb(number)
    return arb(fmpq(int(number.numerator), int(number.denominator)))


def _through_mpmath(numbers: list[Value]) -> Wide:
    """Numbers of mpmath and sympy, which have any exponent."""
    import mpmath

    if parameters := {symbol for number in numbers for symbol in getattr(number, "free_symbols", ())}:
        raise InputError(f"this needs numbers, so give a value to {listing(sorted(map(str, parameters)))} first")
    evaluated = [number.evalf(25, maxn=100_000) if hasattr(number, "evalf") else number for number in numbers]
    parts = [mpmath.frexp(mpmath.mpf(number)) for number in evaluated]
    return Wide.scaled([float(mantissa) for mantissa, _ in parts], [exponent for _, exponent in parts])


def _pieces_of_log_2() -> list[float]:
    """log 2 in pieces of 11 bits, so that each times an exponent of 42 bits is an exact float."""
    with precision(200):
        digits = int((arb(2).log() * 2**110).mid().fmpq().floor())
    return [math.ldexp((digits >> shift) & 0x7FF, shift - 110) for shift in range(99, -1, -11)]


_LOG_2_PIECES = _pieces_of_log_2()
