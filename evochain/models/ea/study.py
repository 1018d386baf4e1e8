"""What an EA study answers, and its report."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from evochain.analyses.answers import Answer, Parameters
from evochain.analyses.hitting import HittingSettings, spread
from evochain.analyses.overview import (
    Gap,
    HasOverview,
    NoAnswer,
    Overview,
    Reach,
    Section,
    drawing,
    hitting_section,
    section,
)
from evochain.analyses.precision import PATIENCE, TRY_LONGER, exact_or_float
from evochain.analyses.subjects import Clock, HasTimedChain
from evochain.models.specification import Study
from markov.elimination.effort import time_limit
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.showing.results import Result
from trees.common.wording.sentences import joined, say
from trees.common.wording.values import Number

if TYPE_CHECKING:
    from markov import Chain, Law
    from markov.ea import EA

MOST_STATES = 3000
"""For a report's fixed-budget curve and drift."""
SEARCH_SECONDS = 60.0
"""What a report spends unasked on the optimal rate."""
_POINTS = 40


@dataclass(frozen=True)
class EAStudy(HasTimedChain, HasOverview, Study):
    """An EA and what is to be said of it. `load_study` makes it.

    Args:
        title: The study's title, or "".
        model: The `EA`.
        unit: "generations" or "evaluations", for the runtime, the budget and the horizon.
        budget: A time at which `hitting` also gives the mean best fitness.
        horizon: A time within which `hitting` also gives the probability of an optimum.
        optimal_rate: Whether `hitting` also finds the best rate of standard bit mutation.
        files: The study file and the tables that it names.
        source: The keys as they were read, from which `changed` starts.

    >>> from evochain import load_study
    >>> load_study("examples/ea.toml", offspring=4).model.name
    '(1+4) EA'
    """

    noun = "an EA study"
    targets = ("optimum",)

    model: EA
    unit: str
    budget: int | None
    horizon: int | None
    optimal_rate: bool

    def describe(self) -> str:
        return joined([*self.model.summary(), "A step is a generation."])

    def heading(self) -> str:
        return "Evolutionary algorithm"

    def chain(self) -> tuple[Chain, Parameters]:
        return self.model.chain(), {}

    def exact_chain(self) -> tuple[Chain, Parameters]:
        return self.model.chain(exact=True), {}

    def random_start(self) -> Law:
        return self.model.random_start()

    def default_horizon(self) -> int | None:
        return self.horizon

    @property
    def may_be_exact(self) -> bool:
        return self.model.has_exact_rates

    def clock(self) -> Clock:
        return Clock(self.unit, *self.model.clock(self.unit))

    def runtime(self, exact: bool | None, levels: Sequence[Number], horizon: int | None) -> Answer:
        answer = self._solved(exact, partial(self._runtime, levels), "solve")
        if horizon is not None:
            answer += self._solved(exact, partial(self._within, horizon), "computation up to the horizon")
        return answer

    def beside_runtime(self, exact: bool | None) -> Answer:
        answer = Answer()
        if self.budget is not None:
            answer += self._solved(exact, partial(self._after, self.budget), "computation up to the budget")
        if self.optimal_rate:
            answer += Answer.of(self.model.optimal_rate(self.unit), "optimal_rate")
        return answer

    def _solved(self, exact: bool | None, analysis: Callable[[bool], Answer], what: str) -> Answer:
        """`analysis(exact)`. If that is left open, it is exact where possible and quick."""
        if exact:
            return analysis(True)
        with time_limit(PATIENCE):
            return exact_or_float(
                exact is None and self.may_be_exact, lambda floats: analysis(not floats), what, TRY_LONGER
            )

    def _runtime(self, levels: Sequence[Number], exact: bool) -> Answer:
        time = self.model.runtime(exact=exact)
        evaluations = time.rescaled(*self.model.clock("evaluations"), "The runtime, in evaluations", "evaluations")
        chosen, other = (time, evaluations) if self.unit == "generations" else (evaluations, time)
        if time.mean == math.inf:
            words = say("An optimum is found with probability {}, so the mean runtime is infinite.", time.probability)
        else:
            words = say("The mean runtime is {} {}, or {} {}.", chosen.mean, chosen.unit, other.mean, other.unit)
        try:
            details = spread(chosen, levels)
        except (TooLargeError, AccuracyError) as refusal:
            if exact or levels:
                raise
            details = Answer([say("No variance is given: {}", refusal.message)])
        fields = {
            "lumping": time.lumping,
            "exact": time.exact,
            "unit": self.unit,
            "start": {"name": "random", "probability": time.probability, "mean_time": chosen.mean},
            "mean_generations": time.mean,
            "mean_evaluations": evaluations.mean,
            "notes": time.notes,
        }
        return Answer([words], chosen.tables(), fields) + details

    def _within(self, horizon: int, exact: bool) -> Answer:
        steps = self.clock().steps_within(horizon)
        chances = self.model.runtime(exact=exact).cdf([steps])
        chance = chances.precise(steps)
        words = say("An optimum is found within {:,} {} with probability {}.", horizon, self.unit, chance)
        fields = {"steps": steps, "probability": chance, "exact": exact, "notes": chances.tables()[0].notes}
        return Answer([words], (), {"horizon": fields})

    def _after(self, budget: int, exact: bool) -> Answer:
        curve = self.model.fixed_budget([budget], self.unit, exact=exact)
        words = say(
            "After {:,} {} from a random start, the best parent has a mean fitness of {}.",
            budget,
            self.unit,
            curve[budget],
        )
        fields = {"time": budget, "mean_fitness": curve[budget], "exact": exact, "notes": curve.tables()[0].notes}
        return Answer([words], (), {"budget": fields})

    def overview(self, settings: HittingSettings) -> Overview:
        """The runtime, the fixed-budget curve, the drift, and the optimal mutation rate."""
        runtime = hitting_section(replace(self, optimal_rate=False), settings)
        sections = [
            replace(runtime, heading="The runtime"),
            _drawn("fixed-budget", "The fitness over time", self._curve, "mean_curve"),
            _drawn("drift", "The drift", self._drift, "drift"),
            _drawn("optimal-rate", "The optimal mutation rate", self._best_rate, "runtime_by_rate"),
        ]
        verdict = [*runtime.sentences[:1], *sections[-1].sentences[:1]]
        return Overview(self.describe(), verdict or ["The runtime of this EA is out of reach."], sections)

    def _curve(self) -> Result:
        """Up to the budget; or to twice the mean runtime, but no further than LeadingOnes would need."""
        ea = self.model
        Reach(len(ea.states), MOST_STATES, "In Python, ea.fixed_budget").check()
        first, each = ea.clock(self.unit)
        if self.budget is None:
            last = math.ceil(2 * min(ea.runtime(exact=False).conditional_mean or 0, ea.length**2))
        else:
            last = (self.budget - first) // each
        step = max(1, last // _POINTS)
        return ea.fixed_budget([first + each * t for t in range(0, max(last, 1) + 1, step)], self.unit, exact=False)

    def _drift(self) -> Result:
        Reach(len(self.model.states), MOST_STATES, "In Python, ea.drift").check()
        return self.model.drift(exact=False)

    def _best_rate(self) -> Result:
        if len(self.model.landscape.values) == 1:
            raise NoAnswer("every string is optimal, whatever the rate")
        return self.model.optimal_rate(self.unit, seconds=None if self.optimal_rate else SEARCH_SECONDS)


def _drawn(key: str, heading: str, find: Callable[[], Result], figure: str) -> Section:
    """A result with the figure that shows it."""
    part = section(key, heading, lambda: Answer.of(find()))
    if isinstance(part.found, Gap):
        return part
    return replace(part, drawings=[drawing(figure, heading.lower(), part.found.result)])
