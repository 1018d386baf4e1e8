"""Dijkstra's algorithm on limbs, with a binary heap that knows where each state stands in it."""

import numpy as np

from trees.common.machine.jit import inner_kernel, kernel
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare

_UNSEEN, _SETTLED = -1, -2


@inner_kernel
def _before(distance: Longs, steps: Ints, first: int, second: int, guard: int, doubt: Ints) -> bool:
    order = compare(distance, first, second, guard)
    doubt[0] |= order == DOUBT
    return bool(order < 0 or (order == 0 and steps[first] < steps[second]))


@kernel
def search(
    indptr: Longs, indices: Ints, labels: Ints, costs: Longs, guard: int, source: int, distance: Longs, previous: Ints
) -> bool:
    """Fill in `distance` (zeros, with a spare last row) and `previous`. False if two codes were too close to order."""
    n = len(previous)
    heap, place = np.zeros(n, dtype=np.int32), np.full(n, _UNSEEN, dtype=np.int32)
    steps, doubt = np.zeros(n + 1, dtype=np.int32), np.zeros(1, dtype=np.int32)
    heap[0] = previous[source] = source
    size = 1
    while size:
        state, size, hole = heap[0], size - 1, 0
        last = heap[size]
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            if child + 1 < size and _before(distance, steps, heap[child + 1], heap[child], guard, doubt):
                child += 1
            if not _before(distance, steps, heap[child], last, guard, doubt):
                break
            heap[hole] = heap[child]
            place[heap[hole]], hole = hole, child
        heap[hole], place[last] = last, hole
        place[state], steps[n] = _SETTLED, steps[state] + 1
        for edge in range(indptr[state], indptr[state + 1]):
            target = indices[edge]
            hole = place[target]
            if hole == _SETTLED:
                continue
            add(distance, n, state, 1, costs, labels[edge])
            if hole == _UNSEEN:
                hole, size = size, size + 1
            elif not _before(distance, steps, n, target, guard, doubt):
                continue
            add(distance, target, state, 1, costs, labels[edge])
            steps[target], previous[target] = steps[n], state
            while hole and _before(distance, steps, target, heap[(hole - 1) // 2], guard, doubt):
                heap[hole] = heap[(hole - 1) // 2]
                place[heap[hole]], hole = hole, (hole - 1) // 2
            heap[hole], place[target] = target, hole
    return not doubt[0]
