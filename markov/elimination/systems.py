"""The linear systems of a chain, and the method that each domain takes.

Any domain can take the plain elimination. One with a faster way registers it with `solve_rows.register`.
"""

from functools import singledispatch

import numpy as np

from markov.domains import RATIONALS, Array, Domain, ElementDomain, Wide
from markov.domains.rationals import Rationals
from markov.domains.wide import WideFloats
from markov.elimination import exact
from markov.elimination.integers import stationary_table
from markov.elimination.plain import A, PlainFactors, exit_rates
from markov.elimination.storage import Matrix, Sparse, as_sparse, complement, dense, submatrix
from trees.common.containers.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.machine.limits import memory_budget, require_memory

SMALL = 128
"""Up to this many states, NumPy is done before the kernels would be loaded."""

DENSE_SHARE = 1 / 8
"""A sparse system with this share of its entries is solved as a dense one."""

LONG = 1500
"""From this many states on, a dense matrix that is nearly all zeros is solved as a sparse one.

Its paths may be so long that plain floats, which lose a rounding error at each state, would come near 1e-12.
"""

DENSE_BYTES = 16
"""A mantissa and an exponent."""


def solve(P: Matrix, inner: Indices, B: Array) -> Array:
    """X = B + P[inner, inner] X, for B >= 0 of shape (k,) or (k, m). Each inner state must lead out of `inner`.

    >>> solve(Wide.of([[0, 0.25], [0, 1]]), np.array([0]), Wide.of([1])).to_floats()
    array([4.])
    """
    return _solve(P, inner, B.T, left=False).T


def solve_left(P: Matrix, inner: Indices, B: Array) -> Array:
    """X = B + X P[inner, inner], for B >= 0 of shape (k,) or (m, k). Each inner state must lead out of `inner`."""
    return _solve(P, inner, B, left=True)


def stationary_vector(P: Matrix) -> Array:
    """The stationary law of an irreducible P: the visits between two visits to a fixed state, normalised."""
    rational = P.domain is RATIONALS
    if rational and not isinstance(P, Sparse) and exact.is_all_core(P):
        return RATIONALS.wrap(stationary_table(RATIONALS.operand(P)))
    fixed, inner = _fix_one(P)
    weights = P.domain.ones(P.shape[0])
    weights[inner] = solve_left(P, inner, dense(submatrix(P, fixed, inner))[0])
    return exact.divided_by_sum(weights) if rational else weights / weights.sum()


def spsolve_stationary(P: Matrix) -> Array:
    """The same in floats by scipy's sparse LU, or `AccuracyError` unless each entry is proven right to 1e-12."""
    from markov.elimination.spsolve import checked_weights

    weights = checked_weights(P) if P.shape[0] > 1 else Wide.of([1.0])
    return weights / weights.sum()


def _fix_one(P: Matrix) -> tuple[Indices, Indices]:
    """A state to leave out, and the others. Without its most entered state a sparse chain often has no cycle left."""
    n = P.shape[0]
    fixed = np.array([n - 1 - np.bincount(P.indices, minlength=n)[::-1].argmax() if isinstance(P, Sparse) else n - 1])
    return fixed, complement(fixed, n)


def _solve(P: Matrix, inner: Indices, B: Array, left: bool) -> Array:
    """The solution for a vector B, or for each row of a matrix."""
    if 0 in B.shape:
        return P.domain.zeros(B.shape)
    return solve_rows(P.domain, P, inner, B[None] if B.ndim == 1 else B, left).reshape(B.shape)


@singledispatch
def solve_rows(domain: Domain, P: Matrix, inner: Indices, B: Array, left: bool) -> Array:
    """The solution for each row of B, by the method of P's domain."""
    return _solve_plainly(dense(submatrix(P, inner, inner)).safe(), exit_rates(P, inner, inner), B.safe(), left)


solve_rows.register(ElementDomain, exact.solve_elements)


@solve_rows.register
def _solve_rationals(domain: Rationals, P: Matrix, inner: Indices, B: Array, left: bool) -> Array:
    return exact.solve_rationals(P, inner, B, left)


@solve_rows.register
def _solve_floats(domain: WideFloats, P: Matrix, inner: Indices, B: Array, left: bool) -> Wide:
    k, B = len(inner), Wide.of(B)
    if k <= SMALL:
        return _solve_small(Wide.of(dense(submatrix(P, inner, inner))), Wide.of(exit_rates(P, inner, inner)), B, left)
    if k >= LONG and not isinstance(P, Sparse) and P[inner[:: k // 16]].positive().mean() < DENSE_SHARE**2:
        P = as_sparse(P)
    if isinstance(P, Sparse) and (P.indptr[inner + 1] - P.indptr[inner]).sum() < DENSE_SHARE * k * k:
        from markov.elimination.sparse import SparseFactors

        try:
            return SparseFactors(P, inner).solve(B, left)
        except TooLargeError:
            if DENSE_BYTES * k * k > memory_budget():  # Factors that are nearly full take less room in a table.
                raise
    require_memory(DENSE_BYTES * k * k, f"a dense elimination of {k:,} states")
    from markov.elimination.dense import solve_dense

    return solve_dense(P, inner, B, left)


def _solve_small(rates: Wide, exits: Wide, B: Wide, left: bool) -> Wide:
    """The plain elimination, in floats unless the processor flags an underflow or an overflow."""
    if all((np.abs(part.exponent) < 1000)[part.mantissa > 0].all() for part in (rates, exits, B)):
        try:
            with np.errstate(all="raise"):
                return Wide.of(_solve_plainly(rates.to_floats(), exits.to_floats(), B.to_floats(), left))
        except FloatingPointError:
            pass
    return Wide.of(_solve_plainly(rates, exits, B, left))


def _solve_plainly(rates: A, exits: A, B: A, left: bool) -> A:
    factors = PlainFactors(rates, exits)
    return factors.solve_left(B) if left else factors.solve(B.T).T
