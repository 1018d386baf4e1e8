"""What depends only on which moves are possible.

States *communicate* if each can reach the other. A communicating *class* is *closed* if no move leaves it; its states
are then *recurrent*, and all others *transient*. The *period* of a class is the greatest common divisor of the lengths
of its cycles.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from markov.elimination.storage import Matrix, Sparse
from trees.common.containers.arrays import Indices, Mask
from trees.paths import fewest_steps, reached, strong_components

_BATCH = 64


class Structure:
    """The graph of a matrix. Each part is worked out when it is first needed."""

    def __init__(self, matrix: Matrix) -> None:
        self.size = matrix.shape[0]
        self._matrix = matrix

    @cached_property
    def _dense(self) -> NDArray[np.float64 | np.bool_] | None:
        """A dense array with the same zeros."""
        return None if isinstance(self._matrix, Sparse) else self._matrix.pattern()

    @cached_property
    def edges(self) -> tuple[Indices, Indices]:
        """The source and the target of every move, row by row."""
        if isinstance(self._matrix, Sparse):
            return self._matrix.rows(), self._matrix.indices
        rows, columns = np.nonzero(self._matrix.positive())
        return rows, columns

    def nothing(self) -> Mask:
        """The empty set."""
        return np.zeros(self.size, dtype=bool)

    def mask(self, positions: Indices) -> Mask:
        """True at `positions`."""
        marked = self.nothing()
        marked[positions] = True
        return marked

    def reaching(self, goal: Mask, avoiding: Mask | None = None) -> Mask:
        """The states from which some path enters `goal` without touching `avoiding` before."""
        return self._spread(goal, avoiding, backwards=True)

    def reached(self, start: Mask, avoiding: Mask | None = None) -> Mask:
        """The states to which some path leads from `start` without entering `avoiding`."""
        return self._spread(start, avoiding, backwards=False)

    def _spread(self, seeds: Mask, avoiding: Mask | None, backwards: bool) -> Mask:
        free = ~seeds if avoiding is None else ~(seeds | avoiding)
        if not (seeds.any() and free.any()):
            return seeds.copy()
        if self._dense is not None:
            return _spread_dense(self._dense.T if backwards else self._dense, seeds, free)
        sources, targets = self.edges[::-1] if backwards else self.edges
        kept = free[targets]
        return reached(sources[kept], targets[kept], seeds)

    @cached_property
    def component(self) -> Indices:
        """The number of each state's class. Classes are numbered in the order of their first states."""
        first = self.mask(np.array([0]))
        if self._dense is not None and self.reached(first).all() and self.reaching(first).all():
            return np.zeros(self.size, dtype=np.int64)
        labels = strong_components(*self.edges, self.size)
        firsts = np.unique(labels, return_index=True)[1]
        return np.asarray(np.argsort(np.argsort(firsts))[labels])

    @cached_property
    def closed(self) -> Mask:
        """For each class, whether it is closed."""
        closed = np.ones(self.component.max() + 1, dtype=bool)
        if len(closed) > 1:
            sources, targets = (self.component[ends] for ends in self.edges)
            closed[sources[sources != targets]] = False
        return closed

    @property
    def recurrent(self) -> Mask:
        """For each state, whether its class is closed."""
        return self.closed[self.component]

    @cached_property
    def classes(self) -> list[Indices]:
        """The positions in each class."""
        order = np.argsort(self.component, kind="stable")
        ends = np.cumsum(np.bincount(self.component)).tolist()
        return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def closed_classes(self) -> list[Indices]:
        """The positions in each closed class."""
        return [members for members, closed in zip(self.classes, self.closed.tolist(), strict=True) if closed]

    @cached_property
    def roots(self) -> Indices:
        """The first state of each closed class."""
        return np.asarray(np.unique(self.component, return_index=True)[1][self.closed])

    @cached_property
    def depths(self) -> Indices:
        """The fewest moves to each recurrent state from the root of its class; 0 for transient states."""
        return np.nan_to_num(fewest_steps(*self.edges, self.mask(self.roots)), posinf=0).astype(np.int64)

    @cached_property
    def periods(self) -> list[int]:
        """The period of each closed class: the gcd over its moves (x, y) of depth(x) + 1 - depth(y)."""
        if self._dense is not None and self._dense[self.roots, self.roots].all():
            return [1] * len(self.roots)
        sources, targets = (ends[self.recurrent[self.edges[0]]] for ends in self.edges)
        periods = np.zeros(len(self.closed), dtype=np.int64)
        np.gcd.at(periods, self.component[sources], self.depths[sources] + 1 - self.depths[targets])
        return list(map(int, periods[self.closed]))


def _spread_dense(pattern: NDArray[np.float64 | np.bool_], seeds: Mask, free: Mask) -> Mask:
    """A search that reads only the columns not yet seen, so that a matrix with few zeros costs a few rows."""
    seen, waiting, unseen = seeds.copy(), np.flatnonzero(seeds), np.flatnonzero(free)
    while len(waiting) and len(unseen):
        hit = pattern[np.ix_(waiting[:_BATCH], unseen)].any(axis=0)
        seen[unseen[hit]] = True
        waiting, unseen = np.concatenate([waiting[_BATCH:], unseen[hit]]), unseen[~hit]
    return seen
