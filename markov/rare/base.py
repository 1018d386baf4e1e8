"""What every family has, whatever its kind of time: as beta grows, a move's weight is ~ a(x, y)*exp(-beta*V(x, y)).

V is the *cost* of the move and a its *prefactor*. The costs decide which states keep any mass in the limit, and the
prefactors in what proportions. None of this reads a diagonal, so it holds for probabilities and for rates alike.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from markov.rare.graph import LeadingGraph
from markov.rare.leading import LeadingTerms, leading_terms
from markov.results.law import Law
from trees.common.showing.results import Result
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Value
from trees.cycles import CycleHierarchy, cycle_hierarchy
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.numbers.scalars import public


class Family(Result):
    """A subclass sets `states`, gives `leading_graph`, and adds the `at` that makes its own kind of chain."""

    states: States
    scale = "exp(-beta*v)"
    """How a term of cost v falls, in the family's own parameter, as notation."""

    @abstractmethod
    def leading_graph(self) -> LeadingGraph:
        """The leading terms of the moves. After its states, a family may add nodes for the stages of a step."""

    @property
    def costs(self) -> Mapping[tuple[State, State], Value]:
        """V(x, y) for every possible move to another state."""
        return MappingProxyType(self._costs)

    @cached_property
    def _costs(self) -> dict[tuple[State, State], Value]:
        return {(x, y): cost for x, y, _, cost in self._moves}

    @cached_property
    def _moves(self) -> list[tuple[State, State, Value, Value]]:
        graph = self.leading_graph()
        costs = [public(cost) for cost in graph.palette]
        edges = zip(graph.costs.sources.tolist(), graph.indices.tolist(), graph.labels.tolist(), strict=True)
        return [
            (self.states[x], self.states[y], graph.prefactors.item(e), costs[label])
            for e, (x, y, label) in enumerate(edges)
        ]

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
        states = "1 state" if len(self.states) == 1 else f"{len(self.states):,} states"
        return [f"A family of chains with rare transitions on {states}."]

    def tables(self) -> Sequence[Table]:
        return [Table(say("Moves: $Q(x, y) ~ a*exp(-beta*V)$"), ("from", "to", say("$a$"), say("$V$")), self._moves)]
