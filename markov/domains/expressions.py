"""sympy's expressions as they stand, for exact results that were found in another way and need no more work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markov.domains.base import Scalar
from markov.domains.elements import ElementDomain
from trees.common.wording.values import Value
from trees.numbers.scalars import public

if TYPE_CHECKING:
    import sympy


class Expressions(ElementDomain["sympy.Expr"]):
    """Nothing is simplified, so a zero in disguise passes for positive. To solve, take `RationalFunctions`."""

    trust = "Exact."
    exact = symbolic = subtracts = True

    def element(self, number: Scalar) -> sympy.Expr:
        import sympy

        return sympy.S.One * public(number)

    def value(self, element: sympy.Expr) -> Value:
        value: Value = public(element)
        return value

    def __reduce__(self) -> str:
        return "EXPRESSIONS"


EXPRESSIONS = Expressions()
