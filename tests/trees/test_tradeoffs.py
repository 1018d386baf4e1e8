import itertools
from fractions import Fraction

import pytest

from tests.trees.graphs import PALETTES, exact, graph_of, random_graphs, tiny_logarithm
from trees.coding import encode
from trees.tradeoffs import find_tradeoffs


def by_enumeration(graph, counts, target, most):
    """The undominated (count, cost) among all simple paths from 0."""
    edges = {pair: e for e, pair in enumerate(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))}
    others = range(1, len(graph.states))
    walks = [(0, *rest) for size in range(len(graph.states)) for rest in itertools.permutations(others, size)]
    paths = [[edges.get(step) for step in itertools.pairwise(walk)] for walk in walks if walk[-1] == target]
    totals = [
        (sum(counts[graph.labels[e]] for e in path), sum((exact(graph.cost(e)) for e in path), Fraction(0)))
        for path in paths
        if None not in path
    ]
    best = []
    for count, cost in sorted(totals):
        if count <= most and (not best or cost < best[-1][1]):
            best.append((count, cost))
    return best


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kind", PALETTES)
def test_tradeoffs_equal_those_of_all_simple_paths(kind, compiled):
    for n, costs in random_graphs([abs(cost) for cost in PALETTES[kind]], 15, (2, 6)):
        graph = graph_of(n, costs)
        counts = [label % 3 for label in range(len(graph.palette))]
        (found,) = find_tradeoffs(graph, counts, [0], 3, n, encode(graph, compiled=compiled))
        assert [found.into(x) for x in range(n)] == [by_enumeration(graph, counts, x, 3) for x in range(n)]


@pytest.mark.parametrize("sign", [1, -1])
def test_logarithms_closer_than_their_codes_can_tell(sign):
    graph = graph_of(3, {(0, 1): 1, (1, 2): 2 + sign * tiny_logarithm(), (0, 2): 3})
    (found,) = find_tradeoffs(graph, [1] * 3, [0], 2, 3, encode(graph, compiled=True))
    assert [count for count, _ in found.into(2)] == ([1] if sign > 0 else [1, 2])
