"""The numbering of multisets, which is how the populations of every algorithm are listed.

A multiset is written as the sorted row of its members, and multisets are numbered in the lexicographic order of those
rows. A run is a member together with the stretch of that row which it fills.
"""

import math
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from markov.combinatorics import multiset_count
from trees.common.containers.arrays import Indices, Objects
from trees.common.showing.states import State, States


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
        self._later_before = later_sums(kinds, size)
        self._later = np.diff(self._later_before, axis=0)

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
    def orderings(self) -> Objects:
        """The number of sequences that make each multiset, as Python integers."""
        factorials = np.array([math.factorial(k) for k in range(self.size + 1)], dtype=object)
        return np.asarray(factorials[-1] // factorials[self.count].prod(axis=1))


def later_sums(kinds: int, size: int) -> Indices:
    """table[p, g] counts the rows that first differ upwards from a g at one of the places before p.

    A row's number is n - 1 less the rows after it.
    """
    later = [[multiset_count(kinds - 1 - g, size - place) for g in range(kinds)] for place in range(size)]
    return np.array([[0] * kinds, *later], dtype=np.int64).cumsum(axis=0)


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
