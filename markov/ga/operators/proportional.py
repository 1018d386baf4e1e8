"""Proportional (Boltzmann) selection: a draw from x gives the genotype i with probability

    count_x(i) * f(i)^beta / sum_k f(x_k)^beta.

`odds` is the whole definition. The other methods give what follows from it in closed form, which is faster.
"""

from dataclasses import dataclass

import numpy as np

from markov.domains import Array
from markov.elimination.storage import Sparse
from markov.ga.operators.base import EntryCost, EntryCosts, Setting
from markov.ga.operators.patterns import SelectionPattern, selection_pattern
from markov.ga.operators.selection import Pool, Selection, multinomial
from markov.ga.operators.shortfalls import shortfalls


@dataclass(frozen=True)
class Proportional(Selection):
    """Selection in proportion to f^beta, as in Suzuki's model. It is the default.

    >>> from markov.ga import GeneticAlgorithm
    >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).selection
    Proportional()
    """

    def __init_subclass__(cls) -> None:
        raise TypeError("the closed forms of Proportional hold for its own odds only: subclass Selection")

    def odds(self, pool: Pool) -> Array:
        """Each genotype's count times its weight.

        Args:
            pool: The populations to draw from.
        """
        return pool.weight * pool.count

    @property
    def name(self) -> str:
        """What summaries and study files call it."""
        return "proportional"

    def is_onto(self, setting: Setting) -> bool:
        return True

    def pattern(self, setting: Setting) -> SelectionPattern:
        return selection_pattern(setting.space)

    def costs(self, setting: Setting) -> EntryCosts:
        """x -> y costs sum_k (max log f(x) - log f(y_k))."""
        labels, costs = shortfalls(setting.space, setting.levels, setting.gaps)
        return EntryCosts(labels, [EntryCost(0, cost) for cost in costs])

    def prefactors(self, setting: Setting, epsilon: Array) -> Sparse:
        """Only the fittest of a population are left in the denominator."""
        space = setting.space
        held = setting.levels[space.members]
        fittest = np.count_nonzero(held == held.max(axis=1, keepdims=True), axis=1, keepdims=True)
        return multinomial(self.pattern(setting), epsilon.domain.of(space.count) / fittest, space.size)
