"""Bounds for any model, from the tree of its densities.

The root is the start, and a density has a child for each outcome w of a step. A probability is the sum over the leaves
of mass times its value there, which `Leaves` bounds. A round expands every node whose mass times uncertainty exceeds a
threshold, and the next round lowers the threshold.

The floats are proof by an error bound. With k roundings in each term of a sum of positive terms, the sum is right to a
factor within 1 +- k 2^-52. Underflow adds an absolute error, which is bounded apart.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from markov.ce.certified.leaves import Leaves
from markov.ce.certified.products import Gates
from markov.ce.certified.selection import Barrier
from markov.ce.model.definition import Model
from markov.ce.model.rings import DOUBLES
from markov.ce.model.schedules import rational_rate
from markov.domains import WIDE, Wide
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.containers.arrays import Floats

MOST_DEPTH = 5_000
MOST_ENTRIES = 5 * 10**7
"""How many floats one level of the tree, or the table of the gates, may hold."""

_SMALLEST_CONSTANT = 1e-30
_SMALLEST_DENSITY = 1e-100
"""With constants and densities above these, no number that is divided by has suffered underflow."""
_FLOAT_BITS = 700
"""A step multiplies an underflow by at most |S|^N. If that has more bits than this, the step is taken in `Wide`."""
_BATCH = 2**17
_STRIDE = 4.0


class _Round(NamedTuple):
    sums: Floats
    depth: int
    batches: int
    largest: float
    """The largest mass times uncertainty among the leaves that could have been expanded."""


class Tree:
    """With `missing`, the tree of samples without an optimum. The sums are those of `Leaves.missing` or `_freezing`."""

    def __init__(
        self, ce: Model, gates: Gates, missing: bool, budget: Budget, barriers: Sequence[Barrier] = ()
    ) -> None:
        entries = len(gates.all) * len(ce.start) * len(ce.alphabet)
        rho = rational_rate(ce.schedule.constant)
        constants = [min(map(min, ce.start)), rho, 1 - rho]
        if entries > MOST_ENTRIES or min(*constants, *(gate.floor for gate in gates.all)) < _SMALLEST_CONSTANT:
            raise OverBudgetError("the tree cannot hold this model in floats")
        self._ce, self._missing, self._budget = ce, missing, budget
        self._law = ce.step_law(missing)
        budget.spend(1e-5 * len(gates.all) + 3e-6 * len(gates.paths) + 5e-7 * len(ce.start) * len(self._law.outcomes))
        self._leaves = Leaves(ce, gates)
        self._start = np.array(ce.start, dtype=float).reshape(-1, 1)
        self._moves = self._leaves.rho * np.array(self._law.outcomes, dtype=float).reshape(-1, len(self._start)).T
        self._bounds = self._leaves.missing if missing else self._freezing
        self._barriers = barriers
        growth = math.ceil(ce.samples * math.log2(len(gates.paths)))
        self._wide = growth > _FLOAT_BITS
        # Fewer than 2^100 operations each lose less than 2^-1074 to underflow.
        self._underflow = Fraction(1, 2 ** (974 - (0 if self._wide else growth)))
        self._plan(len(gates.paths))

    def _freezing(self, densities: Floats) -> Floats:
        """A lower bound on the probability of freezing on s, a row for each solution."""
        bounds = self._leaves.staying(densities)
        for barrier in self._barriers:
            bounds[barrier.solution] = np.maximum(bounds[barrier.solution], 1 - barrier.at(densities))
        return bounds

    def _plan(self, solutions: int) -> None:
        """The nanoseconds that a batch and a node take, and the size of a batch."""
        ce, outcomes = self._ce, len(self._law.outcomes)
        for_batch, for_leaf = self._leaves.work(self._missing)
        for_batch += 20_000 * len(self._barriers)
        for_leaf += (12 * ce.length + 8) * len(self._barriers)
        calls = ce.elite * (4 * ce.samples * len(ce.space.levels) + 5 * solutions * (ce.elite + 1) / 2)
        slowness = 12 if self._wide else 1
        self._batch_work = for_batch + 2_000 * calls * slowness
        self._node_work = outcomes * (for_leaf + 4 * len(self._start) + 20) + 4 * self._law.work * slowness
        self._node_work += 4 * solutions * ce.length
        # A batch fits the cache if it can, and otherwise is large enough to outweigh its overhead.
        widest = max(outcomes * max(for_leaf / 16, len(self._start)), self._law.footprint)
        wanted = max(_BATCH / widest, min(self._batch_work, 2e7) * 4 / self._node_work)
        self._batch = max(1, int(min(wanted, 64 * _BATCH / widest)))

    def rounds(self) -> Iterator[list[tuple[Fraction, Fraction]]]:
        """Ever better enclosures of the sums over the leaves."""
        threshold = math.inf
        while True:
            before = self._budget.spent
            result = self._round(threshold)
            yield self._enclose(result)
            # The work of a round grows no faster than 1/threshold, as a rule, and an unfinished round is lost.
            stride = min(_STRIDE, 0.9 * self._budget.left / (self._budget.spent - before))
            if stride < 1.2 or result.largest <= self._underflow:
                return
            threshold = result.largest / stride

    def _round(self, threshold: float) -> _Round:
        """The root is always expanded."""
        densities, masses = self._start, np.ones(1)
        sums, depth, batches, largest = np.zeros(1), 0, 0, 0.0
        while len(masses):
            depth, held, level = depth + 1, 0, []
            for first in range(0, len(masses), self._batch):
                batch = slice(first, first + self._batch)
                children, shares = self._children(densities[:, batch], masses[batch])
                bounds = self._bounds(children)
                gaps = shares * (bounds[1] - bounds[0] if self._missing else 1 - bounds.sum(0))
                gaps *= (children.min(0) > _SMALLEST_DENSITY) & (depth < MOST_DEPTH)
                chosen = gaps > threshold
                sums, batches = sums + bounds @ (shares * ~chosen), batches + 1
                largest = max(largest, float(np.max(gaps * ~chosen)))
                level.append((children[:, chosen], shares[chosen]))
                held += level[-1][0].size
                if held > MOST_ENTRIES:
                    raise OverBudgetError("a level of the tree is too wide")
            densities, masses = (np.concatenate(parts, axis=-1) for parts in zip(*level, strict=True))
        return _Round(sums, depth, batches, largest)

    def _children(self, densities: Floats, masses: Floats) -> tuple[Floats, Floats]:
        self._budget.spend((self._batch_work + self._node_work * len(masses)) / 1e9)
        law = (WIDE if self._wide else DOUBLES).of(self._leaves.sampling(densities))
        found = self._law.probabilities(law)
        chances = found.to_floats() if isinstance(found, Wide) else np.asarray(found.export(), dtype=float)
        children = self._leaves.decay * densities[:, np.newaxis, :] + self._moves[:, :, np.newaxis]
        return children.reshape(len(densities), -1), (chances * masses).ravel()

    def _enclose(self, result: _Round) -> list[tuple[Fraction, Fraction]]:
        ce = self._ce
        in_law, in_bound = self._leaves.roundings(4 * result.depth + 6)
        in_step = ce.samples * in_law + self._law.roundings + 2
        in_sum = self._batch * len(self._law.outcomes) + result.batches + 1
        slack = Fraction(result.depth * in_step + in_bound + in_sum, 2**52)
        if slack > Fraction(1, 2):
            raise OverBudgetError("the rounding of the tree cannot be bounded")
        sums = map(Fraction, result.sums.tolist())
        return [((total - self._underflow) * (1 - slack), (total + self._underflow) * (1 + slack)) for total in sums]
