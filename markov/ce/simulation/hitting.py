"""tau and freezing, estimated from independent runs. Every interval keeps its level at any number of runs.

A run that is not frozen by the last step is *unsettled*, and widens the interval of every limit that it might still
contribute to.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from markov.ce.estimates import Estimate, FreezeEstimates
from markov.ce.model.definition import Model
from markov.ce.results import ALL_OPTIMAL, CDF, REACH, RUNTIME
from markov.ce.simulation.confidence import bound_on_mean, greatest_probability, least_probability
from markov.ce.simulation.plan import Plan
from markov.ce.simulation.runs import Runs, begin
from markov.problems.words import Solution, Word
from trees.common.containers.arrays import Floats, read_only
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

_NEGLIGIBLE = 1e-290


def simulate(ce: Model, plan: Plan, paths: int, until_frozen: bool = False) -> Simulation:
    """So many `paths` keep their densities. With `until_frozen` it ends as soon as every run has."""
    steps, runs = plan.steps, plan.runs
    paths = min(as_integer(paths, "the number of paths", 0), runs)
    batch = begin(ce, plan, densities=8 * runs + (paths + 1) * (steps + 1))
    kept, means = np.empty((paths, steps + 1, *batch.logs.shape[1:])), np.empty((steps + 1, *batch.logs.shape[1:]))
    for t in track(range(steps + 1), "Simulating"):
        densities, dead = np.exp(batch.logs), np.isfinite(batch.deaths)
        densities[dead] = 0
        kept[:, t], means[t] = np.where(dead[:paths, None, None], np.nan, densities[:paths]), densities.mean(axis=0)
        batch.step(t, last=t == steps)
        if until_frozen and not batch.active.any():
            kept, means = kept[:, : t + 1], means[: t + 1]
            break
    return Simulation(ce, plan._replace(steps=len(means) - 1), batch, kept, means)


class Simulation(Result):
    """`hitting_cdf[t]` estimates P(tau <= t), and `hitting_times` holds each run's tau (inf if not seen).

    `paths[run, t, i, a]` is Pi_t of the first runs, NaN after a dead end. `mean_density[t, i, a]` is the mean over all
    runs, to which dead ones add nothing. Each interval holds its own true value with probability `confidence` or more.
    """

    def __init__(self, ce: Model, plan: Plan, runs: Runs, paths: Floats, means: Floats) -> None:
        self.steps, self.runs, self.seed, self.confidence = plan
        self.alphabet = ce.alphabet
        self.paths, self.mean_density, self.hitting_times = read_only(paths), read_only(means), read_only(runs.hits)
        self.unsettled = int(runs.active.sum())
        self.notes = (plan.note,)
        self._ce = ce
        self._dead = int(np.isfinite(runs.deaths).sum())
        self._searching = int((runs.active & np.isinf(runs.hits)).sum())
        self._hits = np.searchsorted(np.sort(runs.hits), np.arange(len(means)), side="right").tolist()
        listed = dict.fromkeys(ce.solutions if ce.problem.is_small() else (), 0)
        self._frozen = listed | dict(runs.frozen.most_common()) if runs.can_freeze else None

    def _estimate(self, name: str, count: int, undecided: int = 0, *, named_by_a_run: bool = False) -> Estimate:
        """A run is no evidence for an event that it named, and the level is shared among all that runs may name."""
        tail = (1 - self.confidence) / 2 / (self.runs if named_by_a_run else 1)
        left_out = int(named_by_a_run)
        lower = least_probability(count - left_out, self.runs - left_out, tail)
        upper = greatest_probability(count + undecided, self.runs, tail)
        notes = list(self.notes)
        if undecided:
            notes.append(
                say("{:,} runs were undecided at $t = {}$, which raises the upper end.", undecided, self.steps)
            )
        return Estimate(count / self.runs, lower, upper, name, tuple(notes))

    @cached_property
    def hitting_cdf(self) -> tuple[Estimate, ...]:
        """P(tau <= t) for t = 0..steps."""
        return tuple(self._estimate(say("$P(tau <= {})$", t), count) for t, count in enumerate(self._hits))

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
        """E[tau] in steps. Every run must have hit, and only a margin bounds what rarer, longer runs may add."""
        if self._hits[-1] < max(self.runs, 2):
            raise InputError(f"E[tau] needs two runs or more that all sample an optimum, but {self._hits[-1]:,} did")
        if not self.hitting_times.any() and self._ce.problem.is_flat():
            return Estimate(0.0, 0.0, 0.0, RUNTIME, (ALL_OPTIMAL,))
        if self._ce.schedule.constant is not None and not self._ce.margin:
            why = "With a constant rate and no margin the optimum may be missed for ever."
            return Estimate(math.inf, math.inf, math.inf, RUNTIME, (why,))
        times, tail, upper = self.hitting_times, (1 - self.confidence) / 2, math.inf
        if chance := _least_chance_of_a_hit(self._ce):
            # A run that is still searching at the cutoff is charged the longest mean wait that the margin allows.
            cutoff = min(self.steps + 1, math.ceil(math.log(10 * self.runs) / chance))
            most = cutoff + (1 - chance) / chance
            upper = bound_on_mean(np.where(times < cutoff, times, most), most, tail)
        # Runs were followed only up to the last step, so the lower end is one for the mean of tau cut off there.
        mean, lower = float(times.mean()), bound_on_mean(times, 0, tail)
        return Estimate(mean, lower, max(mean, upper), RUNTIME, self.notes)

    def _frozen_counts(self) -> dict[Solution, int]:
        if self._frozen is None:
            raise InputError("a simulation can tell that a run is frozen only for a constant rate and no margin")
        return self._frozen

    def freezing_on(self, solution: Solution) -> Estimate:
        """The probability of freezing on one solution, which was named without a look at the runs.

        Args:
            solution: Any solution.
        """
        count = self._frozen_counts().get(solution, 0)
        return self._estimate(say("P(freeze on {})", quote(solution)), count, self.unsettled)

    @cached_property
    def freeze_probabilities(self) -> FreezeEstimates:
        """For each solution (of a large problem: each that occurred), the probability of freezing on it."""
        chosen = not self._ce.problem.is_small()
        estimates = {
            s: self._estimate(say("P(freeze on {})", quote(s)), count, self.unsettled, named_by_a_run=chosen)
            for s, count in self._frozen_counts().items()
        }
        can_die = self._ce.schedule.constant == 1 and self._ce.problem.constrained
        dead_end = self._estimate("P(dead end)", self._dead, self.unsettled if can_die else 0)
        notes = list(self.notes)
        if self.unsettled:
            notes.append(say("{:,} runs had not frozen at $t = {}$.", self.unsettled, self.steps))
        return FreezeEstimates(estimates, dead_end, notes)

    def summary(self) -> Sequence[str]:
        hits = say("{:,} of {:,} runs sampled an optimum by $t = {}$.", self._hits[-1], self.runs, self.steps)
        return [hits, say("{:,} runs met a dead end (0/0).", self._dead)] if self._dead else [hits]

    def tables(self) -> Sequence[Table]:
        rows = Rows(self.steps + 1, lambda t: (t, *self.hitting_cdf[t].rounded()))
        table = Table(
            "Probability that an optimum has been sampled", (say("$t$"), CDF, "lower", "upper"), rows, self.notes
        )
        return [table, *(self.freeze_probabilities.tables() if any((self._frozen or {}).values()) else ())]

    def to_dict(self) -> dict[str, Any]:
        names = ("runs", "steps", "seed", "confidence", "unsettled", "reach_probability", "dead_end", "notes")
        fields = {name: getattr(self, name) for name in names}
        fields["hitting_cdf"] = [estimate.cells() for estimate in self.hitting_cdf]
        fields["freeze_probabilities"] = None if self._frozen is None else dict(self.freeze_probabilities)
        return dict(jsonable(fields))


def _least_chance_of_a_hit(ce: Model) -> float:
    """A lower bound on the chance that a sample at t >= 1 holds an optimum, whatever came before. It may be 0."""
    margin = ce.margin
    if not margin or (ce.problem.constrained and not ce.problem.is_small()):
        return 0.0
    if ce.problem.is_small():
        optima = (ce.space.words[s] for s in ce.space.levels[0])
        one_draw = float(sum(math.prod(_least_share(ce, word[:i], a) for i, a in enumerate(word)) for word in optima))
    else:
        one_draw = float(margin) ** ce.length
    return -math.expm1(ce.samples * math.log1p(-one_draw)) if _NEGLIGIBLE < one_draw < 1 else 0.0


def _least_share(ce: Model, prefix: Word, symbol: int) -> Fraction:
    """The chance of `symbol` when it is at the margin and the most desirable other one has all the rest."""
    weights = list(ce.space.weights[prefix])
    own = ce.margin * weights.pop(symbol)
    return own / (own + (1 - ce.margin) * max(weights))
