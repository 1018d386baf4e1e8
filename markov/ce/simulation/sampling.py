"""One simulated step of many independent runs at once.

Densities are held as logarithms, in an array of shape (runs, rows, symbols): a probability that has decayed for
thousands of steps is still not 0, so no false dead end arises.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from markov.ce.model.definition import Model
from markov.ce.model.rules import Draws
from markov.problems import LeadingOnes, Problem
from markov.problems.problem import MOST_LISTED
from trees.common.containers.arrays import Floats, Indices, Mask
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.wording.text import quote
from trees.numbers.scalars import Cost, public

_BATCH_ENTRIES = 2**20


@dataclass(frozen=True)
class Sample:
    """For each run: w(X), whether X holds an optimum, and whether a draw met a dead end."""

    frequencies: Floats
    hit: Mask
    dead: Mask


def require_least(problem: Problem) -> None:
    """Refuse a problem whose optimum a run could not recognise."""
    try:
        if problem.least is None:
            _ = problem.space
    except TooLargeError:
        raise TooLargeError(
            f"the solutions are too many to search for the least cost (over {MOST_LISTED:,}): give it as optimum="
        ) from None


def optimal_ranks(problem: Problem, costs: Sequence[Cost]) -> int:
    """How many of the rising `costs` are optimal."""
    if problem.least is None or problem.is_small():
        return int(problem.ties(costs[0], problem.space.least))
    count = sum(1 for _ in takewhile(problem.attains, costs))
    if not count and costs[0] < problem.least:
        given, found = quote(public(problem.least)), quote(public(costs[0]))
        raise InputError(f"the optimum is given as {given}, but a solution costs {found}")
    return count


class Sampler:
    """Draws the samples of `ce`."""

    def __init__(self, ce: Model, random: np.random.Generator) -> None:
        self._ce, self._problem, self._random = ce, ce.problem, random
        self._constrained = not ce.unrestricted if ce.problem.is_small() else ce.problem.constrained
        self._by_counts = type(ce.problem) is LeadingOnes and ce.rule.plain  # A subclass may score in another way.
        size = len(ce.alphabet)
        draws = 8 if self._by_counts else ce.samples
        self.work = draws * ce.length * (size + ce.length // 8 if self._constrained else size // 2 + 1) + ce.rule.work
        """About how many array entries one step of one run touches."""
        self.calls = ce.length if self._constrained or self._by_counts else 1
        """About how many rounds of array operations it takes."""
        require_memory(draws * (ce.length + size) * 40, f"a sample of {quote(ce.samples)} solutions")
        if ce.samples >= 2**63:
            raise TooLargeError(f"the simulator draws fewer than 2^63 samples a step, not {quote(ce.samples)}")
        self.batch = max(1, _BATCH_ENTRIES // (ce.length * size if self._by_counts else draws * (ce.length + size)))
        """How many runs to step at once."""
        require_least(ce.problem)

    def sample(self, logs: Floats) -> Sample:
        """One sample from each density."""
        if self._by_counts:
            return self._leading_ones(np.exp(logs[:, :, 1]))
        ce, runs = self._ce, len(logs)
        words, dead = self._draw_in_turn(logs) if self._constrained else self._draw_at_once(np.exp(logs))
        ranks, costs = self._problem.ranked_costs(words.reshape(-1, ce.length))
        ranks = ranks.reshape(runs, ce.samples)
        hit = ((ranks < optimal_ranks(self._problem, costs)) & ~dead).any(axis=1)
        frequencies = ce.rule.frequencies(Draws(words, ranks, costs), (len(ce.start), len(ce.alphabet)), self._random)
        return Sample(frequencies, np.asarray(hit), np.asarray(dead.any(axis=1)))

    def favourites(self, logs: Floats) -> tuple[Indices, Floats]:
        """The solution of the likeliest choices, and a bound on the chance that a draw differs from it.

        The bound falls by the factor 1 - rho in every step in which only that solution is drawn.
        """
        runs = np.arange(len(logs))
        words, odds = np.zeros((len(logs), self._ce.length), dtype=np.int64), np.zeros(len(logs))
        for i in range(self._ce.length):
            weights, row = self._choices(words[:, :i], logs)
            scores = weights + row
            words[:, i] = best = np.where(np.isfinite(scores).any(axis=1), scores.argmax(1), weights.argmax(1))
            # Shared pheromone on the path tends to 1/L, and may fall to that.
            own = np.minimum(row[runs, best], np.log(logs.shape[1] / self._ce.length)) + weights[runs, best]
            scores[runs, best] = -np.inf
            stuck = np.isinf(own)
            odds += stuck + np.exp(np.minimum(scores - np.where(stuck, 0, own)[:, None], 0)).sum(axis=1)
        return words, odds

    def _choices(self, prefixes: Indices, logs: Floats) -> tuple[Floats, Floats]:
        """log C after each prefix, and the row of each density that is read there."""
        row = logs[:, prefixes.shape[1] % logs.shape[1]].copy()
        if self._problem.padding is not None:
            row[:, self._problem.padding] = 0
        return self._problem.log_weights(prefixes) if self._constrained else np.zeros_like(row), row

    def _draw_at_once(self, densities: Floats) -> tuple[Indices, Mask]:
        runs, length, size = densities.shape
        bounds = densities.cumsum(axis=2)
        bounds /= bounds[:, :, -1:]
        uniform = self._random.random((runs, self._ce.samples, length))
        words = np.zeros(uniform.shape, dtype=np.min_scalar_type(-size - 1))
        for symbol in range(size - 1):
            words += uniform >= bounds[:, None, :, symbol]
        return words, np.zeros(uniform.shape[:2], dtype=bool)

    def _draw_in_turn(self, logs: Floats) -> tuple[Indices, Mask]:
        runs, samples = len(logs), self._ce.samples
        words = np.zeros((runs * samples, self._ce.length), dtype=np.int64)
        dead = np.zeros(len(words), dtype=bool)
        for i in range(self._ce.length):
            weights, row = self._choices(words[:, :i], logs)
            scores = (weights.reshape(runs, samples, -1) + row[:, None]).reshape(weights.shape)
            stuck = np.isinf(scores.max(axis=1))
            scores[stuck], dead = weights[stuck], dead | stuck  # A dead draw is finished in any way, and not counted.
            bounds = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
            words[:, i] = (bounds / bounds[:, -1:] <= self._random.random((len(words), 1))).sum(axis=1)
        return words.reshape(runs, samples, -1), dead.reshape(runs, samples)

    def _leading_ones(self, ones: Floats) -> Sample:
        """The same law without the draws, from the number of samples that begin with 1, 2, ... ones.

        Those lead the elite. The rest of the elite had its first zero earlier, so its later bits played no part.
        """
        elite, runs = self._ce.elite, len(ones)
        ones = np.minimum(ones.T, 1)
        leading = [np.full(runs, self._ce.samples)]
        for chance in ones:
            leading.append(self._random.binomial(leading[-1], chance))
        chosen = np.minimum(leading, elite)
        counts = (chosen[1:] + self._random.binomial(elite - chosen[:-1], ones)).T
        return Sample(np.stack([elite - counts, counts], axis=2) / elite, leading[-1] > 0, np.zeros(runs, dtype=bool))
