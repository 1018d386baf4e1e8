"""What the figures read from costs. Of a GA's family they show the uniform populations, where those stand for it."""

import math
from collections.abc import Callable, Iterable
from typing import TypeGuard

import numpy as np

from evochain.figures.arguments import listed
from markov.ga import GeneticAlgorithm
from markov.ga.family import MutationFamily, RareMutation
from markov.rare import Family
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value
from trees.numbers.scalars import Cost, as_cost, public

MOST_BETAS = 10_000


def require_family(value: object, figure: str) -> Family:
    """`value`, if it is a family of either kind of time."""
    if not isinstance(value, Family):
        raise InputError(f"{figure} takes a RareChain or RareRates, not a {type(value).__name__}")
    return value


def ga_of(family: object) -> GeneticAlgorithm | None:
    """The GA of a family, if it has one."""
    if isinstance(family, RareMutation) and isinstance(family.ga, GeneticAlgorithm):
        return family.ga
    return None


def is_reduced(family: object) -> TypeGuard[RareMutation]:
    """Whether it is a GA's family whose W and cycles are those of V-bar on its uniform populations, by Lemma 3.2."""
    return isinstance(family, RareMutation) and bool(family.reduction())


def by_fitness(ga: GeneticAlgorithm) -> list[str]:
    """The genotypes, the fittest first. This order gives each its style, whatever the operators and lambda are."""
    levels = dict(zip(ga.genotypes, ga.levels, strict=True))
    return sorted(levels, key=levels.__getitem__, reverse=True)


def uniform_costs(family: RareMutation) -> dict[tuple[str, str], Value]:
    """V-bar between different uniform populations, by genotype. It is exact, so that ties stay ties."""
    return {(i, j): public(cost) for (i, j), cost in family.path_costs().items() if i != j}


def number_form(family: object) -> Callable[[Cost | Value], Value]:
    """How users get a cost: as a float if they gave a GA floats, although it was worked out exactly."""
    return float if isinstance(family, RareMutation) and not family.uniform_energies().exact else public


def read_betas(betas: Iterable[Number]) -> Floats:
    """A user's values of beta, rising."""
    values = np.unique([float(as_cost(beta, "beta")) for beta in listed(betas, "betas", MOST_BETAS)])
    if len(values) < 2 or values[0] < 0 or values[-1] == math.inf:
        raise InputError(f"betas must hold two or more finite numbers, none negative, not {quote(values.tolist())}")
    return values


def first_beta(family: Family) -> float:
    """The least beta that has a chain. If none has, any will do: `at` then tells why."""
    return family.least_beta if family.least_beta < math.inf else 0.0


def beta_label(family: Family) -> str:
    """The label of an axis of the family's parameter. That of a mutation family is not the selective pressure."""
    return r"$t = -\log\,\mu$" if isinstance(family, MutationFamily) else r"$\beta$"


def beta_notes(family: Family) -> list[str]:
    """What a table with a column for beta must add."""
    if isinstance(family, MutationFamily):
        return [say("Here $beta$ stands for $t = -log mu$; the selective pressure is fixed.")]
    return []
