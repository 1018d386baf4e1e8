"""What every number system provides: a `Domain` that makes its numbers, and an `Array` that holds them.

The numbers are never negative. An array adds, multiplies, divides, broadcasts and is indexed as a NumPy array is, but
always gives an array again: `item` reads one entry.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Self, TypeAlias, Union

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import ArrayLike, NDArray

from trees.common.containers.arrays import Indices, Mask
from trees.common.wording.values import Value

Shape: TypeAlias = int | tuple[int, ...]
Axis: TypeAlias = int | np.integer | slice | Indices | Mask | list[int] | None
Index: TypeAlias = Axis | tuple[Axis, ...]

Scalar: TypeAlias = Value | int | fmpq | fmpz
Operand: TypeAlias = Union["Array", ArrayLike, Scalar, Sequence[Scalar], Sequence[Sequence[Scalar]]]
"""An array, or plain numbers in any shape."""


class Domain(ABC):
    """A number system. Two domains are equal if their arrays can be mixed."""

    trust: str
    """The note that says how far results in these numbers can be trusted."""
    exact = False
    """Whether nothing is ever rounded."""
    symbolic = False
    """Whether the numbers are formulas, which have no order and may have no value as floats."""
    subtracts = False
    """Whether a difference is as good as its terms, so that 1 - p may stand for a complement."""

    @abstractmethod
    def of(self, numbers: Operand) -> Array:
        """Plain numbers, or an array of another domain, in this one."""

    @abstractmethod
    def zeros(self, shape: Shape) -> Array:
        """A new array of zeros."""

    def ones(self, shape: Shape) -> Array:
        """A new array of ones."""
        return self.indicator(np.ones(shape, dtype=bool))

    def indicator(self, mask: Mask) -> Array:
        """1 where `mask` holds, and 0 elsewhere."""
        return self.of(mask)

    @abstractmethod
    def concatenate(self, parts: Sequence[Array], axis: int = 0) -> Array:
        """Arrays end to end."""

    @abstractmethod
    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        """Where two arrays are unequal; if they are rounded, by more than `tolerance` relative to their size."""


class Array(ABC):
    """An array of the numbers of `domain`."""

    __slots__ = ()
    __array_ufunc__ = None  # `ndarray * array` comes here, rather than making an array of objects.

    @property
    @abstractmethod
    def domain(self) -> Domain:
        """Which numbers these are."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[k] for k in range(len(self)))

    @property
    @abstractmethod
    def T(self) -> Self: ...

    @abstractmethod
    def reshape(self, shape: Shape) -> Self: ...

    @abstractmethod
    def copy(self) -> Self: ...

    @abstractmethod
    def __getitem__(self, index: Index) -> Self: ...

    @abstractmethod
    def __setitem__(self, index: Index, values: Operand) -> None: ...

    @abstractmethod
    def __add__(self, other: Operand) -> Array: ...

    @abstractmethod
    def __mul__(self, other: Operand) -> Array: ...

    @abstractmethod
    def __truediv__(self, other: Operand) -> Array: ...

    def __radd__(self, other: ArrayLike | Fraction) -> Array:
        return self + other

    def __rmul__(self, other: ArrayLike | Fraction) -> Array:
        return self * other

    def __rtruediv__(self, other: ArrayLike | Fraction) -> Array:
        return self.domain.of(other) / self

    def __sub__(self, other: Operand) -> Array:
        """Only in a domain that `subtracts`."""
        raise TypeError(f"a difference of {type(self.domain).__name__} would lose digits")

    @abstractmethod
    def sum(self, axis: int | None = None) -> Self: ...

    @abstractmethod
    def sum_by(self, groups: Indices, count: int) -> Self:
        """The sums of a vector's entries in each of `count` groups. Rounding errors do not grow with a group."""

    @abstractmethod
    def pattern(self) -> NDArray[np.float64 | np.bool_]:
        """A NumPy array with the same zeros, which is no copy if that can be avoided."""

    def positive(self) -> Mask:
        """Which entries are not zero."""
        return self.pattern().astype(bool)

    @abstractmethod
    def item(self, index: Index = ()) -> Value:
        """One entry as users get it, with all its digits."""

    @abstractmethod
    def export(self) -> NDArray[np.float64 | np.object_]:
        """The entries as plain numbers, which is how other domains read them."""

    def safe(self) -> Array:
        """The same numbers in a form that can hold every result of arithmetic on them."""
        return self

    def blank(self, shape: Shape) -> Array:
        """Zeros, stored as this array is."""
        return self.domain.zeros(shape)


def concatenate(parts: Sequence[Array], axis: int = 0) -> Array:
    """Arrays of one domain, end to end."""
    return parts[0].domain.concatenate(parts, axis)


def side_by_side(parts: Sequence[Array]) -> Array:
    """The matrix whose columns are the given vectors and the columns of the given matrices."""
    return concatenate([part[:, None] if part.ndim == 1 else part for part in parts], axis=1)
