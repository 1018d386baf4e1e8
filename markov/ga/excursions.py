"""The stationary law of a large GA whose matrix is positive, from its excursions between uniform populations.

Let U be the uniform populations, and N[y, i] the mean number of visits to y after leaving i in U, up to and including
the first return to U. The rows of N in U are the chain watched on U. If p is its law, then q is proportional to N p.

A column of N is a sum x + xT + xT^2 + ..., where T is a generation that first drops the mass on U. Call it tail(x).
The map is linear and keeps order, and two facts follow, both true in every entry.

- Stopping. Let the sum so far be sum_s c_s x_s, and let the next term y be at most delta times that. No tail(x_s)
  exceeds N, so what is left out, tail(y), is at most delta * sum_s c_s * N.
- Skipping. If xT = a*x + r with r >= 0, then tail(x) = x/(1 - a) + tail(r/(1 - a)). Where U is seldom reached, x soon
  has a fixed shape, r is tiny, and this sums thousands of terms at once. As in GTH, 1 - a comes from the mass that
  leaves, not from a subtraction.
"""

from functools import partial

import numpy as np

from markov.domains import WIDE, Wide
from markov.elimination import stationary_vector
from markov.elimination.storage import complement
from markov.ga.generation import Generation, in_threads
from markov.ga.populations import Populations
from trees.common.containers.arrays import Floats, Indices
from trees.common.machine.progress import progress

TOLERANCE = 2.0**-50
"""The relative size, in any entry, of the terms left out."""

_SKIP_GAIN = 1e-8
"""Skipping spoils the shape that x has settled into, so it waits until it leaves at most this share of the mass."""

_SETTLED_SKIP_GAIN = 1e-3
"""The same once the ratios agree to `_ROUNDING`, when waiting can gain no more."""

_ROUNDING = 2.0**-46
_CHECK_EVERY = 4
_COLUMNS = 8
"""So many columns of N are summed together, which keeps the arrays small and the threads busy."""

_DRIFT_STEPS = 30
"""Drift takes about M generations for each factor of e, so excursions often need this many times M + 2."""

_MOST_DRIFT_STEPS = 80
_FEWEST_STEPS = 24


def most_generations(size: int) -> int:
    """After so many generations, the excursions of a population of this size are given up."""
    return _MOST_DRIFT_STEPS * (size + 2)


def worthwhile_generations(generation: Generation, space: Populations) -> int:
    """How many generations to try where the dense solve is possible too: none that would cost more than it."""
    if space.size == 1:  # Every population is uniform.
        return 0
    # In units of one sparse multiplication, in floats and in wide floats alike.
    n, edges = len(space), sum(generation.edges)
    dense = (edges - max(generation.edges)) * n + n**3 // 20
    steps = dense // (space.kinds * (edges + 40 * n))
    if steps < _DRIFT_STEPS * (space.size + 2):
        steps //= 4  # Too few to outlast drift, but strong selection may end the excursions at once.
    return min(steps, most_generations(space.size)) if steps >= _FEWEST_STEPS else 0


def stationary_by_excursions(generation: Generation, uniform: Indices, most_steps: int) -> Wide | None:
    """The law; None if the sums have not provably converged after `most_steps` generations."""
    with progress("Summing excursions") as advance:
        sums = [_Sums(generation, uniform, uniform[k : k + _COLUMNS]) for k in range(0, len(uniform), _COLUMNS)]
        for step in range(1, most_steps + 1):  # The threads get one generation at a time, so that Ctrl-C waits little.
            extend = partial(_Sums.extend, check=step % _CHECK_EVERY == 0)
            in_threads(extend, [part for part in sums if not part.converged], "Summing excursions")
            if all(part.converged for part in sums):
                N = WIDE.concatenate([part.visits for part in sums], axis=1)
                law = (N * stationary_vector(N[uniform].T.copy())).sum(axis=1)
                return law / law.sum()
            advance(1)
    return None


class _Sums:
    """The columns of N for the uniform populations `starts`, as far as they have been summed."""

    def __init__(self, generation: Generation, uniform: Indices, starts: Indices) -> None:
        self._generation, self._uniform, self._inner = generation, uniform, complement(uniform, generation.size)
        start, self.visits = Wide.zeros((generation.size, len(starts))), Wide.zeros((generation.size, len(starts)))
        start[starts, np.arange(len(starts))] = 1.0
        self._term, self.visits[uniform] = self._step(start)
        self._terms = np.zeros(len(starts))  # sum_s c_s
        self.converged = False

    def extend(self, check: bool) -> None:
        """Add a term. With `check`, skip with it if that pays, and bound the tail."""
        inner, added, weight = self._inner, self._term, np.ones(len(self._terms))
        self._term, arrived = self._step(added)
        if check:
            weight, self._term[inner] = _skip(added[inner], self._term[inner], arrived.sum(axis=0))
        added[self._uniform] = arrived
        self.visits = self.visits + (added if (weight == 1).all() else added * weight)
        self._terms += weight
        if check:
            delta = (self._term[inner] / self.visits[inner]).to_floats().max(axis=0)
            self.converged = bool((delta * self._terms <= TOLERANCE).all())

    def _step(self, term: Wide) -> tuple[Wide, Wide]:
        """One generation on: what is still outside U, and what has arrived in it."""
        following = self._generation.advance(term)
        arrived, following[self._uniform] = following[self._uniform], 0.0
        return following, arrived


def _skip(term: Wide, following: Wide, arrived: Wide) -> tuple[Floats, Wide]:
    """For each column, the weight 1/(1 - a) of `term` and the next term; a = 0 where skipping does not pay yet."""
    ratios = (following / term).to_floats()
    least = ratios.min(axis=0)
    columns = np.flatnonzero((least > 0.5) & (ratios.max(axis=0) < 2))
    # The floor keeps every entry positive, at a cost far below the rounding of the ratio.
    rest = term[:, columns] * np.maximum(ratios[:, columns] - least[columns], 2.0**-80)
    leaving = arrived[columns] + rest.sum(axis=0)
    settled = (ratios.max(axis=0) - least)[columns] <= _ROUNDING
    pays = (rest.sum(axis=0) / leaving).to_floats() <= np.where(settled, _SETTLED_SKIP_GAIN, _SKIP_GAIN)
    weight = np.ones(len(least))
    weight[columns[pays]] = (term[:, columns].sum(axis=0) / leaving).to_floats()[pays]
    following[:, columns[pays]] = rest[:, pays] * weight[columns[pays]]
    return weight, following
