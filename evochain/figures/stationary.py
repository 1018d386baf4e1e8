"""The stationary law q_beta of a family with rare transitions, against beta."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evochain.figures.arguments import listed
from evochain.figures.canvas import finished, prepared
from evochain.figures.families import beta_label, beta_notes, by_fitness, first_beta, ga_of, read_betas, require_family
from evochain.figures.lettering import names
from evochain.figures.scales import logarithmic, probability_decades, whole_decades
from evochain.figures.series import GREY, MOST_SERIES, Curve, curves
from markov.domains import Wide
from markov.ga import GeneticAlgorithm
from markov.ga.family import GeneticFamily, MutationFamily, RareMutation
from markov.rare import Family
from markov.results.law import Law
from trees.common.containers.arrays import Floats, Mask
from trees.common.errors import AccuracyError, InputError
from trees.common.machine.progress import track
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.common.wording.values import Number
from trees.energies import RELATIVE, Energies

MOST_CURVES = 256
_LEVELS = 6
_CHEAP_STATES = 300
_MOST_DOUBLINGS = 10
_CLOSE = 0.02
"""By default the curves end within about this share of the largest energy from their limits."""

_BETA = say("$beta$")
_LOG_MASS = say("$log10 q$")


def convergence(
    family: Family,
    betas: Iterable[Number] | None = None,
    states: Iterable[State] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """-log q_beta(x)/beta against beta, closing on W(x) - W_min.

    Args:
        family: A `RareChain` or `RareRates`, such as the family of a GA.
        betas: Two or more values of beta; by default a range in which the curves come close to their limits.
        states: The states to show; by default one of each recurrent class, such as the conventions of a game or the
            uniform populations of a GA, and a few at other energies.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import RareChain
    >>> family = RareChain({("a", "b"): 2, ("b", "a"): 1})
    >>> state, beta, _, rate, energy = figures.data(convergence(family, [1, 50], ax=figures.column())).rows[-1]
    >>> state, beta, round(rate, 6), energy
    ('b', 50.0, 1.0, Fraction(1, 1))
    """
    energies = require_family(family, "convergence").energies()
    chosen = _spread(family, energies) if states is None else _given(states, energies)
    if transient := [state for state in chosen if energies.cost(state) == math.inf]:
        raise InputError(f"{listing(transient)} has no stationary mass at any beta")
    limits = np.array([float(energies.relative_cost(state)) for state in chosen])
    grid = _closing_betas(family, chosen, limits) if betas is None else read_betas(betas)
    if not grid[0]:
        raise InputError("-log q/beta needs every beta to be positive")
    logs = np.array([[law.log10[state] for state in chosen] for law in _laws(family, grid)]).T
    rates = -logs * math.log(10) / grid

    ax = _against_beta(ax, family, grid, r"$-\log\,q_{0}(x)\,/\,{0}$")
    entries = curves(ax, _curves(family, chosen, grid, rates, given=states is not None))
    rule: dict[str, Any] = {"color": GREY, "linewidth": 0.5, "marker": "<", "markersize": 3, "markevery": [1]}
    for limit in np.unique(limits):
        ax.axhline(limit, zorder=1, clip_on=False, **rule)
    entries.append((Line2D([], [], **rule), r"$W(x) - W_{\min}$"))

    rows = [
        (state, beta, log, rate, energies.relative[state])
        for state, *values in zip(chosen, logs.tolist(), rates.tolist(), strict=True)
        for beta, log, rate in zip(grid.tolist(), *values, strict=True)
    ]
    columns = ("state", _BETA, _LOG_MASS, say("$-log q/beta$"), RELATIVE)
    notes = [*_notes(family), f"{len(chosen):,} of the {len(family.states):,} states are shown."]
    title = say("$-log q(x)/beta$ closes on $W(x) - W_min$ as $beta$ grows")
    return finished(ax, Table(title, columns, rows, notes), entries)


def masses(
    family: Family,
    betas: Iterable[Number] | None = None,
    states: Iterable[State] | None = None,
    *,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The stationary mass of each of some states against beta.

    One more curve holds the mass of all other states.

    Args:
        family: A `RareChain` or `RareRates`, such as the family of a GA.
        betas: Two or more values of beta; by default a range in which the masses move and settle.
        states: The states to show; by default those of least W, or the uniform populations of a GA without elitism.
        log: Whether the vertical scale is logarithmic.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov import RareChain
    >>> family = RareChain({("a", "b"): 2, ("b", "a"): 1})
    >>> figures.data(masses(family, [0, 1], ax=figures.column())).rows[0][:3]
    ('a', 0.0, 0.5)
    """
    energies = require_family(family, "masses").energies()
    uniform = states is None and _generational(family) is not None
    chosen = _candidates(family, energies) if states is None else _given(states, energies)
    if states is None and not uniform:
        chosen = chosen[: MOST_SERIES - 1]
    grid = _settling_betas(family, chosen, energies, log) if betas is None else read_betas(betas)
    others = np.ones(len(family.states), dtype=bool)
    others[[family.states.position(state) for state in chosen]] = False
    rest = ["mixed populations" if uniform else "all other states"] if others.any() else []
    by_beta = []
    for law in _laws(family, grid):
        shown = [law.log10[state] for state in chosen]
        if rest:
            shown.append(_log_mass(law, others))
        by_beta.append(shown)
    logs = np.array(by_beta).T

    ax = _against_beta(ax, family, grid, r"stationary mass $q_{0}(x)$")
    with np.errstate(under="ignore"):
        heights = logs if log else 10**logs
    lines = _curves(family, chosen, grid, heights[: len(chosen)], given=states is not None)
    if rest:
        lines.insert(2, Curve(rest[0], grid, heights[-1], MOST_SERIES - 1))  # Early enough to keep its name.
    entries = curves(ax, lines)
    if log:
        probability_decades(ax, whole_decades(logs[np.isfinite(logs)].min()))
    else:
        ax.set_ylim(-0.03, 1.03)

    rows = [
        (state, beta, _power(value), value)
        for state, values in zip([*chosen, *rest], logs.tolist(), strict=True)
        for beta, value in zip(grid.tolist(), values, strict=True)
    ]
    title = say("The stationary mass of each {} against $beta$", "uniform population" if uniform else "state shown")
    notes = _notes(family)
    if any(row[2] is None for row in rows):
        notes.append(say("$q$ is left empty where a float cannot hold it."))
    return finished(ax, Table(title, ("state", _BETA, say("$q$"), _LOG_MASS), rows, notes), entries)


def _notes(family: Family) -> list[str]:
    return ["The stationary laws are floats, accurate in every entry.", *beta_notes(family)]


def _power(log10: float) -> float | None:
    return None if -math.inf < log10 < -307 else 10**log10


def _log_mass(law: Law, chosen: Mask) -> float:
    return min(float(Wide.of(law.stored)[chosen].sum().log10()), 0.0)


def _generational(family: Family) -> GeneticAlgorithm | None:
    """The family's GA, if its offspring replace all parents. Otherwise its uniform populations may have no mass."""
    ga = ga_of(family)
    return ga if ga and ga.scheme.replacement is None else None


def _candidates(family: Family, energies: Energies) -> list[State]:
    """The states worth showing, from the lowest energy up; a GA's first optimum comes no later than second."""
    ga = _generational(family)
    if ga is None:
        if not energies.stable:
            raise InputError("the stationary law is not unique, since the family has several closed classes")
        return sorted((x for x in family.states if energies.cost(x) != math.inf), key=energies.cost)
    lowest, *others = sorted(map(ga.uniform, ga.genotypes), key=energies.cost)
    return [lowest, *sorted(others, key=lambda state: state != ga.uniform(ga.optima[0]))]


def _spread(family: Family, energies: Energies) -> list[State]:
    """The lowest conventions or the first two states, and one at each of several other energies."""
    states = _candidates(family, energies)
    if len(states) <= _LEVELS:
        return states
    first = _conventions(family, states)[:_LEVELS]
    first = first if len(first) > 1 else states[:2]
    levels: dict[float, State] = {}
    for state in states:
        levels.setdefault(float(energies.relative_cost(state)), state)
    others = [state for state in levels.values() if state not in first]
    places = np.linspace(0, len(others) - 1, min(_LEVELS - len(first), len(others))).round().astype(int)
    return [*first, *(others[place] for place in places)]


def _conventions(family: Family, states: list[State]) -> list[State]:
    """The first of `states` in each recurrent class. A GA has too many costs to look for them."""
    if ga_of(family):
        return []
    try:
        home = {state: members for members in family.resistances().classes for state in members}
    except AccuracyError:  # Rounding hides which moves cost nothing.
        return []
    firsts: dict[frozenset[State], State] = {}
    for state in filter(home.__contains__, states):
        firsts.setdefault(home[state], state)
    return list(firsts.values())


def _given(states: Iterable[State], energies: Energies) -> list[State]:
    known = energies.states
    return list(dict.fromkeys(known[known.position(state)] for state in listed(states, "states", MOST_CURVES)))


def _curves(family: Family, states: Sequence[State], betas: Floats, heights: Floats, given: bool) -> list[Curve]:
    """A style follows the state and not its energy, so that two figures which say the opposite do not look alike.

    A uniform population is written (i), as in Suzuki's paper.
    """
    ga = ga_of(family)
    if given:
        order = states
    elif ga and _generational(family):
        order = list(map(ga.uniform, by_fitness(ga)))
    else:
        order = sorted(states, key=family.states.position)
    labels = names(state[:1] if ga and isinstance(state, tuple) and len(set(state)) == 1 else state for state in states)
    return [Curve(label, betas, y, order.index(x)) for label, x, y in zip(labels, states, heights, strict=True)]


def _closing_betas(family: Family, states: Sequence[State], limits: Floats) -> Floats:
    """A curve is about |log c|/beta from its limit, where c is the prefactor. One solve at a large beta tells c."""
    scale = limits.max() or 1.0
    beta = max(float(100 / scale), first_beta(family))
    law = family.at(beta).stationary()
    logs = np.array([law.log10[state] for state in states]) * math.log(10)
    last = max(np.abs(logs + beta * limits).max(), 1) / (_CLOSE * scale)
    first = max(last / 30, first_beta(family))
    return _grid(family, first, max(last, 3 * first))


def _settling_betas(family: Family, states: Sequence[State], energies: Energies, log: bool) -> Floats:
    """From where the masses begin to move to where the smallest has done its work."""
    gaps = [float(energies.relative_cost(state)) for state in states]
    gaps = [gap for gap in gaps if 0 < gap < math.inf]
    if isinstance(family, RareMutation):  # The cost of one flip.
        gaps.append(float(family.lam) if isinstance(family, GeneticFamily) else 1.0)
    last = max(15 / min(gaps, default=1), 3 * first_beta(family))
    if len(family.states) <= _CHEAP_STATES:  # Extreme prefactors delay the limit.
        limit = np.asarray(family.limit(), dtype=float)
        for _ in range(_MOST_DOUBLINGS):
            if np.abs(np.asarray(family.at(last).stationary(), dtype=float) - limit).max() < _CLOSE / 4:
                break
            last *= 2
    first = max(0.3 / max(gaps, default=1), first_beta(family))
    # A GA's masses move from the start, and its solves are the dearest.
    return _grid(family, first if log or ga_of(family) else _end_of_calm(family, states, first, last / 20), last)


def _end_of_calm(family: Family, states: Sequence[State], first: float, most: float) -> float:
    """The last doubling of `first`, up to `most`, at which the masses of `states` have not visibly changed."""

    def masses_at(beta: float) -> Floats:
        return np.asarray(family.at(beta).stationary(), dtype=float)[list(map(family.states.position, states))]

    start = masses_at(first)
    while 2 * first <= most and np.abs(masses_at(2 * first) - start).sum() < _CLOSE / 4:
        first *= 2
    return first


def _grid(family: Family, first: float, last: float) -> Floats:
    """Fewer points for a larger family, since each is a solve."""
    count = len(family.states)
    if count <= _CHEAP_STATES:
        return np.geomspace(first, last, 49)
    return np.geomspace(first, last, 25 if count <= 2000 else 13)


def _laws(family: Family, betas: Floats) -> Iterable[Law]:
    return (family.at(beta).stationary() for beta in track(betas.tolist(), "Stationary laws"))


def _against_beta(ax: Axes | None, family: Family, betas: Floats, ylabel: str) -> Axes:
    """`ylabel` has {0} for the family's parameter."""
    ax = prepared(ax, beta_label(family), ylabel.format("t" if isinstance(family, MutationFamily) else r"\beta"))
    if betas[0] and betas[-1] >= 20 * betas[0]:
        logarithmic(ax, "x", betas[0] / 1.05, betas[-1] * 1.12)
    return ax
