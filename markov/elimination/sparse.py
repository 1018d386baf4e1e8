"""Sparse float systems. Small fronts are eliminated in place, and large ones as dense tables."""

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
    """The steps that solve the system of `P[inner, inner]`, as `sparse_kernels` describes them."""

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
        """Put each move where its step will be. A move to an earlier block is an exit, and also a step of its own."""
        plan, k = self.plan, len(self.plan.place)
        block = np.append(plan.block, -1)
        within = block[rows] == block[columns]
        across = np.flatnonzero(~within & (columns < k))
        across = across[np.argsort(rows[across], kind="stable")]
        self.layout = _layout(plan, np.bincount(rows[across], minlength=k))
        forward, backward, links = (column.copy() for column in self.layout.T[:3])
        count, largest = k + len(across) + 2 * int(links.sum()), int(links.max())
        require_memory(32 * count + 32 * largest**2, f"the sparse elimination of {k:,} states")
        self.ends, self.values = np.empty((count, 2), dtype=np.int32), _long_zeros(count)
        kernels.write_steps(plan.starts, plan.member_starts, plan.members, forward, backward, self.ends)
        places = forward[rows]
        places[within] = kernels.locate(rows[within], columns[within], self.layout, plan.members)
        kernels.add_entries(self.values, places, rates.mantissa, rates.exponent)
        places = places[across] - np.searchsorted(rows[across], rows[across], side="right") + np.arange(len(across))
        self.ends[places, 0], self.ends[places, 1] = rows[across], columns[across]
        kernels.add_entries(self.values, places, rates.mantissa[across], rates.exponent[across])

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
        while start < stop:
            end = min(stop, int(work_before.searchsorted(work_before[start] + _CHUNK)))
            run = slice(start, end + 1)
            kernels.eliminate_fronts(plan.starts[run], plan.member_starts[run], plan.members, self.layout, self.values)
            advance(work_before[end] - work_before[start])
            start = end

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
        place, count = self.plan.place, len(self.values)
        solution, width = Wide.zeros(B.shape), max(1, _BATCH // len(place))
        with progress("Substituting", count * len(B)) as advance:
            for first in range(0, len(B), width):
                part = B[first : first + width]
                X = _long_zeros((len(place), len(part)))
                places = (place * len(part) + np.arange(len(part))[:, None]).ravel()
                kernels.add_entries(X.reshape(-1), places, part.mantissa.flatten(), part.exponent.flatten())
                step = max(1, _CHUNK // len(part))
                for start in range(0, count, step):
                    kernels.run_steps(start, min(start + step, count), left, self.ends, self.values, X)
                    advance(min(step, count - start) * len(part))
                solution[first : first + width] = Wide.scaled(X["high"] + X["low"], X["exponent"])[place].T
        return solution


def _long_zeros(shape: int | tuple[int, int]) -> kernels.Longs:
    numbers = np.zeros(shape, dtype=kernels.LONG)
    numbers["exponent"] = ZERO_EXPONENT
    return numbers


def _layout(plan: Plan, across: Indices) -> Indices:
    """The `layout` of the kernels. A block has its forward steps in order, then the backward in reverse.

    The steps for a state's moves `across` to earlier blocks stand just before its pivot.
    """
    widths = np.diff(plan.starts)
    links = np.repeat(plan.starts[:-1] + np.diff(plan.member_starts), widths) - np.arange(len(across)) - 1
    forward_before, backward_before = np.append(0, np.cumsum(across + 1 + links)), np.append(0, np.cumsum(links))
    bounds = np.append(0, np.cumsum(np.bincount(plan.block)))
    first, stop = bounds[plan.block], bounds[plan.block + 1]
    forward = forward_before[:-1] + backward_before[first] + across
    backward = forward_before[stop] + backward_before[first] + backward_before[stop] - backward_before[1:]
    return np.column_stack([forward, backward, links, np.repeat(plan.member_starts[1:], widths) - links])
