"""The one elimination behind every stationary law, hitting probability and hitting time."""

from typing import Any

import numpy as np

from markov.elimination.plain import PlainFactors
from markov.matrix import Indices, Matrix, Numbers, dense, entries, is_exact, submatrix, sum_by, zeros
from markov.products import product
from markov.wide import Wide

__all__ = ["censor", "solve", "solve_left", "spsolve_stationary", "stationary_vector"]


def _lifted(values: Numbers) -> Any:
    return values if is_exact(values) else Wide.of(values)


def _factors(P: Matrix, inner: Indices) -> PlainFactors:
    rows, _, values = entries(submatrix(P, inner, np.setdiff1d(np.arange(P.shape[0]), inner)))
    return PlainFactors(_lifted(dense(submatrix(P, inner, inner))), sum_by(_lifted(values), rows, len(inner)))


def solve(P: Matrix, inner: Indices, B: Numbers) -> Numbers:
    """X = B + P[inner, inner] X."""
    return _factors(P, inner).solve(_lifted(B[:, None] if B.ndim == 1 else B)).reshape(B.shape)


def solve_left(P: Matrix, inner: Indices, B: Numbers) -> Numbers:
    """X = B + X P[inner, inner]."""
    return _factors(P, inner).solve_left(_lifted(B[None] if B.ndim == 1 else B)).reshape(B.shape)


def stationary_vector(P: Matrix) -> Numbers:
    """The law of an irreducible P."""
    n = P.shape[0]
    inner = np.arange(n - 1)
    weights = _lifted(zeros(n, P)) + 1
    weights[inner] = solve_left(P, inner, dense(submatrix(P, np.array([n - 1]), inner))[0])
    return weights / weights.sum()  # type: ignore[no-any-return]


def censor(P: Matrix, keep: Indices) -> Matrix:
    """The chain watched on `keep`."""
    inner = np.setdiff1d(np.arange(P.shape[0]), keep)
    arrivals = solve(P, inner, dense(submatrix(P, inner, keep)))
    return _lifted(dense(submatrix(P, keep, keep))) + product(submatrix(P, keep, inner), arrivals)  # type: ignore


def spsolve_stationary(P: Matrix) -> Numbers:
    """The law of an irreducible P."""
    return stationary_vector(P)
