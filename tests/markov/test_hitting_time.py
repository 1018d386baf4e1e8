"""`Chain.hitting_time` against sums over the law, closed forms and rationals."""

import json
import math
from fractions import Fraction as F
from functools import partial

import mpmath
import numpy as np
import pytest
import sympy
from scipy.sparse import csr_array

from markov import Chain
from markov.elimination.accuracy import report_elimination
from tests.markov.chains import near, random_case
from trees.common.errors import AccuracyError, InputError, TooLargeError


def arrivals(P, start, targets, steps):
    """P(T = t) for t = 0..steps, from the definition."""
    law, found = list(start), []
    for _ in range(steps + 1):
        found.append(sum(law[x] for x in targets))
        law = [sum(law[x] * P[x][y] for x in range(len(P)) if x not in targets) for y in range(len(P))]
    return found


@pytest.mark.parametrize("seed", range(40))
def test_every_part_agrees_with_the_definition(seed):
    P, start, targets = random_case(seed)
    pmf = np.array(arrivals(np.array(P, dtype=float), map(float, start), targets, 2500), dtype=float)
    cdf, t = np.cumsum(arrivals(P, start, targets, 150)), np.arange(2501)
    for chain in Chain(P), Chain(P).to_float(), Chain(csr_array(np.array(P, dtype=float))):
        T = chain.hitting_time(targets, start)
        assert float(T.probability) == near(pmf.sum())
        assert float(T.probability + T.miss) == near(1)
        assert T.conditional_mean == (near(pmf @ t / pmf.sum()) if pmf.any() else None)
        assert T.mean == (math.inf if T.miss else T.conditional_mean)
        assert T.variance == (math.inf if T.miss else near(pmf @ (t - pmf @ t) ** 2))
        assert list(T.cdf(40).values()) == [value if chain.exact else near(value) for value in cdf[:41]]
        levels = [F(1, 100), F(1, 4), F(1, 2), F(9, 10), *(value for value in cdf[:3] if 0 < value < 1)]
        assert T.quantiles(levels) == tuple(next(iter(np.flatnonzero(cdf >= q)), math.inf) for q in levels)


def test_the_start_adds_to_the_variance():
    chain = Chain([[0, 1, 0], [0, 0, 1], [0, 0, 1]])
    assert set(chain.hitting_variances({2}).values()) == {0}
    assert chain.hitting_time({2}, "uniform").variance == F(2, 3)


@pytest.mark.parametrize("rare", [F(1, 10**30), F(1, 10**8), F(0)])
def test_the_variance_of_a_nearly_certain_time_does_not_cancel(rare):
    line = Chain.explore(0, lambda x: {min(x + 1, 50): 1})
    assert line.to_float().hitting_time({50}, {0: 1 - rare, 1: rare}).variance == near(rare * (1 - rare))


def test_two_ways_of_one_length_do_not_cancel():
    e = F(1, 10**20)
    chain = Chain([[e, 0, 1 - e], [0, 3 * e, 1 - 3 * e], [0, 0, 1]])
    assert chain.to_float().hitting_time({2}, {0, 1}).variance == near(chain.hitting_time({2}, {0, 1}).variance)


def geometric_quantile(p, q):
    with mpmath.workdps(600):
        return int(mpmath.ceil(mpmath.log1p(-mpmath.mpmathify(q)) / mpmath.log1p(-mpmath.mpmathify(p))))


@pytest.mark.parametrize("digits", [2, 6, 10, 13, 16, 40, 230])
@pytest.mark.parametrize("q", [F(1, 10**30), F(1, 2), 1 - F(1, 10**30)])
def test_quantiles_of_a_geometric_time(digits, q):
    p = F(3, 10**digits)
    chain, expected = Chain([[1 - p, p], [0, 1]]), geometric_quantile(p, q)
    assert chain.hitting_time({1}, 0).quantile(q) == expected
    assert chain.to_float().hitting_time({1}, 0).quantile(q) == near(expected, 1e-11)


def test_beyond_the_float_range():
    T = Chain.from_log([[0, -2000], [-math.inf, 0]]).hitting_time({1}, 0)
    assert T.quantile(0.5) / T.mean == near(math.log(2))
    assert T.variance / T.mean**2 == near(1)


def test_a_trap_that_may_be_missed_or_left_the_wrong_way():
    e = F(1, 10**40)
    moves = {"start": {"goal": "1/4", "trap": "3/4"}, "trap": {"trap": "1/2", "side": "1/2"}, "goal": {"goal": 1}}
    chain = Chain(moves | {"side": {"trap": 1 - 3 * e, "goal": 2 * e, "lost": e}, "lost": {"lost": 1}})
    T, levels = chain.hitting_time({"goal"}, "start"), [0.25, 0.3, 0.5, 0.7, 0.75, 0.8]
    assert T.quantile(0.5) == near(math.log(2) / e)
    found = chain.to_float().hitting_time({"goal"}, "start").quantiles(levels)
    assert found == tuple(near(t, 1e-11) for t in T.quantiles(levels))
    assert found[0] == 1
    assert found[4] == math.inf


def test_two_traps_in_a_row():
    T = Chain([[1.0, 1e-230, 0], [0, 1.0, 1e-230], [0, 0, 1]]).hitting_time({2}, 0)
    assert T.quantile(0.5) == near(1e230 * mpmath.findroot(lambda s: (1 + s) * mpmath.exp(-s) - 0.5, 1.7))


def test_a_large_chain_has_its_quantile_at_once_or_is_refused():
    def ring(traps):
        def step(x):
            if x in traps:
                return {x: 1.0, x + 1: 1e-230}
            return {x: 0.5, min(x + 1, 5000): 0.25, max(x - 1, max(t for t in traps if t < x) + 1): 0.25}

        return Chain.explore(0, lambda x: step(x).items() if x < 4999 and x - 1 not in traps else {min(x + 1, 5000): 1})

    assert ring([0]).hitting_time({5000}, 0).quantile(0.5) == near(1e230 * math.log(2))
    with pytest.raises(TooLargeError, match="quantile"):
        ring([0, 100]).hitting_time({5000}, 0).quantile(0.5)


def test_a_level_that_floats_cannot_place_is_refused():
    chain = Chain([["1/2", 0, "1/2"], [0, 1 - F(1, 10**30), F(1, 10**30)], [0, 0, 1]])
    assert chain.hitting_time({2}, {0, 1}).quantile(0.5) == 94
    with pytest.raises(AccuracyError, match="move the level"):
        chain.to_float().hitting_time({2}, {0, 1}).quantile(0.5)


@pytest.mark.parametrize("floats", [False, True])
def test_another_unit(floats):
    chain = Chain([["3/4", "1/4"], [0, 1]])
    T = (chain.to_float() if floats else chain).hitting_time({1}, "uniform").rescaled(1, 2).rescaled(1, 2)
    assert (T.mean, T.variance, T.quantile(0.9)) == (near(11), near(160), 27)
    law = T.distribution(8)
    assert list(law.pmf.values()) == [0, 0, 0, 1 / 2, 0, 0, 0, 1 / 8, 0]
    assert list(law.cdf.values()) == [0, 0, 0, 1 / 2, 1 / 2, 1 / 2, 1 / 2, 5 / 8, 5 / 8]
    assert law.survival[0] == 1


def test_formulas():
    p = sympy.Symbol("p")
    T = Chain([[1 - p, p], [0, 1]]).hitting_time({1}, 0)
    assert sympy.simplify(T.variance - (1 - p) / p**2) == 0
    assert sympy.expand(T.cdf(2)[2]) == 2 * p - p**2
    with pytest.raises(InputError, match="not formulas"):
        T.quantile(0.5)


def test_it_prints_and_exports():
    T = Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).hitting_time({0}, 1)
    assert "4/3" in repr(T)
    assert json.loads(json.dumps(T.to_dict()))["mean"] == "inf"
    with pytest.raises(InputError, match="strictly between 0 and 1"):
        T.quantile(50)


@pytest.mark.parametrize("unit", [1, 1e-230])
def test_the_variance_of_a_sum_of_many_waits_on_a_full_matrix(unit):
    size = 600
    chances = unit * np.arange(size, 0, -1) / (3 * size)
    P = np.triu(np.full((size + 1, size + 1), 1e-300), 2) + np.diag(chances, 1) + np.diag([*(1 - chances), 1])
    T = Chain(P).hitting_time({size}, 0)
    assert T.variance / sum((1 - p) / p**2 for p in map(mpmath.mpf, chances)) == near(1)
    assert unit < 1 or T.notes == ("Floats, accurate in every entry.",)


@pytest.mark.parametrize("traps", [1, 2])
def test_a_rare_trap_does_not_put_the_median_out_of_reach(traps):
    size = 3000
    moves = {x: {x: 0.5, x + 1: 0.5} for x in range(size)} | {size: {size: 1}}
    moves |= {-k: {-k: 1.0, 0: 1e-230} for k in range(1, traps + 1)}
    start = {size - 1: 0.75} | {-k: 0.25 / traps for k in range(1, traps + 1)}
    assert Chain(moves).hitting_time({size}, start).quantile(0.5) == 2


def test_each_cause_of_rounding_is_noted_once():
    T = Chain([[0, 1.0], [0, 1]]).hitting_time({1}, 0)
    for states in 2500, 2501, 2400:
        T._noted(partial(report_elimination, states))
    [note] = T.notes
    assert "2,501 states" in note
