"""Families of GA chains in which mutation becomes rare: mu = epsilon * exp(-lam * t) as t grows.

In Suzuki's family t is also the selective pressure beta. In the mutation family the pressure stays fixed.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

import numpy as np

from markov.domains import RATIONALS, Array, Wide, concatenate, into_field
from markov.domains.balls import enclose
from markov.elimination.storage import Sparse
from markov.ga.chain import MOST_EXACT_BITS, MOST_EXACT_STATES, GeneticChain
from markov.ga.costs import GenerationCosts
from markov.ga.layers import Layers, node_names, stack
from markov.ga.operators import Rates
from markov.ga.populations import population_states, uniform_state
from markov.ga.rates import RateFormulas, read_pressure
from markov.ga.reduction import LayerCache, ReducedEnergies, Reduction, Step, UniformPaths
from markov.ga.scheme import Scheme
from markov.ga.sizes import require_ordered_fit
from markov.inputs.selection import Labels
from markov.problems.fitness import genotypes
from markov.rare import RareChain
from markov.rare.decay import Decay, read_beta
from markov.rare.graph import LeadingGraph
from trees.certificates import Certificate
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.states import States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number, Value
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import Cost, public

_MOST_PREFACTORS = 4 * 10**6
_MOST_EXACT_POPULATION = 500
_MOST_FORMULA_STATES = 10
_MOST_FORMULA_DEGREE = 10


class RareMutation(RareChain):
    """What the two families share. `ga` is the algorithm that made the family."""

    _float_parameter: str
    """The parameter that makes the prefactors floats when it is given as one."""

    def __init__(self, ga: Result, cache: LayerCache, lam: Exact, ordered: bool, exact: bool) -> None:
        self.ga, self._cache, self._lam, self._ordered, self._exact_costs = ga, cache, lam, ordered, exact
        self._scheme = cache.scheme
        cache.require_paths()
        if ordered:
            require_ordered_fit(self._scheme.length, self._scheme.size)

    @cached_property
    def states(self) -> States:  # type: ignore[override]
        """The populations, which are listed only when they are needed."""
        scheme = self._scheme
        return scheme.space.ordered_states if self._ordered else population_states(scheme.length, scheme.size)

    @property
    def least_beta(self) -> float:
        return 0.0

    @property
    def formulas(self) -> None:
        return None

    @cached_property
    def labels(self) -> Labels:
        return self._scheme.labels(self._ordered)

    def needed_formulas(self) -> NoReturn:
        self._expansion()

    def _expansion(self) -> NoReturn:
        raise InputError("the moves of a GA's family are listed only by their leading terms: save its study instead")

    def _probabilities(self) -> None:
        return None

    @cached_property
    def rounding(self) -> Rounding:
        """What float parameters leave in a cost."""
        return Rounding()

    @cached_property
    def costs(self) -> GenerationCosts:
        """V by pair of populations, worked out a row at a time."""
        return GenerationCosts(self._cache.layers, self._lam, self._ordered, self._exact_costs, self.rounding)

    def layers(self) -> Layers:
        """The costs of the operators, as a layered graph on multisets."""
        return self._cache.layers

    def reduction(self) -> Reduction:
        """The conditions `.a` and `.b` of Lemma 3.2, each established on the operators.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=3).reduction().a.holds
        True
        """
        return self._cache.reduction

    def path_costs(self) -> dict[tuple[str, str], Cost]:
        """V-bar, the exact cost of the cheapest path between two uniform populations, by genotype.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2).family(lam=3).path_costs()["1", "0"]
        Fraction(5, 1)
        """
        names = genotypes(self._scheme.length)
        return dict(zip(((i, j) for i in names for j in names), self._paths.between, strict=True))

    def cheapest_path(self, start: str, end: str) -> list[Step]:
        """A path of cost V-bar between two uniform populations. Steps that change nothing for nothing are left out.

        Args:
            start: The genotype of the first population, such as "001".
            end: That of the last.

        >>> from markov.ga import GeneticAlgorithm
        >>> family = GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=3)
        >>> [(step.operator, step.after) for step in family.cheapest_path("0", "1")]
        [('mutation', ('0', '1')), ('selection', ('1', '1'))]
        """
        names = genotypes(self._scheme.length)
        first, last = (names.index(uniform_state(names, name, 1)[0]) for name in (start, end))
        return self._paths.steps(first, last)

    def energies(self) -> Energies:
        """W of every population, from the paths between the uniform ones where Lemma 3.2 allows it."""
        if not self._cache.reduction:
            return self._plain_energies
        states, exact = self.states, self._exact_costs
        return ReducedEnergies(self._cache, states, self._paths, self._ordered, exact, self._certificate)

    def uniform_energies(self) -> Energies:
        """W of the uniform populations alone, without listing the others. Where Lemma 3.2 fails, it is `energies()`.

        Either way it holds every stable population.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=3).uniform_energies().states
        (('0', '0'), ('1', '1'))
        """
        return self._paths.uniform_energies(self._exact_costs) if self._cache.reduction else self._plain_energies

    def cost_graph(self) -> CostGraph:
        return self.costs

    def summary(self) -> Sequence[str]:
        return [*self.ga.summary(), self._rule()]

    def tables(self) -> Sequence[Table]:
        show = public if self._exact_costs else float
        rows = [(i, j, show(cost)) for (i, j), cost in self.path_costs().items() if i != j]
        return [Table("Cheapest paths between uniform populations", ("from", "to", say("$V-bar$")), rows)]

    def leading_graph(self) -> LeadingGraph:
        """The layered graph with a prefactor on each edge."""
        edges = self._scheme.edges + 2 * len(self.states)
        if edges > _MOST_PREFACTORS:
            raise TooLargeError(
                f"the leading terms of {len(self.states):,} populations need some {edges:,} prefactors, and the limit "
                f"is {_MOST_PREFACTORS:,}. energies() gives their exponents"
            )
        stages = self._scheme.prefactors(self._leading_rates(), self._cache.beta_grows)
        labels = list(self._cache.layers.stage_labels)
        if self._ordered:
            stages = self._between_orderings(stages)
            idle = np.zeros(len(self.states), dtype=np.int32)
            labels = [idle, *labels, idle]
        indptr, indices = stack(stages)
        palette = self._cache.layers.palette(self._lam)
        nodes, prefactors = node_names(self.states, len(indptr) - 1), concatenate([stage.data for stage in stages])
        return LeadingGraph(nodes, indptr, indices, np.concatenate(labels), palette, prefactors, self.rounding)

    def _between_orderings(self, stages: list[Sparse]) -> list[Sparse]:
        """The stages, after one that forgets the order and before one that shuffles."""
        space, domain = self._scheme.space, stages[0].domain
        multiset, n = space.multiset_of, len(space)
        ones, sequences = domain.ones(len(multiset)), np.arange(len(multiset))
        shares = ones / domain.of(space.orderings)[multiset]
        forget = Sparse.from_entries(sequences, multiset, ones, (len(multiset), n))
        return [forget, *stages, Sparse.from_entries(multiset, sequences, shares, (n, len(multiset)))]

    @abstractmethod
    def _leading_rates(self) -> Rates:
        """The prefactors of mu, of 1 - mu and of the weights."""

    @abstractmethod
    def _rule(self) -> str:
        """How the chain changes along the family, in a sentence."""

    def _impractical(self) -> TooLargeError:
        return TooLargeError(
            f"the exact limit on {len(self.states):,} states is impractical: give {self._float_parameter} as a float"
        )

    def _certificate(self, root: int) -> Certificate:
        return self._plain_energies.certificate(self.states[root])

    @cached_property
    def _plain_energies(self) -> Energies:
        return virtual_energies(self.cost_graph())

    @cached_property
    def _paths(self) -> UniformPaths:
        return self._cache.paths(self._lam, self.rounding)


class GeneticFamily(RareMutation):
    """The chains with mu = epsilon * exp(-lam * beta), and with the weights f^beta if the selection reads them.

    >>> from markov.ga import GeneticAlgorithm, OneMax
    >>> family = GeneticAlgorithm(log_fitness=OneMax(2), population=2).family(lam=5)
    >>> family.costs[("11", "11"), ("01", "11")], family.energies().relative["00", "00"]
    (Fraction(6, 1), Fraction(4, 1))
    """

    _float_parameter = "epsilon"

    def __init__(self, ga: Result, cache: LayerCache, lam: Number | Exact, epsilon: Number, ordered: bool) -> None:
        self._lambda = read_parameter(lam, "lam", "cost", above=0)
        self._epsilon = read_parameter(epsilon, "epsilon", "real", above=0, below=1)
        super().__init__(ga, cache, self._lambda.value, ordered, cache.scheme.exact and self._lambda.exact)

    @cached_property
    def rounding(self) -> Rounding:
        return self._scheme.rounding(self._lambda)

    @property
    def lam(self) -> Value:
        """The rate at which mu falls."""
        return public(self._lam) if self._lambda.exact else float(self._lam)

    @property
    def epsilon(self) -> Value:
        """mu at beta = 0."""
        return self._epsilon.given

    def at(
        self, beta: Number | Cost | None = None, *, eps: Number | None = None, exact: bool | None = None
    ) -> GeneticChain:
        """The chain at one beta.

        Args:
            beta: A number of at least 0.
            eps: exp(-beta), in place of `beta`.
            exact: As in `GeneticAlgorithm.chain`.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam="log(5)").at(1).stationary()["1", "1"]
        Fraction(421, 644)
        """
        t = read_beta(beta, eps, "real")
        given_exactly = t.exact and self._epsilon.exact and self._lambda.exact
        decay = Decay(self._lam, t.value)
        formulas = RateFormulas.of(self._scheme, self._epsilon.value, t.value, given_exactly, decay)
        return GeneticChain(self._scheme, formulas, self._ordered, exact)

    def _rule(self) -> str:
        return say("As $beta$ grows, $mu = {} * exp(-lam * beta)$, with $lam = {}$.", self.epsilon, self.lam)

    def _leading_rates(self) -> Rates:
        value = self._epsilon.value
        epsilon: Array
        if not (self._exact_costs and self._epsilon.exact):
            epsilon = Wide.from_balls([enclose(value)])
        elif self._scheme.size > _MOST_EXACT_POPULATION:
            raise self._impractical()
        elif isinstance(value, Fraction):
            epsilon = RATIONALS.of([value])
        else:
            epsilon = into_field([public(value)])
        return Rates.ones(epsilon.domain, self._scheme.space)._replace(mu=epsilon)


class MutationFamily(RareMutation):
    """The chains with mu = exp(-t) at a fixed beta. Selection costs nothing, so a cost is a number of flipped bits.

    The prefactors are exact if f^beta is rational, or if the GA is tiny; otherwise they are floats.
    """

    parameter = "mu"

    def __init__(self, ga: Result, scheme: Scheme, beta: Number | None, ordered: bool) -> None:
        self._beta = read_pressure(scheme, beta)
        self._float_parameter = "beta" if scheme.uses_beta else "the fitness"
        super().__init__(ga, LayerCache(scheme, beta_grows=False), Fraction(1), ordered, exact=True)

    @property
    def beta(self) -> Value:
        """The selective pressure; 0 if none was needed or given."""
        return self._beta.given

    def at(
        self, beta: Number | Cost | None = None, *, eps: Number | None = None, exact: bool | None = None
    ) -> GeneticChain:
        """The chain with mu = exp(-beta).

        Args:
            beta: The family's own parameter t, which is positive. It is not the selective pressure.
            eps: exp(-beta), in place of `beta`.
            exact: As in `GeneticAlgorithm.chain`.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).mutation_family(1).at("log(10)").stationary()["1", "1"]
        Fraction(421, 644)
        """
        t = read_beta(beta, eps, "real")
        if t.value == 0:
            raise InputError("mu = exp(-beta) must be below 1, so beta must be positive")
        decay = Decay(Fraction(1), t.value)
        formulas = RateFormulas.of(self._scheme, Fraction(1), self._beta.value, t.exact and self._beta.exact, decay)
        return GeneticChain(self._scheme, formulas, self._ordered, exact)

    def _rule(self) -> str:
        if not self._scheme.uses_beta:
            return say("$mu$ falls to 0.")
        return say("$mu$ falls to 0 while $beta$ stays at {}.", self.beta)

    def _leading_rates(self) -> Rates:
        """They are exact where f^beta is rational, or the call is refused."""
        n = len(self._scheme.space)
        formulas = RateFormulas.of(self._scheme, Fraction(1, 2), self._beta.value, self._beta.exact)
        if not formulas.rational:
            exact = not formulas.floats and n <= _MOST_FORMULA_STATES and formulas.degree <= _MOST_FORMULA_DEGREE
        elif n * formulas.row_bits(self._scheme) > MOST_EXACT_BITS or n > 2 * MOST_EXACT_STATES:
            raise self._impractical()
        else:
            exact = True
        weights = formulas.rates(exact).weights
        return Rates.ones(weights.domain, self._scheme.space)._replace(weights=weights)
