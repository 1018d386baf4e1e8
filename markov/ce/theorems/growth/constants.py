"""The exact real coefficients of an expansion.

A constant is a sum of rational multiples of products of *atoms*: symbols that stand for numbers such as log 2 or e,
each with a ball around its value. A constant is 0 only if its terms cancel, and has a sign only if its ball shows one.
So an identity that goes unnoticed costs an answer, and never gives a wrong one.
"""

from collections.abc import Hashable
from typing import TypeAlias

import sympy
from flint import arb

from markov.ce.model.schedules import MOST_ROOT
from markov.domains.balls import ball
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.balls import precision
from trees.common.errors import InputError

Constant: TypeAlias = sympy.Expr

STEP = 2.5e-5
"""The seconds of one operation on two terms or two intervals."""
BITS = 1024
_PRIMES = tuple(sympy.primerange(1000))
_MOST_EXPONENT = 1000
_BITS_PER_STEP = 500


class UnclassifiedError(OverBudgetError):
    """The formula is beyond this analysis. Whoever catches that also catches the end of the budget."""


class Constants:
    """The arithmetic of constants, with the atoms that one question has met."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._atoms: dict[Hashable, sympy.Symbol] = {}
        self._balls: dict[sympy.Symbol, arb] = {}
        self._logs: dict[Constant, Constant] = {}
        """log of each atom that is an exponential."""
        self._exps: dict[Constant, Constant] = {}
        """exp of each atom that is a logarithm."""

    def named(self, number: sympy.Expr) -> Constant:
        """A number such as pi or sin(1), of which only the value is used."""
        try:
            with precision(BITS):
                return self._atom(number, ball(number))
        except InputError:
            raise UnclassifiedError from None

    def ball(self, constant: Constant) -> arb:
        """A ball around the value."""
        with precision(BITS):
            return ball(constant, self._balls)

    def sign(self, constant: Constant) -> int:
        """-1, 0 or 1."""
        if constant.is_Rational:
            return int(constant.p > 0) - int(constant.p < 0)
        self._budget.spend(STEP * len(constant.args))
        value = self.ball(constant)
        if not (value > 0 or value < 0):
            raise UnclassifiedError
        return 1 if value > 0 else -1

    def times(self, first: Constant, second: Constant) -> Constant:
        """The product, multiplied out."""
        self._budget.spend(STEP * _weight(first) * _weight(second))
        return sympy.Add(*(a * b for a in sympy.Add.make_args(first) for b in sympy.Add.make_args(second)))

    def inverse(self, constant: Constant) -> Constant:
        """1 over a constant that is not 0."""
        return 1 / (self._atom(constant, self.ball(constant)) if constant.is_Add else constant)

    def log(self, constant: Constant) -> Constant:
        """log of the size of a constant that is not 0."""
        self._budget.spend(STEP * _weight(constant))
        logs = []
        for factor in sympy.Mul.make_args(constant):
            base, exponent = factor.as_base_exp()
            if base.is_Rational:
                logs.append(exponent * (self._log_of_whole(abs(base.p)) - self._log_of_whole(base.q)))
            else:
                logs.append(exponent * (self._logs[base] if base in self._logs else self._log_atom(base)))
        return sympy.Add(*logs)

    def exp(self, constant: Constant) -> Constant:
        """exp of a constant. It undoes `log` where that gives a short number."""
        result = sympy.S.One
        for term in sympy.Add.make_args(constant):
            multiple, rest = term.as_coeff_Mul()
            base = self._exps.get(rest)
            short_power = base in _PRIMES and multiple.q <= MOST_ROOT and abs(multiple) <= _MOST_EXPONENT
            if base is None or not (short_power or multiple == 1 or (multiple == -1 and not base.is_Add)):
                with precision(BITS):
                    base = self._atom(("exp", rest), self.ball(rest).exp())
                self._logs[base] = rest
            result = self.times(result, base**multiple)
        return result

    def _log_of_whole(self, number: int) -> Constant:
        """Taking out the small primes lets log 8 - 3 log 2 cancel."""
        total = sympy.S.Zero
        for prime in _PRIMES:
            if number % prime == 0:
                count = sympy.multiplicity(prime, number)
                number //= prime**count
                total += count * self._log_atom(sympy.Integer(prime))
        return total if number == 1 else total + self._log_atom(sympy.Integer(number))

    def _log_atom(self, constant: Constant) -> Constant:
        positive = constant * self.sign(constant)
        with precision(BITS):
            atom = self._atom(("log", positive), self.ball(positive).log())
        self._exps[atom] = positive
        return atom

    def _atom(self, key: Hashable, value: arb) -> sympy.Symbol:
        if not value.is_finite():
            raise UnclassifiedError
        atom = self._atoms.setdefault(key, sympy.Symbol(f"c{len(self._atoms)}"))
        self._balls[atom] = value
        return atom


def _weight(constant: Constant) -> int:
    """About how many steps it takes to go through a constant."""
    steps = 0
    for term in sympy.Add.make_args(constant):
        multiple, rest = term.as_coeff_Mul()
        steps += 1 + len(rest.args) + (multiple.p.bit_length() + multiple.q.bit_length()) // _BITS_PER_STEP
    return steps
