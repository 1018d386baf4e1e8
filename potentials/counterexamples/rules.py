"""Rules that give each instance of a search its lambda."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from markov.ga import GeneticAlgorithm
from potentials.theorems.bounds import albuquerque_mazza_bound, spread, suzuki_bound
from trees.common.errors import InputError
from trees.common.wording.sentences import Notation, Text, say
from trees.common.wording.text import in_full, quote
from trees.logsum import Exact
from trees.numbers.floats import Rounding, exact_value
from trees.numbers.scalars import as_cost, exactly, public

MARGIN = Fraction(1, 1000)
"""How far "just above" a bound is."""

_NAMED = {
    "suzuki": ("M*Delta/(M - 1)", suzuki_bound),
    "albuquerque-mazza": ("M*Delta", albuquerque_mazza_bound),
}
# Checkpoints tell rules apart by these words.
_KINDS = {"at": say("$lambda = $"), "just above": say("$lambda$ just above "), "above": say("every $lambda > $")}


@dataclass(frozen=True)
class Rule:
    """A bound, and whether lambda is at it, just above it, or anywhere above it.

    - A number, or a formula in M, L and Delta such as "2*Delta + 1": that lambda.
    - "suzuki" or "albuquerque-mazza": that paper's bound plus 1/1000.
    - ">" before any of these: every lambda above the number, the formula or the bound.

    >>> print(Rule.read("> albuquerque-mazza"))
    every lambda > M*Delta
    """

    kind: Literal["at", "just above", "above"]
    formula: str

    @classmethod
    def read(cls, given: object) -> Rule:
        """The rule that a user's number or text spells."""
        if not isinstance(given, str):
            value = as_cost(given, "lambda")
            given = in_full(exact_value(value, Rounding.of([given]), "lambda") if abs(value) < math.inf else value)
        text = " ".join(given.split())
        formula = text.removeprefix(">").strip()
        every = text != formula
        if formula.lower() in _NAMED:
            return cls("above" if every else "just above", formula.lower())
        rule = cls("above" if every else "at", formula)
        rule._validate()
        return rule

    def _validate(self) -> None:
        import sympy

        from trees.numbers.expressions import parse_expression

        try:
            value = parse_expression(self.formula, {n: sympy.Symbol(n, positive=True) for n in ("M", "L", "Delta")})
        except InputError as error:
            raise type(error)(f"lambda: {error}. The named rules are {' and '.join(_NAMED)}") from None
        if self.kind == "at" and value.is_nonpositive:
            raise InputError(f"lambda must be positive, not {quote(self.formula)}")

    def bound(self, ga: GeneticAlgorithm) -> Exact | None:
        """The bound for `ga`; None if its fitness is flat and the formula has no value at Delta = 0."""
        Delta = spread(ga.log_costs)
        if self.formula in _NAMED:
            return _NAMED[self.formula][1](ga.population, Delta)
        try:
            return _evaluate(self.formula, ga.population, ga.length, Delta)
        except InputError as error:
            if Delta == 0:
                return None
            raise type(error)(f"lambda at M = {ga.population}, L = {ga.length}, Delta = {Delta}: {error}") from None

    def line(self, length: int, population: int) -> tuple[Fraction, Fraction]:
        """The fractions a and b for which lambda is at or above a*Delta + b. Any other rule is refused."""
        import sympy

        from trees.numbers.expressions import parse_expression

        Delta = sympy.Symbol("Delta", positive=True)
        formula = _NAMED[self.formula][0] if self.formula in _NAMED else self.formula
        value = parse_expression(formula, {"M": sympy.Integer(population), "L": sympy.Integer(length), "Delta": Delta})
        slope, offset = value.diff(Delta), value.subs(Delta, 0)
        # A formula that jumps between parallel lines has a constant slope too.
        if not (slope.is_Rational and offset.is_Rational and sympy.expand(value - slope * Delta) == offset):
            raise InputError(
                f"a proof needs a rule for lambda of the form a*Delta + b in fractions, not {quote(formula)}"
            )
        margin = MARGIN if self.kind == "just above" else 0
        return Fraction(slope.p, slope.q), Fraction(offset.p, offset.q) + margin

    def in_words(self) -> Text:
        """The rule as a report states it."""
        formula = Notation(_NAMED[self.formula][0]) if self.formula in _NAMED else self.formula
        return Text(_KINDS[self.kind], formula)

    def __str__(self) -> str:
        return str(self.in_words())


@lru_cache(maxsize=4096)
def _evaluate(formula: str, population: int, length: int, Delta: Exact) -> Exact:
    import sympy

    from trees.numbers.expressions import parse_expression

    # Reading the text with the numbers in place keeps the reader's limits on powers in force.
    values = {"M": population, "L": length, "Delta": public(Delta)}
    value = parse_expression(formula, {name: sympy.sympify(value, strict=True) for name, value in values.items()})
    return exactly(as_cost(value, quote(formula)))
