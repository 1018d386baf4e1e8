"""Genetic drift in simulated runs of cross-entropy.

With rho < 1 and no margin a frequency never reaches 0 or 1. It is *frozen* from T on if the updates T, T + 1, ... all
move it towards one symbol alone; at rho = 1 that is when it reaches 0 or 1. A run shows this once the chance that
another symbol is ever drawn there is below `THAW`.
"""

import math

import numpy as np

from markov.ce.model.border import Border
from markov.ce.model.definition import Model
from markov.ce.model.schedules import rational_rate
from markov.ce.simulation.plan import Plan
from markov.ce.simulation.runs import THAW, Runs, begin
from markov.ce.simulation.times import SimulatedTime
from markov.problems.rationals import logarithm
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.wording.sentences import Remedy, say

_ROUNDING = 1e-12
"""A logarithm this near that of the border has reached it."""


def simulate_fixation(ce: Model, border: Border, plan: Plan) -> SimulatedTime:
    """The time until the frequencies are at the border, or frozen."""
    freezes = not border.level and ce.schedule.constant != 1
    if freezes and (ce.schedule.constant is None or ce.problem.constrained):
        cause = "with a changing rate or a feasibility, a run cannot show that a frequency is frozen for ever"
        raise InputError(say("{}: give a {} such as 1/100", cause, Remedy("border", "border")))
    runs = begin(ce, plan, densities=10 * plan.runs)
    least, most = _until_frozen(ce, runs, border, plan) if freezes else _until_there(runs, border, plan)
    return SimulatedTime(plan, least, most, border.title)


def _until_there(runs: Runs, border: Border, plan: Plan) -> tuple[Floats, Floats]:
    times, limit = np.full(plan.runs, math.inf), logarithm(border.level) + _ROUNDING
    for t in track(range(plan.steps + 1), "Simulating"):
        if t:
            runs.step(t - 1, last=False)
        searching = np.isinf(times) & np.isinf(runs.deaths)
        there = searching & border.reached((runs.logs > limit).sum(axis=2) <= 1)
        times[there] = t
        runs.active &= ~there
        if not (searching & ~there).any():
            break
    return np.where(np.isinf(runs.deaths), np.minimum(times, plan.steps + 1), times), times


def _until_frozen(ce: Model, runs: Runs, border: Border, plan: Plan) -> tuple[Floats, Floats]:
    limit = math.log(THAW / ce.samples) + logarithm(rational_rate(ce.schedule.constant))
    since, symbols = np.ones((plan.runs, ce.length)), np.full((plan.runs, ce.length), -1)
    least, most = np.ones(plan.runs), np.full(plan.runs, math.inf)
    for t in track(range(plan.steps), "Simulating"):
        runs.step(t, last=False)
        chosen = runs.frequencies > 0
        sole = np.where(chosen.sum(axis=2) == 1, chosen.argmax(axis=2), -1)
        since = np.where(sole < 0, t + 2, np.where(sole == symbols, since, t + 1))
        symbols = sole
        others = np.logaddexp.reduce(np.where(chosen, -math.inf, runs.logs), axis=2)
        frozen = np.where((sole >= 0) & (others <= limit), since, math.inf)
        going = least < most
        least[going], most[going] = _of_the_loci(border, since)[going], _of_the_loci(border, frozen)[going]
        runs.active &= least < most
        if (least == most).all():
            break
    return least, most


def _of_the_loci(border: Border, times: Floats) -> Floats:
    """The time of each run, from that of each of its positions."""
    if border.position is not None:
        return times[:, border.position]
    return np.asarray(times.max(axis=1) if border.every else times.min(axis=1))
