"""The communication costs V of a GA, a row at a time. Every pair of populations has one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.arithmetic import objects
from markov.ga.layers import Layers
from markov.matrix import Indices
from trees.common.errors import TooLargeError
from trees.common.numbers import Cost, public
from trees.common.progress import track
from trees.common.states import State, UnknownStateError
from trees.common.text import quote
from trees.graph import CostGraph
from trees.logsum import Exact
from trees.paths import shortest_paths

MOST_COST_STATES = 4096
"""The most states for which all n^2 costs are listed."""

_BATCH = 64


class Costs(CostGraph, Mapping[tuple[State, State], Any]):
    """`costs[x, y]` is V(x -> y), the cheapest way through one generation.

    It is a `CostGraph` too, so `trees` and `potentials` read all the costs at once, and before they are rounded.
    """

    def __init__(self, layers: Layers, lam: Exact, ordered: bool, exact: bool) -> None:
        space = layers.scheme.space
        self._layers, self._lam, self.exact = layers, lam, exact
        self.states = space.ordered_states if ordered else space.states
        self._multiset: Indices = space.multiset_of if ordered else np.arange(len(space))
        self._found: dict[int, Indices] = {}
        self._label_of: dict[Cost, int] = {}
        self._shown: list[Any] = []

    def __getitem__(self, pair: tuple[State, State]) -> Any:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UnknownStateError(f"a cost belongs to a pair of populations (x, y), not to {quote(pair)}")
        x, y = (int(self._multiset[self.states.position(state)]) for state in pair)
        if x not in self._found:
            self._find([x])
        return self._shown[self._found[x][y]]

    def __iter__(self) -> Iterator[tuple[State, State]]:
        self._find_all()
        return product(self.states, self.states)

    def __len__(self) -> int:
        return len(self.states) ** 2

    def __repr__(self) -> str:
        return f"<the costs V[x, y] between {len(self.states):,} populations>"

    @cached_property
    def _rows(self) -> tuple[Indices, Indices, Indices, NDArray[Any]]:  # type: ignore[override]
        self._find_all()
        n = len(self.states)
        labels = np.array([self._found[x] for x in range(len(self._found))])[np.ix_(self._multiset, self._multiset)]
        columns = np.tile(np.arange(n, dtype=np.int32), n)
        return np.arange(n + 1) * n, columns, labels.ravel(), objects([*self._label_of])

    def _find_all(self) -> None:
        if len(self.states) > MOST_COST_STATES:
            raise TooLargeError(
                f"this needs the costs between all {len(self.states):,} populations, and the limit is "
                f"{MOST_COST_STATES:,}. Single costs, energies() and their trees do without them"
            )
        missing = [x for x in range(len(self._layers.scheme.space)) if x not in self._found]
        for start in track(range(0, len(missing), _BATCH), "Finding the costs"):
            self._find(missing[start : start + _BATCH])

    def _find(self, sources: Sequence[int]) -> None:
        paths = shortest_paths(self._generation, sources)
        for x in sources:
            labels, costs = paths.nearest({x: 0})
            used, labels = np.unique(labels[len(self._layers.states) :], return_inverse=True)
            self._found[x] = np.array([self._label(costs[label]) for label in used], dtype=np.int32)[labels]

    def _label(self, cost: Cost) -> int:
        label = self._label_of.setdefault(cost, len(self._label_of))
        if label == len(self._shown):
            self._shown.append(public(cost) if self.exact else float(cost))
        return label

    @cached_property
    def _generation(self) -> CostGraph:
        return self._layers.one_generation(self._lam)
