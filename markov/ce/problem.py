"""What the algorithm minimises: a cost on the feasible strings of L symbols.

A *word* is a tuple of positions in the alphabet, and a *solution* is a feasible word of full length under the name
that the user knows it by. The weight C(y, a) says how desirable the symbol a is after the prefix y; 0 forbids it.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.ce.arrays import distinct_rows
from markov.ce.rationals import as_fraction, logarithm
from trees.common.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import Cost, as_cost, as_integer
from trees.common.text import listing, quote

if TYPE_CHECKING:
    from markov.ce.space import Space

Word: TypeAlias = tuple[int, ...]
Solution: TypeAlias = Any
"""A string if every symbol is one character, else a tuple."""

MOST_LENGTH = 100_000
MOST_LISTED = 2**17
"""How many solutions are listed, which every analysis but the simulator needs."""
_SMALL = 2**12
_MOST_REMEMBERED = 10**7


def as_length(value: object) -> int:
    """The checked length of a solution."""
    length = as_integer(value, "the length", 1)
    if length > MOST_LENGTH:
        raise TooLargeError(f"the length is {quote(length)}, and the limit is {MOST_LENGTH:,}")
    return length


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
        from markov.ce.space import Space

        return Space(self)


class CostTable(Problem):
    """A cost as {solution: cost} or a function, with weights as {prefix: {symbol: weight}} or a function of the prefix.

    A symbol that a prefix's weights leave out is forbidden. A cost function needs `alphabet` and `length`, and also
    `optimum`, the least cost, if the solutions are too many to list.

    >>> CostTable(lambda s: s.count("b"), alphabet="ab", length=2).space.optima
    ('aa',)
    """

    def __init__(
        self,
        cost: Mapping[Any, Any] | Callable[[Any], Any],
        feasibility: Mapping[Any, Any] | Callable[[Any], Any] | None = None,
        *,
        alphabet: Iterable[Hashable] | None = None,
        length: int | None = None,
        optimum: object = None,
    ) -> None:
        if not isinstance(cost, Mapping) and not callable(cost):
            raise InputError(f"the cost must be a table {{solution: cost}}, a function or a problem, not {quote(cost)}")
        if not (feasibility is None or isinstance(feasibility, Mapping) or callable(feasibility)):
            raise InputError("the feasibility must be a table {prefix: {symbol: weight}} or a function of the prefix")
        keys = [_symbols(key, "a solution") for key in cost] if isinstance(cost, Mapping) else []
        if isinstance(cost, Mapping) and not keys:
            raise InputError("the cost table is empty")
        if not keys and (alphabet is None or length is None):
            raise InputError("a cost function needs alphabet= and length=")
        self.length = as_length(len(keys[0]) if length is None else length)
        self.alphabet = as_alphabet(_mentioned(keys, feasibility) if alphabet is None else alphabet, "the alphabet")
        if isinstance(cost, Mapping) and not all(isinstance(key, str) for key in cost):
            self.spelled = False
        self._places = {symbol: place for place, symbol in enumerate(self.alphabet)}
        self.constrained = feasibility is not None
        self.least = None if optimum is None else as_cost(optimum, "the optimum")
        self._cost = self._cost_table(cost) if isinstance(cost, Mapping) else cost
        self._feasibility = self._weight_table(feasibility) if isinstance(feasibility, Mapping) else feasibility

    def is_small(self) -> bool:
        return isinstance(self._cost, dict) or super().is_small()

    def cost(self, word: Word) -> Cost:
        name = self.name(word)
        value = self._cost.get(word) if isinstance(self._cost, dict) else _call(self._cost, name)
        if value is None:
            raise InputError(f"the cost of the feasible solution {quote(name)} is missing")
        return as_cost(value, f"the cost of {quote(name)}")

    def weights(self, prefix: Word) -> Sequence[Fraction]:
        if self._feasibility is None:
            return super().weights(prefix)
        if not isinstance(self._feasibility, dict):
            return self._read_weights(_call(self._feasibility, self.name(prefix)) or {}, self.name(prefix))
        if prefix not in self._feasibility:
            raise InputError(f"the prefix {quote(self.name(prefix))} has no continuation: the feasibility omits it")
        return self._feasibility[prefix]

    def _word(self, symbols: Iterable[Hashable], where: str) -> Word:
        for symbol in symbols:
            if symbol not in self._places:
                raise InputError(f"{where}: {quote(symbol)} is not in the alphabet {listing(self.alphabet)}")
        return tuple(self._places[symbol] for symbol in symbols)

    def _cost_table(self, cost: Mapping[Any, Any]) -> dict[Word, Cost]:
        table = {}
        for key, value in cost.items():
            if len(key) != self.length:
                raise InputError(f"the solution {quote(key)} has {len(key)} symbols, but the length is {self.length}")
            table[self._word(key, f"the solution {quote(key)}")] = as_cost(value, f"the cost of {quote(key)}")
        if len(table) < len(cost):
            raise InputError("the cost table lists a solution twice, as a string and as a tuple")
        return table

    def _weight_table(self, feasibility: Mapping[Any, Any]) -> dict[Word, Sequence[Fraction]]:
        table = {}
        for key, weights in feasibility.items():
            if len(symbols := _symbols(key, "a prefix")) >= self.length:
                raise InputError(f"the prefix {quote(key)} must be shorter than a solution's {self.length} symbols")
            table[self._word(symbols, f"the prefix {quote(key)}")] = self._read_weights(weights, key)
        return table

    def _read_weights(self, weights: object, prefix: Solution) -> Sequence[Fraction]:
        where = f"after the prefix {quote(prefix)}"
        if not isinstance(weights, Mapping):
            raise InputError(f"the feasibility {where} must be {{symbol: weight}}, not {quote(weights)}")
        row = [Fraction(0)] * len(self.alphabet)
        for place, (symbol, value) in zip(self._word(weights, where), weights.items(), strict=True):
            row[place], exact = as_fraction(value, f"the weight of {quote(symbol)} {where}")
            if row[place] < 0:
                raise InputError(f"the weight of {quote(symbol)} {where} is negative: {quote(value)}")
            self.exact &= exact
        return row


def _call(function: Callable[[Any], Any], name: Solution) -> Any:
    """A function that looks its argument up in a table fails as the table itself would."""
    try:
        return function(name)
    except KeyError:
        return None


def _symbols(key: object, what: str) -> tuple[Hashable, ...]:
    if not isinstance(key, str | tuple):
        raise InputError(f"{what} must be a string or a tuple of symbols, not {quote(key)}")
    return tuple(key)


def _mentioned(solutions: Iterable[tuple[Hashable, ...]], feasibility: object) -> list[Any]:
    """The symbols that the tables mention."""
    rows = feasibility.values() if isinstance(feasibility, Mapping) else ()
    groups = [*solutions, *(row for row in rows if isinstance(row, Mapping))]
    return in_order(dict.fromkeys(symbol for group in groups for symbol in group))


def in_order(symbols: Collection[Any]) -> list[Any]:
    """The symbols sorted if they can be, else as they come."""
    try:
        return sorted(symbols)
    except TypeError:
        return list(symbols)


def as_alphabet(symbols: Iterable[Hashable], what: str) -> tuple[Hashable, ...]:
    """The checked symbols."""
    try:
        alphabet = tuple(sorted(symbols, key=str) if isinstance(symbols, set | frozenset) else symbols)
        distinct = len(set(alphabet))
    except TypeError:
        raise InputError(f"{what} must be a sequence of hashable symbols, not {quote(symbols)}") from None
    if not alphabet or distinct < len(alphabet):
        raise InputError(f"{what} must list distinct symbols, not {quote(alphabet)}")
    return alphabet
