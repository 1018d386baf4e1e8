"""The index work behind mutation and selection: which entries are not zero, and how each comes about."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import mul

import numpy as np
from scipy.sparse import csr_array

from markov.combinatorics import ranges
from markov.domains import Array
from markov.elimination.storage import Sparse
from markov.ga.populations import Populations
from markov.multisets import Multisets, runs
from trees.common.containers.arrays import Indices, Mask

CHUNK = 2**18
"""How many entries are worked out at a time."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """The compressed rows of an operator on populations."""

    indptr: Indices
    indices: Indices
    columns: int

    @staticmethod
    def of(matrix: Sparse) -> Pattern:
        """That of a matrix."""
        return Pattern(matrix.indptr, matrix.indices, matrix.shape[1])

    def rows(self) -> Indices:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.indptr) - 1, dtype=np.int32), np.diff(self.indptr))

    def filled(self, values: Array) -> Sparse:
        """The operator with these entries."""
        return Sparse(self.indptr, self.indices, values, (len(self.indptr) - 1, self.columns))


@dataclass(frozen=True, eq=False)
class MutationPattern(Pattern):
    """Mutation of the last locus, which then moves to the front; done L times, that mutates each locus in place.

    Individuals that agree on the other loci form a class. A move is a row (size, ones before, ones after) of `moves`
    and says what happens in one class. Entry e makes the moves listed in `recipes[recipe[e]]`.
    """

    recipe: Indices
    recipes: Indices
    moves: Indices

    @property
    def move_flips(self) -> Indices:
        """The fewest bits that each move must flip."""
        return abs(self.moves[:, 1] - self.moves[:, 2])

    @cached_property
    def flips(self) -> Indices:
        """The same for each entry."""
        by_recipe: Indices = self.move_flips[self.recipes].sum(axis=1, dtype=np.int32)
        return by_recipe[self.recipe]

    def of_moves(self, factors: Array) -> Sparse:
        """The operator whose entries are the products of their moves' `factors`."""
        return self.filled(reduce(mul, (factors[column] for column in self.recipes.T))[self.recipe])


@dataclass(frozen=True, eq=False)
class SelectionPattern(Pattern):
    """Entry e of row x draws `draws[draw[e], j]` copies of the j-th distinct genotype of x."""

    draw: Indices
    draws: Indices

    def without(self, barred: Mask) -> SelectionPattern:
        """The entries that draw no genotype j with `barred[x, j]`."""
        if not barred.any():
            return self
        rows = self.rows()
        kept = ~((self.draws > 0)[self.draw] & barred[rows]).any(axis=1)
        indptr = np.searchsorted(rows[kept], np.arange(len(self.indptr)))
        return SelectionPattern(indptr, self.indices[kept], self.columns, self.draw[kept], self.draws)


@lru_cache(maxsize=4)
def mutation_pattern(space: Populations) -> MutationPattern:
    """Built class by class: each partial entry splits into one for each number of ones that the class may get."""
    n, size = len(space), space.size
    stem, class_size = runs(space.members >> 1, min(space.kinds // 2, size))
    stop = class_size.cumsum(axis=1)
    start = stop - class_size
    ones_until = np.hstack([np.zeros((n, 1), dtype=np.int64), (space.members & 1).cumsum(axis=1)])
    ones = np.take_along_axis(ones_until, stop, axis=1) - np.take_along_axis(ones_until, start, axis=1)
    cube = (size + 1,) * 3
    rows, later, recipe = np.arange(n), np.zeros(n, dtype=np.int64), np.zeros(n, dtype=np.int64)
    recipes = np.zeros((1, 0), dtype=np.int64)
    for j in range(stem.shape[1]):
        parent, after = ranges(0, class_size[rows, j] + 1)
        rows = rows[parent]
        zero, first, last = 2 * stem[rows, j], start[rows, j], stop[rows, j]
        later = later[parent] + space.later(zero, first, last - after) + space.later(zero + 1, last - after, last)
        move = np.ravel_multi_index((last - first, ones[rows, j], after), cube)
        distinct, recipe = np.unique(recipe[parent] * (size + 1) ** 3 + move, return_inverse=True)
        earlier, move = np.divmod(distinct, (size + 1) ** 3)
        recipes = np.column_stack([recipes[earlier], move])
    moves, recipes = np.unique(recipes, return_inverse=True)
    rotated = space.number((space.members >> 1) | ((space.members & 1) << (space.length - 1)))
    matrix = csr_array((recipe, rotated[n - 1 - later], np.searchsorted(rows, np.arange(n + 1))), shape=(n, n))
    matrix.sort_indices()
    table = np.column_stack(np.unravel_index(moves, cube))
    return MutationPattern(matrix.indptr, matrix.indices.astype(np.int32), n, matrix.data, recipes, table)


@lru_cache(maxsize=4)
def selection_pattern(space: Populations) -> SelectionPattern:
    """Rows that hold equally many distinct genotypes share their list of draws."""
    n, width = space.kind.shape
    held = np.count_nonzero(space.count, axis=1)
    tables = [_draws(kinds, space.size, width) for kinds in range(1, width + 1)]
    offsets = np.cumsum([0, *map(len, tables)])
    indptr = np.append(0, np.cumsum(np.diff(offsets)[held - 1]))
    indices, draw = np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1], dtype=np.int32)
    for kinds, table in enumerate(tables, start=1):
        rows = np.flatnonzero(held == kinds)
        stop = table.cumsum(axis=1)
        targets = np.full((len(rows), len(table)), n - 1)
        for j in range(kinds):
            by_genotype = space.later(np.arange(space.kinds)[:, None], stop[:, j] - table[:, j], stop[:, j])
            targets -= by_genotype[space.kind[rows, j]]
        entries = indptr[rows, None] + np.arange(len(table))
        indices[entries], draw[entries] = targets, offsets[kinds - 1] + np.arange(len(table))
    return SelectionPattern(indptr, indices, n, draw, np.vstack(tables))


def _draws(kinds: int, size: int, width: int) -> Indices:
    """Every way to share `size` draws among `kinds` genotypes."""
    members = Multisets(kinds, size).members
    return np.column_stack([(members == kind).sum(axis=1) for kind in range(width)])
