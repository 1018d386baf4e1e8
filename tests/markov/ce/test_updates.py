"""The random subset and a user's own update, against brute force and against the rules that they imitate."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import pytest

from markov.ce import CrossEntropy, OneMax
from tests.markov.ce.models import draws, frequencies
from trees.common.errors import InputError, TooLargeError


def among(chosen):
    return [{a: Fraction(n, len(chosen)) for a, n in Counter(column).items()} for column in zip(*chosen, strict=True)]


def best_two(sample, costs):
    return among([sample[n] for n in sorted(range(len(sample)), key=costs.__getitem__)[:2]])


@pytest.mark.parametrize("weight", [None, "1/(1+f)"])
def test_the_random_subset_is_the_mean_over_all_subsets(weight):
    ce = CrossEntropy(OneMax(2), 3, 2, "1/3", {"0": "3/5", "1": "2/5"}, subset="random", weight=weight)
    one, law, missed = draws(ce, ce.start), defaultdict(Fraction), defaultdict(Fraction)
    cost = {word: ce.problem.cost(word) for word in one}
    for sample in itertools.product(one, repeat=3):
        for subset in itertools.combinations(sample, 2):
            density = ce.update(ce.start, frequencies(ce, subset, cost), Fraction(1, 3))
            chance = math.prod(one[word] for word in sample) / 3
            law[density] += chance
            missed[density] += 0 if (1, 1) in sample else chance
    assert dict(ce.density_law(1)) == law
    twice = sum(chance * (1 - draws(ce, density)[1, 1]) ** 3 for density, chance in missed.items())
    assert ce.hitting_cdf(1)[1] == 1 - twice
    assert ce.hitting_cdf(3)[3] in ce.simulate(3, 4000, confidence=0.999).hitting_cdf[3]


@pytest.mark.parametrize("rate", ["1/2", 1])
def test_a_function_that_imitates_the_elite_gives_its_answers(rate):
    own, elite = (CrossEntropy(OneMax(2), 3, rule, rate) for rule in (best_two, 2))
    assert own.hitting_cdf(3) == elite.hitting_cdf(3)
    assert own.hitting_cdf(3, floats=True)[3] == pytest.approx(float(elite.hitting_cdf(3)[3]), rel=1e-13)
    assert own.mean_density(2) == elite.mean_density(2)
    assert own.replace(samples=4).hitting_cdf(1) == elite.replace(samples=4).hitting_cdf(1)
    for solution, interval in own.freeze_probabilities("1e-6").items():
        assert interval.met
        assert interval.overlaps(elite.freeze_probabilities("1e-6")[solution])
    assert own.discretize(8).freezing()["11"] == pytest.approx(elite.discretize(8).freezing()["11"], rel=1e-12)
    assert (own.simulate(5, 50).hitting_times == elite.simulate(5, 50).hitting_times).all()


def test_the_verdict_says_that_a_function_was_checked():
    verdict = CrossEntropy(OneMax(1), 3, best_two, "1/(t+1)").verify()
    assert any("(i) to (iii) of Section IV on every sample" in sentence for sentence in verdict.findings)
    assert not verdict.contradicted


def test_floats_from_a_function_give_floats():
    def rounded(sample, costs):
        return [{a: float(share) for a, share in row.items()} for row in among(sample)]

    found = CrossEntropy(OneMax(2), 3, rounded, "1/2").hitting_cdf(2)
    assert not found.exact
    assert found[2] == pytest.approx(float(CrossEntropy(OneMax(2), 3, 3, "1/2").hitting_cdf(2)[2]), rel=1e-13)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s, c: [{s[0]: 2}], r"property \(i\) fails at position 1"),
        (lambda s, c: [{"0": -1, "1": 2}], r"property \(i\) fails"),
        (lambda s, c: [{"0": "1/2", "1": "1/2"}], r"properties \(ii\) and \(iii\) fail"),
        (lambda s, c: [{s[0] if s[0] == s[1] else "2": 1}], r"sample \(0, 1\).*property \(iii\) fails"),
        (lambda s, c: [{"x": 1}], "alphabet"),
        (lambda s, c: {"0": 1}, "list of 1"),
        (lambda s, c: [{"0": [1]}], "numbers"),
    ],
)
def test_a_function_without_the_properties_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        CrossEntropy({"0": 0, "1": 1, "2": 2}, 2, function, "1/2")


def test_too_many_samples_leave_the_simulator_which_checks_each():
    ce = CrossEntropy(OneMax(3), 10, best_two, "1/2")
    with pytest.raises(TooLargeError, match="every sample"):
        ce.hitting_cdf(2)
    assert ce.simulate(3, 10).runs == 10
    assert ce.verify().checks["Theorem 1b"].hypothesis.holds is None
    with pytest.raises(InputError, match=r"\(iii\)"):
        CrossEntropy(OneMax(3), 10, lambda s, c: [{"0": "1/2", "1": "1/2"}] * 3, "1/2").simulate(9, 200)


@pytest.mark.parametrize("options", [{"subset": "worst"}, {"subset": "random"}, {"weight": "1/(1+f)"}])
def test_options_that_clash_with_a_function_are_refused(options):
    with pytest.raises(InputError, match=r"subset|weight"):
        CrossEntropy(OneMax(1), 2, best_two, "1/2", **options)
