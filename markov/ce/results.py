"""The results of the finite-horizon analyses.

A run that meets a dead end has no next density. Its mass is always reported, and nothing is renormalised without it.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from markov.ce.exact.stepping import DEAD_END
from markov.ce.model.elite import Row
from markov.ce.model.rings import concatenate, is_exact, item, nonzero, stored, sum_by
from markov.problems.words import distinct_rows
from markov.results.law import Law
from trees.common.arrays import Indices
from trees.common.frozen import Frozen
from trees.common.results import Result
from trees.common.rows import Rows
from trees.common.states import States
from trees.common.tables import Label, Table, jsonable
from trees.common.text import for_reading

CDF = Label("P(tau <= t)", r"P(\tau \le t)")


def probability(values: Any, index: Any = 0) -> Any:
    """One entry as users get it. Rounding never lifts it above 1."""
    value = item(values, index)
    return value if is_exact(values) else min(value, 1.0)


def dead_end_note(mass: Any, when: str = "") -> list[str]:
    """The sentence that reports dead ends, if there are any."""
    return [f"With probability {for_reading(mass)} a draw meets a dead end (0/0){when}."] if mass else []


class _ListResult(Result, Sequence[Any]):
    """A result that reads, slices and compares like a list."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


class HittingCdf(_ListResult):
    """`cdf[t]` is P(tau <= t). `cdf.dead_end[t]` is the probability of a dead end by time t and before any optimum."""

    def __init__(self, hits: Any, deaths: Any, notes: Sequence[str]) -> None:
        super().__init__(Rows(len(hits), partial(probability, hits)))
        self.exact = is_exact(hits)
        self.dead_end = tuple(probability(deaths, t) for t in range(len(deaths)))
        self.notes = (*notes, *dead_end_note(self.dead_end[-1], " before any optimum is sampled"))

    def tables(self) -> Sequence[Table]:
        shown = 3 if self.dead_end[-1] else 2
        rows = Rows(len(self), lambda t: (t, self[t], self.dead_end[t])[:shown])
        return [Table("Probability that an optimum has been sampled", ("t", CDF, DEAD_END)[:shown], rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable({"exact": self.exact, "cdf": list(self), "dead_end": self.dead_end, "notes": self.notes}))


class DensityLaw(Law):
    """A law on densities, each a tuple of rows in the order of the alphabet, and on `DEAD_END` if that can occur."""

    dead_end: Any

    @classmethod
    def of(
        cls, rows: Sequence[Row], densities: Indices, masses: Any, dead: Any, time: int, notes: Sequence[str]
    ) -> DensityLaw:
        """From densities given by the numbers of their `rows`."""
        used, places = np.unique(densities, return_inverse=True)
        shown = [rows[number] if is_exact(masses) else tuple(map(float, rows[number])) for number in used.tolist()]
        ordered = sorted(set(shown))
        rank = {row: place for place, row in enumerate(ordered)}
        distinct, groups = distinct_rows(np.array([rank[row] for row in shown])[places.reshape(densities.shape)])
        states: list[Any] = [tuple(ordered[place] for place in density) for density in distinct.tolist()]
        values = concatenate([sum_by(masses, groups, len(states)), dead[nonzero(dead)]])
        notes = [*notes, *dead_end_note(probability(dead))]
        law = cls(States([*states, DEAD_END][: len(values)]), stored(values), notes, title=f"Law of Pi_{time}")
        law.dead_end = probability(dead)
        return law


class MeanDensity(_ListResult):
    """`mean[i][a]` is the mean probability of the symbol a at the position i + 1. Each row sums to 1 - `dead_end`.

    `error` estimates the error of an entry if the mean comes from a grid.
    """

    def __init__(
        self, alphabet: Sequence[Hashable], mean: Any, dead: Any, title: str, notes: Sequence[str], error: float = 0
    ) -> None:
        rows = [{symbol: probability(mean, (i, a)) for a, symbol in enumerate(alphabet)} for i in range(len(mean))]
        super().__init__(list(map(Frozen, rows)))
        self.exact, self.dead_end, self.error = is_exact(mean), probability(dead), error
        self.notes = (*notes, *dead_end_note(self.dead_end, "; such runs add nothing to the mean"))
        self._title = title

    def tables(self) -> Sequence[Table]:
        rows = [(i, symbol, value) for i, row in enumerate(self, 1) for symbol, value in row.items()]
        return [Table(self._title, ("position", "symbol", "mean probability"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        fields = {"exact": self.exact, "mean": list(self), "dead_end": self.dead_end, "error": self.error}
        return dict(jsonable({**fields, "notes": self.notes}))
