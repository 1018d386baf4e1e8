"""What the figures read from costs. Of a GA's family they show the uniform populations only."""

from collections.abc import Callable

from markov.ga import GeneticAlgorithm
from markov.ga.family import RareMutation
from trees.common.wording.values import Value
from trees.numbers.scalars import Cost, public


def ga_of(family: object) -> GeneticAlgorithm | None:
    """The GA of a family, if it has one."""
    if isinstance(family, RareMutation) and isinstance(family.ga, GeneticAlgorithm):
        return family.ga
    return None


def by_fitness(ga: GeneticAlgorithm) -> list[str]:
    """The genotypes, the fittest first. This order gives each its style, whatever the operators and lambda are."""
    levels = dict(zip(ga.genotypes, ga.levels, strict=True))
    return sorted(levels, key=levels.__getitem__, reverse=True)


def uniform_costs(family: RareMutation) -> dict[tuple[str, str], Value]:
    """V-bar between different uniform populations, by genotype. It is exact, so that ties stay ties."""
    return {(i, j): public(cost) for (i, j), cost in family.path_costs().items() if i != j}


def number_form(family: object) -> Callable[[Cost | Value], Value]:
    """How users get a cost: as a float if they gave a GA floats, although it was worked out exactly."""
    return float if isinstance(family, RareMutation) and not family.energies().exact else public
