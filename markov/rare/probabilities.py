"""The chain in discrete time that moves with prefactors and costs give at one beta.

A move has the probability a*exp(-beta*V), and the chain stays put with what is left of the row. In a *full* row the
moves of cost 0 have prefactors that sum to 1. There they give way instead of the diagonal: they share what the rarer
moves leave, in proportion to their prefactors, which changes no leading term. Where less than nothing is left, the
family has no chain.
"""

import math
from collections import Counter
from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np
from flint import arb, fmpq

from markov.domains import RATIONALS, Array, Wide, concatenate
from markov.domains.balls import ACCURATE_BITS, ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.rare.moves import Entries, Expansion, Moves, require_numbers
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices, objects
from trees.common.errors import InputError
from trees.common.wording.sentences import Remedy, Text, say
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_sympy
from trees.numbers.scalars import Cost, to_fmpq

Weight = TypeVar("Weight", fmpq, arb)

_EXCESS = 1e-14
"""How far a float beta or cost may take a row's sum above 1."""

_PRECISIONS = (256, 2048, 16384)
_DIGITS = 6
_HALVINGS = 50
_MOST_EXPONENT = 600


class Probabilities(Entries):
    """The rows of a family. Rows with the same terms are of one *kind*, and the work is done once for each kind.

    `_room` is what the rare moves of a kind may take, and `_full` marks the full kinds.
    """

    def __init__(self, moves: Moves) -> None:
        self._moves, self.graph = moves, moves.graph
        self._is_rare = np.array([cost != 0 for _, cost in moves.terms.values], dtype=bool)
        self._kind, kinds = _kinds_of_rows(moves)
        rare, terms = self._is_rare.tolist(), moves.terms.values
        self._rare = [[(label, count) for label, count in kind if rare[label]] for kind in kinds]
        totals = (sum((terms[k][0] * count for k, count in kind if not rare[k]), Fraction(0)) for kind in kinds)
        self._free = [_simplified(total) for total in totals]
        for kind, total in enumerate(self._free):
            if _exceeds(total - 1, moves.rounding):
                raise InputError(
                    f"the moves of cost 0 from {self._state_of(kind)} have prefactors that sum to "
                    f"{quote(float(total) if moves.floats and not moves.parameters else total)}, above 1"
                )

    def _state_of(self, kind: int) -> str:
        return quote(self._moves.states[np.argmax(self._kind == kind)])

    @cached_property
    def _full(self) -> list[bool]:
        return [bool(1 - total <= self._moves.rounding) for total in self._free]

    @cached_property
    def _room(self) -> list[Value]:
        return [Fraction(1) if full else 1 - total for full, total in zip(self._full, self._free, strict=True)]

    @cached_property
    def _rare_terms(self) -> tuple[Indices, Indices, Indices]:
        """The kind, the label and the count of each rare term."""
        listed = [(kind, *term) for kind, terms in enumerate(self._rare) for term in terms]
        kinds, labels, counts = np.array(listed, dtype=np.int64).reshape(-1, 3).T
        return kinds, labels, counts

    @cached_property
    def _in_floats(self) -> tuple[Floats, Floats]:
        """The logarithm of each term's prefactor, and its cost."""
        terms = self._moves.terms.values
        return np.array([_log(a) for a, _ in terms]), np.array([float(min(cost, 1e300)) for _, cost in terms])

    @cached_property
    def least_beta(self) -> float:
        """Where the rare moves of the last row stop taking more than their room."""
        if self._moves.parameters:
            return 0.0
        (kinds, labels, counts), (logs, costs) = self._rare_terms, self._in_floats
        shares = logs[labels] - np.array([_log(room) for room in self._room])[kinds]

        def overflows(beta: float) -> bool:
            with np.errstate(over="ignore", under="ignore"):
                taken = np.bincount(kinds, counts * np.exp(shares - beta * costs[labels]), minlength=1)
            return bool(taken.max() > 1 + _EXCESS / 2)

        return boundary(overflows, 0.0, 1e300) if overflows(0.0) else 0.0

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        moves = self._moves
        require_numbers(moves.parameters)
        exact = moves.exact_weights(beta)
        weights, scales, diagonal = self._rounded(beta) if exact is None else self._exact(beta, exact)
        values, giving = weights[moves.terms.labels], self._giving
        values[giving] = values[giving] * scales[self._kind[moves.sources[giving]]]
        (rows, columns), size = self.ends, len(moves.states)
        order = np.argsort(rows * size + columns, kind="stable")
        values = concatenate([values, diagonal[self._kind]])[order]
        return Sparse.from_entries(rows[order], columns[order], values, (size, size))

    def expansion(self) -> Expansion:
        """A move that gives way has a negative term for each rare move of its row."""
        given, values = self._moves.expansion(), self._moves.terms.values
        terms = list(given)
        for move in self._giving.tolist():
            x, y, prefactor, _ = given[move]
            rare = ((*values[label], count) for label, count in self._rare[self._kind[x]])
            terms += [(x, y, -prefactor * a * count, cost) for a, cost, count in rare]
        return terms

    @property
    def outgrows_graph(self) -> bool:
        return self._moves.outgrows_graph

    @property
    def ends(self) -> tuple[Indices, Indices]:
        """The row and the column of each move, and then of the diagonal."""
        each = np.arange(len(self._moves.states))
        return np.append(self._moves.sources, each), np.append(self._moves.targets, each)

    @cached_property
    def _giving(self) -> Indices:
        """The moves that give way: those of cost 0 in full rows."""
        in_full_row = np.array(self._full)[self._kind[self._moves.sources]]
        return np.flatnonzero(in_full_row & ~self._is_rare[self._moves.terms.labels])

    def _exact(self, beta: Cost, fractions: list[Fraction]) -> list[Array]:
        weights = [to_fmpq(weight) for weight in fractions]
        left = self._left(weights, [to_fmpq(Fraction(room)) for room in self._room])
        self._require_room([rest < 0 for rest in left], beta)
        shared = self._shared(left, [to_fmpq(Fraction(total)) for total in self._free])
        return [RATIONALS.wrap(objects(part)) for part in (weights, *shared)]

    def _rounded(self, beta: Cost) -> list[Array]:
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
            shared = self._shared(left, [ball(total) for total in self._free])
            return [Wide.from_balls(part) for part in (weights, *shared)]

    def _left(self, weights: list[Weight], room: list[Weight]) -> list[Weight]:
        """What the rare moves leave of each kind's room."""
        left = list(room)
        for kind, terms in enumerate(self._rare):
            for label, count in terms:
                left[kind] -= weights[label] * count
        return left

    def _shared(self, left: list[Weight], free: list[Weight]) -> tuple[list[Weight], list[Weight]]:
        """For each kind, the factor of the moves that give way, and the diagonal."""
        rows = list(zip(left, free, self._full, strict=True))
        scales = [rest / total if full else rest for rest, total, full in rows]
        return scales, [type(rest)(0) if full else rest for rest, _, full in rows]

    def sweep(self, betas: Floats) -> Floats | None:
        """A row of the entries at `ends` for each beta; None unless plain floats give them all their digits.

        What is left of a row is what beta = 0 leaves, plus what each rare move has lost since. Only the first of these
        can be negative.
        """
        moves = self._moves
        require_numbers(moves.parameters)
        (kinds, labels, counts), (logs, costs) = self._rare_terms, self._in_floats
        with np.errstate(all="ignore"):
            exponents = logs - np.outer(betas, costs)
            lost = -np.expm1(-np.outer(betas, costs[labels])) * counts * np.exp(logs[labels])
        left = np.tile(self._spare, (len(betas), 1))
        np.add.at(left.T, kinds, lost.T)
        if np.abs(exponents).max(initial=0) > _MOST_EXPONENT or not (left >= np.abs(self._spare) / 4).all():
            return None
        values, giving, full = np.exp(exponents)[:, moves.terms.labels], self._giving, np.array(self._full)
        own = self._kind[moves.sources[giving]]
        values[:, giving] *= left[:, own] / np.array(self._free, dtype=float)[own]
        return np.hstack([values, np.where(full, 0.0, left)[:, self._kind]])

    @cached_property
    def _spare(self) -> Floats:
        """What the rare moves leave of each kind's room at beta = 0."""
        terms = self._moves.terms.values
        taken = (sum(terms[label][0] * count for label, count in rare) for rare in self._rare)
        return np.array([float(room - part) for room, part in zip(self._room, taken, strict=True)])

    def _require_room(self, overfilled: list[bool], beta: Cost) -> None:
        if any(overfilled):
            raise InputError(
                say(
                    "at $beta = {}$ the moves from {} have probabilities that sum to more than 1. {}. "
                    "To divide all prefactors by one number changes no {}",
                    quote(beta),
                    self._state_of(overfilled.index(True)),
                    advice(self.least_beta),
                    "limit" if any(self._full) else "stationary law",
                )
            )


def _kinds_of_rows(moves: Moves) -> tuple[Indices, list[list[tuple[int, int]]]]:
    """The kind of each row, and for each kind its terms as pairs (label, count)."""
    width = max(len(moves.terms.values), 1)
    labels = np.sort(moves.sources.astype(np.int64) * width + moves.terms.labels) % width
    bounds = np.searchsorted(moves.sources, np.arange(len(moves.states) + 1)) * labels.itemsize
    data, kinds = labels.tobytes(), dict[bytes, int]()
    kind = [kinds.setdefault(data[start:end], len(kinds)) for start, end in pairwise(bounds.tolist())]
    return np.array(kind), [list(Counter(np.frombuffer(row, np.int64).tolist()).items()) for row in kinds]


def _log(number: Value) -> float:
    return float(enclose(number).log())


def _exceeds(excess: Value, rounding: float) -> bool:
    """With symbols, only if it does so for all their values."""
    return bool(excess.is_positive if is_sympy(excess) and excess.free_symbols else excess > rounding)


def _simplified(total: Value) -> Value:
    """A sum of formulas as 1, if it is that in disguise."""
    return Fraction(1) if is_sympy(total) and total.is_number and total.equals(1) else total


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
