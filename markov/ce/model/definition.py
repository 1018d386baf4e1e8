"""The generalised cross-entropy algorithm of Wu and Kolonko (2014).

The *density* Pi_t holds a law of symbols for each position, and Pi_0 is the start. Step t = 0, 1, ... draws a sample
X_t of N solutions from Q of Pi_t. The update rule turns it into frequencies w(X_t): in the plain case, those of
the symbols at each position in the *elite*, the N_b cheapest. Then

    Pi_{t+1} = (1 - rho_{t+1}) Pi_t + rho_{t+1} w(X_t).

tau is the first t at which X_t holds an optimum. The samples *freeze* on s if from some time on every draw is s.
"""

import copy
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Self, TypeAlias

from markov.ce.model.rules import UpdateRule
from markov.ce.model.schedules import Smoothing, as_schedule
from markov.ce.model.step import Density, Row, StepLaw
from markov.combinatorics import multiset_count
from markov.domains import RATIONALS, WIDE, Domain
from markov.problems.problem import Problem, Space
from markov.problems.rationals import ROUNDING_OF_A_SUM, as_fraction, normalised
from markov.problems.tables import BySymbol
from markov.problems.words import Solution
from trees.common.errors import InputError
from trees.common.showing.states import States
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.numbers.scalars import as_integer, public

Start: TypeAlias = BySymbol | Sequence[BySymbol] | None


class Sampling:
    """What every model has that draws its solutions from a density."""

    problem: Problem
    alphabet: tuple[Hashable, ...]
    length: int
    start: Density
    margin: Fraction

    @property
    def space(self) -> Space:
        """The listed solutions."""
        return self.problem.space

    @property
    def solutions(self) -> States:
        """The feasible solutions."""
        return self.space.solutions

    @property
    def optima(self) -> tuple[Solution, ...]:
        """The solutions of least cost."""
        return self.space.optima

    @property
    def costs(self) -> dict[Solution, Value]:
        """The cost of each solution."""
        return dict(zip(self.solutions, map(public, self.space.costs), strict=True))

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):  # What has been computed from it would go stale.
            raise AttributeError(f"a model cannot be changed: build a new one with another {name}")
        super().__setattr__(name, value)


class Model(Sampling):
    """The parameters, checked, and one step. Every analysis takes a `Model`; `CrossEntropy` has them as methods.

    With `shared`, all positions read one row of the density.
    """

    def __init__(
        self,
        problem: Problem,
        samples: int,
        rule: UpdateRule,
        smoothing: Smoothing,
        start: Start = None,
        margin: Number | None = None,
        shared: bool = False,
    ) -> None:
        if shared and not problem.arcs:
            raise InputError("only paths in a construction graph can share their density: use AntColony")
        self.problem, self.alphabet, self.length = problem, problem.alphabet, problem.length
        self.rule, self.elite, self.weighted = rule, rule.size, rule.weighted
        self.samples, self.shared = _read_samples(samples, rule), bool(shared)
        self.schedule = as_schedule(smoothing)
        self.start, self._exact_start = _read_start(start, self.alphabet, 1 if shared else self.length)
        self.margin, self._exact_margin = read_margin(margin, len(self.alphabet))
        self._step_laws: dict[bool, StepLaw] = {}
        if problem.is_small():  # Listing the solutions checks every cost and weight now.
            _ = self.space, self.exact

    def replace(
        self, *, samples: int | None = None, smoothing: Smoothing | None = None, margin: Number | None = None
    ) -> Self:
        """The same model with some parameters changed.

        Args:
            samples: N. The elite keeps its size.
            smoothing: The rate or the schedule.
            margin: The margin; 0 for none.
        """
        other = copy.copy(self)
        fields = vars(other)
        if samples is not None:
            rule = self.rule.for_samples(as_integer(samples, "samples (N)", 1))
            fields.update(samples=_read_samples(samples, rule), rule=rule, elite=rule.size, _step_laws={})
        if smoothing is not None:
            fields["schedule"] = as_schedule(smoothing)
        if margin is not None:
            fields["margin"], fields["_exact_margin"] = read_margin(margin, len(self.alphabet))
        return other

    @property
    def unrestricted(self) -> bool:
        """Whether all symbols are equally desirable after every prefix."""
        return not self.problem.constrained or self.space.unrestricted

    @property
    def exact(self) -> bool:
        """Whether the start, the margin, the feasibility and g are rational. The schedule has its own `exact`."""
        if self.problem.constrained:
            _ = self.space  # A function shows its floats only once it is called.
        return self.rule.is_exact(self.problem) and self.problem.exact and self._exact_start and self._exact_margin

    def step_law(self, missing: bool = False) -> StepLaw:
        """The law of w(X) as a function of Q.

        Args:
            missing: Count only the samples that hold no optimum.
        """
        if missing not in self._step_laws:
            shape = len(self.start), len(self.alphabet)
            self._step_laws[missing] = self.rule.law(self.space, shape, self.samples, missing)
        return self._step_laws[missing]

    def update(self, density: Density, frequencies: Density, rate: Fraction) -> Density:
        """The next density.

        Args:
            density: Pi_t, a row of Fractions for each position.
            frequencies: w(X_t), likewise.
            rate: rho_(t+1).
        """
        return tuple(next_row(row, w, rate, self.margin) for row, w in zip(density, frequencies, strict=True))

    def summary(self) -> Sequence[str]:
        """The model in sentences."""
        rate = self.schedule.text
        rate = say("$rho_t = {}$", rate) if self.schedule.constant is None else say("$rho = {}$", rate)
        sentences = [
            say("Solutions have the length $L = {:,}$ over {:,} symbols.", self.length, len(self.alphabet)),
            say("Each step draws $N = {:,}$ and learns from {}, at the rate {}.", self.samples, self.rule.text, rate),
        ]
        if self.weighted:
            sentences.append(say("The update is weighted by cost."))
        if self.shared:
            sentences.append(say("All positions share one density."))
        if self.margin:
            sentences.append(say("No symbol's probability falls below {}.", self.margin))
        return [*sentences, say("The first step that draws an optimum is $tau$.")]

    def __repr__(self) -> str:
        extras = {"weighted": self.weighted, "shared": self.shared, f"margin {self.margin}": self.margin}
        sizes = f"L = {self.length}, {len(self.alphabet)} symbols, N = {self.samples}, N_b = {self.elite}"
        parts = [sizes, repr(self.schedule), *(extra for extra, present in extras.items() if present)]
        return f"{type(self).__name__}({', '.join(parts)})"


def next_row(row: Row, frequencies: Row, rate: Fraction, margin: Fraction) -> Row:
    """(1 - rho) p + rho w at one position. Entries below the margin rise to it; the excess of the others pays."""
    mixed = tuple(p + rate * (w - p) for p, w in zip(row, frequencies, strict=True))
    if not margin or min(mixed) >= margin:
        return mixed
    excess = normalised([max(p - margin, Fraction(0)) for p in mixed])
    return tuple(margin + share * (1 - len(row) * margin) for share in excess)


def result_domain(ce: Model, floats: bool) -> Domain:
    """Fractions for a rational model, unless `floats` are asked for."""
    return RATIONALS if ce.exact and ce.schedule.exact and not floats else WIDE


def most_outcomes(ce: Model, elite: int | None = None) -> int:
    """How many different frequencies the model's elite, or one of another size, can have at most."""
    if (known := ce.rule.most_outcomes()) is not None:
        return known
    size = ce.elite if elite is None else elite
    multisets = multiset_count(len(ce.solutions), size)
    if ce.weighted or ce.shared:
        return multisets
    return min(multisets, int(multiset_count(len(ce.alphabet), size) ** ce.length))


def _read_samples(samples: int, rule: UpdateRule) -> int:
    count = as_integer(samples, "samples (N)", 1)
    if rule.size > count:
        raise InputError(f"the elite (N_b = {quote(rule.size)}) cannot exceed the samples (N = {quote(samples)})")
    return count


def _read_start(start: Start, alphabet: Sequence[Hashable], rows: int) -> tuple[Density, bool]:
    """Pi_0, and whether it is exact."""
    if start is None:
        return ((Fraction(1, len(alphabet)),) * len(alphabet),) * rows, True
    if isinstance(start, Mapping):
        row, exact = _read_row(start, alphabet, "the start")
        return (row,) * rows, exact
    if not isinstance(start, Sequence) or len(start) != rows:
        raise InputError(f"the start must be one {{symbol: probability}}, or a list of {rows}, not {quote(start)}")
    read = [_read_row(row, alphabet, f"the start at position {i}") for i, row in enumerate(start, 1)]
    return tuple(row for row, _ in read), all(exact for _, exact in read)


def _read_row(row: BySymbol, alphabet: Sequence[Hashable], where: str) -> tuple[Row, bool]:
    if not isinstance(row, Mapping):
        raise InputError(f"{where} must be {{symbol: probability}}, not {quote(row)}")
    given: dict[Hashable, Number] = dict(row.items())
    if unknown := given.keys() - set(alphabet):
        raise InputError(
            f"{where} names {listing(map(repr, unknown))}, but the alphabet is {listing(map(repr, alphabet))}"
        )
    values, exact = [], True
    for symbol in alphabet:
        value, rational = as_fraction(given.get(symbol, 0), f"{where}, symbol {quote(symbol)}")
        if value <= 0:
            raise InputError(f"{where} gives {quote(symbol)} the probability {quote(value)}; it must be positive")
        values.append(value)
        exact &= rational
    if abs(sum(values, Fraction(0)) - 1) > (0 if exact else ROUNDING_OF_A_SUM):
        raise InputError(f"{where} sums to {quote(sum(values) if exact else float(sum(values)))}, not 1")
    return normalised(values), exact


def read_margin(margin: Number | None, symbols: int) -> tuple[Fraction, bool]:
    """The least probability of a symbol (0 for no margin), and whether it is exact."""
    value, exact = as_fraction(0 if margin is None else margin, "the margin")
    if not 0 <= value * symbols < 1:
        raise InputError(f"with {symbols} symbols the margin must lie in [0, 1/{symbols}), not {quote(margin)}")
    return value, exact
