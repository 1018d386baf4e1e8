"""How a matrix is stored: as a two-dimensional `Array`, or in compressed rows. The functions take either."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from markov.combinatorics import ranges
from markov.domains import RATIONALS, Array, Domain, FloatArray, Wide, concatenate, into_field, narrowed
from trees.common.containers.arrays import Floats, Indices, Mask, read_only
from trees.common.wording.values import Value

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Sparse:
    """Compressed rows. Within a row the columns rise, and no stored entry is zero."""

    indptr: Indices
    indices: Indices
    data: Array
    shape: tuple[int, int]

    @classmethod
    def from_entries(cls, rows: Indices, columns: Indices, values: Array, shape: tuple[int, int]) -> Sparse:
        """From entries in any order. Repeated ones are added, and zeros are left out."""
        kept = values.positive()
        keys, data = (rows.astype(np.int64) * shape[1] + columns)[kept], values[kept]
        if not (keys[1:] > keys[:-1]).all():
            keys, groups = np.unique(keys, return_inverse=True)
            data = data.sum_by(groups, len(keys))
        indptr = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1])
        return cls(indptr, keys % max(shape[1], 1), data, shape)

    @property
    def domain(self) -> Domain:
        """Which numbers the entries are."""
        return self.data.domain

    def rows(self) -> Indices:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))

    def stored_in(self, rows: Indices) -> tuple[Indices, Indices]:
        """For each entry of the given rows, its row's place in `rows` and its own place in `data`."""
        return ranges(self.indptr[rows], self.indptr[rows + 1])

    @property
    def T(self) -> Sparse:
        order = np.argsort(self.indices, kind="stable")
        indptr = np.searchsorted(self.indices[order], np.arange(self.shape[1] + 1))
        return Sparse(indptr, self.rows()[order], self.data[order], (self.shape[1], self.shape[0]))


Matrix: TypeAlias = Array | Sparse
M = TypeVar("M", Array, Sparse, Matrix)


def data_of(matrix: Matrix) -> Array:
    """The array that holds the entries."""
    return matrix.data if isinstance(matrix, Sparse) else matrix


def with_data(matrix: M, data: Array) -> M:
    """The matrix of the same layout with other entries."""
    if isinstance(matrix, Sparse):
        return Sparse(matrix.indptr, matrix.indices, data, matrix.shape)
    return data


def entries(matrix: Matrix) -> tuple[Indices, Indices, Array]:
    """The rows, the columns and the values of the entries that are not zero, row by row."""
    if isinstance(matrix, Sparse):
        return matrix.rows(), matrix.indices, matrix.data
    rows, columns = np.nonzero(matrix.positive())
    return rows, columns, matrix[rows, columns]


def entry(matrix: Matrix, row: int, column: int) -> Value:
    """One entry as users get it."""
    if not isinstance(matrix, Sparse):
        return matrix.item((row, column))
    start, end = matrix.indptr[row : row + 2]
    index = start + np.searchsorted(matrix.indices[start:end], column)
    if index < end and matrix.indices[index] == column:
        return matrix.data.item(index)
    return matrix.domain.zeros(1).item(0)


def dense(matrix: Matrix) -> Array:
    """`matrix` as a two-dimensional array; itself if it is one."""
    if not isinstance(matrix, Sparse):
        return matrix
    full = matrix.data.blank(matrix.shape)
    full[matrix.rows(), matrix.indices] = matrix.data
    return full


def as_sparse(matrix: Matrix) -> Sparse:
    """`matrix` in compressed rows; itself if it is."""
    if isinstance(matrix, Sparse):
        return matrix
    rows, columns, values = entries(matrix)
    height, width = matrix.shape
    return Sparse(np.searchsorted(rows, np.arange(height + 1)), columns, values, (height, width))


def submatrix(matrix: M, rows: Indices, columns: Indices) -> M:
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


def merged_columns(matrix: Matrix, group: Indices, count: int) -> Sparse:
    """The columns added up within each of `count` groups."""
    rows, columns, values = entries(matrix)
    return Sparse.from_entries(rows, group[columns], values, (matrix.shape[0], count))


def off_diagonal(P: Matrix) -> Sparse:
    """The moves that change the state."""
    rows, columns, values = entries(P)
    moving = rows != columns
    return Sparse.from_entries(rows[moving], columns[moving], values[moving], (P.shape[0], P.shape[1]))


def with_diagonal(P: Matrix, diagonal: Array) -> Sparse:
    """P plus a diagonal matrix."""
    rows, columns, values = entries(P)
    each = np.arange(P.shape[0])
    both = concatenate([values, diagonal])
    return Sparse.from_entries(np.append(rows, each), np.append(columns, each), both, (len(each), len(each)))


def row_sums(matrix: Matrix) -> Array:
    """The sum of each row."""
    if isinstance(matrix, Sparse):
        return matrix.data.sum_by(matrix.rows(), matrix.shape[0])
    return matrix.sum(1)


def mass_into(matrix: Matrix, rows: Indices, columns: Mask) -> Array:
    """For each of `rows`, the sum of its entries in the marked columns."""
    if isinstance(matrix, Sparse):
        kept = columns[matrix.indices]
        return matrix.data[kept].sum_by(matrix.rows()[kept], matrix.shape[0])[rows].safe()
    return matrix[np.ix_(rows, np.flatnonzero(columns))].sum(1).safe()


def normalized(matrix: M) -> M:
    """Each row divided by its sum."""
    data = data_of(matrix).safe()
    sums = row_sums(with_data(matrix, data))
    return with_data(matrix, data / (sums[matrix.rows()] if isinstance(matrix, Sparse) else sums[:, None]))


def compact(matrix: M) -> M:
    """A matrix of floats in plain ones if that is safe, and any other as it is."""
    return with_data(matrix, narrowed(data_of(matrix)))


def laid_out_as(P: Matrix, matrix: Matrix) -> Matrix:
    """`matrix` sparse or dense as P is, in the narrowest floats that hold it."""
    return compact(as_sparse(matrix)) if isinstance(P, Sparse) else compact(dense(matrix))


def widened(matrix: M) -> M:
    """The matrix of the nearest wide floats."""
    return with_data(matrix, Wide.of(data_of(matrix)))


def in_floats(matrix: M) -> M:
    """The matrix of the nearest floats, wide only if need be."""
    return compact(widened(matrix))


def for_scipy(matrix: Matrix) -> Floats | csr_array:
    """The nearest float64, read-only: a NumPy array, or a `csr_array` if the matrix is sparse."""
    data = data_of(matrix)
    floats = read_only(data.raw if isinstance(data, FloatArray) else Wide.of(data).to_floats())
    if not isinstance(matrix, Sparse):
        return floats
    from scipy.sparse import csr_array

    return csr_array((floats, read_only(matrix.indices), read_only(matrix.indptr)), matrix.shape)


def alike(P: Matrix, values: Array) -> tuple[Matrix, Array]:
    """Both in one domain. Floats on either side make floats, and formulas make formulas."""
    if values.domain in (P.domain, RATIONALS):
        return P, P.domain.of(values)
    if not (P.domain.exact and values.domain.exact):
        return in_floats(P) if P.domain.exact else P, Wide.of(values)
    data = data_of(P)
    size = int(np.prod(data.shape))
    both = into_field([*data.export().flat, *values.export().flat])
    return with_data(P, both[:size].reshape(data.shape)), both[size:].reshape(values.shape)
