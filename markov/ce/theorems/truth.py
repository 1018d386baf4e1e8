"""What can be computed about one model from the definitions, without any theorem of the paper."""

from contextlib import suppress
from fractions import Fraction

from markov.ce.certified import FreezeProbabilities, Interval
from markov.ce.certified.limits import freezing_within, reach_within
from markov.ce.model.definition import Model, most_outcomes
from markov.ce.theorems.trend import MissTable, miss
from trees.common.errors import TooLargeError

WIDTH = Fraction(1, 10**6)
WORK = 1.5
"""For P(tau < inf), and again for the freezing probabilities: a verdict should be quick."""
FREEZING_WIDTH = TREND_WIDTH = Fraction(1, 10**4)
TREND_WORK = 0.4
MOST_STATES = 300
"""The largest chain that a verdict solves exactly when rho = 1."""


class Truth:
    """`reach`, `freezing` and `trend` are None where they are not computed, and `obstacle` then says why."""

    def __init__(self, ce: Model) -> None:
        self.reach: Interval | None = None
        self.freezing: FreezeProbabilities | None = None
        self.trend: MissTable | None = None
        self.freezes: bool | None = None
        """Whether the samples freeze with probability 1, if that was proven or refuted."""
        self.listed = False
        self.obstacle = "The solutions are too many to list."
        with suppress(TooLargeError):
            self.listed = bool(ce.solutions)
            self.obstacle = "No finite computation reaches the limit of a changing rate."
            if ce.margin or ce.schedule.constant is not None:
                self.obstacle = "The model is too large to follow exactly."
                self._compute(ce)

    def _compute(self, ce: Model) -> None:
        rho = ce.schedule.constant
        if rho == 1 and not ce.margin and most_outcomes(ce) > MOST_STATES:
            return
        self.reach, self.freezing = reach_within(ce, WIDTH, WORK), freezing_within(ce, FREEZING_WIDTH, WORK)
        self.freezes = self.freezing.sure
        if rho is None or rho == 1 or ce.margin:
            return
        others = [ce.replace(samples=ce.samples * factor) for factor in (2, 4)]
        others += [ce.replace(smoothing=rho / factor) for factor in (2, 4)]
        rows = [miss(other, reach_within(other, TREND_WIDTH, TREND_WORK)) for other in others]
        self.trend = MissTable((miss(ce, self.reach), *rows))

    @property
    def surely_reached(self) -> bool | None:
        """Whether P(tau < inf) = 1, if the interval tells."""
        if self.reach is None or self.reach.lower < self.reach.upper == 1:
            return None
        return self.reach.lower == 1
