"""The simulator's estimates, set beside proven intervals that stayed wide."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from markov.ce.certified import FreezeProbabilities, Interval
from markov.ce.model.definition import Model
from markov.ce.model.schedules import rational_rate
from markov.ce.simulation.hitting import Simulation, simulate
from markov.ce.simulation.plan import Plan
from markov.ce.simulation.runs import step_entries
from markov.ce.simulation.sampling import Sampler
from markov.problems.rationals import as_fraction
from trees.common.wording.values import Number

TOO_WIDE = Fraction(1, 100)
"""An interval that is wider than this, and than was asked, gets an estimate."""
MOST_RUNS = 10_000
FEWEST_RUNS = 100
MOST_SECONDS = Fraction(2)
"""Of estimated work, and at most a fifth of a budget."""

_ENTRIES_A_SECOND = 5 * 10**7
_SETTLING = 50
"""Under selection a run is frozen after about this many times 1/rho steps. It is given four times as many."""


def reach_with_estimate(ce: Model, reach: Interval, budget: Number | None) -> Interval:
    """`reach`, with an estimate if it is wide."""
    runs = None if reach.met or reach.width <= TOO_WIDE else _until_frozen(ce, budget)
    return reach if runs is None else replace(reach, estimate=runs.reach_probability)


def freezing_with_estimates(ce: Model, freezing: FreezeProbabilities, budget: Number | None) -> FreezeProbabilities:
    """`freezing`, with estimates if one of its intervals is wide."""
    wide = any(not interval.met and interval.width > TOO_WIDE for interval in freezing.values())
    runs = _until_frozen(ce, budget) if wide else None
    return freezing if runs is None else freezing.beside({s: runs.freezing_on(s) for s in ce.solutions})


def _until_frozen(ce: Model, budget: Number | None) -> Simulation | None:
    """None if too few runs are affordable."""
    seconds = MOST_SECONDS if budget is None else min(MOST_SECONDS, as_fraction(budget, "the budget")[0] / 5)
    steps = math.ceil(_SETTLING / rational_rate(ce.schedule.constant))
    for_all, for_each = step_entries(ce, Sampler(ce, np.random.default_rng(0)))
    runs = min(MOST_RUNS, (int(seconds * _ENTRIES_A_SECOND) // steps - for_all) // for_each)
    plan = Plan(4 * steps, runs, seed=0, confidence=0.95)
    return None if runs < FEWEST_RUNS else simulate(ce, plan, paths=0, until_frozen=True)
