"""Chains made from a chain: run backwards, lumped into blocks, watched on a subset, or slowed down."""

from typing import Any

import numpy as np

from markov.analysis.comparison import first_difference
from markov.arithmetic import as_sparse, joined, merged_columns, narrowed, normalized, ones, with_data
from markov.elimination import censor
from markov.matrix import Matrix, Sparse, data_of, dense, entries, safe, submatrix
from trees.common.arrays import Indices


def flows(P: Matrix, q: Any) -> Sparse:
    """q(x) P[x, y]. Detailed balance says that this is symmetric."""
    sparse = as_sparse(P)
    return as_sparse(with_data(sparse, q[sparse.rows()] * safe(sparse.data)))


def unbalanced_pair(flow: Sparse, tolerance: float) -> tuple[int, int] | None:
    """Two states between which the flows differ."""
    return first_difference(flow, flow.T, tolerance)


def reversal(P: Matrix, q: Any) -> Matrix:
    """R[x, y] = q(y) P[y, x] / q(x), for a positive stationary q."""
    return laid_out_as(P, normalized(flows(P, q).T))


class Lumping:
    """A partition is (strongly) lumpable if all states of a block have the same probability of entering each block."""

    def __init__(self, P: Matrix, block: Indices, count: int) -> None:
        self.into = merged_columns(P, block, count)
        # The shortest row speaks for its block, so that its copies take no more room than the matrix.
        order = np.lexsort((np.diff(self.into.indptr), block))
        self.speakers = order[np.searchsorted(block[order], np.arange(count))]
        self._P, self.block = P, block

    def dissenter(self, tolerance: float) -> tuple[int, int] | None:
        """A state and a block that it enters with another probability than its speaker does."""
        expected = submatrix(self.into, self.speakers[self.block], np.arange(len(self.speakers)))
        return first_difference(self.into, as_sparse(expected), tolerance)

    def matrix(self) -> Matrix:
        """The chain on the blocks."""
        return laid_out_as(self._P, submatrix(self.into, self.speakers, np.arange(len(self.speakers))))


def watched(P: Matrix, keep: Indices, reached: Indices) -> Matrix:
    """The chain seen only while it is in `keep`. Every state in `reached`, those that `keep` leads to, leads back."""
    within = P if len(reached) == P.shape[0] else submatrix(P, reached, reached)
    return laid_out_as(P, within if len(keep) == len(reached) else censor(within, np.searchsorted(reached, keep)))


def lazy(P: Matrix) -> Matrix:
    """(I + P)/2."""
    rows, columns, values = entries(P)
    each = np.arange(P.shape[0])
    both = joined([values, ones(len(each), P)])
    return normalized(
        Sparse.from_entries(np.append(rows, each), np.append(columns, each), both, (len(each), len(each)))
    )


def laid_out_as(P: Matrix, matrix: Matrix) -> Matrix:
    """`matrix` sparse or dense as P is, in the narrowest floats that hold it."""
    matrix = as_sparse(matrix) if isinstance(P, Sparse) else dense(matrix)
    return with_data(matrix, narrowed(data_of(matrix)))
