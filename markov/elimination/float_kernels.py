"""The compiled loops of the float64 table. It holds the negated rates, so BLAS only adds numbers of one sign."""

import math
from typing import Any

import numpy as np

from markov.wide import ZERO_EXPONENT
from trees.common.jit import kernel

TINY = 2.0**-1020
"""Smaller rates are raised to this, so that a zero in the table is a true zero."""

SOUND = 2.0**-940
"""A sum of this size has lost less than 2**-60 of itself to underflow."""


@kernel
def load_floats(P: Any, inner: Any, exits: Any, table: Any, units: Any) -> None:
    """Copy P[inner, inner] and the exits, each row in units of the power of two just above its largest entry."""
    k = len(inner)
    for x in range(k):
        source, row = P[inner[x]], table[x]
        for y in range(k):
            row[y] = source[np.uint64(inner[y])]
        row[x], row[k] = 0.0, exits[x]
        bits, top = row.view(np.int64), 0
        for y in range(k + 1):
            top = max(top, bits[y])
        units[x] = min((top >> 52) - 1022, 1000)
        scale = math.ldexp(1.0, -units[x])
        for y in range(k + 1):
            row[y] = -max(row[y] * scale, TINY) if row[y] > 0 else 0.0


@kernel
def load_wide(mantissas: Any, exponents: Any, first: int, table: Any, units: Any) -> None:
    """The same from the wide entries of the rows from `first` on."""
    for i in range(len(mantissas)):
        x, mantissa, exponent = first + i, mantissas[i], exponents[i]
        top, row = ZERO_EXPONENT, table[x]
        for y in range(len(row)):
            top = max(top, exponent[y] if y != x else ZERO_EXPONENT)
        units[x] = top
        for y in range(len(row)):
            row[y] = -mantissa[y] * np.int64((min(max(exponent[y] - top, -1020), 0) + 1023) << 52).view(np.float64)
        row[x] = 0.0


@kernel
def leaf(table: Any, start: int, stop: int) -> None:
    """Eliminate these states from each other's rows."""
    for s in range(start, stop):
        moves = table[s, s + 1 :]
        pivot = 0.0
        for first in range(0, len(moves), 32):  # Short sums are more accurate, and the processor overlaps them.
            block, part = moves[first : first + 32], 0.0
            for y in range(len(block)):
                part -= block[y]
            pivot += part
        table[s, s] = pivot
        for y in range(len(moves)):
            moves[y] /= pivot
        for x in range(s + 1, stop):
            rate, row = table[x, s], table[x, s + 1 :]
            for y in range(len(moves)):
                row[y] -= rate * moves[y]


@kernel
def is_unbent(table: Any, count: int) -> bool:
    """Whether each entry is either `SOUND`, or a zero that no underflowed product can have reached."""
    least_move = np.ones(table.shape[1])
    for x in range(len(table)):
        row, least_rate = table[x], 1.0
        pivot = row[x] if x < count else 1.0
        for y in range(len(row)):
            size = -row[y]
            if y == x:
                continue
            if size == 0:
                if least_rate * least_move[y] < TINY:
                    return False
            elif not size * (pivot if y > x else 1.0) >= SOUND:
                return False
            elif y < min(x, count):
                least_rate = min(least_rate, size)
            elif x < count:
                least_move[y] = min(least_move[y], size)
    return True


@kernel
def widen(table: Any, units: Any, count: int, exponents: Any) -> None:
    """Turn the table into mantissas, without its signs and its units."""
    for x in range(len(table)):
        row, exponent = table[x], exponents[x]
        for y in range(len(row)):
            bits = np.float64(abs(row[y])).view(np.int64)
            shift = (bits >> 52) - 1022
            exponent[y] = shift + (0 if x < count and y > x else units[x]) if bits else ZERO_EXPONENT
            row[y] = np.int64(bits - (shift << 52)).view(np.float64) if bits else 0.0
