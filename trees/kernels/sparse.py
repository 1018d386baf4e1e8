"""The contraction of a sparse graph: `trees.contraction._contract_plainly`, laid out to miss the cache rarely.

All edges out of one state are reduced alike, so a state sorts them once and offers only the cheapest. The offers of a
set stand in a four-way heap, a stretch of one pool. A row of the pool holds the place of an edge and then its key, and
row 0 is spare. An offer whose target has joined the set is replaced by the state's next when it comes to the top.
"""

from typing import NamedTuple

import numpy as np

from trees.common.machine.jit import inner_kernel, prefetch
from trees.common.machine.progress import progress
from trees.graph import CostGraph
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare, find

_WORK_PER_CALL = 1_000_000
_SOURCE, _TARGET, _LABEL, _NUMBER = range(4)
_NEXT, _COUNT, _USED, _GUARD, _DOUBTED = range(5)


class _Sets(NamedTuple):
    """By set: its `exit` edge and that edge's `target`, the state that is its `head`, and the stretch of its heap."""

    parent: Ints
    exit: Ints
    target: Ints
    head: Ints
    base: Ints
    size: Ints
    room: Ints
    weight: Longs
    offset: Longs


class _Groups(NamedTuple):
    """By state. `leader` leads to the head of its largest set, whose `number` and count of `members` stand there.

    `component` leads to one of the states that the chosen exits connect it with.
    """

    leader: Ints
    number: Ints
    members: Ints
    component: Ints


def contract_sparse(graph: CostGraph, costs: Longs, guard: int) -> tuple[Ints, Ints, Longs] | None:
    """Each set's parent, exit edge and weight; None if two codes were too close to be ordered."""
    n, width = len(graph.states), costs.shape[1]
    columns = graph.sources, graph.indices, graph.labels, np.arange(len(graph.indices), dtype=np.int32)
    edges, indptr = np.stack(columns, axis=1, dtype=np.int32), graph.indptr.astype(np.int64)
    table, amounts = np.zeros((2 * n, 8), dtype=np.int32), np.zeros((2 * n, 2, width), dtype=np.int64)
    table[:, :4] = -1
    parent, exits, target, head, base, size, room, _ = table.T
    sets = _Sets(parent, exits, target, head, base, size, room, amounts[:, 0], amounts[:, 1])
    number, members, component, _ = np.repeat(np.arange(n, dtype=np.int32), 4).reshape(n, 4).T
    members[:] = 1
    groups = _Groups(np.arange(n, dtype=np.int32), number, members, component)
    pool, status = np.zeros((0, 1 + width), dtype=np.int64), np.array([0, n, n + 1, guard, 0])
    with progress("Contracting", 2 * n) as advance:
        while (start := status[_NEXT]) < status[_COUNT] and not status[_DOUBTED]:
            if status[_USED] + 2 * n > len(pool):
                old, pool = pool[: status[_USED]], np.zeros((2 * status[_USED] + 4 * n, 1 + width), dtype=np.int64)
                pool[: len(old)] = old
            _advance(indptr, edges, costs, sets, groups, pool, pool[:, 1:], status)
            advance(status[_NEXT] - start)
    count = status[_COUNT]
    return None if status[_DOUBTED] else (parent[:count], exits[:count], sets.weight[:count])


@inner_kernel
def _sort(edges: Ints, costs: Longs) -> None:
    """Heapsort, the cheapest edge first."""
    for place in range(len(edges) // 2 - 1, -1, -1):
        _sink(edges, costs, place, len(edges))
    for size in range(len(edges) - 1, 0, -1):
        _swap(edges, 0, size)
        _sink(edges, costs, 0, size)


@inner_kernel
def _sink(edges: Ints, costs: Longs, place: int, size: int) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += compare(costs, edges[child + 1, _LABEL], edges[child, _LABEL], 0) > 0
        if compare(costs, edges[child, _LABEL], edges[place, _LABEL], 0) <= 0:
            break
        _swap(edges, place, child)
        place = child


@inner_kernel
def _swap(edges: Ints, first: int, second: int) -> None:
    for field in range(4):
        edges[first, field], edges[second, field] = edges[second, field], edges[first, field]


@inner_kernel
def _move(pool: Longs, to: int, row: int) -> None:
    for field in range(pool.shape[1]):
        pool[to, field] = pool[row, field]


@inner_kernel
def _less(keys: Longs, first: int, second: int, status: Longs) -> bool:
    order = compare(keys, first, second, status[_GUARD])
    if order == DOUBT:
        status[_DOUBTED] = True
    return order < 0


@inner_kernel
def _replace_top(pool: Longs, keys: Longs, base: int, size: int, status: Longs) -> None:
    """Put the spare row into a heap in place of its top."""
    hole = base
    while 4 * (hole - base) + 1 < size:
        best = first = base + 4 * (hole - base) + 1
        for row in range(0, 16, 3):  # The next level, while this one is compared.
            prefetch(pool, base + 4 * (first - base) + 1 + row)
        for child in range(first + 1, min(first + 4, base + size)):
            best = child if _less(keys, child, best, status) else best
        if not _less(keys, best, 0, status):
            break
        _move(pool, hole, best)
        hole = best
    _move(pool, hole, 0)


@inner_kernel
def _push(pool: Longs, keys: Longs, base: int, size: int, status: Longs) -> None:
    """Add the spare row to a heap."""
    hole = base + size
    while hole > base:
        above = base + (hole - base - 1) // 4
        if not _less(keys, 0, above, status):
            break
        _move(pool, hole, above)
        hole = above
    _move(pool, hole, 0)


@inner_kernel
def _expect_edges(edges: Ints, costs: Longs, place: int) -> None:
    """Start to load a state's next few edges. A plain graph's costs stand in the order of its edges."""
    for ahead in range(0, 12, 4):
        prefetch(edges, place + ahead)
        prefetch(costs, place + ahead)


@inner_kernel
def _expect_state(state: int, sets: _Sets, groups: _Groups, pool: Longs) -> None:
    """Start to load all that joining a state will read, so that the waits overlap."""
    prefetch(sets.parent, state)
    prefetch(sets.weight, state)
    prefetch(pool, state + 1)
    prefetch(groups.number, state)


@inner_kernel
def _renew_top(
    current: int, edges: Ints, costs: Longs, sets: _Sets, groups: _Groups, pool: Longs, keys: Longs, status: Longs
) -> int:
    """Replace a set's best offer by that state's next edge out of the set, and return the number of edges read."""
    top = sets.base[current]
    offer = pool[top, 0]
    place = offer + 1
    while place < len(edges) and edges[place, _SOURCE] == edges[offer, _SOURCE]:
        if find(groups.leader, edges[place, _TARGET]) != sets.head[current]:
            pool[0, 0] = place
            add(keys, 0, top, -1, costs, edges[offer, _LABEL])
            add(keys, 0, 0, 1, costs, edges[place, _LABEL])
            break
        place += 1
    else:
        sets.size[current] -= 1
        _move(pool, 0, top + sets.size[current])
    _replace_top(pool, keys, top, sets.size[current], status)
    return int(place - offer)


@inner_kernel
def _join(first: int, sets: _Sets, groups: _Groups, pool: Longs, keys: Longs, status: Longs) -> int:
    """Make one set of the loop of exits through the set `first`, and return the number of rows moved."""
    union, member, largest, total = status[_COUNT], first, first, 0
    while sets.parent[member] < 0:
        sets.parent[member] = union
        total += sets.size[member]
        if groups.members[sets.head[member]] > groups.members[sets.head[largest]]:
            largest = member
        member = groups.number[find(groups.leader, sets.target[member])]
    head, base, size, room = sets.head[largest], sets.base[largest], sets.size[largest], sets.room[largest]
    if total > room:
        for place in range(size):
            _move(pool, status[_USED] + place, base + place)
        base, room = status[_USED], 2 * total
        status[_USED] += room
    add(sets.offset, union, union, 1, sets.offset, largest)
    member = groups.number[find(groups.leader, sets.target[largest])]
    while member != largest:
        for row in range(sets.base[member], sets.base[member] + sets.size[member]):
            _move(pool, 0, row)
            add(keys, 0, 0, -1, sets.offset, member)
            add(keys, 0, 0, 1, sets.offset, union)
            _push(pool, keys, base, size, status)
            size += 1
        groups.leader[sets.head[member]] = head
        groups.members[head] += groups.members[sets.head[member]]
        member = groups.number[find(groups.leader, sets.target[member])]
    sets.head[union], sets.base[union], sets.size[union], sets.room[union] = head, base, size, room
    groups.number[head] = union
    status[_COUNT] += 1
    return int(total - sets.size[largest])


@inner_kernel
def _advance(
    indptr: Longs, edges: Ints, costs: Longs, sets: _Sets, groups: _Groups, pool: Longs, keys: Longs, status: Longs
) -> None:
    """Carry on for a fraction of a second, or until the pool may be too short for the next union."""
    n, work = len(indptr) - 1, 0
    while status[_NEXT] < status[_COUNT] and work * keys.shape[1] < _WORK_PER_CALL:
        current = status[_NEXT]
        work += 1
        if current < n and sets.head[current] < 0 and indptr[current] < indptr[current + 1]:
            _sort(edges[indptr[current] : indptr[current + 1]], costs)
            sets.head[current], sets.base[current], sets.size[current] = current, current + 1, 1
            pool[current + 1, 0] = indptr[current]
            add(keys, current + 1, current + 1, 1, costs, edges[indptr[current], _LABEL])
            work += indptr[current + 1] - indptr[current]
        head, top = sets.head[current], sets.base[current]
        if not sets.size[current] or groups.members[head] == n:
            status[_NEXT] += 1
            continue
        for row in range(top + 1, top + min(5, sets.size[current])):  # One of these offers comes next.
            _expect_edges(edges, costs, pool[row, 0])
        offer = pool[top, 0]
        _, target, _, number = edges[offer]
        if find(groups.leader, target) == head:
            work += _renew_top(current, edges, costs, sets, groups, pool, keys, status)
            continue
        if current >= n:
            _expect_state(target, sets, groups, pool)
        sets.exit[current], sets.target[current] = number, target
        add(keys, 0, top, -1, sets.offset, current)
        add(sets.weight, current, current, 1, keys, 0)
        add(sets.offset, current, current, 1, keys, 0)
        # The exit will lie inside whatever set this one joins, so the next offer is made while the row is at hand.
        work += _renew_top(current, edges, costs, sets, groups, pool, keys, status)
        status[_NEXT] += 1
        mine, theirs = find(groups.component, head), find(groups.component, target)
        groups.component[mine] = theirs
        if mine == theirs:
            work += _join(current, sets, groups, pool, keys, status)
            if status[_USED] + 2 * n > len(pool):
                return
