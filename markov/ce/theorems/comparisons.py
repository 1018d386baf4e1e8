"""A lemma's bounds beside the value that they bound."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from markov.ce.certified import Interval
from trees.common.wording.values import Value


class Comparison(NamedTuple):
    """A `value` and a lemma's bounds on it. Each is a Fraction or an `Interval`; a missing bound is None.

    With `strict` the value may be neither 0 nor 1.
    """

    lemma: str
    quantity: str
    lower: Value | Interval
    value: Value | Interval
    upper: Value | Interval | None
    strict: bool = False

    @property
    def holds(self) -> bool | None:
        """None if intervals overlap."""
        chain = [
            (each.lower, each.upper) if isinstance(each, Interval) else (each, each)
            for each in (self.lower, self.value, self.upper)
            if each is not None
        ]
        if any(below[0] > above[1] for below, above in pairwise(chain)) or (self.strict and self.value in (0, 1)):
            return False
        return all(below[1] <= above[0] for below, above in pairwise(chain)) or None


def telling(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """For each lemma, the first of its comparisons with the worst answer."""
    by_lemma: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        by_lemma.setdefault(comparison.lemma, []).append(comparison)
    return [min(group, key=lambda each: (False, None, True).index(each.holds)) for group in by_lemma.values()]
