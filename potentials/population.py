"""The least population size from which only optima are stable, at one lambda.

Stability need not be monotone in M. So no size is skipped, as a bisection would, and nothing is said of the sizes
beyond the last one that was checked.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import NamedTuple, cast

from markov.ga import GeneticAlgorithm
from markov.ga.search import is_searchable, usual_seconds
from markov.ga.sizes import MOST_LENGTH, generation_edges
from potentials.theorems.scope import require_ga
from trees.common.errors import TooLargeError
from trees.common.machine.progress import track
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.common.wording.values import Number, Value
from trees.energies import accuracy_note
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

_USUAL_MOST = 30
_USUAL_SECONDS = 10
"""Unless told otherwise, the sizes end at that M, or before they take about this long in all."""

_EDGE_SECONDS = 4e-8
"""The time of one entry of a generation, in the search for paths from one uniform population."""


class Checked(NamedTuple):
    """The stable populations at one size, and whether they are all uniform and optimal."""

    population: int
    stable: frozenset[State]
    only_optima: bool


@dataclass(frozen=True, repr=False)
class CriticalPopulation(Result):
    """What `critical_population` found.

    Attributes:
        lam: The rate in mu = epsilon*exp(-lam*beta).
        checked: (population, stable, only_optima) for each size, rising and with none left out.
        exact: Whether no number was given as a float.

    >>> ga = GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2)
    >>> found = critical_population(ga, lam=1, up_to=4)
    >>> found.critical, found.up_to, found.failing
    (2, 4, (1,))
    """

    lam: Value
    checked: tuple[Checked, ...]
    exact: bool

    @property
    def up_to(self) -> int:
        """The largest M that was checked."""
        return self.checked[-1].population

    @property
    def failing(self) -> tuple[int, ...]:
        """The sizes at which a population is stable that is not uniform and optimal."""
        return tuple(size.population for size in self.checked if not size.only_optima)

    @property
    def critical(self) -> int | None:
        """The least M such that only optima are stable at every size from M to `up_to`; None if not at `up_to`."""
        after_failures = self.failing[-1] + 1 if self.failing else self.checked[0].population
        return after_failures if after_failures <= self.up_to else None

    def summary(self) -> Sequence[str]:
        if self.critical is None:
            finding = say("No critical population was found: at $M = {}$ not only optima are stable.", self.up_to)
        else:
            finding = say(
                "Within reach, the critical population is {}: only optima are stable at every $M$ from {} to {}.",
                self.critical,
                self.critical,
                self.up_to,
            )
        sentences = [finding]
        last_failure = max(self.failing, default=0)
        earlier = [size.population for size in self.checked if size.only_optima and size.population < last_failure]
        if earlier:
            sentences.append(
                say(
                    "Only optima are stable at $M$ = {} too, but not at $M = {}$.",
                    ", ".join(map(str, earlier)),
                    last_failure,
                )
            )
        return [
            *sentences,
            say(
                "Each $M$ from {} to {} was checked at $lambda = {}$, and nothing is established for a larger one.",
                self.checked[0].population,
                self.up_to,
                self.lam,
            ),
        ]

    def tables(self) -> Sequence[Table]:
        rows = [(size, only_optima, listing(_genotypes(stable), 8)) for size, stable, only_optima in self.checked]
        columns = say("$M$"), "only optima are stable", "genotypes in stable populations"
        note = "Exact." if self.exact else accuracy_note(False)
        return [Table("The stable populations at each size", columns, rows, [note])]

    def to_dict(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in ("critical", "up_to", "failing", "exact")}
        checked = [size._asdict() for size in self.checked]
        return dict(jsonable({"summary": self.summary(), **fields, "lambda": self.lam, "checked": checked}))


def critical_population(ga: GeneticAlgorithm, lam: Number, up_to: int | None = None) -> CriticalPopulation:
    """The least M from which only optima are stable, among the sizes within reach. Each of those is checked.

    Args:
        ga: The genetic algorithm. Its own population size plays no part.
        lam: The positive rate in mu = epsilon*exp(-lam*beta).
        up_to: The largest M to check. By default as many are checked as take some seconds, up to 30.

    >>> table = {"111": 10, "000": 9, "001": 5}
    >>> ga = GeneticAlgorithm(log_fitness=table, default=0, population=3, crossover="one-point")
    >>> found = critical_population(ga, lam=10, up_to=6)
    >>> found.critical, found.failing
    (5, (1, 2, 3, 4))
    """
    rate = read_parameter(lam, "lam", "cost", above=0)
    checked: list[Checked] = []
    for size in track(_sizes(require_ga(ga), up_to), "Checking population sizes"):
        try:
            checked.append(_check(ga.with_population(size), lam))
        except TooLargeError:
            if up_to is not None or not checked:
                raise
            break  # The reach ends here, and the result says where that is.
    return CriticalPopulation(rate.given, tuple(checked), rate.exact and ga.exact)


def _sizes(ga: GeneticAlgorithm, up_to: int | None) -> range:
    least = ga.selection.least_population
    if up_to is not None:
        largest = ga.with_population(as_integer(up_to, "the largest population", 1))
        largest.family(1)  # It refuses what does not fit.
        return range(least, largest.population + 1)
    seconds = (_seconds(ga.with_population(size)) for size in range(least, _USUAL_MOST + 1))
    quick = sum(1 for _ in takewhile(lambda total: total <= _USUAL_SECONDS, accumulate(seconds)))
    return range(least, least + max(quick, 1))


def _seconds(ga: GeneticAlgorithm) -> float:
    """About how long one size takes."""
    if ga.length > MOST_LENGTH:
        return math.inf
    if is_searchable(ga.scheme):
        return usual_seconds(ga.scheme)
    return generation_edges(ga.length, ga.population, ga.elitism) * len(ga.genotypes) * _EDGE_SECONDS


def _check(ga: GeneticAlgorithm, lam: Number) -> Checked:
    stable = ga.family(lam).uniform_energies().stable
    return Checked(ga.population, stable, bool(stable) and stable <= set(map(ga.uniform, ga.optima)))


def _genotypes(stable: frozenset[State]) -> list[str]:
    return sorted({genotype for population in stable for genotype in cast(tuple[str, ...], population)})
