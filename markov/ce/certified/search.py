"""P(tau < inf) and the freezing probabilities: the methods run in turn, and their intervals are intersected."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import TypeAlias

from markov.ce.certified import polynomial, reductions, selection
from markov.ce.certified.products import MOST_TERMS, Gates, Products
from markov.ce.certified.tree import Tree
from markov.ce.model.definition import Model, most_outcomes
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.balls import change_precision, current_precision, precision
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.machine.progress import progress

Bounds: TypeAlias = list[tuple[Fraction, Fraction]]

SMALL_DIGITS = Fraction(1, 1000)
"""Unless a width is asked for, a tiny P(tau = inf) is pursued to this relative width, with at most `SMALL_WORK`."""
SMALL_WORK = 3.0
NARROWEST = Fraction(1, 10**250)
"""Floats steer both the tree and the certificates, so they cannot aim much lower."""

_COARSE = Fraction(1, 10**4)
_CERTIFICATE, _BARRIERS = "a polynomial certificate", "exponential barriers"
_ALWAYS_ALLOWED = 0.02
_WORK_OF_A_TERM = 1e-5
_WORK_OF_A_PRODUCT = 3e-7


class _Effort(Budget):
    """`work` in estimated seconds, which the machine's load does not change; or so many `seconds` by the clock.

    The running method may go on until its `share` of that is gone, and none past the `limit`.
    """

    def __init__(self, work: float, seconds: float | None, advance: Callable[[float], None]) -> None:
        super().__init__("the proof", math.inf)
        self._work, self._seconds, self._advance = work, seconds, advance
        self._started, self._shown, self.share = time.monotonic(), 0.0, 1.0

    def _used(self) -> float:
        return self.spent / self._work if self._seconds is None else (time.monotonic() - self._started) / self._seconds

    @property
    def left(self) -> float:
        used, whole = self._used(), self._work
        if self._seconds is not None:  # At the pace seen so far.
            whole = self.spent / used if self.spent > _ALWAYS_ALLOWED else self._seconds
        return min((self.share - used) * whole, super().left)

    def affords(self, seconds: float) -> bool:
        """Such work is lost unless it is finished, so it needs room to spare, and more under a clock."""
        return seconds < self.left * (0.9 if self._seconds is None else 0.5)

    def spend(self, seconds: float, advice: str = "") -> None:
        if seconds > self.left:
            raise OverBudgetError("the effort allowed ran out")
        self.spent += seconds
        used = self._used()
        self._advance(used - self._shown)
        self._shown = used


class Search:
    """The narrowest `bounds` found on P(tau = inf) if `missing`, and else on the freezing probability of each solution.

    It stops at `width`, or when the `work` or the `seconds` are used up. With `digits` it also wants `SMALL_DIGITS`.
    """

    def __init__(
        self, ce: Model, missing: bool, width: Fraction, digits: bool, work: float, seconds: float | None
    ) -> None:
        self._ce, self._missing, self._width, self._digits = ce, missing, width, digits and missing
        self._work = work
        self.methods: list[str] = []
        """Those that narrowed the bounds."""
        self.obstacle = ""
        """Why more effort would not help, if that is known."""
        self._selection: selection.Selection | None = None
        with progress("Proving bounds", 1.0) as advance, precision(_bits_for(width)):
            self._effort = _Effort(work, seconds, advance)
            self.bounds: Bounds = [(Fraction(0), Fraction(1))] * (1 if missing else len(ce.solutions))
            pushed = not missing and selection.applies(ce)
            if not missing and reductions.is_neutral(ce):
                self._run(partial(reductions.neutral, ce), "the martingale of a density without selection", 1.0)
            self._run(self._products, "infinite products", 1.0)
            if not missing and reductions.is_one_letter(ce):
                self._run(partial(reductions.by_levels, ce, self._effort, self._aim), _CERTIFICATE, 0.85)
            if pushed:  # A certificate that can meet a fine width needs the effort more.
                self._run(self._barriers, _BARRIERS, 0.02 if polynomial.applies(ce) and width < _COARSE else 0.6)
            if polynomial.applies(ce):
                self._run(self._tree, "the tree of densities", 0.02)
                self._run(self._polynomials, _CERTIFICATE, 0.85)
                if pushed:
                    self._run(self._barriers, _BARRIERS, 0.95)
            self._run(self._tree, "the tree of densities", 1.0)

    @property
    def width(self) -> Fraction:
        """That of the widest interval."""
        return max(upper - lower for lower, upper in self.bounds)

    def _wanted(self) -> Fraction:
        return max(min(self._width, self.bounds[0][1] * SMALL_DIGITS), NARROWEST) if self._digits else self._width

    def _run(self, method: Callable[[], Iterator[Bounds]], name: str, share: float) -> None:
        self._effort.share = share
        if self.width <= self._wanted():
            return
        with suppress(OverBudgetError):
            for bounds in method():
                self._narrow(bounds, name)
                if self.width <= self._wanted():
                    return

    def _narrow(self, bounds: Bounds, name: str) -> None:
        both = [(max(a, c), min(b, d)) for (a, b), (c, d) in zip(self.bounds, bounds, strict=True)]
        if any(lower > upper for lower, upper in both):
            raise AccuracyError(f"the bounds from {name} contradict earlier ones; please report this model")
        if both != self.bounds and name not in self.methods:
            self.methods.append(name)
        self.bounds = both
        if self.width <= self._width:
            self._effort.limit = min(SMALL_WORK, self._work)

    def _prepare_step(self) -> None:
        """Table the outcomes of a step, which cannot be interrupted, only if the effort covers it."""
        ce, count = self._ce, len(self._ce.solutions)
        work, entries = 0.0, len(ce.start) * len(ce.alphabet)
        self.obstacle = "One step has too many outcomes to follow with this effort."
        for size in range(ce.elite + 1):
            work += _WORK_OF_A_PRODUCT * most_outcomes(ce, size) * (count if size < ce.elite else 10 * entries)
            if work > self._effort.left:
                raise OverBudgetError(self.obstacle)
        self._effort.spend(work)
        try:
            ce.step_law(self._missing)
        except TooLargeError:
            self.obstacle = "One step has too many outcomes to follow."
            raise OverBudgetError(self.obstacle) from None
        self.obstacle = ""

    @cached_property
    def _gates(self) -> Gates:
        ce = self._ce
        choices = len(ce.space.weights) * len(ce.alphabet)
        work = choices * (1e-6 if ce.space.unrestricted else 1e-5) + len(ce.solutions) * (2e-5 + 1e-6 * ce.length)
        if work > _ALWAYS_ALLOWED:
            self._effort.spend(work)
        return Gates(ce)

    def _products(self) -> Iterator[Bounds]:
        gates, work = self._gates, max(self._effort.left / 4, _ALWAYS_ALLOWED)
        products = Products(self._ce, gates, int(min(work / _WORK_OF_A_TERM, MOST_TERMS * current_precision() / 128)))
        if self._missing:
            yield [(products.at_least(gates.missing), products.missing_at_most())]
        else:
            yield _from_staying([products.at_least([path]) for path in gates.paths])

    def _barriers(self) -> Iterator[Bounds]:
        if self._selection is None:
            self._selection = selection.Selection(self._ce, self._effort)
        yield from map(_from_staying, self._selection.rounds())

    def _tree(self) -> Iterator[Bounds]:
        self._prepare_step()
        barriers = () if self._selection is None else self._selection.barriers
        for sums in Tree(self._ce, self._gates, self._missing, self._effort, barriers).rounds():
            yield [(sums[0][0], sums[1][1])] if self._missing else _from_staying([lower for lower, _ in sums])

    def _polynomials(self) -> Iterator[Bounds]:
        self._prepare_step()
        yield from polynomial.certificates(self._ce, self._gates, self._missing, self._effort, self._aim)

    def _aim(self) -> Fraction:
        """The width that is wanted now, with the precision raised to suit it."""
        change_precision(_bits_for(max(self._wanted(), self.width / 10**15)))
        return self._wanted()


def _bits_for(width: Fraction) -> int:
    """A precision at which rounding takes no noticeable part of `width`."""
    return max(128, width.denominator.bit_length() - width.numerator.bit_length() + 64)


def _from_staying(lowers: Sequence[Fraction]) -> Bounds:
    """The samples freeze on one solution at most, so each can gain only the mass that none has claimed."""
    unclaimed = 1 - sum(lowers)
    return [(lower, lower + unclaimed) for lower in lowers]
