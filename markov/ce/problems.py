"""Ready problems. Their costs are whole multiples of one unit, so samples are ranked at once and ties are exact."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.ce.problem import Problem, Word, as_alphabet, as_length
from markov.ce.rationals import as_fraction, logarithm
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.numbers import Cost, as_cost, as_number, public, to_fraction
from trees.common.rows import Rows
from trees.common.text import is_sympy, quote

BITS = ("0", "1")

_TRIAL_DIVISORS = 2**12


class ScoredProblem(Problem):
    """A problem whose cost is `unit` times a whole-number score."""

    unit = Fraction(1)

    @abstractmethod
    def scores(self, words: Indices) -> NDArray[Any]:
        """The score of each row of `words`."""

    def cost(self, word: Word) -> Cost:
        return self.unit * int(self.scores(np.array([word]))[0])

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        scores, ranks = np.unique(self.scores(words), return_inverse=True)
        return ranks, Rows(len(scores), lambda rank: self.unit * int(scores[rank]))

    def in_units(self, values: Sequence[Fraction], optimum: object) -> NDArray[Any]:
        """Set `unit` and `least`, and give `values` as whole numbers in which no score overflows."""
        self.unit = Fraction(1, math.lcm(*(value.denominator for value in values)))
        self.least = None if optimum is None else as_cost(optimum, "the optimum")
        numbers = [int(value / self.unit) for value in values]
        return np.array(numbers, dtype=np.int64 if sum(map(abs, numbers)) < 2**63 else object)

    def number(self, value: object, what: str) -> Fraction:
        """One of the problem's numbers. A float makes the results floats."""
        number, exact = as_fraction(value, what)
        self.exact &= exact
        given = number if exact else public(as_number(value, what))
        return _rounded_by_terms(given, what) if is_sympy(given) else number


class OneMax(ScoredProblem):
    """The number of zeros among L bits.

    >>> OneMax(3).space.optima
    ('111',)
    """

    def __init__(self, length: int) -> None:
        self.alphabet, self.length, self.least = BITS, as_length(length), Fraction(0)

    def scores(self, words: Indices) -> NDArray[Any]:
        return np.asarray(self.length - words.sum(axis=1, dtype=np.int64))


class LeadingOnes(ScoredProblem):
    """L minus the number of ones before the first zero.

    >>> LeadingOnes(3).cost((1, 0, 1))
    Fraction(2, 1)
    """

    def __init__(self, length: int) -> None:
        self.alphabet, self.length, self.least = BITS, as_length(length), Fraction(0)

    def scores(self, words: Indices) -> NDArray[Any]:
        return np.asarray(self.length - np.minimum.accumulate(words, axis=1).sum(axis=1, dtype=np.int64))


class MaxCut(ScoredProblem):
    """Minus the weight of a cut in a networkx graph. Bit i is the side of `nodes[i]`, and an edge weighs 1 by default.

    `optimum` is the least cost, which the simulator needs if the cuts are too many to list.

    >>> import networkx
    >>> MaxCut(networkx.path_graph(3)).space.optima
    ('010', '101')
    """

    def __init__(self, graph: Any, optimum: object = None) -> None:
        self.nodes = graph_nodes(graph)
        self.alphabet, self.length = BITS, as_length(len(self.nodes))
        place = {node: i for i, node in enumerate(self.nodes)}
        edges = list(graph.edges(data="weight", default=1))
        self._ends = [(place[u], place[v]) for u, v, _ in edges]
        weights = [self.number(weight, f"the weight of the edge {quote((u, v))}") for u, v, weight in edges]
        self._weights = self.in_units(weights, optimum)

    def scores(self, words: Indices) -> NDArray[Any]:
        sides, cut = np.ascontiguousarray(words.T), np.zeros(len(words), dtype=self._weights.dtype)
        for (u, v), weight in zip(self._ends, self._weights.reshape(-1, 1), strict=True):
            cut += (sides[u] != sides[v]) * weight
        return -cut

    def cost(self, word: Word) -> Cost:
        weights = self._weights.tolist()
        return -self.unit * sum(w for (u, v), w in zip(self._ends, weights, strict=True) if word[u] != word[v])


class Tour(ScoredProblem):
    """The length of a round trip, from a square matrix of distances whose diagonal is not read.

    The trip starts and ends in the first of the `cities` (0, 1, ... by default), and a solution lists the others. With
    `visibility`, a city is desirable in proportion to 1/distance from the last one. `optimum` is as for `MaxCut`.

    >>> Tour([[0, 1, 5], [2, 0, 1], [1, 9, 0]], cities="ABC").space.optima
    ('BC',)
    """

    constrained = True

    def __init__(
        self, distances: Any, cities: Iterable[Hashable] | None = None, visibility: bool = True, optimum: object = None
    ) -> None:
        rows = _square(distances)
        size = len(rows)
        self.cities = as_alphabet(range(size) if cities is None else cities, "the cities")
        if len(self.cities) != size:
            raise InputError(f"there are {len(self.cities)} cities for a {size} x {size} matrix of distances")
        self.alphabet, self.length = self.cities[1:], size - 1
        lengths = [self._distance(rows, i, j, visibility) for i in range(size) for j in range(size)]
        self._lengths = self.in_units(lengths, optimum).reshape(size, size)
        desire = np.array([1 / d if visibility and d else Fraction(1) for d in lengths]).reshape(size, size)
        self._desire = desire[:, 1:]
        self._log_desire = np.vectorize(logarithm)(self._desire)

    def _distance(self, rows: Any, i: int, j: int, visibility: bool) -> Fraction:
        what = f"the distance from {quote(self.cities[i])} to {quote(self.cities[j])}"
        distance = self.number(0 if i == j else rows[i][j], what)
        if visibility and i != j and distance <= 0:
            raise InputError(f"{what} is {quote(rows[i][j])}, but a visibility of 1/distance needs it positive")
        return distance

    def count(self) -> int:
        return math.factorial(self.length)

    def scores(self, words: Indices) -> NDArray[Any]:
        stops = np.pad(words + 1, ((0, 0), (1, 1)))
        return np.asarray(self._lengths[stops[:, :-1], stops[:, 1:]].sum(axis=1))

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        desire = self._desire[prefix[-1] + 1 if prefix else 0]
        return [Fraction(0) if city in prefix else weight for city, weight in enumerate(desire)]

    def log_weights(self, prefixes: Indices) -> NDArray[np.float64]:
        here = prefixes[:, -1] + 1 if prefixes.shape[1] else np.zeros(len(prefixes), dtype=int)
        logs: NDArray[np.float64] = self._log_desire[here]
        np.put_along_axis(logs, prefixes, -np.inf, axis=1)
        return logs


def _rounded_by_terms(number: Any, what: str) -> Fraction:
    """Rounding each root or logarithm once keeps ties such as sqrt(2) + sqrt(2) = sqrt(8) and log 2 + log 3 = log 6."""
    import sympy

    logs = {
        log: sum(k * sympy.log(p) for p, k in sympy.factorrat(log.args[0], limit=_TRIAL_DIVISORS).items())
        for log in number.atoms(sympy.log)
        if log.args[0].is_Rational
    }
    terms = (term.as_coeff_Mul() for term in sympy.Add.make_args(sympy.expand_mul(number.xreplace(logs))))
    return sum((to_fraction(factor) * as_fraction(rest, what)[0] for factor, rest in terms), Fraction(0))


def graph_nodes(graph: Any) -> tuple[Hashable, ...]:
    """The nodes of a networkx graph, which must have an edge."""
    import networkx

    if not isinstance(graph, networkx.Graph):
        raise InputError(f"the graph must be a networkx graph, not {quote(graph)}")
    if not graph.number_of_edges():
        raise InputError("the graph has no edge")
    return tuple(graph)


def _square(matrix: Any) -> Sequence[Sequence[Any]]:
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
