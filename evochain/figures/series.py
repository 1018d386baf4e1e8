"""Curves that can be told apart without colour, and the scales that they are drawn on."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from evochain.figures.canvas import Entry
from evochain.figures.lettering import scientific
from markov.domains import Wide
from trees.common.containers.arrays import Floats, objects
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Value

T = TypeVar("T")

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


def round_ticks(axis: Axis, most: int = 6, whole: bool = True) -> None:
    """Put a few ticks at round numbers."""
    axis.set_major_locator(MaxNLocator(most, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1))


def decades(axis: Axis) -> None:
    """Label an axis that holds decimal logarithms with the powers of ten, which may lie far outside the float range."""
    round_ticks(axis)
    axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{round(power)}}}$" if round(power) else "$1$"))


def decimal_logarithm(value: Fraction) -> float:
    """log10 of a probability that may lie far below the float range."""
    return math.log10(value.numerator) - math.log10(value.denominator) if value > 0 else -math.inf


def whole_decades(least: float) -> float:
    """The lower end of an axis of log10 probabilities that holds `least` and at least one decade."""
    return min(math.floor(least), -1)


def logarithmic(ax: Axes, which: str, low: float, high: float) -> None:
    """Make the "x" or the "y" axis logarithmic, with plain numbers where it spans few decades."""
    ax.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    axis, span = getattr(ax, f"{which}axis"), np.log10(high) - np.log10(low)
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 2.5 else (1,), numticks=7))
    plain_ticks(axis)


def plain_ticks(axis: Axis) -> None:
    """Write each major tick in full, with no factor or offset at the end of the axis."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"${scientific(f'{value:.4g}')}$"))
    axis.set_minor_formatter(NullFormatter())


def in_plain_range(values: Sequence[Value | int]) -> tuple[Floats, int]:
    """Finite numbers of any size as floats in units of 10^k, and k, which is 0 unless they are large or small."""
    logs = Wide.of(objects([abs(value) for value in values])).log10()
    top = logs.max()
    if top == -math.inf or -4 <= top < 6:
        return np.array([float(value) for value in values]), 0
    power = math.floor(top)
    return np.array([-1 if value < 0 else 1 for value in values]) * 10 ** (logs - power), power


def listed(values: Iterable[T], what: str, most: int) -> list[T]:
    """A user's list of 1 to `most` things."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {quote(values)}")
    items = list(islice(values, most + 1))
    if not 1 <= len(items) <= most:
        raise InputError(f"a figure takes 1 to {most:,} {what}")
    return items


def require(value: object, kind: type[T], figure: str) -> T:
    """`value`, if it is of the `kind` that the figure shows."""
    if not isinstance(value, kind):
        raise InputError(f"{figure} takes a {kind.__name__}, not a {type(value).__name__}")
    return value
