"""`evochain hitting` for a chain: whether and when it reaches the targets."""

import math
import re
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any

from evochain.cli.answers import Report, records
from evochain.cli.models import chain_of, solved
from evochain.cli.request import Request
from evochain.files.names import whole
from markov import Chain, Law
from markov.results.values import Values
from trees.common.errors import InputError
from trees.common.numbers import as_integer
from trees.common.rows import Rows
from trees.common.states import State
from trees.common.tables import Table
from trees.common.text import for_reading, in_full, listing, quote

_PUNCTUATION = re.compile(r"""[\s,()\[\]'"]+""")


def of_chain(request: Request) -> Report:
    """The probability of a hit and its mean time, from the start and from every state."""
    chain, description = chain_of(request, "targets", "start", "horizon")
    is_ga = request.kind == "ga"
    names = request.given.get("targets") or (["optimum"] if is_ga else [])
    if not names:
        raise InputError(f"name the targets with --target: {_choices(chain)}")
    targets = [state for name in names for state in named_states(chain, name, is_ga)]
    horizon = request.subject.horizon if is_ga else request.given.get("horizon")
    horizon = None if horizon is None else as_integer(horizon, "--horizon", 0)
    origin: Any = request.given.get("start", "random" if is_ga else "init" if chain.labels.get("init") else None)
    start = None if origin is None else _start(request, chain, origin)
    shown = listing(names)

    def table(title: str, columns: dict[str, Values]) -> Table:
        return _by_state(title, columns, start or (), set(targets))

    def ever(chain: Chain) -> Report:
        probabilities, times = chain.hitting_probabilities(targets), chain.hitting_times(targets)
        found = table(f"Reaching {shown}", {"probability": probabilities, "mean time": times})
        states = records(("state", "probability", "mean_time"), found.rows)
        report = Report((), [found], {"targets": names, "exact": times.exact, "notes": found.notes, "states": states})
        return report if start is None else _from_start(chain.law(start), probabilities, times, origin, shown) + report

    def within(chain: Chain) -> Report:
        hits, when = chain.hitting_probabilities(targets, within=horizon), f"within {quote(horizon)} steps"
        found = table(f"Reaching {shown} {when}", {"probability": hits})
        hit = None if start is None else chain.law(start).expectation(hits)
        fields = {"steps": horizon, "probability": hit, "exact": hits.exact, "notes": found.notes}
        words = [] if hit is None else [f"It is reached {when} with probability {for_reading(hit)}."]
        return Report(words, [found], {"horizon": fields | {"states": records(("state", "probability"), found.rows)}})

    report = description + solved(request, chain, ever)
    return report if horizon is None else report + solved(request, chain, within, "computation up to the horizon")


def named_states(chain: Chain, name: str, multisets: bool) -> list[State]:
    """The states that a word on the command line means: a label, or one state, with "a,b" for the tuple (a, b)."""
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
        raise InputError(f"{quote(name)} is not a label or a state; {_choices(chain)}. Repeat --target for several")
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


def _start(request: Request, chain: Chain, name: str) -> Any:
    """The law of the start: even on the named states, or for "random" that of random bits or a random state."""
    if name == "random" and name not in chain.states and name not in chain.labels:
        if request.kind == "ga":
            return request.subject.model.random_start()
        states: Sequence[State] = chain.states
    else:
        states = named_states(chain, name, request.kind == "ga")
    return dict.fromkeys(states, Fraction(1, len(states)))


def _from_start(start: Law, probabilities: Values, times: Values, origin: str, shown: str) -> Report:
    probability, mean = start.expectation(probabilities), start.expectation(times)
    source = "a random start" if origin == "random" else listing([origin])
    time = "infinite, as the target may be missed" if mean == math.inf else f"{for_reading(mean)} steps"
    words = (
        f"From {source}, the target ({shown}) is reached with probability {for_reading(probability)}. "
        f"The mean time is {time}."
    )
    return Report([words], (), {"start": {"name": origin, "probability": probability, "mean_time": mean}})


def _by_state(title: str, columns: dict[str, Values], start: Collection[State], goal: set[State]) -> Table:
    """The start comes first, and the targets and the states that cannot reach them last."""
    probabilities = columns["probability"]
    states, possible = probabilities.states, probabilities.stored.positive()
    first = set(start) if len(start) < len(states) else set()
    order = sorted(states, key=lambda x: (x not in first, x in goal, not possible[states.position(x)]))
    rows = Rows(len(order), lambda k: (order[k], *(column.precise(order[k]) for column in columns.values())))
    return Table(title, ("state", *columns), rows, probabilities.tables()[0].notes)
