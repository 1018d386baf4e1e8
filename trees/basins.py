"""Resistances between recurrent classes, and Ellison's radius and coradius, for costs V >= 0.

The *unperturbed* chain makes only the moves of cost 0, and its closed classes are the *recurrent classes*. The
*resistance* r(i, j) is the least total cost of a path from class i to class j. For a union U of classes:

- the *basin* holds the states from which the unperturbed chain is sure to enter U;
- the *radius* R(U) is the least cost of a path from U out of its basin, which is the least resistance to another class;
- the *coradius* is the largest, over all states, of the least cost of a path to U;
- the *modified coradius* is the same after each path is relieved of the radius of every class that it passes through,
  other than its first and its last. A path is a sequence of distinct classes, and costs the sum of their resistances.

Every state enters a class for nothing, so both maxima are attained on classes.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import permutations

import numpy as np

from trees.common.containers.arrays import Mask
from trees.common.containers.rows import Rows
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.states import State, UnknownStateError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Value
from trees.energies import accuracy_note
from trees.graph import CostGraph
from trees.nesting import grouped
from trees.numbers.scalars import Cost, public
from trees.paths import reached, require_non_negative, shortest_paths, strong_components
from trees.sums import CostArray, Gauge, graph_of

MOST_CLASSES = 2000
MOST_EDGES_SEARCHED = 2 * 10**9


@dataclass(frozen=True, repr=False)
class Basin(Result):
    """Ellison's measures of a union of recurrent classes.

    Attributes:
        states: The states from which the moves of cost 0 are sure to enter it.
        radius: The least cost of leaving `states` from it; inf if that cannot be done.
        coradius: The least cost of reaching it, from the state where that is largest.
        modified_coradius: The same, less the radius of each class that a path passes through on its way.
        decisive: Whether the radius is the larger of it and the modified coradius. Then all stable states lie in it.
    """

    states: frozenset[State]
    radius: Value
    coradius: Value
    modified_coradius: Value
    decisive: bool

    def summary(self) -> Sequence[str]:
        if self.decisive:
            return ["The radius exceeds the modified coradius, so all stable states lie in this set."]
        return ["The radius does not exceed the modified coradius, so Ellison's test says nothing."]

    def tables(self) -> Sequence[Table]:
        row = len(self.states), self.radius, self.coradius, self.modified_coradius
        return [Table("", ("states in the basin", "radius", "coradius", "modified coradius"), [row])]


class Resistances(Result, Mapping[tuple[State, State], Value]):
    """`r[x, y]` is the resistance from the class of x to that of y. The keys name each class by its first state.

    `classes` lists the recurrent classes. As a mapping, it is costs that `virtual_energies` takes.
    """

    def __init__(self, graph: CostGraph) -> None:
        require_non_negative(graph)
        self._gauge, self._states, self._exact = Gauge(graph), graph.states, graph.exact
        free = self._gauge.signs(self._gauge.costs) == 0
        self._free = x, y = graph.sources[free], graph.indices[free]
        component = strong_components(x, y, len(graph.states))
        closed = ~np.isin(component, component[x[component[x] != component[y]]])
        firsts = np.unique(component, return_index=True)[1]
        self._firsts = np.sort(firsts[closed[firsts]])
        self._class = np.where(closed, np.searchsorted(self._firsts, firsts[component]), -1)
        members = grouped(self._class, len(self._firsts))
        self.classes = tuple(frozenset(graph.states[p] for p in members(k)) for k in range(len(self._firsts)))

    @cached_property
    def _table(self) -> list[list[Cost]]:
        count, edges = len(self._firsts), len(self._gauge.graph.indices)
        most = min(MOST_CLASSES, MOST_EDGES_SEARCHED // max(edges, 1))
        if count > most:
            raise TooLargeError(f"there are {count:,} recurrent classes, and with {edges:,} moves {most:,} would fit")
        gauge = self._gauge
        graph = graph_of(len(self._states), gauge.graph.sources, gauge.graph.indices, gauge.levelled(gauge.costs))
        table = []
        for batch in np.array_split(self._firsts, -(-count // 16)):  # A search keeps a distance for every state.
            paths = shortest_paths(graph, batch.tolist())
            for first in batch.tolist():
                labels, palette = paths.nearest({first: 0})
                table.append([palette[label] for label in labels[self._firsts].tolist()])
        return table

    def _shown(self, cost: Cost) -> Value:
        return public(self._gauge.rounded(cost))

    def _number(self, state: State) -> int:
        number = int(self._class[self._states.position(state)])
        if number < 0:
            raise UnknownStateError(f"{quote(state)} is in no recurrent class: a move of cost 0 leaves it for good")
        return number

    def __getitem__(self, pair: tuple[State, State]) -> Value:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UnknownStateError(f"a resistance belongs to a pair of states (x, y), not to {quote(pair)}")
        return self._shown(self._table[self._number(pair[0])][self._number(pair[1])])

    def __iter__(self) -> Iterator[tuple[State, State]]:
        return permutations([self._states[first] for first in self._firsts], 2)

    def __len__(self) -> int:
        return len(self.classes) * (len(self.classes) - 1)

    def basin(self, subset: Mask) -> Basin:
        """Ellison's measures of the union of classes at these positions."""
        inside = np.zeros(len(self.classes), dtype=bool)
        inside[[self._number(self._states[position]) for position in np.flatnonzero(subset)]] = True
        others = (self._class >= 0) & ~subset
        if len(left_out := np.flatnonzero(others & inside[self._class])):
            raise InputError(
                f"a basin needs whole recurrent classes, and {quote(self._states[left_out[0]])} is left out"
            )
        own, rest, r = np.flatnonzero(inside).tolist(), np.flatnonzero(~inside).tolist(), self._table
        radius = min((r[i][j] for i in own for j in rest), default=math.inf)
        coradius = max((min(r[i][j] for j in own) for i in rest), default=Fraction(0))
        modified = math.inf if coradius == math.inf else self._modified_coradius(inside)
        decisive = modified != math.inf and (radius == math.inf or self._gauge.sign(radius - modified) > 0)
        lost = reached(self._free[1], self._free[0], others)
        states = frozenset(self._states[position] for position in np.flatnonzero(~lost))
        return Basin(states, self._shown(radius), self._shown(coradius), self._shown(modified), decisive)

    @cached_property
    def _relieved(self) -> tuple[CostGraph, CostArray]:
        """The resistances less the radius of the class that they leave, with each edge turned round; and the radii."""
        table = self._table
        pairs = [(i, j) for i, j in permutations(range(len(table)), 2) if table[i][j] != math.inf]
        radii = (min(row[:i] + row[i + 1 :], default=math.inf) for i, row in enumerate(table))
        finite = CostArray.of(0 if radius == math.inf else radius for radius in radii)
        sources, targets = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        costs = CostArray.of(table[i][j] for i, j in pairs) - finite[sources]
        return graph_of(len(table), targets, sources, costs), finite

    def _modified_coradius(self, inside: Mask) -> Cost:
        """Relieving the first class too leaves costs that are not negative; its radius is then added again."""
        graph, radii = self._relieved
        own = np.flatnonzero(inside).tolist()
        labels, palette = shortest_paths(graph, own).nearest(dict.fromkeys(own, 0))
        return max((radii.item(i) + palette[labels[i]] for i in np.flatnonzero(~inside)), default=Fraction(0))

    def summary(self) -> Sequence[str]:
        shown = [f"{{{listing(sorted(members, key=self._states.position), 4)}}}" for members in self.classes[:8]]
        return [say("The recurrent classes are {}.", listing(shown, 8, len(self.classes)))]

    def tables(self) -> Sequence[Table]:
        pairs = list(self)
        rows = Rows(len(pairs), lambda k: (*pairs[k], self[pairs[k]]))
        return [Table("Resistances", ("from", "to", "resistance"), rows, [accuracy_note(self._exact)])]
