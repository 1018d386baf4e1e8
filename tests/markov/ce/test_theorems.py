"""The verdict on a whole model, the lemmas, and Theorems 1c and 2."""

import json
from fractions import Fraction
from functools import cache
from itertools import pairwise

import mpmath
import networkx
import pytest

from markov.ce import AntColony, CrossEntropy, Estimate, LeadingOnes, OneMax, Theorem6Schedule
from markov.ce.certified import Interval
from markov.ce.theorems import check_theorem2, kappa, lemma_bounds, lemmas, miss_probabilities, reach_bound, truth
from markov.ce.theorems.lemmas import Comparison
from tests.markov.ce.models import model
from trees.common.errors import InputError


@cache
def verdict_of(name):
    return model(name).verify()


def answers(verdict, name):
    return verdict.checks[name].hypothesis.holds, verdict.checks[name].conclusion.holds


def test_a_constant_rate():
    verdict = verdict_of("onemax_L2")
    assert not verdict.contradicted
    assert verdict.reaches is False
    for name in "Theorem 1b", "Theorem 1c", "Theorem 5a", "Theorem 5b", "Theorem 5c", "Lemma 7", "Lemma 10":
        assert answers(verdict, name) == (True, True)
    assert answers(verdict, "Theorem 1a") == answers(verdict, "Theorem 5d") == (False, False)
    assert "[0.104808, 0.104809]" in verdict.summary()[1]
    assert all(row.probability.upper < verdict.trend.rows[0].probability.lower for row in verdict.trend.rows[1:])


def test_a_verdict_exports():
    verdict = verdict_of("onemax_L2")
    data = json.loads(json.dumps(verdict.to_dict()))
    assert data["contradicted"] is False
    assert data["checks"]["Theorem 1b"]["hypothesis"]["holds"] is True
    assert Fraction(data["reach"]["lower"]) == verdict.reach.lower
    assert all("toprule" in verdict.to_latex(table=table) for table in range(len(verdict.tables())))


def test_a_conclusion_is_never_taken_from_the_paper():
    verdict = CrossEntropy(OneMax(2), 3, 1, "1/(2*t+2)").verify()
    assert verdict.schedule.reach
    assert verdict.reaches is True
    assert answers(verdict, "Theorem 1a") == (True, None)
    assert answers(verdict, "Lemma 10") == (True, True)


def test_theorem_5b_needs_a_single_optimum():
    verdict = CrossEntropy({"a": 0, "b": 0, "c": 1}, 1, 1, "9/10").verify()
    assert answers(verdict, "Theorem 5b") == (False, True)


def test_theorem_6_needs_the_unrestricted_case():
    schedule = Theorem6Schedule("1/2", 3)
    assert answers(CrossEntropy(OneMax(3), 2, 1, schedule).verify(), "Theorem 6") == (True, True)
    assert answers(model("no_adjacent_ones", smoothing=schedule).verify(), "Theorem 6") == (False, True)


OUTSIDE = {
    "a rate of 1": lambda: model("umda_onemax_L2"),
    "a margin": lambda: CrossEntropy(OneMax(2), 2, 1, "1/2", margin="1/10"),
    "shared pheromone": lambda: AntColony(networkx.cycle_graph(3), 1, "9/10", target=1, pheromone="shared"),
}


@pytest.mark.parametrize("kind", OUTSIDE)
def test_a_model_outside_the_paper_contradicts_nothing(kind):
    verdict = OUTSIDE[kind]().verify()
    assert not any(check.hypothesis or check.covered for check in verdict.checks.values())
    assert kind in verdict.checks["Theorem 1b"].hypothesis.reason
    assert verdict.checks["Theorem 1b"].conclusion.holds == (kind != "a margin")
    assert verdict.schedule.samples.holds is None


def test_a_false_conclusion_would_be_reported(monkeypatch):
    monkeypatch.setattr(truth, "reach_within", lambda *_, **__: Interval(1, 1))
    verdict = model("onemax_L1").verify()
    assert verdict.contradicted
    assert "contradicts Theorem 1b and Theorem 1c" in verdict.summary()[0]


def test_a_false_lemma_would_be_reported(monkeypatch):
    monkeypatch.setattr(lemmas._Runs, "_h", lambda _, x: x)
    rows = lemma_bounds(model("atsp4"), reach=Interval("0.8", "0.9")).comparisons
    assert [row.lemma for row in rows if row.holds is False] == ["9a"]
    assert Comparison("10a", "", Interval(0, "1/2"), Interval("1/3", 1), None).holds is None


@pytest.mark.parametrize("name", ["atsp4", "ternary_L2", "onemax_L1", "onemax_L1_harmonic"])
def test_the_lemmas_hold(name):
    rows = lemma_bounds(model(name), horizon=6).comparisons
    assert [row.lemma for row in rows] == ["7b", "7c", "8", "9a", "9b", "10a", "10b", "11a", "11b", "11c", "11d"]
    assert all(row.holds for row in rows)


@pytest.mark.parametrize("rho", ["1e-50", "1 - 1e-50"])
def test_the_lemmas_survive_an_extreme_rate(rho):
    ce = model("onemax_L1", smoothing=rho)
    assert False not in [row.holds for row in lemma_bounds(ce).comparisons]
    assert ce.reach_probability().lower >= reach_bound(ce).lower > 0


def test_lemma_10_on_the_tour():
    """The best tour has p_0(s) c(s) = (1/27)(4/7)(5/7). The weights run from 1/7 to 1, and Q(DCB) is 4/35 at first."""
    ce = model("atsp4")
    with mpmath.workdps(60):
        reach = 1 - mpmath.qp(mpmath.mpf(20) / (27 * 49), 0.125) ** 2
        factors = mpmath.fprod(1 - x / (x + (1 - x) / 7) for x in (mpmath.mpf(2) ** -t for t in range(1, 250)))
        stay = (mpmath.mpf(4) / 35) ** 2 * factors**6
        assert Fraction(str(reach)) in reach_bound(ce)
        assert Fraction(str(stay)) in lemma_bounds(ce, reach=Interval("0.8", "0.9")).comparisons[6].lower
    assert round(float(reach), 2) == 0.03


def test_theorem_1c():
    ce = model("onemax_L2")
    for table in miss_probabilities(ce, samples=[1, 3, 9]), miss_probabilities(ce, rates=["9/10", "1/2", "1/5"]):
        assert all(first.probability.lower > second.probability.upper for first, second in pairwise(table.rows))
        assert all(0 < row.probability.lower <= row.probability.upper < row.bound.lower for row in table.rows)
        assert table.rows[1].probability.overlaps(ce.reach_probability().complement())


@pytest.mark.parametrize("rho", ["1/2", "1/10", "1/100", "999/1000", "1"])
def test_kappa(rho):
    with mpmath.workdps(90):
        rest = 1 - mpmath.mpmathify(rho)
        expected = Fraction(str(mpmath.fprod(1 - rest**m for m in range(1, 20_000)) / (3 * mpmath.e)))
    assert expected in kappa(rho)
    assert kappa(rho).width < expected / 10**30


def test_theorem_2_up_to_thirty_bits():
    table = check_theorem2("1/2", [3, 4, 9, 30], runs=200)
    assert table.hypothesis
    assert [row[:3] for row in table.rows] == [(3, 16, 0), (4, 32, 1), (9, 243, 8), (30, 4930, 172)]
    assert table.rows[0].probability is None
    assert "is 0 for L = 3," in table.summary()[1]
    assert isinstance(table.rows[1].probability, Fraction)
    assert table.rows[1].probability in CrossEntropy(LeadingOnes(4), 32, 1, "1/2").simulate(3).hitting_cdf[3]
    assert isinstance(table.rows[2].probability, Estimate)
    assert table.rows[2].probability.lower > 0.95
    assert isinstance(table.rows[3].probability, Interval)
    assert 1 - table.rows[3].probability.lower < 1e-20
    assert json.loads(json.dumps(table.to_dict()))["rows"][3]["elite"] == 172


def test_theorem_2_keeps_its_hypothesis_apart():
    assert [row.elite for row in check_theorem2("1/10", [5, 30]).rows] == [0, 0]
    table = check_theorem2("1/2", [2], beta="1/3")
    assert not table.hypothesis
    assert table.rows[0].probability == CrossEntropy(LeadingOnes(2), 6, 2, "1/2").hitting_cdf(1)[1]


def test_theorem_2_in_a_verdict():
    assert answers(CrossEntropy(LeadingOnes(20), 1000, 30, "1/2").verify(), "Theorem 2") == (True, None)
    assert answers(CrossEntropy(LeadingOnes(20), 1000, 40, "1/2").verify(), "Theorem 2") == (False, None)
    assert "makes N_b 0" in verdict_of("leadingones_L2").checks["Theorem 2"].hypothesis.reason


@pytest.mark.parametrize(
    "arguments", [{"rho": "1/(t+1)"}, {"epsilon": 0}, {"beta": 2}, {"lengths": 5}, {"lengths": [0]}, {"runs": 0}]
)
def test_bad_arguments_of_theorem_2_are_refused(arguments):
    with pytest.raises(InputError):
        check_theorem2(**{"rho": "1/2", "lengths": [2]} | arguments)


def test_lemma_11_holds_under_constraints_but_for_its_misprint():
    found = lemma_bounds(model("atsp4"))
    rows = {row.lemma: row.holds for row in found.comparisons}
    assert [rows[part] for part in ("9b", "11a", "11b", "11c", "11d")] == [True] * 5
    assert found.misprint.value < found.misprint.lower
    assert "(V.35)" in found.tables()[0].notes[-1]
    assert lemma_bounds(model("onemax_L2")).misprint is None


def test_the_table_says_why_lemmas_12_and_13_are_not_computed():
    verdict = CrossEntropy(OneMax(1), 2, 1, "alternate(1/2, 1/(t+1)^2)").verify()
    assert [verdict.checks[f"Lemma {number}"].hypothesis.holds for number in (12, 13)] == [False, True]
    assert "No finite computation" in verdict.tables()[0].notes[-1]
