"""The states, and the start, that a word on the command line stands for."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from evochain.analyses.options import setting
from evochain.analyses.subjects import HasChain
from evochain.files.names import whole
from markov.continuous import AnyChain
from markov.rare import Family
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Value

_PUNCTUATION = re.compile(r"""[\s,()\[\]'"]+""")


class Start(NamedTuple):
    """A start by its name, and its law. Both are empty if there is none."""

    name: str
    law: Mapping[State, Value]
    is_random: bool = False
    """False for a state or a label that happens to be called random."""

    @property
    def shown(self) -> str:
        """What a sentence calls it."""
        return "a random start" if self.is_random else listing([self.name])


def named_states(chain: AnyChain | Family, names: Iterable[str], multisets: bool, option: str) -> list[State]:
    """The states that the words of a repeated `option` mean."""
    advice = say(". Give each of several with {}", setting(option))
    return [state for name in names for state in _meant(chain, name, multisets, advice)]


def _meant(chain: AnyChain | Family, name: str, multisets: bool, advice: str = "") -> list[State]:
    """A label, or one state, with "a,b" for the tuple (a, b)."""
    forced, _, rest = name.partition(":")
    kinds = ["label", "state"]
    if forced in kinds and rest:
        kinds, name = [forced], rest
    label = chain.labels.get(name) if "label" in kinds else None
    states = _states_called(chain, name, multisets) if "state" in kinds else []
    if len(states) > 1:
        raise InputError(f"{quote(name)} fits several states: {listing(map(repr, states))}")
    if label is not None and states and label != set(states):
        raise InputError(f"{quote(name)} is both a label and a state: write label:{name} or state:{name}")
    if label is not None and not label:
        raise InputError(f"no state has the label {quote(name)}")
    if label is None and not states:
        raise InputError(Text(f"{quote(name)} is not a label or a state; {choices(chain)}", advice))
    return states or sorted(label or (), key=chain.states.position)


def choices(chain: AnyChain | Family) -> str:
    """The labels and the states, for a message."""
    labels = f"the labels are {listing(chain.labels, 12)}, and " if chain.labels else ""
    return f"{labels}the states are {listing(chain.states)}"


def _states_called(chain: AnyChain | Family, name: str, multisets: bool) -> list[State]:
    parts = _parts(name)
    if multisets:
        population = tuple(sorted(parts))
        return [population] if population in chain.states else []
    return [state for state in chain.states if in_full(state) == name] or [
        state
        for state in chain.states
        if (isinstance(state, tuple) and _parts(in_full(state)) == parts)
        or (isinstance(state, float) and state == whole(name))
    ]


def _parts(name: str) -> list[str]:
    return [part for part in _PUNCTUATION.split(name) if part]


def named_start(subject: HasChain | None, chain: AnyChain | Family, name: str | None) -> Start:
    """The even law on the named states. With no name, the algorithm's own start, or else the label init."""
    own = subject.random_start() if subject and name in (None, "random") else None
    if own is not None:
        return Start("random", own, is_random=True)
    if name is None and not chain.labels.get("init"):
        return Start("", {})
    name = "init" if name is None else name
    is_random = name == "random" and name not in chain.states and name not in chain.labels
    states = chain.states if is_random else _meant(chain, name, subject is not None and subject.multisets)
    return Start(name, dict.fromkeys(states, Fraction(1, len(states))), is_random)
