"""Bounds on freezing for unrestricted models, from the push that selection gives to each position.

For a solution s let y_i = 1 - p(s_i; i), and let v_i be the same in the elite. Suppose that at every density of the
box y <= b, E exp(theta_i v_i) <= exp(theta_i y_i). Then exp(c_i y_i) is a supermartingale there for c = theta/rho. So

    P(the samples do not freeze on s) <= sum_i (exp(c_i y_i) - 1)/(exp(c_i b_i) - 1),

since that sum, a *barrier*, is at least 1 outside the box and at every other solution.

The inequality is proven by Bernstein coefficients. Given the *tallies*, how often each symbol was drawn at each
position, the law of v_i does not depend on the density. The worst tallies of the other positions leave a polynomial in
y_i alone.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpz_mpoly_ctx

from markov.ce.certified.basis import along
from markov.ce.model.definition import Model
from markov.ce.model.rings import OBJECTS
from markov.ce.model.rules import SubsetRule
from markov.ce.model.schedules import rational_rate
from markov.combinatorics import multiset_count
from markov.domains.balls import probability_ball
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.containers.arrays import Floats, Indices, Objects, objects

Box: TypeAlias = tuple[float, ...]

MOST_ENTRIES = 3 * 10**7
"""How many floats the laws of all positions, given the tallies, may hold."""
MOST_TALLIES = 2_000
"""How many tallies one position may have."""

_MOST_BITS = 900
"""Counts of samples must fit a float."""
_SIDES = (1.0, 0.75, 0.625, 0.5, 0.375, 0.25, 0.125)
_THETAS = 2.0 ** np.arange(-6, 8, 1 / 16)
_MOST_STEEPNESS = 600.0
"""A smaller c serves too, by Jensen's inequality, and with this one no exponential overflows."""
_SAFETY = 2.0**-20
"""Far more than the relative rounding of a tail or a barrier. `_TINY` is far more than their underflow."""
_TINY = 1e-200


class Barrier(NamedTuple):
    """`others[i]` picks the entries of a flat density that sum to y_i."""

    solution: int
    others: Floats
    steepness: Floats
    box: Floats

    def at(self, densities: Floats) -> Floats:
        """Its value, rounded up, for each column."""
        terms = np.expm1(self.steepness[:, None] * (self.others @ densities))
        return np.asarray((1 / np.expm1(self.steepness * self.box)) @ terms * (1 + _SAFETY) + _TINY)


def applies(ce: Model) -> bool:
    """Whether the positions are drawn independently, and the rule has a law for each."""
    return ce.space.unrestricted and not ce.shared and isinstance(ce.rule, SubsetRule)


class Selection:
    """Looks for barriers around each solution that no change of one symbol improves or equals."""

    def __init__(self, ce: Model, budget: Budget) -> None:
        self._ce, self._budget = ce, budget
        self._laws = _Laws(ce, budget)
        self._peaks = _peaks(ce)
        self._start = np.array(ce.start, dtype=float).reshape(-1, 1)
        self._rate = float(rational_rate(ce.schedule.constant))
        self._thetas: dict[tuple[int, int, Box], float] = {}
        self._best: dict[tuple[int, float], Barrier] = {}

    @property
    def barriers(self) -> list[Barrier]:
        """The best that were found, for the start and for densities nearer to each solution."""
        return list({(each.solution, *each.box): each for each in self._best.values()}.values())

    def rounds(self) -> Iterator[list[Fraction]]:
        """Ever better lower bounds on each freezing probability."""
        length = self._ce.length
        for side, s in itertools.product(_SIDES, self._peaks):
            if self._consider(s, (side,) * length):
                yield self._lowers()
        for key in sorted(self._best, key=lambda key: -key[1]):
            for i, side in itertools.product([*range(length)] * 2, _SIDES):
                box = self._best[key].box.tolist()
                if self._consider(key[0], (*box[:i], side, *box[i + 1 :])):
                    yield self._lowers()

    def _lowers(self) -> list[Fraction]:
        lowers = [Fraction(0)] * len(self._ce.solutions)
        for barrier in self.barriers:
            lowers[barrier.solution] = max(lowers[barrier.solution], 1 - Fraction(barrier.at(self._start)[0]))
        return lowers

    def _consider(self, s: int, box: Box) -> bool:
        """Keep the barrier of this box, if it has one, for each density at which it is the lowest so far."""
        word, thetas = self._ce.space.words[s], []
        for i in range(len(word)):
            key = s, i, box[:i] + box[i + 1 :]
            if key not in self._thetas:
                self._thetas[key] = greatest_theta(*self._laws.worst_tails(word, i, box))
            if not self._thetas[key]:
                return False
            thetas.append(self._thetas[key])
        vertex = np.eye(len(self._ce.alphabet))[list(word)]
        others = (np.eye(len(word))[:, :, None] * (1 - vertex)).reshape(len(word), -1)
        steepness = np.minimum(np.array(thetas) * (1 - _SAFETY) / max(self._rate, _TINY), _MOST_STEEPNESS)
        barrier, kept = Barrier(s, others, steepness, np.array(box)), False
        for distance in 1, 1 / 2, 1 / 8:
            point, best = distance * self._start, self._best.get((s, distance))
            if best is None or barrier.at(point)[0] < best.at(point)[0]:
                self._best[s, distance], kept = barrier, True
        return kept


def _peaks(ce: Model) -> list[int]:
    """The strict local optima, best first. Unrestricted words stand in the order of their digits."""
    ranks = ce.space.ranks
    cube = ranks.reshape((len(ce.alphabet),) * ce.length)
    strict = [cube < np.sort(cube, axis).take([1], axis) for axis in range(ce.length)]
    return sorted(np.flatnonzero(np.all(strict, axis=0)).tolist(), key=lambda s: ranks[s])


class _Laws:
    """For each position, the law of its row of w(X) given the tallies: an axis for each position's, one for the row."""

    def __init__(self, ce: Model, budget: Budget) -> None:
        size, samples = len(ce.alphabet), ce.samples
        count = multiset_count(size, samples)
        if (
            count > MOST_TALLIES
            or samples * ce.length * math.log2(size) > _MOST_BITS
            or count**ce.length > MOST_ENTRIES
        ):
            raise OverBudgetError("a sample has too many tallies")
        self._ce, self._budget = ce, budget
        multisets = itertools.combinations_with_replacement(range(size), samples)
        self._tallies: Indices = np.array([np.bincount(each, minlength=size) for each in multisets])
        self._thinnings: dict[tuple[int, float], Floats] = {}
        self._laws: dict[int, tuple[Objects, Floats]] = {}

    def _law(self, position: int) -> tuple[Objects, Floats]:
        """The rows, and their chances. With a variable for each entry of the density, a step's law counts samples."""
        ce, tallies = self._ce, self._tallies
        assert isinstance(ce.rule, SubsetRule)
        size, cells = len(ce.alphabet), len(tallies) ** ce.length
        rows = multiset_count(len(ce.solutions) if ce.weighted else size, ce.elite)
        if cells * rows * ce.length > MOST_ENTRIES:
            raise OverBudgetError("a sample has too many tallies")
        work = cells * rows * (1.2e-6 + 1e-8 * len(ce.solutions)) + 1e-5 * len(ce.solutions) * ce.samples * ce.elite
        if work * (ce.length - len(self._laws)) > self._budget.left:
            raise OverBudgetError("the effort does not cover the tallies")
        self._budget.spend(work)
        # One variable stands for all: its exponent has the tallies of the symbols after the first as its digits.
        digits = [0, *((ce.samples + 1) ** a for a in range(size - 1))]
        base = (ce.samples + 1) ** (size - 1)
        if base**ce.length >= 2**62:
            raise OverBudgetError("a sample has too many tallies")
        ring = fmpz_mpoly_ctx.get(("x", 1))
        marks = [sum(digits[a] * base**i for i, a in enumerate(reversed(word))) for word in ce.space.words]
        step = ce.rule.law_at(position, ce.space, size, ce.samples)
        counts = step.probabilities(OBJECTS.wrap(objects([ring.gen(0) ** mark for mark in marks]))).export()
        codes = tallies @ np.array(digits)
        order, chances = np.argsort(codes), np.zeros((len(tallies),) * ce.length + (len(counts),))
        for outcome, polynomial in enumerate(counts):
            exponents = np.array([int(exponent) for (exponent,) in polynomial.monoms()], dtype=np.int64)
            places = [
                order[np.searchsorted(codes[order], code)] for code in np.unravel_index(exponents, (base,) * ce.length)
            ]
            chances[..., outcome][tuple(places)] = [float(int(count)) for count in polynomial.coeffs()]
        return np.array([row for (row,) in step.outcomes], dtype=object), chances / chances.sum(-1, keepdims=True)

    def worst_tails(self, word: Sequence[int], position: int, box: Box) -> tuple[list[Fraction], Floats]:
        """The positive values of v, and for k = 0..N a bound on P(v >= each) if k draws differ from `word` there."""
        if position not in self._laws:
            self._laws[position] = self._law(position)
        (rows, chances), symbol = self._laws[position], word[position]
        narrowed = [axis for axis, side in enumerate(box) if side < 1 and axis != position]
        self._budget.spend(1e-3 + chances.size * (1e-8 + len(narrowed) * (5e-9 + 1e-10 * len(self._tallies))))
        shares = 1 - rows[:, symbol]
        values = sorted(set(shares) - {0})
        tails = chances @ np.array([shares >= value for value in values], dtype=float).T
        for axis in narrowed:
            tails = along(self._thinning(word[axis], box[axis]), tails, axis)
        by_tally = tails.max(axis=tuple(axis for axis in range(len(word)) if axis != position))
        worst = np.zeros((self._ce.samples + 1, len(values)))
        np.maximum.at(worst, self._ce.samples - self._tallies[:, symbol], by_tally)
        worst[1:] = np.minimum(worst[1:] * (1 + _SAFETY) + _TINY, 1)
        return values, worst

    def _thinning(self, symbol: int, side: float) -> Floats:
        """From tallies to tallies, if each draw of another symbol stays with the chance `side` or turns to `symbol`."""
        if (symbol, side) not in self._thinnings:
            self._budget.spend(2e-8 * self._tallies.size * len(self._tallies))
            stays = np.eye(self._ce.samples + 1)
            for n in range(1, len(stays)):
                stays[n] = (1 - side) * stays[n - 1] + side * np.roll(stays[n - 1], 1)
            others = np.delete(self._tallies, symbol, axis=1).T
            self._thinnings[symbol, side] = np.prod([stays[np.ix_(n, n)] for n in others], axis=0)
        return self._thinnings[symbol, side]


def greatest_theta(values: Sequence[Fraction], tails: Floats) -> float:
    """A large theta with E exp(theta v) <= exp(theta y) for all y, where k is binomial; 0 if none was proven.

    The left side is a polynomial P with the Bernstein coefficients E[exp(theta v) | k], and both sides agree at y = 0
    and y = 1. If the coefficients of theta P - P' are first positive and then negative, it has one root, by Descartes'
    rule. Then theta y - log P rises and falls once, and is never negative.
    """
    rises = np.diff(np.exp(np.outer([0, *map(float, values)], _THETAS)), axis=0)
    slopes = _slopes(1 + tails @ rises, _THETAS)
    margin = 1e-9 * _THETAS * (1 + tails @ rises)
    fine = (slopes[0] > 0) & (np.diff(np.sign(slopes), axis=0) <= 0).all(0) & (np.abs(slopes) > margin).all(0)
    if not fine.any():
        return 0.0
    theta = float(_THETAS[fine][-1])
    exact = np.diff(objects([(theta * probability_ball(value)).exp() for value in (0, *values)]))
    balls = _slopes((1 + tails.astype(object) @ exact)[:, None], theta)[:, 0]
    positive = list(itertools.takewhile(lambda slope: slope > 0, balls))
    return theta if all(slope < 0 for slope in balls[len(positive) :]) else 0.0


def _slopes(means: Floats | Objects, theta: Floats | float) -> Floats | Objects:
    """The Bernstein coefficients of theta P - P' from those of P, in columns."""
    steps = np.diff(means, axis=0)
    counts = np.arange(1, len(means))[:, None]
    slopes = means * theta
    slopes[1:] -= counts * steps
    slopes[:-1] -= counts[::-1] * steps
    return slopes
