"""The arithmetic of one step, which only adds and multiplies, and so needs a ring and no field."""

from collections.abc import Callable

import numpy as np

from markov.domains import Array, ElementDomain, Elements
from markov.domains.base import Operand, Scalar, Shape
from trees.common.containers.arrays import Mask, Objects
from trees.common.wording.values import Value
from trees.numbers.scalars import public


class Ring(ElementDomain[Scalar]):
    """Numbers as NumPy has them, with nothing converted: whole numbers stay whole, and floats may underflow."""

    def __init__(self, dtype: type) -> None:
        self._dtype = dtype

    def element(self, number: Scalar) -> Scalar:
        return number

    def value(self, element: Scalar) -> Value:
        return public(element)

    def of(self, numbers: Operand) -> Elements[Scalar]:
        return self.wrap(np.asarray(self.operand(numbers), dtype=self._dtype))

    def operand(self, numbers: Operand) -> Objects:
        return numbers.raw if isinstance(numbers, Elements) else numbers  # type: ignore[return-value]

    def zeros(self, shape: Shape) -> Elements[Scalar]:
        return self.wrap(np.zeros(shape, dtype=self._dtype))

    def indicator(self, mask: Mask) -> Elements[Scalar]:
        return self.of(np.asarray(mask).astype(int))

    def export(self, raw: Objects) -> Objects:
        return raw


OBJECTS = Ring(object)
"""Whole numbers, fractions and polynomials."""
DOUBLES = Ring(float)
"""For the proofs, which bound rounding and underflow themselves."""


def unwrapped(function: Callable[[Array], Array], values: Array) -> Array:
    """`function(values)`, on NumPy's own array if it is a ring's. That halves the time of many short operations."""
    ring = values.domain
    return ring.wrap(function(ring.operand(values))) if isinstance(ring, Ring) else function(values)  # type: ignore[arg-type]
