"""Laws in time: p_t = p_0 P^t, step by step or from the squares P, P^2, P^4, ...

In floats every square is scaled back to row sums of 1. That keeps the error of the large entries, which would otherwise
double with each squaring, tied to that of the small ones, so it grows like log t and not like t.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar, overload

import numpy as np

from markov.domains import Array, RationalFunctions, Wide, concatenate, side_by_side
from markov.domains.floats import passes_float_range
from markov.domains.rationals import denominator_bits, operation_seconds
from markov.elimination.accuracy import PROMISE, report, report_error
from markov.elimination.effort import FLOAT_ADVICE, Budget, most_seconds
from markov.elimination.products import product, product_seconds, step_seconds
from markov.elimination.scaling import PAYING_STEPS, is_steady, scaled_step_seconds, scaled_steps
from markov.elimination.storage import Matrix, Sparse, compact, data_of, dense, normalized
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import memory_budget, require_memory
from trees.common.machine.progress import progress, track
from trees.common.wording.sentences import Remedy, say

T = TypeVar("T")

LAW_ERROR = 2e-14
"""The relative error that squaring leaves in a law."""

STEP_ERROR = 2.3e-16
SAFE_STEPS = 4000
"""Up to here, single steps in floats keep 12 digits whatever the chain."""

MOST_DIGITS = 1_000_000

SECONDS_AGAINST_DRIFT = 30
"""So much work goes into squares, which do not drift, even where single steps would be cheaper."""

_FEW_STEPS = 20
_FLOOR = -(2**56)  # Exponents stop falling here, so that they cannot wrap around. See `require_in_range`.


@overload
def multiply(A: Wide, B: Matrix) -> Wide: ...
@overload
def multiply(A: Matrix, B: Matrix) -> Array: ...
def multiply(A: Matrix, B: Matrix) -> Array:
    """A @ B for rows that are laws."""
    result = dense(product(A, B))
    if not isinstance(result, Wide):
        return result
    result = result / result.sum(1)[:, None]
    return Wide.scaled(result.mantissa, np.maximum(result.exponent, _FLOOR))


def single_steps(P: Matrix, law: Array) -> Iterator[Array]:
    """The laws at the times 0, 1, 2, ... in blocks of rows. In floats a row sums to 1 only up to its drift."""
    laws, waiting, pause = law[None], 0, 1
    while True:
        yield laws
        before, laws = laws[-1:], multiply(laws[-1:], P)
        waiting -= 1
        if isinstance(laws, Wide) and waiting < 0 and np.array_equal(before.positive(), laws.positive()):
            count = 0
            for block in scaled_steps(P, laws[0]):
                yield laws
                laws, count = block, count + len(block)
            # Where the law changes too fast for one scaling to pay, it is tried less and less often.
            waiting, pause = (0, 1) if count > PAYING_STEPS else (pause, 2 * pause)


def single_step_seconds(P: Matrix, law: Array) -> float:
    """About the time of each of many `single_steps` in floats."""
    slow = step_seconds(P, 1)
    return scaled_step_seconds(P) + slow / 50 if is_steady(P, law) else slow


def require_numbers(P: Matrix) -> None:
    """Refuse a matrix of formulas, where numbers must be compared."""
    if P.domain.symbolic:
        ways = Remedy("chain.subs(...)"), Remedy("chain.to_float()", "floats")
        raise InputError(say("this needs rationals or floats, not formulas: use {} or {}", *ways))


def require_in_range(values: Array) -> None:
    """Refuse probabilities that owe their size to the floor under the exponents."""
    if isinstance(values, Wide) and (values.positive() & (values.exponent < _FLOOR // 2)).any():
        raise TooLargeError("after so many steps a probability is below 10^(-10^16), where even wide floats end")


def report_steps(values: Array, steps: int, error: float) -> None:
    """Report the relative `error` of so many steps."""
    if error <= PROMISE and steps > SAFE_STEPS and passes_float_range(values):
        report_decay()
    report_error(error)


def report_decay() -> None:
    """A value that has decayed by exp(-s) has s times the rounding."""
    report("decay", "Floats, accurate in every entry; below the float range, in its logarithm.")


class Squares(Generic[T]):
    """`squares[k]` is the first matrix to the power 2^k. Each is made when it is first read."""

    def __init__(self, first: T, times: Callable[[T, T], T], size_in_bytes: int = 0) -> None:
        self._made = [first]
        self._size = size_in_bytes
        self.multiply = times

    def __getitem__(self, k: int) -> T:
        require_memory((k + 4) * self._size, f"keeping {k + 1} powers of the matrix")
        while len(self._made) <= k:
            self._made.append(self.multiply(self._made[-1], self._made[-1]))
        return self._made[k]

    def walk(self, start: T, times: Iterable[int]) -> Iterator[T]:
        """`start` times the power t for each t, by its binary digits, reusing the leading ones of the last t."""
        path = [(0, start)]
        for t in times:
            while path[-1][0] and not 0 <= t - path[-1][0] < path[-1][0] & -path[-1][0]:
                path.pop()
            while rest := t - path[-1][0]:
                k = rest.bit_length() - 1
                path.append((path[-1][0] + 2**k, self.multiply(path[-1][1], self[k])))
            yield path[-1][1]


class Evolution:
    """`start` P^t for rising `times`, by whichever way is cheaper and keeps the digits; `backwards`, P^t `start`.

    Either way the rows of `start` are laws.
    """

    def __init__(
        self, P: Matrix, start: Array, times: Sequence[int], budget: Budget | None = None, backwards: bool = False
    ) -> None:
        self._P = P if P.domain.exact else compact(normalized(P))
        self._start, self._times, self._backwards = start, times, backwards
        self._single = len(start) == 1 and not backwards
        stepping, squaring = _costs(P, start.T if backwards else start, times)
        if self._single and not P.domain.exact and times[-1] > _FEW_STEPS:
            stepping = min(times[-1], 10**30) * single_step_seconds(self._P, start[0])
        drifts = not P.domain.exact and times[-1] > SAFE_STEPS
        self.squaring = squaring < stepping or (drifts and squaring < SECONDS_AGAINST_DRIFT)
        budget = budget or Budget("following the law for so many steps", most_seconds(P.domain))
        budget.spend(squaring if self.squaring else stepping, _advice(P))
        self.error = self.drift(times[-1]) if drifts else 0.0
        """The last drift, if it may pass 1e-12."""

    def drift(self, t: int) -> float:
        """A bound on the relative error that single steps have piled up at time t."""
        return 0.0 if self.squaring else t * STEP_ERROR

    def __iter__(self) -> Iterator[Array]:
        if self._single and not self.squaring:
            return (law[None] for block in self._blocks() for law in normalized(block))
        if not self.squaring:
            return self._steps()
        if len(self._times) == 1:
            return iter([self._one_power(self._times[0])])
        walk = Squares(dense(self._P), self._apply).walk(self._start, self._times)
        return track(walk, "Following the law", len(self._times))

    def means(self, weights: Array) -> Array:
        """For a start of one law, the mean of each column of `weights`, a row for each time."""
        columns = side_by_side([weights, weights.domain.ones(len(weights))])
        sums = concatenate([product(laws, columns) for laws in (self if self.squaring else self._blocks())])
        return sums[:, :-1] if sums.domain.exact else sums[:, :-1] / sums[:, -1:]

    def _blocks(self) -> Iterator[Array]:
        """The rows of `single_steps` that are wanted."""
        times, passed = np.array(self._times), 0
        with progress("Following the law", self._times[-1] + 1) as advance:
            for block in single_steps(self._P, self._start[0]):
                first, last = np.searchsorted(times, [passed, passed + len(block)])
                if first < last:
                    yield block[times[first:last] - passed]
                if last == len(times):
                    return
                passed += len(block)
                advance(len(block))

    def _apply(self, laws: Array, power: Matrix) -> Array:
        return multiply(power, laws) if self._backwards else multiply(laws, power)

    def _steps(self) -> Iterator[Array]:
        laws, wanted = self._start, set(self._times)
        for t in track(range(self._times[-1] + 1), "Following the law"):
            if t:
                laws = self._apply(laws, self._P)
            if t in wanted:
                yield laws

    def _one_power(self, t: int) -> Array:
        """From the lowest binary digit up, which keeps one square at a time."""
        laws, square = self._start, dense(self._P)
        for k in track(range(t.bit_length()), "Squaring"):
            if k:
                square = multiply(square, square)
            if t >> k & 1:
                laws = self._apply(laws, square)
        return laws


def _costs(P: Matrix, start: Array, times: Sequence[int]) -> tuple[float, float]:
    """The estimated seconds for single steps and for squaring."""
    rows, size = start.shape
    last, bits = float(min(times[-1], 10**30)), times[-1].bit_length()
    moves = len(P.data) if isinstance(P, Sparse) else size * size
    uses = min(len(times) * bits, last)
    if P.domain.exact:
        operation, room = _exact_operation(data_of(P), start, last), 100
        step, use = 1e-4 + rows * moves * operation, 1e-4 + rows * size**2 * operation
        square = size**3 * operation + bits * 1e-4 + bits * size**3 * 1e-8
    else:
        use, square, room = product_seconds(rows, size), bits * product_seconds(size, size), 16
        step = step_seconds(P, rows)
    kept = 6 + (bits * (1 + rows / size) if len(times) > 1 else 0)
    if kept * room * size**2 >= memory_budget():
        return last * step, math.inf
    return last * step, square + uses * use


def _advice(P: Matrix) -> str:
    if P.domain.symbolic:
        return say("Give the parameters values with {}. {}", Remedy("chain.subs"), FLOAT_ADVICE)
    return FLOAT_ADVICE if P.domain.exact else ""


def _exact_operation(moves: Array, start: Array, t: float) -> float:
    domain = moves.domain
    if isinstance(domain, RationalFunctions):
        degree, parameters = domain.degree(start) + t * max(domain.degree(moves), 1), len(domain.generators)
        return 2e-5 * min(math.comb(int(degree) + parameters, parameters), 10**30) * (1 + degree / 50)
    length = denominator_bits(start) + t * denominator_bits(moves)
    if length * math.log10(2) > MOST_DIGITS:
        raise TooLargeError(
            say("the exact law after so many steps may have over {:,} digits. {}", MOST_DIGITS, FLOAT_ADVICE)
        )
    return operation_seconds(length)
