"""Whether the cross-entropy method samples an optimum: by the time t, and ever."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from evochain.figures.canvas import Entry, finished, prepared
from evochain.figures.lettering import number, scientific
from evochain.figures.series import GREY, MOST_SERIES, RED, decades, listed, require, style, whole_decades
from markov.ce import CrossEntropy
from markov.ce.certified import Interval
from markov.ce.certified.effort import SECOND
from markov.ce.certified.limits import reach_within
from markov.ce.results import CDF
from markov.ce.schedules import as_schedule
from markov.ce.theorems import MissTable
from markov.ce.theorems.trend import Miss, miss, varied
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import as_integer
from trees.common.progress import track
from trees.common.tables import Label, Table

# Work is counted, not timed, so that a figure is the same on every machine.
_EXACT_WORK = 300_000
_SIMULATED_ENTRIES = 2 * 10**8
_LIMIT_WORK, _MISS_WORK = 3 * SECOND, 0.4 * SECOND
_WIDTH = Fraction(1, 10**5)
_RATES = {"rho": ("1/5", "7/20", "1/2", "7/10", "9/10"), "N": ("1/4", "1/2", "3/4")}
_MULTIPLES = {"rho": (1, 2, 4), "N": (1, 2, 3, 4, 6)}


def hitting_cdf(
    ce: CrossEntropy, horizon: int | None = None, *, runs: int | None = None, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """P(tau <= t) for t = 0..horizon, under the proven interval for P(tau < inf) if the rate is constant.

    The first values are computed, as far as that is quick. The others are estimated from `runs` simulated runs.
    """
    rho = require(ce, CrossEntropy, "hitting_cdf").schedule.constant
    usual = 30 if rho is None else math.ceil(min(5 / max(float(rho), 0.01), 100))
    last = max(usual, min(ce.length, 100), 10) if horizon is None else as_integer(horizon, "the horizon", 0)
    known = _computed(ce, last)
    rows: list[Any] = [(t, value, None, None, "computed") for t, value in enumerate(known)]
    notes = ["Computed values are floats, accurate in every entry."] * bool(known)
    if len(known) <= last:
        affordable = _SIMULATED_ENTRIES // (ce.length * len(ce.alphabet) * ce.samples * (last + 1))
        simulation = ce.simulate(last, min(max(affordable, 50), 20_000) if runs is None else runs, seed, paths=0)
        rows += [(t, *simulation.hitting_cdf[t].cells(), "simulated") for t in range(len(known), last + 1)]
        notes += simulation.notes
    limit, remarks = _limit(ce)

    ax = prepared(ax, "step $t$", r"$P(\tau \leq t)$")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    entries: list[Entry] = []
    if known:
        look = style(0) | {"markevery": max(len(known) // 25, 1)}
        entries.append((ax.plot(range(len(known)), list(map(float, known)), label="computed", **look)[0], "computed"))
    if estimates := rows[len(known) :]:
        entries.append(draw_estimates(ax, [row[:4] for row in estimates], simulation.runs))
    if limit is not None:
        entries.append(_draw_limit(ax, limit))
        rows.append((math.inf, None, *limit.cells()[:2], "proven"))
    probability_scale(ax)
    title = "The probability that an optimum has been sampled by step t"
    return finished(ax, Table(title, ("t", CDF, "lower", "upper", "method"), rows, [*notes, *remarks]), entries)


def _computed(ce: CrossEntropy, horizon: int) -> Sequence[Any]:
    """P(tau <= t) for as long as the densities, which multiply by the number of elites in each step, stay few."""
    if not ce.problem.is_small():
        return []
    solutions = len(ce.solutions)
    elites = math.comb(solutions + ce.elite - 1, min(ce.elite, solutions - 1))
    if not ce.weighted:
        elites = min(elites, (ce.elite + 1) ** (ce.length * (len(ce.alphabet) - 1)))
    if ce.schedule.constant == 1 and not ce.margin and elites**2 * horizon <= _EXACT_WORK:
        steps = horizon
    else:
        steps = min(horizon, int(math.log(_EXACT_WORK / solutions) / math.log(max(elites, 2))))
    try:
        return list(ce.hitting_cdf(steps, floats=True))
    except TooLargeError:
        return []


def _limit(ce: CrossEntropy) -> tuple[Interval | None, Sequence[str]]:
    """P(tau < inf), or the reason why there is no interval."""
    if ce.schedule.constant is None and not ce.margin:
        return None, ["No limit is drawn, since a proven one needs a constant smoothing rate."]
    try:
        if ce.margin or ce.schedule.constant == 1:
            return ce.reach_probability(), ["The limit is exact."]
        return reach_within(ce, _WIDTH, _LIMIT_WORK, None, digits=False), ["The limit is a proven interval."]
    except TooLargeError as error:
        return None, [f"No limit is drawn: {error}"]


def draw_estimates(ax: Axes, rows: Sequence[Sequence[Any]], runs: int) -> Entry:
    """Draw (x, estimate, lower, upper) as error bars, or as a band if there are many."""
    x, values, lower, upper = zip(*rows, strict=True)
    text = f"estimate from {runs:,} runs, with 95% confidence interval"
    if len(rows) > 30:
        band = ax.fill_between(x, lower, upper, color=RED, alpha=0.25, linewidth=0)
        return (band, ax.plot(x, values, "--", color=RED, linewidth=1, label="simulated")[0]), text
    errors = [[value - low for _, value, low, _ in rows], [high - value for _, value, _, high in rows]]
    look: dict[str, Any] = {"color": RED, "markerfacecolor": "white", "markersize": 2.8, "markeredgewidth": 0.7}
    return ax.errorbar(x, values, errors, fmt="s", elinewidth=0.7, capsize=1.5, label="simulated", **look), text


def _draw_limit(ax: Axes, limit: Interval) -> Entry:
    band = ax.axhspan(float(limit.lower), float(limit.upper), color="black", alpha=0.12, linewidth=0)
    for end in (limit.lower, limit.upper):
        line = ax.axhline(float(end), color="black", linewidth=0.6, zorder=1, label="limit")
    if not limit.width:
        return line, rf"$P(\tau < \infty) = {number(limit.lower)}$".replace(r"= {\approx}", r"\approx ")
    lower, upper = map(scientific, limit.rounded(5))
    return (band, line), rf"$P(\tau < \infty) \in [{lower},\ {upper}]$, proven"


def probability_scale(ax: Axes) -> None:
    """At least a twentieth of [0, 1], so that the ticks are plain decimals, and nothing beyond it."""
    low, high = ax.dataLim.intervaly
    span = max(high - low, min(0.05, high)) or 1
    ax.set_ylim(max(high - 1.06 * span, -0.04 * span), max(high, span) + 0.06 * span)
    ax.ticklabel_format(axis="y", useOffset=False, useMathText=True)


def miss_probability(
    ce: CrossEntropy | MissTable,
    samples: Iterable[int] | None = None,
    rates: Iterable[Any] | None = None,
    *,
    against: str = "rho",
    ax: Axes | None = None,
) -> Axes:
    """Proven intervals for P(tau = inf) `against` "rho" or "N", a curve for each value of the other.

    Lemma 10a's upper bound stands beside each. The `MissTable` of `miss_probabilities` may stand in for the model.
    """
    if against not in _RATES:
        raise InputError(f"against must be 'rho' or 'N', not {against!r}")
    found = ce.rows if isinstance(ce, MissTable) else _misses(ce, samples, rates, against)
    if not found or not all(row.probability.upper for row in found):
        raise InputError("there is no miss probability to draw: with a margin an optimum is sampled surely")
    series: dict[Any, dict[float, Miss]] = {}
    for row in found:
        key, x = (row.samples, row.rho) if against == "rho" else (row.rho, row.samples)
        series.setdefault(key, {})[float(x)] = row
    if len(series) > MOST_SERIES:
        raise TooLargeError(f"there are {len(series)} curves, and {MOST_SERIES} can be told apart")

    ax = prepared(ax, r"smoothing rate $\rho$" if against == "rho" else "sample size $N$", r"$P(\tau = \infty)$")
    # A lower end far below every upper end runs off the figure.
    least = min(_log10(row.probability.upper) for row in found)
    bottom = whole_decades(max(min(_log10(row.probability.lower) for row in found), 1.5 * least - 2) * 1.02)
    name = "N" if against == "rho" else r"\rho"
    entries = [
        (_draw_misses(ax, index, dict(sorted(series[key].items())), bottom), f"${name} = {number(key)}$")
        for index, key in enumerate(series)
    ]
    bar = Line2D([], [], color=GREY, linestyle="", marker="|", markersize=7, markeredgewidth=2.5, alpha=0.5)
    entries.append((bar, "proven interval"))
    if any(row.bound for row in found):
        entries.append((Line2D([], [], **style(0) | _BOUND | {"color": GREY}), "Lemma 10a's bound"))
    ax.set_ylim(bottom, -0.04 * bottom)
    decades(ax.yaxis)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=against == "N", steps=[1, 2, 5, 10], min_n_ticks=1))

    table = MissTable(tuple(found)).tables()[0]
    notes = [*table.notes, "A filled marker stands at the upper end of each, and its bar goes down to the lower end."]
    return finished(ax, Table(f"{table.title}, against {against}", table.columns, table.rows, notes), entries)


_BOUND: dict[str, Any] = {"linewidth": 0.5, "markerfacecolor": "white", "markeredgewidth": 0.6, "zorder": 2}


def _misses(ce: CrossEntropy, samples: Any, rates: Any, against: str) -> list[Miss]:
    if require(ce, CrossEntropy, "miss_probability").margin:
        return []
    sizes = [ce.samples * k for k in _MULTIPLES[against]] if samples is None else listed(samples, "samples", 50)
    schedules = [as_schedule(rate) for rate in listed(_RATES[against] if rates is None else rates, "rates", 50)]
    if any(schedule.constant in (None, 1) for schedule in schedules):
        raise InputError("the rates must be constants below 1")
    models = [varied(ce, size, schedule) for schedule in schedules for size in sizes]
    return [miss(each, reach_within(each, _WIDTH, _MISS_WORK, None, digits=True)) for each in track(models, "Limits")]


def _draw_misses(ax: Axes, index: int, rows: dict[float, Miss], bottom: float) -> Line2D:
    x, look = list(rows), style(index)
    upper = [_log10(row.probability.upper) for row in rows.values()]
    lower = [max(_log10(row.probability.lower), bottom) for row in rows.values()]
    ax.vlines(x, lower, upper, color=look["color"], linewidth=2.5, alpha=0.5, zorder=1)
    ax.fill_between(x, lower, upper, color=look["color"], alpha=0.1, linewidth=0)
    bounds = {place: _log10(row.bound.upper) for place, row in rows.items() if row.bound}
    ax.plot(list(bounds), list(bounds.values()), label="bound", **look | _BOUND)
    return ax.plot(x, upper, label="upper end", **look)[0]


def _log10(value: Fraction) -> float:
    return math.log10(value.numerator) - math.log10(value.denominator) if value > 0 else -math.inf
