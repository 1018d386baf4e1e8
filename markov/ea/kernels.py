"""Compiled loops for long strings, in wide floats. `counting.ones_matrix` and `survival` are their oracles."""

import math

import numpy as np
from flint import arb

from markov.domains.balls import to_wide
from markov.domains.wide import ZERO_EXPONENT, Wide
from markov.elimination.kernel_tools import normalised, power_of_two
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import helper, kernel
from trees.common.machine.progress import track


def dense_ones_matrix(masks: Wide) -> Wide:
    """[u, v] is the chance that a string with u ones mutates into one with v."""
    size = len(masks)
    with precision(128):
        factorials = [arb.fac_ui(k) for k in range(size)]
        whole, inverse = to_wide(factorials), to_wide(1 / factorial for factorial in factorials)
    matrix = Wide(np.empty((size, size)), np.empty((size, size), dtype=np.int64))
    scale = whole * whole[::-1]
    for ones in track(range((size + 1) // 2), "Building the chain"):
        zeros = size - 1 - ones
        losses, gains = inverse[: ones + 1] * inverse[ones::-1], inverse[: zeros + 1] * inverse[zeros::-1]
        row = Wide.zeros(zeros - ones + 1)
        _sum_masks(*_parts(losses), *_parts(gains), *_parts(masks), *_parts(row))
        # Divided by u! (n - u)!, the chance stays the same if u and v, or ones and zeros, change places.
        between = slice(ones, zeros + 1)
        matrix[ones, between], matrix[between, ones] = row * scale[ones], row * scale[between]
        matrix[zeros, between], matrix[between, zeros] = matrix[ones, between][::-1], matrix[between, ones][::-1]
    return matrix


def _parts(values: Wide) -> tuple[Floats, Indices]:
    return values.mantissa, values.exponent


@kernel
def _sum_masks(
    Lm: Floats, Le: Indices, Gm: Floats, Ge: Indices, Wm: Floats, We: Indices, m: Floats, e: Indices
) -> None:
    """row[d] is the sum over a of losses[a] * gains[a + d] * masks[2a + d]."""
    for a in range(len(Lm)):
        gains, masks, shift = Ge[a:], We[2 * a :], Le[a]
        for d in range(len(m)):
            e[d] = max(e[d], shift + gains[d] + masks[d])
    for a in range(len(Lm)):
        gains, masks, shift = Ge[a:], We[2 * a :], Le[a]
        gain, mask, factor = Gm[a:], Wm[2 * a :], Lm[a]
        for d in range(len(m)):
            m[d] += factor * gain[d] * mask[d] * power_of_two(shift + gains[d] + masks[d] - e[d])
    for d in range(len(m)):
        m[d], e[d] = normalised(m[d], e[d])


def select_in_place(matrix: Wide, levels: Indices, offspring: int, plus: bool) -> None:
    """Turn the matrix of one mutation into that of a generation with one parent."""
    for parent in track(range(len(matrix)), "Building the chain"):
        _select(*_parts(matrix[parent]), levels, parent, offspring, plus)


@helper
def _added(m: float, e: int, other_m: float, other_e: int) -> tuple[float, int]:
    top = max(e, other_e)
    return normalised(m * power_of_two(e - top) + other_m * power_of_two(other_e - top), top)


@helper
def _raised(m: float, e: int, rest: float, exponent: int) -> tuple[float, int]:
    """A power of the chance m * 2**e, whose complement is `rest`."""
    if exponent == 0:
        return 0.5, 1
    if m == 0:
        return 0.0, ZERO_EXPONENT
    near_one = rest < 0.5
    log = exponent * (math.log1p(-rest) / math.log(2) if near_one else math.log2(m))
    whole = math.floor(log)
    return normalised(2.0 ** (log - whole), whole if near_one else whole + exponent * e)


@kernel
def _select(m: Floats, e: Indices, levels: Indices, parent: int, offspring: int, plus: bool) -> None:
    count = levels.max() + 1
    tied_m, tied_e, better = np.zeros(count), np.full(count, ZERO_EXPONENT), np.zeros(count)
    for kind, level in enumerate(levels):
        tied_m[level], tied_e[level] = _added(tied_m[level], tied_e[level], m[kind], e[kind])
    for level in range(count - 1, 0, -1):
        better[level - 1] = better[level] + tied_m[level] * power_of_two(tied_e[level])
    least = levels[parent] if plus else 0
    factor_m, factor_e = np.zeros(count), np.zeros(count, np.int64)
    so_far, stay = (0.0, ZERO_EXPONENT), (0.0, ZERO_EXPONENT)
    for level in range(count):
        so_far = _added(so_far[0], so_far[1], tied_m[level], tied_e[level])
        if level == least - 1:
            stay = _raised(so_far[0], so_far[1], better[level], offspring)
        elif level >= least and tied_m[level] > 0:
            share = tied_m[level] / so_far[0] * power_of_two(tied_e[level] - so_far[1])
            factor_m[level], factor_e[level] = _raised(so_far[0], so_far[1], better[level], offspring - 1)
            factor_m[level] *= -math.expm1(offspring * math.log1p(-share)) / share
    for kind, level in enumerate(levels):
        m[kind], e[kind] = normalised(m[kind] * factor_m[level], e[kind] + factor_e[level])
    m[parent], e[parent] = _added(m[parent], e[parent], stay[0], stay[1])
