"""One value of a sweep against its first parameter, with a curve for each choice of the others."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from evochain.figures.arguments import require
from evochain.figures.canvas import finished, prepared
from evochain.figures.lettering import names, verbatim
from evochain.figures.scales import decades, decimal_logs, plain_ticks, round_ticks
from evochain.figures.series import GREY, Curve, curves
from evochain.grids import Cell, Sweep
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.text import for_reading, quote
from trees.common.wording.values import is_number, is_sympy

_DECADES = 2
_LONGEST_LABEL = 44
_LARGEST_POWER = 300
_PREFERRED = ("mean_time", "mean", "value", "critical", "contradicted")


def sweep(found: Sweep, value: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A value against the first parameter. An axis is logarithmic if it spans two decades, and intervals are bars.

    Args:
        found: What `evochain.sweep` gives.
        value: The column to draw. By default a mean time, or else the first that varies.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> import evochain
    >>> found = evochain.sweep("examples/counterexample.toml", {"lambda": [16, 18]}, "verify", workers=1)
    >>> evochain.figures.data(sweep(found, ax=evochain.figures.column())).rows
    [(16, True), (18, False)]
    """
    found = require(found, Sweep, "sweep")
    name = _usual(found) if value is None else value
    cells, (along, *others) = found.column(name), found.parameters
    if not any(map(_is_finite, cells)):
        raise InputError(f"the column {quote(name)} has no finite number to draw")
    stem, dot, last = name.rpartition(".")
    ends = [stem + dot + end for end in ("lower", "upper")]
    if last not in ("value", "lower", "upper") or not set(ends) <= set(found.values):
        ends = []
    ax = prepared(ax, verbatim(along), verbatim(stem if ends and stem else name))
    x = _positions(ax.xaxis, found.column(along))
    stacked = [cell for column in (name, *ends) for cell in found.column(column)]
    y, *bars = _placed(ax.yaxis, stacked).reshape(-1, len(x))
    if bars and last != "value":
        y = (bars[0] + bars[1]) / 2

    groups: dict[str, list[int]] = {}
    for k in np.argsort(x, kind="stable").tolist():
        label = ", ".join(f"{other} = {for_reading(found.points[k].parameters[other])}" for other in others)
        groups.setdefault(label, []).append(k)
    labels = names(groups, _LONGEST_LABEL)
    lines = [Curve(labels[k], x[at], y[at], k) for k, at in enumerate(groups.values())]
    entries = curves(ax, lines)
    for line in ax.lines:
        line.set_markevery(max(len(lines[0].x) // 25, 1))  # A point between two gaps has no line.
    entries = entries if others else []
    if bars:
        meaning = "interval" if last == "value" else "interval, with its middle"
        entries.append((ax.vlines(x, bars[0], bars[1], color=GREY, linewidth=0.7, zorder=1), meaning))
    refused = np.array([bool(point.refused) for point in found.points])
    infinite = np.array([cell == math.inf for cell in cells])
    for marked, height, marker, label in (refused, 0.03, "x", "refused"), (infinite, 0.97, "^", "infinite"):
        if marked.any():
            heights, along_edge = np.full(marked.sum(), height), ax.get_xaxis_transform()
            (marks,) = ax.plot(x[marked], heights, marker, color="black", markersize=3.4, transform=along_edge)
            entries.append((marks, label))
    columns = tuple(dict.fromkeys([*found.parameters, name, *ends]))
    rows = list(zip(*map(found.column, columns), strict=True))
    return finished(ax, Table(found.title, columns, rows, found.tables()[0].notes), entries)


def _usual(found: Sweep) -> str:
    def rank(name: str) -> tuple[bool, bool]:
        varies = len({cell for cell in found.column(name) if _is_finite(cell)}) > 1
        return not varies, name.rpartition(".")[2] not in _PREFERRED

    drawable = [name for name in found.values if any(map(_is_finite, found.column(name)))]
    if not drawable:
        raise InputError("the sweep has no finite number to draw")
    return min(drawable, key=rank)


def _is_finite(cell: Cell) -> bool:
    if is_sympy(cell):
        return bool(cell.is_number and cell.is_finite)
    return isinstance(cell, bool) or (is_number(cell) and cell not in (math.inf, -math.inf))


def _positions(axis: Axis, cells: Sequence[Cell]) -> Floats:
    """Where the values of a parameter stand. Names stand in their order."""
    if all(map(_is_finite, cells)):
        return _placed(axis, cells)
    order = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    axis.set_ticks(range(len(order)), names(map(for_reading, order), 14), rotation=90 if len(order) > 4 else 0)
    return np.array([order[cell] for cell in cells], dtype=float)


def _placed(axis: Axis, cells: Sequence[Cell]) -> Floats:
    """The coordinates of the cells, NaN where there is no finite number, on a scale that suits them."""
    finite, places = np.array(list(map(_is_finite, cells))), np.full(len(cells), math.nan)
    numbers = [cell for cell in cells if _is_finite(cell) and cell is not None and not isinstance(cell, str)]
    logs = decimal_logs(abs(number) for number in numbers)
    wide = all(number > 0 for number in numbers) and (np.ptp(logs) >= _DECADES or abs(logs).max() > _LARGEST_POWER)
    if not wide and logs.max() > _LARGEST_POWER:
        raise InputError("these numbers are too large for a plain scale, and a logarithmic one needs them positive")
    places[finite] = logs if wide else list(map(float, numbers))
    if wide:
        decades(axis)
        axis.set_view_interval(math.floor(logs.min()), math.ceil(logs.max()))
    elif all(isinstance(number, bool) for number in numbers):
        axis.set_ticks([0, 1], ["no", "yes"])
    else:
        round_ticks(axis, whole=all(isinstance(number, int) for number in numbers))
        plain_ticks(axis)
    return places
