"""A finite Markov chain in discrete time. P[x, y] is the probability of moving from x to y.

`Chain` checks what users give it and names the states in the results. The mathematics is in `markov.analysis`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

from markov import reachable, views
from markov.analysis import hitting, stationary
from markov.arithmetic import data_of, item, narrowed, rounded, with_data
from markov.intake import is_zero_entry, read_entries, read_matrix
from markov.law import Law
from markov.matrix import Indices, Matrix, entries, is_exact
from markov.selection import select
from markov.stochastic import from_logarithms, stochastic
from markov.structure import Mask, Structure
from markov.values import Rows, Values, trust
from trees.common.errors import InputError
from trees.common.results import Result
from trees.common.states import State, States
from trees.common.tables import Table
from trees.common.text import listing, quote

METHODS = ("gth", "spsolve")


class Chain(Result):
    """A chain from an array, a list of rows, a scipy sparse or sympy matrix, a graph with weights, or a mapping.

    Exact entries give exact results, and floats give floats that are accurate in every entry. `labels` names sets of
    states. `normalize` divides each row by its sum.

    >>> chain = Chain([["1/2", "1/2"], ["1/4", "3/4"]], states=["rain", "sun"])
    >>> chain.stationary()["sun"], chain.hitting_times({"rain"})["sun"]
    (Fraction(2, 3), Fraction(4, 1))
    """

    stored: Matrix
    states: States
    labels: Mapping[str, frozenset[State]] = MappingProxyType({})
    notes: Sequence[str] = ()
    """What every result says about its accuracy, if the chain only approximates a model."""

    def __init__(
        self,
        P: Any,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> None:
        intake = read_matrix(P, states)
        self._fill(stochastic(intake, normalize), intake.states, labels)

    def _fill(self, matrix: Matrix, states: States, labels: Mapping[str, Any] | None) -> None:
        self.stored, self.states = matrix, states
        if labels is not None and not (isinstance(labels, Mapping) and all(isinstance(key, str) for key in labels)):
            raise InputError(f"labels must map names to sets of states, not {quote(labels)}")
        if labels:
            sets = {name: self._names(select(states, chosen, {})) for name, chosen in labels.items()}
            self.labels = MappingProxyType(sets)

    @staticmethod
    def from_stored(
        matrix: Matrix, states: States, labels: Mapping[str, Any] | None = None, notes: Sequence[str] = ()
    ) -> Chain:
        """For models that build their own matrix, which is neither checked nor copied."""
        chain = Chain.__new__(Chain)
        chain._fill(matrix, states, labels)
        chain.notes = tuple(notes)
        return chain

    @staticmethod
    def from_log(
        log_P: Any,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> Chain:
        """A float chain from the natural logarithms of its entries, with -inf for 0.

        >>> round(Chain.from_log([[0, -800], [-900, 0]]).stationary().log10[0], 6)
        -43.429448
        """
        return Chain.from_stored(*from_logarithms(log_P, states, normalize), labels)

    @staticmethod
    def explore(
        start: State,
        step: reachable.Step,
        limit: int = reachable.STATE_LIMIT,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> Chain:
        """The sparse chain on what is reachable from `start` (a state, or a list of them), up to `limit` states.

        `step(x)` gives {y: probability}, or pairs (y, probability), which are added where y repeats.

        >>> Chain.explore(0, lambda x: [(0, "1/2"), (min(x + 1, 3), "1/2")]).states
        (0, 1, 2, 3)
        """
        intake = read_entries(*reachable.explore(start, step, limit, is_zero_entry))
        return Chain.from_stored(stochastic(intake, normalize), intake.states, labels)

    # The matrix

    @property
    def exact(self) -> bool:
        """Whether the entries, and so the results, are exact."""
        return is_exact(self.stored)

    @property
    def matrix(self) -> Any:
        """P, read-only: an array of exact numbers or of floats, or a scipy `csr_array` if floats came sparse.

        An entry below the float range reads 0.0 here; `log10_matrix`, `probability` and `transitions` hold it.
        """
        return self._exact_matrix.view() if self.exact else views.public_matrix(self.stored)

    @cached_property
    def _exact_matrix(self) -> Any:
        return views.public_matrix(self.stored)

    @cached_property
    def log10_matrix(self) -> Any:
        """The decimal logarithms of P, as a dense array with -inf for 0."""
        return views.log10_matrix(self.stored)

    def probability(self, x: State, y: State) -> Any:
        """P[x, y] with all its digits: an `mpmath.mpf` below the float range."""
        return views.entry(self.stored, self.states.position(x), self.states.position(y))

    def transitions(self) -> Sequence[Sequence[Any]]:
        """(x, y, probability) for every possible move, row by row."""
        rows, columns, values = entries(self.stored)
        return Rows(len(rows), lambda k: (self.states[rows[k]], self.states[columns[k]], item(values, k)))

    def to_float(self) -> Chain:
        """The same chain in floats. Entries below the float range keep their digits."""
        if not self.exact:
            return self
        matrix = with_data(self.stored, narrowed(rounded(data_of(self.stored))))
        return Chain.from_stored(matrix, self.states, self.labels, self.notes)

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` with the probabilities as `weight`."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.states)
        graph.add_weighted_edges_from(self.transitions())
        return graph

    def summary(self) -> Sequence[str]:
        count = len(self.states)
        return [f"A Markov chain on {count:,} state{'s' * (count > 1)}, {'exact' if self.exact else 'in floats'}."]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("from", "to", "probability"), self.transitions(), self.notes)]

    # Sets of states

    def positions(self, targets: Any) -> Indices:
        """The rising positions of a set of states, one state, a predicate or a label. It must not be empty."""
        chosen = select(self.states, targets, self.labels)
        if not len(chosen):
            raise InputError("the chosen set holds no state")
        return chosen

    def _mask(self, targets: Any) -> Mask:
        return self.structure.mask(self.positions(targets))

    def _names(self, positions: Indices) -> frozenset[State]:
        return frozenset(self._listed(positions))

    def _listed(self, positions: Indices) -> Iterator[State]:
        return map(self.states.__getitem__, positions.tolist())

    def _title(self, quantity: str, targets: Mask) -> str:
        return f"{quantity} {{{listing(self._listed(targets.nonzero()[0]), 4)}}}"

    def _notes(self) -> Sequence[str]:
        return self.notes or (trust(self.stored),)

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
    def periods(self) -> tuple[int, ...]:
        """The period of each closed class."""
        return tuple(self.structure.periods)

    @property
    def irreducible(self) -> bool:
        """Whether every state can reach every other."""
        return len(self.structure.closed) == 1

    # The long run

    def _only_class(self, advice: str) -> Indices:
        closed = self.structure.closed_classes
        if len(closed) > 1:
            shown = ", ".join(f"{{{listing(self._listed(members), 4)}}}" for members in closed[:6])
            more = f" and {len(closed) - 6:,} more" if len(closed) > 6 else ""
            raise InputError(
                f"the stationary law is not unique: there are {len(closed):,} closed classes, {shown}{more}. {advice}"
            )
        return closed[0]

    def stationary(self, method: str = "gth") -> Law:
        """The law q with q = q P, if there is only one.

        "gth" eliminates states without subtracting. "spsolve" is scipy's sparse solve, which refuses when in doubt.

        >>> Chain([[1.0, 1e-17], [3e-17, 1.0]]).stationary()[0]
        0.75
        """
        if method not in METHODS:
            raise InputError(f"unknown method {quote(method)}; the methods are {listing(METHODS)}")
        members = self._only_class("stationary_laws() gives one law for each.")
        values = stationary.class_law(self.stored, members, method)
        return Law(self.states, values, self.notes, at=members, labels=self.labels)

    def stationary_laws(self) -> tuple[Law, ...]:
        """The stationary law of each closed class, in the order of `closed_classes`.

        >>> [law.support for law in Chain([[1, 0], [0, 1]]).stationary_laws()]
        [frozenset({0}), frozenset({1})]
        """
        values, notes = stationary.class_laws(self.stored, self.structure), self._notes()
        closed = self.structure.closed_classes
        return tuple(Law(self.states, values[at], notes, at=at, labels=self.labels) for at in closed)

    # Hitting

    def hitting_probabilities(self, targets: Any) -> Values:
        """The probability of ever being in `targets`, from each state.

        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).hitting_probabilities({0})[1]
        Fraction(1, 3)
        """
        goal = self._mask(targets)
        hit, miss = hitting.probabilities(self.stored, self.structure, goal)
        title = self._title("Probability of reaching", goal)
        return Values(self.states, hit, "probability", title, self.notes, complement=miss)

    def hitting_times(self, targets: Any) -> Values:
        """The mean number of steps until the chain is in `targets`: 0 there, and inf where they may be missed.

        >>> Chain([[1.0, 1e-20], [0.5, 0.5]]).hitting_times({1})[0]
        1e+20
        """
        goal = self._mask(targets)
        times, infinite = hitting.mean_times(self.stored, self.structure, goal)
        title = self._title("Mean time to reach", goal)
        return Values(self.states, times, "mean time", title, self.notes, infinite=infinite)
