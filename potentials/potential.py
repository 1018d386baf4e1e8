"""Potentials of a cost graph.

phi is a *potential* of the costs V if phi(x) + V(x, y) = phi(y) + V(y, x) for all x and y. There is one exactly when
each edge has its reverse and each cycle costs the same in both directions. On a connected graph it then gives the
virtual energies without any tree: W - W_min = phi - min phi (Suzuki's Lemma 3.1).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from trees.coding import Code, Coding, Scale, encode
from trees.common.containers.arrays import Floats, Indices, Objects, adjacency
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.claims import Claim
from trees.common.showing.states import State, StateMap
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Value
from trees.energies import accuracy_note
from trees.graph import CostGraph, Costs, Names
from trees.numbers.floats import rounded_sizes
from trees.numbers.scalars import public
from trees.paths import strong_components

_STATEMENT = "The costs have a potential"
_PAIRS_AT_ONCE = 2**18


@dataclass(frozen=True, repr=False)
class Potential(Claim, Mapping[State, Value]):
    """True if there is a potential, and then `potential[x]` is phi(x), with the minimum 0 on each component.

    Otherwise `steps` holds the evidence as rows (x, y, V(x, y), V(y, x)). It is a `cycle` that costs `forward` in its
    own direction and `backward` in the other, or a one-way `edge`, which comes with a cycle if it lies on one.
    """

    phi: StateMap[Value] | None = None
    steps: tuple[tuple[State, State, Value, Value], ...] = ()
    cycle: tuple[State, ...] | None = None
    edge: tuple[State, State] | None = None
    forward: Value | None = None
    backward: Value | None = None

    def __getitem__(self, state: State) -> Value:
        if self.phi is None:
            raise InputError(f"there is no potential. {self.reason}")
        return self.phi[state]

    def __contains__(self, state: object) -> bool:
        return state in (self.phi or ())

    def __iter__(self) -> Iterator[State]:
        return iter(self.phi or ())

    def __len__(self) -> int:
        return len(self.phi or ())

    def tables(self) -> Sequence[Table]:
        if self.phi is None:
            return [Table("Why there is no potential", ("from", "to", "cost", "cost back"), self.steps)]
        return self.phi.tables()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"phi": self.phi and jsonable(list(self.phi.items()))}


class _Edges:
    """The cheapest edge between each two different states, found by its ends."""

    def __init__(self, graph: CostGraph, coding: Coding) -> None:
        self.graph, self.coding, self.size = graph, coding, len(graph.states)
        edges = np.flatnonzero(graph.sources != graph.indices)
        keys = graph.sources[edges].astype(np.int64) * self.size + graph.indices[edges]
        self._keys, first, group = np.unique(keys, return_index=True, return_inverse=True)
        self.sources, self.targets = np.divmod(self._keys, self.size)
        self.labels = graph.labels[edges[first]]
        for parallel in np.flatnonzero(first[group] != np.arange(len(edges))):
            if graph.cost(edges[parallel]) < graph.palette[self.labels[group[parallel]]]:
                self.labels[group[parallel]] = graph.labels[edges[parallel]]

    def between(self, sources: Indices | Sequence[int], targets: Indices | Sequence[int]) -> Indices:
        """The edges with these ends; -1 where there is none."""
        wanted = np.asarray(sources, dtype=np.int64) * self.size + targets
        found = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == wanted, found, -1)

    def codes(self, edges: Indices) -> Objects:
        """The codes of their costs."""
        return self.coding.codes(self.labels[edges])


def find_potential(V: Costs, *, states: Names = None) -> Potential:
    """The potential of the costs `V` (in any form that `virtual_energies` takes), or a proof that there is none.

    Args:
        V: The costs.
        states: The names of a matrix's states, by default 0, 1, ...

    >>> find_potential({("a", "b"): 3, ("b", "a"): 1})["b"]
    Fraction(2, 1)
    >>> found = find_potential([[0, 1, 2], [2, 0, 1], [1, 2, 0]])
    >>> bool(found), found.cycle, found.forward, found.backward
    (False, (0, 1, 2), Fraction(3, 1), Fraction(6, 1))
    """
    graph = CostGraph.of(V, states)
    edges = _Edges(graph, encode(graph))
    reverse = edges.between(edges.targets, edges.sources)
    if (reverse < 0).any():
        return _one_way(edges, np.flatnonzero(reverse < 0))
    noise, largest = _noise(edges, reverse)
    forest = _Forest(edges, reverse, noise)
    phi, depth = forest.phi, forest.depth
    rounded = 0.0
    as_float = np.frompyfunc(cache(edges.coding.scale.cost), 1, 1)
    pairs = np.flatnonzero(edges.sources < edges.targets)
    for first in track(range(0, len(pairs), _PAIRS_AT_ONCE), "Checking cycles"):
        chunk = pairs[first : first + _PAIRS_AT_ONCE]
        x, y = edges.sources[chunk], edges.targets[chunk]
        gaps = phi[x] + edges.codes(chunk) - phi[y] - edges.codes(reverse[chunk])
        broken = gaps != 0
        if graph.rounding is not None:
            # No edge on the forest's path from x to y is noisier than the edge between them.
            on_path = np.minimum(noise[chunk] * (depth[x] + depth[y]), forest.noise[x] + forest.noise[y])
            sizes = np.abs(as_float(gaps).astype(float))
            broken &= sizes >= graph.rounding.allowed(noise[chunk] + on_path, largest[chunk])
            rounded = max(rounded, sizes.max())
        if broken.any():
            place = np.argmin(np.where(broken, noise[chunk], np.inf))
            return _uneven(edges, _cycle_through(int(x[place]), int(y[place]), forest.above, depth))
    return _found(edges, _above_minimum(edges, reverse, noise, float(largest.max(initial=0)), forest), rounded)


def _noise(edges: _Edges, reverse: Indices) -> tuple[Floats, Floats]:
    """How much of V(x, y) - V(y, x) may be rounding, which is none between equal costs; and the larger rounded cost."""
    rounding, palette = edges.graph.given, edges.graph.palette
    if edges.graph.exact and not rounding.inherited:
        return np.zeros(len(reverse)), np.zeros(len(reverse))
    costs, radii = palette[edges.labels], rounding.radii(palette)[edges.labels]
    differ, sizes = costs != costs[reverse], rounded_sizes(costs, radii)
    noise, largest = radii + radii[reverse], np.maximum(sizes, sizes[reverse])
    return np.where(differ, noise, 0), np.where(differ, largest, 0)


class _Forest:
    """A spanning forest of the least noisy edges, hung from `tops`: by default the first state of each component.

    For each state: the one `above` it (n for a top), its `depth` and its `top`; `phi` as the forest's edges dictate it,
    with 0 at the top; and the `noise` in that value.
    """

    def __init__(self, edges: _Edges, reverse: Indices, noise: Floats, tops: Sequence[int] | None = None) -> None:
        n = edges.size
        order, self.above = _spanning_forest(edges, noise, tops)
        below = np.flatnonzero(self.above < n)
        down = edges.between(self.above[below], below)
        phi, blur = np.zeros(n, dtype=object), np.zeros(n)
        phi[below], blur[below] = edges.codes(down) - edges.codes(reverse[down]), noise[down]
        depth, top, total = [0] * n, list(range(n)), blur.tolist()
        for state, parent in zip(order, self.above[order].tolist(), strict=True):
            if parent < n:
                phi[state], total[state] = phi[state] + phi[parent], total[state] + total[parent]
                depth[state], top[state] = depth[parent] + 1, top[parent]
        self.phi, self.depth, self.top, self.noise = phi, np.array(depth), top, np.array(total)


def _spanning_forest(edges: _Edges, noise: Floats, tops: Sequence[int] | None) -> tuple[list[int], Indices]:
    """The states with each after the one above it, and those."""
    from scipy.sparse import csgraph

    n, ranks = edges.size, np.unique(noise, return_inverse=True)[1]
    links = adjacency(edges.sources, edges.targets, n, ranks.astype(float) + 1)  # A weight of 0 would be no edge.
    rows, columns = (csgraph.minimum_spanning_tree(links) if noise.any() else links).nonzero()
    if tops is None:
        _, component = csgraph.connected_components(links, directed=False)
        tops = np.unique(component, return_index=True)[1].tolist()
    # One more state, above all tops, makes the forest a tree.
    joined = adjacency(np.append(rows, np.full(len(tops), n)), np.append(columns, tops), n + 1)
    order, above = csgraph.breadth_first_order(joined, n, directed=False)
    return order[1:].tolist(), above[:n]


def _above_minimum(edges: _Edges, reverse: Indices, noise: Floats, largest: float, forest: _Forest) -> list[Code]:
    """phi less its minimum on each component, and 0 where only rounding is left."""
    scale, phi, lowest = edges.coding.scale, forest.phi, dict[int, int]()
    for state, top in enumerate(forest.top):
        if top not in lowest or scale.less(phi[state], phi[lowest[top]]):
            lowest[top] = state
    codes = phi - phi[[lowest[top] for top in forest.top]]
    rounding = edges.graph.rounding
    if rounding is None:
        return list(codes.tolist())
    near = scale.near_zero(codes, float(rounding.allowed(2 * forest.noise.max(), largest)))
    if len(near):
        blur = _Forest(edges, reverse, noise, list(lowest.values())).noise
        for state in near:
            # The leeway is that of a cost which has this much rounding.
            allowed = rounding.allowed(blur[state], min(largest, blur[state] * 2**52))
            if abs(scale.value(codes[state])) <= float(allowed):
                codes[state] = 0
    return list(codes.tolist())


def _cycle_through(first: int, second: int, above: Indices, depth: Indices) -> list[int]:
    """Down the forest to `first`, across to `second`, and up again."""
    left, right = [first], [second]
    while left[-1] != right[-1]:
        deeper = left if depth[left[-1]] > depth[right[-1]] else right
        deeper.append(int(above[deeper[-1]]))
    return left[::-1] + right[:-1]


def _found(edges: _Edges, codes: Sequence[Code], rounded: float) -> Potential:
    scale = edges.coding.scale
    reason, note = "Every cycle costs the same in both directions", accuracy_note(scale.exact)
    if rounded:
        reason += f", but only to within the rounding of the floats (up to {rounded:.1g})"
        note = "Values are approximate. Give the costs as text or as Fractions for an exact answer."
    values = StateMap(edges.graph.states, partial(_public_at, scale, codes), say("$phi$"), "Potential", [note])
    return Potential(_STATEMENT, True, f"{reason}.", values)


def _public_at(scale: Scale, codes: Sequence[Code], position: int) -> Value:
    return public(scale.cost(codes[position]))


def _steps(edges: _Edges, walk: Sequence[int]) -> tuple[tuple[tuple[State, State, Value, Value], ...], Code, Code]:
    """The rows of evidence along a walk, and the codes of its cost in each direction."""
    there, back = edges.between(walk[:-1], walk[1:]), edges.between(walk[1:], walk[:-1])
    forward, backward = edges.codes(there), np.where(back < 0, math.inf, edges.codes(back))
    names, cost = edges.graph.states, edges.coding.scale.cost
    rows = zip(pairwise(walk), forward, backward, strict=True)
    steps = tuple((names[x], names[y], public(cost(out)), public(cost(home))) for (x, y), out, home in rows)
    return steps, sum(forward), math.inf if (back < 0).any() else sum(backward)


def _uneven(edges: _Edges, cycle: Sequence[int]) -> Potential:
    steps, forward, backward = _steps(edges, [*cycle, cycle[0]])
    there, back, gap = (public(edges.coding.scale.cost(code)) for code in (forward, backward, forward - backward))
    states = tuple(step[0] for step in steps)
    costs = say("{} in that direction and {} in the other, a difference of {}", there, back, gap)
    reason = say("The cycle through {} costs {}.", listing(states), costs)
    return Potential(_STATEMENT, False, reason, steps=steps, cycle=states, forward=there, backward=back)


def _one_way(edges: _Edges, lonely: Indices) -> Potential:
    """The evidence of an edge among `lonely`, which have no reverse. One that lies on a cycle is preferred."""
    component = strong_components(edges.sources, edges.targets, edges.size)
    on_cycle = component[edges.sources[lonely]] == component[edges.targets[lonely]]
    chosen = lonely[np.argmax(on_cycle)]
    source, target = int(edges.sources[chosen]), int(edges.targets[chosen])
    onward = _path(edges, target, source) if on_cycle.any() else [target]
    steps, forward, backward = _steps(edges, [source, *onward])
    x, y = steps[0][:2]
    return Potential(
        _STATEMENT,
        False,
        f"There is an edge {quote(x)} -> {quote(y)}, and none back.",
        steps=steps,
        cycle=tuple(step[0] for step in steps) if on_cycle.any() else None,
        edge=(x, y),
        forward=public(edges.coding.scale.cost(forward)),
        backward=backward,
    )


def _path(edges: _Edges, start: int, end: int) -> list[int]:
    """One of the fewest steps, where there is one."""
    from scipy.sparse import csgraph

    _, before = csgraph.breadth_first_order(adjacency(edges.sources, edges.targets, edges.size), start)
    back = [end]
    while back[-1] != start:
        back.append(int(before[back[-1]]))
    return back[::-1]
