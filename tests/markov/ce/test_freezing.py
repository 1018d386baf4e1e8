"""The bounds on freezing that rest on martingales, against brute force, the certificate and the simulator."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from benchmarks.intervals import compared, random_model
from markov.ce import CrossEntropy, LeadingOnes, OneMax
from markov.ce.certified import limits, reductions, tree
from markov.ce.certified.products import Gates
from markov.ce.certified.selection import Selection, greatest_theta
from markov.ce.simulation import beside
from markov.elimination.effort import Budget
from tests.markov.ce.models import brute_step, model
from trees.common.balls import precision

TWO_PEAKS = {"00": 1, "01": 3, "10": 2, "11": 0}
PUSHED = {
    "OneMax": lambda: CrossEntropy(OneMax(2), 4, 2, "1/3"),
    "LeadingOnes": lambda: CrossEntropy(LeadingOnes(2), 3, 1, "1/4"),
    "two peaks": lambda: CrossEntropy(TWO_PEAKS, 3, 1, "1/4"),
    "weighted": lambda: CrossEntropy(OneMax(2), 3, 3, "1/3", weight="1/(1+f)"),
    "three letters": lambda: CrossEntropy(
        lambda s: s.count("a") + 2 * s.count("c"), 2, 1, "1/3", alphabet="abc", length=2
    ),
}


def searched(ce):
    selection = Selection(ce, Budget("the proof", 10))
    with precision(128):
        *_, lowers = selection.rounds()
    return selection.barriers, lowers


@pytest.mark.parametrize(
    ("cost", "samples", "elite", "rho"),
    [(OneMax(3), 10, 2, "1/10"), (OneMax(4), 10, 3, "1/5"), ({"a": 0, "b": 1, "c": 2}, 4, 2, "1/10")],
)
def test_slow_learning_is_proven_to_freeze_on_the_optimum(cost, samples, elite, rho):
    ce = CrossEntropy(cost, samples, elite, rho)
    freezing = ce.freeze_probabilities(width="1/100")
    assert freezing.met
    assert freezing.sure
    assert freezing[ce.optima[0]].lower > 0.999
    assert freezing[ce.optima[0]].estimate is None


@pytest.mark.parametrize("name", PUSHED)
def test_a_barrier_falls_on_average_inside_its_box(name):
    ce, random = PUSHED[name](), np.random.default_rng(0)
    barriers, _ = searched(ce)
    assert {ce.solutions[barrier.solution] for barrier in barriers} >= set(ce.optima)
    for barrier, _ in itertools.product(barriers, range(5)):
        density = []
        for symbol, side in zip(ce.space.words[barrier.solution], barrier.box, strict=True):
            away = Fraction(side) * Fraction(int(random.choice([1, 20, 60, 99])), 100)
            shares = random.integers(1, 9, len(ce.alphabet) - 1).tolist()
            row = [away * share / sum(shares) for share in shares]
            density.append((*row[:symbol], 1 - away, *row[symbol:]))
        step = brute_step(ce, density)
        points = [density, *(ce.update(density, w, ce.schedule.constant) for w, _ in step)]
        now, *later = barrier.at(np.array(points, dtype=float).reshape(len(points), -1).T)
        assert np.dot(later, list(map(float, step.values()))) <= now


@pytest.mark.parametrize("name", ["OneMax", "LeadingOnes", "two peaks", "weighted"])
def test_barriers_stay_below_the_certificate(name):
    ce = PUSHED[name]()
    truth = [interval.upper for interval in ce.freeze_probabilities("1e-7").values()]
    barriers, lowers = searched(ce)
    *_, sums = itertools.islice(tree.Tree(ce, Gates(ce), False, Budget("the proof", 10), barriers).rounds(), 6)
    assert all(lower <= upper for lower, upper in zip(lowers, truth, strict=True))
    assert all(lower <= upper for (lower, _), upper in zip(sums, truth, strict=True))
    assert sum(lower for lower, _ in sums) > 0.3


def test_theta_is_near_the_greatest_that_holds():
    """With the best of two, v is 1 only if both draws differ. Near y = 1 that needs 2 (1 - e^-theta) >= theta."""
    with precision(128):
        theta = greatest_theta([Fraction(1)], np.array([[0.0], [0.0], [1.0]]))
        assert greatest_theta([Fraction(1)], np.array([[0.0], [0.5], [1.0]])) == 0
    assert theta <= 2 * (1 - math.exp(-theta)) < 1.05 * theta


def test_one_letter_agrees_with_the_tree(monkeypatch):
    ce = CrossEntropy({"a": 1, "b": 0, "c": 1, "d": 2}, 3, 2, "9/10", {"a": "1/2", "b": "1/8", "c": "1/8", "d": "1/4"})
    narrow = ce.freeze_probabilities("1e-12")
    assert narrow.met
    monkeypatch.setattr(reductions, "is_one_letter", lambda ce: False)
    wide = ce.freeze_probabilities("1e-2")
    assert wide.met
    assert all(narrow[s].overlaps(wide[s]) for s in ce.solutions)


def test_without_selection_the_answer_is_exact_at_any_size():
    freezing = CrossEntropy(OneMax(8), 50, 9, "1/100", {"0": "1/3", "1": "2/3"}, subset="random").freeze_probabilities()
    assert freezing["11111110"].lower == freezing["11111110"].upper == Fraction(2**7, 3**8)


def test_a_wide_interval_has_a_labelled_estimate(monkeypatch):
    monkeypatch.setattr(limits, "DEFAULT_WORK", 0.05)
    monkeypatch.setattr(beside, "MOST_RUNS", 200)
    freezing = model("atsp4", smoothing="1/4").freeze_probabilities()
    assert not freezing.met
    assert sum(each.estimate.value for each in freezing.values()) == pytest.approx(1, abs=0.01)
    assert all(each.estimate.lower <= each.upper and each.lower <= each.estimate.upper for each in freezing.values())
    assert "not proven" in str(freezing.tables()[0].notes)
    assert all("estimate" in ends for ends in freezing.to_dict()["probabilities"].values())
    reach = CrossEntropy(OneMax(8), 6, 3, "1/2").reach_probability()
    assert reach.estimate.error < 0.08 < reach.width
    assert "not proven" in reach.summary()[1]


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 7, 9, 12])
def test_no_interval_excludes_a_simulated_value(seed):
    assert compared(random_model(seed)[1], 0.2, seed)[1] == []
