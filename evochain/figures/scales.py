"""The scales and ticks of an axis. Numbers may lie far outside the float range."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from evochain.figures.lettering import scientific
from markov.domains import Wide
from trees.common.containers.arrays import Floats, objects
from trees.common.wording.values import Value


def round_ticks(axis: Axis, most: int = 6, whole: bool = True) -> None:
    """Put a few ticks at round numbers."""
    axis.set_major_locator(MaxNLocator(most, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1))


def decades(axis: Axis) -> None:
    """Label an axis that holds decimal logarithms with the powers of ten, which may lie far outside the float range."""
    round_ticks(axis)
    axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{round(power)}}}$" if round(power) else "$1$"))


def decimal_logs(values: Iterable[Value | int]) -> Floats:
    """log10 of numbers of any size, with -inf for 0."""
    return Wide.of(objects(list(values))).log10()


def whole_decades(least: float) -> float:
    """The lower end of an axis of log10 probabilities that holds `least` and at least one decade."""
    return min(math.floor(least), -1)


def probability_decades(ax: Axes, bottom: float) -> None:
    """A vertical axis of log10 probabilities, from `bottom` to just above the probability 1."""
    ax.set_ylim(bottom, -0.04 * bottom)
    decades(ax.yaxis)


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
    logs = decimal_logs(abs(value) for value in values)
    top = logs.max()
    if top == -math.inf or -4 <= top < 6:
        return np.array([float(value) for value in values]), 0
    power = math.floor(top)
    return np.array([-1 if value < 0 else 1 for value in values]) * 10 ** (logs - power), power


def probability_scale(ax: Axes) -> None:
    """At least a hundredth of [0, 1], so that the ticks are plain decimals, and nothing beyond it."""
    low, high = ax.dataLim.intervaly
    span = max(high - low, min(0.01, high)) or 1
    ax.set_ylim(max(high - 1.06 * span, -0.04 * span), max(high, span) + 0.06 * span)
    ax.ticklabel_format(axis="y", useOffset=False, useMathText=True)
