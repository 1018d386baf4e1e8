"""The stable states over one or two symbols."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Polygon

from evochain.figures.arguments import require
from evochain.figures.canvas import WIDTH, Entry, finished, prepared
from evochain.figures.lettering import label, names
from evochain.figures.series import BLUE, GREEN, GREY, ORANGE, PALE, PINK, RED, SKY
from potentials.parametric.phases import Cell, stable_faces
from potentials.parametric.polytopes import Polytope
from potentials.stability import StabilityRegions
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.numbers.scalars import public

_COLOURS = (SKY, ORANGE, GREEN, PINK, BLUE, RED, PALE, GREY)
_HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||")
_MOST_PHASES, _MOST_NAMED, _ROW = 24, 3, 14.0


def phase_diagram(regions: StabilityRegions, *, ax: Axes | None = None) -> Axes:
    """Which states are stable where: a bar for each state over one symbol, or a map over two.

    On the map, black lines and dots mark where more states are stable than beside them.

    Args:
        regions: From `stability_regions`, with finite bounds for one or two symbols.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from potentials import stability_regions
    >>> regions = stability_regions({("x", "y"): "a", ("y", "x"): 1}, {"a": (0, 2)})
    >>> figures.data(phase_diagram(regions, ax=figures.column())).rows
    [('x', Fraction(1, 1), Fraction(2, 1)), ('y', Fraction(0, 1), Fraction(1, 1))]
    """
    bounds = require(regions, StabilityRegions, "phase_diagram").bounds
    limits = [(float(low), float(high)) for low, high in bounds.values()]
    if len(limits) > 2 or not np.isfinite(limits).all():
        raise InputError("a phase diagram needs one or two symbols, with finite bounds")
    if not regions.ever_stable:
        raise InputError("no state is stable anywhere, so there are no phases to draw")
    return _bars(regions, limits[0], ax) if len(limits) == 1 else _map(regions, limits, ax)


def _require_few(count: int) -> None:
    if count > _MOST_PHASES:
        raise TooLargeError(f"a phase diagram shows up to {_MOST_PHASES} phases, not {count}: narrow the bounds")


def _bars(regions: StabilityRegions, limits: tuple[float, float], ax: Axes | None) -> Axes:
    states, (symbol,) = regions.ever_stable, regions.bounds
    _require_few(len(states))
    ax = prepared(ax, label(symbol), "stable", height=_ROW * (len(states) + 3))
    rows = []
    for level, state in enumerate(states):
        ends = [sorted(corner.values[0] for corner in part.corners) for part in regions.parts(state)]
        for span in sorted(ends):
            low, high = span[0], span[-1]
            ax.plot([float(low), float(high)], [level] * 2, "o-", color=BLUE, linewidth=2, markersize=4, clip_on=False)
            rows.append((state, public(low), public(high)))
    ax.set(xlim=limits, ylim=(len(states) - 0.5, -0.5), yticks=range(len(states)), yticklabels=names(states))
    title = f"The values of {symbol} at which each state is stable"
    return finished(ax, Table(title, ("state", "from", "to"), rows, regions.tables()[0].notes))


def _map(regions: StabilityRegions, limits: Sequence[tuple[float, float]], ax: Axes | None) -> Axes:
    phases: dict[tuple[State, ...], list[Cell]] = {}
    for cell in regions.cells:
        stable = cell.solve(cell.polytope.centre()).stable
        phases.setdefault(tuple(sorted(stable, key=regions.states.position)), []).append(cell)
    _require_few(len(phases))
    first, second = regions.bounds
    ax = prepared(ax, label(first), label(second), height=0.85 * WIDTH)
    named = dict(zip(regions.ever_stable, names(regions.ever_stable), strict=True))
    entries: list[Entry] = []
    rows: list[Sequence[object]] = []
    for k, phase in enumerate(sorted(phases, key=lambda phase: list(map(regions.states.position, phase)))):
        colour, hatch = _COLOURS[k % len(_COLOURS)], _HATCHES[k % len(_HATCHES)]
        for number, cell in enumerate(phases[phase], 1):
            outline = _outline(cell.polytope)
            ax.add_patch(Polygon(outline, facecolor=colour, edgecolor="white", hatch=hatch, lw=0, antialiased=False))
            rows += [(phase, number, *corner) for corner in outline.tolist()]
            _mark_ties(ax, regions, cell)
        words = ", ".join(named[state] for state in phase[:_MOST_NAMED])
        if len(phase) > _MOST_NAMED:
            words += f" and {len(phase) - _MOST_NAMED} more"
        entries.append((Patch(facecolor=colour, edgecolor="white", hatch=hatch, lw=0), words))
    ax.set(xlim=limits[0], ylim=limits[1])
    notes = ["The corners of each convex part are exact values rounded. More states tie on the black lines and dots."]
    table = Table(
        f"The stable states over {first} and {second}", ("stable", "part", str(first), str(second)), rows, notes
    )
    return finished(ax, table, entries)


def _mark_ties(ax: Axes, regions: StabilityRegions, cell: Cell) -> None:
    for face, _ in stable_faces(cell):
        if len(face.corners) <= 2 and regions.admits(face):
            marker = "o" if len(face.corners) == 1 else ""
            ax.plot(*_outline(face).T, color="black", linewidth=0.8, marker=marker, markersize=2, clip_on=False)


def _outline(polytope: Polytope) -> Floats:
    """The corners, in their order around the centre."""
    corners = np.array([[float(value) for value in corner.values] for corner in polytope.corners])
    x, y = corners.mean(axis=0)
    return np.array(sorted(corners.tolist(), key=lambda corner: math.atan2(corner[1] - y, corner[0] - x)))
