"""The first time t at which a quantity d(t) of the law, which never rises, is at most a threshold.

The search doubles and halves t among the squares of the matrix. It knows d only as a ball, and so gives a bracket.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Protocol, TypeVar

from flint import arb

from markov.analysis.distance import TOLERANCE
from markov.analysis.evolution import Squares
from markov.domains import Wide, balls
from markov.elimination.effort import SearchBudget
from markov.elimination.products import product_seconds
from trees.common.balls import precision
from trees.common.machine.limits import require_memory
from trees.common.wording.sentences import Remedy, say
from trees.numbers.scalars import to_fmpq

T = TypeVar("T")

FLOAT_BITS = 64
SPARE_BITS = 40
"""Balls tell t from t + 1 with this many bits more than t has."""
EXACT_MARGIN = 1e-9
"""Floats decide for an exact chain only where they are far from any doubt."""


class Powers(Protocol[T]):
    """The squares of the matrix and the start laws, in numbers of so many `bits`."""

    squares: Squares[T]
    start: T
    bits: int

    def distance(self, laws: T, /) -> arb: ...


class Search:
    """The search for laws of the given `shape`. It charges `budget`, and tells `advance` of each product."""

    def __init__(
        self,
        threshold: Fraction,
        shape: tuple[int, ...],
        exact: bool,
        budget: SearchBudget,
        advance: Callable[[float], None],
    ) -> None:
        self._threshold, self._exact, self._budget, self._advance = to_fmpq(threshold), exact, budget, advance
        self._rows, self._size = shape
        self.advice = (
            say("{} finds the leading digits with less.", Remedy("chain.to_float()", "floats")) if exact else ""
        )

    def _product(self, rows: int, bits: int) -> float:
        floats = bits == FLOAT_BITS
        return product_seconds(rows, self._size) if floats else balls.product_seconds(rows, self._size, bits)

    def seconds(self, doublings: int, bits: int) -> float:
        """The work of one bracket."""
        uses = doublings + 2 * min(doublings, bits)
        return (doublings + 5) * self._product(self._size, bits) + uses * self._product(self._rows, bits)

    def foresee(self, fewest: int, most: int) -> None:
        """Plan a bracket in floats. An exact chain needs balls afterwards, if its time has many digits."""
        if self._exact and 2**fewest * EXACT_MARGIN > 1:
            self._budget.foresee(self.seconds(fewest, fewest + 2 * SPARE_BITS), 0, self.advice)
        require_memory(16 * self._size**2 * (most if fewest else 0), f"keeping {most} powers of the matrix")
        least = self.seconds(fewest, FLOAT_BITS) if fewest else 0
        self._budget.foresee(least, self.seconds(most, FLOAT_BITS))

    def bracket(self, level: Powers[T]) -> tuple[int, int | None]:
        """The time is at least the first, and at most the second if there is one."""
        with precision(level.bits):
            limit = arb(self._threshold)
            first, last, distance = self._passage(level, lambda distance: not distance > limit)
            if not distance <= limit:
                _, last, _ = self._passage(level, lambda distance: distance <= limit, first)
        return first, last

    def _passage(
        self, level: Powers[T], small: Callable[[arb], bool], near: int | None = None
    ) -> tuple[int, int | None, arb]:
        """By doubling and halving, times a <= b such that d is not `small` at a - 1, but is at b; and d(b)."""

        def later(laws: T, k: int, squared: bool = False) -> tuple[T, arb]:
            """The laws 2^k steps later, and their distance."""
            seconds = self._product(self._rows, level.bits)
            if squared:
                seconds += self._product(self._size, level.bits)
            self._budget.spend(seconds, self.advice)
            self._advance(1)
            laws = level.squares.multiply(laws, level.squares[k])
            return laws, level.distance(laws)

        found = level.distance(level.start)
        if small(found):
            return 0, 0, found
        top = 0 if near is None else near.bit_length()
        while not small(found := later(level.start, top, squared=True)[1]):
            if near is not None and top > near.bit_length():
                return near, None, found
            top += 1
        t, laws, finest = 0, level.start, max(top - level.bits, 0)
        for k in range(top - 1, finest - 1, -1):
            moved, distance = later(laws, k)
            if small(distance):
                found = distance
            else:
                t, laws = t + 2**k, moved
        return t + 1, t + 2**finest, found


def are_close(first: int, last: int) -> bool:
    """Whether a bracket fixes the leading digits."""
    return (last - first) * round(1 / TOLERANCE) <= first


def middle(first: int, last: int, span: arb | int = 1) -> tuple[Wide, float]:
    """The middle of a bracket in units of `span` steps, and its relative error."""
    return balls.to_wide([arb(first + last) * span / 2]), (last - first) / (2 * first)
