"""The linear systems of a chain, and the choice of the method for each."""

from typing import Any

import numpy as np

from markov.arithmetic import as_sparse, ones, with_data
from markov.elimination import exact
from markov.elimination.functions import RationalFunction
from markov.elimination.integers import stationary_table
from markov.elimination.plain import PlainFactors, exit_rates
from markov.matrix import Matrix, Numbers, Sparse, complement, data_of, dense, is_exact, is_symbolic, nonzero, submatrix
from markov.wide import Wide
from trees.common.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.limits import memory_budget, require_memory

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


def solve(P: Matrix, inner: Indices, B: Numbers) -> Numbers:
    """X = B + P[inner, inner] X, for B >= 0 of shape (k,) or (k, m). Each inner state must lead out of `inner`.

    >>> solve(np.array([[0, 0.25], [0, 1]]), np.array([0]), np.ones(1)).to_floats()
    array([4.])
    """
    return _solve(P, inner, B.T, left=False).T


def solve_left(P: Matrix, inner: Indices, B: Numbers) -> Numbers:
    """X = B + X P[inner, inner], for B >= 0 of shape (k,) or (m, k). Each inner state must lead out of `inner`."""
    return _solve(P, inner, B, left=True)


def stationary_vector(P: Matrix) -> Numbers:
    """The stationary law of an irreducible P: the visits between two visits to a fixed state, normalised."""
    if isinstance(P, np.ndarray) and exact.is_all_core(P):
        return stationary_table(P)
    fixed, inner = _fix_one(P)
    field = _sympy_field(P)
    weights = ones(P.shape[0], P)
    first_steps = dense(submatrix(P, fixed, inner))
    if field is None:
        weights[inner] = solve_left(P, inner, first_steps[0])
        return exact.normalised(weights) if is_exact(P) and not is_symbolic(P) else weights / weights.sum()
    weights = _as_functions(weights, field)
    weights[inner] = _solve_functions(P, inner, first_steps, field, left=True)[0]
    return _in_field(weights / weights.sum(), field)


def spsolve_stationary(P: Matrix) -> Numbers:
    """The same in floats by scipy's sparse LU, or `AccuracyError` unless each entry is proven right to 1e-12."""
    from markov.elimination.spsolve import checked_weights

    weights = checked_weights(P) if P.shape[0] > 1 else Wide.of([1.0])
    return weights / weights.sum()


def _fix_one(P: Matrix) -> tuple[Indices, Indices]:
    """A state to leave out, and the others. Without its most entered state a sparse chain often has no cycle left."""
    n = P.shape[0]
    fixed = np.array([n - 1 - np.bincount(P.indices, minlength=n)[::-1].argmax() if isinstance(P, Sparse) else n - 1])
    return fixed, complement(fixed, n)


def _solve(P: Matrix, inner: Indices, B: Any, left: bool) -> Numbers:
    """The solution for a vector B, or for each row of a matrix."""
    if 0 in B.shape:
        return B.copy() if is_exact(P) else Wide.of(B)
    rows = B[None] if B.ndim == 1 else B
    if (field := _sympy_field(P)) is not None:
        return _in_field(_solve_functions(P, inner, rows, field, left), field).reshape(B.shape)
    if is_exact(P):
        return exact.solve_exact(P, inner, rows, left).reshape(B.shape)
    return _solve_floats(P, inner, Wide.of(rows), left).reshape(B.shape)


def _solve_floats(P: Matrix, inner: Indices, B: Wide, left: bool) -> Wide:
    k = len(inner)
    if k <= SMALL:
        return _solve_small(dense(submatrix(P, inner, inner)), exit_rates(P, inner, inner), B, left)
    if k >= LONG and not isinstance(P, Sparse) and nonzero(P[inner[:: k // 16]]).mean() < DENSE_SHARE**2:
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


def _solve_small(rates: Numbers, exits: Wide, B: Wide, left: bool) -> Wide:
    """The plain elimination, in floats unless the processor flags an underflow or an overflow."""

    def run(rates: Numbers, exits: Numbers, B: Numbers) -> Wide:
        factors = PlainFactors(rates, exits)
        return Wide.of(factors.solve_left(B) if left else factors.solve(B.T).T)

    given = Wide.of(rates), exits, B
    if all((np.abs(part.exponent) < 1000)[part.mantissa > 0].all() for part in given):
        try:
            with np.errstate(all="raise"):
                return run(*(part.to_floats() for part in given))
        except FloatingPointError:
            pass
    return run(*given)


def _sympy_field(P: Matrix) -> Any:
    """The sympy field of the entries, if its coefficients are rational."""
    field = getattr(np.asarray(data_of(P)).flat[0], "field", None) if is_symbolic(P) else None
    return field if field is not None and field.ngens and (field.domain.is_QQ or field.domain.is_ZZ) else None


def _as_functions(values: Any, field: Any) -> Any:
    return np.frompyfunc(lambda value: RationalFunction.of(value, field), 1, 1)(values)


def _in_field(values: Any, field: Any) -> Numbers:
    return np.asarray(np.frompyfunc(lambda value: value.in_field(field), 1, 1)(values))


def _solve_functions(P: Any, inner: Indices, B: Numbers, field: Any, left: bool) -> Any:
    P = with_data(P, _as_functions(data_of(P), field))
    return exact.solve_rows(exact.rows_of(P, inner), _as_functions(B, field), left, rational=False)
