"""A genetic algorithm on bit strings, and the chains and families that it defines."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from types import MappingProxyType
from typing import Any

from markov.domains import RATIONALS
from markov.ga.chain import GeneticChain, on_states, random_start
from markov.ga.crossover import Crossover, read_crossover
from markov.ga.family import GeneticFamily, MutationFamily
from markov.ga.fitness import FitnessSource
from markov.ga.measures import diversity, mean_fitness
from markov.ga.populations import genotypes
from markov.ga.rates import CONSTANT, Lambda, Rates, read_beta, read_probability
from markov.ga.reduction import Analysis
from markov.ga.scheme import ORDERS, Scheme, scheme
from markov.ga.size import multiset_count, require_fit
from markov.rare.decay import Decay
from markov.results.law import Law
from trees.common.errors import AccuracyError, InputError
from trees.common.floats import Rounding
from trees.common.numbers import as_integer, as_rational, exactly, public
from trees.common.results import Result
from trees.common.states import State
from trees.common.tables import Label, Table
from trees.common.text import for_reading, listing, quote
from trees.logsum import Exact


class GeneticAlgorithm(Result):
    """M strings of L bits that pass through mutation, crossover and selection in each generation.

    Give `fitness` or `log_fitness`: a table by genotype, in which `default` fills the gaps; a function of the bit
    string, with `length`; or a problem such as `OneMax(3)`. `crossover` is "none", "one-point", "uniform" or
    {set of loci: probability}, and each pair crosses with probability `crossover_rate`.

    >>> ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
    >>> ga.chain(mu="1/10", beta=1).stationary()["1", "1"]
    Fraction(421, 644)
    >>> ga.family(lam=2).energies().stable
    frozenset({('1', '1')})
    """

    def __init__(
        self,
        fitness: Any = None,
        *,
        population: int,
        log_fitness: Any = None,
        crossover: Any = "none",
        crossover_rate: Any = 1,
        order: str = ORDERS[0],
        length: int | None = None,
        default: Any = None,
    ) -> None:
        source = FitnessSource(fitness, log_fitness, length, default)
        size = as_integer(population, "population (M)", 2)
        rate = as_rational(crossover_rate, "crossover_rate")
        if not 0 <= rate <= 1:
            raise InputError(f"crossover_rate must lie between 0 and 1, not {quote(crossover_rate)}")
        if not isinstance(order, str) or order not in ORDERS:
            raise InputError(f"order must be one of {listing(ORDERS)}, not {quote(order)}")
        require_fit(source.length, size)
        self._population, self._rate, self._order = size, rate, order
        self._crossover = read_crossover(crossover, source.length)
        self._genotypes = genotypes(source.length)
        self._landscape = source.landscape(self._genotypes)

    def with_fitness(self, fitness: Any = None, *, log_fitness: Any = None, default: Any = None) -> GeneticAlgorithm:
        """The same GA with another fitness. The two share their operators' patterns, so this is cheap."""
        other = copy.copy(self)
        other._landscape = FitnessSource(fitness, log_fitness, self.length, default).landscape(self._genotypes)
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles leave behind what was worked out from the fitness."""
        return {name: value for name, value in vars(self).items() if name not in ("gaps", "_analysis")}

    # The description

    @property
    def length(self) -> int:
        """L, the number of bits in an individual."""
        return len(self._genotypes[0])

    @property
    def population(self) -> int:
        """M, the number of individuals."""
        return self._population

    @property
    def genotypes(self) -> tuple[str, ...]:
        """The 2^L strings, rising."""
        return self._genotypes

    @property
    def crossover(self) -> Crossover:
        """The kind of crossover, with its `name` and `masks`."""
        return self._crossover

    @property
    def crossover_rate(self) -> Fraction | float:
        """The probability that a pair crosses."""
        return self._rate

    @property
    def order(self) -> str:
        """The operators of a generation, first to last."""
        return self._order

    @property
    def exact(self) -> bool:
        """Whether no number was given as a float."""
        return self._landscape.exact and self._crossover.exact and isinstance(self._rate, Fraction)

    @property
    def log_costs(self) -> tuple[Exact, ...]:
        """log f in the order of `genotypes`, as inner exact numbers. Floats are read as they were meant."""
        return self._landscape.logs

    @cached_property
    def gaps(self) -> tuple[Exact, ...]:
        """max log f - log f, likewise."""
        best = max(self.log_costs)
        return tuple(best - value for value in self.log_costs)

    @property
    def log_fitness(self) -> Mapping[str, Any]:
        """log f by genotype."""
        values = map(public if self._landscape.exact else float, self.log_costs)
        return MappingProxyType(dict(zip(self._genotypes, values, strict=True)))

    @property
    def optima(self) -> tuple[str, ...]:
        """The genotypes of the highest fitness."""
        return tuple(genotype for genotype, gap in zip(self._genotypes, self.gaps, strict=True) if gap == 0)

    def uniform(self, genotype: str) -> tuple[str, ...]:
        """The population of M copies of `genotype`."""
        if genotype not in self._genotypes:
            raise InputError(f"{quote(genotype)} is not a genotype; they are {listing(self._genotypes, 4)}")
        return (genotype,) * self._population

    @property
    def scheme(self) -> Scheme:
        """The populations and the stages of a generation, which do not depend on the fitness."""
        rate = exactly(self._rate)
        return scheme(self.length, self._population, self._crossover, rate, self._order)

    def summary(self) -> Sequence[str]:
        crossing = f"{self._crossover.name} crossover at rate {for_reading(self._rate)}"
        return [
            f"A genetic algorithm with L = {self.length} and M = {self._population} "
            f"({multiset_count(len(self._genotypes), self._population):,} populations), "
            f"{'no crossover' if self._crossover.name == 'none' else crossing}, in the order {self._order}."
        ]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("genotype", Label("log f", r"\log f")), list(self.log_fitness.items()))]

    # Chains and families

    def chain(self, mu: Any, beta: Any, ordered: bool = False, *, exact: bool | None = None) -> GeneticChain:
        """The chain with mutation probability `mu`, which may be a sympy symbol, and selection weights f^beta.

        It is exact if its entries are rational and no input is a float; `exact=False` asks for floats all the same.
        """
        rates = self.rates(read_probability(mu, "mu", symbols=True), CONSTANT, read_beta(beta))
        return GeneticChain(self.scheme, rates, ordered, exact)

    def rates(self, scale: Any, decay: Decay, beta: Any, floats: bool = False) -> Rates:
        """The numbers of the chain with mu = `scale` * `decay`, from checked arguments."""
        floats = floats or not self.exact or isinstance(scale, float) or isinstance(beta, float)
        return Rates(scale, decay, [Decay(gap, beta) for gap in self.gaps], floats)

    def rounding(self, lam: Lambda | None = None) -> Rounding:
        """What floats leave in a cost, which counts up to M*L flips and M differences of log f."""
        radius = self._population * (self.length * (lam.radius if lam else 0.0) + 2 * self._landscape.radius)
        if radius:
            steps = [high - low for low, high in pairwise(sorted(set(self.gaps)))] + ([lam.value] if lam else [])
            if steps and min(steps) <= 4 * len(self._genotypes) * radius:
                raise AccuracyError(
                    f"lam or a difference of log f is only {float(min(steps)):.3g}, which the rounding of the floats "
                    "could outweigh: give the fitness and lam as Fractions or as text"
                )
        return Rounding(inherited=radius)

    def family(self, lam: Any, epsilon: Any = Fraction(1, 2), ordered: bool = False) -> GeneticFamily:
        """The chains with mu = epsilon * exp(-lam * beta), as beta grows."""
        return GeneticFamily(self, self._analysis, lam, epsilon, ordered)

    @cached_property
    def _analysis(self) -> Analysis:
        return Analysis(self.scheme, self.gaps)

    def mutation_family(self, beta: Any, ordered: bool = False) -> MutationFamily:
        """The chains with mu falling to 0 at a fixed `beta`. A cost counts flipped bits, so q ~ c * mu^v.

        >>> GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2).mutation_family(1).limit()["1", "1"]
        Fraction(4, 5)
        """
        return MutationFamily(self, beta, ordered)

    # Laws

    def random_start(self, ordered: bool = False) -> Law:
        """The exact law of a population whose bits are drawn uniformly and independently."""
        space = self.scheme.space
        law = on_states(space, random_start(space, RATIONALS.ones(1)), ordered)
        return Law(space.ordered_states if ordered else space.states, law, title="Random start")

    def mean_fitness(self, law: Law | Mapping[State, Any], log: bool = False) -> Any:
        """The mean of f, or with `log` of log f, over the individuals of a population drawn from `law`.

        >>> ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
        >>> ga.mean_fitness(ga.random_start()), ga.diversity(ga.random_start())
        (Fraction(3, 2), Fraction(1, 2))
        """
        return mean_fitness(self.scheme.space, self._landscape, law, log)

    def diversity(self, law: Law | Mapping[State, Any]) -> Any:
        """The mean Hamming distance between two different individuals of a population drawn from `law`."""
        return diversity(self.scheme.space, law)
