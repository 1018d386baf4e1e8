"""The probability P(tau = inf) that the cross-entropy method never samples an optimum, beside Lemma 10a's bound."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from evochain.figures.arguments import listed, require
from evochain.figures.canvas import Entry, finished, prepared
from evochain.figures.lettering import equation
from evochain.figures.scales import decimal_logs, probability_decades, round_ticks, whole_decades
from evochain.figures.series import GREY, MOST_SERIES, style
from markov.ce import CrossEntropy
from markov.ce.certified import Interval
from markov.ce.certified.limits import reach_within
from markov.ce.model.schedules import as_schedule
from markov.ce.theorems import MissTable
from markov.ce.theorems.trend import Miss, miss
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.progress import track
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Notation, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value

# Work is counted, not timed, so that a figure is the same on every machine.
_WORK = 0.4
_WIDTH = Fraction(1, 10**5)
_NARROW = 0.04
"""An interval is narrow if it takes up less than this share of the height."""
_RATES = {"rho": ("1/5", "7/20", "1/2", "7/10", "9/10"), "N": ("1/4", "1/2", "3/4")}
_MULTIPLES = {"rho": (1, 2, 4), "N": (1, 2, 3, 4, 6)}
_BOUND: dict[str, Any] = {"linewidth": 0.5, "markerfacecolor": "white", "markeredgewidth": 0.6, "zorder": 2}


def miss_probability(
    ce: CrossEntropy | MissTable,
    samples: Iterable[int] | None = None,
    rates: Iterable[Number] | None = None,
    *,
    against: str = "rho",
    ax: Axes | None = None,
) -> Axes:
    """Proven intervals for P(tau = inf), with Lemma 10a's upper bound beside each.

    Args:
        ce: A model, whose own N and rate are replaced, or the `MissTable` of `miss_probabilities`.
        samples: The sample sizes N; by default a few multiples of the model's.
        rates: The constant smoothing rates, each below 1; by default a few usual ones.
        against: "rho" or "N", for the horizontal axis. Each value of the other gets a curve.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov.ce import OneMax
    >>> ce = CrossEntropy(OneMax(1), samples=2, elite=1, smoothing="1/2")
    >>> len(figures.data(miss_probability(ce, [2], ["1/2", "9/10"], ax=figures.column())).rows)
    2
    """
    if against not in ("rho", "N"):
        raise InputError(f"against must be 'rho' or 'N', not {quote(against)}")
    found = ce.rows if isinstance(ce, MissTable) else _misses(ce, samples, rates, against)
    if not found or not all(row.probability.upper for row in found):
        raise InputError("there is no miss probability to draw: with a margin an optimum is sampled surely")
    series: dict[Value, dict[float, Miss]] = {}
    for row in found:
        if row.rho is None:
            raise InputError("the rates must be constants below 1")
        key, x = (row.samples, row.rho) if against == "rho" else (row.rho, row.samples)
        series.setdefault(key, {})[float(x)] = row
    if len(series) > MOST_SERIES:
        raise TooLargeError(f"there are {len(series)} curves, and {MOST_SERIES} can be told apart")

    ax = prepared(ax, r"smoothing rate $\rho$" if against == "rho" else "sample size $N$", r"$P(\tau = \infty)$")
    # A lower end far below every upper end runs off the figure.
    lower, upper = np.array([_log_ends(row.probability) for row in found]).T
    bottom = whole_decades(max(lower.min(), 1.5 * upper.min() - 2) * 1.02)
    step = 3.5 if (upper - lower >= -_NARROW * bottom).any() else 0  # Wide bars stand side by side.
    entries: list[Entry] = []
    for index, (key, rows) in enumerate(series.items()):
        line = _draw_misses(ax, index, dict(sorted(rows.items())), step * (index - (len(series) - 1) / 2), bottom)
        entries.append((line, equation("N" if against == "rho" else r"\rho", key)))
    ax.update_datalim([(x, 0) for rows in series.values() for x in rows])
    ax.autoscale_view()
    bar = Line2D([], [], color=GREY, linestyle="", marker="|", markersize=7, markeredgewidth=2.5, alpha=0.5)
    entries.append((bar, "proven interval"))
    if any(row.bound for row in found):
        entries.append(
            (Line2D([], [], **style(0, color=GREY, **_BOUND)), "Lemma 10a\N{RIGHT SINGLE QUOTATION MARK}s bound")
        )
    probability_decades(ax, bottom)
    round_ticks(ax.xaxis, whole=against == "N")

    table = MissTable(tuple(found)).tables()[0]
    notes = [*table.notes, "A filled marker stands at the upper end of each, and its bar goes down to the lower end."]
    title = say("{}, against {}", table.title, Notation(against))
    return finished(ax, Table(title, table.columns, table.rows, notes), entries)


def _misses(
    ce: CrossEntropy, samples: Iterable[int] | None, rates: Iterable[Number] | None, against: str
) -> list[Miss]:
    if require(ce, CrossEntropy, "miss_probability").margin:
        return []
    sizes = [ce.samples * k for k in _MULTIPLES[against]] if samples is None else listed(samples, "samples", 50)
    schedules = [as_schedule(rate) for rate in listed(_RATES[against] if rates is None else rates, "rates", 50)]
    if any(schedule.constant in (None, 1) for schedule in schedules):
        raise InputError("the rates must be constants below 1")
    models = [ce.replace(samples=size, smoothing=schedule) for schedule in schedules for size in sizes]
    return [miss(each, reach_within(each, _WIDTH, _WORK)) for each in track(models, "Limits")]


def _draw_misses(ax: Axes, index: int, rows: dict[float, Miss], shift: float, bottom: float) -> Line2D:
    """A curve joins narrow intervals only: the upper ends of wide ones need not follow the true value."""
    x, look = list(rows), style(index)
    aside = offset_copy(ax.transData, ax.figure.figure, x=shift, units="points")
    lower, upper = np.array([_log_ends(row.probability) for row in rows.values()]).T
    ax.vlines(x, np.maximum(lower, bottom), upper, color=look["color"], linewidth=2, alpha=0.5, transform=aside)
    ax.plot(x, upper, label="upper end", transform=aside, **style(index, linestyle=""))
    bounds = {place: _log_ends(row.bound)[1] for place, row in rows.items() if row.bound}
    ax.plot(list(bounds), list(bounds.values()), label="bound", **look | _BOUND)
    return ax.plot(x, np.where(upper - lower < -_NARROW * bottom, upper, np.nan), transform=aside, **look)[0]


def _log_ends(interval: Interval) -> Floats:
    return decimal_logs([interval.lower, interval.upper])
