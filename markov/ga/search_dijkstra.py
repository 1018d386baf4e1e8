"""One run of the compiled search: its tables, its arrays and its calls. Importing this module loads numba."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from markov.combinatorics import multiset_count
from markov.ga.moves import Members
from markov.ga.scheme import Scheme
from markov.ga.search_kernels import GOAL, WAITING, Tables, Work, adopt, advance, read, relay
from markov.multisets import later_sums
from trees.kernels.dijkstra import UNSEEN
from trees.kernels.limbs import Longs

_SLICE = 2 * 10**6
"""The edges that a run tries before the threads wait for each other, and Ctrl-C has a chance."""


def make_tables(
    scheme: Scheme, masks: Sequence[int], first_supports: Sequence[int], costs: Longs, guard: int
) -> Tables:
    """What every run reads. `Tables` says what each part is."""
    size, kinds, nodes = scheme.size, 2**scheme.length, first_supports[-1]
    choose = [[math.comb(g, held) for g in range(kinds)] for held in range(min(size, kinds) + 1)]
    # To swap all the other bits in which two parents differ gives the same two children.
    swaps = [sorted({min(mask & differ, ~mask & differ) for mask in masks}) for differ in range(kinds)]
    halves, bits = np.zeros((size, 2), dtype=np.int64), nodes
    if masks:
        for left in range(2, size, 2):
            supports = first_supports[min(size - left, kinds) + 1] - first_supports[0]
            halves[left] = bits - first_supports[0], supports
            bits += multiset_count(kinds, left) * supports
    return Tables(
        length=scheme.length,
        size=size,
        nodes=nodes,
        populations=first_supports[0],
        later=later_sums(kinds, size).astype(np.int64),
        choose=np.array(choose, dtype=np.int64),
        first_support=np.array(first_supports, dtype=np.int64),
        ternary=np.array([int(f"{g:b}", 3) for g in range(kinds)], dtype=np.int64),
        levels=scheme.landscape.levels.astype(np.int64),
        swaps=np.array([swap for each in swaps for swap in each], dtype=np.int64),
        first_swap=np.cumsum([0, *map(len, swaps)], dtype=np.int64),
        halves=halves,
        bits=bits,
        costs=costs,
        guard=guard,
        trial=nodes,
        spare=nodes + 1,
        zero=nodes + 2,
        bounds=nodes + 3,
        limits=nodes + 3 + kinds**2,
    )


class Dijkstra:
    """The search from one source at a time, with bounds of its own. It can be left and taken up again."""

    def __init__(self, tables: Tables, bounds: Longs) -> None:
        nodes, kinds = tables.nodes, len(tables.levels)
        held = min(tables.size, kinds)
        pairs = held * int(np.diff(tables.first_swap).max())
        self._tables, self._source, self._only = tables, -1, -1
        self._work = Work(
            codes=np.zeros((tables.limits + 3**tables.length, bounds.shape[1]), dtype=np.int64),
            heap=np.zeros(nodes, dtype=np.int32),
            place=np.zeros(nodes, dtype=np.int32),
            previous=np.zeros(nodes, dtype=np.int32),
            generations=np.zeros(nodes + 1, dtype=np.int32),
            doubt=np.zeros(1, dtype=np.int32),
            status=np.zeros(3, dtype=np.int64),
            seen=np.zeros(tables.bits // 64 + 1, dtype=np.int64),
            stack=np.zeros(((tables.size // 2 + 1) * pairs + 1, 2 + 2 * held), dtype=np.int64),
            pairs=np.zeros((pairs, 4), dtype=np.int64),
            brood=np.zeros(kinds, dtype=np.int64),
            kind=np.zeros(held, dtype=np.int64),
            copies=np.zeros(held, dtype=np.int64),
            unpaired=np.zeros(held, dtype=np.int64),
            children=np.zeros(held, dtype=np.int64),
        )
        self.bounds = self._work.codes[tables.bounds : tables.limits]
        self.bounds[:] = bounds
        self.nbytes = sum(array.nbytes for array in self._work)

    @property
    def is_running(self) -> bool:
        return bool(self._work.status[WAITING])

    @property
    def in_doubt(self) -> bool:
        """Whether two codes were too close to order, which makes everything that was found worthless."""
        return bool(self._work.doubt[0])

    def start(self, source: int, only: int = -1) -> None:
        """Begin at a uniform population, to lower all its bounds or to find a path to the `only` target.

        That path ends at the target's support, so that its last generation is counted like the others.
        """
        work, start = self._work, self._tables.later[-1, source]
        self._source, self._only = source, only
        work.place[:], work.seen[:] = UNSEEN, 0
        work.codes[start] = work.generations[start] = work.place[start] = 0
        work.heap[0] = work.previous[start] = start
        work.status[[WAITING, GOAL]] = 1, -1 if only < 0 else self._tables.first_support[1] + only

    def advance(self) -> int:
        """Go on for a slice, and return the number of edges that were tried."""
        return advance(self._tables, self._work, self._source, self._only, _SLICE)

    def share_with(self, searches: Sequence[Dijkstra]) -> None:
        """Lower the bounds of all the searches by what this one has found."""
        relay(self._tables, self._work, self._source)
        for other in searches:
            if other is not self:
                adopt(self._tables, other._work, self.bounds)

    def close(self) -> None:
        """Lower each bound to that of the cheapest chain of bounds."""
        for via in range(len(self._tables.levels)):
            relay(self._tables, self._work, via)

    def nodes_to_goal(self) -> Iterator[tuple[bool, Members]]:
        """Each node on the path that was found: whether it is a support, and its members."""
        work, nodes = self._work, [int(self._work.status[GOAL])]
        while work.previous[nodes[-1]] != nodes[-1]:
            nodes.append(int(work.previous[nodes[-1]]))
        for node in reversed(nodes):
            held, is_support = read(self._tables, work, node), node >= self._tables.populations
            yield is_support, tuple(np.repeat(work.kind[:held], 1 if is_support else work.copies[:held]).tolist())
