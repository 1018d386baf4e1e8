"""Floats of any exponent and of the current precision, held as flint's `arf`.

A long elimination keeps their digits, where the radii of balls would double at every state.
"""

from flint import arb, arf

from markov.domains.balls import BALLS
from markov.domains.base import Scalar
from markov.domains.elements import ElementDomain
from markov.domains.wide import WIDE
from trees.common.wording.values import Value


class LongFloats(ElementDomain[arf]):
    """Users get the nearest wide float."""

    trust = WIDE.trust

    def element(self, number: Scalar) -> arf:
        mantissa, exponent = BALLS.element(number).mid().man_exp()
        return arf((mantissa, exponent))

    def value(self, element: arf) -> Value:
        return BALLS.value(arb(element))

    def __reduce__(self) -> str:
        return "LONG_FLOATS"


LONG_FLOATS = LongFloats()
