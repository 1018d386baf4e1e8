"""A new update rule and a new kind of schedule, each defined here alone, work in every analysis."""

from fractions import Fraction

import numpy as np
import pytest

from markov.ce import CrossEntropy, OneMax, Schedule
from markov.ce.model.rules import UpdateRule
from markov.ce.model.step import EliteLaw
from markov.ce.theorems import classify_schedule
from trees.common.errors import InputError
from trees.common.wording.sentences import say


class FirstDraws(UpdateRule):
    """It learns from the first draws whatever they cost, so each probability is a martingale."""

    def __init__(self, size):
        self.size = size

    @property
    def text(self):
        return say("the first {}", self.size)

    def law(self, space, shape, samples, missing):
        allowed = [s for level in space.levels[1 if missing else 0 :] for s in level]
        return EliteLaw(space.words, [allowed], shape, samples, self.size)

    def frequencies(self, draws, shape, random):
        return np.eye(shape[1])[draws.words[:, : self.size]].mean(axis=1)


class Alternating(Schedule):
    exact, text = True, say("1/2 and 1/3 in turn")

    def _rate(self, t):
        return Fraction(1, 3 - t % 2)


def neutral(rate):
    return CrossEntropy(OneMax(2), 3, FirstDraws(2), rate, start={"0": "2/3", "1": "1/3"})


def test_the_rule_works_in_every_analysis():
    ce, ninth = neutral("1/2"), Fraction(1, 9)
    assert "learns from the first 2" in ce.summary()[1]
    assert ce.mean_density(3)[0]["1"] == Fraction(1, 3)
    assert neutral(1).absorption()["11"] == ninth
    frozen = ce.freeze_probabilities("1e-6")["11"]
    assert ninth in frozen
    assert frozen.met
    assert ce.discretize(8).freezing()["11"] == pytest.approx(1 / 9, rel=1e-12)
    runs = ce.simulate(80, 2000, confidence=0.999)
    assert ninth in runs.freeze_probabilities["11"]
    assert ce.hitting_cdf(2)[2] in runs.hitting_cdf[2]
    assert ce.reach_probability("1e-6").midpoint in runs.reach_probability


def test_a_rule_takes_no_second_weight():
    with pytest.raises(InputError, match="own weights"):
        CrossEntropy(OneMax(2), 3, FirstDraws(2), 1, weight="1/(1+f)")


def test_a_schedule_without_a_formula_is_followed_but_not_classified():
    cdf = CrossEntropy(OneMax(1), 1, 1, Alternating()).hitting_cdf(2)
    assert 1 - cdf[2] == Fraction(1, 2) * Fraction(3, 4) * Fraction(5, 6)
    assert classify_schedule(Alternating(), 1).reach.answer == "unclassified"
