"""The populations of a GA, and their numbering.

A genotype is numbered by its bits, read in binary. A population is a multiset of M genotypes, written as the sorted
row of its members; populations are numbered in the lexicographic order of those rows. A run is a genotype together
with the stretch of that row which it fills.
"""

import math
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.ga.size import multiset_count, require_ordered_fit
from trees.common.arrays import Indices
from trees.common.states import State, States


class Multisets:
    """The multisets of `size` things of `kinds` kinds.

    `kind[x]` lists the distinct kinds in x, rising, and `count[x]` how often each occurs; both are padded with zeros.
    """

    def __init__(self, kinds: int, size: int) -> None:
        self.kinds, self.size = kinds, size
        self.members: Indices = np.fromiter(
            (member for row in combinations_with_replacement(range(kinds), size) for member in row), dtype=np.int16
        ).reshape(multiset_count(kinds, size), size)
        self.kind, self.count = runs(self.members, min(kinds, size))
        # A row's number is n - 1 less the rows after it: those that first differ from it at some place, upwards.
        later = [[multiset_count(kinds - 1 - g, size - place) for g in range(kinds)] for place in range(size)]
        self._later = np.array(later, dtype=np.int64).reshape(size, kinds)
        self._later_before = np.vstack([np.zeros(kinds, dtype=np.int64), self._later.cumsum(axis=0)])

    def __len__(self) -> int:
        return len(self.members)

    def number(self, members: Indices) -> Indices:
        """The number of each row of `members`, which need not be sorted."""
        later: Indices = self._later[np.arange(self.size), np.sort(members, axis=-1)].sum(axis=-1)
        return len(self) - 1 - later

    def later(self, kind: Indices, start: Indices, stop: Indices) -> Indices:
        """What a run adds to the count of later multisets. Over a multiset's runs this sums to n - 1 - its number."""
        return np.asarray(self._later_before[stop, kind] - self._later_before[start, kind])

    @cached_property
    def orderings(self) -> NDArray[Any]:
        """The number of sequences that make each multiset, as Python integers."""
        factorials = np.array([math.factorial(k) for k in range(self.size + 1)], dtype=object)
        return np.asarray(factorials[-1] // factorials[self.count].prod(axis=1))


def runs(rows: Indices, width: int) -> tuple[Indices, Indices]:
    """The distinct values of each sorted row and how often each occurs, padded with zeros to `width` columns."""
    run = np.cumsum(np.diff(rows, axis=1, prepend=rows[:, :1]) != 0, axis=1)
    cell = np.arange(len(rows))[:, None] * width + run
    values = np.zeros(len(rows) * width, dtype=np.int64)
    values[cell] = rows
    shape = len(rows), width
    return values.reshape(shape), np.bincount(cell.ravel(), minlength=len(values)).reshape(shape)


class SortedStates(States):
    """Populations as sorted tuples. A key may list its individuals in any order."""

    def position(self, state: State) -> int:
        return super().position(_in_order(state))

    def __contains__(self, state: object) -> bool:
        return super().__contains__(_in_order(state))


def _in_order(state: State) -> State:
    return tuple(sorted(state, key=str)) if isinstance(state, tuple | list) else state


class Populations(Multisets):
    """The populations of `size` strings of `length` bits."""

    def __init__(self, length: int, size: int) -> None:
        super().__init__(2**length, size)
        self.length = length
        self.genotypes = genotypes(length)
        self.is_uniform = self.count[:, 0] == size
        self.uniform: Indices = np.flatnonzero(self.is_uniform)

    @cached_property
    def states(self) -> States:
        """The names of the multisets."""
        return SortedStates(combinations_with_replacement(self.genotypes, self.size))

    @cached_property
    def ordered_states(self) -> States:
        """The names of the sequences, I^M."""
        require_ordered_fit(self.length, self.size)
        return States(product(self.genotypes, repeat=self.size))

    @cached_property
    def multiset_of(self) -> Indices:
        """The number of the multiset that each sequence makes."""
        require_ordered_fit(self.length, self.size)
        sequences = np.indices((self.kinds,) * self.size, dtype=np.int16).reshape(self.size, -1).T
        return self.number(sequences)


def genotypes(length: int) -> tuple[str, ...]:
    """The strings of `length` bits, in the order of their numbers."""
    return tuple(map("".join, product("01", repeat=length)))


populations = lru_cache(maxsize=8)(Populations)
