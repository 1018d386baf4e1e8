import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import mpmath
import numpy as np
import pytest
from flint import arb
from scipy import sparse

from markov import Chain, law_under
from tests.markov.chains import (
    assert_all_same,
    assert_same,
    build,
    completed,
    every_form,
    power,
    precise,
    random_matrix,
)
from trees.common.errors import InputError, TooLargeError

seeds = pytest.mark.parametrize("seed", range(4))
float_forms = pytest.mark.parametrize("form", ["float dense", "float sparse"])


def long_floats(P):
    return mpmath.matrix([[precise(p) for p in row] for row in P])


def distance(P, t, starts):
    q = np.asarray(Chain(P).stationary())
    return np.abs(power(P, t)[starts] - q).sum(1).max() / 2


def aperiodic(seed, **options):
    P = random_matrix(seed, irreducible=True, **options)
    P[0] = [(p + (y == 0)) / 2 for y, p in enumerate(P[0])]
    return P


def cycle(size, forward, back):
    return completed(size, [(x, (x + d) % size, p) for x in range(size) for d, p in ((1, forward), (-1, back))])


@every_form
@seeds
def test_law_after_equals_the_power(seed, form):
    P = random_matrix(seed, size=5)
    for t in (0, 1, 13):
        assert_all_same(build(P, form).law_after(t, start=2), power(P, t)[2])


@float_forms
@seeds
def test_the_error_does_not_grow_with_the_number_of_steps(seed, form):
    P = random_matrix(seed, orders=14, irreducible=True, density=0.3)
    with mpmath.workdps(50):
        expected = (long_floats(P) ** (10**12 + 7))[0, :]
    assert_all_same(build(P, form).law_after(10**12 + 7, start=0), expected)


def test_limits_on_the_number_of_steps():
    fading = Chain([["1/2", "1/2"], [0, 1]])
    with pytest.raises(TooLargeError, match=r"to_float\(\)"):
        fading.law_after(10**12, 0)
    assert_same(fading.to_float().law_after(10**12, 0).log10[0], -1e12 * math.log10(2))
    with pytest.raises(TooLargeError, match="even wide floats end"):
        fading.to_float().law_after(10**30, 0)
    assert Chain(cycle(3, 1, 0)).law_after(10**40, 0)[1] == 1
    with pytest.raises(TooLargeError, match="more work than the limit"):
        Chain(sparse.eye(50_000)).law_after(10**12, 0)
    with pytest.raises(InputError, match="at least 0"):
        fading.law_after(-1, 0)


@every_form
def test_schedule(form):
    A, B = random_matrix(1, orders=20), random_matrix(2, orders=20)
    shuffled = Chain(np.array(B)[::-1, ::-1], states=range(5, -1, -1))
    law = law_under([(build(A, form), 3), shuffled, build(A, form)], start=0)
    assert law.exact == ("exact" in form)
    assert_all_same(law, (power(A, 3) @ B @ A)[0])
    with pytest.raises(InputError, match="chain 2 of the schedule has other states"):
        law_under([build(A, form), Chain([[1]])], 0)


@every_form
@seeds
@pytest.mark.parametrize("orders", [1, 600])
def test_total_variation_keeps_its_digits(orders, seed, form):
    P, times = aperiodic(seed, size=4, orders=orders), [0, 1, 2, 9, 200] if orders == 1 else [0, 1, 3]
    chain = build(P, form)
    assert_all_same(chain.total_variation(times), [distance(P, t, slice(None)) for t in times], 1e-11)
    assert_all_same(chain.total_variation(times, start=1), [distance(P, t, [1]) for t in times], 1e-11)


def test_distances_far_below_rounding():
    found = Chain([[1.0, 1e-30], [2e-30, 1.0]]).total_variation([10**32, 10**34])
    assert_same(found[10**32], 2 / 3 * math.exp(-300), 1e-11)
    assert_same(found.log10[10**34], math.log10(2 / 3) - 30000 / math.log(10))
    assert list(Chain([[0.1, 0.9], [0.1, 0.9]]).total_variation([1, 10**9]).values()) == [0, 0]


@every_form
@seeds
def test_mixing_time_is_the_first_time_below(seed, form):
    P = aperiodic(seed, size=4, orders=1)
    for threshold, start in ((Fraction(1, 4), None), (Fraction(1, 10**20), None), (Fraction(1, 100), 2)):
        t, starts = build(P, form).mixing_time(threshold, start), slice(None) if start is None else [start]
        assert distance(P, t, starts) <= threshold
        assert t == 0 or distance(P, t - 1, starts) > threshold


@every_form
def test_mixing_time_in_odd_cases(form):
    with mpmath.workdps(100):
        slow = int(mpmath.ceil(mpmath.log(0.375) / mpmath.log(1 - mpmath.mpf("3e-30"))))
    found = build(completed(2, [(0, 1, "1e-30"), (1, 0, "2e-30")]), form).mixing_time()
    assert found == slow if "exact" in form else abs(found / slow - 1) < 1e-11
    tie = build(completed(2, [(0, 1, "1/4"), (1, 0, "1/4")]), form)
    assert [tie.mixing_time(Fraction(1, 2**k)) for k in (1, 2, 5)] == [0, 1, 4]
    assert build(cycle(4, "1/2", "1/2"), form).mixing_time() == math.inf
    assert build([[1]], form).mixing_time() == 0
    with pytest.raises(InputError, match="2 closed classes"):
        build([[1, 0], [0, 1]], form).mixing_time()


@pytest.mark.parametrize("seed", range(14))
def test_gap_equals_that_of_long_eigenvalues(seed):
    P = aperiodic(seed, size=4, orders=60) if seed % 2 else random_matrix(seed, size=5, orders=60, density=0.5)
    with mpmath.workdps(400):
        expected = mpmath.chop(1 - sorted(map(abs, mpmath.eig(long_floats(P), right=False)))[-2], 1e-350)
    for form in ("exact dense", "float dense", "float sparse"):
        assert_same(build(P, form).spectral_gap(), expected)


@every_form
def test_gap_in_odd_cases(form):
    def gap(P, **options):
        return build(P, form).spectral_gap(**options)

    tiny = Fraction(1, 10**30)
    assert gap(cycle(4, "1/2", "1/2")) == gap([[1, 0], [0, 1]]) == 0
    assert gap([[1]]) == 1
    assert_same(gap(cycle(4, "1/2", "1/2"), absolute=False), 1)
    assert_same(gap(cycle(4, (1 - tiny) / 2, (1 - tiny) / 2)), 2 * tiny)  # An eigenvalue near -1.
    assert_same(gap(cycle(3, 1 - tiny, 0)), 1.5e-30)  # A complex pair near the unit circle.
    assert_same(gap(completed(2, [(0, 1, "1e-400"), (1, 0, "2e-400")])), Fraction(3, 10**400))
    assert_same(gap(completed(5, [(x, x + 1, tiny) for x in range(4)])), tiny)  # A Jordan block.
    shift = [[Fraction(y // 2 == x % 4, 2) for y in range(8)] for x in range(8)]
    assert_same(gap(shift), 1)  # Nilpotent but for the eigenvalue 1: LAPACK finds eigenvalues of size 1e-6.
    assert_same(gap((np.array(shift) + np.eye(8, dtype=int)) / 2), Fraction(1, 2))
    with pytest.raises(InputError, match="needs a reversible chain"):
        gap(cycle(3, "1/2", 0), absolute=False)


def test_gap_of_larger_chains():
    size = 150
    drift = completed(
        size, [(x, x + 1, "2/5") for x in range(size - 1)] + [(x, x - 1, "1/1000") for x in range(1, size)]
    )
    assert_same(build(drift, "float sparse").spectral_gap(), 0.401 - 0.04 * math.cos(math.pi / size))
    assert_same(build(cycle(size, "1e-30", 0), "float dense").spectral_gap(), 2e-30 * math.sin(math.pi / size) ** 2)


@every_form
def test_simulation_is_seeded_and_follows_the_matrix(form):
    P = random_matrix(4, size=4, orders=0, irreducible=True)
    chain = build(P, form)
    path = chain.simulate(20_000, start=2, seed=1)
    assert (path[0], len(path)) == (2, 20_001)
    assert path[:51] == chain.simulate(50, 2, seed=1) != chain.simulate(50, 2, seed=2)
    moves, visits = Counter(pairwise(path)), Counter(path[:-1])
    for x, y in np.ndindex(4, 4):
        assert abs(moves[x, y] - visits[x] * P[x][y]) <= 4 * math.sqrt(visits[x] * P[x][y])


def test_time_scales_that_squaring_could_not_reach():
    chain = Chain.from_log([[0, -1e6, -math.inf], [math.log(0.5), -math.inf, math.log(0.5)], [-math.inf, -1e6, 0]])
    gap = mpmath.exp(-1e6)
    assert_same(chain.spectral_gap(), gap)
    assert_same(chain.mixing_time(), math.log(2) / gap, 1e-11)
    assert chain.mixing_time(start=1) == 1


@pytest.mark.parametrize("seed", [1, 6])
def test_the_leap_agrees_with_plain_squaring(seed, monkeypatch):
    logs = -np.random.default_rng(seed).uniform(300, 400, (6, 6))
    logs[range(6), [0, 2, 1, 3, 3, 5]] = 0  # Two of the states swap, and one is transient in effect.
    chain = Chain.from_log(logs)
    found = chain.spectral_gap(), chain.mixing_time()
    monkeypatch.setattr("markov.analysis.leap.LEAST_BITS", math.inf)
    assert_same(found[0], chain.spectral_gap())
    assert_same(found[1], chain.mixing_time(), 1e-11)


@pytest.mark.parametrize("period", [2, 3])
def test_a_rotation_that_is_hardly_ever_disturbed(period):
    logs = np.where(np.roll(np.eye(period), 1, axis=1), 0, -np.inf)
    np.fill_diagonal(logs, -1e6)
    chain, stay = Chain.from_log(logs), mpmath.exp(-1e6)
    assert_same(chain.spectral_gap(), stay * (1 - math.cos(2 * math.pi / period)))
    if period == 2:
        assert_same(chain.mixing_time(), math.log(2) / 2 / stay, 1e-11)


@every_form
def test_mixing_time_of_a_periodic_chain_from_a_start(form):
    P = completed(6, [(x, (x + d) % 4, p) for x in range(4) for d, p in ((1, "7/8"), (-1, "1/8"))])
    P[4][4], P[4][5], P[5][5], P[5][0], P[5][4] = 0, 1, Fraction(1, 2), Fraction(1, 4), Fraction(1, 4)
    chain, lasting = build(P, form), distance(P, 400, [4])
    for threshold in (lasting + Fraction(1, 1000), Fraction(2, 5)):
        t = chain.mixing_time(threshold, start=4)
        assert distance(P, t, [4]) <= threshold < distance(P, t - 1, [4])
    assert chain.mixing_time(lasting - Fraction(1, 1000), start=4) == chain.mixing_time(start=0) == math.inf
    assert chain.mixing_time("1/2", start=0) == next(t for t in range(9) if distance(P, t, [0]) == Fraction(1, 2))
    assert chain.mixing_time("1/10", start={0, 1}) == 6  # d(t) = (3/4)^t / 2


def test_a_gap_with_few_digits_or_of_an_exact_chain_is_labelled(monkeypatch):
    for rate in (Fraction(1, 2), Fraction(1, 10**400)):
        gap = Chain(cycle(5, rate / 2, rate / 2)).spectral_gap()
        assert_same(gap, precise(rate) * (1 - math.cos(2 * math.pi / 5)))
        assert str(gap).endswith("(approximate, relative error up to 1e-12)")
        assert repr(pickle.loads(pickle.dumps(gap))) == repr(gap)  # noqa: S301
    assert type(build(cycle(5, "1/4", "1/4"), "float dense").spectral_gap()) is float
    monkeypatch.setattr("markov.analysis.gap._by_squaring", lambda *_: arb(0.5, 1e-10))
    monkeypatch.setattr("markov.elimination.effort.SPARE_SECONDS", 0)
    assert build(cycle(3, "1/2", 0), "float dense").spectral_gap().error == pytest.approx(2e-10, rel=1e-6)


def test_a_hopeless_search_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr("markov.analysis.crossing.Search.bracket", None)
    with pytest.raises(TooLargeError, match="to_float"):
        Chain(cycle(150, "1e-300", 0)).mixing_time()


def test_distances_where_rows_sum_to_one_only_roughly():
    P = [[0.75 + 9e-13, 0.25], [0.25, 0.75 - 9e-13]]
    scaled = [[Fraction(p) / sum(map(Fraction, row)) for p in row] for row in P]
    assert_same(Chain(P).total_variation([4], start=0)[4], distance(scaled, 4, [0]))


def test_decayed_laws_say_that_their_logarithms_are_accurate():
    law = Chain([[0.75, 0.25], [0, 1]]).law_after(10**12, start=0)
    assert_same(law.log10[0], 1e12 * math.log10(0.75))
    assert "in its logarithm" in str(law)


def test_distances_of_a_chain_too_large_for_balls():
    size = 400
    found = Chain(0.5 * np.roll(np.eye(size), 1, axis=1) + 0.5 / size).total_variation([10, 50, 500])
    assert_all_same(found, [(1 - 1 / size) / 2**t for t in found], 1e-9)


def test_a_slower_mode_that_starts_below_the_float_range_is_not_lost():
    P = completed(3, [(0, 1, "1/2"), (1, 0, "31/64"), (0, 2, "1e-400"), (2, 0, "15/16")])
    assert_same(build(P, "float dense").total_variation([800], start=0).precise(800), distance(P, 800, [0]), 1e-11)


def test_distance_after_very_many_steps():
    chain = Chain([[0.5, 0.5], [0.25, 0.75]])
    assert_same(chain.total_variation([10**12]).log10[10**12], math.log10(2 / 3) - 1e12 * math.log10(4))
    with pytest.raises(TooLargeError, match="even wide floats end"):
        chain.total_variation([10**18])


def test_mixing_of_a_chain_too_large_to_square():
    size = 5000
    chain = Chain.explore(0, lambda x: [(0, 0.5), ((x + 1) % size, 0.5)])  # It forgets its start at the first reset.
    assert_all_same(chain.total_variation([3, 300], start=size // 2), [2.0**-3, 2.0**-300], 1e-9)
    assert chain.mixing_time(0.01, start=size // 2) == 7
