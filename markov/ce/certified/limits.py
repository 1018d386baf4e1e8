"""The public calls: P(tau < inf) and the freezing probabilities under a constant rate, as proven intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from markov.ce.certified import finite, polynomial
from markov.ce.certified.interval import Interval, interval_table
from markov.ce.certified.search import NARROWEST, Search
from markov.ce.estimates import Estimate
from markov.ce.model.definition import Model
from markov.ce.results import ALL_OPTIMAL, REACH, roughly
from markov.problems.words import Solution
from trees.common.errors import InputError
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import approximate, quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter

DEFAULT_WORK = 8.0
WORK_FOR_A_WIDTH = 30.0
"""In estimated seconds."""

_FOR_EVER = Fraction(10**9)
_ROUNDED = (
    "The proof is for the model with each float read as the short decimal or fraction that it means, and irrational "
    "weights to 60 digits."
)
_MARGIN = say("Exact: the margin keeps every $Q(s)$ away from 0, so every solution is drawn again and again.")


class FreezeProbabilities(StateMap[Interval]):
    """For each solution s, an interval around the probability that from some time on every draw is s.

    `dead_end` is the probability of 0/0, which only rho = 1 can reach. `sure` is whether the samples freeze with
    probability 1.
    """

    def __init__(
        self, intervals: Mapping[Solution, Interval], notes: Sequence[str], sure: bool, dead_end: Value = Fraction(0)
    ) -> None:
        super().__init__(States(intervals), list(intervals.values()).__getitem__, "probability", notes=notes)
        self.sure, self.dead_end = sure, dead_end

    def beside(self, estimates: Mapping[Solution, Estimate]) -> "FreezeProbabilities":
        """The same intervals, each with its `estimate`.

        Args:
            estimates: One for each solution.
        """
        intervals = {s: replace(self[s], estimate=estimate) for s, estimate in estimates.items()}
        return FreezeProbabilities(intervals, self._notes, self.sure, self.dead_end)

    @property
    def met(self) -> bool:
        """Whether every interval is as narrow as was asked."""
        return all(interval.met for interval in self.values())

    @property
    def notes(self) -> Sequence[str]:
        """How the intervals were proven."""
        return self._notes

    def tables(self) -> Sequence[Table]:
        return [interval_table("Where the samples freeze", "solution", self, self._notes)]

    def to_dict(self) -> dict[str, Any]:
        ends = {
            s: {"lower": each.lower, "upper": each.upper, "rounded": each.rounded(), **each.estimated()}
            for s, each in self.items()
        }
        return dict(jsonable({"probabilities": ends, "dead_end": self.dead_end, "met": self.met, "notes": self._notes}))


def reach_probability(ce: Model, width: Number | None = None, budget: Number | None = None) -> Interval:
    """A proven interval around P(tau < inf), at most `width` wide if `budget` seconds suffice."""
    return reach_within(ce, *_allowance(ce, width, budget), digits=width is None)


def freeze_probabilities(ce: Model, width: Number | None = None, budget: Number | None = None) -> FreezeProbabilities:
    """A proven interval for each solution, on the same terms."""
    return freezing_within(ce, *_allowance(ce, width, budget))


def reach_within(
    ce: Model, width: Fraction, work: float, seconds: float | None = None, digits: bool = True
) -> Interval:
    """P(tau < inf) for a constant rate or a margin, on the terms of a `Search`."""
    if ce.margin:
        return Interval(Fraction(1), Fraction(1), REACH, [_MARGIN])
    if ce.problem.is_flat():
        return Interval(Fraction(1), Fraction(1), REACH, [ALL_OPTIMAL])
    if ce.schedule.constant == 1:
        bounds, _, notes = finite.ends(ce, missing=True)
    else:
        search = Search(ce, True, width, digits, work, seconds)
        bounds, notes = search.bounds, _notes(ce, search, width)
    ((lower, upper),) = bounds
    return Interval(1 - upper, 1 - lower, REACH, notes, upper - lower <= width)


def freezing_within(ce: Model, width: Fraction, work: float, seconds: float | None = None) -> FreezeProbabilities:
    """The freezing probabilities, likewise."""
    dead_end: Value = Fraction(0)
    notes: Sequence[str]
    if ce.margin:
        bounds, notes = [(Fraction(0), Fraction(0))] * len(ce.solutions), (_MARGIN,)
    elif ce.schedule.constant == 1:
        bounds, dead_end, notes = finite.ends(ce, missing=False)
    else:
        search = Search(ce, False, width, False, work, seconds)
        bounds, notes = search.bounds, _notes(ce, search, width)
    intervals = {
        s: Interval(lower, upper, say("P(the samples freeze on {})", quote(s)), notes, upper - lower <= width)
        for s, (lower, upper) in zip(ce.solutions, bounds, strict=True)
    }
    return FreezeProbabilities(intervals, notes, not (ce.margin or dead_end), dead_end)


def default_width(ce: Model) -> Fraction:
    """1e-10 for two symbols and L <= 2, 1e-8 for L = 3, and 1e-4 for all other models."""
    digits = {1: 10, 2: 10, 3: 8}.get(ce.length, 4) if polynomial.applies(ce) else 4
    return Fraction(1, 10**digits)


def _allowance(ce: Model, width: Number | None, budget: Number | None) -> tuple[Fraction, float, float | None]:
    """The checked width, work and seconds."""
    if ce.schedule.constant is None and not ce.margin:
        raise InputError(
            f"proven limits need a constant smoothing rate, not {quote(str(ce.schedule))}: "
            "verify() decides whether P(tau < inf) = 1, and hitting_cdf(T) bounds it from below"
        )
    aim = default_width(ce) if width is None else read_parameter(width, "the width", least=0).value
    if aim < NARROWEST:
        raise InputError(f"the width must be at least {approximate(NARROWEST)}, not {quote(width)}")
    work = DEFAULT_WORK if width is None else WORK_FOR_A_WIDTH
    if budget is None:
        return aim, work, None
    seconds = read_parameter(budget, "the budget in seconds", least=0).value
    return aim, work, float(min(max(seconds, NARROWEST), _FOR_EVER))


def _notes(ce: Model, search: Search, width: Fraction) -> tuple[str, ...]:
    notes = [f"Proven. Methods: {'; '.join(search.methods)}." if search.methods else "Nothing narrower was proven."]
    if not (ce.exact and ce.schedule.exact):
        notes.append(_ROUNDED)
    if search.width > width:
        advice = search.obstacle or "A larger budget may narrow it."
        notes.append(say("The width {} was not met: the effort allowed ran out. {}", roughly(width, 3), advice))
    return tuple(notes)
