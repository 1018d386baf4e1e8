"""Laws on populations, ordered or not: the random start, and the mean fitness and diversity under a law."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from markov.domains import Array, Domain, Wide
from markov.domains.balls import refine
from markov.domains.wide import LARGEST_LOG
from markov.ga.populations import Populations
from markov.problems.fitness import Landscape
from markov.rare.decay import Decay
from markov.results.law import Law, read_law
from trees.common.containers.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.showing.states import States
from trees.common.wording.values import Number, Value
from trees.logsum import Exact
from trees.numbers.scalars import public

PopulationLaw: TypeAlias = Law | Mapping[tuple[str, ...], Number]


def random_start(space: Populations, domain: Domain) -> Array:
    """The law of the multiset when every bit is drawn uniformly and independently."""
    return domain.of(space.orderings) / domain.of(np.array([space.kinds**space.size], dtype=object))


def on_states(space: Populations, law: Array, ordered: bool) -> Array:
    """A law on multisets; with `ordered`, shared evenly among the orderings of each."""
    return (law / space.orderings)[space.multiset_of] if ordered else law


def mean_fitness(space: Populations, landscape: Landscape, law: PopulationLaw, log: bool) -> Value:
    """sum_x law[x] * (f(x_1) + ... + f(x_M)) / M, or the same with log f."""
    multisets, chances = _read(space, law)
    rows, run = np.nonzero(space.count[multisets])
    held = multisets[rows], run
    shares = (chances[rows] * space.count[held]).sum_by(space.kind[held], space.kinds) / space.size
    exact = landscape.exact and shares.domain.exact
    if log or not landscape.logarithmic:
        values = [public(value) if exact else float(value) for value in (landscape.logs if log else landscape.values)]
    elif max(map(abs, landscape.logs)) > LARGEST_LOG:
        raise TooLargeError(f"f lies outside exp(-{LARGEST_LOG:g}) to exp({LARGEST_LOG:g}): ask for the mean of log f")
    else:
        values = [_exponential(value, exact) for value in landscape.logs]
    return Law(States(space.genotypes), shares).expectation(dict(zip(space.genotypes, values, strict=True)))


def diversity(space: Populations, law: PopulationLaw) -> Value:
    """A locus with k ones separates k * (M - k) of the M * (M - 1) / 2 pairs of individuals. One alone has 0."""
    multisets, chances = _read(space, law)
    ones = (((space.members[multisets] >> locus) & 1).sum(axis=1) for locus in range(space.length))
    separated = sum(k * (space.size - k) for k in ones)
    return ((chances * separated).sum() / max(math.comb(space.size, 2), 1)).item()


def _read(space: Populations, law: PopulationLaw) -> tuple[Indices, Array]:
    """The number of each state's multiset, and the state's probability."""
    if isinstance(law, Law):
        return np.array([space.states.position(state) for state in law.states]), law.stored
    return np.arange(len(space)), read_law(law, space.states, {}, exact=True).safe()


def _exponential(log_fitness: Exact, exact: bool) -> Value:
    f = Decay(-log_fitness, Fraction(1))
    if exact:
        return f.short_fraction() or f.formula()
    return Wide.from_balls([refine(f.ball, "f")]).item(0)
