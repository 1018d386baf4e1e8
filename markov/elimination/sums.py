"""Sums of products of formulas in lowest terms, on flint's polynomials: `sympy.cancel` takes hours over short ones."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import add, mul

import sympy
from flint import fmpq, fmpq_mpoly_ctx
from sympy.core.exprtools import decompose_power

from markov.elimination.functions import RationalFunction
from trees.common.numbers import exactly


def in_lowest_terms(products: Iterable[Iterable[sympy.Expr]]) -> sympy.Expr:
    """The sum of the products as one quotient. What is not rational, such as exp(b), counts as one more parameter.

    >>> p = sympy.Symbol("p")
    >>> in_lowest_terms([(p, 1 / (1 + p)), (2, 1 / (1 + p) / 2)])
    1
    """
    terms = [[sympy.sympify(exactly(factor), strict=True) for factor in factors] for factors in products]
    parameters = sorted({part for term in terms for factor in term for part in _parameters(factor)}, key=str)
    field = sympy.QQ.frac_field(*parameters or [sympy.Dummy()]).field
    ring = fmpq_mpoly_ctx.get(("x", field.ngens), "lex")
    one, generator = ring.constant(1), dict(zip(field.symbols, ring.gens(), strict=True))

    @cache
    def function(formula: sympy.Expr) -> RationalFunction:
        if formula.is_Rational or formula.is_Float:
            number = sympy.Rational(str(formula)) if formula.is_Float else formula
            return RationalFunction(one * fmpq(number.p, number.q), one)
        if formula.is_Add or formula.is_Mul:
            return reduce(add if formula.is_Add else mul, map(function, formula.args))
        base, exponent = decompose_power(formula)
        if exponent == 1:
            return RationalFunction(generator[base], one)
        return function(base) ** int(exponent)

    whole = reduce(add, (reduce(mul, map(function, term)) for term in terms))
    return whole.in_field(field).as_expr()


def _parameters(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    if formula.is_Add or formula.is_Mul:
        for part in formula.args:
            yield from _parameters(part)
    elif not (formula.is_Rational or formula.is_Float):
        base, exponent = decompose_power(formula)
        yield from [base] if exponent == 1 else _parameters(base)
