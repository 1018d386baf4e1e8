"""The ways in which users name a set of states."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias, cast

import numpy as np

from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.wording.text import listing, quote
from trees.common.wording.values import is_sympy

Targets: TypeAlias = State | Iterable[State] | Callable[..., object]
"""A set of states: one state, a collection of them, a label, a predicate or a Boolean mask."""

Labels: TypeAlias = Mapping[str, frozenset[State]]
"""The sets of states that have a name."""


def select(states: States, chosen: Targets, labels: Labels) -> Indices:
    """The rising positions of one state, a collection of states, a label, a predicate or a Boolean mask."""
    if isinstance(chosen, str) and chosen in labels:
        if chosen in states and labels[chosen] != {chosen}:
            raise InputError(f"{quote(chosen)} is both a state and a label: pass [state] or chain.labels[label]")
        chosen = set(labels[chosen])
    elif not isinstance(chosen, set) and chosen in states:
        if isinstance(chosen, tuple | frozenset) and chosen and all(part in states for part in chosen):
            raise InputError(f"{quote(chosen)} is both a state and a collection of states: pass a list of states")
        chosen = [cast(State, chosen)]
    elif callable(chosen) and not is_sympy(chosen):
        return np.flatnonzero([bool(chosen(state)) for state in states])
    elif isinstance(chosen, str) and labels:
        raise InputError(f"{quote(chosen)} is neither a state nor a label; the labels are {listing(labels)}")
    elif isinstance(chosen, Mapping):
        raise InputError("a mapping does not name a set of states: pass a set, a list or a predicate")
    elif isinstance(chosen, str) or not isinstance(chosen, Iterable):
        chosen = [chosen]
    members = np.atleast_1d(chosen).tolist() if isinstance(chosen, np.ndarray) else list(chosen)
    if members and all(isinstance(member, bool | np.bool_) for member in members) and not isinstance(states[0], bool):
        if len(members) != len(states):  # True and False would otherwise pass for the states 1 and 0.
            raise InputError(f"a Boolean mask needs one entry for each of the {len(states)} states, not {len(members)}")
        return np.flatnonzero(np.array(members))
    positions = np.unique(np.array([states.position(member) for member in members], dtype=np.int64))
    if len(members) == len(states) > len(positions) and set(members) <= {0, 1} and not isinstance(states[0], bool):
        raise InputError("these zeros and ones could be states or a mask: pass a set of states, or Booleans")
    return positions
