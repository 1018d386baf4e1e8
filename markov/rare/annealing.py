"""The law of a family whose beta follows a schedule: the step from time t - 1 to time t is made at beta_t.

A run that is too long to follow step by step *holds* beta while t grows by a fixed share, so that the number of stages
grows like log t. That is the exact law for a schedule in stairs, and an estimate for the smooth one. In continuous time
there is no other way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from markov.analysis.evolution import STEP_ERROR, multiply
from markov.chain import Chain
from markov.continuous import ContinuousChain
from markov.domains import Wide
from markov.elimination.accuracy import report_error
from markov.elimination.effort import Budget
from markov.elimination.products import product_seconds
from markov.elimination.storage import in_floats
from markov.rare.probabilities import Probabilities
from markov.results.law import Law
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError
from trees.common.machine.progress import progress
from trees.common.showing.states import State, StateMap, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_sympy
from trees.numbers.scalars import as_number

Schedule: TypeAlias = Number | Callable[[float], Number]
"""beta_t: a function of t, or a formula in the symbol t, in sympy or as text."""

_ENTRIES_AT_ONCE = 2**18
_HOLD = say("Give {}, to keep beta fixed while t grows by that share.", Remedy("hold=0.05"))


class Annealing(StateMap[Law]):
    """`run[t]` is the `Law` at time t. The table has the mass of the stable states at each time."""

    def __init__(
        self,
        times: States,
        laws: Sequence[Law],
        betas: Sequence[float | None],
        stable: frozenset[State],
        notes: Sequence[str],
    ) -> None:
        super().__init__(times, laws.__getitem__, "law", "Annealing", notes)
        self._betas, self._stable = betas, stable

    def tables(self) -> Sequence[Table]:
        rows = [
            (t, beta, law.mass(set(self._stable)), law.mass(set(law.states) - self._stable))
            for (t, law), beta in zip(self.items(), self._betas, strict=True)
        ]
        return [Table(self._title, (say("$t$"), say("$beta$"), "stable states", "all others"), rows, self._notes)]


def read_schedule(schedule: Schedule) -> Callable[[float], float]:
    """beta as a checked function of t."""
    function = schedule if callable(schedule) and not is_sympy(schedule) else _function_of(schedule)

    def beta_at(t: float) -> float:
        try:
            given = function(t)
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"the schedule has no value at t = {quote(t)}: {error}") from None
        beta = given if type(given) is float else float(as_number(given, "the schedule's beta"))
        if not 0 <= beta < math.inf:
            raise InputError(f"beta must be finite and at least 0, and at t = {quote(t)} it is {quote(given)}")
        return beta

    return beta_at


def _function_of(formula: Number) -> Callable[[float], Number]:
    import sympy

    from trees.numbers.expressions import parse_expression

    t = sympy.Symbol("t")
    given = parse_expression(formula, {"t": t}) if isinstance(formula, str) else formula
    expression = given if is_sympy(given) else sympy.S.One * as_number(given, "the schedule")
    if any(symbol.name != "t" for symbol in expression.free_symbols):
        raise InputError(f"a schedule is a formula in t alone, not {quote(formula)}")
    function: Callable[[float], Number] = sympy.lambdify(
        t, expression.subs(dict.fromkeys(expression.free_symbols, t)), "math"
    )
    return function


@dataclass(frozen=True)
class Run:
    """`at` gives the chain at a beta, which has about so many `moves`. `probabilities` can give many at once."""

    states: States
    at: Callable[[float], Chain | ContinuousChain]
    moves: int
    probabilities: Probabilities | None
    beta_at: Callable[[float], float]

    def stepwise(self, law: Wide, times: Sequence[int]) -> Iterator[Wide]:
        """The laws at rising times, with a new beta at every step."""
        seconds = 1e-5 + 3e-8 * self.moves if self.probabilities else self._seconds
        Budget(f"annealing for {quote(times[-1])} steps").require(min(times[-1], 10**30) * seconds, _HOLD)
        report_error(4 * STEP_ERROR * times[-1])
        now, batch = 0, _ENTRIES_AT_ONCE // (self.moves + len(law)) + 1
        with progress("Annealing", times[-1]) as advance:
            for time in times:
                while now < time:
                    steps = range(now + 1, min(now + batch, 2 * now + 16, time) + 1)
                    law, now = self._steps(law, np.array([self.beta_at(t) for t in steps])), steps[-1]
                    advance(len(steps))
                yield law

    @property
    def _seconds(self) -> float:
        """About the time to make one chain."""
        return 2e-3 + 2e-5 * self.moves

    def _steps(self, law: Wide, betas: Floats) -> Wide:
        entries = self.probabilities.sweep(betas) if self.probabilities else None
        if self.probabilities is None or entries is None:
            for beta in betas.tolist():
                law = multiply(law[None], in_floats(self.at(beta).stored))[0]
            return law
        rows, columns = self.probabilities.ends
        if (law.exponent[law.positive()] > -1000).all():
            with suppress(FloatingPointError), np.errstate(under="raise"):
                plain = law.to_floats()
                for step in entries:
                    plain = np.bincount(columns, plain[rows] * step).astype(float, copy=False)
                return Wide.of(plain / plain.sum())
        for step in entries:
            law = (law[rows] * step).sum_by(columns, len(law))
        return law / law.sum()

    def held(self, law: Wide, times: Sequence[Fraction], hold: Fraction, continuous: bool) -> Iterator[Wide]:
        """The same with beta held, at its value in the middle of each stage."""
        length = math.log(math.ceil(times[-1]) + 1)
        seconds = self._seconds + (10 + 2 * length) * product_seconds(len(law), len(law))
        stages = (1 + 2 * length) / hold
        if not continuous and times[-1] < stages:
            stages = float(times[-1])
        Budget("annealing for so long").require((stages + len(times)) * seconds, "Give a larger hold.")
        now = Fraction(0)
        with progress("Annealing") as advance:
            for time in times:
                while now < time:
                    span = max(float(hold * now), float(hold)) if continuous else max(math.floor(hold * now), 1)
                    end = min(now + Fraction(span), time)
                    middle = (now + end) / 2 if continuous else (now + end + 1) / 2
                    chain = self.at(self.beta_at(float(middle))).to_float()
                    law, now = Wide.of(chain.law_after(end - now, Law(self.states, law)).stored), end
                    advance(1)
                yield law
