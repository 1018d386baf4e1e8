"""Arithmetic on codes that are held as limbs: see `trees.coding`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from trees.common.machine.jit import inner_kernel, kernel
from trees.kernels import LIMB

Longs: TypeAlias = NDArray[np.int64]
Ints: TypeAlias = NDArray[np.int32]

MASK = (1 << LIMB) - 1
ABSENT = 1 << 62
"""The last limb of an infinite cost."""

DOUBT = 2
"""What `compare` returns for codes that are too close to be ordered."""

_INFINITE = 0x7FF
_BIAS = 1075


@kernel
def exponent_range(bits: Longs) -> tuple[int, int]:
    """(low, high) such that the finite floats with these bits are multiples of 2^low, and below 2^high in size."""
    low, high = _INFINITE, 0
    for i in range(len(bits)):
        exponent = (bits[i] >> 52) & _INFINITE
        low = min(low, exponent if bits[i] << 1 else _INFINITE)
        high = max(high, 0 if exponent == _INFINITE else exponent)
    return (0, 0) if low == _INFINITE else (max(low, 1) - _BIAS, max(high, 1) - _BIAS + 53)


@kernel
def split(bits: Longs, floats: bool, unit: int, out: Longs) -> None:
    """Write value / 2^unit into each column of `out`, for integers or for the floats with these bits."""
    for limb in range(len(out)):
        last = limb == len(out) - 1
        mask = -1 if last else MASK
        row = out[limb]
        if not floats:
            for j in range(len(bits)):
                row[j] = (bits[j] >> min(limb * LIMB, 63)) & mask
            continue
        for j in range(len(bits)):
            exponent = (bits[j] >> 52) & _INFINITE
            digits = (bits[j] & ((1 << 52) - 1)) | (min(exponent, 1) << 52)
            digits = -digits if bits[j] < 0 else digits
            shift = max(exponent, 1) - _BIAS - unit - limb * LIMB
            digits = (digits << min(max(shift, 0), 63)) >> min(max(-shift, 0), 63)
            row[j] = (ABSENT if exponent == _INFINITE else digits) & mask


@inner_kernel
def compare(codes: Longs, first: int, second: int, guard: int) -> int:
    """The sign of `codes[first] - codes[second]`, or `DOUBT` if that is not zero and fits into `guard` limbs."""
    difference, close = codes[first, -1] - codes[second, -1], 0
    limb = codes.shape[1] - 2
    while limb >= 0 and abs(difference) <= 1:
        step = codes[first, limb] - codes[second, limb]
        if limb < guard:
            close |= step | difference
        else:
            difference = (difference << LIMB) + step
        limb -= 1
    return DOUBT if close else int(difference > 0) - int(difference < 0)


@inner_kernel
def add(out: Longs, row: int, first: int, sign: int, others: Longs, second: int) -> None:
    """out[row] = out[first] + sign * others[second]."""
    carry, last = 0, out.shape[1] - 1
    for limb in range(last):
        total = out[first, limb] + sign * others[second, limb] + carry
        out[row, limb], carry = total & MASK, total >> LIMB
    out[row, last] = out[first, last] + sign * others[second, last] + carry


@inner_kernel
def find(leader: Ints, item: int) -> int:
    """The representative of `item` in a union-find forest."""
    while leader[item] != item:
        leader[item] = leader[leader[item]]
        item = leader[item]
    return item
