"""A family given by a prefactor a and a cost V for each move.

At beta the move has the probability a*exp(-beta*V), and the chain stays put with what is left of the row. A row that
would sum to more than 1 is divided by its sum, which changes no leading term.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from markov.enclosures import ACCURATE_BITS, ball, enclose
from markov.inputs.matrices import entry_name
from markov.matrix import Matrix, Sparse
from markov.rare.decay import Decay
from markov.rare.graph import from_terms
from markov.wide import Wide
from trees.common.arrays import objects
from trees.common.errors import InputError
from trees.common.numbers import Cost, as_cost, as_number, as_typed, public, to_fmpq
from trees.common.states import States
from trees.common.text import is_sympy, quote

ROUNDING = 1e-14
"""How far floats may take a row's sum from 1."""

_PRECISIONS = (256, 2048, 16384)


class Move(NamedTuple):
    source: int
    target: int
    prefactor: Any
    cost: Any


class Terms:
    """Checked moves. Several between the same states add up."""

    def __init__(self, states: States, moves: Iterable[Move]) -> None:
        self._states = states
        checked = [_checked(move, states) for move in moves if move.source != move.target]
        self._floats = any(isinstance(move.prefactor, float) for move in checked)
        self._moves = [
            move._replace(prefactor=as_typed(move.prefactor)) if isinstance(move.prefactor, float) else move
            for move in checked
            if move.prefactor != 0 and move.cost != math.inf
        ]
        self._slack: list[Any] = [Fraction(1)] * len(states)
        terms: dict[tuple[int, int], tuple[Any, Cost]] = {}
        for x, y, prefactor, cost in self._moves:
            if cost == 0:
                self._slack[x] -= prefactor
            known, lowest = terms.get((x, y), (0, math.inf))
            if cost <= lowest:
                terms[x, y] = (prefactor + known if cost == lowest else prefactor), cost
        for state, slack in zip(states, self._slack, strict=True):
            if slack < (-ROUNDING if self._floats else 0):
                raise InputError(
                    f"the moves of cost 0 from {quote(state)} have prefactors that sum to {quote(1 - slack)}, above 1"
                )
        self.graph = from_terms(states, terms, self._floats)

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        costs = {move.cost for move in self._moves}
        weights = {cost: None if isinstance(cost, float) else Decay(cost, beta).short_fraction() for cost in costs}
        rational = all(isinstance(move.prefactor, Fraction) for move in self._moves)
        if rational and not self._floats and not isinstance(beta, float) and None not in weights.values():
            rates = [to_fmpq(move.prefactor * weights[move.cost]) for move in self._moves]
            left = self._left(rates, [to_fmpq(slack) for slack in self._slack])
            values: Any = objects(self._normalized(rates, left, fmpq(0)))
        else:
            values = self._rounded(beta, list(weights))
        diagonal = list(range(len(self._states)))
        rows, columns = (np.array([move[end] for move in self._moves] + diagonal) for end in (0, 1))
        return Sparse.from_entries(rows, columns, values, (len(diagonal), len(diagonal)))

    def _rounded(self, beta: Cost, costs: list[Cost]) -> Wide:
        """The precision rises while a row's remainder cancels. One that cancels at every precision is 0."""
        for bits in _PRECISIONS:
            with ctx.workprec(bits):
                weights = {cost: (-ball(beta, {}) * ball(cost, {})).exp() for cost in costs}
                rates = [ball(move.prefactor, {}) * weights[move.cost] for move in self._moves]
                left = self._left(rates, [ball(slack, {}) for slack in self._slack])
            if all(rest.rel_accuracy_bits() >= ACCURATE_BITS for rest in left):
                break
        left = [arb(0) if rest.contains(0) else rest.mid() for rest in left]
        with ctx.workprec(_PRECISIONS[0]):
            return Wide.from_balls(self._normalized(rates, left, arb(0)))

    def _left(self, rates: list[Any], left: list[Any]) -> list[Any]:
        """What all moves leave of each row. `left` starts as what those of cost 0 leave."""
        for move, rate in zip(self._moves, rates, strict=True):
            if move.cost != 0:
                left[move.source] -= rate
        return left

    def _normalized(self, rates: list[Any], left: list[Any], zero: Any) -> list[Any]:
        """The moves' probabilities, then the diagonal."""
        scaled = [rate / (1 - min(zero, left[move.source])) for move, rate in zip(self._moves, rates, strict=True)]
        return scaled + [max(zero, rest) for rest in left]


def _checked(move: Move, states: States) -> Move:
    place = entry_name(states, move.source, move.target)
    cost = as_cost(move.cost, f"the cost of {place}")
    prefactor = public(as_number(move.prefactor, f"the prefactor of {place}"))
    if cost < 0:
        raise InputError(f"the cost of {place} is negative: {quote(move.cost)}")
    if prefactor == math.inf or (enclose(prefactor) if is_sympy(prefactor) else prefactor) < 0:
        raise InputError(f"the prefactor of {place} must be positive and finite, not {quote(move.prefactor)}")
    return move._replace(prefactor=prefactor, cost=cost)
