"""The hitting time T = min{t >= 0: X_t is a target}: whether it is finite, its mean and law, and where it ends.

Which states hit the targets surely, and which never, is read off the graph, so 0, 1 and inf are never rounded values.
"""

from collections.abc import Sequence

import numpy as np

from markov.analysis.evolution import Evolution, report_steps, require_in_range
from markov.analysis.structure import Structure
from markov.domains import Array, concatenate, side_by_side
from markov.elimination import product, solve, solve_left
from markov.elimination.storage import Matrix, Sparse, dense, entries, mass_into, merged_columns, normalized, submatrix
from trees.common.containers.arrays import Indices, Mask
from trees.common.machine.limits import require_memory
from trees.common.wording.sentences import Remedy, say


def fates(structure: Structure, targets: Mask, avoiding: Mask | None = None) -> tuple[Mask, Mask]:
    """The states that enter `targets` before `avoiding` surely, and those that never do."""
    never = ~structure.reaching(targets, avoiding)
    return ~structure.reaching(never, targets), never


def probabilities(P: Matrix, structure: Structure, targets: Mask, avoiding: Mask | None = None) -> tuple[Array, Array]:
    """h = P h with h = 1 on `targets` and 0 on `avoiding`; and 1 - h, which has digits of its own."""
    sure, never = fates(structure, targets, avoiding)
    hit, miss = P.domain.indicator(sure), P.domain.indicator(never)
    inner = np.flatnonzero(~(sure | never))
    if len(inner) and P.domain.subtracts:
        hit[inner] = solve(P, inner, mass_into(P, inner, sure))
        miss[inner] = P.domain.ones(len(inner)) - hit[inner]
    elif len(inner):
        both = solve(P, inner, side_by_side([mass_into(P, inner, sure), mass_into(P, inner, never)]))
        whole = both.sum(1)  # It is 1 but for rounding, which must not lift a probability above 1.
        hit[inner], miss[inner] = both[:, 0] / whole, both[:, 1] / whole
    return hit, miss


def mean_times(P: Matrix, structure: Structure, targets: Mask) -> tuple[Array, Mask]:
    """m = 1 + P m with m = 0 on `targets`; and the states where it is infinite instead."""
    sure, _ = fates(structure, targets)
    times = P.domain.indicator(sure & ~targets)
    inner = np.flatnonzero(sure & ~targets)
    times[inner] = solve(P, inner, times[inner])
    return times, ~sure


def stops(structure: Structure, targets: Mask) -> Mask:
    """Where a run is over: in `targets`, or in a closed class that holds none of them."""
    return targets | (structure.recurrent & ~np.isin(structure.component, structure.component[targets]))


def visits(P: Matrix, stop: Mask, start: Array) -> Array:
    """v = start + v P outside `stop`: the mean number of times t >= 0 at each state before the run stops."""
    counts = P.domain.zeros(len(stop))
    inner = np.flatnonzero(~stop)
    counts[inner] = solve_left(P, inner, start[inner])
    return counts


def entrance(P: Matrix, stop: Mask, start: Array) -> Array:
    """The law of the state in which the run stops."""
    law = (start + product(visits(P, stop, start), P)) * P.domain.indicator(stop)
    return law / law.sum()


def absorption(P: Matrix, structure: Structure) -> Array:
    """B[x, k], the probability that the chain ends in closed class k."""
    size, count = structure.size, len(structure.roots)
    advice = say("Use {}.", Remedy("absorption_law"))
    require_memory(100 * size * count, f"a table of {size:,} states by {count:,} closed classes", advice)
    column = np.where(structure.recurrent, np.cumsum(structure.closed)[structure.component] - 1, count)
    ends = P.domain.indicator(column[:, None] == np.arange(count))
    inner = np.flatnonzero(~structure.recurrent)
    if len(inner):
        first_step = submatrix(merged_columns(P, column, count + 1), inner, np.arange(count))
        ends[inner] = normalized(solve(P, inner, dense(first_step)))
    return ends


def _stopped(P: Matrix, targets: Mask) -> tuple[Matrix, Indices]:
    """The chain in which two last states, "just arrived" and "arrived earlier", replace the targets; and each state's
    place in it. With them, no probability of a hitting time is a difference."""
    just = int((~targets).sum())
    earlier, place = just + 1, np.where(targets, just, np.cumsum(~targets) - 1)
    rows, columns, values = entries(P)
    kept = ~targets[rows]
    stopped = Sparse.from_entries(
        np.append(place[rows[kept]], [just, earlier]),
        np.append(place[columns[kept]], [earlier, earlier]),
        concatenate([values[kept], P.domain.ones(2)]),
        (earlier + 1, earlier + 1),
    )
    return stopped if isinstance(P, Sparse) else dense(stopped), place


def within(P: Matrix, targets: Mask, steps: int) -> tuple[Array, Array]:
    """P(T <= steps) and P(T > steps) from each state."""
    stopped, place = _stopped(P, targets)
    arrived = np.arange(stopped.shape[0]) >= stopped.shape[0] - 2
    evolution = Evolution(stopped, P.domain.indicator(np.column_stack([arrived, ~arrived])), [steps], backwards=True)
    both = next(iter(evolution))[place]
    report_steps(both[:, 0], steps, evolution.error)
    return both[:, 0], both[:, 1]


def distribution(P: Matrix, targets: Mask, start: Array, times: Sequence[int]) -> Array:
    """The columns P(T = t), P(T <= t) and P(T > t), a row for each time."""
    stopped, place = _stopped(P, targets)
    laws = Evolution(stopped, start.sum_by(place, stopped.shape[0])[None], times)
    phase = np.append(np.full(stopped.shape[0] - 2, 2), [0, 1])
    table = laws.means(P.domain.indicator(phase[:, None] == np.arange(3)))
    table[:, 1] = table[:, 0] + table[:, 1]
    table = table / (table[:, 1] + table[:, 2])[:, None]
    require_in_range(table)
    report_steps(table, times[-1], laws.error)
    return table
