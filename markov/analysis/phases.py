"""What is left of the distance to stationarity in a periodic chain.

A closed class of period p splits into p *phases*, which the chain visits in turn and which each hold 1/p of the
stationary law. If a run ends up k phases ahead of the clock with probability m(k), d(t) falls to sum |m(k) - 1/p| / 2.
"""

from fractions import Fraction

import numpy as np

from markov.analysis.hitting import entrance
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Array, Wide, concatenate
from markov.elimination.storage import Matrix, Sparse, entries, submatrix
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory
from trees.numbers.scalars import to_fraction

_ROUNDING = 1e-12


def lasting_distance(P: Matrix, structure: Structure, start: Array | None) -> Fraction | float:
    """The limit of d(t) from the law `start`, or from the worst state if that is None; in floats, a little less."""
    period = structure.periods[0]
    if start is None or period == 1:
        return 1 - Fraction(1, period)
    masses = _leads(P, structure, start)
    if P.domain.exact:
        return to_fraction(np.abs(RATIONALS.operand(masses) * period - 1).sum() / (2 * period))
    return float(np.abs(Wide.of(masses).to_floats() - 1 / period).sum() / 2 - _ROUNDING)


def _leads(P: Matrix, structure: Structure, start: Array) -> Array:
    """m, from a chain whose first p states are the leads k, and whose others are (transient state, time mod p)."""
    period, recurrent = structure.periods[0], structure.recurrent
    transient, rank = np.flatnonzero(~recurrent), np.cumsum(~recurrent)
    everywhere, leads = np.arange(structure.size), np.arange(period)

    def lifted(x: Indices, t: Indices | int) -> Indices:
        return np.where(recurrent[x], (structure.depths[x] - t) % period, rank[x] * period + t % period)

    rows, columns, values = entries(submatrix(P, transient, everywhere))
    require_memory(200 * period * len(rows), f"following {len(transient):,} transient states through {period:,} phases")
    move, t = np.divmod(np.arange(len(rows) * period), period)
    size = period * (1 + len(transient))
    clocked = Sparse.from_entries(
        np.append(leads, lifted(transient[rows[move]], t)),
        np.append(leads, lifted(columns[move], t + 1)),
        concatenate([P.domain.ones(period), values[move]]),
        (size, size),
    )
    return entrance(clocked, np.arange(size) < period, start.sum_by(lifted(everywhere, 0), size))[:period]
