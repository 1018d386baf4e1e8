"""The canonical GA: selection by rank, elitism, the order of Nix and Vose, the cuts, drift and one individual."""

import itertools
import math
import pickle
from fractions import Fraction
from functools import partial

import pytest
import sympy

from markov import Chain
from markov.ga import GeneticAlgorithm, LeadingOnes, OneMax, Ranking, Tournament, Truncation
from markov.rare import RareChain
from tests.markov.ga.definitions import ORDERS, listed_matrix, masks_of, strings
from tests.reference import assert_close, cases
from trees.common.errors import TooLargeError

NIX_VOSE = "selection-crossover-mutation"
TIED = {"00": 4, "01": 1, "10": 1, "11": 4}
RUGGED = {"00": 3, "01": 1, "10": 2, "11": 4}
RATE = Fraction(1, 3)


def draws(selection, x, f):
    """(individual, chance) of one draw, from the definitions in words. Ties are broken in every possible way."""
    size = len(x)
    if selection == "proportional":
        return [(a, Fraction(f[a], sum(map(f.get, x)))) for a in x]
    if isinstance(selection, Tournament):
        entrants = itertools.product(x, repeat=selection.k)
        return [(max(drawn, key=f.get), Fraction(1, size**selection.k)) for drawn in entrants]
    if isinstance(selection, Truncation):
        chances = [0] * (size - selection.k) + [Fraction(1, selection.k)] * selection.k
    else:
        s = selection.s
        chances = [(2 - s) / size + 2 * r * (s - 1) / (size * (size - 1)) for r in range(size)]
    rankings = [sorted(shuffled, key=f.get) for shuffled in itertools.permutations(x)]
    return [(a, p / len(rankings)) for ranking in rankings for a, p in zip(ranking, chances, strict=True) if p]


def elitist(x, y, f):
    best = [a for a in x if f[a] == max(map(f.get, x))]
    if max(map(f.get, y)) >= f[best[0]]:
        return [(y, 1)]
    worst = [k for k, b in enumerate(y) if f[b] == min(map(f.get, y))]
    return [((*y[:k], a, *y[k + 1 :]), Fraction(1, len(best) * len(worst))) for a in best for k in worst]


def brute_force(f, size, selection, elitism, crossover, order, mu, ordered=False):
    length, replace = len(next(iter(f))), partial(elitist, f=f) if elitism else None
    masks = masks_of(crossover, length)
    return listed_matrix(length, size, partial(draws, selection, f=f), replace, masks, RATE, order, mu, ordered)


def make(f, size, selection, elitism, crossover, order):
    operators = {"selection": selection, "elitism": elitism, "crossover": crossover, "order": order}
    return GeneticAlgorithm(f, population=size, crossover_rate=RATE, **operators)


SMALL = [
    (RUGGED, 3, "proportional", False, "one-point", NIX_VOSE),
    (TIED, 3, "proportional", True, "textbook-one-point", NIX_VOSE),
    (RUGGED, 2, "proportional", True, "uniform", ORDERS[0]),
    (TIED, 3, Tournament(3), False, "uniform", NIX_VOSE),
    (RUGGED, 3, Tournament(2), True, "textbook-one-point", ORDERS[2]),
    (TIED, 3, Ranking("7/5"), True, "none", ORDERS[1]),
    (RUGGED, 3, Ranking(2), False, "one-point", ORDERS[0]),
    (TIED, 3, Truncation(2), False, "uniform", NIX_VOSE),
    (RUGGED, 3, Truncation(1), False, "uniform", NIX_VOSE),
    (TIED, 3, Truncation(2), True, "uniform", ORDERS[0]),
    (RUGGED, 1, "proportional", False, "uniform", ORDERS[0]),
    (TIED, 1, Tournament(2), True, "one-point", NIX_VOSE),
]
LONGER = [
    (dict(zip(strings(3), [3, 1, 2, 2, 1, 5, 3, 4], strict=True)), 2, Ranking("3/2"), True, "two-point", NIX_VOSE),
    (dict(zip(strings(3), range(1, 9), strict=True)), 2, Tournament(2), False, "textbook-one-point", NIX_VOSE),
]


@pytest.mark.parametrize("case", cases("canonical")["cases"], ids=lambda case: case["selection"][0])
def test_the_reference_runtimes(case):
    name, number = case["selection"]
    keys = {key: case[key] for key in ("fitness", "population", "crossover", "order", "elitism")}
    selection = name if number is None else f"{name}({number})"
    ga = GeneticAlgorithm(**keys, selection=selection, crossover_rate=case["crossover_rate"] or 1)
    chain = ga.chain(case["mu"], 1)
    runtime = chain.hitting_time("optimum", ga.random_start())
    assert runtime.mean == chain.time_to_optimum() == Fraction(case["mean_generations"])
    assert_close(runtime.variance, case["variance"], 1e-14)


@pytest.mark.parametrize("description", SMALL + LONGER)
@pytest.mark.parametrize("mu", [Fraction(1, 7), Fraction(0)], ids=str)
def test_the_chain_is_that_of_the_definitions(description, mu):
    ga, expected = make(*description), brute_force(*description, mu)
    exact, floats = ga.chain(mu, 1), ga.chain(float(mu), 1)
    assert {(x, y): p for x, y, p in exact.transitions()} == expected
    assert not floats.exact
    assert {(x, y) for x, y, _ in floats.transitions()} == set(expected)
    for x, y, p in floats.transitions():
        assert_close(p, expected[x, y], 1e-13)
    laws = Chain(expected, exact.states).stationary_laws()
    assert list(map(dict, exact.stationary_laws())) == list(map(dict, laws))
    for found, law in zip(floats.stationary_laws(), laws, strict=True):
        for x, p in law.items():
            assert_close(found[x], p, 1e-13)


@pytest.mark.parametrize("mu", [Fraction(1, 7), Fraction(0)], ids=str)
@pytest.mark.parametrize("order", [ORDERS[2], NIX_VOSE])
def test_the_ordered_chain_with_elitism(mu, order):
    description = TIED, 2, Tournament(2), True, "uniform", order
    found = make(*description).chain(mu, ordered=True).transitions()
    assert {(x, y): p for x, y, p in found} == brute_force(*description, mu, ordered=True)


@pytest.mark.parametrize("description", SMALL)
def test_the_rare_mutation_limit(description):
    """At a tiny mu each entry of the brute-force matrix shows its leading term."""
    bits = 200
    mu, family = Fraction(1, 2**bits), make(*description).mutation_family(1)
    moves = {pair: p for pair, p in brute_force(*description, mu).items() if pair[0] != pair[1]}
    costs = {pair: round((p.denominator.bit_length() - p.numerator.bit_length()) / bits) for pair, p in moves.items()}
    prefactors = {pair: (p / mu ** costs[pair]).limit_denominator(10**20) / 100 for pair, p in moves.items()}
    plain = RareChain(costs, prefactors, family.states)
    assert dict(family.energies()) == dict(plain.energies())
    assert dict(family.leading()) == dict(plain.leading())


@pytest.mark.parametrize("description", SMALL)
def test_the_limit_in_beta_is_approached(description):
    family = make(*description).family(lam=2)
    law = family.at(200.0).stationary()
    for x, p in family.limit().items():
        assert law[x] == pytest.approx(float(p), abs=1e-12)
    assert family.energies().stable == set(family.limit().support)


def test_the_canonical_ga_keeps_the_optimum_for_good_only_with_elitism():
    """Rudolph (1994), "Convergence analysis of canonical genetic algorithms"."""
    plain, keeping = (make(RUGGED, 3, "proportional", elitism, "one-point", NIX_VOSE) for elitism in (False, True))
    chain = plain.chain("1/10", 1)
    optimal = chain.labels["optimum"]
    others = set(chain.states) - optimal
    assert set(chain.hitting_probabilities(optimal).values()) == {1}
    assert set(chain.hitting_probabilities(others).values()) == {1}
    assert 0 < chain.stationary().mass("optimum") < 1

    chain = keeping.chain("1/10", 1)
    assert set(chain.hitting_probabilities(optimal).values()) == {1}
    assert {chain.hitting_probabilities(others)[x] for x in optimal} == {0}
    assert chain.stationary().mass("optimum") == 1


def test_neutral_drift_fixes_a_genotype_with_its_frequency():
    ga = GeneticAlgorithm(OneMax(1), population=5, selection=Tournament(1))
    chain = ga.chain(0)
    assert dict(chain.hitting_probabilities([ga.uniform("1")])) == {x: Fraction(x.count("1"), 5) for x in chain.states}
    assert chain.time_to_optimum() == math.inf


@pytest.mark.parametrize("selection", ["proportional", Ranking(2), Truncation(1)], ids=str)
def test_one_individual_with_elitism_is_the_one_plus_one_ea(selection):
    """The formula of Boettcher, Doerr and Neumann for LeadingOnes."""
    n, p = 5, Fraction(1, 5)
    ga = GeneticAlgorithm(LeadingOnes(n), population=1, selection=selection, elitism=True)
    assert ga.chain(p, 1).time_to_optimum() == ((1 - p) ** (1 - n) - (1 - p)) / (2 * p**2)
    assert ga.diversity(ga.random_start()) == 0


def test_one_individual_without_elitism_walks_at_random():
    law = GeneticAlgorithm(OneMax(8), population=1).chain(0.01, 1).stationary()
    for p in law.values():
        assert_close(p, Fraction(1, 256), 1e-13)


@pytest.mark.parametrize(
    ("name", "length", "masks"),
    [
        ("two-point", 4, [{2}, {2, 3}, {3}]),
        ("two-point", 2, [{1}]),
        ("two-point", 1, [()]),
        ("textbook-one-point", 3, [{1}, {1, 2}]),
        ("textbook-one-point", 1, [()]),
    ],
)
def test_the_cuts(name, length, masks):
    found = GeneticAlgorithm(OneMax(length), population=2, crossover=name).crossover.masks
    assert found == dict.fromkeys(map(frozenset, masks), Fraction(1, len(masks)))


@pytest.mark.parametrize("selection", [Tournament(3), Ranking("3/2"), Truncation(2)], ids=str)
def test_only_the_order_of_the_fitness_counts_and_the_settings_give_the_ga_back(selection):
    ga = make(RUGGED, 2, selection, True, "uniform", NIX_VOSE)
    other = GeneticAlgorithm({"00": 0, "01": "-10**9", "10": "-1/2", "11": "sqrt(2)"}, population=2, **ga.settings())
    assert pickle.loads(pickle.dumps(other)).operators == ga.operators  # noqa: S301
    law = other.chain(sympy.Symbol("mu")).stationary()
    assert {x: sympy.S(p).subs("mu", "1/9") for x, p in law.items()} == dict(ga.chain("1/9").stationary())


def test_a_float_pressure_gives_floats():
    exact, floats = (make(RUGGED, 3, Ranking(s), False, "none", NIX_VOSE).chain("1/9") for s in ("11/10", 1.1))
    assert (exact.exact, floats.exact) == (True, False)
    assert_close(floats.time_to_optimum(), exact.time_to_optimum())


def test_a_large_tournament_is_accurate_beyond_the_float_range():
    chain = GeneticAlgorithm(OneMax(1), population=3, selection=Tournament(1000)).chain(0.0)
    assert_close(chain.hitting_probabilities([("0",) * 3]).precise(("0", "1", "1")), Fraction(1, 3**3000))
    with pytest.raises(TooLargeError, match="limited to 1,000"):
        Tournament(10**9)


def test_with_mutation_last_a_large_law_does_without_the_matrix():
    ga = GeneticAlgorithm(OneMax(4), population=4, selection=Truncation(2), order=NIX_VOSE)
    chain = ga.chain(0.001)
    law = chain.stationary().stored
    assert "_on_multisets" not in vars(chain)
    assert abs((chain._generation.advance(law[:, None])[:, 0] / law).to_floats() - 1).max() < 1e-14


def test_a_ga_too_large_for_elitism_is_refused_at_once():
    with pytest.raises(TooLargeError, match=r"with elitism.*would fit"):
        GeneticAlgorithm(OneMax(4), population=6, elitism=True).family(1)
