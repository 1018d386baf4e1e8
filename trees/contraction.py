"""Edmonds' algorithm, run with no root until nothing is left to contract.

Each state starts as a *set*. A set S takes its cheapest exit, whose cost is its *weight* y(S), and that much is taken
off the cost of all its exits. When the exits that were taken close a loop, the sets on it are joined into a new set.
A set with no exit is a closed class. If there is just one, then for each x in it

    W(x) = sum of all y(S) - sum of y(S) over the sets S that hold x.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from trees.coding import SMALL, Code, Coding, Multiples, Scale, encode, join, measure
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import memory_budget
from trees.common.machine.progress import progress
from trees.graph import CostGraph, DenseGraph, Palette, inner
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost


@dataclass(frozen=True)
class Contraction:
    """The sets by number: first the `size` states, and every set before its `parent` (-1 if it has none).

    A set's exit leads from `source` to `target` and has the plain cost `costs`. A closed class has the source -1 and
    the weight 0. The weights are codes on `scale`, and `rounding` is what floats have left in them.
    """

    size: int
    parent: list[int]
    source: Indices
    target: Indices
    costs: Palette
    weight: list[Code]
    scale: Scale
    rounding: Rounding | None

    @cached_property
    def closed(self) -> list[int]:
        """The closed classes."""
        return np.flatnonzero(self.source < 0).tolist()

    @cached_property
    def held(self) -> list[Code]:
        """For each set, the sum of its weight and the weights of the sets that hold it; then 0, for the parent -1."""
        held = [*self.weight, 0]
        for number in reversed(range(len(self.parent))):
            held[number] += held[self.parent[number]]
        return held

    def tops(self) -> list[int]:
        """For each state, the largest set that holds it."""
        if self.parent.index(-1) == len(self.parent) - 1:  # One set holds all.
            return [len(self.parent) - 1] * self.size
        top = list(range(len(self.parent)))
        for number, parent in zip(reversed(range(len(top))), reversed(self.parent), strict=True):
            if parent >= 0:
                top[number] = top[parent]
        return top[: self.size]

    def holding(self, position: int) -> Iterator[int]:
        """The sets that hold a state, from the smallest up."""
        while position >= 0:
            yield position
            position = self.parent[position]

    def tree(self, root: int) -> Iterator[tuple[int, int, Cost]]:
        """The edges of a cheapest tree to `root`: each set takes its exit, unless a larger set's exit starts in it."""
        served = set(self.holding(root))
        sources, targets = self.source.tolist(), self.target.tolist()
        for number in reversed(range(len(self.parent))):
            if number not in served:
                yield sources[number], targets[number], inner(self.costs[number])
                for below in self.holding(sources[number]):
                    if below == number:
                        break
                    served.add(below)


def contract(graph: CostGraph, coding: Coding | None = None) -> Contraction:
    """Contract `graph` by the quickest means that its size and its costs allow, or by those of `coding`."""
    n = len(graph.states)
    if coding is None and isinstance(graph, DenseGraph) and n * n > SMALL and graph.short_palette is None:
        bits, exponent, width = measure(graph.matrix, terms=2)
        if (4 * width + 2) * n * n <= memory_budget() // 2:
            from trees.kernels.dense import contract_dense

            parent, source, target, limbs = contract_dense(bits, not graph.exact, exponent, width)
            scale = Multiples(graph.exact, Fraction(2) ** exponent)
            costs = graph.matrix[source, target]
            return Contraction(n, parent.tolist(), source, target, costs, join(limbs).tolist(), scale, graph.rounding)
    coding = coding or encode(graph)
    if coding.limbs is None:
        return _from_edges(graph, *_contract_plainly(graph, coding), coding.scale)
    from trees.kernels.sparse import contract_sparse

    found = contract_sparse(graph, coding.limbs, coding.scale.guard)
    if found is None:
        return contract(graph, encode(graph, compiled=False))
    return _from_edges(graph, found[0].tolist(), found[1], join(found[2]).tolist(), coding.scale)


def _from_edges(
    graph: CostGraph, parent: list[int], exits: Indices | list[int], weight: list[Code], scale: Scale
) -> Contraction:
    exits = np.asarray(exits)
    leaves = exits >= 0
    edges = exits[leaves]
    source, target = np.full((2, len(exits)), -1)
    costs = np.zeros(len(exits), dtype=graph.palette.dtype)
    source[leaves], target[leaves] = graph.sources[edges], graph.indices[edges]
    costs[leaves] = graph.palette[graph.labels[edges]]
    return Contraction(len(graph.states), parent, source, target, costs, weight, scale, graph.rounding)


def _contract_plainly(graph: CostGraph, coding: Coding) -> tuple[list[int], list[int], list[Code]]:
    """Each set's parent, exit edge and weight, for codes of any type that adds and compares."""
    n, targets, bounds = len(graph.states), graph.indices.tolist(), graph.indptr.tolist()
    entries = list(zip(coding.codes(graph.labels).tolist(), range(len(targets)), strict=True))
    # The reduced cost of an exit is its key in its set's heap, less that set's offset.
    heaps = [sorted(entries[bounds[state] : bounds[state + 1]]) for state in range(n)]
    parent, exits = [-1] * (2 * n), [-1] * (2 * n)
    weight: list[Code] = [0] * (2 * n)
    offset = weight.copy()
    leader, component = list(range(2 * n)), list(range(2 * n))
    with progress("Contracting", 2 * n) as advance:
        for current, heap in enumerate(heaps):
            advance(1)
            while heap and _find(leader, targets[heap[0][1]]) == current:
                heapq.heappop(heap)
            if not heap:
                continue
            key, exits[current] = heap[0]
            weight[current], offset[current] = key - offset[current], key
            reached = _find(leader, targets[exits[current]])
            mine, theirs = _find(component, current), _find(component, reached)
            component[mine] = theirs
            if mine == theirs:
                union, loop = len(heaps), []
                while reached != union:
                    loop.append(reached)
                    parent[reached] = leader[reached] = union
                    reached = _find(leader, targets[exits[reached]])
                component[union], offset[union] = mine, _merge(heaps, offset, loop)
    return parent[: len(heaps)], exits[: len(heaps)], weight[: len(heaps)]


def _merge(heaps: list[list[tuple[Code, int]]], offset: Sequence[Code], loop: Sequence[int]) -> Code:
    """Append the union of some heaps, made by moving the smaller into the largest, and return its offset."""
    largest = max(loop, key=lambda member: len(heaps[member]))
    heaps.append(heaps[largest])
    for member in loop:
        if member != largest:
            shift = offset[largest] - offset[member]
            for key, edge in heaps[member]:
                heapq.heappush(heaps[-1], (key + shift, edge))
        heaps[member] = []
    return offset[largest]


def _find(leader: list[int], item: int) -> int:
    while leader[item] != item:
        leader[item] = leader[leader[item]]
        item = leader[item]
    return item
