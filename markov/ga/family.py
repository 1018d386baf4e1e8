"""Families of GA chains in which mutation becomes rare: mu = epsilon * exp(-lam * t) as t grows.

In Suzuki's family t is also the selective pressure beta. In the mutation family the pressure stays fixed.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from markov.domains import RATIONALS, Array, Wide, concatenate
from markov.domains.balls import enclose
from markov.elimination.storage import Sparse
from markov.ga import operators
from markov.ga.chain import GeneticChain
from markov.ga.costs import Costs
from markov.ga.effort import (
    MOST_EXACT_LEADING_POPULATION,
    exact_prefactors_are_practical,
    impractical_limit,
    require_leading_graph,
)
from markov.ga.energies import ReducedEnergies
from markov.ga.layers import Layers, fitness_levels, node_names, stack
from markov.ga.prefactors import leading_mutation, leading_selection
from markov.ga.rates import CONSTANT, read_beta, read_lambda, read_probability, whole
from markov.ga.reduction import Analysis, Reduction, Step, UniformPaths
from markov.rare import RareChain
from markov.rare.decay import Decay
from markov.rare.graph import LeadingGraph
from markov.rare.leading import LeadingTerms, leading_terms
from trees.common.errors import InputError, TooLargeError
from trees.common.floats import Rounding
from trees.common.numbers import Cost, public
from trees.common.tables import Label, Table
from trees.common.text import for_reading
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.logsum import Exact

if TYPE_CHECKING:
    from markov.ga.algorithm import GeneticAlgorithm


class RareMutation(RareChain):
    """What the two families share. A subclass gives the selection costs, the prefactors and `at`."""

    _float_parameter: str
    """The parameter that makes the prefactors floats when it is given as one."""

    def __init__(self, ga: GeneticAlgorithm, lam: Exact, analysis: Analysis, ordered: bool, exact: bool) -> None:
        self._ga, self._lam, self._analysis, self._ordered, self._exact_costs = ga, lam, analysis, ordered, exact
        self._scheme = analysis.scheme
        self.states = self._scheme.space.ordered_states if ordered else self._scheme.space.states

    @property
    def ga(self) -> GeneticAlgorithm:
        """The algorithm whose chains these are."""
        return self._ga

    @property
    def least_beta(self) -> float:
        return 0.0

    @cached_property
    def rounding(self) -> Rounding:
        """What float parameters leave in a cost."""
        return Rounding()

    @cached_property
    def costs(self) -> Costs:
        """V by pair of populations, worked out a row at a time."""
        return Costs(self._analysis.layers, self._lam, self._ordered, self._exact_costs, self.rounding)

    def layers(self) -> Layers:
        """The costs of the operators, as a layered graph on multisets."""
        return self._analysis.layers

    def reduction(self) -> Reduction:
        """The conditions (a) and (b) of Lemma 3.2, each checked on the operators."""
        return self._analysis.reduction

    def path_costs(self) -> dict[tuple[str, str], Cost]:
        """V-bar between the uniform populations, by genotype, as inner exact numbers."""
        genotypes = self._ga.genotypes
        return dict(zip(((i, j) for i in genotypes for j in genotypes), self._paths.between, strict=True))

    def cheapest_path(self, start: str, end: str) -> list[Step]:
        """A path of cost V-bar between the uniform populations of two genotypes. Idle operators are left out."""
        names = self._scheme.space.states
        names.position(self._ga.uniform(start))
        return self._paths.steps(int(start, 2), names.position(self._ga.uniform(end)))

    def energies(self) -> Energies:
        """W of every population, from the paths between the uniform ones where Lemma 3.2 allows it."""
        if not self._analysis.reduction:
            return self._plain_energies
        return ReducedEnergies(self._scheme.space, self._paths, self._ordered, self._exact_costs, self._certificate)

    def cost_graph(self) -> CostGraph:
        return self.costs

    def summary(self) -> Sequence[str]:
        return [*self._ga.summary(), self._rule()]

    def tables(self) -> Sequence[Table]:
        show = public if self._exact_costs else float
        rows = [(i, j, show(cost)) for (i, j), cost in self.path_costs().items() if i != j]
        return [Table("Cheapest paths between uniform populations", ("from", "to", Label("V-bar", r"\bar V")), rows)]

    def leading_graph(self) -> LeadingGraph:
        """The layered graph with a prefactor on each edge."""
        require_leading_graph(self._scheme, len(self.states))
        stages, labels = self._scheme.operators(*self._prefactors()), list(self._analysis.layers.stage_labels)
        if self._ordered:
            stages = self._between_orderings(stages)
            idle = np.zeros(len(self.states), dtype=np.int32)
            labels = [idle, *labels, idle]
        indptr, indices = stack(stages)
        palette = self._analysis.layers.palette(self._lam)
        nodes, prefactors = node_names(self.states, len(indptr) - 1), concatenate([stage.data for stage in stages])
        return LeadingGraph(nodes, indptr, indices, np.concatenate(labels), palette, prefactors, self.rounding)

    def _between_orderings(self, stages: list[Sparse]) -> list[Sparse]:
        """The stages, after one that forgets the order and before one that shuffles."""
        space, like = self._scheme.space, stages[0].data
        multiset, n = space.multiset_of, len(space)
        ones, sequences = whole(np.ones(len(multiset), dtype=int), like), np.arange(len(multiset))
        shares = ones / whole(space.orderings, like)[multiset]
        forget = Sparse.from_entries(sequences, multiset, ones, (len(multiset), n))
        return [forget, *stages, Sparse.from_entries(multiset, sequences, shares, (n, len(multiset)))]

    @abstractmethod
    def _prefactors(self) -> tuple[Sparse, Sparse]:
        """Those of mutation and of selection."""

    @abstractmethod
    def _rule(self) -> str:
        """How the chain changes along the family, in a sentence."""

    def _certificate(self, root: int) -> Any:
        return self._plain_energies.certificate(self.states[root])

    @cached_property
    def _leading(self) -> LeadingTerms:
        # Costs are rounded only now, as the limit jumps at a tie.
        graph = self.leading_graph()
        try:
            c, v = leading_terms(graph, len(self.states))
        except TooLargeError as error:  # The solver's own advice is about a chain.
            if not graph.prefactors.domain.exact:
                raise
            raise impractical_limit(len(self.states), self._float_parameter) from error
        return LeadingTerms(self.states, c, v if self._exact_costs else [*map(float, v)], self.scale)

    @cached_property
    def _plain_energies(self) -> Energies:
        return virtual_energies(self.cost_graph())

    @cached_property
    def _paths(self) -> UniformPaths:
        return self._analysis.paths(self._lam, self.rounding)


class GeneticFamily(RareMutation):
    """The chains with mu = epsilon * exp(-lam * beta) and selection weights f^beta.

    >>> from markov.ga import GeneticAlgorithm, OneMax
    >>> family = GeneticAlgorithm(log_fitness=OneMax(2), population=2).family(lam=5)
    >>> family.costs[("11", "11"), ("01", "11")], family.energies().relative["00", "00"]
    (Fraction(6, 1), Fraction(4, 1))
    """

    _float_parameter = "epsilon"

    def __init__(self, ga: GeneticAlgorithm, analysis: Analysis, lam: Any, epsilon: Any, ordered: bool) -> None:
        self._lambda = read_lambda(lam)
        self._epsilon = read_probability(epsilon, "epsilon")
        super().__init__(ga, self._lambda.value, analysis, ordered, ga.exact and self._lambda.exact)

    @cached_property
    def rounding(self) -> Rounding:
        return self._ga.rounding(self._lambda)

    @property
    def lam(self) -> Any:
        """The rate at which mu falls."""
        return public(self._lam) if self._lambda.exact else float(self._lam)

    @property
    def epsilon(self) -> Any:
        """mu at beta = 0."""
        return self._epsilon

    def at(self, beta: Any, *, exact: bool | None = None) -> GeneticChain:
        """The chain at `beta`: exact if its entries are rational and no input is a float, unless `exact` is False."""
        beta = read_beta(beta)
        rates = self._ga.rates(self._epsilon, Decay(self._lam, beta), beta, floats=not self._exact_costs)
        return GeneticChain(self._scheme, rates, self._ordered, exact)

    def _rule(self) -> str:
        return (
            f"As beta grows, mu = {for_reading(self._epsilon)} * exp(-lam * beta), with lam = {for_reading(self.lam)}."
        )

    def _prefactors(self) -> tuple[Sparse, Sparse]:
        space, epsilon = self._scheme.space, self._epsilon
        number: Array
        if not self._exact_costs or isinstance(epsilon, float):
            number = Wide.from_balls([enclose(epsilon)])
        elif space.size > MOST_EXACT_LEADING_POPULATION:
            raise impractical_limit(len(self.states), self._float_parameter)
        elif isinstance(epsilon, Fraction):
            number = RATIONALS.of([epsilon])
        else:
            from markov.domains import into_field

            number = into_field([epsilon])
        levels = fitness_levels(self._ga.gaps)
        return leading_mutation(space, number), leading_selection(space, levels, number)


class MutationFamily(RareMutation):
    """The chains with mu = exp(-t) at a fixed beta. Selection costs nothing, so a cost is a number of flipped bits.

    The prefactors are exact if f^beta is rational, or if the GA is tiny; otherwise they are floats.
    """

    scale = "mu**v"
    _float_parameter = "beta"

    def __init__(self, ga: GeneticAlgorithm, beta: Any, ordered: bool) -> None:
        self._beta = read_beta(beta)
        flat = Analysis(ga.scheme, [Fraction(0)] * len(ga.genotypes))
        super().__init__(ga, Fraction(1), flat, ordered, exact=True)

    @property
    def beta(self) -> Any:
        """The selective pressure."""
        return public(self._beta)

    def at(self, beta: Any, *, exact: bool | None = None) -> GeneticChain:
        """The chain with mu = exp(-beta): here `beta` is the family's own parameter, not the selective pressure."""
        t = read_beta(beta)
        if t == 0:
            raise InputError("mu = exp(-beta) must be below 1, so beta must be positive")
        rates = self._ga.rates(Fraction(1), Decay(Fraction(1), t), self._beta, floats=isinstance(t, float))
        return GeneticChain(self._scheme, rates, self._ordered, exact)

    def _rule(self) -> str:
        return f"mu falls to 0 while beta stays at {for_reading(self.beta)}."

    def _prefactors(self) -> tuple[Sparse, Sparse]:
        space, rates = self._scheme.space, self._ga.rates(Fraction(1, 2), CONSTANT, self._beta)
        weights = rates.numbers(exact_prefactors_are_practical(self._scheme, rates))[2:]
        return leading_mutation(space, whole([1], weights)), operators.selection(space, weights)
