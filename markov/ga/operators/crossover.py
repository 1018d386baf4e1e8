"""Crossover: the individuals pair off at random, and with a given rate a pair swaps a random set of loci, its mask.

    C[x, y] = the mean, over the pairings of x, of prod_pairs ((1 - rate) * [y keeps the pair]
              + rate * sum_masks P(mask) * [y holds its two children]), summed over the orderings of y.

If M is odd, one individual sits out. Locus 1 is the leftmost bit, and the cut k lies after locus k.

- "one-point" is Suzuki's. Its cut is uniform on 1..L, and the last one changes nothing.
- "textbook-one-point" has its cut uniform on 1..L-1.
- "two-point" swaps what lies between two different cuts from 1..L-1. At L = 2 it takes the only cut there is.
- "uniform" swaps each locus with probability 1/2.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import combinations
from typing import TypeAlias

import numpy as np

from markov.domains import WIDE, Domain
from markov.elimination.storage import Sparse
from markov.ga.operators.base import Operator, Rates, Setting
from markov.ga.operators.pairing import first_pair, followed_by, sit_out
from markov.ga.operators.patterns import Pattern
from markov.ga.populations import Populations
from markov.multisets import Multisets
from trees.common.wording.sentences import say
from trees.numbers.parameters import Parameter

CROSSOVERS = ("none", "one-point", "textbook-one-point", "two-point", "uniform")


MaskLaw: TypeAlias = tuple[tuple[frozenset[int], Fraction], ...]
Swaps: TypeAlias = tuple[tuple[int, Fraction], ...]
"""Each mask as the bits of a whole number, with its probability."""


@cache
def named_law(name: str, length: int) -> MaskLaw:
    """The masks of one of `CROSSOVERS`, which are equally likely."""
    loci = range(1, length + 1)
    masks: list[Iterable[int]] = [()]
    if name == "one-point":
        masks = [loci[:cut] for cut in loci]
    elif name == "two-point" and length > 2:
        masks = [loci[first:second] for first, second in combinations(loci[:-1], 2)]
    elif name in ("textbook-one-point", "two-point") and length > 1:
        masks = [loci[:cut] for cut in loci[:-1]]
    elif name == "uniform":
        masks = [mask for size in range(length + 1) for mask in combinations(loci, size)]
    return tuple((frozenset(mask), Fraction(1, len(masks))) for mask in masks)


@dataclass(frozen=True)
class Crossover(Operator):
    """`name` is one of `CROSSOVERS` or "custom". `exact_law` is false if a mask's probability was a float."""

    name: str
    law: MaskLaw = field(repr=False)
    exact_law: bool = field(repr=False)
    length: int = field(repr=False)
    rate: Fraction = field(repr=False)
    given_rate: Parameter[Fraction] = field(repr=False, compare=False)

    role = "crossover"

    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        return _matrix(setting.space, self.swaps, rates.domain)

    @property
    def masks(self) -> dict[frozenset[int], Fraction]:
        """The probability of each set of loci, given that a pair crosses."""
        return dict(self.law)

    @cached_property
    def swaps(self) -> Swaps:
        """The law of the bits that a pair swaps, where 0 stands for a pair left as it was.

        Swapping a set of loci or its complement gives the same two children, so each mask leaves locus 1 alone.
        """
        law = {0: 1 - self.rate}
        for loci, probability in self.law:
            mask = sum(1 << (self.length - locus) for locus in loci)
            mask = min(mask, mask ^ (2**self.length - 1))
            law[mask] = law.get(mask, Fraction(0)) + self.rate * probability
        return tuple((mask, probability) for mask, probability in sorted(law.items()) if probability)

    @property
    def idle(self) -> bool:
        """Whether it never changes a population."""
        return not any(mask for mask, _ in self.swaps)

    @property
    def exact(self) -> bool:
        return self.exact_law and self.given_rate.exact

    def repeats(self, length: int) -> int:
        return 0 if self.idle else 1

    def bits(self, size: int) -> int:
        return max(chance.denominator.bit_length() for _, chance in self.swaps)

    def is_onto(self, setting: Setting) -> bool:
        """The same swaps undo it."""
        return True

    def pattern(self, setting: Setting) -> Pattern:
        return _pattern(setting.space, self.swaps)

    def __str__(self) -> str:
        return self.name

    @property
    def description(self) -> str:
        if self.name == "none":
            return "no crossover"
        return say("{} crossover at rate {}", self.name, self.given_rate.given)


@lru_cache(maxsize=8)
def _matrix(space: Populations, swaps: Swaps, domain: Domain) -> Sparse:
    """By recursion on M. If M is odd, a random individual sits out; otherwise the first one takes a random partner.

    Then the rest cross in the same way.
    """
    masks, chances = np.array([mask for mask, _ in swaps]), domain.of([chance for _, chance in swaps])
    rest = Multisets(space.kinds, 0)
    matrix = Sparse(np.arange(2), np.zeros(1, dtype=int), domain.ones(1), (1, 1))
    for size in [*range(2, space.size, 2), space.size]:
        grown = space if size == space.size else Multisets(space.kinds, size)
        first = sit_out(grown, rest, domain) if size % 2 else first_pair(grown, rest, masks, chances)
        rest, matrix = grown, followed_by(first, matrix, rest, grown)
    return matrix


@lru_cache(maxsize=8)
def _pattern(space: Populations, swaps: Swaps) -> Pattern:
    return Pattern.of(_matrix(space, swaps, WIDE))
