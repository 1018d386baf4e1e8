"""Dense float systems: in float64 if that provably loses nothing, and else with wide exponents."""

from collections.abc import Iterator

import numpy as np

from markov.elimination import drift
from markov.elimination.blocks import Advance, work
from markov.elimination.float_kernels import load_floats
from markov.elimination.floats import FloatTable
from markov.elimination.plain import exit_rates
from markov.matrix import Matrix, Sparse, complement, dense, submatrix
from markov.wide import Wide
from trees.common.arrays import Indices
from trees.common.progress import progress

_BATCH = 2**18  # The entries that are converted at a time.


def solve_dense(P: Matrix, inner: Indices, B: Wide, left: bool) -> Wide:
    """The solution for each row of B."""
    k = len(inner)
    drift.record(k)
    with progress("Eliminating states", work(k, k)) as advance:
        floats = _float_table(P, inner)
        floats.eliminate(k, advance)
        if (X := floats.solve(B, left)) is not None:
            return X
    from markov.elimination.wide import WideTable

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
    from markov.elimination.wide import WideTable

    WideTable(table).eliminate(count, lambda _: None)
    return table


def _float_table(P: Matrix, inner: Indices) -> FloatTable:
    floats = FloatTable(len(inner))
    if isinstance(P, np.ndarray):
        outside, step = complement(inner, len(P)), max(1, _BATCH // (len(P) - len(inner)))
        with np.errstate(over="ignore"):
            parts = [P[np.ix_(inner[x : x + step], outside)].sum(axis=1) for x in range(0, len(inner), step)]
        if np.isfinite(exits := np.concatenate(parts)).all():
            source = np.ascontiguousarray(P, dtype=np.float64).view()
            source.flags.writeable = False  # One compiled version then serves writable and read-only matrices.
            load_floats(source, inner.astype(np.int64), exits, floats.table, floats.units)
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
        yield first, Wide.concatenate(parts, axis=1)
