"""The compiled graph loops that plan a sparse elimination. Those that may be long stop after `BUDGET` steps.

The order is by approximate minimum fill (Rothberg and Eisenstat, 1998), on the approximate degrees of Amestoy, Davis
and Duff (1996). Eliminating a state joins its neighbours to a clique, which is kept as a list of members rather than as
edges. Each node is a state or a clique, and its list is `lists[begin[node]:][:length[node]]`. States with equal lists
merge into one, whose weight counts them.
"""

import numpy as np

from trees.common.containers.arrays import Indices, Mask
from trees.common.machine.jit import helper, kernel

BUDGET = 30_000_000
STATE, CLIQUE, GONE = 0, 1, 2
KIND, BEGIN, LENGTH, WEIGHT, DEGREE, MARK, OUTSIDE, LEADER, RANK, SEEN, KEY, BUCKET, CHAIN, FIELDS = range(14)
"""The columns of `nodes`. A clique's degree is the weight of its members."""
FREE, LEFT, LOWEST, STAMP, FILL, COUNTERS = range(6)
GRADES = 4
"""A score is a whole number, and at most this many times the degree."""


@helper
def _score(degree: int, joined: int, weight: int) -> int:
    """It grows with the links that eliminating a state would add, if `joined` of its neighbours are linked already.

    Merged states go together at the price of one, and so are favoured.
    """
    return int(GRADES * np.sqrt((degree - joined) * (degree + joined) / np.sqrt(weight)))


@helper
def _link(queue: Indices, node: int, head: int) -> None:
    first = queue[head, 1]
    queue[node, 0], queue[node, 1], queue[first, 0], queue[head, 1] = head, first, node, node


@helper
def _unlink(queue: Indices, node: int) -> None:
    queue[queue[node, 0], 1], queue[queue[node, 1], 0] = queue[node, 1], queue[node, 0]


@helper
def _gather(nodes: Indices, lists: Indices, pivot: int, free: int) -> int:
    """Turn `pivot` into the clique of its neighbours, listed from `free` on. Return the end of the list."""
    own = nodes[pivot]
    own[KIND], own[DEGREE], end = CLIQUE, 0, free
    for i in range(own[BEGIN], own[BEGIN] + own[LENGTH]):
        other, first, stop = nodes[lists[i]], i, i + 1
        if other[KIND] == CLIQUE:
            other[KIND], first, stop = GONE, other[BEGIN], other[BEGIN] + other[LENGTH]
        for j in range(first, stop):
            member = nodes[lists[j]]
            if member[KIND] == STATE and member[MARK] != pivot:
                member[MARK], lists[end] = pivot, lists[j]
                own[DEGREE] += member[WEIGHT]
                end += 1
    own[BEGIN], own[LENGTH] = free, end - free
    return end


@helper
def _prune(nodes: Indices, lists: Indices, pivot: int, members: Indices) -> int:
    """Drop from the members' lists what the new clique covers, and bound their degrees outside it. Count the steps."""
    steps = 0
    for v in members:
        for i in range(nodes[v, BEGIN], nodes[v, BEGIN] + nodes[v, LENGTH]):
            u = lists[i]
            if nodes[u, KIND] == CLIQUE:
                nodes[u, OUTSIDE] = nodes[u, OUTSIDE if nodes[u, MARK] == pivot else DEGREE] - nodes[v, WEIGHT]
                nodes[u, MARK] = pivot
    for v in members:
        end, degree, key = nodes[v, BEGIN], 0, 0
        steps += nodes[v, LENGTH]
        for i in range(end, end + nodes[v, LENGTH]):
            u, reach = lists[i], 0
            if nodes[u, KIND] == STATE and nodes[u, MARK] != pivot:
                reach = nodes[u, WEIGHT]
            elif nodes[u, KIND] == CLIQUE and u != pivot:
                reach = nodes[u, OUTSIDE]
                nodes[u, KIND] = CLIQUE if reach else GONE
            if reach:
                lists[end], end, degree, key = u, end + 1, degree + reach, key + u
        lists[end] = pivot  # The pivot or one of its cliques was dropped, so there is room.
        nodes[v, LENGTH], nodes[v, KEY] = end + 1 - nodes[v, BEGIN], key % len(nodes)
        nodes[v, DEGREE] = min(nodes[v, DEGREE], degree)
        if not degree:
            nodes[v, KIND], nodes[v, LEADER] = GONE, pivot
            nodes[pivot, DEGREE] -= nodes[v, WEIGHT]
            nodes[pivot, WEIGHT] += nodes[v, WEIGHT]
    return steps


@helper
def _merge_twins(nodes: Indices, lists: Indices, members: Indices, counters: Indices) -> None:
    """Merge the members that have equal lists, found through the sums of the lists."""
    for v in members:
        if nodes[v, KIND] != STATE:
            continue
        twin = nodes[nodes[v, KEY], BUCKET]
        if twin >= 0:
            counters[STAMP] += 1
            for i in range(nodes[v, BEGIN], nodes[v, BEGIN] + nodes[v, LENGTH]):
                nodes[lists[i], SEEN] = counters[STAMP]
        while twin >= 0:
            same = nodes[twin, LENGTH] == nodes[v, LENGTH]
            for i in range(nodes[twin, BEGIN], nodes[twin, BEGIN] + nodes[twin, LENGTH] * same):
                same &= nodes[lists[i], SEEN] == counters[STAMP]
            if same:
                nodes[v, KIND], nodes[v, LEADER] = GONE, twin
                nodes[twin, WEIGHT] += nodes[v, WEIGHT]
                break
            twin = nodes[twin, CHAIN]
        if twin < 0:
            nodes[v, CHAIN], nodes[nodes[v, KEY], BUCKET] = nodes[nodes[v, KEY], BUCKET], v
    for v in members:
        nodes[nodes[v, KEY], BUCKET] = -1


@kernel
def take_pivots(nodes: Indices, lists: Indices, queue: Indices, counters: Indices) -> None:
    """Eliminate states of least score while `lists` has room. Row n + s of `queue` heads the ring of score s."""
    n, steps = len(nodes), 0
    if not counters[STAMP]:
        counters[STAMP] = 1
        for v in range(n - 1, -1, -1):
            _link(queue, v, n + _score(nodes[v, DEGREE], 0, 1))
    while counters[LEFT] and steps < BUDGET and counters[FREE] + n <= len(lists):
        while queue[n + counters[LOWEST], 1] >= n:
            counters[LOWEST] += 1
        pivot, free = queue[n + counters[LOWEST], 1], counters[FREE]
        _unlink(queue, pivot)
        counters[FREE] = _gather(nodes, lists, pivot, free)
        members = lists[free : counters[FREE]]
        steps += 20 + _prune(nodes, lists, pivot, members)
        _merge_twins(nodes, lists, members, counters)
        nodes[pivot, RANK] = n - counters[LEFT]
        counters[LEFT] -= nodes[pivot, WEIGHT]
        counters[FILL] += nodes[pivot, WEIGHT] * (2 * nodes[pivot, DEGREE] + nodes[pivot, WEIGHT] - 1) // 2
        for v in members:
            _unlink(queue, v)
            if nodes[v, KIND] == STATE:
                nodes[v, DEGREE] = min(nodes[v, DEGREE] + nodes[pivot, DEGREE], counters[LEFT]) - nodes[v, WEIGHT]
                score = _score(nodes[v, DEGREE], nodes[pivot, DEGREE] - nodes[v, WEIGHT], nodes[v, WEIGHT])
                _link(queue, v, n + score)
                counters[LOWEST] = min(counters[LOWEST], score)


@kernel
def trace_fill(
    start: int,
    order: Indices,
    indptr: Indices,
    neighbours: Indices,
    group: Indices,
    parent: Indices,
    mark: Indices,
    at: Indices,
    found: Indices,
) -> int:
    """For the states from `start` on, visit the groups whose elimination links them, and return where to go on.

    These groups lie on the paths of the elimination tree from a state's earlier neighbours up to its own group. The
    tree `parent` is built on the way. A visit advances the group's `at`, and lists the state there if `found` has room.
    States are named by their places, and row `order[x]` of `indptr` bounds the `neighbours` of x.
    """
    steps = 0
    for x in range(start, len(group)):
        if steps > BUDGET:
            return x
        mark[group[x]] = x
        for i in range(indptr[order[x]], indptr[order[x] + 1]):
            g = group[min(neighbours[i], x)]
            while mark[g] != x:
                if len(found):
                    found[at[g]] = x
                mark[g], at[g], steps = x, at[g] + 1, steps + 1
                if parent[g] < 0:
                    parent[g] = group[x]
                g = parent[g]
    return len(group)


@kernel
def postorder(parent: Indices) -> Indices:
    """New places in which every subtree is a run that ends with its root. Siblings and roots keep their order."""
    n = len(parent)
    size, place, end = np.ones(n + 1, np.int64), np.empty(n, np.int64), np.empty(n + 1, np.int64)
    for x in range(n):
        size[parent[x]] += size[x]
    end[n] = n  # The roots' parent, -1, is this last slot.
    for x in range(n - 1, -1, -1):
        place[x] = end[x] = end[parent[x]] - 1
        end[parent[x]] -= size[x]
    return place


@kernel
def front_starts(parent: Indices, counts: Indices) -> Mask:
    """Mark where a new front starts. A state joins its child's if that pads the front with few zeros."""
    starts, width, needed = np.ones(len(parent), np.bool_), 0, 0
    for x in range(len(parent)):
        padded = (width + 1) * counts[x] + width * (width + 1) // 2
        if x and parent[x - 1] == x and 8 * padded <= 9 * (needed + counts[x]):
            starts[x], width, needed = False, width + 1, needed + counts[x]
        else:
            width, needed = 1, counts[x]
    return starts
