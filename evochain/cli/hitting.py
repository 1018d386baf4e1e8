"""`evochain hitting` for a chain: whether and when it reaches the targets."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from evochain.cli.models import chain_of, solved
from evochain.cli.report import Report, records
from evochain.cli.request import Request
from markov import Chain
from markov.values import Rows
from trees.common.errors import InputError
from trees.common.numbers import as_integer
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
        labels = f"the labels are {listing(chain.labels, 12)}, and " if chain.labels else ""
        raise InputError(f"name the targets with --target: {labels}the states are {listing(chain.states)}")
    targets = [state for name in names for state in named_states(chain, name, is_ga)]
    horizon = request.subject.horizon if is_ga else request.given.get("horizon")
    horizon = None if horizon is None else as_integer(horizon, "--horizon", 0)
    origin = request.given.get("start", "random" if is_ga else "init" if chain.labels.get("init") else None)
    start = None if origin is None else _start(request, chain, origin)

    def analysis(chain: Chain) -> Report:
        columns = {"probability": chain.hitting_probabilities(targets), "mean_time": chain.hitting_times(targets)}
        if horizon is not None:
            columns["within_horizon"] = chain.hitting_probabilities(targets, within=horizon)
        asked = Report((), (), {"targets": names, "horizon": horizon, "exact": chain.exact})
        found = Report() if start is None else _from_start(columns, start, origin, names, horizon)
        return asked + found + _by_state(chain, columns, start or {}, targets, names, horizon)

    return description + solved(request, chain, analysis)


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
        labels = f"the labels are {listing(chain.labels, 12)}, and " if chain.labels else ""
        raise InputError(
            f"{quote(name)} is not a label or a state; {labels}the states are {listing(chain.states, 4)}. "
            "Repeat --target for several"
        )
    return states or sorted(label or (), key=chain.states.position)


def _states_called(chain: Chain, name: str, multisets: bool) -> list[State]:
    parts = _parts(name)
    if multisets:
        return [population for population in [tuple(sorted(parts))] if population in chain.states]
    return [state for state in chain.states if in_full(state) == name] or [
        state for state in chain.states if isinstance(state, tuple) and _parts(in_full(state)) == parts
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


def _from_start(columns: dict[str, Any], start: Any, origin: Any, names: Sequence[str], horizon: int | None) -> Report:
    law = Chain.from_stored(np.zeros((0, 0)), columns["probability"].states).law(start)
    values = {key: law.expectation(column) for key, column in columns.items()}
    probability, mean, *within = map(for_reading, values.values())
    source = "a random start" if origin == "random" else listing([origin])
    time = "The mean time is infinite, as it may be missed" if mean == "inf" else f"The mean time is {mean} steps"
    words = f"From {source}, the target ({listing(names)}) is reached with probability {probability}. {time}."
    words += f" The probability of a hit within {horizon:,} steps is {within[0]}." if within else ""
    return Report([words], (), {"start": {"name": origin, **values}})


def _by_state(
    chain: Chain, columns: dict[str, Any], start: Any, targets: list[State], names: Sequence[str], horizon: int | None
) -> Report:
    """The start comes first, and the targets and the states that cannot reach them last."""
    probabilities, goal = columns["probability"], set(targets)
    first = start if len(start) < len(chain.states) else ()
    order = sorted(chain.states, key=lambda x: (x not in first, x in goal, probabilities.precise(x) == 0))
    rows = Rows(len(order), lambda k: (order[k], *(column.precise(order[k]) for column in columns.values())))
    headings = ("state", "probability", "mean time", f"within {horizon} steps")[: len(columns) + 1]
    notes = list(dict.fromkeys(note for column in columns.values() for note in column.tables()[0].notes))
    table = Table(f"Reaching {listing(names)}", headings, rows, notes)
    return Report((), [table], {"notes": notes, "states": records(("state", *columns), rows)})
