"""The listed solutions of a problem, and the law Q_p by which one of them is drawn.

After the prefix y, position i takes the symbol a with probability p(a; i) C(y, a) / sum_b p(b; i) C(y, b). If that is
0/0 the draw has met a *dead end* and yields no solution. A *level* is the set of all solutions of one cost.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from markov.ce.arrays import gathered
from markov.ce.problem import MOST_LISTED, Problem, Word
from markov.ce.rationals import normalised, whole_numbers
from markov.matrix import nonzero
from markov.wide import Wide
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import public
from trees.common.states import States
from trees.common.text import quote

MOST_SYMBOLS = 2 * 10**7
"""How many symbols and weights the listed prefixes may hold in all."""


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
        self._padding = problem.padding

    def sampling_law(self, density: Sequence[Sequence[Any]]) -> tuple[Any, Any]:
        """Q_p of each solution as an array, and the probability of a dead end.

        `density[i][a]` is p(a; i), and a single row serves all positions. Entries may belong to any field, or be equal
        arrays of such. Without restrictions nothing is divided, so they may also be polynomials.
        """
        zero = density[0][0] * 0
        mass: dict[Word, Any] = {(): zero + 1}
        dead = zero
        for prefix, weights in self.weights.items():
            row, reached = density[len(prefix) % len(density)], mass.pop(prefix)
            if self.unrestricted:
                shares = dict(enumerate(row))
            elif self._padding is not None and weights[self._padding]:
                shares = {self._padding: 1}
            else:
                shares = {a: row[a] * weight for a, weight in enumerate(whole_numbers(weights)) if weight}
                whole = sum(shares.values(), zero)
                stuck = _is_zero(whole)
                dead, reached = dead + reached * stuck, reached / (whole + stuck)
            mass.update({(*prefix, a): reached * share for a, share in shares.items()})
        return gathered([mass[word] for word in self.words]), dead


def _is_zero(value: Any) -> Any:
    """1 where `value` is exactly 0, and 0 elsewhere."""
    if isinstance(value, Wide):
        return 1 - nonzero(value)
    return (value == 0).astype(value.dtype) * 1 if isinstance(value, np.ndarray) else int(value == 0)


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
