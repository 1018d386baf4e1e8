"""What Theorems 1, 5 and 6 of Wu and Kolonko say about a schedule.

With P_t = (1 - rho_1) ... (1 - rho_t) and every rate below 1:

    sum P_t^L = inf       P(tau < inf) = 1                  Theorem 1a
    sum P_t < inf         P(tau < inf) < 1                  Theorem 1b
    inf rho_t > 0         samples and density converge      Theorem 5a, 5c
    sum P_t = inf         the samples do not converge       (V.60), in the proof of Theorem 5b
    sum rho_t < inf       the density does not converge     Theorem 5d
    sum beta_k < inf      the density converges             Lemma 13, without restrictions

A question that no line answers is *undecided*. If a line might answer it but the toolkit could not settle its series,
the question is *unclassified*.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markov.ce.model.schedules import Schedule, Smoothing, as_schedule
from markov.ce.theorems.series import Series, analyse, negate
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.numbers.scalars import as_integer


class _Question(NamedTuple):
    """Its two answers as sentences, and the first as a clause."""

    yes: str
    no: str
    whether: str


REACHED = _Question(
    "An optimum is sampled with probability 1",
    "With positive probability no optimum is ever sampled",
    "an optimum is sampled with probability 1",
)
SAMPLES = _Question("The samples converge", "The samples do not converge", "the samples converge")
DENSITY = _Question("The density converges", "The density does not converge", "the density converges")

SPACED = "infinitely many rates reach some positive bound, and the others have a finite sum"

_UNCLASSIFIED = "This toolkit could not classify the schedule, so the paper may or may not decide this."


@dataclass(frozen=True, repr=False)
class Finding(Claim):
    """A claim that may be left open by the paper or, if it is not `classified`, only by this toolkit."""

    classified: bool
    sentence: str
    """The answer in words, without its reason."""

    @property
    def answer(self) -> str:
        return super().answer if self.classified else "unclassified"

    def summary(self) -> Sequence[str]:
        return [say("{}. {}", self.sentence, self.reason)]


@dataclass(frozen=True, repr=False)
class ScheduleVerdict(Result):
    """What the paper says of a schedule. Each answer is a `Finding`, with its `reason`.

    Attributes:
        schedule: The schedule.
        length: L.
        series: The facts about its series that the answers rest on.
        reach: Whether an optimum is sampled with probability 1.
        samples: Whether the samples converge.
        density: Whether the density converges.

    >>> classify_schedule("1/2", length=3).samples.reason
    'By Theorem 5a: the rates have a positive lower bound.'
    """

    schedule: Schedule
    length: int
    series: Series
    reach: Finding
    samples: Finding
    density: Finding

    def summary(self) -> Sequence[str]:
        return [finding.summary()[0] for finding in (self.reach, self.samples, self.density)]

    def tables(self) -> Sequence[Table]:
        series = self.series
        facts: dict[str, bool | None] = {
            say("every $rho_t$ is below 1"): series.below_one,
            say("$rho_t$ has a positive lower bound"): series.bounded_below,
            SPACED: series.spaced,
            say("the sum of $rho_t$ is infinite"): series.rates_diverge,
            say("the sum of $P_t$ is infinite"): series.products_diverge,
            say("the sum of $P_t^L$ is infinite, $L = {}$", self.length): series.powers_diverge,
        }
        rows = [(fact, "unclassified" if answer is None else answer) for fact, answer in facts.items()]
        note = say(
            "$P_t$ is the product of $1 - rho_m$ over $m <= t$. The answers come from the formula, not from partial "
            "sums."
        )
        return [Table(say("The schedule: {}", self.schedule.text), ("condition", "met"), rows, [note])]

    def to_dict(self) -> dict[str, Any]:
        findings = {"reach": self.reach, "samples": self.samples, "density": self.density}
        return dict(jsonable({"schedule": str(self.schedule), **findings, "series": vars(self.series)}))


def classify_schedule(smoothing: Smoothing, length: int, unrestricted: bool = True) -> ScheduleVerdict:
    """The paper's answers for a schedule.

    Args:
        smoothing: A schedule in any form. A list or a function tells nothing of the long run, and is unclassified.
        length: The length L of a solution.
        unrestricted: Whether all symbols are equally desirable after every prefix, as Lemma 13 needs.

    >>> verdict = classify_schedule("1/(t+1)", length=3)
    >>> verdict.reach.answer, verdict.samples.answer, verdict.density.answer
    ('undecided', 'fails', 'undecided')
    """
    schedule, length = as_schedule(smoothing), as_integer(length, "the length L", 1)
    series = analyse(schedule, length)
    if series.first_one is not None and series.first_one < math.inf:
        excluded = say("it needs every rate below 1, and $rho_{} = 1$", series.first_one)
        stuck = "Until then every draw may be the same non-optimal solution, and afterwards no other can be drawn"
        reach = _finding(REACHED, False, say("The paper does not cover this: {}. {}.", excluded, stuck))
        return ScheduleVerdict(schedule, length, series, reach, *_open(excluded, SAMPLES, DENSITY))
    return ScheduleVerdict(schedule, length, series, _reach(series), _samples(series), _density(series, unrestricted))


def outside_the_paper(verdict: ScheduleVerdict, why: str) -> ScheduleVerdict:
    """`verdict` for a model that the paper does not cover: the series stand, and nothing follows from them."""
    return ScheduleVerdict(verdict.schedule, verdict.length, verdict.series, *_open(why, REACHED, SAMPLES, DENSITY))


def _finding(question: _Question, holds: bool | None, reason: str, classified: bool = True) -> Finding:
    sentences = {
        True: question.yes,
        False: question.no,
        None: f"No verdict from the theorems on whether {question.whether}",
    }
    return Finding(question.yes, holds, reason, classified, sentences[holds])


def _open(why: str, *questions: _Question) -> list[Finding]:
    return [_finding(question, None, say("The paper does not decide this: {}.", why)) for question in questions]


def _decide(question: _Question, rules: Sequence[tuple[bool | None, bool, str]], gap: str) -> Finding:
    """Each rule is (whether it applies, its answer, its reason)."""
    for applies, answer, reason in rules:
        if applies:
            return _finding(question, answer, reason)
    if any(applies is None for applies, _, _ in rules):
        return _finding(question, None, _UNCLASSIFIED, classified=False)
    return _open(gap, question)[0]


def _reach(series: Series) -> Finding:
    rules = [
        (series.powers_diverge, True, say("By Theorem 1a: the sum of $P_t^L$ is infinite.")),
        (negate(series.products_diverge), False, say("By Theorem 1b: the sum of $P_t$ is finite.")),
    ]
    return _decide(REACHED, rules, say("the sum of $P_t$ is infinite and that of $P_t^L$ is finite"))


def _samples(series: Series) -> Finding:
    rules = [
        (series.bounded_below and series.below_one, True, "By Theorem 5a: the rates have a positive lower bound."),
        (series.products_diverge, False, say("By (V.60) in the proof of Theorem 5b: the sum of $P_t$ is infinite.")),
    ]
    return _decide(SAMPLES, rules, say("the rates have no positive lower bound, and the sum of $P_t$ is finite"))


def _density(series: Series, unrestricted: bool) -> Finding:
    rules = [
        (series.bounded_below, True, "By Theorem 5a and 5c: the rates have a positive lower bound."),
        (unrestricted and series.spaced, True, f"By Lemma 13: {SPACED}."),
        (negate(series.rates_diverge), False, "By Theorem 5d: the sum of the rates is finite."),
    ]
    rules = [(applies and series.below_one, answer, reason) for applies, answer, reason in rules]
    gap = "the rates have an infinite sum and no positive lower bound"
    if series.spaced:
        gap += ", and Lemma 13 needs the unrestricted case"
    return _decide(DENSITY, rules, gap)
