"""A proof that a formula lies strictly between 0 and 1 at every t = 1, 2, ...

Limits say nothing of this, and it matters: a single rate of 1 turns every later product prod (1 - rho_m) into 0.
The integers below some T are covered by interval arithmetic on ranges that are halved where needed. From T on the
signs of f and 1 - f follow from their factors, from interval arithmetic on [T, inf) or from their derivatives.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy
from mpmath import iv
from mpmath.ctx_iv import ivmpf

from markov.ce.theorems.growth.asymptotics import alternates, is_regular
from markov.ce.theorems.growth.constants import STEP, UnclassifiedError
from markov.ce.theorems.growth.expansions import Expander, X, size
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.errors import TooLargeError
from trees.common.wording.values import Value

TAILS = (4, 64, 2**12, 2**24, 2**64)
MOST_DERIVATIVES = 2

_STEPS_OF_A_VALUE = 10
"""How much dearer an exact value or a derivative is than an interval."""


def first_one(formula: sympy.Expr, value_at: Callable[[int], Value]) -> float | None:
    """The first t at which `formula` is 1; inf if it always lies in (0, 1); None if neither could be proven.

    `value_at` gives the exact value at one t, and raises an error if that is outside (0, 1].

    >>> first_one(1 / (1 + (X - 1000) ** 2), lambda t: 1 / (1 + (t - 1000) ** 2))
    1000
    """
    first, start, budget = math.inf, 1, Expander().budget
    with suppress(TooLargeError):
        for tail in TAILS:
            for t in _doubtful(formula, start, tail - 1, budget):
                first = min(first, t) if value_at(t) == 1 else first
            if _stays_inside(formula, tail):
                return first
            start = tail
    return first if first < math.inf else None


def _doubtful(formula: sympy.Expr, first: int, last: int, budget: Budget) -> Iterator[int]:
    """The t from `first` to `last` at which intervals do not show `formula` to be inside (0, 1), in rising order."""
    ranges, seconds = [(first, last)], STEP * size(formula)
    while ranges:
        budget.spend(seconds)
        low, high = ranges.pop()
        if _inside(formula, low, high):
            continue
        if low < high:
            ranges += [((low + high) // 2 + 1, high), (low, (low + high) // 2)]
        else:
            budget.spend(_STEPS_OF_A_VALUE * seconds)
            yield low


def _stays_inside(formula: sympy.Expr, start: int) -> bool:
    at = Expander()
    try:
        return _sign_from(formula, start, at) == _sign_from(1 - formula, start, at) == 1
    except OverBudgetError:
        return False


def _inside(formula: sympy.Expr, low: int, high: int) -> bool:
    try:
        values = _enclose(formula, iv.mpf([low, high]))
    except UnclassifiedError:
        return False
    return bool(values.a > 0 and values.b < 1)


def _sign_from(formula: sympy.Expr, start: int, at: Expander, derivatives: int = MOST_DERIVATIVES) -> int:
    """The sign that `formula` has on the whole of [start, inf), or 0 if none was proven."""
    at.budget.spend(STEP * _STEPS_OF_A_VALUE * size(formula))
    if sign := _sign_of_values(formula, iv.mpf([start, math.inf])):
        return sign
    if isinstance(formula, sympy.exp):
        return 1
    if formula.is_Mul:
        return math.prod(_sign_from(factor, start, at, derivatives) for factor in formula.args)
    if formula.is_Pow:
        base = _sign_from(formula.base, start, at, derivatives)
        return base ** int(formula.exp % 2) if base and formula.exp.is_Integer else max(base, 0)
    if isinstance(formula, sympy.Add | sympy.Min | sympy.Max | sympy.Piecewise):
        parts = [part.expr for part in formula.args] if formula.is_Piecewise else formula.args
        signs = {_sign_from(part, start, at, derivatives) for part in parts}
        if signs in ({1}, {-1}):
            return signs.pop()
    if not is_regular(formula):
        return 0
    top, bottom = sympy.fraction(sympy.together(formula))
    if bottom.has(X):
        sign = _sign_from(top, start, at, derivatives) * _sign_from(bottom, start, at, derivatives)
        if sign:
            return sign
    return _sign_by_slope(formula, start, at, derivatives) if derivatives else 0


def _sign_by_slope(regular: sympy.Expr, start: int, at: Expander, derivatives: int) -> int:
    """A monotone function keeps its sign if it moves away from 0, or if its limit is not past 0."""
    sign = _sign_of_values(regular, iv.mpf(start))
    slope = sign and _sign_from(regular.diff(X), start, at, derivatives - 1)
    try:
        return sign if slope and (slope == sign or sign * at.limit_sign(regular) >= 0) else 0
    except OverBudgetError:
        return 0


def _sign_of_values(formula: sympy.Expr, points: ivmpf) -> int:
    try:
        values = _enclose(formula, points)
    except UnclassifiedError:
        return 0
    return 1 if values.a > 0 else -1 if values.b < 0 else 0


def _enclose(formula: sympy.Expr, points: ivmpf) -> ivmpf:
    """An interval that holds `formula` on all `points`. It is refused where the formula may have a pole."""
    if formula == X:
        return points
    if formula.is_Rational:
        return iv.mpf(formula.p) / formula.q
    if formula in (sympy.E, sympy.pi):
        return iv.mpf(iv.e if formula == sympy.E else iv.pi)
    if formula.is_Piecewise:
        return _enclose_branches(formula, points)
    if alternates(formula) and formula.exp.is_polynomial(X) and formula.exp.as_poly(X).domain.is_ZZ:
        return iv.mpf([-1, 1]) * _enclose((-formula.base) ** formula.exp, points)
    parts = [_enclose(part, points) for part in formula.args if isinstance(part, sympy.Expr)]
    if formula.is_Add or formula.is_Mul:
        return sum(parts) if formula.is_Add else math.prod(parts)
    if formula.is_Pow and formula.exp.is_Integer and (formula.exp > 0 or 0 not in parts[0]):
        return parts[0] ** int(formula.exp)
    if formula.is_Pow and parts[0].a > 0:
        return _exp(parts[1] * iv.log(parts[0]))
    return _enclose_function(formula, parts)


def _enclose_function(formula: sympy.Expr, parts: list[ivmpf]) -> ivmpf:
    if isinstance(formula, sympy.exp):
        return _exp(parts[0])
    if isinstance(formula, sympy.log) and parts[0].a > 0:
        return iv.log(parts[0])
    if isinstance(formula, sympy.sin | sympy.cos):
        return iv.mpf([-1, 1])
    if isinstance(formula, sympy.floor | sympy.ceiling):
        return parts[0] + iv.mpf([-1, 0] if isinstance(formula, sympy.floor) else [0, 1])
    if isinstance(formula, sympy.Abs):
        return abs(parts[0])
    if isinstance(formula, sympy.factorial) and parts[0].a >= 1:
        return iv.mpf([parts[0].a, math.inf])
    if isinstance(formula, sympy.Min | sympy.Max):
        pick = min if isinstance(formula, sympy.Min) else max
        return iv.mpf([pick(part.a for part in parts), pick(part.b for part in parts)])
    raise UnclassifiedError


def _exp(exponent: ivmpf) -> ivmpf:
    if any(2**100 < abs(end) < math.inf for end in (exponent.a, exponent.b)):  # The result would not fit in memory.
        raise UnclassifiedError
    return iv.exp(exponent)


def _enclose_branches(piecewise: sympy.Expr, points: ivmpf) -> ivmpf:
    values = []
    for value, condition in piecewise.args:
        sign = _sign_of_values(condition.lhs - condition.rhs, points) if condition.is_Relational else 0
        settled = condition.func(sign, 0) if sign else condition
        if settled is not sympy.false:
            values.append(_enclose(value, points))
        if settled is sympy.true:
            return iv.mpf([min(value.a for value in values), max(value.b for value in values)])
    raise UnclassifiedError
