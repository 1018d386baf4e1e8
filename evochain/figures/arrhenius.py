"""The mean time of a rare transition against beta, beside its leading term."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from evochain.figures.canvas import finished, prepared
from evochain.figures.families import beta_label, beta_notes, first_beta, read_betas, require_family
from evochain.figures.scales import decades, decimal_logs
from evochain.figures.series import GREY, style
from markov.inputs.selection import Targets
from markov.rare import Family
from markov.results.law import Start
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number

_POINTS = 13
_GROWTH = 20
"""By default beta runs until the leading term has grown by e to this power."""


def arrhenius(
    family: Family, start: Start, targets: Targets, betas: Iterable[Number] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The mean hitting time on a logarithmic scale against beta, closing on the straight line of its leading term.

    Args:
        family: A `RareChain` or `RareRates`, such as the family of a GA.
        start: A state, or any other law that `Chain.law` takes.
        targets: A set of states, one state, a predicate or a label.
        betas: Two or more values of beta; by default a range in which the time grows by about nine decades.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import RareChain
    >>> row = figures.data(arrhenius(RareChain({(0, 1): 2}), 0, {1}, [0, 1], ax=figures.column())).rows[1]
    >>> [round(value, 6) for value in row]
    [1.0, 0.868589, 0.868589]
    """
    c, v = require_family(family, "arrhenius").hitting_times(targets).average(start)
    if v in (math.inf, -math.inf):
        raise InputError("the mean time is 0 or infinite at every beta, so there is nothing to draw")
    if betas is None:
        grid = first_beta(family) + np.linspace(0, _GROWTH / (abs(float(v)) or 2), _POINTS + 1)[1:]
    else:
        grid = read_betas(betas)
    chains = (family.at(beta) for beta in track(grid.tolist(), "Mean times"))
    means = [chain.law(start).expectation(chain.hitting_times(targets)) for chain in chains]
    logs = decimal_logs(means)
    leading = decimal_logs([c]) - grid * float(v) / math.log(10)

    ax = prepared(ax, beta_label(family), "mean time")
    (line,) = ax.plot(grid, leading, color=GREY, linewidth=0.6, label="leading term")
    (marks,) = ax.plot(grid, logs, label="mean time", **style(0, linestyle=""))
    ax.set_ylim(math.floor(min(*logs, *leading)), math.floor(max(*logs, *leading)) + 1)
    decades(ax.yaxis)
    rows = list(zip(grid.tolist(), logs.tolist(), leading.tolist(), strict=True))
    columns = say("$beta$"), "log10 mean time", "log10 leading term"
    term = say("The leading term is $c*exp(-beta*v)$ with $c = {}$ and $v = {}$. The times are floats.", c, v)
    notes = [term, *beta_notes(family)]
    table = Table(say("The mean time closes on its leading term as $beta$ grows"), columns, rows, notes)
    return finished(ax, table, [(marks, "mean time"), (line, "leading term")])
