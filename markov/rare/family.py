"""The ways to make a family with rare transitions, in which a move has the weight ~ a*exp(-beta*V(x, y)).

The weights are probabilities in a `RareChain`, and rates in `RareRates`.
"""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Self

import numpy as np

from markov.chain import Chain
from markov.continuous import ContinuousChain
from markov.elimination.accuracy import conversion_notes
from markov.elimination.storage import Matrix, compact, dense, entries, in_floats
from markov.inputs import reachable
from markov.inputs.arguments import Partition
from markov.inputs.matrices import MatrixLike
from markov.rare.base import Family
from markov.rare.decay import read_beta
from markov.rare.graph import Column, LeadingGraph, distinct
from markov.rare.lumping import Lumped
from markov.rare.metropolis import Energy, Neighbours, proposals
from markov.rare.moves import Entries, Expansion, Moves, Rates, as_formulas
from markov.rare.probabilities import Probabilities
from markov.rare.reading import ABSENT, as_terms, read_costs, read_formulas, read_prefactors, weight_reader
from trees.common.errors import TooLargeError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.graph import CostGraph, Costs
from trees.numbers.scalars import Cost

if TYPE_CHECKING:
    import sympy

MOST_BETA = 1e300


class ListedFamily(Family):
    """A family whose moves are listed one by one. A subclass says what their weights mean."""

    _entries: Entries

    def __init__(
        self, costs: Costs, prefactors: Number | MatrixLike | None = None, states: Iterable[Hashable] | None = None
    ) -> None:
        graph = CostGraph.of(costs, states)
        if isinstance(costs, Family) and prefactors is None:
            leading = Lumped(costs, lambda state: state).graph  # This multiplies out the stages of a step, if any.
            graph, self.ground = leading.costs, costs.ground
            factors = distinct([leading.prefactors.item(edge) for edge in range(len(graph.indices))])
        elif prefactors is None:
            moving = graph.sources[graph.sources != graph.indices]
            factors = self._even(len(graph.indices), int(np.bincount(moving, minlength=1).max()))
        else:
            factors = read_prefactors(prefactors, graph, costs)
        self.states, ends = graph.states, (graph.sources, graph.indices)
        self._entries = self._weighed(Moves(self.states, ends, factors, read_costs(graph), graph.given))

    @classmethod
    def _of(cls, states: States, given: Entries, canonical: reachable.Canonical | None = None) -> Self:
        family = cls.__new__(cls)
        family.states, family._entries = states, given
        if canonical is not None:
            lumped = reachable.merged(partial(Lumped, family), canonical)
            return cls._of(lumped.states, lumped)
        return family

    @staticmethod
    @abstractmethod
    def _weighed(moves: Moves) -> Entries: ...

    @classmethod
    def _even(cls, count: int, most: int) -> Column[Number]:
        """The prefactors by default, where a state has at `most` so many moves."""
        return Column(np.zeros(count, dtype=np.int64), [Fraction(1, 1 if cls.continuous else max(most, 1))])

    @classmethod
    def from_sympy(
        cls,
        matrix: MatrixLike,
        eps: sympy.Symbol | str | None = None,
        states: Iterable[Hashable] | None = None,
        *,
        beta: sympy.Symbol | str | None = None,
    ) -> Self:
        """The family whose entries are formulas. A symbol that is neither `eps` nor `beta` is a constant.

        Args:
            matrix: A stochastic matrix, or for `RareRates` a generator or its rates, in any form that `Chain` takes.
                An entry is a sympy expression, a number or text.
            eps: The symbol for exp(-beta). By default one named eps or epsilon, or else the only one.
            states: The names of a matrix's states, by default 0, 1, ...
            beta: The symbol for beta itself. By default one named beta.

        >>> from sympy import Matrix, symbols
        >>> eps = symbols("eps")
        >>> RareChain.from_sympy(Matrix([[1 - eps, eps], [eps**2 / 3, 1 - eps**2 / 3]]), eps).leading()[0]
        LeadingTerm(c=Fraction(1, 3), v=Fraction(1, 1))
        """
        from markov.rare.formulas.entries import Formulas

        names, rows, columns, values = read_formulas(matrix, states)
        return cls._of(names, Formulas(names, rows, columns, values, eps, beta, cls.continuous))

    @classmethod
    def explore(
        cls,
        start: State,
        step: reachable.Step[Number | tuple[Number, Number]],
        eps: sympy.Symbol | str | None = None,
        *,
        beta: sympy.Symbol | str | None = None,
        limit: int = reachable.STATE_LIMIT,
        canonical: reachable.Canonical | None = None,
    ) -> Self:
        """The family on the states that `step` reaches from `start`.

        Args:
            start: A state, or a list or set of them.
            step: `step(x)` gives {y: (prefactor, cost)}, or {y: formula} as in `from_sympy`.
            eps: The symbol for exp(-beta) in those formulas.
            beta: The symbol for beta itself.
            limit: The most states to visit before giving up.
            canonical: From a state to the one that stands for all its images under a symmetry of `step`. The family is
                then on those. A second member of each class is checked to move alike.

        >>> walk = RareChain.explore(0, lambda x: {min(x + 1, 3): ("1/2", 2), max(x - 1, 0): ("1/2", 0)})
        >>> walk.energies().relative[3]
        Fraction(6, 1)
        """
        is_absent = partial(operator.is_, ABSENT)
        names, rows, columns, values = reachable.explore(start, step, limit, is_absent, canonical, weight_reader())
        if (terms := as_terms(values)) is not None:
            return cls._of(names, cls._weighed(Moves(names, (rows, columns), *terms)), canonical)
        from markov.rare.formulas.entries import Formulas

        if cls.continuous:  # As in a chain, a move from x to x changes nothing.
            moving = np.flatnonzero(rows != columns)
            rows, columns, values = rows[moving], columns[moving], [values[k] for k in moving]
        return cls._of(names, Formulas(names, rows, columns, values, eps, beta, cls.continuous), canonical)

    @classmethod
    def metropolis(
        cls,
        energy: Energy,
        neighbours: Neighbours,
        start: State = None,
        *,
        limit: int = reachable.STATE_LIMIT,
        canonical: reachable.Canonical | None = None,
    ) -> Self:
        """Metropolis' rule: a move to a neighbour costs the rise in energy, if any. Differences are formed exactly.

        Each neighbour is proposed with the probability 1/d, where d is the most that a state has, or at the rate 1.

        Args:
            energy: A function of the state, {state: energy}, a list for the states 0, 1, ..., or a numpy array of
                several dimensions for the states (i, j, ...).
            neighbours: A function of the state, {state: its neighbours}, or a networkx graph. They must be mutual.
            start: A state, or a list or set of them, from which the others are found. By default, all that are listed.
            limit: The most states to visit before giving up.
            canonical: As for `explore`.

        >>> ring = RareChain.metropolis([0, 3, 1, 5], lambda x: [(x - 1) % 4, (x + 1) % 4])
        >>> ring.hitting_times({0})[2]
        LeadingTerm(c=Fraction(4, 1), v=Fraction(-2, 1))
        """
        found = proposals(energy, neighbours, start, limit, canonical)
        moves = Moves(found.states, found.ends, cls._even(len(found.ends[0]), found.most), found.costs)
        family = cls._of(found.states, cls._weighed(moves), canonical)
        family.ground = found.ground
        return family

    def leading_graph(self) -> LeadingGraph:
        return self._entries.graph

    @property
    def formulas(self) -> Mapping[tuple[State, State], sympy.Expr] | None:
        found = self._entries.in_eps()
        return None if found is None else MappingProxyType(found)

    def needed_formulas(self) -> Mapping[tuple[State, State], sympy.Expr] | None:
        """Each entry in eps, unless one cost and one prefactor for each move describe the family at every beta.

        >>> RareRates.explore(0, lambda x: [(1, (1, 2)), (1, (5, 3))]).needed_formulas()
        {(0, 1): 5*eps**3 + eps**2}
        """
        formulas = self.formulas
        if formulas is None and self._entries.outgrows_graph:
            return as_formulas(self._expansion(), self.states, self.continuous)
        return formulas

    def _expansion(self) -> Expansion:
        return self._entries.expansion()

    @property
    def least_beta(self) -> float:
        return self._entries.least_beta

    def _matrix(self, beta: Number | Cost | None, eps: Number | None) -> tuple[Matrix, States, None, Sequence[str]]:
        """What makes the chain at one beta."""
        read = read_beta(beta, eps, "cost")
        value = max(read.given, 0.0) if isinstance(read.given, float) else read.value
        if value > MOST_BETA:
            raise TooLargeError(f"beta may be at most {MOST_BETA:g}, not {quote(beta)}: leading() gives the limit")
        matrix = (compact if read.exact else in_floats)(self._entries.matrix(value))
        is_full = 4 * len(entries(matrix)[0]) >= len(self.states) ** 2 or len(self.states) <= 100
        notes = () if matrix.domain.exact else conversion_notes(len(self.states))
        return dense(matrix) if is_full else matrix, self.states, None, notes

    def lumped(self, partition: Partition) -> RareChain | RareRates:
        """The family on the blocks. All states of a block must enter each other block with one leading term.

        Args:
            partition: A function from a state to its block's name, {state: name}, {name: set of states}, or a list
                of sets, which are then named 0, 1, ...

        >>> square = RareChain.metropolis(int.bit_count, lambda x: [x ^ 1, x ^ 2], start=0)
        >>> square.lumped(int.bit_count).leading()[1]
        LeadingTerm(c=Fraction(2, 1), v=Fraction(1, 1))
        """
        blocks = Lumped(self, partition)
        family = RareRates._of(blocks.states, blocks) if self.continuous else RareChain._of(blocks.states, blocks)
        family.ground = self.ground
        return family


class RareChain(ListedFamily):
    """A chain for every large beta, in which the move from x to y has the probability a(x, y)*exp(-beta*V(x, y)).

    Args:
        costs: V, in any form that `virtual_energies` takes. A family brings its prefactors, unless others are given.
        prefactors: a, as one number or in any form that `Chain` takes. They may hold sympy symbols. By default every
            move gets 1/d, where d is the most moves that a state has.
        states: The names of a matrix's states, by default 0, 1, ...

    >>> family = RareChain({(0, 1): 2, (1, 0): 2, (1, 2): 3, (2, 1): 1}, {(0, 1): 1, (1, 0): 3, (1, 2): 1, (2, 1): 1})
    >>> family.limit()[0], family.leading()[2]
    (Fraction(3, 4), LeadingTerm(c=Fraction(1, 4), v=Fraction(2, 1)))
    """

    @staticmethod
    def _weighed(moves: Moves) -> Entries:
        return Probabilities(moves)

    def _probabilities(self) -> Probabilities | None:
        return self._entries if isinstance(self._entries, Probabilities) else None

    def at(self, beta: Number | Cost | None = None, *, eps: Number | None = None) -> Chain:
        """The chain at one beta: exact if every entry is rational and no input is a float.

        With costs and prefactors, the chain stays put with what its moves leave of a row. Where the moves of cost 0
        have prefactors that sum to 1, they share instead what the rarer moves leave, in proportion to those.

        Args:
            beta: A number or text such as "log(10)", no less than `least_beta`.
            eps: exp(-beta), in place of `beta`.

        >>> RareChain({(0, 1): 1, (1, 0): 2}).at(eps="1/10").probability(1, 0)
        Fraction(1, 100)
        >>> RareChain({(0, 1): 0, (0, 2): 1, (1, 0): 0, (2, 0): 0}, 1).at("log(10)").probability(0, 1)
        Fraction(9, 10)
        """
        return Chain.from_stored(*self._matrix(beta, eps))


class RareRates(ListedFamily):
    """A chain in continuous time for every beta, in which the move from x to y has the rate a(x, y)*exp(-beta*V(x, y)).

    Args:
        costs: V, in any form that `RareChain` takes.
        prefactors: a, as for `RareChain`, but of any size. By default 1.
        states: The names of a matrix's states, by default 0, 1, ...

    >>> reaction = RareRates({("A", "B"): 3, ("B", "A"): 5}, 10**13)
    >>> reaction.hitting_times({"B"})["A"], reaction.at(eps="1/10").rate("A", "B")
    (LeadingTerm(c=Fraction(1, 10000000000000), v=Fraction(-3, 1)), Fraction(10000000000, 1))
    """

    continuous = True

    @staticmethod
    def _weighed(moves: Moves) -> Entries:
        return Rates(moves)

    def at(self, beta: Number | Cost | None = None, *, eps: Number | None = None) -> ContinuousChain:
        return ContinuousChain.from_stored(*self._matrix(beta, eps))
