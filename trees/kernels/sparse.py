"""The contraction of a sparse graph, in O(m log n).

All edges out of one state are reduced alike, so each state keeps them in a binary heap by their plain cost and offers
only the cheapest. The states of a set stand in a pairing heap by the reduced cost of their offer. A node of that heap
stores its key less its parent's, so zeroing the root's key reduces the whole set.
"""

import numpy as np

from trees.common.jit import kernel
from trees.common.progress import progress
from trees.graph import CostGraph
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare, find

_WORK_PER_CALL = 500_000
_CHILD, _SIBLING, _EDGES_LEFT = 0, 1, 2
_NEXT, _COUNT, _DOUBTED = 0, 1, 2


def contract_sparse(graph: CostGraph, costs: Longs, guard: int) -> tuple[Ints, Ints, Longs] | None:
    """Each set's parent, exit edge and weight; None if two codes were too close to be ordered."""
    n = len(graph.states)
    rows = graph.indptr.astype(np.int64), np.asarray(graph.indices, np.int32), np.asarray(graph.labels, np.int32)
    offers = np.arange(len(graph.indices), dtype=np.int32)
    keys, nodes = np.zeros((n, costs.shape[1]), dtype=np.int64), np.full((n, 3), -1, dtype=np.int32)
    parent, edge, heap = np.full((3, 2 * n), -1, dtype=np.int32)
    leader, component = np.tile(np.arange(2 * n, dtype=np.int32), (2, 1))
    weight = np.zeros((2 * n, costs.shape[1]), dtype=np.int64)
    status = np.array([0, n, 0])
    with progress("Contracting", 2 * n) as advance:
        while (start := status[_NEXT]) < status[_COUNT] and not status[_DOUBTED]:
            _advance(*rows, costs, guard, offers, keys, nodes, parent, edge, heap, leader, component, weight, status)
            advance(status[_NEXT] - start)
    count = status[_COUNT]
    return None if status[_DOUBTED] else (parent[:count], edge[:count], weight[:count])


@kernel
def _sift(offers: Ints, start: int, size: int, place: int, labels: Ints, costs: Longs) -> None:
    """Sink one edge of the binary heap `offers[start:start + size]` to its place."""
    edge = offers[start + place]
    while 2 * place + 1 < size:
        child = start + 2 * place + 1
        if child + 1 < start + size and compare(costs, labels[offers[child + 1]], labels[offers[child]], 0) < 0:
            child += 1
        if compare(costs, labels[offers[child]], labels[edge], 0) >= 0:
            break
        offers[start + place] = offers[child]
        place = child - start
    offers[start + place] = edge


@kernel
def _meld(first: int, second: int, keys: Longs, nodes: Ints, guard: int, status: Longs) -> int:
    """The root of the union of two pairing heaps; -1 is the empty heap."""
    if first < 0 or second < 0:
        return max(first, second)
    order = compare(keys, first, second, guard)
    status[_DOUBTED] |= order == DOUBT
    if order > 0:
        first, second = second, first
    add(keys, second, second, -1, keys, first)
    nodes[second, _SIBLING] = nodes[first, _CHILD]
    nodes[first, _CHILD] = second
    return first


@kernel
def _without_root(root: int, keys: Longs, nodes: Ints, guard: int, status: Longs) -> int:
    """Detach the children of `root`, and meld them: in pairs, then from the last pair back."""
    first, pairs, rest = np.int64(nodes[root, _CHILD]), np.int64(-1), np.int64(-1)
    nodes[root, _CHILD] = -1
    while first >= 0:
        second = np.int64(nodes[first, _SIBLING])
        following = nodes[second, _SIBLING] if second >= 0 else -1
        pair = _meld(first, second, keys, nodes, guard, status)  # type: ignore[arg-type]
        nodes[pair, _SIBLING] = pairs
        first, pairs = following, pair  # type: ignore[assignment]
    while pairs >= 0:
        following = nodes[pairs, _SIBLING]
        rest = _meld(rest, pairs, keys, nodes, guard, status)  # type: ignore[arg-type, assignment]
        pairs = following
    if rest >= 0:
        add(keys, rest, rest, 1, keys, root)  # type: ignore[arg-type]
    return rest  # type: ignore[return-value]


@kernel
def _advance(
    indptr: Longs,
    indices: Ints,
    labels: Ints,
    costs: Longs,
    guard: int,
    offers: Ints,
    keys: Longs,
    nodes: Ints,
    parent: Ints,
    edge: Ints,
    heap: Ints,
    leader: Ints,
    component: Ints,
    weight: Longs,
    status: Longs,
) -> None:
    """Carry on `trees.contraction._contract_plainly` for a fraction of a second."""
    work = 0
    while status[_NEXT] < status[_COUNT] and work < _WORK_PER_CALL:
        current = status[_NEXT]
        work += costs.shape[1]
        if current < len(keys) and nodes[current, _EDGES_LEFT] < 0:
            start, size = indptr[current], indptr[current + 1] - indptr[current]
            for place in range(size // 2 - 1, -1, -1):
                _sift(offers, start, size, place, labels, costs)
            nodes[current, _EDGES_LEFT] = size
            work += size
            if size:
                heap[current] = current
                add(keys, current, current, 1, costs, labels[offers[start]])
        state = int(heap[current])
        if state < 0:
            status[_NEXT] += 1
            continue
        start, size = indptr[state], int(nodes[state, _EDGES_LEFT])
        offer = offers[start]
        reached = find(leader, indices[offer])
        if reached == current:
            while size and find(leader, indices[offers[start]]) == current:
                size -= 1
                offers[start] = offers[start + size]
                _sift(offers, start, size, 0, labels, costs)
                work += 1
            nodes[state, _EDGES_LEFT] = size
            rest = _without_root(state, keys, nodes, guard, status)
            add(keys, state, state, -1, costs, labels[offer])
            add(keys, state, state, 1, costs, labels[offers[start]])
            heap[current] = _meld(rest, state if size else -1, keys, nodes, guard, status)
            continue
        edge[current] = offer
        add(weight, current, current, 1, keys, state)
        add(keys, state, state, -1, keys, state)
        status[_NEXT] += 1
        mine, theirs = find(component, current), find(component, reached)
        component[mine] = theirs
        if mine == theirs:
            union = status[_COUNT]
            status[_COUNT] += 1
            component[union] = mine
            while reached != union:
                parent[reached] = leader[reached] = union
                heap[union] = _meld(heap[union], heap[reached], keys, nodes, guard, status)
                reached = find(leader, indices[edge[reached]])
