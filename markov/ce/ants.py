"""Ant colonies, as the cross-entropy algorithm whose symbols are the arcs of a construction graph.

An ant at the node k takes the arc (k, l) to an unvisited l with probability proportional to pheromone times visibility.
The density is the pheromone, the feasibility holds the visibility, and the smoothing rate is the evaporation. Paths
that end early are filled up with the symbol `STOP`, which ants take without looking at the pheromone.

Wu and Kolonko keep separate pheromone for each position in the path. Real ants share it: an arc has one value, to which
an ant adds wherever in its path it used the arc. Scaled to sum to 1, that is a density with a single row.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.ce.algorithm import CrossEntropy
from markov.problems import Problem
from markov.problems.graphs import graph_nodes
from markov.problems.rationals import logarithm
from markov.problems.whole import WholeCostProblem
from markov.problems.words import Solution, Word
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.numbers import Cost, as_cost
from trees.common.text import listing, quote

STOP = "stop"
PHEROMONES = ("position", "shared")


class Paths(WholeCostProblem):
    """Loop-free paths from `source`, each named by its nodes. The arguments are those of `AntColony`."""

    constrained = arcs = True

    def __init__(
        self,
        graph: Any,
        source: Hashable = None,
        target: Hashable = None,
        tour: bool | None = None,
        visibility: Any = None,
        cost: Callable[[Any], Any] | None = None,
        optimum: object = None,
    ) -> None:
        self.nodes = graph_nodes(graph)
        self.source, self.target = self.nodes[0] if source is None else source, target
        self.tour = target is None if tour is None else bool(tour)
        self._check(graph, cost)
        arcs = [(k, l) for k in graph for l in graph[k] if l != k != target and (self.tour or l != self.source)]
        lengths = [self.number(graph[k][l].get("weight", 1), f"the length of {quote((k, l))}") for k, l in arcs]
        desire = [self._visibility(graph, arc, d, visibility) for arc, d in zip(arcs, lengths, strict=True)]
        self.alphabet = (*arcs, *[STOP] * (not self.tour))
        self.length, self.padding = (len(self.nodes), None) if self.tour else (len(self.nodes) - 1, len(arcs))
        self._cost, self._lengths = cost, self.in_units([*lengths, Fraction(0)], optimum)
        self._desire = [*desire, Fraction(1)][: len(self.alphabet)]
        self._log_desire = np.array(list(map(logarithm, self._desire)))
        # A stopped ant stands at one more node, which no arc leaves.
        self._place = {node: i for i, node in enumerate(self.nodes)}
        ends = [*((self._place[k], self._place[l]) for k, l in arcs), (-1, len(self.nodes))]
        self._tails, self._heads = np.array(ends[: len(self.alphabet)]).T
        self._open = np.isfinite(self._log_desire)

    def _check(self, graph: Any, cost: object) -> None:
        if graph.is_multigraph():
            raise InputError("the construction graph must not have parallel edges")
        for name, node in (("source", self.source), ("target", self.target)):
            if node is not None and node not in graph:
                raise InputError(f"the {name} {quote(node)} is not a node; the nodes are {listing(self.nodes)}")
        if self.target is not None and (self.tour or self.target == self.source):
            raise InputError("a target must differ from the source, and a tour has none")
        if not (cost is None or callable(cost)):
            raise InputError(f"the cost must be a function of the path, not {quote(cost)}")

    def _visibility(self, graph: Any, arc: tuple[Any, Any], length: Fraction, given: Any) -> Fraction:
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
        if (number := self.number(value, what)) < 0:
            raise InputError(f"{what} is negative: {quote(value)}")
        return number

    def count(self) -> int | None:
        size = len(self.nodes)
        return math.factorial(size - 1) if self.tour and self._open.sum() == size * (size - 1) else None

    def is_small(self) -> bool:
        return len(self.nodes) <= 7

    def name(self, word: Word) -> Solution:
        return (self.source, *(self.nodes[self._heads[arc]] for arc in word if arc != self.padding))

    def whole_costs(self, words: Indices) -> NDArray[Any]:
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

    def log_weights(self, prefixes: Indices) -> NDArray[np.float64]:
        allowed = self._allowed(prefixes)
        for prefix in prefixes[~allowed.any(axis=1)].tolist():
            self.continuations(tuple(prefix))
        return np.where(allowed, self._log_desire, -np.inf)

    def _allowed(self, prefixes: Indices) -> NDArray[np.bool_]:
        """Which symbols may follow each prefix."""
        source = self._place[self.source]
        path = np.pad(self._heads[prefixes], ((0, 0), (1, 0)), constant_values=source)
        free = np.ones((len(path), len(self.nodes) + 1), dtype=bool)
        np.put_along_axis(free, path, False, axis=1)
        if self.tour:
            free[:, source] = path.shape[1] == self.length
        elif self.target is not None:
            free = self._leading_to_target(free)
        allowed: NDArray[np.bool_] = (self._tails == path[:, -1:]) & free[:, self._heads] & self._open
        if not self.tour and prefixes.shape[1]:
            allowed[:, self.padding] = ~allowed.any(axis=1)
        return allowed

    def _leading_to_target(self, free: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The free nodes from which free nodes lead on to the target, so that no ant walks into a blind alley."""
        before = np.zeros((free.shape[1],) * 2, dtype=np.float32)
        before[self._heads[:-1], self._tails[:-1]] = self._open[:-1]
        leading: NDArray[np.bool_] = free & (np.arange(free.shape[1]) == self._place[self.target])
        while (new := (leading @ before > 0) & free & ~leading).any():
            leading |= new
        return leading


class AntColony(CrossEntropy):
    """`ants` ants on a networkx graph whose `weight` is the length of an arc (1 by default).

    They walk from `source` (the first node by default) to `target`. Without a target they make a round trip through all
    nodes, or with `tour=False` walk until no unvisited node is in reach. A path costs its length, or `cost(nodes)`.
    `visibility` is 1/length by default, or an edge attribute's name, a table or function of (k, l), or False for none.
    The best `elite` ants (all by default) lay pheromone, in proportion to `weight`, a function of the cost f.

    >>> import networkx
    >>> graph = networkx.DiGraph([("s", "t"), ("s", "a"), ("a", "t")])
    >>> colony = AntColony(graph, ants=2, evaporation="1/2", target="t", pheromone="shared")
    >>> colony.optima, colony.hitting_cdf(0)[0]
    ((('s', 't'),), Fraction(3, 4))
    """

    def __init__(
        self,
        graph: Any,
        ants: int,
        evaporation: object,
        *,
        elite: int | None = None,
        source: Hashable = None,
        target: Hashable = None,
        tour: bool | None = None,
        visibility: Any = None,
        cost: Callable[[Any], Any] | None = None,
        weight: object = "1/f",
        pheromone: str = "position",
        start: Sequence[Mapping[Any, Any]] | Mapping[Any, Any] | None = None,
        margin: object = None,
        optimum: object = None,
    ) -> None:
        if pheromone not in PHEROMONES:
            raise InputError(f"the pheromone must be 'position' or 'shared', not {quote(pheromone)}")
        paths = Paths(graph, source, target, tour, visibility, cost, optimum)
        elite, shared = ants if elite is None else elite, pheromone == "shared"
        super().__init__(paths, ants, elite, evaporation, start, weight=weight, margin=margin, shared=shared)
