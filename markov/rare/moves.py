"""Moves that are each given by a prefactor a and a cost V, and so have the weight a*exp(-beta*V) at beta.

Nothing here says whether a weight is a probability or a rate.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np
from flint import arb

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.inputs.matrices import entry_name
from markov.rare.decay import Decay
from markov.rare.graph import Column, LeadingGraph, Terms
from trees.common.balls import precision
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value, is_sympy
from trees.numbers.floats import Rounding, as_meant
from trees.numbers.scalars import Cost, as_cost, as_number, exactly, public
from trees.sums import distinct_pairs

if TYPE_CHECKING:
    import sympy

T = TypeVar("T")

Expansion: TypeAlias = list[tuple[int, int, Value, Cost]]
"""Terms (x, y, a, V), whose a*exp(-beta*V) add up to the weight from x to y at every beta. Some a may be negative."""

BETA_NAMES = {"beta", "\N{GREEK SMALL LETTER BETA}"}
EPS_NAMES = {"eps", "epsilon", "\N{GREEK SMALL LETTER EPSILON}"}

_LEAST_ROUNDING = 1e-14
_RATE_BITS = 256


class Entries(ABC):
    """What a family was made from."""

    graph: LeadingGraph

    @property
    def least_beta(self) -> float:
        """From here on every beta gives a chain."""
        return 0.0

    @abstractmethod
    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""

    def in_eps(self) -> "dict[tuple[State, State], sympy.Expr] | None":
        """The formulas, if there are any."""
        return None

    def expansion(self) -> Expansion:
        """All terms of entries that are no formulas."""
        raise NotImplementedError

    @property
    def outgrows_graph(self) -> bool:
        """Whether the leading terms alone would make other chains than these entries do."""
        return False


class Moves:
    """The checked moves to other states, in rising order of their `sources` and `targets`. Like ones add up.

    `floats` says that a prefactor was a float; in `terms` it is a Fraction. `rounding` is then how far that can take a
    sum of prefactors from 1. `parameters` are the symbols in the prefactors.
    """

    def __init__(
        self,
        states: States,
        ends: tuple[Indices, Indices],
        prefactors: Column[Number],
        costs: Column[Number | Cost],
        cost_rounding: Rounding | None = None,
    ) -> None:
        moving = np.flatnonzero(ends[0] != ends[1])
        moving = moving[np.argsort(ends[0][moving].astype(np.int64) * len(states) + ends[1][moving], kind="stable")]
        self.states, self.sources, self.targets = states, ends[0][moving], ends[1][moving]
        prefactors, costs = prefactors[moving], costs[moving]
        factors = self._read(prefactors, _prefactor, "prefactor")
        rounding = cost_rounding or Rounding.of(costs.values)
        read = self._read(costs, lambda cost, what: _cost(cost, what, rounding), "cost")
        read, cost_rounding = _as_meant(read, rounding)

        self.floats = any(isinstance(a, float) for a in factors)
        kind = Rounding.of(prefactors.values).kind
        self.rounding = max(_LEAST_ROUNDING, 2 * float(np.finfo(kind).eps)) if self.floats else 0.0
        self.parameters = sorted({str(symbol) for a in factors if is_sympy(a) for symbol in a.free_symbols})
        factors = [as_meant(a) if isinstance(a, float) else a for a in factors]
        pairs, labels = distinct_pairs(prefactors.labels, costs.labels)
        terms = Column(labels, [(factors[a], read[v]) for a, v in pairs])
        possible = np.array([a != 0 and v != math.inf for a, v in terms.values], dtype=bool)[labels]
        self.sources, self.targets, self.terms = self.sources[possible], self.targets[possible], terms[possible]
        lowest = _lowest_terms(self.sources, self.targets, self.terms, cost_rounding)
        self.graph = LeadingGraph.of(states, *lowest, self.floats and not self.parameters, cost_rounding)

    def _read(self, column: Column[Number | Cost], read: Callable[[object, str], T], name: str) -> list[T]:
        """Each value. Spelling the place takes longer than reading a good number, so it waits for a bad one."""
        found = []
        for label, value in enumerate(column.values):
            try:
                found.append(read(value, ""))
            except InputError:
                move = np.argmax(column.labels == label)
                read(value, f"the {name} of {entry_name(self.states, self.sources[move], self.targets[move])}")
                raise
        return found

    def expansion(self) -> Expansion:
        """The moves as they were given."""
        moves = zip(self.sources.tolist(), self.targets.tolist(), self.terms.labels.tolist(), strict=True)
        return [(x, y, *self.terms.values[label]) for x, y, label in moves]

    @property
    def outgrows_graph(self) -> bool:
        """Whether moves of different costs join the same two states."""
        return len(self.sources) > len(self.graph.indices) and has_mixed_costs(self.expansion())

    def exact_weights(self, beta: Cost) -> list[Fraction] | None:
        """The weight of each term, if no input is a float and all are rational and short enough to write down."""
        costs = {cost for _, cost in self.terms.values}
        if self.floats or any(isinstance(number, float) for number in (beta, *costs)):
            return None
        decays: dict[Cost, Fraction | None] = {cost: Decay(exactly(cost), beta).short_fraction() for cost in costs}
        weights = []
        for prefactor, cost in self.terms.values:
            decay = decays[cost]
            if decay is None or not isinstance(prefactor, Fraction):
                return None
            weights.append(prefactor * decay)
        return weights

    def weight_balls(self, beta: Cost) -> list[arb]:
        """The weight of each term, at the current precision."""
        return [ball(prefactor) * (-ball(beta) * ball(cost)).exp() for prefactor, cost in self.terms.values]


class Rates(Entries):
    """The weights as they are, for continuous time."""

    def __init__(self, moves: Moves) -> None:
        self._moves, self.graph = moves, moves.graph

    def matrix(self, beta: Cost) -> Matrix:
        """The rates at `beta`."""
        moves = self._moves
        require_numbers(moves.parameters)
        exact = moves.exact_weights(beta)
        with precision(_RATE_BITS):
            weights: Array = Wide.from_balls(moves.weight_balls(beta)) if exact is None else RATIONALS.of(exact)
        size = len(moves.states)
        return Sparse.from_entries(moves.sources, moves.targets, weights[moves.terms.labels], (size, size))

    def expansion(self) -> Expansion:
        return self._moves.expansion()

    @property
    def outgrows_graph(self) -> bool:
        return self._moves.outgrows_graph


def require_numbers(parameters: Sequence[object]) -> None:
    """Refuse what needs a value for every prefactor, if there are symbols in them."""
    if parameters:
        raise InputError(f"the family has no numbers until values are substituted for {listing(parameters)}")


def has_mixed_costs(terms: Expansion) -> bool:
    """Whether some weight has terms of different costs."""
    return len({(x, y, cost) for x, y, _, cost in terms}) > len({(x, y) for x, y, _, _ in terms})


def as_formulas(terms: Expansion, states: States, continuous: bool) -> "dict[tuple[State, State], sympy.Expr]":
    """The weights in eps. In steps, the diagonal holds what they leave."""
    import sympy

    eps = sympy.Symbol("eps", positive=True)
    parts: dict[tuple[int, int], list[sympy.Expr]] = {}
    if not continuous:
        parts = {(x, x): [sympy.S.One] for x in range(len(states))}
    for x, y, prefactor, cost in terms:
        weight = prefactor * eps ** (public(cost) if cost else 0)
        parts.setdefault((x, y), []).append(weight)
        if not continuous:
            parts[x, x].append(-weight)
    return {(states[x], states[y]): sympy.Add(*weights) for (x, y), weights in parts.items()}


def _lowest_terms(rows: Indices, columns: Indices, terms: Terms, rounding: Rounding) -> tuple[Indices, Indices, Terms]:
    """The leading term of all the moves between each two states."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(columns, prepend=-1))
    counts = np.diff(starts, append=len(rows))
    labels, values = terms.labels[starts], list(terms.values)
    for rank in range(1, int(counts.max(initial=0))):
        longer = np.flatnonzero(counts > rank)
        pairs, places = distinct_pairs(labels[longer], terms.labels[starts[longer] + rank])
        labels[longer] = len(values) + places
        values += [_sum(values[first], values[second], rounding) for first, second in pairs]
    return rows[starts], columns[starts], Column(labels, values)


def _sum(first: tuple[Value, Cost], second: tuple[Value, Cost], rounding: Rounding) -> tuple[Value, Cost]:
    if rounding.are_tied(first[1], second[1]):
        return first[0] + second[0], first[1]
    return first if first[1] < second[1] else second


def _as_meant(costs: Sequence[Cost], rounding: Rounding) -> tuple[list[Cost], Rounding]:
    """If all float costs are short, each as the double nearest to its meaning; and the rounding that they then have."""
    floats = list({cost for cost in costs if isinstance(cost, float) and cost < math.inf})
    numbers = rounding.read_all(floats)
    if numbers is None:
        return list(costs), rounding
    meant = dict(zip(floats, map(float, numbers), strict=True)) | {math.inf: math.inf}
    return [meant[cost] if isinstance(cost, float) else cost for cost in costs], Rounding()


def _cost(given: object, what: str, rounding: Rounding) -> Cost:
    cost = as_cost(given, what)
    if isinstance(cost, float) and 0 < abs(cost) < 1e-2 and rounding.are_tied(cost, 0.0):
        return 0.0
    if cost < 0:
        raise InputError(f"{what} is negative: {quote(given)}")
    return cost


def _prefactor(given: object, what: str) -> Value:
    prefactor = public(as_number(given, what))
    if is_sympy(prefactor) and prefactor.free_symbols:
        if own := {str(symbol).lower() for symbol in prefactor.free_symbols} & (BETA_NAMES | EPS_NAMES):
            raise InputError(
                f"{what} holds {min(own)}, but a prefactor is constant: give whole formulas in place of prefactors and "
                "costs, or rename the symbol"
            )
        wrong = prefactor.is_negative
    else:
        wrong = prefactor == math.inf or (enclose(prefactor) if is_sympy(prefactor) else prefactor) < 0
    if wrong:
        raise InputError(f"{what} must be positive and finite, not {quote(given)}")
    return prefactor
