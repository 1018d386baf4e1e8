import itertools
import math
from fractions import Fraction

import networkx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from markov.ga import GeneticAlgorithm, OneMax
from markov.ga.layers import Layers
from markov.ga.reduction import check_reduction
from potentials import find_potential
from tests.markov.ga.definitions import crossed, descriptions, distance, from_case, masks_of, state
from tests.reference import assert_close, cases, published
from trees import check_certificate, cycle_hierarchy, virtual_energies
from trees.logsum import log
from trees.numbers.scalars import public

FAMILIES = pytest.mark.parametrize("case", cases("ga")["family"], ids=lambda case: case["name"])
SMALL = [(2, 3), (3, 2), (2, 4), (2, 2), (1, 4)]
LAMBDAS = st.sampled_from([Fraction(1, 2), Fraction(3), Fraction(7)])
COUNTEREXAMPLE = {"111": 10, "000": 9, "001": 5}


def family_of(case):
    return from_case(case).family(case["lambda"], case["epsilon"])


@FAMILIES
def test_reference_path_costs_and_energies(case):
    family = family_of(case)
    expected = {(i, j): Fraction(cost) for i, row in case["path_cost"].items() for j, cost in row.items()}
    assert family.path_costs() == expected
    relative = {state(x): Fraction(v) for x, (_, v) in case["leading"].items()}
    assert {x: family.energies().relative[x] for x in relative} == relative
    assert family.energies().stable == {x for x, v in relative.items() if v == 0}


@FAMILIES
def test_reference_leading_terms(case):
    leading = family_of(case).leading()
    for x, (c, v) in case["leading"].items():
        assert tuple(leading[state(x)]) == (Fraction(c), Fraction(v))


@FAMILIES
def test_reference_laws(case):
    for beta, expected in case["log10_stationary"].items():
        logs = family_of(case).at(int(beta)).stationary().log10
        for x, value in expected.items():
            assert logs[state(x)] == pytest.approx(value, rel=1e-12, abs=1e-15)


@settings(max_examples=15)
@given(descriptions([(2, 3), (2, 2), (3, 2)]), LAMBDAS)
def test_costs_are_those_of_formula_4_1(given, lam):
    ga = GeneticAlgorithm(**given | {"order": "mutation-crossover-selection"})
    family, masks = ga.family(lam), masks_of(given["crossover"], ga.length)
    crossings = {u: crossed(u, masks, ga.crossover_rate) for u in itertools.product(ga.genotypes, repeat=ga.population)}
    log_f = given["log_fitness"]
    for x, y in itertools.product(family.states[::3], family.states):
        assert family.costs[x, y] == min(
            lam * distance(x, u) + len(v) * max(map(log_f.get, v)) - sum(map(log_f.get, y))
            for u, outcomes in crossings.items()
            for v in outcomes
            if set(y) <= set(v)
        )


@settings(max_examples=20)
@given(descriptions(SMALL), LAMBDAS)
def test_costs_and_energies_are_the_limits_of_the_chain(given, lam):
    family, beta = GeneticAlgorithm(**given).family(lam), 10**7
    chain, states = family.at(beta), family.states
    costs = np.array([[family.costs[x, y] for y in states] for x in states], dtype=float)
    assert np.abs(-chain.log10_matrix * math.log(10) / beta - costs).max() < 1e-5
    relative = np.asarray(family.energies().relative, dtype=float)
    assert np.abs(-np.asarray(chain.stationary().log10) * math.log(10) / beta - relative).max() < 1e-5


@settings(max_examples=25)
@given(descriptions(SMALL), LAMBDAS, st.booleans(), st.randoms())
def test_the_reduction_equals_the_energies_of_all_costs(given, lam, ordered, rng):
    ga = GeneticAlgorithm(**given)
    family = ga.family(lam, ordered=ordered and ga.length * ga.population <= 6)
    costs = dict(family.costs)
    W, plain = family.energies(), virtual_energies(costs)
    assert (dict(W), dict(W.relative), W.stable, W.minimum) == (
        dict(plain),
        dict(plain.relative),
        plain.stable,
        plain.minimum,
    )
    for root in [family.states[0], *rng.sample(family.states, 3)]:
        tree = W.tree(root)
        assert networkx.is_arborescence(tree.reverse())
        assert (len(tree), tree.out_degree(root)) == (len(family.states), 0)
        assert all(weight == costs[x, y] for x, y, weight in tree.edges(data="weight"))
        assert sum(costs[edge] for edge in tree.edges) == W[root]


@settings(max_examples=10)
@given(descriptions(SMALL, st.sampled_from([1, 2, 5, 10, Fraction(1, 3)]), "fitness"))
def test_the_reduction_with_logarithms(given):
    family = GeneticAlgorithm(**given).family("log(10)")
    W, plain = family.energies(), virtual_energies(family.costs)
    assert all(W.cost(x) == plain.cost(x) for x in family.states)
    assert W.stable == plain.stable


@settings(max_examples=15)
@given(descriptions([(2, 3), (2, 2), (3, 2)]), LAMBDAS, st.booleans())
def test_leading_terms_match_the_law_at_large_beta(given, lam, ordered):
    family, beta = GeneticAlgorithm(**given).family(lam, "1/3", ordered), 100
    logs = family.at(beta).stationary().log10
    for x, (c, v) in family.leading().items():
        assert logs[x] == pytest.approx(math.log10(c) - beta * v / math.log(10), abs=1e-10)


def test_the_cheapest_path_of_the_counterexample():
    ga = GeneticAlgorithm(
        log_fitness=COUNTEREXAMPLE, default=0, population=3, crossover="one-point", crossover_rate="1/2"
    )
    family = ga.family(16)
    assert family.energies().stable == {ga.uniform("000")}
    assert (family.energies().minimum, family.energies()[ga.uniform("111")]) == (138, 139)
    assert "crossover" in [step.operator for step in family.cheapest_path("111", "001")]
    for (i, j), cost in family.path_costs().items():
        steps = family.cheapest_path(i, j)
        assert [ga.uniform(i), *(step.after for step in steps)] == [*(step.before for step in steps), ga.uniform(j)]
        assert sum(step.cost for step in steps) == cost
        assert all(step.cost == 16 * step.flips for step in steps if step.operator != "selection")


def test_certificates_and_the_hierarchy_come_from_all_costs():
    family = GeneticAlgorithm(log_fitness=OneMax(2), population=2, crossover="uniform").family(3)
    costs = dict(family.costs)
    assert check_certificate(costs, family.energies().certificate(("00", "01")))
    assert family.hierarchy().critical_depth == cycle_hierarchy(costs).critical_depth
    assert set(family.hierarchy().root.members) == set(family.states)


def test_the_conditions_of_the_reduction_can_fail():
    family = GeneticAlgorithm(log_fitness=OneMax(1), population=2).family(3)
    assert family.reduction()
    layers = family.layers()
    mutation, selection = layers.stage_labels
    free = check_reduction(Layers(layers.scheme, [0 * mutation, 0 * selection], layers.terms))
    assert (bool(free), bool(free.a), free.b.witness) == (False, True, (("0", "0"), ("0", "1")))
    dear = check_reduction(Layers(layers.scheme, [mutation, selection + 1], layers.terms))
    assert (dear.a.witness, bool(dear.b)) == (("0", "1"), True)


def test_floats_tie_as_typed_and_come_back_as_floats():
    ga = GeneticAlgorithm(log_fitness={"00": 0.3, "01": 0.1, "10": 0.2, "11": 0.3}, population=3)
    exact = ga.with_fitness(log_fitness={"00": "0.3", "01": "0.1", "10": "0.2", "11": "0.3"})
    W, plain = ga.family(0.7).energies(), exact.family("0.7").energies()
    assert W.stable == plain.stable == {ga.uniform("00"), ga.uniform("11")}
    assert all(type(W[x]) is float and W[x] == float(plain[x]) for x in W)
    c, v = ga.family(0.7).leading()["00", "00", "01"]
    expected = exact.family("0.7").leading()["00", "00", "01"]
    assert (type(c), type(v)) == (float, float)
    assert_close(c, expected[0])
    assert v == float(expected[1])


def test_float_costs_keep_their_ties_and_stay_floats_in_other_analyses():
    family = GeneticAlgorithm(log_fitness={"00": 0.3, "01": 0.1, "10": 0.2, "11": 0.3}, population=3).family(0.7)
    W = virtual_energies(family.costs)
    assert (dict(W), W.stable) == (dict(family.energies()), family.energies().stable)
    assert (type(W.minimum), type(family.hierarchy().critical_depth)) == (float, float)
    assert family.hierarchy().critical_depth == 1.0  # From 00 to 10, one flip and three draws: 0.7 + 3 * 0.1.


def test_the_costs_serve_other_analyses_as_their_dictionary_does():
    family = GeneticAlgorithm(OneMax(2), population=2, crossover="uniform").family("log(5)")
    costs = dict(family.costs)
    assert family.costs == costs
    assert dict(virtual_energies(family.costs, method="networkx")) == dict(virtual_energies(costs))
    assert find_potential(family.costs).to_dict() == find_potential(costs).to_dict()


def test_costs_with_logarithms_that_nearly_tie():
    fitness = {"00": 10**60, "01": 10**60 + 1, "10": 3, "11": 3 * 10**60}
    ga = GeneticAlgorithm(fitness, population=4)
    costs = ga.family("log(3)").costs
    assert costs[ga.uniform("01"), ga.uniform("00")] == public(log(3) + 4 * log(Fraction(10**60 + 1, 10**60)))
    assert costs[ga.uniform("11"), ("01", "11", "11", "11")] == public(log(Fraction(9 * 10**60, 10**60 + 1)))
    W, plain = ga.family("log(3)").energies(), virtual_energies(costs)
    assert all(W.cost(x) == plain.cost(x) for x in W)


def test_the_published_limit_as_mutation_vanishes():
    case = published("simple_ga_zero_mutation_limit")
    ga = GeneticAlgorithm(case["input"]["fitness"], population=case["input"]["population"])
    limit = ga.mutation_family(1).limit()
    assert len(limit) == case["recomputed"]["states"]
    expected = {ga.uniform(i): Fraction(p) for i, p in case["recomputed"]["limit_on_uniform_populations"].items()}
    assert {x: p for x, p in limit.items() if p} == expected


@pytest.mark.parametrize(
    ("length", "size", "beta", "kind"),
    [(2, 3, "log(2)", Fraction), (1, 3, 1, sympy.Expr), (2, 2, 1, sympy.Expr), (2, 4, 1, float), (2, 2, 1.0, float)],
)
def test_the_mutation_family_matches_the_law_at_small_mu(length, size, beta, kind):
    ga = GeneticAlgorithm(log_fitness=OneMax(length), population=size, crossover="one-point")
    family, law = ga.mutation_family(beta), ga.chain(1e-20, beta).stationary()
    for x, (c, v) in family.leading().items():
        assert isinstance(c, kind)
        assert v == family.energies().relative[x]
        assert_close(law[x], float(c) * 1e-20 ** int(v))
    assert_close(family.at("20*log(10)").stationary()[family.states[1]], law[family.states[1]])
