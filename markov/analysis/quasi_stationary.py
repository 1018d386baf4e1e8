"""The quasi-stationary law on a subset: v (I - P) = rate * v there, for the least eigenvalue `rate`.

It lives on the class of the subset that is left most slowly, and on what that class leads to. It is the Perron vector
of N = (I - P)^-1, whose entries are all accurate, so the rows of a high power of N agree on it. The power m multiplies
the rounding by m, which is large where the two least eigenvalues are close. Balls then take over.
"""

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

_TIE = 1e-11
_FLOAT_TIE, _WIDEST_TIE = 1e-6, 1e-2
"""Floats that are meant to be equal may differ by far more than a last place, as 1 - 0.999999 and 1e-6 do."""
_SMALL_STAY = 1e-4
"""Below this, 1 less the moves gives too few digits of the chance of staying."""
_AGREEMENT = 1e-13
_ROUNDING = 4e-16
_FLOAT_SQUARINGS = 30
_LARGE = 1000
_MOST_ITERATIONS = 60


class QuasiStationary(NamedTuple):
    """The law on the positions `support`, its rate as an array of one entry, and their relative error."""

    support: Indices
    law: Array
    rate: Array
    error: float = 0.0


def slowest_classes(P: Matrix, subset: Indices, steps: bool, rounding: float) -> list[Indices]:
    """The classes of the subset that could carry the law. It is determined if there is just one.

    `rounding` is that of entries which were printed or held in short floats.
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
    if P.domain is not RATIONALS:
        # Between classes side by side the law jumps, so rounding must not choose. Along a row it changes gradually.
        close = at_most(rates, least * (1 + _float_tie(float(least.to_floats()), rounding)))
        if len(rivals := _last_ones(inside, np.flatnonzero(close))) > 1:
            return [classes[k] for k in rivals]
    tied: Indices = np.flatnonzero(at_most(rates, least * (1 + _TIE)))
    if len(tied) > 1 and all(len(classes[k]) == 1 for k in tied):
        # The rates of single states compare exactly, and of equal ones in a row the last collects all the mass.
        own = derived.stopped_at(as_sparse(P), ~np.isin(np.arange(P.shape[0]), firsts[tied]))
        totals = RATIONALS.operand(row_sums(_moves_in(RATIONALS, own, steps)))[firsts[tied]]
        tied = _last_ones(inside, tied[totals == totals.min()])
    return [classes[k] for k in tied]


def _float_tie(rate: float, rounding: float) -> float:
    """The relative gap that may be rounding. With a fixed number of decimals, a small rate has fewer digits."""
    if not rounding:
        return _FLOAT_TIE
    widest = max(_WIDEST_TIE, 4 * rounding)
    return widest if 4 * rounding >= widest * rate else _FLOAT_TIE + 4 * rounding / min(rate, 1)


def _last_ones(structure: Structure, classes: Indices) -> Indices:
    """Those of these classes that lead to no other of them."""
    sources, targets = structure.edges
    component = structure.component
    leading = structure.reaching(np.isin(component, classes))
    onward = leading[targets] & (component[sources] != component[targets])
    return np.setdiff1d(classes, component[sources[onward]])


def _moves_in(domain: Domain, P: Matrix, steps: bool) -> Sparse:
    """The moves with more digits. In `steps`, a row that seldom stays is scaled first, so that this chance counts.

    Other rows are not, as the rounding of their chance of staying would swamp a rare move.
    """
    sparse = as_sparse(P)
    longer = with_data(sparse, domain.of(sparse.data.safe()))
    if not steps:
        return off_diagonal(longer)
    rows, scaled = sparse.rows(), normalized(longer)
    often = (rows == sparse.indices) & (Wide.of(sparse.data).to_floats() >= _SMALL_STAY)
    kept = np.isin(rows, rows[often])
    scaled.data[kept] = longer.data[kept]
    return off_diagonal(scaled)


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
