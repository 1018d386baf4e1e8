"""The states, and the start, that a word on the command line stands for."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from evochain.analyses.options import setting
from evochain.analyses.subjects import HasChain
from evochain.files.names import whole
from markov.continuous import AnyChain
from markov.rare import Family
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Value

_PUNCTUATION = re.compile(r"""[\s,()\[\]'"]+""")


def named_states(chain: AnyChain | Family, name: str, multisets: bool, option: str = "targets") -> list[State]:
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
        cause = f"{quote(name)} is not a label or a state; {choices(chain)}"
        raise InputError(say("{}. Give each of several with {}", cause, setting(option)))
    return states or sorted(label or (), key=chain.states.position)


def choices(chain: AnyChain | Family) -> str:
    """The labels and the states, for a message."""
    labels = f"the labels are {listing(chain.labels, 12)}, and " if chain.labels else ""
    return f"{labels}the states are {listing(chain.states)}"


def _states_called(chain: AnyChain | Family, name: str, multisets: bool) -> list[State]:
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


def start_law(
    subject: HasChain | None, chain: AnyChain | Family, name: str | None
) -> tuple[str, Mapping[State, Value]]:
    """The name and the law of the start, both empty if there is none. The law is even on the named states."""
    own = subject.random_start() if subject and name in (None, "random") else None
    if own is not None:
        return "random", own
    if name is None and not chain.labels.get("init"):
        return "", {}
    name = "init" if name is None else name
    if name == "random" and name not in chain.states and name not in chain.labels:
        states: Sequence[State] = chain.states
    else:
        states = named_states(chain, name, subject is not None and subject.multisets)
    return name, dict.fromkeys(states, Fraction(1, len(states)))
