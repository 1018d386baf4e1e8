"""Whether and when a model reaches its targets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import Field

from evochain.analyses.answers import Answer, records
from evochain.analyses.naming import Start, choices, named_start, named_states
from evochain.analyses.options import Option, setting
from evochain.analyses.precision import CHAINS, PATIENCE, Precision, solved
from evochain.analyses.questions import Question
from evochain.analyses.subjects import Clock, HasChain, HasRuntime, HasTimedChain
from evochain.studies.document import Numeral
from markov.continuous import AnyChain
from markov.results.times import HittingTime, StepCount
from markov.results.values import Values
from trees.common.containers.rows import Rows
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

MOST_UNASKED_STATES = 4000
"""On more states, the further solves for the variance wait until a quantile is asked for."""

_LEVELS = ("1/10", "1/2", "9/10")


class HittingSettings(Precision):
    """The settings of `hitting` on a chain."""

    targets: Annotated[list[str], Option("A label or a state; repeat for more.", "NAME", CHAINS, "-t")] = Field(
        default_factory=list
    )
    start: Annotated[str | None, Option("The start: a state, a label or 'random'.", "NAME", CHAINS, "-s")] = None
    horizon: Annotated[
        Numeral | None, Option("Also give the probability of a hit within T steps, or the time T.", "T", CHAINS)
    ] = None
    quantile: Annotated[
        list[Numeral], Option("A quantile of the time from the start; repeat for more.", "Q", CHAINS, "-q")
    ] = Field(default_factory=list)

    @property
    def needs_chain(self) -> bool:
        """Whether the caller asks for what the limit of a family cannot tell."""
        return bool(self.quantile) or self.horizon is not None

    @property
    def aimed(self) -> bool:
        """Whether the caller has said what to hit, from where, or by when."""
        return bool(self.targets) or self.start is not None or self.needs_chain


def hitting(subject: HasRuntime | HasChain, settings: HittingSettings) -> Answer:
    """The model's own answer, or else that of its chain, which alone takes these settings."""
    if isinstance(subject, HasTimedChain):
        return _of_algorithm(subject, settings)
    if isinstance(subject, HasChain):
        return _of_chain(subject, settings)
    return subject.runtime(settings.floats)


def _of_algorithm(subject: HasTimedChain, settings: HittingSettings) -> Answer:
    """The runtime; or, for other targets or another start, the answer of the chain in the same unit."""
    exact = settings.wanted(subject.may_be_exact)
    if settings.targets or settings.start is not None:
        clock = subject.clock()
        answer = _of_chain(subject, settings, clock) + Answer(fields={"unit": clock.unit})
    else:
        given = settings.horizon
        horizon = subject.default_horizon() if given is None else as_integer(given, "the horizon", 0)
        answer = subject.runtime(exact, settings.quantile, horizon)
    return answer + subject.beside_runtime(exact)


def _of_chain(subject: HasChain, settings: HittingSettings, clock: Clock | None = None) -> Answer:
    """The probability of a hit and its mean time, from the start and from every state."""
    chain, parameters = settings.chain_of(subject)
    names = settings.targets or list(subject.targets)
    if not names:
        raise InputError(say("name the targets with {}: {}", setting("targets"), choices(chain)))
    targets = named_states(chain, names, subject.multisets, "targets")
    horizon = subject.default_horizon() if settings.horizon is None else _horizon(settings.horizon, chain)
    steps = clock.steps_within(horizon) if clock and isinstance(horizon, int) else horizon
    start = named_start(subject, chain, settings.start)
    if settings.quantile and not start.law:
        raise InputError(say("a quantile needs a start: give {}", setting("start")))

    hit = _Hit(names, targets, start, clock)
    answer = solved(chain, settings, hit.ever)
    if start.law:
        answer += _variance(chain, settings, hit)
    if horizon is not None:
        answer += solved(chain, settings, partial(hit.within, horizon, steps), "computation up to the horizon")
    return answer.at(parameters)


@dataclass(frozen=True)
class _Hit:
    """The targets, under their `names`, and the start. Each answer takes the chain, which may be exact or in floats."""

    names: Sequence[str]
    targets: list[State]
    start: Start
    clock: Clock | None

    def ever(self, chain: AnyChain) -> Answer:
        probabilities, times = chain.hitting_probabilities(self.targets), chain.hitting_times(self.targets)
        if self.clock:
            times = times.rescaled(self.clock.first, self.clock.each)
        table = self._by_state(f"Reaching {listing(self.names)}", {"probability": probabilities, "mean time": times})
        states = records(("state", "probability", "mean_time"), table.rows)
        fields = {"targets": self.names, "exact": times.exact, "notes": table.notes, "states": states}
        answer = Answer((), [table], fields)
        return self._from_start(chain, probabilities, times) + answer if self.start.law else answer

    def within(self, horizon: int | Value, steps: int | Value, chain: AnyChain) -> Answer:
        hits, unit = chain.hitting_probabilities(self.targets, within=steps), self._unit(chain)
        when = say("within {} {}", horizon, unit) if chain.continuous else f"within {quote(horizon)} {unit}"
        table = self._by_state(f"Reaching {listing(self.names)} {when}", {"probability": hits})
        probability, words = None, []
        if self.start.law:
            probability = chain.law(self.start.law).expectation(hits)
            words.append(say("It is reached {} with probability {}.", when, probability))
        fields = {
            "time" if chain.continuous else "steps": steps,
            "probability": probability,
            "exact": hits.exact,
            "notes": table.notes,
            "states": records(("state", "probability"), table.rows),
        }
        return Answer(words, [table], {"horizon": fields})

    def spread(self, levels: Sequence[Number], chain: AnyChain) -> Answer:
        time = chain.hitting_time(self.targets, self.start.law)
        if self.clock and isinstance(time, StepCount):
            time = time.rescaled(self.clock.first, self.clock.each, time.title, self.clock.unit)
        return spread(time, levels)

    def _unit(self, chain: AnyChain) -> str:
        if self.clock:
            return self.clock.unit
        return "units of time" if chain.continuous else "steps"

    def _from_start(self, chain: AnyChain, probabilities: Values, times: Values) -> Answer:
        law = chain.law(self.start.law)
        probability, mean = law.expectation(probabilities), law.expectation(times)
        words = say(
            "From {}, the target ({}) is reached with probability {}. The mean time is {}.",
            self.start.shown,
            listing(self.names),
            probability,
            "infinite, as the target may be missed" if mean == math.inf else say("{} {}", mean, self._unit(chain)),
        )
        return Answer([words], (), {"start": {"name": self.start.name, "probability": probability, "mean_time": mean}})

    def _by_state(self, title: str, columns: dict[str, Values]) -> Table:
        """The start comes first, and the targets and the states that cannot reach them last."""
        probabilities = columns["probability"]
        states, possible = probabilities.states, probabilities.stored.positive()
        first = set(self.start.law) if len(self.start.law) < len(states) else set()
        goal = set(self.targets)
        order = sorted(states, key=lambda x: (x not in first, x in goal, not possible[states.position(x)]))
        rows = Rows(len(order), lambda k: (order[k], *(column.precise(order[k]) for column in columns.values())))
        return Table(title, ("state", *columns), rows, probabilities.tables()[0].notes)


def _variance(chain: AnyChain, settings: HittingSettings, hit: _Hit) -> Answer:
    """The spread of the time, or why there is none. A quantile that is asked for is given or refused."""
    if not settings.quantile and len(chain.states) > MOST_UNASKED_STATES:
        return Answer([say("On so many states, the variance and quantiles come only with {}.", setting("quantile"))])
    try:
        return solved(chain, settings, partial(hit.spread, settings.quantile), "computation of the variance")
    except (TooLargeError, AccuracyError) as refusal:
        if settings.quantile:
            raise
        return Answer([say("No variance is given: {}", refusal.message)])


def spread(time: HittingTime, asked: Sequence[Number] = ()) -> Answer:
    """The variance and the quantiles of a time from a start. Unless levels are `asked` for, quantiles must be quick."""
    levels = sorted({read_parameter(q, "a quantile's level", above=0, below=1).value for q in asked or _LEVELS})
    if time.conditional_mean is None:
        quantiles = dict.fromkeys(levels, math.inf)
        return Answer(fields={"spread": {"variance": math.inf, "conditional_mean": None, "quantiles": quantiles}})
    if time.mean == math.inf:
        words = [say("Where it is reached, the mean time is {} {}.", time.conditional_mean, time.unit)]
    else:
        words = [say("The variance of that time is {}.", time.variance)]
    fields: dict[str, object] = {"variance": time.variance, "conditional_mean": time.conditional_mean}
    try:
        times = time.quantiles(levels, None if asked else PATIENCE)
    except (InputError, AccuracyError) as refusal:
        if asked:
            raise
        if isinstance(refusal, TooLargeError):
            words.append(say("No quantiles are given. With {}, the command tries for longer.", setting("quantile")))
        else:
            words.append(say("No quantiles are given. The reason: {}.", refusal.message))
        return Answer(words, (), {"spread": fields | {"notes": [*time.notes, words[-1]]}})
    shown = [joined([say("{}", value) for value in values], ", ") for values in (levels, times)]
    words.append(say("Quantiles of the time at {}: {} {}.", *shown, time.unit))
    error = max(getattr(t, "error", 0.0) for t in times)
    remarks = [say("A quantile that is not exact has a relative error of up to {:.0e}.", error)] if error else []
    fields |= {"quantiles": dict(zip(levels, times, strict=True)), "notes": [*time.notes, *remarks]}
    return Answer([*words, *remarks], (), {"spread": fields}, runtime=time)


def _horizon(given: Number, chain: AnyChain) -> int | Value:
    if chain.continuous:
        return read_parameter(given, "the horizon", least=0).given
    return as_integer(given, "the horizon", 0)


QUESTION = Question(
    "hitting",
    HittingSettings,
    (HasTimedChain, HasRuntime, HasChain),
    analysis=hitting,
    example="examples/weather.csv --target snow --start rain",
)
