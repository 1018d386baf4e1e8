"""Theorem 2: on LeadingOnes, P(tau < L) tends to 1 as L grows.

It takes a constant rate, a uniform start, N = L^(2 + epsilon) and N_b = floor(beta N), for a beta below

    kappa(rho) = (1/3e) prod_(m >= 1) (1 - (1 - rho)^m).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from flint import acb, arb, fmpz

from markov.ce.certified import Interval
from markov.ce.certified.interval import rounded_up
from markov.ce.estimates import Estimate
from markov.ce.exact.horizon import hitting_cdf
from markov.ce.model.definition import Model
from markov.ce.model.rules import Elite
from markov.ce.model.schedules import Smoothing, as_schedule
from markov.ce.results import roughly
from markov.ce.simulation.hitting import simulate
from markov.ce.simulation.plan import Plan
from markov.ce.theorems.failure import FAILURE, failure_bound, formula_bound, papers_bound
from markov.ce.theorems.recursion import MOST_ELITE, MOST_LENGTH
from markov.domains.balls import exp_ends, log_rest, probability_ball
from markov.problems import LeadingOnes
from markov.problems.words import as_length
from trees.common.balls import precision
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.progress import track
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

LENGTHS = (3, 4, 6, 8, 10, 15, 20, 30)
LONG_LENGTHS = (50, 100, 200, 500, 1000)
"""The default table also has these, and never simulates them."""
RUNS = 1_000
MOST_EPSILON = 10
MOST_EXACT_PATHS = 5_000
MOST_EXACT_SAMPLES = 100
"""P(tau < L) is exact up to so many sequences of elites and so large an N, and simulated beyond."""
SETTLED = Fraction(1, 10**9)
"""A proven bound on P(tau >= L) below this leaves a simulation nothing to show."""


def kappa(rho: Smoothing) -> Interval:
    """A proven interval around kappa(rho).

    Args:
        rho: A constant rate in (0, 1].

    >>> round(float(kappa("1/2")), 8)
    0.03541307
    """
    rate = _constant(rho)
    with precision(192):
        log_kappa = -1 - arb(3).log()
        if rate != 1:
            # With 1 - rho = exp(-s), the product is exp(s/24) times Dedekind's eta at i s/(2 pi).
            s = -log_rest(probability_ball(rate))
            log_kappa += s / 24 + _log_eta(s / (2 * arb.pi()))
        notes = ["Proven, in ball arithmetic."]
        return Interval(*exp_ends(log_kappa), say("$kappa({})$", rate), notes)


def _log_eta(y: arb) -> arb:
    """log eta(iy). Near 0 the series is slow, and eta(iy) = eta(i/y)/sqrt(y) serves."""
    return _log_eta(1 / y) - y.log() / 2 if y < 1 else acb(0, y).modular_eta().real.log()


def _constant(rho: Smoothing) -> Value:
    if (rate := as_schedule(rho).constant) is None:
        raise InputError(f"Theorem 2 needs a constant smoothing rate, not {quote(rho)}")
    return rate


class Success(NamedTuple):
    """One length. The `probability` P(tau < L) is exact, an `Estimate` or an `Interval`.

    `failure` is a proven interval around P(tau >= L). `papers_bound` is the upper bound on it from (V.20), and
    `formula_bound` ours without the recursion. All are None if N_b is 0, and the paper's also if its hypothesis fails.
    """

    length: int
    samples: int
    elite: int
    probability: Value | Estimate | Interval | None = None
    failure: Interval | None = None
    papers_bound: Fraction | None = None
    formula_bound: Fraction | None = None


@dataclass(frozen=True, repr=False)
class RuntimeTable(Result):
    """P(tau < L) for several L. The theorem is about the limit, which no table can prove or refute.

    Attributes:
        rho: The rate.
        epsilon: N is L^(2 + epsilon), rounded up.
        beta: N_b is beta N, rounded down.
        kappa: kappa(rho).
        hypothesis: Whether rho < 1 and beta < kappa(rho).
        rows: For each L, its `length`, `samples`, `elite`, `probability`, `failure`, `papers_bound` and
            `formula_bound`.
        runs: How many runs a simulated row has.
        seed: Their seed.

    >>> check_theorem2("1/2", [3]).beta
    Fraction(7, 200)
    """

    rho: Value
    epsilon: Fraction
    beta: Fraction
    kappa: Interval
    hypothesis: Claim
    rows: tuple[Success, ...]
    runs: int
    seed: int

    def summary(self) -> Sequence[str]:
        empty = [row.length for row in self.rows if not row.elite]
        if not empty:
            return self.hypothesis.summary()
        undefined = say(
            "$N_b = floor(beta N)$ is 0 for $L = {}$, so the algorithm is not defined there. It takes "
            "$N >= 1/beta = {}$.",
            listing(empty, 12),
            roughly(1 / self.beta, 3),
        )
        return [*self.hypothesis.summary(), undefined]

    def tables(self) -> Sequence[Table]:
        rows = [(*row[:3], *_cells(row.probability)) for row in self.rows]
        columns = (say("$L$"), say("$N$"), say("$N_b$"), say("$P(tau < L)$"), "lower", "upper", "method")
        simulated = [row.probability for row in self.rows if isinstance(row.probability, Estimate)]
        notes = [
            say("$N$ is $L^{:g}$ rounded up.", float(2 + self.epsilon)),
            *(simulated[0].notes if simulated else ()),
        ]
        return [Table(say("Theorem 2 at $rho = {}$", self.rho), columns, rows, notes), self._bounds()]

    def _bounds(self) -> Table:
        rows = [
            (*row[:3], *map(rounded_up, (row.failure.upper, row.formula_bound, row.papers_bound)))
            for row in self.rows
            if row.failure
        ]
        columns = (say("$L$"), say("$N$"), say("$N_b$"), "proven bound", "the formula alone", "the paper's (V.20)")
        note = say(
            "All are rounded up, and a bound of 1 says nothing. Our formula holds at every $L$. Up to $L = {}$ and "
            "$N_b = {:,}$ a recursion sharpens it.",
            MOST_LENGTH,
            MOST_ELITE,
        )
        return Table(say("Upper bounds on {}", FAILURE), columns, rows, [note])

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable({**vars(self), "rows": [row._asdict() for row in self.rows]}))


def _cells(probability: Value | Estimate | Interval | None) -> tuple[Value | Decimal | str | None, ...]:
    if isinstance(probability, Interval):
        return None, *probability.cells()[:2], "proven"
    if isinstance(probability, Estimate):
        return *probability.rounded(), "simulated"
    return probability, None, None, "N_b is 0" if probability is None else "exact"


def check_theorem2(
    rho: Smoothing,
    lengths: Iterable[int] | None = None,
    epsilon: Number = Fraction(1, 2),
    beta: Number | None = None,
    runs: int | None = RUNS,
    seed: int = 0,
) -> RuntimeTable:
    """P(tau < L) on LeadingOnes at the theorem's own N and N_b, with a proven bound on P(tau >= L) and the paper's.

    The probability is exact where that is cheap, proven where the bound is below 1e-9, and else simulated.

    Args:
        rho: A constant rate in (0, 1].
        lengths: The lengths L; by default 3 to 1,000, of which none above 30 is simulated.
        epsilon: N is L^(2 + epsilon), rounded up.
        beta: N_b is beta N, rounded down. By default it is kappa(rho), cut to two digits.
        runs: How many runs a simulated row has. With None every such row has its proven interval instead.
        seed: The seed of their random numbers.

    >>> [row.elite for row in check_theorem2("1/2", [3, 4, 30], runs=20).rows]
    [0, 1, 172]
    >>> check_theorem2("1/2", [200]).rows[0].failure.upper < 1e-50
    True
    """
    rate, bound = _constant(rho), kappa(rho)
    excess = read_parameter(epsilon, "epsilon", above=0, most=MOST_EPSILON).value
    share = _two_digits(bound.lower) if beta is None else read_parameter(beta, "beta", above=0, most=1).value
    if lengths is not None and not isinstance(lengths, Iterable):
        raise InputError(f"the lengths must be a list, not {quote(lengths)}")
    runs = 0 if runs is None else as_integer(runs, "the number of runs", 1)
    seed, rows = as_integer(seed, "the seed", 0), []
    reason = say("$beta = {}$, and $kappa$ is {}.", roughly(share), bound.coarse())
    hypothesis = Claim(
        say("Theorem 2's hypothesis, $rho < 1$ and $beta < kappa(rho)$"), rate != 1 and below(share, bound), reason
    )
    for length in track(LENGTHS + LONG_LENGTHS if lengths is None else list(map(as_length, lengths)), "Theorem 2"):
        samples = _power_rounded_up(length, 2 + excess)
        elite = math.floor(share * samples)
        if not elite:
            rows.append(Success(length, samples, elite))
            continue
        failure = failure_bound(length, samples, elite, rate)
        allowed = 0 if lengths is None and length in LONG_LENGTHS else runs
        chance = success(Model(LeadingOnes(length), samples, Elite(elite), rate), failure, allowed, seed)
        papers = papers_bound(length, samples, share, bound) if hypothesis.holds else None
        formula = formula_bound(length, samples, elite, rate)
        rows.append(Success(length, samples, elite, chance, failure, papers, formula))
    return RuntimeTable(rate, excess, share, bound, hypothesis, tuple(rows), runs, seed)


def below(value: Fraction, bound: Interval) -> bool | None:
    """Whether `value` is less than the number in `bound`."""
    return None if value in bound else value < bound.lower


def success(ce: Model, failure: Interval, runs: int, seed: int = 0) -> Value | Estimate | Interval:
    """P(tau < L) of a binary model: exact if that is cheap, and else an `Estimate` if it can add to the proof."""
    last = ce.length - 1
    if ce.samples <= MOST_EXACT_SAMPLES and ce.length * last * math.log(ce.elite + 1) <= math.log(MOST_EXACT_PATHS):
        return hitting_cdf(ce, last, floats=False)[last]
    if not runs or failure.upper < SETTLED:
        return failure.complement(say("$P(tau < L)$"))
    return simulate(ce, Plan(last, runs, seed, confidence=0.95), paths=0).hitting_cdf[last]


def _two_digits(value: Fraction) -> Fraction:
    if not value:
        raise TooLargeError("kappa(rho) is too small to write down: give beta, or a larger rho")
    unit = Fraction(10) ** (math.floor(math.log10(value.numerator) - math.log10(value.denominator)) - 1)
    return (math.ceil(value / unit) - 1) * unit


def _power_rounded_up(base: int, exponent: Fraction) -> int:
    if exponent.denominator <= base.bit_length():  # Only then can the power be a whole number.
        return int((fmpz(base) ** exponent.numerator - 1).root(exponent.denominator)) + 1
    with precision(1024):
        return int((arb(base) ** probability_ball(exponent)).upper().ceil().fmpq())
