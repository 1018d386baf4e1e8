"""Smoothing schedules: the rate rho_t, t >= 1, of the update Pi_t = (1 - rho_t) Pi_(t-1) + rho_t w(X_(t-1)).

A rate lies in (0, 1]. It is a Fraction where it is rational, a sympy number where it is exact but irrational, and a
float if the schedule was given with one.
"""

from __future__ import annotations

import bisect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from markov.problems.rationals import as_fraction
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError, TooLargeError, located
from trees.common.wording.sentences import Text, joined, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_sympy
from trees.numbers.floats import Rounding
from trees.numbers.numerals import MOST_DIGITS
from trees.numbers.scalars import as_integer, as_number, as_typed, public

if TYPE_CHECKING:
    import sympy

Smoothing: TypeAlias = Union[Number, Sequence[Number], Floats, Callable[[int], Number], "Schedule"]
"""What users give for a schedule: a rate, a formula in t, a list of rates, a function of t, or a `Schedule`."""

MOST_BLOCKS = 100_000
"""How many blocks of Theorem 6's schedule are added up to find the one that holds a given time."""
MOST_ROOT = 64
"""Higher roots are left as they are, since sympy raises integers to that power in search of a simpler form."""
MOST_PERIOD = 12
"""How many rates may alternate."""

_PROBED = 16
_SHOWN = 6
_LISTED = re.compile(r"\s*\[(.*)\]\s*", re.DOTALL)
_ALTERNATING = re.compile(r"\s*alternate\s*\((.*)\)\s*", re.DOTALL | re.IGNORECASE)
_MOST_POWER_DIGITS = 10 * MOST_DIGITS
_MOST_GROWING_ARGUMENT = MOST_DIGITS


class Schedule(ABC):
    """The sequence rho_1, rho_2, ... Build one with `as_schedule`.

    >>> as_schedule("1/(t+1)")
    rho_t = 1/(t + 1)
    """

    constant: Value | None = None
    """The rate if it never changes."""
    exact: bool
    """Whether the schedule was given without floats."""
    last: float = math.inf
    """The last t that has a rate."""

    def within(self, steps: int) -> int:
        """That many steps, or as many as the schedule has rates for.

        Args:
            steps: The number of updates wanted.
        """
        return int(min(steps, self.last))

    @property
    @abstractmethod
    def text(self) -> Text:
        """The schedule in a sentence."""

    @abstractmethod
    def _rate(self, t: int) -> Value: ...

    def rate(self, t: int) -> Value:
        """rho_t, the rate that makes Pi_t.

        Args:
            t: The time, from 1.
        """
        t = as_integer(t, "the time t of a smoothing rate", 1)
        value = _in_unit_interval(self._rate(t), f"the smoothing rate at t = {t}")
        return value if self.exact else float(value)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"rho_t = {self}"


class ConstantSchedule(Schedule):
    """rho_t = rho for all t."""

    def __init__(self, rho: Number) -> None:
        self.constant = _in_unit_interval(rho, "the smoothing rate")
        self.exact = not isinstance(self.constant, float)

    @property
    def text(self) -> Text:
        return say("{}", self.constant)

    def _rate(self, t: int) -> Value:
        return self.constant


class FormulaSchedule(Schedule):
    """rho_t is the `formula`, in the symbol `variable("t")` and with each float read as the number that it means."""

    def __init__(self, formula: Number) -> None:
        self.formula, self.exact = _formula_in("t", formula, "the smoothing rate")
        self.rate(1)

    @property
    def text(self) -> Text:
        return say("{}", self.formula)

    def _rate(self, t: int) -> Value:
        return _at(self.formula, "t", t)


class AlternatingSchedule(Schedule):
    """Several rates or formulas in t, which take turns from t = 1 on. As text it is "alternate(1/2, 1/(t+1)^2)".

    Args:
        *rates: Up to 12 numbers or formulas in t.

    >>> [str(AlternatingSchedule("1/2", "1/(t+1)^2").rate(t)) for t in (1, 2, 3, 4)]
    ['1/2', '1/9', '1/2', '1/25']
    """

    def __init__(self, *rates: Number) -> None:
        if not 1 <= len(rates) <= MOST_PERIOD:
            raise InputError(f"1 to {MOST_PERIOD} rates can alternate, not {len(rates):,}")
        read = [_formula_in("t", rate, "the smoothing rate") for rate in rates]
        self.formulas, self.exact = tuple(formula for formula, _ in read), all(exact for _, exact in read)
        for t in range(1, len(rates) + 1):
            self.rate(t)

    @property
    def text(self) -> Text:
        return say("alternate({})", joined((say("{}", formula) for formula in self.formulas), ", "))

    def _rate(self, t: int) -> Value:
        return _at(self.formulas[(t - 1) % len(self.formulas)], "t", t)


class ListSchedule(Schedule):
    """The rates rho_1 to rho_last, and none after them."""

    def __init__(self, rates: Sequence[Number]) -> None:
        if not rates:
            raise InputError("the list of smoothing rates is empty")
        self.rates = tuple(_in_unit_interval(rate, f"the smoothing rate at t = {t}") for t, rate in enumerate(rates, 1))
        self.last, self.exact = len(rates), not any(isinstance(rate, float) for rate in self.rates)

    @property
    def text(self) -> Text:
        shown = [say("{}", rate) for rate in self.rates[:_SHOWN]]
        rest = f"... ({len(self.rates):,} rates)" if len(self.rates) > _SHOWN else ""
        return say("[{}]", joined([*shown, rest], ", "))

    def _rate(self, t: int) -> Value:
        if t > self.last:
            raise InputError(f"the list of smoothing rates ends at t = {self.last:,}, and rho_{t} is needed")
        return self.rates[t - 1]


class FunctionSchedule(Schedule):
    """rho_t is `function(t)`. It counts as exact if none of its first values is a float."""

    def __init__(self, function: Callable[[int], Number]) -> None:
        self._function, self.exact = function, True
        with suppress(LookupError):  # It may read a short list.
            self.exact = not any(isinstance(self._value(t), float) for t in range(1, _PROBED + 1))
        self.rate(1)

    @property
    def text(self) -> Text:
        name = getattr(self._function, "__name__", "")
        return say("{}(t)", name if name.isidentifier() else "f")

    def _value(self, t: int) -> Value:
        return public(as_number(self._function(t), f"the smoothing rate at t = {t}"))

    def _rate(self, t: int) -> Value:
        value = self._value(t)
        if self.exact and isinstance(value, float):
            raise InputError(
                f"the smoothing rates began as exact numbers, but that at t = {t} is the float {value}: "
                "give floats throughout, or none"
            )
        return value


class Theorem6Schedule(Schedule):
    """The schedule (III.3) of Wu and Kolonko: a step of size rho now and then, and almost no change in between.

    Block k >= 1 starts at e_k = 1 + c_1 + ... + c_(k-1) and lasts c_k steps. Its first rate is rho. The other c_k - 1
    equal 1 - (1 - x_k)^(1/(c_k - 1)), so that together they move the density by a share x_k.

    Args:
        rho: The rate at the start of each block, in (0, 1).
        length: L, for the blocks c_k = (1 - rho)^(-kL), which meet the theorem's hypothesis up to that length.
        blocks: In place of `length`, c_k as a formula in k. It is rounded up.
        drifts: x_k as a formula in k; 2^-k by default.

    >>> schedule = Theorem6Schedule("1/2", length=1)
    >>> [schedule.rate(t) for t in (1, 2, 3)], schedule.block_start(3)
    ([Fraction(1, 2), Fraction(1, 2), Fraction(1, 2)], 7)
    """

    def __init__(
        self, rho: Number, length: int | None = None, blocks: Number | None = None, drifts: Number | None = None
    ) -> None:
        import sympy

        given = _in_unit_interval(rho, "rho of Theorem 6's schedule", closed=False)
        self.rho = _meant(given) if isinstance(given, float) else given
        k = variable("k")
        if (blocks is None) == (length is None):
            raise InputError("Theorem 6's schedule needs either the length L of a solution or the block lengths c_k")
        if blocks is None:
            blocks = (1 / (sympy.S.One - self.rho)) ** (k * as_integer(length, "the length L", 1))
        self.blocks, exact_blocks = _formula_in("k", blocks, "the block length c_k")
        self.drifts, exact_drifts = _formula_in("k", 2**-k if drifts is None else drifts, "the drift x_k")
        self.exact = exact_blocks and exact_drifts and not isinstance(given, float)
        self._starts = [1]
        self.block_length(1)
        self.drift(1)

    @property
    def text(self) -> Text:
        return say("Theorem 6's schedule with $rho = {}$, $c_k = {}$, $x_k = {}$", self.rho, self.blocks, self.drifts)

    def block_length(self, k: int) -> int:
        """c_k.

        Args:
            k: The number of the block, from 1.
        """
        import sympy

        value = _at(self.blocks, "k", as_integer(k, "the block number k", 1))
        if not (value.is_finite and value.is_positive):
            raise InputError(f"the block length c_k at k = {k} must be positive, not {quote(value)}")
        return int(sympy.ceiling(value))

    def drift(self, k: int) -> Value:
        """x_k.

        Args:
            k: The number of the block, from 1.
        """
        value = _at(self.drifts, "k", as_integer(k, "the block number k", 1))
        return _in_unit_interval(value, f"the drift x_k at k = {k}", closed=False)

    def block_start(self, k: int) -> int:
        """e_k.

        Args:
            k: The number of the block, from 1.
        """
        k = as_integer(k, "the block number k", 1)
        return self._starts_until(lambda starts: len(starts) >= k)[k - 1]

    def _starts_until(self, enough: Callable[[list[int]], bool]) -> list[int]:
        starts = self._starts if enough(self._starts) else list(self._starts)
        while not enough(starts):
            if len(starts) > MOST_BLOCKS:
                raise TooLargeError(f"Theorem 6's schedule is followed for at most {MOST_BLOCKS:,} blocks")
            starts.append(starts[-1] + self.block_length(len(starts)))
        self._starts = starts
        return starts

    def _rate(self, t: int) -> Value:
        import sympy

        starts = self._starts_until(lambda starts: starts[-1] > t)
        k = bisect.bisect_right(starts, t)
        if t == starts[k - 1]:
            return self.rho
        kept, steps = sympy.S.One - self.drift(k), starts[k] - starts[k - 1] - 1
        simplify = steps <= MOST_ROOT
        root = sympy.Pow(kept, sympy.Rational(1, steps), evaluate=simplify)
        return sympy.Add(1, sympy.Mul(-1, root, evaluate=simplify), evaluate=simplify)


def as_schedule(smoothing: Smoothing) -> Schedule:
    """The schedule that `smoothing` describes.

    Args:
        smoothing: A number in (0, 1], a sympy expression in t, a list of rates, or the text of one of these; the text
            "alternate(a, b, ...)" for rates or formulas that take turns; a function of t; or a `Schedule`.

    >>> as_schedule("1/(t+1)").rate(3), as_schedule("0.5").constant
    (Fraction(1, 4), Fraction(1, 2))
    >>> as_schedule(["1/2", "1/3"]), as_schedule(lambda t: Fraction(1, 2**t)).rate(3)
    (rho_t = [1/2, 1/3], Fraction(1, 8))
    """
    if isinstance(smoothing, Schedule):
        return smoothing
    if isinstance(smoothing, np.ndarray):
        return as_schedule(smoothing.tolist())
    if isinstance(smoothing, list | tuple):
        return ListSchedule(smoothing)
    if callable(smoothing) and not is_sympy(smoothing):
        return FunctionSchedule(smoothing)
    if isinstance(smoothing, str) and (listed := _LISTED.fullmatch(smoothing)):
        return ListSchedule(_items(listed[1]))
    if isinstance(smoothing, str) and (turns := _ALTERNATING.fullmatch(smoothing)):
        return AlternatingSchedule(*_items(turns[1]))
    if isinstance(smoothing, str) and any(map(str.isalpha, smoothing)):
        smoothing = _parse("t", smoothing, "the smoothing rate")
    if is_sympy(smoothing) and getattr(smoothing, "free_symbols", None):
        return FormulaSchedule(smoothing)
    return ConstantSchedule(smoothing)


def _items(text: str) -> list[str]:
    """The parts of `text` between the commas that stand in no parentheses."""
    items, start, depth = [], 0, 0
    for mark in re.finditer("[(),]", text):
        depth += {"(": 1, ")": -1, ",": 0}[mark[0]]
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()])
            start = mark.end()
    return [*items, text[start:]] if text[start:].strip() else items


def rational_rate(rate: Value | None) -> Fraction:
    """A smoothing rate as a Fraction. An irrational one is rounded so that rho and 1 - rho both keep their digits."""
    if is_sympy(rate) and as_fraction(rate, "the smoothing rate")[0] > 0.5:
        return 1 - as_fraction(1 - rate, "the smoothing rate")[0]
    return as_fraction(rate, "the smoothing rate")[0]


def variable(name: str) -> sympy.Symbol:
    """The sympy symbol that the formulas of schedules are written in: t or k, a positive integer."""
    import sympy

    return sympy.Symbol(name, integer=True, positive=True)


def _at(formula: sympy.Expr, name: str, number: int) -> sympy.Expr:
    """`formula` at one point, unless a part of it has too many digits there. Inner parts are looked at first."""
    import sympy

    point = {variable(name): sympy.Integer(number)}
    for part in sympy.postorder_traversal(formula):
        if part.is_Pow or isinstance(part, sympy.exp):
            base, exponent = (side.xreplace(point) for side in part.as_base_exp())
            digits = math.log10(max(abs(base.p), base.q)) if base.is_Rational else 1
            if exponent.is_number and exponent.is_finite and abs(exponent) * digits > _MOST_POWER_DIGITS:
                raise TooLargeError(f"{quote(part)} has over {_MOST_POWER_DIGITS:,} digits at {name} = {quote(number)}")
        elif isinstance(part, sympy.factorial | sympy.sinh | sympy.cosh):
            argument = part.args[0].xreplace(point)
            if argument.is_finite and abs(argument) > _MOST_GROWING_ARGUMENT:
                raise TooLargeError(f"{quote(part)} is too large to work out at {name} = {quote(number)}")
    return formula.subs(point)


def _parse(name: str, text: str, what: str) -> sympy.Expr:
    from trees.numbers.expressions import parse_expression

    with located(what):
        return parse_expression(text, {name: variable(name)})


def _formula_in(name: str, value: Number, what: str) -> tuple[sympy.Expr, bool]:
    """`value` as a sympy expression in `variable(name)` without floats, and whether it had none to begin with."""
    import sympy

    from trees.numbers.expressions import require_shallow

    formula = _parse(name, value, what) if isinstance(value, str) else value
    if not is_sympy(formula):
        formula = sympy.S.One * public(as_number(formula, what))
    if not isinstance(formula, sympy.Expr):
        raise InputError(f"{what} must be a formula in {name}, not {quote(value)}")
    require_shallow(formula)
    if strangers := sorted(str(symbol) for symbol in formula.free_symbols if str(symbol) != name):
        raise InputError(f"{what} may depend on {name} only, but {quote(formula)} holds {quote(strangers[0])}")
    floats = {number: sympy.Rational(_meant(float(number))) for number in formula.atoms(sympy.Float)}
    return formula.xreplace(dict.fromkeys(formula.free_symbols, variable(name)) | floats), not floats


def _meant(value: float) -> Fraction:
    """A verdict can turn on a tie, as that on c/t does at c = 1/L. So the float nearest to 1/11 is read as 1/11."""
    short = Rounding(subtracted=False).short(value)
    return short if short and short != 1 and math.isclose(short, value, rel_tol=1e-15) else as_typed(value)


def _in_unit_interval(value: Number, what: str, closed: bool = True) -> Value:
    """`value` as a number in (0, 1], or in (0, 1) if the interval is not `closed`."""
    number = None if isinstance(value, bool) else public(as_number(value, what))
    if isinstance(number, Fraction | float):
        inside = 0 < number < 1 or (closed and number == 1)
    else:
        inside = number is not None and number.is_number and _irrational_inside(number)
        if not inside and closed and number is not None and number.is_number and number.simplify() == 1:
            return Fraction(1)  # Such as log(4)/(2 log(2)), which no number of digits tells from 1.
    if not inside:
        raise InputError(f"{what} must lie in (0, 1{']' if closed else ')'}, not {quote(value)}")
    return number


def _irrational_inside(number: sympy.Expr) -> bool:
    # evalf raises its precision until the digits are right, also where terms cancel.
    import sympy

    rest = sympy.Add(1, sympy.Mul(-1, number, evaluate=False), evaluate=False)
    values = [side.evalf(15, maxn=10_000) for side in (number, rest)]
    return all(value.is_Float and value.is_comparable and value > 0 for value in values)
