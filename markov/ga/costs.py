"""The communication costs V of a GA, a row at a time. Every pair of populations has one.

In every order, mutation comes before selection. So a row first counts the fewest flips to each population, then turns
each pair (flips, selection cost) into its rank among all such sums, and from there on compares ranks alone.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property, cmp_to_key
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.ga.effort import require_all_costs
from markov.ga.layers import Layers
from trees.coding import encode
from trees.common.arrays import Indices, objects
from trees.common.floats import Rounding
from trees.common.numbers import public
from trees.common.progress import track
from trees.common.states import State, UnknownStateError
from trees.common.text import quote
from trees.graph import CostGraph
from trees.logsum import Exact

_OUT_OF_REACH = 2**30


class Costs(CostGraph, Mapping[tuple[State, State], Any]):
    """`costs[x, y]` is V(x -> y), the cheapest way through one generation.

    It is a `CostGraph` too, so `trees` and `potentials` read all the costs at once, and before they are rounded.
    """

    def __init__(self, layers: Layers, lam: Exact, ordered: bool, exact: bool, rounding: Rounding) -> None:
        space = layers.scheme.space
        self._layers, self._lam, self.exact, self.given = layers, lam, exact, rounding
        self.states = space.ordered_states if ordered else space.states
        self._multiset: Indices = space.multiset_of if ordered else np.arange(len(space))
        self._found: dict[int, Indices] = {}
        self._shown: dict[int, Any] = {}

    def __getitem__(self, pair: tuple[State, State]) -> Any:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UnknownStateError(f"a cost belongs to a pair of populations (x, y), not to {quote(pair)}")
        x, y = (int(self._multiset[self.states.position(state)]) for state in pair)
        rank = int(self._row(x)[y])
        if rank not in self._shown:
            self._shown[rank] = (public if self.exact else float)(self._sums.cost(rank))
        return self._shown[rank]

    def __iter__(self) -> Iterator[tuple[State, State]]:
        require_all_costs(self._layers.scheme, len(self.states))
        return product(self.states, self.states)

    def __len__(self) -> int:
        return len(self.states) ** 2

    def __repr__(self) -> str:
        return f"<the costs V[x, y] between {len(self.states):,} populations>"

    @cached_property
    def _rows(self) -> tuple[Indices, Indices, Indices, NDArray[Any]]:  # type: ignore[override]
        scheme, n = self._layers.scheme, len(self.states)
        require_all_costs(scheme, n)
        ranks = np.array([self._row(x) for x in track(range(len(scheme.space)), "Finding the costs")])
        used = np.bincount(ranks.ravel()) > 0
        labels = (used.cumsum(dtype=np.int32) - 1)[ranks][np.ix_(self._multiset, self._multiset)]
        palette = objects([self._sums.cost(rank) for rank in np.flatnonzero(used).tolist()])
        return np.arange(n + 1) * n, np.tile(np.arange(n, dtype=np.int32), n), labels.ravel(), palette

    @property
    def rounding(self) -> Rounding | None:
        return self.given if self.given.inherited else None

    def _row(self, x: int) -> Indices:
        """The rank of V(x -> y) for each y."""
        if x not in self._found:
            scheme = self._layers.scheme
            least = np.full(len(scheme.space), _OUT_OF_REACH, dtype=np.int32)
            least[x] = 0
            for name, pattern, labels in zip(scheme.stages, scheme.patterns, self._layers.stage_labels, strict=True):
                before = np.repeat(least, np.diff(pattern.indptr))
                after = self._sums.ranks[before, labels] if name == "selection" else before + labels
                least = np.full_like(least, _OUT_OF_REACH)
                np.minimum.at(least, pattern.indices, after)
            self._found[x] = least
        return self._found[x]

    @cached_property
    def _sums(self) -> "_Sums":
        return _Sums(self._layers, self._lam)


class _Sums:
    """`ranks[flips, label]` is the place of flips * lam + the label's cost among the distinct sums, rising."""

    def __init__(self, layers: Layers, lam: Exact) -> None:
        space, coding = layers.scheme.space, encode(layers.graph(lam))
        self._scale, codes = coding.scale, coding.codes(np.arange(len(layers.terms))).tolist()
        sums = [flips * codes[1] + code for flips in range(space.length * space.size + 1) for code in codes]
        # Codes that are nearly equal may be out of order. The second sort, which is nearly free, puts that right.
        order = sorted(range(len(sums)), key=sums.__getitem__)
        exactly = cmp_to_key(lambda first, second: -self._scale.less(first, second))
        order.sort(key=lambda i: exactly(sums[i]))
        new = np.array([True, *(sums[i] != sums[j] for i, j in pairwise(order))])
        self._codes = [sums[i] for i in np.compress(new, order).tolist()]
        ranks = np.empty(len(sums), dtype=np.int32)
        ranks[order] = new.cumsum() - 1
        self.ranks = ranks.reshape(-1, len(codes))

    def cost(self, rank: int) -> Exact:
        """The sum of this rank."""
        return self._scale.value(self._codes[rank])
