"""Formulas that are quotients of sums of terms c*eps**v, with rational c and v.

Most formulas of a family are, those of logit dynamics among them. Multiplying them out in plain fractions finds their
leading term, however much cancels, many times faster than sympy does.
"""

from fractions import Fraction
from functools import lru_cache, reduce
from typing import TypeAlias

import sympy
from flint import fmpq

from trees.numbers.scalars import to_fraction

Sum: TypeAlias = dict[tuple[int, int], fmpq]
"""{v: c}, with v in lowest terms as a pair of integers, and no c that is 0."""

Quotient: TypeAlias = tuple[Sum, Sum]

_ONE: Sum = {(0, 1): fmpq(1)}
_MOST_PRODUCTS = 400
_MOST_POWER = 8


class OtherFormError(Exception):
    """The formula is not of this form, or would grow long."""


def lowest_term(formula: sympy.Expr, eps: sympy.Symbol) -> tuple[sympy.Expr, Fraction] | None:
    """(c, v) with `formula` ~ c*eps**v, or None if it is 0.

    >>> from sympy.abc import x
    >>> lowest_term(1 - 1 / (1 + 3 * sympy.sqrt(x)), x)
    (3, Fraction(1, 2))
    """
    top, bottom = as_quotient(formula, eps)
    if not top:
        return None
    v, w = (min(terms, key=lambda order: fmpq(*order)) for terms in (top, bottom))
    return sympy.Rational(to_fraction(top[v] / bottom[w])), Fraction(*v) - Fraction(*w)


@lru_cache(maxsize=2**12)
def as_quotient(formula: sympy.Expr, eps: sympy.Symbol) -> Quotient:
    """The numerator and the denominator, with nothing cancelled."""
    if formula.is_Rational:
        return {(0, 1): fmpq(formula.p, formula.q)} if formula.p else {}, _ONE
    if formula.is_Add or formula.is_Mul:
        return reduce(_add if formula.is_Add else _multiply, [as_quotient(part, eps) for part in formula.args])
    base, exponent = formula.args if formula.is_Pow else (formula, sympy.S.One)
    if base == eps and exponent.is_Rational:
        return {(exponent.p, exponent.q): fmpq(1)}, _ONE
    if formula.is_Pow and exponent.is_Integer and 0 < abs(exponent.p) <= _MOST_POWER:
        top, bottom = reduce(_multiply, [as_quotient(base, eps)] * abs(exponent.p))
        if top:
            return (top, bottom) if exponent.p > 0 else (bottom, top)
    raise OtherFormError


def _add(first: Quotient, second: Quotient) -> Quotient:
    if first[1] == second[1]:
        return _collected([*first[0].items(), *second[0].items()]), first[1]
    tops = [*_product(first[0], second[1]).items(), *_product(second[0], first[1]).items()]
    return _collected(tops), _product(first[1], second[1])


def _multiply(first: Quotient, second: Quotient) -> Quotient:
    return _product(first[0], second[0]), _product(first[1], second[1])


def _product(first: Sum, second: Sum) -> Sum:
    if len(first) * len(second) > _MOST_PRODUCTS:
        raise OtherFormError
    terms = [(fmpq(*v) + fmpq(*w), a * b) for v, a in first.items() for w, b in second.items()]
    return _collected([((int(order.p), int(order.q)), c) for order, c in terms])


def _collected(terms: list[tuple[tuple[int, int], fmpq]]) -> Sum:
    total: Sum = {}
    for order, c in terms:
        total[order] = total[order] + c if order in total else c
    return {order: c for order, c in total.items() if c}
