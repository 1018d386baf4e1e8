"""Suzuki's Lemma 3.2: the energies of a GA from the cheapest paths between its uniform populations, U.

If (a) every other population can enter U at no cost, and (b) leaving U always costs something, then W on U is the
energy of the path costs V-bar on U alone, and elsewhere W(y) = min over x in U of W(x) + V-bar(x -> y).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import cycle, groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from markov.combinatorics import multiset_count
from markov.ga.layers import Layers, layers
from markov.ga.moves import Move
from markov.ga.operators import Elitism
from markov.ga.populations import Populations
from markov.ga.scheme import Scheme
from markov.ga.search import Search, TooCloseError, is_searchable, require_search
from markov.ga.sizes import edge_count, require_fit, stages_fit
from markov.problems.fitness import genotypes
from trees.certificates import Certificate
from trees.coding import SMALL, Coding, Scale, encode
from trees.common.containers.arrays import Indices
from trees.common.containers.rows import Rows
from trees.common.errors import TooLargeError
from trees.common.machine.limits import memory_budget
from trees.common.showing.claims import Claim
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full
from trees.energies import Energies, TreeEdges, virtual_energies
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost
from trees.paths import ShortestPaths, search_from, shortest_paths

_MOST_UNCOMPILED_EDGES = 5 * 10**6
"""Edges times sources, for costs too long for the compiled search."""

_TOO_LONG = (
    "the exact costs of this GA are too long for its size, as each prime in the fitness brings a logarithm "
    "of its own. Give log_fitness as decimals in place of fitness, or take a smaller L or M"
)
_TOO_CLOSE = (
    "two paths of this GA have costs that differ, but too little to be ordered at its size. "
    "Take a lambda with fewer digits, or a smaller L or M"
)


@dataclass(frozen=True, repr=False)
class Condition(Claim):
    """A condition of the lemma. If (a) fails, `witness` is a population; if (b) fails, it is a free move (x, y)."""

    witness: State | None = None


class Reduction(NamedTuple):
    """Both conditions; true in an `if` when both hold."""

    a: Condition
    b: Condition

    def __bool__(self) -> bool:
        return bool(self.a and self.b)


class Step(NamedTuple):
    """One operator acting on a population, with its inner exact cost and the number of bits that it flips."""

    operator: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    cost: Exact
    flips: int


_ENTERS = "Lemma 3.2 (a), every mixed population can become uniform at no cost"
_STAYS = "Lemma 3.2 (b), a uniform population cannot become mixed at no cost"

_BY_THE_OPERATORS = Reduction(
    Condition(_ENTERS, True, "In any population, selection can fill every place with a fittest member."),
    Condition(_STAYS, True, "Without a flip, crossover and selection make no new bit."),
)
"""What holds at every size for the operators that the search knows."""


def check_reduction(layers: Layers) -> Reduction:
    """Both conditions, by following the edges that cost nothing through one generation."""
    space = layers.scheme.space
    names, uniform = space.states, space.is_uniform
    a = Condition(_ENTERS, True, say("All {:,} were checked.", len(names) - space.kinds))
    stuck = np.flatnonzero(~uniform & (layers.free_targets(uniform) < 0))
    if len(stuck):
        a = Condition(_ENTERS, False, f"{in_full(names[stuck[0]])} cannot.", names[stuck[0]])
    b = Condition(_STAYS, True, say("All {} were checked.", space.kinds))
    exits = layers.free_targets(~uniform)
    leaks = np.flatnonzero(uniform & (exits >= 0))
    if len(leaks):
        x, y = names[leaks[0]], names[exits[leaks[0]]]
        b = Condition(_STAYS, False, f"{in_full(x)} can become {in_full(y)}.", (x, y))
    return Reduction(a, b)


def require_paths(graph: CostGraph, coding: Coding, sources: int) -> None:
    """Refuse the paths from the uniform populations if the costs are too long, as with many distinct logarithms."""
    if coding.limbs is None:
        practical = sources * len(graph.indices) <= _MOST_UNCOMPILED_EDGES
    else:
        practical = sources * len(graph.states) * coding.limbs[0].nbytes <= memory_budget() * 3 // 4
    if not practical:
        raise TooLargeError(_TOO_LONG)


class UniformPaths:
    """The cheapest paths from each uniform population. Genotypes and populations go by number.

    Those that end in U come from the pruned search, if it knows the operators. The stored layers give the rest.
    """

    def __init__(self, cache: "LayerCache", lam: Exact, rounding: Rounding) -> None:
        self._cache, self._lam, self._rounding = cache, lam, rounding
        self._names = genotypes(cache.scheme.length)
        self._sources = [(name,) * cache.scheme.size for name in self._names]
        self._search: Search | None = None
        self._too_close = False
        if cache.worth_searching:
            try:
                self._search = Search.of(cache.scheme, lam, cache.beta_grows)
            except TooCloseError:
                self._too_close = True

    @property
    def _layers(self) -> Layers:
        return self._cache.layers

    @property
    def _space(self) -> Populations:
        return self._cache.scheme.space

    @cached_property
    def _graph(self) -> CostGraph:
        return self._layers.graph(self._lam)

    @cached_property
    def _paths(self) -> ShortestPaths:
        if self._search is None and not self._cache.has_room:
            raise TooLargeError(_TOO_CLOSE if self._too_close else _TOO_LONG)
        coding = encode(self._graph)
        require_paths(self._graph, coding, self._space.kinds)
        return search_from(self._graph, self._space.uniform.tolist(), coding)

    @cached_property
    def between(self) -> Sequence[Cost]:
        """V-bar from genotype i to genotype j, at i * 2^L + j; inf where there is no path."""
        if self._search:
            return self._search.between
        return [self._paths.cost(source, target) for source in self._sources for target in self._sources]

    @cached_property
    def on_uniform(self) -> Energies:
        """W of each uniform population."""
        count = len(self._sources)
        pairs = np.flatnonzero([cost != math.inf for cost in self.between])
        rows, costs = np.searchsorted(pairs, np.arange(count + 1) * count), [self.between[int(pair)] for pair in pairs]
        graph = CostGraph.from_palette(States(range(count)), rows, pairs % count, np.arange(len(pairs)), costs)
        graph.given = self._rounding
        return virtual_energies(graph)

    def uniform_energies(self, exact: bool) -> Energies:
        """`on_uniform` under the populations' names, and rounded unless `exact`. Its trees are those of V-bar."""
        found, count = self.on_uniform, len(self._sources)
        values, stable = list(map(found.cost, range(count))), [i for i in range(count) if i in found.stable]
        notes = ["Only the uniform populations are listed."]
        return Energies(States(self._sources), values, self._uniform_tree, None, Scale(exact), notes, stable)

    def _uniform_tree(self, root: int) -> TreeEdges:
        count = len(self._sources)
        return [(i, j, self.between[i * count + j]) for i, j in self.on_uniform.tree(root).edges]

    @cached_property
    def genotype_at(self) -> dict[int, int]:
        """The genotype of each uniform population, by the population's number."""
        kinds, size = len(self._names), self._cache.scheme.size
        return {multiset_count(kinds, size) - multiset_count(kinds - i, size): i for i in range(kinds)}

    def energy(self, population: int) -> Cost:
        """W of any population."""
        if population in self.genotype_at:
            return self.on_uniform.cost(self.genotype_at[population])
        return self._from_above.cost(len(self._graph.states), population)

    @cached_property
    def _roots(self) -> list[int]:
        """The genotypes whose uniform population has a finite W."""
        return [i for i in range(len(self._sources)) if self.on_uniform.cost(i) != math.inf]

    @cached_property
    def _from_above(self) -> ShortestPaths:
        """The paths from one more node, which enters each uniform population x at the cost W(x)."""
        graph, roots = self._graph, self._roots
        extended = CostGraph.from_palette(
            States(range(len(graph.states) + 1)),
            np.append(graph.indptr, graph.indptr[-1] + len(roots)),
            np.concatenate([graph.indices, self._space.uniform[roots]], dtype=np.int32),
            np.concatenate([graph.labels, len(graph.palette) + np.arange(len(roots))], dtype=np.int32),
            [*graph.palette, *map(self.on_uniform.cost, roots)],
        )
        return shortest_paths(extended, [len(graph.states)])

    def steps(self, start: int, end: int) -> list[Step]:
        """A cheapest path between two genotypes, without the steps that change nothing and cost nothing."""
        steps, before = [], self._sources[start]
        for role, members, cost, flips in self._moves(start, end):
            after = tuple(self._names[member] for member in members)
            if before != after or cost != 0:
                steps.append(Step(role, before, after, cost, flips))
            before = after
        return steps

    def _moves(self, start: int, end: int) -> list[Move]:
        if self._search:
            with suppress(TooCloseError):
                return list(self._search.path(start, end))
        space, moves = self._space, []
        roles = cycle(stage.role for stage in self._layers.scheme.stages)
        edges = self._edges(start, int(space.uniform[end]))
        for role, group in groupby(zip(roles, edges, strict=False), itemgetter(0)):
            _, targets, labels = zip(*(edge for _, edge in group), strict=True)
            flips = sum(self._layers.terms[label].flips for label in labels)
            members = tuple(space.members[targets[-1] % len(space)].tolist())
            moves.append(Move(role, members, self._total(labels), flips))
        return moves

    def generations(self, genotype: int, population: int) -> Iterator[tuple[int, int, Exact]]:
        """A cheapest path to any population as (from, to, V), a generation a step."""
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
        onward = {i: self._paths.cost(self._sources[i], target) for i in self._roots}
        totals = {i: self.on_uniform.cost(i) + cost for i, cost in onward.items() if cost != math.inf}
        last = min(totals, key=totals.__getitem__)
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

    def _total(self, labels: Sequence[int]) -> Exact:
        return sum((self._graph.palette[label] for label in labels), Fraction(0))


class ReducedEnergies(Energies):
    """W from Lemma 3.2, by which the stable populations are uniform. Other values are found when they are read.

    Ordered populations have the energies of their multisets, as V does not depend on the order and the lemma holds
    for both chains.
    """

    def __init__(
        self,
        cache: "LayerCache",
        states: States,
        paths: UniformPaths,
        ordered: bool,
        exact: bool,
        certificate: Callable[[int], Certificate],
    ) -> None:
        self._paths, self._has_room = paths, cache.has_room
        self._multiset: Indices | range = cache.scheme.space.multiset_of if ordered else range(len(states))
        self._on_uniform = paths.uniform_energies(exact)
        stable = sorted(map(states.position, self._on_uniform.stable))
        values = Rows(len(states), self._energy)
        super().__init__(states, values, self._cheapest_tree, certificate, Scale(exact), stable=stable)

    def tables(self) -> Sequence[Table]:
        """Where only U is within reach, only U is shown."""
        return super().tables() if self._has_room else self._on_uniform.tables()

    def _energy(self, position: int) -> Cost:
        return self._paths.energy(int(self._multiset[position]))

    def _cheapest_tree(self, root: int) -> TreeEdges:
        """The tree on multisets, in which one ordering stands for each; the other orderings enter U for nothing."""
        tree = self._paths.tree(int(self._multiset[root]))
        standing = np.unique(self._multiset, return_index=True)[1]
        standing[self._multiset[root]] = root
        free = self._paths.free_entries
        for position, x in enumerate(self._multiset):
            if position != root:
                to, cost = tree[x] if standing[x] == position else (free[x], Fraction(0))
                yield position, int(standing[to]), cost


class LayerCache:
    """What the families of one GA share: its layers, the lemma's conditions, and the paths at the latest lam."""

    def __init__(self, scheme: Scheme, beta_grows: bool) -> None:
        self.scheme, self.beta_grows = scheme, beta_grows
        self._latest: tuple[tuple[Exact, Rounding], UniformPaths] | None = None

    @cached_property
    def layers(self) -> Layers:
        return layers(self.scheme, self.beta_grows)

    @cached_property
    def reduction(self) -> Reduction:
        return _BY_THE_OPERATORS if self.searchable else check_reduction(self.layers)

    @cached_property
    def searchable(self) -> bool:
        return is_searchable(self.scheme)

    @property
    def worth_searching(self) -> bool:
        """The tiniest layers are searched in plain Python before a kernel has loaded."""
        return self.searchable and edge_count(self.scheme.length, self.scheme.size) > SMALL

    @cached_property
    def has_room(self) -> bool:
        """Whether the layers can be stored."""
        return stages_fit(self.scheme.length, self.scheme.size, self.scheme.replacement == Elitism())

    def require_paths(self) -> None:
        """Refuse a GA that is too large even for the paths between its uniform populations."""
        if self.searchable:
            require_search(self.scheme)
        else:
            require_fit(self.scheme.length, self.scheme.size, self.scheme.replacement == Elitism())

    def paths(self, lam: Exact, rounding: Rounding) -> UniformPaths:
        latest = self._latest
        if latest is None or latest[0] != (lam, rounding):
            latest = self._latest = (lam, rounding), UniformPaths(self, lam, rounding)
        return latest[1]
