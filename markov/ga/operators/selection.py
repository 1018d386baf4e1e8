"""Selection: the M places are filled by independent draws from the population.

If a draw from x gives the genotype j with probability s(x, j), and y holds it d_j times, then

    S[x, y] = M! * prod_j s(x, j)^d_j / d_j!.

A kind of selection says what s is, and the rest follows here.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from markov.combinatorics import powers
from markov.domains import WIDE, Array, Domain, Wide
from markov.elimination.storage import Sparse
from markov.ga.operators.base import Operator, Rates, Setting
from markov.ga.operators.patterns import CHUNK, SelectionPattern, selection_pattern
from trees.common.containers.arrays import Indices, Mask
from trees.common.errors import InputError
from trees.common.machine.progress import track


@dataclass(frozen=True, eq=False)
class Pool:
    """Populations to draw from. Each array has a row for each, and a column for each distinct genotype in it.

    The columns are in no order of fitness. Those that a population does not need have the count 0.
    """

    count: Indices
    """How many individuals have the genotype."""
    level: Indices
    """Its place among the distinct values of f, from 0 for the lowest."""
    domain: Domain
    """The numbers to answer in: `domain.of` makes them from whole numbers and Fractions."""
    _weight: Array | None

    @property
    def weight(self) -> Array:
        """(f / max f)^beta."""
        if self._weight is None:
            raise InputError("a selection that reads the weights f^beta must leave uses_beta true")
        return self._weight


class Selection(Operator):
    """The base of every selection. A subclass gives `odds`, and sets `uses_beta = False` if it needs no weights.

    >>> from markov.ga import GeneticAlgorithm
    >>> class ByLevel(Selection):
    ...     uses_beta = False
    ...     def odds(self, pool):
    ...         return pool.domain.of(pool.count * (1 + pool.level))
    >>> ga = GeneticAlgorithm({"0": -7, "1": 0}, population=2, selection=ByLevel())
    >>> ga.chain(mu="1/10").stationary()["1", "1"]
    Fraction(421, 644)
    """

    role = "selection"
    uses_beta = True

    @abstractmethod
    def odds(self, pool: Pool) -> Array:
        """The chance that a draw gives each genotype, up to a factor in each row. Some may be 0.

        Whole numbers may be worked on in any way. The numbers of the domain add, multiply and divide, and no more.

        Args:
            pool: The populations to draw from.
        """

    @property
    def name(self) -> str:
        """What summaries call it."""
        return type(self).__name__

    @property
    def least_population(self) -> int:
        """The fewest individuals for which it is defined."""
        return 1

    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        odds = self._odds_of_all(setting, rates)
        return multinomial(self.pattern(setting), odds / odds.sum(axis=1)[:, None], setting.space.size)

    def is_onto(self, setting: Setting) -> bool:
        """A population can stay as it is if each of its members can be drawn."""
        return not self._barred(setting).any()

    def pattern(self, setting: Setting) -> SelectionPattern:
        return selection_pattern(setting.space).without(self._barred(setting))

    def _odds_of_all(self, setting: Setting, rates: Rates) -> Array:
        space = setting.space
        weight = rates.weights[space.kind] if self.uses_beta else None
        level = setting.levels[space.kind].astype(np.int64)
        odds = rates.domain.of(self.odds(Pool(space.count.copy(), level, rates.domain, weight)))
        if odds.shape != space.count.shape:
            raise InputError(f"the odds of {self} have the shape {odds.shape}, not {space.count.shape} as pool.count")
        return odds * rates.domain.indicator(space.count > 0)

    def _barred(self, setting: Setting) -> Mask:
        """The genotypes of each population that are never drawn. The odds are checked on the way."""
        space = setting.space
        signs = Wide.of(self._odds_of_all(setting, Rates.ones(WIDE, space))).mantissa
        valid = np.isfinite(signs).all(axis=1) & (signs >= 0).all(axis=1) & signs.any(axis=1)
        if not valid.all():
            population = space.states[int(np.argmin(valid))]
            raise InputError(f"the odds of {self} must be finite, at least 0 and not all 0, but not so in {population}")
        barred: Mask = (space.count > 0) & (signs == 0)
        return barred

    @property
    def description(self) -> str:
        return f"{self.name} selection"


def multinomial(pattern: SelectionPattern, shares: Array, size: int) -> Sparse:
    """S, from the `shares` s and the population's `size` M."""
    factorials = shares.domain.of(np.array([math.factorial(d) for d in range(size + 1)], dtype=object))
    terms = [powers(shares[:, j], size) / factorials for j in range(shares.shape[1])]
    rows = pattern.rows()
    values = shares.domain.zeros(len(rows))
    for start in track(range(0, len(rows), CHUNK), "Building selection"):
        chunk = slice(start, start + CHUNK)
        drawn = pattern.draws[pattern.draw[chunk]]
        chances = factorials[-1:]
        for j, term in enumerate(terms):
            chances = chances * term[rows[chunk], drawn[:, j]]
        values[chunk] = chances
    return pattern.filled(values)
