"""What the grid and the simulator give: a value with a range that should hold the true one, but is not proven to."""

import decimal
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from markov.ce.results import DEAD_END
from markov.problems.words import Solution
from trees.common.showing.results import Result
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.values import Value


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    """An approximate `value`, and the range that should hold the true one.

    Args:
        value: The estimate.
        lower: The lower end of the range.
        upper: Its upper end.
        name: What is estimated.
        notes: Where the range comes from.

    >>> estimate = Estimate(0.5, 0.25, 0.625)
    >>> print(estimate, estimate.error, 0.3 in estimate)
    0.5 (0.25 to 0.625) 0.25 True
    """

    value: float
    lower: float
    upper: float
    name: str = "value"
    notes: Sequence[str] = ()

    @property
    def error(self) -> float:
        """The distance to the farther end of the range."""
        return 0.0 if self.lower == self.upper else max(self.value - self.lower, self.upper - self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __contains__(self, value: Value) -> bool:
        return bool(self.lower <= value <= self.upper)

    def __str__(self) -> str:
        return f"{self.value:.6g} ({self.lower:.6g} to {self.upper:.6g})"

    def cells(self) -> tuple[float, float, float]:
        """The value and both ends."""
        return self.value, self.lower, self.upper

    def rounded(self) -> tuple[float, float, float]:
        """The same for a table, with the ends rounded outwards to the digits that tell something.

        >>> Estimate(0.763, 0.735391456995, 0.789050478347).rounded()
        (0.763, 0.7353, 0.7891)
        """
        return self.value, _outwards(self.lower, self.value), _outwards(self.upper, self.value)

    def tables(self) -> Sequence[Table]:
        return [Table("", ("quantity", "estimate", "lower", "upper"), [(self.name, *self.rounded())], self.notes)]

    def to_dict(self) -> dict[str, Any]:
        fields = {"name": self.name, "value": self.value, "lower": self.lower, "upper": self.upper}
        return dict(jsonable({**fields, "notes": self.notes}))


class FreezeEstimates(StateMap[Estimate]):
    """For each solution, the estimated probability that the samples freeze on it; and that of a `dead_end`."""

    def __init__(self, estimates: dict[Solution, Estimate], dead_end: Estimate, notes: Sequence[str]) -> None:
        super().__init__(States(estimates), list(estimates.values()).__getitem__, "estimate", notes=notes)
        self.dead_end = dead_end

    def tables(self) -> Sequence[Table]:
        return [self._table(Estimate.rounded)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"tables": [self._table(Estimate.cells).to_dict()]}

    def _table(self, cells: Callable[[Estimate], Sequence[float]]) -> Table:
        rows = [(solution, *cells(estimate)) for solution, estimate in self.items()]
        if self.dead_end.value:
            rows.append((DEAD_END, *cells(self.dead_end)))
        return Table("Where the samples freeze", ("solution", "estimate", "lower", "upper"), rows, self._notes)


def _outwards(end: float, value: float) -> float:
    """`end`, rounded away from `value` about two digits after the place where they part."""
    if end in (0, value) or math.isinf(end):
        return end
    agreed = math.floor(math.log10(abs(end)) - math.log10(abs(end - value)))
    context = decimal.Context(max(agreed, 0) + 3, decimal.ROUND_FLOOR if end < value else decimal.ROUND_CEILING)
    return float(context.create_decimal(str(end)))
