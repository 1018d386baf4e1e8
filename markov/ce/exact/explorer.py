"""The chain of densities of any cross-entropy model whose solutions can be listed, built outwards from the start."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from markov.ce.exact.explored import BYTES_PER_MOVE, Explored, require_within_limits
from markov.ce.exact.stepping import Stepper
from markov.ce.exact.symmetry import Blocks
from markov.ce.model.schedules import rational_rate
from markov.ce.model.step import Row
from markov.ce.results import DEAD_END, IN_FLOATS, OPTIMUM
from markov.combinatorics import ranges
from markov.domains import Array, concatenate, narrowed
from markov.elimination.effort import Budget, most_seconds, require_practical
from markov.elimination.exact import MOST_PAIRS
from markov.elimination.integers import dense_seconds
from markov.elimination.storage import Sparse
from markov.problems.problem import SIMULATE
from markov.problems.words import distinct_rows
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.common.wording.sentences import Remedy, say

RowRounding: TypeAlias = Callable[[Row], Sequence[tuple[Row, Fraction]]]
"""The rows that replace a row, with their probabilities."""

_ROUNDED_AT_ONCE = 2**21
_ENDS = (OPTIMUM, DEAD_END)


def explore(stepper: Stepper, blocks: Blocks, rounding: RowRounding | None = None) -> Explored:
    """The densities that the start can reach, up to the order of their rows within the `blocks`."""
    return _Explorer(stepper, blocks, rounding).search()


def require_solvable(stepper: Stepper, blocks: Blocks) -> None:
    """Foresee the exact solver's refusal at rho = 1 from the states alone, since building their moves takes long."""
    entered = stepper.updated(stepper.outcomes, stepper.outcomes, Fraction(1))
    states = distinct_rows(blocks.canonical(entered))[0]
    supports = distinct_rows(stepper.entries(states).positive().reshape(len(states), -1).astype(int))[1]
    # States of one support all lead to each other. A large group of them makes the whole solve a dense one.
    if np.bincount(supports).max() ** 2 > MOST_PAIRS:
        bits = np.mean([stepper.bits(state[np.newaxis]) for state in states[:: len(states) // 16 + 1]])
        require_practical(dense_seconds(len(states), float(bits)), len(states))


class _Explorer:
    """A breadth-first search over densities. While it runs, the two ends are the columns -2 and -1."""

    def __init__(self, stepper: Stepper, blocks: Blocks, rounding: RowRounding | None) -> None:
        self.stepper, self._blocks, self._rounding = stepper, blocks, rounding
        self._rate = rational_rate(stepper.ce.schedule.constant)
        self._found = {tuple(blocks.canonical(stepper.start)[0].tolist()): 0}
        self._rounded: dict[int, tuple[list[int], list[Fraction]]] = {}
        self._moves: list[tuple[Indices, Indices, Array]] = []
        self._count, self._bits = 0, 0
        smaller = say("a coarser {}", Remedy("grid", "grid")) if rounding else say("a smaller elite")
        if stepper.domain.exact:
            smaller = say("{}, {}", IN_FLOATS, smaller)
        advice = say("Use {} or {}.", smaller, SIMULATE)
        self._budget = Budget("the chain of densities", most_seconds(stepper.domain), advice)

    def search(self) -> Explored:
        # With a margin and no grid, every density has as many moves as the start. Otherwise the others may have fewer.
        fewer = 1 if self.stepper.ce.margin and not self._rounding else 2
        done = 0
        with progress("Exploring densities") as advance:
            while done < len(self._found):
                frontier = np.array(list(self._found)[done:])
                self._budget.spend(self.stepper.seconds(frontier, moving=True))
                self._bits = max(self._bits, self.stepper.bits(frontier))
                self._require_room(self._count + len(frontier) * self._count // max(done, 1) // fewer)
                for part in self.stepper.batches(frontier, moving=True):
                    self._expand(frontier[part], done + part.start)
                    advance(len(frontier[part]))
                done += len(frontier)
        matrix, ends = self._assemble()
        return Explored(matrix, self.stepper.rows, np.array(list(self._found)), ends, self._blocks)

    def _expand(self, densities: Indices, first: int) -> None:
        draws = self.stepper.draws(densities)
        for column, chances in enumerate(self.stepper.ends(draws), -2):
            ending = np.flatnonzero(chances.positive())
            self._moves.append((first + ending, np.full(len(ending), column), (chances * draws.unit)[ending]))
        froms, tos, units = self._merged(*self.stepper.moves(densities, draws, self._rate))
        branches = len(self.stepper.ce.alphabet) ** tos.shape[1] if self._rounding else 1
        size = max(1, _ROUNDED_AT_ONCE // branches)
        for start in range(0, len(froms), size):
            part = slice(start, start + size)
            sources, targets, chances = froms[part], tos[part], units[part] * draws.unit[froms[part]]
            for position in range(targets.shape[1] if self._rounding else 0):
                sources, targets, chances = self._round(sources, targets, chances, position)
            if self._rounding:
                sources, targets, chances = self._merged(sources, targets, chances)
            distinct, groups = distinct_rows(targets)
            columns = [self._found.setdefault(key, len(self._found)) for key in map(tuple, distinct.tolist())]
            self._moves.append((first + sources, np.array(columns)[groups], chances))
            self._count += len(sources)
            self._require_room(self._count)

    def _merged(self, sources: Indices, targets: Indices, chances: Array) -> tuple[Indices, Indices, Array]:
        """The moves with those added up whose targets differ only in order."""
        if self._blocks.trivial:
            return sources, targets, chances
        moves, groups = distinct_rows(np.column_stack([sources, self._blocks.canonical(targets)]))
        return moves[:, 0], moves[:, 1:], chances.sum_by(groups, len(moves))

    def _round(
        self, sources: Indices, targets: Indices, chances: Array, position: int
    ) -> tuple[Indices, Indices, Array]:
        """Split each move by the ways in which its row at `position` is rounded."""
        numbers, groups = np.unique(targets[:, position], return_inverse=True)
        ways = [self._ways(number) for number in numbers.tolist()]
        lengths = np.array([len(rows) for rows, _ in ways])
        self._require_room(self._count + int(lengths[groups].sum()))
        stops = np.cumsum(lengths)
        move, way = ranges((stops - lengths)[groups], stops[groups])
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
        require_within_limits(what, advice, len(self._found), moves)
        require_memory(moves * (BYTES_PER_MOVE + self._bits // 2), what, advice)
