"""How a matrix of non-negative numbers is stored, in every number system.

`Numbers` is an array of one of three kinds, which all add, multiply, divide and index alike:

- float64;
- `Wide`, for floats that may leave the range of float64;
- dtype object, holding flint rationals (`fmpq`) or the elements of another exact field, such as rational functions.

A `Matrix` is a two-dimensional `Numbers`, or a `Sparse` whose entries are a one-dimensional one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from markov.wide import ZERO_EXPONENT, Wide
from trees.common.arrays import Floats, Indices
from trees.common.text import is_rational

Numbers: TypeAlias = NDArray[Any] | Wide

SHORT_SUM = 4096
"""This many floats can be added one after another, with a relative error below 5e-13."""


@dataclass(frozen=True, eq=False)
class Sparse:
    """Compressed rows. Within a row the columns rise, and no stored entry is zero."""

    indptr: Indices
    indices: Indices
    data: Numbers
    shape: tuple[int, int]

    @classmethod
    def from_entries(cls, rows: Indices, columns: Indices, values: Numbers, shape: tuple[int, int]) -> Sparse:
        """From entries in any order. Repeated ones are added, and zeros are left out."""
        kept = nonzero(values)
        keys, data = (rows.astype(np.int64) * shape[1] + columns)[kept], values[kept]
        if not (keys[1:] > keys[:-1]).all():
            keys, groups = np.unique(keys, return_inverse=True)
            data = sum_by(data, groups, len(keys))
        indptr = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1])
        return cls(indptr, keys % max(shape[1], 1), data, shape)

    def rows(self) -> Indices:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))

    def stored_in(self, rows: Indices) -> tuple[Indices, Indices]:
        """For each entry of the given rows, its row's place in `rows` and its own place in `data`."""
        lengths = self.indptr[rows + 1] - self.indptr[rows]
        stored = np.repeat(self.indptr[rows] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        return np.repeat(np.arange(len(rows)), lengths), stored

    @property
    def T(self) -> Sparse:
        order = np.argsort(self.indices, kind="stable")
        indptr = np.searchsorted(self.indices[order], np.arange(self.shape[1] + 1))
        return Sparse(indptr, self.rows()[order], self.data[order], (self.shape[1], self.shape[0]))


Matrix: TypeAlias = Numbers | Sparse


def data_of(matrix: Matrix) -> Numbers:
    """The array that holds the entries."""
    return matrix.data if isinstance(matrix, Sparse) else matrix


def is_exact(values: Matrix) -> bool:
    """Whether the entries belong to an exact field."""
    data = data_of(values)
    return isinstance(data, np.ndarray) and data.dtype == object


def is_symbolic(matrix: Matrix) -> bool:
    """Whether the entries are exact but not plain rationals."""
    data: Any = data_of(matrix)
    return is_exact(data) and data.size > 0 and not is_rational(data.flat[0])


def zeros(shape: int | tuple[int, ...], like: Matrix) -> Numbers:
    """Zeros in the number system of `like`."""
    data = data_of(like)
    if isinstance(data, Wide):
        return Wide.zeros(shape)
    if data.dtype == object:
        return np.full(shape, data.flat[0] * 0 if data.size else fmpq(0), dtype=object)
    return np.zeros(shape)


def nonzero(values: Numbers) -> NDArray[np.bool_]:
    """Which entries are not zero."""
    return (values.mantissa if isinstance(values, Wide) else values).astype(bool)


def sum_by(values: Numbers, groups: Indices, count: int) -> Numbers:
    """The sums of a vector's entries in each of `count` groups. Rounding errors do not grow with a group's size."""
    if isinstance(values, Wide):
        top = np.full(count, ZERO_EXPONENT)
        np.maximum.at(top, groups, values.exponent)
        return Wide.scaled(sum(split_sums(values.to_floats(top[groups]), groups, count)), top)
    if values.dtype != object and len(values) > SHORT_SUM:
        return Wide.of(sum_by(Wide.of(values), groups, count)).to_floats()
    sums = np.asarray(zeros(count, values))
    np.add.at(sums, groups, values)
    return sums


def split_sums(terms: Floats, groups: Indices, count: int) -> tuple[Floats, Floats]:
    """The sums by group of terms in [-1, 1], each as an exact main part and a small rounded rest.

    Adding and removing a large constant rounds the terms to a grid so coarse that their sums need no rounding.
    """
    coarse = 2.0 * np.bincount(groups, minlength=count)[groups]
    main = (terms + coarse) - coarse
    return np.bincount(groups, main, count).astype(float), np.bincount(groups, terms - main, count).astype(float)


def entries(matrix: Matrix) -> tuple[Indices, Indices, Numbers]:
    """The rows, the columns and the values of the entries that are not zero, row by row."""
    if isinstance(matrix, Sparse):
        return matrix.rows(), matrix.indices, matrix.data
    rows, columns = np.nonzero(nonzero(matrix))
    return rows, columns, matrix[rows, columns]


def dense(matrix: Matrix) -> Numbers:
    """`matrix` as a two-dimensional array; itself if it is one."""
    if not isinstance(matrix, Sparse):
        return matrix
    full = zeros(matrix.shape, matrix)
    full[matrix.rows(), matrix.indices] = matrix.data
    return full


def submatrix(matrix: Matrix, rows: Indices, columns: Indices) -> Matrix:
    """A copy of the given distinct rows and columns, in the given order."""
    if not isinstance(matrix, Sparse):
        return matrix[np.ix_(rows, columns)]
    sources, stored = matrix.stored_in(rows)
    new_column = np.full(matrix.shape[1], -1)
    new_column[columns] = np.arange(len(columns))
    targets = new_column[matrix.indices[stored]]
    kept = targets >= 0
    return Sparse.from_entries(sources[kept], targets[kept], matrix.data[stored[kept]], (len(rows), len(columns)))


def complement(positions: Indices, count: int) -> Indices:
    """The numbers below `count` that are not among `positions`, rising."""
    left = np.ones(count, dtype=bool)
    left[positions] = False
    return np.flatnonzero(left)


def safe(values: Numbers) -> Any:
    """`values` in a number system that cannot underflow: `Wide` for floats."""
    return values if is_exact(values) else Wide.of(values)


def concatenate(parts: Sequence[Numbers]) -> Numbers:
    """Arrays of one number system, joined along their first axis."""
    joined: Callable[[Any], Numbers] = Wide.concatenate if isinstance(parts[0], Wide) else np.concatenate
    return joined(parts)
