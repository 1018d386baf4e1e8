"""A finite Markov chain in discrete time. P[x, y] is the probability of moving from x to y.

Here are the ways to make one, from a matrix or from another chain. Its questions are in `markov.surface`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from markov.analysis import derived, stationary
from markov.arithmetic import in_floats
from markov.inputs import reachable
from markov.inputs.arguments import read_partition
from markov.inputs.entries import is_zero_entry
from markov.inputs.matrices import read_entries, read_matrix
from markov.inputs.selection import select
from markov.inputs.stochastic import LOG_ROUNDING, Checked, checked
from markov.matrix import Matrix, entries, is_symbolic
from markov.surface import claims
from markov.surface.hitting import Hitting
from markov.surface.timing import Timing
from markov.values import conversion_notes
from trees.common.errors import InputError
from trees.common.frozen import Frozen
from trees.common.states import State, States
from trees.common.text import is_scipy, quote


class Chain(Hitting, Timing):
    """A chain from an array, a list of rows, a scipy sparse or sympy matrix, a graph with weights, or a mapping.

    Exact entries give exact results, and floats give floats that are accurate in every entry. `labels` names sets of
    states. `normalize` divides each row by its sum.

    >>> chain = Chain([["1/2", "1/2"], ["1/4", "3/4"]], states=["rain", "sun"])
    >>> chain.stationary()["sun"], chain.hitting_times({"rain"})["sun"]
    (Fraction(2, 3), Fraction(4, 1))
    """

    def __init__(
        self,
        P: Any,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> None:
        intake = read_matrix(P, states)
        self._fill(checked(intake, normalize), intake.states, labels)

    def _fill(self, found: Checked, states: States, labels: Mapping[str, Any] | None) -> None:
        self.stored, self.notes, self.rounding = found
        self.states = states
        if labels is not None and not (isinstance(labels, Mapping) and all(isinstance(key, str) for key in labels)):
            raise InputError(f"labels must map names to sets of states, not {quote(labels)}")
        if labels:
            given = {name: set(chosen) if isinstance(chosen, frozenset) else chosen for name, chosen in labels.items()}
            self.labels = Frozen((name, self._names(select(states, chosen, {}))) for name, chosen in given.items())

    @staticmethod
    def from_stored(
        matrix: Matrix, states: States, labels: Mapping[str, Any] | None = None, notes: Sequence[str] = ()
    ) -> Chain:
        """For models that build their own matrix, which is neither checked nor copied."""
        return Chain.from_checked(Checked(matrix, tuple(notes)), states, labels)

    @staticmethod
    def from_checked(found: Checked, states: States, labels: Mapping[str, Any] | None = None) -> Chain:
        """For readers, which pass their matrix through `markov.inputs.stochastic.checked`."""
        chain = Chain.__new__(Chain)
        chain._fill(found, states, labels)
        return chain

    @staticmethod
    def from_log(
        log_P: Any,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> Chain:
        """A float chain from the natural logarithms of its entries, with -inf for 0. Sparse forms leave those out.

        >>> round(Chain.from_log([[0, -800], [-900, 0]]).stationary().log10[0], 6)
        -43.429448
        """
        if normalize and is_scipy(log_P):
            raise InputError(
                "scipy drops the logarithm 0 without notice, and normalize=True would hide that. "
                "Give the logarithms as {(x, y): logarithm}."
            )
        intake = read_matrix(log_P, states, logarithms=True)
        return Chain.from_checked(checked(intake, normalize, LOG_ROUNDING), intake.states, labels)

    @staticmethod
    def explore(
        start: State,
        step: reachable.Step,
        limit: int = reachable.STATE_LIMIT,
        labels: Mapping[str, Any] | None = None,
        normalize: bool = False,
    ) -> Chain:
        """The sparse chain on what is reachable from `start` (a state, or a list of them), up to `limit` states.

        `step(x)` gives {y: probability}, or pairs (y, probability), which are added where y repeats. If it gives
        nothing, x is absorbing.

        >>> Chain.explore(0, lambda x: [(0, "1/2"), (min(x + 1, 3), "1/2")]).states
        (0, 1, 2, 3)
        """
        intake = read_entries(*reachable.explore(start, step, limit, is_zero_entry))
        return Chain.from_checked(checked(intake, normalize), intake.states, labels)

    # Chains made from this one

    def to_float(self) -> Chain:
        """The same chain in floats. Entries below the float range keep their digits."""
        if not self.exact:
            return self
        notes = (*self.notes, *conversion_notes(len(self.states)))
        return Chain.from_stored(in_floats(self.stored), self.states, self.labels, notes)

    def _derived(self, matrix: Matrix, states: States, labels: Mapping[str, Any]) -> Chain:
        return Chain.from_checked(Checked(matrix, tuple(self.notes), self.rounding), states, labels)

    def subs(self, values: Mapping[Any, Any]) -> Chain:
        """A symbolic chain with values for its parameters, given by symbol or by name. Floats give a float chain.

        >>> import sympy
        >>> p = sympy.Symbol("p")
        >>> Chain([[1 - p, p], [1, 0]]).subs({p: "1/3"}).stationary()[1]
        Fraction(1, 4)
        """
        if not is_symbolic(self.stored):
            raise InputError("this chain has no parameters")
        from markov.symbolic import substituted

        rows, columns, formulas = entries(self.stored)
        raw, inexact = substituted(formulas, values)
        intake = read_entries(self.states, rows, columns, raw)
        if inexact and not any(getattr(value, "free_symbols", ()) for value in raw):
            intake = intake._replace(matrix=in_floats(intake.matrix), converted=True)
        matrix, notes, _ = checked(intake, normalize=False)
        return Chain.from_stored(
            derived.laid_out_as(self.stored, matrix), self.states, self.labels, (*self.notes, *notes)
        )

    def is_reversible(self, tolerance: float | None = None) -> claims.Comparison:
        """Whether a positive law q has q(x) P[x, y] = q(y) P[y, x]; in floats, within the relative `tolerance`.

        >>> bool(Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).is_reversible())
        False
        """
        return claims.reversibility(self, self._tolerance(tolerance))

    def reversed(self) -> Chain:
        """The stationary chain run backwards in time: R[x, y] = q(y) P[y, x] / q(x).

        >>> Chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).reversed().probability(0, 2)
        Fraction(1, 1)
        """
        if not (recurrent := self.structure.recurrent).all():
            raise InputError(
                f"the state {quote(self.states[recurrent.argmin()])} is transient, so the stationary chain has no past "
                "there. Reverse chain.watched(a closed class) instead."
            )
        matrix = derived.reversal(self.stored, stationary.class_laws(self.stored, self.structure))
        return self._derived(matrix, self.states, self.labels)

    def is_lumpable(self, partition: Any, tolerance: float | None = None) -> claims.Comparison:
        """Whether the blocks form a Markov chain from every start; in floats, within the relative `tolerance`.

        `partition` is a function from a state to its block's name, {state: name}, {name: set of states}, or a list of
        sets, which are then named 0, 1, ...
        """
        names, block = read_partition(partition, self.states)
        lumping = derived.Lumping(self.stored, block, len(names))
        return claims.lumpability(self, lumping, names, self._tolerance(tolerance))

    def lumped(self, partition: Any, tolerance: float | None = None) -> Chain:
        """The chain on the blocks of a lumpable partition. It keeps the labels that are unions of blocks.

        >>> square = Chain.explore(0, lambda x: {x ^ 1: "1/2", x ^ 2: "1/2"})
        >>> square.lumped(int.bit_count).probability(0, 1)
        Fraction(1, 1)
        """
        names, block = read_partition(partition, self.states)
        lumping = derived.Lumping(self.stored, block, len(names))
        claim = claims.lumpability(self, lumping, names, self._tolerance(tolerance))
        if not claim:
            raise InputError(f"the partition is not lumpable. {claim.reason}")
        labels, sizes = {}, np.bincount(block)
        for label, members in self.labels.items():
            blocks = np.unique(block[select(self.states, set(members), {})])
            if sizes[blocks].sum() == len(members):
                labels[label] = {names[k] for k in blocks}
        return self._derived(lumping.matrix(), names, labels)

    def watched(self, subset: Any) -> Chain:
        """The chain seen only at the times when it is in `subset`, to which it must be sure to return.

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
        return self._derived(matrix, states, labels)
