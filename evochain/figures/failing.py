"""Theorem 2 at finite L: the probability that LeadingOnes is not solved within L steps."""

from collections.abc import Iterable
from fractions import Fraction

from matplotlib.axes import Axes

from evochain.figures.canvas import Entry, finished, prepared
from evochain.figures.series import decades, decimal_logarithm, listed, logarithmic, style, whole_decades
from markov.ce.theorems import RuntimeTable, check_theorem2
from markov.ce.theorems.failure import FAILURE
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number

LENGTHS = (5, 10, 20, 30, 50, 100, 150, 200, 300, 400, 500, 700, 850, 1000)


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
    chosen = LENGTHS if lengths is None else listed(lengths, "lengths", 1000)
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
    bottom = whole_decades(1.04 * decimal_logarithm(min([*ours.values(), *papers.values()])))
    ax.set_ylim(bottom, -0.04 * bottom)
    decades(ax.yaxis)
    table = found.tables()[1]
    title = say("Theorem 2 at $rho = {}$: upper bounds on {}, at its own $N$ and $N_b$", found.rho, FAILURE)
    return finished(ax, Table(title, table.columns, table.rows, [*found.summary(), *table.notes]), entries)


def _curve(ax: Axes, index: int, bounds: dict[int, Fraction], label: str) -> Entry:
    heights = list(map(decimal_logarithm, bounds.values()))
    return ax.plot(list(bounds), heights, label=label, **style(index))[0], label
