import math
from fractions import Fraction

import mpmath
import networkx as nx
import numpy as np
import pytest

from markov import Chain
from tests.markov.chains import (
    assert_all_same,
    assert_same,
    build,
    completed,
    every_form,
    fundamental,
    power,
    random_matrix,
)
from trees.common.errors import InputError

SIZE = 7
seeds = pytest.mark.parametrize("seed", range(0, 10, 2))


def sample(seed):
    return random_matrix(seed, SIZE, density=0.15 + seed / 30)


def textbook(P, targets):
    """Hitting probabilities, means and variances from the fundamental matrix N."""
    graph = nx.DiGraph([(x, y) for x, y in np.ndindex(len(P), len(P)) if P[x][y]])
    inner = sorted(set().union(*(nx.ancestors(graph, y) for y in targets)) - targets)
    hit = [Fraction(x in targets) for x in range(len(P))]
    mean, variance = ([0 if x in targets else math.inf for x in range(len(P))] for _ in range(2))
    if inner:
        N = fundamental(P, inner)
        m = N.sum(1)
        columns = N @ [sum(P[x][y] for y in targets) for x in inner], m, 2 * N @ m - m - m * m
        for x, h, *moments in zip(inner, *columns, strict=True):
            hit[x], (mean[x], variance[x]) = h, moments if h == 1 else (math.inf, math.inf)
    return hit, mean, variance


@every_form
@seeds
def test_probability_mean_and_variance(seed, form):
    P, targets = sample(seed), {0, seed % 3}
    chain, (hit, mean, variance) = build(P, form), textbook(P, targets)
    assert_all_same(chain.hitting_probabilities(targets), hit)
    assert_all_same(chain.hitting_times(targets), mean)
    assert_all_same(chain.hitting_variances(targets), variance)


@every_form
@seeds
def test_passage_times_equal_one_solve_for_each_target(seed, form):
    P = sample(seed)
    times = build(P, form).passage_times()
    for y in range(SIZE):
        assert_all_same(times.column(y), textbook(P, {y})[1])


@every_form
@seeds
def test_committor_absorption_and_visits(seed, form):
    P = sample(seed)
    chain = build(P, form)
    stopped = [[Fraction(y == 1) for y in range(SIZE)] if x == 1 else row for x, row in enumerate(P)]
    assert_all_same(chain.committor({1}, {0}), textbook(stopped, {0})[0])
    for k, members in enumerate(chain.closed_classes):
        assert_all_same(chain.absorption_probabilities().column(k), textbook(P, set(members))[0])
    inner = sorted(chain.transient)
    for start, row in zip(inner, fundamental(P, inner) if inner else [], strict=True):
        visits, law = chain.expected_visits(start), chain.absorption_law(start)
        reached = nx.descendants(chain.to_networkx(), start)
        for y in range(SIZE):
            assert_same(visits.precise(y), row[inner.index(y)] if y in inner else math.inf if y in reached else 0)
            assert_same(law.precise(y), 0 if y in inner else row @ [P[x][y] for x in inner])


@every_form
def test_visits_and_entrance_stop_at_targets_inside_a_closed_class(form):
    P = random_matrix(3, irreducible=True)
    chain, row = build(P, form), fundamental(P, range(2, 6))[1]
    assert_all_same(chain.expected_visits(3, {0, 1}), [0, 0, *row])
    assert_all_same(chain.absorption_law(3, {0, 1}), [*(row @ np.array(P)[2:, :2]), 0, 0, 0, 0])
    assert chain.absorption_law(0, {0, 1})[0] == 1
    with pytest.raises(InputError, match="state 1 is in both"):
        chain.committor({0, 1}, {1})


@every_form
@seeds
def test_distribution_equals_powers_of_the_stopped_matrix(seed, form):
    P = sample(seed)
    chain = build(P, form)
    found = chain.hitting_distribution({0}, 5, start="uniform")
    P[0] = [Fraction(y == 0) for y in range(SIZE)]
    cdf = np.array([power(P, t)[:, 0].sum() / SIZE for t in range(6)])
    assert_all_same(found.cdf, cdf)
    for t in (0, 1, 5):
        assert_all_same(chain.hitting_probabilities({0}, within=t), power(P, t)[:, 0])
    assert_all_same(found.survival, 1 - cdf)
    assert_all_same(found.pmf, np.diff(cdf, prepend=0))


def test_distribution_at_huge_times():
    found = Chain([[1.0, 1e-30], [0, 1]]).hitting_distribution({1}, [1e30, 1, 10**33], start=0)
    assert_same(found.cdf[1], 1e-30)
    assert_same(Chain([[1.0, 1e-30], [1, 0]]).hitting_probabilities({1}, within=10**30)[0], 1 - 1 / math.e)
    assert_same(found.pmf[10**30], 1e-30 / math.e)
    assert_same(found.survival.log10[10**33], -1000 / math.log(10))
    assert found.to_dict()["times"] == [1, str(10**30), str(10**33)]


def test_a_probability_near_one_keeps_the_digits_of_its_logarithm():
    hit = Chain([[0, 1.0, 1e-40], [0, 1, 0], [0, 0, 1]]).hitting_probabilities({1})
    assert_same(hit.log10[0], -1e-40 / math.log(10))


NEARLY_DETERMINISTIC = {
    "two paths of one length": [(0, 1, "3/10"), (0, 2, "7/10"), (1, 3, 1), (2, 3, 1)],
    "a rare delay": [(0, 1, 1), (1, 2, 1 - Fraction(1, 10**500)), (2, 3, 1)],
    "a rare short cut": [(0, 1, 1 - Fraction(1, 10**30)), (0, 3, "1e-30"), (1, 2, 1), (2, 3, 1)],
    "two paths and a rare delay": [(0, 1, "1/3"), (0, 2, "2/3"), (1, 3, 1 - Fraction(1, 10**90)), (2, 3, 1)],
    "a very rare long delay": [(0, 1, "1e-500"), (0, 2, 1 - Fraction(1, 10**500)), (1, 3, "1e-200"), (2, 3, 1)],
}


@every_form
@pytest.mark.parametrize("name", NEARLY_DETERMINISTIC)
def test_variance_of_a_nearly_deterministic_time(name, form):
    P = completed(4, NEARLY_DETERMINISTIC[name])
    assert_all_same(build(P, form).hitting_variances({3}), textbook(P, {3})[2])


@pytest.mark.parametrize("name", ["a rare short cut", "two paths and a rare delay"])
def test_longer_mantissas_do_not_take_rounding_for_a_delay(name, monkeypatch):
    monkeypatch.setattr("markov.analysis.variance._total_variance", lambda P, inner, m, _: (m[inner], m[inner]))
    moves = [(x, y, p) for x, y, p in NEARLY_DETERMINISTIC[name] if x != 2] + [(2, 3, 1 - Fraction(1, 10**99))]
    P = completed(4, moves)
    assert_all_same(build(P, "float dense").hitting_variances({3}), textbook(P, {3})[2])


def test_variance_of_many_long_stages_needs_longer_mantissas():
    stages, p = 1200, mpmath.mpf(3e-20)
    chain = Chain.explore(0, lambda x: {x: 1.0, x + 1: 3e-20 * (x < stages)})
    assert_all_same(chain.hitting_variances({stages}), [(stages - x) / p**2 for x in range(stages + 1)])


def test_a_long_path_in_a_dense_matrix_keeps_its_digits():
    size = 3000
    P = 0.3 * np.eye(size, k=1) + 0.31 * np.eye(size, k=-1)
    np.fill_diagonal(P, 1 - P.sum(1))
    ratio = Fraction(0.31) / Fraction(0.3)
    assert_same(Chain(P).committor(0, size - 1)[1], (ratio - 1) / (ratio ** (size - 1) - 1), 1e-14)


def test_passage_times_have_logarithms():
    assert_same(Chain.from_log([[0, -800], [-900, 0]]).passage_times().log10[1, 0], 900 / math.log(10))


@pytest.mark.parametrize(("up", "down"), [(43, 5), (35, 1), (29, 9), (39, 7)])
def test_variance_along_a_long_dense_path(up, down):
    size, u, d = 300, Fraction(up, 67), Fraction(down, 67)
    moves = [(x, x + 1, u) for x in range(size - 1)] + [(x, x - 1, d) for x in range(1, size)]
    chain = build(completed(size, moves), "exact sparse")
    floats = Chain(chain.to_float().matrix.toarray())
    assert_all_same(floats.hitting_variances(size - 1), chain.hitting_variances(size - 1).values())
