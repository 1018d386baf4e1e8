"""A sparse stage times a few dense columns, in wide floats. The general `product` is its oracle in the tests."""

import numpy as np

from markov.domains.wide import ZERO_EXPONENT, Wide
from markov.elimination.kernel_tools import normalised, power_of_two
from markov.elimination.storage import Sparse
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import kernel

_RUN = 64
"""Terms are added in runs of this many, so that rounding errors do not pile up along a long row."""


def stage_times(stage: Sparse, columns: Wide) -> Wide:
    """stage @ columns."""
    data, shape = Wide.of(stage.data), (stage.shape[0], columns.shape[1])
    result = Wide(np.empty(shape), np.empty(shape, dtype=np.int64))
    right = np.ascontiguousarray(columns.mantissa), np.ascontiguousarray(columns.exponent)
    rows = np.asarray(stage.indptr, np.int64), np.asarray(stage.indices, np.int32)
    _multiply(*rows, data.mantissa, data.exponent, *right, result.mantissa, result.exponent)
    return result


@kernel
def _multiply(
    indptr: Indices, indices: Indices, Am: Floats, Ae: Indices, Bm: Floats, Be: Indices, Cm: Floats, Ce: Indices
) -> None:
    width = Bm.shape[1]
    top, run, sums = np.empty(width, np.int64), np.empty(width), np.empty(width)
    for row in range(len(indptr) - 1):
        top[:], sums[:] = 2 * ZERO_EXPONENT, 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            exponents, shift = Be[indices[entry]], Ae[entry]
            for c in range(width):
                top[c] = max(top[c], exponents[c] + shift)
        for start in range(indptr[row], indptr[row + 1], _RUN):
            run[:] = 0.0
            for entry in range(start, min(start + _RUN, indptr[row + 1])):
                mantissas, exponents, factor, shift = Bm[indices[entry]], Be[indices[entry]], Am[entry], Ae[entry]
                for c in range(width):
                    run[c] += factor * mantissas[c] * power_of_two(max(exponents[c] + shift - top[c], -200))
            for c in range(width):
                sums[c] += run[c]
        for c in range(width):
            Cm[row, c], Ce[row, c] = normalised(sums[c], top[c])
