"""A family given by a prefactor a and a cost V for each move.

At beta the move has the probability a*exp(-beta*V), and the chain stays put with what is left of the row. Where a row
would sum to more than 1, the family has no chain.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from markov.domains import RATIONALS, Wide
from markov.domains.balls import ACCURATE_BITS, ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.inputs.matrices import entry_name
from markov.rare.decay import Decay
from markov.rare.graph import from_terms
from markov.rare.onset import advice, boundary
from trees.common.arrays import objects
from trees.common.balls import precision
from trees.common.errors import InputError
from trees.common.floats import Rounding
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

    def __init__(self, states: States, moves: Iterable[Move], rounding: Rounding | None = None) -> None:
        self._states = states
        given = [move for move in moves if move.source != move.target]
        rounding = rounding or Rounding.of(move.cost for move in given)
        checked = [_checked(move, states, rounding) for move in given]
        checked, rounding = _with_costs_as_meant(checked, rounding)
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
            if lowest != math.inf and rounding.are_tied(cost, lowest):
                terms[x, y] = prefactor + known, lowest
            elif cost < lowest:
                terms[x, y] = prefactor, cost
        for state, slack in zip(states, self._slack, strict=True):
            if slack < (-ROUNDING if self._floats else 0):
                raise InputError(
                    f"the moves of cost 0 from {quote(state)} have prefactors that sum to {quote(1 - slack)}, above 1"
                )
        self.graph = from_terms(states, terms, self._floats, rounding)

    @cached_property
    def least_beta(self) -> float:
        """Where the last row stops summing to more than 1; inf if one never does."""
        rare = [move for move in self._moves if move.cost != 0]
        if any(self._slack[move.source] <= 0 for move in rare):
            return math.inf
        shares = np.array([float(enclose(move.prefactor / self._slack[move.source]).log()) for move in rare])
        costs = np.array([float(min(move.cost, 1e300)) for move in rare])
        rows = np.array([move.source for move in rare], dtype=np.int64)

        def overflows(beta: float) -> bool:
            with np.errstate(over="ignore", under="ignore"):
                return bool(np.bincount(rows, np.exp(shares - beta * costs), minlength=1).max() > 1 + ROUNDING / 2)

        return boundary(overflows, 0.0, 1e300) if overflows(0.0) else 0.0

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        costs = {move.cost for move in self._moves}
        weights = {cost: None if isinstance(cost, float) else Decay(cost, beta).short_fraction() for cost in costs}
        rational = all(isinstance(move.prefactor, Fraction) for move in self._moves)
        if rational and not self._floats and not isinstance(beta, float) and None not in weights.values():
            rates = [to_fmpq(move.prefactor * weights[move.cost]) for move in self._moves]
            left = self._left(rates, [to_fmpq(slack) for slack in self._slack])
            self._require_room(left, 0, beta)
            values: Any = RATIONALS.wrap(objects(rates + left))
        else:
            values = self._rounded(beta, list(weights))
        diagonal = list(range(len(self._states)))
        rows, columns = (np.array([move[end] for move in self._moves] + diagonal) for end in (0, 1))
        return Sparse.from_entries(rows, columns, values, (len(diagonal), len(diagonal)))

    def _rounded(self, beta: Cost, costs: list[Cost]) -> Wide:
        """The precision rises while a row's remainder cancels. One that cancels at every precision is 0."""
        for bits in _PRECISIONS:
            with precision(bits):
                weights = {cost: (-ball(beta, {}) * ball(cost, {})).exp() for cost in costs}
                rates = [ball(move.prefactor, {}) * weights[move.cost] for move in self._moves]
                left = self._left(rates, [ball(slack, {}) for slack in self._slack])
            if all(rest.rel_accuracy_bits() >= ACCURATE_BITS for rest in left):
                break
        left = [arb(0) if rest.contains(0) else rest.mid() for rest in left]
        rounded = self._floats or any(isinstance(number, float) for number in (beta, *costs))
        self._require_room(left, ROUNDING if rounded else 0, beta)
        return Wide.from_balls(rates + [max(rest, arb(0)) for rest in left])

    def _left(self, rates: list[Any], left: list[Any]) -> list[Any]:
        """What all moves leave of each row. `left` starts as what those of cost 0 leave."""
        for move, rate in zip(self._moves, rates, strict=True):
            if move.cost != 0:
                left[move.source] -= rate
        return left

    def _require_room(self, left: list[Any], excess: float, beta: Cost) -> None:
        for state, rest in zip(self._states, left, strict=True):
            if rest < -excess:
                raise InputError(
                    f"at beta = {quote(beta)} the moves from {quote(state)} have probabilities that sum to more "
                    f"than 1. {advice(self.least_beta)}. To divide all prefactors by one number changes no "
                    "stationary law"
                )


def _with_costs_as_meant(moves: list[Move], rounding: Rounding) -> tuple[list[Move], Rounding]:
    """If all float costs are short, each as the double nearest to its meaning; and the rounding that they then have."""
    floats = list({move.cost for move in moves if isinstance(move.cost, float) and move.cost < math.inf})
    numbers = rounding.read_all(floats)
    if numbers is None:
        return moves, rounding
    meant = dict(zip(floats, map(float, numbers), strict=True)) | {math.inf: math.inf}
    return [m._replace(cost=meant[m.cost]) if isinstance(m.cost, float) else m for m in moves], Rounding()


def _checked(move: Move, states: States, rounding: Rounding) -> Move:
    place = entry_name(states, move.source, move.target)
    cost = as_cost(move.cost, f"the cost of {place}")
    prefactor = public(as_number(move.prefactor, f"the prefactor of {place}"))
    if isinstance(cost, float) and 0 < abs(cost) < 1e-2 and rounding.are_tied(cost, 0.0):
        cost = 0.0
    if cost < 0:
        raise InputError(f"the cost of {place} is negative: {quote(move.cost)}")
    if prefactor == math.inf or (enclose(prefactor) if is_sympy(prefactor) else prefactor) < 0:
        raise InputError(f"the prefactor of {place} must be positive and finite, not {quote(move.prefactor)}")
    return move._replace(prefactor=prefactor, cost=cost)
