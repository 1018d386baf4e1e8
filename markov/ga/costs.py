"""The communication costs V of a GA, a row at a time.

A way through one generation costs some flips and one selection cost. All such pairs are sorted once by what they
cost, so that a row is one sweep through the stages which compares whole numbers alone.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property, cmp_to_key
from itertools import pairwise, product

import numpy as np

from markov.elimination.effort import Budget
from markov.ga.layers import Layers
from markov.ga.operators.base import FREE
from trees.coding import encode
from trees.common.containers.arrays import Indices, Objects, objects
from trees.common.errors import TooLargeError
from trees.common.machine.progress import track
from trees.common.showing.states import State, UnknownStateError
from trees.common.wording.text import quote
from trees.common.wording.values import Value
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost, public

_MOST_STATES = 4096
_EDGE_SECONDS = 3e-8
"""The time of one edge in a sweep."""

_WITHOUT_ALL_COSTS = "Single costs, energies() and their trees do without them."


class GenerationCosts(CostGraph, Mapping[tuple[State, State], Value]):
    """`costs[x, y]` is V(x -> y), the cheapest way through one generation; inf if there is none.

    It is a `CostGraph` too, so `trees` and `potentials` read all the costs at once, and before they are rounded.
    """

    def __init__(self, layers: Layers, lam: Exact, ordered: bool, exact: bool, rounding: Rounding) -> None:
        space = layers.scheme.space
        self._layers, self._lam, self.exact, self.given = layers, lam, exact, rounding
        self.states = space.ordered_states if ordered else space.states
        self._multiset: Indices = space.multiset_of if ordered else np.arange(len(space))
        self._found: dict[int, Indices] = {}
        self._shown: dict[int, Value] = {}

    def __getitem__(self, pair: tuple[State, State]) -> Value:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UnknownStateError(f"a cost belongs to a pair of populations (x, y), not to {quote(pair)}")
        x, y = (int(self._multiset[self.states.position(state)]) for state in pair)
        rank = int(self._row(x)[y])
        if rank not in self._shown:
            cost = self._sums.cost(rank)
            self._shown[rank] = public(cost) if self.exact else float(cost)
        return self._shown[rank]

    def __iter__(self) -> Iterator[tuple[State, State]]:
        self._require_all()
        return product(self.states, self.states)

    def __len__(self) -> int:
        return len(self.states) ** 2

    def __repr__(self) -> str:
        return f"<the costs V[x, y] between {len(self.states):,} populations>"

    @cached_property
    def _rows(self) -> tuple[Indices, Indices, Indices, Objects]:  # type: ignore[override]
        self._require_all()
        multisets, n = range(len(self._layers.scheme.space)), len(self.states)
        ranks = np.array([self._row(x) for x in track(multisets, "Finding the costs")])
        used = np.bincount(ranks.ravel())[: self._sums.never] > 0
        palette = objects([self._sums.cost(rank) for rank in np.flatnonzero(used).tolist()])
        ranks = ranks[np.ix_(self._multiset, self._multiset)]
        possible = ranks != self._sums.never
        targets = np.broadcast_to(np.arange(n, dtype=np.int32), (n, n))[possible]
        labels = (used.cumsum(dtype=np.int32) - 1)[ranks[possible]]
        return np.append(0, possible.sum(axis=1).cumsum()), targets, labels, palette

    @property
    def rounding(self) -> Rounding | None:
        return self.given if self.given.inherited else None

    def _require_all(self) -> None:
        scheme, what = self._layers.scheme, f"the costs between all {len(self.states):,} populations"
        if len(self.states) > _MOST_STATES:
            raise TooLargeError(f"this needs {what}, and the limit is {_MOST_STATES:,}. {_WITHOUT_ALL_COSTS}")
        Budget(f"finding {what}").require(len(scheme.space) * scheme.edges * _EDGE_SECONDS, _WITHOUT_ALL_COSTS)

    def _row(self, x: int) -> Indices:
        """The rank of V(x -> y) for each y."""
        if x not in self._found:
            sums, patterns = self._sums, self._layers.scheme.patterns
            least = np.full(len(self._layers.scheme.space), sums.count, dtype=np.int32)
            least[x] = sums.place[0]
            for pattern, steps in zip(patterns, sums.steps, strict=True):
                after = sums.place.take(np.repeat(sums.pair[least], np.diff(pattern.indptr)) + steps, mode="clip")
                least = np.full(pattern.columns, sums.count, dtype=np.int32)
                np.minimum.at(least, pattern.indices, after)
            self._found[x] = sums.rank[least]
        return self._found[x]

    @cached_property
    def _sums(self) -> "_Sums":
        return _Sums(self._layers, self._lam)


class _Sums:
    """The `count` pairs (flips, selection cost), numbered so that an edge adds its entry of `steps` to the number.

    `place` gives a pair's place in the order of cost, and `pair` is its inverse. `rank` gives each place that of its
    cost among the distinct ones. Pair and place `count` stand for no way at all, with the rank `never`.
    """

    def __init__(self, layers: Layers, lam: Exact) -> None:
        space, terms, coding = layers.scheme.space, layers.terms, encode(layers.graph(lam))
        self._scale, codes = coding.scale, coding.codes(np.arange(len(terms))).tolist()
        selecting = [label for label, term in enumerate(terms) if not term.flips]
        step = np.array([term.flips * len(selecting) for term in terms], dtype=np.int32)
        step[selecting] = np.arange(len(selecting))
        self.steps = [step[labels] for labels in layers.stage_labels]

        flip = codes[terms.index(FREE._replace(flips=1))]
        sums = [flips * flip + codes[label] for flips in range(space.length * space.size + 1) for label in selecting]

        def before(i: int, j: int) -> int:
            return -self._scale.less(sums[i], sums[j])

        # Codes that are nearly equal may be out of order. The second sort, which is nearly free, puts that right.
        order = sorted(range(len(sums)), key=sums.__getitem__)
        order.sort(key=cmp_to_key(before))
        new = np.array([True, *(sums[i] != sums[j] for i, j in pairwise(order))])
        self._codes = [sums[i] for i in np.compress(new, order).tolist()]
        self.count, self.never = len(sums), len(self._codes)
        self.pair = np.array([*order, self.count], dtype=np.int32)
        self.place = np.argsort(self.pair).astype(np.int32)
        self.rank = np.append(new.cumsum() - 1, self.never).astype(np.int32)

    def cost(self, rank: int) -> Cost:
        """The cost of this rank."""
        return math.inf if rank == self.never else self._scale.value(self._codes[rank])
