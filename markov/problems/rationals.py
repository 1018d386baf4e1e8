"""The rationals of a model. Its start, weights and rates are held as Fractions, however they were given."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from trees.common.wording.values import Number
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import to_fraction

if TYPE_CHECKING:
    import sympy

ROUNDING_OF_A_SUM = Fraction(1, 10**12)
"""How far from 1 the probabilities of a law may sum if floats are among them."""

_TRIAL_DIVISORS = 2**12


def as_fraction(value: Number, what: str) -> tuple[Fraction, bool]:
    """A finite real number as a Fraction, and whether that is exact.

    It is read as any parameter is, but True and False pass for 1 and 0, as in the weights of a feasibility.
    """
    read = read_parameter(int(value) if isinstance(value, bool) else value, what)
    return read.value, read.exact


def rounded_by_terms(number: "sympy.Expr", what: str) -> Fraction:
    """Rounding each root or logarithm once keeps ties such as sqrt(2) + sqrt(2) = sqrt(8) and log 2 + log 3 = log 6."""
    import sympy

    logs = {
        log: sum(k * sympy.log(p) for p, k in sympy.factorrat(log.args[0], limit=_TRIAL_DIVISORS).items())
        for log in number.atoms(sympy.log)
        if log.args[0].is_Rational
    }
    terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(sympy.expand_mul(number.xreplace(logs))))
    return sum((to_fraction(factor) * as_fraction(rest, what)[0] for factor, rest in terms), Fraction(0))


def normalised(weights: Sequence[Fraction]) -> tuple[Fraction, ...]:
    """`weights` divided by their sum."""
    whole = sum(weights)
    return tuple(weight / whole if weight else weight for weight in weights)


def whole_numbers(values: Sequence[Fraction]) -> list[int]:
    """The smallest whole numbers in the proportions of `values`, which are not all 0."""
    scale = math.lcm(*(value.denominator for value in values))
    numbers = [value.numerator * (scale // value.denominator) for value in values]
    divisor = math.gcd(*numbers)
    return [number // divisor for number in numbers]


def logarithm(value: Fraction) -> float:
    """log of a rational of any size, and -inf for 0."""
    return math.log(value.numerator) - math.log(value.denominator) if value else -math.inf
