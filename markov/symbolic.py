"""Entries that are formulas, held as rational functions of their parameters.

Whatever is not rational in the parameters, such as sqrt(2) or exp(-beta), counts as one more parameter. That is sound
for state elimination, which divides only by sums of true probabilities. Results hold wherever every formula that is
not identically zero is positive.
"""

import copyreg
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy
from numpy.typing import NDArray
from sympy.polys.fields import FracField
from sympy.polys.rings import PolyRing

from markov.enclosures import ball
from trees.common.arrays import objects
from trees.common.balls import precision
from trees.common.errors import InputError, TooLargeError
from trees.common.floats import as_meant
from trees.common.numbers import as_number, public
from trees.common.numerals import parse_rational
from trees.common.text import is_sympy, listing, quote

_MOST_OPERATIONS = 1000
_MOST_BITS = 10_000


def _rebuilt(kind: type, *arguments: Any) -> Any:
    """Unpickling through this imports the module, so that the process which receives a field can send it on."""
    return kind(*arguments)


for _kind in (PolyRing, FracField):  # sympy's own way fails, and then no symbolic chain could be pickled or copied.
    copyreg.pickle(_kind, lambda domain: (_rebuilt, (type(domain), domain.symbols, domain.domain, domain.order)))


def checked_formula(formula: Any, what: str) -> Any:
    """`formula`, unless it cannot be a probability; 0 if it is zero in disguise."""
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


def into_field(values: Sequence[Any]) -> NDArray[Any]:
    """Numbers and formulas as elements of one field. A float counts as the short number that rounds to it."""
    distinct = list(dict.fromkeys(values))
    formulas = [_exact(value) for value in distinct]
    for part in (part for formula in formulas for part in formula.atoms(sympy.Function, sympy.Pow)):
        if _longest(part) > _MOST_BITS and not (part.is_Pow and part.exp.is_Integer):
            raise TooLargeError(f"{quote(part)} holds too long a number for exact work: give it as a float")
    _, elements = sympy.sfield(formulas, domain=sympy.QQ)
    element = dict(zip(distinct, elements, strict=True))
    return objects([element[value] for value in values])


def _exact(value: Any) -> Any:
    if is_sympy(value):
        return value.xreplace({number: _exact(number.num) for number in value.atoms(sympy.Float)})
    if not isinstance(value, int | Fraction):
        value = as_meant(float(value)) if float(value) == value else parse_rational(str(value))
    return sympy.Rational(value.numerator, value.denominator)


def is_zero(element: Any) -> bool:
    """Whether a field element vanishes, also by a relation between the generators, such as sqrt(2)**2 = 2."""
    if not element or all(generator.is_Symbol for generator in element.field.symbols):
        return not element
    return _vanishes(sympy.expand(element.numer.as_expr()))


def _vanishes(formula: sympy.Expr) -> bool:
    return formula == 0 or (may_vanish(formula) and bool(sympy.simplify(formula) == 0))


def may_vanish(formula: sympy.Expr) -> bool:
    """False if one value proves that `formula` is not 0. Else it must be short enough for sympy to simplify it."""
    symbols = sorted(formula.free_symbols, key=str)
    point = {symbol: Fraction(3, 13 + 4 * k) for k, symbol in enumerate(symbols)}
    if all(sympy.check_assumptions(sympy.Rational(point[s]), s) for s in symbols):
        with precision(256), suppress(InputError):  # Balls lack some of sympy's functions.
            value = ball(formula, point)
            if value > 0 or value < 0:
                return False
    if sympy.count_ops(formula) > _MOST_OPERATIONS or _longest(formula) > _MOST_BITS:
        raise TooLargeError(f"{quote(formula)} may be 0 in disguise, and is too long to be simplified")
    return True


def _longest(formula: sympy.Expr) -> int:
    """The bits of the longest number in `formula`."""
    return max((max(abs(r.p), r.q).bit_length() for r in formula.atoms(sympy.Rational)), default=0)


def substituted(elements: Any, values: Mapping[Any, Any]) -> tuple[list[Any], bool]:
    """Field elements as formulas with `values` for their parameters, exactly; and whether a value was a float."""
    parameters = set().union(*(generator.free_symbols for generator in elements[0].field.symbols))
    by_name = {str(parameter): parameter for parameter in parameters}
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
    formulas = {element: element.as_expr().xreplace(rule) for element in set(elements)}
    return [formulas[element] for element in elements], any(isinstance(value, float) for value in numbers.values())
