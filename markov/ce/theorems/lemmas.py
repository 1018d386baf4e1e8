"""The bounds of Lemmas 7 to 11, each beside the value that it bounds.

P_t = (1 - rho_1) ... (1 - rho_t). With eta and lambda the largest and the least positive weight C(y, a),

    h(x) = eta x/(lambda + (eta - lambda) x),    l(x) = 1 - h(1 - x),

and Q' is the probability of a symbol when all feasible ones have the same weight. Lemmas 7 to 9 are checked in
fractions, on the densities of a few runs: those in which every draw is one solution, which attain the extremes of
(V.3), and one that takes those solutions in turn. Lemma 10 is checked by proven intervals, and Lemma 11 in
`prefixes`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, chain
from typing import Any

from flint import arb

from markov.ce.certified import Interval, reach_probability
from markov.ce.certified.products import Gates, Products, geometric_sum
from markov.ce.exact.horizon import hitting_cdf
from markov.ce.model.definition import Model, most_outcomes
from markov.ce.model.schedules import rational_rate
from markov.ce.model.step import Density
from markov.ce.results import REACH
from markov.ce.theorems.comparisons import Comparison, telling
from markov.ce.theorems.prefixes import MISPRINT, shared_prefixes
from markov.domains.balls import exp_ends, probability_ball
from markov.problems.words import Word
from trees.common.balls import precision
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

HORIZON = 4
MOST_HORIZON = 200
MOST_SOLUTIONS = 8
"""How many solutions the runs are taken from."""
MOST_DENSITIES = 2_000
"""How many densities the exact P(tau <= t) may pass through when the rate is not constant."""
BITS = 128


@dataclass(frozen=True, repr=False)
class LemmaBounds(Result):
    """The lemmas for one model.

    Attributes:
        comparisons: One for each bound: one that fails if any does, and else a telling one.
        misprint: A case in which the inequality (V.35) of Lemma 11d fails for w < Q', if there is one.

    >>> from markov.ce import CrossEntropy, OneMax
    >>> row = lemma_bounds(CrossEntropy(OneMax(1), 2, 1, "1/2")).comparisons[0]
    >>> row.lemma, row.value, row.holds
    ('7b', Fraction(15, 16), True)
    """

    comparisons: tuple[Comparison, ...]
    misprint: Comparison | None = None

    def tables(self) -> Sequence[Table]:
        rows = [(*row[:5], "undecided" if row.holds is None else row.holds) for row in self.comparisons]
        columns = ("lemma", "quantity", "lower bound", "true value", "upper bound", "holds")
        note = say(
            "Exact or proven, but an irrational rate is rounded to 60 digits, and $P(tau <= t)$ is then a float."
        )
        notes = [note]
        if self.misprint is not None:
            notes.append(
                say(
                    "The inequality (V.35) of Lemma 11d is checked for $w >= Q'$, as the paper uses it. For a smaller "
                    "$w$ it is false under constraints: {} is {}, below the printed bound {}.",
                    self.misprint.quantity,
                    self.misprint.value,
                    self.misprint.lower,
                )
            )
        return [Table("The bounds of Lemmas 7 to 11", columns, rows, notes)]

    def to_dict(self) -> dict[str, Any]:
        rows = [{**row._asdict(), "holds": row.holds} for row in self.comparisons]
        return dict(jsonable({"comparisons": rows, "misprint": self.misprint and self.misprint._asdict()}))


def lemma_bounds(ce: Model, horizon: int = HORIZON, reach: Interval | None = None) -> LemmaBounds:
    """Lemmas 7 to 9 and 11 up to time `horizon`, and Lemma 10: in full for a constant rate, else up to a finite time.

    Args:
        ce: A `CrossEntropy` without a margin or shared pheromone.
        horizon: The last time that is checked, if the schedule has so many rates.
        reach: P(tau < inf), if that is at hand.

    >>> from markov.ce import CrossEntropy, OneMax
    >>> all(row.holds for row in lemma_bounds(CrossEntropy(OneMax(2), 2, 1, "1/(t+1)")).comparisons)
    True
    """
    _require_paper_model(ce)
    horizon = as_integer(horizon, "the horizon", 1)
    if horizon > MOST_HORIZON:
        raise TooLargeError(f"the lemmas are checked up to a horizon of {MOST_HORIZON}, not {horizon:,}")
    runs = _Runs(ce, ce.schedule.within(horizon))
    with precision(BITS):
        groups = [[runs.identity()], runs.extremes(), runs.envelopes(), runs.symbols(), runs.interior()]
        if _is_constant(ce):
            found = reach_probability(ce) if reach is None else reach
            groups += [[Comparison("10a", REACH, reach_bound(ce), found, None)], runs.staying_for_ever()]
        else:
            groups += [[runs.reaching_early()], runs.staying_a_while()]
        rows = {row.lemma: row for row in telling(chain(*groups, runs.prefixes()))}
    misprint = rows.pop(MISPRINT, None)
    return LemmaBounds(tuple(rows.values()), None if misprint is None or misprint.holds else misprint)


def reach_bound(ce: Model) -> Interval:
    """Lemma 10a's lower bound on P(tau < inf) for a constant rate: 1 - prod_t (1 - delta P_t^L)^N.

    Args:
        ce: A `CrossEntropy` without a margin or shared pheromone.

    >>> from markov.ce import CrossEntropy
    >>> round(float(reach_bound(CrossEntropy({"0": 1, "1": 0}, samples=2, elite=1, smoothing="1/2"))), 6)
    0.666406
    """
    _require_paper_model(ce)
    if not _is_constant(ce):
        raise InputError(f"the infinite product of Lemma 10a needs a constant rate below 1, not {ce.schedule}")
    with precision(BITS):
        delta, rho = probability_ball(_delta(ce)), probability_ball(ce.schedule.constant)
        total = geometric_sum(lambda x: -(-delta * x**ce.length).log1p(), delta / (1 - delta), rho)
        return Interval(*exp_ends(-ce.samples * total)).complement(say("Lemma 10a's bound on {}", REACH))


def _require_paper_model(ce: Model) -> None:
    if ce.margin or ce.shared:
        raise InputError(f"the lemmas do not cover {'a margin' if ce.margin else 'pheromone that positions share'}")


def _is_constant(ce: Model) -> bool:
    return ce.schedule.constant not in (None, 1)


def _delta(ce: Model) -> Fraction:
    """The largest p_0(s) c(s) of an optimum."""
    words = (ce.space.words[s] for s in ce.space.levels[0])
    return Fraction(max(math.prod(ce.start[i][a] * ce.space.weights[w[:i]][a] for i, a in enumerate(w)) for w in words))


class _Runs:
    def __init__(self, ce: Model, horizon: int) -> None:
        self._ce, self._horizon = ce, horizon
        self._rates = [rational_rate(ce.schedule.rate(t)) for t in range(1, horizon + 1)]
        self._products = list(accumulate(self._rates, lambda kept, rate: kept * (1 - rate), initial=Fraction(1)))
        weights = {weight for row in set(ce.space.weights.values()) for weight in row if weight}
        self._eta, self._lambda = max(weights), min(weights)
        # The best solution that is not optimal comes first, as Theorem 1b is about those.
        ranked = [s for level in (*ce.space.levels[1:], ce.space.levels[0]) for s in level]
        self._chosen = list(dict.fromkeys([*ranked[:: -(-len(ranked) // (MOST_SOLUTIONS - 1))], ranked[-1]]))
        words = [ce.space.words[s] for s in self._chosen]
        self._words = words
        self._runs = [self._run([word] * horizon) for word in words] + [self._run((words * horizon)[:horizon])]

    def _run(self, draws: Sequence[Word]) -> list[Density]:
        densities, symbols = [self._ce.start], range(len(self._ce.alphabet))
        for word, rate in zip(draws, self._rates, strict=True):
            frequencies = tuple(tuple(Fraction(a == drawn) for a in symbols) for drawn in word)
            densities.append(self._ce.update(densities[-1], frequencies, rate))
        return densities

    def _h(self, x: Fraction) -> Fraction:
        return self._eta * x / (self._lambda + (self._eta - self._lambda) * x)

    def _l(self, x: Fraction) -> Fraction:
        return self._lambda * x / (self._eta - (self._eta - self._lambda) * x)

    def _symbol(self, density: Density, prefix: Word, a: int, alike: bool = False) -> Fraction:
        """Q, or with `alike` Q', of the symbol a after `prefix`."""
        weights = self._ce.space.weights[prefix]
        shares = [p * (bool(c) if alike else c) for p, c in zip(density[len(prefix)], weights, strict=True)]
        return shares[a] and shares[a] / sum(shares)

    def _choices(self) -> Iterator[tuple[int, Density, Word, int]]:
        """Times, densities, prefixes and symbols, from the run that mixes solutions back to the first."""
        for run in reversed(self._runs):
            for t in range(self._horizon, -1, -1):
                yield from ((t, run[t], word[:i], a) for word in self._words for i, a in enumerate(word))

    def identity(self) -> Comparison:
        """Lemma 7b."""
        total = sum(rate * math.prod(1 - r for r in self._rates[m + 1 :]) for m, rate in enumerate(self._rates))
        bound = 1 - self._products[-1]
        return Comparison("7b", say("weight of all updates in $Pi_{}$", self._horizon), bound, total, bound)

    def extremes(self) -> Iterator[Comparison]:
        """Lemma 7c, (V.3)."""
        for t, density, prefix, a in self._choices():
            start, kept, i = self._ce.start[len(prefix)][a], self._products[t], len(prefix)
            name = say("$Pi_{}({}; {})$", t, quote(self._ce.alphabet[a]), i + 1)
            yield Comparison("7c", name, start * kept, density[i][a], 1 - (1 - start) * kept)

    def envelopes(self) -> Iterator[Comparison]:
        """Lemma 8a, and by the form of the upper bound 8c, at the points where Lemma 9 uses them."""
        for x in dict.fromkeys(self._symbol(*choice[1:], alike=True) for choice in self._choices()):
            yield Comparison(
                "8", say("$x$, between $l(x)$ and $h(x)$"), self._l(x), x, min(self._h(x), 1 - self._l(1 - x))
            )

    def symbols(self) -> Iterator[Comparison]:
        """Lemma 9a."""
        for t, density, prefix, a in self._choices():
            x, name = self._symbol(density, prefix, a, alike=True), quote(self._ce.problem.name(prefix))
            quantity = say("$Q$ of {} after {} at $t = {}$", quote(self._ce.alphabet[a]), name, t)
            yield Comparison("9a", quantity, self._l(x), self._symbol(density, prefix, a), self._h(x))

    def interior(self) -> Iterator[Comparison]:
        """Lemma 9b, which a rate of 1 breaks."""
        if 1 in self._rates:
            return
        for t, density, prefix, a in self._choices():
            free, name = sum(map(bool, self._ce.space.weights[prefix])) > 1, quote(self._ce.problem.name(prefix))
            for alike, letter in (False, say("$Q$")), (True, say("$Q'$")):
                quantity = say("{} of {} after {} at $t = {}$", letter, quote(self._ce.alphabet[a]), name, t)
                value = self._symbol(density, prefix, a, alike)
                yield Comparison("9b", quantity, Fraction(0 if free else 1), value, Fraction(1), strict=free)

    def prefixes(self) -> Iterator[Comparison]:
        """Lemma 11, likewise."""
        if 1 not in self._rates:
            yield from shared_prefixes(self._ce, self._words, self._rates)

    def reaching_early(self) -> Comparison:
        """Lemma 10a with its product cut at a time T, where its proof bounds P(tau <= T)."""
        ce, delta = self._ce, _delta(self._ce)
        outcomes = most_outcomes(ce) * max(1, ce.samples // 10)
        time = min(self._horizon, int(math.log(MOST_DENSITIES) / math.log(max(outcomes, 2))))
        total = sum((probability_ball(-delta * kept**ce.length).log1p() for kept in self._products[: time + 1]), arb(0))
        bound = Interval(*exp_ends(ce.samples * total)).complement()
        rational = all(isinstance(ce.schedule.rate(t + 1), Fraction) for t in range(time))
        return Comparison(
            "10a", say("$P(tau <= {})$", time), bound, hitting_cdf(ce, time, floats=not rational)[time], None
        )

    def _log_drawing(self, density: Density, word: Word) -> arb:
        chance = math.prod(self._symbol(density, word[:i], a) for i, a in enumerate(word))
        return self._ce.samples * probability_ball(chance).log()

    def _staying(self, s: int, until: str, log_product: arb, log_true: arb) -> Comparison:
        ce = self._ce
        bound = self._log_drawing(ce.start, ce.space.words[s]) + ce.length * ce.samples * log_product
        quantity = say("P(every draw{} is {})", until, quote(ce.solutions[s]))
        return Comparison("10b", quantity, Interval(*exp_ends(bound)), Interval(*exp_ends(log_true)), None)

    def staying_for_ever(self) -> Iterator[Comparison]:
        """Lemma 10b. Each factor 1 - h(P_t) is 1/(1 + (eta/lambda) P_t/(1 - P_t))."""
        gates, rho = Gates(self._ce), probability_ball(self._ce.schedule.constant)
        odds, products = probability_ball(self._eta / self._lambda) * (1 - rho), Products(self._ce, gates)
        total = geometric_sum(lambda x: (odds * x / (1 - x + rho * x)).log1p(), odds / rho, rho)
        return (self._staying(s, "", -total, products.log_lasting(gates.paths[s])) for s in self._chosen)

    def staying_a_while(self) -> Iterator[Comparison]:
        """Lemma 10b with its product cut at the horizon."""
        total = sum((probability_ball(1 - self._h(kept)).log() for kept in self._products[1:]), arb(0))
        for s, word, run in zip(self._chosen, self._words, self._runs, strict=False):
            log_true = sum((self._log_drawing(density, word) for density in run), arb(0))
            yield self._staying(s, say(" up to $t = {}$", self._horizon), total, log_true)
