"""A hitting time in continuous time. Its mean and variance are those of a solve; its law comes from exp(tQ)."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from markov.analysis import durations
from markov.domains import Array
from markov.elimination.accuracy import noting
from markov.inputs.arguments import Times, read_durations
from markov.results.times import HittingTime, TimeTable
from markov.results.values import Values, as_reported
from trees.common.showing.states import States
from trees.common.wording.values import Value


class HittingDensity(TimeTable):
    """The law of a hitting time T in continuous time. `density`, `cdf` and `survival` are keyed by time."""

    _first = "density", "density"

    @cached_property
    def density(self) -> Values:
        """The derivative of `cdf`. A start inside the targets is not in it."""
        return self._column(0, "density")


class Duration(HittingTime):
    """The hitting time of a chain in continuous time."""

    unit = "units of time"

    def _variance(self) -> Array:
        return durations.variance(self._passage)

    def _quantiles(self, levels: Sequence[Fraction], seconds: float) -> Sequence[int | Value]:
        found = durations.quantiles(self._passage, levels, seconds)
        return [math.inf if time is None else as_reported(time, error, self.exact) for time, error in found]

    def distribution(self, times: Times) -> HittingDensity:
        wanted = read_durations(times)
        with noting(self._standing) as notes:
            table = durations.distribution(self._passage, list(wanted.values()))
        return HittingDensity(States(wanted), table, self._title, notes)
