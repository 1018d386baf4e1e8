"""The state of many independent runs of cross-entropy.

Freezing is a claim about all later time. With a constant rate, a run counts as *frozen* once the chance that it will
ever draw anything else is below 1e-12.
"""

from __future__ import annotations

from collections import Counter
from fractions import Fraction

import numpy as np

from markov.ce.model.definition import Model
from markov.ce.model.schedules import rational_rate
from markov.ce.simulation.plan import CALL, Plan
from markov.ce.simulation.sampling import Sampler
from markov.problems.rationals import logarithm
from markov.problems.words import Solution
from trees.common.containers.arrays import Indices

THAW = 1e-12


def begin(ce: Model, plan: Plan, densities: int) -> Runs:
    """The runs at their start, unless the plan asks too much. The caller will hold about so many `densities`."""
    if plan.steps > ce.schedule.last:
        ce.schedule.rate(plan.steps)  # It refuses, before any work is done.
    sampler = Sampler(ce, np.random.default_rng(plan.seed))
    plan.require(*step_entries(ce, sampler), densities * len(ce.start) * len(ce.alphabet))
    return Runs(ce, sampler, plan.runs)


def step_entries(ce: Model, sampler: Sampler) -> tuple[int, int]:
    """The work of a step in array entries: for all runs together, and for each."""
    return CALL * sampler.calls, sampler.work + 4 * len(ce.start) * len(ce.alphabet)


class Runs:
    """The state of all runs. The samples of a frozen or dead run are no longer drawn."""

    def __init__(self, ce: Model, sampler: Sampler, count: int) -> None:
        self._ce, self._sampler = ce, sampler
        self.logs = np.tile([[logarithm(p) for p in row] for row in ce.start], (count, 1, 1))
        self.frequencies = np.exp(self.logs)
        self.hits, self.deaths = np.full(count, np.inf), np.full(count, np.inf)
        self.active = np.ones(count, dtype=bool)
        self.frozen: Counter[Solution] = Counter()
        self.can_freeze = ce.schedule.constant is not None and not ce.margin

    def step(self, t: int, last: bool) -> None:
        """Draw X_t, and form Pi_{t+1} if anything depends on it."""
        repeated = np.zeros(len(self.active), dtype=bool)
        active = np.flatnonzero(self.active)
        for first in range(0, len(active), self._sampler.batch):
            runs = active[first : first + self._sampler.batch]
            sample = self._sampler.sample(self.logs[runs])
            self.hits[runs[sample.hit]] = np.minimum(self.hits[runs[sample.hit]], t)
            self.deaths[runs[sample.dead]], self.active[runs[sample.dead]] = t, False
            repeated[runs] = (sample.frequencies == self.frequencies[runs]).all(axis=(1, 2))
            self.frequencies[runs] = sample.frequencies
        if last and not self.can_freeze:
            return
        rate = rational_rate(self._ce.schedule.rate(t + 1))
        self._update(rate)
        if self.can_freeze and (repeated & self.active).any():
            self._settle(np.flatnonzero(repeated & self.active), float(rate))

    def _update(self, rate: Fraction) -> None:
        with np.errstate(divide="ignore"):
            self.logs = np.logaddexp(self.logs + logarithm(1 - rate), np.log(self.frequencies) + logarithm(rate))
            if margin := self._ce.margin:
                excess = np.maximum(np.exp(self.logs) - float(margin), 0)
                excess *= float(1 - excess.shape[2] * margin) / excess.sum(axis=2, keepdims=True)
                self.logs = np.logaddexp(np.log(excess), logarithm(margin))

    def _settle(self, runs: Indices, rate: float) -> None:
        words, odds = self._sampler.favourites(self.logs[runs])
        frozen = odds * self._ce.samples <= THAW * rate
        self.active[runs[frozen]] = False
        for word, count in Counter(map(tuple, words[frozen].tolist())).items():
            self.frozen[self._ce.problem.name(word)] += count
