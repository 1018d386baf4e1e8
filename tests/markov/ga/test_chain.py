import itertools
import math
import random
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from markov import Chain, law_under
from markov.domains import RATIONALS, Wide
from markov.ga import GeneticAlgorithm, OneMax
from markov.ga.operators import Rates
from tests.markov.ga.definitions import (
    ORDERS,
    crossed,
    descriptions,
    distance,
    from_case,
    masks_of,
    ordered_matrix,
    simulate,
    state,
)
from tests.reference import assert_close, cases

EXACT = cases("ga")["exact"]
TINY = [(2, 3), (2, 2), (3, 2), (1, 4), (1, 2)]
FITNESS = {"00": 3, "01": 1, "10": 2, "11": 4}
with_fitness = descriptions(TINY, st.integers(1, 4), "fitness")


@pytest.mark.parametrize("case", EXACT, ids=lambda case: case["name"])
def test_reference_rows_and_laws(case):
    chain = from_case(case).chain(mu=case["mu"], beta=case["beta"])
    assert dict(zip(chain.states, chain.matrix[0], strict=True)) == {
        state(x): Fraction(p) for x, p in case["first_row"].items()
    }
    assert dict(chain.stationary()) == {state(x): Fraction(p) for x, p in case["stationary"].items()}


@pytest.mark.parametrize("case", EXACT, ids=lambda case: case["name"])
def test_reference_laws_in_floats(case):
    law = from_case(case).chain(mu=float(Fraction(case["mu"])), beta=case["beta"]).stationary()
    for x, p in case["stationary"].items():
        assert type(law[state(x)]) is float
        assert_close(law[state(x)], p, 1e-13)


@settings(max_examples=25)
@given(with_fitness)
def test_ordered_matrix_is_that_of_the_definitions_and_lumps_to_multisets(given):
    mu, ga = Fraction(2, 7), GeneticAlgorithm(**given)
    weights = {genotype: f**2 for genotype, f in given["fitness"].items()}
    expected = ordered_matrix(weights, ga.population, mu, given["crossover"], ga.crossover_rate, ga.order)
    assert {(x, y): p for x, y, p in ga.chain(mu, 2, ordered=True).transitions()} == expected
    lumped = defaultdict(Fraction)
    for (x, y), p in expected.items():
        lumped[x, tuple(sorted(y))] += p
    multisets = ga.chain(mu, 2)
    assert all(multisets.probability(x, y) == p for (x, y), p in lumped.items())


@pytest.mark.parametrize("size", [4, 5])
def test_two_pairs_cross_as_defined(size):
    ga = GeneticAlgorithm(log_fitness=OneMax(3), population=size, crossover="one-point", crossover_rate="2/3")
    space = ga.scheme.space
    C, states = ga.crossover.entries(ga.scheme.setting, Rates.ones(RATIONALS, space)), space.states
    for row in random.Random(size).sample(range(len(states)), 6):
        expected = defaultdict(Fraction)
        for y, p in crossed(states[row], masks_of("one-point", 3), Fraction(2, 3)).items():
            expected[tuple(sorted(y))] += p
        stored = range(C.indptr[row], C.indptr[row + 1])
        assert {states[C.indices[e]]: C.data.item(e) for e in stored} == expected


@settings(max_examples=10)
@given(with_fitness)
def test_the_law_is_that_of_the_matrix(given):
    for ordered in (False, True):
        chain = GeneticAlgorithm(**given).chain("1/5", 1, ordered)
        assert dict(chain.stationary()) == dict(Chain(chain.matrix, chain.states).stationary())


@settings(max_examples=20)
@given(with_fitness, st.sampled_from([(Fraction(1, 3), 1), (Fraction(1, 2**700), 1000), (1 - Fraction(1, 10**30), 0)]))
def test_floats_are_accurate_in_every_entry(given, parameters):
    ga = GeneticAlgorithm(**given)
    exact, floats = ga.chain(*parameters), ga.chain(*parameters, exact=False)
    assert exact.exact
    assert not floats.exact
    assert np.abs((Wide.of(floats.stored) / Wide.of(exact.stored)).to_floats() - 1).max() < 1e-14


@pytest.mark.parametrize("order", ORDERS)
def test_a_simulation_agrees_with_the_matrix(order):
    ga = GeneticAlgorithm(FITNESS, population=5, crossover="one-point", crossover_rate=0.8, order=order)
    start, rng, runs = ("00", "00", "01", "11", "11"), random.Random(1), 20_000
    chain = ga.chain(0.1, 1)
    seen = Counter(simulate(start, FITNESS, 0.1, "one-point", 0.8, order, rng) for _ in range(runs))
    for y in chain.states:
        mean = runs * chain.probability(start, y)
        assert abs(seen[y] - mean) < 4.5 * math.sqrt(mean) + 1


def test_the_law_of_a_long_population_is_accurate():
    ga = GeneticAlgorithm({"0": 2, "1": 3}, population=40)
    exact, floats = ga.chain("1/1000", 2).stationary(), ga.chain("1/1000", 2, exact=False).stationary()
    assert np.abs((floats.stored / Wide.of(exact.stored)).to_floats() - 1).max() < 1e-13


def test_one_locus_is_the_wright_fisher_chain():
    size, mu = 200, Fraction(1, 100)
    chain = GeneticAlgorithm({"0": 1, "1": 3}, population=size).chain(mu, 1, exact=False)
    ones = [math.comb(size, k) * mu**k * (1 - mu) ** (size - k) for k in range(size + 1)]
    for drawn in (0, 7, 200):
        shares = [Fraction(3 * k, size + 2 * k) for k in range(size + 1)]
        terms = (p * s**drawn * (1 - s) ** (size - drawn) for p, s in zip(ones, shares, strict=True))
        expected = math.comb(size, drawn) * math.fsum(terms)
        assert_close(chain.probability(chain.states[0], chain.states[drawn]), expected, 2e-13)


@pytest.mark.parametrize(
    ("arguments", "beta", "exact"),
    [
        ({"fitness": {"0": 1, "1": 4}}, "1/2", True),
        ({"fitness": {"0": 2, "1": 8}}, "1/2", True),
        ({"fitness": {"0": 1, "1": (2**89 - 1) ** 2}}, "1/2", True),
        ({"fitness": {"0": 1, "1": 2}}, "1/2", False),
        ({"fitness": {"0": 1, "1": 2}}, 1.0, False),
        ({"fitness": {"0": 1, "1": 2.0}}, 1, False),
        ({"fitness": {"0": 1, "1": 2}, "crossover_rate": 0.5}, 1, False),
        ({"log_fitness": {"0": 0, "1": 1}}, 0, True),
        ({"log_fitness": {"0": 0, "1": 1}}, 1, False),
        ({"log_fitness": {"0": 0, "1": 3}}, "log(2)", True),
        ({"log_fitness": {"0": 0, "1": 3}}, "sqrt(2)", False),
        ({"log_fitness": {"0": 5, "1": "5 + log(3)"}}, 2, True),
    ],
)
def test_a_chain_is_exact_when_its_entries_are_rational(arguments, beta, exact):
    ga = GeneticAlgorithm(**arguments, population=2)
    chain = ga.chain("1/10", beta)
    assert chain.exact is exact
    ratio = sympy.exp(sympy.sympify(beta) * (ga.log_fitness["1"] - ga.log_fitness["0"]))
    expected = sympy.Rational(1, 100) + sympy.Rational(18, 100) * (ratio / (1 + ratio)) ** 2
    assert_close(chain.probability(("0", "0"), ("1", "1")), expected.evalf(30), 1e-14)


def test_a_family_is_exact_at_whole_beta_when_lam_is_a_logarithm():
    ga = GeneticAlgorithm(FITNESS, population=2, crossover="uniform")
    assert (ga.family("16*log(2)").at(3).matrix == ga.chain(Fraction(1, 2**49), 3).matrix).all()
    assert ga.family(16).at(0).exact
    assert not ga.family(16).at(3).exact


@pytest.mark.parametrize(("fitness", "size"), [({"0": 1, "1": 2}, 2), ({"0": 1, "1": 2}, 4), (FITNESS, 2)])
def test_symbolic_mu(fitness, size):
    mu, ga = sympy.Symbol("mu"), GeneticAlgorithm(fitness, population=size, crossover="one-point")
    chain, plain = ga.chain(mu, 1), ga.chain("1/7", 1)
    assert {x: p.subs(mu, sympy.Rational(1, 7)) for x, p in chain.stationary().items()} == dict(plain.stationary())
    assert chain.time_to_optimum().subs(mu, sympy.Rational(1, 7)) == plain.time_to_optimum()


def test_symbolic_mu_with_irrational_weights():
    mu, ga = sympy.Symbol("mu"), GeneticAlgorithm(log_fitness=OneMax(1), population=3)
    formula = ga.chain(mu, 1).stationary()["0", "1", "1"]
    assert_close(formula.subs(mu, sympy.Rational(1, 8)).evalf(30), ga.chain(0.125, 1).stationary()["0", "1", "1"])


def test_time_to_optimum_is_the_mean_hitting_time_from_random_bits():
    ga = GeneticAlgorithm(FITNESS, population=3, crossover="uniform")
    times = ga.chain("1/9", 2, ordered=True).hitting_times(lambda x: "11" in x)
    assert ga.chain("1/9", 2).time_to_optimum() == sum(times.values()) / 64
    assert_close(ga.chain(1 / 9, 2).time_to_optimum(), sum(times.values()) / 64)
    assert dict(ga.chain("1/9", 2, ordered=True).hitting_times("optimum")) == dict(times)
    assert ga.with_fitness(lambda bits: 1).chain("1/9", 2).time_to_optimum() == 0


@pytest.mark.parametrize("ordered", [False, True])
def test_mean_fitness_and_diversity(ordered):
    ga = GeneticAlgorithm(FITNESS, population=3, crossover="uniform")
    law = ga.chain("1/9", 1, ordered).stationary()
    fitness = sum(p * Fraction(sum(FITNESS[i] for i in x), 3) for x, p in law.items())
    spread = sum(p * Fraction(sum(distance(*pair) for pair in itertools.combinations(x, 2)), 3) for x, p in law.items())
    assert (ga.mean_fitness(law), ga.diversity(law)) == (fitness, spread)
    assert (ga.mean_fitness(dict(law)), ga.diversity(dict(law))) == (fitness, spread)
    floats = ga.chain(1 / 9, 1, ordered).stationary()
    assert_close(ga.mean_fitness(floats), fitness)
    assert_close(ga.diversity(floats), spread)
    assert ga.mean_fitness(ga.random_start(ordered), log=True).equals(sympy.log(24) / 4)


def test_mean_fitness_keeps_exponentials_exact():
    ga = GeneticAlgorithm(log_fitness=OneMax(1), population=2)
    assert ga.mean_fitness(ga.random_start()) == (1 + sympy.E) / 2
    assert_close(ga.with_fitness(log_fitness={"0": 0, "1": 1.0}).mean_fitness(ga.random_start()), (1 + math.e) / 2)


def test_a_law_under_rising_beta():
    ga = GeneticAlgorithm(FITNESS, population=2, crossover="uniform")
    family, start = ga.family("log(3)"), ga.random_start()
    expected = np.asarray(start) @ family.at(1).matrix @ family.at(2).matrix @ family.at(3).matrix
    assert list(law_under(map(family.at, [1, 2, 3]), start).values()) == list(expected)


def test_a_population_may_be_written_in_any_order():
    law = GeneticAlgorithm(FITNESS, population=3).chain("1/9", 1).stationary()
    assert law["11", "00", "01"] == law[["01", "00", "11"]] == law["00", "01", "11"]
    assert ("11", "00", "01") in law
    with pytest.raises(KeyError, match="is not a state"):
        law["11", "00"]
