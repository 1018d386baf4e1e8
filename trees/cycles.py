"""Freidlin and Wentzell's hierarchy of cycles, for a chain whose transitions have the order exp(-beta V(x, y)).

A *cycle* is a single state, or a set in which the chain, as beta grows, visits every member many times before it
leaves. Two cycles are nested or disjoint. Leaving a cycle takes a time of the order exp(beta * *exit cost*), and
happens along one of its *main exits*. Its *bottom* is the members that keep a share of that time.

The cycles of several states are the sets of the contraction that have a positive weight or no exit; those of weight 0
only record the order in which ties were met. A cycle's exit cost is its weight plus the largest exit cost among its
children, and its main exits are the edges out of it whose reduced cost is 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from trees.coding import Code, Coding, encode
from trees.common.containers.arrays import Indices, Mask, Objects, objects, read_only
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import for_reading, in_full, listing
from trees.common.wording.values import Value
from trees.contraction import contract
from trees.energies import Energies, accuracy_note, energies_of
from trees.graph import CostGraph, Costs, Names
from trees.nesting import Nesting, grouped
from trees.numbers.scalars import Cost, public
from trees.ties import Ties, ties_of

if TYPE_CHECKING:
    import sympy

_LISTED = 6
_EDGES_AT_ONCE = 2**18


@dataclass(frozen=True, repr=False)
class Cycle:
    """The cycle with this `number` in its `hierarchy`. Its sets are built when they are asked for.

    Args:
        hierarchy: What `cycle_hierarchy` gave.
        number: The place of the cycle in `hierarchy.cycles`.

    >>> valley = cycle_hierarchy({(0, 1): 1, (1, 0): 2, (1, 2): 5, (2, 1): 3}).cycles[0].parent
    >>> valley.members, valley.bottom, valley.exit_cost, valley.main_exits
    (frozenset({0, 1}), frozenset({1}), Fraction(5, 1), ((1, 2),))
    """

    hierarchy: CycleHierarchy
    number: int

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def positions(self) -> Indices:
        """The positions of the members."""
        return self.hierarchy._nesting.members(self.number)

    @property
    def members(self) -> frozenset[State]:
        """The states in the cycle."""
        return frozenset(self._names(self.positions.tolist()))

    @property
    def bottom(self) -> frozenset[State]:
        """The members that minimise W for the costs within the cycle."""
        return frozenset(self._names(self.hierarchy._bottoms.members(self.number).tolist()))

    @property
    def parent(self) -> Cycle | None:
        """The next larger cycle, if there is one."""
        number = int(self.hierarchy.parents[self.number])
        return None if number < 0 else Cycle(self.hierarchy, number)

    @property
    def children(self) -> tuple[Cycle, ...]:
        """The largest cycles strictly inside this one. Their main exits join them into a strongly connected graph."""
        return tuple(Cycle(self.hierarchy, child) for child in self.hierarchy._children(self.number).tolist())

    @property
    def cost(self) -> Cost:
        """The exit cost as a number that adds and compares quickly: a Fraction, a `LogSum` or a float."""
        return self.hierarchy._scale.cost(self.hierarchy._depths[self.number])

    @property
    def exit_cost(self) -> Value:
        """The limit of log(mean exit time) / beta, from any member; inf for a closed class."""
        return public(self.cost)

    @property
    def exit_edges(self) -> Indices:
        """The numbers of the main exits in the hierarchy's `graph`."""
        return self.hierarchy.exit_edges[self.hierarchy._exits_of(self.number)]

    @property
    def main_exits(self) -> tuple[tuple[State, State], ...]:
        """The edges (x, y) out of the cycle that attain its exit cost."""
        return self._pairs(self.exit_edges)

    def _names(self, positions: Iterable[int]) -> Iterator[State]:
        return map(self.hierarchy.graph.states.__getitem__, positions)

    def _pairs(self, edges: Indices) -> tuple[tuple[State, State], ...]:
        graph = self.hierarchy.graph
        return tuple(zip(self._names(graph.sources[edges]), self._names(graph.indices[edges]), strict=True))

    def _brief(self, positions: Indices) -> str:
        return listing(self._names(np.sort(positions[:_LISTED])), _LISTED, len(positions))

    def __repr__(self) -> str:
        return f"Cycle({{{self._brief(self.positions)}}}, exit cost {for_reading(self.exit_cost)})"


class CycleHierarchy(Result):
    """All cycles, numbered so that the single states come first, by position, and children before parents.

    For array code: `parents` gives each cycle's parent (-1 for none), and the main exit `exit_edges[k]`, an edge
    number of `graph`, leads out of the cycle `exit_from[k]` into its sibling `exit_into[k]`.

    `cycle_hierarchy` makes one.

    Args:
        graph: The costs.
        coding: The same as integers, from `trees.coding.encode`.

    >>> hierarchy = cycle_hierarchy([[0, 2], [1, 0]])
    >>> hierarchy.root.bottom, hierarchy.critical_depth
    (frozenset({0}), Fraction(1, 1))
    """

    def __init__(self, graph: CostGraph, coding: Coding) -> None:
        sets = self._sets = contract(graph, coding)
        if sets.scale is not coding.scale:  # Two codes were too close to order, and the contraction began again.
            coding = encode(graph, compiled=False)
        self.graph, self._scale, n = graph, sets.scale, sets.size
        ties = ties_of(sets)
        weightless = np.array([weight == 0 for weight in sets.weight]) if ties is None else ties.weights()
        is_cycle = ~weightless | (sets.source < 0)
        is_cycle[:n] = True
        kept = np.flatnonzero(is_cycle).tolist()
        self.parents = read_only(_renumbered(sets.parent, is_cycle.tolist())[kept])
        self._nesting = Nesting(self.parents, n)
        self._children = grouped(self.parents, len(kept))
        if ties is None:
            edges = _tight_edges(graph, coding, self._nesting, [*(sets.held[number] for number in kept), 0])
        else:
            edges = _tight_edges(graph, coding, ties.nesting, sets.held, partial(ties.edges, graph))
        ends = graph.sources[edges], graph.indices[edges]
        above = self._nesting.meeting(*ends)
        self.exit_edges = read_only(edges)
        self.exit_from, self.exit_into = (read_only(self._nesting.child_holding(above, end)) for end in ends)
        self._exits_of = grouped(self.exit_from, len(kept))
        self._closed = np.flatnonzero(sets.source[kept] < 0).tolist()
        self._depths, self._deepest = self._exit_costs([0 if weightless[k] else sets.weight[k] for k in kept], ties)

    def _exit_costs(self, depths: list[Code], ties: Ties | None) -> tuple[list[Code], list[bool]]:
        """Turn weights into exit costs, and tell which cycles have the largest among their siblings."""
        parents, less = self.parents.tolist(), self._scale.less
        largest: dict[int, Code] = {}
        for number, parent in enumerate(parents):
            depths[number] += largest.get(number, 0)
            if parent not in largest or less(largest[parent], depths[number]):
                largest[parent] = depths[number]
        deepest = [parent >= 0 and depth == largest[parent] for parent, depth in zip(parents, depths, strict=True)]
        if ties is not None:
            for number in self._tied_with_deepest(deepest, ties):
                deepest[number], depths[number] = True, largest[parents[number]]
        for number in self._closed:
            depths[number] = math.inf
        return depths, deepest

    def _tied_with_deepest(self, deepest: list[bool], ties: Ties) -> list[int]:
        """The cycles whose bottom lies as low as their parent's, but for rounding."""
        lowest = list(range(len(deepest)))
        for number, parent in enumerate(self.parents.tolist()):
            if deepest[number]:
                lowest[parent] = lowest[number]
        rivals = np.flatnonzero(~np.array(deepest) & (self.parents >= 0))
        own, best = np.take(lowest, rivals), np.take(lowest, self.parents[rivals])
        held = objects(self._sets.held)
        return list(rivals[ties.between(held[best] - held[own], own, best)].tolist())

    @cached_property
    def _bottoms(self) -> Nesting:
        """A cycle's bottom is the union of the bottoms of its deepest children."""
        return Nesting(np.where(self._deepest, self.parents, -1), len(self.graph.states))

    @cached_property
    def cycles(self) -> tuple[Cycle, ...]:
        """Every cycle, by number."""
        return tuple(Cycle(self, number) for number in range(len(self.parents)))

    @property
    def maximal(self) -> tuple[Cycle, ...]:
        """The cycles that lie in no other: the closed classes, and the largest cycles of transient states."""
        return tuple(Cycle(self, number) for number in self._children(-1).tolist())

    @property
    def tops(self) -> Indices:
        """For each state, the number of the maximal cycle that holds it."""
        above = np.where(self.parents < 0, np.arange(len(self.parents)), self.parents)
        for _ in range(len(above).bit_length()):
            above = above[above]
        return above[: len(self.graph.states)]

    @property
    def root(self) -> Cycle:
        """The one closed class, where the chain ends up: all states, if the graph is strongly connected."""
        if len(self._closed) > 1:
            cycles = (Cycle(self, number) for number in self._closed)
            classes = (f"{{{cycle._brief(cycle.positions)}}}" for cycle in cycles)
            shown = listing(classes, _LISTED, len(self._closed))
            raise InputError(f"there is no one root, since there are several closed classes: {shown}. See .maximal")
        return Cycle(self, self._closed[0])

    @cached_property
    def energies(self) -> Energies:
        """The virtual energies, from the same contraction."""
        return energies_of(self.graph.states, self._sets)

    @cached_property
    def levels(self) -> list[Cost]:
        """For each cycle, how far W at its bottom lies above that at the bottom of its maximal cycle.

        >>> hierarchy = cycle_hierarchy({(0, 1): 1.0, (1, 0): 2.0, (1, 2): 5.0, (2, 1): 3.0})
        >>> hierarchy.levels, hierarchy.heights, hierarchy.bottom_depths
        ([1.0, 0.0, 2.0, 0.0, 0.0], [2.0, 2.0, 5.0, 5.0, inf], [1.0, inf, 3.0, inf, inf])
        """
        return self._costs(self._levels)

    @cached_property
    def heights(self) -> list[Cost]:
        """For each cycle, its level plus its exit cost. Siblings share it: there they join."""
        tops = (
            depth if depth == math.inf else level + depth
            for level, depth in zip(self._levels, self._depths, strict=True)
        )
        return self._costs(tops)

    @cached_property
    def bottom_depths(self) -> list[Cost]:
        """For each cycle, the exit cost of the largest cycle that it is the first deepest part of."""
        depths = list(self._depths)
        for parent, child in sorted(self._deepest_children.items(), reverse=True):
            depths[child] = depths[parent]
        return self._costs(depths)

    @cached_property
    def stability_levels(self) -> list[Cost]:
        """For each state, the exit cost of the largest cycle in whose bottom it lies."""
        depths = list(self._depths)
        for number in reversed(np.flatnonzero(self._deepest).tolist()):
            depths[number] = depths[self.parents[number]]
        return self._costs(depths[: len(self.graph.states)])

    def _costs(self, codes: Iterable[Code]) -> list[Cost]:
        return list(map(cache(self._scale.cost), codes))

    @cached_property
    def _deepest_children(self) -> dict[int, int]:
        """The first of the deepest children of each cycle of several states."""
        return {int(self.parents[number]): number for number in reversed(np.flatnonzero(self._deepest).tolist())}

    @cached_property
    def _levels(self) -> list[Code]:
        levels: list[Code] = [0] * len(self.parents)
        for number, parent in reversed(list(enumerate(self.parents.tolist()))):
            if parent >= 0:
                levels[number] = levels[parent] + self._depths[self._deepest_children[parent]] - self._depths[number]
        return levels

    @cached_property
    def critical_depth(self) -> Value:
        """The largest exit cost of a cycle that misses one given stable state; any of them gives the same.

        The chain, made lazy, forgets its start in a time of the order exp(beta * critical_depth). With several closed
        classes the depth is inf.
        """
        depth, trap, rounding = self._deepest_missing(1), self._deepest_missing(None), self.graph.rounding
        tied = rounding is not None and depth < math.inf and rounding.are_tied(depth, trap)
        return public(trap if tied else depth)

    @cached_property
    def trap_depth(self) -> Value:
        """The largest exit cost of a cycle with no stable state. It is the critical depth unless stable states tie."""
        return public(self._deepest_missing(None))

    def _deepest_missing(self, count: int | None) -> Cost:
        """The largest exit cost of a cycle that holds none of the first `count` stable states, or of any if None."""
        if len(self._closed) > 1:
            return math.inf
        holds = [False] * len(self.parents) + [True]
        parents = self.parents.tolist()
        for number in self._bottoms.members(self._closed[0])[:count].tolist():
            while not holds[number]:
                holds[number], number = True, parents[number]
        rivals = [-depth for depth, held in zip(self._depths, holds, strict=False) if not held]
        return self._scale.cost(-self._scale.least(rivals) if rivals else 0)

    @property
    def schedule(self) -> sympy.Expr | None:
        """beta_t = log(t + 1) / critical_depth, in sympy; None unless that depth is positive and finite."""
        import sympy

        depth = self.critical_depth
        if depth == math.inf or not depth > 0:
            return None
        return sympy.log(sympy.Symbol("t") + 1) / (sympy.Rational(depth) if isinstance(depth, Fraction) else depth)

    def summary(self) -> Sequence[str]:
        if len(self._closed) > 1:
            return [
                say(
                    "There are {:,} closed classes, so the chain never forgets its start: the critical depth is "
                    "infinite, and no annealing schedule helps.",
                    len(self._closed),
                )
            ]
        depth, trap = self.critical_depth, self.trap_depth
        stable = self.root._brief(self._bottoms.members(self.root.number))
        if depth == 1:
            order = say("$exp(beta)$")
        elif getattr(depth, "is_Add", False):
            order = say("$exp(({})*beta)$", depth)
        else:
            order = say("$exp({}*beta)$", depth)
        lines: list[str] = [
            say(
                "The critical depth is {}: the slowest timescale has the order {}. Stable states: {}.",
                depth,
                order,
                stable,
            )
        ]
        if trap > 0:
            lines.append(
                say(
                    "Annealing with $beta_t = log(t + 1)/c$ ends among them from every start if and only if "
                    "$c >= {}$, the largest exit cost of a cycle that holds none of them.",
                    trap,
                )
            )
        else:
            lines.append(
                say("No cycle traps the chain away from them, so annealing finds them however fast $beta$ rises.")
            )
        if depth != trap:
            lines.append(say("To keep moving between the stable states as well, it needs $c >= {}$.", depth))
        return lines

    def _row(self, place: int) -> Sequence[object]:
        cycle = Cycle(self, len(self.parents) - 1 - place)
        edges, bottom, parent = cycle.exit_edges, self._bottoms.members(cycle.number), cycle.parent
        arrows = (f"{in_full(x)} -> {in_full(y)}" for x, y in cycle._pairs(edges[:_LISTED]))
        exits = listing(arrows, _LISTED, len(edges))
        members = cycle._brief(cycle.positions)
        return cycle.number, members, cycle._brief(bottom), cycle.exit_cost, exits, parent and parent.number

    def tables(self) -> Sequence[Table]:
        rows = Rows(len(self.parents), self._row)
        columns = ("cycle", "members", "bottom", "exit cost", "main exits", "parent")
        return [Table("Cycles", columns, rows, [accuracy_note(self._scale.exact)])]

    def to_dict(self) -> dict[str, Any]:
        """Members follow from `parent`, and bottoms from `deepest`: written out, they could take n^2 entries."""
        cycles = [
            {"parent": None if parent < 0 else parent, "deepest": deepest}
            | {"exit_cost": cycle.exit_cost, "main_exits": cycle.main_exits}
            for cycle, parent, deepest in zip(self.cycles, self.parents.tolist(), self._deepest, strict=True)
        ]
        depths = {"critical_depth": self.critical_depth, "trap_depth": self.trap_depth}
        return {"summary": list(self.summary()), **jsonable(depths | {"states": self.graph.states, "cycles": cycles})}


def _tight_edges(
    graph: CostGraph,
    coding: Coding,
    nesting: Nesting,
    held: Sequence[Code],
    vanishes: Callable[[Indices, Objects], Mask] | None = None,
) -> Indices:
    """The edges that cost just the weights of the sets that they leave, or more by an amount that `vanishes`.

    `held` is the sum of the weights of each set and of the sets above it.
    """
    sums = objects(held)
    found = [np.zeros(0, dtype=np.int64)]
    for first in track(range(0, len(graph.indices), _EDGES_AT_ONCE), "Finding main exits"):
        chunk = slice(first, first + _EDGES_AT_ONCE)
        edges = first + np.flatnonzero(graph.sources[chunk] != graph.indices[chunk])
        sources = graph.sources[edges]
        left = sums[sources] - sums[nesting.meeting(sources, graph.indices[edges])]
        costs = coding.codes(graph.labels[edges])
        found.append(edges[left == costs if vanishes is None else vanishes(edges, costs - left)])
    return np.concatenate(found)


def _renumbered(parent: Sequence[int], is_cycle: Sequence[bool]) -> Indices:
    """For each set, the number of the smallest cycle that strictly holds it."""
    cycle = [*(np.cumsum(is_cycle) - 1).tolist(), -1]
    for number in reversed(range(len(parent))):
        if not is_cycle[number]:
            cycle[number] = cycle[parent[number]]
    return np.array(cycle).take(parent)


def cycle_hierarchy(V: Costs, *, states: Names = None) -> CycleHierarchy:
    """The Freidlin-Wentzell cycles of some costs, with the critical depth and an annealing schedule.

    Args:
        V: The costs, in any form that `virtual_energies` takes.
        states: The names of the states, as for `virtual_energies`.

    >>> hierarchy = cycle_hierarchy({(0, 1): 1, (1, 0): 2, (1, 2): 5, (2, 1): 3})
    >>> hierarchy.root.children
    (Cycle({2}, exit cost 3), Cycle({0, 1}, exit cost 5))
    >>> hierarchy.critical_depth, hierarchy.schedule
    (Fraction(3, 1), log(t + 1)/3)
    """
    graph = CostGraph.of(V, states)
    return CycleHierarchy(graph, encode(graph))
