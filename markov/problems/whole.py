"""Costs that are whole multiples of one unit, so that samples are ranked at once and ties are exact."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.problems.problem import Problem
from markov.problems.rationals import as_fraction
from markov.problems.words import Word
from trees.common.arrays import Indices
from trees.common.numbers import Cost, as_cost, as_number, public, to_fraction
from trees.common.rows import Rows
from trees.common.text import is_sympy

_TRIAL_DIVISORS = 2**12


class WholeCostProblem(Problem):
    """A problem whose cost is `unit` times a whole number."""

    unit = Fraction(1)

    @abstractmethod
    def whole_costs(self, words: Indices) -> NDArray[Any]:
        """The cost of each row of `words`, in units."""

    def cost(self, word: Word) -> Cost:
        return self.unit * int(self.whole_costs(np.array([word]))[0])

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        costs, ranks = np.unique(self.whole_costs(words), return_inverse=True)
        return ranks, Rows(len(costs), lambda rank: self.unit * int(costs[rank]))

    def in_units(self, values: Sequence[Fraction], optimum: object) -> NDArray[Any]:
        """Set `unit` and `least`, and give `values` as whole numbers in which no cost overflows."""
        self.unit = Fraction(1, math.lcm(*(value.denominator for value in values)))
        self.least = None if optimum is None else as_cost(optimum, "the optimum")
        numbers = [int(value / self.unit) for value in values]
        return np.array(numbers, dtype=np.int64 if sum(map(abs, numbers)) < 2**63 else object)

    def number(self, value: object, what: str) -> Fraction:
        """One of the problem's numbers. A float makes the results floats."""
        number, exact = as_fraction(value, what)
        self.exact &= exact
        given = number if exact else public(as_number(value, what))
        return _rounded_by_terms(given, what) if is_sympy(given) else number


def _rounded_by_terms(number: Any, what: str) -> Fraction:
    """Rounding each root or logarithm once keeps ties such as sqrt(2) + sqrt(2) = sqrt(8) and log 2 + log 3 = log 6."""
    import sympy

    logs = {
        log: sum(k * sympy.log(p) for p, k in sympy.factorrat(log.args[0], limit=_TRIAL_DIVISORS).items())
        for log in number.atoms(sympy.log)
        if log.args[0].is_Rational
    }
    terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(sympy.expand_mul(number.xreplace(logs))))
    return sum((to_fraction(factor) * as_fraction(rest, what)[0] for factor, rest in terms), Fraction(0))
