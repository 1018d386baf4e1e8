"""The results of the finite-horizon analyses, and the names and notes that all results share.

A run that meets a dead end has no next density. Its mass is always reported, and nothing is renormalised without it.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar, overload

import numpy as np

from markov.domains import Array, concatenate
from markov.domains.base import Index
from markov.problems.words import distinct_rows
from markov.results.law import Law
from trees.common.containers.arrays import Indices
from trees.common.containers.frozen import Frozen
from trees.common.containers.rows import Rows
from trees.common.showing.results import Result
from trees.common.showing.states import States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import Quantity, Remedy, say
from trees.common.wording.text import approximate
from trees.common.wording.values import Value

T = TypeVar("T")

OPTIMUM = "optimum"
"""The state of a run that has sampled an optimum."""
DEAD_END = "dead end"
"""The state of a run in which a draw met 0/0."""

FIRST_HIT = "The first step that samples an optimum"
ALL_OPTIMAL = "Every solution is optimal, so the first sample holds an optimum."
CDF = say("$P(tau <= t)$")
REACH = say("$P(tau < inf)$")
RUNTIME = say("$E[tau]$")
IN_FLOATS = Remedy("floats=True", "floats")


def probability(values: Array, index: Index = 0) -> Value:
    """One entry as users get it. Rounding never lifts it above 1."""
    value = values.item(index)
    return value if values.domain.exact else min(value, 1.0)


def roughly(value: Value, digits: int = 12) -> Quantity:
    """A number of any size, rounded for a sentence."""
    return Quantity(approximate(value, digits), value)


def dead_end_note(mass: Value, when: str = "") -> list[str]:
    """The sentence that reports dead ends, if there are any."""
    return [say("With probability {} a draw meets a dead end (0/0){}.", mass, when)] if mass else []


class _ListResult(Result, Sequence[T]):
    """A result that reads, slices and compares like a list."""

    def __init__(self, items: Sequence[T]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        return self._items[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


class HittingCdf(_ListResult[Value]):
    """`cdf[t]` is P(tau <= t). `cdf.dead_end[t]` is the probability of a dead end by time t and before any optimum."""

    def __init__(self, hits: Array, deaths: Array, notes: Sequence[str]) -> None:
        super().__init__(Rows(len(hits), partial(probability, hits)))
        self.exact = hits.domain.exact
        self.dead_end = tuple(probability(deaths, t) for t in range(len(deaths)))
        self.notes = (*notes, *dead_end_note(self.dead_end[-1], " before any optimum is sampled"))

    def tables(self) -> Sequence[Table]:
        shown = 3 if self.dead_end[-1] else 2
        rows = Rows(len(self), lambda t: (t, self[t], self.dead_end[t])[:shown])
        return [
            Table("Probability that an optimum has been sampled", (say("$t$"), CDF, DEAD_END)[:shown], rows, self.notes)
        ]

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable({"exact": self.exact, "cdf": list(self), "dead_end": self.dead_end, "notes": self.notes}))


class DensityLaw(Law):
    """A law on densities, each a tuple of rows in the order of the alphabet, and on `DEAD_END` if that can occur."""

    dead_end: Value

    @classmethod
    def of(
        cls,
        rows: Sequence[tuple[Value, ...]],
        densities: Indices,
        masses: Array,
        dead: Array,
        time: int,
        notes: Sequence[str],
    ) -> DensityLaw:
        """From densities given by the numbers of their `rows`."""
        used, places = np.unique(densities, return_inverse=True)
        shown = [rows[number] if masses.domain.exact else tuple(map(float, rows[number])) for number in used.tolist()]
        ordered = sorted(set(shown))
        rank = {row: place for place, row in enumerate(ordered)}
        distinct, groups = distinct_rows(np.array([rank[row] for row in shown])[places.reshape(densities.shape)])
        states: list[Hashable] = [tuple(ordered[place] for place in density) for density in distinct.tolist()]
        values = concatenate([masses.sum_by(groups, len(states)), dead[dead.positive()]])
        notes = [*notes, *dead_end_note(probability(dead))]
        law = cls(States([*states, DEAD_END][: len(values)]), values, notes, title=say("Law of $Pi_{}$", time))
        law.dead_end = probability(dead)
        return law


class MeanDensity(_ListResult[Mapping[Hashable, Value]]):
    """`mean[i][a]` is the mean probability of the symbol a at the position i + 1. Each row sums to 1 - `dead_end`.

    `error` estimates the error of an entry if the mean comes from a grid.
    """

    def __init__(
        self, alphabet: Sequence[Hashable], mean: Array, dead: Array, title: str, notes: Sequence[str], error: float = 0
    ) -> None:
        rows = [{symbol: probability(mean, (i, a)) for a, symbol in enumerate(alphabet)} for i in range(len(mean))]
        super().__init__(list(map(Frozen, rows)))
        self.exact, self.dead_end, self.error = mean.domain.exact, probability(dead), error
        self.notes = (*notes, *dead_end_note(self.dead_end, "; such runs add nothing to the mean"))
        self._title = title

    def tables(self) -> Sequence[Table]:
        rows = [(i, symbol, value) for i, row in enumerate(self, 1) for symbol, value in row.items()]
        return [Table(self._title, ("position", "symbol", "mean probability"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        fields = {"exact": self.exact, "mean": list(self), "dead_end": self.dead_end, "error": self.error}
        return dict(jsonable({**fields, "notes": self.notes}))
