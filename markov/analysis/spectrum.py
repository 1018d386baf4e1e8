"""The slow rates of a reversible chain: the least non-zero eigenvalues of I - P, or of -Q, each with all its digits.

They are the squared singular values of L D^(1/2), for the factors of `markov.elimination.pivoted`. With L = (an
orthogonal matrix) R, they are those of R D^(1/2), whose columns fall in size. One-sided Jacobi rotations find these to
the same relative accuracy whatever D is (Demmel and Veselic, 1992). Columns whose scales are far apart do not disturb
each other, so a few scales are taken at a time, and D may range beyond the floats.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from markov.analysis import stationary
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Array, Wide
from markov.domains.rationals import denominator_bits
from markov.domains.wide import difference
from markov.elimination.effort import Budget
from markov.elimination.pivoted import pivoted_factors, pivoted_seconds
from markov.elimination.storage import Matrix, dense, off_diagonal, row_sums, submatrix, widened
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import AccuracyError
from trees.common.machine.limits import require_memory
from trees.numbers.scalars import to_fraction

_MOST_EXACT_STATES = 200
MOST_EXACT_BITS = 60_000
"""The longest coefficients for which a characteristic polynomial is worked out in rationals."""

_WINDOW_BITS = 200
"""The range of the pivots that are taken together."""

_MARGIN_BITS = 100
"""A pivot this far from an eigenvalue does not move it."""

_PLAIN_RANGE = 64
"""Singular values within this factor of the largest have 13 digits by any method."""


class Flows(NamedTuple):
    """The stationary weights q in floats, and the mean of q(x) P[x, y] and q(y) P[y, x] off the diagonal."""

    q: Wide
    symmetric: Wide
    skew: float
    """The largest relative difference between the two."""


def stationary_flows(P: Matrix, structure: Structure) -> Flows | None:
    """None if the graph of the moves already shows that the chain is not reversible."""
    moves = widened(off_diagonal(P))
    back = moves.T
    if not (np.array_equal(moves.indptr, back.indptr) and np.array_equal(moves.indices, back.indices)):
        return None
    require_memory(150 * structure.size**2, f"the spectrum of {structure.size:,} states")
    _budget(structure.size).require(_seconds(structure.size))
    q = Wide.of(stationary.class_laws(moves, structure))
    there, again = q[moves.rows()] * moves.data, q[moves.indices] * back.data
    symmetric = Wide.zeros(moves.shape)
    symmetric[moves.rows(), moves.indices] = both = (there + again) / 2.0
    return Flows(q, symmetric, float((difference(there, again) / both).to_floats().max(initial=0)))


def _budget(size: int) -> Budget:
    return Budget(f"the slow rates of {size:,} states")


def _seconds(size: int) -> float:
    return pivoted_seconds(size) + 4e-10 * size**3


def slow_rates(flows: Flows, count: int) -> tuple[Wide, float]:
    """The `count` least, rising, each as often as its multiplicity; and the relative error that the skew leaves.

    The skew moves an eigenvalue in the second order, unless another is very near.
    """
    rates = _least(flows, count + 1)
    nearest = float((rates[1:] / rates[:-1]).to_floats().min(initial=2)) - 1
    second_order = (len(flows.q) * flows.skew) ** 2
    return rates[:count], flows.skew if second_order >= flows.skew * nearest else second_order / nearest


def _least(flows: Flows, count: int) -> Wide:
    from scipy.linalg import qr

    budget = _budget(len(flows.q))
    budget.spend(_seconds(len(flows.q)))
    L, pivots = pivoted_factors(flows.symmetric.copy(), flows.q)
    [R] = qr(L, mode="r", overwrite_a=True)
    scales = np.minimum.accumulate(pivots.exponent)
    rates, end, first = Wide.zeros(len(pivots)), len(pivots), max(len(pivots) - count, 0)
    while end > first:
        unit = scales[end - 1]
        start = max(int((scales > unit + _WINDOW_BITS).sum()), first)
        low, high = int((scales > scales[start] + _MARGIN_BITS).sum()), int((scales >= unit - _MARGIN_BITS).sum())
        graded = R[low:high, low:high] * np.sqrt(pivots[low:high].to_floats(int(unit)))
        values = _singular_values(graded, start - low, budget)
        rates[start:end], end = Wide.scaled(values[: end - start] ** 2, unit), start
    rates = rates[first:]
    return rates[np.lexsort((rates.mantissa, rates.exponent))]


def _singular_values(triangle: Floats, skipped: int, budget: Budget) -> Floats:
    """Falling, without the `skipped` largest. The least are the largest of the inverse, which is far cheaper."""
    from scipy.linalg import lapack, solve_triangular, svdvals

    inverse = svdvals(solve_triangular(triangle, np.eye(len(triangle))))[: len(triangle) - skipped]
    if inverse[0] <= _PLAIN_RANGE * inverse[-1]:
        return np.asarray(1 / inverse[::-1])
    budget.spend(6e-9 * len(triangle) ** 3, "Ask for fewer.")
    values, *_, failed = lapack.dgejsv(triangle, joba=0, jobu=3, jobv=3, jobr=0, jobt=0, jobp=0)
    if failed:
        raise AccuracyError("the rotations that find the slow rates did not converge")
    return np.asarray(np.sort(values)[::-1][skipped:])


def exact_generator(P: Matrix, members: Indices) -> Array:
    """I - P, or -Q, of a rational chain, on some of its states."""
    moves = off_diagonal(P)
    diagonal = RATIONALS.indicator(np.eye(len(members), dtype=bool)) * row_sums(moves)[members]
    return diagonal - dense(submatrix(moves, members, members))


def rational_eigenvalues(P: Matrix, members: Indices) -> list[Fraction]:
    """Those of `exact_generator`, rising, with their multiplicities; none if it is too large to look."""
    if len(members) > _MOST_EXACT_STATES:
        return []
    A = exact_generator(P, members)
    if len(A) * denominator_bits(A) > MOST_EXACT_BITS:
        return []
    roots = fmpq_mat(RATIONALS.operand(A).tolist()).charpoly().roots()
    return sorted(to_fraction(root) for root, times in roots for _ in range(times))


def rational_rates(P: Matrix) -> list[Fraction]:
    """All the non-zero eigenvalues, if P is rational and small and they are all rational; and else none."""
    roots = rational_eigenvalues(P, np.arange(P.shape[0])) if P.domain is RATIONALS else []
    return [root for root in roots if root] if len(roots) == P.shape[0] else []
