"""Laws in time: p_t = p_0 P^t, step by step or from the squares P, P^2, P^4, ...

In floats every square is scaled back to row sums of 1. That keeps the error of the large entries, which would otherwise
double with each squaring, tied to that of the small ones, so it grows like log t and not like t.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from markov.analysis import effort
from markov.analysis.effort import Budget
from markov.arithmetic import denominator_bits, unit_rows
from markov.elimination.effort import FLOAT_ADVICE, operation_seconds
from markov.matrix import Matrix, Numbers, Sparse, data_of, dense, is_exact, is_symbolic
from markov.products import product
from markov.wide import Wide
from trees.common.errors import TooLargeError
from trees.common.limits import memory_budget, require_memory
from trees.common.progress import track

LAW_ERROR = 2e-14
"""The relative error that squaring leaves in a law."""

STEP_ERROR = 2.3e-16
SAFE_STEPS = 4000
"""Up to here, single steps in floats keep 12 digits whatever the chain."""

MOST_DIGITS = 1_000_000

_SECONDS_AGAINST_DRIFT = 30
_FLOOR = -(2**56)  # Exponents stop falling here, so that they cannot wrap around. See `require_in_range`.


def multiply(A: Any, B: Any) -> Any:
    """A @ B for rows that are laws."""
    result: Any = product(A, B)
    if is_exact(result):
        return result
    result = result / result.sum(1)[:, None]
    return Wide.scaled(result.mantissa, np.maximum(result.exponent, _FLOOR))


def require_in_range(values: Numbers) -> None:
    """Refuse probabilities that owe their size to the floor under the exponents."""
    if isinstance(values, Wide) and (values.mantissa.astype(bool) & (values.exponent < _FLOOR // 2)).any():
        raise TooLargeError("after so many steps a probability is below 10^(-10^16), where even wide floats end")


class Squares:
    """`squares[k]` is the first matrix to the power 2^k. Each is made when it is first read."""

    def __init__(self, first: Any, times: Callable[[Any, Any], Any], size_in_bytes: int = 0) -> None:
        self._made = [first]
        self._size = size_in_bytes
        self.multiply = times

    def __getitem__(self, k: int) -> Any:
        require_memory((k + 4) * self._size, f"keeping {k + 1} powers of the matrix")
        while len(self._made) <= k:
            self._made.append(self.multiply(self._made[-1], self._made[-1]))
        return self._made[k]

    def walk(self, start: Any, times: Iterable[int]) -> Iterator[Any]:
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
        self, P: Matrix, start: Any, times: Sequence[int], budget: Budget | None = None, backwards: bool = False
    ) -> None:
        self._P = P if is_exact(P) else unit_rows(P)
        self._start, self._times, self._backwards = start, times, backwards
        stepping, squaring = _costs(P, start.T if backwards else start, times)
        drifts = not is_exact(P) and times[-1] > SAFE_STEPS
        self.squaring = squaring < stepping or (drifts and squaring < _SECONDS_AGAINST_DRIFT)
        advice = ("Give the parameters values with chain.subs. " * is_symbolic(P) + FLOAT_ADVICE) * is_exact(P)
        budget = budget or Budget("following the law for so many steps", P)
        budget.spend(squaring if self.squaring else stepping, advice)
        self.error = self.drift(times[-1]) if drifts else 0.0
        """The last drift, if it may pass 1e-12."""

    def drift(self, t: int) -> float:
        """A bound on the relative error that single steps have piled up at time t."""
        return 0.0 if self.squaring else t * STEP_ERROR

    def __iter__(self) -> Iterator[Any]:
        if not self.squaring:
            return self._steps()
        if len(self._times) == 1:
            return iter([self._one_power(self._times[0])])
        walk = Squares(dense(self._P), self._apply).walk(self._start, self._times)
        return track(walk, "Following the law", len(self._times))

    def _apply(self, laws: Any, power: Any) -> Any:
        return multiply(power, laws) if self._backwards else multiply(laws, power)

    def _steps(self) -> Iterator[Any]:
        laws, wanted = self._start, set(self._times)
        for t in track(range(self._times[-1] + 1), "Following the law"):
            laws = self._apply(laws, self._P) if t else laws
            if t in wanted:
                yield laws

    def _one_power(self, t: int) -> Any:
        """From the lowest binary digit up, which keeps one square at a time."""
        laws, square = self._start, dense(self._P)
        for k in track(range(t.bit_length()), "Squaring"):
            square = multiply(square, square) if k else square
            laws = self._apply(laws, square) if t >> k & 1 else laws
        return laws


def _costs(P: Matrix, start: Any, times: Sequence[int]) -> tuple[float, float]:
    """The estimated seconds for single steps and for squaring."""
    rows, size = start.shape
    last, bits = float(min(times[-1], 10**30)), times[-1].bit_length()
    moves = len(P.data) if isinstance(P, Sparse) else size * size
    uses = min(len(times) * bits, last)
    if is_exact(P):
        operation, room = _exact_operation(data_of(P), start, last), 100
        step, use = 1e-4 + rows * moves * operation, 1e-4 + rows * size**2 * operation
        square = size**3 * operation + bits * 1e-4 + bits * size**3 * 1e-8
    else:
        use, square, room = effort.float_product(rows, size), bits * effort.float_product(size, size), 16
        step = effort.float_step(P, rows)
    kept = 6 + (bits * (1 + rows / size) if len(times) > 1 else 0)
    return last * step, square + uses * use if kept * room * size**2 < memory_budget() else math.inf


def _exact_operation(moves: Any, start: Any, t: float) -> float:
    if is_symbolic(moves):
        degree, parameters = _degree(start) + t * max(_degree(moves), 1), moves.flat[0].field.ngens
        return 2e-5 * min(math.comb(int(degree) + parameters, parameters), 10**30) * (1 + degree / 50)
    length = denominator_bits(start) + t * denominator_bits(moves)
    if length * math.log10(2) > MOST_DIGITS:
        raise TooLargeError(f"the exact law after so many steps may have over {MOST_DIGITS:,} digits. {FLOAT_ADVICE}")
    return operation_seconds(length)


def _degree(values: Any) -> int:
    """The degree of the largest numerator or of a common denominator."""
    numerators = [max(map(sum, value.numer), default=0) for value in values.flat]
    return int(max(*numerators, sum(max(map(sum, below)) for below in {value.denom for value in values.flat})))
