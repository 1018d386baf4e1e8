"""The compiled loops of the dense tables.

The float64 table holds the negated rates, so BLAS only adds numbers of one sign.
"""

import math

import numpy as np

from markov.domains.wide import ZERO_EXPONENT
from markov.elimination.kernel_tools import normalised, power_of_two
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import helper, kernel

TINY = 2.0**-1020
"""Smaller rates are raised to this, so that a zero in the table is a true zero."""

SOUND = 2.0**-940
"""A sum of this size has lost less than 2**-60 of itself to underflow."""


@kernel
def load_floats(P: Floats, inner: Indices, exits: Floats, table: Floats, units: Indices) -> None:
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
def load_wide(mantissas: Floats, exponents: Indices, first: int, table: Floats, units: Indices) -> None:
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
def float_leaf(table: Floats, start: int, stop: int) -> None:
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
def is_unbent(table: Floats, count: int) -> bool:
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
def widen(table: Floats, units: Indices, count: int, exponents: Indices) -> None:
    """Turn the table into mantissas, without its signs and its units."""
    for x in range(len(table)):
        row, exponent = table[x], exponents[x]
        for y in range(len(row)):
            bits = np.float64(abs(row[y])).view(np.int64)
            shift = (bits >> 52) - 1022
            exponent[y] = shift + (0 if x < count and y > x else units[x]) if bits else ZERO_EXPONENT
            row[y] = np.int64(bits - (shift << 52)).view(np.float64) if bits else 0.0


@helper
def _add_multiple(Cm: Floats, Ce: Indices, mantissa: float, exponent: int, Bm: Floats, Be: Indices) -> None:
    """C += mantissa * 2**exponent * B, for vectors."""
    if mantissa > 0:
        for j in range(len(Cm)):
            unit = Be[j] + exponent
            top = max(Ce[j], unit)
            total = Cm[j] * power_of_two(Ce[j] - top) + mantissa * Bm[j] * power_of_two(unit - top)
            Cm[j], Ce[j] = normalised(total, top)


@kernel
def wide_leaf(mantissas: Floats, exponents: Indices, start: int, stop: int) -> None:
    """Eliminate these states from each other's rows."""
    for s in range(start, stop):
        Um, Ue = mantissas[s, s + 1 :], exponents[s, s + 1 :]
        top, total, lost = ZERO_EXPONENT, 0.0, 0.0
        for y in range(len(Um)):
            top = max(top, Ue[y])
        for y in range(len(Um)):
            term = Um[y] * power_of_two(Ue[y] - top)
            larger, smaller = max(total, term), min(total, term)
            total += term
            lost += smaller - (total - larger)
        pivot, unit = normalised(total + lost, top)
        mantissas[s, s], exponents[s, s] = pivot, unit
        for y in range(len(Um)):
            Um[y], Ue[y] = normalised(Um[y] / pivot, Ue[y] - unit)
        for x in range(s + 1, stop):
            _add_multiple(mantissas[x, s + 1 :], exponents[x, s + 1 :], mantissas[x, s], exponents[x, s], Um, Ue)


@kernel
def pass_on(Xm: Floats, Xe: Indices, Tm: Floats, Te: Indices, divide: bool) -> None:
    """`dense.pass_on` for a small triangle, with X transposed so that the loops run along its many rows."""
    for s in range(len(Xm)):
        mantissas, exponents = Xm[s], Xe[s]
        if divide:
            for j in range(len(mantissas)):
                mantissas[j], exponents[j] = normalised(mantissas[j] / Tm[s, s], exponents[j] - Te[s, s])
        for y in range(s + 1, len(Xm)):
            _add_multiple(Xm[y], Xe[y], Tm[s, y], Te[s, y], mantissas, exponents)
