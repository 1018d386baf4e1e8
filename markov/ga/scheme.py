"""One generation as a sequence of sparse stages: L one-locus mutations, crossover and selection, in the GA's order."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from markov.domains import RATIONALS, Array, Wide
from markov.elimination.storage import Sparse
from markov.ga import operators
from markov.ga.crossover import Crossover
from markov.ga.patterns import Pattern, mutation_pattern, selection_pattern
from markov.ga.populations import Populations, populations

ORDERS = ("mutation-crossover-selection", "crossover-mutation-selection", "mutation-selection-crossover")

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Scheme:
    """All of a GA but its fitness. `stages` names the operator of each stage; an idle crossover is left out."""

    space: Populations
    swaps: Mapping[int, Fraction]
    stages: tuple[str, ...]

    def arrange(self, mutation: T, crossover: T, selection: T) -> list[T]:
        """One thing for each stage."""
        return [{"mutation": mutation, "crossover": crossover, "selection": selection}[name] for name in self.stages]

    def operators(self, mutation: Sparse, selection: Sparse) -> list[Sparse]:
        """The stages of a generation, given two of its operators in some number system."""
        return self.arrange(mutation, self._crossover(mutation.data), selection)

    def _crossover(self, like: Array) -> Any:
        if "crossover" not in self.stages:
            return None
        if like.domain.symbolic:
            return operators.crossover(self.space, self.swaps, like)
        return self._exact_crossover if like.domain.exact else self._float_crossover

    @cached_property
    def _float_crossover(self) -> Sparse:
        return operators.crossover(self.space, self.swaps, Wide.of([1.0]))

    @cached_property
    def _exact_crossover(self) -> Sparse:
        return operators.crossover(self.space, self.swaps, RATIONALS.ones(1))

    @cached_property
    def patterns(self) -> list[Pattern]:
        """Where each stage is not zero."""
        crossover = self._crossover(Wide.of([1.0]))
        crossing = crossover and Pattern(crossover.indptr, crossover.indices)
        return self.arrange(mutation_pattern(self.space), crossing, selection_pattern(self.space))

    @property
    def edges(self) -> int:
        """The entries of all stages together."""
        return sum(len(pattern.indices) for pattern in self.patterns)


@lru_cache(maxsize=8)
def scheme(length: int, size: int, crossover: Crossover, rate: Fraction, order: str) -> Scheme:
    """The scheme that every GA with these parameters shares."""
    swaps = crossover.swaps(length, rate)
    repeats = {"mutation": length, "crossover": int(any(swaps)), "selection": 1}
    stages = tuple(name for name in order.split("-") for _ in range(repeats[name]))
    return Scheme(populations(length, size), swaps, stages)
