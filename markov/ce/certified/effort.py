"""How much a proof may cost.

*Work* is counted from the sizes of the arrays, in units of roughly a nanosecond. A limit on it gives the same answer on
an idle and on a loaded machine. Only a budget in seconds brings in the clock.
"""

import time
from collections.abc import Callable

SECOND = 1e9


class ExhaustedError(Exception):
    """The running method has used up its part of the effort."""


class Effort:
    """An allowance of `work`, or of `seconds` if those are given."""

    def __init__(self, work: float, seconds: float | None, advance: Callable[[float], None]) -> None:
        self._work, self._seconds, self._advance = work, seconds, advance
        self._started = time.monotonic()
        self._spent = self._shown = 0.0
        self._until = 1.0
        self._cap = float("inf")

    @property
    def spent(self) -> float:
        """The work so far."""
        return self._spent

    def allow(self, share: float) -> None:
        """Let the next method run until this share of the whole allowance is gone."""
        self._until = share

    def cap(self, work: float) -> None:
        """Stop for good once the work so far reaches `work`."""
        self._cap = work

    def _used(self) -> float:
        if self._seconds is None:
            return self._spent / self._work
        return (time.monotonic() - self._started) / self._seconds

    def left(self) -> float:
        """The work that the running method may still do; with a clock, at the pace seen so far."""
        used, whole = self._used(), self._work
        if self._seconds is not None:
            whole = self._spent / used if self._spent > SECOND / 50 else self._seconds * SECOND
        return min((self._until - used) * whole, self._cap - self._spent)

    def affords(self, work: float) -> bool:
        """Whether to begin `work` that is lost unless it is finished. A clock calls for the wider margin."""
        return work < self.left() * (0.9 if self._seconds is None else 0.5)

    def spend(self, work: float) -> None:
        """Ask for `work` before doing it."""
        if work > self.left():
            raise ExhaustedError
        self._spent += work
        used = self._used()
        self._advance(used - self._shown)
        self._shown = used
