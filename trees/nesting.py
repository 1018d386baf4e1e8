"""Nested sets of states, in space that grows with their number and not with their sizes.

Sets are numbered with the single states first and every set before its parent. The states are lined up so that each
set is a stretch of the line.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from trees.common.containers.arrays import Indices


class Nesting:
    """The sets with these `parents` (-1 for none), over `size` states."""

    def __init__(self, parents: Indices, size: int) -> None:
        self._start, self._stop = map(np.array, spans(parents.tolist(), size))
        self._line = np.argsort(self._start[:size])
        self._line.flags.writeable = False
        # One more set, above all others, stands in for the parent -1.
        self._parents = np.where(parents < 0, len(parents), parents)

    def members(self, number: int) -> Indices:
        """The positions of the states in a set."""
        return self._line[self._start[number] : self._stop[number]]

    def meeting(self, first: Indices, second: Indices) -> Indices:
        """The smallest set that holds both of two different states: the largest with a seam between them."""
        low, high = np.sort([self._start[first], self._start[second]], axis=0)
        level = np.frexp(high - low)[1] - 1
        sets: Indices = np.maximum(self._seams[level, low], self._seams[level, high - (1 << level)])
        return sets

    def child_holding(self, parents: Indices, positions: Indices) -> Indices:
        """The child of each parent that holds the state at the matching position."""
        keys, order = self._children
        wanted = parents.astype(np.int64) * len(self._line) + self._start[positions]
        children: Indices = order[np.searchsorted(keys, wanted, side="right") - 1]
        return children

    @cached_property
    def _children(self) -> tuple[Indices, Indices]:
        """A key for each set, rising by its parent and then by its start, and the sets in that order."""
        keys = self._parents * len(self._line) + self._start
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def _seams(self) -> Indices:
        """Row k holds the largest of 2^k successive seams. Seam i is the smallest set with the places i and i + 1."""
        size = len(self._line)
        seams = np.zeros((size.bit_length(), size), dtype=np.int32)
        np.maximum.at(seams[0], self._stop - 1, self._parents.astype(np.int32))
        for level in range(1, len(seams)):
            reach = 1 << (level - 1)
            seams[level, :-reach] = np.maximum(seams[level - 1, :-reach], seams[level - 1, reach:])
        return seams


def spans(parent: Sequence[int], size: int) -> tuple[list[int], list[int]]:
    """Line the states up so that each set is a stretch of the line: where each set starts, and where it stops."""
    length = [1] * size + [0] * (len(parent) - size + 1)
    for number, above in enumerate(parent):
        length[above] += length[number]
    stop, unfilled = [0] * len(parent), length.copy()
    for number in reversed(range(len(parent))):
        stop[number] = unfilled[number] = unfilled[parent[number]]
        unfilled[parent[number]] -= length[number]
    return [end - count for end, count in zip(stop, length, strict=False)], stop


def grouped(groups: Indices, count: int) -> Callable[[int], Indices]:
    """A function that gives the places where `groups` has a value, from -1 to count - 1."""
    order = np.argsort(groups, kind="stable")
    bounds = np.searchsorted(groups[order], np.arange(-1, count + 1))
    return partial(_group, order, bounds)


def _group(order: Indices, bounds: Indices, group: int) -> Indices:
    return order[bounds[group + 1] : bounds[group + 2]]
