"""Where a chain of densities ends and when, from its first state.

Let P be the chain on its transient states, R its moves into the closed classes, e the start and T the time of
absorption. With v = e P (I - P)^-1, the visits at times t >= 1, a class is entered with probability (e + v) R, and
E[T - 1; that class] = v (I - P)^-1 R. Neither subtracts, so a tiny probability or mean keeps its digits.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from markov.ce.exact.explored import Explored
from markov.ce.exact.solving import Passage, Solver
from markov.ce.results import DEAD_END, FIRST_HIT, OPTIMUM, REACH, RUNTIME, dead_end_note, probability
from markov.chain import Chain
from markov.domains import Array
from markov.elimination.accuracy import noting
from markov.elimination.storage import dense, entries, submatrix
from markov.results.times import StepCount
from markov.results.values import Values
from trees.common.containers.arrays import Indices, Mask
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Value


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


class Runtime(StepCount):
    """tau, the first step that samples an optimum. It begins at 0, and `mean` is inf unless an optimum is sure.

    It ends in one of three ways, whose probabilities sum to 1: `probability` of an optimum, `miss` and `dead_end`.
    """

    def __init__(self, stopped: Explored, solve: Solver, notes: Sequence[str]) -> None:
        """The stopped chain enters `OPTIMUM` at time tau + 1, so the count begins after its first step."""
        states = np.arange(stopped.matrix.shape[0])
        ends = {end: states == place for place, end in enumerate(stopped.ends, len(stopped.numbers))}
        first = dense(submatrix(stopped.matrix, states[:1], states))[0]
        super().__init__(
            Passage(stopped.matrix, stopped.chain.structure, ends[OPTIMUM], first, solve), FIRST_HIT, notes
        )
        self._solve, self._dead = solve, ends.get(DEAD_END)

    @cached_property
    def dead_end(self) -> Value:
        """The probability of a dead end before any optimum is sampled."""
        if self._dead is None:
            return self._passage.P.domain.zeros(1).item(0)
        return self._chance_of(self._dead)

    @cached_property
    def miss(self) -> Value:
        """The probability of going on for ever without an optimum."""
        if self._dead is None:
            return super().miss
        return self._chance_of(self._passage.structure.recurrent & ~self._passage.targets & ~self._dead)

    @property
    def notes(self) -> tuple[str, ...]:
        dead = dead_end_note(self.dead_end, " before any optimum is sampled")
        return (*super().notes, *dead)

    def _chance_of(self, end: Mask) -> Value:
        passage = self._passage
        way = Passage(passage.P, passage.structure, end, passage.start, self._solve)
        return probability(self._noted(lambda: way.fates))

    def tables(self) -> Sequence[Table]:
        rows: list[tuple[str, Value | None]] = [(REACH, self.probability), (RUNTIME, self.mean)]
        if self._passage.sure:
            rows.append((say("variance of $tau$"), self._shown_variance()))
        else:
            rows.append((say("$E[tau | tau < inf]$"), self.conditional_mean))
        return [Table(self._title, ("quantity", "value"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"dead_end": jsonable(self.dead_end)}


class Absorption(Values):
    """`absorption[s]` is the probability that the density ends on the solution s, and `dead_end` is the rest.

    `mean_time` is the mean number of steps until either, and `mean_times[s]` that mean given the end s.
    """

    def __init__(
        self, chain: Chain, solutions: States, kinds: Indices, drawn: Indices, solve: Solver, notes: Sequence[str]
    ) -> None:
        """`drawn` has the solution of each closed class but the dead end, which comes last.

        The solution `kinds[s]` stands for s there. Those that it stands for share its probability equally.
        """
        ends = self._ends = _Ends(chain, np.append(drawn, len(solutions)), len(solutions) + 1, solve, notes)
        self._kinds = np.append(kinds, len(solutions))
        self._chances = ends.chances[self._kinds] / np.bincount(self._kinds)[self._kinds]
        self.dead_end = probability(ends.chances, len(solutions))
        self.mean_time = 1 + ends.visits.sum().item()
        self.mean_times = StateMap(solutions, self._mean_time, "mean time", "Steps until absorption", ends.notes)
        self.notes = (*ends.notes, *dead_end_note(self.dead_end))
        super().__init__(solutions, self._chances[:-1], "probability", notes=self.notes)

    def _precise_at(self, position: int) -> Value:
        return probability(self._chances, position)

    _plain_at = _precise_at  # As in every result of this package, a tiny probability keeps its digits.

    def _mean_time(self, end: int) -> Value | None:
        delay = self._ends.delay(self._kinds[end])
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
