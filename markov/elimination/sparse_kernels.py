"""The compiled arithmetic of the sparse elimination.

A sparse chain can pass one rounding error on a million times, so its numbers carry about 75 bits: a `LONG` is
(high + low) * 2**exponent. It is *tidy* if high lies in [1/2, 1) and has 26 bits, so that the product of two highs is
exact. Most of the work is adding, so a sum is tidied only when it is about to be multiplied.

The factors stand in one list of `values`. State s has the inverse of its pivot at `layout[s, 0]`, followed by the rate
from each later link, and from `layout[s, 1]` on its move to each later link. `layout[s, 2]` is the number of these
links, and `layout[s, 3]` is where their list begins in the plan's `members`.
"""

from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.domains.wide import ZERO_EXPONENT
from markov.elimination.kernel_tools import exponent_of, normalised, power_of_two
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.jit import helper, inner_kernel, kernel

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
def _store(number: Long, larger: float, low: float, exponent: int) -> None:
    """number = (larger + low) * 2**exponent, tidy."""
    high = _upper_bits(larger + low)
    shift = exponent_of(high)
    scale = power_of_two(-shift)
    number.high, number.low = high * scale, (larger - high + low) * scale
    number.exponent = exponent + shift if high > 0 else ZERO_EXPONENT


@helper
def _tidy(number: Long) -> None:
    _store(number, number.high, number.low, number.exponent)


@helper
def _add(number: Long, high: float, low: float, exponent: int) -> None:
    """The rounding error of the sum of the highs is found exactly, and goes to the low part."""
    top = max(number.exponent, exponent)
    old, new = power_of_two(number.exponent - top), power_of_two(exponent - top)
    x, y = number.high * old, high * new
    total = x + y
    lost = min(x, y) - (total - max(x, y))
    number.high, number.low, number.exponent = total, number.low * old + (low * new + lost), top


@helper
def _add_product(number: Long, a: Long, b: Long) -> None:
    """For tidy a and b."""
    _add(number, a.high * b.high, a.high * b.low + a.low * (b.high + b.low), a.exponent + b.exponent)


@helper
def _multiply(a: Long, b: Long) -> None:
    """a *= b, for a tidy b."""
    _tidy(a)
    _store(a, a.high * b.high, a.high * b.low + a.low * (b.high + b.low), a.exponent + b.exponent)


@helper
def _invert(a: Long) -> None:
    _tidy(a)
    value = a.high + a.low
    high = _upper_bits(1 / value)
    _store(a, high, (1 - high * a.high - high * a.low) / value, -a.exponent)


@kernel
def add_entries(numbers: Longs, places: Indices, mantissas: Floats, exponents: Indices) -> None:
    """numbers[places] += mantissas * 2**exponents, tidy."""
    for i in range(len(places)):
        _add(numbers[places[i]], mantissas[i], 0.0, exponents[i])
        _tidy(numbers[places[i]])


@helper
def _find(members: Indices, start: int, stop: int, state: int) -> int:
    """Where `state` stands among the ascending `members[start:stop]`. It is often the first."""
    if members[start] == state:
        return start
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (middle, stop) if members[middle] <= state else (start, middle)
    return start


@kernel
def locate(rows: Indices, columns: Indices, layout: Indices, members: Indices) -> Indices:
    """The places in `values` of these moves within blocks."""
    places = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        s, other = min(rows[i], columns[i]), max(rows[i], columns[i])
        first, start = layout[s, 1] if s == rows[i] else layout[s, 0] + 1, layout[s, 3]
        places[i] = first + _find(members, start, start + layout[s, 2], other) - start
    return places


@helper
def _find_later(front: Indices, a: int, layout: Indices, members: Indices, found: Indices) -> tuple[int, int]:
    """(rates, moves) such that the values between `front[a]` and a later `front[b]` are at these plus `found[b]`.

    Call it for each a in turn. States that are eliminated in one front share a list, so `found` often still holds.
    """
    x, previous = front[a], front[a - 1]
    start, stop = layout[x, 3], layout[x, 3] + layout[x, 2]
    if a == 0 or layout[previous, 3] + layout[previous, 2] != stop:
        at = start - 1
        for b in range(a + 1, len(front)):
            at = found[b] = _find(members, at + 1, stop, front[b])
    return layout[x, 0] + 1 - start, layout[x, 1] - start


@helper
def _make_pivot(state: int, layout: Indices, values: Longs, exits: Long) -> None:
    """Turn a state's finished rates into its factors, and note the share of its `exits`."""
    pivot, count = values[layout[state, 0]], layout[state, 2]
    rates, moves = values[layout[state, 0] + 1 :], values[layout[state, 1] :]
    _store(exits, pivot.high, pivot.low, pivot.exponent)
    for i in range(count):
        _add(pivot, moves[i].high, moves[i].low, moves[i].exponent)
    _invert(pivot)
    _multiply(exits, pivot)
    for i in range(count):
        _multiply(moves[i], pivot)
        _tidy(rates[i])


@helper
def _eliminate_front(
    front: Indices, count: int, layout: Indices, members: Indices, values: Longs, exits: Longs, found: Indices
) -> None:
    """Each member in turn takes what the earlier states pass on, so its links are looked up once for all of them."""
    for a in range(len(front)):
        own_rates, own_moves = _find_later(front, a, layout, members, found)
        later = found[a + 1 : len(front)]
        for p in range(min(a, count)):
            rates, moves = values[layout[front[p], 0] + a - p :], values[layout[front[p], 1] + a - p - 1 :]
            _add_product(values[layout[front[a], 0]], rates[0], exits[p])
            for b in range(len(later)):
                _add_product(values[np.uint64(own_moves + later[b])], rates[0], moves[b + 1])
                _add_product(values[np.uint64(own_rates + later[b])], moves[0], rates[b + 1])
        if a < count:
            _make_pivot(front[a], layout, values, exits[a])


@kernel
def eliminate_fronts(starts: Indices, member_starts: Indices, members: Indices, layout: Indices, values: Longs) -> None:
    """Eliminate a run of fronts. Until then the place of a state's pivot holds its exits."""
    largest = 0
    for f in range(len(starts) - 1):
        largest = max(largest, member_starts[f + 1] - member_starts[f])
    exits, found = np.empty(largest, LONG), np.empty(largest, np.int64)
    for f in range(len(starts) - 1):
        front = members[member_starts[f] : member_starts[f + 1]]
        _eliminate_front(front, starts[f + 1] - starts[f], layout, members, values, exits, found)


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
    front: Indices, count: int, layout: Indices, members: Indices, values: Longs, mantissas: Floats, exponents: Indices
) -> None:
    """Store the factors of a front's first `count` members, and add the rest of its table to the others' rates."""
    size = len(front)
    found = np.empty(size, np.int64)
    for a in range(size):
        rates, moves = _find_later(front, a, layout, members, found)
        pivot, later = values[layout[front[a], 0]], found[a + 1 :]
        row, row_exponents = mantissas[a, a + 1 :], exponents[a, a + 1 :]
        column, column_exponents = mantissas[a + 1 :, a], exponents[a + 1 :, a]
        if a < count:
            _store(pivot, mantissas[a, a], 0.0, exponents[a, a])
            _invert(pivot)
            for b in range(len(later)):
                _store(values[np.uint64(moves + later[b])], row[b], 0.0, row_exponents[b])
                _store(values[np.uint64(rates + later[b])], column[b], 0.0, column_exponents[b])
        else:
            _add(pivot, mantissas[a, size], 0.0, exponents[a, size])
            for b in range(len(later)):
                _add(values[np.uint64(moves + later[b])], row[b], 0.0, row_exponents[b])
                _add(values[np.uint64(rates + later[b])], column[b], 0.0, column_exponents[b])


@helper
def _collect(X: Longs, state: int, others: Indices, weights: Longs) -> None:
    """X[state] += weights @ X[others], for tidy rows `others`."""
    for i in range(len(others)):
        if weights[i].high > 0:
            for j in range(X.shape[1]):
                _add_product(X[state, j], weights[i], X[np.uint64(others[i]), j])


@helper
def _spread(X: Longs, state: int, others: Indices, weights: Longs) -> None:
    """X[others] += weights * X[state], for a tidy row `state`."""
    for i in range(len(others)):
        if weights[i].high > 0:
            for j in range(X.shape[1]):
                _add_product(X[np.uint64(others[i]), j], weights[i], X[state, j])


@inner_kernel
def substitute(
    turns: Indices,
    left: bool,
    layout: Indices,
    members: Indices,
    values: Longs,
    across: tuple[Indices, Indices, Longs],
    X: Longs,
) -> None:
    """Take some turns in each column of X. Turn s applies the lower factor of state s, and turn ~s its upper one.

    `across` holds the moves to earlier blocks, in compressed rows. A left solve is the transpose: it is given the turns
    in reverse, and spreads where the other collects.
    """
    indptr, targets, crossing = across
    for turn in turns:
        s = max(turn, ~turn)
        links = members[layout[s, 3] : layout[s, 3] + layout[s, 2]]
        if turn < 0:
            moves = values[layout[s, 1] :]
            if not left:
                _collect(X, s, links, moves)
            for j in range(X.shape[1]):
                _tidy(X[s, j])
            if left:
                _spread(X, s, links, moves)
            continue
        within = links, values[layout[s, 0] + 1 :]
        earlier = targets[indptr[s] : indptr[s + 1]], crossing[indptr[s] :]
        before, after = (within, earlier) if left else (earlier, within)
        _collect(X, s, before[0], before[1])
        for j in range(X.shape[1]):
            _multiply(X[s, j], values[layout[s, 0]])
        _spread(X, s, after[0], after[1])
