"""The costs that users attach to states and to moves, as one cost for a step, or a unit of time, in each state."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from markov.domains import Array, FloatArray
from markov.elimination.storage import Matrix, alike, data_of, entries
from markov.inputs.entries import read_numbers, require_non_negative
from trees.common.containers.arrays import Mask, objects
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number

Costs: TypeAlias = Callable[..., Number] | Mapping[State, Number]
"""A function, or a mapping in which what is left out costs 0."""


def read_costs(P: Matrix, states: States, free: Mask, cost: Costs | None, move_cost: Costs | None) -> Array:
    """cost(x) + sum_y P[x, y] move_cost(x, y). Nothing is asked of the `free` states, which get 0."""
    if cost is None and move_cost is None:
        raise InputError("give a cost for the states, a move_cost, or both")
    paying = np.flatnonzero(~free)
    own = _read(cost, [(states[x],) for x in paying.tolist()], states, 1).sum_by(paying, len(states))
    if move_cost is None:
        return own
    rows, columns, values = entries(P)
    kept = np.flatnonzero(~free[rows])
    moves = [(states[x], states[y]) for x, y in zip(rows[kept].tolist(), columns[kept].tolist(), strict=True)]
    chances, each = alike(values[kept], _read(move_cost, moves, states, 2))
    moving, own = alike((data_of(chances) * each).sum_by(rows[kept], len(states)), own)
    return data_of(moving) + own


def _read(cost: Costs | None, places: Sequence[tuple[State, ...]], states: States, width: int) -> Array:
    """The cost at each place, which is one state or the two of a move."""
    keys = [place[0] if width == 1 else place for place in places]
    if cost is None:
        raw: list[Number] = [0] * len(keys)
    elif isinstance(cost, Mapping):
        for key in cost:
            _require_place(key, states, width)
        value = getattr(cost, "precise", cost.__getitem__)
        raw = [value(key) if key in cost else 0 for key in keys]
    elif callable(cost):
        raw = [cost(*place) for place in places]
    else:
        raise InputError(f"a cost is a function or a mapping, not {quote(cost)}")

    def name(k: int) -> str:
        return f"the cost of {quote(keys[k])}"

    values, _ = read_numbers(objects([int(v) if isinstance(v, bool | np.bool_) else v for v in raw]), name)
    require_non_negative(values, name)
    if isinstance(values, FloatArray) and np.isinf(values.raw).any():
        raise InputError(f"{name(int(values.raw.argmax()))} is infinite")
    return values.safe()


def _require_place(key: State, states: States, width: int) -> None:
    """A misspelt state would otherwise cost nothing."""
    if width == 1:
        states.position(key)
    elif isinstance(key, tuple) and len(key) == width:
        for state in key:
            states.position(state)
    else:
        raise InputError(f"the cost of a move stands under a pair (x, y), not under {quote(key)}")
