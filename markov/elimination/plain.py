"""The elimination as it is written on paper, for every number system. It is the oracle of the tuned paths.

A system has `rates` between its k states and `exits`, the rate at which each state leaves them all. Removing state s
sends whatever entered it on to where it leads:

    rates[x, y] += rates[x, s] * rates[s, y] / pivot[s],    pivot[s] = exits[s] + sum of rates[s, y] over later y.

The pivot is a sum where Gaussian elimination has the difference 1 - rates[s, s], so nothing ever cancels.
"""

from typing import Generic, TypeVar

from markov.domains import Array
from markov.elimination.storage import Matrix, complement, data_of, row_sums, submatrix, with_data
from trees.common.containers.arrays import Floats, Indices

A = TypeVar("A", Array, Floats)


def exit_rates(P: Matrix, rows: Indices, inner: Indices) -> Array:
    """The rate at which each of `rows` moves to a state that is not in `inner`."""
    leaving = submatrix(P, rows, complement(inner, P.shape[0]))
    return row_sums(with_data(leaving, data_of(leaving).safe()))


class PlainFactors(Generic[A]):
    """Below the diagonal rates[x, s], on it the pivots, and above it rates[s, y] / pivot[s].

    It also takes bare NumPy arrays, which are the fastest for a small table.
    """

    def __init__(self, rates: A, exits: A) -> None:
        table, leaving = rates.copy(), exits.copy()
        for s in range(len(table)):
            here, later = slice(s, s + 1), slice(s + 1, None)
            pivot = leaving[here] + table[s, later].sum()
            table[s, here] = pivot
            table[here, later] = table[here, later] / pivot
            table[later, later] = table[later, later] + table[later, here] * table[here, later]
            leaving[later] = leaving[later] + table[later, s] * (leaving[here] / pivot)
        self.table: A = table

    def solve(self, B: A) -> A:
        """X with pivot-weighted balance X = B + rates X, for B of shape (k, m)."""
        X = B.copy()
        for s in range(len(X)):
            X[s] = X[s] / self.table[s, s : s + 1]
            X[s + 1 :] = X[s + 1 :] + self.table[s + 1 :, s : s + 1] * X[s : s + 1]
        for s in reversed(range(len(X))):
            X[:s] = X[:s] + self.table[:s, s : s + 1] * X[s : s + 1]
        return X

    def solve_left(self, B: A) -> A:
        """X = B + X rates, for B of shape (m, k)."""
        X = B.T.copy()
        for s in range(len(X)):
            X[s + 1 :] = X[s + 1 :] + self.table.T[s + 1 :, s : s + 1] * X[s : s + 1]
        for s in reversed(range(len(X))):
            X[s] = X[s] / self.table[s, s : s + 1]
            X[:s] = X[:s] + self.table.T[:s, s : s + 1] * X[s : s + 1]
        return X.T
