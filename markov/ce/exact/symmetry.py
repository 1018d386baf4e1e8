"""Which loci a model cannot tell apart, and which it does not select.

Two positions are *interchangeable* if swapping their symbols changes no cost. That is an equivalence, whose classes are
the *blocks*. If the symbols are drawn independently and the update treats all positions alike, a step commutes with
every permutation within the blocks. The densities up to such permutations then form a Markov chain, from any start.
A feasibility rules this out, since it is applied from left to right.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markov.combinatorics import multiset_count
from markov.domains import Array
from markov.problems import BitProblem, Problem
from trees.common.containers.arrays import Indices


@dataclass(frozen=True)
class Blocks:
    """A partition of the positions. `names[i]` is the number of the block of position i, in order of appearance.

    >>> Blocks.of("aba").canonical(np.array([[7, 5, 3]])).tolist()
    [[3, 5, 7]]
    """

    names: tuple[int, ...]

    @classmethod
    def of(cls, marks: Iterable[Hashable]) -> Blocks:
        """Positions with equal marks form a block."""
        numbers: dict[Hashable, int] = {}
        return cls(tuple(numbers.setdefault(mark, len(numbers)) for mark in marks))

    def split(self, marks: Iterable[Hashable]) -> Blocks:
        """The finer partition in which the positions of a block also have equal marks."""
        return Blocks.of(zip(self.names, marks, strict=True))

    @cached_property
    def members(self) -> list[Indices]:
        """The positions in each block."""
        order = np.argsort(self.names, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.names))[:-1])

    @property
    def trivial(self) -> bool:
        """Whether no two positions share a block."""
        return len(self.members) == len(self.names)

    def count(self, values: Sequence[int]) -> int:
        """How many states there are up to order, if position i takes `values[i]` values."""
        return math.prod(multiset_count(values[block[0]], len(block)) for block in self.members)

    def canonical(self, states: Indices) -> Indices:
        """Each row with its entries sorted within the blocks."""
        ordered = states.copy()
        for block in self.members:
            ordered[:, block] = np.sort(states[:, block], axis=1)
        return ordered

    def averaged(self, values: Array) -> Array:
        """`values[i]` replaced by its mean over the block of position i."""
        means = values.safe().copy()
        for block in self.members:
            means[block] = (values[block].sum(0) / len(block))[np.newaxis]
        return means


class Loci:
    """The positions of a problem without a feasibility. With `by_cost`, costs that only tie are not equal."""

    def __init__(self, problem: Problem, by_cost: bool = False) -> None:
        self._problem, self._by_cost = problem, by_cost

    @cached_property
    def _table(self) -> Indices:
        """The level of each solution, with an axis for each position."""
        space = self._problem.space
        ranks = space.ranks
        if self._by_cost:
            rising = {cost: rank for rank, cost in enumerate(sorted(set(space.costs)))}
            ranks = np.array([rising[cost] for cost in space.costs])
        return ranks.reshape((len(self._problem.alphabet),) * self._problem.length)

    @cached_property
    def _declared(self) -> Indices | None:
        """The level of each number of ones, if the problem says that nothing else counts."""
        scores = self._problem.scores_by_ones() if isinstance(self._problem, BitProblem) else None
        return None if scores is None else np.unique(-scores, return_inverse=True)[1]

    @cached_property
    def blocks(self) -> Blocks:
        """The interchangeable positions."""
        if self._declared is not None:
            return Blocks((0,) * self._problem.length)
        table = self._table
        firsts = [
            next(i for i in range(j + 1) if np.array_equal(table, table.swapaxes(i, j))) for j in range(table.ndim)
        ]
        return Blocks.of(firsts)

    @cached_property
    def levels_by_ones(self) -> Indices | None:
        """The level of a string with 0..L ones, the optimal level being 0; or None if more than their number counts."""
        if self._declared is not None:
            return self._declared
        length = self._problem.length
        if len(self._problem.alphabet) != 2 or len(self.blocks.members) > 1:
            return None
        return np.asarray(self._table.ravel()[2 ** np.arange(length + 1) - 1])

    def automaton(self) -> tuple[list[Indices], Indices]:
        """An automaton that reads a string of bits, and the level of each of its last states.

        `follow[i][state, bit]` is its state after position i. It begins in state 0.
        """
        length, by_ones = self._problem.length, self.levels_by_ones
        if by_ones is not None:
            return [np.arange(i + 1)[:, None] + np.arange(2) for i in range(length)], by_ones
        return [np.arange(2 ** (i + 1)).reshape(-1, 2) for i in range(length)], self._table.ravel()

    def is_neutral(self, position: int) -> bool:
        """Whether the symbol at this position never changes the cost."""
        if self._declared is not None:
            return not self._declared.any()
        return bool((self._table == self._table.take([0], axis=position)).all())
