"""Genetic drift: flat costs, and the time until a frequency is at the border."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from markov.ce import AntColony, CompactGA, CrossEntropy, Flat, LeadingOnes, OneMax
from tests.markov.ce.models import model, roads
from tests.reference import assert_close
from trees.common.errors import InputError, TooLargeError

FLAT = dict.fromkeys(["00", "01", "10", "11"], 7)


@pytest.mark.parametrize("margin", [0, "1/10"])
@pytest.mark.parametrize("rate", [1, "1/2"])
def test_a_flat_cost_is_a_model(rate, margin):
    ce = CrossEntropy(FLAT, 3, 2, rate, {"0": "1/3", "1": "2/3"}, margin=margin)
    assert ce.hitting_cdf(2) == [1, 1, 1]
    assert ce.reach_probability().lower == 1 == ce.discretize(12).reach_probability().value
    assert ce.discretize(12).runtime().upper == 0 == ce.simulate(3).runtime.upper
    if rate == 1:
        assert (ce.runtime().mean, ce.runtime().variance, ce.runtime().quantile("1/2")) == (0, 0, 0)
    if not margin:  # Each frequency is a martingale.
        assert ce.mean_density(2)[0]["1"] == Fraction(2, 3)
        assert Fraction(2, 9) in ce.freeze_probabilities()["01"]
    with pytest.raises(InputError, match="every solution is optimal"):
        ce.verify()


def wright_fisher(size, least=0):
    """The mean time from 1/2 until a count is within `least` of 0 or of the size."""
    counts = np.arange(least + 1, size - least)
    moves = binom.pmf(counts, size, counts[:, None] / size)
    return np.linalg.solve(np.eye(len(counts)) - moves, np.ones(len(counts)))[size // 2 - least - 1]


def test_one_neutral_bit_is_a_wright_fisher_chain():
    assert_close(CrossEntropy(Flat(1), 1000, 1000, 1).fixation_time().mean, wright_fisher(1000), 1e-10)
    expected = wright_fisher(200)
    assert_close(CrossEntropy({"0": 1, "1": 0}, 200, 200, 1).absorption(floats=True).mean_time, expected, 1e-11)
    assert_close(CrossEntropy(Flat(5000), 10**6, 200, 1).fixation_time(77).mean, expected, 1e-11)
    assert_close(CrossEntropy(LeadingOnes(99), 300, 200, 1, subset="random").fixation_time().mean, expected, 1e-11)
    assert_close(CrossEntropy(Flat(9), 200, 200, 1, margin=0.1).fixation_time().mean, wright_fisher(200, 20), 1e-11)
    assert_close(CrossEntropy(Flat(9), 200, 200, 1).fixation_time(border=0.1).mean, wright_fisher(200, 20), 1e-11)


@pytest.mark.parametrize("weight", [None, "1/(1+f)"])
def test_a_neutral_locus_beside_a_selected_one(weight):
    ce = CrossEntropy(lambda s: int(s[0] == "a"), 3, 2, 1, alphabet="abc", length=2, weight=weight)
    for locus in (1, 2):
        expected = ce.chain().hitting_time(lambda density, i=locus - 1: max(density[i]) == 1)
        assert ce.fixation_time(locus).mean == expected.mean
    assert "locus 2" in ce.fixation_time(2).title


def test_a_neutral_bit_of_the_compact_ga_is_a_lazy_walk():
    size = 1000
    visits = (Fraction(min(k, size - k) * size**2, 2 * k * (size - k)) for k in range(1, size))
    assert_close(CompactGA(Flat(50), size).fixation_time(floats=True).mean, sum(visits))


@pytest.mark.parametrize("locus", [2, "any", "all"])
@pytest.mark.parametrize(("margin", "border"), [(0, None), ("1/5", None), ("1/10", "1/5")])
def test_the_simulation_covers_the_exact_time(locus, margin, border):
    ce = CrossEntropy(OneMax(3), 8, 5, 1, margin=margin)
    exact, runs = ce.fixation_time(locus, border), ce.simulate_fixation(60, 3000, locus=locus, border=border)
    assert runs.times.mean() == pytest.approx(float(exact.mean), rel=0.05)
    assert exact.mean in runs.mean
    assert exact.quantile("1/2") in runs.quantile("1/2")
    assert "simulated" in runs.to_text()
    assert json.loads(json.dumps(runs.to_dict()))["undecided"] == 0


def test_freezing_under_smoothing():
    """With one draw a step, T = 1 if the first symbol is drawn for ever."""
    runs = CrossEntropy(Flat(1), 1, 1, "1/2").simulate_fixation(200, 5000)
    assert math.prod(1 - 0.5 ** (t + 1) for t in range(1, 60)) in runs.probability_by(1)
    assert runs.undecided == 0
    early = CrossEntropy(Flat(1), 1, 1, "1/2").simulate_fixation(10)
    assert early.undecided == early.runs
    assert (early.mean.upper, early.quantile("1/2").upper) == (10, math.inf)
    assert "undecided" in early.to_text()


def test_the_first_and_the_last_locus_to_freeze():
    ce = CrossEntropy(Flat(2), 1, 1, "1/2")
    one = math.prod(1 - 0.5 ** (t + 1) for t in range(1, 60))
    assert one**2 in ce.simulate_fixation(200, 5000, locus="all").probability_by(1)
    assert 1 - (1 - one) ** 2 in ce.simulate_fixation(200, 5000, locus="any").probability_by(1)


def test_a_margin_under_smoothing():
    ce = CrossEntropy(Flat(1), 1, 1, "1/2", margin="1/4")
    assert (ce.simulate_fixation(5).times == 1).all()
    changing = CrossEntropy(Flat(1), 1, 1, "1/(t+1)").simulate_fixation(5, 5000, border="1/6")
    assert Fraction(3, 4) in changing.probability_by(2)


def test_a_start_at_the_border_and_a_dead_end():
    ce = CrossEntropy(Flat(1), 4, 4, 1, {"0": "1/10", "1": "9/10"}, margin="1/8")
    assert ce.fixation_time().mean == 0 == ce.simulate_fixation(3).times.max()
    tours = model("atsp4", smoothing=1, elite=2)
    exact, runs = tours.fixation_time("all"), tours.simulate_fixation(200, 20_000, locus="all", confidence=0.999)
    assert (exact.mean, runs.undecided) == (math.inf, 0)
    assert exact.probability in runs.probability_by(200)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ce: ce.fixation_time(0), "from 1 to 2"),
        (lambda ce: ce.fixation_time(3), "from 1 to 2"),
        (lambda ce: ce.fixation_time("some"), "'any' or 'all'"),
        (lambda ce: ce.fixation_time(border="1/2"), "below 1/2"),
        (lambda ce: ce.replace(margin="1/4").fixation_time(border="1/8"), "at least the margin"),
        (lambda ce: ce.replace(smoothing="1/2").fixation_time(), "simulate_fixation"),
        (lambda ce: ce.replace(smoothing="1/t").simulate_fixation(9), "give a border"),
        (lambda ce: ce.simulate_fixation(9).probability_by(10), "only up to"),
        (lambda ce: AntColony(roads(), 2, 1, target="t", pheromone="shared").fixation_time(), "shared"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(CrossEntropy(FLAT, 3, 2, 1))


def test_a_large_elite_is_refused():
    with pytest.raises(TooLargeError, match="8,000 states"):
        CrossEntropy(Flat(1), 10**9, 10**9, 1).fixation_time()
