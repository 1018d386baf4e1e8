"""Whether the cross-entropy method samples an optimum by the time t."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes

from evochain.figures.arguments import require
from evochain.figures.canvas import Entry, finished, prepared
from evochain.figures.lettering import equation, scientific
from evochain.figures.scales import probability_scale, round_ticks
from evochain.figures.series import draw_estimates, style
from markov.ce import CrossEntropy
from markov.ce.certified import Interval
from markov.ce.certified.limits import reach_within
from markov.ce.model.definition import most_outcomes
from markov.ce.results import CDF
from trees.common.errors import TooLargeError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Value
from trees.numbers.scalars import as_integer

# Work is counted, not timed, so that a figure is the same on every machine.
_EXACT_WORK = 300_000
_SIMULATED_ENTRIES = 2 * 10**8
_LIMIT_WORK = 3.0
_WIDTH = Fraction(1, 10**5)
_NEARLY_SURE = Fraction(999, 1000)
_NOISE = 0.002
"""Once the computed values are this close to the limit, estimates would add only scatter, and may seem to fall."""


def hitting_cdf(
    ce: CrossEntropy, horizon: int | None = None, *, runs: int | None = None, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """P(tau <= t) for t = 0..horizon, under the proven interval for P(tau < inf) if the rate is constant.

    The first values are computed, as far as that is quick. The others are estimated from simulated runs.

    Args:
        ce: The model.
        horizon: The last step t; by default one by which the curve has settled.
        runs: How many runs are simulated; by default as many as are quick, up to 20,000.
        seed: The seed of the simulation.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov.ce import OneMax
    >>> ce = CrossEntropy(OneMax(1), samples=2, elite=1, smoothing="1/2")
    >>> figures.data(hitting_cdf(ce, 1, ax=figures.column())).rows[0]
    (0, 0.75, None, None, 'computed')
    """
    rho = require(ce, CrossEntropy, "hitting_cdf").schedule.constant
    usual = 30 if rho is None else math.ceil(min(5 / max(float(rho), 0.01), 100))
    settled = ce.schedule.within(max(usual, 8) + min(ce.length, 100))
    last = settled if horizon is None else as_integer(horizon, "the horizon", 0)
    known, (limit, remarks) = _computed(ce, last), _limit(ce)
    if horizon is None and len(known) > 1 and limit is not None and float(limit.upper) - known[-1] < _NOISE:
        last = len(known) - 1
    rows: list[Sequence[Any]] = [(t, value, None, None, "computed") for t, value in enumerate(known)]
    notes = ["Computed values are floats, accurate in every entry."] if known else []
    if len(known) <= last:
        affordable = _SIMULATED_ENTRIES // (ce.length * len(ce.alphabet) * ce.samples * (last + 1))
        simulation = ce.simulate(last, min(max(affordable, 50), 20_000) if runs is None else runs, seed, paths=0)
        rows += [(t, *simulation.hitting_cdf[t].cells(), "simulated") for t in range(len(known), last + 1)]
        notes += simulation.notes

    ax = prepared(ax, "step $t$", r"$P(\tau \leq t)$")
    round_ticks(ax.xaxis)
    entries: list[Entry] = []
    if known:
        look = style(0, markevery=max(len(known) // 25, 1))
        entries.append((ax.plot(range(len(known)), list(map(float, known)), label="computed", **look)[0], "computed"))
    if estimates := rows[len(known) :]:
        entries.append(draw_estimates(ax, [row[:4] for row in estimates], simulation.runs))
    if limit is not None:
        entries.append(_draw_limit(ax, limit))
        rows.append((math.inf, None, *limit.cells()[:2], "proven"))
    probability_scale(ax)
    title = say("The probability that an optimum has been sampled by step $t$")
    return finished(ax, Table(title, (say("$t$"), CDF, "lower", "upper", "method"), rows, [*notes, *remarks]), entries)


def _computed(ce: CrossEntropy, horizon: int) -> Sequence[Value]:
    """P(tau <= t) for as long as the densities, which multiply by the number of elites in each step, stay few."""
    if not ce.problem.is_small():
        return []
    solutions, elites = len(ce.solutions), most_outcomes(ce)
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
    with suppress(TooLargeError):
        if ce.margin or ce.schedule.constant == 1:
            return ce.reach_probability(), ["The limit is exact."]
        limit = reach_within(ce, _WIDTH, _LIMIT_WORK)
        if limit.width < 1:
            return limit, ["The limit is a proven interval."]
    return None, ["No limit is drawn, since the model is too large for a proven one."]


def _draw_limit(ax: Axes, limit: Interval) -> Entry:
    band = ax.axhspan(float(limit.lower), float(limit.upper), color="black", alpha=0.12, linewidth=0)
    for end in (limit.lower, limit.upper):
        line = ax.axhline(float(end), color="black", linewidth=0.6, zorder=1, label="limit")
    if not limit.width:
        return line, equation(r"P(\tau < \infty)", limit.lower)
    if limit.lower > _NEARLY_SURE:  # Its nines would not fit the legend.
        lower, upper = map(scientific, limit.complement().rounded(2))
        return (band, line), rf"limit: $P(\tau = \infty) \in [{lower},{upper}]$, proven"
    lower, upper = map(scientific, limit.rounded(5))
    return (band, line), rf"$P(\tau < \infty) \in [{lower},{upper}]$, proven"
