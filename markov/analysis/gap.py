"""The absolute spectral gap: 1 - max |z| over the eigenvalues z of P, with one eigenvalue 1 left out.

It is 0 if there are several closed classes or the closed class is periodic. The spectrum is the union of the classes'
spectra, so each class is taken alone. 1 - |z| is never formed from a z near 1. A reversible class has the gap
from its slow rates, and any other from its powers.

For rates the gap is the least -Re z over the eigenvalues z of Q, with one eigenvalue 0 left out.
"""

import math
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import count

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mat, fmpq_poly

from markov.analysis import spectrum
from markov.analysis.evolution import multiply
from markov.analysis.exponential import Uniformized
from markov.analysis.leap import leap, squarings
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Array, Wide, balls, concatenate
from markov.domains.rationals import denominator_bits
from markov.domains.wide import square_root
from markov.elimination import effort, product, solve, stationary_vector
from markov.elimination.effort import Budget, SearchBudget
from markov.elimination.products import product_seconds
from markov.elimination.storage import (
    Matrix,
    Sparse,
    dense,
    entries,
    normalized,
    off_diagonal,
    row_sums,
    submatrix,
    widened,
)
from trees.common.balls import current_precision, precision
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import AccuracyError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.numbers.scalars import to_fraction

TOLERANCE = 1e-12
LOOSEST = 1e-9
"""The relative error that is accepted, and stated, where the characteristic polynomial would take too long."""

_MOST_EXACT_STATES = 60
_MOST_SKEW = 1e-10


def spectral_gap(P: Matrix, structure: Structure, rates: bool = False) -> tuple[Fraction | Wide, float]:
    """The gap and its relative error. It is a Fraction if P is small and exact, and a rational eigenvalue sets it."""
    if len(structure.roots) > 1 or not (rates or structure.periods == [1]):
        return Fraction(0) if P.domain.exact else Wide.zeros(1), 0.0
    sizes = [len(members) for members in structure.classes if len(members) > 1]
    largest = max(sizes, default=1)
    require_memory(400 * largest**2, f"the spectrum of a class of {largest:,} states")
    budget = SearchBudget(f"the spectral gap of {structure.size:,} states", product_seconds(largest, largest))
    spectra = sum(1e-3 + 1e-8 * structure.size + 20 * product_seconds(size, size) for size in sizes)
    budget.foresee(spectra, spectra)
    budget.spend(spectra)
    floats = widened(P)
    with progress("Spectral gap") as advance:
        gaps = _lone_states(floats if rates else normalized(floats), structure)
        for members, closed in zip(structure.classes, structure.closed, strict=True):
            if len(members) > 1:
                work = _Work(budget, advance, len(members))
                gaps.append(_closed(P, members, work, rates) if closed else _transient(floats, members, work))
    gaps = gaps or [arb(1)]
    gap = min(ball.mid() for ball in gaps)
    if P.domain.exact and structure.size <= _MOST_EXACT_STATES:
        rational = min(spectrum.rational_rates(P), default=None) if rates else _rational_gap(dense(P), gap)
        if rational is not None:
            return rational, 0.0
    return balls.to_wide([gap]), max(balls.relative_error(ball) for ball in gaps if not ball > gap)


class _Work:
    def __init__(self, budget: SearchBudget, advance: Callable[[float], None], size: int) -> None:
        self.budget, self._advance, self._cost = budget, advance, 2 * product_seconds(size, size)

    def foresee(self, fewest: int, most: int) -> None:
        self.budget.foresee(fewest * self._cost, most * self._cost)

    def one_product(self) -> None:
        self.budget.spend(self._cost)
        self._advance(1)


def _lone_states(P: Matrix, structure: Structure) -> list[arb]:
    """A transient class of one state has the eigenvalue P[x, x], so its gap is the probability of leaving."""
    lone = (np.bincount(structure.component) == 1)[structure.component] & ~structure.recurrent
    if not lone.any():
        return []
    leaving = Wide.of(row_sums(off_diagonal(P))[lone])
    return [min(balls.to_balls(leaving[leaving.exponent == leaving.exponent.min()]))]


def decay_rate(P: Matrix, members: Indices) -> arb:
    """The least eigenvalue of I - P, or of -Q, on a class that can be left. P is in floats."""
    size, what = len(members), f"the rate of leaving a class of {len(members):,} states"
    require_memory(100 * size**2, what)
    return _transient(P, members, _Work(SearchBudget(what, product_seconds(size, size)), lambda _: None, size))


def _transient(P: Matrix, members: Indices, work: _Work) -> arb:
    """1/gap is the Perron root of the positive matrix G = (I - P)^-1 on the class.

    For every positive v it lies between the least and the largest entry of Gv/v (Collatz and Wielandt).
    """
    power = G = solve(P, members, Wide.of(np.eye(len(members))))
    work.foresee(0, 20)
    while True:
        work.one_product()
        v = power.sum(1)
        ratios = balls.to_balls(v / product(G, v))
        gap = min(ratios).union(max(ratios))
        if balls.right_to(gap, TOLERANCE / 10):
            return gap
        power = product(power, power)
        power = power / power.sum()


def _closed(P: Matrix, members: Indices, work: _Work, rates: bool) -> arb:
    block = submatrix(P, members, members)
    if not rates:
        floats = normalized(widened(block))
        gap = _reversible(floats)
        if gap is not None:
            return _with_both_signs(floats, gap)
        return _from_powers(Wide.of(dense(floats)), lambda: balls.stochastic_balls(dense(block)), work)
    if (gap := _reversible(block)) is not None:
        return gap
    chain = Uniformized(block)
    h = Fraction(2) ** -chain.bits
    gap = _from_powers(chain.skeleton(h, Budget(work.budget.what)), lambda: chain.in_balls(h), work)
    return -(-gap).log1p() * arb((1, chain.bits))


def _reversible(P: Matrix) -> arb | None:
    """The slowest rate of an irreducible chain, if it is reversible up to the rounding of its entries."""
    flows = spectrum.stationary_flows(P, Structure(P))
    if flows is None or flows.skew > _MOST_SKEW:
        return None
    rates, error = spectrum.slow_rates(flows, 1)
    return balls.to_balls(rates)[0] * arb(1, max(error, TOLERANCE / 10))


def _with_both_signs(P: Matrix, slowest: arb) -> arb:
    """The lesser of the `slowest` rate of a reversible P and 1 + z, for its least eigenvalue z.

    Where floats lose 1 + z, it is a slow rate of the chain that also counts whether time is odd, which has both z and
    -z as eigenvalues.
    """
    floats = Wide.of(dense(P))
    if slowest < 2 * floats.to_floats().diagonal().min():
        return slowest
    least = np.linalg.eigvalsh(square_root(floats * floats.T).to_floats())[0]
    negative = arb(1 + float(least), _rounding(len(floats)))
    if slowest < negative or balls.right_to(negative, TOLERANCE / 2):
        return slowest.min(negative)
    (rows, columns, values), size = entries(P), P.shape[0]
    sources, targets = np.append(rows, rows + size), np.append(columns + size, columns)
    gap = _reversible(Sparse.from_entries(sources, targets, concatenate([values, values]), (2 * size, 2 * size)))
    if gap is None:
        raise AccuracyError("the chain is almost reversible and almost of period 2, and floats lose its gap")
    return gap


def _from_powers(P: Wide, in_balls: Callable[[], arb_mat], work: _Work) -> arb:
    """The gap of an irreducible P: from its squares, or else from the characteristic polynomial of P `in_balls`."""
    gap = _by_squaring(P, work)
    allowance = effort.SPARE_SECONDS if balls.right_to(gap, LOOSEST) else effort.UNFORESEEN_SECONDS
    for bits in balls.precisions():
        cost = 1e-3 * bits + len(P) * balls.product_seconds(len(P), len(P), bits) / 2
        allowance -= cost
        if balls.right_to(gap, TOLERANCE) or allowance < 0:
            break
        with precision(bits):
            coefficients = in_balls().charpoly().coeffs()
            without_one = np.cumsum(np.array(coefficients[:0:-1], dtype=object))[::-1].tolist()
            gap = min(gap, _from_polynomial(without_one), key=lambda ball: ball.rad())
    if not balls.right_to(gap, LOOSEST):
        raise AccuracyError(
            f"the eigenvalues of this class of {len(P):,} states are too sensitive for floats, and certifying "
            "them would pass the work limit. mixing_time does not depend on them."
        )
    return gap


def _by_squaring(P: Wide, work: _Work) -> arb:
    """The gap with an error estimate, from a power t at which |z|^t is near neither 1 nor 0, so that LAPACK sees it.

    The powers are accurate in every entry. Scaled by sqrt(q) they have norm 1, and are symmetric if P is reversible.
    """
    q = Wide.of(stationary_vector(P))
    P, span = leap(P, q, work.budget)
    work.foresee(*squarings(P, q))
    root = square_root(q)
    latest: deque[tuple[int, Floats]] = deque(maxlen=6)
    for k in count():
        work.one_product()
        latest.append((k, (P * root[:, None] / root).to_floats() - (root[:, None] * root).to_floats()))
        if np.linalg.norm(latest[-1][1]) < 0.5:
            break
        P = multiply(P, P)
    best = arb(0.5, 0.5)
    for k, deviation in reversed(latest):
        radius = _spectral_radius(deviation)
        gap = 1 - radius if k == 0 and span == 1 else -(radius.log() / (span * arb((1, k)))).expm1()
        if gap.is_finite() and gap.rad() < best.rad():
            best = gap
        if balls.right_to(best, TOLERANCE):
            break
    return best


def _rounding(size: int) -> float:
    """What LAPACK adds to a matrix of norm 1."""
    return 2.3e-16 * (20 + math.sqrt(size))


def _spectral_radius(A: Floats) -> arb:
    """max |z| for a matrix of norm at most 1. An eigenvalue moves by its condition number times the rounding."""
    rounding = _rounding(len(A))
    skew = float(np.linalg.norm(A - A.T)) / 2
    if skew < 10 * rounding:
        return arb(float(np.abs(np.linalg.eigvalsh((A + A.T) / 2)).max()), rounding + skew)
    from scipy.linalg import eig

    values, left, right = eig(A, left=True)
    sizes = np.abs(values)
    errors = rounding / np.maximum(np.abs((left.conj() * right).sum(0)), 1e-200)
    rivals = sizes >= sizes.max() / 2  # The rest are squashed by the power, however sensitive they are.
    return arb(float((sizes - errors)[rivals].max())).union(float((sizes + errors)[rivals].max()))


def _from_polynomial(coefficients: list[arb]) -> arb:
    """A ball around 1 - max |z| over the roots of a monic polynomial, whose coefficients rise in degree.

    Graeffe's step squares the roots. With b_j the coefficient j places below the leading one and b = max |b_j|^(1/j),
    the largest root lies between b/n and 2b, and that factor of 2n shrinks with each step that is undone.
    """
    degree, best = len(coefficients) - 1, arb(0.5, 0.5)
    for k in range(current_precision()):
        with precision(96):
            places = list(enumerate(coefficients[:-1]))
            low = max(_root(value.abs_lower(), degree - j) for j, value in places)
            high = max(_root(value.abs_upper(), degree - j) for j, value in places)
            least, most = (-(end.log() / 2**k).expm1() if end > 0 else arb(1) for end in (3 * high, low / (degree + 1)))
            gap = least.union(most)
        if gap.is_finite() and gap.rad() < best.rad():
            best = gap
        if balls.right_to(best, 1e-17) or (k and not low > 0):
            break
        even, odd = arb_poly(coefficients[::2]), arb_poly(coefficients[1::2])
        coefficients = (even * even - (odd * odd).left_shift(1)).coeffs()
    return best


def _root(size: arb, degree: int) -> arb:
    """flint takes most roots of 0 to be NaN."""
    return size if size.is_zero() else size.root(degree).mid()


def _rational_gap(P: Array, gap: arb) -> Fraction | None:
    """The gap as a Fraction, if a rational eigenvalue provably sets it."""
    if sum(denominator_bits(row) for row in P) > spectrum.MOST_EXACT_BITS:
        return None
    rest = fmpq_mat(RATIONALS.operand(P).tolist()).charpoly() // fmpq_poly([-1, 1])
    roots = rest.roots()
    candidate = 1 - max((abs(root) for root, _ in roots), default=fmpq(0))
    for root, times in roots:
        rest //= fmpq_poly([-root, 1]) ** times
    if rest.degree() == 0:
        return to_fraction(candidate)
    if not abs(arb(candidate) / gap - 1) < 10 * LOOSEST:
        return None
    with precision(4096):
        others = _from_polynomial([arb(value) for value in rest.coeffs()])
        return to_fraction(candidate) if others > candidate else None
