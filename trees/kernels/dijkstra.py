"""Dijkstra's algorithm on limbs, with a binary heap that knows where each state stands in it."""

import numpy as np

from trees.common.machine.jit import inner_kernel, kernel
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare

UNSEEN, SETTLED = -1, -2
"""The places of the states that are not in the heap."""


@inner_kernel
def before(distance: Longs, steps: Ints, first: int, second: int, guard: int, doubt: Ints) -> bool:
    """Whether the first state is nearer, or as near in fewer steps."""
    order = compare(distance, first, second, guard)
    doubt[0] |= order == DOUBT
    return bool(order < 0 or (order == 0 and steps[first] < steps[second]))


@inner_kernel
def pop(heap: Ints, place: Ints, size: int, distance: Longs, steps: Ints, guard: int, doubt: Ints) -> int:
    """Settle the nearest state and return it, which leaves `size` in the heap."""
    state, last, hole = heap[0], heap[size], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and before(distance, steps, heap[child + 1], heap[child], guard, doubt):
            child += 1
        if not before(distance, steps, heap[child], last, guard, doubt):
            break
        heap[hole] = heap[child]
        place[heap[hole]], hole = hole, child
    heap[hole], place[last] = last, hole
    place[state] = SETTLED
    return int(state)


@inner_kernel
def rise(heap: Ints, place: Ints, hole: int, state: int, distance: Longs, steps: Ints, guard: int, doubt: Ints) -> None:
    """Put a state whose distance has fallen into the heap, at `hole` or above."""
    while hole and before(distance, steps, state, heap[(hole - 1) // 2], guard, doubt):
        heap[hole] = heap[(hole - 1) // 2]
        place[heap[hole]], hole = hole, (hole - 1) // 2
    heap[hole], place[state] = state, hole


@kernel
def search(
    indptr: Longs, indices: Ints, labels: Ints, costs: Longs, guard: int, source: int, distance: Longs, previous: Ints
) -> bool:
    """Fill in `distance` (zeros, with a spare last row) and `previous`. False if two codes were too close to order."""
    n = len(previous)
    heap, place = np.zeros(n, dtype=np.int32), np.full(n, UNSEEN, dtype=np.int32)
    steps, doubt = np.zeros(n + 1, dtype=np.int32), np.zeros(1, dtype=np.int32)
    heap[0] = previous[source] = source
    size = 1
    while size:
        size -= 1
        state = pop(heap, place, size, distance, steps, guard, doubt)
        steps[n] = steps[state] + 1
        for edge in range(indptr[state], indptr[state + 1]):
            target = indices[edge]
            hole = place[target]
            if hole == SETTLED:
                continue
            add(distance, n, state, 1, costs, labels[edge])
            if hole == UNSEEN:
                hole, size = size, size + 1
            elif not before(distance, steps, n, target, guard, doubt):
                continue
            add(distance, target, state, 1, costs, labels[edge])
            steps[target], previous[target] = steps[n], state
            rise(heap, place, hole, target, distance, steps, guard, doubt)
    return not doubt[0]
