"""The bounds on P(tau >= L), against exact values, the simulator, and each step of their proof."""

import itertools
import math
from fractions import Fraction

import mpmath
import pytest
from flint import arb

from markov.ce import CrossEntropy, Interval, LeadingOnes
from markov.ce.theorems import check_theorem2, kappa
from markov.ce.theorems.failure import _at_most, _some_step_fails, failure_bound, formula_bound
from markov.ce.theorems.recursion import _binomial, _in_a_mass
from trees.common.balls import precision


@pytest.mark.parametrize("rho", [Fraction(1, 10), Fraction(1, 2), Fraction(1)])
@pytest.mark.parametrize(("length", "samples", "elite"), [(1, 3, 1), (2, 9, 2), (2, 60, 8), (3, 40, 2), (4, 32, 1)])
def test_the_interval_holds_the_exact_value(length, samples, elite, rho):
    exact = 1 - CrossEntropy(LeadingOnes(length), samples, elite, rho).hitting_cdf(length - 1)[length - 1]
    assert exact in failure_bound(length, samples, elite, rho)


@pytest.mark.parametrize(
    ("length", "samples", "elite", "rho"), [(6, 20, 2, 0.5), (10, 60, 3, 0.9), (15, 60, 6, 0.5), (20, 100, 10, 1)]
)
def test_the_bound_is_above_the_simulated_value_where_runs_often_fail(length, samples, elite, rho):
    runs = CrossEntropy(LeadingOnes(length), samples, elite, rho).simulate(length - 1, 2000, paths=0)
    assert 0.02 < 1 - runs.hitting_cdf[length - 1].lower <= failure_bound(length, samples, elite, rho).upper < 0.9


@pytest.mark.parametrize("rho", [Fraction(1, 2), Fraction(1)])
def test_the_formula_alone_is_above_the_exact_value(rho):
    exact = 1 - CrossEntropy(LeadingOnes(2), 70, 20, rho).hitting_cdf(1, floats=True)[1]
    with precision(128):
        powers = [arb(1), arb(float(1 - rho))]
        found = [_some_step_fails(70, 20, arb(float(rho)), powers, arb(floor)) for floor in (0.05, 0.15, 0.25, 0.4)]
    assert exact <= float(min(each.upper() for each in found)) < 0.8


def test_the_recursion_falls_from_the_smallest_lengths_on():
    bounds = [row.failure.upper for row in check_theorem2("1/2", [5, 6, 10, 20], runs=None).rows]
    assert all(bound < most for bound, most in zip(bounds, [3e-3, 3e-4, 1e-6, 1e-14], strict=True))


@pytest.mark.parametrize("chance", [0, 2**-12, 1 / 8, 1 / 2, 511 / 512, 1])
@pytest.mark.parametrize(("trials", "most"), [(1, 1), (7, 7), (300, 40), (300, 300), (2000, 3)])
def test_the_roundings_that_are_counted_cover_each_binomial_mass(trials, most, chance):
    p = Fraction(chance)
    exact = [math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(most)]
    with precision(192):
        found = _binomial(trials, arb(chance), most)
    for mass, true in zip(found, [*exact, 1 - sum(exact)], strict=True):
        assert true <= Fraction(mass) * (1 + Fraction(_in_a_mass(most), 2**52))
    assert found[:-1] == pytest.approx([max(float(true), 1e-150) for true in exact], rel=1e-12, abs=0)
    assert found.sum() < 1 + 1e-11


def test_each_column_of_the_elite_dominates_a_binomial():
    ones = [Fraction(1, 5), Fraction(2, 3), Fraction(1, 4)]
    law = CrossEntropy(LeadingOnes(3), 5, 3, 1, [{"0": 1 - p, "1": p} for p in ones]).density_law(1)
    for (i, p), count in itertools.product(enumerate(ones), range(3)):
        at_most = sum(mass for density, mass in law.items() if 3 * density[i][1] <= count)
        assert at_most <= sum(math.comb(3, k) * p**k * (1 - p) ** (3 - k) for k in range(count + 1))


@pytest.mark.parametrize("count", [0, 1, 5, 9, 10, 30])
def test_the_binomial_tail_is_bounded(count):
    tail = sum(math.comb(40, k) * 3 ** (40 - k) for k in range(count + 1)) / 4**40
    assert tail * (1 - 1e-12) <= float(_at_most(count, 40, arb(0.25)))


def test_the_bound_is_the_least_value_of_its_formula():
    def formula(a):
        chances = [mpmath.fprod(1 - (1 - a) / 2**m for m in range(t + 1)) for t in range(100)]
        x = mpmath.mpf(3499) / 10**5
        entropies = [x * mpmath.log(x / v) + (1 - x) * mpmath.log((1 - x) / (1 - v)) for v in chances[:-1]]
        drift = sum(mpmath.exp(-8 * 3500 * (0.5 - a) ** 2 / t) for t in range(1, 100))
        return drift + sum(mpmath.exp(-(10**5) * each) for each in entropies) + (1 - chances[-1]) ** 10**5

    least = min(formula(mpmath.mpf(k) / 2000) for k in range(230, 260))
    assert 0.8 * least < float(formula_bound(100, 10**5, 3500, Fraction(1, 2))) < 1.5 * least


def test_the_table_falls_up_to_a_thousand_bits_where_the_papers_bound_says_nothing():
    rows = check_theorem2("1/2", [50, 100, 1000], runs=None).rows
    assert rows[0].failure.upper < 1e-38 < rows[0].formula_bound < 1e-5
    assert rows[1].failure.upper < 1e-100 < rows[1].formula_bound < 1e-17
    assert 0 < rows[2].failure.upper < Fraction(1, 10**550)
    assert all(isinstance(row.probability, Interval) and row.papers_bound == 1 for row in rows)


def test_the_papers_bound_is_as_printed():
    (row,) = check_theorem2("1/2", [100], epsilon=2, beta="1/50").rows
    least, beta, e = float(kappa("1/2")), 0.02, math.e
    first, second = (
        math.exp(-((1 - beta / least) ** 2) * least * 1e8 / 2),
        math.exp(-beta * 1e4 / (6 * e) + 1 / (6 * e)),
    )
    assert float(row.papers_bound) == pytest.approx(1 - (1 - first) ** 100 * (1 - second) ** 4950, rel=1e-9)
    assert row.failure.upper < row.papers_bound < 1
    assert check_theorem2("1/2", [8], beta="1/2", runs=None).rows[0].papers_bound is None
