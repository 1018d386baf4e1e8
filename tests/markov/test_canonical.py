"""Exploring up to a symmetry."""

from fractions import Fraction

import pytest

from markov import Chain
from trees.common.errors import InputError, TooLargeError


def flip(x):
    return {(*x[:k], 1 - x[k], *x[k + 1 :]): Fraction(1, len(x)) for k in range(len(x))}


def ordered(x):
    return tuple(sorted(x))


def test_a_chain_on_representatives_is_the_lumped_chain():
    merged = Chain.explore((1, 0, 0, 0, 0), flip, limit=6, labels={"top": {(1,) * 5}}, canonical=ordered)
    assert set(merged.transitions()) == set(Chain.explore((0,) * 5, flip).lumped(ordered).transitions())
    assert merged.states[0] == (0, 0, 0, 0, 1)
    assert merged.stationary().mass("top") == Fraction(1, 32)
    with pytest.raises(TooLargeError):
        Chain.explore((0,) * 5, flip, limit=5, canonical=ordered)


def test_what_is_no_symmetry_is_refused():
    with pytest.raises(InputError, match="no symmetry"):
        Chain.explore(0, lambda x: {x + 1: "1/3", x - 1: "2/3"} if abs(x) < 3 else {}, canonical=abs)
    with pytest.raises(InputError, match="leave a representative"):
        Chain.explore((0, 1), flip, canonical=lambda x: x[::-1])
    with pytest.raises(InputError, match="not hashable"):
        Chain.explore((0, 1), flip, canonical=sorted)


def test_a_small_model_is_checked_in_full():
    def sticky(x):
        return {x: 1} if x == (0, 1, 0, 1, 0) else flip(x)

    with pytest.raises(InputError, match="no symmetry"):
        Chain.explore((0,) * 5, sticky, canonical=ordered)


def test_classes_may_be_endless():
    assert Chain.explore(2, lambda x: {x * x: 1}, canonical=lambda x: x % 7).states == (2, 4)
