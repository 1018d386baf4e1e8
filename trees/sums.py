"""Exact sums of costs along many edges at once, and the test of whether such a sum is 0.

Large graphs repeat a few costs, so an array holds each distinct one once, and Python adds only the pairs that occur.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from trees.common.containers.arrays import Indices, Mask, objects
from trees.common.errors import AccuracyError
from trees.common.showing.states import States
from trees.graph import CostGraph
from trees.logsum import Exact, LogSum
from trees.numbers.scalars import Cost
from trees.paths import shortest_paths

_TERMS = 16
"""The roundings in a sum mostly cancel, so that those of a few terms cover it."""
_LEAST_GAP = 100
"""A cost must be so many times the rounding of sums, or it could pass for a tie."""


@dataclass(frozen=True, eq=False)
class CostArray:
    """Entry k is `palette[labels[k]]`, a finite and exact cost. An array of one entry broadcasts.

    >>> (CostArray.of([1, 2, 1]) - CostArray.of([0.5])).item(1)
    Fraction(3, 2)
    """

    labels: Indices
    palette: Sequence[Exact]

    @staticmethod
    def of(costs: Iterable[Cost | int]) -> CostArray:
        """A float counts as the binary fraction that it is."""
        places: dict[Hashable, int] = {}
        labels, palette = list[int](), list[Exact]()
        for cost in costs:
            key = (cost.rational, cost.logs) if isinstance(cost, LogSum) else cost.as_integer_ratio()
            labels.append(places.setdefault(key, len(places)))
            if len(palette) < len(places):
                palette.append(cost if isinstance(cost, LogSum) else Fraction(cost))
        return CostArray(np.array(labels, dtype=np.int64), palette)

    def __getitem__(self, index: Indices | Mask | slice) -> CostArray:
        return CostArray(self.labels[index], self.palette)

    def __add__(self, other: CostArray) -> CostArray:
        return self.paired(other, operator.add)

    def __sub__(self, other: CostArray) -> CostArray:
        return self.paired(other, operator.sub)

    def paired(self, other: CostArray, function: Callable[[Exact, Exact], Exact]) -> CostArray:
        """`function` of each entry and the matching one of `other`."""
        pairs, places = distinct_pairs(self.labels, other.labels)
        return CostArray.of(function(self.palette[a], other.palette[b]) for a, b in pairs)[places]

    def followed_by(self, other: CostArray) -> CostArray:
        """The two arrays end to end."""
        return CostArray(np.append(self.labels, other.labels + len(self.palette)), [*self.palette, *other.palette])

    def item(self, position: int | np.integer) -> Exact:
        return self.palette[int(self.labels[position])]

    def least(self) -> Exact:
        return min(self.palette[int(label)] for label in np.unique(self.labels))


def distinct_pairs(first: Indices, second: Indices) -> tuple[list[tuple[int, int]], Indices]:
    """The different pairs of two arrays of labels, and the place of each pair among them."""
    width = int(second.max(initial=0)) + 1
    keys = first.astype(np.int64) * width + second
    if keys.max(initial=0) < len(keys):  # Counting is quicker than sorting.
        present = np.bincount(keys) > 0
        used, places = np.flatnonzero(present), (present.cumsum() - 1)[keys]
    else:
        used, places = np.unique(keys, return_inverse=True)
    return [divmod(key, width) for key in used.tolist()], places


class Gauge:
    """The `costs` of a graph's edges as exact numbers, and the rule by which their sums tie.

    Floats count as the short numbers that they mean. If some are not short, sums tie within their rounding.
    """

    def __init__(self, graph: CostGraph) -> None:
        self._exact, self._tolerance = graph.exact, Fraction(0)
        self.graph = graph
        """The graph for the algorithms of this package, whose results are then exact unless rounding is left."""
        if graph.rounding is None:
            self.graph = CostGraph(graph.states, graph.indptr, graph.indices, graph.labels, graph.meant)
        self.costs = CostArray.of(graph.meant.tolist())[graph.labels]
        if graph.rounding is not None:
            radii, sizes = graph.rounding.radii(graph.palette), np.abs(graph.palette.astype(float))
            allowed = float(graph.rounding.allowed(_TERMS * radii.max(initial=0), sizes[radii > 0].max(initial=0)))
            if sizes[~graph.rounding.vanishes(sizes)].min(initial=math.inf) <= _LEAST_GAP * allowed:
                raise AccuracyError(
                    "the rounding of these float costs could hide the smallest of them: give the costs as integers, "
                    "Fractions or text"
                )
            self._tolerance = Fraction(allowed)

    def sign(self, cost: Cost) -> int:
        """-1, 0 or 1."""
        return int(cost > self._tolerance) - int(cost < -self._tolerance)

    def signs(self, costs: CostArray) -> Indices:
        """The sign of each entry."""
        return np.array([self.sign(cost) for cost in costs.palette], dtype=np.int8)[costs.labels]

    def levelled(self, costs: CostArray) -> CostArray:
        """With the entries that tie made equal, and those that tie with 0 made 0."""
        if not self._tolerance:
            return costs
        palette = [cost if self.sign(cost) else Fraction(0) for cost in costs.palette]
        order = sorted(range(len(palette)), key=palette.__getitem__)
        for lower, upper in pairwise(order):
            if not self.sign(palette[upper] - palette[lower]):
                palette[upper] = palette[lower]
        return CostArray(costs.labels, palette)

    def rounded(self, cost: Cost) -> Cost:
        """A result: a float if the costs were given as floats."""
        return cost if self._exact else float(cost)


def graph_of(count: int, sources: Indices, targets: Indices, costs: CostArray) -> CostGraph:
    """The graph on the positions below `count` with these edges, in any order."""
    order = np.argsort(sources, kind="stable")
    indptr = np.searchsorted(sources[order], np.arange(count + 1))
    used, labels = distinct_pairs(costs.labels[order], np.zeros(1, dtype=np.int64))
    palette = objects([costs.palette[label] for label, _ in used])
    return CostGraph(States(range(count)), indptr, targets[order], labels, palette)


def distances(graph: CostGraph, source: int) -> tuple[CostArray, Mask]:
    """The cost of a cheapest path to each position of a `graph_of`, with 0 if there is none; and where there is one."""
    labels, palette = shortest_paths(graph, [source]).nearest({source: 0})
    finite = np.array([cost != math.inf for cost in palette])
    return CostArray.of(cost if cost != math.inf else 0 for cost in palette)[labels], finite[labels]
