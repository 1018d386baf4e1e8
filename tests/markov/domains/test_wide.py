from fractions import Fraction

import mpmath
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from markov.domains import Wide
from tests.reference import assert_close

numbers = st.builds(lambda m, e: m * Fraction(10) ** e, st.integers(0, 999), st.integers(-900, 900))


@given(st.lists(numbers, min_size=4, max_size=4))
def test_arithmetic_agrees_with_fractions(values):
    wide = Wide.of(np.array(values, dtype=object))
    a, b, c, d = values
    assert_close(((wide[0] * wide[1] + wide[2]) / (wide[3] + 1)).item(), (a * b + c) / (d + 1), 1e-13)
    assert_close(wide.sum().item(), a + b + c + d, 1e-13)
    assert_close(wide.reshape((2, 2)).sum(axis=0).item(1), b + d, 1e-13)
    assert_close(wide.sum_by(np.array([2, 0, 2, 0]), 3).item(2), a + c, 1e-13)


@given(st.floats(-1e12, 1e12))
def test_from_log_keeps_every_digit(logarithm):
    with mpmath.workdps(40):
        assert abs(Wide.from_log([logarithm]).item(0) / mpmath.exp(logarithm) - 1) < 1e-15
