"""Regions of stability, against the energies at single points, of which many lie on boundaries."""

import io
import math
import random
from fractions import Fraction as F
from itertools import permutations, product

import networkx
import numpy as np
import pandas
import pytest
import scipy.sparse
import sympy
from sympy import Abs, Max, Min, log
from sympy.abc import a, b, c, d

from evochain import load
from markov.ga import GeneticAlgorithm
from potentials import lambda_profile, stability_regions
from trees import virtual_energies
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.numbers.scalars import public

LAM = sympy.Symbol("lambda")


def points(regions, stream, count):
    """Corners of the cells, centres of the cells and of their faces, and points of a coarse grid."""
    shapes = [shape for cell in regions.cells for shape in (cell.polytope, *cell.polytope.faces())]
    found = [point for shape in shapes for point in (shape.centre(), *shape.corners) if point.finite]
    found = list(dict.fromkeys(tuple(map(public, point.values)) for point in found))
    grid = [[low + F(k, 2) for k in range(13) if low + F(k, 2) <= high] for low, high in regions.bounds.values()]
    chosen = stream.sample(found, min(count, len(found))) + [list(map(stream.choice, grid)) for _ in range(count // 2)]
    return [dict(zip(regions.bounds, map(sympy.S, values), strict=True)) for values in chosen]


def by_conditions(regions, states, point):
    return {state for state in states if regions[state].xreplace(point)}


@pytest.mark.parametrize("seed", range(18))
def test_random_costs(seed):
    stream = random.Random(seed)
    symbols = (a, b, c)[: 3 if seed in (2, 8) else 1 + seed % 2]

    def affine():
        return stream.randint(0, 2) + sum(stream.randint(-1, 1) * symbol for symbol in symbols)

    def cost():
        return stream.choice([Min, Max])(affine(), affine()) if stream.random() < 0.2 else affine()

    costs = {pair: cost() for pair in permutations(range(4), 2) if stream.random() < 0.8}
    bounds = {symbol: (-1, math.inf if stream.random() < 0.3 else 2) for symbol in symbols}
    regions = stability_regions(costs, bounds, states=range(4))
    for point in points(regions, stream, 16):
        stable = virtual_energies({pair: V.xreplace(point) for pair, V in costs.items()}, states=range(4)).stable
        assert regions.at(point) == by_conditions(regions, range(4), point) == stable


def test_a_coordination_game_yields_risk_dominance():
    """Two players revise in turn by the logit rule. A earns a against A and c against B; B earns d and b."""
    payoff = {"AA": a, "AB": c, "BA": d, "BB": b}
    costs = {}
    for own, other in product("AB", repeat=2):
        new = "B" if own == "A" else "A"
        loss = Max(0, payoff[own + other] - payoff[new + other])
        costs[own + other, new + other] = costs[other + own, other + new] = loss
    regions = stability_regions(costs, {a: (2, 5), b: (2, 5), c: (0, 1), d: (0, 1)})
    assert [regions.in_words(state) for state in ("AA", "BB", "AB")] == ["a + c >= b + d", "a + c <= b + d", "nowhere"]


def test_regions_that_are_flat_or_not_convex():
    regions = stability_regions({("x", "y"): Abs(a - b), ("y", "x"): 0}, {a: (0, 2), b: (0, 2)})
    assert (regions.in_words("x"), regions.in_words("y")) == ("everywhere", "a = b")
    regions = stability_regions([[0, "max(a, b)"], [1, "inf"]], {"a": (0, 2), "b": (0, 2)})
    assert set(regions.in_words(0).split(" or ")) == {"a >= 1", "b >= 1"}
    assert not regions[0].subs({a: 3, b: 3})


def test_logarithms_floats_and_other_forms():
    graph = networkx.DiGraph([(0, 1, {"weight": 0.1 * a + log(2)}), (1, 0, {"weight": log(3)})])
    assert stability_regions(graph, {a: (0, "log(1000)")}).in_words(0) == "a >= 10*log(3/2)"
    regions = stability_regions(sympy.Matrix([[0, a], [b, 0]]), {a: ("-inf", "log(6)"), b: ("log(2)", 3)})
    assert regions.at({a: "log(2) + log(3)", b: "log(6)"}) == {0, 1}
    assert stability_regions({(0, 1): a, (0, 2): 1}, {a: (0, 1)}).ever_stable == ()


def test_a_matrix_is_read_as_for_energies():
    def regions(costs, **names):
        found = stability_regions(costs, {a: (0, 2)}, **names)
        return {state: found.in_words(state) for state in found}

    # read_csv makes numbers of the labels of the rows, and leaves those of the columns as text.
    frame = pandas.read_csv(io.StringIO(",1,0\n0,a,0\n1,0,1\n"), index_col=0)
    assert regions(frame) == {0: "a >= 1", 1: "a <= 1"}
    assert regions(frame, states="xy") == {"x": "a >= 1", "y": "a <= 1"}
    one_way = {0: "nowhere", 1: "everywhere"}
    assert regions(np.ma.masked_equal([[0, 1], [0, 0]], 0)) == regions([[0, "a"], ["Infinity", 0]]) == one_way
    with pytest.raises(InputError, match="same states as rows and as columns"):
        regions(frame.rename(columns={"1": "z"}))
    with pytest.raises(InputError, match="holds no symbols"):
        regions(scipy.sparse.dok_array(np.ones((2, 2))))


@pytest.mark.parametrize(
    ("fitness", "options", "symbolic", "bounds"),
    [
        ({"log_fitness": {"00": 2, "11": 3}}, {"crossover": "one-point"}, {"01": a}, {a: (0, 4), LAM: (0, 5)}),
        ({"fitness": {"00": 2, "11": 3}}, {}, {"01": a, "10": Min(a, 1)}, {a: (0, 2), LAM: (0, math.inf)}),
        ({"log_fitness": {"00": 2}}, {"order": "selection-crossover-mutation"}, {"11": a}, {a: (0, 3), LAM: (1, 2)}),
        ({"fitness": {"00": 2, "11": 3}}, {"selection": "tournament(2)"}, {}, {LAM: (0, 4)}),
    ],
)
def test_a_ga(fitness, options, symbolic, bounds):
    ga = GeneticAlgorithm(**fitness, default=1, population=3, **options)
    regions = stability_regions(ga, bounds, log_fitness=symbolic)
    uniform = list(map(ga.uniform, ga.genotypes))
    for point in points(regions, random.Random(0), 16):
        if point[LAM] == 0:
            assert not by_conditions(regions, uniform, point)
            continue
        table = dict(ga.log_fitness) | {name: value.xreplace(point) for name, value in symbolic.items()}
        stable = virtual_energies(ga.with_fitness(log_fitness=table).family(point[LAM]).costs).stable
        assert regions.at(point) == stable
        if all(value.is_Rational for value in point.values()):
            assert by_conditions(regions, uniform, point) == stable


def test_lambda_alone_agrees_with_the_profile():
    ga = load("examples/counterexample.toml")
    regions, profile = stability_regions(ga, {"lambda": (0, "inf")}), lambda_profile(ga)
    for lam in (*profile.breakpoints, profile.critical + F(1, 1000), F(1, 1000), 1000):
        assert regions.at({"lambda": lam}) == {x for x in map(ga.uniform, ga.genotypes) if profile.at(lam)[x] == 0}


@pytest.mark.parametrize(
    ("cost", "bounds", "error", "words"),
    [
        (a * b, {a: (0, 1), b: (0, 1)}, InputError, "not affine"),
        (a * log(2), {a: (0, 1)}, InputError, "not affine"),
        (1 / a, {a: (1, 2)}, InputError, "not affine"),
        (a + b, {a: (0, 1)}, InputError, "'b' has no bounds"),
        ("__import__('os')", {a: (0, 1)}, InputError, "the cost of 0 -> 1"),
        (a, {a: (1, 0)}, InputError, "must be below"),
        (a, {a: ("-inf", "inf")}, InputError, "must be finite"),
        (a + math.pi, {a: (0, 1)}, AccuracyError, "exact numbers"),
        (a, dict.fromkeys("abcdefg", (0, 1)), TooLargeError, "limit is 6"),
    ],
)
def test_refusals(cost, bounds, error, words):
    with pytest.raises(error, match=words):
        stability_regions({(0, 1): cost, (1, 0): 1}, bounds)


def test_refusals_for_a_ga():
    ga = GeneticAlgorithm({"0": 1, "1": 2}, population=2, selection="tournament(2)")
    with pytest.raises(InputError, match="proportional"):
        stability_regions(ga, {a: (0, 1)}, log_fitness={"0": a}, lam=1)
    with pytest.raises(InputError, match="must be positive"):
        stability_regions(ga, {LAM: (-1, 1)})
    with pytest.raises(InputError, match="needs lambda"):
        stability_regions(ga, {a: (0, 1)})
