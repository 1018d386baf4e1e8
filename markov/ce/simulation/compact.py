"""Independent runs of the compact GA."""

import math

import numpy as np

from markov.ce.model.border import Border
from markov.ce.model.compact import CompactModel
from markov.ce.results import FIRST_HIT
from markov.ce.simulation.plan import CALL, Plan
from markov.ce.simulation.sampling import optimal_ranks, require_least
from markov.ce.simulation.times import SimulatedTime
from trees.common.machine.progress import track

_ROUNDING = 1e-6
"""A frequency within this share of a step from the margin or the border has reached it."""


def simulate_compact(model: CompactModel, plan: Plan, border: Border | None = None) -> SimulatedTime:
    """tau, or with a `border` the time until the frequencies are there."""
    plan.require(CALL, 12 * model.length, 8 * model.length * plan.runs)
    if border is None:
        require_least(model.problem)
    random = np.random.default_rng(plan.seed)
    step, margin = float(1 / model.K), float(model.margin)
    near = step * _ROUNDING
    times, lost = np.full(plan.runs, math.inf), np.zeros(plan.runs, dtype=bool)
    going, ones = np.arange(plan.runs), np.full((plan.runs, model.length), 0.5)
    for t in track(range(plan.steps + 1), "Simulating"):
        words = (random.random((len(going), 2, model.length)) < ones[:, None]).view(np.int8)
        ranks, costs = model.problem.ranked_costs(words.reshape(-1, model.length))
        ranks = ranks.reshape(-1, 2)
        distances = np.minimum(ones, 1 - ones)
        if border is None:
            ended = ranks.min(axis=1) < optimal_ranks(model.problem, costs)
            lost[going] = ~ended & (distances == 0).all(axis=1)
        else:
            ended = border.reached(distances <= float(border.level) + near)
        times[going[ended]] = t
        ones += (words[:, 0] - words[:, 1]) * np.where(ranks[:, :1] <= ranks[:, 1:], step, -step)
        ones[ones < margin + near], ones[ones > 1 - margin - near] = margin, 1 - margin
        kept = ~(ended | lost[going])
        going, ones = going[kept], ones[kept]
        if not len(going):
            break
    least = np.where(lost, math.inf, np.minimum(times, plan.steps + 1))
    return SimulatedTime(plan, least, times, FIRST_HIT if border is None else border.title)
