"""W for all roots, on float and on integer costs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import networkx
import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import Case, Race
from trees import Energies, check_certificate, cycle_hierarchy, virtual_energies

Draw = Callable[[np.random.Generator, Any], Any]

DRAWS: dict[str, Draw] = {
    "floats": lambda rng, shape: rng.exponential(size=shape),
    "integers": lambda rng, shape: rng.integers(1, 10**6, shape),
}
EDGES_PER_STATE = 10


def sparse_costs(draw: Draw, edges: int) -> Any:
    """Random edges, and a ring that makes the graph strongly connected."""
    rng, n = np.random.default_rng(edges), edges // EDGES_PER_STATE
    jumps = 1 + np.cumsum(rng.integers(1, n // EDGES_PER_STATE, (n, EDGES_PER_STATE)), axis=1)
    jumps[:, 0] = 1
    columns = (np.arange(n)[:, None] + jumps) % n
    return scipy.sparse.csr_array((draw(rng, edges), columns.ravel(), np.arange(n + 1) * EDGES_PER_STATE), shape=(n, n))


def beside_networkx(draw: Draw) -> Race:
    V = draw(np.random.default_rng(0), (256, 256))
    reverse = networkx.DiGraph()
    reverse.add_weighted_edges_from((y, x, cost.item()) for (x, y), cost in np.ndenumerate(V) if x not in (y, 0))

    def agree(W: Energies, tree: Any) -> bool:
        return bool(np.isclose(float(W[0]), sum(V[x, y] for y, x in tree.edges), rtol=1e-12, atol=0))

    return Race(lambda: virtual_energies(V), lambda: networkx.minimum_spanning_arborescence(reverse.copy()), agree)


def beside_a_copy(draw: Draw) -> Race:
    V = draw(np.random.default_rng(0), (4096, 4096))
    return Race(lambda: virtual_energies(V), lambda: V.copy().shape, lambda W, _: proven(V, W))


def beside_dijkstra(draw: Draw) -> Race:
    """The peer finds the shortest paths from one state of the same graph."""
    V = sparse_costs(draw, 10**6)
    return Race(lambda: virtual_energies(V), lambda: dijkstra(V, indices=0), lambda W, _: proven(V, W))


def hierarchy_beside_energies() -> Race:
    V = sparse_costs(DRAWS["integers"], 10**6)
    return Race(lambda: cycle_hierarchy(V), lambda: virtual_energies(V), lambda h, W: h.root.bottom == W.stable)


def proven(V: Any, W: Energies) -> bool:
    proof = W.certificate(0)
    return bool(check_certificate(V, proof)) and float(proof.cost) == float(W[0])


CASES = [
    Case(f"W for all roots, {size}, {kind}", peer, partial(race, draw), most)
    for size, peer, race, most in [
        ("dense, n = 256", "networkx, one root", beside_networkx, 1 / 2000),
        ("dense, n = 4,096", "one copy of the matrix", beside_a_copy, 20),
        ("sparse, 10^6 edges", "scipy's dijkstra, one source", beside_dijkstra, None),
    ]
    for kind, draw in DRAWS.items()
] + [Case("Cycle hierarchy, sparse, 10^6 edges", "W for all roots", hierarchy_beside_energies, None)]
