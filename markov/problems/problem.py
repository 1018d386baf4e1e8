"""What every problem has: a cost, to be minimised, on the feasible strings of L symbols.

The weight C(y, a) says how desirable the symbol a is after the prefix y; 0 forbids it. A *level* is the set of all
solutions of one cost, where floats that differ only by their rounding count as one.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from markov.problems.rationals import as_fraction, logarithm, normalised, rounded_by_terms
from markov.problems.words import Solution, Word, as_alphabet, as_length, distinct_rows
from trees.common.containers.arrays import Floats, Indices
from trees.common.containers.rows import Rows
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import States
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_sympy
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost, as_cost, as_number, public

T = TypeVar("T")
Wholes: TypeAlias = NDArray[np.int64 | np.object_]
"""Whole numbers, as Python's own if they are long."""

SIMULATE = Remedy("simulate()", "runs")

MOST_LISTED = 2**17
"""How many solutions are listed, which every analysis but the simulator needs."""
MOST_SYMBOLS = 2 * 10**7
"""How many symbols and weights the listed prefixes may hold in all."""
_SMALL = 2**12
_MOST_REMEMBERED = 10**7


class Problem(ABC):
    """A cost and feasibility weights, given word by word so that the solutions need not be listed.

    A subclass sets `alphabet` and `length`, and defines `cost`. A word is a tuple of positions in the alphabet.

    >>> class Changes(Problem):
    ...     alphabet, length = ("a", "b"), 2
    ...     def cost(self, word):
    ...         return Fraction(word[0] != word[1])
    >>> Changes().space.optima
    ('aa', 'bb')
    """

    alphabet: tuple[Hashable, ...]
    length: int
    constrained = False
    """Whether `weights` may be other than uniform."""
    exact = True
    """Whether no float has entered the weights."""
    least: Cost | None = None
    """The least cost, where it is known without listing the solutions."""
    arcs = False
    """Whether solutions are loop-free paths and symbols their arcs, so that positions can share one density."""
    padding: int | None = None
    """A symbol that fills up a finished solution, whatever the density."""

    @abstractmethod
    def cost(self, word: Word) -> Cost:
        """f of a solution.

        Args:
            word: The position in the alphabet of each of its symbols.
        """

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        """C(prefix, a) for each symbol, up to a common factor.

        Args:
            prefix: A word shorter than a solution.
        """
        return [Fraction(1)] * len(self.alphabet)

    def name(self, word: Word) -> Solution:
        """A solution or a prefix as the user writes it.

        Args:
            word: The position in the alphabet of each of its symbols.
        """
        symbols = tuple(self.alphabet[symbol] for symbol in word)
        return "".join(map(str, symbols)) if self.spelled else symbols

    def count(self) -> int | None:
        """How many solutions there are, if that is known without listing them."""
        return None if self.constrained else int(len(self.alphabet) ** self.length)

    def is_small(self) -> bool:
        """Whether the solutions are listed, and so checked, as soon as a model is built."""
        return (self.count() or len(self.alphabet) ** self.length) <= _SMALL

    def is_flat(self) -> bool:
        """Whether all solutions are known to cost the same, which is False if they cannot be listed."""
        try:
            return len(self.space.levels) == 1
        except TooLargeError:
            return False

    def require_shape(self, alphabet: Iterable[Hashable] | None, length: int | None) -> None:
        """Refuse an alphabet or a length that is given beside the problem and is not its own.

        Args:
            alphabet: The symbols, or None.
            length: The length, or None.
        """
        if alphabet is not None and set(as_alphabet(alphabet, "the alphabet")) != set(self.alphabet):
            raise InputError(f"a ready problem brings its own alphabet, {quote(self.alphabet)}, not {quote(alphabet)}")
        if length is not None and as_length(length) != self.length:
            raise InputError(f"a ready problem brings its own length, {self.length}, not {quote(length)}")

    def attains(self, cost: Cost) -> bool:
        """Whether `cost` is `least`. With floats it may differ by rounding, as the user has summed in another order.

        Args:
            cost: The cost of a solution.
        """
        if self.least is None or (self.exact and not any(isinstance(value, float) for value in (cost, self.least))):
            return cost == self.least
        return math.isclose(cost, self.least, rel_tol=1e-13)

    def ties(self, first: Cost, second: Cost) -> bool:
        """Whether two costs are equal, or would be but for the rounding of floats.

        Args:
            first: One cost.
            second: The other.
        """
        if first == second or not (isinstance(first, float) or isinstance(second, float)):
            return first == second
        near = math.isclose(first, second, rel_tol=1e-6)  # Far quicker than the rule itself.
        return near and Rounding(subtracted=False).are_tied(first, second, self.length)

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        """The distinct costs of many solutions in rising order, and where each solution's cost stands among them.

        Args:
            words: A solution in each row.
        """
        distinct, groups = distinct_rows(words)
        ranks, levels = _ranked(self, self._recall(self.cost, distinct))
        return np.array(ranks)[groups], levels

    def log_weights(self, prefixes: Indices) -> Floats:
        """log C(y, a) for many prefixes of one length.

        Args:
            prefixes: A word in each row.
        """
        distinct, groups = distinct_rows(prefixes)
        logs = self._recall(lambda prefix: list(map(logarithm, self._continuations(prefix))), distinct)
        return np.array(logs)[groups]

    def _recall(self, function: Callable[[Word], T], words: Indices) -> list[T]:
        """`function` of each word, remembered since a simulation meets the same words again and again."""
        known = self.__dict__.setdefault("_known", {})  # A solution and a prefix differ in length.
        if len(known) * (self.length + len(self.alphabet)) > _MOST_REMEMBERED:
            known.clear()
        keys = map(tuple, words.tolist())
        return [known[word] if word in known else known.setdefault(word, function(word)) for word in keys]

    def _continuations(self, prefix: Word) -> Sequence[Fraction]:
        """`weights`, refusing a prefix that nothing can follow."""
        weights = self.weights(prefix)
        if not any(weights):
            raise InputError(f"the prefix {quote(self.name(prefix))} has no continuation: no symbol has a weight > 0")
        return weights

    @cached_property
    def spelled(self) -> bool:
        """Whether solutions are written as strings."""
        return all(isinstance(symbol, str) and len(symbol) == 1 for symbol in self.alphabet)

    @cached_property
    def space(self) -> Space:
        """Every solution, listed and checked."""
        return Space(self)


class WholeCostProblem(Problem):
    """A problem whose cost is `unit` times a whole number, so that samples are ranked at once."""

    unit = Fraction(1)
    _rounding = Fraction(0)
    """How far the rounding of the given floats can move two costs apart."""

    @abstractmethod
    def whole_costs(self, words: Indices) -> Wholes:
        """The costs, in units.

        Args:
            words: A solution in each row.
        """

    def cost(self, word: Word) -> Cost:
        return self.unit * int(self.whole_costs(np.array([word]))[0])

    def ties(self, first: Cost, second: Cost) -> bool:
        return super().ties(first, second) or bool(self._rounding and abs(first - second) <= self._rounding)

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        costs, ranks = np.unique(self.whole_costs(words), return_inverse=True)
        if self._rounding:
            dearer = np.append(True, np.diff(costs) > self._rounding // self.unit)
            costs, ranks = costs[dearer], (np.cumsum(dearer) - 1)[ranks]
        return ranks, Rows(len(costs), lambda rank: self.unit * int(costs[rank]))

    def _read_terms(self, terms: Sequence[tuple[Number, str]], optimum: Number | None) -> tuple[list[Fraction], Wholes]:
        """The numbers that costs are sums of, each given with its name: as Fractions, and in the unit that they set."""
        values, rounding = [], 0.0
        for given, what in terms:
            value, exact = as_fraction(given, what)
            self.exact &= exact
            number = value if exact else public(as_number(given, what))
            if isinstance(number, float) and number != float(f"{number:.12g}") and not number.is_integer():
                rounding += 2 * math.ulp(number)
            values.append(rounded_by_terms(number, what) if is_sympy(number) else value)
        self.unit, self._rounding = Fraction(1, math.lcm(*(value.denominator for value in values))), Fraction(rounding)
        self.least = None if optimum is None else as_cost(optimum, "the optimum")
        wholes = [int(value / self.unit) for value in values]
        return values, np.array(wholes, dtype=np.int64 if sum(map(abs, wholes)) < 2**63 else object)


def _ranked(problem: Problem, costs: Sequence[Cost]) -> tuple[list[int], list[Cost]]:
    """The level of each cost, and the least cost of each level."""
    rising = sorted(set(costs))
    dearer = [True, *(not problem.ties(*pair) for pair in pairwise(rising))]
    rank = {cost: count - 1 for cost, count in zip(rising, accumulate(dearer), strict=True)}
    return [rank[cost] for cost in costs], list(compress(rising, dearer))


class Space:
    """`words`, `solutions`, `costs` and `ranks` run in step; `levels` holds their indices, the optimal level first."""

    def __init__(self, problem: Problem) -> None:
        self.words, weights = _list_words(problem)
        self.weights: Mapping[Word, tuple[Fraction, ...]] = weights
        """C(y, .) for every feasible prefix, shorter ones first; each sums to 1."""
        self.unrestricted = all(len(set(row)) == 1 for row in weights.values())
        self.solutions = States(map(problem.name, self.words))
        self.costs = tuple(map(problem.cost, self.words))
        ranks, least_costs = _ranked(problem, self.costs)
        self.ranks: Indices = np.array(ranks)
        """The level of each solution."""
        levels: list[list[int]] = [[] for _ in least_costs]
        for index, rank in enumerate(ranks):
            levels[rank].append(index)
        self.levels = tuple(map(tuple, levels))
        self.optima = tuple(self.solutions[index] for index in self.levels[0])
        self.least = least_costs[0]
        if len(self.words) == 1:
            raise InputError(f"there is nothing to choose: {quote(self.solutions[0])} is the only feasible solution")
        if problem.least is not None and not problem.attains(self.least):
            given, found = quote(public(problem.least)), quote(public(self.least))
            raise InputError(f"the optimum is given as {given}, but the least cost is {found}")
        self.padding = problem.padding


def _list_words(problem: Problem) -> tuple[tuple[Word, ...], dict[Word, tuple[Fraction, ...]]]:
    too_many = TooLargeError(
        say(
            "the solutions are too many or too long to list (the limit is {:,} solutions): use {}",
            MOST_LISTED,
            SIMULATE,
        )
    )
    if (problem.count() or 0) > MOST_LISTED:
        raise too_many
    size = len(problem.alphabet)
    uniform = (Fraction(1, size),) * size
    words: list[Word] = [()]
    table, symbols = {}, 0
    for position in range(problem.length):
        longer: list[Word] = []
        for prefix in words:
            table[prefix] = normalised(problem._continuations(prefix)) if problem.constrained else uniform
            longer += [(*prefix, a) for a, weight in enumerate(table[prefix]) if weight]
            symbols += position + size
            if len(longer) > MOST_LISTED or symbols > MOST_SYMBOLS:
                raise too_many
        words = longer
    return tuple(words), table
