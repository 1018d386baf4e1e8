"""A hitting time T from one start law.

A run is *live* until it is in the targets, or *lost* in a state that cannot reach them. Let N = (I - P)^-1 on the live
states, and r their moves into the targets. With the visits v = start N, the targets are entered with probability v r,
and E[T; T < inf] = v N r. Nothing is subtracted, and all of it holds for rates too, but for `step_variance`.
"""

from functools import cached_property

import numpy as np

from markov.analysis.structure import Structure
from markov.analysis.variance import keeps_digits, variances
from markov.domains import Array, Wide, concatenate, side_by_side
from markov.domains.wide import difference
from markov.elimination import product, solve_left
from markov.elimination.storage import Matrix, Sparse, entries, in_floats, mass_into, submatrix
from trees.common.containers.arrays import Mask
from trees.common.machine.limits import require_memory


class FirstPassage:
    """Each part is worked out when it is first needed. States that the start cannot reach cost nothing."""

    def __init__(self, P: Matrix, structure: Structure, targets: Mask, start: Array) -> None:
        self.P, self.structure, self.targets, self.start = P, structure, targets, start.safe()
        self.lost = ~structure.reaching(targets)
        reached = structure.reached(start.positive() & ~targets, targets)
        self.live = np.flatnonzero(reached & ~self.lost)
        self.sure = not (reached & self.lost).any()
        """Whether T is surely finite."""
        self.possible = bool((start.positive() & ~self.lost).any())
        """Whether T may be finite."""

    @cached_property
    def rounded(self) -> "FirstPassage":
        """The same in floats."""
        if not self.P.domain.exact:
            return self
        return FirstPassage(in_floats(self.P), self.structure, self.targets, Wide.of(self.start))

    @cached_property
    def _exits(self) -> Array:
        """From each live state, the moves into the targets and into the lost states."""
        return side_by_side([mass_into(self.P, self.live, end) for end in (self.targets, self.lost)])

    @cached_property
    def first(self) -> Array:
        """The start, on the states of `stopped`."""
        ends = [self.start[end].sum().reshape(1) for end in (self.targets, self.lost)]
        return concatenate([self.start[self.live], *ends])

    @cached_property
    def stopped(self) -> Matrix:
        """The chain on the live states and two absorbing ones: the targets, and the lost states."""
        count, domain = len(self.live), self.P.domain
        inside = submatrix(self.P, self.live, self.live)
        last = concatenate([self._exits, domain.indicator(np.eye(2, dtype=bool))])
        if not isinstance(inside, Sparse):
            return side_by_side([concatenate([inside.safe(), domain.zeros((2, count))]), last])
        (rows, columns, values), (sources, ends, chances) = entries(inside), entries(last)
        return Sparse.from_entries(
            np.append(rows, sources), np.append(columns, count + ends), concatenate([values, chances]), (count + 2,) * 2
        )

    @cached_property
    def visits(self) -> Array:
        """v: the mean time in each live state."""
        return solve_left(self.P, self.live, self.start[self.live])

    @cached_property
    def delays(self) -> Array:
        """v N. If T is surely finite, it sums to E[T (T + 1)]/2 in steps, and to E[T^2]/2 for rates."""
        return solve_left(self.P, self.live, self.visits)

    @cached_property
    def fates(self) -> Array:
        """P(T < inf) and P(T = inf)."""
        if self.sure or not self.possible:
            return self.P.domain.indicator(np.array([self.sure, not self.sure]))
        both = self.first[-2:] + product(self.visits, self._exits)
        return both / both.sum()

    @cached_property
    def conditional_mean(self) -> Array:
        """E[T | T < inf], if that is `possible`."""
        if self.sure:
            return self.visits.sum()
        return (self.delays * self._exits[:, 0]).sum() / self.fates[0]

    @cached_property
    def step_variance(self) -> Array:
        """Var T in steps, if T is `sure`.

        Where E[T^2] - E[T]^2 cancels in floats, it is the variance of T + 1 from a new state whose one step draws the
        start, since `variances` guards that.
        """
        mean, whole = self.conditional_mean, self.delays.sum() * 2
        if self.P.domain.subtracts:
            return whole - mean - mean * mean
        plain = difference(Wide.of(whole), Wide.of(mean + mean * mean))
        if keeps_digits(plain, Wide.of(whole), len(self.live)):
            return plain
        size, stopped = len(self.first), self.stopped
        require_memory(100 * (len(stopped.data) if isinstance(stopped, Sparse) else size**2), "this variance")
        if isinstance(stopped, Sparse):
            (rows, columns, values), drawn = entries(stopped), np.arange(size)
            moves = np.append(rows, np.full(size, size)), np.append(columns, drawn), concatenate([values, self.first])
            longer: Matrix = Sparse.from_entries(*moves, (size + 1, size + 1))
        else:
            longer = side_by_side([concatenate([stopped, self.first[None]]), self.P.domain.zeros(size + 1)])
        states = np.arange(size + 1)
        return variances(longer, Structure(longer), states == size - 2, wanted=states == size)[0][size]
