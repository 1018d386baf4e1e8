import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.csgraph import dijkstra

from tests.trees.graphs import PALETTES, exact, graph_of, random_graphs, tiny_logarithm
from trees import CostGraph, shortest_paths
from trees.coding import encode
from trees.common.errors import InputError
from trees.common.showing.states import States
from trees.logsum import log
from trees.paths import search_from


def floyd_warshall(n, costs):
    """The least (cost, steps) between each pair."""
    best = {(x, x): (Fraction(0), 0) for x in range(n)} | {pair: (exact(cost), 1) for pair, cost in costs.items()}
    for via, x, y in itertools.product(range(n), repeat=3):
        if (x, via) in best and (via, y) in best:
            through = best[x, via][0] + best[via, y][0], best[x, via][1] + best[via, y][1]
            best[x, y] = min(through, best.get((x, y), through))
    return best


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kind", PALETTES)
def test_paths_equal_floyd_warshall(kind, compiled):
    for n, costs in random_graphs([abs(cost) for cost in PALETTES[kind]], 15, (1, 9)):
        graph, best = graph_of(n, costs), floyd_warshall(n, costs)
        paths, shown = search_from(graph, range(n), encode(graph, compiled=compiled)), exact if graph.exact else float
        for pair in itertools.product(range(n), repeat=2):
            assert paths.cost(*pair) == (shown(best[pair][0]) if pair in best else math.inf)
            if pair in best:
                steps = list(itertools.pairwise(paths.path(*pair)))
                assert (sum(exact(costs[step]) for step in steps), len(steps)) == best[pair]
        offsets = {0: log(7), n - 1: Fraction(2, 11)}
        labels, palette = paths.nearest(offsets)
        for y in range(n):
            sums = [offset + best[x, y][0] for x, offset in offsets.items() if (x, y) in best]
            assert palette[labels[y]] == shown(min(sums, default=math.inf))
        assert all(low < high for low, high in itertools.pairwise(palette))


@pytest.mark.parametrize(("sign", "path"), [(1, [0, 2]), (-1, [0, 1, 2])])
def test_logarithms_closer_than_their_codes_can_tell(sign, path):
    graph = graph_of(3, {(0, 1): 1, (1, 2): 2 + sign * tiny_logarithm(), (0, 2): 3})
    assert search_from(graph, [0], encode(graph, compiled=True)).path(0, 2) == path


def test_threads_equal_scipy():
    V = scipy.sparse.random_array((3000, 3000), density=0.007, random_state=np.random.default_rng(0), format="csr")
    V.data = np.ceil(V.data * 50)
    V.indices, V.indptr = V.indices.astype(np.int32), V.indptr.astype(np.int32)  # As older scipy needs them.
    paths = shortest_paths(V, [5, 7, 11])
    assert [[paths.cost(x, y) for y in range(3000)] for x in (5, 7, 11)] == dijkstra(V, indices=[5, 7, 11]).tolist()


def test_a_trusted_graph_may_have_loops_and_parallel_edges():
    rows = np.array([0, 3, 3]), np.array([0, 1, 1]), np.array([0, 1, 2])
    graph = CostGraph.from_palette(States("ab"), *rows, [Fraction(-1), Fraction(5), Fraction(2)])
    assert shortest_paths(graph, "a").cost("a", "b") == 2


def test_refusals():
    with pytest.raises(InputError, match="'a' -> 'b' is negative"):
        shortest_paths({("a", "b"): -1}, ["a"])
    paths = shortest_paths({("a", "b"): 1}, ["b"])
    with pytest.raises(InputError, match="no path from 'b' to 'a'"):
        paths.path("b", "a")
    with pytest.raises(InputError, match="not one of the sources"):
        paths.cost("a", "b")
    with pytest.raises(InputError, match="offset of 'b' is -inf"):
        paths.nearest({"b": -math.inf})
