"""What every family has, whatever its kind of time: as beta grows, a move's weight is ~ a(x, y)*exp(-beta*V(x, y)).

V is the *cost* of the move and a its *prefactor*. The costs decide which states keep any mass in the limit, and the
prefactors in what proportions. None of this reads a diagonal, so it holds for probabilities and for rates alike.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal

import numpy as np

from markov.chain import Chain
from markov.continuous import ContinuousChain
from markov.domains import Wide
from markov.elimination.accuracy import noting
from markov.inputs.arguments import Times, read_durations, read_times
from markov.inputs.selection import Labels, Targets, select
from markov.rare import passage
from markov.rare.annealing import Annealing, Run, Schedule, read_schedule
from markov.rare.graph import LeadingGraph
from markov.rare.leading import LeadingTerms, LeadingValues, leading_terms
from markov.rare.moves import Expansion
from markov.rare.probabilities import Probabilities
from markov.results.law import Law, Start, read_law
from trees.basins import Basin, Resistances
from trees.common.containers.arrays import Mask
from trees.common.containers.frozen import Frozen
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.states import State, StateMap, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Notation, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.cycles import CycleHierarchy, cycle_hierarchy
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.landscape import Gate, Landscape
from trees.logsum import Exact
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import Cost, public

if TYPE_CHECKING:
    import sympy

CONTINUOUS_HOLD = Fraction(1, 100)


class Family(Result):
    """A subclass sets `states`, and gives `leading_graph` and the `at` that makes its own kind of chain."""

    states: States
    continuous = False
    """Whether the weights are rates, and not probabilities."""
    ground: Exact = Fraction(0)
    """The height of the stable states."""
    parameter: Literal["beta", "mu"] = "beta"
    """The one in which the limit is taken."""

    @property
    def scale(self) -> str:
        """How a term of cost v falls, as notation."""
        return "exp(-beta*v)" if self.parameter == "beta" else "mu**v"

    @abstractmethod
    def leading_graph(self) -> LeadingGraph:
        """The leading terms of the moves. After its states, a family may add nodes for the stages of a step."""

    @abstractmethod
    def at(self, beta: Number | Cost | None = None, *, eps: Number | None = None) -> Chain | ContinuousChain:
        """The chain at one beta: exact if every entry is rational and no input is a float.

        Args:
            beta: A number or text such as "log(10)", no less than `least_beta`.
            eps: exp(-beta), in place of `beta`.
        """

    @property
    @abstractmethod
    def least_beta(self) -> float:
        """From here on every beta gives a chain. It is rounded up to six digits."""

    @property
    def formulas(self) -> Mapping[tuple[State, State], sympy.Expr] | None:
        """Each entry in the sympy symbol eps, floats made rational; None unless the family was made from formulas."""
        return None

    @abstractmethod
    def _expansion(self) -> Expansion:
        """All terms of the moves, not only the leading ones."""

    @property
    def labels(self) -> Labels:
        """The sets of states that have a name, as a GA's "optimum" has."""
        return Frozen()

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
        with self._solving() as graph:
            c, v = leading_terms(graph, len(self.states))
        return LeadingTerms(self.states, c, self._rounded(v), self._title("Leading terms", "q(x)"), self.labels)

    def limit(self) -> Law:
        """The limit of the stationary law as beta grows."""
        return self.leading().limit()

    @contextmanager
    def _solving(self) -> Iterator[LeadingGraph]:
        """The graph, for solves whose own advice would be about a chain."""
        graph = self.leading_graph()
        try:
            yield graph
        except TooLargeError as error:
            if not graph.prefactors.domain.exact:
                raise
            raise self._impractical() from error

    def _impractical(self) -> TooLargeError:
        return TooLargeError(
            f"exact prefactors on {len(self.states):,} states are impractical: give those of the moves as floats"
        )

    def _rounded(self, exponents: list[Cost]) -> list[Cost]:
        """Floats if the costs were given so. They are rounded only now, as a limit jumps at a tie."""
        return exponents if self.cost_graph().exact else [float(exponent) for exponent in exponents]

    def _title(self, quantity: str, symbol: str) -> str:
        return say("{}: {}{}", quantity, Notation(f"{symbol} ~ c*"), Notation(self.scale))

    def _shown(self, chosen: Mask) -> str:
        names = listing((self.states[x] for x in np.flatnonzero(chosen)), 4, int(chosen.sum()))
        return f"{{{names}}}"

    def _mask(self, chosen: Targets) -> Mask:
        positions = select(self.states, chosen, self.labels)
        if not len(positions):
            raise InputError("the chosen set holds no state")
        return np.bincount(positions, minlength=len(self.states)) > 0

    def _apart(self, source: Targets, target: Targets) -> tuple[Mask, Mask]:
        first, second = self._mask(source), self._mask(target)
        if (shared := first & second).any():
            raise InputError(f"the state {quote(self.states[shared.argmax()])} is in both the source and the target")
        return first, second

    # How long, and by which way

    def hitting_times(self, targets: Targets) -> LeadingValues:
        """(c, v) for each start, with a mean time ~ c*exp(-beta*v) until the chain is in `targets`.

        A long time has v < 0. The term is (0, inf) on the targets, and (inf, -inf) where they may be missed.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> from markov import RareChain
        >>> RareChain({(0, 1): 2, (1, 0): 0, (1, 2): 0}, "1/2").hitting_times({2})[0]
        LeadingTerm(c=Fraction(4, 1), v=Fraction(-2, 1))
        """
        goal = self._mask(targets)
        with noting() as notes, self._solving() as graph:
            c, v = passage.mean_times(graph, goal)
        title = self._title(f"Mean time to reach {self._shown(goal)}", "m(x)")
        return LeadingValues(self.states, c, self._rounded(v), title, self.labels, notes)

    def committor(self, source: Targets, target: Targets) -> LeadingValues:
        """(c, v) for each start, with a probability ~ c*exp(-beta*v) of being in `target` before being in `source`.

        Args:
            source: A set of states, one state, a predicate or a label.
            target: Likewise, with no state in common.

        >>> from markov import RareChain
        >>> RareChain({(1, 0): 1, (1, 2): 3}, {(1, 0): "1/2", (1, 2): "1/6"}).committor({0}, {2})[1]
        LeadingTerm(c=Fraction(1, 3), v=Fraction(2, 1))
        """
        avoided, goal = self._apart(source, target)
        with noting() as notes, self._solving() as graph:
            c, v = passage.committor(graph, avoided, goal)
        title = self._title(f"Probability of reaching {self._shown(goal)} before {self._shown(avoided)}", "h(x)")
        return LeadingValues(self.states, c, self._rounded(v), title, self.labels, notes)

    def exit_law(self, subset: Targets, start: Start) -> LeadingTerms:
        """(c, v) for each state, with a probability ~ c*exp(-beta*v) that it is the first one outside `subset`.

        A run that never leaves counts for the state where it enters a closed class. `.limit()` gives the limit law.

        Args:
            subset: A set of states, one state, a predicate or a label.
            start: A state, or any other law that `Chain.law` takes.

        >>> from markov import RareChain
        >>> RareChain({(0, 1): 1, (1, 0): 0, (0, 2): 3, (1, 3): 2}).exit_law({0, 1}, start=0).limit()[3]
        Fraction(1, 2)
        """
        inside = self._mask(subset)
        with noting() as notes, self._solving() as graph:
            law = read_law(start, self.states, self.labels, graph.prefactors.domain.exact)
            c, v = passage.entrance(graph, ~inside, law)
        if (c.positive() & inside).any():
            notes.append("The set may never be left: a run then counts for the state where it enters a closed class.")
        title = self._title(f"Law of the exit from {self._shown(inside)}", "p(y)")
        terms = LeadingTerms(self.states, c, self._rounded(v), title, self.labels, notes)
        terms.limit_title = "Limit of the exit law"
        return terms

    def anneal(
        self, times: Times, start: Start, schedule: Schedule | None = None, *, hold: Number | None = None
    ) -> Annealing:
        """The law at each of `times`, in floats, when the step to time t is made at beta_t.

        Args:
            times: One time, or a list of them.
            start: A state, or any other law that `Chain.law` takes.
            schedule: beta_t, as a function of t or a formula in t. By default `hierarchy().schedule`.
            hold: If given, beta is held while t grows by this share, which reaches huge times and gives an estimate.
                Continuous time always needs it, and takes 1/100 by default.

        >>> from markov import RareChain
        >>> round(RareChain({(0, 1): 1}).anneal(9, start=0, schedule="log(t + 1)")[9][0], 12)
        0.1
        """
        schedule = self.hierarchy().schedule if schedule is None else schedule
        if schedule is None:
            raise InputError("the critical depth is 0 or infinite, so there is no schedule by default: give one")
        listed = times if isinstance(times, Iterable) and not isinstance(times, str) else [times]
        when = read_durations(listed if self.continuous else read_times(listed))
        beta_at, moves = read_schedule(schedule), len(self.leading_graph().indices)
        run = Run(self.states, self.at, moves, self._probabilities(), beta_at)
        first = Wide.of(read_law(start, self.states, self.labels, exact=False))
        with noting() as notes:
            if hold is None and not self.continuous:
                found = list(run.stepwise(first, [int(t) for t in when.values()]))
            else:
                share = CONTINUOUS_HOLD if hold is None else read_parameter(hold, "hold", above=0, most=1).value
                found = list(run.held(first, list(when.values()), share, self.continuous))
                notes.append(say("An estimate: $beta$ was held while $t$ grew by a share of {:g}.", float(share)))
        laws = [
            Law(self.states, law, notes, title=say("Law at time {}", quote(t)), labels=self.labels)
            for t, law in zip(when, found, strict=True)
        ]
        betas = [beta_at(float(t)) if t else None for t in when.values()]
        return Annealing(States(when), laws, betas, self.energies().stable, notes or [first.domain.trust])

    def _probabilities(self) -> Probabilities | None:
        """What gives the matrices at many betas at once, if anything does."""
        return None

    # What the costs alone say

    @cached_property
    def _landscape(self) -> Landscape:
        return Landscape(self.cost_graph(), self.ground)

    def communication_height(self, source: Targets, target: Targets) -> Value:
        """The least, over the paths from `source` to `target`, of the largest H(x) + V(x, y) along them.

        H is the energy of a Metropolis family, and otherwise W - W_min. Every state must be able to reach every other.

        Args:
            source: A set of states, one state, a predicate or a label.
            target: Likewise, with no state in common.

        >>> from markov import RareChain
        >>> RareChain.metropolis([1, 4, -2], {0: [1], 1: [0, 2], 2: [1]}).communication_height(0, 2)
        Fraction(4, 1)
        """
        return self._landscape.height(*self._apart(source, target))

    def gate(self, source: Targets, target: Targets) -> Gate:
        """The saddles nearest to `source` of which every optimal path to `target` passes one, with none to spare.

        Args:
            source: A set of states, one state, a predicate or a label.
            target: Likewise, with no state in common.

        >>> from markov import RareChain
        >>> gate = RareChain.metropolis([1, 4, -2], {0: [1], 1: [0, 2], 2: [1]}).gate(0, 2)
        >>> gate.states, gate.barrier
        ((1,), Fraction(3, 1))
        """
        return self._landscape.gate(*self._apart(source, target))

    def stability_levels(self) -> StateMap[Value]:
        """For each state, how far the chain must climb to reach a lower one; inf for the stable states."""
        return self._landscape.stability_levels()

    def metastable_states(self) -> frozenset[State]:
        """The states of the largest finite stability level. There are none if that is 0."""
        return self._landscape.metastable()

    def resistances(self) -> Resistances:
        """The cost of a cheapest path between each two recurrent classes, the closed classes of the moves of cost 0.

        >>> from markov import RareChain
        >>> RareChain({(0, 1): 2, (1, 0): 0, (1, 2): 1, (2, 1): 4}).resistances()[0, 2]
        Fraction(3, 1)
        """
        return self._resistances

    @cached_property
    def _resistances(self) -> Resistances:
        return Resistances(self.cost_graph())

    def basin(self, subset: Targets) -> Basin:
        """The basin of attraction of a union of recurrent classes, with Ellison's radius and both coradii.

        Args:
            subset: A set of states, one state, a predicate or a label.

        >>> from markov import RareChain
        >>> basin = RareChain({(0, 1): 2, (1, 0): 0, (1, 2): 1, (2, 1): 4}).basin(2)
        >>> basin.radius, basin.coradius, basin.decisive
        (Fraction(4, 1), Fraction(3, 1), True)
        """
        return self._resistances.basin(self._mask(subset))

    def summary(self) -> Sequence[str]:
        states = "1 state" if len(self.states) == 1 else f"{len(self.states):,} states"
        time = " in continuous time" if self.continuous else ""
        return [f"A family of chains with rare transitions{time} on {states}."]

    def tables(self) -> Sequence[Table]:
        return [Table(say("Moves: $Q(x, y) ~ a*exp(-beta*V)$"), ("from", "to", say("$a$"), say("$V$")), self._moves)]
