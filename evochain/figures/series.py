"""Curves that can be told apart without colour."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from evochain.figures.canvas import Entry
from trees.common.containers.arrays import Floats

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
GREY, PALE = "#666666", "#C4C4C4"

_COLOURS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, GREY, "black")
_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 1.2), (8, 1.5), (4, 1, 1, 1, 1, 1), (1, 2.4))
_MARKERS = "os^DvPX*"
MOST_SERIES = len(_COLOURS)


def style(index: int, **changes: object) -> dict[str, Any]:
    """The keywords of the curve with this number: its own colour, dashes and marker."""
    line = {"color": _COLOURS[index], "linestyle": (0, _DASHES[index]) if index else "-", "linewidth": 1.1}
    marks = {"marker": _MARKERS[index], "markersize": 3.4, "markeredgewidth": 0.5}
    return {**line, **marks, "zorder": 3 - index / 10, **changes}


class Curve(NamedTuple):
    """`look` is the number of the style that the curve has in every figure, if there are that many."""

    label: str
    x: Sequence[float] | Floats
    y: Sequence[float] | Floats
    look: int


def curves(ax: Axes, lines: Sequence[Curve], corners: bool = False) -> list[Entry]:
    """Draw `lines`, the most important first. Curves that coincide share an entry, and the last ones are grey.

    With `corners`, the markers stand at the inner points of each curve. Otherwise they are staggered.
    """
    groups = _coinciding(lines)
    named = len(groups) if len(groups) <= MOST_SERIES else MOST_SERIES - 2
    entries: list[Entry] = []
    for index, group in _styled(groups[:named]):
        (_, x, y, _), label = group[0], _together([curve.label for curve in group])
        step = max(len(x) // 7, 1)
        marked = slice(1, -1) if corners else slice(index % step, None, step)
        entries.append((ax.plot(x, y, markevery=marked, label=label, **style(index))[0], label))
    if rest := [ax.plot(first.x, first.y, color=PALE, linewidth=0.6, zorder=1.5)[0] for first, *_ in groups[named:]]:
        entries.append((rest[0], f"{sum(map(len, groups[named:])):,} others"))
    return entries


def _coinciding(lines: Sequence[Curve]) -> list[list[Curve]]:
    groups: dict[tuple[str, ...], list[Curve]] = {}
    for curve in lines:
        groups.setdefault(tuple(f"{value:.9g}" for value in (*curve.x, *curve.y)), []).append(curve)
    return [sorted(group, key=lambda curve: curve.look) for group in groups.values()]


def _styled(groups: Sequence[list[Curve]]) -> list[tuple[int, list[Curve]]]:
    """Each group after the number of its style: its own where it can have that, and otherwise a spare one."""
    own = {group[0].look: group for group in reversed(groups) if group[0].look < MOST_SERIES}
    spare = (index for index in range(MOST_SERIES) if index not in own)
    others = {next(spare): group for group in groups if own.get(group[0].look) is not group}
    return sorted((own | others).items())


def _together(labels: Sequence[str]) -> str:
    joined = ", ".join(labels)
    return joined if len(labels) == 1 or len(joined) <= 20 else f"{labels[0]} and {len(labels) - 1} more"


def draw_estimates(ax: Axes, rows: Sequence[Sequence[float]], runs: int) -> Entry:
    """Draw (x, estimate, lower, upper) as error bars, or as a band if there are many."""
    x, values, lower, upper = zip(*rows, strict=True)
    text = f"estimate from {runs:,} runs, with 95% confidence interval"
    if len(rows) > 30:
        band = ax.fill_between(x, lower, upper, color=RED, alpha=0.25, linewidth=0)
        return (band, ax.plot(x, values, "--", color=RED, linewidth=1, label="simulated")[0]), text
    errors = [[value - low for _, value, low, _ in rows], [high - value for _, value, _, high in rows]]
    look: dict[str, Any] = {"color": RED, "markerfacecolor": "white", "markersize": 2.8, "markeredgewidth": 0.7}
    return ax.errorbar(x, values, errors, fmt="s", elinewidth=0.7, capsize=1.5, label="simulated", **look), text
