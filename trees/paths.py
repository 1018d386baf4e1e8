"""Cheapest paths, for costs that are not negative. Of equally cheap paths, one with the fewest steps is taken."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from trees.coding import Code, Coding, Scale, encode, join
from trees.common.containers.arrays import Indices, Mask, adjacency
from trees.common.errors import InputError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track
from trees.common.machine.threads import CORES, threaded_map
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.graph import CostGraph, Costs, Names
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost, as_cost, public

_EDGES_FOR_THREADS = 50_000


@dataclass(frozen=True)
class _Search:
    """From one source: each state's distance, as limbs or as a code, and its predecessor (-1 if out of reach)."""

    distance: np.ndarray
    previous: Indices

    def code(self, position: int) -> Code:
        if self.previous[position] < 0:
            return math.inf
        code: Code = self.distance[position] if self.distance.ndim == 1 else join(self.distance[[position]])[0]
        return code

    def distinct(self) -> tuple[Indices, list[Code]]:
        """The distances as places in a list of codes, which ends with inf."""
        if self.distance.ndim == 1:
            labels, codes = np.arange(len(self.previous)), self.distance.tolist()
        else:
            order = np.lexsort(self.distance.T)
            rising = self.distance[order]
            new = np.concatenate([[True], (rising[1:] != rising[:-1]).any(axis=1)])
            labels, codes = np.empty_like(order), join(rising[new]).tolist()
            labels[order] = np.cumsum(new) - 1
        return np.where(self.previous < 0, len(codes), labels), [*codes, math.inf]


class ShortestPaths(Result):
    """The cheapest paths from some sources to every state. Costs come as a Fraction, a `LogSum` or a float.

    `shortest_paths` makes one.

    Args:
        graph: The costs.
        searches: What was found from each source, by its position.
        scale: What the codes of the distances stand for.

    >>> shortest_paths([[0, "log(2)"], [3, 0]], [0]).cost(0, 1)
    log(2)
    """

    def __init__(self, graph: CostGraph, searches: Mapping[int, _Search], scale: Scale) -> None:
        self._graph, self._states, self._searches, self._scale = graph, graph.states, searches, scale
        self._shortest: dict[int, Indices] = {}

    def cost(self, source: State, target: State) -> Cost:
        """The cost of a cheapest path; inf if there is none.

        Args:
            source: One of the sources.
            target: Any state.

        >>> shortest_paths({("a", "b"): 1, ("b", "c"): 2}, ["a"]).cost("a", "c")
        Fraction(3, 1)
        """
        return self._scale.cost(self._from(source).code(self._states.position(target)))

    def path(self, source: State, target: State) -> list[State]:
        """The states of a cheapest path, with both ends.

        Args:
            source: One of the sources.
            target: A state that it reaches.

        >>> shortest_paths({("a", "b"): 1, ("b", "c"): 2}, ["a"]).path("a", "c")
        ['a', 'b', 'c']
        """
        previous, back = self._previous(source), [self._states.position(target)]
        if previous[back[0]] < 0:
            raise InputError(f"there is no path from {quote(source)} to {quote(target)}")
        while previous[back[-1]] != back[-1]:
            back.append(int(previous[back[-1]]))
        return [self._states[position] for position in reversed(back)]

    def nearest(self, offsets: Mapping[State, Number | Cost]) -> tuple[Indices, list[Cost]]:
        """The least of offsets[source] + cost(source, x): it is `palette[labels[i]]` for the state at position i.

        The palette rises strictly, and ends with inf if some state is out of reach.

        Args:
            offsets: A number for each of some sources.

        >>> shortest_paths([[0, 2], [1, 0]], [0, 1]).nearest({0: 0, 1: 1})
        (array([0, 1]), [Fraction(0, 1), Fraction(1, 1)])
        """
        exact, sums, places = self._scale.exact, list[Cost]([math.inf]), []
        for source, given in offsets.items():
            offset = as_cost(given, f"the offset of {quote(source)}")
            if offset == -math.inf:
                raise InputError(f"the offset of {quote(source)} is -inf")
            if offset != math.inf:
                exact &= not isinstance(offset, float)
                start = Fraction(offset) if isinstance(offset, float) else offset
                labels, codes = self._from(source).distinct()
                places.append(labels + len(sums))
                sums += [*(start + self._scale.value(code) for code in codes[:-1]), math.inf]
        ranks, palette = _rank(sums if exact else list(map(float, sums)))
        best = np.full(len(self._states), ranks[0])
        for labels in places:
            np.minimum(best, ranks[labels], out=best)
        used, labels = np.unique(best, return_inverse=True)
        return labels, [palette[rank] for rank in used]

    def _previous(self, source: State) -> Indices:
        search, rounding, position = self._from(source), self._graph.rounding, self._states.position(source)
        if rounding is None:
            return search.previous
        if position not in self._shortest:
            self._shortest[position] = _fewest_steps(self._graph, rounding, search, self._scale, position)
        return self._shortest[position]

    def _from(self, source: State) -> _Search:
        position = self._states.position(source)
        if position not in self._searches:
            raise InputError(f"{quote(source)} is not one of the sources")
        return self._searches[position]

    def tables(self) -> Sequence[Table]:
        sources = [self._states[position] for position in self._searches]
        rows = [(source, target, public(self.cost(source, target))) for source in sources for target in self._states]
        return [Table("Cheapest paths", ("from", "to", "cost"), rows)]


def _fewest_steps(graph: CostGraph, rounding: Rounding, search: _Search, scale: Scale, source: int) -> Indices:
    """The predecessors on paths of the fewest steps among those that are cheapest within rounding."""
    from scipy.sparse import csgraph

    n, (labels, codes) = len(graph.states), search.distinct()
    distance = np.array([float(scale.cost(code)) for code in codes])[labels]
    edges = np.flatnonzero(search.previous[graph.sources] >= 0)
    x, y = graph.sources[edges], graph.indices[edges].astype(np.int32)
    costs, radii = graph.palette[graph.labels[edges]], rounding.radii(graph.palette)[graph.labels[edges]]
    # The rounding of each state's distance, summed up the tree of cheapest paths by doubling.
    total, above = np.zeros(n), np.where(search.previous < 0, source, search.previous)
    total[y[above[y] == x]], total[source] = radii[above[y] == x], 0
    for _ in range(n.bit_length()):
        total, above = total + total[above], above[above]
    allowed = rounding.allowed(total[x] + radii + total[y], distance[y]) + 2 * np.spacing(distance[y])
    tight = distance[x] + costs.astype(float) - distance[y] <= allowed
    links = adjacency(x[tight], y[tight], n)
    previous: Indices = csgraph.breadth_first_order(links, source)[1].clip(min=-1)
    previous[source] = source
    return previous


def _rank(costs: Sequence[Cost]) -> tuple[Indices, list[Cost]]:
    """The place of each cost among the distinct ones, and those in rising order."""
    ranks, rising = np.empty(len(costs), dtype=np.int64), list[Cost]()
    for place in sorted(range(len(costs)), key=costs.__getitem__):
        if not rising or costs[place] != rising[-1]:
            rising.append(costs[place])
        ranks[place] = len(rising) - 1
    return ranks, rising


def shortest_paths(V: Costs, sources: Iterable[State], *, states: Names = None) -> ShortestPaths:
    """The cheapest paths from each of `sources`, by Dijkstra's algorithm in exact arithmetic.

    Args:
        V: The costs, none negative, in any form that `virtual_energies` takes.
        sources: The states that paths start from.
        states: The names of the states, as for `virtual_energies`.

    >>> paths = shortest_paths({("a", "b"): 1, ("b", "c"): "1/2", ("a", "c"): 2}, ["a"])
    >>> paths.cost("a", "c"), paths.path("a", "c")
    (Fraction(3, 2), ['a', 'b', 'c'])
    """
    graph = _without_remainders(CostGraph.of(V, states))
    require_non_negative(graph)
    return search_from(graph, list(dict.fromkeys(map(graph.states.position, sources))), encode(graph))


def require_non_negative(graph: CostGraph) -> None:
    """Refuse a cost that is below 0 by more than its rounding."""
    negative = _without_remainders(graph).meant < 0
    if negative.any():
        edges = np.flatnonzero(negative[graph.labels] & (graph.sources != graph.indices))
        if len(edges):
            source, target = graph.states[graph.sources[edges[0]]], graph.states[graph.indices[edges[0]]]
            raise InputError(f"the cost of {quote(source)} -> {quote(target)} is negative, which paths do not allow")


def fewest_steps(sources: Indices, targets: Indices, seeds: Mask) -> NDArray[np.float64]:
    """The fewest of these edges from any seed to each position; inf where there is no path."""
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(adjacency(sources, targets, len(seeds)), indices=np.flatnonzero(seeds), min_only=True))


def reached(sources: Indices, targets: Indices, seeds: Mask) -> Mask:
    """The positions that a path along these edges reaches from `seeds`."""
    return np.isfinite(fewest_steps(sources, targets, seeds)) if seeds.any() else seeds


def strong_components(sources: Indices, targets: Indices, count: int) -> Indices:
    """The number of each position's strongly connected component. No edge leads to a higher number."""
    from scipy.sparse.csgraph import connected_components

    numbers: Indices = connected_components(adjacency(sources, targets, count), connection="strong")[1]
    assert (numbers[sources] >= numbers[targets]).all(), "scipy numbers the components as its search completes them"
    return numbers


def _without_remainders(graph: CostGraph) -> CostGraph:
    """`graph`, with 0 for the costs that only rounding makes negative."""
    if graph.rounding is None or not (negative := graph.palette < 0).any():
        return graph
    palette = graph.palette.copy()
    palette[negative & graph.rounding.vanishes(palette)] = 0.0
    cleared = CostGraph(graph.states, graph.indptr, graph.indices, graph.labels, palette)
    cleared.given = graph.given
    return cleared


def search_from(graph: CostGraph, sources: Sequence[int], coding: Coding) -> ShortestPaths:
    """`shortest_paths` from checked positions, by the means that `coding` allows."""
    n, width = len(graph.states), 8 if coding.limbs is None else coding.limbs.shape[1]
    require_memory(len(sources) * n * (8 * width + 4), f"finding paths from {len(sources):,} sources to {n:,} states")
    if coding.limbs is None:
        steps = list(zip(graph.indices.tolist(), coding.codes(graph.labels).tolist(), strict=True))
        rows = [steps[graph.indptr[state] : graph.indptr[state + 1]] for state in range(n)]
        searches = [_search_plainly(rows, source) for source in track(sources, "Cheapest paths")]
    else:
        searches = _search_compiled(graph, sources, coding.limbs, coding.scale.guard)
    if len(searches) < len(sources):
        return search_from(graph, sources, encode(graph, compiled=False))
    return ShortestPaths(graph, dict(zip(sources, searches, strict=True)), coding.scale)


def _search_plainly(rows: Sequence[Sequence[tuple[int, Code]]], source: int) -> _Search:
    distance, previous = np.zeros(len(rows), dtype=object), [-1] * len(rows)
    heap: list[tuple[Code, int, int, int]] = [(0, 0, source, source)]
    while heap:
        code, steps, state, before = heapq.heappop(heap)
        if previous[state] < 0:
            distance[state], previous[state] = code, before
            for target, step in rows[state]:
                if previous[target] < 0:
                    heapq.heappush(heap, (code + step, steps + 1, target, state))
    return _Search(distance, np.array(previous))


def _search_compiled(graph: CostGraph, sources: Sequence[int], costs: NDArray[np.int64], guard: int) -> list[_Search]:
    """The searches that met no pair of codes too close to order."""
    from trees.kernels.dijkstra import search

    n = len(graph.states)
    rows = graph.indptr.astype(np.int64), np.asarray(graph.indices, np.int32), np.asarray(graph.labels, np.int32)

    def run(source: int) -> _Search | None:
        distance, previous = np.zeros((n + 1, costs.shape[1]), dtype=np.int64), np.full(n, -1, dtype=np.int32)
        return _Search(distance[:n], previous) if search(*rows, costs, guard, source, distance, previous) else None

    with threaded_map(CORES if len(graph.indices) > _EDGES_FOR_THREADS else 1) as each:
        return list(filter(None, track(each(run, sources), "Cheapest paths", len(sources))))
