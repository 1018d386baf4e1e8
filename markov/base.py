"""What any chain has, whether its time passes in steps or continuously.

Nothing here counts steps. The entries off the diagonal may be probabilities or rates: the classes, the stationary laws
and the hitting quantities follow from them by the same elimination. For rates, -Q stands where I - P is written.

T = min{t >= 0: X_t is a target} is the hitting time.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Generic, Self, TypeVar, cast

import numpy as np

from markov.analysis import costs, derived, hitting, means, passage, quasi_stationary, sensitivity, spectrum, stationary
from markov.analysis.evolution import require_numbers
from markov.analysis.structure import Structure
from markov.domains import Array, RationalFunctions, Wide
from markov.elimination.accuracy import conversion_notes, noting, report_error
from markov.elimination.storage import Matrix, alike, entries, entry, in_floats, laid_out_as, row_sums
from markov.inputs.arguments import Partition, read_partition
from markov.inputs.costs import Costs, read_costs
from markov.inputs.matrices import Intake, read_entries
from markov.inputs.selection import Labels, Targets, select
from markov.inputs.stochastic import Checked
from markov.results import matrices
from markov.results.comparison import TOLERANCE, Comparison, lumpability, reversibility
from markov.results.law import Law, QuasiStationaryLaw, Start, StateFunction, read_law, values_of
from markov.results.means import Means
from markov.results.values import PairValues, Values, as_reported
from trees.common.containers.arrays import Floats, Indices, Mask
from trees.common.containers.frozen import Frozen
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.machine.limits import require_memory
from trees.common.showing.results import Result
from trees.common.showing.states import State, States
from trees.common.wording.sentences import Remedy, joined, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

if TYPE_CHECKING:
    import networkx
    import sympy

METHODS = ("gth", "spsolve")
ONE_CLASS = Remedy("chain.watched(a closed class)")

Kind = TypeVar("Kind", covariant=True)
"""The class of the chains that are made from a chain."""


class BaseChain(Result, Generic[Kind]):
    """A subclass sets `states` and `stored`; it may build `stored` only when it is first read."""

    continuous = False
    """Whether time is continuous, so that the entries are rates."""
    stored: Matrix
    states: States
    labels: Labels = Frozen()
    notes: Sequence[str] = ()
    """What every result says about its accuracy, if the chain only approximates a model."""
    rounding: float = 0.0
    """The relative rounding of the input, if it was printed or held in short floats."""

    @classmethod
    def from_stored(
        cls, matrix: Matrix, states: States, labels: Mapping[str, Targets] | None = None, notes: Sequence[str] = ()
    ) -> Self:
        """For models that build their own matrix, which is neither checked nor copied.

        Args:
            matrix: An `Array` or `Sparse` of any domain: stochastic, or rates with nothing on the diagonal.
            states: The names of its rows.
            labels: As for `Chain`.
            notes: What every result is to say about its accuracy.
        """
        return cls.from_checked(Checked(matrix, tuple(notes)), states, labels)

    @classmethod
    def from_checked(cls, found: Checked, states: States, labels: Mapping[str, Targets] | None = None) -> Self:
        """For the readers of files.

        Args:
            found: What `checked` or `checked_rates` of `markov.inputs` returns.
            states: The names of its rows.
            labels: As for `Chain`.
        """
        chain = cls.__new__(cls)
        chain._fill(found, states, labels)
        return chain

    def _fill(self, found: Checked, states: States, labels: Mapping[str, Targets] | None) -> None:
        self.stored, self.notes, self.rounding = found
        self.states = states
        if labels is not None and not (isinstance(labels, Mapping) and all(isinstance(key, str) for key in labels)):
            raise InputError(f"labels must map names to sets of states, not {quote(labels)}")
        if labels:
            given = {name: set(chosen) if isinstance(chosen, frozenset) else chosen for name, chosen in labels.items()}
            self.labels = Frozen((name, self._names(select(states, chosen, {}))) for name, chosen in given.items())

    @property
    def exact(self) -> bool:
        """Whether the entries, and so the results, are exact."""
        return self.stored.domain.exact

    # Sets of states

    def positions(self, targets: Targets) -> Indices:
        """The rising positions of a set of states, one state, a predicate or a label. It must not be empty.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]], states="ab").positions({"b"})
        array([1])
        """
        chosen = select(self.states, targets, self.labels)
        if not len(chosen):
            raise InputError("the chosen set holds no state")
        return chosen

    def _mask(self, targets: Targets) -> Mask:
        return self.structure.mask(self.positions(targets))

    def _names(self, positions: Indices) -> frozenset[State]:
        return frozenset(self._listed(positions))

    def _listed(self, positions: Indices) -> Iterator[State]:
        return map(self.states.__getitem__, positions.tolist())

    def _title(self, quantity: str, targets: Mask) -> str:
        return say("{} {{{}}}", quantity, listing(self._listed(targets.nonzero()[0]), 4))

    # The moves

    @cached_property
    def log10_matrix(self) -> Floats:
        """The decimal logarithms of the probabilities or rates, as a dense array with -inf for 0."""
        return matrices.log10_matrix(self.stored)

    def transitions(self) -> Sequence[tuple[State, State, Value]]:
        """(x, y, probability or rate) for every possible move, row by row.

        >>> from markov import Chain
        >>> list(Chain([[0, 1], [0, 1]]).transitions())
        [(0, 1, Fraction(1, 1)), (1, 1, Fraction(1, 1))]
        """
        rows, columns, values = entries(self.stored)
        return Rows(len(rows), lambda k: (self.states[rows[k]], self.states[columns[k]], values.item(k)))

    def to_networkx(self) -> networkx.DiGraph:
        """A `networkx.DiGraph` with the probabilities or rates as `weight`.

        >>> from markov import Chain
        >>> list(Chain([[0, 1], [0, 1]]).to_networkx().edges)
        [(0, 1), (1, 1)]
        """
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.states)
        graph.add_weighted_edges_from(self.transitions())
        return graph

    @cached_property
    def structure(self) -> Structure:
        """The graph of possible moves, by position."""
        return Structure(self.stored)

    @cached_property
    def classes(self) -> tuple[frozenset[State], ...]:
        """The communicating classes, in the order of their first states."""
        return tuple(map(self._names, self.structure.classes))

    @cached_property
    def closed_classes(self) -> tuple[frozenset[State], ...]:
        """The classes that cannot be left."""
        return tuple(map(self._names, self.structure.closed_classes))

    @property
    def transient(self) -> frozenset[State]:
        """The states outside the closed classes."""
        return self._names((~self.structure.recurrent).nonzero()[0])

    @property
    def irreducible(self) -> bool:
        """Whether every state can reach every other."""
        return len(self.structure.closed) == 1

    # Laws

    def law(self, start: Start) -> Law:
        """The law that `start` stands for, wherever a call takes one.

        Args:
            start: A state, {state: probability}, a `Law`, a list of probabilities in the order of `states`,
                "uniform", or a set, a predicate or a label, for the uniform law on those states.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]]).law("uniform")[0]
        Fraction(1, 2)
        """
        values = read_law(start, self.states, self.labels, self.exact)
        return Law(self.states, values, title="Law", labels=self.labels)

    def _started(self, start: Start) -> tuple[Matrix, Array]:
        """The matrix and the start law, in one number system."""
        return alike(self.stored, self.law(start).stored)

    def _shown(self, classes: Sequence[Indices]) -> str:
        return listing((f"{{{listing(self._listed(members), 4)}}}" for members in classes), count=len(classes))

    def _only_class(self, advice: str) -> Indices:
        closed = self.structure.closed_classes
        if len(closed) > 1:
            shown = self._shown(closed)
            refusal = f"the stationary law is not unique: there are {len(closed):,} closed classes, {shown}."
            raise InputError(joined([refusal, advice]))
        return closed[0]

    def stationary(self, method: str = "gth") -> Law:
        """The law q with q = q P, if there is only one.

        Args:
            method: "gth" eliminates states without subtracting. "spsolve" is scipy's sparse solve, which refuses
                when in doubt.

        >>> from markov import Chain
        >>> Chain([[1.0, 1e-17], [3e-17, 1.0]]).stationary()[0]
        0.75
        """
        if method not in METHODS:
            raise InputError(f"unknown method {quote(method)}; the methods are {listing(METHODS)}")
        members = self._only_class(say("{} gives one law for each.", Remedy("stationary_laws()")))
        with noting(self.notes) as notes:
            values = stationary.class_law(self.stored, members, method)
        return Law(self.states, values, notes, at=members, labels=self.labels)

    def stationary_laws(self) -> tuple[Law, ...]:
        """The stationary law of each closed class, in the order of `closed_classes`.

        >>> from markov import Chain
        >>> [law.support for law in Chain([[1, 0], [0, 1]]).stationary_laws()]
        [frozenset({0}), frozenset({1})]
        """
        with noting(self.notes) as notes:
            values = stationary.class_laws(self.stored, self.structure)
        closed = self.structure.closed_classes
        return tuple(Law(self.states, values[at], notes, at=at, labels=self.labels) for at in closed)

    def long_run(self, start: Start) -> Law:
        """The mean share of time in each state over a long run. Every chain has one, whatever its classes and periods.

        Args:
            start: A state, or anything else that `law` takes.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).long_run(1)[2]
        Fraction(2, 3)
        """
        P, law = self._started(start)
        with noting(self.notes) as notes:
            shares = stationary.long_run(P, self.structure, law)
        return Law(self.states, shares, notes, title="Long-run law", labels=self.labels)

    def stationary_derivative(
        self, parameter: sympy.Symbol | str, at: Mapping[sympy.Symbol | str, Number] | None = None
    ) -> Means:
        """The derivative of the stationary law of a symbolic chain in one of its parameters.

        Args:
            parameter: A symbol, or its name.
            at: A value for every parameter. The law is then never found as a formula, so larger chains are in reach.
                By default the result holds formulas.

        >>> import sympy
        >>> from markov import Chain
        >>> p = sympy.Symbol("p")
        >>> Chain([[1 - p, p], [1, 0]]).stationary_derivative(p, at={p: "1/2"})[1]
        Fraction(4, 9)
        """
        domain = self._field()
        [symbol], _ = domain.point({parameter: 0})
        if at is None:
            law = self.stationary()
            slopes, notes = [sensitivity.slope(law[x], symbol) for x in self.states], list(law.tables()[0].notes)
        else:
            point, inexact = domain.point(at)
            if missing := domain.parameters - point.keys():
                raise InputError(f"at needs a value for {listing(sorted(map(str, missing)))} too")
            root = cast("BaseChain[Kind]", self.subs(at))._only_class("It has no derivative there.")[0]
            with noting(self.notes) as notes:
                slopes = sensitivity.stationary_derivative(self.stored, symbol, point, root, not inexact)
        title = say("Derivative of the stationary law in {}", str(symbol))
        return Means(self.states, slopes, ("state", "derivative"), title, notes)

    def quasi_stationary(self, subset: Targets) -> QuasiStationaryLaw:
        """The law given that the chain has stayed in `subset` for a long time, with its `rate` of leaving.

        The rate is the least eigenvalue of I - P on the subset, and the law is its left eigenvector. An exact chain
        gives fractions if the rate is rational and the subset small, and otherwise floats.

        Args:
            subset: A set of states, a predicate or a label.

        >>> from markov import Chain
        >>> law = Chain([["1/2", "1/2", 0], ["1/8", "1/2", "3/8"], [0, 0, 1]]).quasi_stationary({0, 1})
        >>> law[0], law.rate
        (Fraction(1, 3), Fraction(1, 4))
        """
        require_numbers(self.stored)
        inside, steps = self._mask(subset), not self.continuous
        with noting(self.notes) as notes:
            classes = quasi_stationary.slowest_classes(self.stored, np.flatnonzero(inside), steps, self.rounding)
            if steps and all(len(part) == 1 and not entry(self.stored, *part.repeat(2)) for part in classes):
                raise InputError("no run stays in this subset for long, as no state in it can be visited twice")
            if len(classes) > 1:
                raise InputError(
                    f"the quasi-stationary law is not determined: the classes {self._shown(classes)} of the subset "
                    "are left equally slowly, or too nearly so to tell. Choose a subset that holds one of them."
                )
            found = quasi_stationary.quasi_stationary(self.stored, self.structure, inside, classes[0], steps)
            report_error(found.error)
        title = self._title("Quasi-stationary law on", inside)
        law = QuasiStationaryLaw(self.states, found.law, notes, title=title, at=found.support, labels=self.labels)
        law.rate = found.rate.item(0) if law.exact else as_reported(Wide.of(found.rate), found.error, self.exact)
        return law

    def drift(self, potential: StateFunction) -> Means:
        """E[g(X_t) - g(X_(t+1)) | X_t = x] for each state x. As in drift theorems, it is positive where g falls.

        In continuous time it is the rate of that fall, -Q g.

        Args:
            potential: g, a function of the state, or a mapping with a value for each state.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/2", "1/4", "1/4"], [0, 1, 0]]).drift(lambda x: x)[1]
        Fraction(1, 4)
        """
        values = self._finite_values(potential)
        with noting(self.notes) as notes:
            found = means.drift(self.stored, values)
        title = "Drift: the mean fall of the potential " + ("per unit of time" if self.continuous else "in one step")
        return Means(self.states, found, ("state", "drift"), title, notes)

    def _finite_values(self, f: StateFunction) -> list[Value]:
        values = values_of(f, self.states)
        for state, value in zip(self.states, values, strict=True):
            if isinstance(value, float) and math.isinf(value):
                raise InputError(f"the function must be finite, but is {value} at the state {quote(state)}")
        return values

    # Relaxation

    def slow_rates(self, k: Number) -> tuple[Value, ...]:
        """The k least non-zero eigenvalues of I - P, for a reversible chain: rising, and as often as each occurs.

        Each has its digits however small it is. Those of a small exact chain are fractions if all its eigenvalues are.

        Args:
            k: How many, at most the number of states less that of the classes.

        >>> from markov import Chain
        >>> [f"{rate:.10g}" for rate in Chain([[1, 1e-60, 0], [0.5, 0, 0.5], [0, 1e-60, 1]]).slow_rates(2)]
        ['1e-60', '1']
        """
        require_numbers(self.stored)
        count, most = as_integer(k, "the number of rates", 1), len(self.states) - len(self.structure.roots)
        flows = spectrum.stationary_flows(self.stored, self.structure)
        if flows is None or flows.skew > self._tolerance(None):
            reason = self.is_reversible().reason
            raise InputError(f"slow_rates needs a reversible chain, whose eigenvalues are real. {reason}")
        if count > most:
            raise InputError(f"this chain has {most:,} non-zero rates, not {quote(count)}")
        if rational := spectrum.rational_rates(self.stored):
            return tuple(rational[:count])
        rates, error = spectrum.slow_rates(flows, count)
        return tuple(as_reported(rates[j : j + 1], error, self.exact) for j in range(count))

    def _mixing_inputs(self, start: Start | None) -> tuple[Matrix, Array, Array]:
        """The matrix, its stationary law, and the start laws as rows."""
        self._only_class(say("Ask {} instead.", ONE_CLASS))
        size = len(self.states)
        if start is None:
            require_memory(150 * size**2, f"the worst start among {size:,} states", "Give a start.")
            P, starts = self.stored, self.stored.domain.indicator(np.eye(size, dtype=bool))
        else:
            P, starts = self._started(start)
        require_numbers(P)
        q = alike(P, self.stationary().stored)[1]
        if not (P.domain.exact or self.continuous):
            # Powers scale the rows to sums of 1, and a small distance would show the difference.
            q = q * row_sums(P)
            q = q / q.sum()
        return P, q, starts.reshape((-1, size))

    def is_reversible(self, tolerance: Number | None = None) -> Comparison:
        """Whether a positive law q has q(x) P[x, y] = q(y) P[y, x].

        Args:
            tolerance: The relative difference within which floats count as equal. By default it covers their rounding.

        >>> from markov import Chain
        >>> bool(Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).is_reversible())
        False
        """
        return reversibility(self.stored, self.structure, self.states, self._tolerance(tolerance))

    def _tolerance(self, given: Number | None) -> float:
        """Within which floats count as equal. By default it covers the rounding of the few entries in a comparison."""
        if given is None:
            return max(TOLERANCE, 4 * self.rounding)
        return float(read_parameter(given, "the tolerance", above=0, below=1).value)

    # Whether, where and when the chain enters a set

    def hitting_probabilities(self, targets: Targets) -> Values:
        """The probability from each state of being in `targets` at some time.

        Args:
            targets: A set of states, one state, a predicate or a label.
        """
        goal = self._mask(targets)
        with noting(self.notes) as notes:
            hit, miss = hitting.probabilities(self.stored, self.structure, goal)
        title = self._title("Probability of reaching", goal)
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def hitting_times(self, targets: Targets) -> Values:
        """The mean time until the chain is in `targets`: 0 there, and inf where they may be missed.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> from markov import Chain
        >>> Chain([[1.0, 1e-20], [0.5, 0.5]]).hitting_times({1})[0]
        1e+20
        """
        goal = self._mask(targets)
        with noting(self.notes) as notes:
            times, infinite = hitting.mean_times(self.stored, self.structure, goal)
        title = self._title("Mean time to reach", goal)
        return Values(self.states, times, "mean time", title, notes, infinite=infinite)

    def conditional_hitting_times(self, targets: Targets, avoiding: Targets | None = None) -> Values:
        """The mean time until the chain is in `targets`, given that it gets there; inf where it cannot.

        Args:
            targets: A set of states, one state, a predicate or a label.
            avoiding: Likewise. Only the runs that are in the targets before they are in this set then count.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).conditional_hitting_times({2})[1]
        Fraction(4, 3)
        """
        if avoiding is None:
            avoided, goal = self.structure.nothing(), self._mask(targets)
        else:
            avoided, goal = self._apart(avoiding, targets, "the targets and the avoided set")
        with noting(self.notes) as notes:
            times, impossible = costs.conditional_times(self.stored, self.structure, goal, avoided)
        title = self._title("Mean time of the runs that reach", goal)
        if avoiding is not None:
            title = self._title(title + " before", avoided)
        return Values(self.states, times, "mean time", title, notes, infinite=impossible)

    def hitting_costs(self, targets: Targets, cost: Costs | None = None, move_cost: Costs | None = None) -> Values:
        """The mean cost that accumulates until the chain is in `targets`; inf where a run may pay for ever.

        Args:
            targets: A set of states, one state, a predicate or a label.
            cost: What a step from x, or a unit of time in x, costs: a function of x, or {x: cost} with 0 for the
                others. No cost is negative.
            move_cost: What a move from x to y costs besides: a function of x and y, or {(x, y): cost}.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_costs({1}, {0: 10}, move_cost={(0, 1): 2})[0]
        Fraction(42, 1)
        """
        goal = self._mask(targets)
        P, each = alike(self.stored, read_costs(self.stored, self.states, goal, cost, move_cost))
        with noting(self.notes) as notes:
            paid, endless = costs.mean_costs(P, self.structure, goal, each)
        return Values(self.states, paid, "mean cost", self._title("Mean cost to reach", goal), notes, infinite=endless)

    def _apart(self, first: Targets, second: Targets, names: str) -> tuple[Mask, Mask]:
        masks = self._mask(first), self._mask(second)
        if (shared := masks[0] & masks[1]).any():
            raise InputError(f"the state {quote(self.states[shared.argmax()])} is in both {names}")
        return masks

    def committor(self, source: Targets, target: Targets) -> Values:
        """The probability of being in `target` before being in `source`, from each state.

        Args:
            source: A set of states, one state, a predicate or a label.
            target: Likewise, with no state in common.

        >>> from markov import Chain
        >>> Chain([[0, 1, 0], ["1/4", 0, "3/4"], [0, 1, 0]]).committor({0}, {2})[1]
        Fraction(3, 4)
        """
        avoided, goal = self._apart(source, target, "the source and the target")
        with noting(self.notes) as notes:
            hit, miss = hitting.probabilities(self.stored, self.structure, goal, avoided)
        title = self._title(self._title("Probability of reaching", goal) + " before", avoided)
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def absorption_probabilities(self) -> PairValues:
        """`result[x, k]` is the probability of ending in `closed_classes[k]` from x.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).absorption_probabilities()[1, 1]
        Fraction(2, 3)
        """
        with noting(self.notes) as notes:
            ends = hitting.absorption(self.stored, self.structure)
        columns, headings = States(range(ends.shape[1])), ("from", "closed class", "probability")
        return PairValues(self.states, columns, ends, headings, "Absorption probabilities", notes)

    def absorption_law(self, start: Start, targets: Targets | None = None) -> Law:
        """The law of the state where the chain first enters `targets`, or a closed class that holds none of them.

        Args:
            start: A state, or anything else that `law` takes.
            targets: A set of states, one state, a predicate or a label. By default, the closed classes.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).absorption_law(1)[2]
        Fraction(2, 3)
        """
        stop = self.structure.recurrent if targets is None else hitting.stops(self.structure, self._mask(targets))
        P, law = self._started(start)
        with noting(self.notes) as notes:
            entered = hitting.entrance(P, stop, law)
        return Law(self.states, entered, notes, title="Absorption law", labels=self.labels)

    def expected_visits(self, start: Start, targets: Targets | None = None) -> Values:
        """The mean time at each state before T: in steps, the times t < T. Without targets, in all time.

        It is inf on a closed class without targets that may be entered.

        Args:
            start: A state, or anything else that `law` takes.
            targets: A set of states, one state, a predicate or a label.

        >>> from markov import Chain
        >>> dict(Chain([["3/4", "1/4"], [0, 1]]).expected_visits(0))
        {0: Fraction(4, 1), 1: inf}
        """
        goal = self.structure.nothing() if targets is None else self._mask(targets)
        stop = hitting.stops(self.structure, goal)
        P, law = self._started(start)
        endless = stop & self.structure.reached(law.positive() & ~goal, goal)
        title, name = ("Mean time in each state", "mean time") if self.continuous else ("Mean visits", "visits")
        if targets is not None:
            title = self._title(f"{title} before", goal)
        with noting(self.notes) as notes:
            visits = hitting.visits(P, stop, law)
        return Values(self.states, visits, name, title, notes, infinite=endless)

    def passage_times(self) -> PairValues:
        """`result[x, y]` is the mean time from x to y: 0 if x = y, and inf if y may be missed.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], ["1/2", "1/2"]]).passage_times()[0, 1]
        Fraction(4, 1)
        """
        with noting(self.notes) as notes:
            times, infinite = passage.passage_times(self.stored, self.structure)
        headings = ("from", "to", "mean time")
        return PairValues(self.states, self.states, times, headings, "Mean passage times", notes, infinite)

    # Chains made from this one

    def to_float(self) -> Kind:
        """The same chain in floats. Entries below the float range keep their digits.

        >>> from markov import Chain
        >>> Chain([["1/4", "3/4"], [1, 0]]).to_float().probability(0, 1)
        0.75
        """
        if not self.exact:
            return cast(Kind, self)
        notes = (*self.notes, *conversion_notes(len(self.states)))
        return self._derived(Checked(in_floats(self.stored), notes), self.states, self.labels)

    @abstractmethod
    def _derived(self, found: Checked, states: States, labels: Mapping[str, Targets]) -> Kind:
        """A plain chain of the same kind of time."""

    @abstractmethod
    def _from_formulas(self, intake: Intake) -> Checked:
        """The entries that `subs` has found, checked."""

    def _with_matrix(self, matrix: Matrix, states: States, labels: Mapping[str, Targets]) -> Kind:
        return self._derived(Checked(matrix, tuple(self.notes), self.rounding), states, labels)

    def _field(self) -> RationalFunctions:
        domain = self.stored.domain
        if not isinstance(domain, RationalFunctions):
            raise InputError("this chain has no parameters")
        return domain

    def subs(self, values: Mapping[sympy.Symbol | str, Number]) -> Kind:
        """A symbolic chain with values for its parameters, given by symbol or by name. Floats give a float chain.

        Args:
            values: {symbol or its name: number or formula}.

        >>> import sympy
        >>> from markov import Chain
        >>> p = sympy.Symbol("p")
        >>> Chain([[1 - p, p], [1, 0]]).subs({p: "1/3"}).stationary()[1]
        Fraction(1, 4)
        """
        domain = self._field()
        rows, columns, formulas = entries(self.stored)
        raw, inexact = domain.substituted(formulas, values)
        intake = read_entries(self.states, rows, columns, raw)
        if inexact and not any(getattr(value, "free_symbols", ()) for value in raw):
            intake = intake._replace(matrix=in_floats(intake.matrix), converted=True)
        matrix, notes, _ = self._from_formulas(intake)
        found = Checked(laid_out_as(self.stored, matrix), (*self.notes, *notes))
        return self._derived(found, self.states, self.labels)

    def reversed(self) -> Kind:
        """The stationary chain run backwards in time: R[x, y] = q(y) P[y, x] / q(x).

        >>> from markov import Chain
        >>> Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).reversed().probability(0, 2)
        Fraction(1, 1)
        """
        if not self.structure.recurrent.all():
            state = quote(self.states[self.structure.recurrent.argmin()])
            refusal = f"the state {state} is transient, so the stationary chain has no past there."
            raise InputError(say("{} Reverse {} instead.", refusal, ONE_CLASS))
        matrix = derived.reversal(self.stored, stationary.class_laws(self.stored, self.structure), self.continuous)
        return self._with_matrix(matrix, self.states, self.labels)

    def is_lumpable(self, partition: Partition, tolerance: Number | None = None) -> Comparison:
        """Whether the blocks form a Markov chain from every start.

        Args:
            partition: A function from a state to its block's name, {state: name}, {name: set of states}, or a list
                of sets, which are then named 0, 1, ...
            tolerance: The relative difference within which floats count as equal. By default it covers their rounding.

        >>> from markov import Chain
        >>> bool(Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).is_lumpable([{0, 1}, {2}]))
        False
        """
        names, block = read_partition(partition, self.states)
        lumping = derived.Lumping(self.stored, block, len(names), self.continuous)
        return lumpability(lumping, self.states, names, self._tolerance(tolerance))

    def lumped(self, partition: Partition, tolerance: Number | None = None) -> Kind:
        """The chain on the blocks of a lumpable partition. It keeps the labels that are unions of blocks.

        Args:
            partition: As for `is_lumpable`.
            tolerance: Likewise.

        >>> from markov import Chain
        >>> square = Chain.explore(0, lambda x: {x ^ 1: "1/2", x ^ 2: "1/2"})
        >>> square.lumped(int.bit_count).probability(0, 1)
        Fraction(1, 1)
        """
        names, block = read_partition(partition, self.states)
        lumping = derived.Lumping(self.stored, block, len(names), self.continuous)
        claim = lumpability(lumping, self.states, names, self._tolerance(tolerance))
        if not claim:
            raise InputError(f"the partition is not lumpable. {claim.reason}")
        labels, sizes = {}, np.bincount(block)
        for label, members in self.labels.items():
            blocks = np.unique(block[select(self.states, set(members), {})])
            if sizes[blocks].sum() == len(members):
                labels[label] = {names[k] for k in blocks}
        return self._with_matrix(lumping.matrix(), names, labels)

    def watched(self, subset: Targets) -> Kind:
        """The chain seen only at the times when it is in `subset`, to which it must be sure to return.

        Args:
            subset: A set of states, one state, a predicate or a label.

        >>> from markov import Chain
        >>> Chain([[0, 1, 0], ["1/4", 0, "3/4"], [0, 1, 0]]).watched({0, 2}).probability(0, 2)
        Fraction(3, 4)
        """
        keep = self._mask(subset)
        reached = self.structure.reached(keep)
        if (lost := reached & ~self.structure.reaching(keep)).any():
            raise InputError(
                f"from the subset the chain may reach {quote(self.states[lost.argmax()])} and never return. "
                "Add a state of each closed class that it can reach."
            )
        states = States(self._listed(np.flatnonzero(keep)))
        labels = {label: set(members.intersection(states)) for label, members in self.labels.items()}
        matrix = derived.watched(self.stored, np.flatnonzero(keep), np.flatnonzero(reached))
        return self._with_matrix(matrix, states, labels)
