import math
from fractions import Fraction
from itertools import pairwise

import sympy
from hypothesis import given
from hypothesis import strategies as st

from potentials.parametric.piecewise import Piecewise, line
from potentials.parametric.regions import Region, Span
from trees.logsum import log

GRID = [Fraction(k, 12) for k in range(1, 130)]

lines = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9).map(Fraction)), min_size=1, max_size=6)


def least(some, lam):
    return min(slope * lam + intercept for slope, intercept in some)


@given(lines, lines, lines)
def test_operations_agree_with_pointwise_arithmetic(a, b, c):
    f, g, h = map(Piecewise.envelope, (a, b, c))
    result = (f - g).minimum(h - f) + g
    assert all(low < high for low, high in pairwise((0, *result.cuts)))
    assert all(left[0] != right[0] for left, right in pairwise(result.lines))
    for lam in [*GRID[::5], *result.cuts]:
        assert result(lam) == min(least(a, lam) - least(b, lam), least(c, lam) - least(a, lam)) + least(b, lam)


@given(lines, lines, lines)
def test_sets_agree_with_pointwise_logic(a, b, c):
    f, g, h = map(Piecewise.envelope, (a, b, c))
    region = (f - g).zeros().complement() & (f - h).zeros()
    as_sympy = region.to_sympy()
    assert region.complement().complement() == region
    for lam in GRID[1::2]:
        assert (lam in region) == (f(lam) != g(lam) and f(lam) == h(lam))
    assert all((sympy.Rational(lam) in as_sympy) == (lam in region) for lam in GRID[5::6])


def test_lines_that_meet_in_one_logarithmic_point_leave_no_sliver():
    function = Piecewise.envelope([(2, Fraction(0)), (1, log(2) + log(5)), (0, log(100))])
    assert function.cuts == (log(10),)


def test_an_isolated_zero_is_a_point_and_its_complement_is_open():
    point = line(1, -log(3)).zeros()
    assert point.to_sympy() == sympy.FiniteSet(sympy.log(3))
    assert str(point.complement()) == "0 < lambda < log(3) or lambda > log(3)"
    assert point.complement().supremum() == math.inf
    assert str(Region()) == "no lambda"


def test_the_simplest_member_lies_inside():
    assert Span(Fraction(15), Fraction(17), False, True).simplest() == 16
    assert Span(log(2), Fraction(7, 10), False, False).simplest() == Fraction(89, 128)
