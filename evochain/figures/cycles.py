"""The cycle hierarchy as a disconnectivity tree.

A state hangs at its *level* W - W_min, and a cycle's level is that of its bottom. The children of a cycle all leave at
one height, their level plus their exit cost, and there their branches join. So a branch, from its lowest state up to
its fork, is as long as its exit cost.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evochain.figures.canvas import HEIGHT, Entry, finished, prepared
from evochain.figures.families import is_reduced, number_form, uniform_costs
from evochain.figures.lettering import SMALL, extent, lettered, names
from evochain.figures.series import BLUE, RED
from markov.rare import Family
from trees.common.showing.tables import Table
from trees.cycles import CycleHierarchy, cycle_hierarchy
from trees.graph import Costs
from trees.numbers.scalars import Cost

MOST_LEAVES = 20
_STABLE: dict[str, Any] = {"color": RED, "marker": "s"}
_OTHER: dict[str, Any] = {"color": BLUE, "marker": "o", "markerfacecolor": "white"}


class _Branch(NamedTuple):
    """The line of a cycle, and the places of the branches that join at its lower end."""

    cycle: int
    place: float
    low: Cost
    high: Cost
    fork: list[float]


def disconnectivity(costs: Family | CycleHierarchy | Costs, *, ax: Axes | None = None) -> Axes:
    """The hierarchy of cycles as a tree, in which a branch is as long as its exit cost.

    Of many states, those at the bottom of the deepest cycles are shown. For a GA they are uniform populations.

    Args:
        costs: A family, its `CycleHierarchy`, or anything that `cycle_hierarchy` takes.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import RareChain
    >>> family = RareChain({("a", "b"): 2, ("b", "a"): 1})
    >>> figures.data(disconnectivity(family, ax=figures.column())).rows[0]
    (0, 'a', 0.0, Fraction(0, 1), Fraction(2, 1))
    """
    hierarchy, uniform = _hierarchy(costs)
    states, depths = hierarchy.graph.states, hierarchy.bottom_depths
    kept = list(range(len(states)))
    if len(kept) > MOST_LEAVES:
        kept = sorted((x for x in kept if depths[x] > 0), key=lambda x: -depths[x])[:MOST_LEAVES]
    children = _pruned(hierarchy, kept)
    leaves, branches = _branches(hierarchy, children)
    labels = names((states[x],) if uniform else states[x] for x in leaves)

    widest, single = max(extent(text)[0] for text in labels), len(children[-1]) == 1
    upright = len(labels) * (widest + SMALL / 2) < 200
    xlabel = "uniform populations" if uniform else ""
    notes = ["A branch, from its lowest state up to its fork, is as long as that cycle's exit cost."]
    if len(leaves) < len(states):
        xlabel = f"the {len(leaves)} deepest of {len(states):,} {xlabel or 'states'}"
        notes.append(f"It shows {xlabel}.")
    if not single:
        notes.append("Each tree is a cycle that lies in no other, measured from its own bottom.")
    ylabel = r"$W - W_{\min}$" if single else "energy above the bottom of each tree"
    ax = prepared(ax, xlabel, ylabel, HEIGHT + (0 if upright else widest))
    stable = {states.position(x) for x in hierarchy.root.bottom} if single else set()
    entries = _draw(ax, hierarchy, leaves, branches, stable)
    ax.set_xticks(range(len(labels)), labels, rotation=0 if upright else 90, **lettered())
    ax.set_xlim(-0.7, len(labels) - 0.3)

    show = number_form(costs)
    rows = [
        (cycle, states[cycle] if cycle < len(states) else None, x, show(low), show(high))
        for cycle, x, low, high, _ in branches
    ]
    table = Table("The hierarchy of cycles", ("cycle", "state", "place", "from height", "to height"), rows, notes)
    return finished(ax, table, entries)


def _hierarchy(costs: Family | CycleHierarchy | Costs) -> tuple[CycleHierarchy, bool]:
    """The hierarchy, and whether it is that of a GA's uniform populations."""
    if isinstance(costs, CycleHierarchy):
        return costs, False
    if is_reduced(costs):
        return cycle_hierarchy(uniform_costs(costs)), True
    return costs.hierarchy() if isinstance(costs, Family) else cycle_hierarchy(costs), False


def _pruned(hierarchy: CycleHierarchy, leaves: list[int]) -> dict[int, list[int]]:
    """The children of each cycle above `leaves`, the lowest first; those of -1 are the maximal cycles."""
    children: dict[int, list[int]] = {}
    for cycle in leaves:
        while cycle >= 0:
            parent = int(hierarchy.parents[cycle])
            children.setdefault(parent, []).append(cycle)
            cycle = parent if len(children[parent]) == 1 else -1
    return {parent: sorted(kept, key=lambda c: (hierarchy.levels[c], c)) for parent, kept in children.items()}


def _branches(hierarchy: CycleHierarchy, children: dict[int, list[int]]) -> tuple[list[int], list[_Branch]]:
    """The leaves from left to right, and the branches."""
    leaves, waiting = [], children[-1][::-1]
    while waiting:
        cycle = waiting.pop()
        waiting += children.get(cycle, [])[::-1]
        if cycle not in children:
            leaves.append(cycle)
    # A cycle with one child left only lengthens that child's branch.
    growing = {x: _Branch(x, float(place), hierarchy.levels[x], math.inf, []) for place, x in enumerate(leaves)}
    branches = []
    for cycle in [*sorted(children)[1:], -1]:
        below = [growing.pop(child)._replace(high=hierarchy.heights[child]) for child in children[cycle]]
        if len(below) == 1 and cycle >= 0:
            growing[cycle] = below[0]
            continue
        branches += below
        places = [branch.place for branch in below]
        growing[cycle] = _Branch(cycle, (places[0] + places[-1]) / 2, below[0].high, math.inf, places)
    return leaves, branches


def _draw(
    ax: Axes, hierarchy: CycleHierarchy, leaves: list[int], branches: list[_Branch], stable: set[int]
) -> list[Entry]:
    highest = max(float(end) for branch in branches for end in (branch.low, branch.high) if end != math.inf) or 1.0
    ceiling = 1.1 * highest
    line: dict[str, Any] = {"color": "black", "linewidth": 0.8, "solid_capstyle": "projecting"}
    marks: dict[str, Line2D] = {}
    for _, x, low, high, fork in branches:
        ax.plot([x, x], [float(low), min(float(high), ceiling)], **line)
        if fork:
            ax.plot([fork[0], fork[-1]], [float(low)] * 2, **line)
        if high == math.inf and not stable:
            [marks["closed class"]] = ax.plot(x, ceiling, "^", color="black", markersize=3.5)
    for x, leaf in enumerate(leaves):
        look = _STABLE if leaf in stable else _OTHER
        ax.plot([x, x], [-0.05 * highest, float(hierarchy.levels[leaf])], ":", color="0.8", linewidth=0.5, zorder=1)
        [mark] = ax.plot(x, float(hierarchy.levels[leaf]), linestyle="", markersize=3.6, markeredgewidth=0.8, **look)
        if leaf in stable:
            marks["stable"] = mark
    ax.set_ylim(-0.05 * highest, 1.04 * ceiling)
    return [(mark, text) for text, mark in marks.items()]
