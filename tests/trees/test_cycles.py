import itertools
import json
import math

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import sympy

from tests.trees.graphs import PALETTES, cheapest_forest, exact, forests, graph_of, random_graphs
from trees import CycleHierarchy, cycle_hierarchy
from trees.coding import encode
from trees.common.errors import InputError

inf = math.inf


def defined_cycles(n, costs):
    """{members: (bottom, exit cost, main exits)} from the matrix-tree formulas for exit times and exit edges."""
    found = {}
    for members in (frozenset(c) for size in range(n) for c in itertools.combinations(range(n), size + 1)):
        within = {pair: cost for pair, cost in costs.items() if members.issuperset(pair)}
        W = {x: cheapest_forest(within, members - {x}) for x in members}
        ways_out = list(forests(costs, members))
        leaving = min((cost for cost, _ in ways_out), default=inf)
        # From x, the chain leaves before it visits y with a probability of the order exp(-beta * (this - W[y])).
        escapes = [
            cost > cheapest_forest(costs, members - {y})
            for y in members
            for cost, step in forests(costs, members - {y})
            if any(_end(step, x) != y for x in members)
        ]
        if inf not in W.values() and all(escapes):
            exits = {e for cost, step in ways_out if cost == leaving for e in step.items() if e[1] not in members}
            least = min(W.values())
            found[members] = {x for x in members if W[x] == least}, inf if leaving == inf else leaving - least, exits
    return found


def _end(step, state):
    while state in step:
        state = step[state]
    return state


def merged_cycles(n, costs):
    """{members: exit cost} by Freidlin and Wentzell's recursion, which joins closed classes of cheapest exits."""
    level = [frozenset([x]) for x in range(n)]
    V = {(level[x], level[y]): exact(cost) for (x, y), cost in costs.items()}
    found = {}
    while True:
        depth = {a: min((cost for (b, _), cost in V.items() if b == a), default=inf) for a in level}
        found |= depth
        arrows = nx.DiGraph([pair for pair, cost in V.items() if cost == depth[pair[0]]])
        groups = [group for group in nx.attracting_components(arrows) if len(group) > 1]
        if not groups:
            return found
        union = {a: a for a in level} | {a: frozenset().union(*group) for group in groups for a in group}
        height = depth | {a: max(depth[b] for b in group) for group in groups for a in group}
        level, old, V = set(union.values()), V, {}
        for (a, b), cost in old.items():
            if union[a] != union[b]:
                V[union[a], union[b]] = min(V.get((union[a], union[b]), inf), cost - depth[a] + height[a])


def both_ways(n, costs):
    graph = graph_of(n, costs)
    return [CycleHierarchy(graph, encode(graph, compiled=compiled)) for compiled in (False, True)]


@pytest.mark.parametrize("kind", ["small integers", "negative", "logarithms", "floats"])
def test_cycles_equal_the_definition(kind):
    for n, costs in random_graphs(PALETTES[kind], 40, (1, 4)):
        shown = float if kind == "floats" else exact
        expected = {key: (b, shown(cost), e) for key, (b, cost, e) in defined_cycles(n, costs).items()}
        for hierarchy in both_ways(n, costs):
            assert {c.members: (c.bottom, c.cost, set(c.main_exits)) for c in hierarchy.cycles} == expected


@pytest.mark.parametrize("kind", ["small integers", "fractions", "huge", "logarithms"])
def test_cycles_equal_the_recursion(kind):
    for n, costs in random_graphs([abs(cost) for cost in PALETTES[kind]], 30, (5, 16)):
        expected = merged_cycles(n, costs)
        for hierarchy in both_ways(n, costs):
            assert {cycle.members: cycle.cost for cycle in hierarchy.cycles} == expected
            assert len(hierarchy.cycles) == len(expected)
            if stable := hierarchy.energies.stable:
                assert hierarchy.root.bottom == stable
                missing = [max((d for c, d in expected.items() if x not in c), default=0) for x in stable]
                traps = max((depth for members, depth in expected.items() if not members & stable), default=0)
                assert all(sympy.S(hierarchy.critical_depth).equals(sympy.S(depth)) for depth in missing)
                assert sympy.S(hierarchy.trap_depth).equals(sympy.S(traps))


def test_children_are_strongly_connected_by_their_main_exits():
    for n, costs in random_graphs(PALETTES["small integers"] + list(range(12)), 40, (5, 30)):
        hierarchy = cycle_hierarchy(costs, states=range(n))
        cycles, graph = hierarchy.cycles, hierarchy.graph
        arrows = nx.DiGraph(zip(hierarchy.exit_from.tolist(), hierarchy.exit_into.tolist(), strict=True))
        for cycle in cycles[n:]:
            assert nx.is_strongly_connected(arrows.subgraph(child.number for child in cycle.children))
            assert all(child.parent == cycle and child.number < cycle.number for child in cycle.children)
        for edge, left, entered in zip(hierarchy.exit_edges, hierarchy.exit_from, hierarchy.exit_into, strict=True):
            assert graph.sources[edge] in cycles[left].positions
            assert graph.indices[edge] in cycles[entered].positions
            assert cycles[left].parent == cycles[entered].parent


def test_tied_wells_are_slower_to_mix_than_to_find():
    hierarchy = cycle_hierarchy({("a", "b"): 5, ("b", "a"): 5, ("a", "c"): 4, ("c", "a"): 2})
    assert (hierarchy.critical_depth, hierarchy.trap_depth) == (5, 2)
    assert hierarchy.schedule == sympy.log(sympy.Symbol("t") + 1) / 5
    assert "c >= 2" in " ".join(hierarchy.summary())
    assert json.loads(json.dumps(hierarchy.to_dict()))["critical_depth"] == "5"


def test_several_closed_classes():
    hierarchy = cycle_hierarchy({("a", "b"): 1, ("a", "c"): 2})
    assert [cycle.exit_cost for cycle in hierarchy.maximal] == [1, inf, inf]
    assert (hierarchy.critical_depth, hierarchy.schedule) == (inf, None)
    assert "2 closed classes" in str(hierarchy)
    with pytest.raises(InputError, match=r"\{b\}, \{c\}"):
        _ = hierarchy.root


def test_one_state():
    hierarchy = cycle_hierarchy([[0]])
    assert (hierarchy.root.members, hierarchy.critical_depth, hierarchy.schedule) == ({0}, 0, None)


def test_a_hierarchy_as_deep_as_the_graph_is_long():
    n = 20_000
    V = scipy.sparse.diags_array([np.arange(2, n + 1), np.ones(n - 1)], offsets=[1, -1], format="csr", dtype=int)
    hierarchy = cycle_hierarchy(V)
    assert (len(hierarchy.cycles), hierarchy.root.bottom, hierarchy.critical_depth) == (2 * n - 1, {0}, 1)
    largest = max(hierarchy.root.children, key=len)
    assert (largest.main_exits, largest.exit_cost) == (((n - 2, n - 1),), n * (n - 1) // 2 + 1)


def test_levels_are_the_energies_and_siblings_join_at_one_height():
    for V in np.random.default_rng(0).integers(0, 9, (20, 7, 7)):
        hierarchy = cycle_hierarchy(V)
        W = hierarchy.energies.relative
        for cycle in hierarchy.cycles:
            assert hierarchy.levels[cycle.number] == min(W[x] for x in cycle.members)
            assert hierarchy.heights[cycle.number] == hierarchy.levels[cycle.number] + cycle.exit_cost
            assert len({hierarchy.heights[child.number] for child in cycle.children}) <= 1
        assert sorted(hierarchy.bottom_depths[:7])[-2:] == [hierarchy.critical_depth, math.inf]
