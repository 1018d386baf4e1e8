"""Where two matrices differ. Floats are compared relative to their size, so that rare moves count in full."""

from typing import Any

import numpy as np

from markov.arithmetic import differ
from markov.matrix import Sparse, safe, zeros

TOLERANCE = 1e-10
"""Entries given as logarithms of size 1e5 are only this accurate."""


def first_difference(A: Sparse, B: Sparse, tolerance: float) -> tuple[int, int] | None:
    """The row and the column of the first entry that differs."""
    keys = [matrix.rows() * matrix.shape[1] + matrix.indices for matrix in (A, B)]
    both = keys[0] if np.array_equal(keys[0], keys[1]) else np.union1d(keys[0], keys[1])
    sides: list[Any] = [safe(zeros(len(both), A)) for _ in keys]
    for side, own, matrix in zip(sides, keys, (A, B), strict=True):
        side[np.searchsorted(both, own)] = matrix.data
    wrong = both[differ(sides[0], sides[1], tolerance)]
    return divmod(int(wrong[0]), A.shape[1]) if len(wrong) else None
