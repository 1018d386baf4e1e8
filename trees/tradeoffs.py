"""Cheapest paths on a graph whose edges have a whole *count* beside their cost. Neither is negative.

A *trade-off* of a state is the (count, cost) of a path to it such that every other path has a larger count or a larger
cost, unless it ties in both. For any price lambda > 0 on the count, some trade-off is a cheapest path. Only a state
whose cost has just fallen is searched from again, so the work follows the number of trade-offs.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trees.coding import Code, Coding, Scale, encode, join
from trees.common.containers.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track
from trees.graph import CostGraph
from trees.logsum import Exact

MOST_PLAIN_WORK = 10**9
"""The limit on edges * sources * counts in plain Python."""


@dataclass(frozen=True)
class Tradeoffs:
    """Those from one source, sorted by the position of their state and then by count. `codes` may be rows of limbs."""

    positions: Indices
    counts: Indices
    codes: np.ndarray
    scale: Scale

    def into(self, position: int) -> list[tuple[int, Exact]]:
        """The (count, cost) of each trade-off of a state: the counts rise and the costs fall."""
        found = slice(*np.searchsorted(self.positions, [position, position + 1]))
        codes = self.codes[found] if self.codes.ndim == 1 else join(self.codes[found])
        return list(zip(self.counts[found].tolist(), map(self.scale.value, codes), strict=True))


def find_tradeoffs(
    graph: CostGraph, counts: Sequence[int], sources: Sequence[int], most: int, kept: int, coding: Coding | None = None
) -> list[Tradeoffs]:
    """From each source position to the first `kept` states, with a count of at most `most`. `counts` goes by label.

    >>> graph = CostGraph.of({(0, 1): 5, (0, 2): 1, (2, 1): 2})
    >>> find_tradeoffs(graph, [0, 1, 1], [0], most=9, kept=3)[0].into(1)
    [(0, Fraction(5, 1)), (2, Fraction(3, 1))]
    """
    coding = coding or encode(graph)
    width = 16 if coding.limbs is None else coding.limbs.shape[1]
    size = (most + 1) * (len(graph.states) + len(sources) * kept) * (8 * width + 8)
    require_memory(size, f"finding paths to {kept:,} states for each of {most + 1:,} counts")
    found = []
    for source in track(sources, "Cheapest paths"):
        compiled = None if coding.limbs is None else _search_compiled(graph, counts, source, most, kept, coding)
        if not compiled and len(graph.indices) * len(sources) * most > MOST_PLAIN_WORK:
            raise TooLargeError(
                f"these costs are too long or too close for compiled code, and {len(graph.indices):,} edges are too "
                "many without it. Round the values, or take a smaller model"
            )
        if not compiled and coding.limbs is not None:
            coding = encode(graph, compiled=False)
        found.append(compiled or _search_plainly(graph, counts, source, most, kept, coding))
    return found


def _search_plainly(
    graph: CostGraph, counts: Sequence[int], source: int, most: int, kept: int, coding: Coding
) -> Tradeoffs:
    costs = coding.codes(np.arange(len(graph.palette))).tolist()
    least: dict[int, Code] = {}
    heap: list[tuple[int, Code, int]] = [(0, 0, source)]
    found = []
    while heap:
        count, code, state = heapq.heappop(heap)
        if state not in least or code < least[state]:
            least[state] = code
            if state < kept:
                found.append((state, count, code))
            row = slice(graph.indptr[state], graph.indptr[state + 1])
            for target, label in zip(graph.indices[row].tolist(), graph.labels[row].tolist(), strict=True):
                total = code + costs[label]
                if count + counts[label] <= most and (target not in least or total < least[target]):
                    heapq.heappush(heap, (count + counts[label], total, target))
    positions, totals, codes = np.array(sorted(found), dtype=object).reshape(-1, 3).T
    return Tradeoffs(positions.astype(int), totals.astype(int), codes, coding.scale)


def _search_compiled(
    graph: CostGraph, counts: Sequence[int], source: int, most: int, kept: int, coding: Coding
) -> Tradeoffs | None:
    """None if it met two codes too close to order."""
    from trees.kernels.tradeoffs import IMPROVED, WAITING, inherit, sweep

    n, guard, costs = len(graph.states), coding.scale.guard, np.asarray(coding.limbs)
    rows = graph.indptr.astype(np.int64), np.asarray(graph.indices, np.int32), np.asarray(graph.labels, np.int32)
    steps, status = np.array(counts, dtype=np.int64), np.zeros((most + 1, n), dtype=np.int8)
    distance = np.zeros((status.size + 1, costs.shape[1]), dtype=np.int64)
    status[0, source] = WAITING
    for level in range(most + 1):
        if level and not inherit(n, level, guard, distance, status.ravel()):
            return None
        while WAITING in status[level]:
            if not sweep(*rows, steps, costs, level, guard, distance, status.ravel()):
                return None
    positions, levels = np.nonzero(status[:, :kept].T == IMPROVED)
    return Tradeoffs(
        positions.astype(np.int32), levels.astype(np.int32), distance[levels * n + positions], coding.scale
    )
