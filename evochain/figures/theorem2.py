"""Theorem 2 at finite L: the probability that LeadingOnes is solved within L steps, and bounds on that of failing."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from matplotlib.axes import Axes

from evochain.figures.arguments import listed
from evochain.figures.canvas import Entry, finished, prepared
from evochain.figures.scales import (
    decimal_logs,
    logarithmic,
    probability_decades,
    probability_scale,
    round_ticks,
    whole_decades,
)
from evochain.figures.series import draw_estimates, style
from markov.ce import Interval
from markov.ce.estimates import Estimate
from markov.ce.theorems import RuntimeTable, check_theorem2
from markov.ce.theorems.failure import FAILURE
from markov.ce.theorems.runtime import LENGTHS, RUNS
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number

_BOUNDED_LENGTHS = (5, 10, 20, 30, 50, 100, 150, 200, 300, 400, 500, 700, 850, 1000)


def success_rate(
    rho: Number | RuntimeTable = "1/2",
    lengths: Iterable[int] | None = None,
    *,
    runs: int = RUNS,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Theorem 2's P(tau < L) on LeadingOnes against L.

    Args:
        rho: The constant smoothing rate, or a result of `check_theorem2`.
        lengths: The values of L; by default 3 to 30.
        runs: How many runs are simulated where the probability cannot be computed.
        seed: The seed of the simulation.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> len(figures.data(success_rate("1/2", [8], runs=20, ax=figures.column())).rows)
    1
    """
    chosen = LENGTHS if lengths is None else listed(lengths, "lengths", 1000)
    found = rho if isinstance(rho, RuntimeTable) else check_theorem2(rho, chosen, runs=runs, seed=seed)
    rows = sorted(found.rows, key=lambda row: row.length)
    if not any(row.elite for row in rows):
        raise InputError(say("there is no success rate to draw. {}", found.summary()[-1]))

    ax = prepared(ax, "length $L$", r"$P(\tau < L)$")
    round_ticks(ax.xaxis)
    entries: list[Entry] = []
    estimates = [(row.length, *row.probability.cells()) for row in rows if isinstance(row.probability, Estimate)]
    exact = {
        row.length: float(row.probability)
        for row in rows
        if row.probability is not None and not isinstance(row.probability, Estimate | Interval)
    }
    proven = {row.length: float(row.probability.lower) for row in rows if isinstance(row.probability, Interval)}
    if exact:
        [line] = ax.plot(list(exact), list(exact.values()), label="exact", **style(0, linestyle=""))
        entries.append((line, "exact"))
    if estimates:
        entries.append(draw_estimates(ax, estimates, found.runs))
    if proven:
        [line] = ax.plot(list(proven), list(proven.values()), label="proven", **style(2, linestyle=""))
        entries.append((line, "proven lower bound"))
    if found.hypothesis.holds:
        entries.append((ax.axhline(1, color="black", linewidth=0.6, zorder=1), "the limit in Theorem 2"))
    probability_scale(ax)
    if empty := [row.length for row in rows if not row.elite]:
        look: dict[str, Any] = {"color": "black", "markersize": 4.5, "markeredgewidth": 0.9}
        [marks] = ax.plot(empty, [0] * len(empty), "x", clip_on=False, transform=ax.get_xaxis_transform(), **look)
        entries.append((marks, "not defined, since $N_b = 0$"))
    table = found.tables()[0]
    title = say(
        "{}: the probability of solving LeadingOnes within $L$ steps, at the theorem's own $N$ and $N_b$", table.title
    )
    return finished(ax, Table(title, table.columns, table.rows, [*found.summary(), *table.notes]), entries)


def failure_probability(
    rho: Number | RuntimeTable = "1/2", lengths: Iterable[int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A proven upper bound on P(tau >= L) against L, on logarithmic scales, beside the paper's own from (V.20).

    Args:
        rho: The constant smoothing rate, or a result of `check_theorem2`.
        lengths: The values of L; by default up to 1,000.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> figures.data(failure_probability("1/2", [400], ax=figures.column())).rows[0][:3]
    (400, 3200000, 112000)
    """
    chosen = _BOUNDED_LENGTHS if lengths is None else listed(lengths, "lengths", 1000)
    found = rho if isinstance(rho, RuntimeTable) else check_theorem2(rho, chosen, runs=None)
    rows = sorted(found.rows, key=lambda row: row.length)
    ours = {row.length: row.failure.upper for row in rows if row.failure is not None}
    papers = {row.length: row.papers_bound for row in rows if row.papers_bound is not None}
    if not ours:
        raise InputError(say("there is no failure probability to draw. {}", found.summary()[-1]))

    ax = prepared(ax, "length $L$", r"upper bound on $P(\tau \geq L)$")
    formula = {row.length: row.formula_bound for row in rows if row.formula_bound is not None}
    curves = {
        "proven by a formula": formula,
        "from the paper\N{RIGHT SINGLE QUOTATION MARK}s (V.20)": papers,
        "proven by a recursion": {length: bound for length, bound in ours.items() if bound < formula[length]},
    }
    entries = [_curve(ax, index, bounds, label) for index, (label, bounds) in enumerate(curves.items()) if bounds]
    logarithmic(ax, "x", min(ours) / 1.2, max(ours) * 1.2)
    probability_decades(ax, whole_decades(1.04 * decimal_logs([*ours.values(), *papers.values()]).min()))
    table = found.tables()[1]
    title = say("Theorem 2 at $rho = {}$: upper bounds on {}, at its own $N$ and $N_b$", found.rho, FAILURE)
    return finished(ax, Table(title, table.columns, table.rows, [*found.summary(), *table.notes]), entries)


def _curve(ax: Axes, index: int, bounds: dict[int, Fraction], label: str) -> Entry:
    return ax.plot(list(bounds), decimal_logs(bounds.values()), label=label, **style(index))[0], label
