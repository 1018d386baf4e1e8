"""What the floats in a family's formulas mean, by the rule of `trees.numbers.floats`."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np
import sympy

from markov.rare.formulas.asymptotics import Term
from trees.numbers.floats import Rounding, leeway, tied_together

_LOST = 2.0**-44
"""A term of a sum that is this much smaller than another may be all rounding."""

_REMAINDERS = 2.0**-58, 2.0**-48
"""What is left when probabilities cancel but for their rounding."""

_SAME = 1e-3


class FloatsAsMeant:
    """The floats of some formulas as rationals."""

    def __init__(self, formulas: Iterable[sympy.Expr]) -> None:
        formulas = list(formulas)
        atoms = {number for formula in formulas for number in formula.atoms(sympy.Float)}
        floats = sorted(number for number in atoms if float(number) == number.num)
        self._exact = {number: sympy.Rational(number) for number in atoms}
        self.rounding = Rounding.of([*map(float, floats), *_narrow_types(floats)])
        read = [self.rounding.read(float(number)) for number in floats]
        radii = [radius for _, radius in read]
        self._vanishing = {number for number, (value, _) in zip(floats, read, strict=True) if value == 0}
        values = tied_together([value for value, _ in read], radii)
        self._meant = self._exact | dict(zip(floats, map(sympy.Rational, values), strict=True))
        self._left = {self._meant[number]: radius for number, radius in zip(floats, radii, strict=True) if radius}

    def of(self, formula: sympy.Expr, diagonal: bool) -> sympy.Expr:
        """`formula` without floats. A small factor of a whole move is kept, since 0.5**40 may well be meant."""
        factor, rest = formula.as_coeff_Mul()
        if factor in self._vanishing and factor > 0 and not diagonal:
            return self._exact[factor] * rest.xreplace(self._meant)
        return formula.xreplace(self._meant)

    def may_be_a_remainder(self, formula: sympy.Expr) -> bool:
        """Whether a move has a factor such as 1 - 0.7 - 0.2 - 0.1, which may or may not mean 0."""
        factor = formula.as_coeff_Mul()[0]
        return factor in self._vanishing and bool(_REMAINDERS[0] <= factor <= _REMAINDERS[1])

    def shaken(self, formula: sympy.Expr) -> Iterator[sympy.Expr]:
        """`formula` with the floats that are not short moved one way within their rounding, and then the other."""
        rounded = sorted(number for number in formula.atoms(sympy.Float) if self._meant[number] in self._left)
        if not rounded:
            return
        lost = set(_lost_terms(formula))
        for sign in (1, -1):
            moved = {}
            for number in rounded:
                value = self._meant[number]
                reach = abs(value) / 2 if number in lost else self._left[value] + float(leeway(abs(float(value))))
                # Shares that are far from proportional keep the moves from cancelling in a sum.
                share = 1 + 8 * (abs(float(value)) * 2**20 % 1)
                moved[number] = value + sign * sympy.Rational(reach if number in lost else reach * share)
            yield formula.xreplace(self._meant | moved)


def _narrow_types(floats: Iterable[sympy.Float]) -> list[object]:
    """A number of the narrowest numpy type that sympy made one of `floats` from."""
    bits = min((number._prec for number in floats), default=53)
    return [np.float16(0)] if bits <= 11 else [np.float32(0)] if bits <= 24 else []


def _lost_terms(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    """The coefficients that are no larger than the rounding of another in the same sum."""
    for total in formula.atoms(sympy.Add):
        coefficients = [term.as_coeff_Mul()[0] for term in total.args]
        largest = max(map(abs, coefficients))
        yield from (number for number in coefficients if abs(number) <= _LOST * largest)


def is_about(order: float, other: float) -> bool:
    """Whether two orders differ by no more than shaking can explain."""
    return math.isclose(order, other, rel_tol=_SAME)


def is_unsteady(prefactor: sympy.Expr | Fraction, order: float, shaken: Term | None) -> bool:
    """Whether rounding decides the prefactor. Terms that cancel as given are tied, and may come apart when shaken."""
    if shaken is None:
        return True
    if not is_about(order, float(shaken[1])):
        return False
    ratio = shaken[0] / prefactor
    somewhere = {symbol: Fraction(1, 7 + 4 * k) for k, symbol in enumerate(sorted(ratio.free_symbols, key=str))}
    return bool(abs(ratio.subs(somewhere).evalf() - 1) > _SAME)
