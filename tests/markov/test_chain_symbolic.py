import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from markov import Chain
from tests.markov.chains import assert_same
from trees.common.errors import InputError, TooLargeError

a, b = sympy.symbols("a b")
POINT = {a: sympy.Rational(1, 7), b: sympy.Rational(2, 11)}
MIXING = sympy.Matrix([[1 - a, a, 0], [b, 1 - a - b, a], [b / (1 + b), 0, 1 / (1 + b)]])
ABSORBING = sympy.Matrix([[1, 0, 0, 0], [a, 0, 1 - a, 0], [0, b, 0, 1 - b], [0, 0, 0, 1]])

QUESTIONS = {
    "laws": lambda chain: chain.stationary_laws()[0],
    "probabilities": lambda chain: chain.hitting_probabilities({0}),
    "times": lambda chain: chain.hitting_times({0, len(chain.states) - 1}),
    "variances": lambda chain: chain.hitting_variances({0, len(chain.states) - 1}),
    "distribution": lambda chain: chain.hitting_distribution({0}, 4, "uniform").cdf,
    "committor": lambda chain: chain.committor({0}, {2}),
    "absorption": lambda chain: chain.absorption_probabilities(),
    "entrance": lambda chain: chain.absorption_law(1, {0, 2}),
    "visits": lambda chain: chain.expected_visits(1, {0}),
    "passage": lambda chain: chain.passage_times(),
    "later": lambda chain: chain.law_after(5, {1: "1/3", 2: "2/3"}),
    "watched": lambda chain: chain.watched({0, len(chain.states) - 1}).matrix,
    "expectation": lambda chain: chain.law_after(2, 1).expectation(lambda x: x - 1),
}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("P", [MIXING, ABSORBING])
@pytest.mark.parametrize("name", QUESTIONS)
def test_formulas_take_the_values_of_the_numeric_chain(name, P, sparse):
    chain = Chain(P.todok(), states=range(P.rows)) if sparse else Chain(P)
    formulas, numbers = (np.asarray(QUESTIONS[name](each)).flat for each in (chain, Chain(P.subs(POINT))))
    for formula, number in zip(formulas, numbers, strict=True):
        assert (Fraction(formula.subs(POINT)) if isinstance(formula, sympy.Basic) else formula) == number
        assert isinstance(formula, float) == (number == np.inf)


def test_two_states():
    chain = Chain([[1 - a, a], [b, 1 - b]])
    assert chain.stationary()[0] == b / (a + b)
    assert chain.is_reversible()
    assert not Chain(MIXING).is_reversible()
    assert chain.reversed().probability(0, 1) == a
    assert chain.law_after(1, [b, 1 - b]).mass({0, 1}) == 1
    assert chain.subs({"a": "1/4"}).stationary()[0] == 4 * b / (4 * b + 1)
    assert chain.subs({a: 0, b: 1}).transient == {1}
    assert_same(chain.subs({a: 1e-200, b: 0.5}).stationary().log10[1], np.log10(2e-200))
    with pytest.raises(InputError, match="from 0 to 0 is negative"):
        chain.subs({a: 2, b: 0})
    with pytest.raises(InputError, match="give a value to a, b"):
        chain.to_float()
    with pytest.raises(InputError, match="not formulas"):
        chain.spectral_gap()
    with pytest.raises(TooLargeError, match="subs"):
        chain.law_after(10**6, 0)
    with pytest.raises(InputError, match="sums to a - b"):
        Chain([[1 - b, a], [0, 1]])


def test_irrational_entries_stay_exact():
    chain = Chain([["1 - exp(-1000)", "exp(-1000)"], ["sqrt(2) - 1", "2/(2 + sqrt(2))"]])
    assert chain.hitting_times({1})[0] == sympy.exp(1000)
    assert_same(chain.stationary().log10[1], chain.to_float().stationary().log10[1])
    assert Chain([[1, "log(6) - log(2) - log(3)"], [0, 1]]).closed_classes == ({0}, {1})
    with pytest.raises(InputError, match="from 0 to 1 is negative"):
        Chain([["sqrt(2)", "1 - sqrt(2)"], [0, 1]])


def test_an_expectation_of_quotients_is_one_quotient():
    p = sympy.Symbol("p")
    law = Chain([[0, 1], [1, 0]]).law("uniform")
    assert law.expectation({0: 1 / p, 1: 1 / (1 - p)}) == sympy.cancel(1 / (2 * p * (1 - p)))


def one_plus_one(n, p):
    """On OneMax, by the number of ones."""

    def step(k):
        for up, down in np.ndindex(n - k + 1, k + 1):
            chance = math.comb(n - k, up) * math.comb(k, down) * p ** (up + down) * (1 - p) ** (n - up - down)
            yield max(k + up - down, k), chance

    return Chain.explore(0, step)


def test_the_mean_runtime_as_a_formula():
    p = sympy.Symbol("p")
    chain, exact = one_plus_one(8, p), one_plus_one(8, Fraction(1, 8))
    times, expected = chain.hitting_times({8}), exact.law("uniform").expectation(exact.hitting_times({8}))
    for law in (chain.law("uniform"), exact.law("uniform"), exact.to_float().law("uniform")):
        mean = law.expectation(times).xreplace({p: sympy.Rational(1, 8)})
        assert abs(mean / expected - 1) <= (0 if law.exact else 1e-14)


def test_expectations_are_in_lowest_terms():
    law = Chain([[1 - a, a], [b, 1 - b]]).stationary()
    assert law.expectation({0: a + b, 1: 0}) == b
    assert law.expectation({0: a, 1: -b}) == 0
    assert law.expectation(lambda x: 0.5) == Fraction(1, 2)
    assert law.expectation(lambda x: sympy.sqrt(2) * sympy.exp(-2 * a)) == sympy.sqrt(2) * sympy.exp(-2 * a)


def test_a_float_in_an_expectation_means_its_short_fraction_as_it_does_in_the_chain():
    law = Chain([[1 - a, a], [1, 0]]).stationary()
    assert law.expectation(lambda x: x / 3).equals(a / (3 * a + 3))
    assert law.expectation(lambda x: a * (1 / 3)) == a / 3


@pytest.mark.parametrize("value", [1 / 3, -(2**0.5), 0.0])
def test_a_constant_expectation_of_floats_does_not_pass_for_exact(value):
    found = Chain([[1 - a, a], [1, 0]]).stationary().expectation(lambda x: value)
    assert type(found) is float
    assert found == pytest.approx(value, rel=1e-15, abs=0)
