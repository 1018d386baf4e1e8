"""The recursive order of a dense elimination, which spends nearly all its time in large matrix products.

A table has one row for each state and one column more, the exits. Eliminating its first `count` states leaves, in
their rows and columns, the factors that `plain` describes, and in the rest the rates between the other states.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

Advance = Callable[[float], None]

LEAF = 16
"""This many states are eliminated one by one."""


def work(size: int, count: int) -> int:
    """The multiplications that eliminate `count` of `size` states."""
    return (size**3 - (size - count) ** 3) // 3


class BlockedTable(ABC):
    """A table in some number system."""

    size: int

    @abstractmethod
    def leaf(self, start: int, stop: int) -> None:
        """Eliminate these states from each other's rows."""

    @abstractmethod
    def absorb(self, rows: slice, start: int, stop: int) -> None:
        """Send what these rows pass to the eliminated states `start` to `stop` on to the later ones."""

    def eliminate(self, count: int, advance: Advance) -> None:
        self._make_pivots(0, count, advance)
        self._absorb_in_steps(self.size, 0, count, advance)

    def _make_pivots(self, start: int, stop: int, advance: Advance) -> None:
        if stop - start <= LEAF:
            self.leaf(start, stop)
            return
        middle = start + LEAF * -(-(stop - start) // (2 * LEAF))
        self._make_pivots(start, middle, advance)
        self._absorb_in_steps(stop, start, middle, advance)
        self._make_pivots(middle, stop, advance)

    def _absorb_in_steps(self, end: int, start: int, stop: int, advance: Advance) -> None:
        """A call of BLAS cannot be interrupted, so none is given more than a fraction of a second of work."""
        row_work = (stop - start) * (2 * self.size - start - stop) // 2 + 1
        step = max(128, 2**34 // row_work)
        for top in range(stop, end, step):
            bottom = min(top + step, end)
            self.absorb(slice(top, bottom), start, stop)
            advance((bottom - top) * row_work)
