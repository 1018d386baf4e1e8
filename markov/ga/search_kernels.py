"""The compiled search of `markov.ga.search`, which says what its nodes, edges and bounds are.

A population is held as runs: its distinct genotypes, rising, and their counts. A *support* is a set of genotypes, held
as a rising list. Every cost is a row of limbs in the one array `codes`.
"""

from typing import NamedTuple

from trees.common.machine.jit import helper, inner_kernel, kernel, prefetch
from trees.kernels.dijkstra import SETTLED, UNSEEN, before, pop, rise
from trees.kernels.limbs import DOUBT, Ints, Longs, add, compare

WAITING, WORK, GOAL = 0, 1, 2
"""The places in `Work.status`: the nodes in the heap, the edges tried, and the node at which to stop, or -1."""

_FLIP = -1
"""The row of `Tables.costs` that holds lambda."""


class Tables(NamedTuple):
    """What the searches of one GA at one lambda share. The last five are rows of `codes`."""

    length: int
    size: int
    nodes: int
    populations: int
    """Their number. They are the first nodes, and the supports follow."""
    later: Longs
    """The members in the places a..b-1 add later[b, g] - later[a, g] to a population's node, if they are all g."""
    choose: Longs
    """choose[k, g] = C(g, k). The k-th member of a support, from k = 1, adds that to its node."""
    first_support: Longs
    """The first node of the supports of each size."""
    ternary: Longs
    """Each genotype's bits, read in base 3."""
    levels: Longs
    swaps: Longs
    """The sets of bits that crossover can swap; none if it is idle."""
    first_swap: Longs
    """Where those start that are open to two parents, by the bits in which they differ."""
    halves: Longs
    """With k parents left, a crossover has the bit halves[k, 0] + halves[k, 1] * their number + its support's node."""
    bits: int
    """The length of `Work.seen`."""
    costs: Longs
    """Row g * (M + 1) + c is c times the gap of g, so row 0 is zero."""
    guard: int
    trial: int
    """The cost that is on offer. The rows before it are the distances of the nodes."""
    spare: int
    zero: int
    bounds: int
    """The start of the upper bounds on V-bar, by source and then by target."""
    limits: int
    """The start of the costs at which a node is pruned, by schema: a digit is 0, 1 or 2 for no, some or only ones."""


class Work(NamedTuple):
    """The state of a search, which can be left and taken up again."""

    codes: Longs
    heap: Ints
    place: Ints
    previous: Ints
    generations: Ints
    doubt: Ints
    status: Longs
    seen: Longs
    """A bit for each node that a flip or a crossover has reached, and then one for each half-done crossover."""
    stack: Longs
    """Half-done crossovers: how many parents are left, how many kinds of child, the counts left, and those kinds."""
    pairs: Longs
    """The ways to go on from one of them: its bit, the run of the partner, and the two children."""
    brood: Longs
    """Every child that some pair of a population can have."""
    kind: Longs
    copies: Longs
    """The runs of the node in hand."""
    unpaired: Longs
    children: Longs
    """The counts left and the support of the half-done crossover in hand."""


@helper
def _less(t: Tables, w: Work, first: int, second: int) -> bool:
    order = compare(w.codes, first, second, t.guard)
    w.doubt[0] |= order == DOUBT
    return bool(order < 0)


@helper
def _put(t: Tables, w: Work, row: int, first: int, sign: int, cost: int) -> None:
    """codes[row] = codes[first] + sign * costs[cost]."""
    add(w.codes, row, first, sign, t.costs, cost)


@helper
def _copy(t: Tables, w: Work, row: int, original: int) -> None:
    _put(t, w, row, original, 1, 0)


@helper
def _relay(t: Tables, w: Work, source: int, via: int) -> None:
    kinds = len(t.levels)
    for target in range(kinds):
        add(w.codes, t.spare, t.bounds + source * kinds + via, 1, w.codes, t.bounds + via * kinds + target)
        if _less(t, w, t.spare, t.bounds + source * kinds + target):
            _copy(t, w, t.bounds + source * kinds + target, t.spare)


@kernel
def relay(t: Tables, w: Work, via: int) -> None:
    """Lower every bound to that of the way through the genotype `via`."""
    for source in range(len(t.levels)):
        _relay(t, w, source, via)


@kernel
def adopt(t: Tables, w: Work, bounds: Longs) -> None:
    """Lower every bound to that of another search."""
    for pair in range(len(bounds)):
        add(w.codes, t.spare, t.zero, 1, bounds, pair)
        if _less(t, w, t.spare, t.bounds + pair):
            _copy(t, w, t.bounds + pair, t.spare)


@helper
def _set_limits(t: Tables, w: Work, source: int, only: int) -> None:
    """For each schema, the most of bound(j) - lambda * (the bits of j that it lacks), over all j or the `only` one."""
    kinds = len(t.levels)
    for target in range(kinds):
        wanted = target if only < 0 or target == only else source
        _copy(t, w, t.limits + 2 * t.ternary[target], t.bounds + source * kinds + wanted)
    for locus in range(t.length):
        digit = t.ternary[1 << locus]
        for schema in range(2 * t.ternary[kinds - 1] + 1):
            if schema // digit % 3 == 1:
                mixed = t.limits + schema
                high, low = mixed - digit, mixed + digit
                if _less(t, w, high, low):
                    high, low = low, high
                _copy(t, w, mixed, high)
                _put(t, w, t.spare, high, -1, _FLIP)
                if _less(t, w, low, t.spare):
                    _copy(t, w, low, t.spare)


@helper
def _promising(t: Tables, w: Work, row: int, every: int, some: int) -> bool:
    """Whether a node at this cost is kept, if `every` member has these ones and `some` member those."""
    limit = t.limits + t.ternary[every] + t.ternary[some]
    return _less(t, w, row, limit) if w.status[GOAL] < 0 else not _less(t, w, limit, row)


@helper
def _offer(t: Tables, w: Work, node: int, origin: int) -> None:
    """Reach `node` from `origin` at the cost on trial, if that is better."""
    hole = w.place[node]
    if hole == SETTLED:
        return
    if hole == UNSEEN:
        hole = w.status[WAITING]
        w.status[WAITING] += 1
    elif not before(w.codes, w.generations, t.trial, node, t.guard, w.doubt):
        return
    _copy(t, w, node, t.trial)
    w.generations[node], w.previous[node] = w.generations[t.trial], origin
    rise(w.heap, w.place, hole, node, w.codes, w.generations, t.guard, w.doubt)


@helper
def _is_seen(seen: Longs, bit: int) -> bool:
    return bool(seen[bit >> 6] >> (bit & 63) & 1)


@helper
def _is_first(seen: Longs, bit: int) -> bool:
    """Set the bit, and say whether it was clear. Of the ways that add the same cost, the first is the cheapest."""
    first = not _is_seen(seen, bit)
    seen[bit >> 6] |= 1 << (bit & 63)
    return first


@helper
def _population_node(t: Tables, kind: Longs, count: Longs, held: int, place: int, extra: int) -> int:
    """The node of the runs, which begin at `place`, with one more member `extra` unless that is -1."""
    node = 0
    for run in range(held):
        if 0 <= extra <= kind[run]:
            node += t.later[place + 1, extra] - t.later[place, extra]
            place, extra = place + 1, -1
        node += t.later[place + count[run], kind[run]] - t.later[place, kind[run]]
        place += count[run]
    if extra >= 0:
        node += t.later[place + 1, extra] - t.later[place, extra]
    return node


@helper
def _support_node(t: Tables, support: Longs, held: int, without: int) -> int:
    """The node of the support, less the member at the place `without` unless that is -1."""
    node, size = 0, 0
    for place in range(held):
        if place != without:
            size += 1
            node += t.choose[size, support[place]]
    return int(node + t.first_support[size])


@helper
def _read(t: Tables, w: Work, node: int) -> int:
    """Write the genotypes of a node into `w.kind`, and a population's counts into `w.copies`. Returns how many."""
    held, genotype = 0, 0
    if node < t.populations:
        for place in range(t.size):
            while t.later[place + 1, genotype] - t.later[place, genotype] > node:
                genotype += 1
            node -= t.later[place + 1, genotype] - t.later[place, genotype]
            if held == 0 or w.kind[held - 1] != genotype:
                w.kind[held], w.copies[held] = genotype, 0
                held += 1
            w.copies[held - 1] += 1
        return held
    while t.first_support[held + 1] <= node:
        held += 1
    node, genotype = node - t.first_support[held], len(t.levels) - 1
    for size in range(held, 0, -1):
        while t.choose[size, genotype] > node:
            genotype -= 1
        node -= t.choose[size, genotype]
        w.kind[size - 1] = genotype
    return held


@kernel
def read(t: Tables, w: Work, node: int) -> int:
    """`_read`, for Python."""
    return _read(t, w, node)


@helper
def _schema(kind: Longs, held: int, without: int) -> tuple[int, int]:
    """The ones of every genotype and those of some, but for the one at the place `without`."""
    every, some = -1, 0
    for place in range(held):
        if place != without:
            every, some = every & kind[place], some | kind[place]
    return every, some


@helper
def _mutate(t: Tables, w: Work, node: int, held: int) -> None:
    _put(t, w, t.trial, node, 1, _FLIP)
    for run in range(held):
        w.copies[run] -= 1
        every, some = _schema(w.kind, held, -1 if w.copies[run] else run)
        for locus in range(t.length):
            mutant = w.kind[run] ^ (1 << locus)
            if _promising(t, w, t.trial, every & mutant, some | mutant):
                reached = _population_node(t, w.kind, w.copies, held, 0, mutant)
                if _is_first(w.seen, reached):
                    _offer(t, w, reached, node)
        w.copies[run] += 1
    w.status[WORK] += held * t.length


@helper
def _insert(support: Longs, size: int, genotype: int) -> int:
    """Add a genotype to a support, and return its new size."""
    place = size
    while place and support[place - 1] > genotype:
        place -= 1
    if place and support[place - 1] == genotype:
        return size
    for moved in range(size, place, -1):
        support[moved] = support[moved - 1]
    support[place] = genotype
    return size + 1


@inner_kernel
def _joined(t: Tables, support: Longs, size: int, low: int, high: int) -> int:
    """The node of the support with two more genotypes, low <= high. It takes no branch that depends on them."""
    new_low, new_high, below_low, below_high = 1, int(low != high), 0, 0
    for place in range(size):
        new_low, new_high = new_low & (support[place] != low), new_high & (support[place] != high)
        below_low, below_high = below_low + (support[place] < low), below_high + (support[place] < high)
    node = new_low * t.choose[below_low + new_low, low] + new_high * t.choose[below_high + new_low + new_high, high]
    for place in range(size):
        node += t.choose[place + 1 + new_low * (place >= below_low) + new_high * (place >= below_high), support[place]]
    return int(node + t.first_support[size + new_low + new_high])


@helper
def _fill_brood(t: Tables, w: Work, held: int) -> int:
    """Write every child of a pair into `w.brood`, and every member that may sit out. Returns how many."""
    size = 0
    for first in range(held):
        mother = w.kind[first]
        if t.size % 2 or w.copies[first] > 1:
            size = _insert(w.brood, size, mother)
        for father in w.kind[:first]:
            for swap in t.swaps[t.first_swap[mother ^ father] : t.first_swap[(mother ^ father) + 1]]:
                size = _insert(w.brood, _insert(w.brood, size, mother ^ swap), father ^ swap)
    w.status[WORK] += held * held
    return size


@helper
def _ceiling(t: Tables, w: Work, held: int) -> int:
    """The highest level at which the best child may stand if crossover is to give anything new; -1 if there is none.

    Children whose best has the level b lie in the brood up to b, from which they are had for nothing.
    """
    if t.size < len(t.levels):  # The brood is then mostly too large for a support.
        return len(t.levels)
    size = _fill_brood(t, w, held)
    while _schema(w.brood, size, -1) == _schema(w.kind, held, -1):
        level = -1
        for child in w.brood[:size]:
            level = max(level, t.levels[child])
        node = _support_node(t, w.brood, size, -1)
        if not _is_seen(w.seen, node) and w.place[node] != SETTLED:
            return level
        lower = 0
        for child in w.brood[:size]:
            if t.levels[child] < level:
                w.brood[lower] = child
                lower += 1
        size = lower
    return -1


@helper
def _list_pairs(t: Tables, w: Work, held: int, left: int, size: int, first: int, ceiling: int) -> int:
    """Write into `w.pairs` the ways to cross a parent of the run `first`, or to leave one out if that is -1.

    Their bits are fetched together, as waiting for each in turn would take most of the time. Returns how many.
    """
    count = 0
    for second in range(max(first, 0), held):
        if not w.unpaired[second]:
            continue
        w.unpaired[second] -= 1
        rest = _population_node(t, w.kind, w.unpaired, held, t.size - left, -1) if left else 0
        w.unpaired[second] += 1
        start = t.halves[left, 0] + t.halves[left, 1] * rest
        mother, father = w.kind[second if first < 0 else first], w.kind[second]
        for way in range(t.first_swap[mother ^ father], t.first_swap[(mother ^ father) + 1]):
            daughter, son = mother ^ t.swaps[way], father ^ t.swaps[way]
            if max(t.levels[daughter], t.levels[son]) <= ceiling:
                bit = start + _joined(t, w.children, size, min(daughter, son), max(daughter, son))
                prefetch(w.seen, bit >> 6)
                w.pairs[count, 0], w.pairs[count, 1], w.pairs[count, 2], w.pairs[count, 3] = bit, second, daughter, son
                count += 1
    w.status[WORK] += count
    return count


@helper
def _cross(t: Tables, w: Work, node: int, held: int) -> None:
    """Offer each support that crossover can leave. If M is odd one parent sits out; then the lowest takes a partner."""
    width, ceiling = len(w.kind), _ceiling(t, w, held)
    w.stack[0, 0], w.stack[0, 1] = t.size, 0
    for run in range(held):
        w.stack[0, 2 + run] = w.copies[run]
    top = 1 if ceiling >= 0 else 0
    while top:
        top -= 1
        unpaired, size = w.stack[top, 0], w.stack[top, 1]
        for run in range(held):
            w.unpaired[run] = w.stack[top, 2 + run]
        for place in range(size):
            w.children[place] = w.stack[top, 2 + width + place]
        if unpaired % 2:
            first, left = -1, unpaired - 1
        else:
            first, left = 0, unpaired - 2
            while not w.unpaired[first]:
                first += 1
            w.unpaired[first] -= 1
        for pair in range(_list_pairs(t, w, held, left, size, first, ceiling)):
            bit, second, daughter, son = w.pairs[pair, 0], w.pairs[pair, 1], w.pairs[pair, 2], w.pairs[pair, 3]
            if not _is_first(w.seen, bit):
                continue
            if not left:
                _offer(t, w, bit, node)
                continue
            support = w.stack[top, 2 + width :]
            for place in range(size):
                support[place] = w.children[place]
            w.stack[top, 0], w.stack[top, 1] = left, _insert(support, _insert(support, size, daughter), son)
            for run in range(held):
                w.stack[top, 2 + run] = w.unpaired[run] - (run == second)
            top += 1


@helper
def _fittest(t: Tables, w: Work, held: int, without: int) -> int:
    """The row of `costs` with M times the least gap in the support, but for the member at the place `without`."""
    best = -1
    for place in range(held):
        if place != without and (best < 0 or t.levels[w.kind[place]] > t.levels[best]):
            best = w.kind[place]
    return best * (t.size + 1) + t.size


@helper
def _select(t: Tables, w: Work, node: int, held: int) -> None:
    """Drop one genotype from the support, or fill the M places with all of them."""
    _put(t, w, t.spare, node, -1, _fittest(t, w, held, -1))
    for place in range(held if held > 1 else 0):
        _put(t, w, t.trial, t.spare, 1, _fittest(t, w, held, place))
        every, some = _schema(w.kind, held, place)
        if _promising(t, w, t.trial, every, some):
            _offer(t, w, _support_node(t, w.kind, held, place), node)
    w.generations[t.trial] += 1
    every, some = _schema(w.kind, held, -1)
    for run in range(held):
        w.copies[run] = 1
    w.copies[0] += t.size - held
    while True:
        for run in range(held):
            _put(t, w, t.trial, t.trial if run else t.spare, 1, w.kind[run] * (t.size + 1) + w.copies[run])
        if _promising(t, w, t.trial, every, some):
            _offer(t, w, _population_node(t, w.kind, w.copies, held, 0, -1), node)
        w.status[WORK] += held
        # The next counts, in the order of an odometer.
        run = 0
        while run < held - 1 and w.copies[run] == 1:
            run += 1
        if run == held - 1:
            return
        kept, w.copies[run] = w.copies[run] - 1, 1
        w.copies[0] = kept
        w.copies[run + 1] += 1


@kernel
def advance(t: Tables, w: Work, source: int, only: int, until: int) -> int:
    """Settle nodes until none waits, the goal is met, two codes are too close to order, or the work passes `until`.

    With `only` = -1 this lowers the bounds from `source`, and goes no further from another uniform population.
    Returns the work, in edges tried.
    """
    w.status[WORK] = 0
    _set_limits(t, w, source, only)
    while w.status[WAITING] and w.status[WORK] < until and not w.doubt[0]:
        w.status[WAITING] -= 1
        node = pop(w.heap, w.place, w.status[WAITING], w.codes, w.generations, t.guard, w.doubt)
        if node == w.status[GOAL]:
            w.status[WAITING] = 0
            break
        held = _read(t, w, node)
        every, some = _schema(w.kind, held, -1)
        if not _promising(t, w, node, every, some):
            continue
        w.generations[t.trial] = w.generations[node]
        if only < 0 and held == 1 and some != source:
            bound = t.bounds + source * len(t.levels) + some
            if _less(t, w, node, bound):
                _copy(t, w, bound, node)
                _relay(t, w, source, some)
                _set_limits(t, w, source, only)
        elif node >= t.populations:
            _select(t, w, node, held)
        else:
            _mutate(t, w, node, held)
            _copy(t, w, t.trial, node)
            if len(t.swaps):
                _cross(t, w, node, held)
            else:
                _offer(t, w, _support_node(t, w.kind, held, -1), node)
    return int(w.status[WORK])
