"""Chains made from a chain: run backwards, lumped into blocks, watched on a subset, or slowed down."""

import numpy as np

from markov.domains import Array
from markov.elimination import censor
from markov.elimination.storage import (
    Matrix,
    Sparse,
    as_sparse,
    entries,
    laid_out_as,
    merged_columns,
    normalized,
    row_sums,
    submatrix,
    with_data,
    with_diagonal,
)
from trees.common.containers.arrays import Indices, Mask


def first_difference(A: Sparse, B: Sparse, tolerance: float) -> tuple[int, int] | None:
    """The row and the column of the first entry that differs. As the tolerance is relative, rare moves count."""
    keys = [matrix.rows() * matrix.shape[1] + matrix.indices for matrix in (A, B)]
    both = keys[0] if np.array_equal(keys[0], keys[1]) else np.union1d(keys[0], keys[1])
    sides = [A.domain.zeros(len(both)) for _ in keys]
    for side, own, matrix in zip(sides, keys, (A, B), strict=True):
        side[np.searchsorted(both, own)] = matrix.data
    wrong = both[A.domain.differ(sides[0], sides[1], tolerance)]
    return divmod(int(wrong[0]), A.shape[1]) if len(wrong) else None


def flows(P: Matrix, q: Array) -> Sparse:
    """q(x) P[x, y]. Detailed balance says that this is symmetric."""
    sparse = as_sparse(P)
    return with_data(sparse, q[sparse.rows()] * sparse.data)


def reversal(P: Matrix, q: Array, rates: bool = False) -> Matrix:
    """R[x, y] = q(y) P[y, x] / q(x), for a positive stationary q."""
    back = flows(P, q).T
    return laid_out_as(P, with_data(back, back.data / q[back.rows()]) if rates else normalized(back))


def stopped_at(rates: Matrix, targets: Mask) -> Matrix:
    """The rates without those that leave the targets."""
    rows, columns, values = entries(rates)
    kept, size = ~targets[rows], len(targets)
    return laid_out_as(rates, Sparse.from_entries(rows[kept], columns[kept], values[kept], (size, size)))


def jumps(rates: Matrix) -> Matrix:
    """The chain of the states that are entered one after another. A state that is never left stays."""
    absorbing = ~row_sums(rates).positive()
    return laid_out_as(rates, normalized(with_diagonal(rates, rates.domain.indicator(absorbing))))


class Lumping:
    """A partition is (strongly) lumpable if all states of a block have the same probability of entering each block.

    Among `rates`, those within a block do not count.
    """

    def __init__(self, P: Matrix, block: Indices, count: int, rates: bool = False) -> None:
        self.into, self.rates = merged_columns(P, block, count), rates
        if rates:
            rows, blocks, values = entries(self.into)
            away = blocks != block[rows]
            self.into = Sparse.from_entries(rows[away], blocks[away], values[away], self.into.shape)
        # The shortest row speaks for its block, so that its copies take no more room than the matrix.
        order = np.lexsort((np.diff(self.into.indptr), block))
        self.speakers = order[np.searchsorted(block[order], np.arange(count))]
        self._P, self.block = P, block

    def dissenter(self, tolerance: float) -> tuple[int, int] | None:
        """A state and a block that it enters with another probability than its speaker does."""
        expected = submatrix(self.into, self.speakers[self.block], np.arange(len(self.speakers)))
        return first_difference(self.into, expected, tolerance)

    def matrix(self) -> Matrix:
        """The chain on the blocks."""
        return laid_out_as(self._P, submatrix(self.into, self.speakers, np.arange(len(self.speakers))))


def watched(P: Matrix, keep: Indices, reached: Indices) -> Matrix:
    """The chain seen only while it is in `keep`. Every state in `reached`, those that `keep` leads to, leads back."""
    within = P if len(reached) == P.shape[0] else submatrix(P, reached, reached)
    return laid_out_as(P, within if len(keep) == len(reached) else censor(within, np.searchsorted(reached, keep)))


def lazy(P: Matrix) -> Matrix:
    """(I + P)/2."""
    return normalized(with_diagonal(P, P.domain.ones(P.shape[0])))
