"""Moves that are each given by a prefactor a and a cost V, and so have the weight a*exp(-beta*V) at beta.

Nothing here says whether a weight is a probability or a rate.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb

from markov.domains.balls import ball, enclose
from markov.inputs.matrices import entry_name
from markov.rare.decay import Decay
from markov.rare.graph import LeadingGraph
from trees.common.errors import InputError
from trees.common.showing.states import States
from trees.common.wording.text import is_sympy, quote
from trees.common.wording.values import Number, Value
from trees.numbers.floats import Rounding, as_meant
from trees.numbers.scalars import Cost, as_cost, as_number, exactly, public

_LEAST_ROUNDING = 1e-14


class Move(NamedTuple):
    """Between the positions of two states."""

    source: int
    target: int
    prefactor: Value
    cost: Cost


class Moves:
    """The checked moves to other states, from (source, target, prefactor, cost). Those with the same ends add up.

    `floats` says that a prefactor was a float; in `moves` it is a Fraction. `rounding` is then how far that can take a
    sum of prefactors from 1.
    """

    def __init__(
        self,
        states: States,
        given: Iterable[tuple[int, int, Number, Number | Cost]],
        cost_rounding: Rounding | None = None,
    ) -> None:
        listed = [(x, y, prefactor, cost) for x, y, prefactor, cost in given if x != y]
        cost_rounding = cost_rounding or Rounding.of(cost for _, _, _, cost in listed)
        checked = [_checked(move, states, cost_rounding) for move in listed]
        checked, cost_rounding = _with_costs_as_meant(checked, cost_rounding)
        meant = {a: as_meant(a) for a in {move.prefactor for move in checked if isinstance(move.prefactor, float)}}
        kind = Rounding.of(prefactor for _, _, prefactor, _ in listed).kind
        self.states = states
        self.floats = bool(meant)
        self.rounding = max(_LEAST_ROUNDING, 2 * float(np.finfo(kind).eps)) if self.floats else 0.0
        self.moves = [
            move._replace(prefactor=meant[move.prefactor]) if isinstance(move.prefactor, float) else move
            for move in checked
            if move.prefactor != 0 and move.cost != math.inf
        ]
        self.graph = LeadingGraph.of(states, _lowest_terms(self.moves, cost_rounding), self.floats, cost_rounding)

    def exact_weights(self, beta: Cost) -> list[Fraction] | None:
        """The weight of each move, if no input is a float and all are rational and short enough to write down."""
        if self.floats or isinstance(beta, float) or any(isinstance(move.cost, float) for move in self.moves):
            return None
        costs = {move.cost for move in self.moves}
        decays: dict[Cost, Fraction | None] = {cost: Decay(exactly(cost), beta).short_fraction() for cost in costs}
        weights = []
        for _, _, prefactor, cost in self.moves:
            decay = decays[cost]
            if decay is None or not isinstance(prefactor, Fraction):
                return None
            weights.append(prefactor * decay)
        return weights

    def weight_balls(self, beta: Cost) -> list[arb]:
        """The weight of each move, at the current precision."""
        decays = {cost: (-ball(beta) * ball(cost)).exp() for cost in {move.cost for move in self.moves}}
        return [ball(move.prefactor) * decays[move.cost] for move in self.moves]


def _lowest_terms(moves: Iterable[Move], rounding: Rounding) -> dict[tuple[int, int], tuple[Value, Cost]]:
    """The leading term of all the moves between each two states."""
    terms: dict[tuple[int, int], tuple[Value, Cost]] = {}
    for x, y, prefactor, cost in moves:
        known, lowest = terms.get((x, y), (0, math.inf))
        if lowest != math.inf and rounding.are_tied(cost, lowest):
            terms[x, y] = prefactor + known, lowest
        elif cost < lowest:
            terms[x, y] = prefactor, cost
    return terms


def _with_costs_as_meant(moves: list[Move], rounding: Rounding) -> tuple[list[Move], Rounding]:
    """If all float costs are short, each as the double nearest to its meaning; and the rounding that they then have."""
    floats = list({move.cost for move in moves if isinstance(move.cost, float) and move.cost < math.inf})
    numbers = rounding.read_all(floats)
    if numbers is None:
        return moves, rounding
    meant = dict(zip(floats, map(float, numbers), strict=True)) | {math.inf: math.inf}
    return [m._replace(cost=meant[m.cost]) if isinstance(m.cost, float) else m for m in moves], Rounding()


def _checked(move: tuple[int, int, Number, Number | Cost], states: States, rounding: Rounding) -> Move:
    source, target, given_prefactor, given_cost = move
    place = entry_name(states, source, target)
    cost = as_cost(given_cost, f"the cost of {place}")
    prefactor = public(as_number(given_prefactor, f"the prefactor of {place}"))
    if isinstance(cost, float) and 0 < abs(cost) < 1e-2 and rounding.are_tied(cost, 0.0):
        cost = 0.0
    if cost < 0:
        raise InputError(f"the cost of {place} is negative: {quote(given_cost)}")
    if prefactor == math.inf or (enclose(prefactor) if is_sympy(prefactor) else prefactor) < 0:
        raise InputError(f"the prefactor of {place} must be positive and finite, not {quote(given_prefactor)}")
    return Move(source, target, prefactor, cost)
