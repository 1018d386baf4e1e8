"""A problem that the user spells out, in tables or functions."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from markov.problems.bits import BitProblem
from markov.problems.problem import Problem
from markov.problems.rationals import as_fraction
from markov.problems.words import Solution, Word, as_alphabet, as_length, in_order
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number
from trees.numbers.scalars import Cost, as_cost

T = TypeVar("T")
PerWord: TypeAlias = Mapping[Any, T] | Callable[[Any], T | None]
"""A table or a function of solutions or prefixes. They are strings or tuples, as the alphabet decides."""
BySymbol: TypeAlias = Mapping[Hashable, Number] | Mapping[str, Number]


class CostTable(Problem):
    """A problem from tables or functions.

    Args:
        cost: {solution: cost}, a function of the solution, or a problem such as `OneMax(3)`, which lends its cost.
        feasibility: {prefix: {symbol: weight}}, or a function of the prefix. A symbol that is left out is forbidden.
        alphabet: The symbols. A cost function needs them.
        length: The length of a solution. A cost function needs it.
        optimum: The least cost, which the simulator needs if the solutions are too many to list.

    >>> CostTable(lambda s: s.count("b"), alphabet="ab", length=2).space.optima
    ('aa',)
    """

    def __init__(
        self,
        cost: PerWord[Number] | BitProblem,
        feasibility: PerWord[BySymbol] | None = None,
        *,
        alphabet: Iterable[Hashable] | None = None,
        length: int | None = None,
        optimum: Number | None = None,
    ) -> None:
        if isinstance(cost, BitProblem):  # Called as a function, it would give its score.
            cost.require_shape(alphabet, length)
            alphabet, length, cost = cost.alphabet, cost.length, cost.cost_of_bits
        if isinstance(cost, type):
            raise InputError(f"the cost is the class {cost.__name__}: give a problem such as OneMax(3)")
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

    def _cost_table(self, cost: Mapping[str | tuple[Hashable, ...], Number]) -> dict[Word, Cost]:
        table = {}
        for key, value in cost.items():
            if len(key) != self.length:
                raise InputError(f"the solution {quote(key)} has {len(key)} symbols, but the length is {self.length}")
            table[self._word(key, f"the solution {quote(key)}")] = as_cost(value, f"the cost of {quote(key)}")
        if len(table) < len(cost):
            raise InputError("the cost table lists a solution twice, as a string and as a tuple")
        return table

    def _weight_table(self, feasibility: Mapping[Solution, BySymbol]) -> dict[Word, Sequence[Fraction]]:
        table = {}
        for key, weights in feasibility.items():
            if len(symbols := _symbols(key, "a prefix")) >= self.length:
                raise InputError(f"the prefix {quote(key)} must be shorter than a solution's {self.length} symbols")
            table[self._word(symbols, f"the prefix {quote(key)}")] = self._read_weights(weights, key)
        return table

    def _read_weights(self, weights: BySymbol, prefix: Solution) -> Sequence[Fraction]:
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


def as_problem(
    cost: Problem | PerWord[Number],
    feasibility: PerWord[BySymbol] | None = None,
    *,
    alphabet: Iterable[Hashable] | None = None,
    length: int | None = None,
    optimum: Number | None = None,
) -> Problem:
    """The problem that a model's arguments describe. They are those of `CostTable`, but the cost may be any problem."""
    if isinstance(cost, Problem) and feasibility is None and optimum is None:
        cost.require_shape(alphabet, length)
        return cost
    if isinstance(cost, Problem) and not isinstance(cost, BitProblem):
        raise InputError(f"a {type(cost).__name__} brings its own feasibility, and takes optimum= itself")
    return CostTable(cost, feasibility, alphabet=alphabet, length=length, optimum=optimum)


def _call(function: Callable[..., T | None], name: Solution) -> T | None:
    """A function that looks its argument up in a table fails as the table itself would."""
    try:
        return function(name)
    except KeyError:
        return None


def _symbols(key: object, what: str) -> tuple[Hashable, ...]:
    if not isinstance(key, str | tuple):
        raise InputError(f"{what} must be a string or a tuple of symbols, not {quote(key)}")
    return tuple(key)


def _mentioned(solutions: Iterable[tuple[Hashable, ...]], feasibility: PerWord[BySymbol] | None) -> list[Hashable]:
    """The symbols that the tables mention."""
    rows = feasibility.values() if isinstance(feasibility, Mapping) else ()
    groups = [*solutions, *(row for row in rows if isinstance(row, Mapping))]
    return in_order(dict.fromkeys(symbol for group in groups for symbol in group))
