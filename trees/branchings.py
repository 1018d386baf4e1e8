"""Cheapest trees from networkx's Edmonds algorithm, one root at a time: the independent check on the contraction.

networkx's `minimum_spanning_arborescence` misses trees in sparse graphs and loses small floats. `maximum_branching` on
exact weights K - cost does not: K is so large that a branching with more edges always wins.
"""

import math

import networkx

from trees.coding import Code, encode
from trees.common.errors import TooLargeError
from trees.common.machine.progress import track
from trees.graph import CostGraph
from trees.numbers.scalars import Cost

MOST_WORK = 10**9
"""The limit on states^2 * edges."""


class Branchings:
    """A graph with its edges reversed, since a networkx branching leads away from its root."""

    def __init__(self, graph: CostGraph) -> None:
        self._size = len(graph.states)
        if self._size**2 * max(len(graph.indices), self._size) > MOST_WORK:
            raise TooLargeError(
                f"method='networkx' takes graphs with states^2 * edges up to {MOST_WORK:,}, and this one has "
                f"{self._size:,} states and {len(graph.indices):,} edges. Use the default method."
            )
        coding = encode(graph, compiled=False)
        self.scale = coding.scale
        self._codes: dict[tuple[int, int], Code] = {}
        pairs = zip(graph.indices.tolist(), graph.sources.tolist(), strict=True)
        for pair, code in zip(pairs, coding.codes(graph.labels), strict=True):
            if pair[0] != pair[1]:
                self._codes[pair] = min(code, self._codes.get(pair, code))
        self._bonus = 2 * sum(map(abs, self._codes.values())) + 1

    def totals(self) -> list[Code]:
        """The code of W for each root."""
        branchings = map(self._branching, track(range(self._size), "Edmonds' algorithm"))
        return [sum(map(self._codes.__getitem__, b)) if len(b) == self._size - 1 else math.inf for b in branchings]

    def tree(self, root: int) -> list[tuple[int, int, Cost]]:
        """The edges of a cheapest tree to `root`."""
        return [(pair[1], pair[0], self.scale.cost(self._codes[pair])) for pair in self._branching(root)]

    def _branching(self, root: int) -> list[tuple[int, int]]:
        reverse = networkx.DiGraph()
        reverse.add_nodes_from(range(self._size))
        reverse.add_weighted_edges_from(
            (*pair, self._bonus - code) for pair, code in self._codes.items() if pair[1] != root
        )
        return list(networkx.maximum_branching(reverse).edges)
