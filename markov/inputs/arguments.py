"""The checks on what the methods of a chain take: times and partitions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

import numpy as np

from markov.inputs.selection import select
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer, as_typed

Times: TypeAlias = Number | Iterable[Number]
"""A number n, for the times 0..n, or a list of times."""

Partition: TypeAlias = Callable[..., State] | Mapping[State, State | Iterable[State]] | Iterable[Iterable[State]]
"""A function from a state to its block's name, {state: name}, {name: set of states}, or a list of sets."""

MOST_TIMES = 1_000_000


def read_times(times: Times) -> Sequence[int]:
    """0..times for one number; for several, the distinct ones in rising order."""
    if isinstance(times, str) or not isinstance(times, Iterable):
        listed: Sequence[Number] = range(min(read_time(times), MOST_TIMES + 1) + 1)
    else:
        listed = list(islice(times, MOST_TIMES + 2))
    _require_count(len(listed))
    return listed if isinstance(listed, range) else sorted({read_time(t) for t in listed})


def _require_count(count: int) -> None:
    if count > MOST_TIMES + 1:
        raise TooLargeError(
            f"that is more than {MOST_TIMES:,} times: give a list of those that matter, such as [10**9]"
        )
    if not count:
        raise InputError("the list of times is empty")


def read_time(t: Number) -> int:
    """A number of steps. The float 1e30 means 10^30."""
    return as_integer(as_typed(t) if isinstance(t, float) and 2**53 < t < np.inf else t, "the number of steps", 0)


def read_duration(t: Number) -> Fraction:
    """A length of continuous time."""
    return read_parameter(t, "the time", least=0).value


def read_durations(times: Times) -> dict[Value | int, Fraction]:
    """Times as they were given, rising, each with its meaning. One whole number n stands for 0..n, as with steps."""
    if isinstance(times, str) or not isinstance(times, Iterable):
        last = read_duration(times)
        if last.denominator != 1:
            raise InputError(f"one number n stands for the times 0, 1, ..., n: give a list, such as [{quote(times)}]")
        times = read_times(last)
    listed = list(islice(times, MOST_TIMES + 2))
    _require_count(len(listed))
    found = {time.value: time.given for time in (read_parameter(t, "the time", least=0) for t in listed)}
    return {int(t) if t.denominator == 1 and found[t] == t < 2**53 else found[t]: t for t in sorted(found)}


def read_partition(partition: Partition, states: States) -> tuple[States, Indices]:
    """The names of the blocks, and the number of each state's block."""
    if isinstance(partition, Mapping) and all(isinstance(part, set | list | range) for part in partition.values()):
        return _from_blocks(partition, states)
    if isinstance(partition, Mapping):
        if all(state in partition for state in states):
            return _from_names([partition[state] for state in states])
        if all(isinstance(part, frozenset | tuple) for part in partition.values()):
            return _from_blocks(partition, states)
        raise InputError(f"the state {quote(next(x for x in states if x not in partition))} is in no block")
    if callable(partition):
        return _from_names([partition(state) for state in states])
    if isinstance(partition, str) or not isinstance(partition, Iterable):
        raise InputError(f"a partition is a function, a mapping or a list of sets of states, not {quote(partition)}")
    return _from_blocks(dict(enumerate(partition)), states)


def _from_names(names: Sequence[State | Iterable[State]]) -> tuple[States, Indices]:
    numbers: dict[object, int] = {}
    try:
        block = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    except TypeError:
        raise InputError("the names of blocks must be hashable: use tuples in place of lists") from None
    return States(numbers), block


def _from_blocks(blocks: Mapping[State, State | Iterable[State]], states: States) -> tuple[States, Indices]:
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
