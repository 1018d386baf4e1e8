"""The states that a step function reaches from a start, in breadth-first order."""

from __future__ import annotations

import sys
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
_MOST_TWINS = 1000
_ADVICE = say("Bound the model, or raise {}", Remedy("limit="))

T = TypeVar("T")
W = TypeVar("W")
Step: TypeAlias = Callable[..., Mapping[State, W] | Iterable[tuple[State, W]] | None]
"""From a state to its moves, each with a weight of some kind."""

Canonical: TypeAlias = Callable[..., State]
"""From a state to the one that stands for all its images under a symmetry."""


def explore(
    start: State | list[State] | set[State],
    step: Step[W],
    limit: int = STATE_LIMIT,
    absent: Callable[[W | int], bool] | None = None,
    canonical: Canonical | None = None,
    read: Callable[[W | int], W | int] | None = None,
) -> tuple[States, Indices, Indices, list[W | int]]:
    """The states reached, and the row, the column and the raw value of every move.

    `start` is one state, or a list or set of them. `step(x)` gives {y: value}, or pairs (y, value) in which y may
    repeat. `read` replaces each value as it comes, and a move whose value is then `absent` is not followed. A state
    for which `step` gives nothing stays, with the value 1.

    With `canonical`, every move leads to the representative of its target. Other members of the classes, the *twins*,
    are explored too, so that `merged` can check the symmetry when it joins them. In a small model all states are.

    >>> explore(0, lambda x: {(x + 1) % 3: 1})[0]
    (0, 1, 2)
    """
    limit = as_integer(limit, "the state limit", 1)
    if not callable(step):
        raise InputError(f"step must be a function from a state to {{next state: probability}}, not {quote(step)}")
    if canonical is not None and not callable(canonical):
        raise InputError(f"canonical must be a function from a state to its representative, not {quote(canonical)}")
    if isinstance(start, set):
        start = sorted(start, key=repr)
    starts = start if isinstance(start, list) else [start]
    found = _Found(_Growth(starts, limit), limit, canonical)
    position = found.__getitem__ if canonical is None else found.representative
    counts, columns, values = list[int](), list[int](), list[W | int]()
    most_moves = memory_budget() // _BYTES_PER_MOVE

    def follow(moves: Iterable[tuple[State, W | int]]) -> None:
        for target, given in moves:
            value = given if read is None else read(given)
            if absent is None or not absent(value):
                try:
                    columns.append(position(target))
                except TypeError:
                    _require_hashable(target)
                    raise
                values.append(value)

    for state in starts:
        _require_hashable(state)
        position(state)
    with progress("Exploring states") as advance:
        for state in found.states:  # The list grows as it is read.
            follow(_moves(step(state), state, most_moves) or [(state, 1)])
            counts.append(len(values))
            if len(values) > most_moves:
                raise TooLargeError(
                    f"the first {len(counts):,} states have more moves than fit in memory ({most_moves:,})"
                )
            advance(1)
    rows = np.repeat(np.arange(len(counts)), np.diff(np.array([0, *counts])))
    return States(found.states), rows, np.array(columns, dtype=np.int64), values


def merged(lumped: Callable[[Canonical], T], canonical: Canonical) -> T:
    """The model on the representatives, by the method `lumped` of the one that was explored with `canonical`."""
    try:
        return lumped(canonical)
    except InputError as error:
        raise InputError(f"canonical is no symmetry of step, as {error}") from None


class _Found(dict[State, int]):
    """The position of each state. One that is looked up for the first time joins `states`."""

    def __init__(self, growth: _Growth, limit: int, canonical: Canonical | None) -> None:
        self.states: list[State] = []
        self._growth, self._limit, self._canonical = growth, limit, canonical
        self._twinned: set[int] = set()
        self._twins = 0

    def __missing__(self, state: State) -> int:
        position = self[state] = len(self.states)
        if position - self._twins == self._limit:
            raise TooLargeError(say("more than {:,} states are reachable. {}", self._limit, _ADVICE))
        self.states.append(state)
        if position < _SAMPLE**2 or not position % _SAMPLE:
            self._growth.note(state, position)
        return position

    def representative(self, state: State) -> int:
        """The position of the state that stands for this one. Each class gets a twin, and early ones get more."""
        assert self._canonical is not None
        chosen = self._canonical(state)
        _require_hashable(chosen)
        if chosen not in self and (again := self._canonical(chosen)) != chosen:
            raise InputError(
                f"canonical must leave a representative as it is, but it turns {quote(chosen)} into {quote(again)}"
            )
        position = self[chosen]
        if state in self:
            return position
        has_room = self._twins - len(self._twinned) < _MOST_TWINS
        if position not in self._twinned or (has_room and self._growth.is_usual(state)):
            self._twinned.add(position)
            self._twins += 1
            self[state] = len(self.states)
            self.states.append(state)
        return position


def _require_hashable(state: State) -> None:
    try:
        hash(state)
    except TypeError:
        raise InputError(f"the state {quote(state)} is not hashable: use tuples in place of lists") from None


class _Growth:
    """Refuses states that grow without end, which would fill the memory long before their number reached the limit."""

    def __init__(self, starts: list[State], limit: int) -> None:
        self._usual = 1000 + 2 * max((_size(state, memory_budget()) for state in starts[:_SAMPLE]), default=0)
        scale = max(limit, STATE_LIMIT)
        self._most, self._left = _MOST_GROWTH * scale // STATE_LIMIT, min(_GROWTH_PER_STATE * scale, memory_budget())

    def is_usual(self, state: State) -> bool:
        """Whether it is about as large as the starts."""
        return _size(state, self._usual) <= self._usual

    def note(self, state: State, position: int) -> None:
        """After the first few states, one of every `_SAMPLE` stands for them all."""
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


def _moves(
    moves: Mapping[State, W] | Iterable[tuple[State, W]] | None, state: State, most: int
) -> Collection[tuple[State, W]]:
    """One move more than `most` is refused, so an endless generator ends."""
    if moves is None:
        return ()
    if type(moves) is dict or isinstance(moves, Mapping):
        return moves.items()
    if not isinstance(moves, Iterable):
        raise InputError(f"step({quote(state)}) must give {{next state: probability}}, not {quote(moves)}")
    pairs = list(islice(moves, most + 1))
    if set(map(type, pairs)) != {tuple} or set(map(len, pairs)) != {2}:
        for move in pairs:
            if not (isinstance(move, tuple | list) and len(move) == 2):
                raise InputError(f"step({quote(state)}) must give pairs (next state, probability), not {quote(move)}")
    return pairs
