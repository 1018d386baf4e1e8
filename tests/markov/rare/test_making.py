"""The ways to make a family, and annealing."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas
import pytest
import sympy

from markov import ContinuousChain, RareChain, RareRates, law_under
from markov.ga import GeneticAlgorithm, OneMax
from potentials import find_potential
from trees import virtual_energies
from trees.common.errors import InputError, TooLargeError

eps = sympy.Symbol("eps")


def line(n):
    return nx.path_graph(n)


def flips(x):
    return [x ^ 1 << k for k in range(4)]


def packed(x):
    return 2 ** x.bit_count() - 1


def magnet(x):
    return [0, 3, 4, 2, -1][x.bit_count()]


def test_metropolis_has_the_gibbs_law_whatever_the_degrees():
    law = RareChain.metropolis({"a": 0, "b": "1/2", "c": 1, "d": 1}, nx.star_graph("abcd")).at(eps="1/4").stationary()
    assert list(law.values()) == [Fraction(1, 2), Fraction(1, 4), Fraction(1, 8), Fraction(1, 8)]


@pytest.mark.parametrize("offset", [0.0, 1000.0, 12345.678901234567])
def test_float_energies_keep_their_ties(offset):
    family = RareChain.metropolis([offset + e for e in (0.1 + 0.2, 0.7, 0.5, 0.7, 0.3)], line(5))
    assert dict(family.limit()) == {0: 0.5, 1: 0, 2: 0, 3: 0, 4: 0.5}
    assert family.hitting_times({4})[0] == (8, pytest.approx(-0.4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], lambda x: [x - 1, x + 1]), "-1, which has no energy"),
        (([0, 1], {0: [1], 1: []}), "0 lists 1 more often"),
        ((abs, lambda x: [-x]), "give start="),
        (([0, math.inf], line(2)), "infinite"),
        (([0, "x"], line(2)), "energy of 1"),
        (([0, 1], lambda x: 1 - x), "list of states"),
    ],
)
def test_bad_landscapes_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        RareChain.metropolis(*arguments)


@pytest.mark.parametrize("kind", [RareChain, RareRates])
def test_a_symmetry_changes_no_time(kind):
    whole = kind.metropolis(magnet, flips, 0)
    explored = kind.explore(
        0, lambda x: {y: (Fraction(1, 4), max(magnet(y) - magnet(x), 0)) for y in flips(x)}, canonical=packed
    )
    assert explored.states == (0, 1, 3, 7, 15)
    for merged in (kind.metropolis(magnet, flips, 0, canonical=packed), whole.lumped(packed)):
        assert merged.hitting_times({15})[0] == whole.hitting_times({15})[0]
        assert merged.at(eps="1/3").hitting_times({15})[0] == whole.at(eps="1/3").hitting_times({15})[0]
        assert merged.communication_height(0, 15) == 4
        assert dict(merged.leading()) == dict(explored.leading())
    with pytest.raises(InputError, match="not lumpable"):
        whole.lumped(lambda x: x < 3)
    with pytest.raises(InputError, match="no symmetry"):
        kind.metropolis(abs, flips, 0, canonical=packed)
    with pytest.raises(InputError, match="no symmetry"):
        kind.explore(0, lambda x: dict.fromkeys(flips(x), ("1/4", x)), canonical=packed)


def test_lumped_formulas_and_a_lumped_ga():
    family = RareChain.explore(0, lambda x: {x: 1 - eps} | dict.fromkeys(flips(x), eps / 4), canonical=packed)
    assert family.formulas[1, 3] == 3 * eps / 4
    whole = GeneticAlgorithm(log_fitness=OneMax(2), population=2).family(lam=3)

    def ones(population):
        return tuple(sorted(genotype.count("1") for genotype in population))

    assert whole.lumped(ones).hitting_times([(2, 2)])[0, 0] == whole.hitting_times([("11", "11")])["00", "00"]
    assert dict(RareChain(whole).leading()) == dict(whole.leading())


def test_costs_and_prefactors_come_in_the_forms_of_a_chain():
    def forms(there, back):
        frame = pandas.DataFrame([[there, 0], [0, back]], index=["a", "b"], columns=["b", "a"])
        graph = nx.DiGraph([("a", "b", {"weight": there}), ("b", "a", {"weight": back})])
        return [{"a": {"b": there}, "b": {"a": back}}, frame, graph]

    for costs in forms(1, 2):
        for prefactors in forms("1/2", "1/3"):
            family = RareChain(costs, prefactors)
            assert family.leading()["b"] == (Fraction(1), 0)
            assert family.leading()["a"] == (Fraction(2, 3), 1)
    assert virtual_energies(family) == family.energies()
    assert find_potential(family)["a"] == 1
    assert RareRates(family).at(eps=1).rate("b", "a") == Fraction(1, 3)
    for rates in forms(eps / 2, eps**2 / 3):
        assert dict(RareRates.from_sympy(rates).leading()) == dict(family.leading())


def test_a_formula_that_is_zero_in_disguise_is_not_followed():
    for half in (sympy.Rational(1, 2), 0.5):
        nothing = (eps + half) ** 2 - eps**2 - eps - half**2
        assert RareChain.explore(0, lambda x, zero=nothing: {x: 1 - zero, x + 1: zero}, limit=5).states == (0,)


def test_families_of_rates():
    family = RareRates.from_sympy([[-5 * eps, 5 * eps], [7, -7]])
    assert isinstance(family.at(1), ContinuousChain)
    assert family.at(eps="1/2").rate(0, 1) == Fraction(5, 2)
    assert RareRates.explore(0, lambda x: {1: 5 * eps} if x == 0 else {}).hitting_times({1})[0] == (Fraction(1, 5), -1)
    with pytest.raises(InputError, match="not 0"):
        RareRates.from_sympy([[1 - eps, eps], [1, 0]])


def test_lumped_rates_keep_no_move_within_a_block():
    rates = {(0, 1): eps, (1, 0): eps, (0, 2): eps**2, (1, 2): eps**2, (2, 0): 1, (2, 1): 1}
    formulas = RareRates.from_sympy(rates).lumped([{0, 1}, {2}]).formulas
    assert formulas == {(0, 1): eps**2, (1, 0): 2}
    assert RareRates.from_sympy(formulas).at(eps="1/10").rate(0, 1) == Fraction(1, 100)


def test_a_landscape_on_a_grid():
    grid = RareChain.metropolis(np.array([[1, 4], [3, 0]]), nx.grid_2d_graph(2, 2))
    assert grid.gate({(0, 0)}, {(1, 1)}).states == ((1, 0),)
    assert grid.hitting_times({(1, 1)})[0, 0] == (4, -2)


def test_eps_in_place_of_beta():
    family = RareChain({(0, 1): 3, (1, 0): 1})
    assert family.at(eps=1e-100).probability(0, 1) == 1e-300
    assert family.at(eps="exp(-2)").probability(1, 0) == pytest.approx(math.exp(-2), rel=1e-15)
    ga = GeneticAlgorithm({"0": 1, "1": 2}, population=2)
    assert ga.mutation_family(1).at(eps="1/10").stationary() == ga.chain("1/10", 1).stationary()
    assert not ga.mutation_family(1).at(eps=0.1).exact
    for bad in ({}, {"beta": 1, "eps": 0.5}, {"eps": 0}, {"eps": 2}):
        with pytest.raises(InputError, match="eps"):
            family.at(**bad)


WELLS = RareChain.metropolis([1, 2, 0], line(3))


@pytest.mark.parametrize(
    "family",
    [
        WELLS,
        RareChain({(0, 1): 0, (0, 2): 1, (1, 0): 0, (2, 0): 1}, {(0, 1): 1, (0, 2): 2, (1, 0): 1, (2, 0): 2}),
        RareChain({(0, 1): 0, (1, 2): 70, (2, 0): 0}, "9999999999/10000000000"),
        RareChain({(0, 1): 0, (1, 2): 300, (2, 1): 1}, "9999999999/10000000000"),
        RareChain.from_sympy([[1 - eps, eps], [eps**2, 1 - eps**2]]),
    ],
)
def test_annealing_is_the_product_of_its_steps(family):
    run = family.anneal([0, 7, 40], 0, "log(t + 1)")
    assert run[0][0] == 1
    for last in (7, 40):
        exact = law_under((family.at(eps=Fraction(1, t + 1)) for t in range(1, last + 1)), 0)
        assert dict(run[last].log10) == pytest.approx(dict(exact.log10), rel=1e-13, abs=1e-12)


def test_hajeks_condition():
    assert WELLS.hierarchy().trap_depth == 1
    slow = WELLS.anneal([10**4, 10**8], 0, hold=0.2)
    fast = WELLS.anneal([10**4, 10**8], 0, "2*log(t + 1)", hold=0.2)
    assert slow[10**8][0] < slow[10**4][0] / 9
    assert fast[10**8][0] == pytest.approx(fast[10**4][0], rel=1e-4)
    assert fast[10**8][0] > 0.5
    assert slow[10**4][0] == pytest.approx(WELLS.anneal(10**4, 0)[10**4][0], rel=0.01)
    assert "An estimate" in slow[10**4].to_text()


def test_annealing_in_continuous_time():
    run = RareRates({(0, 1): 1}).anneal(2.5, 0, lambda t: math.log(t + 1))
    assert run[2.5][0] == pytest.approx(1 / 3.5, rel=1e-4)


def test_bad_schedules_are_refused():
    for schedule, message in [("1 - t", "at least 0"), ("log(t - 1)", "no value"), (eps, "t alone")]:
        with pytest.raises(InputError, match=message):
            WELLS.anneal(5, 0, schedule)
    with pytest.raises(InputError, match="no schedule"):
        RareChain({(0, 1): 0}).anneal(5, 0)
    with pytest.raises(TooLargeError, match="hold"):
        WELLS.anneal(10**12, 0)
