import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import in_full
from trees.logsum import log
from trees.numbers.expressions import parse_expression
from trees.numbers.numerals import parse_rational
from trees.numbers.scalars import as_cost, as_integer, as_number, public

P, Q = 2**89 - 1, 2**107 - 1
terms = st.lists(st.tuples(st.integers(-5, 5), st.sampled_from([2, 3, 6, 10, 12, 35, P, P * Q, Q**2, 6 * P])))


def total(pairs):
    return sum((weight * log(base) for weight, base in pairs), Fraction(0))


def product(pairs):
    return math.prod((Fraction(base) ** weight for weight, base in pairs), start=Fraction(1))


@given(terms, terms)
def test_sums_of_logarithms_compare_as_their_products_do(first, second):
    assert (total(first) < total(second)) == (product(first) < product(second))
    assert (total(first) == total(second)) == (product(first) == product(second))
    assert total(first) == log(product(first))
    assert hash(total(first)) == hash(log(product(first)))
    assert as_cost(public(total(first)), "cost") == total(first)


def test_a_difference_far_below_float_precision_has_its_sign():
    assert log(10**60 + 1) > 60 * log(10)
    assert float(log(10**60 + 1) - 60 * log(10)) == pytest.approx(1e-60, rel=1e-14, abs=0)


def test_equal_costs_are_equal_in_sympy():
    assert public(log(2) + log(5)) == sympy.log(10)
    assert public(log(4) + log(5)) == sympy.log(20)


@pytest.mark.parametrize(
    ("given_value", "expected"),
    [
        ("0.1", Fraction(1, 10)),
        (" -1 / 3 ", Fraction(-1, 3)),
        ("1E-400", Fraction(1, 10**400)),
        ("2^-3", Fraction(1, 8)),
        (Decimal("0.25"), Fraction(1, 4)),
        (np.int64(3), Fraction(3)),
        (sympy.Rational(2, 3), Fraction(2, 3)),
        (np.float32(0.5), 0.5),
        (sympy.Float(0.5), 0.5),
        (sympy.oo, math.inf),
        ("Inf", math.inf),
    ],
)
def test_numbers_keep_their_exactness(given_value, expected):
    value = as_number(given_value, "x")
    assert value == expected
    assert type(value) is type(expected)


def test_numbers_of_any_length_survive_text():
    value = Fraction(3**20000, 7**20000)
    assert parse_rational(in_full(value)) == value


@pytest.mark.parametrize(
    "bad", ["", "abc", "1/0", "log(0)", "sqrt(-1)", "print(1)", "(1).real", "True", math.nan, None, sympy.nan, 1j]
)
def test_what_is_not_a_number_is_refused_by_name(bad):
    with pytest.raises(InputError, match="the rate"):
        as_number(bad, "the rate")


def test_a_number_is_not_flushed_to_zero():
    with pytest.raises(InputError, match="range of floats"):
        as_number(mpmath.mpf("1e-400"), "x")


@pytest.mark.parametrize(
    "huge", ["9**9**9", "1e999999999", "exp(exp(exp(100)))", "((t+1)^1000)^1000", "t^t^t", "-" * 500 + "1"]
)
def test_huge_formulas_are_refused(huge):
    with pytest.raises(TooLargeError):
        parse_expression(huge, {"t": sympy.Symbol("t")})


@pytest.mark.parametrize("bad", [2.5, True, "x", math.inf, 1])
def test_counts_are_whole_and_large_enough(bad):
    with pytest.raises(InputError, match="population"):
        as_integer(bad, "population", least=2)


def test_the_functions_of_schedules_are_read():
    t = sympy.Symbol("t", positive=True, integer=True)
    formulas = [
        sympy.Max(sympy.Rational(1, 100), 1 / (t + 1)),
        sympy.Min(sympy.S.Half, 3 / t, 1 / sympy.sqrt(t)),
        sympy.tanh(1 / t) + sympy.sinh(1 / t) / sympy.cosh(t),
        sympy.Abs(sympy.sin(t)) / (2 + sympy.cos(t)) + (-1) ** t,
        1 / sympy.factorial(t) + sympy.floor(t / 2) / sympy.ceiling(sympy.log(t + 1)),
        sympy.Piecewise((sympy.S.Half, t < 9), (1 / t, True)),
    ]
    for formula in formulas:
        assert parse_expression(str(formula), {"t": t}) == formula
    assert as_number("max(1/3, 0.25)", "x") == Fraction(1, 3)


@pytest.mark.parametrize(
    "bad",
    [
        *("factorial(10^9)", "sinh(sinh(99))", "2^factorial(9999/2)", "floor(exp(9999))", "factorial(-1)"),
        *("Max(sqrt(-1), 1)", "Max()", "log(2, 3)", "Piecewise(1)", "Piecewise((1, 1/0 < 2))", "gamma(2)"),
        "sin(" * 30 + "1" + ")" * 30,
    ],
)
def test_bad_calls_are_refused(bad):
    with pytest.raises(InputError):
        parse_expression(bad)
