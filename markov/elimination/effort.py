"""The one limit on work.

Work is counted in *seconds* of one core, from estimates that stand beside each algorithm and are made before a piece
starts. No clock is read, so a refusal is quick, and the same on every machine.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from markov.domains import RATIONALS, Domain
from trees.common.errors import TooLargeError
from trees.common.wording.sentences import Remedy, joined, say

EXACT_SECONDS = 120.0
"""The work on rationals that one call may plan, unless `time_limit` says otherwise."""

MOST_SECONDS = 300.0
"""The work of any other kind that one call may plan."""

UNFORESEEN_SECONDS = 15.0
"""The work that is risked on a search with no end in sight."""

SPARE_SECONDS = 3.0
"""The work that is spent on more digits where fewer would do."""

FLOAT_ADVICE = say(
    "Use floats, which are accurate in every entry: {}.",
    Remedy("chain.to_float()", "floats"),
)

_LIMIT = ContextVar("limit on exact work", default=EXACT_SECONDS)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside, work on rationals is refused if it is expected to last longer than this.

    Args:
        seconds: The limit, in place of two minutes. `math.inf` lifts it.

    >>> with time_limit(600):
    ...     most_seconds()
    600
    """
    token = _LIMIT.set(seconds)
    try:
        yield
    finally:
        _LIMIT.reset(token)


def most_seconds(domain: Domain = RATIONALS) -> float:
    """The limit that is in force for work in `domain`."""
    return _LIMIT.get() if domain is RATIONALS else MOST_SECONDS


def duration(seconds: float) -> str:
    """A rough time in words."""
    if seconds < 120:
        return f"{seconds:.3g} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


class OverBudgetError(TooLargeError):
    """A piece of work does not fit its budget."""


class Budget:
    """`seconds` of work for the job `what`. A refusal ends with `advice`.

    >>> budget = Budget("counting the stars", 10, "Count fewer.")
    >>> budget.spend(8)
    >>> budget.affords(3), budget.part(1).left
    (False, 1)
    """

    def __init__(self, what: str, seconds: float = MOST_SECONDS, advice: str = "") -> None:
        self.what, self.limit, self.advice = what, seconds, advice
        self.spent: float = 0
        self._whole: Budget | None = None

    @property
    def left(self) -> float:
        """The work that may still be done."""
        own = self.limit - self.spent
        return own if self._whole is None else min(own, self._whole.left)

    def affords(self, seconds: float) -> bool:
        """Whether so much work is left."""
        return seconds <= self.left

    def require(self, seconds: float, advice: str = "") -> None:
        """Refuse the job unless so much work is left."""
        if not self.affords(seconds):
            raise OverBudgetError(joined([self._refusal(), advice or self.advice]))

    def spend(self, seconds: float, advice: str = "") -> None:
        """Ask for a piece of work before doing it."""
        self.require(seconds, advice)
        if self._whole is not None:
            self._whole.spend(seconds)
        self.spent += seconds

    def part(self, seconds: float) -> Budget:
        """A budget of at most `seconds` for one of several methods. What it spends is spent here too."""
        part = Budget(self.what, seconds, self.advice)
        part._whole = self
        return part

    def _refusal(self) -> str:
        return f"{self.what} would take more work than the limit of about {duration(self.limit)}."


class SearchBudget(Budget):
    """For a search among the powers of a matrix, whose length shows only as it runs.

    It may spend what it has foreseen, and beyond that `UNFORESEEN_SECONDS` or a dozen products.
    """

    def __init__(self, what: str, product_seconds: float) -> None:
        super().__init__(what, min(max(UNFORESEEN_SECONDS, 12 * product_seconds), MOST_SECONDS))

    def foresee(self, least: float, most: float, advice: str = "") -> None:
        """Allow `most` if the forecast fits the limit. If not, refuse at once, unless `least` is little to risk."""
        if self.limit + max(least, most) <= MOST_SECONDS:
            self.limit += most
        else:
            self.require(least, advice)

    def _refusal(self) -> str:
        return f"{self.what} would take more work than its limit."


def require_practical(seconds: float, size: int) -> None:
    """Refuse an exact solve of `size` states that is expected to take too long."""
    if seconds > most_seconds():
        raise impractical(size, seconds)


def impractical(size: int, seconds: float) -> OverBudgetError:
    """The refusal of an exact solve."""
    refusal = (
        f"an exact solve of {size:,} states with these digits is impractical: it may take {duration(seconds)} or "
        f"more, and the limit is {duration(most_seconds())}."
    )
    return OverBudgetError(joined([refusal, FLOAT_ADVICE]))
