"""P(tau < inf) and the freezing probabilities for rho = 1, as intervals of width 0 from the exact chain."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markov.ce.absorption import REACH
from markov.ce.certified import FreezeProbabilities, Interval
from markov.ce.chains import DensityChain
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ce.model import CrossEntropy


def exact_reach(ce: CrossEntropy) -> Interval:
    """P(tau < inf). Floats in the model count as the decimals that were typed."""
    tau = DensityChain(ce, exact=True).hitting_time()
    return Interval(tau.probability, tau.probability, REACH, tau.notes)


class ExactFreezing(FreezeProbabilities):
    """The freezing probabilities, and that of a `dead_end`."""

    def __init__(self, ce: CrossEntropy) -> None:
        ends = DensityChain(ce, exact=True).freezing()
        intervals = [Interval(p, p, f"P(the samples freeze on {quote(s)})", ends.notes) for s, p in ends.items()]
        super().__init__(ends.states, intervals, ends.notes)
        self.dead_end = ends.dead_end
