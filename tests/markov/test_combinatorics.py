import math
from fractions import Fraction

import pytest
from flint import arb

from markov.combinatorics import binomial_table, power, power_slope, powers, some_of
from markov.domains import RATIONALS, WIDE
from trees.common.balls import precision

A, B = Fraction(2, 7), Fraction(3, 5)


@pytest.mark.parametrize("count", [1, 2, 7, 12])
def test_powers_without_subtraction(count):
    a, b = RATIONALS.of([A]), RATIONALS.of([B])
    assert (power(b, count).item(0), power(b, 0).item(0)) == (B**count, 1)
    assert [each.item() for each in powers(b, count)[0]] == [B**k for k in range(count + 1)]
    assert some_of(count, a, b).item(0) == (A + B) ** count - B**count
    assert power_slope(a * 0, b, count).item(0) == count * B ** (count - 1)


@pytest.mark.parametrize(("step", "base"), [(1e-30, 0.9), (1e-7, 1 - 1e-6), (0.3, 0.7), (0.9999, 1e-30)])
@pytest.mark.parametrize("exponent", [3, 1023, 10**6])
def test_a_slope_in_floats_loses_a_few_roundings_for_each_factor(step, base, exponent):
    found = power_slope(WIDE.of([step]), WIDE.of([base]), exponent)
    with precision(400):
        true = ((arb(base) + step) ** exponent - arb(base) ** exponent) / step
        ratio = arb(found.mantissa[0]) * arb(2) ** int(found.exponent[0]) / true
        assert abs(ratio - 1) < 3e-16 * exponent


def test_the_binomial_table():
    table = binomial_table(4, RATIONALS.of([A]), RATIONALS.of([1 - A]))
    true = [[math.comb(n, k) * A**k * (1 - A) ** (n - k) for k in range(5)] for n in range(5)]
    assert [[each.item() for each in row] for row in table] == true
