"""A cheapest tree, and the state diagram of a small chain."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence
from typing import Any

import networkx
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from evochain.figures.canvas import Entry, bare, finished, room
from evochain.figures.families import ga_of, is_reduced, number_form, uniform_costs
from evochain.figures.graphs import LOOP, NODE_PAD, arrange, frame_of, stretched
from evochain.figures.lettering import equation, extent, label, names
from evochain.figures.series import BLUE, PALE
from markov import Chain
from markov.continuous import AnyChain
from markov.inputs.matrices import MatrixLike
from markov.rare import Family
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full
from trees.common.wording.values import Value
from trees.energies import Energies, accuracy_note, virtual_energies
from trees.graph import Costs

MOST_TREE_STATES = 64
MOST_DIAGRAM_STATES = 12
MOST_DIAGRAM_MOVES = 42
_TALLEST = 600.0
_NAME = 16

_PLAIN: dict[str, Any] = {"facecolor": "white", "edgecolor": "black", "linewidth": 0.5}
_FILLED: dict[str, Any] = {"facecolor": "#F3CE7E"}
_BOLD: dict[str, Any] = {"linewidth": 1.5}

# The step that each locus makes in the plane, by L. The tesseract stands on a corner, with a row for each bit count.
_CUBES: dict[int, list[complex]] = {
    1: [1],
    2: [1, 1j],
    3: [1, 1j, 0.42 + 0.34j],
    4: [-1.75 + 1j, -0.75 + 1j, 0.25 + 1j, 2.25 + 1j],
}
_CUBE_HEIGHTS = {1: 30.0, 2: 130.0, 3: 180.0, 4: 230.0}


def cheapest_tree(costs: Family | Energies | Costs, root: State = None, *, ax: Axes | None = None) -> Axes:
    """A cheapest tree to a state, with the cost of each edge.

    For a GA's family the tree joins the uniform populations, its costs are V-bar, and up to L = 4 it is drawn on the
    hypercube. Where Lemma 3.2 fails, it joins all populations.

    Args:
        costs: A family, its `Energies`, or anything that `virtual_energies` takes.
        root: A state, or a genotype of a GA; by default a stable state.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import RareChain
    >>> family = RareChain({("a", "b"): 2, ("b", "a"): 1})
    >>> figures.data(cheapest_tree(family, ax=figures.column())).title
    'A cheapest tree to a, of cost 1'
    """
    ga = ga_of(costs) if is_reduced(costs) else None
    energies = _energies(costs)
    states = energies.states
    if len(states) > MOST_TREE_STATES:
        raise TooLargeError(f"a tree is drawn for at most {MOST_TREE_STATES} states, not {len(states):,}")
    if ga and isinstance(root, tuple) and len(set(root)) == 1:
        root = root[0]
    root = _root(energies, root)
    tree, labels = energies.tree(root), names(states, _NAME)
    show = number_form(costs)
    rows, total = [(x, y, show(cost)) for x, y, cost in tree.edges(data="weight")], show(energies[root])
    edges = {(states.position(x), states.position(y)): label(cost) for x, y, cost in rows}
    width, given_height = room(ax)
    margin = complex(max(extent(text)[0] for text in labels) / 2 + NODE_PAD + 4, 10)
    cube = _CUBES.get(ga.length) if ga else None
    places: list[complex]
    if cube:
        places = [sum(step * int(bit) for step, bit in zip(cube, str(genotype), strict=True)) for genotype in states]
        height = _CUBE_HEIGHTS[len(cube)]
        margin += 35 if len(cube) <= 2 else 0
    else:
        widest = max((extent(text)[0] for text in edges.values()), default=0)
        places, height = _layers(edges, states.position(root), 2 * margin.real, widest, width)
    frame = frame_of(width, given_height or min(height, _TALLEST))
    places = stretched(places, frame, margin)
    refusal = f"a tree on these {len(states):,} states does not fit the figure: give a larger ax"
    drawing = arrange(list(zip(labels, places, strict=True)), edges, frame, refusal)

    ax = bare(ax, width, 2 * frame.half_height)
    if cube:
        _draw_cube(ax, places)
    optima = ga.optima if ga else ()
    drawing.draw(ax, [_PLAIN | (_FILLED if x == root else {}) | (_BOLD if x in optima else {}) for x in states])
    entries: list[Entry] = [(Patch(**_PLAIN | _FILLED), f"root, {equation('W', total)}")]
    notes = [accuracy_note(not isinstance(total, float))]
    if ga:
        entries += [(Patch(**_PLAIN | _BOLD), "optimal"), (_arrow(), r"path cost $\bar{V}$")]
        notes.append("Each genotype stands for its uniform population.")
    else:
        entries.append((_arrow(), "cost $V$"))
    columns = ("from", "to", say("$V-bar$") if ga else say("$V$"))
    title = say("A cheapest tree to {}, of cost {}", in_full(ga.uniform(str(root)) if ga else root), total)
    return finished(ax, Table(title, columns, rows, notes), entries)


def _energies(costs: Family | Energies | Costs) -> Energies:
    if isinstance(costs, Energies):
        return costs
    ga = ga_of(costs)
    if ga and is_reduced(costs):
        return virtual_energies(uniform_costs(costs), states=ga.genotypes)
    return costs.energies() if isinstance(costs, Family) else virtual_energies(costs)


def _root(energies: Energies, root: State) -> State:
    if root is not None:
        return energies.states[energies.states.position(root)]
    if not energies.stable:
        raise InputError("there is no tree, since no state can be reached from all others")
    return min(energies.stable, key=energies.states.position)


def _layers(
    edges: Iterable[tuple[int, int]], root: int, node: float, cost: float, width: float
) -> tuple[list[complex], float]:
    """The places of the nodes, and the height that they need. The root is at the top, or else at the left."""
    outward = networkx.DiGraph([(y, x) for x, y in sorted(edges)])
    outward.add_node(root)
    depth, leaves = networkx.shortest_path_length(outward, root), 0
    across: dict[int, float] = {}
    for x in networkx.dfs_postorder_nodes(outward, root):
        below = [across[child] for child in outward[x]]
        across[x] = (below[0] + below[-1]) / 2 if below else leaves
        if not below:
            leaves += 1
    if leaves * max(node, cost + 6) <= width:
        return [complex(across[x], -depth[x]) for x in sorted(depth)], 20 + 42 * max(depth.values())
    return [complex(depth[x], -across[x]) for x in sorted(depth)], 22.0 * leaves


def _draw_cube(ax: Axes, corners: Sequence[complex]) -> None:
    for i, start in enumerate(corners):
        for j, end in enumerate(corners[:i]):
            if (i ^ j).bit_count() == 1:
                ax.plot([start.real, end.real], [start.imag, end.imag], ":", color=PALE, linewidth=0.7, zorder=1)


def _arrow() -> Line2D:
    return Line2D([], [], color=BLUE, linewidth=0.8, marker=">", markersize=3)


def state_diagram(chain: AnyChain | Family | MatrixLike, *, ax: Axes | None = None) -> Axes:
    """The states of a small chain around a ring, with the probability or rate of each move; for a family, its cost.

    Args:
        chain: A chain, a family, or anything that `Chain` takes, with at most 12 states and 42 moves.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> figures.data(state_diagram([[0, 1], [1, 0]], ax=figures.column())).rows
    [(0, 1, Fraction(1, 1)), (1, 0, Fraction(1, 1))]
    """
    model = chain if isinstance(chain, AnyChain | Family) else Chain(chain)
    states = model.states
    refusal = f"the diagram of these {len(states):,} states does not fit the figure: heat_map shows a chain of any size"
    if len(states) > MOST_DIAGRAM_STATES:
        raise TooLargeError(refusal)
    moves: Sequence[tuple[State, State, Value]]
    heading: str
    if isinstance(model, Family):
        moves = [(x, y, cost) for (x, y), cost in model.costs.items() if x != y and cost != math.inf]
        nouns, heading, key = "costs", say("$V$"), "cost $V$"
    elif model.continuous:
        moves, nouns, heading, key = list(model.transitions()), "rates", "rate", "rate"
    else:
        moves, nouns, heading, key = list(model.transitions()), "probabilities", "probability", ""
    if len(moves) > MOST_DIAGRAM_MOVES:
        raise TooLargeError(f"with {len(moves):,} moves, {refusal}")
    labels = names(states, _NAME)
    edges = {(states.position(x), states.position(y)): label(value) for x, y, value in moves}
    loops = [text for (x, y), text in edges.items() if x == y]
    width, given_height = room(ax)
    widest = max(extent(text)[0] for text in (*labels, *loops))
    margin = complex(widest / 2 + 16, 12 + max((LOOP + extent(text)[1] for text in loops), default=4))
    frame = frame_of(width, given_height or 2 * margin.imag + {1: 0, 2: 8, 3: 110, 4: 130}.get(len(states), 190))
    places = stretched(_ring(len(states), edges), frame, margin)
    drawing = arrange(list(zip(labels, places, strict=True)), edges, frame, refusal)

    ax = bare(ax, width, 2 * frame.half_height)
    drawing.draw(ax, [_PLAIN] * len(states))
    notes = ["The figure rounds long numbers to three digits."]
    table = Table(f"The moves of the chain, with their {nouns}", ("from", "to", heading), moves, notes)
    return finished(ax, table, [(_arrow(), key)] if key else [])


def _ring(count: int, edges: Iterable[tuple[int, int]]) -> list[complex]:
    """Places around a circle, in an order that keeps the neighbours of a path or a cycle side by side."""
    graph = networkx.empty_graph(count)
    graph.add_edges_from(sorted(edge for edge in edges if edge[0] != edge[1]))
    ends = sorted(graph, key=graph.degree)
    order = list(dict.fromkeys(x for end in ends for x in networkx.dfs_preorder_nodes(graph, end)))
    first = math.pi / 2 + (0 if count % 2 else math.pi / count)
    return [cmath.rect(1, first - 2 * math.pi * order.index(x) / count) for x in range(count)]
