"""The finite chain of densities: exactly so for rho = 1, where the density is the last w(X), and on a grid otherwise.

Its *stopped* chain follows a run only until an optimum is sampled, and then enters the state `OPTIMUM`. Both are built
outwards from the start, so they hold only the states that can occur.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from markov.ce.exact.absorption import OPTIMUM, Absorption, HittingTime
from markov.ce.exact.stepping import DEAD_END, MOST_WORK, Stepper
from markov.ce.model.definition import Model, next_row
from markov.ce.model.elite import Row
from markov.ce.model.rings import concatenate, nonzero, stored
from markov.ce.model.schedules import rational_rate
from markov.ce.results import MeanDensity
from markov.chain import Chain
from markov.domains import Array, Wide, narrowed
from markov.elimination import solve_left
from markov.elimination.effort import require_practical
from markov.elimination.exact import MOST_PAIRS
from markov.elimination.integers import dense_seconds
from markov.elimination.storage import Matrix, Sparse, for_scipy
from markov.problems.words import distinct_rows
from trees.common.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.limits import require_memory
from trees.common.progress import progress, track
from trees.common.sentences import Remedy, say
from trees.common.states import States

Rounding: TypeAlias = Callable[[Row], Sequence[tuple[Row, Fraction]]]
"""The rows that replace a row, with their probabilities."""

MOST_STATES = 10**6
MOST_MOVES = 3 * 10**7
MOST_ITERATIONS = 5000
_BYTES_PER_MOVE = 150
_ROUNDED_AT_ONCE = 2**21
_ENDS = (OPTIMUM, DEAD_END)


class DensityChain(Chain):
    """A `Chain` whose states are densities, and `DEAD_END` if a draw can meet 0/0. Its first state is the `start`."""

    def __init__(self, ce: Model, exact: bool, rounding: Rounding | None = None) -> None:
        self._ce, self._exact, self._rounding = ce, exact, rounding
        self._solve = _exactly if exact else solve_left if rounding is None else _by_iteration
        self.start = ce.start

    @cached_property
    def _explored(self) -> _Explorer:
        return _Explorer(Stepper(self._ce, self._exact, missing=False), self._rounding)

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
        explored = _Explorer(Stepper(self._ce, self._exact, missing=True), self._rounding)
        return Chain.from_stored(explored.matrix, explored.states)

    def hitting_time(self) -> HittingTime:
        """P(tau < inf) and the mean of tau, from the start."""
        return self._hitting_time

    @cached_property
    def _hitting_time(self) -> HittingTime:
        self._require_solvable(missing=True)
        return HittingTime(self._stopped, self._solve, self._trust())

    def freezing(self) -> Absorption:
        """Where the chain is absorbed, and after how long, from the start."""
        if self._ce.margin:
            raise InputError("with a margin the samples never freeze: the chain has a stationary() law instead")
        return self._freezing

    @cached_property
    def _freezing(self) -> Absorption:
        self._require_solvable(missing=False)
        return Absorption(self, self._ce.solutions, self.frozen_on(), self._solve, self._trust())

    def frozen_on(self) -> Indices:
        """For each closed class but the dead end, the position of the one solution that can be drawn in it."""
        densities, roots = self._explored.densities, self.structure.roots
        law = self._explored.stepper.draws(densities[roots[roots < len(densities)]]).law
        return np.asarray(nonzero(law).argmax(axis=0))

    def mean_density(self) -> MeanDensity:
        """The mean density under the stationary law, which a margin makes unique."""
        return MeanDensity(self._ce.alphabet, *self._stationary_mean, "Stationary mean density", self._trust())

    @cached_property
    def _stationary_mean(self) -> tuple[Any, Any]:
        """The mean, and the mass of dead ends, which a margin rules out."""
        if not self._ce.margin:
            raise InputError("without a margin the stationary law is not unique: ask where the samples freeze")
        law = Chain.from_stored(self.stored, self.states).stationary().stored
        return (stored(self._entries()) * law.reshape((-1, 1, 1))).sum(0), law[:1] * 0

    def _require_solvable(self, missing: bool) -> None:
        """Foresee the exact solver's refusal from the states alone, since building their moves takes long."""
        if not self._exact:
            return
        ce, stepper = self._ce, Stepper(self._ce, True, missing)
        used, places = np.unique(stepper.outcomes, return_inverse=True)
        rows = [
            stepper.number(next_row(stepper.rows[w], stepper.rows[w], Fraction(1), ce.margin)) for w in used.tolist()
        ]
        states = distinct_rows(np.array(rows)[places.reshape(stepper.outcomes.shape)])[0]
        supports = distinct_rows(nonzero(stepper.entries(states)).reshape(len(states), -1).astype(int))[1]
        # States of one support all lead to each other. A large group of them makes the whole solve a dense one.
        if np.bincount(supports).max() ** 2 > MOST_PAIRS:
            bits = np.mean([stepper.bits(state[np.newaxis]) for state in states[:: len(states) // 16 + 1]])
            with _naming_floats():
                require_practical(dense_seconds(len(states), float(bits)), len(states))

    def _trust(self) -> Sequence[str]:
        return self.notes or (self.stored.domain.trust,)

    def _entries(self) -> Any:
        """The densities among the states, as an array."""
        return self._explored.stepper.entries(self._explored.densities)


def finite_chain(ce: Model, floats: bool) -> DensityChain:
    """The chain of a model with rho = 1."""
    if ce.schedule.constant != 1:
        refusal = "the densities form a finite chain only for $rho = 1$, not {}: see {}"
        raise InputError(say(refusal, ce.schedule.text, Remedy("discretize", "grid")))
    return DensityChain(ce, ce.exact and ce.schedule.exact and not floats)


def _by_iteration(P: Matrix, inner: Indices, B: Array) -> Array:
    """B + B P + B P^2 + ... A grid fills in badly under elimination, but is mostly absorbed in a few hundred steps."""
    moves = for_scipy(P)[inner][:, inner].T.tocsr()
    term = Wide.of(B).to_floats()
    visits = term.copy()
    for _ in track(range(min(MOST_ITERATIONS, 10 * MOST_WORK // max(moves.nnz, 1))), "Summing visits"):
        term = moves @ term
        visits += term
        if (term <= 1e-17 * visits).all():
            # Every state but the start is visited, so a tiny value has underflowed.
            return Wide.of(visits) if (visits[1:] > 1e-150).all() else solve_left(P, inner, B)
    return solve_left(P, inner, B)


def _exactly(P: Matrix, inner: Indices, B: Array) -> Array:
    with _naming_floats():
        return solve_left(P, inner, B)


@contextmanager
def _naming_floats() -> Iterator[None]:
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(f"{error} A CrossEntropy has chain(floats=True) and absorption(floats=True).") from None


class _Explorer:
    """A breadth-first search over densities. While it runs, the two ends are the columns -2 and -1."""

    def __init__(self, stepper: Stepper, rounding: Rounding | None) -> None:
        self.stepper, self._rounding = stepper, rounding
        self._rate = rational_rate(stepper.ce.schedule.constant)
        self._found = {tuple(stepper.start[0].tolist()): 0}
        self._rounded: dict[int, tuple[list[int], list[Fraction]]] = {}
        self._moves: list[tuple[Indices, Indices, Any]] = []
        self._count, self._bits = 0, 0
        self._search()
        self.densities = np.array(list(self._found))
        self.matrix, ends = self._assemble()
        self.states = States([*map(stepper.density, self._found), *ends])
        del self._found, self._rounded, self._moves

    def _search(self) -> None:
        done, spent = 0, 0.0
        with progress("Exploring densities") as advance:
            while done < len(self._found):
                frontier = np.array(list(self._found)[done:])
                spent += self.stepper.work(frontier, moving=True)
                self._bits = max(self._bits, self.stepper.bits(frontier))
                self._require(spent <= MOST_WORK, "is too much work to build")
                self._require_room(self._count + len(frontier) * self._count // max(done, 1) // 2)
                for part in self.stepper.batches(frontier, moving=True):
                    self._expand(frontier[part], done + part.start)
                    advance(len(frontier[part]))
                done += len(frontier)

    def _expand(self, densities: Indices, first: int) -> None:
        draws = self.stepper.draws(densities)
        for column, chances in enumerate(self.stepper.ends(draws), -2):
            ending = np.flatnonzero(nonzero(chances))
            self._moves.append((first + ending, np.full(len(ending), column), (chances * draws.unit)[ending]))
        sources, targets, chances = self.stepper.moves(densities, draws, self._rate)
        moves = sources, targets, chances * draws.unit[sources]
        branches = len(self.stepper.ce.alphabet) ** targets.shape[1] if self._rounding else 1
        size = max(1, _ROUNDED_AT_ONCE // branches)
        for start in range(0, len(sources), size):
            sources, targets, chances = (column[start : start + size] for column in moves)
            for position in range(targets.shape[1] if self._rounding else 0):
                sources, targets, chances = self._round(sources, targets, chances, position)
            distinct, groups = distinct_rows(targets)
            columns = [self._found.setdefault(key, len(self._found)) for key in map(tuple, distinct.tolist())]
            self._moves.append((first + sources, np.array(columns)[groups], chances))
            self._count += len(sources)
            self._require_room(self._count)

    def _round(self, sources: Indices, targets: Indices, chances: Any, position: int) -> tuple[Indices, Indices, Any]:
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
        values = narrowed(stored(concatenate([values, self.stepper.convert([Fraction(1)] * len(ends))])))
        shape = (size + len(ends),) * 2
        return Sparse.from_entries(np.append(rows, loops), np.append(columns, loops), values, shape), ends

    def _require_room(self, moves: int) -> None:
        self._require(len(self._found) <= MOST_STATES, f"has more than {MOST_STATES:,} states")
        self._require(moves <= MOST_MOVES, f"has more than {MOST_MOVES:,} moves")
        require_memory(moves * (_BYTES_PER_MOVE + self._bits // 2), "the chain of densities", self._advice())

    def _require(self, condition: bool, failure: str) -> None:
        if not condition:
            raise TooLargeError(f"the chain of densities {failure}. {self._advice()}")

    def _advice(self) -> str:
        return f"Use {'a coarser grid' if self._rounding else 'floats=True, a smaller elite'} or simulate()."
