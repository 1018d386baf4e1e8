"""The checks on what the methods of a chain take: start laws, times, partitions and tolerances."""

from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpq

from markov.arithmetic import item, total
from markov.inputs.entries import read_numbers, require_non_negative
from markov.inputs.selection import select
from markov.inputs.stochastic import are_one, rounding, shown_sum
from markov.law import Law
from markov.matrix import safe, sum_by
from trees.common.arrays import Indices, objects
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import as_integer, as_rational, as_typed, exactly
from trees.common.states import State, States
from trees.common.text import is_instance, quote

MOST_TIMES = 1_000_000


def read_law(start: Any, states: States, labels: Mapping[str, frozenset[State]], exact: bool) -> Any:
    """The probabilities that `start` stands for (see `Chain.law`). Uniform laws are `exact` or floats."""
    if isinstance(start, Law):
        return start.stored if start.states == states else _moved(start, states)
    if is_instance(start, "pandas", "Series"):
        start = start.to_dict()
    if isinstance(start, Mapping):
        at: Indices = np.array([states.position(state) for state in start], dtype=np.int64)
        return _probabilities(objects(list(start.values())), at, states)
    if isinstance(start, list | np.ndarray):
        if len(start) != len(states) or (isinstance(start, np.ndarray) and start.ndim != 1):
            raise InputError(
                f"a start law given as a list needs one probability for each of the {len(states):,} states. "
                "For the uniform law on some states, give a set."
            )
        return _probabilities(start if isinstance(start, np.ndarray) else objects(start), np.arange(len(start)), states)
    everywhere = isinstance(start, str) and start == "uniform" and start not in states and start not in labels
    if isinstance(start, tuple):  # Here a tuple is a state: (0, 1) could pass for a set or for probabilities.
        start = [start]
    elif not isinstance(start, str | Set | range) and np.iterable(start) and start not in states:
        raise InputError(
            f"a {type(start).__name__} could hold states or probabilities: give the start as a set or a list"
        )
    at = np.arange(len(states)) if everywhere else select(states, start, labels)
    if not len(at):
        raise InputError("the start holds no state")
    values = np.full(len(states), fmpq(0), dtype=object) if exact else np.zeros(len(states))
    values[at] = fmpq(1, len(at)) if exact else 1 / len(at)
    return values


def _moved(law: Law, states: States) -> Any:
    """A law of another chain, whose support must be among `states`."""
    support = list(law.support)
    old, new = (np.array([names.position(state) for state in support]) for names in (law.states, states))
    return sum_by(law.stored[old], new, len(states))


def _probabilities(raw: Any, at: Indices, states: States) -> Any:
    def place(k: int) -> str:
        return f"the start probability of {quote(states[at[k]])}"

    values, epsilon = read_numbers(raw, place)
    require_non_negative(values, place)
    whole = total(values)
    if not are_one(whole, rounding(epsilon, len(at))).all():
        raise InputError(f"the start law sums to {shown_sum(item(whole, 0))}, not 1")
    return sum_by(safe(values) / whole, at, len(states))


def read_times(times: Any) -> Sequence[int]:
    """0..times for one number; for several, the distinct ones in rising order."""
    if isinstance(times, str) or not isinstance(times, Iterable):
        listed: Sequence[Any] = range(min(read_time(times), MOST_TIMES + 1) + 1)
    else:
        listed = list(islice(times, MOST_TIMES + 2))
    if len(listed) > MOST_TIMES + 1:
        raise TooLargeError(
            f"that is more than {MOST_TIMES:,} times: give a list of those that matter, such as [10**9]"
        )
    if not listed:
        raise InputError("the list of times is empty")
    return listed if isinstance(listed, range) else sorted({read_time(t) for t in listed})


def read_time(t: Any) -> int:
    """A number of steps. The float 1e30 means 10^30."""
    return as_integer(as_typed(t) if isinstance(t, float) and 2**53 < t < np.inf else t, "the number of steps", 0)


def read_tolerance(tolerance: Any) -> float:
    """A relative tolerance."""
    return float(read_fraction(tolerance, "the tolerance"))


def read_fraction(value: Any, what: str) -> Fraction:
    """A number strictly between 0 and 1."""
    number = as_rational(value, what)
    if not 0 < number < 1:
        raise InputError(f"{what} must lie strictly between 0 and 1, not {quote(value)}")
    return exactly(number)


def read_partition(partition: Any, states: States) -> tuple[States, Indices]:
    """The names of the blocks, and the number of each state's block."""
    if isinstance(partition, Mapping) and all(isinstance(part, set | list | range) for part in partition.values()):
        return _from_blocks(partition, states)
    if isinstance(partition, Mapping):
        if all(state in partition for state in states):
            return read_partition(partition.__getitem__, states)
        if all(isinstance(part, frozenset | tuple) for part in partition.values()):
            return _from_blocks(partition, states)
        raise InputError(f"the state {quote(next(x for x in states if x not in partition))} is in no block")
    if callable(partition):
        names, numbers = [partition(state) for state in states], dict[State, int]()
        try:
            block = np.array([numbers.setdefault(name, len(numbers)) for name in names])
        except TypeError:
            raise InputError("the names of blocks must be hashable: use tuples in place of lists") from None
        return States(numbers), block
    if isinstance(partition, str) or not isinstance(partition, Iterable):
        raise InputError(f"a partition is a function, a mapping or a list of sets of states, not {quote(partition)}")
    return _from_blocks(dict(enumerate(partition)), states)


def _from_blocks(blocks: Mapping[Any, Any], states: States) -> tuple[States, Indices]:
    block = np.full(len(states), -1)
    for number, (name, part) in enumerate(blocks.items()):
        if isinstance(part, str) or not isinstance(part, Iterable):
            raise InputError(f"block {quote(name)} must be a set of states, not {quote(part)}")
        members = select(states, list(part), {})
        if not len(members):
            raise InputError(f"block {quote(name)} holds no state")
        if len(taken := members[block[members] >= 0]):
            raise InputError(f"the state {quote(states[taken[0]])} is in more than one block")
        block[members] = number
    if (block < 0).any():
        raise InputError(f"the state {quote(states[block.argmin()])} is in no block")
    return States(blocks), block
