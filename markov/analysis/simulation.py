"""A random path. Probabilities are rounded to floats, so a move rarer than about 1e-16 is in effect never drawn."""

from bisect import bisect_right
from functools import cache

import numpy as np

from markov.domains import Array, Wide
from markov.elimination.storage import Matrix, Sparse
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track

_CHUNK = 100_000


def path(P: Matrix, start: Array, steps: int, seed: int) -> list[int]:
    """The positions X_0, ..., X_steps, with X_0 drawn from `start`."""
    require_memory(64 * steps, f"a path of {steps:,} steps")
    everywhere = np.arange(P.shape[0])

    @cache
    def choices(x: int) -> tuple[memoryview, memoryview]:
        if not isinstance(P, Sparse):
            return _thresholds(everywhere, P[x])
        row = slice(P.indptr[x], P.indptr[x + 1])
        return _thresholds(P.indices[row], P.data[row])

    random = np.random.default_rng(seed)
    targets, thresholds = _thresholds(everywhere, start)
    positions = [targets[bisect_right(thresholds, random.random())]]
    for done in track(range(0, steps, _CHUNK), "Simulating"):
        for draw in random.random(min(_CHUNK, steps - done)).tolist():
            targets, thresholds = choices(positions[-1])
            positions.append(targets[bisect_right(thresholds, draw)])
    return positions


def _thresholds(targets: Indices, probabilities: Array) -> tuple[memoryview, memoryview]:
    """The possible targets, and the points that cut [0, 1) into their shares. Memory views index faster than arrays."""
    weights = Wide.of(probabilities).to_floats()
    sums = np.cumsum(weights[weights > 0])
    return targets[weights > 0].data, (sums[:-1] / sums[-1]).data
