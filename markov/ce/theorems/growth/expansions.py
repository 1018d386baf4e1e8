"""Expansions at infinity of the functions built from X by arithmetic, powers, exp and log.

An expansion is a few terms, each a constant times a *monomial*, and a remainder O(monomial) that is smaller than all of
them. Every operation carries the remainder along, so a sign or a limit is read only from terms that are proven.

A monomial is held as its logarithm: a finite sum of constant multiples of *scales*, functions that tend to infinity.
The scale k is the k-th iterated logarithm of X, and any other scale is itself a monomial. So X is {1: 1}, 2^X is
{0: log 2}, and X^X is {X log X: 1}. Of two monomials the larger has more of the largest scale in which they differ.

An exponent such as X/(1 + log X) has no end of large terms. Its formula then serves as a scale, and a monomial that
holds one is compared through the expansion of its logarithm.
"""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, reduce
from typing import NamedTuple, TypeAlias

import sympy

from markov.ce.theorems.growth.constants import STEP, Constant, Constants, UnclassifiedError
from markov.elimination.effort import Budget

X = sympy.Symbol("x", positive=True)
"""The real variable of every formula here."""

MOST_SECONDS = 1.0
"""The work on one question about a formula."""
MOST_NODES = 400
"""The largest formula that is looked at, in operations and operands."""
DEPTHS = (3, 6, 12)
"""How many terms are kept, at each attempt."""

Monomial: TypeAlias = frozenset[tuple["Scale", Constant]]
Scale: TypeAlias = int | Monomial | sympy.Expr
Term: TypeAlias = tuple[Monomial, Constant]

ONE: Monomial = frozenset()


class Expansion(NamedTuple):
    """The sum of the `terms`, largest first, plus O(`remainder`) unless that is None."""

    terms: tuple[Term, ...]
    remainder: Monomial | None = None

    @property
    def order(self) -> Monomial | None:
        """The function is O of this. None if it is 0."""
        return self.terms[0][0] if self.terms else self.remainder


class _TooFewTermsError(UnclassifiedError):
    """What is asked lies in the remainder."""


class Expander:
    """Signs and limits at infinity, all within one `budget`. What is not proven raises an `OverBudgetError`.

    >>> Expander().limit_sign(X * (X + 1) ** (-1 + 1 / (2 * sympy.log(X + 1))) - 1)
    1
    """

    def __init__(self) -> None:
        self.budget = Budget("classifying the formula", MOST_SECONDS)
        self.constants = Constants(self.budget)
        self._depth = DEPTHS[0]
        self._known: dict[tuple[sympy.Expr, int], Expansion] = {}
        self._growths: dict[Monomial, int] = {ONE: 0}

    def final_sign(self, formula: sympy.Expr) -> int:
        """The sign that `formula` has for all large X."""
        found = self.expand(formula, lambda found: bool(found.terms) or found.remainder is None)
        return self.constants.sign(found.terms[0][1]) if found.terms else 0

    def limit_sign(self, formula: sympy.Expr) -> int:
        """The sign of its limit, which may be infinite."""
        found = self.expand(formula, lambda found: bool(found.terms) or self._vanishes(found.remainder))
        return 0 if self._vanishes(found.order) else self.constants.sign(found.terms[0][1])

    def expand(self, formula: sympy.Expr, enough: Callable[[Expansion], bool]) -> Expansion:
        """The first expansion that tells `enough`."""
        self.budget.spend(STEP * size(formula))
        for depth in DEPTHS:
            self._depth = depth
            try:
                found = self._expansion(formula)
            except _TooFewTermsError:
                continue
            if enough(found):
                return found
        raise UnclassifiedError

    def _expansion(self, formula: sympy.Expr) -> Expansion:
        if (formula, self._depth) not in self._known:
            self._known[formula, self._depth] = self._from_parts(formula)
        return self._known[formula, self._depth]

    def _from_parts(self, formula: sympy.Expr) -> Expansion:
        if formula == X:
            return Expansion(((_monomial(0), sympy.S.One),))
        if formula.is_Rational:
            return _constant(formula)
        if formula.is_Add:
            return self._sum(*map(self._expansion, formula.args))
        if formula.is_Mul:
            return reduce(self._product, map(self._expansion, formula.args))
        if isinstance(formula, sympy.log):
            return self._log(self._expansion(formula.args[0]))
        if formula == sympy.E or isinstance(formula, sympy.exp):
            return self._exp(formula.as_base_exp()[1])
        if formula.is_Pow and formula.exp.is_Rational:
            return self._power(self._expansion(formula.base), formula.exp)
        if formula.is_Pow:
            return self._exp(sympy.Mul(formula.exp, sympy.log(formula.base, evaluate=False), evaluate=False))
        if formula.has(X):
            raise UnclassifiedError
        return _constant(self.constants.named(formula))

    def _growth(self, monomial: Monomial) -> int:
        """1 if it tends to infinity, -1 if it tends to 0, and 0 for `ONE`."""
        if monomial not in self._growths:
            self._growths[monomial] = self.constants.sign(self._leading_multiple(monomial))
        return self._growths[monomial]

    def _leading_multiple(self, monomial: Monomial) -> Constant:
        multiples = dict(monomial)
        if not any(isinstance(scale, sympy.Expr) for scale in multiples):
            return multiples[max(multiples, key=cmp_to_key(self._compare_scales))]
        terms = self._log_of_monomial(monomial).terms
        if not terms or self._growth(terms[0][0]) <= 0:
            raise _TooFewTermsError
        return terms[0][1]

    def _vanishes(self, order: Monomial | None) -> bool:
        return order is None or self._growth(order) < 0

    def _compare(self, first: Monomial, second: Monomial) -> int:
        return self._growth(self._times(first, _reciprocal(second)))

    def _compare_scales(self, first: Scale, second: Scale) -> int:
        if isinstance(first, int) and isinstance(second, int):
            return second - first
        return self._compare(_monomial(first), _monomial(second))

    def _times(self, first: Monomial, second: Monomial) -> Monomial:
        self.budget.spend(STEP)
        multiples = dict(first)
        for scale, multiple in second:
            multiples[scale] = multiples[scale] + multiple if scale in multiples else multiple
        return frozenset(pair for pair in multiples.items() if pair[1] is not sympy.S.Zero)

    def _collect(self, terms: Iterable[Term], remainders: Iterable[Monomial | None]) -> Expansion:
        """Add like terms, and keep the largest of those that exceed every remainder."""
        by_size = cmp_to_key(self._compare)
        remainder = max((each for each in remainders if each is not None), key=by_size, default=None)
        sums: dict[Monomial, Constant] = {}
        for monomial, constant in terms:
            sums[monomial] = sums[monomial] + constant if monomial in sums else constant
        kept = [
            monomial
            for monomial, constant in sums.items()
            if constant is not sympy.S.Zero and (remainder is None or self._compare(monomial, remainder) > 0)
        ]
        kept.sort(key=by_size, reverse=True)
        if len(kept) > self._depth:
            remainder = kept[self._depth]
        return Expansion(tuple((monomial, sums[monomial]) for monomial in kept[: self._depth]), remainder)

    def _sum(self, *parts: Expansion) -> Expansion:
        return self._collect((term for part in parts for term in part.terms), (part.remainder for part in parts))

    def _product(self, first: Expansion, second: Expansion) -> Expansion:
        terms = ((self._times(m, n), self.constants.times(a, b)) for m, a in first.terms for n, b in second.terms)
        crossed = (first.order, second.remainder), (second.order, first.remainder)
        return self._collect(terms, (self._times(m, n) for m, n in crossed if m is not None and n is not None))

    def _taylor(self, small: Expansion, coefficient: Callable[[int], Constant]) -> Expansion:
        """The power series in a function that tends to 0. It ends at the first coefficient after the 0th that is 0."""
        total, power = _constant(coefficient(0)), small
        for n in range(1, self._depth + 1):
            if power.order is None or coefficient(n) == 0:
                return total
            if total.remainder is not None and self._compare(power.order, total.remainder) <= 0:
                return total
            total = self._sum(total, self._product(power, _constant(coefficient(n))))
            power = self._product(power, small)
        return self._sum(total, Expansion((), power.order))

    def _factored(self, expansion: Expansion, positive: bool) -> tuple[Monomial, Constant, Expansion]:
        """m, c and s of c m (1 + s), where s tends to 0. c is not 0, and must be `positive` if so asked."""
        if not expansion.terms:
            raise _TooFewTermsError
        (monomial, constant), *rest = expansion.terms
        if self.constants.sign(constant) < 0 and positive:
            raise UnclassifiedError
        inverse = Expansion(((_reciprocal(monomial), self.constants.inverse(constant)),))
        return monomial, constant, self._product(Expansion(tuple(rest), expansion.remainder), inverse)

    def _power(self, base: Expansion, exponent: sympy.Rational) -> Expansion:
        if not base.terms and exponent.is_Integer and exponent > 0:
            return Expansion((), None if base.remainder is None else self._raised(base.remainder, exponent))
        monomial, constant, small = self._factored(base, positive=not exponent.is_Integer)
        factor = self.constants.exp(self.constants.times(exponent, self.constants.log(constant)))
        factor *= self.constants.sign(constant) if exponent.is_odd else 1
        leading = Expansion(((self._raised(monomial, exponent), factor),))
        return self._product(leading, self._taylor(small, lambda n: sympy.ff(exponent, n) / sympy.factorial(n)))

    def _raised(self, monomial: Monomial, exponent: sympy.Rational) -> Monomial:
        return frozenset((scale, self.constants.times(multiple, exponent)) for scale, multiple in monomial)

    def _log(self, argument: Expansion) -> Expansion:
        monomial, constant, small = self._factored(argument, positive=True)
        rest = self._taylor(small, lambda n: sympy.Rational(-((-1) ** n), n) if n else sympy.S.Zero)
        return self._sum(self._log_of_monomial(monomial), _constant(self.constants.log(constant)), rest)

    def _log_of_monomial(self, monomial: Monomial) -> Expansion:
        parts = [
            self._product(self._expansion(scale), _constant(multiple))
            if isinstance(scale, sympy.Expr)
            else Expansion(((_monomial(scale), multiple),))
            for scale, multiple in monomial
        ]
        return self._sum(*parts)

    def _exp(self, exponent: sympy.Expr) -> Expansion:
        argument = self._expansion(exponent)
        if not self._vanishes(argument.remainder):
            return Expansion(((frozenset({(exponent, sympy.S.One)}), sympy.S.One),))
        large = frozenset((_scale(m), constant) for m, constant in argument.terms if self._growth(m) > 0)
        factor = self.constants.exp(dict(argument.terms).get(ONE, sympy.S.Zero))
        small = Expansion(tuple(term for term in argument.terms if self._vanishes(term[0])), argument.remainder)
        return self._product(Expansion(((large, factor),)), self._taylor(small, lambda n: 1 / sympy.factorial(n)))


def size(formula: sympy.Basic) -> int:
    """The number of operations and operands in a formula that is small enough to look at."""
    count = 0
    for _ in sympy.preorder_traversal(formula):
        count += 1
        if count > MOST_NODES:
            raise UnclassifiedError
    return count


def _constant(value: Constant) -> Expansion:
    return Expansion(((ONE, value),) if value != 0 else ())


def _reciprocal(monomial: Monomial) -> Monomial:
    return frozenset((scale, -multiple) for scale, multiple in monomial)


def _monomial(scale: Scale) -> Monomial:
    """A scale as a monomial: an iterated logarithm is exp of the next one."""
    return frozenset({(scale + 1, sympy.S.One)}) if isinstance(scale, int) else scale


def _scale(monomial: Monomial) -> Scale:
    """The reverse, so that each scale has one name."""
    (scale, multiple), *others = monomial
    return scale - 1 if not others and isinstance(scale, int) and scale > 0 and multiple == 1 else monomial
