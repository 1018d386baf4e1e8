import numpy as np
import pytest
from flint import arb, fmpq, fmpq_mpoly_ctx
from hypothesis import given

from markov.ce import CrossEntropy, OneMax
from markov.ce.model.rings import OBJECTS
from markov.ce.model.step import sampling_law
from markov.domains import WIDE
from markov.problems.words import distinct_rows
from tests.markov.ce.models import brute_horizon, brute_step, model, models
from tests.reference import assert_close
from trees.common.containers.arrays import objects
from trees.numbers.scalars import to_fmpq, to_fraction


def step(ce, density, convert, missing=False):
    entries = objects([convert(p) for row in density for p in row]).reshape(len(density), -1)
    return ce.step_law(missing).probabilities(sampling_law(ce.space, OBJECTS.wrap(entries))[0]).raw


@given(models())
def test_the_fast_step_equals_brute_force(ce):
    # After a step with rho = 1 the density has zeros, and perhaps dead ends.
    for density in (ce.start, *ce.step_law().outcomes[1::4]):
        expected = brute_step(ce, density)
        for missing in (False, True):
            chances = map(to_fraction, step(ce, density, to_fmpq, missing))
            for w, chance in zip(ce.step_law(missing).outcomes, chances, strict=True):
                assert chance == expected[w, False] + (0 if missing else expected[w, True])
        assert {w for w, _ in expected} - {None} <= set(ce.step_law().outcomes)


@pytest.mark.parametrize("name", ["onemax_L3", "atsp4"])
def test_every_ring_gives_the_same_step(name):
    ce = model(name, weight="1/(1+f)")
    exact = step(ce, ce.start, to_fmpq)
    balls = step(ce, ce.start, lambda p: arb(to_fmpq(p)))
    floats = step(ce, ce.start, float)
    twice = [[[p, p] for p in row] for row in ce.start]
    wide = ce.step_law().probabilities(sampling_law(ce.space, WIDE.of(twice))[0]).to_floats()
    for k, value in enumerate(exact):
        assert balls[k].overlaps(arb(value))
        assert_close(floats[k], value)
        assert_close(wide[k, 1], value)


def test_the_step_is_a_polynomial_in_the_density():
    ce = model("leadingones_L2")
    x, y = fmpq_mpoly_ctx.get(("x", "y")).gens()
    polynomials = step(ce, [[1 - x, x], [1 - y, y]], lambda p: p, missing=True)
    assert sum(polynomials) == (1 - x * y) ** 3
    density = [[fmpq(2, 3), fmpq(1, 3)], [fmpq(1, 5), fmpq(4, 5)]]
    assert [p(fmpq(1, 3), fmpq(4, 5)) for p in polynomials] == list(step(ce, density, lambda p: p, missing=True))


def test_fifty_samples_need_no_enumeration():
    ce = CrossEntropy(OneMax(4), 50, 5, "1/2")
    chances = dict(zip(ce.step_law().outcomes, step(ce, ce.start, to_fmpq), strict=True))
    assert (len(chances), sum(chances.values())) == (6**4, 1)
    assert chances[((1, 0),) * 4] == fmpq(1, 16) ** 50


def test_distinct_rows_survive_codes_beyond_64_bits():
    rows = np.random.default_rng(0).integers(0, 2, (300, 5)).repeat(30, axis=1) * 1000
    distinct, groups = distinct_rows(rows)
    assert np.array_equal(distinct, np.unique(rows, axis=0))
    assert np.array_equal(distinct[groups], rows)


def test_elites_of_different_weight_with_the_same_frequencies_both_count():
    """{01, 10, 01, 10} and {01, 10, 00, 11} both give 1/2 at each position."""
    ce = CrossEntropy({"00": 0, "11": 0, "01": 1, "10": 1}, 4, 4, "1/2", weight="1/(1+f)")
    assert dict(ce.density_law(1)) == brute_horizon(ce, 1)[2]
