import itertools
import random
from fractions import Fraction

import networkx
import pytest

from markov.ga import GeneticAlgorithm, OneMax, Tournament, search, search_dijkstra
from markov.ga.reduction import check_reduction
from markov.ga.scheme import ORDERS
from markov.ga.search import Search, TooCloseError
from potentials import check_suzuki
from tests.markov.ga.definitions import crossed, distance, strings
from trees import shortest_paths
from trees.common.errors import TooLargeError
from trees.logsum import log

CROSSOVERS = ["none", "one-point", "textbook-one-point", "two-point", "uniform", {(2,): 1}]
SHAPES = [(2, 4), (2, 5), (2, 9), (2, 12), (3, 2), (3, 3), (3, 4), (3, 5), (4, 1), (4, 2), (4, 3), (5, 2)]


def seeded(seed, shapes=SHAPES):
    """A GA and a lambda. Few fitness values make many ties, and every third GA has logarithms in its costs."""
    rng = random.Random(seed)
    length, size = rng.choice(shapes)
    values = rng.choice([[1, 2], [1, 2, 3, 4, 6], [1, 1, 1, 9, 10], range(1, 40)])
    table = {genotype: rng.choice(values) for genotype in strings(length)}
    ga = GeneticAlgorithm(
        **{"log_fitness" if seed % 3 else "fitness": table},
        population=size,
        crossover=rng.choice(CROSSOVERS),
        crossover_rate=rng.choice([1, Fraction(1, 2)]),
        order=ORDERS[seed % 4],
    )
    return ga, rng.choice([Fraction(1, 3), Fraction(1), Fraction(3), Fraction(20), log(Fraction(2))])


def through_the_layers(ga, lam):
    uniform = list(map(ga.uniform, ga.genotypes))
    paths = shortest_paths(ga.family(lam).layers().graph(lam), uniform)
    return [paths.cost(x, y) for x in uniform for y in uniform]


@pytest.mark.parametrize("seed", range(48))
def test_the_search_agrees_with_the_stored_layers(seed):
    ga, lam = seeded(seed)
    assert Search.of(ga.scheme, lam, True).between == through_the_layers(ga, lam)
    assert check_reduction(ga.family(lam).layers())


@pytest.mark.parametrize("seed", range(4))
def test_the_search_agrees_with_the_definitions(seed):
    ga, lam = seeded(3 * seed + 1, [(2, 3), (3, 2)])
    lam, f = Fraction(seed + 1, 2), ga.log_fitness
    states = list(itertools.product(ga.genotypes, repeat=ga.population))
    moves = {
        "mutation": lambda x: {y: lam * distance(x, y) for y in states},
        "crossover": lambda x: dict.fromkeys(crossed(x, ga.crossover.masks, ga.crossover_rate), 0),
        "selection": lambda x: {
            y: sum(max(map(f.get, x)) - f[i] for i in y) for y in itertools.product(x, repeat=len(x))
        },
    }
    graph = networkx.DiGraph()
    for (stage, role), x in itertools.product(enumerate(ga.order.split("-")), states):
        graph.add_weighted_edges_from(((stage, x), ((stage + 1) % 3, y), cost) for y, cost in moves[role](x).items())
    rows = [networkx.single_source_dijkstra_path_length(graph, (0, ga.uniform(i))) for i in ga.genotypes]
    expected = [row[0, ga.uniform(j)] for row in rows for j in ga.genotypes]
    assert Search.of(ga.scheme, lam, True).between == expected


@pytest.mark.parametrize("seed", range(12))
def test_each_step_of_a_path_is_one_that_its_operator_can_make(seed):
    ga, lam = seeded(seed, [(2, 5), (3, 3), (3, 4), (4, 2)])
    family, f = ga.family(lam), dict(zip(ga.genotypes, ga.log_costs, strict=True))
    for (i, j), cost in random.Random(seed).sample(list(family.path_costs().items()), 6):
        steps = family.cheapest_path(i, j)
        assert [ga.uniform(i), *(step.after for step in steps)] == [*(step.before for step in steps), ga.uniform(j)]
        assert sum(step.cost for step in steps) == cost
        for operator, before, after, paid, flips in steps:
            if operator == "mutation":
                assert paid == lam * flips == lam * min(distance(before, y) for y in itertools.permutations(after))
            elif operator == "crossover":
                assert after in {tuple(sorted(y)) for y in crossed(before, ga.crossover.masks, ga.crossover_rate)}
            else:
                assert set(after) <= set(before)
                assert paid == sum(max(map(f.get, before)) - f[member] for member in after)


@pytest.mark.parametrize("selection", ["tournament(2)", "ranking(3/2)", "ranking(2)", "truncation(2)"])
@pytest.mark.parametrize("elitism", [False, True])
def test_every_selection_gets_its_own_costs(selection, elitism):
    table = dict(zip(strings(3), [3, 1, 1, 2, 1, 2, 2, 3], strict=True))
    ga = GeneticAlgorithm(table, population=3, crossover="one-point", selection=selection, elitism=elitism)
    assert list(ga.family(2).path_costs().values()) == through_the_layers(ga, Fraction(2))


@pytest.mark.parametrize("seed", [2, 4])
def test_skipped_crossovers_of_a_crowd_lose_nothing(seed):
    table = dict(zip(strings(3), random.Random(seed).choices(range(5), k=8), strict=True))
    ga = GeneticAlgorithm(log_fitness=table, population=8, crossover="textbook-one-point")
    assert Search.of(ga.scheme, Fraction(seed), True).between == through_the_layers(ga, Fraction(seed))


@pytest.mark.parametrize("seed", range(48, 64))
def test_two_searches_that_go_in_short_steps_lose_nothing(monkeypatch, seed):
    monkeypatch.setattr(search_dijkstra, "_SLICE", 200)
    monkeypatch.setattr(search, "_FEWEST_THREADED_NODES", 0)
    ga, lam = seeded(seed)
    assert Search.of(ga.scheme, lam, True).between == through_the_layers(ga, lam)


HAIR = log(Fraction(10**60 + 1, 10**60))


def test_costs_too_close_for_their_codes_go_to_the_layers():
    ga = GeneticAlgorithm(dict(zip(strings(3), [2, 1, 1, 1, 1, 1, 1, 2], strict=True)), population=3)
    lam = 3 * log(Fraction(2)) + HAIR
    with pytest.raises(TooCloseError):
        Search.of(ga.scheme, lam, True)
    assert list(ga.family(lam).path_costs().values()) == through_the_layers(ga, lam)


def test_close_costs_beyond_the_layers_are_refused_as_such():
    ga = GeneticAlgorithm(dict(zip(strings(2), [2, 1, 1, 2], strict=True)), population=40)
    with pytest.raises(TooLargeError, match="too little to be ordered"):
        ga.family(40 * log(Fraction(2)) + HAIR).path_costs()


def test_a_subclass_of_a_known_selection_keeps_its_own_costs():
    class Heated(Tournament):
        uses_beta = True

    ga = GeneticAlgorithm(log_fitness={"00": 1, "01": 0, "10": 0, "11": 2}, population=4, selection=Heated(2))
    assert ga.family(1).path_costs()["11", "00"] == 2
    assert list(ga.family(1).path_costs().values()) == through_the_layers(ga, Fraction(1))


def test_a_last_generation_of_flips_counts_like_any_other():
    table = dict(zip(strings(3), [23, 0, 23, 0, 23, 0, 0, 23], strict=True))
    ga = GeneticAlgorithm(log_fitness=table, population=2, crossover="two-point")
    moves = list(Search.of(ga.scheme, Fraction(3), True).path(0b000, 0b110))
    assert sum(move.cost for move in moves) == 9
    assert [move.role for move in moves] == ["mutation", "crossover", "selection"]


def test_a_verdict_lists_no_population():
    ga = GeneticAlgorithm(log_fitness=OneMax(3), population=11, crossover="one-point")
    verdict = check_suzuki(ga, 34)
    assert (verdict.outcome, verdict.stable, bool(verdict.reduction)) == ("true", {ga.uniform("111")}, True)
    assert "space" not in vars(ga.scheme)


def test_beyond_the_layers_only_what_needs_them_is_refused():
    ga = GeneticAlgorithm(log_fitness=OneMax(2), population=40, crossover="uniform")
    W = ga.family(100).energies()
    assert (W.stable, W.relative[ga.uniform("00")]) == ({ga.uniform("11")}, 80)
    assert "Only the uniform populations" in W.to_text()
    with pytest.raises(TooLargeError, match="needs every population"):
        W[("00",) + ("11",) * 39]
