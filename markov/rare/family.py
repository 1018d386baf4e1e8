"""A family of chains with rare transitions: as beta grows, Q_beta(x, y) ~ a(x, y)*exp(-beta*V(x, y)).

V is the *cost* of a move and a its *prefactor*. The costs decide which states keep any mass in the limit, and the
prefactors in what proportions.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from markov.chain import Chain
from markov.domains import narrowed
from markov.elimination.accuracy import conversion_notes
from markov.elimination.storage import data_of, dense, entries, with_data
from markov.inputs.entries import is_zero_entry
from markov.inputs.matrices import square_array
from markov.inputs.reachable import STATE_LIMIT, Step, explore
from markov.rare.graph import LeadingGraph
from markov.rare.leading import LeadingTerms, leading_terms
from markov.rare.terms import Move, Terms
from markov.results.law import Law
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import as_cost, as_number, public
from trees.common.results import Result
from trees.common.states import State, States
from trees.common.tables import Label, Table
from trees.common.text import quote
from trees.cycles import CycleHierarchy, cycle_hierarchy
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph

if TYPE_CHECKING:
    from markov.rare.formulas import Formulas

MOST_BETA = 1e300


class RareChain(Result):
    """The family with the given costs, in any form that `virtual_energies` takes, and prefactors.

    `prefactors` is one number, a matrix or {(x, y): a}. If it is left out, all moves get the same one.

    >>> family = RareChain({(0, 1): 2, (1, 0): 2, (1, 2): 3, (2, 1): 1}, {(0, 1): 1, (1, 0): 3, (1, 2): 1, (2, 1): 1})
    >>> family.limit()[0], family.leading()[2]
    (Fraction(3, 4), LeadingTerm(c=Fraction(1, 4), v=Fraction(2, 1)))
    """

    states: States
    scale = "exp(-beta*v)"
    """How a term of cost v falls, in the family's own parameter."""

    _entries: Terms | Formulas
    _formulas: Formulas | None = None

    def __init__(self, costs: Any, prefactors: Any = None, states: Iterable[Hashable] | None = None) -> None:
        graph = CostGraph.of(costs, states)
        pairs = list(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
        if isinstance(costs, Mapping) and isinstance(prefactors, Mapping):
            for pair in (pair for pair, a in prefactors.items() if pair not in costs and not is_zero_entry(a)):
                raise InputError(f"the move {quote(pair)} has a prefactor but no cost")
        factors = _prefactors(prefactors, graph.states, pairs)
        self.states = graph.states
        moves = (Move(*pair, factors[e], graph.cost(e)) for e, pair in enumerate(pairs))
        self._entries = Terms(self.states, moves, graph.given)

    @staticmethod
    def _of(states: States, given: Terms | Formulas) -> RareChain:
        family = RareChain.__new__(RareChain)
        family.states, family._entries = states, given
        family._formulas = None if isinstance(given, Terms) else given
        return family

    @staticmethod
    def from_sympy(
        matrix: Any, eps: Any = None, states: Iterable[Hashable] | None = None, *, beta: Any = None
    ) -> RareChain:
        """The family of a stochastic matrix, or of {(x, y): entry}, in the symbol `eps` = exp(-beta).

        A symbol named beta, or given as `beta`, is beta itself. Any other symbol is a constant parameter.

        >>> from sympy import Matrix, symbols
        >>> eps = symbols("eps")
        >>> RareChain.from_sympy(Matrix([[1 - eps, eps], [eps**2 / 3, 1 - eps**2 / 3]]), eps).leading()[0]
        LeadingTerm(c=Fraction(1, 3), v=Fraction(1, 1))
        """
        from markov.rare.formulas import Formulas

        if isinstance(matrix, Mapping):
            if not matrix or not all(isinstance(key, tuple) and len(key) == 2 for key in matrix):
                raise InputError("a mapping must have the form {(x, y): entry}")
            listed = list(dict.fromkeys(state for key in matrix for state in key) if states is None else states)
            names = States.named(listed, len(listed))
            rows, columns = (np.array([names.position(key[end]) for key in matrix]) for end in (0, 1))
            values = list(matrix.values())
        else:
            array = square_array(matrix)
            names = States.named(states, len(array))
            rows, columns = np.nonzero(array != 0)
            values = array[rows, columns].tolist()
        return RareChain._of(names, Formulas(names, rows, columns, values, eps, beta))

    @staticmethod
    def explore(start: State, step: Step, eps: Any = None, *, beta: Any = None, limit: int = STATE_LIMIT) -> RareChain:
        """The family on the states that `step` reaches from `start`.

        `step(x)` gives {y: (prefactor, cost)}, or {y: probability} with formulas as in `from_sympy`.

        >>> walk = RareChain.explore(0, lambda x: {min(x + 1, 3): ("1/2", 2), max(x - 1, 0): ("1/2", 0)})
        >>> walk.energies().relative[3]
        Fraction(6, 1)
        """
        names, rows, columns, values = explore(start, step, limit, absent=_is_absent)
        if any(isinstance(value, tuple | list) for value in values):
            moves = zip(rows.tolist(), columns.tolist(), map(_as_term, values), strict=True)
            return RareChain._of(names, Terms(names, (Move(x, y, *term) for x, y, term in moves)))
        from markov.rare.formulas import Formulas

        return RareChain._of(names, Formulas(names, rows, columns, values, eps, beta))

    def leading_graph(self) -> LeadingGraph:
        """The leading terms of the moves. After its states, a family may add nodes for the stages of a step."""
        return self._entries.graph

    @property
    def costs(self) -> Mapping[tuple[State, State], Any]:
        """V(x, y) for every possible move to another state."""
        return MappingProxyType(self._costs)

    @property
    def formulas(self) -> Mapping[tuple[State, State], Any] | None:
        """Each entry in the sympy symbol eps, floats made rational; None unless the family was made from formulas."""
        return None if self._formulas is None else MappingProxyType(self._formulas.in_eps())

    @cached_property
    def _costs(self) -> dict[tuple[State, State], Any]:
        return {(x, y): cost for x, y, _, cost in self._moves}

    @cached_property
    def _moves(self) -> list[tuple[State, State, Any, Any]]:
        graph = self.leading_graph()
        costs = [public(cost) for cost in graph.palette]
        edges = zip(graph.costs.sources.tolist(), graph.indices.tolist(), graph.labels.tolist(), strict=True)
        return [
            (self.states[x], self.states[y], graph.prefactors.item(e), costs[label])
            for e, (x, y, label) in enumerate(edges)
        ]

    @property
    def least_beta(self) -> float:
        """From here on every beta gives a chain. It is rounded up to six digits, and is inf if no beta does."""
        return self._entries.least_beta

    def at(self, beta: Any) -> Chain:
        """The chain at `beta`: exact if every entry is rational and no input is a float. See `least_beta`.

        >>> RareChain({(0, 1): 1, (1, 0): 2}).at("log(10)").probability(1, 0)
        Fraction(1, 100)
        """
        value = as_cost(beta, "beta")
        if not 0 <= value < math.inf:
            raise InputError(f"beta must be finite and at least 0, not {quote(beta)}")
        if value > MOST_BETA:
            raise TooLargeError(f"beta may be at most {MOST_BETA:g}, not {quote(beta)}: leading() gives the limit")
        matrix = self._entries.matrix(value)
        matrix = with_data(matrix, narrowed(data_of(matrix)))
        is_full = 4 * len(entries(matrix)[0]) >= len(self.states) ** 2 or len(self.states) <= 100
        notes = () if matrix.domain.exact else conversion_notes(len(self.states))
        return Chain.from_stored(dense(matrix) if is_full else matrix, self.states, notes=notes)

    def energies(self) -> Energies:
        """The virtual energies W: -log q_beta(x)/beta tends to W(x) - W_min."""
        return virtual_energies(self.cost_graph())

    def hierarchy(self) -> CycleHierarchy:
        """The cycles with their exit costs, and the critical depth."""
        return cycle_hierarchy(self.cost_graph())

    def cost_graph(self) -> CostGraph:
        """The costs on the family's states, in the form that the functions of `trees` read fastest."""
        return self.leading_graph().costs

    def leading(self) -> LeadingTerms:
        """(c, v) for each state x, with q_beta(x) ~ c*exp(-beta*v). It needs a single closed class."""
        return self._leading

    @cached_property
    def _leading(self) -> LeadingTerms:
        graph = self.leading_graph()
        c, v = leading_terms(graph, len(self.states))
        return LeadingTerms(self.states, c, v, self.scale)

    def limit(self) -> Law:
        """The limit of the stationary law as beta grows."""
        return self.leading().limit()

    def summary(self) -> Sequence[str]:
        count = len(self.states)
        return [f"A family of chains with rare transitions on {count:,} state{'s' * (count > 1)}."]

    def tables(self) -> Sequence[Table]:
        columns = ("from", "to", Label("a", "a"), Label("V", "V"))
        return [Table("Moves: Q(x, y) ~ a*exp(-beta*V)", columns, self._moves)]


def _prefactors(given: Any, states: States, pairs: list[tuple[int, int]]) -> Sequence[Any]:
    """The prefactor of each of `pairs`."""
    if given is None:
        most_moves = np.bincount([x for x, y in pairs if x != y], minlength=1).max()
        return [Fraction(1, max(int(most_moves), 1))] * len(pairs)
    if isinstance(given, Mapping):
        named = [(states[x], states[y]) for x, y in pairs]
        if missing := [pair for pair in named if pair not in given and pair[0] != pair[1]]:
            raise InputError(f"the move {quote(missing[0])} has a cost but no prefactor")
        return [given.get(pair) for pair in named]
    if isinstance(given, str) or not ((hasattr(given, "shape") and len(given.shape)) or isinstance(given, Sequence)):
        return [as_number(given, "the prefactor")] * len(pairs)
    array = given.tocsr().todok() if hasattr(given, "tocsr") else square_array(given)
    if array.shape != (len(states), len(states)):
        raise InputError(f"the prefactors have the shape {array.shape}, but there are {len(states)} states")
    return [array[pair] for pair in pairs]


def _as_term(value: Any) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list):
        return value, 0
    if len(value) != 2:
        raise InputError(f"a move must be a probability or a pair (prefactor, cost), not {quote(value)}")
    return value[0], value[1]


def _is_absent(value: Any) -> bool:
    prefactor, cost = _as_term(value)
    return is_zero_entry(prefactor) or cost == math.inf
