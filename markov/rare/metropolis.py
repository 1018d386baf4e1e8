"""The moves of Metropolis' rule: propose a neighbour, and accept it with the probability exp(-beta*max(rise, 0)).

Each neighbour is proposed with one probability, so the stationary law is proportional to exp(-beta*energy).
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, Union, cast

import numpy as np

from markov.inputs import reachable
from markov.rare.graph import Column, distinct
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_instance
from trees.logsum import Exact
from trees.numbers.floats import Rounding, tied_together
from trees.numbers.scalars import Cost, as_cost
from trees.sums import CostArray

if TYPE_CHECKING:
    import networkx
    import pandas

T = TypeVar("T")

Energy: TypeAlias = Callable[..., Number] | Mapping[State, Number] | Sequence[Number] | np.ndarray
"""A function of the state, {state: energy}, a list for the states 0, 1, ..., or an array for the states (i, j, ...)."""

Neighbours: TypeAlias = Union[Callable[..., Iterable[State]], Mapping[State, Iterable[State]], "networkx.Graph"]
"""A function of the state, {state: its neighbours}, or a graph."""


class Proposals(NamedTuple):
    """The `ends` and the cost of every move, the most proposals that a state has, and the least energy."""

    states: States
    ends: tuple[Indices, Indices]
    costs: Column[Cost]
    most: int
    ground: Exact


def proposals(
    energy: Energy, neighbours: Neighbours, start: State, limit: int, canonical: reachable.Canonical | None
) -> Proposals:
    """The moves between the states that `start` reaches. By default it is all that the arguments list."""
    if is_instance(energy, "pandas", "Series"):
        energy = cast("pandas.Series", energy).to_dict()
    if isinstance(energy, np.ndarray) and energy.ndim > 1:
        energy = dict(np.ndenumerate(energy))
    if isinstance(energy, Sequence | np.ndarray):
        energy = dict(enumerate(energy))
    if is_instance(neighbours, "networkx", "Graph"):
        neighbours = cast("networkx.Graph", neighbours).adj
    if start is None:
        tables = [list(table) for table in (energy, neighbours) if isinstance(table, Mapping)]
        if not tables or not tables[0]:
            raise InputError("neither the energy nor the neighbours list any state: give start=")
        starts: State | list[State] = tables[0]
    else:
        starts = start
    energy_of, around = _function(energy, "energy"), _function(neighbours, "neighbours")
    given: list[Number] = []

    def step(state: State) -> Iterable[tuple[State, int]]:
        given.append(energy_of(state))
        found = around(state)
        if isinstance(found, str) or not isinstance(found, Iterable):
            raise InputError(f"the neighbours of {quote(state)} must be a list of states, not {quote(found)}")
        return zip(found, repeat(1))

    states, rows, columns, _ = reachable.explore(starts, step, limit, canonical=canonical)
    heights, floats = _heights(states, given)
    own = np.arange(len(states))
    if canonical is not None:
        own = np.array([states.position(canonical(state)) for state in states])
        for x in np.flatnonzero(heights.labels != heights.labels[own]):
            if heights.item(x) != heights.item(own[x]):
                twins = f"{quote(states[x])} and {quote(states[own[x]])}"
                raise InputError(f"canonical is no symmetry of the energy, which differs between {twins}")
    _require_symmetric(states, own[rows], columns, counted=canonical is None)
    rises = heights[columns].paired(heights[rows], lambda after, before: max(after - before, Fraction(0)))
    costs = Column[Cost](rises.labels, [float(rise) if floats else rise for rise in rises.palette])
    return Proposals(states, (rows, columns), costs, int(np.bincount(rows).max()), heights.least())


def _function(given: Callable[..., T] | Mapping[State, T], name: str) -> Callable[[State], T]:
    if callable(given):
        return given
    if not isinstance(given, Mapping):
        raise InputError(f"the {name} must be a function of the state or a dictionary, not {quote(given)}")

    def look_up(state: State) -> T:
        if state not in given:
            raise InputError(f"the neighbours lead to {quote(state)}, which has no {name}")
        return given[state]

    return look_up


def _heights(states: States, given: Sequence[Number]) -> tuple[CostArray, bool]:
    """The energies as exact numbers, with the ties that floats mean; and whether one was a float."""
    column = distinct(given)
    holders = np.unique(column.labels, return_index=True)[1].tolist()
    costs = [as_cost(given[x], f"the energy of {quote(states[x])}") for x in holders]
    for x, cost in zip(holders, costs, strict=True):
        if cost in (math.inf, -math.inf):
            raise InputError(f"the energy of {quote(states[x])} is infinite: leave that state out of the neighbours")
    rounding = Rounding.of(column.values)
    exact = rounding.read_all(costs)
    if exact is None:
        binary = [Fraction(cost) if isinstance(cost, float) else cost for cost in costs]
        exact = tied_together(binary, [rounding.radius(cost) for cost in costs])
    return CostArray.of(exact)[column.labels], any(isinstance(cost, float) for cost in costs)


def _require_symmetric(states: States, rows: Indices, columns: Indices, counted: bool) -> None:
    """Between classes of states, only whether there is a move must be the same both ways."""
    there, back = rows * len(states) + columns, columns * len(states) + rows
    there, back = (np.sort(there), np.sort(back)) if counted else (np.unique(there), np.unique(back))
    if len(wrong := np.flatnonzero(there != back)):
        x, y = divmod(int(min(there[wrong[0]], back[wrong[0]])), len(states))
        x, y = (x, y) if there[wrong[0]] < back[wrong[0]] else (y, x)
        raise InputError(
            f"Metropolis' rule needs neighbours that are mutual, but {quote(states[x])} lists {quote(states[y])} more "
            "often than the other way round. RareChain.explore takes any moves"
        )
