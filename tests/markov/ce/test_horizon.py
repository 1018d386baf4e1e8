import json
import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given, settings

from markov.ce import DEAD_END, CrossEntropy, LeadingOnes, OneMax, Theorem6Schedule
from tests.markov.ce.models import CASES, brute_horizon, model, models
from tests.reference import assert_close
from trees.common.errors import TooLargeError


def fractions(rows):
    return [{symbol: Fraction(p) for symbol, p in row.items()} for row in rows]


@pytest.mark.parametrize("name", CASES)
def test_the_reference_values(name):
    ce, exact = model(name), CASES[name]["exact"]
    cdf = ce.hitting_cdf(3)
    assert cdf == list(map(Fraction, exact["tau_cdf"]))
    assert all(type(value) is Fraction for value in cdf)
    assert ce.mean_density(2) == fractions(exact["mean_Pi_2"])
    assert sorted(ce.optima) == sorted(CASES[name]["optima"])
    assert dict(ce.density_law(1)) == {
        tuple(tuple(row[a] for a in ce.alphabet) for row in fractions(atom["density"])): Fraction(atom["prob"])
        for atom in exact["law_Pi_1"]
    }


@settings(max_examples=25)
@given(models())
def test_two_steps_equal_brute_force(ce):
    horizon = 2 if len(ce.step_law().outcomes) <= 6 else 1
    cdf, dead, law = brute_horizon(ce, horizon)
    found = ce.hitting_cdf(horizon)
    assert (found, list(found.dead_end)) == (cdf, dead)
    assert dict(ce.density_law(horizon)) == {density or DEAD_END: mass for density, mass in law.items()}
    mean, lost = ce.mean_density(horizon), law.pop(None, 0)
    assert mean.dead_end == lost
    for i, row in enumerate(mean):
        assert list(row.values()) == [sum(p[i][a] * mass for p, mass in law.items()) for a in range(len(row))]
    rounded = [*ce.hitting_cdf(horizon, floats=True), *ce.mean_density(horizon, floats=True)[0].values()]
    for value, expected in zip(rounded, [*cdf, *mean[0].values()], strict=True):
        assert_close(value, expected)


def test_dead_ends_are_reported_and_not_renormalised():
    ce = model("atsp4", smoothing=1, elite=2)
    cdf, dead, law = brute_horizon(ce, 2)
    found = ce.hitting_cdf(2)
    assert (found, list(found.dead_end)) == (cdf, dead)
    assert dead[-1] > 0
    assert ce.density_law(2)[DEAD_END] == ce.density_law(2).dead_end == law[None]
    assert sum(ce.mean_density(2)[0].values()) == 1 - law[None]
    for result in (found, ce.density_law(2), ce.mean_density(2)):
        assert "dead end" in result.to_text()
        assert "dead end" in json.dumps(result.to_dict())


def test_fifty_samples_are_routine():
    ce = CrossEntropy(LeadingOnes(4), 50, 5, "1/2")
    law, cdf = ce.density_law(1), ce.hitting_cdf(1)
    assert cdf[0] == 1 - Fraction(15, 16) ** 50 < cdf[1] < 1
    assert [row["1"] for row in ce.mean_density(1)] == [law.expectation(lambda p, i=i: p[i][1]) for i in range(4)]
    assert_close(ce.hitting_cdf(1, floats=True)[1], cdf[1])


def test_an_irrational_rate_gives_formulas():
    ce = CrossEntropy(OneMax(1), 2, 1, 1 / sympy.sqrt(sympy.Symbol("t", real=True) + 1))
    zero, miss = sympy.S.Half, 1
    for t, value in enumerate(ce.hitting_cdf(4)):
        miss *= zero**2
        zero += (1 - zero) / sympy.sqrt(t + 2)
        assert sympy.expand(1 - miss - value) == 0
    assert type(ce.hitting_cdf(4)[0]) is Fraction
    assert ce.mean_density(1)[0]["1"] == sympy.S.Half + sympy.sqrt(2) / 8


@pytest.mark.parametrize("rate", ["1/((t+1)*log(t+1))", "1/sqrt(2)", "1/sqrt(t)", Theorem6Schedule("1/2", 2)])
def test_the_formulas_agree_with_the_floats(rate):
    ce = model("leadingones_L2", smoothing=rate, samples=2, elite=2, weight="1/(1+f)")
    law, mean = ce.density_law(2), ce.mean_density(2)
    assert ce.hitting_cdf(2).exact
    assert mean.exact
    assert_close(float(ce.hitting_cdf(2)[2]), ce.hitting_cdf(2, floats=True)[2])
    assert_close(float(mean[1]["1"]), ce.mean_density(2, floats=True)[1]["1"])
    assert sympy.expand(sum(mass * density[1][1] for density, mass in law.items()) - mean[1]["1"]) == 0


def test_an_irrational_rate_gives_labelled_floats_where_formulas_are_impractical():
    cdf = CrossEntropy(OneMax(1), 2, 1, 1 / sympy.sqrt(sympy.Symbol("t") + 1)).hitting_cdf(12)
    zero, miss = 0.5, 1.0
    for t, value in enumerate(cdf):
        miss *= zero**2
        zero += (1 - zero) / math.sqrt(t + 2)
        assert type(value) is float
        assert_close(value, 1 - miss)
    assert "irrational" in cdf.to_text()


def test_floats_give_floats_that_keep_tiny_masses():
    law = CrossEntropy(OneMax(1), 2000, 1, 0.5).density_law(1)
    assert law[(0.25, 0.75),] == pytest.approx(1, rel=1e-12)
    assert law.precise(((0.75, 0.25),)) / mpmath.mpf(2) ** -2000 == pytest.approx(1, rel=1e-12)
    rare = CrossEntropy(OneMax(2), 3, 1, 0.5, start={"0": 1.0, "1": 1e-100}).hitting_cdf(1)
    assert_close(rare[0], 3e-200)


def test_equal_densities_merge_so_the_harmonic_schedule_goes_far():
    law = model("onemax_L1", smoothing="1/(t+1)").density_law(30)
    assert (len(law), sum(law.values())) == (31, 1)


def test_a_run_can_be_sure_to_have_stopped():
    ce = CrossEntropy(OneMax(1), 1, 1, 1)
    assert ce.hitting_cdf(5) == [Fraction(1, 2)] * 6
    assert ce.hitting_cdf(0)[:1] == [Fraction(1, 2)]
    assert ce.mean_density(0) == [{"0": Fraction(1, 2), "1": Fraction(1, 2)}]


@pytest.mark.parametrize(
    "call",
    [
        lambda: model("onemax_L2").hitting_cdf(60),
        lambda: model("onemax_L2").hitting_cdf(10**9),
        lambda: model("onemax_L1", smoothing="1/(t+2)^2").density_law(40, floats=True),
        lambda: CrossEntropy(OneMax(4), 50, 5, "1/2").hitting_cdf(6),
        lambda: CrossEntropy(OneMax(4), 50, 5, "1/2").hitting_cdf(4),
        lambda: model("onemax_L1", smoothing=2 ** -(2 ** sympy.Symbol("t"))).hitting_cdf(200),
        lambda: CrossEntropy(OneMax(2), 10**6, 5, "1/2").mean_density(1),
        lambda: CrossEntropy(OneMax(2), 10**6, 5, 0.5).mean_density(1),
        lambda: model("onemax_L1").hitting_cdf(10_000),
        lambda: CrossEntropy(OneMax(2), 10**30, 5, 0.5).hitting_cdf(0),
        lambda: CrossEntropy(OneMax(10), 50, 20, "1/2").hitting_cdf(1),
        lambda: CrossEntropy(OneMax(30), 50, 5, "1/2").hitting_cdf(1),
    ],
)
def test_too_much_is_refused(call):
    with pytest.raises(TooLargeError):
        call()
