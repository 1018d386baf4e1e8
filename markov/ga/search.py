"""V-bar between the uniform populations, by a pruned search through a graph that is never stored.

It serves where selection can draw any member, and x -> y costs sum_k (max log f(x) - log f(y_k)) or nothing at all.
Such a selection sees only the *pool* of x, the set of its genotypes. The nodes are the populations and the pools:

- a population flips one bit for lambda, or crosses for nothing and leaves a pool;
- a pool drops a genotype, for M times the fall of its best log f, or fills the M places with all of its genotypes.

A table of upper bounds on V-bar starts from the direct jumps. Dijkstra's algorithm from each uniform population lowers
it, and drops a node that cannot beat any bound, as each bit of the target that no member holds will cost lambda. The
proofs are in docs/proofs/methods.md. The plain counterpart is the search through the stored `Layers`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from markov.elimination.effort import Budget
from markov.ga.operators import Crossover, Proportional
from markov.ga.operators.ranks import ByRank
from markov.ga.populations import MOST_LENGTH, MOST_POPULATION, later_sums, multiset_count, too_large
from markov.ga.scheme import Scheme
from trees.coding import Coding, encode_costs, join, split_codes
from trees.common.machine.limits import memory_budget
from trees.common.machine.progress import track
from trees.logsum import Exact

if TYPE_CHECKING:
    from markov.ga.search_kernels import Tables, Work

Members: TypeAlias = tuple[int, ...]
Pairing: TypeAlias = tuple[tuple[int, int, int], ...]
"""(mother, father, mask) for each pair."""

_MOST_POPULATIONS = 3 * 10**6
_MOST_CROSSED = {2: 100, 3: 16, 4: 8}
"""The largest M by L where it is the ways to cross that set the limit."""

_BYTES_PER_NODE = 200
"""What is set aside for a node. It takes 17 bytes and the limbs of its cost."""

_MOST_SECONDS = 900
"""More than other work gets: the length of a search shows only as it runs, so a refusal wastes all of it."""

_EDGE_SECONDS = 1e-7
_CROSSED_SECONDS, _UNCROSSED_SECONDS = 3e-6, 3e-7
"""The usual time for each source and population, with crossover and without."""

_SLICE = 10**7
"""The edges that are tried between two chances for Ctrl-C."""

_MOST_SEEN_BITS = 24


class Move(NamedTuple):
    """One operator on a path, with the population that it leaves."""

    role: str
    after: Members
    cost: Exact
    flips: int


class TooCloseError(Exception):
    """Two sums of logarithms were too close for their codes to order them."""


def is_searchable(scheme: Scheme) -> bool:
    """Whether the operators are those that the search knows."""
    if scheme.replacement is not None:
        return False
    selection = next(operator for operator in scheme.operators if operator.role == "selection")
    if isinstance(selection, ByRank) and type(selection).odds is ByRank.odds:
        return scheme.size <= MOST_POPULATION and all(odds > 0 for odds in selection.rank_odds(scheme.size))
    return isinstance(selection, Proportional)


def require_search(scheme: Scheme) -> None:
    """Refuse a shape that is too large, with those that would fit."""
    crosses = bool(_masks(scheme))

    def fits(length: int, size: int) -> bool:
        if length > MOST_LENGTH or size > (_MOST_CROSSED if crosses else {}).get(length, MOST_POPULATION):
            return False
        if multiset_count(2**length, size) > _MOST_POPULATIONS:
            return False
        return _first_pools(length, size)[-1] * _BYTES_PER_NODE <= memory_budget()

    if not fits(scheme.length, scheme.size):
        raise too_large(scheme.length, scheme.size, fits, "for a search of its paths")


def usual_seconds(scheme: Scheme) -> float:
    """A rough time for a rugged fitness and a small lambda. How much is pruned shows only as the search runs."""
    each = _CROSSED_SECONDS if _masks(scheme) else _UNCROSSED_SECONDS
    return (multiset_count(2**scheme.length, scheme.size) << scheme.length) * each


def _masks(scheme: Scheme) -> list[int]:
    crossover = next(operator for operator in scheme.operators if isinstance(operator, Crossover))
    return [] if crossover.idle else [mask for mask, _ in crossover.swaps]


def _first_pools(length: int, size: int) -> list[int]:
    """The first node of the pools of each size from 0, which has none. The last is the number of nodes."""
    pools = (math.comb(2**length, held) for held in range(1, min(size, 2**length) + 1))
    return list(accumulate([0, *pools], initial=multiset_count(2**length, size)))


class Search:
    """The cheapest paths at one lambda. `of` makes one."""

    def __init__(self, scheme: Scheme, lam: Exact, gaps: Sequence[Exact], coding: Coding) -> None:
        self._scheme, self._lam, self._gaps, self._scale = scheme, lam, gaps, coding.scale
        self._kinds, self._masks = len(gaps), _masks(scheme)
        assert coding.limbs is not None
        self._width = coding.limbs.shape[1]
        *self._gap_codes, self._flip = coding.codes(np.arange(len(gaps) + 1)).tolist()
        self._tables = self._make_tables()
        self._bounds = split_codes(np.array(list(self._jumps()), dtype=object), self._width)
        self._lower_bounds()

    @staticmethod
    def of(scheme: Scheme, lam: Exact, beta_grows: bool) -> Search | None:
        """The finished search; None if the costs are too long or too close for the kernel."""
        kinds, nodes = 2**scheme.length, _first_pools(scheme.length, scheme.size)[-1]
        gaps = scheme.gaps if beta_grows else [Fraction(0)] * kinds
        # A bound is a chain of fewer than 2^L paths, on which each edge adds or takes away at most 2M gaps.
        terms = 8 * kinds * nodes * 2 * scheme.size
        rows = nodes + kinds * (2 * kinds + scheme.size) + 3**scheme.length
        coding = encode_costs([*gaps, lam], True, terms, most_bits=6 * memory_budget() // rows, compiled=True)
        try:
            return None if coding.limbs is None else Search(scheme, lam, gaps, coding)
        except TooCloseError:
            return None

    @property
    def between(self) -> list[Exact]:
        """V-bar from genotype i to genotype j, at i * 2^L + j."""
        codes = join(self._bounds).tolist()
        values = {code: self._scale.value(code) for code in set(codes)}
        return [values[code] for code in codes]

    def _jumps(self) -> Iterator[int]:
        """The cheaper of two paths for each pair: one individual mutates and takes over, or all of them mutate."""
        size, codes, levels = self._scheme.size, self._gap_codes, self._tables.levels.tolist()
        for i in range(self._kinds):
            for j in range(self._kinds):
                flips = (i ^ j).bit_count() * self._flip
                one = flips + size * (codes[j] - codes[i]) if levels[j] < levels[i] else flips
                yield one if self._scale.less(one, size * flips) else size * flips

    def _lower_bounds(self) -> None:
        """Poor sources come first. Their searches are short, and tighten the bounds of the others."""
        from markov.ga.search_kernels import relay

        tables, work, budget = self._tables, self._make_work(), self._budget()
        for via in range(self._kinds):
            relay(tables, work, via)
        for source in track(np.argsort(tables.levels, kind="stable").tolist(), "Cheapest paths"):
            self._run(work, budget, source)
            relay(tables, work, source)
        if work.doubt[0]:
            raise TooCloseError
        self._bounds = work.codes[tables.bounds : tables.limits].copy()

    def _budget(self) -> Budget:
        what = f"finding the cheapest paths of this GA with L = {self._scheme.length} and M = {self._scheme.size}"
        return Budget(what, _MOST_SECONDS, "Take a smaller M.")

    def _run(self, work: Work, budget: Budget, source: int, only: int = -1) -> None:
        from markov.ga.search_kernels import GOAL, WAITING, WORK, advance
        from trees.kernels.dijkstra import UNSEEN

        start = self._uniform_node(source)
        work.place[:], work.crossed[:], work.seen[:], work.tried[:] = UNSEEN, False, 0, 0
        work.codes[start] = work.generations[start] = work.place[start] = 0
        work.heap[0] = work.previous[start] = start
        work.status[[WAITING, WORK, GOAL]] = 1, 0, -1 if only < 0 else self._uniform_node(only)
        while work.status[WAITING]:
            done = int(work.status[WORK])
            advance(self._tables, work, source, only, done + _SLICE)
            if work.doubt[0]:
                raise TooCloseError
            budget.spend((int(work.status[WORK]) - done) * _EDGE_SECONDS)

    def _uniform_node(self, genotype: int) -> int:
        return int(self._tables.later[-1, genotype])

    def _make_tables(self) -> Tables:
        from markov.ga.search_kernels import Tables

        length, size, kinds = self._scheme.length, self._scheme.size, self._kinds
        first_pools = _first_pools(length, size)
        choose = [[math.comb(g, held) for g in range(kinds)] for held in range(min(size, kinds) + 1)]
        costs = [copies * gap for gap in self._gap_codes for copies in range(size + 1)]
        nodes = first_pools[-1]
        return Tables(
            length=length,
            size=size,
            populations=first_pools[0],
            later=later_sums(kinds, size).astype(np.int64),
            choose=np.array(choose, dtype=np.int64),
            first_pool=np.array(first_pools, dtype=np.int64),
            ternary=np.array([int(f"{g:b}", 3) for g in range(kinds)], dtype=np.int64),
            levels=self._scheme.landscape.levels.astype(np.int64),
            masks=np.array(self._masks, dtype=np.int64),
            costs=split_codes(np.array([*costs, self._flip], dtype=object), self._width),
            guard=self._scale.guard,
            trial=nodes,
            spare=nodes + 1,
            bounds=nodes + 2,
            limits=nodes + 2 + kinds**2,
        )

    def _make_work(self) -> Work:
        from markov.ga.search_kernels import Work

        tables, held = self._tables, min(self._scheme.size, self._kinds)
        nodes = tables.trial
        codes = np.zeros((tables.limits + 3**tables.length, self._width), dtype=np.int64)
        codes[tables.bounds : tables.limits] = self._bounds
        # With few pairs, repeating a crossover is quicker than looking it up outside the processor's cache.
        seen_bits = min(nodes.bit_length() + 4, 10 + tables.size, _MOST_SEEN_BITS) if self._masks else 0
        return Work(
            codes=codes,
            heap=np.zeros(nodes, dtype=np.int32),
            place=np.zeros(nodes, dtype=np.int32),
            previous=np.zeros(nodes, dtype=np.int32),
            generations=np.zeros(nodes + 1, dtype=np.int32),
            doubt=np.zeros(1, dtype=np.int32),
            status=np.zeros(3, dtype=np.int64),
            crossed=np.zeros(nodes, dtype=np.bool_),
            seen=np.zeros(2**seen_bits, dtype=np.int64),
            stack=np.zeros(((tables.size // 2 + 1) * held * len(self._masks) + 2, 2 + 2 * held), dtype=np.int64),
            tried=np.zeros(self._kinds, dtype=np.int64),
            brood=np.zeros(self._kinds, dtype=np.int64),
            kind=np.zeros(held, dtype=np.int64),
            copies=np.zeros(held, dtype=np.int64),
            row=np.zeros(2 + 2 * held, dtype=np.int64),
        )

    def path(self, start: int, end: int) -> Iterator[Move]:
        """A cheapest path of the fewest generations, from a search that keeps only what can attain V-bar."""
        from markov.ga.search_kernels import read

        tables, work = self._tables, self._make_work()
        self._run(work, self._budget(), start, end)
        nodes = [self._uniform_node(end)]
        while work.previous[nodes[-1]] != nodes[-1]:
            nodes.append(int(work.previous[nodes[-1]]))
        mutants: list[Members] = []
        pool: Members = ()
        for node in reversed(nodes):
            held = read(tables, work, node)
            if node >= tables.populations:
                pool = pool or tuple(work.kind[:held].tolist())
                continue
            members = tuple(np.repeat(work.kind[:held], work.copies[:held]).tolist())
            if pool:
                yield from self._generation(mutants, pool, members)
                mutants, pool = [], ()
            mutants.append(members)
        if len(mutants) > 1:
            yield Move("mutation", mutants[-1], (len(mutants) - 1) * self._lam, len(mutants) - 1)

    def _generation(self, mutants: Sequence[Members], pool: Members, chosen: Members) -> Iterator[Move]:
        """The moves of a generation that passes through `mutants`, a flip at a time, and crosses to leave `pool`."""
        flips, mutated = len(mutants) - 1, list(mutants[0])
        for old, new in pairwise(mutants):
            lost = next(g for g in old if old.count(g) > new.count(g))
            mutated[mutated.index(lost)] = next(g for g in new if new.count(g) > old.count(g))
        pairing = _pairing(mutated, self._masks, frozenset(pool)) if self._masks else ()
        offspring = _crossed(mutated, pairing)
        if 0 in self._masks and _fewest_flips(mutants[0], offspring) == flips:  # Mutation alone does as well.
            mutated, pairing = list(offspring), ()
        if [operator.role for operator in self._scheme.operators] == ["mutation", "crossover", "selection"]:
            yield Move("mutation", tuple(sorted(mutated)), flips * self._lam, flips)
            yield Move("crossover", offspring, Fraction(0), 0)
        else:  # Between two selections, every other order crosses first. The same bits can flip afterwards.
            yield Move("crossover", _crossed(mutants[0], pairing), Fraction(0), 0)
            yield Move("mutation", offspring, flips * self._lam, flips)
        best = min(self._gaps[g] for g in pool)
        yield Move("selection", chosen, sum((self._gaps[g] - best for g in chosen), Fraction(0)), 0)


def _pairing(parents: Sequence[int], masks: Sequence[int], pool: frozenset[int]) -> Pairing:
    """Pairs of places in `parents`, with masks, whose children make up `pool`."""
    places = tuple(sorted(range(len(parents)), key=parents.__getitem__))
    stack: list[tuple[Members, frozenset[int], Pairing]] = [(places, frozenset(), ())]
    if len(places) % 2:
        stack = [(_without(places, alone), frozenset([parents[alone]]), ()) for alone in places]
    seen = set()
    while True:
        left, children, pairs = stack.pop()
        key = tuple(parents[place] for place in left), children
        if key in seen or not children <= pool:
            continue
        seen.add(key)
        if not left:
            if children == pool:
                return pairs
            continue
        mother = left[0]
        for father in {parents[place]: place for place in left[1:]}.values():
            for mask in masks:
                swap = mask & (parents[mother] ^ parents[father])
                born = {parents[mother] ^ swap, parents[father] ^ swap}
                stack.append((_without(left[1:], father), children | born, (*pairs, (mother, father, mask))))


def _fewest_flips(before: Members, after: Members) -> int:
    from scipy.optimize import linear_sum_assignment

    distances = np.array([[(old ^ new).bit_count() for new in after] for old in before])
    return int(distances[linear_sum_assignment(distances)].sum())


def _without(places: Members, place: int) -> Members:
    return tuple(other for other in places if other != place)


def _crossed(parents: Sequence[int], pairing: Pairing) -> Members:
    children = list(parents)
    for mother, father, mask in pairing:
        swap = mask & (parents[mother] ^ parents[father])
        children[mother] ^= swap
        children[father] ^= swap
    return tuple(sorted(children))
