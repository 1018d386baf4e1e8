"""The claims that a search tests, and the test of one GA under a rule for lambda."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from inspect import getdoc, isfunction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from markov.ga import GeneticAlgorithm
from potentials.counterexamples.rules import MARGIN, Rule
from potentials.parametric.regions import ZERO, Region, Span
from potentials.profile import lambda_profile
from potentials.theorems.bounds import spread, suzuki_bound
from potentials.theorems.scope import THEOREM
from potentials.theorems.statements import CLAIMS, read_claim
from potentials.theorems.suzuki import check_suzuki
from trees.common.errors import InputError
from trees.common.wording.values import Value
from trees.logsum import Exact
from trees.numbers.scalars import public

Predicate: TypeAlias = Callable[[GeneticAlgorithm, Value], object]
"""predicate(ga, lam) is true where the claim holds, false where it fails, and None where it says nothing."""

HOLDS, FAILS, SKIPPED = ".", "x", "-"


class Outcome(NamedTuple):
    """HOLDS, FAILS or SKIPPED, and for a failure its lambda."""

    mark: str
    lam: Exact = ZERO


@dataclass(frozen=True)
class Conjecture:
    """A built-in claim or a predicate, with the rule for lambda."""

    claim: str | Predicate
    rule: Rule

    def __post_init__(self) -> None:
        if not callable(self.claim):
            read_claim(self.claim)

    @property
    def name(self) -> str:
        """The built-in name, or the function's."""
        return self.claim if isinstance(self.claim, str) else getattr(self.claim, "__name__", type(self.claim).__name__)

    @property
    def statement(self) -> str:
        """The claim in words. Those of a function are its name and the first line of its docstring."""
        if isinstance(self.claim, str):
            return CLAIMS[self.claim].statement
        docstring = getdoc(self.claim) if isfunction(self.claim) else None
        if not docstring:
            return f"the predicate {self.name}"
        return f"the predicate {self.name}: {docstring.splitlines()[0].rstrip('.')}"

    @property
    def conditional(self) -> bool:
        """Whether the claim is made only under the hypothesis of Theorem 4.1."""
        return isinstance(self.claim, str) and CLAIMS[self.claim].conditional

    def why_outside(self, ga: GeneticAlgorithm) -> str | None:
        """Why the claim says nothing of a GA with these operators; None if it does."""
        if not self.conditional:
            return None
        scope = THEOREM.covers(ga)
        return None if scope else scope.reason

    def test(self, ga: GeneticAlgorithm) -> Outcome:
        """Whether the claim fails for `ga` at a lambda of the rule."""
        bound = None if self.why_outside(ga) else self.rule.bound(ga)
        if bound is None:
            return Outcome(SKIPPED)
        if self.rule.kind != "above":
            return self._at(ga, bound + MARGIN if self.rule.kind == "just above" else bound)
        if isinstance(self.claim, str):
            holding = lambda_profile(ga).region(CLAIMS[self.claim].part)
            failing = holding.complement() & Region.above(max(bound, self._least(ga)))
            return Outcome(FAILS, failing.spans[0].simplest()) if failing else Outcome(HOLDS)
        best = Outcome(SKIPPED)
        for lam in _one_of_each_piece(ga, max(bound, ZERO)):
            outcome = self._at(ga, lam)
            if outcome.mark == FAILS:
                return outcome
            if outcome.mark == HOLDS:
                best = outcome
        return best

    def failing_lambda(self, ga: GeneticAlgorithm) -> Exact:
        """A lambda at which the claim fails for a failing `ga`. "Just above" a bound gives way to a rounder value."""
        mark, lam = self.test(ga)
        if mark != FAILS:
            raise InputError(f"{self.name} no longer fails where it did: a claim must give the same answer each time")
        if self.rule.kind != "just above":
            return lam
        rounder = (Fraction(math.floor(lam * scale) + 1, scale) for scale in (1, 2, 10))
        return next((value for value in rounder if self._at(ga, value).mark == FAILS), lam)

    def _least(self, ga: GeneticAlgorithm) -> Exact:
        """The claim speaks only of lambda above this."""
        return suzuki_bound(ga.population, spread(ga.log_costs)) if self.conditional else ZERO

    def _at(self, ga: GeneticAlgorithm, lam: Exact) -> Outcome:
        if lam <= self._least(ga):
            return Outcome(SKIPPED)
        if isinstance(self.claim, str):
            answer = getattr(check_suzuki(ga, lam), CLAIMS[self.claim].part)
        else:
            answer = self.claim(ga, public(lam))
        if answer is None:
            return Outcome(SKIPPED)
        return Outcome(HOLDS) if answer else Outcome(FAILS, lam)


def _one_of_each_piece(ga: GeneticAlgorithm, bound: Exact) -> Iterator[Exact]:
    """Each lambda above `bound` at which the profile or a part of the verdict changes, and one between every two."""
    cuts = [cut for cut in lambda_profile(ga).turning_points() if cut > bound]
    for low, high in pairwise([bound, *cuts]):
        yield Span(low, high, False, False).simplest()
        yield high
    yield Fraction(math.floor(max([bound, *cuts])) + 1)
