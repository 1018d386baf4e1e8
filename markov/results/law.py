"""A probability law on the states of a chain."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from markov.domains import RATIONALS, WIDE, Array, Wide
from markov.domains.functions import in_lowest_terms
from markov.inputs.entries import Raw, read_numbers, require_non_negative
from markov.inputs.selection import Labels, Targets, select
from markov.inputs.stochastic import are_one, rounding, shown_sum
from markov.results.values import Values
from trees.common.containers.arrays import Floats, Indices, objects
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.showing.tables import ROWS_SHOWN, Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_instance, is_mpf, is_sympy
from trees.numbers.scalars import as_number, public

if TYPE_CHECKING:
    import pandas
    import sympy

StateFunction: TypeAlias = Callable[..., Number] | Mapping[State, Number]


class Law(Values):
    """`law[x]` is the probability of x, `law.log10[x]` its logarithm, and `numpy.asarray(law)` the whole vector.

    Chains make laws, as in `chain.stationary()` and `chain.law(start)`.

    Args:
        states: The names of the states.
        values: The probabilities, as an `Array` of any domain.
        notes: How far they can be trusted. By default, what their domain says.
        title: The title of the table.
        at: If given, `values` holds the probabilities at these rising positions only, and the others are 0.
        labels: The named sets of states that `mass` takes.

    >>> from markov import Chain
    >>> law = Chain([["1/2", "1/2"], ["1/4", "3/4"]]).stationary()
    >>> law[1], law.mass({0}), law.expectation(lambda x: 6 * x)
    (Fraction(2, 3), Fraction(1, 3), Fraction(4, 1))
    """

    def __init__(
        self,
        states: States,
        values: Array,
        notes: Sequence[str] = (),
        *,
        title: str = "Stationary law",
        at: Indices | None = None,
        labels: Labels | None = None,
    ) -> None:
        super().__init__(states, values, "probability", title, notes)
        self._at = at
        self._labels = labels or {}

    @cached_property
    def stored(self) -> Array:
        """The inner array over all states. Not to be changed."""
        if self._at is None:
            return self._values
        full = self._values.domain.zeros(len(self))
        full[self._at] = self._values
        return full

    def _precise_at(self, position: int) -> Value:
        if self._at is None:
            return self._values.item(position)
        index = int(np.searchsorted(self._at, position))
        if index < len(self._at) and self._at[index] == position:
            return self._values.item(index)
        return Fraction(0) if self.exact else 0.0

    def _logs(self) -> Floats:
        values = Wide.of(self.stored)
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
        sizes = self.stored.positive().astype(float) if self._values.domain.symbolic else Wide.of(self.stored).log10()
        table, order = self.tables()[0], np.argsort(-sizes, kind="stable")[:count].tolist()
        which = "the possible states" if self._values.domain.symbolic else "the likeliest states"
        note = f"... and {len(self) - count:,} more of {len(self):,} rows; {which} come first."
        return Table(table.title, table.columns, [table.rows[k] for k in order], (note, *table.notes))

    def _positive(self) -> tuple[list[State], Array]:
        kept = np.flatnonzero(self._values.positive())
        return [self.states[k] for k in (kept if self._at is None else self._at[kept]).tolist()], self._values[kept]

    @property
    def support(self) -> frozenset[State]:
        """The states of positive probability, however small."""
        return frozenset(self._positive()[0])

    def mass(self, targets: Targets) -> Value:
        """The probability of a set of states; an `mpmath.mpf` below the float range.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]]).stationary().mass(lambda x: x > 0)
        Fraction(1, 2)
        """
        chosen = select(self.states, targets, self._labels)
        if not len(chosen):
            return Fraction(0) if self.exact else 0.0
        mass = self.stored[chosen].sum().item()
        return mass if self.exact else min(mass, 1.0)

    def expectation(self, f: StateFunction) -> Value:
        """sum_x law[x] f(x). It is exact if the law and the values of f are.

        In floats the error is small beside the expectation of |f|.

        Args:
            f: A function of the state, or a mapping with a value for each possible state.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]]).stationary().expectation({0: -1, 1: 4})
        Fraction(3, 2)
        """
        states, weights = self._positive()
        values = values_of(f, states)
        if infinite := {value for value in values if isinstance(value, float) and math.isinf(value)}:
            if len(infinite) > 1:
                raise InputError("the expectation is undefined: the function takes both inf and -inf")
            return infinite.pop()
        return _weighted_sum(weights, values)


def values_of(f: StateFunction, states: Sequence[State]) -> list[Value]:
    """The real number, or the formula, that a function or a mapping gives each state."""
    if isinstance(f, Mapping):
        if missing := [state for state in states if state not in f]:
            raise InputError(f"the mapping has no value for the state {quote(missing[0])}")
        f = f.precise if isinstance(f, Values) else f.__getitem__
    elif not callable(f):
        raise InputError(f"this needs a function of the state or a mapping, not {quote(f)}")
    return [_real(f(state), state) for state in states]


class QuasiStationaryLaw(Law):
    """The law of a chain that has stayed in a subset for a long time. `Chain.quasi_stationary` makes it."""

    rate: Value
    """The probability in each step, or the rate, with which the chain leaves the subset under this law."""

    def summary(self) -> Sequence[str]:
        return [say("Under this law the subset is left at the rate {}.", self.rate)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"rate": jsonable(self.rate)}


def _real(value: Number, state: State) -> Value:
    if is_mpf(value) and abs(value) < math.inf:
        return value
    if isinstance(value, np.bool_):
        return Fraction(bool(value))
    if type(value) is float and not math.isnan(value):
        return value
    return public(as_number(value, f"the value at {quote(state)}"))


def _is_quotient(formula: "sympy.Expr") -> bool:
    return bool(formula.free_symbols) and formula.is_rational_function() and not formula.is_polynomial()


def _weighted_sum(weights: Array, values: list[Value]) -> Value:
    domain = weights.domain
    if domain is RATIONALS and all(isinstance(value, Fraction) for value in values):
        return (weights * values).sum().item()
    formulas = [value for value in values if is_sympy(value)]
    if domain.symbolic or any(domain.exact or formula.free_symbols for formula in formulas):
        import sympy

        pairs = [(weights.item(k), value) for k, value in enumerate(values)]
        if domain.symbolic or any(map(_is_quotient, formulas)):
            total = in_lowest_terms(pairs)
            if total.is_number and any(isinstance(value, float) or is_mpf(value) for value in values):
                return _weighted_sum(WIDE.ones(1), [total])  # A fraction would pass for exact.
            return public(total)
        return public(sympy.Add(*(sympy.Mul(*pair) for pair in pairs)))
    terms = Wide.of(weights) * objects([abs(value) for value in values])
    negative = np.array([bool(value < 0) for value in values])
    return terms[~negative].sum().item() - terms[negative].sum().item()


Start: TypeAlias = Law | Mapping[State, Number] | list[Number] | Targets
"""A law, {state: probability}, a list of probabilities, "uniform", or the states on which the law is uniform."""


def read_law(start: Start, states: States, labels: Labels, exact: bool) -> Array:
    """The probabilities that `start` stands for (see `Chain.law`). Uniform laws are `exact` or floats."""
    if isinstance(start, Law):
        return start.stored if start.states == states else _moved(start, states)
    if is_instance(start, "pandas", "Series"):
        start = cast("pandas.Series", start).to_dict()
    if isinstance(start, Mapping):
        at: Indices = np.array([states.position(state) for state in start], dtype=np.int64)
        return _probabilities(objects(list(start.values())), at, states)
    if isinstance(start, list | np.ndarray):
        if len(start) != len(states) or (isinstance(start, np.ndarray) and start.ndim != 1):
            raise InputError(
                f"a start law given as a list needs one probability for each of the {len(states):,} states. "
                "For the uniform law on some states, give a set."
            )
        return _probabilities(start if isinstance(start, np.ndarray) else objects(start), np.arange(len(start)), states)
    everywhere = isinstance(start, str) and start == "uniform" and start not in states and start not in labels
    if isinstance(start, tuple):  # Here a tuple is a state: (0, 1) could pass for a set or for probabilities.
        start = [start]
    elif not isinstance(start, str | Set | range) and np.iterable(start) and cast(State, start) not in states:
        raise InputError(
            f"a {type(start).__name__} could hold states or probabilities: give the start as a set or a list"
        )
    at = np.arange(len(states)) if everywhere else select(states, start, labels)
    if not len(at):
        raise InputError("the start holds no state")
    values = (RATIONALS if exact else WIDE).zeros(len(states))
    values[at] = Fraction(1, len(at)) if exact else 1 / len(at)
    return values


def _moved(law: Law, states: States) -> Array:
    """A law of another chain, whose support must be among `states`."""
    support = list(law.support)
    old, new = (np.array([names.position(state) for state in support]) for names in (law.states, states))
    return law.stored[old].sum_by(new, len(states))


def _probabilities(raw: Raw, at: Indices, states: States) -> Array:
    def place(k: int) -> str:
        return f"the start probability of {quote(states[at[k]])}"

    values, epsilon = read_numbers(raw, place)
    require_non_negative(values, place)
    whole = values.safe().sum().reshape(1)
    if not are_one(whole, rounding(epsilon, len(at))).all():
        raise InputError(f"the start law sums to {shown_sum(whole.item(0))}, not 1")
    return (values / whole).sum_by(at, len(states))
