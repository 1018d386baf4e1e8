"""How a chain in continuous time forgets its start: the distance to stationarity, and the mixing time.

Both are those of a skeleton, which is a chain in steps. Where floats lose a small distance, the balls are made from
the rates themselves, not from the rounded skeleton.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from markov.analysis import distance, mixing
from markov.analysis.evolution import LAW_ERROR, STEP_ERROR
from markov.analysis.exponential import Uniformized, grid, in_time, laws_at
from markov.domains import RATIONALS, Array, Wide, balls
from markov.domains.wide import difference
from markov.elimination.accuracy import report_error
from markov.elimination.effort import Budget
from markov.elimination.products import product
from markov.elimination.storage import Matrix, compact, data_of, row_sums, with_data
from trees.common.containers.arrays import objects
from trees.common.errors import AccuracyError
from trees.numbers.scalars import to_fraction

_MOST_SQUARED = 2000


def distances(rates: Matrix, q: Array, starts: Array, times: Sequence[Fraction]) -> Array:
    """d(t) in floats."""
    if len(starts) == 1 and _is_stationary(rates, q, starts):
        return Wide.zeros(len(times))
    chain = Uniformized(rates)
    if len(starts) == 1 and chain.size > _MOST_SQUARED:
        return _of_one_start(chain, Wide.of(q), starts, times)
    h, steps = grid(times)
    distinct, places = np.unique(objects(steps), return_inverse=True)
    P = compact(chain.skeleton(h, Budget("the distance to stationarity")))
    origin = distance.Origin(h, partial(chain.in_balls, h), starts)
    return distance.distances(P, q, starts, distinct.tolist(), origin)[places]


def _is_stationary(rates: Matrix, q: Array, starts: Array) -> bool:
    """Whether d is 0 throughout. Otherwise it never is, as exp(tQ) has an inverse."""
    if rates.domain.differ(starts[0], q, 1e-9).any():
        return False
    moves, law = with_data(rates, RATIONALS.of(data_of(rates))), RATIONALS.of(starts[0])
    return not RATIONALS.differ(product(law, moves), law * row_sums(moves), 0).any()


def _of_one_start(chain: Uniformized, q: Wide, starts: Array, times: Sequence[Fraction]) -> Wide:
    """For a chain that is too large to square."""
    found = []
    for t, laws in zip(times, laws_at(chain.rates, starts, times), strict=True):
        found.append(distance.from_laws(laws, q, LAW_ERROR + 2 * STEP_ERROR * float(chain.steps(t).to_floats()[0])))
        if not balls.right_to(found[-1], distance.LOOSEST):
            raise AccuracyError(f"the distance at time {float(t):g} is lost to rounding. Ask for earlier times.")
    report_error(max(map(balls.relative_error, found)))
    return balls.to_wide(found)


def mixing_time(rates: Matrix, q: Array, starts: Array, threshold: Fraction) -> tuple[Fraction | Wide, float]:
    """The first t with d(t) <= threshold, and its relative error."""
    excess = _first_distance(q, starts) - threshold
    if excess <= (0 if rates.domain.exact else threshold * Fraction(LAW_ERROR)):
        return Fraction(0) if rates.domain.exact else Wide.zeros(1), 0.0
    chain = Uniformized(rates)
    h = chain.resolution(excess)
    P = compact(chain.skeleton(h, Budget("the mixing time")))
    origin = distance.Origin(h, partial(chain.in_balls, h), starts)
    steps, error = mixing.mixing_time(P, q, starts, threshold, aperiodic=True, origin=origin)
    return in_time(steps, h), error


def _first_distance(q: Array, starts: Array) -> Fraction:
    if q.domain.exact:
        return to_fraction(np.abs(RATIONALS.operand(starts - q)).sum(1).max() / 2)
    return Fraction(difference(Wide.of(starts), Wide.of(q)).sum(1).to_floats().max() / 2)
