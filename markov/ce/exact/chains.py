"""The finite chain of densities: exactly so for rho = 1, where the density is the last w(X), and on a grid otherwise.

Its *stopped* chain follows a run only until an optimum is sampled, and then enters the state `OPTIMUM`. Both are built
outwards from the start, so they hold only the states that can occur.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias, overload

import numpy as np

from markov.ce.exact.absorption import Absorption, HittingTime
from markov.ce.exact.stepping import Stepper
from markov.ce.model.definition import Model, result_domain
from markov.ce.model.schedules import rational_rate
from markov.ce.model.step import Row
from markov.ce.results import DEAD_END, IN_FLOATS, OPTIMUM, MeanDensity
from markov.chain import Chain
from markov.domains import Array, Domain, Wide, concatenate, narrowed
from markov.elimination import solve_left
from markov.elimination.accuracy import noting
from markov.elimination.effort import Budget, require_practical
from markov.elimination.exact import MOST_PAIRS
from markov.elimination.integers import dense_seconds
from markov.elimination.storage import Matrix, Sparse, for_scipy, submatrix
from markov.inputs.selection import Targets
from markov.problems.problem import SIMULATE
from markov.problems.words import distinct_rows
from markov.results.law import Start
from markov.results.times import StepCount
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress, track
from trees.common.showing.states import States
from trees.common.wording.sentences import Remedy, Text, say

Rounding: TypeAlias = Callable[[Row], Sequence[tuple[Row, Fraction]]]
"""The rows that replace a row, with their probabilities."""

MOST_STATES = 10**6
MOST_MOVES = 3 * 10**7
_MOST_ITERATIONS = 5000
_MOST_ITERATED_MOVES = 2 * 10**10
_BYTES_PER_MOVE = 150
_ROUNDED_AT_ONCE = 2**21
MEAN = "Stationary mean density"
_ENDS = (OPTIMUM, DEAD_END)


class DensityChain(Chain):
    """A `Chain` whose states are densities, and `DEAD_END` if a draw can meet 0/0. Its first state is the `start`."""

    def __init__(self, ce: Model, domain: Domain, rounding: Rounding | None = None) -> None:
        self._ce, self._domain, self._rounding = ce, domain, rounding
        self._solve = _by_elimination if rounding is None else _by_iteration
        self.start = ce.start

    @cached_property
    def _explored(self) -> _Explorer:
        return _Explorer(Stepper(self._ce, self._domain, missing=False), self._rounding)

    @property
    def stored(self) -> Sparse:  # type: ignore[override]
        return self._explored.matrix

    @property
    def states(self) -> States:  # type: ignore[override]
        return self._explored.states

    @property
    def stopped(self) -> Chain:
        """The chain that enters `OPTIMUM` at time tau + 1."""
        return Chain.from_stored(self._stopped.stored, self._stopped.states, notes=self.notes)

    @cached_property
    def _stopped(self) -> Chain:
        explored = _Explorer(Stepper(self._ce, self._domain, missing=True), self._rounding)
        return Chain.from_stored(explored.matrix, explored.states)

    @overload
    def hitting_time(self) -> HittingTime: ...
    @overload
    def hitting_time(self, targets: Targets, start: Start | None = None) -> StepCount: ...
    def hitting_time(self, targets: Targets | None = None, start: Start | None = None) -> HittingTime | StepCount:
        """P(tau < inf) and the mean of tau, from the start; or, as on any chain, the time to reach some densities.

        Args:
            targets: A set of densities, one density or a predicate.
            start: With targets, anything that `law` takes. By default, the first density.
        """
        if targets is not None:
            return super().hitting_time(targets, self.start if start is None else start)
        if start is not None:
            raise InputError("tau is counted from the model's own start: give targets too, or no start")
        return self._hitting_time

    @cached_property
    def _hitting_time(self) -> HittingTime:
        self._require_solvable(missing=True)
        return HittingTime(self._stopped, self._solve, self.notes)

    def freezing(self) -> Absorption:
        """Where the chain is absorbed, and after how long, from the start."""
        if self._ce.margin:
            raise InputError("with a margin the samples never freeze: the chain has a stationary() law instead")
        return self._freezing

    @cached_property
    def _freezing(self) -> Absorption:
        self._require_solvable(missing=False)
        return Absorption(self, self._ce.solutions, self.frozen_on(), self._solve, self.notes)

    def frozen_on(self) -> Indices:
        """For each closed class but the dead end, the position of the one solution that can be drawn in it."""
        densities, roots = self._explored.densities, self.structure.roots
        law = self._explored.stepper.draws(densities[roots[roots < len(densities)]]).law
        return np.asarray(law.positive().argmax(axis=0))

    def mean_density(self) -> MeanDensity:
        """The mean density under the stationary law, which a margin makes unique."""
        mean, notes = self.stationary_mean
        return MeanDensity(self._ce.alphabet, mean, self._domain.zeros(1), MEAN, notes or [self._domain.trust])

    @cached_property
    def stationary_mean(self) -> tuple[Array, Sequence[str]]:
        """That mean as an array, and what its solve says about rounding."""
        if not self._ce.margin:
            raise InputError("without a margin the stationary law is not unique: ask where the samples freeze")
        with noting() as notes:
            law = Chain.from_stored(self.stored, self.states).stationary().stored
        return (self.densities * law.reshape((-1, 1, 1))).sum(0), notes

    @property
    def densities(self) -> Array:
        """The densities among the states, as an array."""
        return self._domain.of(self._explored.stepper.entries(self._explored.densities))

    def _require_solvable(self, missing: bool) -> None:
        """Foresee the exact solver's refusal from the states alone, since building their moves takes long."""
        if not self._domain.exact:
            return
        stepper = Stepper(self._ce, self._domain, missing)
        states = distinct_rows(stepper.updated(stepper.outcomes, stepper.outcomes, Fraction(1)))[0]
        supports = distinct_rows(stepper.entries(states).positive().reshape(len(states), -1).astype(int))[1]
        # States of one support all lead to each other. A large group of them makes the whole solve a dense one.
        if np.bincount(supports).max() ** 2 > MOST_PAIRS:
            bits = np.mean([stepper.bits(state[np.newaxis]) for state in states[:: len(states) // 16 + 1]])
            with _naming_floats():
                require_practical(dense_seconds(len(states), float(bits)), len(states))


def finite_chain(ce: Model, floats: bool) -> DensityChain:
    """The chain of a model with rho = 1."""
    if ce.schedule.constant != 1:
        rate, remedy = ce.schedule.text, Remedy("discretize", "grid")
        raise InputError(say("the densities form a finite chain only for $rho = 1$, not {}: see {}", rate, remedy))
    return DensityChain(ce, result_domain(ce, floats))


def carried(P: Matrix, law: Floats, task: str, steps: int | None = None) -> Iterator[Floats]:
    """law P, law P^2, ... in plain floats, for so many steps, or else for as long as the work allows."""
    moves = for_scipy(P).T
    for _ in track(range(steps or min(_MOST_ITERATIONS, _MOST_ITERATED_MOVES // max(moves.size, 1))), task):
        law = moves @ law
        yield law


def _by_iteration(P: Matrix, inner: Indices, B: Array) -> Array:
    """B + B P + B P^2 + ... A grid fills in badly under elimination, but is mostly absorbed in a few hundred steps."""
    visits = Wide.of(B).to_floats()
    for term in carried(submatrix(P, inner, inner), visits.copy(), "Summing visits"):
        visits += term
        if (term <= 1e-17 * visits).all():
            # Every state but the start is visited, so a tiny value has underflowed.
            return Wide.of(visits) if (visits[1:] > 1e-150).all() else solve_left(P, inner, B)
    return solve_left(P, inner, B)


def _by_elimination(P: Matrix, inner: Indices, B: Array) -> Array:
    with _naming_floats():
        return solve_left(P, inner, B)


@contextmanager
def _naming_floats() -> Iterator[None]:
    """The solver's way to floats gives a plain chain, which knows nothing of tau."""
    try:
        yield
    except TooLargeError as error:
        ours = Remedy("chain(floats=True)", "floats")
        parts = (ours if isinstance(part, Remedy) else part for part in error.message.parts)
        raise TooLargeError(Text(*parts)) from None


class _Explorer:
    """A breadth-first search over densities. While it runs, the two ends are the columns -2 and -1."""

    def __init__(self, stepper: Stepper, rounding: Rounding | None) -> None:
        self.stepper, self._rounding = stepper, rounding
        self._rate = rational_rate(stepper.ce.schedule.constant)
        self._found = {tuple(stepper.start[0].tolist()): 0}
        self._rounded: dict[int, tuple[list[int], list[Fraction]]] = {}
        self._moves: list[tuple[Indices, Indices, Array]] = []
        self._count, self._bits = 0, 0
        smaller = say("a coarser {}", Remedy("grid", "grid")) if rounding else say("{}, a smaller elite", IN_FLOATS)
        self._budget = Budget("the chain of densities", advice=say("Use {} or {}.", smaller, SIMULATE))
        self._search()
        self.densities = np.array(list(self._found))
        self.matrix, ends = self._assemble()
        self.states = States([*map(stepper.density, self._found), *ends])
        del self._found, self._rounded, self._moves

    def _search(self) -> None:
        done = 0
        with progress("Exploring densities") as advance:
            while done < len(self._found):
                frontier = np.array(list(self._found)[done:])
                self._budget.spend(self.stepper.seconds(frontier, moving=True))
                self._bits = max(self._bits, self.stepper.bits(frontier))
                self._require_room(self._count + len(frontier) * self._count // max(done, 1) // 2)
                for part in self.stepper.batches(frontier, moving=True):
                    self._expand(frontier[part], done + part.start)
                    advance(len(frontier[part]))
                done += len(frontier)

    def _expand(self, densities: Indices, first: int) -> None:
        draws = self.stepper.draws(densities)
        for column, chances in enumerate(self.stepper.ends(draws), -2):
            ending = np.flatnonzero(chances.positive())
            self._moves.append((first + ending, np.full(len(ending), column), (chances * draws.unit)[ending]))
        froms, tos, units = self.stepper.moves(densities, draws, self._rate)
        branches = len(self.stepper.ce.alphabet) ** tos.shape[1] if self._rounding else 1
        size = max(1, _ROUNDED_AT_ONCE // branches)
        for start in range(0, len(froms), size):
            part = slice(start, start + size)
            sources, targets, chances = froms[part], tos[part], units[part] * draws.unit[froms[part]]
            for position in range(targets.shape[1] if self._rounding else 0):
                sources, targets, chances = self._round(sources, targets, chances, position)
            distinct, groups = distinct_rows(targets)
            columns = [self._found.setdefault(key, len(self._found)) for key in map(tuple, distinct.tolist())]
            self._moves.append((first + sources, np.array(columns)[groups], chances))
            self._count += len(sources)
            self._require_room(self._count)

    def _round(
        self, sources: Indices, targets: Indices, chances: Array, position: int
    ) -> tuple[Indices, Indices, Array]:
        """Split each move by the ways in which its row at `position` is rounded."""
        numbers, groups = np.unique(targets[:, position], return_inverse=True)
        ways = [self._ways(number) for number in numbers.tolist()]
        lengths = np.array([len(rows) for rows, _ in ways])
        repeats = lengths[groups]
        self._require_room(self._count + int(repeats.sum()))
        move = np.repeat(np.arange(len(groups)), repeats)
        way = (np.cumsum(lengths)[groups] - np.cumsum(repeats))[move] + np.arange(len(move))
        targets = targets[move]
        targets[:, position] = np.concatenate([rows for rows, _ in ways])[way]
        shares = self.stepper.convert([share for _, shares in ways for share in shares])
        return sources[move], targets, chances[move] * shares[way]

    def _ways(self, number: int) -> tuple[list[int], list[Fraction]]:
        if number not in self._rounded and self._rounding:
            ways = self._rounding(self.stepper.rows[number])
            self._rounded[number] = [self.stepper.number(row) for row, _ in ways], [share for _, share in ways]
        return self._rounded[number]

    def _assemble(self) -> tuple[Sparse, list[str]]:
        sources, targets, chances = zip(*self._moves, strict=True)
        rows, columns, values = np.concatenate(sources), np.concatenate(targets), concatenate(chances)
        ends: list[str] = []
        size = len(self._found)
        for column, end in enumerate(_ENDS, -2):
            if (columns == column).any():
                columns[columns == column] = size + len(ends)
                ends.append(end)
        loops = size + np.arange(len(ends))
        values = narrowed(self.stepper.domain.of(concatenate([values, values.domain.ones(len(ends))])))
        shape = (size + len(ends),) * 2
        return Sparse.from_entries(np.append(rows, loops), np.append(columns, loops), values, shape), ends

    def _require_room(self, moves: int) -> None:
        what, advice = self._budget.what, self._budget.advice
        for count, most, noun in (len(self._found), MOST_STATES, "states"), (moves, MOST_MOVES, "moves"):
            if count > most:
                raise TooLargeError(say("{} has more than {:,} {}. {}", what, most, noun, advice))
        require_memory(moves * (_BYTES_PER_MOVE + self._bits // 2), what, advice)
