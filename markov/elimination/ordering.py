"""The plan of a sparse elimination: the order of the states and the links that will arise, before any arithmetic.

States are grouped into strongly connected blocks, and links arise only within a block, so an acyclic chain has none.
Within a block a move in either direction counts as a link. A front is a run of states with the same later links, which
can be eliminated together as a dense table.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from markov.elimination import ordering_kernels as kernels
from trees.common.containers.arrays import Indices
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.machine.limits import GIGABYTE, memory_budget

BYTES_PER_LINK = 80
"""A factor entry in each direction, and a share of the dense table of the largest front."""


@dataclass(frozen=True)
class Plan:
    """`place[x]` is when state x is eliminated, and the other fields are in terms of places.

    Moves lead only to the same or an earlier `block`. Front f eliminates `starts[f]` to `starts[f + 1]`, and these
    states and then their later links are `members[member_starts[f]:member_starts[f + 1]]`.
    """

    place: Indices
    block: Indices
    starts: Indices
    member_starts: Indices
    members: Indices


def plan(rows: Indices, columns: Indices, size: int) -> Plan:
    """The plan for these moves between different states. It raises `TooLargeError` if the links would not fit."""
    moves = _graph(rows, columns, size)
    block = connected_components(moves, connection="strong")[1]
    if (block[rows] < block[columns]).any():
        raise AccuracyError("this version of scipy does not number strong components in topological order")
    within = block[rows] == block[columns]
    if not within.all():
        moves = _graph(rows[within], columns[within], size)
    links = moves + moves.T
    order = np.lexsort((_minimum_fill(links), block))
    counts = np.zeros(size, dtype=np.int64)
    parent = _trace_fill(links, order, np.arange(size), counts, np.empty(0, dtype=np.int32))
    later = kernels.postorder(parent)
    earlier = _inverse(later)
    order, counts, parent = order[earlier], counts[earlier], np.append(later, -1)[parent[earlier]]
    is_start = kernels.front_starts(parent, counts)
    starts, front = np.append(np.flatnonzero(is_start), size), np.cumsum(is_start) - 1
    member_starts = np.append(0, np.cumsum(np.diff(starts) + counts[starts[1:] - 1]))
    members = np.empty(member_starts[-1], dtype=np.int32)
    members[member_starts[front] + np.arange(size) - starts[front]] = np.arange(size)
    _trace_fill(links, order, front, member_starts[:-1] + np.diff(starts), members)
    return Plan(_inverse(order), block[order], starts, member_starts, members)


def _graph(rows: Indices, columns: Indices, size: int) -> csr_array:
    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=(size, size))


def _inverse(permutation: Indices) -> Indices:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def _require_room(links: int, size: int) -> None:
    if links * BYTES_PER_LINK > memory_budget():
        raise TooLargeError(
            f"eliminating these {size:,} states would link more than {memory_budget() // BYTES_PER_LINK:,} pairs of "
            f"them, which passes the limit of {memory_budget() / GIGABYTE:.3g} GB. Lump the chain or make it smaller."
        )


def _minimum_fill(links: csr_array) -> Indices:
    """A rank for each state. Hubs are left to the end, since their long lists would be read over and over."""
    size, degrees = links.shape[0], np.diff(links.indptr)
    is_hub = degrees > max(size**0.5, 10 * degrees.mean())
    ranks = np.where(is_hub, size + degrees, 0)
    ordinary = np.flatnonzero(~is_hub & (degrees > 0))
    n = len(ordinary)
    if n < size:
        links = links[ordinary][:, ordinary]
    nodes = np.full((n, kernels.FIELDS), -1, dtype=np.int32)
    nodes[:, kernels.KIND], nodes[:, kernels.WEIGHT], nodes[:, kernels.LEADER] = kernels.STATE, 1, np.arange(n)
    nodes[:, kernels.BEGIN] = links.indptr[:-1]
    nodes[:, kernels.LENGTH] = nodes[:, kernels.DEGREE] = np.diff(links.indptr)
    lists = links.indices.astype(np.int32)
    queue = np.repeat(np.arange(n + kernels.GRADES * n + 1, dtype=np.int32), 2).reshape(-1, 2)
    counters = np.zeros(kernels.COUNTERS, dtype=np.int64)
    counters[kernels.FREE], counters[kernels.LEFT] = len(lists), n
    while counters[kernels.LEFT]:
        if counters[kernels.FREE] + n > len(lists):
            lists = np.append(lists, np.empty(len(lists) + n, dtype=np.int32))
        kernels.take_pivots(nodes, lists, queue, counters)
        _require_room(int(counters[kernels.FILL]), size)
    leader = nodes[:, kernels.LEADER].copy()
    while not np.array_equal(leader, further := leader[leader]):
        leader = further
    ranks[ordinary] = nodes[leader, kernels.RANK]
    return ranks


def _trace_fill(links: csr_array, order: Indices, group: Indices, at: Indices, found: Indices) -> Indices:
    """Run `trace_fill` to the end, and return the elimination tree."""
    size, start = len(order), 0
    indptr, neighbours = links.indptr.astype(np.int64), _inverse(order)[links.indices]
    parent, mark, before = np.full(size, -1), np.full(size, -1), at.sum()
    while start < size:
        start = kernels.trace_fill(start, order, indptr, neighbours, group, parent, mark, at, found)
        _require_room(int(at.sum() - before), size)
    return parent
