"""What a study of cross-entropy or of ants answers, by which of the model's methods, and its report."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Literal

from evochain.analyses.answers import Answer
from evochain.analyses.fixation import DEFAULT_STEPS
from evochain.analyses.hitting import HittingSettings
from evochain.analyses.options import setting
from evochain.analyses.overview import Gap, HasOverview, Overview, Section, drawing, section, with_its_law
from evochain.analyses.precision import exact_or_float
from evochain.analyses.subjects import HasClaims, HasLongRun, HasRuntime, Subject, Use
from evochain.analyses.verify import verify
from evochain.models.ce.sampling import DEFAULT_RUNS, SamplingStudy, stationary_answer, tau_answer
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.wording.sentences import joined, say

if TYPE_CHECKING:
    from markov.ce import CrossEntropy
    from markov.results.times import HittingTime
    from trees.common.wording.values import Number

DEFAULT_HORIZON = 2
SIMULATED_STEPS = 100
_GRID_POINTS = 2000
_FINEST_GRID = 64

_CDF = say("$P(tau <= t)$")
_FATES = {True: "A run finds an optimum with probability 1.", False: "A run can miss the optimum for ever.", None: ""}
_SIMULATION = Use(("runs", "seed", "horizon"), "that is simulated")
_METHODS = {
    "grid": Use(("grid",), "that is solved on a grid"),
    "chain": Use((), "with the rate 1, which is solved exactly"),
    "interval": Use(("width", "budget"), "that is not simulated"),
    None: Use((), "whose rate is not constant"),
}


@dataclass(frozen=True)
class CEStudy(HasClaims, HasRuntime, HasLongRun, HasOverview, SamplingStudy):
    """A cross-entropy model or an ant colony, and the settings of its analyses, None where the study gives none.

    `load_study` makes it.

    Args:
        title: The study's title, or "".
        model: The `CrossEntropy` or the `AntColony`.
        horizon: The last t of P(tau <= t), or the steps of a simulation.
        grid: The steps of `discretize`.
        width: The width wanted of proven intervals.
        budget: The seconds allowed for them.
        runs: How many runs to simulate, in place of any other method.
        seed: The seed of that simulation.
        files: The study file and the tables that it names.
        source: The keys as they were read, from which `changed` starts.

    >>> from evochain import load_study
    >>> load_study("examples/ce.toml", grid=8).grid
    8
    """

    noun = "a cross-entropy or ant study"

    model: CrossEntropy
    horizon: int | None
    grid: int | None
    width: Fraction | float | None
    budget: Fraction | float | None

    def describe(self) -> str:
        return joined(self.model.summary())

    def heading(self) -> str:
        from markov.ce import AntColony

        return "Ant colony" if isinstance(self.model, AntColony) else "Cross-entropy method"

    def uses(self, ability: type[Subject]) -> Use:
        names, when = _METHODS[self._method]
        if ability is HasOverview:
            return Use([*names, *_SIMULATION.names], when)
        if ability not in (HasRuntime, HasLongRun):
            return super().uses(ability)
        if self.runs is not None:
            return _SIMULATION
        return Use([*names, "horizon"] if ability is HasRuntime else names, when)

    @property
    def _method(self) -> Literal["grid", "chain", "interval"] | None:
        """How the long run is found, if at all: on a grid, on the chain of rho = 1, or as a proven interval."""
        rate = self.model.schedule.constant
        if rate is None:
            return None
        wants_interval = self.given("width", "budget") and not self.given("grid")
        if (self.grid is not None and not wants_interval) or (self.model.margin and rate != 1):
            return "grid"
        return "chain" if rate == 1 else "interval"

    @property
    def _steps(self) -> int:
        return default_grid(self.model) if self.grid is None else self.grid

    def verify(self) -> Answer:
        verdict = self.model.verify()
        return replace(Answer.of(verdict), contradicted=verdict.contradicted)

    def runtime(self, floats: bool) -> Answer:
        """P(tau <= t) up to the horizon, and for a constant rate P(tau < inf), or with a margin E[tau]."""
        ce, method = self.model, self._method
        if self.runs is not None:
            return self._simulation(self.runs)
        if method == "grid":
            grid = ce.discretize(self._steps)
            answer = Answer.of(grid.runtime(), "runtime") if ce.margin else Answer.of(grid.reach_probability(), "reach")
        elif method == "chain":
            answer = tau_answer(ce.runtime(floats=floats))
        elif method == "interval":
            answer = Answer.of(ce.reach_probability(self.width, self.budget), "reach")
        else:
            words = say("The rate is not constant, so there is no value for $P(tau < inf)$: 'verify' tells if it is 1.")
            answer = Answer([words])
        if self.horizon is not None or method is None:
            answer += self._first_steps(self.horizon, floats, "hitting_cdf")
        return answer

    def long_run(self, floats: bool) -> Answer:
        """Where the samples freeze, or with a margin the mean density in the long run."""
        ce, method = self.model, self._method
        if self.runs is not None:
            return self._simulation(self.runs)
        if method is None:
            advice = say("Use verify for what the theorems say, or pass {} to simulate", setting("runs"))
            raise InputError(say("the rate is not constant, so there is no stationary law. {}", advice))
        if ce.margin and method == "grid":
            return stationary_answer(ce.discretize(self._steps), "point of the grid")
        if ce.margin:
            return exact_or_float(not floats, lambda floats: stationary_answer(ce.chain(floats=floats)), "solve")
        frozen = Answer(["Without a margin the samples can freeze on any solution for ever."])
        if method == "chain":
            return frozen + _solved(floats, lambda floats: ce.chain(floats=floats).freezing(), "freeze")
        if method == "grid":
            return frozen + Answer.of(ce.discretize(self._steps).freeze_probabilities(), "freeze")
        return frozen + Answer.of(ce.freeze_probabilities(self.width, self.budget), "freeze")

    def fixation_time(self, locus: int | str, border: Number | None, floats: bool) -> HittingTime | None:
        return super().fixation_time(locus, border, floats) if self.model.schedule.constant == 1 else None

    def drift_sections(self, floats: bool) -> list[Section]:
        ce = self.model
        shows_freezing = ce.schedule.constant == 1 or (ce.schedule.constant and not ce.problem.constrained)
        if ce.shared or ce.schedule.last < DEFAULT_STEPS or not (ce.margin or shows_freezing):
            return []
        return super().drift_sections(floats)

    def _first_steps(self, horizon: int | None, floats: bool, name: str = "") -> Answer:
        steps = self.model.schedule.within(DEFAULT_HORIZON) if horizon is None else horizon
        what = say("computation of {}", _CDF)
        return _solved(floats, lambda floats: self.model.hitting_cdf(steps, floats=floats), name, what)

    def _simulation(self, runs: int) -> Answer:
        steps = self.model.schedule.within(SIMULATED_STEPS) if self.horizon is None else self.horizon
        return Answer.of(self.model.simulate(steps, runs, self.seed or 0), "simulation")

    def overview(self, settings: HittingSettings) -> Overview:
        """Wu and Kolonko's theorems, then what the model does. A simulation stands in for P(tau <= t) if need be."""
        from markov.ce import LeadingOnes

        ce, seed = self.model, self.seed or 0
        reach, ending = replace(self, runs=None, horizon=None)._in_the_end(settings.floats)
        drawings = [drawing("miss_probability", "the miss probability", ce)]
        if type(ce.problem) is LeadingOnes and ce.schedule.constant is not None:
            drawings.append(drawing("success_rate", "Theorem 2", ce.schedule.constant, seed=seed))
            drawings.append(drawing("failure_probability", "Theorem 2's bounds", ce.schedule.constant))
        heading = "Wu and Kolonko's theorems"
        if ce.problem.is_flat():
            check = Section("verify", heading, Gap(heading, "They exclude a problem whose solutions are all optimal."))
        else:
            check = section("verify", heading, partial(verify, self, settings), *drawings)
        # The horizon of a study with runs is that of the simulation, and far beyond what is exact.
        first_steps = partial(self._first_steps, self.horizon if self.runs is None else None, settings.floats)
        early = section(
            "hitting-cdf", "The time to an optimum", first_steps, drawing("hitting_cdf", _CDF, ce, seed=seed)
        )
        simulated = []
        if self.runs is not None or isinstance(early.found, Gap):
            runs = DEFAULT_RUNS if self.runs is None else self.runs
            simulated.append(section("simulation", "A simulation", partial(self._simulation, runs)))
        # Of the later sections, only an estimate adds to what `verify` has said.
        estimates = [reach, *simulated] if ce.margin or self.grid else simulated
        verdict = [*_verdict(check), *(sentence for part in estimates for sentence in part.sentences[:1])]
        drift = self.drift_sections(settings.floats)
        if ce.problem.is_flat():
            verdict = ["The cost is flat, so only genetic drift is at work."]
            verdict += [sentence for part in drift for sentence in part.sentences[:1]]
        sections = [_without_repeats(check, reach, ending), early, reach, ending, *drift, *simulated]
        return Overview(self.describe(), verdict, sections, seed)

    def _in_the_end(self, floats: bool) -> tuple[Section, Section]:
        paths = drawing("density_paths", "the density's paths", self.model, seed=self.seed or 0)
        reaching, ending = "Reaching an optimum", "The long run"
        if self._method is None:
            why = "The rate is not constant, so no finite computation gives it; the theorems say what is known."
            return (
                Section("hitting", reaching, Gap(say("The value of $P(tau < inf)$"), why)),
                Section("stationary", ending, Gap("The law of the long run", why), [paths]),
            )
        return (
            with_its_law(section("hitting", reaching, partial(self.runtime, floats))),
            section("stationary", ending, partial(self.long_run, floats), paths),
        )


def default_grid(ce: CrossEntropy) -> int:
    """A grid that is quick to solve, or a somewhat finer one if only that has an error estimate."""
    from markov.ce.grid import least_grid

    dimensions, least = len(ce.start) * (len(ce.alphabet) - 1), least_grid(ce)
    affordable = min(_FINEST_GRID, max(4, int(_GRID_POINTS ** (1 / max(dimensions, 1))) // 4 * 4))
    return max(affordable, least) if dimensions * math.log(least + 1) <= math.log(10 * _GRID_POINTS) else affordable


def _solved(floats: bool, analysis: Callable[[bool], Result], name: str, what: str = "solve") -> Answer:
    return exact_or_float(not floats, lambda floats: Answer.of(analysis(floats), name), what)


def _verdict(check: Section) -> list[str]:
    """The sentences of `verify`, led by the answer to the first question that one asks of the model."""
    from markov.ce.theorems import WuKolonkoVerdict

    found = None if isinstance(check.found, Gap) else check.found.result
    if not isinstance(found, WuKolonkoVerdict):
        return ["The theorems could not be checked for this model."]
    if found.contradicted:
        return list(check.sentences)
    return [joined([_FATES[found.reaches], "No claim of Wu and Kolonko (2014) is contradicted."]), *found.findings]


def _without_repeats(check: Section, *others: Section) -> Section:
    """The verdict has its sentences, and later sections give some of its intervals again, narrower."""
    if isinstance(check.found, Gap):
        return check
    answers = [other.found for other in others if isinstance(other.found, Answer)]
    later = {(table.title, *table.columns) for answer in answers for table in answer.evidence}
    tables = [table for table in check.found.evidence if (table.title, *table.columns) not in later]
    return replace(check, found=replace(check.found, evidence=tables), said=len(check.sentences))
