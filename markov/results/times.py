"""A hitting time from one start law, and its distribution."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from markov.analysis import hitting, quantiles
from markov.analysis.first_passage import FirstPassage
from markov.domains import Array, Wide
from markov.elimination.accuracy import Reports, conversion_notes, noting
from markov.elimination.effort import MOST_SECONDS
from markov.inputs.arguments import Times, read_times
from markov.results.values import Values, as_reported
from trees.common.containers.rows import Rows
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.states import States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

Found = TypeVar("Found")

_PMF, _CDF, _SURVIVAL = say("$P(T = t)$"), say("$P(T <= t)$"), say("$P(T > t)$")


class TimeTable(Result):
    """The law of a hitting time T. `cdf` and `survival` are keyed by time, and each has digits of its own."""

    _first: tuple[str, str]
    """The key and the heading of the column before those two."""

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
    def cdf(self) -> Values:
        """P(T <= t)."""
        return self._column(1, _CDF, self._table[:, 2])

    @cached_property
    def survival(self) -> Values:
        """P(T > t), which includes the probability that T is infinite."""
        return self._column(2, _SURVIVAL, self._table[:, 1])

    def tables(self) -> Sequence[Table]:
        columns = say("$t$"), self._first[1], _CDF, _SURVIVAL
        rows = Rows(len(self._times), lambda k: (self._times[k], *(self._table.item((k, c)) for c in range(3))))
        return [Table(self._title, columns, rows, self._notes)]

    def to_dict(self) -> dict[str, Any]:
        columns = zip(
            ("times", self._first[0], "cdf", "survival"), zip(*self.tables()[0].rows, strict=True), strict=True
        )
        return {name: jsonable(value) for name, value in [("title", self._title), *columns, ("notes", self._notes)]}


class HittingDistribution(TimeTable):
    """The law of a hitting time T in steps, with its `pmf` too."""

    _first = "pmf", _PMF

    @cached_property
    def pmf(self) -> Values:
        """P(T = t)."""
        return self._column(0, _PMF)


class HittingTime(Result):
    """A hitting time T from one start law. Each part is computed when it is first read, and has digits of its own."""

    unit = "time"
    """What T counts."""

    def __init__(self, passage: FirstPassage, title: str, notes: Sequence[str] = ()) -> None:
        self._passage, self._title, self._standing = passage, title, tuple(notes)
        self._reports: Reports = {}

    def _copy(self) -> Self:
        """The same result, with none of its values read yet."""
        other = copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        return other

    def to_float(self) -> Self:
        """The same time, computed in floats.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_time({1}, 0).to_float().mean
        4.0
        """
        if not self.exact:
            return self
        other = self._copy()
        other._passage = self._passage.rounded
        other._standing = (*self._standing, *conversion_notes(len(self._passage.live)))
        other._reports = {}
        return other

    @property
    def title(self) -> str:
        """What T is."""
        return self._title

    def _noted(self, compute: Callable[[], Found]) -> Found:
        with noting(kept=self._reports):
            return compute()

    @property
    def exact(self) -> bool:
        """Whether the values are exact."""
        return self._passage.P.domain.exact

    @property
    def notes(self) -> tuple[str, ...]:
        """How far the values that were read so far can be trusted."""
        reported = (note for _, note in self._reports.values())
        return tuple(dict.fromkeys([*self._standing, *reported])) or (self._passage.P.domain.trust,)

    @cached_property
    def probability(self) -> Value:
        """P(T < inf)."""
        return self._noted(lambda: self._passage.fates).item(0)

    @cached_property
    def miss(self) -> Value:
        """P(T = inf)."""
        return self._noted(lambda: self._passage.fates).item(1)

    @property
    def mean(self) -> Value:
        """E[T], which is inf if the targets may be missed."""
        return self._finite_mean if self._passage.sure else math.inf

    @property
    def conditional_mean(self) -> Value | None:
        """E[T | T < inf], or None if the targets cannot be reached."""
        return self._finite_mean if self._passage.possible else None

    @cached_property
    def _finite_mean(self) -> Value:
        return self._noted(self._conditional_mean).item()

    @cached_property
    def variance(self) -> Value:
        """Var T, which includes what the start adds. It is inf if the targets may be missed."""
        return self._noted(self._variance).item() if self._passage.sure else math.inf

    def quantile(self, q: Number) -> int | Value:
        """The least t with P(T <= t) >= q, or inf. A time with more digits than can be decided is a float.

        Args:
            q: A number strictly between 0 and 1.
        """
        return self.quantiles([q])[0]

    def quantiles(self, levels: Iterable[Number], seconds: Number | None = None) -> tuple[int | Value, ...]:
        """Several quantiles, for little more than the work of one.

        Args:
            levels: Numbers strictly between 0 and 1.
            seconds: The estimated work beyond which they are refused; by default about five minutes.
        """
        most = MOST_SECONDS if seconds is None else float(read_parameter(seconds, "seconds", above=0).value)
        listed = [levels] if isinstance(levels, str) or not isinstance(levels, Iterable) else levels
        read = [read_parameter(q, "the level of a quantile", above=0, below=1).value for q in listed]
        return tuple(self._noted(lambda: self._quantiles(read, most)))

    def cdf(self, times: Times) -> Values:
        """P(T <= t), keyed by t.

        Args:
            times: As for `distribution`.
        """
        return self.distribution(times).cdf

    @abstractmethod
    def distribution(self, times: Times) -> TimeTable:
        """The law of T.

        Args:
            times: A number n, for 0..n, or a list of times, which may be huge.
        """

    def _conditional_mean(self) -> Array:
        return self._passage.conditional_mean

    @abstractmethod
    def _variance(self) -> Array: ...

    @abstractmethod
    def _quantiles(self, levels: Sequence[Fraction], seconds: float) -> Sequence[int | Value]: ...

    def _shown_variance(self) -> Value | None:
        """None, with a note, if it is refused: the mean is still worth showing."""
        try:
            return self.variance
        except (TooLargeError, AccuracyError) as refusal:
            self._reports["variance"] = math.inf, say("No variance: {}", refusal.message)
            return None

    def tables(self) -> Sequence[Table]:
        rows: list[tuple[str, Value | None]] = [(say("$P(T < inf)$"), self.probability), ("mean", self.mean)]
        if self._passage.sure:
            rows.append(("variance", self._shown_variance()))
        else:
            rows.append((say("mean, given $T < inf$"), self.conditional_mean))
        return [Table(self._title, ("quantity", "value"), rows, self.notes)]

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("probability", "miss", "mean", "conditional_mean")}
        fields |= {"variance": self._shown_variance(), "title": self._title, "notes": self.notes}
        return {name: jsonable(value) for name, value in fields.items()}


class StepCount(HittingTime):
    """The hitting time of a chain that moves in steps. It counts `offset + scale * steps`."""

    unit = "steps"

    def __init__(
        self, passage: FirstPassage, title: str, notes: Sequence[str] = (), offset: int = 0, scale: int = 1
    ) -> None:
        super().__init__(passage, title, notes)
        self._offset, self._scale = offset, scale

    def rescaled(
        self, offset: Number = 0, scale: Number = 1, title: str | None = None, unit: str | None = None
    ) -> Self:
        """offset + scale * T, such as the evaluations in T generations. What was solved for T is not solved again.

        Args:
            offset: A whole number of at least 0.
            scale: A whole number of at least 1.
            title: What the new time is called.
            unit: What it counts, such as "evaluations".

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_time({1}, 0).rescaled(offset=1, scale=10).mean
        Fraction(41, 1)
        """
        first, each = as_integer(offset, "the offset", 0), as_integer(scale, "the scale", 1)
        other = self._copy()
        other._offset, other._scale = first + each * self._offset, each * self._scale
        if (first, each) != (0, 1):
            other._title, other.unit = say("{}, times {} plus {}", self._title, each, first), "time"
        other._title, other.unit = title or other._title, unit or other.unit
        return other

    def _in_unit(self, steps: Array) -> Array:
        return steps * self._scale + self._offset

    def _conditional_mean(self) -> Array:
        return self._in_unit(self._passage.conditional_mean)

    def _variance(self) -> Array:
        return self._passage.step_variance * self._scale**2

    def _quantiles(self, levels: Sequence[Fraction], seconds: float) -> Sequence[int | Value]:
        return [self._quantile(*found) for found in quantiles.quantiles(self._passage, levels, seconds)]

    def _quantile(self, steps: int | Wide | None, error: float) -> int | Value:
        if steps is None:
            return math.inf
        if isinstance(steps, int):
            return self._offset + self._scale * steps
        return as_reported(Wide.of(self._in_unit(steps)), error, self.exact)

    def distribution(self, times: Times) -> HittingDistribution:
        wanted, passage = read_times(times), self._passage
        parts = [divmod(t - self._offset, self._scale) for t in wanted]
        steps = sorted({max(step, 0) for step, _ in parts})
        with noting(self._standing) as notes:
            by_step = hitting.distribution(passage.P, passage.targets, passage.start, steps)
        row = {step: k for k, step in enumerate(steps)}
        table = by_step[np.array([row[max(step, 0)] for step, _ in parts])]
        table[np.array([rest > 0 for _, rest in parts]), 0] = 0
        table[np.array([step < 0 for step, _ in parts])] = [0, 0, 1]
        return HittingDistribution(States(wanted), table, self._title, notes)
