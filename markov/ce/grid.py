"""The algorithm with every density rounded to a grid, at random and so that its mean is kept.

Rounding adds no drift and a variance of order 1/grid^2, so that is the order of the error. (Rounding to the nearest
point would stick at a false floor.) A grid also absorbs falsely at its boundary, so it cannot decide an almost-sure
claim, and constraints can give it dead ends.

The error of a limiting probability is its distance from the proven interval. Any other error is estimated by comparing
grids, which proves nothing.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np

from markov.ce.certified import Interval
from markov.ce.certified.limits import freezing_within, reach_within
from markov.ce.estimates import Estimate, FreezeEstimates
from markov.ce.exact.chains import MEAN, DensityChain
from markov.ce.exact.explored import MOST_MOVES, MOST_STATES, Explored
from markov.ce.exact.explorer import RowRounding
from markov.ce.exact.symmetry import Blocks
from markov.ce.model.definition import Model, most_outcomes
from markov.ce.model.schedules import rational_rate
from markov.ce.model.step import Row
from markov.ce.results import ALL_OPTIMAL, REACH, RUNTIME, MeanDensity, dead_end_note
from markov.combinatorics import multiset_count
from markov.domains import WIDE, Wide
from markov.problems.rationals import logarithm
from trees.common.containers.arrays import Floats
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.wording.sentences import Remedy, Text, say
from trees.common.wording.text import quote
from trees.common.wording.values import Value
from trees.numbers.scalars import as_integer

_MOST_STEPS_COMPARED = 1000
_WORK_OF_A_PROOF = 3.0
_COARSER = say("Use a coarser {}.", Remedy("grid", "grid"))


def round_row(row: Row, steps: int, margin: Fraction) -> list[tuple[Row, Fraction]]:
    """The neighbours of `row` among the rows that share the mass above the margin in `steps` equal parts.

    All partial sums are rounded down after adding one uniform number, which keeps the mean and the total.

    >>> [(str(row[0]), str(p)) for row, p in round_row((Fraction(1, 3), Fraction(2, 3)), 4, Fraction(0))]
    [('1/4', '2/3'), ('1/2', '1/3')]
    """
    step = (1 - len(row) * margin) / steps
    sums = [Fraction(0), *accumulate((p - margin) / step for p in row)]
    cuts = sorted({-partial_sum % 1 for partial_sum in sums})
    ways = []
    for low, high in pairwise([*cuts, Fraction(1)]):
        floors = [math.floor(partial_sum + low) for partial_sum in sums]
        ways.append((tuple(margin + (right - left) * step for left, right in pairwise(floors)), high - low))
    return ways


def least_grid(ce: Model) -> int:
    """Coarser grids drown a step of the density, or its start, in rounding. They can agree well and all be wrong."""
    four_steps = 4 / (1 - len(ce.alphabet) * ce.margin)
    return math.ceil(max(four_steps, 1 / rational_rate(ce.schedule.constant), 1 / (2 * min(map(min, ce.start)))))


class GridChain(DensityChain):
    """A sparse float `Chain` on densities in steps of 1/`grid`. The start is a state too, on the grid or not.

    The steps are a little finer if the margin is not a multiple of 1/`grid`.
    """

    def __init__(self, ce: Model, grid: int) -> None:
        super().__init__(ce, WIDE, _rounding(ce, grid))
        self.grid, self._least = grid, least_grid(ce)

    def _build(self, blocks: Blocks, missing: bool, solved: bool) -> Explored:
        _require_small(self._ce, self.grid, blocks)
        return super()._build(blocks, missing, solved)

    def estimate(self, quantity: Callable[[DensityChain], Value], name: str = "value") -> Estimate:
        """Any number that is computed from a grid chain, with its estimated error.

        Args:
            quantity: The function of a chain that gives it. It is called for coarser grids too.
            name: What the number is.
        """
        found, error = self._compare(quantity)
        value = float(found)
        return Estimate(value, value - error, value + error, name, self._labels())

    def reach_probability(self) -> Estimate:
        """P(tau < inf), with a proven bound on its error."""
        found, proven = self.hitting_time(), reach_within(self._ce, self._proof_width, _WORK_OF_A_PROOF, digits=False)
        return _beside(found.probability, proven, REACH, self._proof_notes(found.dead_end))

    def freeze_probabilities(self) -> FreezeEstimates:
        """For each solution, the probability that the samples freeze on it, with a proven bound on its error."""
        found, proven = self.freezing(), freezing_within(self._ce, self._proof_width, _WORK_OF_A_PROOF)
        notes, dead = self._proof_notes(found.dead_end), float(found.dead_end)
        estimates = {
            s: _beside(value, proven[s], say("P(freeze on {})", quote(s)), notes) for s, value in found.items()
        }
        most_dead = max(dead, float(1 - sum(each.lower for each in proven.values())) if proven.dead_end else 0)
        return FreezeEstimates(estimates, Estimate(dead, 0.0, most_dead, "P(dead end)", notes), notes)

    def runtime(self) -> Estimate:
        """E[tau] in steps of N samples, which is finite only with a margin."""
        if self._ce.problem.is_flat():
            return Estimate(0.0, 0.0, 0.0, RUNTIME, [ALL_OPTIMAL])
        if not self._ce.margin:
            return Estimate(math.inf, math.inf, math.inf, RUNTIME, ["Without a margin the optimum may be missed."])
        estimate = self.estimate(lambda chain: chain.hitting_time().mean, RUNTIME)
        return replace(estimate, lower=max(estimate.lower, 0.0))

    def mean_density(self) -> MeanDensity:
        error = self._compare(lambda chain: Wide.of(chain.stationary_mean[0]).to_floats())[1]
        mean, rounding = self.stationary_mean
        notes = [*self._labels(), say("The estimated error of an entry is {:.2g}.", error), *rounding]
        return MeanDensity(self._ce.alphabet, mean, WIDE.zeros(1), MEAN, notes, error)

    @cached_property
    def error(self) -> float:
        """The estimated error of the density's first two moments, at any time until the start is long forgotten."""
        steps = min(math.ceil(20 / rational_rate(self._ce.schedule.constant)), _MOST_STEPS_COMPARED)
        return self._compare(lambda chain: chain.moments(steps))[1]

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return [*self._labels(), say("The estimated error of the density's moments is {:.2g}.", self.error)]

    @property
    def _proof_width(self) -> Fraction:
        """Narrow beside the grid's own error."""
        return Fraction(1, 10 * self.grid**2)

    def _proof_notes(self, dead: Value) -> tuple[str, ...]:
        return self._label("The range holds a proven interval."), *dead_end_note(dead, " on the grid")

    def _label(self, errors: str) -> Text:
        return say("Approximate: densities are rounded to a grid of {}. {}", self.grid, errors)

    def _labels(self) -> Sequence[str]:
        label = self._label("Errors are estimated, not proven.")
        warning = say("With this rate and start, a grid below {} is too coarse to estimate its error.", self._least)
        return [label] if self.grid >= self._least else [label, warning]

    @cached_property
    def _others(self) -> list[DensityChain]:
        grids = (self.grid // 2, self.grid // 4, 3 * self.grid // 4) if self.grid >= self._least else ()
        return [DensityChain(self._ce, WIDE, _rounding(self._ce, grid)) for grid in grids]

    def _compare(self, quantity: Callable[[DensityChain], Value | Floats]) -> tuple[Floats, float]:
        """The value, and the error of its entries. It is inf if the grid is too coarse to tell."""
        values = [np.asarray(quantity(chain), dtype=float) for chain in (self, *self._others)]
        if not np.isfinite(values).all():
            raise AccuracyError("the value is infinite or beyond the range of floats, so grids cannot be compared")
        if self.grid < self._least:
            return values[0], math.inf
        fine, half, quarter, offset = values
        near, far, aside = (float(abs(gap).max()) for gap in (fine - half, half - quarter, fine - offset))
        # Three times the differences to come, if they go on falling as from `far` to `near`.
        falling = 3 * near**2 / (far - near) if far > 2 * near else 4 * max(near, far)
        # They need not fall before the grid resolves the smallest probabilities. Each doubling until then may add one.
        level = 2 * max(near, far, aside) * self._doublings_to_resolve()
        # `far`, and a grid whose points lie elsewhere, expose grids that agree by chance.
        return fine, max(falling, level, far / 2, 4 * aside) + 1e-13 * float(abs(fine).max())

    def _doublings_to_resolve(self) -> float:
        """How often the grid must double for four steps to fit into the margin, or else into 1/N of the start."""
        smallest = self._ce.margin or min(map(min, self._ce.start)) / self._ce.samples
        return max(0.0, logarithm(4 / (self.grid * smallest)) / math.log(2))


def discretize(ce: Model, grid: int) -> GridChain:
    """The chain of a model with a constant rate. A grid that is too large is refused here, not at its first use."""
    if ce.schedule.constant is None:
        raise InputError(f"a grid needs a constant smoothing rate, not {ce.schedule}")
    chain = GridChain(ce, as_integer(grid, "the grid", 1))
    chain.build()
    return chain


def _beside(found: Value, proven: Interval, name: str, notes: Sequence[str]) -> Estimate:
    """A grid's probability, with an error that reaches past the far end of the proven interval."""
    value = float(found)
    error = float(max(Fraction(value) - proven.lower, proven.upper - Fraction(value)))
    if error:  # Room for the rounding of floats.
        error = 1.01 * error + 2 * math.ulp(value)
    return Estimate(value, max(value - error, 0.0), min(value + error, 1.0), name, notes)


def _steps(ce: Model, grid: int) -> int:
    return math.ceil(grid * (1 - len(ce.alphabet) * ce.margin))


def _rounding(ce: Model, grid: int) -> RowRounding:
    return partial(round_row, steps=_steps(ce, grid), margin=ce.margin)


def _require_small(ce: Model, grid: int, blocks: Blocks) -> None:
    size, steps = len(ce.alphabet), _steps(ce, grid)
    # Only part of a grid is reachable, and the search counts that. A grid far past the limit is not even tried.
    choices = [len(set(symbols)) for symbols in zip(*ce.space.words, strict=True)][: 1 if ce.shared else None]
    points, rho = blocks.count([multiset_count(k, steps) for k in choices]), rational_rate(ce.schedule.constant)
    # Where the updates of a whole row overlap, every point is reached. Half the rows or more then split in rounding.
    filled = ce.unrestricted and ce.rule.plain and (1 - rho) * ce.elite >= (size - 1) * rho
    if filled and points * most_outcomes(ce) * 7**ce.length > MOST_MOVES * 5**ce.length:
        raise TooLargeError(say("a grid of {} has more than {:,} moves. {}", grid, MOST_MOVES, _COARSER))
    if points > MOST_STATES * (1 if filled else 4) and rho != 1:
        raise TooLargeError(say("a grid of {} spans more than {:,} densities. {}", grid, MOST_STATES, _COARSER))
