"""Chains in continuous time, against mpmath's matrix exponential and eigenvalues at several hundred digits."""

import math
import random
from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import pairwise

import mpmath
import networkx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy
from scipy import stats

from markov import Chain, ContinuousChain, law_under
from tests.markov import chains
from tests.markov.chains import assert_all_same, assert_same, every_form, precise
from trees.common.errors import AccuracyError, InputError, TooLargeError

RATES = [[0, 7, 0, 2], [3, 0, 5, 0], [0, 6, 0, 1], [1, 4, 0, 0]]


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(250):
        yield


def stiff_rates(seed, size=5, orders=60):
    """A ring with random chords, and rates from 10^-orders to 10^6."""
    rng = random.Random(seed)
    return [
        [
            Fraction(rng.randint(1, 9) * 10**6, 10 ** rng.randint(0, orders + 6))
            if y == (x + 1) % size or (x != y and rng.random() < 0.4)
            else 0
            for y in range(size)
        ]
        for x in range(size)
    ]


build = partial(chains.build, kind=ContinuousChain)


def generator(rates, stopped=()):
    Q = mpmath.matrix([[0 if x in stopped else precise(rate) for rate in row] for x, row in enumerate(rates)])
    return Q - mpmath.diag([sum(Q[x, :]) for x in range(Q.rows)])


def distance(rates, t, starts):
    Q, size = generator(rates), len(rates)
    q = mpmath.lu_solve(Q.T + mpmath.ones(size), mpmath.ones(size, 1))
    laws = mpmath.expm(Q * precise(t))
    return max(sum(abs(laws[x, y] - q[y]) for y in range(size)) / 2 for x in starts)


def test_every_form_of_a_generator_or_of_its_rates_is_one_chain():
    rates = np.array(RATES)
    Q = rates - np.diag(rates.sum(1))
    expected = ContinuousChain(rates).stationary()
    assert not np.asarray(expected).dot(Q).any()
    for matrix in (Q, rates):
        edges = {(x, y): int(matrix[x, y]) for x, y in np.ndindex(4, 4)}
        graph = networkx.DiGraph([(x, y, {"weight": rate}) for (x, y), rate in edges.items()])
        forms = matrix.tolist(), matrix.astype(str), sympy.Matrix(matrix), edges, graph, pd.DataFrame(matrix)
        for form in (*forms, scipy.sparse.csr_array(matrix)):
            assert ContinuousChain(form).stationary() == expected
            assert (ContinuousChain(form).matrix == Q).all()
        for form in (matrix / 7, (matrix / 7).astype(np.float32), scipy.sparse.coo_array(matrix / 7)):
            chain = ContinuousChain(form)
            assert_all_same(chain.stationary(), expected.values(), 1e-6 if form.dtype == np.float32 else 1e-12)
            assert abs(ContinuousChain(chain.matrix).rates - chain.rates).max() == 0
    with np.errstate(divide="ignore"):
        assert_all_same(ContinuousChain.from_log(np.log(rates) - 5000).stationary(), expected.values(), 1e-11)
    tiny = mpmath.mpf("1e-500")
    assert_same(ContinuousChain([[-tiny, tiny], [2, -2]]).hitting_times({1}).precise(0), 1 / tiny)


@pytest.mark.parametrize("positive", [True, None])
def test_symbolic_generators(positive):
    a, b = sympy.symbols("a b", positive=positive)
    chain = ContinuousChain([[-a, a], [b, -b]])
    assert chain.stationary()[1] == a / (a + b)
    assert chain.hitting_variances({1})[0] == 1 / a**2
    assert chain.subs({a: 2, b: 3}).rate(1, 0) == 3
    with pytest.raises(InputError, match="not formulas"):
        chain.law_after(1, 0)
    with pytest.raises(InputError, match="does not sum to 0"):
        ContinuousChain([[-a - b, a], [b, -b]])


@pytest.mark.parametrize(
    ("Q", "message"),
    [
        ([[-3, 2], [1, -1]], "add an absorbing state"),
        ([[-1.0000001, 1.0], [1.0, -1.0]], "does not sum to 0"),
        ([["-1.00001", "1"], ["1", "-1"]], "does not sum to 0"),
        ([[-3, 3], [1, 0]], "state 1 does not sum to 0"),
        ([[-3, 1], [3, -1]], "transpose"),
        ([[0.5, 0.5], [0.5, 0.5]], "make a Chain"),
        ([[0, -1], [1, 0]], "negative"),
        ([[0.0, math.inf], [1, 0]], "infinite"),
        (np.array([[math.nan, 1], [1, 0]]), "NaN"),
    ],
)
def test_what_is_no_generator_is_refused(Q, message):
    with pytest.raises(InputError, match=message):
        ContinuousChain(Q)


def test_a_printed_generator_is_read_as_rounded():
    chain = ContinuousChain([["-0.666667", "0.333333", "0.333333"], ["100", "-133.333", "33.3333"], ["0", "1", "-1"]])
    assert not chain.exact
    assert "rounded" in chain.notes[0]


@every_form
@pytest.mark.parametrize("seed", range(3))
def test_the_law_of_a_stiff_chain_at_any_time(seed, form):
    rates = stiff_rates(seed)
    chain = build(rates, form)
    for t in (Fraction(1, 10**40), Fraction(3, 10**5), Fraction(7, 3), 10**20, 10**45, 10**70):
        assert_all_same(chain.law_after(t, 1), mpmath.expm(generator(rates) * precise(t))[1, :])
    assert_all_same(chain.law_after(0, 1), [0, 1, 0, 0, 0])


def test_far_states_and_large_chains_have_their_digits():
    for size, t in (60, Fraction(1, 1000)), (60, 20), (1500, 50):
        births = ContinuousChain({(x, x + 1): 1.0 for x in range(size)})
        law, mean = births.law_after(t, 0), precise(t)
        for x in (0, 1, size // 2, size - 1):
            assert_same(law.precise(x), mpmath.exp(-mean) * mean**x / mpmath.factorial(x))


def test_a_probability_that_no_exponent_holds_reads_zero():
    law = ContinuousChain({(0, 1): 1, (1, 2): "1e-60"}).law_after(1e60, 0)
    assert_all_same(law, [0, 1 / mpmath.e, 1 - 1 / mpmath.e])
    assert "given as 0" in law.to_text()


@pytest.mark.parametrize("form", ["exact dense", "float sparse"])
def test_the_law_of_a_stiff_hitting_time(form):
    rates = stiff_rates(5)
    chain, Q = build(rates, form), generator(rates, stopped={4})
    T, N = chain.hitting_time({4}, 0), (-Q[:4, :4]) ** -1
    means, seconds = N * mpmath.ones(4, 1), 2 * N * N * mpmath.ones(4, 1)
    assert_same(T.mean, means[0])
    assert_same(T.variance, seconds[0] - means[0] ** 2)
    assert_all_same(chain.hitting_variances({4}), [*(s - m**2 for s, m in zip(seconds, means, strict=True)), 0])
    assert_all_same(chain.expected_visits(0, {4}), [*N[0, :], 0])
    times = [1e-9, 0.37, float(T.mean) * math.pi]
    found = T.distribution(times)
    for t in times:
        laws = mpmath.expm(Q * t)
        assert_same(found.cdf.precise(t), laws[0, 4])
        assert_same(found.survival.precise(t), 1 - laws[0, 4])
        assert_same(found.density.precise(t), (laws * Q)[0, 4])
        assert_all_same(chain.hitting_probabilities({4}, within=t), laws[:, 4])
    levels = [Fraction(1, 10**12), Fraction(1, 2), 1 - Fraction(1, 10**9)]
    for q, t in zip(levels, T.quantiles(levels), strict=True):
        before, after = (mpmath.expm(Q * t * (1 + sign * 1e-11))[0, 4] for sign in (-1, 1))
        assert before < precise(q) < after


@every_form
def test_a_hitting_time_that_may_be_zero_or_infinite(form):
    chain = build([[0, 1, 1], [0, 0, 0], [0, 0, 0]], form)
    T = chain.hitting_time({1}, {0: "1/2", 1: "1/2"})
    assert (T.probability, T.mean, T.quantile("1/2"), T.quantile("3/4")) == (0.75, math.inf, 0, math.inf)
    assert_same(T.conditional_mean, Fraction(1, 6))
    assert_same(T.quantile("5/8"), math.log(2) / 2, 1e-11)
    assert list(T.cdf(2)) == [0, 1, 2]
    inside, lost = chain.hitting_time({1}, 1), chain.hitting_time({1}, 2)
    assert (inside.mean, inside.variance, inside.quantile(0.9), inside.cdf([3.5])[3.5]) == (0, 0, 0, 1)
    assert (lost.quantile(0.1), lost.cdf([3])[3]) == (math.inf, 0)


@every_form
def test_drift_and_mean_curves(form):
    chain, f = build(RATES, form), [3, -1, 0, 10]
    Q, column = generator(RATES), mpmath.matrix(f)
    assert list(chain.drift(f.__getitem__).values()) == list(-Q * column)
    for t, mean in chain.mean_curve(f.__getitem__, [0, 0.125, 3], start=1).items():
        assert_same(mean, (mpmath.expm(Q * t) * column)[1])


@pytest.mark.parametrize("most_squared", [1000, 2])
def test_erlang_quantiles(most_squared, monkeypatch):
    monkeypatch.setattr("markov.analysis.durations._MOST_SQUARED", most_squared)
    split = ContinuousChain([[0, 1, 1], [0, 0, 0], [0, 0, 0]]).hitting_time({1}, 0)
    assert_same(split.quantile("1e-9"), -mpmath.log1p(-mpmath.mpf("2e-9")) / 2, 1e-11)
    assert split.to_float().quantile(0.5) == math.inf
    T = ContinuousChain({(x, x + 1): 2.0 for x in range(30)}).hitting_time({30}, 0)
    assert_same(T.variance, 7.5)
    for q in 1e-200, 0.05:
        assert_same(T.quantile(q), stats.gamma(30, scale=0.5).ppf(q), 1e-11)
    assert_same(T.quantile(1 - Fraction(1, 10**30)), stats.gamma(30, scale=0.5).isf(1e-30), 1e-11)
    assert_same(split.quantile("1e-400"), mpmath.mpf("1e-400"), 1e-11)


def test_quantiles_of_a_long_line_of_stages():
    T, levels = ContinuousChain({(x, x + 1): 1.0 for x in range(1500)}).hitting_time({1500}, 0), [1e-20, 0.5, 0.99]
    for found, expected in zip(T.quantiles(levels), stats.gamma(1500).ppf(levels), strict=True):
        assert_same(found, expected)


@pytest.mark.parametrize(("seed", "form"), [(1, "exact sparse"), (2, "float dense"), (3, "float sparse")])
def test_relaxation_of_a_stiff_chain(seed, form):
    rates = stiff_rates(seed, orders=40)
    chain = build(rates, form)
    gap = sorted(-z.real for z in mpmath.eig(generator(rates), right=False))[1]
    assert_same(chain.spectral_gap(), gap)
    times = [0, 0.25, float(1 / gap), float(80 / gap)]
    for start, starts in (None, range(5)), (2, [2]):
        assert_all_same(chain.total_variation(times, start), [distance(rates, t, starts) for t in times], 1e-11)
    t = chain.mixing_time("1/10")
    assert distance(rates, t * (1 + 1e-10), range(5)) < 0.1 < distance(rates, t * (1 - 1e-10), range(5))


def test_the_distance_from_one_start_without_squares(monkeypatch):
    monkeypatch.setattr("markov.analysis.relaxation._MOST_SQUARED", 2)
    assert_same(ContinuousChain(RATES).total_variation([0.125], 0)[0.125], distance(RATES, 0.125, [0]))
    with pytest.raises(AccuracyError, match="lost to rounding"):
        ContinuousChain(RATES).total_variation([9], 0)


def test_a_start_that_symmetry_keeps_from_the_slow_mode():
    chain = ContinuousChain([[0, "1/3000", 0], ["1/3", 0, "1/3"], [0, "1/3000", 0]])
    rate, first = mpmath.mpf(2001) / 3000, mpmath.mpf(2000) / 2001
    assert_same(chain.total_variation([200], start=1)[200], first * mpmath.exp(-200 * rate), 1e-11)
    assert_same(chain.mixing_time("1e-30", start=1), mpmath.log(first * 10**30) / rate, 1e-11)
    assert chain.total_variation([1], chain.stationary())[1] == chain.mixing_time(start=chain.stationary()) == 0


@every_form
def test_chains_without_a_move(form):
    one, two = build([[0]], form), build([[0, 0], [0, 0]], form)
    assert (one.stationary()[0], one.law_after(5, 0)[0], one.spectral_gap(), one.mixing_time()) == (1, 1, math.inf, 0)
    assert (two.spectral_gap(), two.hitting_times({1})[0], two.jump_chain().probability(1, 1)) == (0, math.inf, 1)
    assert (two.long_run(1)[1], two.simulate(9, 0, seed=0)) == (1, ((0.0, 0),))
    assert_same(build([[0, 5], [0, 0]], form).spectral_gap(), 5)


@every_form
def test_chains_made_from_a_chain(form):
    chain = build(RATES, form)
    q, jumps, back = chain.stationary(), chain.jump_chain().stationary(), chain.reversed()
    flow = sum(q[x] * sum(RATES[x]) for x in range(4))
    assert_all_same(jumps, [q[x] * sum(RATES[x]) / flow for x in range(4)])
    assert_same(back.rate(3, 2), q[2] * RATES[2][3] / q[3])
    watched = chain.watched({0, 2})
    assert watched.rate(0, 0) == 0
    assert_all_same(watched.stationary(), [q[x] / (q[0] + q[2]) for x in (0, 2)])
    uneven_inside = build([[0, 9, 2], [1, 0, 2], [3, 4, 0]], form)
    assert list(uneven_inside.lumped([{0, 1}, {2}]).transitions()) == [(0, 1, 2), (1, 0, 7)]
    assert "at the rates" in chain.is_lumpable([{0, 1}, {2, 3}]).reason
    assert_all_same(chain.stationary("spsolve"), q.values())


def test_explore_merges_by_a_symmetry():
    def step(x):
        return [(y, 1 + abs(x)) for y in (x - 1, x, x + 1) if abs(y) <= 2]

    assert ContinuousChain.explore(0, step, canonical=abs).rate(0, 1) == 2
    assert len(ContinuousChain.explore(0, step).transitions()) == 8


def test_simulation_is_seeded_and_follows_the_rates(monkeypatch):
    chain = ContinuousChain(RATES)
    path = chain.simulate(3000, 0, seed=1)
    short = chain.simulate(5, 0, seed=1)
    assert path[: len(short)] == short != chain.simulate(5, 0, seed=2)
    assert short[-1][0] <= 5 < path[len(short)][0]
    moves, stays = Counter(), Counter()
    for (before, x), (after, y) in pairwise(path):
        moves[x, y] += 1
        stays[x] += after - before
    for x, y in np.ndindex(4, 4):
        assert abs(moves[x, y] - stays[x] * RATES[x][y]) <= 4 * math.sqrt(stays[x] * RATES[x][y])
    monkeypatch.setattr("markov.analysis.simulation.MOST_JUMPS", 5000)
    with pytest.raises(TooLargeError, match="ask for less time"):
        chain.simulate(1e30, 0, seed=0)


@pytest.mark.parametrize("t", [-1, math.inf, "soon", True])
def test_what_is_no_time_is_refused(t):
    with pytest.raises(InputError, match="the time"):
        ContinuousChain(RATES).law_after(t, 0)


def test_a_schedule_of_rates_is_the_product_of_its_exponentials():
    hot, cold = [[-3, 3], [1, -1]], [[-1e-40, 1e-40], [50, -50]]
    backwards = ContinuousChain({(1, 0): 50, (0, 1): 1e-40})  # Its states come in another order.
    law = law_under([(ContinuousChain(hot), "1/2"), (backwards, 2)], start=0)
    with mpmath.workdps(100):
        expected = mpmath.expm(mpmath.matrix(hot) / 2) * mpmath.expm(mpmath.matrix(cold) * 2)
        assert [law[0], law[1]] == pytest.approx([float(expected[0, 0]), float(expected[0, 1])], rel=1e-13, abs=0)
    assert "Law at time 5/2" in str(law)
    with pytest.raises(InputError, match=r"give it as \(chain, time\)"):
        law_under([backwards], start=0)
    with pytest.raises(InputError, match="another kind of time"):
        law_under([(backwards, 1), Chain([[0, 1], [1, 0]])], start=0)


def test_an_exact_chain_that_starts_mixed_has_the_exact_mixing_time_0():
    time = ContinuousChain([[0, 1], [1, 0]]).mixing_time("1/2")
    assert (type(time), time) == (Fraction, 0)


@pytest.mark.parametrize(
    "make",
    [
        ContinuousChain,
        lambda rates: ContinuousChain(scipy.sparse.csr_array(rates)),
        lambda rates: ContinuousChain.from_log({move: math.log(rate) for move, rate in np.ndenumerate(rates) if rate}),
    ],
)
def test_rates_whose_sum_passes_the_largest_float(make):
    rates = np.zeros((41, 41))
    rates[0, 1:] = 1e307
    chain, others = make(rates), set(range(2, 41))
    assert_same(chain.committor({1}, others)[0], 39 / 40)
    assert_same(chain.hitting_time({1, *others}, 0).quantile(0.5), mpmath.log(2) / 40 / 1e307)
    assert_same(chain.lumped([{0}, {1}, others]).rate(0, 2), mpmath.mpf(1e307) * 39)
    assert_same(ContinuousChain(chain.rates.copy()).rate(0, 1), 1e307)
