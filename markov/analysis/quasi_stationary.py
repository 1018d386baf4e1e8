"""The quasi-stationary law on a subset: v (I - P) = rate * v there, for the least eigenvalue `rate`.

It lives on the class of the subset that is left most slowly, and on what that class leads to. It is the Perron vector
of N = (I - P)^-1, whose entries are all accurate, so the rows of a high power of N agree on it. The power m multiplies
the rounding by m, which is large where the two least eigenvalues are close. Balls then take over.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from markov.analysis import derived, gap, spectrum, stationary
from markov.analysis.structure import Structure
from markov.domains import BALLS, RATIONALS, Array, Domain, Wide, balls
from markov.domains.wide import at_most
from markov.elimination import effort, product, solve, solve_left
from markov.elimination.accuracy import PROMISE
from markov.elimination.effort import Budget
from markov.elimination.plain import exit_rates
from markov.elimination.products import product_seconds
from markov.elimination.storage import (
    Matrix,
    Sparse,
    as_sparse,
    complement,
    normalized,
    off_diagonal,
    row_sums,
    submatrix,
    widened,
    with_data,
)
from trees.common.balls import precision
from trees.common.containers.arrays import Indices, Mask
from trees.common.errors import AccuracyError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track
from trees.numbers.floats import Rounding, rounded_sizes

_TIE = 1e-11
_AGREEMENT = 1e-13
_ROUNDING = 4e-16
_FLOAT_SQUARINGS = 30
_LARGE = 1000
_PLAIN_EXPONENT = 500
_MOST_ITERATIONS = 60


class QuasiStationary(NamedTuple):
    """The law on the positions `support`, its rate as an array of one entry, and their relative error."""

    support: Indices
    law: Array
    rate: Array
    error: float = 0.0


def slowest_classes(P: Matrix, subset: Indices, steps: bool, rounding: float) -> list[Indices]:
    """The classes of the subset that could carry the law. It is determined if there is just one.

    `rounding` is the relative one of entries that were printed or held in short floats.
    """
    moves = off_diagonal(P)
    inside = Structure(submatrix(moves, subset, subset))
    classes = [subset[members] for members in inside.classes]
    if len(classes) == 1:
        return classes
    floats, firsts = widened(moves), np.array([members[0] for members in classes])
    rates = Wide.of(row_sums(floats))[firsts]
    for k, members in enumerate(classes):
        if len(members) > 1:
            leaves = exit_rates(floats, members, members).positive().any()
            rates[k] = balls.to_wide([gap.decay_rate(floats, members)])[0] if leaves else 0.0
    least = rates[np.lexsort((rates.mantissa, rates.exponent))[0]]
    tied = np.flatnonzero(at_most(rates, least * (1 + _TIE + 4 * rounding)))
    if len(tied) > 1 and all(len(classes[k]) == 1 for k in tied):
        tied = tied[_slowest_states(as_sparse(P), firsts[tied], steps, rounding)]
        # Of equally slow states in a row, the last collects all the mass.
        sources, targets = inside.edges
        leading = inside.reaching(np.isin(inside.component, tied))
        tied = np.setdiff1d(tied, inside.component[sources[leading[targets]]])
    return [classes[k] for k in tied]


def _slowest_states(P: Sparse, states: Indices, steps: bool, rounding: float) -> Mask:
    """Which of these states have the least total rate. Floats that differ only by rounding are tied."""
    own = derived.stopped_at(P, ~np.isin(np.arange(P.shape[0]), states))
    totals = RATIONALS.operand(row_sums(_moves_in(RATIONALS, own, steps)))[states]
    slowest: Mask = totals == totals.min()
    if P.domain is RATIONALS:
        return slowest
    least = int(states[slowest.argmax()])
    for k in np.flatnonzero(~slowest):
        # A tiny chance of staying may show a gap that the moves are too large to hold.
        parts = zip(_moves_and_stay(P, least), _moves_and_stay(P, int(states[k])), strict=True)
        slowest[k] = all(_sums_tie(first, second, rounding) for first, second in parts)
    return slowest


def _moves_and_stay(P: Sparse, state: int) -> tuple[Wide, Wide]:
    row = slice(*P.indptr[state : state + 2])
    values, stays = Wide.of(P.data[row]), P.indices[row] == state
    return values[~stays], values[stays]


def _sums_tie(first: Wide, second: Wide, rounding: float) -> bool:
    """Whether two sums differ by no more than the rounding of the terms that they do not share."""
    counts = Counter(zip(first.mantissa.tolist(), first.exponent.tolist(), strict=True))
    counts.subtract(zip(second.mantissa.tolist(), second.exponent.tolist(), strict=True))
    unshared = [(*term, count) for term, count in counts.items() if count]
    if not unshared:
        return True
    mantissas, exponents, times = map(np.array, zip(*unshared, strict=True))
    # Terms in the range of floats keep their size, as a last place shows an earlier subtraction from 1.
    top = exponents.max()
    terms = Wide.scaled(mantissas, exponents).to_floats(top - np.clip(top, -_PLAIN_EXPONENT, _PLAIN_EXPONENT))
    radii = Rounding().radii(terms)
    allowed = Rounding().allowed(np.abs(times) @ radii, rounded_sizes(terms, radii).max())
    return bool(abs(math.fsum(times * terms)) <= allowed + 2 * rounding * (np.abs(times) @ terms))


def _moves_in(domain: Domain, P: Matrix, steps: bool) -> Sparse:
    """The moves with more digits. Those of `steps` are scaled first, so that a tiny chance of staying keeps its own."""
    sparse = as_sparse(P)
    longer = with_data(sparse, domain.of(sparse.data.safe()))
    return off_diagonal(normalized(longer) if steps else longer)


def quasi_stationary(P: Matrix, structure: Structure, subset: Mask, core: Indices, steps: bool) -> QuasiStationary:
    """The law that the class `core` of the `subset` carries."""
    moves = off_diagonal(P)
    support = np.flatnonzero(structure.reached(structure.mask(core), ~subset))
    exits = exit_rates(moves, support, support)
    if len(support) == 1 or not exits.positive().any():
        return QuasiStationary(support, stationary.class_law(P, support, "gth"), exits[:1])
    in_core = np.isin(support, core)
    if P.domain is RATIONALS and (law := _rational(moves, support, int(in_core.argmax()))) is not None:
        return QuasiStationary(support, law, (law * exits).sum().reshape(1))
    law, error = _in_floats(P, support, in_core, steps)
    return QuasiStationary(support, law, (law * Wide.of(exits)).sum().reshape(1), error)


def _rational(moves: Sparse, support: Indices, fixed: int) -> Array | None:
    """The law if its rate is rational. Only the least eigenvalue has a positive vector."""
    for rate in spectrum.rational_eigenvalues(moves, support)[:1]:
        A = spectrum.exact_generator(moves, support) - RATIONALS.of(np.eye(len(support), dtype=int)) * rate
        others = complement(np.array([fixed]), len(A))
        system, side = (
            fmpq_mat(RATIONALS.operand(A[np.ix_(rows, others)]).T.tolist()) for rows in (others, np.array([fixed]))
        )
        if system.rank() == len(others) and min(rest := (-system.solve(side)).entries()) > 0:
            weights = RATIONALS.of([*rest[:fixed], 1, *rest[fixed:]])
            return weights / weights.sum()
    return None


def _in_floats(P: Matrix, support: Indices, core: Mask, steps: bool) -> tuple[Wide, float]:
    size, floats = len(support), widened(off_diagonal(P))
    if size > _LARGE and core.all() and (law := _by_iteration(floats, support)) is not None:
        return law, 0.0
    what = f"the quasi-stationary law of {size:,} states"
    require_memory(150 * size**2, what)
    Budget(what).require((_FLOAT_SQUARINGS + 10) * product_seconds(size, size))
    law, squarings = _by_squaring(floats, support, core, _FLOAT_SQUARINGS)
    error = _ROUNDING * 2.0**squarings
    allowance = effort.SPARE_SECONDS if error <= gap.LOOSEST else effort.UNFORESEEN_SECONDS
    for bits in balls.precisions():
        most = bits - 64 - size.bit_length()
        allowance -= 1e-6 * size * min(size**2, 10 * len(floats.data))
        allowance -= (most if law is None else squarings) * (3e-5 * size**2 + balls.product_seconds(size, size, bits))
        if error <= PROMISE or allowance < 0:
            break
        with precision(bits):
            better, _ = _by_squaring(_moves_in(BALLS, P, steps), support, core, most)
        if better is not None:
            law, error = better, 0.0
    if law is None:
        raise AccuracyError(
            f"{what} is too sensitive for floats, as two parts of the subset are left almost equally slowly and hardly "
            "communicate. Ask for each part alone."
        )
    return law, error


def _by_squaring(moves: Sparse, support: Indices, core: Mask, most: int) -> tuple[Wide | None, int]:
    """The law, if at `most` so many squarings show it; and their number."""
    power = solve(moves, support, moves.domain.indicator(np.eye(len(support), dtype=bool)))
    for squarings in track(range(most), "Squaring"):
        floats = Wide.of(power)
        rows = floats[core] / floats[core].sum(1)[:, None]
        law = rows.sum(0) / len(rows)
        own, rest = (Wide.of(product(law[part], floats[part])) for part in (core, ~core))
        if _agree(rows, law) and at_most(rest, own * _AGREEMENT).all():
            return law, squarings
        scaled = power / power.domain.of(floats.sum())
        power = product(scaled, scaled)
    return None, most


def _agree(laws: Wide, law: Wide) -> bool:
    return bool(np.abs((laws / law).to_floats() - 1).max() <= _AGREEMENT)


def _by_iteration(moves: Sparse, support: Indices) -> Wide | None:
    """v N^m for one v, a solve at a time. A v that has stopped changing is the law only if no other mode is as slow.

    None is, if the chain is at the likeliest state, or out, well before it leaves under v.
    """
    law = Wide.of(np.full(len(support), 1 / len(support)))
    for _ in track(range(_MOST_ITERATIONS), "Iterating"):
        before, times = law, Wide.of(solve_left(moves, support, law))
        law = times / times.sum()
        if _agree(before, law):
            others = np.delete(support, law.log10().argmax())
            returns = Wide.of(solve(moves, others, moves.domain.ones(len(others))))
            return law if at_most(returns, times.sum() * 0.8).all() else None
    return None
