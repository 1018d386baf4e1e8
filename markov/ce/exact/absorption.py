"""Where a chain of densities ends and when, from its first state.

Let P be the chain on its transient states, R its moves into the closed classes, e the start and T the time of
absorption. With v = e P (I - P)^-1, the visits at times t >= 1, a class is entered with probability (e + v) R, and
E[T - 1; that class] = v (I - P)^-1 R. Neither subtracts, so a tiny probability or mean keeps its digits.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from markov.ce.results import DEAD_END, OPTIMUM, REACH, RUNTIME, dead_end_note, probability
from markov.chain import Chain
from markov.domains import Array
from markov.elimination.accuracy import noting
from markov.elimination.storage import Matrix, entries
from markov.results.values import Values
from trees.common.containers.arrays import Indices
from trees.common.showing.results import Result
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Value

Solver: TypeAlias = Callable[[Matrix, Indices, Array], Array]
"""B (I - P)^-1 on the given transient states."""


class _Ends:
    """The ways to end, numbered 0..count-1. `ends` gives the way of each closed class."""

    def __init__(self, chain: Chain, ends: Indices, count: int, solve: Solver, notes: Sequence[str]) -> None:
        structure = chain.structure
        self._matrix, self._count, self._solve = chain.stored, count, solve
        self._inner = np.flatnonzero(~structure.recurrent)
        rows, columns, values = entries(self._matrix)
        leaving = structure.recurrent[columns] & ~structure.recurrent[rows]
        self._sources, self._chances = np.searchsorted(self._inner, rows[leaving]), values[leaving]
        self._ends = ends[(np.cumsum(structure.closed) - 1)[structure.component[columns[leaving]]]]
        first = self._matrix.domain.zeros(structure.size)
        first[columns[rows == 0]] = values[rows == 0]
        with noting(notes) as found:
            self.visits = solve(self._matrix, self._inner, first[self._inner])
        self.notes = found or [self._matrix.domain.trust]
        self.chances = self._flow(self.visits + self._matrix.domain.indicator(self._inner == 0))

    def _flow(self, visits: Array) -> Array:
        return (visits[self._sources] * self._chances).sum_by(self._ends, self._count)

    @cached_property
    def _delays(self) -> Array:
        return self._flow(self._solve(self._matrix, self._inner, self.visits))

    def delay(self, end: int) -> Value | None:
        """E[T - 1 | this end], or None if it cannot occur."""
        return (self._delays[end] / self.chances[end]).item() if self.chances[end].positive() else None


class HittingTime(Result):
    """tau ends in one of three ways, whose probabilities sum to 1: `probability` of an optimum, `miss` and `dead_end`.

    `mean` is E[tau] in steps, inf unless an optimum is sure. `conditional_mean` is E[tau | tau < inf].
    """

    def __init__(self, stopped: Chain, solve: Solver, notes: Sequence[str]) -> None:
        ways, roots = {OPTIMUM: 0, DEAD_END: 2}, stopped.structure.roots
        self._ends = _Ends(stopped, np.array([ways.get(stopped.states[root], 1) for root in roots]), 3, solve, notes)
        self.probability, self.miss, self.dead_end = (probability(self._ends.chances, way) for way in range(3))
        self.mean = math.inf if len(roots) > 1 else self._ends.visits.sum().item()
        self.notes = (*self._ends.notes, *dead_end_note(self.dead_end, " before any optimum is sampled"))

    @property
    def conditional_mean(self) -> Value | None:
        """E[tau | tau < inf]."""
        return self._ends.delay(0) if self.mean == math.inf else self.mean

    def tables(self) -> Sequence[Table]:
        given = say("$E[tau | tau < inf]$")
        rows = [(REACH, self.probability), (RUNTIME, self.mean), (given, self.conditional_mean)]
        return [Table("The first step that samples an optimum", ("quantity", "value"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        names = ("probability", "miss", "dead_end", "mean", "conditional_mean", "notes")
        return {name: jsonable(getattr(self, name)) for name in names}


class Absorption(Values):
    """`absorption[s]` is the probability that the density ends on the solution s, and `dead_end` is the rest.

    `mean_time` is the mean number of steps until either, and `mean_times[s]` that mean given the end s.
    """

    def __init__(self, chain: Chain, solutions: States, drawn: Indices, solve: Solver, notes: Sequence[str]) -> None:
        """`drawn` has the solution of each closed class but the dead end, which comes last."""
        ends = self._ends = _Ends(chain, np.append(drawn, len(solutions)), len(solutions) + 1, solve, notes)
        self.dead_end = probability(ends.chances, len(solutions))
        self.mean_time = 1 + ends.visits.sum().item()
        self.mean_times = StateMap(solutions, self._mean_time, "mean time", "Steps until absorption", ends.notes)
        self.notes = (*ends.notes, *dead_end_note(self.dead_end))
        super().__init__(solutions, ends.chances[:-1], "probability", notes=self.notes)

    def _precise_at(self, position: int) -> Value:
        return probability(self._ends.chances, position)

    _plain_at = _precise_at  # As in every result of this package, a tiny probability keeps its digits.

    def _mean_time(self, end: int) -> Value | None:
        delay = self._ends.delay(end)
        return None if delay is None else 1 + delay

    def summary(self) -> Sequence[str]:
        return [say("The density is absorbed after {} steps on average.", self.mean_time)]

    def tables(self) -> Sequence[Table]:
        names = [*self.states, DEAD_END] if self.dead_end else self.states
        rows = [(name, self._precise_at(end), self._mean_time(end)) for end, name in enumerate(names)]
        return [Table("Where the density is absorbed", ("solution", "probability", "mean time"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        fields = {"probabilities": dict(self), "dead_end": self.dead_end, "mean_time": self.mean_time}
        return dict(jsonable({**fields, "mean_times": dict(self.mean_times), "notes": self.notes}))
