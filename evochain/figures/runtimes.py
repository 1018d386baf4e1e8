"""What a runtime paper draws: the law of a hitting time, fixed-budget curves, and drift."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes

from evochain.figures.arguments import listed, require
from evochain.figures.canvas import finished, prepared
from evochain.figures.lettering import equation, names, verbatim
from evochain.figures.scales import in_plain_range, round_ticks
from evochain.figures.series import GREY, MOST_SERIES, Curve, curves, style
from markov.results.means import MeanCurve, Means
from markov.results.times import HittingTime
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number, Value, is_rational

_POINTS = 200
_MOST_FOLLOWED = 10**6
_MOST_NAMED = 16
# Not round, so that they are unlikely to be values at which a distribution rests.
_LEVELS = [Fraction(10 * k - 3, 401) for k in range(1, 41)]


def runtime_distribution(time: HittingTime, *, seconds: Number | None = None, ax: Axes | None = None) -> Axes:
    """P(T <= t) until 99% of the runs that ever arrive have done so, with the mean.

    Args:
        time: What `hitting_time` or a model's `runtime` gives. An exact one is drawn from floats.
        seconds: The estimated work beyond which the figure is refused; by default the usual limit.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import Chain
    >>> T = Chain([["1/2", "1/2"], [0, 1]]).hitting_time({1}, 0)
    >>> figures.data(runtime_distribution(T, ax=figures.column())).rows[2]
    (2, 0.75)
    """
    time = require(time, HittingTime, "runtime_distribution").to_float()  # type: ignore[type-abstract]
    reach = Fraction(float(time.probability))
    if not reach:
        raise InputError("the targets are never reached, or too rarely to draw")
    (last,) = time.quantiles([_LEVELS[-1] * reach], seconds)
    rows: list[tuple[int | Value, Value]]
    if isinstance(last, int) and last <= _MOST_FOLLOWED:
        stride = 2 ** (last // _POINTS).bit_length()  # From one time to the next is then one square of the matrix.
        cdf = time.cdf(range(0, last + stride + 1, stride))
        rows = [(t, chance) for t, chance in cdf.tables()[0].rows]
    else:
        levels = [level * reach for level in _LEVELS]
        rows = list(zip(time.quantiles(levels, seconds), map(float, levels), strict=True))
    (*x, mean), power = in_plain_range([*(t for t, _ in rows), time.conditional_mean or 0])

    ax = prepared(ax, _scaled(verbatim(time.unit), power), r"$P(T \leq t)$")
    round_ticks(ax.xaxis, whole=isinstance(last, int) and not power)
    look = style(0, marker="", drawstyle="steps-post" if isinstance(last, int) and last < _POINTS else "default")
    ax.plot(x, [float(chance) for _, chance in rows], label="cdf", **look)
    line = ax.axvline(mean, color=GREY, linewidth=0.7, linestyle="--", label="mean")
    entries = [(line, equation(r"E[T \mid T < \infty]" if time.miss else "E[T]", time.conditional_mean or 0))]
    if time.miss:
        entries.append(
            (ax.axhline(float(reach), color="black", linewidth=0.6), equation(r"P(T < \infty)", float(reach)))
        )
    ax.set(xlim=(0, None), ylim=(0, 1.04 * float(reach)))
    return finished(ax, Table(time.title, (say("$t$"), say("$P(T <= t)$")), rows, time.notes), entries)


def mean_curve(curve: MeanCurve | Mapping[str, MeanCurve], *, ax: Axes | None = None) -> Axes:
    """Fixed-budget curves: the mean of a function against time.

    Args:
        curve: What `Chain.mean_curve` gives, or {label: curve} for up to eight.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import Chain
    >>> curve = Chain([[0.5, 0.5], [0, 1]]).mean_curve({0: 0, 1: 8}, 3, start=0)
    >>> figures.data(mean_curve(curve, ax=figures.column())).rows[3]
    ('', 3, 7.0)
    """
    labelled = curve if isinstance(curve, Mapping) and not isinstance(curve, Means) else {"": curve}
    chosen = listed(labelled.items(), "curves", MOST_SERIES)
    tables = {label: require(each, MeanCurve, "mean_curve").tables()[0] for label, each in chosen}
    first = next(iter(tables.values()))
    if any(table.columns[0] != first.columns[0] for table in tables.values()):
        raise InputError("the curves count time in different units")
    rows = [(label, *row) for label, table in tables.items() for row in table.rows]
    (x, x_power), (y, y_power) = (in_plain_range([row[k] for row in rows]) for k in (1, 2))
    ax = prepared(ax, _scaled(verbatim(first.columns[0]), x_power), _scaled(verbatim(first.columns[1]), y_power))
    round_ticks(ax.xaxis)
    own = [np.array([row[0] == label for row in rows]) for label in tables]
    entries = curves(ax, [Curve(name, x[own[k]], y[own[k]], k) for k, name in enumerate(names(tables))])
    notes = list(dict.fromkeys(note for table in tables.values() for note in table.notes))
    return finished(ax, Table(first.title, ("curve", *first.columns), rows, notes), entries if any(tables) else ())


def drift(means: Means, *, ax: Axes | None = None) -> Axes:
    """The drift at each state. States that are numbers stand at their values, and others in their order.

    Args:
        means: What `Chain.drift` gives.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import Chain
    >>> figures.data(drift(Chain([[1, 0], [0.25, 0.75]]).drift(lambda x: x), ax=figures.column())).rows
    [(0, 0.0), (1, 0.25)]
    """
    table = require(means, Means, "drift").tables()[0]
    numbered = all(is_rational(state) or isinstance(state, float) for state in means.states)
    places: Sequence[Value | int] = [row[0] for row in table.rows] if numbered else range(len(means))
    (x, x_power), (y, y_power) = in_plain_range(places), in_plain_range(list(means.values()))
    named = numbered or len(means) <= _MOST_NAMED
    ax = prepared(ax, _scaled("state" if named else "position of the state", x_power), _scaled("drift", y_power))
    round_ticks(ax.xaxis, whole=all(math.floor(place) == place for place in x))
    if named and not numbered:
        ax.set_xticks(x, names(means.states, 12), rotation=90 if len(means) > 4 else 0)
    ax.axhline(0, color=GREY, linewidth=0.5, zorder=1)
    ax.plot(x, y, label="drift", **style(0, linestyle="", markersize=3.4 if len(means) <= 50 else 1.2))
    return finished(ax, table)


def _scaled(label: str, power: int) -> str:
    return f"{label}, in units of 1e{power}" if power else label
