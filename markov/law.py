"""A probability law on the states of a chain."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.arithmetic import item, rounded, total
from markov.inputs.entries import read_numbers
from markov.inputs.selection import select
from markov.matrix import Numbers, is_exact, is_symbolic, nonzero, zeros
from markov.values import Values
from trees.common.arrays import Indices, objects
from trees.common.errors import InputError
from trees.common.numbers import as_number, public, to_fmpq
from trees.common.states import State, States
from trees.common.tables import ROWS_SHOWN, Table
from trees.common.text import is_mpf, is_sympy, quote


class Law(Values):
    """`law[x]` is the probability of x, `law.log10[x]` its logarithm, and `numpy.asarray(law)` the whole vector.

    >>> from markov import Chain
    >>> law = Chain([["1/2", "1/2"], ["1/4", "3/4"]]).stationary()
    >>> law[1], law.mass({0}), law.expectation(lambda x: 6 * x)
    (Fraction(2, 3), Fraction(1, 3), Fraction(4, 1))
    """

    def __init__(
        self,
        states: States,
        values: Numbers,
        notes: Sequence[str] = (),
        *,
        title: str = "Stationary law",
        at: Indices | None = None,
        labels: Mapping[str, frozenset[State]] | None = None,
    ) -> None:
        """With `at`, `values` holds the probabilities at those rising positions only, and the others are 0."""
        super().__init__(states, values, "probability", title, notes)
        self._at = at
        self._labels = labels or {}

    @cached_property
    def stored(self) -> Any:
        """The inner array over all states, `Wide` or exact. Not to be changed."""
        if self._at is None:
            return self._values
        full: Any = zeros(len(self), self._values)
        full[self._at] = self._values
        return full

    def _precise_at(self, position: int) -> Any:
        if self._at is None:
            return item(self._values, position)
        index = int(np.searchsorted(self._at, position))
        if index < len(self._at) and self._at[index] == position:
            return item(self._values, index)
        return Fraction(0) if self.exact else 0.0

    def _logs(self) -> NDArray[np.float64]:
        values = rounded(self.stored)
        logs = values.log10()
        top = int(np.argmax(logs))
        rest = float(values[np.arange(len(self)) != top].sum().to_floats())
        if rest < 0.5:  # Near 1 the logarithm's digits are those of the other entries.
            logs[top] = math.log1p(-rest) / math.log(10) + 0.0
        return logs

    def to_text(self, most: int | None = ROWS_SHOWN) -> str:
        return self._likeliest(most).to_text(most) if most and most < len(self) else super().to_text(most)

    def to_html(self, most: int | None = ROWS_SHOWN) -> str:
        return self._likeliest(most).to_html(most) if most and most < len(self) else super().to_html(most)

    def _likeliest(self, count: int) -> Table:
        """The table cut to its `count` likeliest states, as its first ones may hold no mass."""
        sizes = nonzero(self.stored).astype(float) if is_symbolic(self._values) else rounded(self.stored).log10()
        table, order = self.tables()[0], np.argsort(-sizes, kind="stable")[:count].tolist()
        which = "the possible states" if is_symbolic(self._values) else "the likeliest states"
        note = f"... and {len(self) - count:,} more of {len(self):,} rows; {which} come first."
        return Table(table.title, table.columns, [table.rows[k] for k in order], (note, *table.notes))

    def _positive(self) -> tuple[list[State], Any]:
        kept = np.flatnonzero(nonzero(self._values))
        return [self.states[k] for k in (kept if self._at is None else self._at[kept]).tolist()], self._values[kept]

    @property
    def support(self) -> frozenset[State]:
        """The states of positive probability, however small."""
        return frozenset(self._positive()[0])

    def mass(self, targets: Any) -> Any:
        """The probability of a set of states, a predicate or a label; an `mpmath.mpf` below the float range."""
        chosen = select(self.states, targets, self._labels)
        if not len(chosen):
            return Fraction(0) if self.exact else 0.0
        mass = item(total(self.stored[chosen]), 0)
        return mass if self.exact else min(mass, 1.0)

    def expectation(self, f: Callable[[State], Any] | Mapping[State, Any]) -> Any:
        """sum_x law[x] f(x), for a function or a mapping f. It is exact if the law and the values of f are.

        In floats the error is small beside the expectation of |f|.
        """
        states, weights = self._positive()
        if isinstance(f, Mapping):
            if missing := [state for state in states if state not in f]:
                raise InputError(f"the mapping has no value for the state {quote(missing[0])}")
            f = f.precise if isinstance(f, Values) else f.__getitem__
        elif not callable(f):
            raise InputError(f"the expectation needs a function of the state or a mapping, not {quote(f)}")
        values = [_real(f(state), state) for state in states]
        if infinite := {value for value in values if isinstance(value, float) and math.isinf(value)}:
            if len(infinite) > 1:
                raise InputError("the expectation is undefined: the function takes both inf and -inf")
            return infinite.pop()
        return _weighted_sum(weights, values)


def _real(value: Any, state: State) -> Any:
    if is_mpf(value) and abs(value) < math.inf:
        return value
    if isinstance(value, np.bool_):
        return Fraction(bool(value))
    return (
        value if type(value) is float and value == value else public(as_number(value, f"the value at {quote(state)}"))
    )


def _is_quotient(formula: Any) -> bool:
    return (
        is_sympy(formula)
        and bool(formula.free_symbols)
        and formula.is_rational_function()
        and not formula.is_polynomial()
    )


def _weighted_sum(weights: Any, values: list[Any]) -> Any:
    rational = all(isinstance(value, Fraction) for value in values)
    if is_exact(weights) and rational and not is_symbolic(weights):
        return public(sum(weights * objects([to_fmpq(value) for value in values])))
    if is_symbolic(weights) or any(is_sympy(v) and (is_exact(weights) or v.free_symbols) for v in values):
        import sympy

        from markov.elimination.sums import in_lowest_terms

        pairs = [(item(weights, k), value) for k, value in enumerate(values)]
        if is_symbolic(weights) or any(map(_is_quotient, values)):
            formula = in_lowest_terms(pairs)
        else:
            formula = sympy.Add(*(sympy.Mul(*pair) for pair in pairs))
        return public(formula) if formula.is_Rational else formula
    sizes, _ = read_numbers(objects([abs(value) for value in values]), str)
    terms, negative = rounded(weights) * rounded(sizes), np.array([bool(value < 0) for value in values])
    return item(total(terms[~negative]), 0) - item(total(terms[negative]), 0)
