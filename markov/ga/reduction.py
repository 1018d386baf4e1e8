"""Suzuki's Lemma 3.2: the energies of a GA from the cheapest paths between its uniform populations, U.

If (a) every other population can enter U at no cost, and (b) leaving U always costs something, then W on U is the
energy of the path costs V-bar on U alone, and elsewhere W(y) = min over x in U of W(x) + V-bar(x -> y).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from markov.ga.effort import require_paths
from markov.ga.layers import Layers, layers
from markov.ga.scheme import Scheme
from trees.coding import encode
from trees.common.claims import Claim
from trees.common.floats import Rounding
from trees.common.numbers import Cost
from trees.common.states import State, States
from trees.common.text import in_full
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.paths import ShortestPaths, search_from, shortest_paths


@dataclass(frozen=True, repr=False)
class Condition(Claim):
    """A condition of the lemma. If (a) fails, `witness` is a population; if (b) fails, it is a free move (x, y)."""

    witness: Any = None


class Reduction(NamedTuple):
    """Both conditions; true in an `if` when both hold."""

    a: Condition
    b: Condition

    def __bool__(self) -> bool:
        return bool(self.a and self.b)


class Step(NamedTuple):
    """One operator acting on a population, with its inner exact cost and the number of bits that it flips."""

    operator: str
    before: State
    after: State
    cost: Exact
    flips: int


def check_reduction(layers: Layers) -> Reduction:
    """Both conditions, by following the edges that cost nothing through one generation."""
    space = layers.scheme.space
    names, uniform = space.states, space.is_uniform
    stuck = [names[x] for x in np.flatnonzero(~uniform & (layers.free_targets(uniform) < 0))[:1]]
    exits = layers.free_targets(~uniform)
    leaks = [(names[x], names[exits[x]]) for x in np.flatnonzero(uniform & (exits >= 0))[:1]]
    a = Condition(
        "Lemma 3.2 (a), every mixed population can become uniform at no cost",
        not stuck,
        f"{in_full(stuck[0])} cannot." if stuck else f"All {len(names) - space.kinds:,} were checked.",
        stuck[0] if stuck else None,
    )
    b = Condition(
        "Lemma 3.2 (b), a uniform population cannot become mixed at no cost",
        not leaks,
        "{} can become {}.".format(*map(in_full, leaks[0])) if leaks else f"All {space.kinds} were checked.",
        leaks[0] if leaks else None,
    )
    return Reduction(a, b)


class UniformPaths:
    """The cheapest paths from each uniform population through the layers. Genotypes and populations go by number."""

    def __init__(self, layers: Layers, lam: Exact, rounding: Rounding) -> None:
        self._layers, self._space, self._rounding = layers, layers.scheme.space, rounding
        self._graph = layers.graph(lam)
        self._sources = [self._space.states[x] for x in self._space.uniform.tolist()]
        coding = encode(self._graph)
        require_paths(self._graph, coding, self._space.kinds)
        self._paths = search_from(self._graph, self._space.uniform.tolist(), coding)

    @cached_property
    def between(self) -> list[Cost]:
        """V-bar from genotype i to genotype j, at i * 2^L + j."""
        return [self._paths.cost(source, target) for source in self._sources for target in self._sources]

    @cached_property
    def on_uniform(self) -> Energies:
        """W of each uniform population."""
        count = len(self._sources)
        edges = np.arange(count**2)
        rows = np.arange(count + 1) * count
        graph = CostGraph.from_palette(States(range(count)), rows, edges % count, edges, self.between)
        graph.given = self._rounding
        return virtual_energies(graph)

    def energy(self, population: int) -> Cost:
        """W of any population."""
        if self._space.is_uniform[population]:
            return self.on_uniform.cost(int(self._space.kind[population, 0]))
        return self._from_above.cost(len(self._graph.states), population)

    @cached_property
    def _from_above(self) -> ShortestPaths:
        """The paths from one more node, which enters each uniform population x at the cost W(x)."""
        graph, count = self._graph, len(self._sources)
        extended = CostGraph.from_palette(
            States(range(len(graph.states) + 1)),
            np.append(graph.indptr, graph.indptr[-1] + count),
            np.concatenate([graph.indices, self._space.uniform], dtype=np.int32),
            np.concatenate([graph.labels, len(graph.palette) + np.arange(count)], dtype=np.int32),
            [*graph.palette, *map(self.on_uniform.cost, range(count))],
        )
        return shortest_paths(extended, [len(graph.states)])

    def steps(self, genotype: int, population: int) -> list[Step]:
        """A cheapest path, an operator a step, without those that change nothing and cost nothing."""
        names, stages, n = self._space.states, self._layers.scheme.stages, len(self._space)
        steps = []
        for operator, group in groupby(self._edges(genotype, population), lambda edge: stages[edge[0] // n]):
            sources, targets, labels = zip(*group, strict=True)
            flips = sum(self._layers.terms[label][0] for label in labels)
            step = Step(operator, names[sources[0] % n], names[targets[-1] % n], self._total(labels), flips)
            if step.before != step.after or step.cost != 0:
                steps.append(step)
        return steps

    def generations(self, genotype: int, population: int) -> Iterator[tuple[int, int, Exact]]:
        """The same path as (from, to, V), a generation a step."""
        edges, depth = self._edges(genotype, population), len(self._layers.scheme.stages)
        for start in range(0, len(edges), depth):
            sources, targets, labels = zip(*edges[start : start + depth], strict=True)
            yield sources[0], targets[-1], self._total(labels)

    def tree(self, root: int) -> dict[int, tuple[int, Exact]]:
        """A cheapest tree to a population, as {from: (to, V)}.

        The paths of a cheapest tree on U, and one from its root onwards, together cost W. So does any tree within
        their union, which the other populations then join for nothing.
        """
        uniform, target = self._space.uniform.tolist(), self._space.states[root]
        energies: list[Any] = [self.on_uniform.cost(i) for i in range(len(uniform))]
        last = min(range(len(uniform)), key=lambda i: energies[i] + self._paths.cost(self._sources[i], target))
        links = {i: uniform[j] for i, j in self.on_uniform.tree(last).edges} | {last: root}
        into: dict[int, list[tuple[int, Exact]]] = {}
        for i, end in links.items():
            for source, to, cost in self.generations(i, end):
                into.setdefault(to, []).append((source, cost))
        tree: dict[int, tuple[int, Exact]] = {}
        reached = [root]
        for to in reached:
            for source, cost in into.get(to, ()):
                if source != root and source not in tree:
                    tree[source] = to, cost
                    reached.append(source)
        zero = Fraction(0)
        return {x: tree.get(x, (free, zero)) for x, free in enumerate(self.free_entries) if x != root}

    @cached_property
    def free_entries(self) -> list[int]:
        """For each population, a uniform one that it can become at no cost."""
        return list(self._layers.free_targets(self._space.is_uniform).tolist())

    def _edges(self, genotype: int, population: int) -> list[tuple[int, int, int]]:
        """(from, to, label) for each edge of a cheapest path."""
        graph, edges = self._graph, []
        path = self._paths.path(self._sources[genotype], self._space.states[population])
        for source, target in pairwise(map(graph.states.position, path)):
            row = slice(graph.indptr[source], graph.indptr[source + 1])
            edges.append((source, target, int(graph.labels[row][np.searchsorted(graph.indices[row], target)])))
        return edges

    def _total(self, labels: Sequence[int]) -> Any:
        return sum(self._graph.palette[label] for label in labels)


class Analysis:
    """What the families of one GA share: its layers, the lemma's conditions, and the paths at the latest lam."""

    def __init__(self, scheme: Scheme, gaps: Sequence[Exact]) -> None:
        self.scheme, self.gaps = scheme, gaps
        self._latest: tuple[tuple[Exact, Rounding], UniformPaths] | None = None

    @cached_property
    def layers(self) -> Layers:
        return layers(self.scheme, self.gaps)

    @cached_property
    def reduction(self) -> Reduction:
        return check_reduction(self.layers)

    def paths(self, lam: Exact, rounding: Rounding) -> UniformPaths:
        latest = self._latest
        if latest is None or latest[0] != (lam, rounding):
            latest = self._latest = (lam, rounding), UniformPaths(self.layers, lam, rounding)
        return latest[1]
