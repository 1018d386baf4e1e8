"""A family of chains in discrete time with rare transitions: as beta grows, Q_beta(x, y) ~ a*exp(-beta*V(x, y))."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from markov.chain import Chain
from markov.elimination.accuracy import conversion_notes
from markov.elimination.storage import compact, dense, entries
from markov.inputs.entries import is_zero_entry
from markov.inputs.matrices import MatrixLike, name_states, square_array
from markov.inputs.reachable import STATE_LIMIT, Step, explore
from markov.rare.base import Family
from markov.rare.graph import LeadingGraph
from markov.rare.moves import Moves
from markov.rare.probabilities import Probabilities
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.graph import CostGraph, Costs
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_number, public

if TYPE_CHECKING:
    import sympy

    from markov.rare.formulas.entries import Formulas

MOST_BETA = 1e300


class RareChain(Family):
    """A chain for every large beta, in which the move from x to y has the probability a(x, y)*exp(-beta*V(x, y)).

    Args:
        costs: V, in any form that `virtual_energies` takes.
        prefactors: a, as one number, a matrix or {(x, y): a}. By default every move gets 1/d, where d is the most
            moves that a state has.
        states: The names of a matrix's states, by default 0, 1, ...

    >>> family = RareChain({(0, 1): 2, (1, 0): 2, (1, 2): 3, (2, 1): 1}, {(0, 1): 1, (1, 0): 3, (1, 2): 1, (2, 1): 1})
    >>> family.limit()[0], family.leading()[2]
    (Fraction(3, 4), LeadingTerm(c=Fraction(1, 4), v=Fraction(2, 1)))
    """

    _entries: Probabilities | Formulas
    _formulas: Formulas | None = None

    def __init__(
        self, costs: Costs, prefactors: Number | MatrixLike | None = None, states: Iterable[Hashable] | None = None
    ) -> None:
        graph = CostGraph.of(costs, states)
        pairs = list(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
        if isinstance(costs, Mapping) and isinstance(prefactors, Mapping):
            for pair, prefactor in prefactors.items():
                if pair not in costs and not is_zero_entry(prefactor):
                    raise InputError(f"the move {quote(pair)} has a prefactor but no cost")
        factors = _prefactors(prefactors, graph.states, pairs)
        self.states = graph.states
        moves = ((x, y, factors[e], graph.cost(e)) for e, (x, y) in enumerate(pairs))
        self._entries = Probabilities(Moves(self.states, moves, graph.given))

    @staticmethod
    def _of(states: States, given: Probabilities | Formulas) -> RareChain:
        family = RareChain.__new__(RareChain)
        family.states, family._entries = states, given
        family._formulas = None if isinstance(given, Probabilities) else given
        return family

    @staticmethod
    def from_sympy(
        matrix: MatrixLike,
        eps: sympy.Symbol | str | None = None,
        states: Iterable[Hashable] | None = None,
        *,
        beta: sympy.Symbol | str | None = None,
    ) -> RareChain:
        """The family whose entries are formulas. A symbol that is neither `eps` nor `beta` is a constant.

        Args:
            matrix: A stochastic matrix or {(x, y): entry}, of sympy expressions, numbers or text.
            eps: The symbol for exp(-beta). By default one named eps or epsilon, or else the only one.
            states: The names of a matrix's states, by default 0, 1, ...
            beta: The symbol for beta itself. By default one named beta.

        >>> from sympy import Matrix, symbols
        >>> eps = symbols("eps")
        >>> RareChain.from_sympy(Matrix([[1 - eps, eps], [eps**2 / 3, 1 - eps**2 / 3]]), eps).leading()[0]
        LeadingTerm(c=Fraction(1, 3), v=Fraction(1, 1))
        """
        from markov.rare.formulas.entries import Formulas

        if isinstance(matrix, Mapping):
            moves = [key for key in matrix if isinstance(key, tuple) and len(key) == 2]
            if not moves or len(moves) < len(matrix):
                raise InputError("a mapping must have the form {(x, y): entry}")
            listed = list(dict.fromkeys(state for move in moves for state in move) if states is None else states)
            names = States.named(listed, len(listed))
            rows, columns = (np.array([names.position(move[end]) for move in moves]) for end in (0, 1))
            values = list(matrix.values())
        else:
            array = square_array(matrix)
            names = name_states(states, len(array))
            rows, columns = np.nonzero(array != 0)
            values = array[rows, columns].tolist()
        return RareChain._of(names, Formulas(names, rows, columns, values, eps, beta))

    @staticmethod
    def explore(
        start: State,
        step: Step[Number | tuple[Number, Number]],
        eps: sympy.Symbol | str | None = None,
        *,
        beta: sympy.Symbol | str | None = None,
        limit: int = STATE_LIMIT,
    ) -> RareChain:
        """The family on the states that `step` reaches from `start`.

        Args:
            start: A state, or a list or set of them.
            step: `step(x)` gives {y: (prefactor, cost)}, or {y: probability} with formulas as in `from_sympy`.
            eps: The symbol for exp(-beta) in those formulas.
            beta: The symbol for beta itself.
            limit: The most states to visit before giving up.

        >>> walk = RareChain.explore(0, lambda x: {min(x + 1, 3): ("1/2", 2), max(x - 1, 0): ("1/2", 0)})
        >>> walk.energies().relative[3]
        Fraction(6, 1)
        """
        names, rows, columns, values = explore(start, step, limit, absent=_is_absent)
        if any(isinstance(value, tuple | list) for value in values):
            moves = zip(rows.tolist(), columns.tolist(), map(_as_term, values), strict=True)
            return RareChain._of(names, Probabilities(Moves(names, ((x, y, *term) for x, y, term in moves))))
        from markov.rare.formulas.entries import Formulas

        return RareChain._of(names, Formulas(names, rows, columns, values, eps, beta))

    def leading_graph(self) -> LeadingGraph:
        return self._entries.graph

    @property
    def formulas(self) -> Mapping[tuple[State, State], sympy.Expr] | None:
        """Each entry in the sympy symbol eps, floats made rational; None unless the family was made from formulas."""
        return None if self._formulas is None else MappingProxyType(self._formulas.in_eps())

    @property
    def least_beta(self) -> float:
        """From here on every beta gives a chain. It is rounded up to six digits."""
        return self._entries.least_beta

    def at(self, beta: Number) -> Chain:
        """The chain at one beta: exact if every entry is rational and no input is a float.

        With costs and prefactors, the chain stays put with what its moves leave of a row. Where the moves of cost 0
        have prefactors that sum to 1, they share instead what the rarer moves leave, in proportion to those.

        Args:
            beta: A number or text such as "log(10)", no less than `least_beta`.

        >>> RareChain({(0, 1): 1, (1, 0): 2}).at("log(10)").probability(1, 0)
        Fraction(1, 100)
        >>> RareChain({(0, 1): 0, (0, 2): 1, (1, 0): 0, (2, 0): 0}, 1).at("log(10)").probability(0, 1)
        Fraction(9, 10)
        """
        read = read_parameter(beta, "beta", "cost", least=0)
        value = read.value if read.exact else max(float(read.given), 0.0)
        if value > MOST_BETA:
            raise TooLargeError(f"beta may be at most {MOST_BETA:g}, not {quote(beta)}: leading() gives the limit")
        matrix = compact(self._entries.matrix(value))
        is_full = 4 * len(entries(matrix)[0]) >= len(self.states) ** 2 or len(self.states) <= 100
        notes = () if matrix.domain.exact else conversion_notes(len(self.states))
        return Chain.from_stored(dense(matrix) if is_full else matrix, self.states, notes=notes)


def _prefactors(given: Number | MatrixLike | None, states: States, pairs: list[tuple[int, int]]) -> Sequence[Number]:
    """The prefactor of each of `pairs`."""
    if given is None:
        most_moves = np.bincount([x for x, y in pairs if x != y], minlength=1).max()
        return [Fraction(1, max(int(most_moves), 1))] * len(pairs)
    if isinstance(given, Mapping):
        named = [(states[x], states[y]) for x, y in pairs]
        if missing := [pair for pair in named if pair not in given and pair[0] != pair[1]]:
            raise InputError(f"the move {quote(missing[0])} has a cost but no prefactor")
        return [given.get(pair, 0) for pair in named]
    if isinstance(given, str) or not ((hasattr(given, "shape") and len(given.shape)) or isinstance(given, Sequence)):
        return [given if isinstance(given, np.floating) else public(as_number(given, "the prefactor"))] * len(pairs)
    array = given.tocsr().todok() if hasattr(given, "tocsr") else square_array(given)
    if array.shape != (len(states), len(states)):
        raise InputError(f"the prefactors have the shape {array.shape}, but there are {len(states)} states")
    return [array[pair] for pair in pairs]


def _as_term(value: Number | tuple[Number, Number]) -> tuple[Number, Number]:
    if not isinstance(value, tuple | list):
        return value, 0
    if len(value) != 2:
        raise InputError(f"a move must be a probability or a pair (prefactor, cost), not {quote(value)}")
    return value[0], value[1]


def _is_absent(value: Number | tuple[Number, Number]) -> bool:
    prefactor, cost = _as_term(value)
    return is_zero_entry(prefactor) or cost == math.inf
