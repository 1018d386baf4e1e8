"""Mean passage times between all pairs: M[x, y] is the mean time from x until the chain is at y, and M[y, y] = 0.

The chain is watched on each half of its states in turn, with the mean time that a watched step takes, and so on down.
That costs O(n^3) in all and never subtracts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.analysis.effort import Budget, float_product
from markov.analysis.structure import Structure
from markov.arithmetic import denominator_bits, indicator, joined, mass_into, ones, stack
from markov.elimination import solve
from markov.elimination.effort import FLOAT_ADVICE, operation_seconds
from markov.matrix import Matrix, dense, is_exact, is_symbolic, nonzero, safe, zeros
from markov.products import product
from trees.common.arrays import Indices
from trees.common.limits import require_memory
from trees.common.progress import progress


def passage_times(matrix: Matrix, structure: Structure) -> tuple[Any, NDArray[np.bool_]]:
    """M, and the pairs for which it is infinite instead because y may be missed."""
    size, what = structure.size, f"the passage times between {structure.size:,} states"
    require_memory(150 * size**2, what, "Use hitting_times for the targets that matter.")
    P: Any = dense(matrix)
    Budget(what, P).spend(_cost(P), FLOAT_ADVICE if is_exact(P) else "Use hitting_times.")
    M, infinite = safe(zeros((size, size), P)), np.ones((size, size), dtype=bool)
    transient, recurrent = np.flatnonzero(~structure.recurrent), np.flatnonzero(structure.recurrent)
    with progress("Passage times", size + len(transient)) as advance:
        for members in structure.closed_classes:
            block = np.ix_(members, members)
            M[block], infinite[block] = _within(P[block], ones(len(members), P), advance), False
        if len(transient):
            entry, wait = _leaving(P, ones(size, P), transient, recurrent)
            ways_in = nonzero(entry)
            for members in structure.closed_classes:
                into, block = entry[:, np.searchsorted(recurrent, members)], np.ix_(transient, members)
                M[block] = wait[:, None] + product(into, M[np.ix_(members, members)])
                infinite[block] = (nonzero(into).sum(1) < ways_in.sum(1))[:, None]
            block = np.ix_(transient, transient)
            M[block], infinite[block] = _between_transient(P, transient, structure, advance)
    return M * indicator(~infinite, P), infinite


def _cost(P: Any) -> float:
    size = len(P)
    if not is_exact(P):
        return 10 * float_product(size, size)
    length = 10_000 * size if is_symbolic(P) else sum(denominator_bits(row) for row in P)
    return (size**3 / 20 + 10 * size**2) * operation_seconds(length)


def _leaving(P: Any, duration: Any, inner: Indices, outer: Indices) -> tuple[Any, Any]:
    """From each inner state, the law of the first outer state, and the mean time until then."""
    both: Any = solve(P, inner, stack([P[np.ix_(inner, outer)], duration[inner]]))
    return both[:, :-1], both[:, -1]


def _within(P: Any, duration: Any, advance: Any) -> Any:
    """M of an irreducible chain in which a step from x takes `duration[x]` on average."""
    size = len(P)
    M = safe(zeros((size, size), P))
    if size == 1:
        advance(1)
        return M
    first, second = np.array_split(np.arange(size), 2)
    for kept, hidden in ((first, second), (second, first)):
        entry, wait = _leaving(P, duration, hidden, kept)
        detour = P[np.ix_(kept, hidden)]
        watched = safe(P[np.ix_(kept, kept)]) + product(detour, entry)
        among = _within(watched, duration[kept] + product(detour, wait), advance)
        M[np.ix_(kept, kept)] = among
        M[np.ix_(hidden, kept)] = wait[:, None] + product(entry, among)
    return M


def _between_transient(P: Any, transient: Indices, structure: Structure, advance: Any) -> tuple[Any, Any]:
    """The closed classes become one hub that leads back to every state. y may be missed if the hub may come first."""
    count = len(transient)
    hub = np.arange(count + 1) == count
    moves = stack([P[np.ix_(transient, transient)], mass_into(P, transient, structure.recurrent)])
    returns = indicator(~hub, P)
    restarted = joined([moves, (returns / returns.sum())[None]])
    times, at_hub = (_within(restarted, duration, advance) for duration in (ones(count + 1, P), indicator(hub, P)))
    return times[:count, :count], nonzero(at_hub[:count, :count])
