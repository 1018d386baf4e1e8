"""Arrays over any ring: floats, `Wide`, or objects such as integers and flint's polynomials.

Unlike those of `markov.domains`, these operations leave plain floats plain, and their first axis may index whole
arrays, so that one step is taken from many densities at once.
"""

from typing import Any

import numpy as np

from markov.domains import EXPRESSIONS, RATIONALS, WIDE, Array, Wide
from trees.common.arrays import objects
from trees.common.numbers import public
from trees.common.text import is_sympy


def gathered(values: Any) -> Any:
    """A sequence of ring elements, or of equal arrays of them, as one array. An array is left as it is."""
    if isinstance(values, np.ndarray | Wide):
        return values
    if isinstance(values[0], Wide):
        return WIDE.concatenate([value[np.newaxis] for value in values])
    if isinstance(values[0], np.ndarray | float):
        return np.stack(values)
    return objects(values)


def blank(count: int, like: Any) -> Any:
    """`count` zeros, each shaped like an entry of the array `like`."""
    shape = (count, *like.shape[1:])
    return Wide.zeros(shape) if isinstance(like, Wide) else np.zeros(shape, dtype=like.dtype)


def summed(values: Any) -> Any:
    """The sum along the first axis, kept as an axis of length 1 so that no ring element has to act as an array."""
    if isinstance(values, Wide):
        return values.sum(0)[np.newaxis]
    while len(values) > 1:  # In pairs, since a running sum of fractions would be long at every step.
        half = len(values) // 2
        values = np.concatenate([values[:half] + values[half : 2 * half], values[2 * half :]])
    return values


def power(base: Any, exponent: int) -> Any:
    """`base ** exponent` by squaring, for rings that only add and multiply."""
    result = base * 0 + 1
    for bit in bin(exponent)[2:]:
        result = result * result * base if bit == "1" else result * result
    return result


def some_of(count: int, chosen: Any, others: Any) -> Any:
    """(chosen + others)^count - others^count without subtraction: the chance that some of `count` draws are chosen."""
    some, none = chosen, others
    for bit in bin(count)[3:]:
        some, none = some * (some + none + none), none * none
        if bit == "1":
            some, none = some * (chosen + others) + none * chosen, none * others
    return some


def stored(values: Any) -> Array:
    """Probabilities with their domain."""
    if isinstance(values, Array):
        return values
    return (EXPRESSIONS if any(map(is_sympy, values.flat)) else RATIONALS).of(values)


def is_exact(values: Any) -> bool:
    return not isinstance(values, Wide)


def item(values: Any, index: Any) -> Any:
    return values.item(index) if isinstance(values, Array) else public(values[index])


def nonzero(values: Any) -> Any:
    return values.positive() if isinstance(values, Array) else values.astype(bool)


def concatenate(parts: Any) -> Any:
    return WIDE.concatenate(parts) if isinstance(parts[0], Wide) else np.concatenate(parts)


def sum_by(values: Any, groups: Any, count: int) -> Any:
    if isinstance(values, Array):
        return values.sum_by(groups, count)
    sums = np.zeros(count, dtype=object)
    np.add.at(sums, groups, values)
    return sums
