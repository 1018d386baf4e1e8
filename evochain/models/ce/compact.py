"""What a study of the compact GA answers, and its report."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from evochain.analyses.answers import Answer
from evochain.analyses.hitting import HittingSettings
from evochain.analyses.overview import Gap, HasOverview, Overview, section, with_its_law
from evochain.analyses.precision import exact_or_float
from evochain.analyses.subjects import HasLongRun, HasRuntime, Subject, Use
from evochain.models.ce.sampling import DEFAULT_RUNS, SamplingStudy, stationary_answer, tau_answer
from trees.common.wording.sentences import joined

if TYPE_CHECKING:
    from markov.ce import CompactGA

SIMULATED_STEPS = 10_000


@dataclass(frozen=True)
class CompactStudy(HasRuntime, HasLongRun, HasOverview, SamplingStudy):
    """A compact GA, and the settings of its analyses, None where the study gives none."""

    noun = "a study of the compact GA"

    model: CompactGA
    horizon: int | None

    def describe(self) -> str:
        return joined(self.model.summary())

    def heading(self) -> str:
        return "Compact genetic algorithm"

    def uses(self, ability: type[Subject]) -> Use:
        if ability is HasRuntime and self.runs is None:
            return Use(["horizon"], "that is not simulated")
        return super().uses(ability)

    def runtime(self, floats: bool) -> Answer:
        """The law of tau, or its estimates if the study has runs."""
        if self.runs is not None:
            steps = SIMULATED_STEPS if self.horizon is None else self.horizon
            return Answer.of(self.model.simulate(steps, self.runs, self.seed or 0), "simulation")
        answer = tau_answer(self.model.runtime(floats=floats))
        if self.horizon is not None:
            answer += exact_or_float(not floats, partial(self._first_steps, self.horizon), "law up to the horizon")
        return answer

    def _first_steps(self, horizon: int, floats: bool) -> Answer:
        return Answer.of(self.model.chain(floats=floats).tau.distribution(horizon), "distribution")

    def long_run(self, floats: bool) -> Answer:
        """Where the frequencies freeze, or with a margin their law in the long run."""
        model = self.model
        if model.margin:
            return exact_or_float(not floats, lambda floats: stationary_answer(model.chain(floats=floats)), "solve")
        ends = exact_or_float(not floats, lambda floats: Answer.of(model.absorption(floats=floats), "freeze"), "solve")
        return Answer(["Without a margin the frequencies can freeze on any string for ever."]) + ends

    def overview(self, settings: HittingSettings) -> Overview:
        """The runtime, genetic drift and the long run. A simulation stands in for a runtime that is out of reach."""
        # The horizon of a study with runs is that of the simulation.
        solved = replace(self, runs=None, horizon=self.horizon if self.runs is None else None)
        sections = [
            with_its_law(section("hitting", "The time to an optimum", partial(solved.runtime, settings.floats)))
        ]
        if self.runs is not None or isinstance(sections[0].found, Gap):
            simulated = self if self.runs is not None else replace(self, runs=DEFAULT_RUNS, horizon=None)
            sections.append(section("simulation", "A simulation", partial(simulated.runtime, settings.floats)))
        sections += self.drift_sections(settings.floats)
        verdict = [sentence for part in sections for sentence in part.sentences[:1]]
        sections.append(section("stationary", "The long run", partial(self.long_run, settings.floats)))
        return Overview(self.describe(), verdict or ["No analysis reaches this model."], sections, self.seed or 0)
