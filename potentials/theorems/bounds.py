"""What the papers say of one GA: their conditions on lambda, and Suzuki's formula for V-bar.

Delta is the range of log f, and delta the smallest gap between two distinct values of it. For the uniform population
(i) of the genotype numbered i, phi(i) = -M log f(i). The Hamming distance of two genotypes is rho.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from markov.ga import GeneticAlgorithm
from potentials.parametric.regions import ZERO, Region, Span
from trees.logsum import Exact


def spread(log_fitness: Sequence[Exact]) -> Exact:
    """Delta."""
    return max(log_fitness) - min(log_fitness)


def suzuki_ratio(population: int) -> Fraction:
    """M/(M - 1), which lambda/Delta must exceed in Theorem 4.1."""
    return Fraction(population, population - 1)


def suzuki_bound(population: int, Delta: Exact) -> Exact:
    """M*Delta/(M - 1), which lambda must exceed in Theorem 4.1."""
    return Delta * suzuki_ratio(population)


def albuquerque_mazza_bound(population: int, Delta: Exact) -> Exact:
    """M*Delta, which lambda must exceed in their theorem for GAs without crossover."""
    return Delta * population


def cerf_region(length: int, population: int, log_fitness: Sequence[Exact]) -> Region:
    """Where M >= (lambda*L + (L - 1)*Delta)/min(delta, lambda). For flat fitness delta is infinite.

    >>> print(cerf_region(2, 6, [Fraction(value) for value in (0, 1, 1, 2)]))
    1/2 <= lambda <= 2
    """
    need = spread(log_fitness) * (length - 1)
    if population < length or (population == length and need > 0):
        return Region()
    least = need / (population - length) if need > 0 else ZERO
    gaps = [high - low for low, high in pairwise(sorted(log_fitness)) if low != high]
    most = (min(gaps) * population - need) / length if gaps else math.inf
    return Region.joined([Span(least, most, least > 0, bool(gaps))])


def phi_rise(ga: GeneticAlgorithm, i: int, j: int) -> Exact:
    """phi(j) - phi(i)."""
    return (ga.log_costs[i] - ga.log_costs[j]) * ga.population


def claimed_cost(ga: GeneticAlgorithm, i: int, j: int) -> tuple[int, Exact]:
    """V-bar(i -> j) by (4.2) and (4.3), lambda*rho + max(0, phi(j) - phi(i)), as its slope and intercept."""
    return (i ^ j).bit_count(), max(ZERO, phi_rise(ga, i, j))
