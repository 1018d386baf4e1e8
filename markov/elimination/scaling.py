"""Many products v P, v P^2, ... at the speed of plain floats, however small the entries are.

Write v(x) = u(x) 2^e(x), with the exponents e of the first v. Then u moves by S[x, y] = P[x, y] 2^(e(x) - e(y)). While
every u(x) stays between 2^-RANGE and 2^RANGE, entries of S below 2^-FLOOR cannot change a sum, and without them no term
underflows. When u leaves that range, the exponents are taken anew.
"""

from collections.abc import Callable, Iterator

import numpy as np

from markov.domains import Array, FloatArray, Wide
from markov.elimination.products import has_long_sums
from markov.elimination.storage import Matrix, Sparse, data_of, for_scipy, submatrix, widened, with_data
from trees.common.containers.arrays import Floats, Indices

RANGE, FLOOR = 300, 700

PAYING_STEPS = 4
"""A scaling that lasts longer than this is cheaper than products of wide floats."""

_BLOCK_ENTRIES = 2**15
_STRIP = 128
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
    """law P, law P^2, ... in blocks of rows, for as long as scaling pays. law P must have the support of law."""
    if has_long_sums(law[None], P):
        return
    support = np.flatnonzero(law.positive())
    inside = widened(P if len(support) == len(law) else submatrix(P, support, support))
    while True:
        count = 0
        for block in _at_one_scale(inside, law[support]):
            laws = Wide.zeros((len(block), len(law)))
            laws[:, support] = block
            yield laws
            law, count = laws[-1], count + len(block)
        if count <= PAYING_STEPS:
            return


def _at_one_scale(P: Matrix, law: Wide) -> Iterator[Wide]:
    """The same for a positive law, until u leaves its range."""
    step, u, rows = _stepper(_scaled(P, law.exponent)), law.mantissa, 8
    while True:
        block = np.empty((rows, len(u)))
        with np.errstate(all="ignore"):
            for row in block:
                u = row[:] = step(u)
        sound = (block.min(axis=1) >= 2.0**-RANGE) & (block.max(axis=1) <= 2.0**RANGE)
        count = rows if sound.all() else int(sound.argmin())
        if count:
            yield Wide.scaled(block[:count], law.exponent)
        if count < rows:
            return
        rows = min(2 * rows, max(_BLOCK_ENTRIES // len(u), 16))


def _scaled(P: Matrix, units: Indices) -> Matrix:
    """S, for the exponents `units`."""
    shifts = units[P.indices] - units[P.rows()] if isinstance(P, Sparse) else units - units[:, None]
    floats = Wide.of(data_of(P)).to_floats(shifts)
    floats[floats < 2.0**-FLOOR] = 0.0
    return with_data(P, FloatArray(floats))


def _stepper(S: Matrix) -> Callable[[Floats], Floats]:
    """u -> u S. If most of a dense S is 0 around a band, as where long jumps are rare, only the band is read."""
    moves = for_scipy(S).T
    if not isinstance(S, Sparse):
        strips = [_trimmed(moves[top : top + _STRIP]) for top in range(0, len(moves), _STRIP)]
        if 2 * sum(strip.size for strip, _ in strips) < moves.size:
            strips = [(strip.copy(), columns) for strip, columns in strips]
            return lambda u: np.concatenate([strip @ u[columns] for strip, columns in strips])
    return lambda u: moves @ u


def _trimmed(strip: Floats) -> tuple[Floats, slice]:
    """The strip without its first and last columns of zeros, and the columns that are left."""
    used = np.asarray(strip.any(axis=0))
    columns = slice(used.argmax(), len(used) - used[::-1].argmax())
    return strip[:, columns], columns
