"""What is asked of a simulation, checked."""

from __future__ import annotations

from typing import NamedTuple

from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer, as_rational

MOST_ENTRIES = 2 * 10**11
"""The work limit, in array entries touched. A hundred million take about a second."""
CALL = 20_000
"""What a round of array operations counts, however short the arrays."""
_FEWER = say("Use fewer {} or steps.", Remedy("runs", "runs"))


class Plan(NamedTuple):
    """So many runs of the steps t = 0..steps, and the level of the intervals."""

    steps: int
    runs: int
    seed: int
    confidence: float

    @classmethod
    def read(cls, steps: int, runs: int, seed: int, confidence: Number) -> Plan:
        """From a user's arguments."""
        steps, runs = as_integer(steps, "the number of steps", 0), as_integer(runs, "the number of runs", 1)
        seed, level = as_integer(seed, "the seed", 0), float(as_rational(confidence, "the confidence"))
        if not 0 < level < 1:
            raise InputError(f"the confidence must lie in (0, 1), such as 0.95, not {quote(confidence)}")
        return cls(steps, runs, seed, level)

    def require(self, for_all: int, for_each: int, held: int) -> None:
        """Refuse too much work or memory, given the entries of a step for all runs and for each, and those `held`."""
        what = f"a simulation of {quote(self.runs)} runs and {quote(self.steps)} steps"
        require_memory(8 * held, what, _FEWER)
        if (self.steps + 1) * (for_all + self.runs * for_each) > MOST_ENTRIES:
            raise TooLargeError(say("{} is too much work. {}", what, _FEWER))

    @property
    def note(self) -> str:
        """The label of its results."""
        level = say("{:.12g}% confidence intervals", 100 * self.confidence)
        return say("Estimates from {:,} simulated runs (seed {}), with {}.", self.runs, self.seed, level)
