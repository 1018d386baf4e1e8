"""The powers, binomial laws and counts that the models share. Nothing is subtracted, so they serve in every domain."""

import math
from typing import TypeVar

import numpy as np

from markov.domains import Array
from trees.common.containers.arrays import Floats, Indices

A = TypeVar("A", Array, Floats)


def power(base: A, exponent: int) -> A:
    """`base ** exponent`, by squaring."""
    if not exponent:
        return base * 0 + 1
    result = base
    for bit in bin(exponent)[3:]:
        result = result * result * base if bit == "1" else result * result
    return result


def powers(bases: Array, most: int) -> Array:
    """[x, k] is `bases[x] ** k`, for k = 0..most."""
    table, known = bases.domain.ones((len(bases), most + 1)), 1
    while known <= most:
        more = min(known, most + 1 - known)
        table[:, known : known + more] = table[:, :more] * (table[:, known - 1] * bases)[:, None]
        known += more
    return table


def power_slope(step: Array, base: Array, exponent: int) -> Array:
    """((base + step)^exponent - base^exponent) / step for an exponent of at least 1, or its limit where `step` is 0."""
    slope, low = base.domain.ones(base.shape), base
    for bit in bin(exponent)[3:]:
        slope, low = slope * (slope * step + low + low), low * low
        if bit == "1":
            slope, low = slope * (base + step) + low, low * base
    return slope


def some_of(count: int, chosen: Array, others: Array) -> Array:
    """(chosen + others)^count - others^count: the chance that some of `count` draws are chosen."""
    return chosen * power_slope(chosen, others, count)


def binomial_table(most: int, success: Array, failure: Array) -> Array:
    """[n, k] is the chance of k successes in n trials, for n and k up to `most`, given the two chances of one trial."""
    table = success.domain.zeros((most + 1, most + 1))
    table[0, 0] = 1
    for n in range(1, most + 1):
        table[n, :n] = table[n - 1, :n] * failure
        table[n, 1 : n + 1] = table[n, 1 : n + 1] + table[n - 1, :n] * success
    return table


def multiset_count(kinds: int, size: int) -> int:
    """The number of multisets of `size` things of `kinds` kinds."""
    return math.comb(size + kinds - 1, size)


def ranges(starts: Indices | int, stops: Indices) -> tuple[Indices, Indices]:
    """The ranges starts[k]..stops[k]-1 end to end: the k of each number, and the number.

    >>> ranges(np.array([3, 0, 7]), np.array([5, 0, 8]))
    (array([0, 0, 2]), array([3, 4, 7]))
    """
    lengths = np.maximum(stops - starts, 0)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]
