import itertools
import json
import math
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import sympy

from potentials.potential import find_potential
from tests.trees.graphs import PALETTES, exact, random_graphs
from trees import CostGraph, virtual_energies
from trees.common.errors import InputError
from trees.common.showing.states import States
from trees.numbers.scalars import as_cost

KINDS = ["small integers", "negative", "fractions", "huge", "logarithms"]


def around(costs, cycle):
    steps = [costs.get(pair, math.inf) for pair in itertools.pairwise([*cycle, cycle[0]])]
    return math.inf if math.inf in steps else sum(map(exact, steps))


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_potential_is_found_and_gives_the_energies(kind):
    rng = random.Random(1)
    for n, barriers in random_graphs(PALETTES[kind], 12, (1, 24)):
        phi = [rng.choice(PALETTES[kind]) for _ in range(n)]
        costs = {}
        for (x, y), barrier in barriers.items():
            costs[x, y], costs[y, x] = barrier - phi[x], barrier - phi[y]
        found, graph = find_potential(costs, states=range(n)), nx.Graph(list(costs))
        graph.add_nodes_from(range(n))
        assert found
        for component in nx.connected_components(graph):
            least = min(phi[x] for x in component)
            assert all(as_cost(found[x], "phi") == phi[x] - least for x in component)
        if nx.is_connected(graph):
            assert dict(found) == dict(virtual_energies(costs, states=range(n)).relative)


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_equals_a_check_of_every_cycle(kind):
    rng = random.Random(2)
    for n, costs in random_graphs(PALETTES[kind], 40, (1, 5)):
        if rng.random() < 0.7:
            costs = {(y, x): rng.choice(PALETTES[kind]) for x, y in costs} | costs
        found = find_potential(costs, states=range(n))
        even = all(around(costs, c) == around(costs, c[::-1]) for c in nx.simple_cycles(nx.DiGraph(list(costs))))
        assert bool(found) == (even and all((y, x) in costs for x, y in costs))
        assert (found.cycle is None) == even
        if found.cycle:
            assert as_cost(found.forward, "cost") == around(costs, found.cycle)
            assert as_cost(found.backward, "cost") == around(costs, found.cycle[::-1]) != around(costs, found.cycle)
        if found.edge:
            assert found.edge in costs
            assert found.edge[::-1] not in costs
        assert json.loads(json.dumps(found.to_dict()))["holds"] == bool(found)


def test_logarithms_tie_exactly():
    found = find_potential([[0, "log(2)", "log(10)"], [0, 0, "log(5)"], [0, 0, 0]])
    assert found[2] == sympy.log(10)


def test_minima_tie_between_large_energies():
    rng = np.random.default_rng(0)
    for others in rng.integers(9, size=(10, 7)):
        U = (1e7 + (np.array([3, 6, 4, 9, 3, 5, 3]) + others) * np.pi) - others * np.pi
        found = find_potential({(x, y): max(U[y] - U[x], 0) for x in range(7) for y in range(7) if abs(x - y) == 1})
        assert {x for x in found if found[x] == 0} == {0, 4, 6}


def test_rounding_is_no_proof_against_a_potential():
    phi = np.random.default_rng(0).normal(size=60)
    V = 0.3 + np.maximum(0, phi - phi[:, None])
    found = find_potential(V)
    assert "rounding" in found.reason
    assert np.allclose(list(found.values()), phi - phi.min(), rtol=1e-11, atol=0)
    V[3, 4] += 1e-11
    assert not find_potential(V)


def test_a_large_cost_hides_no_small_defect():
    V = np.array([[0, 1e20, 1e20, 1e20], [3e20, 0, 1e-20, 2e-20], [3e20, 2e-20, 0, 1e-20], [3e20, 1e-20, 2e-20, 0]])
    assert set(find_potential(V).cycle) == {1, 2, 3}
    assert not find_potential(np.array([[0, 1e15, 1e15 + 1], [0, 0, 0], [0, 0, 0]]))


def test_the_cheapest_of_parallel_edges_counts():
    rows = np.array([0, 3, 4]), np.array([1, 0, 1, 0]), np.arange(4)
    graph = CostGraph.from_palette(States("ab"), *rows, [Fraction(cost) for cost in (5, 0, 3, 1)])
    assert dict(find_potential(graph)) == {"a": 0, "b": 2}


def test_no_value_without_a_potential():
    found = find_potential({("a", "b"): 1})
    assert (bool(found), found.edge, found.cycle) == (False, ("a", "b"), None)
    with pytest.raises(InputError, match="'a' -> 'b', and none back"):
        found["a"]
