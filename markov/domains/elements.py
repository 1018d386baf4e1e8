"""The base of the number systems whose numbers are Python objects, such as fractions.

An element adds, multiplies and divides with its own kind, and is false if it is zero. A subclass of `ElementDomain`
says how to make one and how users get it; products, the elimination and the analyses then work.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar, cast

import numpy as np

from markov.domains.base import Array, Domain, Index, Operand, Scalar, Shape
from trees.common.containers.arrays import Indices, Mask, Objects
from trees.common.wording.values import Value

E = TypeVar("E")

_FEW = 50  # So few integers are converted faster than their distinct values are found.


class ElementDomain(Domain, Generic[E]):
    """A number system whose numbers are objects of type E."""

    advice = ""
    """What makes an elimination that is refused for its work cheaper."""

    @abstractmethod
    def element(self, number: Scalar) -> E:
        """The element that equals a plain number."""

    @abstractmethod
    def value(self, element: E) -> Value:
        """An element as users get it."""

    def seconds(self, a: E, b: E) -> float:
        """About the time of one multiplication and one addition of such elements."""
        return 5e-7

    def wrap(self, raw: Objects) -> Elements[E]:
        """An object array that already holds elements, neither checked nor copied."""
        return Elements(raw, self)

    def of(self, numbers: Operand) -> Elements[E]:
        if isinstance(numbers, Elements) and numbers.domain == self:
            return numbers
        if isinstance(numbers, np.ndarray) and numbers.dtype.kind in "biu" and numbers.size > _FEW:
            distinct, places = np.unique(numbers, return_inverse=True)
            return self.of(distinct.tolist())[places.reshape(numbers.shape)]
        plain = numbers.export() if isinstance(numbers, Array) else numbers
        return self.wrap(each(self.element, np.asarray(plain, dtype=object)))

    def zeros(self, shape: Shape) -> Elements[E]:
        return self.wrap(_filled(shape, self.element(0)))

    def ones(self, shape: Shape) -> Elements[E]:
        return self.wrap(_filled(shape, self.element(1)))

    def indicator(self, mask: Mask) -> Elements[E]:
        return self.wrap(np.where(mask, _filled((), self.element(1)), _filled((), self.element(0))))

    def concatenate(self, parts: Sequence[Array], axis: int = 0) -> Elements[E]:
        return self.wrap(np.concatenate([self.operand(part) for part in parts], axis))

    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        return np.asarray(self.operand(a) != self.operand(b), dtype=bool)

    def operand(self, numbers: Operand) -> Objects:
        """The elements of an array of this domain, or of plain numbers. Other arrays are not converted unasked."""
        if type(numbers) is Elements and numbers.domain is self:
            return numbers.raw
        if isinstance(numbers, Array) and numbers.domain != self:
            own, other = type(self).__name__, type(numbers.domain).__name__
            raise TypeError(f"{own} cannot be mixed with other {other}: convert one side with the other's domain.of")
        return self.of(numbers).raw

    def positive(self, raw: Objects) -> Mask:
        """Which elements are not zero."""
        return raw.astype(bool)

    def export(self, raw: Objects) -> Objects:
        """The elements as plain numbers."""
        return each(self.value, raw)

    def product(self, A: Objects, B: Objects) -> Objects:
        """The product of two dense matrices."""
        return np.asarray(A @ B)


class Elements(Array, Generic[E]):
    """`raw` is a NumPy array of the domain's elements."""

    __slots__ = ("_domain", "raw")

    def __init__(self, raw: Objects, domain: ElementDomain[E]) -> None:
        self.raw, self._domain = raw, domain

    def _like(self, result: object) -> Elements[E]:
        """NumPy gives a bare element in place of an array without axes."""
        return Elements(result if isinstance(result, np.ndarray) else _filled((), result), self._domain)

    @property
    def domain(self) -> ElementDomain[E]:
        return self._domain

    @property
    def shape(self) -> tuple[int, ...]:
        return self.raw.shape

    @property
    def T(self) -> Elements[E]:
        return self._like(self.raw.T)

    def reshape(self, shape: Shape) -> Elements[E]:
        return self._like(self.raw.reshape(shape))

    def copy(self) -> Elements[E]:
        return self._like(self.raw.copy())

    def __getitem__(self, index: Index) -> Elements[E]:
        return self._like(self.raw[index])

    def __setitem__(self, index: Index, values: Operand) -> None:
        # Without [()], an array that has no axes would itself be stored as the element.
        self.raw[index] = self._domain.operand(values)[()]

    def __add__(self, other: Operand) -> Elements[E]:
        return self._like(self.raw + self._domain.operand(other))

    def __sub__(self, other: Operand) -> Array:
        if not self._domain.subtracts:
            return super().__sub__(other)
        return self._like(self.raw - self._domain.operand(other))

    def __mul__(self, other: Operand) -> Elements[E]:
        return self._like(self.raw * self._domain.operand(other))

    def __truediv__(self, other: Operand) -> Elements[E]:
        return self._like(self.raw / self._domain.operand(other))

    def sum(self, axis: int | None = None) -> Elements[E]:
        return self._like(np.add.reduce(self.raw, axis, initial=self._domain.element(0)))

    def sum_by(self, groups: Indices, count: int) -> Elements[E]:
        sums = self._domain.zeros(count)
        np.add.at(sums.raw, groups, self.raw)
        return sums

    def pattern(self) -> Mask:
        return self._domain.positive(self.raw)

    def item(self, index: Index = ()) -> Value:
        return self._domain.value(cast(E, self.raw[index]))

    def export(self) -> Objects:
        return self._domain.export(self.raw)

    def __repr__(self) -> str:
        return f"Elements({self.raw!r}, {type(self._domain).__name__})"


def each(function: Callable[..., object], raw: Objects) -> Objects:
    """`function` of every entry, in the same shape."""
    return np.fromiter(map(function, raw.ravel().tolist()), dtype=object, count=raw.size).reshape(raw.shape)


def _filled(shape: Shape, element: object) -> Objects:
    array = np.empty(shape, dtype=object)
    array.fill(element)
    return array
