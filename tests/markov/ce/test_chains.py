import json
import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from evochain.models.ce.study import default_grid
from markov import Chain
from markov.analysis import stationary
from markov.ce import DEAD_END, OPTIMUM, AntColony, CrossEntropy, LeadingOnes, OneMax
from markov.ce.exact import explorer, solving
from markov.ce.grid import least_grid, round_row
from markov.elimination import accuracy
from tests.markov.ce import margins
from tests.markov.ce.models import CASES, brute_step, model, models, roads
from tests.reference import assert_close
from trees.common.errors import InputError, TooLargeError


def truth(name):
    return float(Fraction(CASES[name]["enclosures"]["P_tau_finite"][0]))


@pytest.mark.parametrize("name", ["umda_onemax_L2", "umda_leadingones_L3"])
def test_the_reference_values_for_rho_1(name):
    ce, exact = model(name), CASES[name]["exact"]
    reach, expected = ce.reach_probability(), {s: Fraction(p) for s, p in exact["absorption"].items()}
    assert reach.lower == reach.upper == Fraction(exact["P_tau_finite"])
    assert dict(ce.absorption()) == expected
    assert {s: (p.lower, p.upper) for s, p in ce.freeze_probabilities().items()} == {
        s: (p, p) for s, p in expected.items()
    }
    for solution, value in ce.absorption(floats=True).items():
        assert_close(value, expected[solution])


@settings(max_examples=25)
@given(models(rates=[1]))
def test_the_finite_chain_equals_brute_force(ce):
    def step(density, stopped):
        if density in (DEAD_END, OPTIMUM):
            return {density: 1}
        moves = brute_step(ce, density).items()
        return [
            (OPTIMUM if stopped and hit else ce.update(density, w, 1) if w else DEAD_END, p) for (w, hit), p in moves
        ]

    chain = ce.chain()
    plain, stopped = (Chain.explore(ce.start, lambda x, flag=flag: step(x, flag)) for flag in (False, True))
    assert set(chain.transitions()) == set(plain.transitions())
    assert set(chain.stopped.transitions()) == set(stopped.transitions())
    tau = chain.hitting_time()
    assert tau.probability == stopped.hitting_probabilities([OPTIMUM])[ce.start] == ce.reach_probability().lower
    assert tau.mean == stopped.hitting_times([OPTIMUM])[ce.start] - 1
    assert tau.probability + tau.miss + tau.dead_end == 1
    if not ce.margin:
        ends = ce.absorption()
        assert ends.mean_time == plain.hitting_times(set().union(*plain.closed_classes))[ce.start]
        assert sum(ends.values()) + ends.dead_end == 1
        assert ends.dead_end or ends.mean_time == sum(p * ends.mean_times[s] for s, p in ends.items())


def test_the_conditional_mean_of_tau_matches_its_law():
    ce = model("umda_onemax_L2")
    cdf, tau = np.array(ce.hitting_cdf(60, floats=True)), ce.chain().hitting_time()
    assert tau.mean == math.inf
    assert_close(np.diff(cdf) @ np.arange(1, 61) / cdf[-1], tau.conditional_mean, 1e-11)


def test_a_dead_end_is_a_state_and_is_reported():
    ce = model("atsp4", smoothing=1, elite=2)
    assert DEAD_END in ce.chain().states
    tau, stopped = ce.runtime(), ce.chain().stopped
    assert tau.dead_end == stopped.hitting_probabilities([DEAD_END])[ce.start] == 1 - tau.probability - tau.miss
    assert ce.absorption().dead_end == ce.freeze_probabilities().dead_end > 0
    for result in (ce.absorption(), ce.reach_probability(), ce.freeze_probabilities(), ce.chain().hitting_time()):
        assert "dead end" in result.to_text()
        assert "dead end" in json.dumps(result.to_dict())


@given(st.lists(st.integers(0, 30), min_size=2, max_size=5).filter(any), st.integers(1, 12), st.sampled_from([0, 7]))
def test_rounding_keeps_the_mean_and_moves_less_than_a_step(weights, steps, percent):
    margin = Fraction(percent, 100)
    step = (1 - len(weights) * margin) / steps
    row = tuple(margin + steps * step * weight / sum(weights) for weight in weights)
    ways = round_row(row, steps, margin)
    assert sum(p for _, p in ways) == 1
    assert tuple(sum(p * way[a] for way, p in ways) for a in range(len(row))) == row
    for way, _ in ways:
        assert all((x - margin) % step == 0 and abs(x - y) < step for x, y in zip(way, row, strict=True))


@pytest.mark.parametrize(("name", "grids"), [("onemax_L1", (16, 32, 64, 128)), ("onemax_L2", (8, 16, 32))])
def test_the_error_falls_like_the_square_of_the_grid(name, grids):
    errors = np.array([truth(name) - model(name).discretize(grid).hitting_time().probability for grid in grids])
    assert errors[:-1] / errors[1:] == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize(
    ("name", "grid"),
    [("onemax_L1", 3), ("onemax_L1", 50), ("leadingones_L2", 20), ("ternary_L2", 6), ("atsp4", 4), ("onemax_L3", 6)],
)
def test_the_error_estimate_covers_the_true_value(name, grid):
    chain = model(name).discretize(grid)
    assert truth(name) in chain.reach_probability()
    for solution, (lower, upper) in CASES[name]["enclosures"]["freeze"].items():
        estimate = chain.freeze_probabilities()[solution]
        assert estimate.lower <= Fraction(upper)
        assert Fraction(lower) <= estimate.upper


def test_the_quoted_error_sees_rounding_that_leaves_the_mean_alone():
    chain = model("no_selection").discretize(8)
    assert chain.error > abs(chain.hitting_time().probability - truth("no_selection")) > 0.005


def test_a_slow_grid_is_solved_by_elimination():
    chain = CrossEntropy(OneMax(3), 1, 1, 1, margin="1/1000").discretize(1)
    assert_close(chain.hitting_time().mean + 1, chain.stopped.hitting_times([OPTIMUM])[chain.start])


def test_every_result_of_a_grid_is_labelled():
    chain = model("onemax_L2").discretize(8)
    assert isinstance(chain, Chain)
    assert (len(chain.states), len(chain.stationary_laws())) == (81, 4)
    assert np.asarray(chain.matrix.sum(axis=1)) == pytest.approx(1, rel=1e-14)
    hit = chain.stopped.hitting_probabilities([OPTIMUM])
    assert_close(hit[chain.start], chain.reach_probability().value)
    for result in (chain, hit, chain.stationary_laws()[0], chain.hitting_time(), chain.freezing()):
        assert "Approximate" in result.to_text()
        assert "estimated error" in " ".join(result.to_text().split())
    assert chain.runtime().value == math.inf


def test_a_margin_gives_a_unique_law_and_a_finite_runtime():
    ce = model("onemax_L2", margin="1/4")
    chain = model("onemax_L2").discretize(40, margin="1/4")
    assert all(Fraction(1, 4) <= p and p * 40 % 1 == 0 for state in chain.states for row in state for p in row)
    assert_close(chain.stationary().expectation(lambda p: p[0][1]), chain.mean_density()[0]["1"])
    assert abs(chain.mean_density()[0]["1"] - ce.mean_density(9, floats=True)[0]["1"]) < 2e-3
    # No miss is likelier than 15/16 a draw, which bounds the tail of the sum of P(tau > t).
    misses = [1 - value for value in ce.hitting_cdf(11, floats=True)]
    runtime = chain.runtime()
    assert runtime.lower <= sum(misses) + misses[-1] * 5
    assert sum(misses) <= runtime.upper < runtime.lower + 0.01
    assert (ce.reach_probability().lower, ce.freeze_probabilities()["11"].upper) == (1, 0)


def test_a_grid_that_holds_every_density_has_no_error():
    ce = model("umda_onemax_L2", margin="1/8")
    assert_close(ce.discretize(8).runtime().value, ce.chain().hitting_time().mean)


def test_shared_pheromone_on_a_grid():
    graph = roads().subgraph("sbt")
    colony = AntColony(graph, 2, "1/2", source="s", target="t", pheromone="shared")
    estimate, cdf = colony.discretize(16).reach_probability(), colony.hitting_cdf(40, floats=True)
    assert cdf[-1] in estimate
    assert estimate.error < 0.01


def test_a_grid_too_coarse_to_converge_has_a_wide_estimate():
    colony = AntColony(roads(), 2, "1/2", target="t", pheromone="shared")
    assert colony.simulate(200, 2000).reach_probability.lower in colony.discretize(5).reach_probability()


@pytest.mark.parametrize(
    ("samples", "rate", "start", "grid"),
    [(5, "1/20", "3/100", 8), (100, "1/2", "1/500", 8), (1, "1/20", "3/100", 64), (20, "9/10", "3/100", 5)],
)
def test_grids_that_agree_on_a_wrong_value_do_not_vouch_for_it(samples, rate, start, grid):
    p, kept = Fraction(start), 1 - Fraction(rate)
    chain = CrossEntropy(OneMax(1), samples, 1, rate, {"0": 1 - p, "1": p}).discretize(grid)
    assert 1 - math.prod(1 - float(p * kept**t) for t in range(600)) ** samples in chain.reach_probability()
    assert (chain.error == math.inf) == ("too coarse" in " ".join(chain.notes)) == (grid < 64)


def test_the_command_picks_a_grid_that_can_tell_its_error():
    assert default_grid(model("onemax_L1", smoothing="1/100")) == 100
    assert default_grid(model("onemax_L3", smoothing="1/100")) == default_grid(model("onemax_L3")) == 12


def test_a_miss_below_the_float_range_is_not_lost():
    ce = CrossEntropy(OneMax(1), 1100, 1, 1)
    assert ce.discretize(2).hitting_time().miss / mpmath.mpf(2) ** -1100 == pytest.approx(1, rel=1e-12)
    assert_close(CrossEntropy(OneMax(1), 600, 1, "1/2").discretize(2).hitting_time().miss * 2**600, 0.5)


def test_questions_without_an_answer():
    with pytest.raises(InputError, match="rho = 1"):
        model("onemax_L2").chain()
    with pytest.raises(InputError, match="constant"):
        model("onemax_L1_harmonic").discretize(8)
    with pytest.raises(InputError, match="not unique"):
        model("onemax_L1").discretize(8).mean_density()
    with pytest.raises(InputError, match="never freeze"):
        model("onemax_L1").discretize(8, margin="1/8").freeze_probabilities()


@pytest.mark.parametrize(("name", "grid"), [("onemax_L2", 10**4), ("onemax_L1", 10**30), ("atsp4", 1000)])
def test_a_grid_too_large_is_refused(name, grid):
    with pytest.raises(TooLargeError, match="coarser"):
        model(name).discretize(grid)


def test_an_impractical_exact_solve_is_refused_before_the_chain_is_built(monkeypatch):
    monkeypatch.delattr(explorer, "_Explorer")
    ce = CrossEntropy(LeadingOnes(4), 50, 5, 1)
    for call in (ce.absorption, ce.chain().hitting_time):
        with pytest.raises(TooLargeError, match="floats=True"):
            call()
    with pytest.raises(TooLargeError, match="coarser"):
        CrossEntropy(OneMax(3), 4, 2, "1/2").discretize(200)


@pytest.mark.parametrize("name", ["onemax_L3", "atsp4"])
def test_the_proven_floats_of_rate_one_enclose_the_exact_values(name, monkeypatch):
    ce = model(name, smoothing=1, samples=3, elite=2)
    reach, frozen = ce.reach_probability(), ce.freeze_probabilities()
    monkeypatch.setattr(CrossEntropy, "exact", False)
    assert reach in ce.reach_probability()
    assert reach.width == 0 < ce.reach_probability().width < 1e-9
    found = ce.freeze_probabilities()
    assert all(frozen[s] in interval and interval.width < 1e-9 for s, interval in found.items())
    assert found.dead_end == pytest.approx(frozen.dead_end, rel=1e-12)


def test_a_rounded_irrational_start_is_not_called_exact():
    p = 1 / sympy.sqrt(2)
    reach = CrossEntropy(OneMax(1), 2, 1, 1, start={"0": p, "1": 1 - p}).reach_probability()
    assert Fraction(1, 2) in reach
    reach = CrossEntropy(OneMax(1), 1, 1, 1, start={"0": 1 - p, "1": p}).reach_probability()
    assert reach.lower**2 < Fraction(1, 2) < reach.upper**2


def test_a_finite_chain_too_large_is_refused():
    with pytest.raises(TooLargeError):
        CrossEntropy(LeadingOnes(5), 50, 6, 1).reach_probability()


def test_a_grid_coarser_than_the_margin_covers_the_runtime():
    ce = CrossEntropy({"0": 1, "1": 0}, 3, 2, "1/2", {"0": "19/20", "1": "1/20"}, margin="1/1000")
    misses = [(1 - max(0.05 * 0.5**t, 0.001)) ** 3 for t in range(20_000)]
    runtime = ce.discretize(100).runtime()
    assert np.cumprod(misses).sum() == pytest.approx(250.985, abs=1e-3)
    assert 250.985 in runtime
    assert runtime.error < runtime.value / 10


@pytest.mark.parametrize("seed", range(1003, 1024))
def test_the_estimated_errors_hold_on_random_models_with_a_margin(seed):
    rng, length = random.Random(seed), 1 if seed % 6 else 2
    case = margins.random_case(rng, length, 8 // length)
    ce = case.model()
    chain = ce.discretize(least_grid(ce) + rng.randrange(60 if length == 1 else 4))
    runtime, doubt = margins.true_value(margins.runtime, case)
    assert abs(chain.runtime().value - runtime) <= chain.runtime().error + doubt < math.inf
    if length == 1:
        (mean,), doubt = margins.true_value(margins.mean_density, case)
        assert abs(chain.mean_density()[0]["1"] - mean) <= chain.mean_density().error + doubt


@pytest.mark.parametrize("seed", range(12))
def test_the_range_of_a_probability_holds_from_any_start(seed):
    rng = random.Random(seed)
    p, rho, samples = Fraction(rng.randint(1, 30), 100), Fraction(rng.randint(10, 95), 100), rng.randint(1, 9)
    chain = CrossEntropy(OneMax(1), samples, 1, rho, {"0": 1 - p, "1": p}).discretize(rng.randint(2, 80))
    assert 1 - math.prod(1 - float(p) * float(1 - rho) ** t for t in range(600)) ** samples in chain.reach_probability()


def test_an_absorption_keeps_the_digits_of_a_tiny_probability():
    ends = CrossEntropy(OneMax(1), 1100, 1, 1).absorption(floats=True)
    assert ends["0"] == ends.precise("0")
    assert ends["0"] / mpmath.mpf(2) ** -1100 == pytest.approx(1, rel=1e-12)
    assert_close(ends.log10["0"], -1100 * math.log10(2))


def test_what_a_solve_says_about_rounding_reaches_the_result(monkeypatch):
    def doubted(solve):
        return lambda *arguments: accuracy.report_error(3e-9) or solve(*arguments)

    monkeypatch.setattr(solving, "solve_left", doubted(solving.solve_left))
    monkeypatch.setattr(solving, "solve", doubted(solving.solve))
    monkeypatch.setattr(stationary, "class_law", doubted(stationary.class_law))
    ce = CrossEntropy(OneMax(2), 4, 3, 1)
    chain = ce.replace(margin="1/8").chain(floats=True)
    assert chain.hitting_time().mean > 0
    for result in ce.absorption(floats=True), chain.hitting_time(), chain.mean_density():
        assert result.notes == ("Floats, each with a relative error of at most about 3e-09.",)
    assert "3e-09" in ce.discretize(8, margin="1/8").mean_density().notes[-1]


@pytest.mark.parametrize(
    ("call", "settings"),
    [
        (lambda: CrossEntropy(LeadingOnes(4), 50, 5, 1).absorption(), ["floats"]),
        (lambda: model("onemax_L2").hitting_cdf(40), ["horizon", "floats", "grid", "runs"]),
        (lambda: model("onemax_L2").discretize(10**4), ["grid"]),
        (lambda: CrossEntropy(LeadingOnes(30), 2, 1, 1).hitting_cdf(1), ["runs"]),
    ],
)
def test_a_refusal_names_its_remedies(call, settings):
    with pytest.raises(TooLargeError) as refusal:
        call()
    assert [remedy.setting for remedy in refusal.value.remedies] == settings


@pytest.mark.parametrize("function", [np.square, np.log, lambda x: 1 / (1 - x)])
@pytest.mark.parametrize("seed", [7002, 7008, 7143])
def test_the_estimate_of_a_users_quantity_holds(seed, function):
    rng = random.Random(seed)
    case = margins.random_case(rng, 1, 6)
    grid = case.model().discretize(least_grid(case.model()) + rng.randrange(60))
    found = grid.estimate(lambda chain: chain.stationary().expectation(lambda p: float(function(float(p[0][1])))))
    (mean,), doubt = margins.true_value(lambda case, nodes: margins.mean_density(case, nodes, function), case)
    assert abs(found.value - mean) <= found.error + doubt < math.inf
