"""A genetic algorithm on bit strings, and the chains and families that it defines."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import TypedDict

import numpy as np

from markov.combinatorics import multiset_count
from markov.domains import RATIONALS
from markov.ga.chain import GeneticChain
from markov.ga.family import GeneticFamily, MutationFamily
from markov.ga.laws import PopulationLaw, diversity, mean_fitness, on_states, random_start
from markov.ga.operators import Crossover, Elitism, Mutation, Operator, Proportional, Replacement, Selection
from markov.ga.operators.names import Loci, has_name, read_crossover, read_selection
from markov.ga.populations import uniform_state
from markov.ga.rates import RateFormulas, read_pressure
from markov.ga.reduction import LayerCache
from markov.ga.scheme import ORDERS, Scheme
from markov.ga.sizes import require_description, state_count_text
from markov.problems.fitness import Fitness, FitnessSource, Given, genotypes
from markov.results.law import Law
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.parameters import Formula, Parameter, read_parameter
from trees.numbers.scalars import as_integer, public


class Settings(TypedDict):
    """The arguments of `GeneticAlgorithm` that choose the operators, as plain data."""

    crossover: str | dict[frozenset[int], Fraction]
    crossover_rate: Value
    order: str
    selection: str
    elitism: bool


class GeneticAlgorithm(Result):
    """M strings of L bits that pass through mutation, crossover and selection in each generation.

    Args:
        fitness: f, as a table by genotype, a function of the bit string, or a problem such as `OneMax(3)`. It must
            be positive if the selection uses beta.
        population: M, at least 1.
        log_fitness: log f in the same forms, in place of `fitness`.
        crossover: "none", "one-point" (its cut is in 1..L), "textbook-one-point" (in 1..L-1), "two-point",
            "uniform", or {set of loci: probability}.
        crossover_rate: The probability that a pair crosses.
        selection: A `Selection` such as `Tournament(2)`, or as text: "proportional", "tournament(2)",
            "ranking(3/2)", "truncation(2)".
        elitism: Whether a best parent replaces a worst child when the best fitness would otherwise fall.
        replacement: A `Replacement`, for another last step that needs the parents too.
        order: The operators of a generation, first to last, joined by hyphens.
        length: L. It is needed with a function, a problem's name or an empty table.
        default: The value of every genotype that a table leaves out.

    >>> ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
    >>> ga.chain(mu="1/10", beta=1).stationary()["1", "1"]
    Fraction(421, 644)
    >>> ga.family(lam=2).energies().stable
    frozenset({('1', '1')})
    """

    def __init__(
        self,
        fitness: Fitness | None = None,
        *,
        population: int,
        log_fitness: Fitness | None = None,
        crossover: str | Mapping[Loci, Number] | Crossover | None = "none",
        crossover_rate: Number = 1,
        selection: str | Selection = "proportional",
        elitism: bool = False,
        replacement: Replacement | None = None,
        order: str = ORDERS[0],
        length: int | None = None,
        default: Given | None = None,
    ) -> None:
        source = FitnessSource(fitness, log_fitness, length, default)
        self._selection = read_selection(selection)
        replacement = _read_replacement(elitism, replacement)
        size = _read_size(population, source.length, self._selection)
        if not isinstance(order, str) or order not in ORDERS:
            raise InputError(f"order must be one of {listing(ORDERS)}, not {quote(order)}")
        self._crossover = read_crossover(crossover, crossover_rate, source.length)
        self._genotypes = genotypes(source.length)
        by_role = {operator.role: operator for operator in (Mutation(), self._crossover, self._selection)}
        operators = tuple(by_role[role] for role in order.split("-"))
        landscape = source.landscape(self._genotypes, self._selection.uses_beta)
        self._scheme = Scheme(source.length, size, operators, replacement, landscape)

    def with_fitness(
        self, fitness: Fitness | None = None, *, log_fitness: Fitness | None = None, default: Given | None = None
    ) -> GeneticAlgorithm:
        """The same GA with another fitness. The two share their operators' patterns, so this is cheap.

        Args:
            fitness: f, in any form that the class takes.
            log_fitness: log f, in place of `fitness`.
            default: The value of every genotype that a table leaves out.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).with_fitness({"0": 3}, default=1).optima
        ('0',)
        """
        source = FitnessSource(fitness, log_fitness, self.length, default)
        landscape = source.landscape(self._genotypes, self._selection.uses_beta)
        return self._with(replace(self._scheme, landscape=landscape))

    def with_population(self, population: int) -> GeneticAlgorithm:
        """The same GA with another number of individuals.

        Args:
            population: M, at least 1.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).with_population(5).state_count
        6
        """
        size = _read_size(population, self.length, self._selection)
        return self._with(replace(self._scheme, size=size))

    def _with(self, scheme: Scheme) -> GeneticAlgorithm:
        other = copy.copy(self)
        other._scheme = scheme
        return other

    def __getstate__(self) -> dict[str, object]:
        """Copies and pickles leave behind what was worked out."""
        described = {name: value for name, value in vars(self).items() if name != "_layer_cache"}
        return described | {"_scheme": replace(self._scheme)}

    # The description

    @property
    def length(self) -> int:
        """L, the number of bits in an individual."""
        return self._scheme.length

    @property
    def population(self) -> int:
        """M, the number of individuals."""
        return self._scheme.size

    @property
    def genotypes(self) -> tuple[str, ...]:
        """The 2^L strings, rising."""
        return self._genotypes

    @property
    def state_count(self) -> int:
        """The number of populations, as multisets."""
        return multiset_count(len(self._genotypes), self.population)

    @property
    def operators(self) -> tuple[Operator | Replacement, ...]:
        """The steps of a generation, first to last."""
        return self._scheme.parts

    @property
    def crossover(self) -> Crossover:
        """The crossover, with its `name` and `masks`."""
        return self._crossover

    @property
    def crossover_rate(self) -> Value:
        """The probability that a pair crosses."""
        return self._crossover.given_rate.given

    @property
    def selection(self) -> Selection:
        """The selection, with its `name` and whether it `uses_beta`."""
        return self._selection

    @property
    def elitism(self) -> bool:
        """Whether a generation ends with elitism."""
        return self._scheme.replacement == Elitism()

    @property
    def order(self) -> str:
        """The operators of a generation, first to last."""
        return "-".join(operator.role for operator in self._scheme.operators)

    def settings(self) -> Settings:
        """The arguments that give these operators again, as plain data. An operator of one's own is refused.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).settings()["selection"]
        'proportional'
        """
        selection, crossover = self._selection, self._crossover
        replacement = None if self.elitism else self._scheme.replacement
        unnamed = replacement if has_name(selection) else selection
        if unnamed is not None:
            raise InputError(f"a file cannot hold this GA, as {unnamed} is defined by Python code: keep that code")
        masks = crossover.masks if crossover.name == "custom" else crossover.name
        return Settings(
            crossover=masks,
            crossover_rate=self.crossover_rate,
            order=self.order,
            selection=selection.name,
            elitism=self.elitism,
        )

    @property
    def exact(self) -> bool:
        """Whether no number was given as a float."""
        return self._scheme.exact

    @property
    def levels(self) -> tuple[int, ...]:
        """The place of each of `genotypes` among the distinct values of f, from 0 for the lowest."""
        return tuple(self._scheme.landscape.levels.tolist())

    @property
    def log_costs(self) -> tuple[Exact, ...]:
        """log f in the order of `genotypes`, as inner exact numbers. Floats are read as they were meant."""
        return self._scheme.landscape.logs

    @property
    def gaps(self) -> tuple[Exact, ...]:
        """max log f - log f, likewise."""
        return self._scheme.landscape.gaps

    @property
    def log_fitness(self) -> Mapping[str, Value]:
        """log f by genotype."""
        return self._by_genotype(self.log_costs)

    def _by_genotype(self, values: Sequence[Formula]) -> Mapping[str, Value]:
        shown = map(public if self._scheme.landscape.exact else float, values)
        return MappingProxyType(dict(zip(self._genotypes, shown, strict=True)))

    @property
    def optima(self) -> tuple[str, ...]:
        """The genotypes of the highest fitness."""
        levels = self.levels
        best = max(levels)
        return tuple(genotype for genotype, level in zip(self._genotypes, levels, strict=True) if level == best)

    def uniform(self, genotype: str) -> tuple[str, ...]:
        """The population of M copies of one genotype.

        Args:
            genotype: A string of L bits.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=3).uniform("1")
        ('1', '1', '1')
        """
        return uniform_state(self._genotypes, genotype, self.population)

    @property
    def scheme(self) -> Scheme:
        """The populations and the stages of a generation."""
        return self._scheme

    def rounding(self, lam: Parameter[Exact] | None = None) -> Rounding:
        """What the floats in the description leave in a cost.

        Args:
            lam: lambda as `read_parameter` gives it, if the cost counts flips too.
        """
        return self._scheme.rounding(lam)

    def summary(self) -> Sequence[str]:
        # Mutation and proportional selection go without saying.
        shown = [part.description for part in self.operators if not isinstance(part, Mutation | Proportional)]
        count = state_count_text(self.length, self.population)
        shape = say("$L = {}$ and $M = {}$ ({} populations)", self.length, self.population, count)
        return [say("A genetic algorithm with {}, {}, in the order {}.", shape, joined(shown, ", "), self.order)]

    def tables(self) -> Sequence[Table]:
        landscape = self._scheme.landscape
        heading = say("$log f$") if landscape.logarithmic else say("$f$")
        return [Table("", ("genotype", heading), list(self._by_genotype(landscape.values).items()))]

    # Chains and families

    def chain(
        self, mu: Number, beta: Number | None = None, ordered: bool = False, *, exact: bool | None = None
    ) -> GeneticChain:
        """The chain of the generations. It is exact if its entries are rational and no input is a float.

        Args:
            mu: The probability that a bit flips, below 1. With 0 only drift is left. It may be a sympy symbol.
            beta: The selective pressure: a genotype's weight is f^beta. Some selections need none.
            ordered: Whether a state is a sequence of individuals rather than a multiset.
            exact: False asks for floats in any case, and True refuses rather than give them.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).chain("1/10", 1).probability(("0", "0"), ("1", "1"))
        Fraction(9, 100)
        """
        rate, pressure = read_parameter(mu, "mu", "symbolic", least=0, below=1), read_pressure(self._scheme, beta)
        scheme = self._scheme.without_mutation() if rate.value == 0 else self._scheme
        formulas = RateFormulas.of(scheme, rate.value, pressure.value, rate.exact and pressure.exact)
        return GeneticChain(scheme, formulas, ordered, exact)

    def family(self, lam: Number | Exact, epsilon: Number = Fraction(1, 2), ordered: bool = False) -> GeneticFamily:
        """The chains with mu = epsilon * exp(-lam * beta), as beta grows.

        Args:
            lam: The rate at which mu falls, a positive number such as 3 or "16*log(2)".
            epsilon: mu at beta = 0, strictly between 0 and 1. A float gives float prefactors.
            ordered: Whether a state is a sequence of individuals rather than a multiset.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=2).limit()["1", "1"]
        Fraction(1, 1)
        """
        return GeneticFamily(self, self._layer_cache, lam, epsilon, ordered)

    @cached_property
    def _layer_cache(self) -> LayerCache:
        return LayerCache(self._scheme, beta_grows=True)

    def mutation_family(self, beta: Number | None = None, ordered: bool = False) -> MutationFamily:
        """The chains with mu falling to 0 at a fixed beta. A cost counts flipped bits, so q ~ c * mu^v.

        Args:
            beta: The selective pressure, if the selection needs one. A float gives float prefactors.
            ordered: Whether a state is a sequence of individuals rather than a multiset.

        >>> GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2).mutation_family(1).limit()["1", "1"]
        Fraction(4, 5)
        """
        return MutationFamily(self, self._scheme, beta, ordered)

    # Laws

    def random_start(self, ordered: bool = False) -> Law:
        """The exact law of a population whose bits are drawn uniformly and independently.

        Args:
            ordered: Whether a state is a sequence of individuals rather than a multiset.

        >>> GeneticAlgorithm({"0": 1, "1": 2}, population=2).random_start()["0", "1"]
        Fraction(1, 2)
        """
        space = self._scheme.space
        law = on_states(space, random_start(space, RATIONALS), ordered)
        return Law(space.ordered_states if ordered else space.states, law, title="Random start")

    def mean_fitness(self, law: PopulationLaw, log: bool = False) -> Value:
        """The mean of f over the individuals of a random population.

        Args:
            law: The law of the population: a `Law`, or {population: probability}.
            log: Whether to take the mean of log f instead.

        >>> ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
        >>> ga.mean_fitness(ga.random_start())
        Fraction(3, 2)
        """
        return mean_fitness(self._scheme.space, self._scheme.landscape, law, log)

    def diversity(self, law: PopulationLaw) -> Value:
        """The mean Hamming distance between two different individuals of a random population; 0 if M = 1.

        Args:
            law: The law of the population: a `Law`, or {population: probability}.

        >>> ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
        >>> ga.diversity(ga.random_start())
        Fraction(1, 2)
        """
        return diversity(self._scheme.space, law)


def _read_size(population: int, length: int, selection: Selection) -> int:
    size = as_integer(population, "population (M)", 1)
    if size < selection.least_population:
        raise InputError(f"{selection} needs a population of at least {quote(selection.least_population)}, not {size}")
    require_description(length, size)
    return size


def _read_replacement(elitism: bool, replacement: Replacement | None) -> Replacement | None:
    if not isinstance(elitism, bool | np.bool_):
        raise InputError(f"elitism must be True or False, not {quote(elitism)}")
    if not isinstance(replacement, Replacement | None):
        raise InputError(f"replacement must be a Replacement, not {quote(replacement)}")
    if elitism and replacement is not None:
        raise InputError("elitism is a replacement itself: give either elitism or replacement, not both")
    return Elitism() if elitism else replacement
