"""Mean fitness and diversity under a law on populations, ordered or not."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from markov.domains import Wide
from markov.domains.balls import refine
from markov.domains.wide import LARGEST_LOG
from markov.ga.fitness import Landscape
from markov.ga.populations import Populations
from markov.ga.rates import whole
from markov.rare.decay import Decay
from markov.results.law import Law, read_law
from trees.common.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.numbers import public
from trees.common.states import States
from trees.logsum import Exact


def mean_fitness(space: Populations, landscape: Landscape, law: Any, log: bool) -> Any:
    """sum_x law[x] * (f(x_1) + ... + f(x_M)) / M, or the same with log f."""
    multisets, chances = _read(space, law)
    rows, run = np.nonzero(space.count[multisets])
    held = multisets[rows], run
    shares = (chances[rows] * whole(space.count[held], chances)).sum_by(space.kind[held], space.kinds) / space.size
    if not log and max(map(abs, landscape.logs)) > LARGEST_LOG:
        raise TooLargeError(f"f lies outside exp(-{LARGEST_LOG:g}) to exp({LARGEST_LOG:g}): ask for the mean of log f")
    exact = landscape.exact and shares.domain.exact
    value = (public if exact else float) if log else _formula if exact else _rounded
    by_genotype = dict(zip(space.genotypes, map(value, landscape.logs), strict=True))
    return Law(States(space.genotypes), shares).expectation(by_genotype)


def diversity(space: Populations, law: Any) -> Any:
    """A locus with k ones separates k * (M - k) of the M * (M - 1) / 2 pairs of individuals."""
    multisets, chances = _read(space, law)
    ones = (((space.members[multisets] >> locus) & 1).sum(axis=1) for locus in range(space.length))
    separated = sum(k * (space.size - k) for k in ones)
    return ((chances * whole(separated, chances)).sum() / math.comb(space.size, 2)).item()


def _read(space: Populations, law: Any) -> tuple[Indices, Any]:
    """The number of each state's multiset, and the state's probability."""
    if isinstance(law, Law):
        return np.array([space.states.position(state) for state in law.states]), law.stored
    return np.arange(len(space)), read_law(law, space.states, {}, exact=True)


def _formula(log_fitness: Exact) -> Any:
    f = Decay(-log_fitness, Fraction(1))
    return f.short_fraction() or f.formula()


def _rounded(log_fitness: Exact) -> Any:
    return Wide.from_balls([refine(Decay(-log_fitness, Fraction(1)).ball, "f")]).item(0)
