"""The compiled arithmetic of the sparse elimination.

A sparse chain can pass one rounding error on a million times, so its numbers carry about 75 bits: a `LONG` is
(high + low) * 2**exponent, where high lies in [1/2, 1) and has 26 bits, so that the product of two highs is exact.

The factors are a list of steps `X[target] += value * X[source]`, or `X[target] *= value` if the two are the same. State
s has the step at `forward[s]` that divides by its pivot, followed by one step for the rate from each later link, and
from `backward[s]` on one step for its move to each later link.
"""

from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.domains.wide import ZERO_EXPONENT
from markov.elimination.kernel_tools import exponent_of, normalised, power_of_two
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import helper, kernel

LONG = np.dtype([("high", np.float64), ("low", np.float64), ("exponent", np.int64)], align=True)
Longs: TypeAlias = NDArray[np.void]


class Long(Protocol):
    """One entry of `Longs`, as a kernel sees it."""

    high: float
    low: float
    exponent: int


@helper
def _upper_bits(value: float) -> float:
    return np.int64(np.float64(value).view(np.int64) & -(1 << 27)).view(np.float64)


@helper
def _store(number: Long, larger: float, smaller: float, low: float, exponent: int) -> None:
    """number = (larger + smaller + low) * 2**exponent."""
    high = _upper_bits(larger + smaller + low)
    shift = exponent_of(high)
    scale = power_of_two(-shift)
    number.high, number.low = high * scale, (larger - high + smaller + low) * scale
    number.exponent = exponent + shift if high > 0 else ZERO_EXPONENT


@helper
def _add(number: Long, high: float, low: float, exponent: int) -> None:
    top = max(number.exponent, exponent)
    old, new = power_of_two(number.exponent - top), power_of_two(exponent - top)
    x, y = number.high * old, high * new
    _store(number, max(x, y), min(x, y), number.low * old + low * new, top)


@helper
def _add_product(number: Long, a: Long, b: Long) -> None:
    _add(number, a.high * b.high, a.high * b.low + a.low * (b.high + b.low), a.exponent + b.exponent)


@helper
def _multiply(a: Long, b: Long) -> None:
    _store(a, a.high * b.high, 0.0, a.high * b.low + a.low * (b.high + b.low), a.exponent + b.exponent)


@helper
def _invert(a: Long) -> None:
    value = a.high + a.low
    high = _upper_bits(1 / value)
    _store(a, high, 0.0, (1 - high * a.high - high * a.low) / value, -a.exponent)


@kernel
def add_entries(numbers: Longs, places: Indices, mantissas: Floats, exponents: Indices) -> None:
    """numbers[places] += mantissas * 2**exponents."""
    for i in range(len(places)):
        _add(numbers[places[i]], mantissas[i], 0.0, exponents[i])


@kernel
def write_steps(
    starts: Indices, member_starts: Indices, members: Indices, forward: Indices, backward: Indices, ends: Indices
) -> None:
    """Fill in the target and the source of each state's steps."""
    for f in range(len(starts) - 1):
        for s in range(starts[f], starts[f + 1]):
            ends[forward[s], 0] = ends[forward[s], 1] = s
            links = members[member_starts[f] + s - starts[f] + 1 : member_starts[f + 1]]
            for i in range(len(links)):
                ends[forward[s] + 1 + i, 0] = ends[backward[s] + i, 1] = links[i]
                ends[forward[s] + 1 + i, 1] = ends[backward[s] + i, 0] = s


@helper
def _find(ends: Indices, first: int, count: int, state: int, least: int) -> int:
    """Which of the `count` moves from `first` on leads to `state`. It is not before `least`, and often there."""
    if ends[first + least, 1] == state:
        return least
    while count - least > 1:
        middle = (least + count) // 2
        least, count = (middle, count) if ends[first + middle, 1] <= state else (least, middle)
    return least


@kernel
def locate(rows: Indices, columns: Indices, layout: Indices, ends: Indices) -> Indices:
    """The steps that hold these moves within blocks. The rows of `layout` are (forward, backward, number of links)."""
    places = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        s, other = min(rows[i], columns[i]), max(rows[i], columns[i])
        first = layout[s, 1] if s == rows[i] else layout[s, 0] + 1
        places[i] = first + _find(ends, layout[s, 1], layout[s, 2], other, 0)
    return places


@kernel
def eliminate_states(start: int, stop: int, layout: Indices, ends: Indices, values: Longs) -> None:
    """Eliminate these states one by one. Until then the place of a state's pivot holds its exits."""
    exits = np.empty(1, LONG)[0]
    for s in range(start, stop):
        rates, moves, count = layout[s, 0] + 1, layout[s, 1], layout[s, 2]
        pivot = values[rates - 1]
        exits.high, exits.low, exits.exponent = pivot.high, pivot.low, pivot.exponent
        for a in range(moves, moves + count):
            _add(pivot, values[a].high, values[a].low, values[a].exponent)
        _invert(pivot)
        _multiply(exits, pivot)
        for a in range(moves, moves + count):
            _multiply(values[a], pivot)
        for a in range(count):
            x, at = ends[moves + a, 1], -1
            _add_product(values[layout[x, 0]], values[rates + a], exits)
            for b in range(a + 1, count):
                at = _find(ends, layout[x, 1], layout[x, 2], ends[moves + b, 1], at + 1)
                _add_product(values[layout[x, 1] + at], values[rates + a], values[moves + b])
                _add_product(values[layout[x, 0] + 1 + at], values[rates + b], values[moves + a])


@kernel
def gather_front(start: int, count: int, layout: Indices, values: Longs, mantissas: Floats, exponents: Indices) -> None:
    """Round the rows and the columns of a front's `count` states into a dense table of zeros."""
    size = len(mantissas)
    for a in range(count):
        rates, moves = layout[start + a, 0] - a, layout[start + a, 1] - a - 1
        for b in range(a, size):
            rate, x, y = values[rates + b], b, a if b > a else size
            mantissas[x, y], exponents[x, y] = normalised(rate.high + rate.low, rate.exponent)
        for b in range(a + 1, size):
            move = values[moves + b]
            mantissas[a, b], exponents[a, b] = normalised(move.high + move.low, move.exponent)


@kernel
def scatter_front(
    members: Indices, count: int, layout: Indices, ends: Indices, values: Longs, mantissas: Floats, exponents: Indices
) -> None:
    """Store the factors of a front's first `count` members, and add the rest of its table to the others' rates."""
    size = len(members)
    for a in range(size):
        pivot, moves, links = layout[members[a], 0], layout[members[a], 1], layout[members[a], 2]
        if a < count:
            for i in range(links):
                _store(values[pivot + 1 + i], 0.0, 0.0, 0.0, 0)
                _store(values[moves + i], 0.0, 0.0, 0.0, 0)
            _store(values[pivot], mantissas[a, a], 0.0, 0.0, exponents[a, a])
            _invert(values[pivot])
        else:
            _add(values[pivot], mantissas[a, size], 0.0, exponents[a, size])
        at = -1
        for b in range(a + 1, size):
            at = _find(ends, moves, links, members[b], at + 1)
            _add(values[moves + at], mantissas[a, b], 0.0, exponents[a, b])
            _add(values[pivot + 1 + at], mantissas[b, a], 0.0, exponents[b, a])


@kernel
def run_steps(start: int, stop: int, left: bool, ends: Indices, values: Longs, X: Longs) -> None:
    """Apply some steps to each column of X. A left solve is the transpose: backwards, with the ends swapped."""
    for i in range(start, stop):
        step = len(values) - 1 - i if left else i
        target, source, value = ends[step, np.int64(left)], ends[step, 1 - np.int64(left)], values[step]
        if target == source:
            for j in range(X.shape[1]):
                _multiply(X[target, j], value)
        elif value.high > 0:
            for j in range(X.shape[1]):
                _add_product(X[target, j], value, X[source, j])
