"""Update rules: how a sample X becomes the frequencies w(X) that the density moves towards.

A rule says this twice: as the law of w(X), for the exact analyses, the proofs and the grid, and as a choice among drawn
solutions, for the simulator.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from markov.ce.model.step import EliteLaw, StepLaw
from markov.problems.problem import Problem, Space
from markov.problems.rationals import as_fraction, logarithm
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import InputError, located
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import is_sympy, quote
from trees.common.wording.values import Number, Value
from trees.numbers.scalars import Cost, as_cost, as_integer, public

Weight: TypeAlias = Number | Mapping[Number, Number] | Callable[[Value], Number] | None
"""g of the weighted update: a number, a formula in the cost (which text calls `f`), {cost: g} or a function."""
_Weight: TypeAlias = Number | dict[Cost, Number] | Callable[[Value], Number]


class UpdateRule(ABC):
    """w(X) holds the frequency of each symbol at each position among `size` of the samples, which may be weighted."""

    size: int
    plain = False
    """Whether those are the cheapest and count alike. Some analyses then take a shorter way."""
    weighted = False

    @property
    @abstractmethod
    def text(self) -> Text:
        """What a step learns from, in a sentence."""

    @abstractmethod
    def law(self, space: Space, shape: tuple[int, int], samples: int, missing: bool) -> StepLaw:
        """The law of w(X) for densities of this shape; with `missing`, jointly with "X holds no optimum"."""

    @abstractmethod
    def choose(self, ranks: Indices, costs: Sequence[Cost], random: np.random.Generator) -> tuple[Indices, Floats]:
        """For each run, which draws it learns from, and their weights. `costs[ranks[run, draw]]` is a draw's cost."""

    def is_exact(self, problem: Problem) -> bool:
        """Whether the rule's own numbers are rational on this problem."""
        return True


class Elite(UpdateRule):
    """The `size` cheapest samples, ties going to the earlier draw. With a `weight` g, a solution s counts g(f(s))."""

    def __init__(self, size: int, weight: Weight = None) -> None:
        self.size = as_integer(size, "elite (N_b)", 1)
        self.plain, self.weighted = weight is None, weight is not None
        self._weight = _read_weight(weight)
        self._deposits: dict[Cost, tuple[Fraction, bool]] = {}

    @property
    def text(self) -> Text:
        return say("the best $N_b = {:,}$", self.size)

    def law(self, space: Space, shape: tuple[int, int], samples: int, missing: bool) -> StepLaw:
        levels = space.levels[1:] if missing else space.levels
        deposits = [self.deposit(cost)[0] for cost in space.costs] if self.weighted else None
        return EliteLaw(space.words, levels, shape, samples, self.size, deposits)

    def choose(self, ranks: Indices, costs: Sequence[Cost], random: np.random.Generator) -> tuple[Indices, Floats]:
        best = np.argsort(ranks, axis=1, kind="stable")[:, : self.size]
        if self.plain:
            return best, np.ones(best.shape)
        used, places = np.unique(np.take_along_axis(ranks, best, axis=1), return_inverse=True)
        logs = np.array([logarithm(self.deposit(costs[rank])[0]) for rank in used.tolist()])[places.reshape(best.shape)]
        return best, np.exp(logs - logs.max(axis=1, keepdims=True))

    def is_exact(self, problem: Problem) -> bool:
        return self.plain or {self.deposit(cost)[1] for cost in problem.space.costs} == {True}

    def deposit(self, cost: Cost) -> tuple[Fraction, bool]:
        """g(cost), and whether it is exact."""
        if cost not in self._deposits:
            self._deposits[cost] = _weight_at(self._weight, cost)
        return self._deposits[cost]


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
