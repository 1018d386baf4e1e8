"""The dense elimination in float64 on BLAS, and the proof that underflow has not bent its answer.

Each row is scaled to a largest entry near 1. An underflow then changes one rate or one right-hand side by at most
2**-1020, and each takes part in fewer than 2k operations. All of them together act as a change of each right-hand side
by less than d = 8 k**2 * 2**-1020 * (1 + max X). That changes X by less than d times the solution for a right-hand side
of ones, so one more substitution bounds the damage. Where the bound is not enough, the factors may still be right entry
by entry, and then only the substitution needs wide exponents.
"""

import numpy as np

from markov.elimination import blas
from markov.elimination import float_kernels as kernels
from markov.elimination.blocks import BlockedTable
from markov.wide import Wide
from trees.common.arrays import Floats


class FloatTable(BlockedTable):
    """Row x holds minus its rates, in units of `2**units[x]`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.table = np.empty((size, size + 1))
        self.units = np.empty(size, dtype=np.int64)

    def load(self, first: int, rows: Wide) -> None:
        """Fill the rows from `first` on."""
        kernels.load_wide(rows.mantissa, rows.exponent, first, self.table, self.units)

    def leaf(self, start: int, stop: int) -> None:
        kernels.leaf(self.table, start, stop)

    def absorb(self, rows: slice, start: int, stop: int) -> None:
        table = self.table
        blas.divide_by_triangle(table[rows, start:stop], table[start:stop, start:stop], upper=True)
        blas.subtract_product(table[rows, stop:], table[rows, start:stop], table[start:stop, stop:])

    def solve(self, B: Wide, left: bool) -> Wide | None:
        """The solution for each row of B, or None if underflow or overflow may have bent an entry."""
        scaled = B if left else Wide(B.mantissa, B.exponent - self.units)
        unit = scaled.exponent.max(axis=1, keepdims=True)
        X = np.ones((len(B) + 1, self.size))
        X[1:] = scaled.to_floats(unit)
        step = max(128, 2**34 // self.size**2)
        for start in range(0, len(X), step):
            for upper in (left, not left):
                blas.divide_by_triangle(X[start : start + step], self.table, upper, transposed=not left)
        wanted = B.mantissa.any(axis=1)
        if not _outweighs_underflow(X[1:][wanted], X[0]):
            return None
        return Wide.scaled(X[1:], unit - self.units if left else unit)

    def widened(self, count: int) -> Wide | None:
        """The table after `count` eliminations, or None if underflow may have bent an entry. This uses it up."""
        if not kernels.is_unbent(self.table, count):
            return None
        exponents = np.empty(self.table.shape, dtype=np.int64)
        kernels.widen(self.table, self.units, count, exponents)
        return Wide(self.table, exponents)


def _outweighs_underflow(X: Floats, for_ones: Floats) -> bool:
    """Whether the bound is below 2**-60 of each entry. It is not if anything is inf or NaN."""
    with np.errstate(all="ignore"):
        change = 8.0 * len(for_ones) ** 2 * 2.0**60 * kernels.TINY * (1 + X.max(axis=1, keepdims=True))
        return bool(np.isfinite(for_ones).all() and (change * for_ones < X).all())
