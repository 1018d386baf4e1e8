"""A random time, estimated from runs that were followed for a limited number of steps."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from markov.ce.estimates import Estimate
from markov.ce.simulation.confidence import bound_on_mean, greatest_probability, least_probability
from markov.ce.simulation.plan import Plan
from trees.common.containers.arrays import Floats, read_only
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Number
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

_SHOWN_QUANTILES = {"10% quantile": 0.1, "median": 0.5, "90% quantile": 0.9}


class SimulatedTime(Result):
    """Estimates of a time T. Each interval holds its own true value with probability `confidence` or more.

    `times` has the T of each run, and inf for the `undecided` ones, which had not shown it by the last step.

    Args:
        plan: The steps, the runs, the seed and the confidence.
        least: For each run, the least that its T can be.
        most: The most that it can be.
        title: What T is.

    >>> from markov.ce import CompactGA, OneMax
    >>> print(CompactGA(OneMax(1), K=4, margin="1/4").simulate(20).quantile("1/2"))
    0 (0 to 0)
    """

    def __init__(self, plan: Plan, least: Floats, most: Floats, title: str) -> None:
        self.steps, self.runs, self.seed, self.confidence = plan
        self.times, self.undecided = read_only(most), int((least < most).sum())
        self._least, self._most, self._title = np.sort(least), np.sort(most), title
        self._tail = (1 - plan.confidence) / 2
        self.notes = (plan.note,)

    @cached_property
    def mean(self) -> Estimate:
        """E[min(T, steps)]. No number of runs can bound what rarer and longer ones add to E[T]."""
        least, most = np.minimum(self._least, self.steps), np.minimum(self._most, self.steps)
        lower, upper = bound_on_mean(least, 0, self._tail), bound_on_mean(most, self.steps, self._tail)
        return Estimate(float(least.mean()), lower, upper, f"mean, cut off at {self.steps:,}", self.notes)

    def probability_by(self, time: int) -> Estimate:
        """P(T <= time).

        Args:
            time: A step, up to the last one.
        """
        last = as_integer(time, "the time", 0)
        if last > self.steps:
            raise InputError(f"the runs were followed only up to t = {self.steps:,}")
        sure, possible = (int(np.searchsorted(times, last, side="right")) for times in (self._most, self._least))
        lower = least_probability(sure, self.runs, self._tail)
        upper = greatest_probability(possible, self.runs, self._tail)
        return Estimate(sure / self.runs, lower, upper, say("$P(T <= {})$", last), self.notes)

    def quantile(self, q: Number) -> Estimate:
        """The least t with P(T <= t) >= q, between two order statistics. It is inf where the runs ended too soon.

        Args:
            q: A number strictly between 0 and 1.
        """
        from scipy.special import bdtr

        level = read_parameter(q, "the level of a quantile", above=0, below=1).value
        fewer = bdtr(np.arange(self.runs + 1), self.runs, float(level))
        first, last = np.searchsorted(fewer, [self._tail, 1 - self._tail])
        lower, upper = np.append(0, self._least)[first], np.append(self._most, math.inf)[last]
        value = self._most[math.ceil(level * self.runs) - 1]
        return Estimate(float(value), float(lower), float(upper), f"quantile {float(level):g}", self.notes)

    def summary(self) -> Sequence[str]:
        if self.undecided:
            return [
                say(
                    "{}: {:,} of {:,} simulated runs were undecided at $t = {}$.",
                    self._title,
                    self.undecided,
                    self.runs,
                    self.steps,
                )
            ]
        if endless := int(np.isinf(self.times).sum()):
            return [say("{}: never, in {:,} of {:,} simulated runs.", self._title, endless, self.runs)]
        return [say("{}: {:.4g} on average in {:,} simulated runs.", self._title, float(self.times.mean()), self.runs)]

    def tables(self) -> Sequence[Table]:
        rows = [(each.name, *each.rounded()) for each in (self.probability_by(self.steps), self.mean)]
        rows += [(name, *self.quantile(level).cells()) for name, level in _SHOWN_QUANTILES.items()]
        return [Table(self._title, ("quantity", "estimate", "lower", "upper"), rows, self.notes)]

    def to_dict(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in ("runs", "steps", "seed", "confidence", "undecided", "mean")}
        quantiles = {str(level): self.quantile(level) for level in _SHOWN_QUANTILES.values()}
        found = {"probability": self.probability_by(self.steps), "quantiles": quantiles}
        return dict(jsonable({"title": self._title, **fields, **found, "notes": self.notes}))
