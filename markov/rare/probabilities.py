"""The chain in discrete time that moves with prefactors and costs give at one beta.

A move has the probability a*exp(-beta*V), and the chain stays put with what is left of the row. In a *full* row the
moves of cost 0 have prefactors that sum to 1. There they give way instead of the diagonal: they share what the rarer
moves leave, in proportion to their prefactors, which changes no leading term. Where less than nothing is left, the
family has no chain.
"""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

import numpy as np
from flint import arb, fmpq

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import ACCURATE_BITS, ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.rare.moves import Moves
from trees.common.balls import precision
from trees.common.containers.arrays import objects
from trees.common.errors import InputError
from trees.common.wording.sentences import Remedy, Text, say
from trees.common.wording.text import is_sympy, quote
from trees.common.wording.values import Value
from trees.numbers.scalars import Cost, to_fmpq

Weight = TypeVar("Weight", fmpq, arb)

_EXCESS = 1e-14
"""How far a float beta or cost may take a row's sum above 1."""

_PRECISIONS = (256, 2048, 16384)
_DIGITS = 6
_HALVINGS = 50


class Probabilities:
    """The rows of a family. `_room` is what the rare moves of each may take, and `_full` marks the full ones."""

    def __init__(self, moves: Moves) -> None:
        self._moves, self.graph = moves, moves.graph
        free: list[Value] = [Fraction(0)] * len(moves.states)
        for move in moves.moves:
            if move.cost == 0:
                free[move.source] += move.prefactor
        self._free = [_simplified(total) for total in free]
        for state, total in zip(moves.states, self._free, strict=True):
            if total - 1 > moves.rounding:
                raise InputError(
                    f"the moves of cost 0 from {quote(state)} have prefactors that sum to "
                    f"{quote(float(total) if moves.floats else total)}, above 1"
                )
        self._full = [bool(1 - total <= moves.rounding) for total in self._free]
        self._room = [Fraction(1) if full else 1 - total for full, total in zip(self._full, self._free, strict=True)]

    @cached_property
    def least_beta(self) -> float:
        """Where the rare moves of the last row stop taking more than their room."""
        rare = [move for move in self._moves.moves if move.cost != 0]
        shares = np.array([float(enclose(move.prefactor / self._room[move.source]).log()) for move in rare])
        costs = np.array([float(min(move.cost, 1e300)) for move in rare])
        rows = np.array([move.source for move in rare], dtype=np.int64)

        def overflows(beta: float) -> bool:
            with np.errstate(over="ignore", under="ignore"):
                return bool(np.bincount(rows, np.exp(shares - beta * costs), minlength=1).max() > 1 + _EXCESS / 2)

        return boundary(overflows, 0.0, 1e300) if overflows(0.0) else 0.0

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        weights = self._moves.exact_weights(beta)
        values = self._rounded(beta) if weights is None else self._exact(beta, weights)
        diagonal = list(range(len(self._room)))
        rows = np.array([move.source for move in self._moves.moves] + diagonal)
        columns = np.array([move.target for move in self._moves.moves] + diagonal)
        return Sparse.from_entries(rows, columns, values, (len(diagonal), len(diagonal)))

    def _exact(self, beta: Cost, fractions: list[Fraction]) -> Array:
        weights = [to_fmpq(weight) for weight in fractions]
        left = self._left(weights, [to_fmpq(Fraction(room)) for room in self._room])
        self._require_room([rest < 0 for rest in left], beta)
        return RATIONALS.wrap(objects(self._entries(weights, left, [to_fmpq(Fraction(total)) for total in self._free])))

    def _rounded(self, beta: Cost) -> Array:
        """The precision rises while a row's remainder cancels. One that cancels at every precision is 0."""
        for bits in _PRECISIONS:
            with precision(bits):
                weights = self._moves.weight_balls(beta)
                left = self._left(weights, [ball(room) for room in self._room])
            if all(rest.rel_accuracy_bits() >= ACCURATE_BITS for rest in left):
                break
        left = [arb(0) if rest.contains(0) else rest.mid() for rest in left]
        floats = any(isinstance(number, float) for number in (beta, *self.graph.palette))
        excess = max(self._moves.rounding, _EXCESS if floats else 0.0)
        self._require_room([rest < -excess for rest in left], beta)
        left = [max(rest, arb(0)) for rest in left]
        with precision(bits):
            return Wide.from_balls(self._entries(weights, left, [ball(total) for total in self._free]))

    def _left(self, weights: list[Weight], room: list[Weight]) -> list[Weight]:
        """What the rare moves leave of each row's room."""
        left = list(room)
        for move, weight in zip(self._moves.moves, weights, strict=True):
            if move.cost != 0:
                left[move.source] -= weight
        return left

    def _entries(self, weights: list[Weight], left: list[Weight], free: list[Weight]) -> list[Weight]:
        """The probability of each move, and then the diagonal."""
        moving = [
            weight * left[x] / free[x] if self._full[x] and cost == 0 else weight
            for (x, _, _, cost), weight in zip(self._moves.moves, weights, strict=True)
        ]
        return moving + [type(rest)(0) if full else rest for rest, full in zip(left, self._full, strict=True)]

    def _require_room(self, overfilled: list[bool], beta: Cost) -> None:
        if any(overfilled):
            raise InputError(
                say(
                    "at $beta = {}$ the moves from {} have probabilities that sum to more than 1. {}. "
                    "To divide all prefactors by one number changes no {}",
                    quote(beta),
                    quote(self._moves.states[overfilled.index(True)]),
                    advice(self.least_beta),
                    "limit" if any(self._full) else "stationary law",
                )
            )


def _simplified(total: Value) -> Value:
    """A sum of formulas as 1, if it is that in disguise."""
    return Fraction(1) if is_sympy(total) and total.equals(1) else total


def boundary(is_too_small: Callable[[float], bool], low: float, high: float) -> float:
    """The beta between `low` and `high` at which `is_too_small` turns false, rounded up to six digits.

    >>> boundary(lambda beta: 1000 * math.exp(-beta) > 1, 0, 100)
    6.90776
    """
    low = max(low, 1e-300)
    for _ in range(_HALVINGS):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if is_too_small(middle) else (low, middle)
    return float(Context(_DIGITS, ROUND_CEILING).create_decimal(high * (1 + 1e-11)))


def advice(least_beta: float) -> Text:
    """What to tell a user whose beta was too small."""
    return say("Take a larger {}: the least is {:g}", Remedy("beta", "beta"), least_beta)
