"""P(tau < inf) and the freezing probabilities, as proven intervals: each model goes to the method that can answer it.

With a margin every solution keeps a positive chance in every step, so an optimum is sure and nothing freezes. For
rho = 1 the finite chain gives the exact value. Any other constant rate needs `markov.ce.certified`.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from markov.ce import certified
from markov.ce.absorption import REACH
from markov.ce.certified import Interval
from markov.ce.chains import DensityChain
from markov.ce.results import dead_end_note
from markov.ce.stepping import DEAD_END
from trees.common.states import StateMap, States
from trees.common.tables import Table
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ce.model import CrossEntropy

_MARGIN = ("Exact: with a margin, every solution is sampled again and again.",)


def reach_probability(ce: CrossEntropy, width: object, budget: object) -> Interval:
    """P(tau < inf)."""
    if ce.margin:
        return Interval(Fraction(1), Fraction(1), REACH, _MARGIN)
    if ce.schedule.constant != 1:
        return certified.reach_probability(ce, width, budget)
    tau = DensityChain(ce, exact=True).hitting_time()
    return Interval(tau.probability, tau.probability, REACH, tau.notes)


def freeze_probabilities(ce: CrossEntropy, width: object, budget: object) -> StateMap[Interval]:
    """For each solution, the probability that the samples freeze on it."""
    if ce.margin:
        return _ExactFreezing(ce.solutions, [Fraction(0)] * len(ce.solutions), Fraction(0), _MARGIN)
    if ce.schedule.constant != 1:
        return certified.freeze_probabilities(ce, width, budget)
    ends = DensityChain(ce, exact=True).freezing()
    return _ExactFreezing(ce.solutions, list(ends.values()), ends.dead_end, ("Exact.", *dead_end_note(ends.dead_end)))


class _ExactFreezing(StateMap[Interval]):
    """Intervals of width 0, and the exact probability of a `dead_end`."""

    def __init__(self, solutions: States, values: Sequence[Any], dead_end: Fraction, notes: Sequence[str]) -> None:
        names = [f"P(freeze on {quote(solution)})" for solution in solutions]
        super().__init__(solutions, lambda s: Interval(values[s], values[s], names[s], notes), "interval", notes=notes)
        self.dead_end = dead_end

    def tables(self) -> Sequence[Table]:
        rows = [(solution, interval.lower) for solution, interval in self.items()]
        rows += [(DEAD_END, self.dead_end)] * bool(self.dead_end)
        return [Table("Where the samples freeze", ("solution", "probability"), rows, self._notes)]
