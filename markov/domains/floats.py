"""Plain float64, in which a matrix is stored if it fits: that halves its room, and BLAS reads it as it is.

Only sums stay plain. Whatever else is made from plain floats is `Wide`, so that it cannot underflow.

>>> tiny = FloatArray(np.array([1e-200]))
>>> (tiny * tiny).log10().round(9)
array([-400.])
"""

from __future__ import annotations

import numpy as np

from markov.domains.base import Array, Domain, Index, Operand, Shape
from markov.domains.wide import Wide, WideFloats
from trees.common.containers.arrays import Floats, Indices

SHORT_SUM = 4096
"""This many floats can be added one after another, with a relative error below 5e-13."""

_SUMMABLE_BITS = 980  # No array has so many entries below 2**980 that their sum overflows.


class PlainFloats(WideFloats):
    """Its zeros, ones and constants are wide."""

    def __reduce__(self) -> str:
        return "FLOATS"


FLOATS = PlainFloats()


class FloatArray(Array):
    """`raw` is a NumPy array of float64."""

    __slots__ = ("raw",)

    def __init__(self, raw: Floats) -> None:
        self.raw = np.asarray(raw, dtype=np.float64)

    @property
    def domain(self) -> Domain:
        return FLOATS

    @property
    def shape(self) -> tuple[int, ...]:
        return self.raw.shape

    @property
    def T(self) -> FloatArray:
        return FloatArray(self.raw.T)

    def reshape(self, shape: Shape) -> FloatArray:
        return FloatArray(self.raw.reshape(shape))

    def copy(self) -> FloatArray:
        return FloatArray(self.raw.copy())

    def __getitem__(self, index: Index) -> FloatArray:
        return FloatArray(self.raw[index])

    def __setitem__(self, index: Index, values: Operand) -> None:
        if not isinstance(values, FloatArray):
            raise TypeError("plain floats hold only plain floats: write into array.safe()")
        self.raw[index] = values.raw

    def __add__(self, other: Operand) -> Wide:
        return self.safe() + other

    def __mul__(self, other: Operand) -> Wide:
        return self.safe() * other

    def __truediv__(self, other: Operand) -> Wide:
        return self.safe() / other

    def sum(self, axis: int | None = None) -> FloatArray:
        return FloatArray(self.raw.sum(axis))

    def sum_by(self, groups: Indices, count: int) -> FloatArray:
        if len(self) > SHORT_SUM:
            return FloatArray(self.safe().sum_by(groups, count).to_floats())
        sums = np.zeros(count)
        np.add.at(sums, groups, self.raw)
        return FloatArray(sums)

    def pattern(self) -> Floats:
        return self.raw

    def item(self, index: Index = ()) -> float:
        return float(self.raw[index])

    def export(self) -> Floats:
        return self.raw

    def safe(self) -> Wide:
        return Wide.scaled(self.raw, 0)

    def blank(self, shape: Shape) -> FloatArray:
        return FloatArray(np.zeros(shape))

    def __repr__(self) -> str:
        return f"FloatArray({self.raw!r})"


def passes_float_range(values: Array) -> bool:
    """Whether these are wide floats, of which plain ones would lose some."""
    return isinstance(values, Wide) and bool((values.positive() & (np.abs(values.exponent) > 1020)).any())


def narrowed(values: Array) -> Array:
    """Floats as plain ones, unless that loses some or lets a sum overflow. Any other array stays as it is."""
    if isinstance(values, FloatArray):
        return values if values.raw.max(initial=0) < 2.0**_SUMMABLE_BITS else values.safe()
    if isinstance(values, Wide) and not passes_float_range(values) and values.exponent.max(initial=0) <= _SUMMABLE_BITS:
        return FloatArray(values.to_floats())
    return values
