"""Many products v P, v P^2, ... at the speed of plain floats, however small the entries are.

Write v(x) = u(x) 2^e(x), with the exponents e of the first v. Then u moves by S[x, y] = P[x, y] 2^(e(x) - e(y)). While
every u(x) stays between 2^-RANGE and 2^RANGE, entries of S below 2^-FLOOR cannot change a sum, and without them no term
underflows. When u leaves that range, the caller scales again.
"""

from collections.abc import Iterator

import numpy as np

from markov.domains import Array, FloatArray, Wide
from markov.elimination.products import has_long_sums
from markov.elimination.storage import Matrix, Sparse, data_of, for_scipy, submatrix, with_data

RANGE, FLOOR = 300, 700

_BLOCK_ENTRIES = 2**15
_SETTLING_STEPS = 16
_LEAST_STAY = 2.0**-8


def scaled_step_seconds(P: Matrix) -> float:
    """About the time of one such product."""
    size = P.shape[0]
    return 5e-8 * size + (1e-5 + 2e-9 * len(P.data) if isinstance(P, Sparse) else 3e-6 + 3e-10 * size * size)


def is_steady(P: Matrix, law: Array) -> bool:
    """A forecast of whether a scaling lasts: the support soon stays the same, and no state empties in a few steps."""
    stays = for_scipy(P).diagonal()
    if has_long_sums(law[None], P) or ((stays > 0) & (stays < _LEAST_STAY)).any():
        return False
    possible, support = for_scipy(with_data(P, FloatArray(data_of(P).positive().astype(float)))).T, law.positive()
    for _ in range(_SETTLING_STEPS):
        before, support = support, possible @ support > 0
        if np.array_equal(before, support):
            return True
    return False


def scaled_steps(P: Matrix, law: Wide) -> Iterator[Wide]:
    """law P, law P^2, ... in blocks of rows, for as long as one scaling lasts. law P must have the support of law."""
    if has_long_sums(law[None], P):
        return
    support = np.flatnonzero(law.positive())
    u, units = law.mantissa[support], law.exponent[support]
    inside = P if len(support) == len(law) else submatrix(P, support, support)
    moves, rows = for_scipy(_scaled(inside, law[support])).T, 8
    while True:
        block = np.empty((rows, len(u)))
        with np.errstate(all="ignore"):
            for row in block:
                u = row[:] = moves @ u
        sound = (block.min(axis=1) >= 2.0**-RANGE) & (block.max(axis=1) <= 2.0**RANGE)
        count = rows if sound.all() else int(sound.argmin())
        if count:
            laws = Wide.zeros((count, len(law)))
            laws[:, support] = Wide.scaled(block[:count], units)
            yield laws
        if count < rows:
            return
        rows = min(2 * rows, max(_BLOCK_ENTRIES // len(u), 16))


def _scaled(P: Matrix, law: Wide) -> Matrix:
    moves, units = Wide.of(data_of(P)), law.exponent
    shifts = units[P.rows()] - units[P.indices] if isinstance(P, Sparse) else units[:, None] - units
    exponents = moves.exponent + shifts
    kept = Wide(np.where(exponents > -FLOOR, moves.mantissa, 0.0), exponents)
    return with_data(P, FloatArray(kept.to_floats()))
