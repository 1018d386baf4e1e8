"""The number systems, one to a file. An `Array` says in its `domain` which numbers it holds.

Code that only adds, multiplies and divides arrays, and makes its constants with the domain of one that it was given,
works in every system.

>>> def odds(p):
...     return p / (p + p.domain.ones(1))
>>> odds(RATIONALS.of([3])).item(0), odds(WIDE.of([3])).item(0)
(Fraction(3, 4), 0.75)
>>> odds(Leading(RATIONALS).terms([3], [2])).item(0)
LeadingTerm(c=Fraction(3, 1), v=Fraction(2, 1))
"""

from markov.domains.balls import BALLS
from markov.domains.base import Array, Domain, concatenate, side_by_side
from markov.domains.elements import ElementDomain, Elements
from markov.domains.expressions import EXPRESSIONS
from markov.domains.floats import FLOATS, FloatArray, narrowed
from markov.domains.functions import RationalFunctions, into_field
from markov.domains.leading import Leading, LeadingTerm
from markov.domains.long import LONG_FLOATS
from markov.domains.rationals import RATIONALS
from markov.domains.wide import WIDE, Wide

__all__ = [
    "BALLS",
    "EXPRESSIONS",
    "FLOATS",
    "LONG_FLOATS",
    "RATIONALS",
    "WIDE",
    "Array",
    "Domain",
    "ElementDomain",
    "Elements",
    "FloatArray",
    "Leading",
    "LeadingTerm",
    "RationalFunctions",
    "Wide",
    "concatenate",
    "into_field",
    "narrowed",
    "side_by_side",
]
