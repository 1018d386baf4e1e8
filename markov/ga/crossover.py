"""Kinds of crossover: a law on the sets of loci (masks) that a pair swaps. Locus 1 is the leftmost bit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

from trees.common.errors import InputError
from trees.common.numbers import as_integer, as_rational, exactly
from trees.common.text import listing, quote

CROSSOVERS = ("none", "one-point", "uniform")
_FLOAT_SLACK = Fraction(1, 10**12)


@dataclass(frozen=True)
class Crossover:
    """`name` is one of `CROSSOVERS` or "custom". `exact` is false if a probability was given as a float."""

    name: str
    law: tuple[tuple[frozenset[int], Fraction], ...] = field(repr=False)
    exact: bool = field(default=True, repr=False)

    @property
    def masks(self) -> dict[frozenset[int], Fraction]:
        """The probability of each set of loci, given that a pair crosses."""
        return dict(self.law)

    def swaps(self, length: int, rate: Fraction) -> dict[int, Fraction]:
        """The law of the bits that a pair swaps, where 0 stands for a pair left as it was.

        Swapping a set of loci or its complement gives the same two children, so each mask leaves locus 1 alone.
        """
        law = {0: 1 - rate}
        for loci, probability in self.law:
            mask = sum(1 << (length - locus) for locus in loci)
            mask = min(mask, mask ^ (2**length - 1))
            law[mask] = law.get(mask, Fraction(0)) + rate * probability
        return {mask: probability for mask, probability in sorted(law.items()) if probability}

    def __str__(self) -> str:
        return self.name


def read_crossover(given: Any, length: int) -> Crossover:
    """From a name, or from {set of loci: probability}.

    >>> read_crossover("one-point", 2).masks
    {frozenset({1}): Fraction(1, 2), frozenset({1, 2}): Fraction(1, 2)}
    """
    if isinstance(given, Crossover):
        if given.name in CROSSOVERS:
            return _named(given.name, length)
        return Crossover(given.name, _custom(given.masks, length).law, given.exact)
    if isinstance(given, Mapping):
        return _custom(given, length)
    if given is None or (isinstance(given, str) and given in CROSSOVERS):
        return _named(given or "none", length)
    raise InputError(
        f"crossover must be one of {listing(CROSSOVERS)}, or probabilities of sets of loci such as "
        f"{{(1,): 0.5, (1, 3): 0.5}}, not {quote(given)}"
    )


@cache
def _named(name: str, length: int) -> Crossover:
    loci = range(1, length + 1)
    masks: list[Iterable[int]] = [()]
    if name == "one-point":
        masks = [loci[:cut] for cut in loci]
    elif name == "uniform":
        masks = [mask for size in range(length + 1) for mask in combinations(loci, size)]
    return Crossover(name, tuple((frozenset(mask), Fraction(1, len(masks))) for mask in masks))


def _custom(given: Mapping[Any, Any], length: int) -> Crossover:
    law: dict[frozenset[int], Fraction] = {}
    exact = True
    for key, value in given.items():
        if isinstance(key, str) or not isinstance(key, Iterable):
            raise InputError(f"crossover has the key {quote(key)}, but a key is a set of loci such as (1,) or (1, 3)")
        loci = frozenset(as_integer(locus, f"a locus of the crossover set {quote(key)}", 1) for locus in key)
        if max(loci, default=0) > length:
            raise InputError(f"the crossover set {quote(key)} is outside the loci 1 to {length}")
        if loci in law:
            raise InputError(f"crossover has the set {quote(loci)} more than once")
        probability = as_rational(value, f"the probability of the crossover set {quote(key)}")
        if probability < 0:
            raise InputError(f"the probability of the crossover set {quote(key)} is negative: {quote(value)}")
        exact = exact and isinstance(probability, Fraction)
        law[loci] = exactly(probability)
    total = sum(law.values(), Fraction(0))
    if abs(total - 1) > (0 if exact else _FLOAT_SLACK):
        raise InputError(f"the crossover probabilities sum to {quote(total if exact else float(total))}, not 1")
    return Crossover("custom", tuple((loci, share / total) for loci, share in law.items() if share), exact)
