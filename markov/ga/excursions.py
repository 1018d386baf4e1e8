"""The stationary law of a large GA, from its excursions between uniform populations.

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

from typing import Any

import numpy as np

from markov.elimination import stationary_vector
from markov.ga.generation import Generation
from markov.matrix import Indices
from markov.wide import Wide
from trees.common.progress import progress

TOLERANCE = 2.0**-50
"""The relative size, in any entry, of the terms left out."""

_SKIP_GAIN = 1e-8
"""Skipping spoils the shape that x has settled into, so it waits until it leaves at most this share of the mass."""

_SETTLED_SKIP_GAIN = 1e-3
"""The same once the ratios agree to `_ROUNDING`, when waiting can gain no more."""

_ROUNDING = 2.0**-46
_CHECK_EVERY = 4


def stationary_by_excursions(generation: Generation, uniform: Indices, most_steps: int) -> Wide | None:
    """The law; None if the sums have not provably converged after `most_steps` generations."""
    count = len(uniform)
    start, visits = Wide.zeros((generation.size, count)), Wide.zeros((generation.size, count))
    start[uniform, np.arange(count)] = 1.0
    term, terms = generation.advance(start), np.zeros(count)
    inner = np.setdiff1d(np.arange(generation.size), uniform)
    returns, term[uniform] = term[uniform], 0.0
    with progress("Summing excursions") as advance:
        for step in range(1, most_steps + 1):
            following = generation.advance(term)
            arrived, following[uniform] = following[uniform], 0.0
            checking, weight = step % _CHECK_EVERY == 0, np.ones(count)
            if checking:
                weight, following[inner] = _skip(term[inner], following[inner], arrived.sum(axis=0))
            visits = visits + (term * weight if checking else term)
            returns, terms, term = returns + arrived * weight, terms + weight, following
            if checking and ((term[inner] / visits[inner]).to_floats().max(axis=0) * terms <= TOLERANCE).all():
                visits[uniform] = returns
                law = (visits * stationary_vector(returns.T.copy())).sum(axis=1)
                return law / law.sum()
            advance(1)
    return None


def _skip(term: Wide, following: Wide, arrived: Wide) -> tuple[Any, Wide]:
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
