"""Leading terms c*exp(-beta*v) as beta grows, with a positive prefactor c and an exact cost v.

Positive terms cannot cancel, so the leading term of a sum, a product or a quotient follows from those of its parts.
Whatever is computed without subtraction, as the elimination is, thus gives its own leading term.

>>> from markov.domains.rationals import RATIONALS
>>> a, b, c = Leading(RATIONALS).terms([2, 3, 5], [1, 1, 4])
>>> (c / (a + b + c)).item()
LeadingTerm(c=Fraction(1, 1), v=Fraction(3, 1))
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from markov.domains.base import Array, Operand, Scalar
from markov.domains.elements import ElementDomain, Elements, each
from markov.domains.long import LONG_FLOATS
from markov.domains.wide import WIDE
from trees.common.containers.arrays import Mask, Objects, objects
from trees.common.wording.values import Value
from trees.logsum import Exact
from trees.numbers.scalars import public


class LeadingTerm(NamedTuple):
    """c*exp(-beta*v), as users get it. Zero is (0, inf)."""

    c: Value
    v: Value


@dataclass(slots=True)
class Term:
    """c is an element of the domain of the prefactors. Zero has no cost."""

    c: Any
    v: Exact | int | None

    def __bool__(self) -> bool:
        return self.v is not None

    def __add__(self, other: Term) -> Term:
        if self.v is None or other.v is None:
            return self if other.v is None else other
        if self.v == other.v:
            return Term(self.c + other.c, self.v)
        return self if self.v < other.v else other

    def __mul__(self, other: Term) -> Term:
        if self.v is None or other.v is None:
            return self if self.v is None else other
        return Term(self.c * other.c, self.v + other.v)

    def __truediv__(self, other: Term) -> Term:
        if other.v is None:
            raise ZeroDivisionError("division by a term that is zero")
        return self if self.v is None else Term(self.c / other.c, self.v - other.v)


@dataclass(frozen=True)
class Leading(ElementDomain[Term]):
    """The terms whose prefactors lie in the given domain. A plain number is a term of cost 0."""

    prefactors: ElementDomain[Any]

    symbolic = True

    def __post_init__(self) -> None:
        for name in ("trust", "advice", "exact"):
            object.__setattr__(self, name, getattr(self.prefactors, name))

    @staticmethod
    def over(prefactors: Array) -> Leading:
        """The domain for these prefactors. Floats become `LONG_FLOATS`, which cannot underflow either."""
        return Leading(prefactors.domain if isinstance(prefactors, Elements) else LONG_FLOATS)

    def terms(self, prefactors: Operand, costs: Sequence[Exact | int | float] | Objects) -> Elements[Term]:
        """c*exp(-beta*v) for each prefactor and cost, which broadcast. The only float among the costs may be inf."""
        c, v = np.broadcast_arrays(self.prefactors.of(prefactors).raw, np.asarray(costs, dtype=object))
        pairs = zip(c.ravel().tolist(), v.ravel().tolist(), self.prefactors.positive(c).flat, strict=True)
        zero = self.element(0)
        terms = [Term(c, v) if positive and _is_finite(v) else zero for c, v, positive in pairs]
        return self.wrap(objects(terms).reshape(c.shape))

    def parts(self, terms: Array) -> tuple[Array, Objects]:
        """The prefactors and the costs, with 0 and inf for zero."""
        raw = self.operand(terms)
        return self.prefactors.wrap(each(lambda term: term.c, raw)), each(_cost, raw)

    def element(self, number: Scalar) -> Term:
        return Term(self.prefactors.element(number), 0 if number else None)

    def value(self, element: Term) -> LeadingTerm:
        return LeadingTerm(self.prefactors.value(element.c), public(_cost(element)))

    def differ(self, a: Array, b: Array, tolerance: float) -> Mask:
        (c, v), (other_c, other_v) = self.parts(a), self.parts(b)
        apart: Mask = v != other_v
        return apart | (self.prefactors if self.exact else WIDE).differ(c, other_c, tolerance)

    def seconds(self, a: Term, b: Term) -> float:
        return 4e-6 + self.prefactors.seconds(a.c, b.c)


def _cost(term: Term) -> Exact | float:
    if term.v is None:
        return math.inf
    return Fraction(term.v) if isinstance(term.v, int) else term.v


def _is_finite(cost: Exact | int | float) -> bool:
    if isinstance(cost, float) and cost != math.inf:
        raise TypeError(f"a leading term needs an exact cost, as rounding would break its ties, not {cost}")
    return not isinstance(cost, float)
