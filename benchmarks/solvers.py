"""Stationary laws and hitting times through `Chain`, validation included, beside the usual solvers."""

import math
import random
from fractions import Fraction
from functools import partial

import numpy as np
import scipy.linalg
import scipy.sparse
from flint import fmpz_mat
from scipy.sparse.linalg import spsolve
from scipy.special import logsumexp

from benchmarks.harness import Case, Race
from markov import Chain


def close(ours, theirs, tolerance=1e-9) -> bool:
    return np.allclose(np.asarray(ours), theirs, rtol=tolerance, atol=0)


def dense_matrix(n: int) -> np.ndarray:
    weights = np.random.default_rng(n).random((n, n))
    return weights / weights.sum(axis=1, keepdims=True)


def balance_equations(P: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The system of the stationary law, with its total in place of the first equation."""
    balance = np.eye(len(P)) - P.T
    balance[0] = 1
    return balance, np.eye(1, len(P))[0]


def dense_law(n: int) -> Race:
    P = dense_matrix(n)
    balance, total = balance_equations(P)
    return Race(lambda: Chain(P).stationary(), lambda: scipy.linalg.solve(balance, total), close)


def against_lu(n: int) -> Race:
    """The peer only factors, in the layout that LAPACK likes best, and checks nothing."""
    P = dense_matrix(n)
    balance, total = balance_equations(P)
    balance = np.asfortranarray(balance)
    return Race(
        lambda: Chain(P).stationary(),
        lambda: scipy.linalg.lu_factor(balance, check_finite=False),
        lambda ours, factors: close(ours, scipy.linalg.lu_solve(factors, total)),
    )


def dense_hitting_times(n: int) -> Race:
    P = dense_matrix(n)
    system = np.eye(n - 1) - P[1:, 1:]
    return Race(
        lambda: Chain(P).hitting_times({0}),
        lambda: scipy.linalg.solve(system, np.ones(n - 1)),
        lambda ours, theirs: close(np.asarray(ours)[1:], theirs),
    )


def against_gth(n: int) -> Race:
    from quantecon import gth_solve

    gth_solve(dense_matrix(2))  # It is compiled on first use, and may be timed only once.
    P = dense_matrix(n)
    return Race(lambda: Chain(P).stationary(), lambda: gth_solve(P), partial(close, tolerance=1e-12))


def cold_law(n: int, beta: float) -> Race:
    """Costs in no pattern, up to 100, so that nearly every entry and every state is far below the float range."""
    from quantecon import gth_solve

    gth_solve(dense_matrix(2))
    costs = 100 * np.random.default_rng(n).random((n, n))
    np.fill_diagonal(costs, 0)
    logs = -beta * costs
    logs -= logsumexp(logs, axis=1, keepdims=True)
    ordinary, moves = dense_matrix(n), np.where(np.eye(n), -np.inf, logs)

    def is_balanced(law, _) -> bool:
        flows = math.log(10) * np.asarray(law.log10)[:, None] + moves
        return np.allclose(logsumexp(flows, axis=0), logsumexp(flows, axis=1), rtol=1e-12, atol=1e-11)

    return Race(lambda: Chain.from_log(logs).stationary(), lambda: gth_solve(ordinary), is_balanced)


def lattice_law(side: int) -> Race:
    """A walk with random rates to the four neighbours, which is not reversible."""
    path = scipy.sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    P = scipy.sparse.kronsum(path, path, format="csr")
    P.data = np.random.default_rng(side).uniform(0.5, 1.5, P.nnz)
    P = (scipy.sparse.diags_array(1 / P.sum(axis=1)) @ P).tocsr()
    system, first = (scipy.sparse.eye_array(side**2) - P.T).tocsc()[1:, 1:], P[[0], 1:].toarray()[0]
    return Race(
        lambda: Chain(P).stationary(),
        lambda: spsolve(system, first),
        lambda ours, theirs: close(ours, np.append(1, theirs) / (1 + theirs.sum()), 1e-7),
    )


def exact_law(n: int, digits: int) -> Race:
    generator = random.Random(n)
    weights = [[generator.randrange(1, 10**digits // n) for _ in range(n)] for _ in range(n)]
    totals = [sum(row) for row in weights]
    P = [[Fraction(weight, total) for weight in row] for row, total in zip(weights, totals, strict=True)]
    balance = [[weights[x][y] - totals[x] * (x == y) for x in range(n)] for y in range(1, n)]
    system, unit = fmpz_mat([totals, *balance]), fmpz_mat(n, 1, [1] + [0] * (n - 1))

    def agree(law, scaled) -> bool:
        return all(law[x] == Fraction(int(scaled[x, 0].p) * totals[x], int(scaled[x, 0].q)) for x in range(n))

    return Race(lambda: Chain(P).stationary(), lambda: system.solve(unit), agree)


CASES = [
    *(
        case
        for n in (2000, 4000)
        for case in (
            Case(f"dense law, n = {n:,}", "scipy.linalg.solve", partial(dense_law, n), 1.3),
            Case(f"dense law, n = {n:,}", "scipy.linalg.lu_factor alone", partial(against_lu, n), None),
            Case(f"dense hitting times, n = {n:,}", "scipy.linalg.solve", partial(dense_hitting_times, n), 1.3),
            Case(f"dense law, n = {n:,}", "QuantEcon's gth_solve", partial(against_gth, n), 0.1),
        )
    ),
    Case("dense law at beta = 1000, n = 1,000", "gth_solve, ordinary matrix", partial(cold_law, 1000, 1000), 4),
    Case("sparse law, 400 x 400 lattice", "scipy's spsolve", partial(lattice_law, 400), 1, most_gigabytes=2),
    Case("exact law, n = 120, 30 digits", "flint on integer rows", partial(exact_law, 120, 30), 2),
]
