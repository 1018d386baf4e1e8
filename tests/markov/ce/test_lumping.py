"""Chains that are lumped over loci, against the reference values and against chains that are not."""

import itertools
import math
import random
from fractions import Fraction
from functools import partial

import mpmath
import pytest

from markov import Chain
from markov.ce import OPTIMUM, CrossEntropy, Flat, LeadingOnes, OneMax
from markov.ce.exact import chains, explorer
from markov.ce.exact.symmetry import Blocks
from markov.elimination import systems
from markov.elimination.effort import time_limit
from markov.problems import Jump, Needle, Plateau, Trap
from markov.results.times import StepCount
from tests.markov.ce.models import brute_horizon, brute_step
from tests.reference import assert_close, cases
from trees.common.errors import InputError, TooLargeError

UMDA = [case for case in cases("eda")["cases"] if case["model"] == "UMDA"]


def umda(length, elite, margin=None, samples=20):
    return CrossEntropy(OneMax(length), samples, elite, 1, margin=margin or Fraction(1, length))


@pytest.mark.parametrize("case", [case for case in UMDA if case["length"] in (4, 50)], ids=lambda case: case["length"])
def test_the_reference_runtimes(case):
    """The three largest cases are checked by the reach benchmark."""
    tau = umda(case["length"], case["elite"], case["margin"], case["samples"]).runtime()
    assert isinstance(tau, StepCount)
    assert_close(tau.mean, case["mean_tau"], 5e-9)
    assert tau.exact == (case["length"] == 4)
    assert ("impractical" in tau.notes[0]) != tau.exact


def unlumped(ce, monkeypatch):
    """The model's chain from its listed solutions, with no use of symmetry."""
    with monkeypatch.context() as patch:
        patch.setattr(chains, "loci_of", lambda ce: None)
        return ce.chain()


def random_model(seed):
    rng = random.Random(seed)
    length = rng.choice([1, 2, 3, 3])
    words = ["".join(word) for word in itertools.product("01", repeat=length)]
    by_ones = [rng.randrange(3) for _ in range(length + 1)]
    symmetric = [OneMax(length), Trap(length), Needle(length), Jump(length, min(2, length)), Plateau(length, 1)]
    symmetric += [Flat(length), {word: by_ones[word.count("1")] for word in words}]
    partly = {word: 2 * word[:2].count("0") + 3 * word[2:].count("0") for word in words}
    cost = rng.choice([*symmetric, partly, partly])
    ones = [Fraction(rng.choice([1, 1, 2]), 3) for _ in range(length)]
    start = rng.choice([None, [{"0": 1 - p, "1": p} for p in ones]])
    samples = rng.randint(1, 4)
    options = {"margin": rng.choice([0, 0, "1/8", "2/5"]), "subset": rng.choice(["best", "best", "best", "random"])}
    weight = rng.choice([None, None, None, "1/(1+f)"])
    elite = rng.randint(1, min(samples, 2 if length == 3 else 3))
    return CrossEntropy(cost, samples, elite, 1, start, weight=weight, **options)


@pytest.mark.parametrize("seed", range(60))
def test_lumped_and_unlumped_chains_agree(seed, monkeypatch):
    ce = random_model(seed)
    lumped, plain = ce.chain(), unlumped(ce, monkeypatch)
    for name in ("probability", "miss", "mean", "conditional_mean", "variance"):
        assert getattr(lumped.tau, name) == getattr(plain.tau, name)
    assert dict(lumped.tau.cdf(2)) == dict(plain.tau.cdf(2)) == dict(enumerate(ce.hitting_cdf(2)))
    assert set(lumped.transitions()) == set(plain.transitions())
    assert_close(ce.runtime(floats=True).probability, plain.tau.probability)
    if ce.margin:
        assert lumped.mean_density() == plain.mean_density()
        assert_close(ce.runtime(floats=True).mean, plain.tau.mean)
    else:
        assert dict(lumped.freezing()) == dict(plain.freezing())
        assert dict(lumped.freezing().mean_times) == dict(plain.freezing().mean_times)
    for locus, there in (ce.length, lambda flags: list(flags)[-1]), ("any", any), ("all", all):
        goal = {density for density in plain.states if there(min(row) <= ce.margin for row in density)}
        found, expected = ce.fixation_time(locus), plain.hitting_time(goal)
        assert (found.mean, found.variance) == (expected.mean, expected.variance)


def test_the_histograms_equal_brute_force():
    ce = CrossEntropy(Jump(3, gap=2), 3, 2, 1, margin="1/5")

    def step(density):
        moves = {} if density == OPTIMUM else brute_step(ce, density)
        return [(OPTIMUM if hit else tuple(sorted(ce.update(density, w, 1))), p) for (w, hit), p in moves.items()]

    assert ce.runtime().mean == Chain.explore(ce.start, step).hitting_times({OPTIMUM})[ce.start] - 1


def test_every_entry_is_accurate_also_below_the_range_of_floats():
    ce = CrossEntropy(OneMax(5), 6, 3, 1, margin=Fraction(1, 10**30))
    exact, rounded = (
        ce.chain(floats=floats)._explored(Blocks((0,) * 5), missing=True).chain for floats in (False, True)
    )
    pairs = list(zip(exact.transitions(), rounded.transitions(), strict=True))
    assert min(float(mpmath.log10(found[2])) for _, found in pairs) < -400
    for (*move, p), (*same, q) in pairs:
        assert move == same
        assert abs(mpmath.mpf(p.denominator) * q / p.numerator - 1) < 1e-13


class Tilted(OneMax):
    def scores(self, words):
        return super().scores(words) - (words[:, 0] == 0) * words[:, 1]


@pytest.mark.parametrize(
    ("ce", "blocks"),
    [
        (CrossEntropy(OneMax(300), 2, 1, 1), (0,) * 300),
        (CrossEntropy(LeadingOnes(3), 2, 1, 1), (0, 1, 2)),
        (CrossEntropy(Tilted(4), 2, 1, 1), (0, 1, 2, 2)),
        (
            CrossEntropy(lambda s: (s[0] + s[2]).count("a") * (s[1] == "c"), 2, 1, 1, alphabet="abc", length=3),
            (0, 1, 0),
        ),
        (CrossEntropy(OneMax(2), 2, 1, 1, feasibility=lambda y: {"0": 1, "1": 2 if y == "1" else 1}), (0, 1)),
        (CrossEntropy(OneMax(2), 1, lambda sample, costs: [{a: 1} for a in sample[0]], 1), (0, 1)),
    ],
)
def test_only_interchangeable_positions_are_lumped(ce, blocks):
    assert ce.chain()._interchangeable().names == blocks


def test_a_start_that_differs_keeps_its_positions_apart():
    start = [{"0": "1/4", "1": "3/4"}, {"0": "1/2", "1": "1/2"}, {"0": "1/4", "1": "3/4"}]
    ce = CrossEntropy(OneMax(3), 2, 1, "1/2", start)
    cdf, _, law = brute_horizon(ce, 2)
    assert ce.hitting_cdf(2) == cdf
    assert [row["1"] for row in ce.mean_density(2)] == [sum(p * x[i][1] for x, p in law.items()) for i in range(3)]
    assert len(ce.replace(smoothing=1).chain().orbits.states) == 1 + 3 * 2


@pytest.mark.parametrize("margin", [0, "1/8"])
def test_a_grid_is_lumped_too(margin, monkeypatch):
    ce = CrossEntropy(OneMax(3), 3, 2, "1/2", margin=margin)
    lumped = ce.discretize(8 if margin else 6)
    monkeypatch.setattr(chains, "loci_of", lambda ce: None)
    plain = ce.discretize(lumped.grid)
    assert (len(lumped.orbits.states), len(plain.orbits.states)) == (math.comb(9, 3), 7**3)
    assert_close(lumped.tau.conditional_mean, plain.tau.conditional_mean)
    assert_close(lumped.error, plain.error, 1e-9)
    if margin:
        assert_close(lumped.mean_density()[1]["1"], plain.mean_density()[1]["1"])
    else:
        for solution, value in plain.freezing().items():
            assert_close(lumped.freezing()[solution], value)


def test_a_grid_on_six_bits():
    ce = CrossEntropy(OneMax(6), 4, 1, "1/2", margin="1/4")
    grid = ce.discretize(8)
    assert len(grid.orbits.states) <= math.comb(10, 4)
    assert ce.simulate(200, 2000).hitting_times.mean() == pytest.approx(grid.runtime().value, rel=0.1)


def test_the_first_steps_of_a_long_string():
    ce = umda(20, 2)
    cdf = ce.hitting_cdf(6, floats=True)
    assert_close(cdf[0], 1 - (1 - Fraction(1, 2**20)) ** 20)
    assert cdf[6] in ce.simulate(6, 4000).hitting_cdf[6]


def test_eight_bits_are_answered_or_refused_at_once(monkeypatch):
    ce = CrossEntropy(OneMax(8), 4, 2, 1, margin="1/8")
    assert_close(ce.chain(floats=True).hitting_time().mean, ce.runtime().mean)
    expanded, expand = [], explorer._Explorer._expand
    monkeypatch.setattr(explorer._Explorer, "_expand", lambda *given: expanded.append(len(given[1])) or expand(*given))
    with pytest.raises(TooLargeError, match="moves"):
        CrossEntropy(LeadingOnes(8), 4, 2, 1, margin="1/8").chain(floats=True).hitting_time()
    assert expanded == [1]


@pytest.mark.parametrize(("length", "elite", "fits"), [(125, 2, 124), (35, 3, 34), (13, 5, 12), (100_000, 2, 124)])
def test_a_longer_string_is_refused_with_the_length_that_fits(length, elite, fits):
    with pytest.raises(TooLargeError, match=f"L = {fits};"):
        umda(length, elite).runtime()


def test_exact_values_can_be_insisted_on():
    with pytest.raises(TooLargeError, match="floats=True"):
        umda(50, 2).chain().hitting_time()
    with time_limit(1e-6):
        assert not umda(4, 2).runtime().exact
    with pytest.raises(InputError, match="rho = 1"):
        CrossEntropy(OneMax(50), 20, 2, "1/2").runtime()


@pytest.mark.parametrize(
    ("length", "samples", "ones"),
    [(6, 20, "1/2"), (2, 300, "1/2"), (2, 40, "1/70"), (2, 200, "1/1000"), (1, 30, "1/10000000000")],
)
def test_the_variance_of_a_dense_chain_keeps_its_digits_where_the_time_is_nearly_certain(length, samples, ones):
    start = {"1": Fraction(ones), "0": 1 - Fraction(ones)}
    ce = CrossEntropy(OneMax(length), samples, 2, 1, start, margin="1/6")
    for time in ce.runtime, partial(ce.fixation_time, "all"):
        exact = time()
        assert exact.exact
        assert_close(time(floats=True).variance, exact.variance)


def test_the_variance_of_a_dense_chain_takes_one_solve_more_than_its_mean(monkeypatch):
    sides, solve = [], systems._solve
    monkeypatch.setattr(systems, "_solve", lambda P, inner, B, left: sides.append(left) or solve(P, inner, B, left))
    assert "variance" in str(CrossEntropy(OneMax(12), 20, 2, 1, margin=0.1).runtime())
    assert sides == [False, False]
