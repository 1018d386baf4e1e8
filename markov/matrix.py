"""How a matrix of non-negative numbers is stored, in every number system.

`Numbers` is an array of one of three kinds, which all add, multiply, divide and index alike:

- float64;
- `Wide`, for floats that may leave the range of float64;
- dtype object, holding flint rationals (`fmpq`) or the elements of another exact field, such as rational functions.

A `Matrix` is a two-dimensional `Numbers`, or a `Sparse` whose entries are a one-dimensional one.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from markov.wide import Wide

Numbers: TypeAlias = NDArray[Any] | Wide
Indices: TypeAlias = NDArray[np.integer[Any]]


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
        keys, groups = np.unique((rows.astype(np.int64) * shape[1] + columns)[kept], return_inverse=True)
        indptr = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1])
        return cls(indptr, keys % max(shape[1], 1), sum_by(values[kept], groups, len(keys)), shape)

    def rows(self) -> Indices:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))


Matrix: TypeAlias = Numbers | Sparse


def is_exact(values: Matrix) -> bool:
    """Whether the entries belong to an exact field."""
    data = values.data if isinstance(values, Sparse) else values
    return isinstance(data, np.ndarray) and data.dtype == object


def zeros(shape: int | tuple[int, ...], like: Matrix) -> Numbers:
    """Zeros in the number system of `like`."""
    data = like.data if isinstance(like, Sparse) else like
    if isinstance(data, Wide):
        return Wide.zeros(shape)
    if data.dtype == object:
        return np.full(shape, data.flat[0] * 0 if data.size else fmpq(0), dtype=object)
    return np.zeros(shape)


def nonzero(values: Numbers) -> NDArray[np.bool_]:
    """Which entries are not zero."""
    return (values.mantissa if isinstance(values, Wide) else values).astype(bool)


def sum_by(values: Numbers, groups: Indices, count: int) -> Numbers:
    """The sums of a vector's entries in each of `count` groups."""
    if isinstance(values, Wide):
        return values.sum_by(groups, count)
    sums: Any = zeros(count, values)
    np.add.at(sums, groups, values)
    return sums  # type: ignore[no-any-return]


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
    full: Any = zeros(matrix.shape, matrix)
    full[matrix.rows(), matrix.indices] = matrix.data
    return full  # type: ignore[no-any-return]


def submatrix(matrix: Matrix, rows: Indices, columns: Indices) -> Matrix:
    """A copy of the given distinct rows and columns, in the given order."""
    if not isinstance(matrix, Sparse):
        return matrix[np.ix_(rows, columns)]
    lengths = matrix.indptr[rows + 1] - matrix.indptr[rows]
    stored = np.repeat(matrix.indptr[rows] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    new_column = np.full(matrix.shape[1], -1)
    new_column[columns] = np.arange(len(columns))
    targets = new_column[matrix.indices[stored]]
    kept = targets >= 0
    sources = np.repeat(np.arange(len(rows)), lengths)
    return Sparse.from_entries(sources[kept], targets[kept], matrix.data[stored[kept]], (len(rows), len(columns)))
