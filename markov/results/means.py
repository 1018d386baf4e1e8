"""Means of a function of the state, which unlike probabilities and times may be negative."""

from collections.abc import Sequence
from typing import Self

from markov.domains import RATIONALS, WIDE
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.values import Number, Value, is_mpf
from trees.numbers.scalars import as_integer


class Means(StateMap[Value]):
    """A real number for each key: exact, a float, or outside the float range an `mpmath.mpf`."""

    def __init__(
        self, keys: States, values: Sequence[Value], headings: tuple[str, str], title: str, notes: Sequence[str]
    ) -> None:
        super().__init__(keys, values.__getitem__, headings[1], title, notes or _trust(values))
        self._values, self._headings = values, headings

    def tables(self) -> Sequence[Table]:
        return [Table(self._title, self._headings, list(zip(self.states, self._values, strict=True)), self._notes)]

    def to_dict(self) -> dict[str, object]:
        fields = {"title": self._title, "keys": self.states, "values": self._values, "notes": self._notes}
        return {name: jsonable(value) for name, value in fields.items()}


class MeanCurve(Means):
    """`curve[t]` is the mean of a function at time t."""

    def rescaled(self, offset: Number = 0, scale: Number = 1, unit: str = "time") -> Self:
        """The same means, keyed by offset + scale * t, such as the evaluations in t generations.

        Args:
            offset: A whole number of at least 0.
            scale: A whole number of at least 1.
            unit: What the new keys count.
        """
        first, each = as_integer(offset, "the offset", 0), as_integer(scale, "the scale", 1)
        times = States(first + each * as_integer(t, "a time", 0) for t in self.states)
        return type(self)(times, self._values, (unit, self._name), self._title, self._notes)


def _trust(values: Sequence[Value]) -> list[str]:
    return [(WIDE if isinstance(values[0], float) or is_mpf(values[0]) else RATIONALS).trust]
