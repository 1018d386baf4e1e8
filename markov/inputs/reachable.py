"""The states that a step function reaches from a start, in breadth-first order."""

import sys
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from itertools import islice
from typing import TypeAlias, TypeVar

import numpy as np

from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import memory_budget
from trees.common.machine.progress import progress
from trees.common.showing.states import State, States
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

STATE_LIMIT = 1_000_000
_BYTES_PER_MOVE = 250
_MOST_GROWTH = 250_000
_GROWTH_PER_STATE = 100
_SAMPLE = 32
_ADVICE = say("Bound the model, or raise {}", Remedy("limit="))

W = TypeVar("W")
Step: TypeAlias = Callable[..., Mapping[State, W] | Iterable[tuple[State, W]] | None]
"""From a state to its moves, each with a weight of some kind."""


def explore(
    start: State | list[State] | set[State],
    step: Step[W],
    limit: int = STATE_LIMIT,
    absent: Callable[[W | int], bool] | None = None,
) -> tuple[States, Indices, Indices, list[W | int]]:
    """The states reached, and the row, the column and the raw value of every move.

    `start` is one state, or a list or set of them. `step(x)` gives {y: value}, or pairs (y, value) in which y may
    repeat. A move whose value is `absent` is not followed. A state for which `step` gives nothing stays, with the
    value 1.

    >>> explore(0, lambda x: {(x + 1) % 3: 1})[0]
    (0, 1, 2)
    """
    limit = as_integer(limit, "the state limit", 1)
    if not callable(step):
        raise InputError(f"step must be a function from a state to {{next state: probability}}, not {quote(step)}")
    found: list[State] = []
    positions: dict[State, int] = {}

    if isinstance(start, set):
        start = sorted(start, key=repr)
    starts = start if isinstance(start, list) else [start]
    growth = _Growth(starts, limit)

    def position(state: State) -> int:
        try:
            known = positions.setdefault(state, len(found))
        except TypeError:
            raise InputError(f"the state {quote(state)} is not hashable: use tuples in place of lists") from None
        if known == len(found):
            if known == limit:
                raise TooLargeError(say("more than {:,} states are reachable. {}", limit, _ADVICE))
            found.append(state)
            growth.note(state, known)
        return known

    for state in starts:
        position(state)
    rows, columns, values = array("q"), array("q"), list[W | int]()
    most_moves = memory_budget() // _BYTES_PER_MOVE
    with progress("Exploring states") as advance:
        for row, state in enumerate(found):  # The list grows as it is read.
            moves: Collection[tuple[State, W | int]] = _moves(step(state), state) or [(state, 1)]
            for target, value in moves:
                if absent is None or not absent(value):
                    rows.append(row)
                    columns.append(position(target))
                    values.append(value)
            if len(values) > most_moves:
                raise TooLargeError(f"the first {row + 1:,} states have more moves than fit in memory ({most_moves:,})")
            advance(1)
    return States(found), np.array(rows, dtype=np.int64), np.array(columns, dtype=np.int64), values


class _Growth:
    """Refuses states that grow without end, which would fill the memory long before their number reached the limit."""

    def __init__(self, starts: list[State], limit: int) -> None:
        self._usual = 1000 + 2 * max((_size(state, memory_budget()) for state in starts[:_SAMPLE]), default=0)
        scale = max(limit, STATE_LIMIT)
        self._most, self._left = _MOST_GROWTH * scale // STATE_LIMIT, min(_GROWTH_PER_STATE * scale, memory_budget())

    def note(self, state: State, position: int) -> None:
        """After the first few states, one of every `_SAMPLE` stands for them all."""
        if position >= _SAMPLE**2 and position % _SAMPLE:
            return
        excess = max(_size(state, self._usual + self._most) - self._usual, 0)
        self._left -= excess * (_SAMPLE if position >= _SAMPLE**2 else 1)
        if excess > self._most or self._left < 0:
            refusal = f"the states keep growing: after {position:,} of them, one takes over {excess:,} bytes."
            raise TooLargeError(say("{} {} if it is finite.", refusal, _ADVICE))


def _size(state: State, most: int) -> int:
    """About the bytes of a state, counted no further than `most`. Small numbers are shared, and count for nothing."""
    size, parts = 0, [state]
    while parts and size <= most:
        part = parts.pop()
        size += max(sys.getsizeof(part) - 32, 0)
        if isinstance(part, tuple | frozenset):
            parts.extend(inner for inner in part if type(inner) is not int or inner.bit_length() > 64)
        elif isinstance(part, Fraction):
            parts.extend(part.as_integer_ratio())
        elif is_dataclass(part):
            parts.extend(getattr(part, field.name, None) for field in fields(part) if field.compare)
    return size


def _moves(moves: Mapping[State, W] | Iterable[tuple[State, W]] | None, state: State) -> Collection[tuple[State, W]]:
    if moves is None:
        return ()
    if isinstance(moves, Mapping):
        return moves.items()
    if not isinstance(moves, Iterable):
        raise InputError(f"step({quote(state)}) must give {{next state: probability}}, not {quote(moves)}")
    most = memory_budget() // _BYTES_PER_MOVE  # One more than this is refused, so an endless generator ends.
    return [_pair(move, state) for move in islice(moves, most + 1)]


def _pair(move: tuple[State, W], state: State) -> tuple[State, W]:
    if not (isinstance(move, tuple | list) and len(move) == 2):
        raise InputError(f"step({quote(state)}) must give pairs (next state, probability), not {quote(move)}")
    return move
