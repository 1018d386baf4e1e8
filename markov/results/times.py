"""The law of a hitting time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from markov.domains import Array
from markov.results.values import Values
from trees.common.containers.rows import Rows
from trees.common.showing.results import Result
from trees.common.showing.states import States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say

_PMF, _CDF, _SURVIVAL = say("$P(T = t)$"), say("$P(T <= t)$"), say("$P(T > t)$")


class HittingDistribution(Result):
    """The law of a hitting time T. `pmf`, `cdf` and `survival` are keyed by time, and each has digits of its own."""

    def __init__(self, times: States, table: Array, title: str, notes: Sequence[str]) -> None:
        self._times, self._table, self._title = times, table, title
        self._notes = notes or (table.domain.trust,)

    def _column(self, index: int, name: str, complement: Array | None = None) -> Values:
        values = self._table[:, index]
        return Values(self._times, values, name, self._title, self._notes, complement=complement, key="t")

    @property
    def times(self) -> States:
        """The times, rising."""
        return self._times

    @cached_property
    def pmf(self) -> Values:
        """P(T = t)."""
        return self._column(0, _PMF)

    @cached_property
    def cdf(self) -> Values:
        """P(T <= t)."""
        return self._column(1, _CDF, self._table[:, 2])

    @cached_property
    def survival(self) -> Values:
        """P(T > t), which includes the probability that T is infinite."""
        return self._column(2, _SURVIVAL, self._table[:, 1])

    def tables(self) -> Sequence[Table]:
        columns = say("$t$"), _PMF, _CDF, _SURVIVAL
        rows = Rows(len(self._times), lambda k: (self._times[k], *(self._table.item((k, c)) for c in range(3))))
        return [Table(self._title, columns, rows, self._notes)]

    def to_dict(self) -> dict[str, Any]:
        columns = zip(("times", "pmf", "cdf", "survival"), zip(*self.tables()[0].rows, strict=True), strict=True)
        return {name: jsonable(value) for name, value in [("title", self._title), *columns, ("notes", self._notes)]}
