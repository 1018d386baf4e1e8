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
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import ArrayLike, NDArray

from trees.common.balls import precision
from trees.common.errors import TooLargeError
from trees.common.numbers import to_fmpq
from trees.common.text import is_rational

ZERO_EXPONENT = -(2**60)
"""The exponent of 0: below all others, and safe to add to another."""

LARGEST_LOG = 1e12
"""The largest size of a natural logarithm. A product of a million such numbers still fits the exponent."""

_SHIFT = 1100  # Shifting a mantissa further than this gives 0 or inf all the same.


@dataclass(frozen=True, eq=False)
class Wide:
    """`mantissa * 2**exponent`, with each mantissa in [1/2, 1), or 0 with `ZERO_EXPONENT`."""

    mantissa: NDArray[np.float64]
    exponent: NDArray[np.int64]

    __array_ufunc__ = None  # `ndarray * Wide` comes here, rather than making an array of objects.

    @classmethod
    def scaled(cls, floats: ArrayLike, exponent: ArrayLike) -> Wide:
        """`floats * 2**exponent`."""
        mantissa, shift = np.frexp(np.asarray(floats, dtype=np.float64))
        total = np.asarray(exponent, dtype=np.int64) + shift
        return cls(np.asarray(mantissa), np.where(mantissa == 0, ZERO_EXPONENT, total))

    @classmethod
    def of(cls, values: Wide | ArrayLike) -> Wide:
        """From floats, or from an object array of rationals, each rounded once."""
        if isinstance(values, Wide):
            return values
        array = np.asarray(values)
        if array.dtype != object:
            return cls.scaled(array, 0)
        with precision(64):
            balls = [arb(to_fmpq(value) if is_rational(value) else value) for value in array.flat]
        return cls.from_balls(balls).reshape(array.shape)

    @classmethod
    def from_balls(cls, balls: Iterable[Any]) -> Wide:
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
    def zeros(cls, shape: int | tuple[int, ...]) -> Wide:
        return cls(np.zeros(shape), np.full(shape, ZERO_EXPONENT, dtype=np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Wide], axis: int = 0) -> Wide:
        mantissas, exponents = [part.mantissa for part in parts], [part.exponent for part in parts]
        return cls(np.concatenate(mantissas, axis), np.concatenate(exponents, axis))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mantissa.shape

    @property
    def ndim(self) -> int:
        return self.mantissa.ndim

    @property
    def T(self) -> Wide:
        return Wide(self.mantissa.T, self.exponent.T)

    def reshape(self, shape: int | tuple[int, ...]) -> Wide:
        return Wide(self.mantissa.reshape(shape), self.exponent.reshape(shape))

    def copy(self) -> Wide:
        return Wide(self.mantissa.copy(), self.exponent.copy())

    def __len__(self) -> int:
        return len(self.mantissa)

    def __getitem__(self, index: Any) -> Wide:
        return Wide(np.asarray(self.mantissa[index]), np.asarray(self.exponent[index]))

    def __setitem__(self, index: Any, values: Wide | ArrayLike) -> None:
        values = Wide.of(values)
        self.mantissa[index], self.exponent[index] = values.mantissa, values.exponent

    def __add__(self, other: Wide | ArrayLike) -> Wide:
        other = Wide.of(other)
        top = np.maximum(self.exponent, other.exponent)
        return Wide.scaled(self.to_floats(top) + other.to_floats(top), top)

    def __mul__(self, other: Wide | ArrayLike) -> Wide:
        other = Wide.of(other)
        return Wide.scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Wide | ArrayLike) -> Wide:
        other = Wide.of(other)
        return Wide.scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)

    def __rtruediv__(self, other: ArrayLike) -> Wide:
        return Wide.of(other) / self

    def sum(self, axis: int | None = None) -> Wide:
        top = self.exponent.max(axis, keepdims=True, initial=ZERO_EXPONENT)
        return Wide.scaled(self.to_floats(top).sum(axis), top.squeeze(axis))

    def to_floats(self, unit: NDArray[np.int64] | int = 0) -> NDArray[np.float64]:
        """The nearest floats, in units of `2**unit`: 0 below their range and inf above it."""
        shift = np.clip(self.exponent - unit, -_SHIFT, _SHIFT).astype(np.int32)
        with np.errstate(under="ignore", over="ignore"):
            return np.asarray(np.ldexp(self.mantissa, shift))

    def log10(self) -> NDArray[np.float64]:
        """Decimal logarithms, -inf for 0."""
        near = np.clip(self.exponent, -1000, 1000)  # Inside the float range the split would cancel digits near 1.
        with np.errstate(divide="ignore"):
            logs = np.log10(np.ldexp(self.mantissa, near.astype(np.int32)))
        return np.asarray(logs + (self.exponent - near) * math.log10(2))

    def item(self, index: Any = ()) -> Any:
        """One entry with all its digits: a float, or an `mpmath.mpf` outside the range of normal floats."""
        mantissa, exponent = float(self.mantissa[index]), int(self.exponent[index])
        if not mantissa or -1021 <= exponent <= 1024:
            return math.ldexp(mantissa, exponent) if mantissa else 0.0
        import mpmath

        return mpmath.ldexp(mantissa, exponent)


def _pieces_of_log_2() -> list[float]:
    """log 2 in pieces of 11 bits, so that each times an exponent of 42 bits is an exact float."""
    with precision(200):
        digits = int((arb(2).log() * 2**110).floor().unique_fmpz())
    return [math.ldexp((digits >> shift) & 0x7FF, shift - 110) for shift in range(99, -1, -11)]


_LOG_2_PIECES = _pieces_of_log_2()
