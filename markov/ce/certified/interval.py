"""A proven interval: two fractions between which a number lies."""

import decimal
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from markov.ce.estimates import Estimate
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import Quantity, Text, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_number, as_rational, public

Name = TypeVar("Name", bound=Hashable)

_DIGITS_SHOWN = 15
_MOST_NINES = 30


@dataclass(frozen=True, repr=False)
class Interval(Result):
    """The numbers from `lower` to `upper`, both included. It prints rounded outwards.

    Args:
        lower: The lower end, a rational or a float.
        upper: The upper end.
        name: What is enclosed.
        notes: How it was proven.
        met: False if a narrower interval was asked for.
        estimate: A simulated value beside a wide interval. It is not proven.

    >>> third = Interval("0.3333331", "0.3333338")
    >>> print(third)
    [0.3333331, 0.3333338]
    >>> Fraction(1, 3) in third, third.width
    (True, Fraction(7, 10000000))
    """

    lower: Fraction
    upper: Fraction
    name: str = field(default="value", compare=False)
    notes: Sequence[str] = field(default=(), compare=False)
    met: bool = field(default=True, compare=False)
    estimate: Estimate | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for end in ("lower", "upper"):
            object.__setattr__(self, end, Fraction(as_rational(getattr(self, end), f"the {end} end of an interval")))
        object.__setattr__(self, "notes", tuple(self.notes))
        if self.lower > self.upper:
            raise InputError(f"the interval from {quote(self.lower)} to {quote(self.upper)} is empty")

    @property
    def width(self) -> Fraction:
        """upper - lower."""
        return self.upper - self.lower

    @property
    def midpoint(self) -> Fraction:
        """The point that is within half the width of the true value."""
        return (self.lower + self.upper) / 2

    def __float__(self) -> float:
        return float(self.midpoint)

    def __contains__(self, value: "Number | Interval") -> bool:
        if isinstance(value, Interval):
            return self.lower <= value.lower and value.upper <= self.upper
        return bool(self.lower <= public(as_number(value, "a member of an interval")) <= self.upper)

    def overlaps(self, other: "Interval") -> bool:
        """Whether some number lies in both.

        Args:
            other: Another interval.
        """
        return self.lower <= other.upper and other.lower <= self.upper

    def complement(self, name: str = "value") -> "Interval":
        """The interval of 1 - x, such as the probability of the opposite event.

        Args:
            name: What that is.
        """
        other = self.estimate
        if other is not None:
            other = Estimate(1 - other.value, 1 - other.upper, 1 - other.lower, name, other.notes)
        return Interval(1 - self.upper, 1 - self.lower, name, self.notes, self.met, other)

    def coarse(self) -> str:
        """For a sentence: "in [lower, upper]", rounded outwards to six digits, or "exactly" the value."""
        return say("in {}", self._text(6)) if self.width else say("exactly {}", self.lower)

    def _text(self, most: int = _DIGITS_SHOWN) -> Text:
        lower, upper = (Quantity(end, decimal.Decimal(end)) for end in self.rounded(most))
        return say("$[{}, {}]$", lower, upper)

    def rounded(self, most: int = _DIGITS_SHOWN) -> tuple[str, str]:
        """Both ends as decimals, rounded outwards soon after the place where they part, or after `most` digits.

        Leading nines do not count, so that a probability just below 1 shows as such.

        Args:
            most: The most digits of an end.
        """
        size = max(abs(self.lower), abs(self.upper))
        agreed = _magnitude(size / self.width) if self.width else most
        nines = min(-_magnitude(1 - size) - 1, _MOST_NINES) if 0 < size < 1 else 0
        digits = min(max(agreed, 0) + 3, most + nines)
        ends = _decimal(self.lower, digits, decimal.ROUND_FLOOR), _decimal(self.upper, digits, decimal.ROUND_CEILING)
        lower, upper = ("1" if end == 1 else f"{end:g}" for end in ends)
        return lower, upper

    def __str__(self) -> str:
        return self._text()

    def summary(self) -> Sequence[str]:
        proven = say("{} lies in {}.", self.name, self._text())
        if self.estimate is None:
            return [proven]
        return [proven, say("A simulation estimates it as {}, which is not proven.", str(self.estimate))]

    def tables(self) -> Sequence[Table]:
        return [interval_table("", "quantity", {self.name: self}, self.notes)]

    def cells(self) -> tuple[decimal.Decimal, decimal.Decimal, float]:
        """The lower end, the upper end and the width for a table: decimals, so that no later rounding moves them in."""
        lower, upper = map(decimal.Decimal, self.rounded())
        return lower, upper, float(_decimal(self.width, 2, decimal.ROUND_CEILING))

    def to_dict(self) -> dict[str, Any]:
        ends = {"lower": self.lower, "upper": self.upper, "rounded": self.rounded(), "width": self.cells()[2]}
        return dict(jsonable({"name": self.name, **ends, "met": self.met, "notes": self.notes, **self.estimated()}))

    def estimated(self) -> dict[str, Estimate]:
        """The entry of the estimate in an export, if there is one."""
        return {} if self.estimate is None else {"estimate": self.estimate}


def interval_table(title: str, column: str, intervals: Mapping[Name, Interval], notes: Sequence[str]) -> Table:
    """A row for each interval, with its estimate if they all have one."""
    columns = (column, "lower", "upper", "width")
    rows = [(name, *interval.cells()) for name, interval in intervals.items()]
    estimates = [interval.estimate for interval in intervals.values() if interval.estimate is not None]
    if len(estimates) < len(rows):
        return Table(title, columns, rows, notes)
    both = [(*row, *estimate.rounded()) for row, estimate in zip(rows, estimates, strict=True)]
    unproven = "The last three columns are simulated, and not proven."
    return Table(title, (*columns, "estimate", "from", "to"), both, [*notes, unproven, *estimates[0].notes])


def rounded_up(bound: Fraction | None) -> decimal.Decimal | None:
    """An upper bound of at least 0, if there is one, in three digits for a table."""
    return None if bound is None else decimal.Decimal(Interval(Fraction(0), bound).rounded()[1])


def _magnitude(value: Fraction) -> int:
    return _decimal(value, 1, decimal.ROUND_FLOOR).adjusted()


def _decimal(value: Fraction, digits: int, rounding: str) -> decimal.Decimal:
    context = decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX)
    return context.divide(decimal.Decimal(value.numerator), decimal.Decimal(value.denominator))
