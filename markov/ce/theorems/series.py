"""The facts about a schedule that the theorems of Wu and Kolonko take as hypotheses.

With P_t = (1 - rho_1) ... (1 - rho_t), they are: whether every rate is below 1, whether the rates have a positive lower
bound, and whether the sums of rho_t, of P_t and of P_t^L are infinite. None means that the toolkit could not tell.

Lemma 13 asks for times e_k with rates above some rho > 0, between which the density moves by summable shares beta_k.
Such times exist exactly if, for some rho, infinitely many rates reach it and the others have a finite sum.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import sympy

from markov.ce.model.schedules import (
    MOST_PERIOD,
    AlternatingSchedule,
    FormulaSchedule,
    ListSchedule,
    Schedule,
    Theorem6Schedule,
    variable,
)
from markov.ce.theorems.growth import asymptotics, ranges
from markov.ce.theorems.growth.constants import UnclassifiedError
from markov.ce.theorems.growth.expansions import X, size
from trees.common.errors import InputError
from trees.common.wording.text import quote


@dataclass(frozen=True)
class Series:
    """`first_one` is the first t with rho_t = 1, or inf, and `spaced` is the hypothesis of Lemma 13.

    The last two fields are for Theorem 6's schedule only.
    """

    first_one: float | None
    bounded_below: bool | None
    rates_diverge: bool | None
    products_diverge: bool | None
    powers_diverge: bool | None
    spaced: bool | None = None
    blocks_diverge: bool | None = None
    drifts_converge: bool | None = None

    @property
    def below_one(self) -> bool | None:
        """Whether every rate is below 1, as the paper assumes throughout."""
        return None if self.first_one is None else self.first_one == math.inf

    @property
    def consistent(self) -> bool:
        """Whether all these facts can hold at once. They are found one by one, so this checks them on each other."""
        implications = [
            (self.powers_diverge, self.products_diverge),
            (self.bounded_below, self.spaced),
            (self.spaced, self.rates_diverge),
            (self.bounded_below, self.rates_diverge),
            (self.bounded_below, negate(self.products_diverge)),
            (conjunction(self.below_one, negate(self.rates_diverge)), self.powers_diverge),
        ]
        return not any(premise and conclusion is False for premise, conclusion in implications)


_UNKNOWN = Series(None, None, None, None, None)


def analyse(schedule: Schedule, length: int) -> Series:
    """The facts about `schedule` for solutions of `length` symbols."""
    try:
        if isinstance(schedule, FormulaSchedule):
            rate = _real(schedule.formula, "t")
            series = _periodic_series(schedule, _hidden_turns(schedule.formula) or [rate], length)
        elif isinstance(schedule, AlternatingSchedule):
            series = _periodic_series(schedule, list(_turns(schedule.formulas)), length)
        elif isinstance(schedule, Theorem6Schedule):
            series = _block_series(schedule, length)
        elif isinstance(schedule, ListSchedule) and 1 in schedule.rates:
            series = replace(_UNKNOWN, first_one=schedule.rates.index(1) + 1)
        elif schedule.constant is None:
            series = _UNKNOWN
        else:
            series = Series(1 if schedule.constant == 1 else math.inf, True, True, False, False, True)
    except UnclassifiedError:
        return _UNKNOWN
    return series if series.consistent else _UNKNOWN


def _real(formula: sympy.Expr, name: str) -> sympy.Expr:
    """The formula in X and without hyperbolic functions, if it is small enough both before and after."""
    size(formula)
    plain = formula.rewrite([sympy.sinh, sympy.cosh, sympy.tanh], sympy.exp)
    size(plain)
    return plain.xreplace({variable(name): X})


def _require_positive_end(formula: sympy.Expr, what: str) -> None:
    """The time at which a formula leaves its range may lie beyond any search."""
    if asymptotics.ends_positive(-formula):
        raise InputError(f"{what} in the long run")


def _turns(formulas: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
    """Formulas that take turns, each as a function of the round X = 1, 2, ..."""
    t, period = variable("t"), len(formulas)
    return (_real(formula.subs(t, period * (t - 1) + turn), "t") for turn, formula in enumerate(formulas, 1))


def _hidden_turns(formula: sympy.Expr) -> list[sympy.Expr]:
    """The same for a formula with (-1)^t, Mod(t, 3) or the like, if some period makes every turn regular."""
    repeating = sympy.Mod, sympy.sin, sympy.cos, sympy.floor, sympy.ceiling
    if not (formula.has(*repeating) or any(power.base.is_negative for power in formula.atoms(sympy.Pow))):
        return []
    for period in range(2, MOST_PERIOD + 1):
        turns = list(takewhile(asymptotics.is_regular, _turns([formula] * period)))
        if len(turns) == period:
            return turns
    return []


def _periodic_series(schedule: Schedule, turns: Sequence[sympy.Expr], length: int) -> Series:
    """P_t falls, so its powers have a finite sum exactly if those at the ends of the rounds have.

    A plain formula is a single turn. A turn that is not bounded below has been shown to tend to 0.
    """
    ones = [_first_one_of_turn(schedule, turns, turn) for turn in range(1, len(turns) + 1)]
    known = [one for one in ones if one is not None]
    first_one = min(known) if known and (len(known) == len(ones) or min(known) < math.inf) else None
    bounded = [asymptotics.stays_away_from_zero(rate) for rate in turns]
    diverging = [asymptotics.sum_diverges(rate) for rate in turns]
    large_or_summable = [disjunction(large, negate(total)) for large, total in zip(bounded, diverging, strict=True)]
    spaced = conjunction(disjunction(*bounded), *large_or_summable)

    def products_diverge(power: int) -> bool | None:
        if True in bounded or (first_one is not None and first_one < math.inf):
            return False
        diverges = asymptotics.products_diverge(1 - math.prod(1 - rate for rate in turns), power)
        return None if diverges and first_one is None else diverges  # An unseen rate of 1 would end the series.

    products = products_diverge(1), products_diverge(length)
    return Series(first_one, conjunction(*bounded), disjunction(*diverging), *products, spaced)


def _first_one_of_turn(schedule: Schedule, turns: Sequence[sympy.Expr], turn: int) -> float | None:
    rate, period = turns[turn - 1], len(turns)
    first = 1 if rate == 1 else ranges.first_one(rate, lambda k: schedule.rate(period * (k - 1) + turn))
    if first != math.inf:
        _require_positive_end(rate * (1 - rate), f"the smoothing rate {quote(str(schedule))} leaves (0, 1]")
    return None if first is None else period * (first - 1) + turn


def _block_series(schedule: Theorem6Schedule, length: int) -> Series:
    """In block k, P_t lies between (1 - rho)^k prod_j (1 - x_j) and (1 - rho)^k. Rounding c_k up adds a finite sum."""
    blocks, drifts = _real(schedule.blocks, "k"), _real(schedule.drifts, "k")
    valid = ranges.first_one(drifts, schedule.drift) and ranges.first_one(
        1 / (1 + blocks), lambda k: 1 / (1 + schedule.block_length(k))
    )
    if valid is None:
        _require_positive_end(blocks, f"the block length c_k = {quote(schedule.blocks)} is negative")
        _require_positive_end(drifts * (1 - drifts), f"the drift x_k = {quote(schedule.drifts)} leaves (0, 1)")
    drifts_converge = negate(asymptotics.sum_diverges(drifts))
    shrinking = sympy.exp(X * sympy.log(sympy.S.One - schedule.rho))
    upper = {power: asymptotics.sum_diverges(blocks * shrinking**power) for power in {1, length}}
    true = {power: None if found and not (drifts_converge and valid) else found for power, found in upper.items()}
    # Between the large steps the rates are x_k/c_k or more, and of that order where x_k is small.
    has_gaps = asymptotics.ends_positive(blocks - 1)
    bounded = has_gaps is False or asymptotics.stays_away_from_zero(drifts / (blocks + 1))
    if not bounded and not (has_gaps and drifts_converge):
        bounded = None
    spaced = bounded or drifts_converge or None
    return Series(valid, bounded, True, true[1], true[length], spaced, upper[length], drifts_converge)


def negate(answer: bool | None) -> bool | None:
    """The opposite of an answer that may be unknown."""
    return None if answer is None else not answer


def disjunction(*answers: bool | None) -> bool | None:
    """Whether some answer is true, where some may be unknown."""
    return negate(conjunction(*map(negate, answers)))


def conjunction(*answers: bool | None) -> bool | None:
    """Whether all answers are true, where some may be unknown."""
    return False if False in answers else None if None in answers else True
