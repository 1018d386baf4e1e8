"""An EA's mean runtime against its mutation rate."""

import math

import numpy as np
from matplotlib.axes import Axes

from evochain.figures.arguments import require
from evochain.figures.canvas import finished, prepared
from evochain.figures.lettering import equation
from evochain.figures.scales import decades, decimal_logs, logarithmic
from evochain.figures.series import style
from markov.ea.results import OptimalRate
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say

_DECADES = 2


def runtime_by_rate(best: OptimalRate, *, ax: Axes | None = None) -> Axes:
    """The mean runtime at the rates that come within a hundred times the least, with the best rate marked.

    Args:
        best: What `EA.optimal_rate` gives.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov.ea import EA, OneMax
    >>> figures.data(runtime_by_rate(EA(OneMax(1)).optimal_rate(), ax=figures.column())).rows[-1]
    (1.0, 0.5)
    """
    best = require(best, OptimalRate, "runtime_by_rate")
    means = {**best.scan, best.rate: best.runtime.mean}
    rows = [(rate, means[rate]) for rate in sorted(means) if means[rate] != math.inf]
    rates, logs = np.array([rate for rate, _ in rows]), decimal_logs(mean for _, mean in rows)
    near = np.flatnonzero(logs <= logs.min() + _DECADES)
    shown = slice(max(near[0] - 1, 0), near[-1] + 2)

    ax = prepared(ax, "mutation rate $p$", f"mean {best.runtime.unit}")
    ax.plot(rates[shown], logs[shown], label="mean", **style(0, markersize=2.2))
    (mark,) = ax.plot(
        best.rate, logs[rates == best.rate], label="best", clip_on=False, **style(1, linestyle="", zorder=4)
    )
    logarithmic(ax, "x", rates[shown][0], rates[shown][-1])
    ax.set_ylim(math.floor(logs.min()), math.ceil(logs[near].max()))
    decades(ax.yaxis)
    label = ("optimal, " if best.proven else "best found, ") + equation("p", best.rate)
    columns = "rate", f"mean {best.runtime.unit}"
    table = Table(say("The mean runtime against the mutation rate $p$"), columns, rows, best.runtime.notes)
    return finished(ax, table, [(mark, label)])
