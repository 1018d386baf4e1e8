"""What is to be decided: a part of the verdict, for all fitness functions and an interval of lambda/Delta.

A *point* is the log-fitness of each genotype and then lambda, as whole numbers. Every cost scales with the point, so
a claim depends on a rule for lambda only through the values of lambda/Delta that the rule admits.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from markov.ga import GeneticAlgorithm
from potentials.counterexamples.rules import Rule
from potentials.counterexamples.symmetry import Symmetry, cube_symmetries
from trees.common.errors import InputError
from trees.common.wording.sentences import Text, say

Point: TypeAlias = tuple[int, ...]


def as_point(values: Sequence[Fraction | int]) -> Point:
    """The least positive multiple of `values` in whole numbers."""
    scale = math.lcm(*(value.denominator for value in values))
    scaled = [int(value * scale) for value in values]
    common = math.gcd(*scaled)
    return tuple(value // common for value in scaled)


def spread_of(point: Point) -> int:
    """Delta."""
    return max(point[:-1]) - min(point[:-1])


@dataclass(frozen=True)
class Ratios:
    """The open interval of lambda/Delta from `low` to `high`, where None is no end; or one value, if the two agree."""

    low: Fraction
    high: Fraction | None = None

    @classmethod
    def of(cls, rule: Rule, ga: GeneticAlgorithm, least: Fraction) -> Ratios:
        """The ratios above `least` that the rule admits at some Delta.

        >>> ga = GeneticAlgorithm({"0": 1, "1": 1}, population=3)
        >>> print(Ratios.of(Rule.read("M*Delta - 1"), ga, Fraction(0)).in_words())
        0*Delta < lambda < 3*Delta
        """
        slope, offset = rule.line(ga.length, ga.population)
        if rule.kind == "above" or offset > 0:
            return cls(max(least, slope) if offset >= 0 else least)
        if slope <= least:
            raise InputError(f"the claim speaks of no lambda that the rule admits, as it needs lambda > {least}*Delta")
        return cls(slope if offset == 0 else least, slope)

    @property
    def single(self) -> bool:
        return self.low == self.high

    def admits(self, point: Point) -> bool:
        Delta, lam = spread_of(point), point[-1]
        if self.single:
            return lam == self.low * Delta
        return lam > self.low * Delta and (self.high is None or lam < self.high * Delta)

    def corners(self, table: Sequence[int]) -> list[Point]:
        """The rays over a 0/1 table. Over a flat one, lambda alone grows."""
        if len(set(table)) == 1:
            return [(0,) * len(table) + (1,)] if self.high is None else []
        ends = [self.low] if self.high is None or self.single else [self.low, self.high]
        return [as_point([*table, end]) for end in ends]

    def in_words(self) -> Text:
        if self.high is None:
            return say("$lambda > {}*Delta$", self.low) if self.low else say("$lambda > 0$")
        if self.single:
            return say("$lambda = {}*Delta$", self.low)
        return say("${}*Delta < lambda < {}*Delta$", self.low, self.high)


@dataclass(frozen=True)
class Model:
    """All that the costs of a GA depend on, but its fitness. `masks` holds what a pair may swap, without locus 1."""

    length: int
    population: int
    masks: frozenset[frozenset[int]]
    order: str

    @classmethod
    def of(cls, ga: GeneticAlgorithm) -> Model:
        loci, rate = frozenset(range(1, ga.length + 1)), ga.crossover.rate
        masks = {loci - mask if 1 in mask else mask for mask in ga.crossover.masks} if rate > 0 else set()
        if rate < 1:
            masks.add(frozenset())
        return cls(ga.length, ga.population, frozenset(masks), ga.order)

    @property
    def kinds(self) -> int:
        """The number of genotypes."""
        return 1 << self.length

    @property
    def law(self) -> dict[frozenset[int], Fraction]:
        """A crossover with these masks."""
        return dict.fromkeys(self.masks, Fraction(1, len(self.masks)))

    def symmetries(self) -> list[Symmetry]:
        return cube_symmetries(self.length, self.law)


@dataclass(frozen=True)
class Question:
    """Is `part` true of `model` for every fitness function and all of `ratios`?"""

    model: Model
    part: str
    ratios: Ratios

    def claim(self) -> dict[str, str | None]:
        """As a certificate states it."""
        high = self.ratios.high
        return {"statement": self.part, "low": str(self.ratios.low), "high": None if high is None else str(high)}
