"""What the studies of cross-entropy and of the compact GA share: genetic drift, and the answers of a finite chain."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from evochain.analyses.answers import Answer
from evochain.analyses.fixation import FixationSettings, fixation, timed
from evochain.analyses.overview import Section, section
from evochain.analyses.stationary import ranked
from evochain.analyses.subjects import HasFrequencies
from evochain.models.specification import Study
from trees.common.errors import TooLargeError
from trees.common.wording.sentences import say

if TYPE_CHECKING:
    from markov.ce import CompactGA, CrossEntropy, SimulatedTime
    from markov.ce.exact.chains import SamplingChain
    from markov.results.times import HittingTime
    from trees.common.wording.values import Number

DEFAULT_RUNS = 200
DRIFT_RUNS = 1000


@dataclass(frozen=True)
class SamplingStudy(HasFrequencies, Study):
    """A study of a model that draws its solutions from frequencies. With `runs`, it is simulated."""

    model: CrossEntropy | CompactGA
    runs: int | None = field(kw_only=True)
    seed: int | None = field(kw_only=True)

    def fixation_time(self, locus: int | str, border: Number | None, floats: bool) -> HittingTime | None:
        return None if self.runs is not None else self.model.fixation_time(locus, border, floats=floats)

    def simulate_fixation(self, locus: int | str, border: Number | None, steps: int) -> SimulatedTime:
        runs = DRIFT_RUNS if self.runs is None else self.runs
        return self.model.simulate_fixation(steps, runs, self.seed or 0, locus=locus, border=border)

    def drift_sections(self, floats: bool) -> list[Section]:
        """The part of a report on genetic drift, if the model has one.

        Args:
            floats: Whether to compute in floats where an exact value could be had.
        """
        answer = partial(fixation, replace(self, runs=None), FixationSettings(floats=floats))
        return [section("fixation", "Genetic drift", answer)]


def tau_answer(tau: HittingTime) -> Answer:
    """tau on a finite chain."""
    if tau.mean == math.inf:
        words = say("An optimum is sampled with probability {}.", tau.probability)
    else:
        words = say("An optimum is sure to be sampled, at step {} on average.", tau.mean)
    return Answer([words]) + timed(tau, "hitting_time")


def stationary_answer(chain: SamplingChain, noun: str = "density") -> Answer:
    """The mean density and the law under a margin. A law that is too large is given up to the order of the loci."""
    mean = Answer.of(chain.mean_density(), "mean_density")
    try:
        return mean + ranked(chain.stationary(), noun=noun)
    except TooLargeError:
        words = "Each state of the law stands for all that differ from it only in the order of interchangeable loci."
        return mean + ranked(chain.orbits.stationary(), noun=noun) + Answer([words])
