"""The states that a step function reaches from a start, in breadth-first order."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from trees.common.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.limits import memory_budget
from trees.common.numbers import as_integer
from trees.common.progress import progress
from trees.common.states import State, States
from trees.common.text import quote

STATE_LIMIT = 1_000_000
_BYTES_PER_MOVE = 250

Step: TypeAlias = Callable[[State], Mapping[State, Any] | Iterable[tuple[State, Any]]]


def explore(
    start: State, step: Step, limit: int = STATE_LIMIT, absent: Callable[[Any], bool] | None = None
) -> tuple[States, Indices, Indices, list[Any]]:
    """The states reached, and the row, the column and the raw value of every move.

    `start` is one state, or a list or set of them. `step(x)` gives {y: value}, or pairs (y, value) in which y may
    repeat. A move whose value is `absent` is not followed.

    >>> explore(0, lambda x: {(x + 1) % 3: 1})[0]
    (0, 1, 2)
    """
    limit = as_integer(limit, "the state limit", 1)
    if not callable(step):
        raise InputError(f"step must be a function from a state to {{next state: probability}}, not {quote(step)}")
    found: list[State] = []
    positions: dict[State, int] = {}

    def position(state: State) -> int:
        try:
            known = positions.setdefault(state, len(found))
        except TypeError:
            raise InputError(f"the state {quote(state)} is not hashable: use tuples in place of lists") from None
        if known == len(found):
            if known == limit:
                raise TooLargeError(f"more than {limit:,} states are reachable. Bound the model, or raise limit=")
            found.append(state)
        return known

    for state in start if isinstance(start, list) else sorted(start, key=repr) if isinstance(start, set) else [start]:
        position(state)
    rows, columns, values = array("q"), array("q"), []
    most_moves = memory_budget() // _BYTES_PER_MOVE
    with progress("Exploring states") as advance:
        for row, state in enumerate(found):  # The list grows as it is read.
            for target, value in _moves(step(state), state):
                if absent is None or not absent(value):
                    rows.append(row)
                    columns.append(position(target))
                    values.append(value)
            if len(values) > most_moves:
                raise TooLargeError(f"the first {row + 1:,} states have more moves than fit in memory ({most_moves:,})")
            advance(1)
    return States(found), np.array(rows, dtype=np.int64), np.array(columns, dtype=np.int64), values


def _moves(moves: Any, state: State) -> Iterable[Any]:
    if isinstance(moves, Mapping):
        return moves.items()
    if not isinstance(moves, Iterable):
        raise InputError(f"step({quote(state)}) must give {{next state: probability}}, not {quote(moves)}")
    return (_pair(move, state) for move in moves)


def _pair(move: Any, state: State) -> Any:
    if not (isinstance(move, tuple | list) and len(move) == 2):
        raise InputError(f"step({quote(state)}) must give pairs (next state, probability), not {quote(move)}")
    return move
