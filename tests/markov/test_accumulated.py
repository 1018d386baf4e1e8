"""The long run, costs, conditional times and derivatives, against linear algebra in rationals and against sympy."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from markov import Chain, ContinuousChain
from tests.markov.chains import assert_all_same, assert_same, build, completed, every_form, fundamental, random_matrix
from trees.common.errors import InputError


@every_form
def test_the_long_run_mixes_the_closed_classes(form):
    P = completed(6, [(0, 1, "1e-400"), (0, 3, "1/2"), (1, 2, 1), (2, 1, 1), (3, 4, "1/3"), (4, 3, "2/3")])
    rare = Fraction(2, 10**400 + 2)
    assert_all_same(build(P, form).long_run(0), [0, rare / 2, rare / 2, (1 - rare) * 2 / 3, (1 - rare) / 3, 0])
    assert_all_same(build(P, form).long_run({1: "1/2", 5: "1/2"}), [0, 0.25, 0.25, 0, 0, 0.5])


@every_form
@pytest.mark.parametrize("seed", range(3))
def test_costs_and_conditional_times(seed, form):
    P = random_matrix(seed, irreducible=True)
    chain = build(P, form)
    each = [x * x + sum(P[x][y] * abs(x - y) for y in range(6)) for x in range(5)]
    found = chain.hitting_costs({5}, lambda x: x * x, lambda x, y: abs(x - y))
    assert_all_same(found, [*fundamental(P, range(5)).dot(each), 0])
    chances = chain.committor({0}, {5}) if chain.exact else build(P, "exact dense").committor({0}, {5})
    live = [x for x in range(1, 5) if chances[x]]
    tilted = {x: {y: P[x][y] * chances[y] / chances[x] for y in live} for x in live}
    times = dict(zip(live, fundamental(tilted, live).sum(1), strict=True)) | {5: 0}
    assert_all_same(chain.conditional_hitting_times({5}, avoiding={0}), [times.get(x, math.inf) for x in range(6)])


def test_a_cost_is_infinite_only_where_it_is_paid_for_ever():
    chain = ContinuousChain({(0, 1): 1, (0, 2): 3})
    assert list(chain.hitting_costs({1}, {0: 8}).values()) == [2, 0, 0]
    assert list(chain.hitting_costs({1}, lambda x: x != 1).values()) == [math.inf, 0, math.inf]
    assert chain.hitting_costs({1}, move_cost={(0, 2): 4.0})[0] == 3.0
    price = sympy.Symbol("c")
    assert chain.hitting_costs({1}, {0: price})[0] == price / 4
    assert list(chain.hitting_costs({0, 1, 2}, {0: 1.5}, {(0, 1): 1}).values()) == [0, 0, 0]
    for cost, message in ({0: -1}, "negative"), ({7: 1}, "7"), (None, "give a cost"), ({0: math.inf}, "infinite"):
        with pytest.raises(InputError, match=message):
            chain.hitting_costs({1}, cost)


@pytest.mark.parametrize("kind", [Chain, ContinuousChain])
def test_the_derivative_at_a_point_is_that_of_the_formula(kind):
    p, r = sympy.symbols("p r", positive=True)
    moves = sympy.Matrix([[0, p**2, p * r, 0], [r / 3, 0, p / 2, 0], [sympy.exp(-1 / r), r, 0, 0], [p, 0, 0, 0]])
    rest = sympy.diag(*(moves * sympy.ones(4, 1)))
    chain = kind(moves - rest + sympy.eye(4) * int(kind is Chain))
    point = {p: sympy.Rational(1, 5), r: sympy.Rational(1, 300)}
    for symbol in p, r:
        formulas, values = chain.stationary_derivative(symbol), chain.stationary_derivative(str(symbol), at=point)
        for x in range(4):
            expected = sympy.diff(chain.stationary()[x], symbol).subs(point).evalf(30)
            assert_same(values[x], expected)
            assert_same(sympy.sympify(formulas[x]).subs(point).evalf(30), expected)


def test_derivatives_at_the_edge_at_zero_and_where_there_is_none():
    p, r = sympy.symbols("p r")
    chain = Chain([[1 - p, p], [r, 1 - r]])
    assert list(chain.stationary_derivative(p, {p: 0, r: "1/4"}).values()) == [-4, 4]
    assert np.asarray(chain.stationary_derivative(p, {p: 0.25, r: 0.25})).tolist() == [-1.0, 1.0]
    even = ContinuousChain([[0, sympy.exp(p)], [sympy.exp(p), 0]]).stationary_derivative(p, {p: 1})
    assert list(even.values()) == [0, 0]
    for at, message in ({p: 0, r: 0}, "not unique"), ({p: "1/2"}, "value for r"), ({p: 2, r: 1}, "negative"):
        with pytest.raises(InputError, match=message):
            chain.stationary_derivative(p, at)
    with pytest.raises(InputError, match="no derivative"):
        ContinuousChain([[0, sympy.sqrt(p)], [1, 0]]).stationary_derivative(p, {p: 0})


def test_no_derivative_is_given_at_a_corner():
    p = sympy.Symbol("p", positive=True)
    for rate in (sympy.Min(p, 1), 1 - abs(p - 1), sympy.Piecewise((p, p < 1), (1, True))):
        chain = ContinuousChain([[0, rate], [2, 0]])
        assert chain.stationary_derivative(p, {p: "1/2"})[0] == Fraction(-8, 25)
        with pytest.raises(InputError, match="changes its formula at this point"):
            chain.stationary_derivative(p, {p: 1})
