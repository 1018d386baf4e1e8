"""What the figures read from a GA's family, where they show the uniform populations only."""

from typing import Any

from markov.ga import GeneticAlgorithm
from markov.ga.family import RareMutation
from trees.common.numbers import public


def ga_of(family: object) -> GeneticAlgorithm | None:
    """The GA of a family, if it has one."""
    return family._ga if isinstance(family, RareMutation) else None


def uniform_costs(family: RareMutation) -> dict[tuple[str, str], Any]:
    """V-bar between different uniform populations, by genotype. It is exact, so that ties stay ties."""
    return {(i, j): public(cost) for (i, j), cost in family.path_costs().items() if i != j}
