"""A random path. Probabilities are rounded to floats, so a move rarer than about 1e-16 is in effect never drawn."""

from bisect import bisect_right
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

from markov.analysis import derived
from markov.domains import Array, Wide
from markov.elimination.storage import Matrix, Sparse, row_sums, widened
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track

MOST_JUMPS = 5_000_000

_CHUNK = 100_000
_CHUNK_OF_JUMPS = 1000


def path(P: Matrix, start: Array, steps: int, seed: int) -> list[int]:
    """The positions X_0, ..., X_steps, with X_0 drawn from `start`."""
    require_memory(64 * steps, f"a path of {steps:,} steps")
    choices, random = _choices(P), np.random.default_rng(seed)
    positions = [_first(start, random.random())]
    for done in track(range(0, steps, _CHUNK), "Simulating"):
        for draw in random.random(min(_CHUNK, steps - done)).tolist():
            targets, thresholds = choices(positions[-1])
            positions.append(targets[bisect_right(thresholds, draw)])
    return positions


def timed_path(rates: Matrix, start: Array, end: Fraction, seed: int) -> list[tuple[float, int]]:
    """Each position that is entered up to the time `end`, after the time of its entry."""
    if end and not 1e-300 < end < 1e300:
        raise InputError("the times of a path are floats, so it must end between 1e-300 and 1e300: rescale the rates")
    choices, random = _choices(derived.jumps(rates)), np.random.default_rng(seed)
    totals, last = Wide.of(row_sums(widened(rates))).to_floats().tolist(), float(end)
    visits = [(0.0, _first(start, random.random()))]
    for _ in track(range(0, MOST_JUMPS, _CHUNK_OF_JUMPS), "Simulating"):
        waits, draws = random.exponential(size=_CHUNK_OF_JUMPS).tolist(), random.random(_CHUNK_OF_JUMPS).tolist()
        for wait, draw in zip(waits, draws, strict=True):
            time, x = visits[-1]
            if time == last or wait >= (last - time) * totals[x]:
                return visits
            targets, thresholds = choices(x)
            visits.append((time + wait / totals[x], targets[bisect_right(thresholds, draw)]))
    raise TooLargeError(f"the path has made {MOST_JUMPS:,} jumps by the time {visits[-1][0]:.3g}: ask for less time")


def _first(start: Array, draw: float) -> int:
    targets, thresholds = _thresholds(np.arange(len(start)), start)
    return targets[bisect_right(thresholds, draw)]


def _choices(P: Matrix) -> Callable[[int], tuple[memoryview, memoryview]]:
    everywhere = np.arange(P.shape[0])

    @cache
    def choices(x: int) -> tuple[memoryview, memoryview]:
        if not isinstance(P, Sparse):
            return _thresholds(everywhere, P[x])
        row = slice(P.indptr[x], P.indptr[x + 1])
        return _thresholds(P.indices[row], P.data[row])

    return choices


def _thresholds(targets: Indices, probabilities: Array) -> tuple[memoryview, memoryview]:
    """The possible targets, and the points that cut [0, 1) into their shares. Memory views index faster than arrays."""
    weights = Wide.of(probabilities).to_floats()
    sums = np.cumsum(weights[weights > 0])
    return targets[weights > 0].data, (sums[:-1] / sums[-1]).data
