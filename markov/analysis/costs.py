"""What accumulates until the chain enters its targets: a cost, or the time on those runs that do enter them.

Both are the system of the mean times, m = 1 + P m, with another right-hand side in place of the 1.
"""

import numpy as np

from markov.analysis import hitting
from markov.analysis.structure import Structure
from markov.domains import Array
from markov.elimination import solve
from markov.elimination.storage import Matrix
from trees.common.containers.arrays import Mask


def mean_costs(P: Matrix, structure: Structure, targets: Mask, costs: Array) -> tuple[Array, Mask]:
    """The mean sum of `costs` before the targets; and the states from which a run may go on paying for ever."""
    stop = hitting.stops(structure, targets)
    endless = structure.reaching(stop & ~targets & costs.positive(), targets)
    inner = np.flatnonzero(~(stop | endless))
    means = P.domain.zeros(structure.size)
    means[inner] = solve(P, inner, costs[inner])
    return means, endless


def conditional_times(P: Matrix, structure: Structure, targets: Mask, avoiding: Mask) -> tuple[Array, Mask]:
    """E[T | the targets come before `avoiding`]; and the states from which they cannot.

    With h the probability of that event, E[T; the event] is the mean sum of h along the way.
    """
    chances, _ = hitting.probabilities(P, structure, targets, avoiding)
    possible = chances.positive()
    inner = np.flatnonzero(possible & ~targets)
    times = P.domain.zeros(structure.size)
    times[inner] = solve(P, inner, chances[inner]) / chances[inner]
    return times, ~possible
