"""Exact systems. States with few links are eliminated one by one, and flint solves the dense core that is left.

The next state is the one with the fewest pairs of a predecessor and a successor (Markowitz's rule), so an acyclic chain
gains no links. Formulas have no core.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.elimination import effort
from markov.elimination.functions import RationalFunction
from markov.elimination.integers import row_bits, solve_table
from markov.matrix import Matrix, Sparse, complement, is_exact, is_symbolic, zeros
from trees.common.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.progress import progress

Rows = list[dict[int, Any]]
"""The rates from each of k states to the others, and under the key k its exits."""

Meter = Callable[[int, Any, Any], None]
"""Is told of so many operations on numbers like these two, and refuses to go on when the work is used up."""

MOST_PAIRS = 400
"""A state with more pairs, or with more pairs than there are states left, belongs to the core."""

TRIAL_SECONDS = 8.0
"""Digits often grow far less than their bound. A sparse solve whose bound is impractical gets this much work."""


def solve_exact(P: Matrix, inner: Indices, B: NDArray[Any], left: bool) -> NDArray[Any]:
    """The solution for each row of B, in rationals or in any other field."""
    if (table := _dense_table(P, inner)) is not None:
        return solve_table(table, B, left)
    return solve_rows(rows_of(P, inner), B, left, rational=not is_symbolic(P))


def normalised(weights: NDArray[Any]) -> NDArray[Any]:
    """Rationals divided by their sum, which can cost far more than finding them did."""
    effort.require_practical(sum(effort.operation_seconds(w.height_bits()) for w in weights) / 2, len(weights))
    with progress("Normalising the law"):
        total = sum(weights.tolist())
        return np.array([weight / total for weight in weights], dtype=object)


def is_all_core(rates: Matrix) -> bool:
    """Whether these are dense rationals in which no state is cheap to eliminate."""
    if not isinstance(rates, np.ndarray) or not is_exact(rates) or is_symbolic(rates):
        return False
    linked = rates.astype(bool)
    np.fill_diagonal(linked, False)
    return bool((linked.sum(axis=0) * linked.sum(axis=1)).min() > min(MOST_PAIRS, len(rates)))


def _dense_table(P: Any, inner: Indices) -> NDArray[Any] | None:
    """The rates and the exits, if all the states belong to the core."""
    if isinstance(P, Sparse) or not is_all_core(rates := P[np.ix_(inner, inner)]):
        return None
    return np.column_stack([rates, P[np.ix_(inner, complement(inner, len(P)))].sum(axis=1)])


def rows_of(P: Any, inner: Indices) -> Rows:
    """The system of `P[inner, inner]`."""
    k, rows = len(inner), []
    position = {state: x for x, state in enumerate(inner.tolist())}
    for state, x in position.items():
        stored = slice(P.indptr[state], P.indptr[state + 1]) if isinstance(P, Sparse) else None
        moves = zip(P.indices[stored].tolist(), P.data[stored], strict=True) if stored else enumerate(P[state])
        row: dict[int, Any] = {}
        for target, rate in moves:
            if rate and (y := position.get(target, k)) != x:
                row[y] = row[y] + rate if y in row else rate
        rows.append(row)
    return rows


@dataclass(frozen=True)
class _Plan:
    """The states to eliminate, each with its predecessors and successors at that time, and the core."""

    steps: list[tuple[int, set[int], set[int]]]
    core: list[int]

    def operations(self, columns: int) -> int:
        return sum(
            (len(before) + columns) * (len(after) + 1) + columns * len(before) for _, before, after in self.steps
        )

    def core_seconds(self, answer_bits: float, columns: int) -> float:
        return effort.dense_seconds(len(self.core), answer_bits / max(len(self.core), 1), columns)

    def bits(self, rows: Rows) -> list[float]:
        """The bits of each row, sampled in the core. Their sum bounds the bits of the answer."""
        sample = [row_bits(rows[x].values()) for x in self.core[:: len(self.core) // 8 + 1]]
        bits = [sum(sample) / max(len(sample), 1)] * len(rows)
        for s, _, _ in self.steps:
            bits[s] = row_bits(rows[s].values())
        return bits

    def seconds(self, bits: list[float], columns: int) -> float:
        """A rate has at most the bits of the eliminated rows that it passes through."""
        grown, total = list(bits), self.core_seconds(sum(bits), columns)
        # One factor of each product is usually short, which makes it far cheaper than a full operation.
        substitution = columns * effort.operation_seconds(sum(bits)) / 8
        place = {s: number for number, (s, _, _) in enumerate(self.steps)}
        for s, before, after in self.steps:
            total += len(before) * (len(after) + 1) * effort.operation_seconds(grown[s])
            total += (len(before) + len(after) + 1) * substitution
            if before and after:
                grown[min(before | after, key=lambda x: place.get(x, len(bits)))] += grown[s]
        return total


def _plan(rows: Rows, rational: bool) -> _Plan:
    k = len(rows)
    after, before = [row.keys() - {k} for row in rows], [set[int]() for _ in rows]
    for x, targets in enumerate(after):
        for y in targets:
            before[y].add(x)
    queue = [(len(before[x]) * len(after[x]), x) for x in range(k)]
    heapq.heapify(queue)
    steps, remaining = [], set(range(k))
    while queue:
        pairs, s = heapq.heappop(queue)
        if s not in remaining or pairs != len(before[s]) * len(after[s]):
            continue
        if rational and pairs > min(MOST_PAIRS, len(remaining)):
            break
        remaining.remove(s)
        steps.append((s, before[s], after[s]))
        for near, links in ((before[s], after), (after[s], before)):
            for x in near:
                links[x] |= links[s]
                links[x] -= {x, s}
        for x in before[s] | after[s]:
            heapq.heappush(queue, (len(before[x]) * len(after[x]), x))
    return _Plan(steps, sorted(remaining))


def _meter(plan: _Plan, bits: list[float] | None, columns: int) -> Meter:
    """Work is counted from the lengths of the numbers, not by the clock, so every machine refuses alike.

    Formulas have no `bits`, and no bound.
    """
    k, left = len(plan.steps) + len(plan.core), effort.MOST_SECONDS if bits is None else effort.most_seconds()
    refusal = TooLargeError(f"the formulas for {k:,} states take too long. Give values to some of the parameters.")
    if bits is not None:
        bound, least = plan.seconds(bits, columns), plan.operations(columns) * effort.operation_seconds(0)
        if bound <= left:
            return lambda *_: None
        refusal = effort.impractical(k, bound)
        if 3 * least > left or plan.core_seconds(sum(bits), columns) > min(TRIAL_SECONDS, left):
            raise refusal
        left = min(TRIAL_SECONDS, left) + 3 * least

    def spend(operations: int, a: Any, b: Any) -> None:
        nonlocal left
        if bits is not None:
            left -= operations * effort.mixed_seconds(a.height_bits(), b.height_bits())
        else:
            left -= operations * (a.seconds_with(b) if isinstance(a, RationalFunction) else effort.operation_seconds(0))
        if left < 0:
            raise refusal

    return spend


def solve_rows(rows: Rows, B: NDArray[Any], left: bool, rational: bool) -> NDArray[Any]:
    """The solution for each row of B. It uses up `rows`."""
    with progress("Ordering states"):
        plan = _plan(rows, rational)
    bits = plan.bits(rows) if rational else None
    spend = _meter(plan, bits, len(B))
    factors, X = [], B.tolist()
    with progress("Eliminating states", len(plan.steps) * (1 + 2 * len(B))) as advance:
        for s, before, _ in plan.steps:
            pivot, entering, leaving = _eliminate(rows, s, before, spend)
            factors.append((s, pivot, leaving, entering) if left else (s, pivot, entering, leaving))
            advance(1)
        for x in X:
            for s, pivot, rates, _ in factors:
                if rates and x[s]:
                    _add_multiple(x, x[s] / pivot, rates, spend)
                advance(1)
        if plan.core and bits:
            _solve_core(rows, plan.core, X, left, sum(bits))
        for x in X:
            for s, pivot, _, rates in reversed(factors):
                x[s] = _substituted(x, s, rates, spend) / pivot
                advance(1)
    solution = np.empty(B.shape, dtype=object)
    solution[:] = X
    return solution


def _eliminate(rows: Rows, s: int, before: set[int], spend: Meter) -> tuple[Any, Any, Any]:
    """Remove state s. Return its pivot, the rates into it and the rates from it to other states."""
    leaving, entering = rows[s], {x: rows[x].pop(s) for x in before}
    first, *others = leaving.values()
    pivot = sum(others, first)
    spend(len(others), first, pivot)
    for x, rate in entering.items():
        row, share = rows[x], rate / pivot
        spend(len(leaving), share, pivot)
        for y, onward in leaving.items():
            if y != x:
                row[y] = _sum(row[y], share * onward, spend) if y in row else share * onward
    leaving.pop(len(rows), None)
    return pivot, entering, leaving


def _sum(a: Any, b: Any, spend: Meter) -> Any:
    spend(1, a, b)
    return a + b


def _add_multiple(x: list[Any], share: Any, rates: dict[int, Any], spend: Meter) -> None:
    for y, rate in rates.items():
        spend(1, share, rate)
        x[y] = _sum(x[y], rate * share, spend)


def _substituted(x: list[Any], s: int, rates: dict[int, Any], spend: Meter) -> Any:
    total = x[s]
    for y, rate in rates.items():
        if x[y]:
            spend(1, x[y], rate)
            total = _sum(total, rate * x[y], spend)
    return total


def _solve_core(rows: Rows, core: list[int], X: list[list[Any]], left: bool, answer_bits: float) -> None:
    position = {state: x for x, state in enumerate([*core, len(rows)])}
    B = np.array([[x[state] for state in core] for x in X], dtype=object)
    table: Any = zeros((len(core), len(core) + 1), B)
    for x, state in enumerate(core):
        table[x, [position[y] for y in rows[state]]] = list(rows[state].values())
    for side, solution in zip(X, solve_table(table, B, left, answer_bits), strict=True):
        for state, value in zip(core, solution, strict=True):
            side[state] = value
