"""Sets of values of lambda > 0: finite unions of intervals and points, with exact ends.

>>> region = Region.above(Fraction(17)).complement()
>>> str(region), Fraction(17) in region
('0 < lambda <= 17', True)
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from trees.common.wording.sentences import Notation, Text, joined, say
from trees.common.wording.values import Value
from trees.logsum import Exact
from trees.numbers.scalars import public

if TYPE_CHECKING:
    import sympy

End: TypeAlias = Exact | float
"""An exact number, or infinity."""

ZERO = Fraction(0)


class Span(NamedTuple):
    """An interval, and whether each end belongs to it. A point has equal ends."""

    low: Exact
    high: End
    low_closed: bool
    high_closed: bool

    def is_empty(self) -> bool:
        """Whether no number lies in it."""
        return not (self.low < self.high or (self.low == self.high and self.low_closed and self.high_closed))

    def simplest(self) -> Exact:
        """A member that is easy to read: inside an interval, the first multiple of 1, 1/2, 1/4, ... that fits."""
        if self.low == self.high:
            return self.low
        scale = 1
        while (inside := Fraction(math.floor(self.low * scale) + 1, scale)) >= self.high:
            scale *= 2
        return inside


@dataclass(frozen=True)
class Region:
    """Spans in rising order, no two of which touch."""

    spans: tuple[Span, ...] = ()

    @classmethod
    def joined(cls, spans: Iterable[Span]) -> Region:
        """The union of rising spans that share at most their ends."""
        kept: list[Span] = []
        for span in spans:
            if span.is_empty():
                continue
            if kept and kept[-1].high == span.low and (kept[-1].high_closed or span.low_closed):
                kept[-1] = kept[-1]._replace(high=span.high, high_closed=span.high_closed)
            else:
                kept.append(span)
        return cls(tuple(kept))

    @classmethod
    def above(cls, bound: Exact) -> Region:
        """Every positive lambda > `bound`."""
        return cls((Span(max(bound, ZERO), math.inf, False, False),))

    def complement(self) -> Region:
        """The other positive values."""
        gaps = []
        low: Exact = ZERO
        closed = False
        for span in self.spans:
            gaps.append(Span(low, span.low, closed, not span.low_closed))
            if isinstance(span.high, float):
                return self.joined(gaps)
            low, closed = span.high, not span.high_closed
        return self.joined([*gaps, Span(low, math.inf, closed, False)])

    def __and__(self, other: Region) -> Region:
        return self.joined(_overlap(mine, theirs) for mine in self.spans for theirs in other.spans)

    def __contains__(self, lam: Exact) -> bool:
        return bool(self & Region((Span(lam, lam, True, True),)))

    def __bool__(self) -> bool:
        return bool(self.spans)

    def ends(self) -> list[Exact]:
        """The finite ends of its spans."""
        return [end for span in self.spans for end in (span.low, span.high) if not isinstance(end, float)]

    def supremum(self) -> End:
        """The least upper bound; 0 for the empty set."""
        return self.spans[-1].high if self.spans else ZERO

    def to_sympy(self, exact: bool = True) -> sympy.Set:
        """The sympy set, with floats as ends unless `exact`."""
        import sympy

        parts = [
            sympy.FiniteSet(to_sympy(low, exact))
            if low == high
            else sympy.Interval(to_sympy(low, exact), to_sympy(high, exact), not low_closed, not high_closed)
            for low, high, low_closed, high_closed in self.spans
        ]
        return sympy.Union(*parts)

    def to_list(self, exact: bool = True) -> list[dict[str, Value | bool]]:
        """The spans as plain records."""
        return [
            {**span._asdict(), "low": shown(span.low, exact), "high": shown(span.high, exact)} for span in self.spans
        ]

    def in_words(self, exact: bool = True) -> Text:
        """The set as inequalities, with rounded ends unless `exact`."""
        if not self.spans:
            return say("no $lambda$")
        return joined((_inequality(span, exact) for span in self.spans), " or ")

    def __str__(self) -> str:
        return str(self.in_words())


def shown(value: End, exact: bool) -> Value:
    """An inner number as users get it: a float if they gave one, else a Fraction or a sympy expression."""
    return public(value) if exact else float(value)


def to_sympy(value: End, exact: bool = True) -> sympy.Expr:
    """An inner number in sympy."""
    import sympy

    return sympy.sympify(shown(value, exact), strict=True)


def _overlap(a: Span, b: Span) -> Span:
    low, low_open = max((a.low, not a.low_closed), (b.low, not b.low_closed))
    high, high_closed = min((a.high, a.high_closed), (b.high, b.high_closed))
    return Span(low, high, not low_open, high_closed)


def _inequality(span: Span, exact: bool) -> Text:
    low, high = shown(span.low, exact), shown(span.high, exact)
    if span.low == span.high:
        return say("$lambda = {}$", low)
    if span.high != math.inf:
        left, right = (Notation(" <= " if closed else " < ") for closed in (span.low_closed, span.high_closed))
        return say("${}{}lambda{}{}$", low, left, right, high)
    if span.low == 0:
        return say("every $lambda$")
    return say("$lambda >= {}$", low) if span.low_closed else say("$lambda > {}$", low)
