"""Convergence of series, decided from the formula of their terms and never from partial sums.

A function is *regular* if it is built from its variable by arithmetic, powers, exp and log. Such a function has a
limit and ends with a fixed sign (Hardy), and its expansion at infinity shows both. Any other formula is
enclosed between two regular ones for all large t, and a test counts only if the enclosure settles it. None means
"could not tell".

Both tests climb the scale t, log t, log log t, ... They move up a rung when their limit is exactly 1.
"""

from collections.abc import Callable
from functools import cmp_to_key, partial, reduce
from typing import TypeAlias

import sympy

from markov.ce.theorems.growth.constants import UnclassifiedError
from markov.ce.theorems.growth.expansions import Expander, X, size
from markov.elimination.effort import OverBudgetError

RUNGS = 5

Envelope: TypeAlias = tuple[sympy.Expr, sympy.Expr]


def sum_diverges(term: sympy.Expr) -> bool | None:
    """Whether the sum of a positive `term` is infinite.

    >>> sum_diverges(1 / (X * sympy.log(X))), sum_diverges(1 / (X * sympy.log(X) ** 2))
    (True, False)
    """
    return _monotone_test(term, _sum_diverges, rising=True)


def products_diverge(rate: sympy.Expr, power: int) -> bool | None:
    """Whether the sum over t of prod_(m <= t) (1 - rate(m))^power is infinite, for rates in (0, 1).

    >>> products_diverge(1 / (2 * X + 2), 2), products_diverge(1 / (2 * X + 2), 3)
    (True, False)
    """
    return _monotone_test(rate, partial(_products_diverge, power=power), rising=False)


def stays_away_from_zero(term: sympy.Expr) -> bool | None:
    """Whether a positive `term` has a positive lower bound."""
    return _monotone_test(term, lambda at, regular: at.limit_sign(regular) > 0, rising=True)


def ends_positive(formula: sympy.Expr) -> bool | None:
    """True if `formula` is positive for all large t, and False if it is so for no large t."""
    return _monotone_test(formula, lambda at, regular: at.final_sign(regular) > 0, rising=True)


def is_regular(formula: sympy.Expr) -> bool:
    """Whether `formula` is built from real numbers and X by arithmetic, powers, exp and log."""
    if not formula.has(X) or formula == X:
        return bool(formula.is_real)
    allowed = isinstance(formula, sympy.Add | sympy.Mul | sympy.Pow | sympy.exp | sympy.log)
    may_alternate = formula.is_Pow and formula.exp.has(X) and not formula.base.is_positive
    return allowed and not may_alternate and all(map(is_regular, formula.args))


def alternates(formula: sympy.Expr) -> bool:
    """Whether `formula` is a power such as (-1)^t."""
    return bool(formula.is_Pow and formula.base.is_negative and formula.exp.has(X))


def _monotone_test(formula: sympy.Expr, test: Callable[[Expander, sympy.Expr], bool], rising: bool) -> bool | None:
    """Apply a `test` that, once true, stays true for larger formulas (if `rising`) or for smaller ones."""
    at = Expander()
    try:
        size(formula)
        lower, upper = _envelope(at, formula)
        hardest, easiest = (lower, upper) if rising else (upper, lower)
        if test(at, hardest):
            return True
        return None if lower != upper and test(at, easiest) else False
    except OverBudgetError:
        return None


def _sum_diverges(at: Expander, term: sympy.Expr) -> bool:
    """Compare with 1/(t log t ... (log_k t)^c), which has a finite sum exactly if c > 1."""
    if at.final_sign(term) <= 0:
        return False
    rung = X
    for _ in range(RUNGS):
        if side := at.limit_sign(-sympy.log(term) / sympy.log(rung) - 1):
            return side < 0
        term, rung = term * rung, sympy.log(rung)
    raise UnclassifiedError


def _products_diverge(at: Expander, rate: sympy.Expr, power: int) -> bool:
    """Bertrand's test. Successive terms have the ratio 1 + power*rate + O(rate^2), and rate^2 never tips it."""
    excess, rung = power * X * rate, X
    for _ in range(RUNGS):
        if side := at.limit_sign(excess - 1):
            return side < 0
        rung = sympy.log(rung)
        excess = (excess - 1) * rung
    raise UnclassifiedError


def _hull(at: Expander, *regulars: sympy.Expr) -> Envelope:
    def final_order(first: sympy.Expr, second: sympy.Expr) -> int:
        return at.final_sign(first - second)

    ordered = sorted(regulars, key=cmp_to_key(final_order))
    return ordered[0], ordered[-1]


def _envelope(at: Expander, formula: sympy.Expr) -> Envelope:
    """Regular functions below and above `formula` for all large t."""
    if is_regular(formula):
        return formula, formula
    if isinstance(formula, sympy.sin | sympy.cos):
        return -sympy.S.One, sympy.S.One
    if isinstance(formula, sympy.Piecewise):
        return _branches(at, formula)
    if alternates(formula):
        height = _envelope(at, (-formula.base) ** formula.exp)[1]
        return -height, height
    parts = [_envelope(at, argument) for argument in formula.args if isinstance(argument, sympy.Expr)]
    lowers, uppers = [part[0] for part in parts], [part[1] for part in parts]
    if isinstance(formula, sympy.Add | sympy.exp) or (isinstance(formula, sympy.log) and at.final_sign(lowers[0]) > 0):
        return formula.func(*lowers), formula.func(*uppers)
    if isinstance(formula, sympy.Min | sympy.Max):
        end = isinstance(formula, sympy.Max)
        return _hull(at, *lowers)[end], _hull(at, *uppers)[end]
    if isinstance(formula, sympy.floor | sympy.ceiling):
        return (lowers[0] - 1, uppers[0]) if isinstance(formula, sympy.floor) else (lowers[0], uppers[0] + 1)
    if isinstance(formula, sympy.Abs):
        low, high = _hull(at, *(end * at.final_sign(end) for end in parts[0]))
        return low if at.final_sign(lowers[0] * uppers[0]) > 0 else sympy.S.Zero, high
    if isinstance(formula, sympy.factorial) and at.final_sign(lowers[0] - 1) >= 0:
        return sympy.exp(lowers[0] * (sympy.log(lowers[0]) - 1)), sympy.exp(uppers[0] * sympy.log(uppers[0]))
    if formula.is_Mul:
        return reduce(lambda left, right: _hull(at, *(a * b for a in left for b in right)), parts)
    if formula.is_Pow and at.final_sign(lowers[0]) > 0:
        return _hull(at, *(base**exponent for base in parts[0] for exponent in parts[1]))
    raise UnclassifiedError


def _branches(at: Expander, piecewise: sympy.Expr) -> Envelope:
    """The envelope of all branches that may be taken at large t."""
    ends: list[sympy.Expr] = []
    for value, condition in piecewise.args:
        taken = _ends_true(at, condition)
        if taken is not False:
            ends += _envelope(at, value)
        if taken:
            return _hull(at, *ends)
    raise UnclassifiedError


def _ends_true(at: Expander, condition: sympy.Expr) -> bool | None:
    if condition is sympy.true:
        return True
    if condition.is_Relational and is_regular(condition.lhs - condition.rhs):
        return bool(condition.func(at.final_sign(condition.lhs - condition.rhs), 0))
    return None
