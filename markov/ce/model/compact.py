"""The compact genetic algorithm.

It keeps a frequency of ones for each locus, 1/2 at first. A step draws two strings. Where they differ, the frequency
moves by 1/K towards the bit of the fitter one, which on a tie is the first, and is then held within [m, 1 - m].

tau is the first step that draws an optimum, and counts from 0. A frequency p is held as the row (1 - p, p).
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from markov.ce.model.definition import Sampling, read_margin
from markov.problems import Problem
from markov.problems.rationals import as_fraction
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number

HALF = Fraction(1, 2)


class CompactModel(Sampling):
    """The parameters, checked. `CompactGA` has the analyses as methods."""

    def __init__(self, problem: Problem, K: Number, margin: Number | None = None) -> None:
        if len(problem.alphabet) != 2 or problem.constrained:
            raise InputError("the compact GA needs strings of two symbols, all of which are feasible")
        self.problem, self.alphabet, self.length = problem, problem.alphabet, problem.length
        self.K, exact_size = as_fraction(K, "K")
        if self.K < 1:
            raise InputError(f"K must be at least 1, not {quote(K)}: a frequency moves by 1/K")
        self.margin, exact_margin = read_margin(margin, 2)
        self.exact = exact_size and exact_margin
        self.start = ((HALF, HALF),) * self.length
        if problem.is_small():  # Listing the solutions checks every cost now.
            _ = problem.space

    def frequencies(self) -> list[Fraction]:
        """Every value that a frequency can take, rising. After a stop at the margin, the steps begin from there."""
        low, high = self.margin, 1 - self.margin
        values = {low, high}
        for origin in (HALF, low, high) if self.margin else (HALF,):
            steps = range(math.ceil((low - origin) * self.K), math.floor((high - origin) * self.K) + 1)
            values.update(origin + step / self.K for step in steps)
        return sorted(values)

    def moved(self, frequency: Fraction, direction: int) -> Fraction:
        """A frequency after one step.

        Args:
            frequency: Its value before.
            direction: The winner's bit minus the loser's.
        """
        if frequency in (0, 1):  # The two strings cannot differ there.
            return frequency
        return min(max(frequency + direction / self.K, self.margin), 1 - self.margin)

    def summary(self) -> Sequence[str]:
        """The model in sentences."""
        sentences = [
            say("Strings have $L = {:,}$ bits.", self.length),
            say("Each step draws two, and moves the frequencies by $1/K$ towards the fitter, with $K = {}$.", self.K),
        ]
        if self.margin:
            sentences.append(say("They stay between {} and {}.", self.margin, 1 - self.margin))
        return [*sentences, say("The first step that draws an optimum is $tau$.")]

    def __repr__(self) -> str:
        margin = f", margin {self.margin}" if self.margin else ""
        return f"{type(self).__name__}(L = {self.length}, K = {self.K}{margin})"
