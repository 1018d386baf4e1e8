"""What Theorems 1, 5 and 6 of Wu and Kolonko say about a schedule.

With P_t = (1 - rho_1) ... (1 - rho_t) and every rate below 1:

    sum P_t^L = inf       P(tau < inf) = 1                  Theorem 1a
    sum P_t < inf         P(tau < inf) < 1                  Theorem 1b
    inf rho_t > 0         samples and density converge      Theorem 5a, 5c
    sum P_t = inf         the samples do not converge       (V.60), in the proof of Theorem 5b
    sum rho_t < inf       the density does not converge     Theorem 5d
    sum x_k < inf         the density converges             Lemma 13, for Theorem 6's schedule without restrictions

A question that no line answers is *undecided*. If a line might answer it but the toolkit could not settle its series,
the question is *unclassified*.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markov.ce.model.schedules import Schedule, Theorem6Schedule, as_schedule
from markov.ce.theorems.series import Series, analyse, negate
from trees.common.claims import Claim
from trees.common.numbers import as_integer
from trees.common.results import Result
from trees.common.tables import Label, Table, jsonable

REACHED = "An optimum is sampled with probability 1"
SAMPLES = "The samples converge"
DENSITY = "The density converges"

_OPPOSITES = {
    REACHED: "With positive probability no optimum is ever sampled",
    SAMPLES: "The samples do not converge",
    DENSITY: "The density does not converge",
}
_FORMULAS = {
    "sum P_t^L = inf": r"\sum P_t^L = \infty",
    "sum P_t < inf": r"\sum P_t < \infty",
    "sum rho_t < inf": r"\sum \rho_t < \infty",
    "inf rho_t > 0": r"\inf \rho_t > 0",
    "P(tau < inf) = 1": r"P(\tau < \infty) = 1",
    "P(tau < inf) < 1": r"P(\tau < \infty) < 1",
    "P(tau < L) -> 1": r"P(\tau < L) \to 1",
    "N > L^2, N_b/N < kappa": r"N > L^2,\ N_b/N < \kappa",
    "P_t^L": "P_t^L",
    "P_t": "P_t",
    "rho_t": r"\rho_t",
    "rho": r"\rho",
}
_FORMULA = re.compile(f"({'|'.join(map(re.escape, _FORMULAS))})")
_UNDECIDED = "The paper does not decide this"
_UNCLASSIFIED = "This toolkit could not classify the schedule, so the paper may or may not decide this."


@dataclass(frozen=True, repr=False)
class Finding(Claim):
    """A claim that may be left open by the paper or, if it is not `classified`, only by this toolkit."""

    classified: bool = True

    @property
    def answer(self) -> str:
        return super().answer if self.classified else "unclassified"

    def summary(self) -> Sequence[str]:
        if self.holds is None:
            return [f"No verdict from the theorems on whether {self.statement.lower()}. {self.reason}"]
        return [f"{self.statement if self.holds else _OPPOSITES[self.statement]}. {self.reason}"]


@dataclass(frozen=True, repr=False)
class ScheduleVerdict(Result):
    """Whether an optimum is surely reached, whether the samples converge, and whether the density does."""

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
        facts = {
            "every rho_t is below 1": series.below_one,
            "rho_t has a positive lower bound": series.bounded_below,
            "the sum of rho_t is infinite": series.rates_diverge,
            "the sum of P_t is infinite": series.products_diverge,
            f"the sum of P_t^L is infinite, L = {self.length}": series.powers_diverge,
        }
        rows = [(typeset(fact), "unclassified" if answer is None else answer) for fact, answer in facts.items()]
        note = "P_t is the product of 1 - rho_m over m <= t. The answers come from the formula, not from partial sums."
        return [Table(f"The schedule: {self.schedule}", ("condition", "met"), rows, [note])]

    def to_dict(self) -> dict[str, Any]:
        findings = {"reach": self.reach, "samples": self.samples, "density": self.density}
        return dict(jsonable({"schedule": str(self.schedule), **findings, "series": vars(self.series)}))


def typeset(statement: str) -> Label:
    r"""A statement whose formulas are mathematics in LaTeX.

    >>> typeset("inf rho_t > 0").latex
    '\\inf \\rho_t > 0'
    """
    pieces = (_FORMULAS.get(piece) or rf"\text{{{piece}}}" for piece in _FORMULA.split(statement) if piece)
    return Label(statement, "".join(pieces))


def classify_schedule(smoothing: object, length: int, unrestricted: bool = True) -> ScheduleVerdict:
    """The paper's answers for a schedule and solutions of `length` symbols.

    >>> verdict = classify_schedule("1/(t+1)", length=3)
    >>> verdict.reach.answer, verdict.samples.answer, verdict.density.answer
    ('undecided', 'fails', 'undecided')
    """
    schedule, length = as_schedule(smoothing), as_integer(length, "the length L", 1)
    series = analyse(schedule, length)
    if series.first_one is not None and series.first_one < math.inf:
        excluded = f"it needs every rate below 1, and rho_{series.first_one} = 1"
        stuck = "Until then every draw may be the same non-optimal solution, and afterwards no other can be drawn"
        reach = Finding(REACHED, False, f"The paper does not cover this: {excluded}. {stuck}.")
        return ScheduleVerdict(schedule, length, series, reach, *_open(excluded, SAMPLES, DENSITY))
    in_blocks = isinstance(schedule, Theorem6Schedule) and unrestricted
    return ScheduleVerdict(schedule, length, series, _reach(series), _samples(series), _density(series, in_blocks))


def outside_the_paper(verdict: ScheduleVerdict, why: str) -> ScheduleVerdict:
    """`verdict` for a model that the paper does not cover: the series stand, and nothing follows from them."""
    return ScheduleVerdict(verdict.schedule, verdict.length, verdict.series, *_open(why, REACHED, SAMPLES, DENSITY))


def _open(why: str, *statements: str) -> list[Finding]:
    return [Finding(statement, None, f"{_UNDECIDED}: {why}.") for statement in statements]


def _decide(statement: str, rules: Sequence[tuple[bool | None, bool, str]], gap: str) -> Finding:
    """Each rule is (whether it applies, its answer, its reason)."""
    for applies, answer, reason in rules:
        if applies:
            return Finding(statement, answer, reason)
    if any(applies is None for applies, _, _ in rules):
        return Finding(statement, None, _UNCLASSIFIED, classified=False)
    return _open(gap, statement)[0]


def _reach(series: Series) -> Finding:
    rules = [
        (series.powers_diverge, True, "By Theorem 1a: the sum of P_t^L is infinite."),
        (negate(series.products_diverge), False, "By Theorem 1b: the sum of P_t is finite."),
    ]
    return _decide(REACHED, rules, "the sum of P_t is infinite and that of P_t^L is finite")


def _samples(series: Series) -> Finding:
    rules = [
        (series.bounded_below and series.below_one, True, "By Theorem 5a: the rates have a positive lower bound."),
        (series.products_diverge, False, "By (V.60) in the proof of Theorem 5b: the sum of P_t is infinite."),
    ]
    return _decide(SAMPLES, rules, "the rates have no positive lower bound, and the sum of P_t is finite")


def _density(series: Series, in_blocks: bool) -> Finding:
    rules = [
        (series.bounded_below, True, "By Theorem 5a and 5c: the rates have a positive lower bound."),
        (in_blocks and series.drifts_converge, True, "By Lemma 13, for Theorem 6: the sum of x_k is finite."),
        (negate(series.rates_diverge), False, "By Theorem 5d: the sum of the rates is finite."),
    ]
    rules = [(applies and series.below_one, answer, reason) for applies, answer, reason in rules]
    gap = "the rates have an infinite sum and no positive lower bound"
    return _decide(
        DENSITY, rules, gap + (", and Theorem 6 needs the unrestricted case" if series.drifts_converge else "")
    )
