"""The product A @ B, for each mix of dense and sparse factors.

Floats are first multiplied as they are, by BLAS or scipy. Underflow costs each term at most 2**-1021, so an entry that
comes out far above that is right. Only the rows with a doubtful entry are computed again, with wide exponents.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq_mat

from markov.matrix import (
    SHORT_SUM,
    Matrix,
    Numbers,
    Sparse,
    concatenate,
    data_of,
    dense,
    entries,
    is_exact,
    is_symbolic,
    safe,
    submatrix,
    sum_by,
    zeros,
)
from markov.wide import Wide
from trees.common.limits import require_memory
from trees.common.progress import progress

SOUND = 2.0**-900
"""Underflow cannot have bent a sum of this size."""

_TERMS = 2**18  # The terms that NumPy holds at a time. Smaller products do not load the kernels.
_FEW_TERMS = 2000  # Below this the checks of the float product cost more than they save.
_BLOCK_WORK = 2**33  # The multiplications between two chances for Ctrl-C.


def product(A: Matrix, B: Matrix) -> Matrix:
    """A @ B, for vectors and for dense and sparse matrices. It is `Sparse` if both are. Floats give `Wide`.

    >>> product(np.array([1e-200, 0.0]), np.array([[1e-200, 1.0], [1.0, 1.0]])).log10().round(9)
    array([-400., -200.])
    """
    if isinstance(A, Sparse) and isinstance(B, Sparse):
        return _sparse_product(A, B)
    shape = A.shape[:-1] + B.shape[1:]
    left = A if isinstance(A, Sparse) or A.ndim == 2 else A[None]
    right = B if isinstance(B, Sparse) or B.ndim == 2 else B[:, None]
    size = left.shape[0] * right.shape[1]
    if size > _TERMS:
        require_memory(16 * size, f"a product of {left.shape[0]:,} rows and {right.shape[1]:,} columns")
    if 0 in data_of(left).shape + data_of(right).shape:
        return safe(zeros(shape, B if math.prod(data_of(B).shape) else A))  # type: ignore[no-any-return]
    return (_without_underflow if is_exact(A) else _float_product)(left, right).reshape(shape)


def _some_rows(matrix: Matrix, rows: Any) -> Matrix:
    """The rows of a slice or of an index array."""
    if not isinstance(matrix, Sparse):
        return matrix[rows]
    return submatrix(matrix, np.arange(matrix.shape[0])[rows], np.arange(matrix.shape[1]))


def _float_product(A: Matrix, B: Matrix) -> Numbers:
    height, width = A.shape[0], B.shape[1]
    if not (isinstance(A, Sparse) or isinstance(B, Sparse)) and len(B) > 4 * SHORT_SUM:
        half = len(B) // 2  # Sums by halves keep rounding errors from piling up.
        return _float_product(A[:, :half], B[:half]) + _float_product(A[:, half:], B[half:])
    if data_of(B).shape[0] * (height if isinstance(B, Sparse) else height * width) < _FEW_TERMS or _has_long_sums(A, B):
        return _without_underflow(A, B)
    right = _Operand(B, axis=0)
    step = height if isinstance(A, Sparse) else max(1, _BLOCK_WORK // max(width * B.shape[0], 2**22))
    if height <= step:
        return _float_rows(A, B, right)
    C = Wide.zeros((height, width))
    with progress("Multiplying", height) as advance:
        for start in range(0, height, step):
            C[start : start + step] = _float_rows(_some_rows(A, slice(start, start + step)), B, right)
            advance(step)
    return C


def _has_long_sums(A: Matrix, B: Matrix) -> bool:
    """Whether scipy, which adds term after term, would pile up rounding errors."""
    if B.shape[0] <= SHORT_SUM:
        return False
    if isinstance(A, Sparse):
        return bool(np.diff(A.indptr).max() > SHORT_SUM)
    return isinstance(B, Sparse) and bool(np.bincount(B.indices).max(initial=0) > SHORT_SUM)


class _Operand:
    """A matrix as `floats * 2**unit`. Entries of a `Wide` that fall below the float range are lost."""

    def __init__(self, matrix: Matrix, axis: int) -> None:
        self.values: Any = data_of(matrix)
        self.unit: Any = 0
        self.wide = self.values if isinstance(self.values, Wide) else None
        if self.wide is not None:
            self.unit = self.wide.exponent.max(axis if self.wide.ndim == 2 else 0, keepdims=True, initial=-(2**59))
            self.values = self.wide.to_floats(self.unit)
        self.floats = self.values
        if isinstance(matrix, Sparse):
            from scipy.sparse import csr_array

            self.floats = csr_array((self.values, matrix.indices, matrix.indptr), matrix.shape)

    def least(self) -> float:
        """The least entry that is not truly zero, or 1 if that is less."""
        positive = (self.values if self.wide is None else self.wide.mantissa) > 0
        return float(self.values.min(where=positive, initial=1.0))

    def loses(self, other: "_Operand") -> bool:
        """Whether a term of the product may underflow."""
        return self.least() * other.least() < SOUND

    def floor(self, other: "_Operand") -> float:
        """The least sum that is safe. Large floats magnify what the other side lost."""
        if self.wide is not None or other.wide is None:
            return SOUND
        return SOUND * float(self.values.max(initial=1.0)) if other.least() < SOUND else SOUND


def _float_rows(A: Matrix, B: Matrix, right: _Operand) -> Wide:
    left = _Operand(A, axis=1)
    with np.errstate(all="ignore"):
        sums = left.floats @ right.floats
    C = Wide.scaled(sums, left.unit + right.unit)
    doubtful = np.isinf(sums.max(axis=1))
    small = sums.min(axis=1) < max(left.floor(right), right.floor(left))
    if small.any() and left.loses(right):
        doubtful |= small
    if doubtful.any():
        rows = np.flatnonzero(doubtful)
        C[rows] = _without_underflow(_some_rows(A, rows), B)
    return C


def _without_underflow(A: Matrix, B: Matrix) -> Numbers:
    """A @ B in the numbers of an exact field, or with wide exponents."""
    if isinstance(B, Sparse):
        if A.shape[0] > 1:
            return _sparse_times_dense(B.T, dense(A).T).T
        return sum_by(safe(dense(A))[0, B.rows()] * B.data, B.indices, B.shape[1])[None]
    if isinstance(A, Sparse):
        return _sparse_times_dense(A, B)
    left, right = safe(A), safe(B)
    if is_exact(A):
        if min(len(left), right.shape[1]) < 4 or is_symbolic(A) or is_symbolic(B):
            return left @ right  # type: ignore[no-any-return]
        return np.array((fmpq_mat(left.tolist()) * fmpq_mat(right.tolist())).tolist(), dtype=object)
    if left.mantissa.size * right.shape[1] <= _TERMS:
        return (left[:, None] * right.T[None]).sum(axis=2)  # type: ignore[no-any-return]
    from markov.products.kernels import accumulate

    C = Wide.zeros((len(left), right.shape[1]))
    accumulate(C, left, right)
    return C


def _sparse_times_dense(A: Sparse, B: Numbers) -> Numbers:
    (height, depth), width, right = A.shape, B.shape[1], safe(B)
    # The kernel skips zeros, and is a hundred times faster for each term than NumPy.
    if not is_exact(A) and depth <= 2**16 and len(A.indices) * width > max(height * depth, _TERMS):
        step = 2**22 // depth
        blocks = (dense(_some_rows(A, slice(start, start + step))) for start in range(0, height, step))
        return concatenate([_without_underflow(block, right) for block in blocks])
    parts = []
    for start, stop in _batches(A.indptr * width):
        stored = slice(A.indptr[start], A.indptr[stop])
        terms = A.data[stored][:, None] * right[A.indices[stored]]
        rows = np.repeat(np.arange(stop - start), np.diff(A.indptr[start : stop + 1]))
        places = (rows[:, None] * width + np.arange(width)).ravel()
        size = (stop - start) * width
        parts.append(
            (sum_by(terms.reshape(-1), places, size) if len(rows) else zeros(size, right)).reshape((-1, width))
        )
    return concatenate(parts)


def _batches(terms_before: Any) -> list[tuple[int, int]]:
    """Ranges of rows with about `_TERMS` terms each, given the number of terms before each row and in all."""
    cuts = np.searchsorted(terms_before, np.arange(_TERMS, terms_before[-1], _TERMS)).tolist()
    return list(pairwise(sorted({0, *cuts, len(terms_before) - 1})))


def _sparse_product(A: Sparse, B: Sparse) -> Sparse:
    shape = A.shape[0], B.shape[1]
    terms_before = np.concatenate([[0], np.cumsum(np.diff(B.indptr)[A.indices])])[A.indptr]
    size = int(np.minimum(np.diff(terms_before), shape[1]).sum())
    if not size:
        return Sparse(np.zeros(shape[0] + 1, dtype=np.int64), A.indices[:0], safe(A.data[:0]), shape)
    require_memory(64 * size, f"a sparse product with up to {size:,} entries")
    if not is_exact(A) and terms_before[-1] > max(4 * shape[1] * max(B.shape[0], shape[0]), _TERMS):
        return Sparse.from_entries(*entries(product(A, dense(B))), shape)
    rows, blocks = A.rows(), []
    with progress("Multiplying", shape[0]) as advance:
        for start, stop in _batches(terms_before):
            stored = slice(A.indptr[start], A.indptr[stop])
            left, right = B.stored_in(A.indices[stored])
            terms = safe(A.data[stored])[left] * B.data[right]
            blocks.append(
                Sparse.from_entries(rows[stored][left] - start, B.indices[right], terms, (stop - start, shape[1]))
            )
            advance(stop - start)
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]))
    indices = np.concatenate([block.indices for block in blocks])
    return Sparse(indptr, indices, concatenate([block.data for block in blocks]), shape)
