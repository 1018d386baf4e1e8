"""Convergence of series, decided from the formula of their terms and never from partial sums.

A function is *regular* if it is built from its variable by arithmetic, powers, exp and log. Such a function has a limit
and ends with a fixed sign (Hardy), and Gruntz's algorithm finds that limit. Any other formula is enclosed between two
regular ones for all large t, and a test counts only if the enclosure settles it. None means "could not tell".

Both tests climb the scale t, log t, log log t, ... They move up a rung when their limit is exactly 1.
"""

from collections.abc import Callable
from functools import cmp_to_key, reduce
from typing import Any, TypeAlias

import sympy
from sympy.core.function import PoleError

from markov.ce.theorems.allowance import within_allowance

RUNGS = 5

X = sympy.Symbol("x", positive=True)
"""The real variable of every formula here."""

Envelope: TypeAlias = tuple[Any, Any]


class UnclassifiedError(Exception):
    """The formula is beyond this analysis."""


def sum_diverges(term: Any) -> bool | None:
    """Whether the sum of a positive `term` is infinite.

    >>> sum_diverges(1 / (X * sympy.log(X))), sum_diverges(1 / (X * sympy.log(X) ** 2))
    (True, False)
    """
    return _monotone_test(term, _sum_diverges, rising=True)


def products_diverge(rate: Any, power: int) -> bool | None:
    """Whether the sum over t of prod_(m <= t) (1 - rate(m))^power is infinite, for rates in (0, 1).

    >>> products_diverge(1 / (2 * X + 2), 2), products_diverge(1 / (2 * X + 2), 3)
    (True, False)
    """
    return _monotone_test(rate, lambda regular: _products_diverge(regular, power), rising=False)


def stays_away_from_zero(term: Any) -> bool | None:
    """Whether a positive `term` has a positive lower bound."""
    return _monotone_test(term, lambda regular: _sign(limit(regular)) > 0, rising=True)


def ends_positive(formula: Any) -> bool | None:
    """True if `formula` is positive for all large t, and False if it is so for no large t."""
    return _monotone_test(formula, lambda regular: _final_sign(regular) > 0, rising=True)


def is_regular(formula: Any) -> bool:
    """Whether `formula` is built from real numbers and X by arithmetic, powers, exp and log."""
    if not formula.has(X) or formula == X:
        return bool(formula.is_real)
    allowed = isinstance(formula, sympy.Add | sympy.Mul | sympy.Pow | sympy.exp | sympy.log)
    may_alternate = formula.is_Pow and formula.exp.has(X) and not formula.base.is_positive
    return allowed and not may_alternate and all(map(is_regular, formula.args))


def alternates(formula: Any) -> bool:
    """Whether `formula` is a power such as (-1)^t."""
    return bool(formula.is_Pow and formula.base.is_negative and formula.exp.has(X))


def limit(regular: Any) -> Any:
    """The limit of a regular function, a real number or an infinity."""
    try:
        value = sympy.gruntz(regular, X, sympy.oo)
    except (NotImplementedError, PoleError, ValueError, TypeError, RecursionError):
        raise UnclassifiedError from None
    if not (value.is_number and value.is_extended_real):
        raise UnclassifiedError
    return value


@within_allowance
def _monotone_test(formula: Any, test: Callable[[Any], bool], rising: bool) -> bool | None:
    """Apply a `test` that, once true, stays true for larger formulas (if `rising`) or for smaller ones."""
    try:
        lower, upper = _envelope(formula)
        hardest, easiest = (lower, upper) if rising else (upper, lower)
        if test(hardest):
            return True
        return None if lower != upper and test(easiest) else False
    except UnclassifiedError:
        return None


def _sum_diverges(term: Any) -> bool:
    """Compare with 1/(t log t ... (log_k t)^c), which has a finite sum exactly if c > 1."""
    if _final_sign(term) <= 0:
        return False
    rung = X
    for _ in range(RUNGS):
        if side := _sign(limit(-sympy.log(term) / sympy.log(rung)) - 1):
            return side < 0
        term, rung = term * rung, sympy.log(rung)
    raise UnclassifiedError


def _products_diverge(rate: Any, power: int) -> bool:
    """Bertrand's test. Successive terms have the ratio 1 + power*rate + O(rate^2), and rate^2 never tips it."""
    excess, rung = power * X * rate, X
    for _ in range(RUNGS):
        if side := _sign(limit(excess) - 1):
            return side < 0
        rung = sympy.log(rung)
        excess = (excess - 1) * rung
    raise UnclassifiedError


def _sign(number: Any) -> int:
    if number.is_extended_positive or number.is_extended_negative:
        return 1 if number.is_extended_positive else -1
    if number.is_zero or sympy.simplify(number) == 0:
        return 0
    raise UnclassifiedError


def _final_sign(regular: Any) -> int:
    if not regular.has(X):
        return _sign(regular)
    return 0 if sympy.simplify(regular) == 0 else _sign(limit(regular)) or _sign(limit(1 / regular))


def _final_order(first: Any, second: Any) -> int:
    return _final_sign(first - second)


def _hull(*regulars: Any) -> Envelope:
    ordered = sorted(regulars, key=cmp_to_key(_final_order))
    return ordered[0], ordered[-1]


def _envelope(formula: Any) -> Envelope:
    """Regular functions below and above `formula` for all large t."""
    if is_regular(formula):
        return formula, formula
    if isinstance(formula, sympy.sin | sympy.cos):
        return -sympy.S.One, sympy.S.One
    if isinstance(formula, sympy.Piecewise):
        return _branches(formula)
    if alternates(formula):
        size = _envelope((-formula.base) ** formula.exp)[1]
        return -size, size
    parts = [_envelope(argument) for argument in formula.args if isinstance(argument, sympy.Expr)]
    lowers, uppers = [part[0] for part in parts], [part[1] for part in parts]
    if isinstance(formula, sympy.Add | sympy.exp) or (isinstance(formula, sympy.log) and _final_sign(lowers[0]) > 0):
        return formula.func(*lowers), formula.func(*uppers)
    if isinstance(formula, sympy.Min | sympy.Max):
        end = isinstance(formula, sympy.Max)
        return _hull(*lowers)[end], _hull(*uppers)[end]
    if isinstance(formula, sympy.floor | sympy.ceiling):
        return (lowers[0] - 1, uppers[0]) if isinstance(formula, sympy.floor) else (lowers[0], uppers[0] + 1)
    if isinstance(formula, sympy.Abs):
        low, high = _hull(*(end * _final_sign(end) for end in parts[0]))
        return low if _final_sign(lowers[0] * uppers[0]) > 0 else sympy.S.Zero, high
    if isinstance(formula, sympy.factorial) and _final_sign(lowers[0] - 1) >= 0:
        return sympy.exp(lowers[0] * (sympy.log(lowers[0]) - 1)), sympy.exp(uppers[0] * sympy.log(uppers[0]))
    if formula.is_Mul:
        return reduce(lambda left, right: _hull(*(a * b for a in left for b in right)), parts)
    if formula.is_Pow and _final_sign(lowers[0]) > 0:
        return _hull(*(base**exponent for base in parts[0] for exponent in parts[1]))
    raise UnclassifiedError


def _branches(piecewise: Any) -> Envelope:
    """The envelope of all branches that may be taken at large t."""
    ends: list[Any] = []
    for value, condition in piecewise.args:
        taken = _ends_true(condition)
        if taken is not False:
            ends += _envelope(value)
        if taken:
            return _hull(*ends)
    raise UnclassifiedError


def _ends_true(condition: Any) -> bool | None:
    if condition is sympy.true:
        return True
    if condition.is_Relational and is_regular(condition.lhs - condition.rhs):
        return bool(condition.func(_final_sign(condition.lhs - condition.rhs), 0))
    return None
