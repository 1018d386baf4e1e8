"""The leading terms of mean hitting times, committors and exit laws.

The chain is stopped on some nodes, and each quantity solves u = b + P u, or its transpose, with b >= 0.

1. The chain visits all of a cycle before it leaves, so u has one leading term on each maximal cycle. Averaging the
   equations with the cycle's own stationary law cancels the moves inside it, and leaves one equation for the cycle.
2. Divided by its rate of exit, each cycle has moves of cost >= 0, and those of cost 0 form no closed class, or it would
   be a larger cycle. So the exponents of u are the costs of cheapest paths.
3. The prefactors solve the same equations on the moves that lie on cheapest paths. Only moves of cost 0 form loops
   there, so the work is one pass in order, with a small solve for each loop.

Nothing is subtracted. A family may have further nodes after its states, for the stages of a step: they take no time.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from markov.analysis import hitting
from markov.analysis.structure import Structure
from markov.domains import Array, concatenate
from markov.elimination import solve, solve_left
from markov.elimination.storage import Sparse, alike, data_of
from markov.rare.graph import LeadingGraph
from markov.rare.leading import FLOAT_BITS, scalars, stored, weigh
from trees.common.balls import precision
from trees.common.containers.arrays import Indices, Mask, objects
from trees.common.machine.progress import track
from trees.cycles import cycle_hierarchy
from trees.graph import CostGraph
from trees.nesting import grouped
from trees.numbers.scalars import Cost
from trees.paths import strong_components
from trees.sums import CostArray, Gauge, distances, graph_of

Found = tuple[Array, list[Cost]]
"""The prefactor and the exponent for each state."""


def mean_times(graph: LeadingGraph, targets: Mask) -> Found:
    """The exponent is -inf where the targets may be missed."""
    count, goal = len(targets), _on_nodes(graph, targets)
    sure, _ = hitting.fates(Structure(graph.matrix), goal)
    valleys = _Valleys(graph, goal | ~sure)
    timed = np.flatnonzero(sure[:count] & ~targets)
    c, v = valleys.solve(_Terms(valleys.cycle[timed], valleys.share[timed], valleys.level[timed]), count)
    return c, [exponent if finite else -math.inf for exponent, finite in zip(v, sure.tolist(), strict=False)]


def committor(graph: LeadingGraph, source: Mask, target: Mask) -> Found:
    """The probability of entering `target` before `source`."""
    goal = _on_nodes(graph, target)
    sure, never = hitting.fates(Structure(graph.matrix), goal, _on_nodes(graph, source))
    valleys = _Valleys(graph, sure | never)
    ends = np.flatnonzero(sure)
    return valleys.solve(_Terms(valleys.cycle[ends], valleys.share[ends], valleys.level[ends]), len(target))


def entrance(graph: LeadingGraph, targets: Mask, start: Array) -> Found:
    """The law of the state where the chain first enters `targets`, or a closed class that holds none of them."""
    prefactors, start = alike(graph.prefactors, start)
    graph, count = replace(graph, prefactors=data_of(prefactors).safe()), len(targets)
    stop = _on_nodes(graph, hitting.stops(Structure(graph.matrix), _on_nodes(graph, targets))[:count])
    valleys = _Valleys(graph, stop)
    first = np.flatnonzero(start.positive())
    given = _Terms(valleys.cycle[first], start[first].safe(), CostArray.of([0])[np.zeros_like(first)])
    c, v = valleys.solve(given, count, left=True)
    v = [exponent if stopped else math.inf for exponent, stopped in zip(v, stop.tolist(), strict=False)]
    return c * c.domain.indicator(stop[:count]), v


def _on_nodes(graph: LeadingGraph, states: Mask) -> Mask:
    return np.pad(states, (0, len(graph.states) - len(states)))


class _Terms(NamedTuple):
    """A term c*exp(-beta*v) for each of some cycles, which may repeat."""

    cycles: Indices
    c: Array
    v: CostArray


class _Valleys:
    """The chain on the maximal cycles of a graph whose moves out of `stop` are cut. Every node must lead to `stop`.

    A node lies in `cycle`, where it has the weight share*exp(-beta*level) in units in which the cycle is left at a rate
    of order 1. A node of `stop` is a cycle of its own, with the weight 1.
    """

    def __init__(self, graph: LeadingGraph, stop: Mask) -> None:
        gauge = self._gauge = Gauge(graph.costs)
        whole, size = gauge.graph, len(stop)
        kept = np.flatnonzero(~stop[whole.sources] & (whole.sources != whole.indices))
        x, y, prefactors = whole.sources[kept], whole.indices[kept], graph.prefactors[kept]
        cut = CostGraph(whole.states, np.searchsorted(x, np.arange(size + 1)), y, whole.labels[kept], whole.palette)
        cut.given = whole.given
        hierarchy = cycle_hierarchy(cut)
        with precision(FLOAT_BITS):
            self.share = stored(weigh(hierarchy, prefactors, range(size, len(hierarchy.parents))), prefactors)
        tops, self.cycle = np.unique(hierarchy.tops, return_inverse=True)
        leaves = (np.bincount(self.cycle, stop) == 0).tolist()
        depths = CostArray.of(
            hierarchy.heights[top] if left else 0 for top, left in zip(tops.tolist(), leaves, strict=True)
        )
        self.level = CostArray.of(hierarchy.levels[:size]) - depths[self.cycle]

        crossing = self.cycle[x] != self.cycle[y]
        x, y = x[crossing], y[crossing]
        self._from, self._into, self._count = self.cycle[x], self.cycle[y], len(tops)
        self._costs = gauge.levelled(self.level[x] + gauge.costs[kept[crossing]])
        self._rates = prefactors[crossing]
        weighed = np.flatnonzero(hierarchy.parents[x] >= 0)
        self._rates[weighed] = self._rates[weighed] * self.share[x[weighed]]
        main = gauge.signs(self._costs) == 0
        self._main = Sparse.from_entries(self._from[main], self._into[main], self._rates[main], (len(tops), len(tops)))
        self._pivots = self._main.data.sum_by(self._main.rows(), len(tops))
        self._pivots[self.cycle[stop]] = 1

    def solve(self, given: _Terms, count: int, left: bool = False) -> Found:
        """u = given + P u, or u = given + u P, on the first `count` nodes.

        A value flows along an edge from its origin to its end. The given terms flow from one more node, of value 1.
        """
        gauge, source = self._gauge, self._count
        origins, ends = (self._from, self._into) if left else (self._into, self._from)
        origins, ends = np.append(origins, np.full(len(given.cycles), source)), np.append(ends, given.cycles)
        lift = CostArray.of([given.v.least() if len(given.cycles) else 0])  # Paths take no negative cost.
        costs = self._costs.followed_by(given.v - lift)
        exponents, positive = distances(graph_of(source + 1, origins, ends, costs), source)
        tight = positive[origins] & (gauge.signs(exponents[origins] + costs - exponents[ends]) == 0)
        rates = concatenate([self._rates, given.c])[tight]
        with precision(FLOAT_BITS):
            values = self._sweep(origins[tight], ends[tight], rates, left)
        cycles, exponents = self.cycle[:count], gauge.levelled(exponents + lift)
        palette: Sequence[Cost] = [*map(gauge.rounded, exponents.palette), math.inf]
        return values[cycles], [palette[label] for label in np.where(positive, exponents.labels, -1)[cycles].tolist()]

    def _sweep(self, origins: Indices, ends: Indices, rates: Array, left: bool) -> Array:
        """The prefactors: pivot * value is the sum of what flows in."""
        component = strong_components(ends, origins, self._count + 1)
        sizes = np.bincount(component).tolist()
        members = grouped(component, len(sizes))
        outer = np.flatnonzero(component[origins] != component[ends])
        outer = outer[np.argsort(component[ends[outer]], kind="stable")]
        bounds = np.searchsorted(component[ends[outer]], np.arange(len(sizes) + 1)).tolist()
        sources, targets, weights = origins[outer].tolist(), ends[outer].tolist(), scalars(rates[outer]).tolist()
        pivots = scalars(self._pivots).tolist()
        values = scalars(rates.domain.indicator(np.arange(self._count + 1) == self._count)).tolist()
        for number in track(np.flatnonzero(np.diff(bounds)).tolist(), "Following the cheapest paths"):
            for k in range(bounds[number], bounds[number + 1]):
                values[targets[k]] += weights[k] * values[sources[k]]
            if sizes[number] == 1:
                values[targets[bounds[number]]] /= pivots[targets[bounds[number]]]
                continue
            loop = members(number)
            inflow = stored(objects([values[cycle] for cycle in loop]), rates)
            found = solve_left(self._main, loop, inflow) if left else solve(self._main, loop, inflow)
            for cycle, value in zip(loop.tolist(), scalars(found), strict=True):
                values[cycle] = value
        return stored(objects(values), rates)
