"""Every claim of Wu and Kolonko (2014), for one model.

A claim is a hypothesis and a conclusion. Hypotheses are read from the model and its schedule. Conclusions are computed
from the definitions where a computation can settle them, and are otherwise left open: none is taken from the paper.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import Any

from markov.ce.certified import Interval
from markov.ce.estimates import Estimate
from markov.ce.model.custom import CustomUpdate
from markov.ce.model.definition import Model
from markov.ce.model.schedules import Theorem6Schedule
from markov.ce.results import REACH
from markov.ce.theorems import runtime
from markov.ce.theorems.blocks import BlockVerdict, block_verdict
from markov.ce.theorems.failure import FAILURE, failure_bound
from markov.ce.theorems.lemmas import LemmaBounds, lemma_bounds
from markov.ce.theorems.series import conjunction, negate
from markov.ce.theorems.trend import MissTable
from markov.ce.theorems.truth import Truth
from markov.ce.theorems.verdicts import ScheduleVerdict, classify_schedule, outside_the_paper
from markov.problems import LeadingOnes
from trees.common.containers.frozen import Frozen
from trees.common.errors import InputError
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.states import StateMap
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import quote

_SIMULATED = 4 * 10**6
_FEWEST_RUNS = 20
_PROPERTIES: dict[bool | None, str] = {
    True: "The update function has the properties (i) to (iii) of Section IV on every sample.",
    None: "The samples are too many to check the update function for the properties (i) to (iii) of Section IV on all.",
}
_BEYOND_REACH = (
    "No finite computation can check the conclusions of Lemmas 12 and 13, or of Theorems 1, 5 and 6, under a changing "
    "rate: they speak of all later time, and any finite run can still go on either way."
)
_ANSWERS = {True: "yes", False: "no"}


@dataclass(frozen=True, repr=False)
class Check(Result):
    """One theorem or lemma. If the paper's model does not include this one, it is not `covered`."""

    hypothesis: Claim
    conclusion: Claim
    covered: bool

    @property
    def contradicted(self) -> bool:
        """Whether the hypothesis is met and the conclusion false."""
        return self.hypothesis.holds is True and self.conclusion.holds is False

    def summary(self) -> Sequence[str]:
        return [
            say("Hypothesis. {}", self.hypothesis.summary()[0]),
            say("Conclusion. {}", self.conclusion.summary()[0]),
        ]

    def cells(self) -> tuple[str, ...]:
        """Both statements, each with its answer."""
        met = "unclassified" if self.hypothesis.holds is None else _ANSWERS[self.hypothesis.holds]
        true = "not computed" if self.conclusion.holds is None else _ANSWERS[self.conclusion.holds]
        return self.hypothesis.statement, met if self.covered else "not covered", self.conclusion.statement, true

    def tables(self) -> Sequence[Table]:
        return [Table("", ("hypothesis", "met", "conclusion", "true"), [self.cells()])]

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable({**vars(self), "contradicted": self.contradicted}))


@dataclass(frozen=True, repr=False)
class WuKolonkoVerdict(Result):
    """The paper's claims for one model, and the evidence. A piece of evidence is None where there is none.

    Attributes:
        findings: What was computed and what the paper predicts, in sentences.
        checks: The `hypothesis` and `conclusion` of each claim, by its name.
        schedule: What the paper predicts for the schedule.
        reach: P(tau < inf).
        freezing: The probability of freezing on each solution.
        trend: P(tau = inf) at larger N and smaller rho.
        lemmas: The bounds of Lemmas 7 to 11.
        blocks: The conditions of Theorem 6.

    >>> from markov.ce import CrossEntropy, OneMax
    >>> verdict = CrossEntropy(OneMax(1), 2, 1, 1).verify()
    >>> verdict.reaches, verdict.checks["Theorem 1b"].covered
    (False, False)
    """

    findings: tuple[str, ...]
    checks: Mapping[str, Check]
    schedule: ScheduleVerdict
    reach: Interval | None
    freezing: StateMap[Interval] | None
    trend: MissTable | None
    lemmas: LemmaBounds | None
    blocks: BlockVerdict | None

    @property
    def contradicted(self) -> bool:
        """Whether some claim has its hypothesis met and its conclusion false."""
        return any(check.contradicted for check in self.checks.values())

    @property
    def reaches(self) -> bool | None:
        """Whether P(tau < inf) = 1: as computed, or else by Theorem 1. None if neither tells."""
        computed = self.checks["Theorem 1a"].conclusion.holds
        if computed is not None:
            return computed
        if self.checks["Theorem 1b"].hypothesis.holds:
            return False
        return self.checks["Theorem 1a"].hypothesis.holds or None

    def summary(self) -> Sequence[str]:
        false = [name for name, check in self.checks.items() if check.contradicted]
        first = f"This model contradicts {' and '.join(false)}." if false else "No claim is contradicted."
        return [f"Wu and Kolonko (2014). {first}", *self.findings]

    def tables(self) -> Sequence[Table]:
        rows = [(name, *check.cells()) for name, check in self.checks.items()]
        notes = [
            "Each hypothesis includes the paper's own model: rates below 1, a density for each position, no margin."
        ]
        if self.schedule.schedule.constant is None and self.checks["Lemma 12"].conclusion.holds is None:
            notes.append(_BEYOND_REACH)
        claims = Table("The claims", ("claim", "hypothesis", "met", "conclusion", "true"), rows, notes)
        evidence = self.schedule, self.blocks, self.reach, self.freezing, self.trend, self.lemmas
        return [claims, *(table for part in evidence if part is not None for table in part.tables())]

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "findings"}
        return dict(jsonable({"contradicted": self.contradicted, "summary": self.summary(), **fields}))


def check_wu_kolonko(ce: Model) -> WuKolonkoVerdict:
    """Theorems 1, 2, 5 and 6 and Lemmas 7 to 13, with little effort spent on each interval.

    Args:
        ce: A `CrossEntropy` or an `AntColony`.

    >>> from markov.ce import CrossEntropy
    >>> verdict = check_wu_kolonko(CrossEntropy({"0": 1, "1": 0}, samples=2, elite=1, smoothing="1/2"))
    >>> check = verdict.checks["Theorem 1c"]
    >>> verdict.contradicted, bool(check.hypothesis), bool(check.conclusion)
    (False, True, True)
    """
    if not isinstance(ce, Model):
        raise InputError(f"Wu and Kolonko's theorems are about a CrossEntropy model, not {quote(ce)}")
    if ce.problem.is_flat():
        raise InputError("here every solution is optimal, which Wu and Kolonko's theorems exclude")
    return _Checker(ce).verdict()


class _Checker:
    def __init__(self, ce: Model) -> None:
        self._ce, self._truth = ce, Truth(ce)
        self._unrestricted = ce.unrestricted if self._truth.listed else not ce.problem.constrained
        self._schedule = classify_schedule(ce.schedule, ce.length, self._unrestricted)
        self._series = self._schedule.series
        self._outside = "a margin" if ce.margin else "shared pheromone" if ce.shared else ""
        if self._outside:
            self._schedule = outside_the_paper(self._schedule, f"it does not cover {self._outside}")
        self._covered = conjunction(not self._outside, self._series.below_one, ce.rule.has_properties)
        self._checks: dict[str, Check] = {}
        self._findings = self._computed()
        if isinstance(ce.rule, CustomUpdate):
            self._findings.append(_PROPERTIES[ce.rule.has_properties])

    def verdict(self) -> WuKolonkoVerdict:
        truth = self._truth
        self._theorem1()
        self._theorem2()
        self._theorem5()
        blocks, lemmas = self._theorem6(), self._lemmas()
        self._limit_lemmas()
        findings = (*self._findings, *self._schedule.summary())
        checks = Frozen(self._checks)
        return WuKolonkoVerdict(
            findings, checks, self._schedule, truth.reach, truth.freezing, truth.trend, lemmas, blocks
        )

    def _add(self, name: str, hypothesis: str, met: bool | None, conclusion: Claim, why: str = "") -> None:
        met = conjunction(self._covered, met)
        if self._covered is False:
            why = f"The paper does not cover {self._outside or 'a rate of 1'}."
        elif not why:
            why = "This toolkit could not classify it." if met is None else "Read from the model and its schedule."
        self._checks[name] = Check(Claim(hypothesis, met, why), conclusion, self._covered is not False)

    def _computed(self) -> list[str]:
        reach, freezing = self._truth.reach, self._truth.freezing
        if reach is None or freezing is None:
            return [say("{} was not computed, so the following rests on the paper. {}", REACH, self._truth.obstacle)]
        if reach.lower == 1:
            return ["Computed with proof: an optimum is sampled with probability 1."]
        coarse = reach.complement().coarse()
        missed = say("Computed with proof: the probability that no optimum is ever sampled is {}.", coarse)
        best = max(freezing, key=lambda s: freezing[s].lower)
        if freezing[best].lower <= 0.01:
            return [missed]
        kind = "the optimum" if best in self._ce.optima else "the non-optimal solution"
        chance = freezing[best].coarse()
        return [say("{} The samples freeze on {} {} with probability {}.", missed, kind, quote(best), chance)]

    def _reach_claim(self, sure: bool) -> Claim:
        reach, found = self._truth.reach, self._truth.surely_reached
        reason = self._truth.obstacle if reach is None else reach.summary()[0]
        if sure:
            return Claim(say("$P(tau < inf) = 1$"), found, reason)
        return Claim(say("$P(tau < inf) < 1$"), negate(found), reason)

    def _freezing_claim(self, statement: str, holds: bool | None) -> Claim:
        reason = self._truth.obstacle
        if (freezing := self._truth.freezing) is not None:
            least = Fraction(1) if self._truth.freezes else sum(interval.lower for interval in freezing.values())
            reason = say("The samples freeze with probability at least {}.", math.floor(least * 10**6) / 10**6)
        return Claim(statement, holds, reason)

    def _theorem1(self) -> None:
        missed = self._reach_claim(sure=False)
        self._add("Theorem 1a", say("$sum P_t^L = inf$"), self._series.powers_diverge, self._reach_claim(sure=True))
        self._add("Theorem 1b", say("$sum P_t < inf$"), negate(self._series.products_diverge), missed)
        self._add("Theorem 1c", say("$rho$ is constant"), self._ce.schedule.constant is not None, missed)

    def _theorem2(self) -> None:
        ce, statement = self._ce, say("LeadingOnes, $N > L^2$, $N_b/N < kappa$")
        limit = say("$P(tau < L) -> 1$")
        if not (self._is_leading_ones() and ce.schedule.constant is not None and not self._outside):
            why = "It needs LeadingOnes, the plain update, a uniform start and a constant rate."
            self._add("Theorem 2", statement, False, Claim(limit, None, why), why)
            return
        bound = runtime.kappa(ce.schedule.constant)
        met = ce.samples > ce.length**2 and runtime.below(Fraction(ce.elite, ce.samples), bound)
        why = say("$N_b/N$ is {:.4g}, and $kappa(rho)$ is {}.", ce.elite / ce.samples, bound.coarse())
        if bound.upper * ce.samples < 1:
            why = say("{} With $N = {:,}$, every $beta$ below $kappa(rho)$ makes $N_b$ 0.", why, ce.samples)
        found = self._success_in_words()
        self._add(
            "Theorem 2", statement, met, Claim(limit, None, say("{} One length cannot settle a limit.", found)), why
        )
        self._findings.append(say("The problem is LeadingOnes, as in Theorem 2. {} {}", found, why))

    def _success_in_words(self) -> str:
        ce, length = self._ce, self._ce.length
        runs = min(runtime.RUNS, _SIMULATED // length**2)
        failure = failure_bound(length, ce.samples, ce.elite, ce.schedule.constant)
        chance = runtime.success(ce, failure, runs if runs >= _FEWEST_RUNS else 0)
        proven = say("{} is proven to be {}.", FAILURE, failure.coarse())
        if isinstance(chance, Interval):
            return say("At $L = {:,}$, {}", length, proven)
        if isinstance(chance, Estimate):
            return say("At $L = {}$, $P(tau < L)$ is estimated from {:,} runs as {}. {}", length, runs, chance, proven)
        return say("At $L = {}$, $P(tau < L)$ is {}.", length, chance)

    def _is_leading_ones(self) -> bool:
        ce, half = self._ce, Fraction(1, 2)
        if not ce.rule.plain or not self._unrestricted or set(ce.start) != {(half, half)}:
            return False
        if type(ce.problem) is LeadingOnes:  # A subclass may score in another way.
            return True
        if not self._truth.listed:
            return False
        # Only the order of the costs matters to the algorithm.
        levels = [{len(list(takewhile(bool, ce.space.words[s]))) for s in level} for level in ce.space.levels]
        return levels == [{ones} for ones in range(ce.length, -1, -1)]

    def _theorem5(self) -> None:
        truth, series = self._truth, self._series
        samples = self._freezing_claim("the samples converge", truth.freezes)
        # Where no computation tells whether the samples converge, the earlier parts of the theorem may.
        converge = truth.freezes if truth.freezes is not None else self._schedule.samples.holds
        single = len(self._ce.optima) == 1 if truth.listed else type(self._ce.problem) is LeadingOnes or None
        why = self._schedule.samples.reason if truth.freezes is None else samples.reason
        self._add("Theorem 5a", say("$inf rho_t > 0$"), series.bounded_below, samples)
        missed = self._reach_claim(sure=False)
        self._add("Theorem 5b", "one optimum, samples converge", conjunction(single, converge), missed, why)
        settles = truth.freezes or None  # The proof of freezing also shows that the density tends to a vertex.
        self._add(
            "Theorem 5c", "the samples converge", converge, self._freezing_claim("density converges", settles), why
        )
        moving = self._freezing_claim("density does not converge", negate(settles))
        self._add("Theorem 5d", say("$sum rho_t < inf$"), negate(series.rates_diverge), moving)

    def _theorem6(self) -> BlockVerdict | None:
        statement, conclusion = "its schedule, unrestricted", "its three conditions"
        if not isinstance(self._ce.schedule, Theorem6Schedule):
            self._add("Theorem 6", statement, False, Claim(conclusion, None, "The schedule is of another kind."))
            return None
        blocks = block_verdict(self._ce.schedule, self._series)
        holds = conjunction(*(condition.holds for condition in blocks.conditions))
        met = conjunction(self._unrestricted, blocks.hypothesis.holds)
        self._add("Theorem 6", statement, met, Claim(conclusion, holds, joined(blocks.summary()[1:])))
        return blocks

    def _lemmas(self) -> LemmaBounds | None:
        checked = self._truth.listed and self._covered is not False and self._ce.rule.has_properties
        lemmas = lemma_bounds(self._ce, reach=self._truth.reach) if checked else None
        for number in "7", "8", "9", "10", "11":
            rows = [row for row in lemmas.comparisons if row.lemma.startswith(number)] if lemmas else []
            holds = conjunction(*(row.holds for row in rows)) if rows else None
            reason = "See the table of bounds." if rows else "Not checked for this model."
            self._add(f"Lemma {number}", "the paper's model", True, Claim("its bounds hold", holds, reason))
        return lemmas

    def _limit_lemmas(self) -> None:
        """Lemma 12 for all positions together says that the samples freeze."""
        freezes, series = self._truth.freezes, self._series
        follows = self._freezing_claim("the next position freezes", freezes)
        self._add("Lemma 12", say("$inf rho_t > 0$, a prefix freezes"), series.bounded_below, follows)
        met = conjunction(self._unrestricted, series.spaced)
        settles = self._freezing_claim("density converges", freezes or None)
        self._add("Lemma 13", say("$sum beta_k < inf$, unrestricted"), met, settles)
