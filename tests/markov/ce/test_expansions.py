"""Expansions at infinity, against the formula's own value in balls at huge arguments."""

import functools
import random

import pytest
import sympy
from flint import arb
from sympy import E, Rational, exp, log, sqrt

from markov.ce.theorems.growth.constants import UnclassifiedError
from markov.ce.theorems.growth.expansions import Expander, X
from markov.domains import balls as enclosures
from markov.elimination.effort import OverBudgetError
from trees.common.balls import precision

COUNT = 100


def positive_formula(rng, depth):
    if depth == 0:
        return rng.choice([X, X + 1, 2 * X + 3, 1 / X, log(X + 1), Rational(3, 2), sqrt(2), 1 / log(X + 2)])
    a, b = positive_formula(rng, depth - 1), positive_formula(rng, rng.randrange(depth))
    forms = [
        lambda: a + b,
        lambda: a * b,
        lambda: a / (a + b),
        lambda: a ** rng.choice([-2, Rational(1, 2), Rational(-2, 3), 3]),
        lambda: log(1 + a),
        lambda: a ** (b / (1 + b)),
        lambda: exp(rng.choice([-1, 1]) * sqrt(log(1 + a))),
        lambda: sqrt(a**2 + b) - a,
    ]
    return rng.choice(forms)()


def value(expander, monomial, point):
    total = arb(0)
    for scale, multiple in monomial:
        if isinstance(scale, int):
            size = functools.reduce(lambda x, _: x.log(), range(scale), arb(point))
        elif isinstance(scale, frozenset):
            size = value(expander, scale, point)
        else:
            with precision(40_000):
                size = enclosures.ball(scale, {X: sympy.Integer(point)})
        total += size * expander.constants.ball(multiple)
    return total.exp()


def test_the_remainder_bounds_what_the_terms_leave_out():
    rng, checked = random.Random(1), 0
    for _ in range(COUNT):
        formula, expander = positive_formula(rng, 3), Expander()
        try:
            found = expander.expand(formula, lambda found: found.terms)
        except OverBudgetError:
            continue
        with precision(40_000):
            point = 2**4000
            rest = enclosures.ball(formula, {X: sympy.Integer(point)})
            with precision(1024):
                terms = [value(expander, m, point) * expander.constants.ball(c) for m, c in found.terms]
                bound = 0 if found.remainder is None else value(expander, found.remainder, point)
                assert not abs(rest - sum(terms)) > 100 * bound, formula
                assert expander.final_sign(formula) == 1
        checked += 1
    assert checked > 0.85 * COUNT


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        (X * (X + 1) ** (-1 + 1 / (2 * log(X + 1))), sqrt(E)),
        ((1 + 2 / X) ** X, E**2),
        (X * ((1 + 1 / X) ** X - E), -E / 2),
        (exp(X) * (exp(exp(-X)) - 1), 1),
        ((3**X + 5**X) ** (1 / X), 5),
        (X**2 * (sqrt(X**2 + 1) - X - 1 / (2 * X)) * X, -Rational(1, 8)),
        (log(log(X**2 + 1)) - log(log(X)), log(2)),
        ((5 - X) ** 3 / X**3, -1),
        (4 ** (X + 1) / 2 ** (2 * X), 4),
        ((X + 1) ** (X + 1) / X ** (X + 1), E),
    ],
)
def test_known_limits_are_found_exactly(formula, limit):
    expander, nudge = Expander(), Rational(1, 10**50)
    assert [expander.limit_sign(formula - limit + side * nudge) for side in (-1, 0, 1)] == [-1, 0, 1]


@pytest.mark.parametrize(
    "formula",
    [
        sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1 + 1 / X,  # An identity between atoms.
        1 / (1 - 1 / X) - X / (X - 1) - exp(-X),  # A difference beyond every term.
        log(1 - X),
    ],
)
def test_a_sign_that_is_not_proven_is_not_given(formula):
    with pytest.raises(UnclassifiedError):
        Expander().final_sign(formula)
