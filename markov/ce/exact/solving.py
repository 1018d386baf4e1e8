"""The linear systems of a chain of densities, each by the method that suits its shape."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeAlias

import numpy as np

from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.analysis.variance import keeps_digits, variances
from markov.domains import Array, Wide
from markov.domains.wide import difference
from markov.elimination import solve, solve_left
from markov.elimination.storage import Matrix, Sparse, for_scipy, submatrix
from trees.common.containers.arrays import Floats, Indices, Mask
from trees.common.errors import TooLargeError
from trees.common.machine.progress import track
from trees.common.wording.sentences import Remedy, Text

Solver: TypeAlias = Callable[[Matrix, Indices, Array], Array]
"""B (I - P)^-1 on the given transient states."""

_MOST_ITERATIONS = 5000
_MOST_ITERATED_MOVES = 2 * 10**10


class Passage(FirstPassage):
    """A hitting time whose `start` is the first state, or the law one step after it. `solver` gives its visits.

    Visits can lie far below the range of floats, which slows a dense solve down. Mean times never do, so a dense chain
    in floats takes its moments from those.
    """

    def __init__(self, P: Matrix, structure: Structure, targets: Mask, start: Array, solver: Solver) -> None:
        super().__init__(P, structure, targets, start)
        self._solver = solver
        self._by_means = self.sure and not (P.domain.exact or isinstance(P, Sparse))

    @cached_property
    def visits(self) -> Array:
        return self._solver(self.P, self.live, self.start[self.live])

    @cached_property
    def delays(self) -> Array:
        return self._solver(self.P, self.live, self.visits)

    @cached_property
    def _means(self) -> Wide:
        return Wide.of(solve(self.P, self.live, self.P.domain.ones(len(self.live))))

    @cached_property
    def conditional_mean(self) -> Array:
        if not self._by_means:
            return super().conditional_mean
        return (self.start[self.live] * self._means).sum()

    @cached_property
    def step_variance(self) -> Array:
        if not self._by_means:
            return super().step_variance
        mean = self.conditional_mean
        whole = Wide.of((self.start[self.live] * solve(self.P, self.live, self._means)).sum() * 2)  # E[T (T + 1)].
        plain = difference(whole, Wide.of(mean + mean * mean))
        on_a_path = math.ceil(min(len(self.live), self._means.to_floats().max(initial=0)))
        if keeps_digits(plain, whole, on_a_path):
            return plain
        return variances(self.P, self.structure, self.targets, wanted=np.arange(len(self.targets)) == 0)[0][0]


def carried(P: Matrix, law: Floats, task: str, steps: int | None = None) -> Iterator[Floats]:
    """law P, law P^2, ... in plain floats, for so many steps, or else for as long as the work allows."""
    moves = for_scipy(P).T
    for _ in track(range(steps or min(_MOST_ITERATIONS, _MOST_ITERATED_MOVES // max(moves.size, 1))), task):
        law = moves @ law
        yield law


def by_iteration(P: Matrix, inner: Indices, B: Array) -> Array:
    """B + B P + B P^2 + ... A grid fills in badly under elimination, but is mostly absorbed in a few hundred steps."""
    visits = Wide.of(B).to_floats()
    for term in carried(submatrix(P, inner, inner), visits.copy(), "Summing visits"):
        visits += term
        if (term <= 1e-17 * visits).all():
            # Every state but the start is visited, so a tiny value has underflowed.
            return Wide.of(visits) if (visits[1:] > 1e-150).all() else solve_left(P, inner, B)
    return solve_left(P, inner, B)


def by_elimination(P: Matrix, inner: Indices, B: Array) -> Array:
    """The `Solver` of every chain but a grid."""
    with naming_floats():
        return solve_left(P, inner, B)


@contextmanager
def naming_floats() -> Iterator[None]:
    """The solver's way to floats gives a plain chain, which knows nothing of tau."""
    try:
        yield
    except TooLargeError as error:
        ours = Remedy("chain(floats=True)", "floats")
        parts = error.message.parts
        renamed = (ours if isinstance(part, Remedy) and part.setting == "floats" else part for part in parts)
        raise TooLargeError(Text(*renamed)) from None
