"""Sparse float systems. Small fronts are eliminated in place, and large ones as dense tables."""

from collections.abc import Iterator

import numpy as np

from markov.domains.wide import ZERO_EXPONENT, Wide
from markov.elimination import sparse_kernels as kernels
from markov.elimination.accuracy import report_elimination
from markov.elimination.dense import Advance, eliminate_front
from markov.elimination.ordering import Plan, plan
from markov.elimination.storage import Sparse
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress

LARGE_FRONT = 30_000
"""A front that takes this many multiplications is worth a dense table, if it eliminates several states."""

_CHUNK = 2**25  # The multiplications between two chances for Ctrl-C.
_BATCH = 2**23  # The entries of the right-hand sides that are held in long form at a time.


class SparseFactors:
    """The factors of the system of `P[inner, inner]`, as `sparse_kernels` describes them."""

    def __init__(self, P: Sparse, inner: Indices) -> None:
        k = len(inner)
        rows, stored = P.stored_in(inner)
        position = np.full(P.shape[0], k)
        position[inner] = np.arange(k)
        columns = position[P.indices[stored]]
        inside = (columns < k) & (rows != columns)
        with progress("Ordering states"):
            self.plan = plan(rows[inside], columns[inside], k)
        place, moving = np.append(self.plan.place, k), rows != columns
        self._lay_out(place[rows[moving]], place[columns[moving]], Wide.of(P.data[stored[moving]]))
        work = self.layout[:, 2] ** 2 + 10
        with progress("Eliminating states", int(work.sum())) as advance:
            self._eliminate(np.append(0, np.cumsum(work))[self.plan.starts], advance)

    def _lay_out(self, rows: Indices, columns: Indices, rates: Wide) -> None:
        """Put each move where its factor will be. A move to an earlier block is an exit, and is also kept `across`."""
        plan, k = self.plan, len(self.plan.place)
        block = np.append(plan.block, -1)
        within = block[rows] == block[columns]
        across = np.flatnonzero(~within & (columns < k))
        across = across[np.argsort(rows[across], kind="stable")]
        self.layout = _layout(plan)
        links = self.layout[:, 2]
        count, largest = k + 2 * int(links.sum()), int(links.max())
        require_memory(24 * (count + len(across)) + 32 * largest**2, f"the sparse elimination of {k:,} states")
        places = self.layout[rows, 0]
        places[within] = kernels.locate(rows[within], columns[within], self.layout, plan.members)
        self.values = _long_sums(count, places, rates)
        crossing = _long_sums(len(across), np.arange(len(across)), rates[across])
        self.across = np.searchsorted(rows[across], np.arange(k + 1)), columns[across].astype(np.int32), crossing

    def _eliminate(self, work_before: Indices, advance: Advance) -> None:
        """`work_before` has an entry for each front, and one for the end."""
        widths, done = np.diff(self.plan.starts), 0
        large = np.flatnonzero((np.diff(work_before) > LARGE_FRONT) & (widths > 2))
        report_elimination(int(widths[large].sum()))
        for front in large.tolist():
            self._in_place(done, front, work_before, advance)
            self._as_table(front, advance)
            done = front + 1
        self._in_place(done, len(widths), work_before, advance)

    def _in_place(self, start: int, stop: int, work_before: Indices, advance: Advance) -> None:
        plan = self.plan
        for first, end in _chunks(work_before, start, stop):
            run = slice(first, end + 1)
            kernels.eliminate_fronts(plan.starts[run], plan.member_starts[run], plan.members, self.layout, self.values)
            advance(work_before[end] - work_before[first])

    def _as_table(self, front: int, advance: Advance) -> None:
        start, stop = self.plan.starts[front : front + 2].tolist()
        members = self.plan.members[self.plan.member_starts[front] : self.plan.member_starts[front + 1]]
        table = Wide.zeros((len(members), len(members) + 1))
        kernels.gather_front(start, stop - start, self.layout, self.values, table.mantissa, table.exponent)
        table = eliminate_front(table, stop - start, advance)
        kernels.scatter_front(
            members, stop - start, self.layout, self.plan.members, self.values, table.mantissa, table.exponent
        )

    def solve(self, B: Wide, left: bool) -> Wide:
        """The solution for each row of B."""
        place, k = self.plan.place, len(self.plan.place)
        turns = _turns(self.plan.block, left)
        work = 1 + self.layout[:, 2] + np.diff(self.across[0])
        work_before = np.append(0, np.cumsum(work[np.maximum(turns, ~turns)]))
        factors = self.layout, self.plan.members, self.values, self.across
        solution, width = Wide.zeros(B.shape), max(1, _BATCH // k)
        with progress("Substituting", int(work_before[-1]) * len(B)) as advance:
            for first in range(0, len(B), width):
                part = B[first : first + width]
                places = (place * len(part) + np.arange(len(part))[:, None]).ravel()
                X = _long_sums(k * len(part), places, part).reshape(k, len(part))
                for start, stop in _chunks(work_before * len(part), 0, len(turns)):
                    kernels.substitute(turns[start:stop], left, *factors, X)
                    advance((work_before[stop] - work_before[start]) * len(part))
                solution[first : first + width] = Wide.scaled(X["high"] + X["low"], X["exponent"])[place].T
        return solution


def _chunks(work_before: Indices, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """The range from `start` to `stop` in pieces of about `_CHUNK` multiplications."""
    while start < stop:
        end = min(stop, int(work_before.searchsorted(work_before[start] + _CHUNK)))
        yield start, end
        start = end


def _long_sums(count: int, places: Indices, terms: Wide) -> kernels.Longs:
    """`count` long numbers, each the sum of the terms that have its place."""
    numbers = np.zeros(count, dtype=kernels.LONG)
    numbers["exponent"] = ZERO_EXPONENT
    kernels.add_entries(numbers, places, terms.mantissa.flatten(), terms.exponent.flatten())
    return numbers


def _layout(plan: Plan) -> Indices:
    """The `layout` of the kernels."""
    widths = np.diff(plan.starts)
    links = np.repeat(plan.starts[:-1] + np.diff(plan.member_starts), widths) - np.arange(len(plan.place)) - 1
    lower, upper = np.cumsum(np.concatenate([[0], 1 + links, links]))[:-1].reshape(2, -1)
    return np.column_stack([lower, upper, links, np.repeat(plan.member_starts[1:], widths) - links])


def _turns(block: Indices, left: bool) -> Indices:
    """The turns of `kernels.substitute`: in each block, s for its states in order, and then ~s for them in reverse."""
    states = np.arange(len(block))
    turns = np.append(states, ~states[::-1])[np.argsort(np.append(block, block[::-1]), kind="stable")]
    return turns[::-1].copy() if left else turns
