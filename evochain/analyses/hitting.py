"""Whether and when a model reaches its targets."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from evochain.analyses.answers import Answer, records
from evochain.analyses.options import Option, setting
from evochain.analyses.precision import PATIENCE, Precision, solved
from evochain.analyses.questions import Question
from evochain.analyses.subjects import HasChain, HasRuntime
from evochain.files.names import whole
from evochain.studies.document import Numeral
from markov import Chain, Law
from markov.results.times import HittingTime
from markov.results.values import Values
from trees.common.containers.rows import Rows
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

MOST_UNASKED_STATES = 4000
"""On more states, the further solves for the variance wait until a quantile is asked for."""

_LEVELS = ("1/10", "1/2", "9/10")
_PUNCTUATION = re.compile(r"""[\s,()\[\]'"]+""")


class HittingSettings(Precision):
    """The settings of `hitting` on a chain."""

    targets: Annotated[list[str], Option("A label or a state; repeat for more.", "NAME", (HasChain,), "-t")] = Field(
        default_factory=list
    )
    start: Annotated[str | None, Option("The start: a state, a label or 'random'.", "NAME", (HasChain,), "-s")] = None
    horizon: Annotated[
        int | str | None, Option("Also give the probability of a hit within T steps.", "T", (HasChain,))
    ] = None
    quantile: Annotated[
        list[Numeral], Option("A quantile of the time from the start; repeat for more.", "Q", (HasChain,), "-q")
    ] = Field(default_factory=list)

    @property
    def aimed(self) -> bool:
        """Whether the caller has said what to hit, from where, or by when."""
        return bool(self.targets or self.quantile) or self.start is not None or self.horizon is not None


def hitting(subject: HasRuntime | HasChain, settings: HittingSettings) -> Answer:
    """The model's own answer, or else that of its chain, which alone takes these settings."""
    if isinstance(subject, HasChain) and (settings.aimed or settings.exact or not isinstance(subject, HasRuntime)):
        return _of_chain(subject, settings)
    assert isinstance(subject, HasRuntime)
    return subject.runtime(settings.floats)


def _of_chain(subject: HasChain, settings: HittingSettings) -> Answer:
    """The probability of a hit and its mean time, from the start and from every state."""
    chain, parameters = subject.exact_chain() if settings.exact else subject.chain()
    names = settings.targets or list(subject.targets)
    if not names:
        raise InputError(say("name the targets with {}: {}", setting("targets"), _choices(chain)))
    targets = [state for name in names for state in _named_states(chain, name, subject.multisets)]
    horizon = subject.default_horizon() if settings.horizon is None else as_integer(settings.horizon, "the horizon", 0)
    origin, start = _start(subject, chain, settings.start)
    shown = listing(names)

    def table(title: str, columns: dict[str, Values]) -> Table:
        return _by_state(title, columns, start, set(targets))

    def ever(chain: Chain) -> Answer:
        probabilities, times = chain.hitting_probabilities(targets), chain.hitting_times(targets)
        found = table(f"Reaching {shown}", {"probability": probabilities, "mean time": times})
        states = records(("state", "probability", "mean_time"), found.rows)
        answer = Answer((), [found], {"targets": names, "exact": times.exact, "notes": found.notes, "states": states})
        return _from_start(chain.law(start), probabilities, times, origin, shown) + answer if start else answer

    def within(chain: Chain) -> Answer:
        hits, when = chain.hitting_probabilities(targets, within=horizon), f"within {quote(horizon)} steps"
        found = table(f"Reaching {shown} {when}", {"probability": hits})
        hit = chain.law(start).expectation(hits) if start else None
        words = [say("It is reached {} with probability {}.", when, hit)] if start else []
        states = records(("state", "probability"), found.rows)
        fields = {"steps": horizon, "probability": hit, "exact": hits.exact, "notes": found.notes, "states": states}
        return Answer(words, [found], {"horizon": fields})

    def varying(chain: Chain) -> Answer:
        return spread(chain.hitting_time(targets, start), settings.quantile)

    if settings.quantile and not start:
        raise InputError(say("a quantile needs a start: give {}", setting("start")))
    answer = solved(chain, settings, ever)
    if start and (settings.quantile or len(chain.states) <= MOST_UNASKED_STATES):
        try:
            answer += solved(chain, settings, varying, "computation of the variance")
        except (TooLargeError, AccuracyError) as refusal:
            if settings.quantile:
                raise
            answer += Answer([say("No variance is given: {}", refusal.message)])
    elif start:
        answer += Answer([say("On so many states, the variance and quantiles come only with {}.", setting("quantile"))])
    if horizon is not None:
        answer += solved(chain, settings, within, "computation up to the horizon")
    return answer.at(parameters)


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
        advice = say("With {}, the command tries for longer.", setting("quantile"))
        why = advice if isinstance(refusal, TooLargeError) else ""
        words.append(joined(["No quantiles are given.", why or say("The reason: {}.", refusal.message)]))
        return Answer(words, (), {"spread": fields | {"notes": [*time.notes, words[-1]]}})
    shown = [joined([say("{}", value) for value in values], ", ") for values in (levels, times)]
    words.append(say("Quantiles of the time at {}: {} {}.", *shown, time.unit))
    error = max(getattr(t, "error", 0.0) for t in times)
    remarks = [say("A quantile that is no whole number has a relative error of up to {:.0e}.", error)] if error else []
    fields |= {"quantiles": dict(zip(levels, times, strict=True)), "notes": [*time.notes, *remarks]}
    return Answer([*words, *remarks], (), {"spread": fields}, runtime=time)


def _named_states(chain: Chain, name: str, multisets: bool) -> list[State]:
    """The states that a word means: a label, or one state, with "a,b" for the tuple (a, b)."""
    forced, _, rest = name.partition(":")
    kinds, name = ((forced,), rest) if forced in ("label", "state") and rest else (("label", "state"), name)
    label = chain.labels.get(name) if "label" in kinds else None
    states = _states_called(chain, name, multisets) if "state" in kinds else []
    if len(states) > 1:
        raise InputError(f"{quote(name)} fits several states: {listing(map(repr, states))}")
    if label is not None and states and label != set(states):
        raise InputError(f"{quote(name)} is both a label and a state: write label:{name} or state:{name}")
    if label is not None and not label:
        raise InputError(f"no state has the label {quote(name)}")
    if label is None and not states:
        cause = f"{quote(name)} is not a label or a state; {_choices(chain)}"
        raise InputError(say("{}. Give each of several with {}", cause, setting("targets")))
    return states or sorted(label or (), key=chain.states.position)


def _choices(chain: Chain) -> str:
    labels = f"the labels are {listing(chain.labels, 12)}, and " if chain.labels else ""
    return f"{labels}the states are {listing(chain.states)}"


def _states_called(chain: Chain, name: str, multisets: bool) -> list[State]:
    parts = _parts(name)
    if multisets:
        return [population for population in [tuple(sorted(parts))] if population in chain.states]
    return [state for state in chain.states if in_full(state) == name] or [
        state
        for state in chain.states
        if (isinstance(state, tuple) and _parts(in_full(state)) == parts)
        or (isinstance(state, float) and state == whole(name))
    ]


def _parts(name: str) -> list[str]:
    return [part for part in _PUNCTUATION.split(name) if part]


def _start(subject: HasChain, chain: Chain, name: str | None) -> tuple[str, Mapping[State, Value]]:
    """The name and the law of the start, both empty if there is none. The law is even on the named states."""
    own = subject.random_start() if name in (None, "random") else None
    if own is not None:
        return "random", own
    if name is None and not chain.labels.get("init"):
        return "", {}
    name = "init" if name is None else name
    if name == "random" and name not in chain.states and name not in chain.labels:
        states: Sequence[State] = chain.states
    else:
        states = _named_states(chain, name, subject.multisets)
    return name, dict.fromkeys(states, Fraction(1, len(states)))


def _from_start(start: Law, probabilities: Values, times: Values, origin: str, shown: str) -> Answer:
    probability, mean = start.expectation(probabilities), start.expectation(times)
    source = "a random start" if origin == "random" else listing([origin])
    time = "infinite, as the target may be missed" if mean == math.inf else say("{} steps", mean)
    words = say(
        "From {}, the target ({}) is reached with probability {}. The mean time is {}.",
        source,
        shown,
        probability,
        time,
    )
    return Answer([words], (), {"start": {"name": origin, "probability": probability, "mean_time": mean}})


def _by_state(title: str, columns: dict[str, Values], start: Collection[State], goal: set[State]) -> Table:
    """The start comes first, and the targets and the states that cannot reach them last."""
    probabilities = columns["probability"]
    states, possible = probabilities.states, probabilities.stored.positive()
    first = set(start) if len(start) < len(states) else set()
    order = sorted(states, key=lambda x: (x not in first, x in goal, not possible[states.position(x)]))
    rows = Rows(len(order), lambda k: (order[k], *(column.precise(order[k]) for column in columns.values())))
    return Table(title, ("state", *columns), rows, probabilities.tables()[0].notes)


QUESTION = Question(
    "hitting",
    HittingSettings,
    (HasRuntime, HasChain),
    analysis=hitting,
    example="examples/weather.csv --target snow --start rain",
)
