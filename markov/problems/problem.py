"""What every problem has: a cost, to be minimised, on the feasible strings of L symbols.

The weight C(y, a) says how desirable the symbol a is after the prefix y; 0 forbids it. A *level* is the set of all
solutions of one cost.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.problems.rationals import logarithm, normalised
from markov.problems.words import Solution, Word, as_alphabet, as_length, distinct_rows
from trees.common.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import Cost, public
from trees.common.states import States
from trees.common.text import quote

MOST_LISTED = 2**17
"""How many solutions are listed, which every analysis but the simulator needs."""
MOST_SYMBOLS = 2 * 10**7
"""How many symbols and weights the listed prefixes may hold in all."""
_SMALL = 2**12
_MOST_REMEMBERED = 10**7


class Problem(ABC):
    """A cost and feasibility weights, given word by word so that the solutions need not be listed."""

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
        """f of a solution."""

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        """C(prefix, a) for each symbol, up to a common factor."""
        return [Fraction(1)] * len(self.alphabet)

    def name(self, word: Word) -> Solution:
        """A solution or a prefix as the user writes it."""
        symbols: tuple[Any, ...] = tuple(self.alphabet[symbol] for symbol in word)
        return "".join(symbols) if self.spelled else symbols

    def count(self) -> int | None:
        """How many solutions there are, if that is known without listing them."""
        return None if self.constrained else int(len(self.alphabet) ** self.length)

    def is_small(self) -> bool:
        """Whether the solutions are listed, and so checked, as soon as a model is built."""
        return (self.count() or len(self.alphabet) ** self.length) <= _SMALL

    def require_shape(self, alphabet: Iterable[Hashable] | None, length: object) -> None:
        """Refuse an alphabet or a length that is given beside the problem and is not its own."""
        if alphabet is not None and set(as_alphabet(alphabet, "the alphabet")) != set(self.alphabet):
            raise InputError(f"a ready problem brings its own alphabet, {quote(self.alphabet)}, not {quote(alphabet)}")
        if length is not None and as_length(length) != self.length:
            raise InputError(f"a ready problem brings its own length, {self.length}, not {quote(length)}")

    def attains(self, cost: Cost) -> bool:
        """Whether `cost` is `least`. With floats it may differ by rounding, as the user has summed in another order."""
        if self.least is None or (self.exact and not any(isinstance(value, float) for value in (cost, self.least))):
            return cost == self.least
        return math.isclose(cost, self.least, rel_tol=1e-13)

    def ranked_costs(self, words: Indices) -> tuple[Indices, Sequence[Cost]]:
        """The distinct costs of many solutions in rising order, and where each solution's cost stands among them."""
        distinct, groups = distinct_rows(words)
        costs = self._recall(self.cost, distinct)
        levels = sorted(set(costs))
        rank = {cost: place for place, cost in enumerate(levels)}
        return np.array([rank[cost] for cost in costs])[groups], levels

    def log_weights(self, prefixes: Indices) -> NDArray[np.float64]:
        """log C(y, a) for many prefixes of one length, a row each."""
        distinct, groups = distinct_rows(prefixes)
        return np.array(self._recall(lambda prefix: list(map(logarithm, self.continuations(prefix))), distinct))[groups]

    def _recall(self, function: Callable[[Word], Any], words: Indices) -> list[Any]:
        """`function` of each word, remembered since a simulation meets the same words again and again."""
        known = self.__dict__.setdefault("_known", {})  # A solution and a prefix differ in length.
        if len(known) * (self.length + len(self.alphabet)) > _MOST_REMEMBERED:
            known.clear()
        keys = map(tuple, words.tolist())
        return [known[word] if word in known else known.setdefault(word, function(word)) for word in keys]

    def continuations(self, prefix: Word) -> Sequence[Fraction]:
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


class Space:
    """`words`, `solutions` and `costs` run in step; `levels` holds their indices, the optimal level first."""

    def __init__(self, problem: Problem) -> None:
        self.words, weights = _list_words(problem)
        self.weights: Mapping[Word, tuple[Fraction, ...]] = weights
        """C(y, .) for every feasible prefix, shorter ones first; each sums to 1."""
        self.unrestricted = all(len(set(row)) == 1 for row in weights.values())
        self.solutions = States(map(problem.name, self.words))
        self.costs = tuple(map(problem.cost, self.words))
        levels: dict[Any, list[int]] = {cost: [] for cost in sorted(set(self.costs))}
        for index, cost in enumerate(self.costs):
            levels[cost].append(index)
        self.levels = tuple(map(tuple, levels.values()))
        self.optima = tuple(self.solutions[index] for index in self.levels[0])
        self.least = next(iter(levels))
        if len(levels) == 1:
            raise InputError(f"all solutions are optimal: every feasible one costs {quote(public(self.least))}")
        if problem.least is not None and not problem.attains(self.least):
            given, found = quote(public(problem.least)), quote(public(self.least))
            raise InputError(f"the optimum is given as {given}, but the least cost is {found}")
        self.padding = problem.padding


def _list_words(problem: Problem) -> tuple[tuple[Word, ...], dict[Word, tuple[Fraction, ...]]]:
    too_many = TooLargeError(
        f"the solutions are too many or too long to list (the limit is {MOST_LISTED:,} solutions): use simulate()"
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
            table[prefix] = normalised(problem.continuations(prefix)) if problem.constrained else uniform
            longer += [(*prefix, a) for a, weight in enumerate(table[prefix]) if weight]
            symbols += position + size
            if len(longer) > MOST_LISTED or symbols > MOST_SYMBOLS:
                raise too_many
        words = longer
    return tuple(words), table
