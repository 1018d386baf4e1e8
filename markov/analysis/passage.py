"""Mean passage times between all pairs: M[x, y] is the mean time from x until the chain is at y, and M[y, y] = 0.

The chain is watched on each half of its states in turn, with the mean time that a watched step takes, and so on down.
That costs O(n^3) in all and never subtracts.
"""

from collections.abc import Callable

import numpy as np

from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Array, concatenate, side_by_side
from markov.domains.rationals import denominator_bits, operation_seconds
from markov.elimination import product, solve
from markov.elimination.effort import FLOAT_ADVICE, Budget, most_seconds
from markov.elimination.products import product_seconds
from markov.elimination.storage import Matrix, dense, mass_into
from trees.common.containers.arrays import Indices, Mask
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.common.wording.sentences import Remedy, say


def passage_times(matrix: Matrix, structure: Structure) -> tuple[Array, Mask]:
    """M, and the pairs for which it is infinite instead because y may be missed."""
    size, what = structure.size, f"the passage times between {structure.size:,} states"
    advice = say("Use {} for the targets that matter.", Remedy("hitting_times"))
    require_memory(150 * size**2, what, advice)
    P = dense(matrix)
    Budget(what, most_seconds(P.domain)).spend(_cost(P), FLOAT_ADVICE if P.domain.exact else advice)
    M, infinite = P.domain.zeros((size, size)), np.ones((size, size), dtype=bool)
    transient, recurrent = np.flatnonzero(~structure.recurrent), np.flatnonzero(structure.recurrent)
    with progress("Passage times", size + len(transient)) as advance:
        for members in structure.closed_classes:
            block = np.ix_(members, members)
            M[block], infinite[block] = _within(P[block], P.domain.ones(len(members)), advance), False
        if len(transient):
            entry, wait = _leaving(P, P.domain.ones(size), transient, recurrent)
            ways_in = entry.positive()
            for members in structure.closed_classes:
                into, block = entry[:, np.searchsorted(recurrent, members)], np.ix_(transient, members)
                M[block] = wait[:, None] + product(into, M[np.ix_(members, members)])
                infinite[block] = (into.positive().sum(1) < ways_in.sum(1))[:, None]
            block = np.ix_(transient, transient)
            M[block], infinite[block] = _between_transient(P, transient, structure, advance)
    return M * P.domain.indicator(~infinite), infinite


def _cost(P: Array) -> float:
    size = len(P)
    if not P.domain.exact:
        return 10 * product_seconds(size, size)
    length = sum(map(denominator_bits, P)) if P.domain is RATIONALS else 10_000 * size
    return (size**3 / 20 + 10 * size**2) * operation_seconds(length)


def _leaving(P: Array, duration: Array, inner: Indices, outer: Indices) -> tuple[Array, Array]:
    """From each inner state, the law of the first outer state, and the mean time until then."""
    both = solve(P, inner, side_by_side([P[np.ix_(inner, outer)], duration[inner]]))
    return both[:, :-1], both[:, -1]


def _within(P: Array, duration: Array, advance: Callable[[float], None]) -> Array:
    """M of an irreducible chain in which a step from x takes `duration[x]` on average."""
    size = len(P)
    M = P.domain.zeros((size, size))
    if size == 1:
        advance(1)
        return M
    first, second = np.array_split(np.arange(size), 2)
    for kept, hidden in ((first, second), (second, first)):
        entry, wait = _leaving(P, duration, hidden, kept)
        detour = P[np.ix_(kept, hidden)]
        watched = P[np.ix_(kept, kept)] + product(detour, entry)
        among = _within(watched, duration[kept] + product(detour, wait), advance)
        M[np.ix_(kept, kept)] = among
        M[np.ix_(hidden, kept)] = wait[:, None] + product(entry, among)
    return M


def _between_transient(
    P: Array, transient: Indices, structure: Structure, advance: Callable[[float], None]
) -> tuple[Array, Mask]:
    """The closed classes become one hub that leads back to every state. y may be missed if the hub may come first."""
    count = len(transient)
    hub = np.arange(count + 1) == count
    moves = side_by_side([P[np.ix_(transient, transient)], mass_into(P, transient, structure.recurrent)])
    returns = P.domain.indicator(~hub)
    restarted = concatenate([moves, (returns / returns.sum())[None]])
    times, at_hub = (
        _within(restarted, duration, advance) for duration in (P.domain.ones(count + 1), P.domain.indicator(hub))
    )
    return times[:count, :count], at_hub[:count, :count].positive()
