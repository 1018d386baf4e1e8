"""Seeded simulation, for sizes beyond exact reach. Every probability comes with a Clopper-Pearson interval.

Freezing is a claim about all later time. With a constant rate, a run counts as *frozen* once the chance that it will
ever draw anything else is below 1e-12. A run that is not frozen by the last step is *unsettled*, and widens the
interval of every limit that it might still contribute to.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from markov.ce.absorption import REACH, RUNTIME
from markov.ce.estimates import Estimate, FreezeEstimates
from markov.ce.results import CDF
from markov.ce.sampling import Sampler
from markov.ce.schedules import rational_rate
from markov.problems.rationals import logarithm
from trees.common.arrays import Floats, Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.limits import require_memory
from trees.common.numbers import as_integer, as_rational
from trees.common.progress import track
from trees.common.results import Result
from trees.common.rows import Rows
from trees.common.tables import Table, jsonable
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ce.model import CrossEntropy

MOST_ENTRIES = 2 * 10**11
"""The work limit, in array entries touched. A hundred million take about a second."""
THAW = 1e-12
_CALL = 20_000


def simulate(
    ce: CrossEntropy, steps: object, runs: object, seed: object, confidence: object, paths: object
) -> Simulation:
    """Check the request, and run it."""
    steps, runs = as_integer(steps, "the number of steps", 0), as_integer(runs, "the number of runs", 1)
    seed, paths = as_integer(seed, "the seed", 0), min(as_integer(paths, "the number of paths", 0), runs)
    level = float(as_rational(confidence, "the confidence"))
    if not 0 < level < 1:
        raise InputError(f"the confidence must lie in (0, 1), such as 0.95, not {quote(confidence)}")
    sampler = Sampler(ce, np.random.default_rng(seed))
    what, entries = f"a simulation of {quote(runs)} runs and {quote(steps)} steps", len(ce.start) * len(ce.alphabet)
    require_memory(8 * entries * (8 * runs + (paths + 1) * (steps + 1)), what, "Use fewer runs, steps or paths.")
    if (steps + 1) * (runs * (sampler.work + 4 * entries) + _CALL * sampler.calls) > MOST_ENTRIES:
        raise TooLargeError(f"{what} is too much work. Use fewer runs or steps.")
    batch = _Runs(ce, sampler, runs)
    kept, means = np.empty((paths, steps + 1, *batch.logs.shape[1:])), np.empty((steps + 1, *batch.logs.shape[1:]))
    for t in track(range(steps + 1), "Simulating"):
        densities, dead = np.exp(batch.logs), np.isfinite(batch.deaths)
        densities[dead] = 0
        kept[:, t], means[t] = np.where(dead[:paths, None, None], np.nan, densities[:paths]), densities.mean(axis=0)
        batch.step(t)
    return Simulation(ce, batch, kept, means, seed, level)


class _Runs:
    """The state of all runs. The samples of a frozen or dead run are no longer drawn."""

    def __init__(self, ce: CrossEntropy, sampler: Sampler, count: int) -> None:
        self._ce, self._sampler = ce, sampler
        self.logs = np.tile([[logarithm(p) for p in row] for row in ce.start], (count, 1, 1))
        self._frequencies = np.exp(self.logs)
        self.hits, self.deaths = np.full(count, np.inf), np.full(count, np.inf)
        self.active = np.ones(count, dtype=bool)
        self.frozen: Counter[Any] = Counter()
        self.can_freeze = ce.schedule.constant is not None and not ce.margin

    def step(self, t: int) -> None:
        """Draw X_t, and form Pi_{t+1}."""
        repeated = np.zeros(len(self.active), dtype=bool)
        active = np.flatnonzero(self.active)
        for first in range(0, len(active), self._sampler.batch):
            runs = active[first : first + self._sampler.batch]
            sample = self._sampler.sample(self.logs[runs])
            self.hits[runs[sample.hit]] = np.minimum(self.hits[runs[sample.hit]], t)
            self.deaths[runs[sample.dead]], self.active[runs[sample.dead]] = t, False
            repeated[runs] = (sample.frequencies == self._frequencies[runs]).all(axis=(1, 2))
            self._frequencies[runs] = sample.frequencies
        rate = rational_rate(self._ce.schedule.rate(t + 1))
        self._update(rate)
        if self.can_freeze and (repeated & self.active).any():
            self._settle(np.flatnonzero(repeated & self.active), float(rate))

    def _update(self, rate: Fraction) -> None:
        with np.errstate(divide="ignore"):
            self.logs = np.logaddexp(self.logs + logarithm(1 - rate), np.log(self._frequencies) + logarithm(rate))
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


class Simulation(Result):
    """`hitting_cdf[t]` estimates P(tau <= t), and `hitting_times` holds each run's tau (inf if not seen).

    `paths[run, t, i, a]` is Pi_t of the first runs, NaN after a dead end. `mean_density[t, i, a]` is the mean over all
    runs, to which dead ones add nothing. Each interval holds its own true value with probability `confidence`.
    """

    def __init__(
        self, ce: CrossEntropy, runs: _Runs, paths: Floats, means: Floats, seed: int, confidence: float
    ) -> None:
        self.runs, self.steps, self.seed, self.confidence = len(runs.hits), len(means) - 1, seed, confidence
        self.alphabet, self.paths, self.mean_density, self.hitting_times = ce.alphabet, paths, means, runs.hits
        for array in (paths, means, runs.hits):
            array.flags.writeable = False
        self.unsettled = int(runs.active.sum())
        level = f"{100 * confidence:.12g}%"
        self.notes = (f"Estimates from {self.runs:,} simulated runs (seed {seed}), with {level} confidence intervals.",)
        self._margin = ce.margin
        self._dead = int(np.isfinite(runs.deaths).sum())
        self._searching = int((runs.active & np.isinf(runs.hits)).sum())
        self._hits = np.searchsorted(np.sort(runs.hits), np.arange(len(means)), side="right").tolist()
        listed = dict.fromkeys(ce.solutions if ce.problem.is_small() else (), 0)
        self._frozen = listed | dict(runs.frozen.most_common()) if runs.can_freeze else None

    def _estimate(self, name: str, count: int, undecided: int = 0) -> Estimate:
        from scipy.special import betaincinv

        tail, most = (1 - self.confidence) / 2, count + undecided
        lower = betaincinv(count, self.runs - count + 1, tail) if count else 0
        upper = betaincinv(most + 1, self.runs - most, 1 - tail) if most < self.runs else 1
        notes = [f"{undecided:,} runs were undecided at t = {self.steps}, which raises the upper end."] * bool(
            undecided
        )
        return Estimate(count / self.runs, float(lower), float(upper), name, (*self.notes, *notes))

    @cached_property
    def hitting_cdf(self) -> tuple[Estimate, ...]:
        """P(tau <= t) for t = 0..steps."""
        return tuple(self._estimate(f"P(tau <= {t})", count) for t, count in enumerate(self._hits))

    @property
    def reach_probability(self) -> Estimate:
        """P(tau < inf)."""
        return self._estimate(REACH, self._hits[-1], self._searching)

    @property
    def dead_end(self) -> Estimate:
        """The probability of a dead end within the steps."""
        return self._estimate("P(dead end)", self._dead)

    @property
    def runtime(self) -> Estimate:
        """E[tau] in steps, by Student's interval. Only a margin makes it surely finite, and every run must have hit."""
        from scipy.special import stdtrit

        if self._hits[-1] < max(self.runs, 2):
            raise InputError(f"E[tau] needs two runs or more that all sample an optimum, but {self._hits[-1]:,} did")
        mean, spread = float(self.hitting_times.mean()), self.hitting_times.std(ddof=1) / math.sqrt(self.runs)
        error = float(stdtrit(self.runs - 1, (1 + self.confidence) / 2) * spread)
        return Estimate(mean, max(mean - error, 0.0), mean + error if self._margin else math.inf, RUNTIME, self.notes)

    @cached_property
    def freeze_probabilities(self) -> FreezeEstimates:
        """For each solution (of a large problem: each that occurred), the probability of freezing on it."""
        if self._frozen is None:
            raise InputError("a simulation can tell that a run is frozen only for a constant rate and no margin")
        estimates = {s: self._estimate(f"P(freeze on {quote(s)})", n, self.unsettled) for s, n in self._frozen.items()}
        notes = [*self.notes, *[f"{self.unsettled:,} runs had not frozen at t = {self.steps}."] * bool(self.unsettled)]
        return FreezeEstimates(estimates, self.dead_end, notes)

    def summary(self) -> Sequence[str]:
        dead = [f"{self._dead:,} runs met a dead end (0/0)."] * bool(self._dead)
        return [f"{self._hits[-1]:,} of {self.runs:,} runs sampled an optimum by t = {self.steps}.", *dead]

    def tables(self) -> Sequence[Table]:
        rows = Rows(self.steps + 1, lambda t: (t, *self.hitting_cdf[t].rounded()))
        table = Table("Probability that an optimum has been sampled", ("t", CDF, "lower", "upper"), rows, self.notes)
        return [table, *(self.freeze_probabilities.tables() if any((self._frozen or {}).values()) else ())]

    def to_dict(self) -> dict[str, Any]:
        names = ("runs", "steps", "seed", "confidence", "unsettled", "reach_probability", "dead_end", "notes")
        fields = {name: getattr(self, name) for name in names}
        fields["hitting_cdf"] = [estimate.cells() for estimate in self.hitting_cdf]
        fields["freeze_probabilities"] = None if self._frozen is None else dict(self.freeze_probabilities)
        return dict(jsonable(fields))
