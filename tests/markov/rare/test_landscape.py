"""Heights, gates, resistances and Ellison's measures, against brute force written from the definitions."""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import pairwise, product

import networkx as nx
import pytest

from markov import RareChain
from markov.ga import GeneticAlgorithm, OneMax
from trees import virtual_energies
from trees.common.errors import InputError


def irreducible(seed):
    """Metropolis on odd seeds, and costs with no potential on even ones."""
    rng = random.Random(seed)
    n = rng.randint(3, 7)
    pairs = [(x, y) for x in range(n) for y in range(n) if x != y and (y == (x + 1) % n or rng.random() < 0.2)]
    if seed % 2:
        return RareChain.metropolis([rng.randint(0, 3) for _ in range(n)], nx.Graph(pairs))
    return RareChain({pair: rng.randint(0, 3) for pair in pairs})


def paths(family, x, y):
    return list(nx.all_simple_paths(nx.DiGraph(list(family.costs)), x, y))


@pytest.mark.parametrize("seed", range(40))
def test_heights_levels_and_gates(seed):
    family = irreducible(seed)
    H, V, states = family.energies().relative, family.costs, family.states
    ground = family.gate(states[0], states[1]).height - family.gate(states[0], states[1]).barrier - H[states[0]]

    def height(path):
        return max(H[x] + V[x, y] for x, y in pairwise(path))

    phi = {(x, y): min(map(height, paths(family, x, y))) for x, y in product(states, states) if x != y}
    levels = {x: min((phi[x, y] - H[x] for y in states if H[y] < H[x]), default=math.inf) for x in states}
    assert dict(family.stability_levels()) == levels
    deepest = max((level for level in levels.values() if level < math.inf), default=0)
    assert family.metastable_states() == {x for x in states if 0 < levels[x] == deepest}
    for (x, y), top in phi.items():
        gate = family.gate(x, y)
        assert family.communication_height(x, y) == gate.height == top + ground
        assert all(H[z] == top for z in gate.states)
        assert all(H[a] + V[a, b] == top > max(H[a], H[b]) for a, b in gate.moves)
        saddles = {*gate.states, *gate.moves}
        met = [saddles & {*path, *pairwise(path)} for path in paths(family, x, y) if height(path) == top]
        assert all(met), "every optimal path passes the gate"
        assert all({saddle} in met for saddle in saddles), "no saddle can be spared"


@pytest.mark.parametrize("seed", range(0, 60, 2))
def test_resistances_and_ellisons_measures(seed):
    family = irreducible(seed)
    V, states, r = family.costs, family.states, family.resistances()
    free = nx.DiGraph([move for move in V if V[move] == 0])
    free.add_nodes_from(states)
    classes = set(map(frozenset, nx.attracting_components(free)))
    assert set(r.classes) == classes

    def cost(path):
        return sum(V[move] for move in pairwise(path))

    def basin(own):
        return {
            x for x in states if all(other == own or not other & {x, *nx.descendants(free, x)} for other in classes)
        }

    @cache
    def radius(own):
        return min((cost(p) for y in set(states) - basin(own) for p in paths(family, min(own), y)), default=math.inf)

    def relieved(start, own):
        """A walk remembers the last class that it met, and is relieved on entering any later one but the last."""
        home = {x: members for members in classes for x in members}
        walks = nx.DiGraph()
        for (x, y), last in product(V, [None, *classes]):
            entered = home.get(y, last)
            relief = radius(entered) if entered not in (last, own) else 0
            if x not in own and home.get(x, last) == last:
                walks.add_edge((x, last), (y, entered), weight=V[x, y] - relief)
        costs = nx.single_source_bellman_ford_path_length(walks, (start, home.get(start)))
        return min(cost for (y, _), cost in costs.items() if y in own)

    for own in classes:
        ways = [[p for y in own for p in paths(family, x, y) if not own & {*p[:-1]}] for x in states if x not in own]
        found = family.basin(set(own))
        assert (found.states, found.radius) == (basin(own), radius(own))
        assert found.coradius == max((min(map(cost, way)) for way in ways), default=0)
        assert found.modified_coradius == max((relieved(x, own) for x in states if x not in own), default=0)
        assert not found.decisive or family.energies().stable <= own
        for other in classes - {own}:
            assert r[max(own), max(other)] == min(map(cost, paths(family, min(own), min(other))))
    if len(classes) > 1:
        assert virtual_energies(r).stable <= family.energies().stable


@pytest.mark.parametrize("unit", [0.1, math.pi])
def test_float_costs_keep_their_ties(unit):
    for seed in range(8):
        exact = irreducible(seed)
        family = RareChain({move: float(cost) * unit for move, cost in exact.costs.items()})
        gate, expected = family.gate(0, 2), exact.gate(0, 2)
        assert (set(gate.states), set(gate.moves)) == (set(expected.states), set(expected.moves))
        assert isinstance(gate.barrier, float)
        assert gate.barrier == pytest.approx(float(expected.barrier) * unit)
        assert family.metastable_states() == exact.metastable_states()
        for own in exact.resistances().classes:
            assert family.basin(set(own)).decisive == exact.basin(set(own)).decisive


def test_the_resistances_of_a_ga_are_its_path_costs():
    family = GeneticAlgorithm(log_fitness=OneMax(2), population=2).family(lam=3)
    assert {(x[0], y[0]): cost for (x, y), cost in family.resistances().items()} == {
        pair: cost for pair, cost in family.path_costs().items() if pair[0] != pair[1]
    }
    assert family.basin([("11", "11")]).modified_coradius == Fraction(3)


def test_what_the_costs_do_not_allow_is_refused():
    reducible = RareChain({(0, 1): 1, (1, 2): 0, (2, 1): 0, (3, 0): 0})
    with pytest.raises(InputError, match="none from 1 to"):
        reducible.stability_levels()
    assert reducible.basin({1, 2}).radius == reducible.basin(0).coradius == math.inf
    with pytest.raises(InputError, match="2 is left out"):
        reducible.basin(1)
    with pytest.raises(InputError, match="no recurrent class"):
        reducible.basin(3)


@pytest.mark.parametrize("seed", range(40))
def test_the_modified_coradius_is_over_distinct_classes_and_bounds_the_wait(seed):
    family = irreducible(seed)
    r, firsts = family.resistances(), [min(members) for members in family.resistances().classes]
    radius = {x: min((r[x, y] for y in firsts if y != x), default=0) for x in firsts}

    def relieved(path):
        return sum(r[move] for move in pairwise(path)) - sum(radius[x] for x in path[1:-1])

    for own, end in zip(r.classes, firsts, strict=True):
        ways = (nx.all_simple_paths(nx.complete_graph(firsts), x, end) for x in firsts if x != end)
        modified = max((min(map(relieved, way)) for way in ways), default=0)
        assert family.basin(own).modified_coradius == modified
        assert max(-v for _, v in family.hitting_times(own).values()) <= modified


def test_a_class_counts_though_it_is_entered_and_left_through_one_state():
    family = RareChain({("x", "t"): 4, ("t", "L"): 0, ("L", "t"): 1, ("t", "U"): 2, ("U", "x"): 5})
    assert family.basin("U").modified_coradius == 4 == -family.hitting_times("U")["x"].v
    assert family.energies().stable == {"U"}
