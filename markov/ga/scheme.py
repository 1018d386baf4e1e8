"""One generation as a sequence of sparse stages, each made by an operator. Everything else works on the stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress, dropwhile, pairwise
from typing import TypeVar

import numpy as np

from markov.elimination.storage import Sparse
from markov.ga.operators import Elitism, Operator, Rates, Replacement, Setting
from markov.ga.operators.base import FREE, EntryCost
from markov.ga.operators.patterns import Pattern
from markov.ga.populations import Populations, populations
from markov.ga.sizes import require_fit
from markov.inputs.selection import Labels
from markov.problems.fitness import Landscape
from trees.common.containers.arrays import Indices, Mask
from trees.common.containers.frozen import Frozen
from trees.common.errors import AccuracyError
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.parameters import Parameter

ORDERS = (
    "mutation-crossover-selection",
    "crossover-mutation-selection",
    "mutation-selection-crossover",
    "selection-crossover-mutation",
)
"""The first is Suzuki's, and the last that of Nix and Vose."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Scheme:
    """The `operators`, first to last, on populations of `size` strings of `length` bits."""

    length: int
    size: int
    operators: Sequence[Operator]
    replacement: Replacement | None
    landscape: Landscape

    @cached_property
    def space(self) -> Populations:
        """The populations, which every GA of this shape shares. Whatever needs the stages is refused here."""
        require_fit(self.length, self.size, self.replacement == Elitism())
        return populations(self.length, self.size)

    @property
    def parts(self) -> tuple[Operator | Replacement, ...]:
        """The operators, then the replacement if there is one."""
        return (*self.operators, self.replacement) if self.replacement else tuple(self.operators)

    @property
    def exact(self) -> bool:
        """Whether no number was given as a float."""
        return self.landscape.exact and all(part.exact for part in self.parts)

    @property
    def uses_beta(self) -> bool:
        """Whether an operator reads the weights f^beta."""
        return any(operator.uses_beta for operator in self.operators)

    @property
    def gaps(self) -> Sequence[Exact]:
        """The weight of each genotype is exp(-beta * gap)."""
        return self.landscape.gaps if self.uses_beta else [Fraction(0)] * 2**self.length

    @cached_property
    def setting(self) -> Setting:
        """What the operators are told."""
        return Setting(self.space, self.landscape.levels, self.gaps)

    @cached_property
    def stages(self) -> Sequence[Operator]:
        """The operator of each stage. One may stand several times, or not at all if it is idle."""
        stages = [operator for operator in self.operators for _ in range(operator.repeats(self.length))]
        return self.replacement.around(stages, self.setting) if self.replacement else stages

    @cached_property
    def is_positive(self) -> bool:
        """True if every entry of Q is surely positive: mutation leads anywhere, and nothing later rules it out."""
        from_mutation = list(dropwhile(lambda stage: not stage.uses_mu, self.stages))
        return bool(from_mutation) and all(stage.is_onto(self.setting) for stage in from_mutation)

    @cached_property
    def holds_optimum(self) -> Mask:
        """Which populations hold a fittest genotype."""
        levels = self.landscape.levels
        return np.asarray((levels == levels.max())[self.space.members].any(axis=1))

    def labels(self, ordered: bool) -> Labels:
        """The uniform populations as "U", and those that hold an optimum as "optimum"."""
        space = self.space
        states, multiset = (space.ordered_states, space.multiset_of) if ordered else (space.states, slice(None))
        masks = {"U": space.is_uniform, "optimum": self.holds_optimum}
        return Frozen((name, frozenset(compress(states, mask[multiset]))) for name, mask in masks.items())

    def without_mutation(self) -> "Scheme":
        """The scheme at mu = 0, where the entries of mutation would be zeros that its pattern does not know of."""
        return replace(self, operators=[operator for operator in self.operators if not operator.uses_mu])

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        """Where each stage is not zero."""
        return tuple(self._by_stage(lambda stage: stage.pattern(self.setting)))

    @property
    def edges(self) -> int:
        """The entries of all stages together."""
        return sum(len(pattern.indices) for pattern in self.patterns)

    def entries(self, rates: Rates) -> list[Sparse]:
        """The matrix of each stage."""
        return self._by_stage(lambda stage: stage.entries(self.setting, rates))

    def costs(self, beta_grows: bool) -> tuple[list[Indices], list[EntryCost]]:
        """A label for each entry of each stage, and the cost of each label, as mu falls. Only label 0 is free."""
        terms = [FREE]

        def labels_of(stage: Operator) -> Indices:
            if not _varies(stage, beta_grows):
                return np.zeros(len(self.patterns[self.stages.index(stage)].indices), dtype=np.int32)
            labels, own = stage.costs(self.setting)
            shift = len(terms) - 1
            terms.extend(own[1:])
            return np.where(labels, labels + shift, 0) if shift else labels

        return self._by_stage(labels_of), terms

    def prefactors(self, rates: Rates, beta_grows: bool) -> list[Sparse]:
        """The prefactors of each stage as mu falls. `rates` holds epsilon for mu, and the weights if they are fixed."""

        def prefactors_of(stage: Operator) -> Sparse:
            if _varies(stage, beta_grows):
                return stage.prefactors(self.setting, rates.mu)
            return stage.entries(self.setting, rates)

        return self._by_stage(prefactors_of)

    def rounding(self, lam: Parameter[Exact] | None) -> Rounding:
        """What floats leave in a cost, which counts up to M*L flips and M differences of log f."""
        radius = 2 * self.size * self.landscape.radius if self.uses_beta else 0.0
        if lam:
            radius += self.size * self.length * lam.radius
        if radius:
            steps = [high - low for low, high in pairwise(sorted(set(self.gaps)))]
            if lam:
                steps.append(lam.value)
            if steps and min(steps) <= 4 * 2**self.length * radius:
                raise AccuracyError(
                    f"lam or a difference of log f is only {float(min(steps)):.3g}, which the rounding of the floats "
                    "could outweigh: give the fitness and lam as Fractions or as text"
                )
        return Rounding(inherited=radius)

    def _by_stage(self, make: Callable[[Operator], T]) -> list[T]:
        """One thing for each stage, made once for an operator that repeats."""
        made: list[T] = []
        for k, stage in enumerate(self.stages):
            made.append(made[-1] if k and stage is self.stages[k - 1] else make(stage))
        return made


def _varies(operator: Operator, beta_grows: bool) -> bool:
    """Whether its entries change along a family. If not, they cost nothing and are their own prefactors."""
    return operator.uses_mu or (operator.uses_beta and beta_grows)
