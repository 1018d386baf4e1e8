"""The energy landscape of irreducible costs V >= 0: barriers, stability levels and gates.

A state has the *height* H(x) = W(x) - W_min, a move the height H(x) + V(x, y), and a path that of its highest move.
For Metropolis costs H is the energy, and a move is as high as its higher end. The *communication height* Phi(A, B) is
the least height of a path from A to B, and a path that attains it is *optimal*. Whether or not the costs are
reversible, Phi is symmetric: it is the height at which the cycles of A and of B join.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np

from trees.common.containers.arrays import Indices, Mask
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.states import State, StateMap
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Value
from trees.cycles import cycle_hierarchy
from trees.energies import accuracy_note
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.numbers.scalars import public
from trees.paths import reached, require_non_negative
from trees.sums import CostArray, Gauge

Move: TypeAlias = tuple[State, State]


class ReducibleError(InputError):
    """Some state cannot reach another, so W is infinite there."""


@dataclass(frozen=True, repr=False)
class Gate(Result):
    """Saddles of which every optimal path passes one, and of which none can be spared: those nearest to the source.

    Attributes:
        height: The communication height, at which the saddles lie.
        barrier: How far that is above the lowest state of the source.
        states: The saddles that are states. Under Metropolis costs, all are.
        moves: The saddles that are moves (x, y), higher than both their ends.
    """

    height: Value
    barrier: Value
    states: tuple[State, ...]
    moves: tuple[Move, ...]

    def __len__(self) -> int:
        return len(self.states) + len(self.moves)

    def summary(self) -> Sequence[str]:
        saddles = "1 saddle" if len(self) == 1 else f"one of {len(self):,} saddles"
        return [
            say(
                "Every optimal path passes {} at the height {}, which is {} above the source.",
                saddles,
                self.height,
                self.barrier,
            )
        ]

    def tables(self) -> Sequence[Table]:
        states = Table("The gate", ("state",), [(state,) for state in self.states])
        return [table for table in (states, Table("Moves of the gate", ("from", "to"), self.moves)) if table.rows]


class Landscape:
    """Sets are masks of positions. Heights are counted from `ground`, the energy of the stable states."""

    def __init__(self, graph: CostGraph, ground: Exact = Fraction(0)) -> None:
        require_non_negative(graph)
        self._gauge, self._states, self._ground, self._exact = Gauge(graph), graph.states, ground, graph.exact
        self._hierarchy = cycle_hierarchy(self._gauge.graph)
        maximal = self._hierarchy.maximal
        if len(maximal) > 1:
            closed = next(cycle for cycle in maximal if cycle.cost == math.inf)
            other = next(cycle for cycle in maximal if cycle != closed)
            x, y = (quote(graph.states[cycle.positions.min()]) for cycle in (closed, other))
            raise ReducibleError(f"heights need a path between any two states, and there is none from {x} to {y}")

    def _shown(self, cost: Exact) -> Value:
        return public(self._gauge.rounded(cost))

    def _names(self, positions: Iterable[int]) -> tuple[State, ...]:
        return tuple(self._states[position] for position in positions)

    def height(self, source: Mask, target: Mask) -> Value:
        """Phi between two disjoint sets."""
        return self._shown(self._meeting(source, target).item(0) + self._ground)

    def _meeting(self, source: Mask, target: Mask) -> CostArray:
        """The least height of a child of a cycle that holds states of both sets."""
        parents = self._hierarchy.parents.tolist()
        holds = (source + 2 * target).tolist() + [0] * (len(parents) + 1 - len(source))
        for number, parent in enumerate(parents):
            holds[parent] |= holds[number]
        children = {parent: number for number, parent in enumerate(parents) if parent >= 0 and holds[parent] == 3}
        return CostArray.of([min(self._hierarchy.heights[child] for child in children.values())])

    def stability_levels(self) -> StateMap[Value]:
        """Phi(x, the states below x) - H(x); inf for the stable states."""
        levels, ground = self._stability
        shown = [*map(self._shown, levels.palette), math.inf]
        values = [shown[label] for label in np.where(ground, -1, levels.labels).tolist()]
        notes = [accuracy_note(self._exact)]
        return StateMap(self._states, values.__getitem__, "stability level", "Stability levels", notes)

    def metastable(self) -> frozenset[State]:
        """The states of the largest finite stability level, if that is positive."""
        levels, _ = self._stability
        deepest = CostArray.of([max(levels.palette)])
        chosen = (self._gauge.signs(levels - deepest) == 0) & (self._gauge.signs(levels) > 0)
        return frozenset(self._names(np.flatnonzero(chosen)))

    @cached_property
    def _stability(self) -> tuple[CostArray, Mask]:
        """The levels, with 0 for inf; and where they are inf."""
        levels = self._hierarchy.stability_levels
        ground = np.array([level == math.inf for level in levels])
        return self._gauge.levelled(CostArray.of(0 if level == math.inf else level for level in levels)), ground

    def gate(self, source: Mask, target: Mask) -> Gate:
        """The *valley* is what the source reaches below Phi. The gate is those ways out of it, at the height Phi, from
        which a path leads on to the target without rising higher, and without touching the valley or another of them.
        """
        gauge, top = self._gauge, self._meeting(source, target)
        heights = CostArray.of(self._hierarchy.levels[: len(source)])
        x, y = gauge.graph.sources, gauge.graph.indices
        above = heights - top
        of_state, of_move = gauge.signs(above), gauge.signs(above[x] + gauge.costs)
        valley = reached(x[of_move < 0], y[of_move < 0], source & (of_state < 0))
        leaving = valley[x] & ~valley[y] & (of_move == 0)
        first = (source | _marked(y[leaving], len(source))) & (of_state == 0)
        onward = (of_move <= 0) & ~(valley | first)[x]
        beyond = reached(y[onward], x[onward], target & ~first)
        states = first & (target | _marked(x[(of_move <= 0) & beyond[y]], len(source)))
        moves = np.flatnonzero(leaving & beyond[y])
        return Gate(
            self._shown(top.item(0) + self._ground),
            self._shown(gauge.levelled(top - CostArray.of([heights[source].least()])).item(0)),
            self._names(np.flatnonzero(states)),
            tuple(zip(self._names(x[moves]), self._names(y[moves]), strict=True)),
        )


def _marked(positions: Indices, count: int) -> Mask:
    return np.bincount(positions, minlength=count) > 0
