"""V-bar between the uniform populations, by a pruned search through a graph that is never stored.

It serves where selection can draw any member, and x -> y costs sum_k (max log f(x) - log f(y_k)) or nothing at all.
Such a selection sees only the *support* of x, the set of its genotypes. The nodes are the populations and the supports:

- a population flips one bit for lambda, or crosses for nothing and leaves a support;
- a support drops a genotype, for M times the fall of its best log f, or fills the M places with all of its genotypes.

A table of upper bounds on V-bar starts from the direct jumps. Dijkstra's algorithm from each uniform population lowers
it, and drops a node that cannot beat any bound, as each bit of the target that no member holds will cost lambda. The
proofs are in docs/proofs/methods.md. The plain counterpart is the search through the stored `Layers`.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from markov.combinatorics import multiset_count
from markov.elimination.effort import Budget
from markov.ga.moves import Members, Move, generation_moves
from markov.ga.operators import Crossover, Proportional, Ranking, Tournament, Truncation
from markov.ga.operators.ranks import ByRank
from markov.ga.scheme import Scheme
from markov.ga.sizes import MOST_LENGTH, MOST_POPULATION, too_large
from trees.coding import Coding, encode_costs, join, split_codes
from trees.common.machine.limits import memory_budget
from trees.common.machine.progress import progress
from trees.common.machine.threads import CORES, threaded_map
from trees.logsum import Exact

if TYPE_CHECKING:
    from markov.ga.search_dijkstra import Dijkstra
    from trees.kernels.limbs import Longs

_MOST_POPULATIONS = 3 * 10**6

_BYTES_PER_NODE = 200
"""What is set aside for a node. It takes 17 bytes and the limbs of its cost."""

_MOST_SECONDS = 900
"""More than other work gets: the length of a search shows only as it runs, so a refusal wastes all of it."""

_EDGE_SECONDS, _LIMB_SECONDS = 5e-8, 4e-9
"""What an edge takes, and each limb of its cost."""

_CROSSED_SECONDS, _UNCROSSED_SECONDS = 3e-6, 3e-7
"""The usual time for each source and population, with crossover and without."""

_FEWEST_THREADED_NODES = 20_000


class TooCloseError(Exception):
    """Two sums of logarithms were too close for their codes to order them."""


def is_searchable(scheme: Scheme) -> bool:
    """Whether the operators are those that the search knows. It does not read their entries, so a subclass is not."""
    if scheme.replacement is not None:
        return False
    selection = next(operator for operator in scheme.operators if operator.role == "selection")
    if type(selection) not in (Proportional, Tournament, Ranking, Truncation):
        return False
    if isinstance(selection, ByRank):
        return scheme.size <= MOST_POPULATION and all(odds > 0 for odds in selection.rank_odds(scheme.size))
    return True


def require_search(scheme: Scheme) -> None:
    """Refuse a shape that is too large, with those that would fit."""

    def fits(length: int, size: int) -> bool:
        if length > MOST_LENGTH or size > MOST_POPULATION:
            return False
        if multiset_count(2**length, size) > _MOST_POPULATIONS:
            return False
        return _first_supports(length, size)[-1] * _BYTES_PER_NODE <= memory_budget()

    if not fits(scheme.length, scheme.size):
        raise too_large(scheme.length, scheme.size, fits, "for a search of its paths")


def usual_seconds(scheme: Scheme) -> float:
    """A rough time for a rugged fitness and a small lambda. How much is pruned shows only as the search runs."""
    each = _CROSSED_SECONDS if _masks(scheme) else _UNCROSSED_SECONDS
    return (multiset_count(2**scheme.length, scheme.size) << scheme.length) * each


def _masks(scheme: Scheme) -> list[int]:
    crossover = next(operator for operator in scheme.operators if isinstance(operator, Crossover))
    return [] if crossover.idle else [mask for mask, _ in crossover.swaps]


def _first_supports(length: int, size: int) -> list[int]:
    """The first node of the supports of each size from 0. The last is the number of nodes."""
    supports = (math.comb(2**length, held) for held in range(min(size, 2**length) + 1))
    return list(accumulate(supports, initial=multiset_count(2**length, size)))


class Search:
    """The cheapest paths at one lambda. `of` makes one."""

    def __init__(self, scheme: Scheme, lam: Exact, gaps: Sequence[Exact], coding: Coding) -> None:
        from markov.ga.search_dijkstra import make_tables

        self._scheme, self._lam, self._gaps, self._scale = scheme, lam, gaps, coding.scale
        self._kinds, self._masks = len(gaps), _masks(scheme)
        assert coding.limbs is not None
        width = coding.limbs.shape[1]
        self._edge_seconds = _EDGE_SECONDS + width * _LIMB_SECONDS
        *self._gap_codes, self._flip = coding.codes(np.arange(len(gaps) + 1)).tolist()
        costs = [copies * gap for gap in self._gap_codes for copies in range(scheme.size + 1)]
        cost_limbs = split_codes(np.array([*costs, self._flip], dtype=object), width)
        first_supports = _first_supports(scheme.length, scheme.size)
        self._tables = make_tables(scheme, self._masks, first_supports, cost_limbs, coding.scale.guard)
        self._bounds = self._lowered(split_codes(np.array(list(self._jumps()), dtype=object), width))

    @staticmethod
    def of(scheme: Scheme, lam: Exact, beta_grows: bool) -> Search | None:
        """The finished search; None if the costs are too long for the kernel. It may raise `TooCloseError`."""
        kinds, nodes = 2**scheme.length, _first_supports(scheme.length, scheme.size)[-1]
        gaps = scheme.gaps if beta_grows else [Fraction(0)] * kinds
        # A bound is a chain of fewer than 2^L paths, on which each edge adds or takes away at most 2M gaps.
        terms = 8 * kinds * nodes * 2 * scheme.size
        rows = nodes + kinds * (2 * kinds + scheme.size) + 3**scheme.length
        coding = encode_costs([*gaps, lam], True, terms, most_bits=6 * memory_budget() // rows, compiled=True)
        return None if coding.limbs is None else Search(scheme, lam, gaps, coding)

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

    def _lowered(self, bounds: Longs) -> Longs:
        """V-bar, from upper bounds. Poor sources come first: their searches are short, and tighten the others' bounds.

        Two searches go in step, so the work is the same on every machine.
        """
        from markov.ga.search_dijkstra import Dijkstra

        tables, budget = self._tables, self._budget()
        sources = deque(np.argsort(tables.levels, kind="stable").tolist())
        first = Dijkstra(tables, bounds)
        first.close()
        threaded = tables.nodes >= _FEWEST_THREADED_NODES and 2 * first.nbytes <= memory_budget() * 3 // 4
        searches = [first, Dijkstra(tables, first.bounds)] if threaded else [first]
        with threaded_map(min(len(searches), CORES)) as each, progress("Cheapest paths", len(sources)) as advance:
            while sources or any(search.is_running for search in searches):
                for search in searches:
                    if sources and not search.is_running:
                        search.start(sources.popleft())
                running = [search for search in searches if search.is_running]
                budget.spend(sum(each(Dijkstra.advance, running)) * self._edge_seconds)
                _require_order(searches)
                for search in running:
                    if not search.is_running:
                        search.share_with(searches)
                        advance(1)
        first.close()
        _require_order(searches)
        return first.bounds.copy()

    def _budget(self) -> Budget:
        what = f"finding the cheapest paths of this GA with L = {self._scheme.length} and M = {self._scheme.size}"
        return Budget(what, _MOST_SECONDS, "Take a smaller M.")

    def path(self, start: int, end: int) -> Iterator[Move]:
        """A cheapest path of the fewest selections, from a search that keeps only what can attain V-bar."""
        from markov.ga.search_dijkstra import Dijkstra

        search, budget = Dijkstra(self._tables, self._bounds), self._budget()
        search.start(start, only=end)
        while search.is_running:
            budget.spend(search.advance() * self._edge_seconds)
            _require_order([search])
        mutants: list[Members] = []
        support: Members = ()
        for is_support, members in [*search.nodes_to_goal(), (False, (end,) * self._scheme.size)]:
            if is_support:
                support = support or members  # The later supports of a generation are steps of its selection.
                continue
            if support:
                yield from generation_moves(self._scheme, self._masks, self._lam, mutants, support)
                best = min(self._gaps[g] for g in support)
                yield Move("selection", members, sum((self._gaps[g] - best for g in members), Fraction(0)), 0)
                mutants, support = [], ()
            mutants.append(members)


def _require_order(searches: Sequence[Dijkstra]) -> None:
    if any(search.in_doubt for search in searches):
        raise TooCloseError
