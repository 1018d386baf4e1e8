"""Cheapest paths for each number of counted steps, by correcting labels in sweeps: see `trees.tradeoffs`.

Row k*n + x of `distance` is the least cost known of reaching x with a count of at most k. Its last row is spare.
"""

import numpy as np
from numpy.typing import NDArray

from trees.common.machine.jit import kernel
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare

UNSEEN, WAITING, IMPROVED, INHERITED = range(4)


@kernel
def inherit(n: int, level: int, guard: int, distance: Longs, status: NDArray[np.int8]) -> bool:
    """Keep the costs of the level below wherever they are no dearer. False if two were too close to order."""
    for row in range(level * n, (level + 1) * n):
        if status[row - n] != UNSEEN:
            order = 1 if status[row] == UNSEEN else compare(distance, row, row - n, guard)
            if order == DOUBT:
                return False
            if order >= 0:
                status[row] = INHERITED
                for limb in range(distance.shape[1]):
                    distance[row, limb] = distance[row - n, limb]
    return True


@kernel
def sweep(
    indptr: Longs,
    indices: Ints,
    labels: Ints,
    counts: Longs,
    costs: Longs,
    level: int,
    guard: int,
    distance: Longs,
    status: NDArray[np.int8],
) -> bool:
    """Follow the edges out of each waiting state of a level. False if two costs were too close to order."""
    n, spare = len(indptr) - 1, len(status)
    for state in range(n):
        row = level * n + state
        if status[row] != WAITING:
            continue
        status[row] = IMPROVED
        for edge in range(indptr[state], indptr[state + 1]):
            target = (level + counts[labels[edge]]) * n + indices[edge]
            if target >= spare:
                continue
            add(distance, spare, row, 1, costs, labels[edge])
            order = -1 if status[target] == UNSEEN else compare(distance, spare, target, guard)
            if order == DOUBT:
                return False
            if order < 0:
                status[target] = WAITING
                add(distance, target, row, 1, costs, labels[edge])
    return True
