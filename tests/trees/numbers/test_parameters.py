import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy

from trees.common.errors import InputError
from trees.logsum import log
from trees.numbers.parameters import read_parameter

KINDS = ["rational", "cost", "real", "symbolic"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("given", ["1/10", "0.1", Decimal("0.1"), Fraction(1, 10), sympy.Rational(1, 10), "1/(9+1)"])
def test_exact_forms(given, kind):
    read = read_parameter(given, "p", kind, above=0, below=1)
    assert (read.value, read.given, read.exact) == (Fraction(1, 10), Fraction(1, 10), True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_float_means_its_short_number(kind):
    read = read_parameter(1 / 3, "p", kind)
    assert (read.value, read.given, read.exact) == (Fraction(1, 3), 1 / 3, False)


def test_only_a_cost_moves_within_its_rounding():
    assert read_parameter(0.1 + 0.2, "lam", "cost").value == Fraction(3, 10)
    assert read_parameter(np.float32(0.3), "lam", "cost").value == Fraction(3, 10)
    assert float(read_parameter(1 - 1e-14, "mu", below=1).value) == 1 - 1e-14
    assert read_parameter(math.pi, "lam", "cost").radius > 0
    assert read_parameter(1 - 0.9 - 0.1 + 2**-54, "lam", "cost", above=0).value > 0


def test_irrational_numbers():
    rounded = read_parameter("sqrt(2)", "p")
    assert not rounded.exact
    assert abs(rounded.value**2 - 2) < Fraction(1, 10**58)
    assert read_parameter("log(2)", "p", "real").value == log(2)
    assert read_parameter("sqrt(2)", "p", "real", above=1).value == sympy.sqrt(2)
    with pytest.raises(InputError, match="logarithms of rationals"):
        read_parameter("sqrt(2)", "p", "cost")


def test_symbols():
    mu, positive = sympy.Symbol("mu"), sympy.Symbol("a", positive=True)
    assert read_parameter(mu, "mu", "symbolic", above=0, below=1).value == mu
    with pytest.raises(InputError, match="mu must be a number"):
        read_parameter(mu, "mu", "real")
    with pytest.raises(InputError, match="strictly between"):
        read_parameter(1 + positive, "mu", "symbolic", above=0, below=1)


@pytest.mark.parametrize(
    ("given", "ends", "words"),
    [
        (0, {"above": 0}, "be positive and finite"),
        (math.inf, {"least": 0}, "be finite and at least 0"),
        (1.0, {"least": 0, "below": 1}, r"lie in \[0, 1\)"),
        ("0", {"above": 0, "most": 1}, r"lie in \(0, 1\]"),
        ("log(3)", {"least": 0, "most": 1}, "lie between 0 and 1"),
        ("-inf", {}, "be a finite number"),
        (True, {}, "be a number"),
        (None, {}, "be a number"),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_refusals_name_the_parameter_and_its_range(given, ends, words, kind):
    with pytest.raises(InputError, match=f"^rho must {words}"):
        read_parameter(given, "rho", kind, **ends)


def test_closed_ends_belong_to_the_range():
    assert [read_parameter(end, "p", least=0, most=1).value for end in (0, 1.0)] == [0, 1]
