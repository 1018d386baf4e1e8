import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from markov.domains import FloatArray, Wide
from markov.elimination import censor, ordering, solve, solve_left, spsolve_stationary, stationary_vector, systems
from markov.elimination import sparse as sparse_path
from markov.elimination.dense import _float_table
from markov.elimination.plain import PlainFactors
from markov.elimination.storage import Sparse, as_sparse, complement, dense
from tests.markov.systems import assert_accurate, birth_death, random_rates, rational, same
from tests.reference import cases
from trees.common.errors import AccuracyError, TooLargeError

SEEDS = st.integers(0, 10**6)


def on_every_path(call, P):
    """The answers of `call` from the small, the dense and the sparse method, on floats too if they can hold P."""
    fits = np.abs(P.exponent[P.mantissa > 0]).max(initial=0) < 1060
    for matrix in [P, FloatArray(P.to_floats())][: 1 + fits]:
        yield call(matrix)
        yield call(as_sparse(matrix))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(systems, "SMALL", 0)
            yield call(matrix)
            yield call(as_sparse(matrix))
            patch.setattr(systems, "DENSE_SHARE", math.inf)
            yield call(as_sparse(matrix))
            patch.setattr(sparse_path, "LARGE_FRONT", 0)
            patch.setattr(sparse_path, "_CHUNK", 5)
            yield call(as_sparse(matrix))


def plain_factors(P, inner):
    return PlainFactors(P[np.ix_(inner, inner)], P[np.ix_(inner, complement(inner, len(P)))].sum(1))


def torus(side, rates):
    """A walk with the same four rates everywhere, whose law is uniform."""
    grid = np.arange(side**2).reshape(side, side)
    targets = np.concatenate([np.roll(grid, shift, axis).ravel() for axis in (0, 1) for shift in (1, -1)])
    return Sparse.from_entries(
        np.tile(grid.ravel(), 4), targets, FloatArray(np.repeat(rates, side**2)), (side**2, side**2)
    )


@given(SEEDS, st.integers(1, 5), st.sampled_from([0.2, 1]))
def test_the_law_is_the_tree_formula(seed, n, density):
    P = rational(random_rates(seed, n, density, 4))
    weights = np.full(n, fmpq(0))
    for root, successor in itertools.product(range(n), itertools.product(range(n), repeat=n)):
        ends = range(n)
        for _ in range(n):
            ends = [successor[x] for x in ends]
        if set(ends) == {root}:
            weights[root] += math.prod(P.raw[x, successor[x]] for x in range(n) if x != root)
    for matrix in (P, as_sparse(P)):
        assert (stationary_vector(matrix).raw == weights / weights.sum()).all()


@given(SEEDS, st.integers(2, 14), st.sampled_from([0.1, 0.4, 1]), st.sampled_from([3, 400, 1000, 2000]))
def test_laws_agree_with_exact_ones_over_600_orders_of_magnitude(seed, n, density, octaves):
    P = random_rates(seed, n, density, octaves)
    expected = stationary_vector(rational(P))
    for law in on_every_path(stationary_vector, P):
        assert_accurate(law, expected)


@given(SEEDS, st.integers(2, 14), st.sampled_from([0.1, 0.4, 1]), st.sampled_from([3, 400, 1000, 2000]))
def test_solves_agree_with_exact_ones_over_600_orders_of_magnitude(seed, n, density, octaves):
    P, random = random_rates(seed, n, density, octaves), np.random.default_rng(seed)
    inner = random.permutation(n)[: random.integers(n // 2, n)]
    B = random_rates(seed + 1, n, density, octaves)[: len(inner), :2]
    factors = plain_factors(rational(P), inner)
    right, left = factors.solve(rational(B)), factors.solve_left(rational(B.T))
    for matrix in (rational(P), as_sparse(rational(P))):
        assert same(solve(matrix, inner, rational(B)), right)
        assert same(solve_left(matrix, inner, rational(B.T)), left)
    for X, Y in on_every_path(lambda matrix: (solve(matrix, inner, B), solve_left(matrix, inner, B.T)), P):
        assert_accurate(X, right)
        assert_accurate(Y, left)


@pytest.mark.parametrize("density", [0.004, 0.02, 1])
@pytest.mark.parametrize("octaves", [0, 300, 1000, 10**6])
def test_blocked_and_sparse_solves_agree_with_the_plain_one(density, octaves):
    P, inner = random_rates(7, 210, density, octaves), np.random.default_rng(1).permutation(210)[:203]
    B = random_rates(8, 203, 0.5, octaves)[:, :3]
    factors = plain_factors(P, inner)
    right, left = factors.solve(B), factors.solve_left(B.T)
    for X, Y in on_every_path(lambda matrix: (solve(matrix, inner, B), solve_left(matrix, inner, B.T)), P):
        assert_accurate(X, right)
        assert_accurate(Y, left)


@pytest.mark.parametrize(
    "case", [case for case in cases("hard")["chains"] if "log10_stationary" in case], ids=lambda case: case["name"]
)
def test_hard_laws(case):
    P = Wide.zeros((case["states"],) * 2)
    for x, y, text in case.get("moves", ()):
        P[x, y] = 0.5 if text == "1/2" else float(text)
    for x, y, log in case.get("log_moves", ()):
        P[x, y] = Wide.from_log(log)
    for law in on_every_path(stationary_vector, P):
        assert law.log10() == pytest.approx(case["log10_stationary"], rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("rates", [(5e-324, 1.5e-323), (1e308, 1.5e308), (5e-324, 1e308), (1e-310, 1.0)])
def test_rates_at_the_ends_of_the_float_range(rates, monkeypatch):
    P = FloatArray(np.array(rates)[np.random.default_rng(0).integers(0, 2, (7, 7))])
    inner, B = np.arange(3), FloatArray(np.ones(3))
    for small in (0, 128):
        monkeypatch.setattr(systems, "SMALL", small)
        assert_accurate(stationary_vector(P), stationary_vector(rational(P)))
        assert_accurate(solve(P, inner, B), solve(rational(P), inner, rational(B)))


def test_negligible_underflow_does_not_widen():
    P = random_rates(0, 150).to_floats()
    P[np.random.default_rng(1).random(P.shape) < 0.5] = 1e-320
    inner, B = np.arange(149), Wide.of(np.ones((1, 149)))
    floats = _float_table(FloatArray(P), inner)
    floats.eliminate(149, lambda _: None)
    assert_accurate(floats.solve(B, left=True), plain_factors(Wide.of(P), inner).solve_left(B))


@given(SEEDS, st.integers(2, 12), st.sampled_from([0.05, 0.5]))
def test_the_watched_chain(seed, n, density):
    P, random = random_rates(seed, n, density, 2000), np.random.default_rng(seed)
    keep = random.permutation(n)[: random.integers(1, n + 1)]
    exact, inner = rational(P), complement(keep, n)
    expected = exact[np.ix_(keep, keep)]
    if len(inner):
        expected = (
            expected
            + exact[np.ix_(keep, inner)].raw @ plain_factors(exact, inner).solve(exact[np.ix_(inner, keep)]).raw
        )
    for layout in (dense, as_sparse):
        assert same(censor(layout(exact), keep), expected)
        assert_accurate(censor(layout(P), keep), expected)


def test_watching_every_other_state_stays_sparse():
    n = 40_001
    watched = censor(birth_death(np.full(n - 1, 0.5), np.full(n - 1, 0.5)), np.arange(0, n, 2))
    assert np.array_equal(watched.data.to_floats()[1:-1], np.tile([0.25, 0.25, 0.5], n // 2)[:-1])


def test_rounding_errors_do_not_pile_up_along_a_long_chain():
    n, up, down = 200_000, 0.3, 0.3001
    P = birth_death(np.full(n - 1, up), np.full(n - 1, down))
    law = stationary_vector(P)
    assert_accurate(law[-1:] / law[:1], Wide.of([math.exp((n - 1) * math.log1p((up - down) / down))]), 1e-13)
    P, x = birth_death(np.full(n - 1, up), np.full(n - 1, up)), np.arange(1.0, n - 1)
    assert_accurate(solve(P, np.arange(1, n - 1), P.domain.ones(n - 2)), x * (n - 1 - x) / (2 * up), 1e-14)


def test_a_star_whose_hub_is_eliminated():
    n = 200_000
    leaves, hub = np.arange(1, n), np.zeros(n - 1, dtype=int)
    P = Sparse.from_entries(
        np.r_[leaves, hub], np.r_[hub, leaves], FloatArray(np.repeat([0.1, 0.1 / n], n - 1)), (n, n)
    )
    times = solve(P, np.arange(n - 1), P.domain.ones(n - 1))
    assert_accurate(times[:1], [(1 + (n - 2) / n) * n / 0.1], 1e-14)


def test_an_acyclic_chain_gains_no_links():
    n, random = 50_000, np.random.default_rng(0)
    rows = np.repeat(np.arange(1, n), 3)
    P = Sparse.from_entries(
        rows, (rows * random.random(len(rows))).astype(int), FloatArray(np.full(len(rows), 1 / 3)), (n, n)
    )
    factors = sparse_path.SparseFactors(P, np.arange(1, n))
    assert len(factors.values) < n + len(rows)
    arrivals = np.bincount(P.rows(), P.data.raw * (P.indices == 0))[1:]
    assert_accurate(factors.solve(Wide.of(arrivals[None]), left=False)[0], np.ones(n - 1))


@pytest.mark.parametrize("rates", [[0.1, 0.2, 0.3, 0.4], [1e-300, 0.5, 1e-200, 1e-100]])
def test_a_lattice_with_large_fronts(rates):
    assert_accurate(stationary_vector(torus(60, rates)), np.full(3600, 1 / 3600))


def test_fill_past_the_memory_is_refused_beforehand(monkeypatch):
    monkeypatch.setattr(ordering, "memory_budget", lambda: 10**5)
    assert_accurate(stationary_vector(torus(20, [0.25] * 4)), np.full(400, 1 / 400))  # A dense table still fits.
    monkeypatch.setattr(systems, "memory_budget", lambda: 10**5)
    for method in (stationary_vector, spsolve_stationary):
        with pytest.raises(TooLargeError, match="would link more than"):
            method(torus(60, [0.25] * 4))


def test_small_chains_do_not_load_numba():
    script = "import sys, markov as m; m.elimination.stationary_vector(m.domains.WIDE.ones((99, 99)) * 1e-200); "
    subprocess.run([sys.executable, "-c", script + "sys.exit('numba' in sys.modules)"], check=True)


@given(SEEDS, st.integers(1, 14), st.sampled_from([0.1, 1]), st.sampled_from([4, 30, 60, 200, 1000, 2000]))
def test_spsolve_is_right_or_refuses(seed, n, density, octaves):
    P = random_rates(seed, n, density, octaves)
    try:
        assert_accurate(spsolve_stationary(as_sparse(P)), stationary_vector(P))
    except AccuracyError:
        assert octaves > 4


def test_spsolve_accepts_ordinary_chains():
    drift = birth_death(np.full(299, 0.2), np.full(299, 0.5))
    for P in (torus(60, [0.1, 0.2, 0.3, 0.4]), drift, drift.T, birth_death(np.full(9999, 0.3), np.full(9999, 0.3))):
        assert_accurate(spsolve_stationary(P), stationary_vector(P))


def test_spsolve_refuses_two_wells():
    with pytest.raises(AccuracyError, match="Use the default method"):
        spsolve_stationary(birth_death(np.repeat([1e-9, 0.5], 5), np.repeat([0.5, 1e-9], 5)))
