"""Problems on graphs: the largest cut and the shortest round trip."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.problems.problem import WholeCostProblem, Wholes
from markov.problems.rationals import logarithm
from markov.problems.words import BITS, Word, as_alphabet, as_length
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import Cost

if TYPE_CHECKING:
    import networkx

Distances: TypeAlias = Sequence[Sequence[Number]] | NDArray[np.number]


class MaxCut(WholeCostProblem):
    """Minus the weight of a cut. Bit i is the side of `nodes[i]`.

    Args:
        graph: A networkx graph. An edge weighs its `weight`, or 1.
        optimum: The least cost, which the simulator needs if the cuts are too many to list.

    >>> import networkx
    >>> MaxCut(networkx.path_graph(3)).space.optima
    ('010', '101')
    """

    def __init__(self, graph: networkx.Graph, optimum: Number | None = None) -> None:
        self.nodes = graph_nodes(graph)
        self.alphabet, self.length = BITS, as_length(len(self.nodes))
        place = {node: i for i, node in enumerate(self.nodes)}
        edges = list(graph.edges(data="weight", default=1))
        self._ends = [(place[u], place[v]) for u, v, _ in edges]
        weights = [(weight, f"the weight of the edge {quote((u, v))}") for u, v, weight in edges]
        self._weights = self._read_terms(weights, optimum)[1]

    def whole_costs(self, words: Indices) -> Wholes:
        sides, cut = np.ascontiguousarray(words.T), np.zeros(len(words), dtype=self._weights.dtype)
        for (u, v), weight in zip(self._ends, self._weights.reshape(-1, 1), strict=True):
            np.add(cut, (sides[u] != sides[v]) * weight, out=cut)
        return -cut

    def cost(self, word: Word) -> Cost:
        weights = self._weights.tolist()
        return -self.unit * sum(w for (u, v), w in zip(self._ends, weights, strict=True) if word[u] != word[v])


class Tour(WholeCostProblem):
    """The length of a round trip. It starts and ends in the first city, and a solution lists the others.

    Args:
        distances: A square matrix, whose diagonal is not read.
        cities: Their names; 0, 1, ... by default.
        visibility: Whether a city is desirable in proportion to 1/distance from the last one.
        optimum: The least cost, which the simulator needs if the trips are too many to list.

    >>> Tour([[0, 1, 5], [2, 0, 1], [1, 9, 0]], cities="ABC").space.optima
    ('BC',)
    """

    constrained = True

    def __init__(
        self,
        distances: Distances,
        cities: Iterable[Hashable] | None = None,
        visibility: bool = True,
        optimum: Number | None = None,
    ) -> None:
        rows = _square(distances)
        size = len(rows)
        self.cities = as_alphabet(range(size) if cities is None else cities, "the cities")
        if len(self.cities) != size:
            raise InputError(f"there are {len(self.cities)} cities for a {size} x {size} matrix of distances")
        self.alphabet, self.length = self.cities[1:], size - 1
        terms = [
            (0 if i == j else rows[i][j], f"the distance from {quote(here)} to {quote(there)}")
            for i, here in enumerate(self.cities)
            for j, there in enumerate(self.cities)
        ]
        lengths, wholes = self._read_terms(terms, optimum)
        for place, (given, what) in enumerate(terms):
            if visibility and place % (size + 1) and lengths[place] <= 0:
                raise InputError(f"{what} is {quote(given)}, but a visibility of 1/distance needs it positive")
        self.distances = tuple(tuple(lengths[first : first + size]) for first in range(0, size**2, size))
        self.visibility, self._lengths = bool(visibility), wholes.reshape(size, size)
        desire = np.array([1 / d if visibility and d else Fraction(1) for d in lengths]).reshape(size, size)
        self._desire = desire[:, 1:]
        self._log_desire = np.vectorize(logarithm)(self._desire)

    def count(self) -> int:
        return math.factorial(self.length)

    def whole_costs(self, words: Indices) -> Wholes:
        stops = np.pad(words + 1, ((0, 0), (1, 1)))
        return np.asarray(self._lengths[stops[:, :-1], stops[:, 1:]].sum(axis=1))

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        desire = self._desire[prefix[-1] + 1 if prefix else 0]
        return [Fraction(0) if city in prefix else weight for city, weight in enumerate(desire)]

    def log_weights(self, prefixes: Indices) -> Floats:
        here = prefixes[:, -1] + 1 if prefixes.shape[1] else np.zeros(len(prefixes), dtype=int)
        logs: Floats = self._log_desire[here]
        np.put_along_axis(logs, prefixes, -np.inf, axis=1)
        return logs


def graph_nodes(graph: networkx.Graph) -> tuple[Hashable, ...]:
    """The nodes of a networkx graph, which must have an edge."""
    import networkx

    if not isinstance(graph, networkx.Graph):
        raise InputError(f"the graph must be a networkx graph, not {quote(graph)}")
    if not graph.number_of_edges():
        raise InputError("the graph has no edge")
    return tuple(graph)


def _square(matrix: Distances) -> Sequence[Sequence[Number]]:
    rows = matrix.tolist() if hasattr(matrix, "tolist") else matrix
    lists = (list, tuple, np.ndarray)
    if not isinstance(rows, lists) or not all(isinstance(row, lists) for row in rows):
        raise InputError(f"the distances must be a square matrix, not {quote(matrix)}")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows):
            raise InputError(f"the distances must be square, but row {number} of {len(rows)} has {len(row)} entries")
    if len(rows) < 3:
        raise InputError(f"a tour needs at least 3 cities, not {len(rows)}")
    return list(rows)
