"""Paths in a construction graph, as strings whose symbols are its arcs.

An ant at the node k may take an arc (k, l) to an unvisited l, which is as desirable as it is visible. Paths that end
early are filled up with the symbol `STOP`, which ants take without looking at the pheromone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from markov.problems.graphs import graph_nodes
from markov.problems.problem import Problem, WholeCostProblem, Wholes
from markov.problems.rationals import as_fraction, logarithm
from markov.problems.words import Word
from trees.common.containers.arrays import Floats, Indices, Mask
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number
from trees.numbers.scalars import Cost, as_cost

if TYPE_CHECKING:
    import networkx

Arc: TypeAlias = tuple[Hashable, Hashable]
Path: TypeAlias = tuple[Hashable, ...]
Visibility: TypeAlias = bool | str | Mapping[Arc, Number] | Callable[[Hashable, Hashable], Number] | None

STOP = "stop"


class Paths(WholeCostProblem):
    """Loop-free paths from `source`, each named by its nodes. The arguments are those of `AntColony`."""

    constrained = arcs = True

    def __init__(
        self,
        graph: networkx.Graph,
        source: Hashable = None,
        target: Hashable = None,
        tour: bool | None = None,
        visibility: Visibility = None,
        cost: Callable[[Path], Number] | None = None,
        optimum: Number | None = None,
    ) -> None:
        self.nodes = graph_nodes(graph)
        self.source, self.target = self.nodes[0] if source is None else source, target
        self.tour = target is None if tour is None else bool(tour)
        self._check(graph, cost)
        arcs = [(k, l) for k in graph for l in graph[k] if l != k != target and (self.tour or l != self.source)]
        terms = [(graph[k][l].get("weight", 1), f"the length of {quote((k, l))}") for k, l in arcs]
        lengths, wholes = self._read_terms(terms, optimum)
        desire = [self._visibility(graph, arc, d, visibility) for arc, d in zip(arcs, lengths, strict=True)]
        self.arc_lengths, self.visibility = dict(zip(arcs, lengths, strict=True)), visibility is not False
        self.plain = cost is None and (visibility is None or isinstance(visibility, bool))
        """Whether the cost is the length, and the visibility 1/length or none."""
        self.alphabet = tuple(arcs) if self.tour else (*arcs, STOP)
        self.length, self.padding = (len(self.nodes), None) if self.tour else (len(self.nodes) - 1, len(arcs))
        self._cost, self._lengths = cost, np.append(wholes, np.zeros(1, wholes.dtype))
        if cost is not None:
            self._rounding = Fraction(0)
        self._desire = [*desire, Fraction(1)][: len(self.alphabet)]
        self._log_desire = np.array(list(map(logarithm, self._desire)))
        # A stopped ant stands at one more node, which no arc leaves.
        self._place = {node: i for i, node in enumerate(self.nodes)}
        ends = [*((self._place[k], self._place[l]) for k, l in arcs), (-1, len(self.nodes))]
        self._tails, self._heads = np.array(ends[: len(self.alphabet)]).T
        self._open = np.isfinite(self._log_desire)

    def _check(self, graph: networkx.Graph, cost: object) -> None:
        if graph.is_multigraph():
            raise InputError("the construction graph must not have parallel edges")
        for name, node in (("source", self.source), ("target", self.target)):
            if node is not None and node not in graph:
                raise InputError(f"the {name} {quote(node)} is not a node; the nodes are {listing(self.nodes)}")
        if self.target is not None and (self.tour or self.target == self.source):
            raise InputError("a target must differ from the source, and a tour has none")
        if not (cost is None or callable(cost)):
            raise InputError(f"the cost must be a function of the path, not {quote(cost)}")

    def _visibility(self, graph: networkx.Graph, arc: Arc, length: Fraction, given: Visibility) -> Fraction:
        what = f"the visibility of {quote(arc)}"
        if given is None or given is True:
            if length <= 0:
                raise InputError(f"{what} is 1/length, but the length is {quote(length)}: give visibility=")
            return 1 / length
        if isinstance(given, Mapping):
            value = given.get(arc, None if graph.is_directed() else given.get(arc[::-1]))
        elif isinstance(given, str):
            value = graph.edges[arc].get(given)
        else:
            value = given(*arc) if callable(given) else given or 1
        if value is None:
            raise InputError(f"{what} is missing")
        number, exact = as_fraction(value, what)
        self.exact &= exact
        if number < 0:
            raise InputError(f"{what} is negative: {quote(value)}")
        return number

    def count(self) -> int | None:
        size = len(self.nodes)
        return math.factorial(size - 1) if self.tour and self._open.sum() == size * (size - 1) else None

    def is_small(self) -> bool:
        return len(self.nodes) <= 7

    def name(self, word: Word) -> Path:
        return (self.source, *(self.nodes[self._heads[arc]] for arc in word if arc != self.padding))

    def whole_costs(self, words: Indices) -> Wholes:
        return np.asarray(self._lengths[words].sum(axis=1))

    def cost(self, word: Word) -> Cost:
        if self._cost is None:
            return super().cost(word)
        return as_cost(self._cost(self.name(word)), f"the cost of {quote(self.name(word))}")

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        return super().ranked_costs(words) if self._cost is None else Problem.ranked_costs(self, words)

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        allowed, zero = self._allowed(np.array([prefix], dtype=int))[0].tolist(), Fraction(0)
        return [weight if possible else zero for weight, possible in zip(self._desire, allowed, strict=True)]

    def log_weights(self, prefixes: Indices) -> Floats:
        allowed = self._allowed(prefixes)
        for prefix in prefixes[~allowed.any(axis=1)].tolist():
            self._continuations(tuple(prefix))
        return np.where(allowed, self._log_desire, -np.inf)

    def _allowed(self, prefixes: Indices) -> Mask:
        """Which symbols may follow each prefix."""
        source = self._place[self.source]
        path = np.pad(self._heads[prefixes], ((0, 0), (1, 0)), constant_values=source)
        free = np.ones((len(path), len(self.nodes) + 1), dtype=bool)
        np.put_along_axis(free, path, False, axis=1)
        if self.tour:
            free[:, source] = path.shape[1] == self.length
        elif self.target is not None:
            free = self._leading_to_target(free)
        allowed: Mask = (self._tails == path[:, -1:]) & free[:, self._heads] & self._open
        if not self.tour and prefixes.shape[1]:
            allowed[:, self.padding] = ~allowed.any(axis=1)
        return allowed

    def _leading_to_target(self, free: Mask) -> Mask:
        """The free nodes from which free nodes lead on to the target, so that no ant walks into a blind alley."""
        before = np.zeros((free.shape[1],) * 2, dtype=np.float32)
        before[self._heads[:-1], self._tails[:-1]] = self._open[:-1]
        leading: Mask = free & (np.arange(free.shape[1]) == self._place[self.target])
        while (new := (leading @ before > 0) & free & ~leading).any():
            leading |= new
        return leading
