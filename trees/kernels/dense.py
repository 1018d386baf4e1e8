"""The contraction of a dense matrix, in O(n^2).

A set of several states owns a row: for each column, the cheapest reduced cost from the set and the state that has it.
A row is stored limb by limb, so that every loop runs along it and vectorises. The matrix itself is only read.
"""

import numpy as np

from trees.common.machine.jit import kernel
from trees.common.machine.progress import progress
from trees.kernels import LIMB
from trees.kernels.limbs import ABSENT, MASK, Ints, Longs, find, split

_WORK_PER_CALL = 50_000_000
_NEXT, _COUNT, _FREE = 0, 1, 2


def contract_dense(bits: Longs, floats: bool, unit: int, width: int) -> tuple[Ints, Ints, Ints, Longs]:
    """Each set's parent, the two ends of its exit edge, and its weight. The arguments are those of `split`."""
    n = len(bits)
    # At most n / 2 sets of several states exist at a time. A row that is never used is never paged in.
    slots = n // 2 + 2
    rows, origins = np.empty((slots, width, n), dtype=np.int64), np.empty((slots, n), dtype=np.int32)
    free = np.arange(slots - 1, 0, -1, dtype=np.int32)
    sets = np.full((4, 2 * n), -1, dtype=np.int32)
    owner, component = np.arange(n, dtype=np.int32), np.arange(2 * n, dtype=np.int32)
    weight = np.zeros((2 * n, width), dtype=np.int64)
    status = np.array([0, n, len(free)])
    with progress("Contracting", 2 * n) as advance:
        while (start := status[_NEXT]) < status[_COUNT]:
            _advance(bits, floats, unit, rows, origins, free, sets, owner, component, weight, status)
            advance(status[_NEXT] - start)
    parent, source, target, _ = sets[:, : status[_COUNT]]
    return parent, source, target, weight[: status[_COUNT]]


@kernel
def _cheapest(row: Longs, out: Longs) -> int:
    """The column of the least entry, which is copied to `out`; -1 if all are absent."""
    last = len(row) - 1
    top, lowest = row[last], ABSENT
    for j in range(len(top)):
        lowest = min(lowest, top[j])
    if lowest == ABSENT:
        return -1
    best = -1
    for j in range(len(top)):
        if top[j] == lowest:
            limb = last
            while best >= 0 and limb > 0 and row[limb, j] == row[limb, best]:
                limb -= 1
            if best < 0 or row[limb, j] < row[limb, best]:
                best = j
            if last == 0:
                break
    for limb in range(last + 1):
        out[limb] = row[limb, best]
    return best


@kernel
def _absorb(into: Longs, into_origin: Ints, row: Longs, origin: Ints, weight: Longs, carries: Longs) -> None:
    """into = min(into, row - weight), column by column. `row` is overwritten."""
    carry, borrow = carries[0], carries[1]
    for j in range(len(origin)):
        carry[j] = borrow[j] = 0
    for limb in range(len(row)):
        mask = -1 if limb == len(row) - 1 else MASK
        ours, theirs, amount = row[limb], into[limb], weight[limb]
        for j in range(len(origin)):
            total = ABSENT if ours[j] == ABSENT else ours[j] - amount + carry[j]
            carry[j] = total >> LIMB
            ours[j] = total & mask
            borrow[j] = ((total & mask) - theirs[j] + borrow[j]) >> LIMB
    for limb in range(len(row)):
        ours, theirs = row[limb], into[limb]
        for j in range(len(origin)):
            theirs[j] = ours[j] if borrow[j] < 0 else theirs[j]
    for j in range(len(origin)):
        into_origin[j] = origin[j] if borrow[j] < 0 else into_origin[j]


@kernel
def _advance(
    bits: Longs,
    floats: bool,
    unit: int,
    rows: Longs,
    origins: Ints,
    free: Ints,
    sets: Ints,
    owner: Ints,
    component: Ints,
    weight: Longs,
    status: Longs,
) -> None:
    """Carry on `trees.contraction._contract_plainly` for a fraction of a second. Slot 0 is for single states."""
    n, last, work = len(bits), rows.shape[1] - 1, 0
    parent, source, target, slot = sets[0], sets[1], sets[2], sets[3]
    carries = np.empty((2, n), dtype=np.int64)
    while status[_NEXT] < status[_COUNT] and work < _WORK_PER_CALL:
        current = status[_NEXT]
        status[_NEXT] += 1
        work += rows[0].size
        if current < n:
            slot[current] = 0
            split(bits[current], floats, unit, rows[0])
            rows[0, last, current] = ABSENT
        column = _cheapest(rows[slot[current]], weight[current])
        if column < 0:
            continue
        source[current], target[current] = current if current < n else origins[slot[current], column], column
        mine, theirs = find(component, current), find(component, int(owner[column]))
        component[mine] = theirs
        if mine != theirs:
            continue
        union = status[_COUNT]
        status[_COUNT] += 1
        status[_FREE] -= 1
        component[union], slot[union] = mine, free[status[_FREE]]
        into, member = rows[slot[union]], current
        for limb in range(last + 1):
            for j in range(n):
                into[limb, j] = ABSENT if limb == last else 0
        while parent[member] < 0:
            parent[member] = union
            if member < n:
                split(bits[member], floats, unit, rows[0])
                origins[0, :] = member
            else:
                free[status[_FREE]] = slot[member]
                status[_FREE] += 1
            _absorb(into, origins[slot[union]], rows[slot[member]], origins[slot[member]], weight[member], carries)
            member = owner[target[member]]
            work += into.size
        for j in range(n):
            if parent[owner[j]] == union:
                owner[j], into[last, j] = union, ABSENT
