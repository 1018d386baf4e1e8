"""The product A @ B, for each mix of dense and sparse factors.

Floats are first multiplied as they are, by BLAS or scipy. Underflow costs each term at most 2**-1021, so an entry that
comes out far above that is right. Only the rows with a doubtful entry are computed again, with wide exponents.
"""

from itertools import pairwise
from typing import overload

import numpy as np

from markov.domains import Array, Elements, FloatArray, Wide, concatenate
from markov.domains.floats import SHORT_SUM
from markov.domains.wide import WideFloats
from markov.elimination.storage import M, Matrix, Sparse, data_of, dense, entries, submatrix
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress

SOUND = 2.0**-900
"""Underflow cannot have bent a sum of this size."""

_TERMS = 2**18  # The terms that NumPy holds at a time. Smaller products do not load the kernels.
_FEW_TERMS = 2000  # Below this the checks of the float product cost more than they save.
_BLOCK_WORK = 2**33  # The multiplications between two chances for Ctrl-C.


def product_seconds(rows: int, size: int) -> float:
    """About the time to multiply `rows` vectors of wide floats by a dense square matrix."""
    return 2e-4 + size * size * (5e-9 + 1e-10 * rows) + 5e-8 * rows * size


def step_seconds(P: Matrix, rows: int) -> float:
    """The same for the matrix P, dense or sparse."""
    size = P.shape[0]
    return 2e-4 + rows * (len(P.data) + size) * 2e-8 if isinstance(P, Sparse) else product_seconds(rows, size)


@overload
def product(A: Array, B: Matrix) -> Array: ...
@overload
def product(A: Matrix, B: Array) -> Array: ...
@overload
def product(A: Sparse, B: Sparse) -> Sparse: ...
@overload
def product(A: Matrix, B: Matrix) -> Matrix: ...
def product(A: Matrix, B: Matrix) -> Matrix:
    """A @ B, for vectors and for dense and sparse matrices. It is `Sparse` if both are. Floats give `Wide`.

    >>> product(Wide.of([1e-200, 0.0]), Wide.of([[1e-200, 1.0], [1.0, 1.0]])).log10().round(9)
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
        return A.domain.zeros(shape)
    return (_float_product if _holds_floats(A) else _without_underflow)(left, right).reshape(shape)


def _holds_floats(matrix: Matrix) -> bool:
    return isinstance(matrix.domain, WideFloats)


def _some_rows(matrix: M, rows: slice | Indices) -> M:
    """The rows of a slice or of an index array."""
    if not isinstance(matrix, Sparse):
        return matrix[rows]
    return submatrix(matrix, np.arange(matrix.shape[0])[rows], np.arange(matrix.shape[1]))


def _float_product(A: Matrix, B: Matrix) -> Array:
    height, width = A.shape[0], B.shape[1]
    if not (isinstance(A, Sparse) or isinstance(B, Sparse)) and len(B) > 4 * SHORT_SUM:
        half = len(B) // 2  # Sums by halves keep rounding errors from piling up.
        return _float_product(A[:, :half], B[:half]) + _float_product(A[:, half:], B[half:])
    if data_of(B).shape[0] * (height if isinstance(B, Sparse) else height * width) < _FEW_TERMS or has_long_sums(A, B):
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


def has_long_sums(A: Matrix, B: Matrix) -> bool:
    """Whether scipy, which adds term after term, would pile up rounding errors."""
    if B.shape[0] <= SHORT_SUM:
        return False
    if isinstance(A, Sparse):
        return bool(np.diff(A.indptr).max() > SHORT_SUM)
    return isinstance(B, Sparse) and bool(np.bincount(B.indices).max(initial=0) > SHORT_SUM)


class _Operand:
    """A matrix as `floats * 2**unit`. Entries of a `Wide` that fall below the float range are lost."""

    def __init__(self, matrix: Matrix, axis: int) -> None:
        data = data_of(matrix)
        self.wide: Wide | None = None
        self.unit: Indices | int = 0
        if isinstance(data, FloatArray):
            self.values = data.raw
        else:
            self.wide = Wide.of(data)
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


def _without_underflow(A: Matrix, B: Matrix) -> Array:
    """A @ B by the arithmetic of the domain, which for floats has wide exponents."""
    if isinstance(B, Sparse):
        if A.shape[0] > 1:
            return _sparse_times_dense(B.T, dense(A).T).T
        return (dense(A)[0, B.rows()] * B.data).sum_by(B.indices, B.shape[1])[None]
    if isinstance(A, Sparse):
        return _sparse_times_dense(A, B)
    if isinstance(A, Elements):
        return A.domain.wrap(A.domain.product(A.raw, A.domain.operand(B)))
    left, right = A.safe(), B.safe()
    if not (isinstance(left, Wide) and isinstance(right, Wide)) or left.mantissa.size * right.shape[1] <= _TERMS:
        return (left[:, None] * right.T[None]).sum(axis=2)
    from markov.elimination.product_kernels import accumulate

    C = Wide.zeros((len(left), right.shape[1]))
    accumulate(C, left, right)
    return C


def _sparse_times_dense(A: Sparse, B: Array) -> Array:
    (height, depth), width, right = A.shape, B.shape[1], B.safe()
    # The kernel skips zeros, and is a hundred times faster for each term than NumPy.
    if _holds_floats(A) and depth <= 2**16 and len(A.indices) * width > max(height * depth, _TERMS):
        step = 2**22 // depth
        blocks = (dense(_some_rows(A, slice(start, start + step))) for start in range(0, height, step))
        return concatenate([_without_underflow(block, right) for block in blocks])
    parts = []
    for start, stop in _batches(A.indptr * width):
        stored = slice(A.indptr[start], A.indptr[stop])
        terms = A.data[stored][:, None] * right[A.indices[stored]]
        rows = np.repeat(np.arange(stop - start), np.diff(A.indptr[start : stop + 1]))
        places = (rows[:, None] * width + np.arange(width)).ravel()
        parts.append(terms.reshape(-1).sum_by(places, (stop - start) * width).reshape((-1, width)))
    return concatenate(parts)


def _batches(terms_before: Indices) -> list[tuple[int, int]]:
    """Ranges of rows with about `_TERMS` terms each, given the number of terms before each row and in all."""
    cuts = np.searchsorted(terms_before, np.arange(_TERMS, terms_before[-1], _TERMS)).tolist()
    return list(pairwise(sorted({0, *cuts, len(terms_before) - 1})))


def _sparse_product(A: Sparse, B: Sparse) -> Sparse:
    shape = A.shape[0], B.shape[1]
    terms_before = np.concatenate([[0], np.cumsum(np.diff(B.indptr)[A.indices])])[A.indptr]
    size = int(np.minimum(np.diff(terms_before), shape[1]).sum())
    if not size:
        return Sparse(np.zeros(shape[0] + 1, dtype=np.int64), A.indices[:0], A.domain.zeros(0), shape)
    require_memory(64 * size, f"a sparse product with up to {size:,} entries")
    if _holds_floats(A) and terms_before[-1] > max(4 * shape[1] * max(B.shape[0], shape[0]), _TERMS):
        return Sparse.from_entries(*entries(product(A, dense(B))), shape)
    rows, blocks = A.rows(), []
    with progress("Multiplying", shape[0]) as advance:
        for start, stop in _batches(terms_before):
            stored = slice(A.indptr[start], A.indptr[stop])
            left, right = B.stored_in(A.indices[stored])
            terms = A.data[stored].safe()[left] * B.data[right]
            blocks.append(
                Sparse.from_entries(rows[stored][left] - start, B.indices[right], terms, (stop - start, shape[1]))
            )
            advance(stop - start)
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]))
    indices = np.concatenate([block.indices for block in blocks])
    return Sparse(indptr, indices, concatenate([block.data for block in blocks]), shape)
