"""Entries that are formulas, held as rational functions of their parameters.

Whatever is not rational in the parameters, such as sqrt(2) or exp(-beta), counts as one more parameter. That is sound
for state elimination, which divides only by sums of true probabilities. Results hold wherever every formula that is
not identically zero is positive.

>>> from sympy.abc import p
>>> a, b = into_field([p, 1 - p])
>>> (a / (a + b + b)).item()
-p/(p - 2)
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, reduce
from operator import add, mul
from typing import TYPE_CHECKING

from markov.domains.balls import ball
from markov.domains.base import Array, Scalar
from markov.domains.elements import ElementDomain, Elements, each
from markov.domains.quotients import Quotient
from markov.domains.rationals import RATIONALS
from trees.common.balls import precision
from trees.common.containers.arrays import Mask, objects
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value, is_rational, is_sympy
from trees.numbers.floats import as_meant
from trees.numbers.numerals import parse_rational
from trees.numbers.scalars import as_number, public

if TYPE_CHECKING:
    import sympy
    from sympy.polys.fields import FracField

_MOST_OPERATIONS = 1000
_MOST_BITS = 10_000


@dataclass(frozen=True)
class RationalFunctions(ElementDomain[Quotient]):
    """The quotients of polynomials in the `generators`."""

    generators: tuple[sympy.Expr, ...]

    trust = "Exact, wherever the chain's formulas are positive."
    advice = "Give values to some of the parameters."
    exact = symbolic = subtracts = True

    @property
    def parameters(self) -> set[sympy.Symbol]:
        """The symbols in the generators."""
        return {symbol for generator in self.generators for symbol in generator.free_symbols}

    def element(self, number: Scalar) -> Quotient:
        if isinstance(number, int) or is_rational(number):
            return Quotient.constant(RATIONALS.element(number), len(self.generators))
        return Quotient.of(_field(self.generators).from_expr(_exact(number)))

    def value(self, element: Quotient) -> Value:
        value: Value = public(self._formula(element))
        return value

    def seconds(self, a: Quotient, b: Quotient) -> float:
        return a.seconds_with(b)

    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        return ~each(self._is_zero, self.operand(a - b)).astype(bool)

    def degree(self, values: Array) -> int:
        """The degree of the largest numerator or of a common denominator."""
        quotients: list[Quotient] = self.operand(values).ravel().tolist()
        denominators = {str(q.bottom): q.bottom.total_degree() for q in quotients}
        return int(max(sum(denominators.values()), *(q.top.total_degree() for q in quotients)))

    def point(self, values: Mapping[sympy.Symbol | str, Number]) -> tuple[dict[sympy.Symbol, sympy.Expr], bool]:
        """The exact value of each parameter that `values` names; and whether one was a float."""
        by_name = {str(parameter): parameter for parameter in self.parameters}
        if not isinstance(values, Mapping):
            raise InputError(f"subs needs {{parameter: value}}, not {quote(values)}")
        numbers = {str(name): public(as_number(value, f"the value of {quote(name)}")) for name, value in values.items()}
        for name, number in numbers.items():
            if name not in by_name:
                raise InputError(
                    f"{quote(name)} is not a parameter; the parameters are {listing(sorted(by_name)) or 'none'}"
                )
            if number in (math.inf, -math.inf):
                raise InputError(f"the value of {quote(name)} must be finite")
        rule = {by_name[name]: _exact(number) for name, number in numbers.items()}
        return rule, any(isinstance(number, float) for number in numbers.values())

    def substituted(self, vector: Array, values: Mapping[sympy.Symbol | str, Number]) -> tuple[list[sympy.Expr], bool]:
        """The entries as formulas with `values` for their parameters, exactly; and whether a value was a float."""
        rule, inexact = self.point(values)
        quotients = self.operand(vector).tolist()
        spellings = [str(quotient) for quotient in quotients]
        distinct = dict(zip(spellings, quotients, strict=True))
        formulas = {spelling: self._formula(quotient).xreplace(rule) for spelling, quotient in distinct.items()}
        return [formulas[spelling] for spelling in spellings], inexact

    def _formula(self, element: Quotient) -> sympy.Expr:
        return element.in_field(_field(self.generators)).as_expr()

    def _is_zero(self, element: Quotient) -> bool:
        """Whether it vanishes, also by a relation between the generators, such as sqrt(2)**2 = 2."""
        if not element or all(generator.is_Symbol for generator in self.generators):
            return not element
        return _vanishes(element.in_field(_field(self.generators)).numer.as_expr().expand())


@lru_cache(maxsize=64)
def _field(generators: tuple[sympy.Expr, ...]) -> FracField:
    import sympy

    return sympy.field(generators, sympy.QQ)[0]


def into_field(values: Sequence[Scalar]) -> Elements[Quotient]:
    """Numbers and formulas as elements of one field. A float counts as the short number that rounds to it."""
    import sympy

    distinct = list(dict.fromkeys(values))
    formulas = [_exact(value) for value in distinct]
    for part in (part for formula in formulas for part in formula.atoms(sympy.Function, sympy.Pow)):
        if _longest(part) > _MOST_BITS and not (part.is_Pow and part.exp.is_Integer):
            raise TooLargeError(f"{quote(part)} holds too long a number for exact work: give it as a float")
    field, elements = sympy.sfield(formulas, domain=sympy.QQ)
    element = dict(zip(distinct, map(Quotient.of, elements), strict=True))
    return RationalFunctions(tuple(field.symbols)).wrap(objects([element[value] for value in values]))


def _exact(value: Scalar) -> sympy.Expr:
    import sympy

    if is_sympy(value):
        return value.xreplace({number: _exact(number.num) for number in value.atoms(sympy.Float)})
    if not (isinstance(value, int) or is_rational(value)):
        value = as_meant(float(value)) if float(value) == value else parse_rational(str(value))
    return sympy.Rational(int(value.numerator), int(value.denominator))


def checked_formula(formula: sympy.Expr, what: str) -> sympy.Expr | Fraction:
    """`formula`, unless it cannot be a probability; 0 if it is zero in disguise."""
    import sympy

    if formula.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{what} is not a finite real number: {quote(formula)}")
    if not formula.is_rational_function() or formula.is_number:
        if formula.is_zero is None and _vanishes(formula):
            return Fraction(0)
        if formula.is_number and not (formula.is_positive or formula.evalf(15, maxn=100_000) > 0):
            raise InputError(f"{what} is negative: {quote(formula)}")
    if formula.is_negative:
        raise InputError(f"{what} is negative: {quote(formula)}")
    return formula


def _vanishes(formula: sympy.Expr) -> bool:
    return formula == 0 or (may_vanish(formula) and bool(formula.simplify() == 0))


def may_vanish(formula: sympy.Expr) -> bool:
    """False if one value proves that `formula` is not 0. Else it must be short enough for sympy to simplify it."""
    import sympy

    symbols = sorted(formula.free_symbols, key=str)
    point = {symbol: Fraction(3, 13 + 4 * k) for k, symbol in enumerate(symbols)}
    if all(sympy.check_assumptions(sympy.Rational(point[s]), s) for s in symbols):
        with precision(256), suppress(InputError):  # Balls lack some of sympy's functions.
            value = ball(_exact(formula), point)
            if value > 0 or value < 0:
                return False
    if sympy.count_ops(formula) > _MOST_OPERATIONS or _longest(formula) > _MOST_BITS:
        raise TooLargeError(f"{quote(formula)} may be 0 in disguise, and is too long to be simplified")
    return True


def _longest(formula: sympy.Expr) -> int:
    """The bits of the longest number in `formula`."""
    import sympy

    return max((max(abs(r.p), r.q).bit_length() for r in formula.atoms(sympy.Rational)), default=0)


def in_lowest_terms(products: Iterable[Iterable[Value]]) -> sympy.Expr:
    """The sum of the products as one quotient. What is not rational, such as exp(b), counts as one more parameter.

    `sympy.cancel` can take hours over short sums.

    >>> from sympy.abc import p
    >>> in_lowest_terms([(p, 1 / (1 + p)), (2, 1 / (1 + p) / 2)])
    1
    """
    from sympy.core.exprtools import decompose_power

    terms = [[_exact(factor) for factor in factors] for factors in products]
    parameters = sorted({part for term in terms for factor in term for part in _parameters(factor)}, key=str)
    domain = RationalFunctions(tuple(parameters))
    generator = {base: Quotient.variable(k, len(parameters)) for k, base in enumerate(parameters)}

    @cache
    def function(formula: sympy.Expr) -> Quotient:
        if formula.is_Rational:
            return domain.element(formula)
        if formula.is_Add or formula.is_Mul:
            return reduce(add if formula.is_Add else mul, map(function, formula.args))
        base, exponent = decompose_power(formula)
        if exponent == 1:
            return generator[base]
        return function(base) ** int(exponent)

    whole = reduce(add, (reduce(mul, map(function, term)) for term in terms))
    return domain._formula(whole)


def _parameters(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    from sympy.core.exprtools import decompose_power

    if formula.is_Add or formula.is_Mul:
        for part in formula.args:
            yield from _parameters(part)
    elif not formula.is_Rational:
        base, exponent = decompose_power(formula)
        yield from [base] if exponent == 1 else _parameters(base)
