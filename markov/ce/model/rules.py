"""Update rules: how a sample X becomes the frequencies w(X) that the density moves towards.

A rule says this twice: as the law of w(X), for the exact analyses, the proofs and the grid, and as a function of drawn
samples, for the simulator. The proofs take it that w(X) gives nothing to a symbol that was not drawn at its position.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from markov.ce.model.step import EliteLaw, StepLaw
from markov.problems.problem import Problem, Space
from markov.problems.rationals import as_fraction, logarithm
from markov.problems.words import Word
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import InputError, located
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_sympy
from trees.numbers.scalars import Cost, as_cost, as_integer, public

Weight: TypeAlias = Number | Mapping[Number, Number] | Callable[[Value], Number] | None
"""g of the weighted update: a number, a formula in the cost (which text calls `f`), {cost: g} or a function."""
_Weight: TypeAlias = Number | dict[Cost, Number] | Callable[[Value], Number]


class Draws(NamedTuple):
    """The samples of many runs: `words[run, draw]` is a solution, and `costs[ranks[run, draw]]` its cost."""

    words: Indices
    ranks: Indices
    costs: Sequence[Cost]


class UpdateRule(ABC):
    """w(X) holds a frequency of each symbol at each position, which comes from `size` of the samples."""

    size: int
    plain = False
    """Whether those are the cheapest and count alike. Some analyses then take a shorter way."""
    weighted = False
    work = 0
    """What `frequencies` adds to a simulated step of one run, in array entries."""

    @property
    @abstractmethod
    def text(self) -> Text:
        """What a step learns from, in a sentence."""

    @abstractmethod
    def law(self, space: Space, shape: tuple[int, int], samples: int, missing: bool) -> StepLaw:
        """The law of w(X) for densities of this shape; with `missing`, jointly with "X holds no optimum"."""

    @abstractmethod
    def frequencies(self, draws: Draws, shape: tuple[int, int], random: np.random.Generator) -> Floats:
        """w(X) of each run, as densities of this shape."""

    @property
    def has_properties(self) -> bool | None:
        """True if the properties (i) to (iii) of Wu and Kolonko's Section IV are known to hold on every sample."""
        return True

    def is_exact(self, problem: Problem) -> bool:
        """Whether the rule's own numbers are rational on this problem."""
        return True

    def is_neutral(self, space: Space, samples: int) -> bool:
        """Whether w(X) has the law of the plain frequencies among some draws that are picked without a look."""
        return False

    def for_samples(self, samples: int) -> "UpdateRule":
        """The same rule for another N."""
        return self

    def most_outcomes(self) -> int | None:
        """How many values w(X) can take, unless that follows from `size` and `weighted`."""
        return None


class SubsetRule(UpdateRule):
    """w(X) holds the frequencies among `size` chosen draws. With a `weight` g, a solution s counts g(f(s)) times.

    A subclass gives the `order` in which draws are chosen, and the `classes` of solutions that have a place in it.
    """

    def __init__(self, size: int, weight: Weight = None) -> None:
        self.size = as_integer(size, "elite (N_b)", 1)
        self.weighted = weight is not None
        self.weight = _read_weight(weight)
        self._deposits: dict[Cost, tuple[Fraction, bool]] = {}

    @abstractmethod
    def classes(self, levels: Sequence[Sequence[int]]) -> Sequence[Sequence[int]]:
        """The solutions of these levels in classes. Draws are chosen by their class, and then by their time."""

    @abstractmethod
    def order(self, ranks: Indices) -> Indices:
        """For each run, its draws in the order in which they are chosen."""

    def law(self, space: Space, shape: tuple[int, int], samples: int, missing: bool) -> StepLaw:
        return self._law(space, space.words, space.levels[1:] if missing else space.levels, shape, samples)

    def law_at(self, position: int, space: Space, symbols: int, samples: int) -> StepLaw:
        """The law of one row of w(X), which has far fewer outcomes."""
        letters = [word[position : position + 1] for word in space.words]
        return self._law(space, letters, space.levels, (1, symbols), samples)

    def _law(
        self, space: Space, words: Sequence[Word], levels: Sequence[Sequence[int]], shape: tuple[int, int], samples: int
    ) -> StepLaw:
        deposits = [self.deposit(cost)[0] for cost in space.costs] if self.weighted else None
        return EliteLaw(words, self.classes(levels), shape, samples, self.size, deposits)

    def frequencies(self, draws: Draws, shape: tuple[int, int], random: np.random.Generator) -> Floats:
        (runs, _, length), (rows, size) = draws.words.shape, shape
        chosen = self.order(draws.ranks)[:, : self.size]
        shares = self._shares(np.take_along_axis(draws.ranks, chosen, axis=1), draws.costs)
        words = draws.words[np.arange(runs)[:, None], chosen]
        places = (np.arange(runs)[:, None, None] * rows + np.arange(length) % rows) * size + words
        amounts = np.bincount(places.ravel(), np.repeat(shares.ravel(), length), runs * rows * size)
        amounts = amounts.reshape(runs, rows, size)
        return np.asarray(amounts / amounts.sum(axis=2, keepdims=True))

    def _shares(self, ranks: Indices, costs: Sequence[Cost]) -> Floats:
        if not self.weighted:
            return np.ones(ranks.shape)
        used, places = np.unique(ranks, return_inverse=True)
        logs = np.array([logarithm(self.deposit(costs[rank])[0]) for rank in used.tolist()])
        logs = logs[places.reshape(ranks.shape)]
        return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))

    def is_exact(self, problem: Problem) -> bool:
        return not self.weighted or {self.deposit(cost)[1] for cost in problem.space.costs} == {True}

    def is_neutral(self, space: Space, samples: int) -> bool:
        return not self.weighted and (self.size == samples or len(self.classes(space.levels)) == 1)

    def deposit(self, cost: Cost) -> tuple[Fraction, bool]:
        """g(cost), and whether it is exact."""
        if cost not in self._deposits:
            self._deposits[cost] = _weight_at(self.weight, cost)
        return self._deposits[cost]


class Elite(SubsetRule):
    """The `size` cheapest samples, ties going to the earlier draw."""

    def __init__(self, size: int, weight: Weight = None) -> None:
        super().__init__(size, weight)
        self.plain = weight is None

    @property
    def text(self) -> Text:
        return say("the best $N_b = {:,}$", self.size)

    def classes(self, levels: Sequence[Sequence[int]]) -> Sequence[Sequence[int]]:
        return levels

    def order(self, ranks: Indices) -> Indices:
        return np.argsort(ranks, axis=1, kind="stable")


class RandomSubset(SubsetRule):
    """`size` samples at random, whatever they cost. The draws are exchangeable, so the first ones have that law."""

    @property
    def text(self) -> Text:
        return say("a random $N_b = {:,}$ of them", self.size)

    def classes(self, levels: Sequence[Sequence[int]]) -> Sequence[Sequence[int]]:
        return [[s for level in levels for s in level]] if levels else []

    def order(self, ranks: Indices) -> Indices:
        return np.broadcast_to(np.arange(ranks.shape[1]), ranks.shape)


SUBSETS: dict[str, type[SubsetRule]] = {"best": Elite, "random": RandomSubset}
"""The rules that have a name."""


def _read_weight(weight: Weight) -> _Weight:
    if isinstance(weight, Mapping):
        return {as_cost(cost, "a cost in the table of g"): value for cost, value in weight.items()}
    if isinstance(weight, str):
        import sympy

        from trees.numbers.expressions import parse_expression

        with located("the weight g"):
            return parse_expression(weight, {"f": sympy.Symbol("f")})
    if is_sympy(weight) and len(weight.free_symbols) > 1:
        raise InputError(f"the weight g may have one variable, the cost, not {quote(weight.free_symbols)}")
    return 1 if weight is None else weight


def _weight_at(weight: _Weight, cost: Cost) -> tuple[Fraction, bool]:
    what = f"the weight g({quote(public(cost))})"
    try:
        if isinstance(weight, dict):
            value = weight[cost]
        elif is_sympy(weight):
            value = weight.subs(dict.fromkeys(weight.free_symbols, public(cost)))
        else:
            value = weight(public(cost)) if callable(weight) else weight
    except (ArithmeticError, KeyError) as error:
        raise InputError(f"{what} has no value") from error
    if is_sympy(value) and value.is_finite is False:
        raise InputError(f"{what} has no finite value")
    amount, exact = as_fraction(value, what)
    if amount <= 0:
        raise InputError(f"{what} is {quote(value)}, but g must be positive")
    return amount, exact
