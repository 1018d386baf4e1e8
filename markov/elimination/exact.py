"""Systems in the domains of elements. States are eliminated one by one, and flint solves the dense core of rationals.

The next state is the one with the fewest pairs of a predecessor and a successor (Markowitz's rule), so an acyclic chain
gains no links. Other domains have no core.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np
from flint import fmpq

from markov.domains import RATIONALS, Array, ElementDomain, Elements
from markov.domains.rationals import operation_seconds
from markov.elimination import effort
from markov.elimination.integers import dense_seconds, row_bits, solve_table
from markov.elimination.plain import exit_rates
from markov.elimination.storage import Matrix, Sparse, entries
from trees.common.containers.arrays import Indices, Objects, objects
from trees.common.machine.progress import progress
from trees.common.wording.sentences import joined


class Element(Protocol):
    """What the elimination asks of a number."""

    def __add__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


E = TypeVar("E", bound=Element)

Rows = list[dict[int, E]]
"""The rates from each of k states to the others, and under the key k its exits."""

Meter = Callable[[int, E, E], None]
"""Is told of so many operations on numbers like these two, and refuses to go on when the work is used up."""

MOST_PAIRS = 400
"""A state with more pairs, or with more pairs than there are states left, belongs to the core."""

TRIAL_SECONDS = 8.0
"""Digits often grow far less than their bound. A sparse solve whose bound is impractical gets this much work."""


def solve_elements(domain: ElementDomain[E], P: Matrix, inner: Indices, B: Array, left: bool) -> Elements[E]:
    """The solution for each row of B."""
    rows = _rows_of(domain, P, inner)
    with progress("Ordering states"):
        plan = _plan(rows, with_core=False)
    refusal = effort.OverBudgetError(joined([f"eliminating {len(rows):,} states takes too long.", domain.advice]))
    spend = _meter(domain, effort.EXACT_SECONDS, refusal)
    return domain.wrap(_solve_rows(rows, plan, domain.operand(B), left, spend, lambda _: None))


def solve_rationals(P: Matrix, inner: Indices, B: Array, left: bool) -> Elements[fmpq]:
    """The same in rationals, whose work can be foreseen from their digits."""
    sides = RATIONALS.operand(B)
    if not isinstance(P, Sparse) and is_all_core(rates := P[np.ix_(inner, inner)]):
        table = np.column_stack([RATIONALS.operand(rates), RATIONALS.operand(exit_rates(P, inner, inner))])
        return RATIONALS.wrap(solve_table(table, sides, left))
    rows = _rows_of(RATIONALS, P, inner)
    with progress("Ordering states"):
        plan = _plan(rows, with_core=True)
    bits = plan.bits(rows)

    def solve_core(X: list[list[fmpq]]) -> None:
        _solve_core(rows, plan.core, X, left, sum(bits))

    return RATIONALS.wrap(_solve_rows(rows, plan, sides, left, _rational_meter(plan, bits, len(B)), solve_core))


def divided_by_sum(weights: Array) -> Array:
    """Rationals divided by their sum, which can cost far more than finding them did."""
    seconds = sum(operation_seconds(weight.height_bits()) for weight in RATIONALS.operand(weights))
    effort.require_practical(seconds / 2, len(weights))
    with progress("Normalising the law"):
        return weights / weights.sum()


def is_all_core(rates: Array) -> bool:
    """Whether no state of a dense matrix is cheap to eliminate."""
    linked = rates.positive()
    np.fill_diagonal(linked, False)
    return bool((linked.sum(axis=0) * linked.sum(axis=1)).min() > min(MOST_PAIRS, len(rates)))


def _rows_of(domain: ElementDomain[E], P: Matrix, inner: Indices) -> Rows[E]:
    """The system of `P[inner, inner]`."""
    k = len(inner)
    position = np.full(P.shape[0], k)
    position[inner] = np.arange(k)
    if isinstance(P, Sparse):
        sources, stored = P.stored_in(inner)
        targets, rates = P.indices[stored], P.data[stored]
    else:
        sources, targets, rates = entries(P[inner])
    rows: Rows[E] = [{} for _ in range(k)]
    for x, y, rate in zip(sources.tolist(), position[targets].tolist(), domain.operand(rates).tolist(), strict=True):
        if y != x:
            row = rows[x]
            row[y] = row[y] + rate if y in row else rate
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
        return dense_seconds(len(self.core), answer_bits / max(len(self.core), 1), columns)

    def bits(self, rows: Rows[fmpq]) -> list[float]:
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
        substitution = columns * operation_seconds(sum(bits)) / 8
        place = {s: number for number, (s, _, _) in enumerate(self.steps)}
        for s, before, after in self.steps:
            total += len(before) * (len(after) + 1) * operation_seconds(grown[s])
            total += (len(before) + len(after) + 1) * substitution
            if before and after:
                grown[min(before | after, key=lambda x: place.get(x, len(bits)))] += grown[s]
        return total


def _plan(rows: Rows[E], with_core: bool) -> _Plan:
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
        if with_core and pairs > min(MOST_PAIRS, len(remaining)):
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


def _rational_meter(plan: _Plan, bits: list[float], columns: int) -> Meter[fmpq]:
    """No meter if the bound on the work is practical, and else a short trial, as digits often stay far below it."""
    limit = effort.most_seconds()
    bound, least = plan.seconds(bits, columns), plan.operations(columns) * operation_seconds(0)
    if bound <= limit:
        return lambda *_: None
    refusal, trial = effort.impractical(len(bits), bound), min(TRIAL_SECONDS, limit)
    if 3 * least > limit or plan.core_seconds(sum(bits), columns) > trial:
        raise refusal
    return _meter(RATIONALS, trial + 3 * least, refusal)


def _meter(domain: ElementDomain[E], seconds: float, refusal: effort.OverBudgetError) -> Meter[E]:
    """A budget without the cost of its bookkeeping, as it is asked at every operation."""

    def spend(operations: int, a: E, b: E) -> None:
        nonlocal seconds
        seconds -= operations * domain.seconds(a, b)
        if seconds < 0:
            raise refusal

    return spend


def _solve_rows(
    rows: Rows[E], plan: _Plan, B: Objects, left: bool, spend: Meter[E], solve_core: Callable[[list[list[E]]], None]
) -> Objects:
    """The solution for each row of B. It uses up `rows`."""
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
        if plan.core:
            solve_core(X)
        for x in X:
            for s, pivot, _, rates in reversed(factors):
                x[s] = _substituted(x, s, rates, spend) / pivot
                advance(1)
    return objects([value for x in X for value in x]).reshape(B.shape)


def _eliminate(rows: Rows[E], s: int, before: set[int], spend: Meter[E]) -> tuple[E, dict[int, E], dict[int, E]]:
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


def _sum(a: E, b: E, spend: Meter[E]) -> E:
    spend(1, a, b)
    return a + b


def _add_multiple(x: list[E], share: E, rates: dict[int, E], spend: Meter[E]) -> None:
    for y, rate in rates.items():
        spend(1, share, rate)
        x[y] = _sum(x[y], rate * share, spend)


def _substituted(x: list[E], s: int, rates: dict[int, E], spend: Meter[E]) -> E:
    total = x[s]
    for y, rate in rates.items():
        if x[y]:
            spend(1, x[y], rate)
            total = _sum(total, rate * x[y], spend)
    return total


def _solve_core(rows: Rows[fmpq], core: list[int], X: list[list[fmpq]], left: bool, answer_bits: float) -> None:
    position = {state: x for x, state in enumerate([*core, len(rows)])}
    B = np.array([[x[state] for state in core] for x in X], dtype=object)
    table = RATIONALS.zeros((len(core), len(core) + 1)).raw
    for x, state in enumerate(core):
        table[x, [position[y] for y in rows[state]]] = list(rows[state].values())
    for side, solution in zip(X, solve_table(table, B, left, answer_bits), strict=True):
        for state, value in zip(core, solution, strict=True):
            side[state] = value
