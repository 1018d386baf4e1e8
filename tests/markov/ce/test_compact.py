"""The compact GA, against the reference values and against its definition on all pairs of strings."""

import itertools
import math
from fractions import Fraction

import pytest

from markov import Chain
from markov.ce import OPTIMUM, CompactGA, Flat, LeadingOnes, OneMax, Tour
from markov.problems import NK, Jump, Needle, Trap, named_problem
from tests.reference import assert_close, cases
from trees.common.errors import InputError, TooLargeError


@pytest.mark.parametrize("case", [case for case in cases("eda")["cases"] if case["model"] == "compact GA"])
def test_the_reference_runtimes(case):
    model = CompactGA(named_problem(case["problem"], length=case["length"]), case["K"], case["margin"])
    assert model.runtime().exact
    assert_close(model.runtime().mean, case["mean_tau"])
    assert_close(model.runtime(floats=True).mean, case["mean_tau"])


def brute_chain(model, stopped):
    words = list(itertools.product((0, 1), repeat=model.length))
    cost = {word: model.problem.cost(word) for word in words}

    def step(density):
        if density == OPTIMUM:
            return
        chance = {word: math.prod(row[bit] for row, bit in zip(density, word, strict=True)) for word in words}
        for first, second in itertools.product(filter(chance.get, words), repeat=2):
            winner, loser = (first, second) if cost[first] <= cost[second] else (second, first)
            moved = [row[1] + (a - b) / model.K for row, a, b in zip(density, winner, loser, strict=True)]
            held = [min(max(p, model.margin), 1 - model.margin) for p in moved]
            hit = stopped and cost[winner] == min(cost.values())
            yield OPTIMUM if hit else tuple((1 - p, p) for p in held), chance[first] * chance[second]

    return Chain.explore(model.start, step)


@pytest.mark.parametrize(
    "model",
    [
        CompactGA(OneMax(3), 4, "1/4"),
        CompactGA(OneMax(2), 3, "1/10"),
        CompactGA(OneMax(2), "5/2"),
        CompactGA(OneMax(1), 1),
        CompactGA(Trap(3), 2),
        CompactGA(Jump(3), 4, "1/4"),
        CompactGA(Needle(3), 2),
        CompactGA(Flat(2), 4),
        CompactGA(LeadingOnes(2), 6),
        CompactGA(NK(3, 1, 5), 4, "1/4"),
        CompactGA(lambda s: s[::2].count("0") + 3 * (s[1] == "0"), 2, length=3),
        CompactGA({"aa": 0, "ab": 1, "ba": 0, "bb": 1}, 4),
    ],
    ids=repr,
)
def test_every_answer_equals_brute_force(model):
    plain, stopped, chain = brute_chain(model, False), brute_chain(model, True), model.chain()
    assert set(chain.transitions()) == set(plain.transitions())
    assert set(chain.stopped.transitions()) == set(stopped.transitions())
    tau, expected = model.runtime(), stopped.hitting_time({OPTIMUM}, model.start)
    assert (tau.probability, tau.miss, tau.variance) == (expected.probability, expected.miss, expected.variance)
    assert tau.conditional_mean == expected.conditional_mean - 1
    for locus, there in (model.length, lambda flags: list(flags)[-1]), ("any", any), ("all", all):
        goal = {density for density in plain.states if there(min(row) == model.margin for row in density)}
        mean = plain.hitting_times(goal)[model.start]
        assert model.fixation_time(locus).mean == mean
        assert mean in model.simulate_fixation(300, locus=locus, confidence=0.9999).mean
    assert tau.cdf(2)[2] in model.simulate(2, 4000, confidence=0.9999).probability_by(2)
    if model.margin:
        assert chain.mean_density()[0]["1"] == plain.stationary().expectation(lambda density: density[0][1])
    else:
        ends = plain.absorption_law(model.start)
        frozen = {model.problem.name([int(row[1]) for row in density]): ends[density] for density in ends.support}
        assert {solution: p for solution, p in model.absorption().items() if p} == frozen


def test_a_string_too_long_for_the_plain_chain():
    model = CompactGA(OneMax(10), 4, "1/4")
    assert len(model.chain(floats=True).orbits.states) <= math.comb(12, 2)
    assert model.runtime(floats=True).mean in model.simulate(400, 4000).mean
    with pytest.raises(TooLargeError, match="moves"):
        _ = model.chain().states


def test_a_run_that_froze_elsewhere_is_decided():
    model = CompactGA(OneMax(3), 2)
    runs = model.simulate(200, 40_000, confidence=0.999)
    assert runs.undecided == 0
    assert model.runtime().probability in runs.probability_by(200)
    assert model.runtime().mean == math.inf == runs.quantile("99/100").lower


def test_floats_give_floats():
    tau = CompactGA(OneMax(2), 4, 0.25).runtime()
    assert not tau.exact
    assert_close(tau.mean, CompactGA(OneMax(2), "4", Fraction(1, 4)).runtime().mean)


@pytest.mark.parametrize(
    ("problem", "K"), [(OneMax(100), 100), (OneMax(40), 6), (OneMax(3), 10**9), (LeadingOnes(7), 8), (OneMax(1000), 2)]
)
def test_a_large_chain_is_refused(problem, K):
    with pytest.raises(TooLargeError, match="simulate"):
        CompactGA(problem, K, "1/6" if K > 2 else 0).runtime()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((OneMax(2), 0), "at least 1"),
        ((OneMax(2), "many"), "K"),
        ((OneMax(2), 4, "1/2"), "margin"),
        (({"a": 0, "b": 1, "c": 2}, 4), "two symbols"),
        ((Tour([[0, 1, 5], [2, 0, 1], [1, 9, 0]]), 4), "feasible"),
        ((lambda s: 0, 4), "length"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        CompactGA(*arguments)
