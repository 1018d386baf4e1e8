"""The finite chain of densities: exactly so for rho = 1, where the density is the last w(X), and on a grid otherwise.

Its *stopped* chain follows a run only until an optimum is sampled, and then enters the state `OPTIMUM`. Both hold only
the states that can occur. Each question is answered on the smallest chain that `markov.ce.exact.symmetry` allows.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar, overload

import numpy as np

from markov.ce.exact.absorption import Absorption, Runtime
from markov.ce.exact.explored import Explored
from markov.ce.exact.explorer import RowRounding, explore, require_solvable
from markov.ce.exact.histograms import histogram_chain
from markov.ce.exact.solving import Passage, Solver, by_elimination, by_iteration, carried, naming_floats
from markov.ce.exact.stepping import Stepper
from markov.ce.exact.symmetry import Blocks, Loci
from markov.ce.model.border import Border
from markov.ce.model.definition import Model, Sampling, result_domain
from markov.ce.model.rules import SubsetRule
from markov.ce.results import OPTIMUM, MeanDensity
from markov.chain import Chain
from markov.domains import Array, Domain
from markov.elimination import product
from markov.elimination.accuracy import noting
from markov.elimination.effort import most_seconds, time_limit
from markov.elimination.storage import Matrix
from markov.inputs.selection import Targets
from markov.problems.problem import SIMULATE
from markov.results.law import Start
from markov.results.times import StepCount
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import States
from trees.common.wording.sentences import Remedy, say

Time = TypeVar("Time", bound=StepCount)

_SHARE_FOR_EXACTNESS = 1 / 12
_IMPRACTICAL = "Floats, accurate in every entry, since exact values are impractical at this size."
MEAN = "Stationary mean density"


class SamplingChain(Chain):
    """A `Chain` whose states are densities, and `DEAD_END` if a draw can meet 0/0. Its first state is the `start`.

    A subclass says how a model moves. Nothing is built before it is needed.
    """

    def __init__(self, model: Sampling, domain: Domain) -> None:
        self._model, self._domain = model, domain
        self._solve: Solver = by_elimination
        self._built: dict[tuple[Blocks, bool], Explored] = {}
        self.start = model.start

    @abstractmethod
    def _interchangeable(self) -> Blocks:
        """The positions that a step treats alike."""

    @abstractmethod
    def _build(self, blocks: Blocks, missing: bool, solved: bool) -> Explored:
        """The chain up to order within `blocks`, stopped if `missing`. With `solved`, a solve must be in reach."""

    def _frozen_on(self, explored: Explored) -> Indices:
        """Without a feasibility, a closed class is a density with one symbol at each position."""
        symbols = np.array([row.index(max(row)) for row in explored.rows])
        words = explored.blocks.canonical(symbols[explored.numbers[explored.chain.structure.roots]])
        return self._places(words)

    def _places(self, words: Indices) -> Indices:
        """Where they stand among all strings."""
        return np.asarray(np.ravel_multi_index(tuple(words.T), (len(self._model.alphabet),) * self._model.length))

    def _explored(self, blocks: Blocks, missing: bool = False, solved: bool = False) -> Explored:
        if missing and self._model.problem.is_flat():
            at_once = self._domain.of([[0, 1], [0, 1]])
            return Explored(at_once, self.start, np.arange(len(self.start))[np.newaxis], [OPTIMUM], blocks)
        if (blocks, missing) not in self._built:
            with naming_floats():
                self._built[blocks, missing] = self._build(blocks, missing, solved)
        return self._built[blocks, missing]

    @cached_property
    def _one_by_one(self) -> Blocks:
        return Blocks.of(range(len(self.start)))

    @cached_property
    def _alike(self) -> Blocks:
        """The positions that also start alike, and so have the same law at all times."""
        return self._interchangeable().split(self.start)

    def _notes_for(self, explored: Explored) -> Sequence[str]:
        return [*self.notes, *explored.notes]

    @property
    def stored(self) -> Matrix:  # type: ignore[override]
        return self._explored(self._one_by_one).matrix

    @property
    def states(self) -> States:  # type: ignore[override]
        return self._explored(self._one_by_one).chain.states

    @property
    def stopped(self) -> Chain:
        """The chain that enters `OPTIMUM` at time tau + 1."""
        return self._plain(self._explored(self._one_by_one, missing=True))

    @property
    def orbits(self) -> Chain:
        """The chain in which one density stands for all that permute its interchangeable positions of equal start."""
        return self._plain(self._explored(self._alike))

    def build(self) -> None:
        """Build the chain of `orbits` now, which refuses one that is too large."""
        self._explored(self._alike)

    def _plain(self, explored: Explored) -> Chain:
        return Chain.from_stored(explored.matrix, explored.chain.states, notes=self._notes_for(explored))

    @overload
    def hitting_time(self) -> Runtime: ...
    @overload
    def hitting_time(self, targets: Targets, start: Start | None = None) -> StepCount: ...
    def hitting_time(self, targets: Targets | None = None, start: Start | None = None) -> StepCount:
        """tau, the first step that samples an optimum. With `targets`, the time until the density is among them.

        Args:
            targets: A set of densities, one density or a predicate.
            start: Where the way to the `targets` begins; by default, at the model's start.
        """
        if targets is not None:
            return super().hitting_time(targets, self.start if start is None else start)
        if start is not None:
            raise InputError("tau is counted from the model's own start: give targets too, or no start")
        return self.tau

    @cached_property
    def tau(self) -> Runtime:
        """The first step that samples an optimum. Its law is the same for every order of the start's rows."""
        explored = self._explored(self._interchangeable(), missing=True, solved=True)
        return Runtime(explored, self._solve, self._notes_for(explored))

    def time_to(self, border: Border) -> StepCount:
        """The first t at which the density is at the border.

        Args:
            border: The loci, and how near they must come.
        """
        marks = [position == border.position for position in range(len(self.start))]
        explored = self._explored(self._interchangeable().split(marks), solved=True)
        there = border.reached(np.array(list(map(border.holds, explored.rows)))[explored.numbers])
        goal = np.append(there, np.zeros(len(explored.ends), dtype=bool))
        first = self._domain.indicator(np.arange(len(goal)) == 0)
        passage = Passage(explored.matrix, explored.chain.structure, goal, first, self._solve)
        return StepCount(passage, border.title, self._notes_for(explored))

    def freezing(self) -> Absorption:
        """Where the chain is absorbed, and after how long, from the start."""
        if self._model.margin:
            raise InputError("with a margin the samples never freeze: the chain has a stationary() law instead")
        return self._freezing

    @cached_property
    def _freezing(self) -> Absorption:
        space, blocks = self._model.problem.space, self._alike
        explored = self._explored(blocks, solved=True)
        kinds = np.arange(len(space.words)) if blocks.trivial else self._places(blocks.canonical(np.array(space.words)))
        drawn, notes = self._frozen_on(explored), self._notes_for(explored)
        return Absorption(explored.chain, space.solutions, kinds, drawn, self._solve, notes)

    def frozen_on(self) -> Indices:
        """For each closed class but the dead end, the position of the one solution that can be drawn in it."""
        return self._frozen_on(self._explored(self._one_by_one))

    def mean_density(self) -> MeanDensity:
        """The mean density under the stationary law, which a margin makes unique."""
        mean, notes = self.stationary_mean
        return MeanDensity(self._model.alphabet, mean, self._domain.zeros(1), MEAN, notes or [self._domain.trust])

    @cached_property
    def stationary_mean(self) -> tuple[Array, Sequence[str]]:
        """That mean as an array, and what its solve says about rounding. The start plays no part."""
        if not self._model.margin:
            raise InputError("without a margin the stationary law is not unique: ask where the samples freeze")
        explored = self._explored(self._interchangeable(), solved=True)
        with noting(explored.notes) as notes, naming_floats():
            law = explored.chain.stationary().stored
        densities = self._domain.of(explored.rows)[explored.numbers]
        mean = product(law, densities.reshape((len(law), -1))).reshape(densities.shape[1:])
        return explored.blocks.averaged(mean), notes

    def moments(self, steps: int) -> Floats:
        """The mean and the mean square of each entry of Pi_1, Pi_2, ..., in plain floats.

        Args:
            steps: The last time.
        """
        explored = self._explored(self._alike)
        entries = np.array(explored.rows, dtype=float)[explored.numbers]
        powers, start = np.concatenate([entries, entries**2], axis=2), np.eye(1, explored.matrix.shape[0])[0]
        for block in explored.blocks.members:
            powers[:, block] = powers[:, block].mean(axis=1, keepdims=True)
        laws = carried(explored.matrix, start, "Comparing grids", steps)
        return np.array([np.tensordot(law[: len(entries)], powers, 1) for law in laws])


class DensityChain(SamplingChain):
    """The chain of a cross-entropy model: for rho = 1, or with a `rounding` to a grid."""

    def __init__(self, ce: Model, domain: Domain, rounding: RowRounding | None = None) -> None:
        super().__init__(ce, domain)
        self._ce, self._rounding, self._loci = ce, rounding, loci_of(ce)
        if rounding is not None:
            self._solve = by_iteration

    def _interchangeable(self) -> Blocks:
        return self._one_by_one if self._loci is None else self._loci.blocks

    def _build(self, blocks: Blocks, missing: bool, solved: bool) -> Explored:
        ce, levels = self._ce, self._levels(missing)
        # Histograms have a dense matrix. Without a margin, that of the positions one by one is mostly zeros.
        if levels is not None and (ce.margin or len(blocks.members) <= 2):
            return histogram_chain(ce, levels, self._domain, blocks, missing)
        stepper = Stepper(ce, self._domain, missing)
        if solved and self._domain.exact:
            require_solvable(stepper, blocks)
        return explore(stepper, blocks, self._rounding)

    def _levels(self, missing: bool) -> Indices | None:
        """The order in which the elite takes the strings with 0..L ones, if that says all of a step."""
        rule = self._ce.rule
        if self._rounding or self._loci is None or rule.weighted or not isinstance(rule, SubsetRule):
            return None
        levels = self._loci.levels_by_ones
        if levels is None:
            return None
        first, places = int(missing), np.zeros(levels.max() + 1, dtype=np.int64)
        for place, members in enumerate(rule.classes([[level] for level in range(first, len(places))]), first):
            places[list(members)] = place
        return places[levels]

    def _frozen_on(self, explored: Explored) -> Indices:
        if self._ce.unrestricted and not self._ce.shared:
            return super()._frozen_on(explored)
        stepper, roots = Stepper(self._ce, self._domain, missing=False), explored.chain.structure.roots
        densities = explored.numbers[roots[roots < len(explored.numbers)]]
        numbers = np.array([[stepper.number(explored.rows[k]) for k in density] for density in densities.tolist()])
        return np.asarray(stepper.draws(numbers).law.positive().argmax(axis=0))


def loci_of(ce: Model) -> Loci | None:
    """None unless the symbols are drawn independently, and the update treats all positions alike."""
    if ce.shared or not isinstance(ce.rule, SubsetRule) or not ce.unrestricted:
        return None
    return Loci(ce.problem, by_cost=ce.weighted)


def finite_chain(ce: Model, floats: bool) -> DensityChain:
    """The chain of a model with rho = 1."""
    if ce.schedule.constant != 1:
        ways = Remedy("discretize", "grid"), SIMULATE
        refusal = say("the densities form a finite chain only for $rho = 1$, not {}", ce.schedule.text)
        raise InputError(say("{}: see {} or {}", refusal, *ways))
    return DensityChain(ce, result_domain(ce, floats))


def within_reach(chain: Callable[[bool], SamplingChain], time: Callable[[SamplingChain], Time], floats: bool) -> Time:
    """A time of `chain(floats)`: exact where the model is and that takes seconds, and else in floats, saying so."""
    first = chain(floats)
    if not first._domain.exact:
        return time(first)
    with suppress(TooLargeError), time_limit(most_seconds() * _SHARE_FOR_EXACTNESS):
        found = time(first)
        _ = found.probability, found.conditional_mean
        return found
    rounded = chain(True)
    rounded.notes = (_IMPRACTICAL,)
    return time(rounded)
