"""Compiled products of `Wide` matrices. The loops have no branches, so that the compiler vectorises them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import types

from markov.domains.wide import ZERO_EXPONENT, Wide
from markov.elimination.kernel_tools import normalised, power_of_two
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import helper, kernel
from trees.common.machine.threads import CORES, threaded_map

DEPTH, WIDTH = 64, 256
"""The tile of B that stays in the cache."""

NEGLIGIBLE = 80
"""Terms this many binary places below a sum are left out of it."""

_SHARED_WORK = 2**21  # Fewer multiplications than this do not pay for starting threads.
_TASK_WORK = 2**29


@helper
def _add_rows(
    sums: Floats, units: Indices, top: Indices, weights: Floats, picks: Indices, count: int, Bm: Floats, Be: Indices
) -> None:
    """Add weighted rows of B to sums * 2**units, four at a time. `picks` holds (row, exponent of its weight)."""
    for j in range(len(sums)):
        top[j] = units[j]
    for t in range(0, count, 4):
        p, q, r, s = Be[picks[t, 0]], Be[picks[t + 1, 0]], Be[picks[t + 2, 0]], Be[picks[t + 3, 0]]
        ep, eq, er, es = picks[t, 1], picks[t + 1, 1], picks[t + 2, 1], picks[t + 3, 1]
        for j in range(len(sums)):
            top[j] = max(top[j], max(max(p[j] + ep, q[j] + eq), max(r[j] + er, s[j] + es)))
    for j in range(len(sums)):
        sums[j] *= power_of_two(units[j] - top[j])
        units[j] = top[j]
    for t in range(0, count, 2):
        p, q, mp, mq = Be[picks[t, 0]], Be[picks[t + 1, 0]], Bm[picks[t, 0]], Bm[picks[t + 1, 0]]
        ep, eq, wp, wq = picks[t, 1], picks[t + 1, 1], weights[t], weights[t + 1]
        for j in range(len(sums)):
            first = wp * mp[j] * power_of_two(p[j] + ep - top[j])
            sums[j] += first + wq * mq[j] * power_of_two(q[j] + eq - top[j])


@kernel
def _accumulate(Cm: Floats, Ce: Indices, Am: Floats, Ae: Indices, Bm: Floats, Be: Indices) -> None:
    """C += A @ B, for at most `WIDTH` columns."""
    height, width = Cm.shape
    sums, units, top = np.empty((height, width)), np.empty((height, width), np.int64), np.empty(width, np.int64)
    tile_m, tile_e, peaks = np.empty((DEPTH, width)), np.empty((DEPTH, width), np.int64), np.empty(DEPTH, np.int64)
    weights, picks = np.empty(DEPTH), np.empty((DEPTH, 2), np.int64)
    for i in range(height):
        for j in range(width):
            sums[i, j], units[i, j] = Cm[i, j], Ce[i, j]
    for start in range(0, len(Bm), DEPTH):
        depth = min(DEPTH, len(Bm) - start)
        for k in range(depth):
            peak = ZERO_EXPONENT
            for j in range(width):
                tile_m[k, j], tile_e[k, j] = Bm[start + k, j], Be[start + k, j]
                peak = max(peak, tile_e[k, j])
            peaks[k] = peak
        for i in range(height):
            count = _pick(Am[i, start:], Ae[i, start:], peaks[:depth], units[i], weights, picks)
            if count:
                _add_rows(sums[i], units[i], top, weights, picks, count, tile_m, tile_e)
    for i in range(height):
        for j in range(width):
            Cm[i, j], Ce[i, j] = normalised(sums[i, j], units[i, j])


@helper
def _pick(
    mantissas: Floats, exponents: Indices, peaks: Indices, units: Indices, weights: Floats, picks: Indices
) -> int:
    """List the rows of a tile that can change a sum, filled up with zero weights to a multiple of four."""
    least = units[0]
    for j in range(len(units)):
        least = min(least, units[j])
    least = max(least - NEGLIGIBLE, ZERO_EXPONENT // 2)
    count = 0
    for k in range(len(peaks)):
        weights[count], picks[count, 0], picks[count, 1] = mantissas[k], k, exponents[k]
        count += exponents[k] + peaks[k] > least
    while count % 4:
        weights[count], picks[count, 0], picks[count, 1] = 0.0, 0, ZERO_EXPONENT
        count += 1
    return count


@cache
def _for_any_strides() -> Callable[..., None]:
    """`_accumulate` compiled once, where numba would compile it anew for each mix of views and read-only arrays."""
    changed = [types.Array(kind, 2, "A") for kind in (types.float64, types.int64)]
    read = [array.copy(readonly=True) for array in changed * 2]
    compiled: Callable[..., None] = _accumulate.compile((*changed, *read))  # type: ignore[attr-defined]
    return compiled


def accumulate(C: Wide, A: Wide, B: Wide) -> None:
    """C += A @ B on all cores, in tasks short enough for Ctrl-C."""
    compiled = _for_any_strides()
    (height, width), depth = C.shape, len(B)
    cores = CORES if height * width * depth > _SHARED_WORK else 1
    step = max(1, min(-(-height // cores), WIDTH, _TASK_WORK // (WIDTH * depth + 1)))

    def run(corner: tuple[int, int]) -> None:
        rows, columns = slice(corner[0], corner[0] + step), slice(corner[1], corner[1] + WIDTH)
        parts = A.mantissa[rows], A.exponent[rows], B.mantissa[:, columns], B.exponent[:, columns]
        compiled(C.mantissa[rows, columns], C.exponent[rows, columns], *parts)

    corners = [(i, j) for j in range(0, width, WIDTH) for i in range(0, height, step)]
    with threaded_map(cores) as each:
        list(each(run, corners))
