"""The variance of a hitting time T, accurate in every entry.

With m = E T, the second moment solves s = (2m - 1) + P s, and Var T = s - m^2. That difference cancels where T is
nearly deterministic. There the law of total variance takes over, and where that cancels too, longer mantissas do.
"""

import numpy as np
from flint import arb, arf

from markov.analysis.hitting import mean_times
from markov.analysis.structure import Structure
from markov.domains import LONG_FLOATS, Array, Wide, balls, side_by_side
from markov.domains.wide import at_most, difference
from markov.elimination import solve
from markov.elimination.accuracy import report_error
from markov.elimination.effort import SPARE_SECONDS, Budget
from markov.elimination.storage import Matrix, Sparse, as_sparse, entries, row_sums, submatrix, with_data
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices, Mask
from trees.common.errors import AccuracyError
from trees.common.machine.limits import require_memory

_TOLERANCE = 1e-12
_LOOSEST = 1e-9  # This error is stated, where longer mantissas would take long.
_NETTING_ERROR = 4e-16


def variances(P: Matrix, structure: Structure, targets: Mask, wanted: Mask | None = None) -> tuple[Array, Mask]:
    """Var T from each state, with all its digits where it is `wanted`; and the states where T may be infinite."""
    means, infinite = mean_times(P, structure, targets)
    inner = np.flatnonzero(~(infinite | targets))
    if not len(inner):
        return means, infinite
    if not P.domain.subtracts:
        return _in_floats(P, structure, targets, inner, Wide.of(means), wanted), infinite
    m, result = means[inner], means.copy()
    result[inner] = solve(P, inner, 2 * m - 1) - m * m
    return result, infinite


def _in_floats(
    P: Matrix, structure: Structure, targets: Mask, inner: Indices, means: Wide, wanted: Mask | None
) -> Wide:
    result = means.copy()
    # Rows sum to 1 only up to rounding, which would pass for a chance of staying put if a step counted as 1.
    step = Wide.of(row_sums(P)[inner])
    m = Wide.of(solve(P, inner, step))
    second = Wide.of(solve(P, inner, step * difference(m * 2.0, Wide.of(1.0))))
    result[inner] = difference(second, m * m)
    error = _solve_error(m)
    doubtful = ~at_most(second * error, result[inner] * _TOLERANCE)
    if wanted is not None:
        doubtful &= wanted[inner]
    if doubtful.any():
        values, errors = _total_variance(P, inner, means, error)
        slow = _seconds(P, inner, next(balls.precisions())) > SPARE_SECONDS
        settled = doubtful & at_most(errors, values * (_LOOSEST if slow else _TOLERANCE))
        stated = settled & values.positive()
        report_error((errors[stated] / values[stated]).to_floats().max(initial=0))
        result[inner[settled]] = values[settled]
        doubtful &= ~settled
    if doubtful.any():
        rest = structure.mask(inner[doubtful])
        result[rest] = _with_more_bits(P, structure.reached(rest, targets), rest)
    return result


def keeps_digits(variance: Wide, second: Wide, states: int) -> bool:
    """Whether a difference from the `second` moment, which two solves on so many states gave, can stand."""
    return bool(at_most(second * (4e-15 + 2e-16 * min(states, 1000)), variance * _TOLERANCE))


def _solve_error(means: Wide) -> float:
    """The relative error of a solve. Like rates round alike, so it grows with the number of states on a path."""
    return 4e-15 + 1e-16 * min(len(means), float(means.to_floats().max()), 1000)


def _total_variance(P: Matrix, inner: Indices, means: Wide, error: float) -> tuple[Wide, Wide]:
    """V = r + P V with r(x) = sum_y P[x, y] (1 + m(y) - m(x))^2; and a bound on its error.

    m is split into the nearest whole number g, whose differences are exact, and the rest. The rest is the mean of a sum
    of rewards 1 + g(y) - g(x), netted at each state and then summed as gains and losses apart. Both are as small as
    departures from g are rare.
    """
    rows, columns, values = entries(submatrix(P, inner, np.arange(len(means))))
    require_memory(200 * len(rows), "the variance of a nearly deterministic time")
    sources, p = inner[rows], Wide.of(values)
    whole = np.rint(np.minimum(means.to_floats(), 2.0**52))
    reward = 1 + whole[columns] - whole[sources]
    up, down = np.maximum(reward, 0), np.maximum(-reward, 0)

    def by_state(values: Wide | Floats) -> Wide:
        return (p * values).sum_by(rows, len(inner))

    def accumulated(*rewards: Wide) -> Wide:
        return Wide.of(solve(P, inner, side_by_side(rewards)))

    gains, losses = by_state(up), by_state(down)
    net, gaining = difference(gains, losses), at_most(losses, gains)
    rest = Wide.zeros((len(means), 3))
    rest[inner] = accumulated(net * gaining, net * ~gaining, (gains + losses) * _NETTING_ERROR)
    moved = sources != columns  # On staying put, the rests cancel exactly.
    plus = (rest[columns, 0] + rest[sources, 1]) * moved
    minus = (rest[columns, 1] + rest[sources, 0]) * moved
    gap = difference(plus + up, minus + down)
    doubt = (plus + minus) * error + (rest[columns, 2] + rest[sources, 2]) * moved + (up + down) * _NETTING_ERROR
    both = accumulated(by_state(gap * gap), by_state((gap * 2.0 + doubt) * doubt))
    return both[:, 0], both[:, 1]


def _seconds(P: Matrix, inner: Indices, bits: int) -> float:
    """About the time of the solves in longer mantissas."""
    moves = int(np.diff(P.indptr)[inner].sum() if isinstance(P, Sparse) else P.positive()[inner].sum())
    operations = 50 * moves + (moves / len(inner)) ** 2 * len(inner) * (1 if isinstance(P, Sparse) else 2)
    return float(operations * 5e-7 * (1 + bits / 1024) ** 1.5)


def _with_more_bits(P: Matrix, region: Mask, wanted: Mask) -> Wide:
    """s - m^2 by the same elimination in longer mantissas. `region` holds what `wanted` reaches before the targets."""
    sparse, inner = as_sparse(P), np.flatnonzero(region)
    budget = Budget("the variance of this nearly deterministic time")
    mantissas = with_data(sparse, LONG_FLOATS.of(sparse.data))
    for bits in balls.precisions():
        budget.spend(_seconds(P, inner, bits))
        with precision(bits):
            step = row_sums(mantissas)[inner]
            m = LONG_FLOATS.operand(solve(mantissas, inner, step))
            second = LONG_FLOATS.operand(solve(mantissas, inner, step * LONG_FLOATS.wrap(m + m - arf(1))))
            doubt = arb(0, 2.0**-16) * len(inner) ** 3 * arb(2) ** (24 - bits)
            pairs = zip(m[wanted[inner]], second[wanted[inner]], strict=True)
            found = [arb(s) * (1 + doubt) - arb(mean) ** 2 for mean, s in pairs]
        if all(balls.right_to(ball, _TOLERANCE / 100) for ball in found):
            return balls.to_wide(found)
    raise AccuracyError(f"the variance cancels in more than {balls.MOST_BITS:,} bits")
