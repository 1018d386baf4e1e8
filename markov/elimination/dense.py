"""Dense float systems: in float64 on BLAS if that provably loses nothing, and else with wide exponents.

A table has one row for each state and one column more, the exits. Eliminating its first `count` states leaves, in
their rows and columns, the factors that `plain` describes, and in the rest the rates between the other states. The
order is recursive, so that nearly all the time goes into large matrix products.

In float64 a row is scaled to a largest entry near 1. An underflow then changes a rate or a right-hand side by at most
2**-1020, and each takes part in fewer than 2k operations. All of them together act as a change of each right-hand side
by less than d = 8 k**2 * 2**-1020 * (1 + max X). That changes X by less than d times the solution for a right-hand side
of ones, so one more substitution bounds the damage. Where the bound is not enough, the factors may still be right entry
by entry, and then only the substitution needs wide exponents.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from markov.domains import WIDE, FloatArray, Wide
from markov.elimination import blas
from markov.elimination import dense_kernels as kernels
from markov.elimination.accuracy import report_elimination
from markov.elimination.plain import exit_rates
from markov.elimination.product_kernels import DEPTH, accumulate
from markov.elimination.storage import Matrix, Sparse, complement, dense, submatrix
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.progress import progress

Advance = Callable[[float], None]

LEAF = 16
"""This many states are eliminated one by one."""

_BATCH = 2**18  # The entries that are converted at a time.


def solve_dense(P: Matrix, inner: Indices, B: Wide, left: bool) -> Wide:
    """The solution for each row of B."""
    k = len(inner)
    report_elimination(k)
    with progress("Eliminating states", work(k, k)) as advance:
        floats = _float_table(P, inner)
        floats.eliminate(k, advance)
        if (X := floats.solve(B, left)) is not None:
            return X
    if (factors := floats.widened(k)) is not None:
        with progress("Substituting"):
            return WideTable(factors).solve(B, left)
    del floats
    with progress("Eliminating states with wide exponents", work(k, k)) as advance:
        wide = WideTable(Wide.zeros((k, k + 1)))
        for first, rows in _wide_rows(P, inner):
            wide.table[first : first + len(rows)] = rows
        wide.eliminate(k, advance)
        return wide.solve(B, left)


def eliminate_front(table: Wide, count: int, advance: Advance) -> Wide:
    """`table` with its first `count` states eliminated. It may be overwritten."""
    floats = FloatTable(len(table))
    floats.load(0, table)
    floats.eliminate(count, advance)
    if (factors := floats.widened(count)) is not None:
        return factors
    WideTable(table).eliminate(count, lambda _: None)
    return table


def _float_table(P: Matrix, inner: Indices) -> FloatTable:
    floats = FloatTable(len(inner))
    if isinstance(P, FloatArray):
        outside, step = complement(inner, len(P)), max(1, _BATCH // (len(P) - len(inner)))
        with np.errstate(over="ignore"):
            parts = [P.raw[np.ix_(inner[x : x + step], outside)].sum(axis=1) for x in range(0, len(inner), step)]
        if np.isfinite(exits := np.concatenate(parts)).all():
            source = np.ascontiguousarray(P.raw).view()
            source.flags.writeable = False  # One compiled version then serves writable and read-only matrices.
            kernels.load_floats(source, inner.astype(np.int64), exits, floats.table, floats.units)
            return floats
    for first, rows in _wide_rows(P, inner):
        floats.load(first, rows)
    return floats


def _wide_rows(P: Matrix, inner: Indices) -> Iterator[tuple[int, Wide]]:
    """The rows of the table in batches, each with the number of its first row."""
    step = max(1, _BATCH // (len(inner) if isinstance(P, Sparse) else len(P)))
    for first in range(0, len(inner), step):
        rows = inner[first : first + step]
        parts = Wide.of(dense(submatrix(P, rows, inner))), exit_rates(P, rows, inner)[:, None]
        yield first, WIDE.concatenate(parts, axis=1)


def work(size: int, count: int) -> int:
    """The multiplications that eliminate `count` of `size` states."""
    return (size**3 - (size - count) ** 3) // 3


class BlockedTable(ABC):
    """A table in plain or in wide floats."""

    size: int

    @abstractmethod
    def leaf(self, start: int, stop: int) -> None:
        """Eliminate these states from each other's rows."""

    @abstractmethod
    def absorb(self, rows: slice, start: int, stop: int) -> None:
        """Send what these rows pass to the eliminated states `start` to `stop` on to the later ones."""

    def eliminate(self, count: int, advance: Advance) -> None:
        self._make_pivots(0, count, advance)
        self._absorb_in_steps(self.size, 0, count, advance)

    def _make_pivots(self, start: int, stop: int, advance: Advance) -> None:
        if stop - start <= LEAF:
            self.leaf(start, stop)
            return
        middle = start + LEAF * -(-(stop - start) // (2 * LEAF))
        self._make_pivots(start, middle, advance)
        self._absorb_in_steps(stop, start, middle, advance)
        self._make_pivots(middle, stop, advance)

    def _absorb_in_steps(self, end: int, start: int, stop: int, advance: Advance) -> None:
        """A call of BLAS cannot be interrupted, so none is given more than a fraction of a second of work."""
        row_work = (stop - start) * (2 * self.size - start - stop) // 2 + 1
        step = max(128, 2**34 // row_work)
        for top in range(stop, end, step):
            bottom = min(top + step, end)
            self.absorb(slice(top, bottom), start, stop)
            advance((bottom - top) * row_work)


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
        kernels.float_leaf(self.table, start, stop)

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


class WideTable(BlockedTable):
    """It works in place on a contiguous `table`."""

    def __init__(self, table: Wide) -> None:
        self.size = len(table)
        self.table = table

    def leaf(self, start: int, stop: int) -> None:
        kernels.wide_leaf(self.table.mantissa, self.table.exponent, start, stop)

    def absorb(self, rows: slice, start: int, stop: int) -> None:
        table = self.table
        pass_on(table[rows, start:stop], table[start:stop, start:stop], divide=False)
        accumulate(table[rows, stop:], table[rows, start:stop], table[start:stop, stop:])

    def solve(self, B: Wide, left: bool) -> Wide:
        """The solution for each row of B."""
        X, factors = B.copy(), self.table[:, :-1] if left else self.table[:, :-1].T
        pass_on(X, factors, divide=not left)
        pass_on(X[:, ::-1], factors[::-1, ::-1], divide=left)
        return X


def pass_on(X: Wide, T: Wide, divide: bool) -> None:
    """For s = 0, 1, ...: divide X[:, s] by T[s, s] if asked, then add X[:, s] * T[s, y] to each later X[:, y]."""
    if len(T) <= DEPTH:
        block, triangle = X.T.copy(), T.copy()
        kernels.pass_on(block.mantissa, block.exponent, triangle.mantissa, triangle.exponent, divide)
        X[:] = block.T
        return
    half = DEPTH * -(-len(T) // (2 * DEPTH))
    pass_on(X[:, :half], T[:half, :half], divide)
    accumulate(X[:, half:], X[:, :half], T[:half, half:])
    pass_on(X[:, half:], T[half:, half:], divide)
