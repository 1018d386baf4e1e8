"""Elitism: if a generation ends with a worse best fitness than it began with, a random worst individual is replaced
by a random best one of the old population.

So one parent is all that must be remembered, and the stages grow at most 2^L-fold.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from markov.ga.operators.replacement import Chances, Members, Replacement


@dataclass(frozen=True)
class Elitism(Replacement):
    """What `GeneticAlgorithm(elitism=True)` ends a generation with."""

    def memory(self, parents: Members, levels: Sequence[int]) -> Chances:
        best = max(levels[i] for i in parents)
        return {(elite,): chance for elite, chance in _one_of(parents, levels, best).items()}

    def survivors(self, memory: Members, offspring: Members, levels: Sequence[int]) -> Chances:
        held = [levels[i] for i in offspring]
        if max(held) >= levels[memory[0]]:
            return {offspring: 1}
        places = {offspring.index(worst): chance for worst, chance in _one_of(offspring, levels, min(held)).items()}
        return {offspring[:place] + memory + offspring[place + 1 :]: chance for place, chance in places.items()}

    @property
    def description(self) -> str:
        return "elitism"


def _one_of(members: Members, levels: Sequence[int], level: int) -> dict[int, Fraction]:
    """The law of the genotype of a random individual among those at this level."""
    counts = Counter(i for i in members if levels[i] == level)
    return {genotype: Fraction(count, counts.total()) for genotype, count in counts.items()}
