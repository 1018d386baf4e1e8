"""What every chain has: its matrix, its sets of states and classes, and its stationary laws."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from markov import views
from markov.analysis import stationary
from markov.analysis.comparison import TOLERANCE
from markov.analysis.structure import Structure
from markov.arithmetic import alike, item
from markov.elimination import drift
from markov.inputs.arguments import read_law, read_tolerance
from markov.inputs.selection import select
from markov.law import Law
from markov.matrix import Matrix, entries, is_exact
from markov.values import PROMISE, trust
from trees.common.arrays import Indices, Mask
from trees.common.errors import InputError
from trees.common.frozen import Frozen
from trees.common.results import Result
from trees.common.rows import Rows
from trees.common.states import State, States
from trees.common.tables import Table
from trees.common.text import listing, quote

METHODS = ("gth", "spsolve")


class Core(Result):
    """A subclass sets `states` and `stored`; it may build `stored` only when it is first read."""

    stored: Matrix
    states: States
    labels: Mapping[str, frozenset[State]] = Frozen()
    notes: Sequence[str] = ()
    """What every result says about its accuracy, if the chain only approximates a model."""
    rounding: float = 0.0
    """The relative rounding of the input, if it was printed or held in short floats."""

    @property
    def exact(self) -> bool:
        """Whether the entries, and so the results, are exact."""
        return is_exact(self.stored)

    @property
    def matrix(self) -> Any:
        """P, read-only: an array of exact numbers or of floats, or a scipy `csr_array` if floats came sparse.

        An entry below the float range reads 0.0 here, and the matrix says so when printed. `Chain(chain.matrix)`
        recovers it, and `log10_matrix`, `probability` and `transitions` hold it.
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

    def _tolerance(self, given: float | None) -> float:
        """Within which floats count as equal. By default it covers the rounding of the few entries in a comparison."""
        return max(TOLERANCE, 4 * self.rounding) if given is None else read_tolerance(given)

    @contextmanager
    def _solving(self) -> Iterator[list[str]]:
        """The notes of a result, to which the end of the block adds the error of its solves if that is too large."""
        notes = list(self.notes)
        with drift.watching() as found:
            yield notes
        if found.error > PROMISE:
            notes.append(
                f"Floats. Rounding in a dense elimination of {found.states:,} states can add a relative error of up "
                f"to about {found.error:.1e}."
            )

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

    # Laws

    def law(self, start: Any) -> Law:
        """The law that `start` stands for, wherever a call takes one.

        It is a state, {state: probability}, a `Law`, a list of probabilities in the order of `states`, "uniform", or a
        set, a predicate or a label, for the uniform law on those states.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]]).law("uniform")[0]
        Fraction(1, 2)
        """
        values = read_law(start, self.states, self.labels, self.exact)
        return Law(self.states, values, title="Law", labels=self.labels)

    def _started(self, start: Any) -> tuple[Matrix, Any]:
        """The matrix and the start law, in one number system."""
        return alike(self.stored, self.law(start).stored)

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

        >>> from markov import Chain
        >>> Chain([[1.0, 1e-17], [3e-17, 1.0]]).stationary()[0]
        0.75
        """
        if method not in METHODS:
            raise InputError(f"unknown method {quote(method)}; the methods are {listing(METHODS)}")
        members = self._only_class("stationary_laws() gives one law for each.")
        with self._solving() as notes:
            values = stationary.class_law(self.stored, members, method)
        return Law(self.states, values, notes, at=members, labels=self.labels)

    def stationary_laws(self) -> tuple[Law, ...]:
        """The stationary law of each closed class, in the order of `closed_classes`.

        >>> from markov import Chain
        >>> [law.support for law in Chain([[1, 0], [0, 1]]).stationary_laws()]
        [frozenset({0}), frozenset({1})]
        """
        with self._solving() as notes:
            values = stationary.class_laws(self.stored, self.structure)
        notes = notes or [trust(self.stored)]
        closed = self.structure.closed_classes
        return tuple(Law(self.states, values[at], notes, at=at, labels=self.labels) for at in closed)
