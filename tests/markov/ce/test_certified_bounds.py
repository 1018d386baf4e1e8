"""The parts of the proofs, each against another method."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from markov.ce import CrossEntropy, OneMax
from markov.ce.certified import Interval, basis, polynomial, tree
from markov.ce.certified.leaves import Leaves
from markov.ce.certified.products import Gates, Products, geometric_sum
from markov.ce.model.rings import OBJECTS
from markov.domains.balls import ends, probability_ball
from markov.elimination.effort import Budget
from tests.markov.ce.models import brute_step, draws, model
from trees.common.balls import precision


def effort(seconds):
    return Budget("the proof", seconds)


@st.composite
def binary_models(draw):
    """Two bits with random costs, weights, forbidden symbols, start and update."""
    weights = st.sampled_from([(1, 1), (1, 2), (3, 1), (1, 0), (0, 1)])
    feasibility = {prefix: dict(zip("01", draw(weights), strict=True)) for prefix in ("", "0", "1")}
    solutions = [a + b for a in "01" for b in "01" if feasibility[""][a] and feasibility[a][b]]
    cost = {solution: draw(st.integers(0, 2)) for solution in solutions}
    assume(len(set(cost.values())) > 1)
    start = [{"0": p, "1": 1 - p} for p in (Fraction(draw(st.integers(1, 19)), 20) for _ in range(2))]
    samples, rho = draw(st.integers(1, 3)), draw(st.sampled_from(["1/2", "3/4", "9/10"]))
    weight = draw(st.sampled_from([None, "1/(f+1)"]))
    return CrossEntropy(
        cost, samples, draw(st.integers(1, samples)), rho, start, feasibility, weight=weight, alphabet="01"
    )


def certificate(ce, missing):
    found = polynomial.certificates(ce, Gates(ce), missing, effort(10), lambda: Fraction(1, 10**7))
    with precision(128):
        return next([Interval(*pair) for pair in each] for each in found if max(b - a for a, b in each) < 1e-6)


@settings(max_examples=12, deadline=None)
@given(binary_models())
def test_the_three_methods_agree(ce):
    gates, (miss,), freezing = Gates(ce), certificate(ce, True), certificate(ce, False)
    with precision(128):
        products = Products(ce, gates)
        assert miss.overlaps(Interval(products.at_least(gates.missing), products.missing_at_most()))
    for (lower, _), (_, upper) in itertools.islice(tree.Tree(ce, gates, True, effort(10)).rounds(), 5):
        assert miss.overlaps(Interval(lower, upper))
    for sums in itertools.islice(tree.Tree(ce, gates, False, effort(10)).rounds(), 5):
        assert all(lower <= interval.upper for (lower, _), interval in zip(sums, freezing, strict=True))
    assert sum(interval.lower for interval in freezing) <= 1 <= sum(interval.upper for interval in freezing)
    assert 1 - miss.lower >= ce.hitting_cdf(2)[2]


@pytest.mark.parametrize("name", ["atsp4", "ternary_L2", "no_adjacent_ones"])
def test_a_round_in_floats_encloses_the_same_sum_in_fractions(name):
    """One step by brute force, with the leaf bounds taken as given."""
    ce = model(name)
    gates = Gates(ce)
    leaves, expected = Leaves(ce, gates), Fraction(0)
    for (w, hit), chance in brute_step(ce, ce.start).items():
        child = np.array(ce.update(ce.start, w, ce.schedule.constant), dtype=float).reshape(-1, 1)
        expected += 0 if hit else chance * Fraction(leaves.missing(child)[1, 0])
    found = Interval(*next(tree.Tree(ce, gates, True, effort(1)).rounds())[1])
    assert expected in found
    assert found.width < 1e-10


@pytest.mark.parametrize("name", ["atsp4", "no_adjacent_ones"])
def test_the_staying_probability_is_the_product_along_its_run(name):
    ce = model(name)
    gates, word = Gates(ce), ce.space.words[1]
    w = tuple(tuple(Fraction(a == b) for a in range(len(ce.alphabet))) for b in word)
    density, logarithm = ce.start, 0.0
    for _ in range(150):
        logarithm += ce.samples * math.log(draws(ce, density)[word])
        density = ce.update(density, w, ce.schedule.constant)
    assert float(Products(ce, gates).log_lasting(gates.paths[1])) == pytest.approx(logarithm, rel=1e-12)
    in_floats = Leaves(ce, gates).staying(np.array(ce.start, dtype=float).reshape(-1, 1))[1, 0]
    assert 0.8 * math.exp(logarithm) < in_floats <= math.exp(logarithm)


def test_wide_and_plain_steps_agree(monkeypatch):
    ce = CrossEntropy(OneMax(2), 30, 3, "3/4")
    plain = next(tree.Tree(ce, Gates(ce), True, effort(1)).rounds())
    monkeypatch.setattr(tree, "_FLOAT_BITS", 0)
    wide = next(tree.Tree(ce, Gates(ce), True, effort(1)).rounds())
    assert all(Interval(*a).overlaps(Interval(*b)) for a, b in zip(plain, wide, strict=True))


class Roundings:
    """A positive float, known only by the most roundings in one of its terms. It cannot subtract."""

    def __init__(self, count):
        self.count = count

    def __add__(self, other):
        return Roundings(max(self.count, getattr(other, "count", 1)) + 1)

    def __mul__(self, other):
        return 0 if other == 0 else Roundings(self.count + getattr(other, "count", 1) + 1)

    __radd__, __rmul__ = __add__, __mul__


@pytest.mark.parametrize(("length", "samples", "elite"), [(1, 1, 1), (1, 60, 1), (2, 9, 9), (3, 20, 3)])
def test_a_step_rounds_no_more_often_than_the_tree_allows(length, samples, elite):
    ce = CrossEntropy(OneMax(length), samples, elite, "1/2")
    in_law = 10**6
    chances = ce.step_law().probabilities(OBJECTS.of([Roundings(in_law)] * 2**length)).raw
    assert max(chance.count for chance in chances) <= samples * in_law + ce.step_law().roundings


@pytest.mark.parametrize("most", [4, 50, 10_000])
def test_a_sum_in_runs_still_encloses(most):
    with precision(128):
        total = geometric_sum(lambda x: x * x, arb(1), probability_ball(Fraction(1, 100)), most)
        assert 1 / (1 - Fraction(99, 100) ** 2) in Interval(*ends(total))


def test_the_basis_interpolates_and_is_bounded_as_claimed():
    with precision(128):
        product = basis.interpolation(9, object) @ basis.evaluation(basis.nodes(9), 9)
    assert all(product[i, j].contains(int(i == j)) and product[i, j].rad() < 1e-25 for i, j in np.ndindex(10, 10))
    x = np.linspace(0, 1, 201)
    values, spread = np.abs(basis.evaluation(x, 9)), x * (1 - x)
    factors = basis.steepness(9, 2)
    for i, j in zip(*np.nonzero(factors), strict=True):
        assert (np.outer(values[:, i], values[:, j]) <= factors[i, j] * np.add.outer(spread, spread) + 1e-13).all()
    assert np.count_nonzero(factors) == 100 - 4
