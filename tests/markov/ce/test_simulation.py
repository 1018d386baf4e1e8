import json
import math
from fractions import Fraction

import networkx
import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings

from markov.ce import AntColony, CrossEntropy, Estimate, LeadingOnes, MaxCut, OneMax, Tour
from markov.ce.simulation.confidence import bound_on_mean
from tests.markov.ce.models import CASES, model, models, roads
from trees.common.errors import InputError, TooLargeError

SURE = 1 - 1e-6


def assert_agrees(ce, steps, runs=20_000):
    found = ce.simulate(steps, runs, confidence=SURE)
    for estimate, value in zip(found.hitting_cdf, ce.hitting_cdf(steps, floats=True), strict=True):
        assert value in estimate
    mean = np.array([list(row.values()) for row in ce.mean_density(steps, floats=True)])
    assert (abs(found.mean_density[steps] - mean) <= 5 * np.sqrt(mean * (1 - mean) / runs) + 1e-9).all()


@settings(max_examples=30)
@given(models())
def test_the_simulator_agrees_with_the_exact_laws(ce):
    assert_agrees(ce, 2, runs=10_000)


@pytest.mark.parametrize(
    "problem",
    [
        LeadingOnes(3),
        OneMax(3),
        MaxCut(networkx.Graph([(0, 1, {"weight": 0.3}), (1, 2, {"weight": 1e-30}), (0, 2)])),
        Tour([[0, 1, 2, 4], [3, 0, 5, 2], [2, 1, 0, 3], [6, 4, 1, 0]]),
    ],
)
def test_the_ready_problems_agree_with_their_exact_laws(problem):
    assert_agrees(CrossEntropy(problem, 5, 3, "2/3"), 2)


@pytest.mark.parametrize("name", ["onemax_L2", "atsp4", "no_adjacent_ones"])
def test_the_limits_agree_with_the_proven_intervals(name):
    found, proven = model(name).simulate(250, 4000, confidence=SURE), CASES[name]["enclosures"]
    assert found.unsettled == 0
    pairs = [(found.freeze_probabilities[s], ends) for s, ends in proven["freeze"].items()]
    for estimate, (lower, upper) in [*pairs, (found.reach_probability, proven["P_tau_finite"])]:
        assert estimate.lower <= Fraction(upper)
        assert Fraction(lower) <= estimate.upper


@pytest.mark.parametrize(
    "ce", [model("atsp4", smoothing=1, elite=2), AntColony(roads(), 3, 1, target="t", pheromone="shared")]
)
def test_freezing_and_dead_ends_agree_with_the_finite_chain(ce):
    found, ends = ce.simulate(60, 10_000, confidence=SURE, paths=10_000), ce.absorption()
    assert ends.dead_end in found.dead_end
    assert all(value in found.freeze_probabilities[s] for s, value in ends.items())
    assert np.isnan(found.paths[:, -1, 0, 0]).mean() == found.dead_end.value


def test_unsettled_runs_widen_the_limits():
    found = model("onemax_L2").simulate(2)
    assert found.unsettled == found.runs
    assert 0.895191 in found.reach_probability
    assert found.freeze_probabilities["11"].upper == 1
    with pytest.raises(InputError, match="constant rate"):
        model("onemax_L1_harmonic").simulate(2).freeze_probabilities  # noqa: B018


def test_the_runtime_with_a_margin():
    ce = model("umda_onemax_L2", margin="1/4")
    assert ce.chain().hitting_time().mean in ce.simulate(60, 4000, confidence=SURE).runtime
    with pytest.raises(InputError, match="all sample an optimum"):
        ce.simulate(0).runtime  # noqa: B018


@pytest.mark.parametrize("length", [30, 100])
def test_theorem_2_solves_leading_ones_within_l_steps(length):
    samples = math.ceil(length**2.5)
    ce = CrossEntropy(LeadingOnes(length), samples, samples * 35 // 1000, "1/2")
    assert ce.simulate(length - 1, 100).hitting_cdf[length - 1].lower > 0.95


def test_the_shortcut_for_leading_ones_equals_drawing_every_bit():
    times = [
        CrossEntropy(LeadingOnes(30), 60, 6, "1/2", weight=weight).simulate(40, 300, confidence=0.999)
        for weight in (None, 1)
    ]
    assert np.abs(times[0].mean_density - times[1].mean_density).max() < 0.15
    assert all(a.lower <= b.upper and b.lower <= a.upper for a, b in zip(*(t.hitting_cdf for t in times), strict=True))


def test_large_problems_are_not_listed():
    assert CrossEntropy(OneMax(60), 100, 20, "1/2").simulate(40, 20).hitting_cdf[40].value > 0.8
    ring = [[min(abs(i - j), 12 - abs(i - j)) for j in range(12)] for i in range(12)]
    assert CrossEntropy(Tour(ring, optimum=12), 60, 6, "1/2").simulate(25, 10).hitting_cdf[25].value > 0.5
    graph = networkx.from_numpy_array(np.array(ring))
    assert (
        AntColony(graph, 30, "1/2", elite=3, pheromone="shared", optimum=12).simulate(15, 10).hitting_cdf[15].value
        > 0.5
    )
    with pytest.raises(TooLargeError, match="optimum="):
        CrossEntropy(Tour(ring), 60, 6, "1/2").simulate(5)
    with pytest.raises(InputError, match="a solution costs"):
        CrossEntropy(lambda s: s.count("0"), 9, 1, 1, alphabet="01", length=40, optimum=30).simulate(1)


@pytest.mark.parametrize("rounding", [1 - 4e-16, 1 + 4e-16])
def test_a_float_optimum_need_not_match_to_the_last_bit(rounding):
    points = np.exp(2j * np.pi * np.arange(11) / 11)
    tour = Tour(abs(points[:, None] - points), optimum=22 * math.sin(math.pi / 11) * rounding)
    assert CrossEntropy(tour, 60, 6, 0.5).simulate(20, 10).hitting_cdf[20].value > 0.5


def test_a_long_run_meets_no_false_dead_end():
    ce = model("atsp4", smoothing="1 - 1/(t+1)^100", elite=2)
    assert ce.simulate(30, 500).dead_end.value == 0


def test_the_seed_fixes_the_result():
    ce = model("ternary_L2")
    first, again, other = ce.simulate(5, seed=1), ce.simulate(5, seed=1), ce.simulate(5, seed=2)
    assert json.dumps(first.to_dict()) == json.dumps(again.to_dict())
    assert not np.array_equal(first.hitting_times, other.hitting_times)
    assert first.paths.shape == (10, 6, 2, 3)
    assert not first.paths.flags.writeable
    assert "95% confidence" in first.to_text()


@pytest.mark.parametrize(("steps", "runs"), [(10**12, 1), (1, 10**12), (10**6, 10**6)])
def test_too_much_is_refused(steps, runs):
    with pytest.raises(TooLargeError):
        model("onemax_L2").simulate(steps, runs)


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ((1.0, 0.996317916103, 1.0), (1.0, 0.99631, 1.0)),
        ((0.0, 0.0, 0.003682083897), (0.0, 0.0, 0.00369)),
        ((0.5, 0.49999999876543, 0.50000000123457), (0.5, 0.49999999876, 0.50000000124)),
        ((12.5, 11.23456789, math.inf), (12.5, 11.2, math.inf)),
        ((-2.0, -math.inf, -1.87654), (-2.0, -math.inf, -1.876)),
        ((math.inf,) * 3, (math.inf,) * 3),
    ],
)
def test_tables_round_the_limits_of_an_estimate_outwards(cells, shown):
    estimate = Estimate(*cells)
    assert estimate.tables()[0].rows[0][1:] == shown
    assert estimate.cells() == cells


def test_json_keeps_every_digit_of_the_limits():
    frozen = CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").simulate(100, runs=50).freeze_probabilities
    assert frozen.to_dict()["tables"][0]["rows"][0] == ["0", *frozen["0"].cells()]
    assert frozen.tables()[0].rows[0] == ("0", *frozen["0"].rounded())


def test_runs_that_all_hit_at_once_do_not_prove_a_runtime_of_zero():
    runtime = CrossEntropy(OneMax(4), 100, 10, 1, margin="1/4").simulate(4, seed=57).runtime
    assert runtime.value == 0
    assert (15 / 16) ** 100 < runtime.upper < 0.1


@pytest.mark.parametrize(("samples", "margin", "runs"), [(10, "1/100", 1000), (3, "1/20", 5), (1, "1/3", 30)])
def test_the_runtime_is_covered_under_a_heavy_tail(samples, margin, runs):
    ce = CrossEntropy(OneMax(1), samples, 1, 1, margin=margin)
    truth = Fraction(1, 2**samples) / (1 - (1 - Fraction(margin)) ** samples)
    assert sum(truth in ce.simulate(150, runs, seed, paths=0).runtime for seed in range(40)) >= 38


def test_the_runtime_is_covered_under_constraints():
    ce = model("no_adjacent_ones", smoothing=1, margin="1/4")
    runtime = ce.simulate(400, 500).runtime
    assert runtime.lower <= ce.chain().hitting_time().mean <= runtime.upper < math.inf


def test_without_a_margin_lucky_runs_give_no_finite_runtime():
    assert CrossEntropy(OneMax(1), 30, 1, "1/2").simulate(3, 20).runtime.cells() == (math.inf,) * 3
    assert CrossEntropy(OneMax(1), 30, 1, "1/(t+1)").simulate(3, 20).runtime.upper == math.inf


@pytest.mark.parametrize("chance", [0.002, 0.03, 0.5])
def test_the_bounds_on_a_mean_fail_no_more_often_than_they_say(chance):
    runs, tail = 60, 0.05
    samples = [np.repeat([10.0, 0.0], [count, runs - count]) for count in range(runs + 1)]
    law = scipy.stats.binom.pmf(range(runs + 1), runs, chance)
    assert law @ [bound_on_mean(values, 0, tail) > 10 * chance for values in samples] <= tail
    assert law @ [bound_on_mean(values, 10, tail) < 10 * chance for values in samples] <= tail


def test_a_solution_that_is_listed_because_it_occurred_is_not_thought_likely():
    frozen = CrossEntropy(OneMax(30), 1, 1, 1).simulate(3, 200).freeze_probabilities
    assert len(frozen) == 200
    assert all(2**-30 in estimate for estimate in frozen.values())


def test_unsettled_runs_may_still_meet_a_dead_end():
    ce = model("atsp4", smoothing=1, elite=2)
    assert ce.absorption().dead_end in ce.simulate(0).freeze_probabilities.dead_end


def test_a_subclass_of_leading_ones_is_taken_by_its_own_scores():
    class LeadingZeros(LeadingOnes):
        def scores(self, words):
            return super().scores(1 - words)

    ce = CrossEntropy(LeadingZeros(3), 4, 1, "1/2", {"0": "1/4", "1": "3/4"})
    assert ce.hitting_cdf(1)[1] in ce.simulate(1, confidence=SURE).hitting_cdf[1]
    verdict = CrossEntropy(LeadingZeros(2), 4, 1, 1).verify()
    assert not any("LeadingOnes" in finding for finding in verdict.findings)
