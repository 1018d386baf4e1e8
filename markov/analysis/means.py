"""Means of a real function f of the state: E f(X_t) over time, and the drift E[f(X_0) - f(X_1)] from each state.

In floats the positive and the negative terms are summed apart, each with all its digits, and subtracted last.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.analysis.evolution import STEP_ERROR, Evolution, report_steps, require_in_range
from markov.analysis.exponential import laws_at
from markov.domains import RATIONALS, Array, Wide, concatenate, into_field, side_by_side
from markov.domains.wide import at_most, difference
from markov.elimination import product
from markov.elimination.accuracy import PROMISE, report
from markov.elimination.storage import Matrix, alike, entries, row_sums
from trees.common.containers.arrays import Indices, Mask, objects
from trees.common.machine.limits import require_memory
from trees.common.wording.values import Value, is_mpf, is_sympy
from trees.numbers.parameters import read_parameter

_ROUNDING = 8 * STEP_ERROR


def curve(P: Matrix, start: Array, f: Sequence[Value], times: Sequence[int]) -> list[Value]:
    """E f(X_t) at each time."""
    if P.domain.exact and (exact := _exactly(P, [*f, *map(start.item, range(len(f)))])) is not None:
        P, both = exact
        found = Evolution(P, both[None, len(f) :], times).means(both[: len(f), None])
        return [found.item((k, 0)) for k in range(len(times))]
    (P, start), (sizes, negative) = alike(P, Wide.of(start)), _split(f)
    laws = Evolution(P, start[None], times)
    parts, sums = side_by_side([sizes * ~negative, sizes * negative]), Wide.zeros((len(times), 2))
    used = np.flatnonzero(parts.positive().any(axis=0))  # A sum of 0 would be checked for underflow at each time.
    sums[:, used] = laws.means(parts[:, used])
    require_in_range(sums)
    report_steps(sums, times[-1], laws.error)
    return _net(sums[:, 0], sums[:, 1], "the mean of |f|")


def curve_of_rates(rates: Matrix, start: Array, f: Sequence[Value], times: Sequence[Fraction]) -> list[Value]:
    """The same in continuous time, in floats."""
    sizes, negative = _split(f)
    parts = side_by_side([sizes * ~negative, sizes * negative])
    sums = Wide.of(concatenate([product(laws, parts) for laws in laws_at(rates, start[None], times)]))
    return _net(sums[:, 0], sums[:, 1], "the mean of |f|")


def drift(P: Matrix, f: Sequence[Value]) -> list[Value]:
    """The mean fall of f in one step from each state; for rates, in a unit of time."""
    if P.domain.exact and (exact := _exactly(P, f)) is not None:
        P, values = exact
        return list(map((values * row_sums(P) - product(P, values)).item, range(len(f))))
    require_memory(120 * int(P.positive().sum() if isinstance(P, Array) else len(P.data)), "the drift")
    rows, columns, chances = entries(P)
    sizes, rises = _changes(f, rows, columns)
    terms = Wide.of(chances) * sizes
    falling, rising = (terms[chosen].sum_by(rows[chosen], len(f)) for chosen in (~rises, rises))
    return _net(falling, rising, "the mean size of a change")


def _exactly(P: Matrix, f: Sequence[Value]) -> tuple[Matrix, Array] | None:
    """Both in one exact domain. None if a value is a float, or is irrational where all else is rational."""
    if all(isinstance(value, Fraction) for value in f):
        return alike(P, RATIONALS.of(objects(list(f))))
    symbolic = P.domain.symbolic or any(getattr(value, "free_symbols", ()) for value in f)
    if symbolic and all(isinstance(value, Fraction) or is_sympy(value) for value in f):
        return alike(P, into_field(list(f)))
    return None


def _split(f: Sequence[Value]) -> tuple[Wide, Mask]:
    """|f|, and where f is negative."""
    return Wide.of(objects([abs(value) for value in f])), np.array([bool(value < 0) for value in f])


def _changes(f: Sequence[Value], before: Indices, after: Indices) -> tuple[Wide, Mask]:
    """The size of each change, and whether it is a rise. Values are subtracted before they are rounded."""
    sizes, negative = _split(f)
    if all(isinstance(value, float) or is_mpf(value) or _is_short(value) for value in f):
        a, b = sizes[before], sizes[after]
        opposite = negative[before] != negative[after]
        gaps = difference(a, b) * ~opposite + (a + b) * opposite
        return gaps, np.where(opposite, negative[before], at_most(a, b) != negative[before])
    exact = RATIONALS.operand(objects([_as_fraction(value) for value in f]))
    changes = exact[after] - exact[before]
    return Wide.of(np.abs(changes)), changes > 0


def _is_short(value: Value) -> bool:
    return isinstance(value, Fraction) and abs(value) < 2**53 and float(value) == value


def _as_fraction(value: Value) -> Fraction:
    if is_mpf(value):
        return int(np.sign(value)) * Fraction(int(value.man)) * Fraction(2) ** int(value.exp)
    return Fraction(value) if isinstance(value, float) else read_parameter(value, "a value of the function").value


def _net(plus: Wide, minus: Wide, scale: str) -> list[Value]:
    """plus - minus. What is no more than their rounding has no sign, and reads 0."""
    whole, net = plus + minus, difference(plus, minus)
    if not at_most(whole * _ROUNDING, net * PROMISE).all():
        report("cancelling", f"Floats. Terms cancel, so errors are small beside {scale}, and mere rounding reads 0.")
    net = net * ~at_most(net, whole * _ROUNDING)
    signs = np.where(at_most(minus, plus) | ~net.positive(), 1, -1).tolist()
    return [sign * net.item(k) for k, sign in enumerate(signs)]
