"""The exact laws up to a finite time, by carrying the law of the density forward step by step.

The last step is never expanded: P(tau <= T) needs only Q at time T, and the mean of Pi_T only the mean elite.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq, fmpz

from markov.ce.exact.chains import finite_chain, loci_of
from markov.ce.exact.stepping import DrawLaws, Stepper, integer_type
from markov.ce.exact.symmetry import Blocks
from markov.ce.model.definition import Model, result_domain
from markov.ce.model.rings import OBJECTS
from markov.ce.model.schedules import rational_rate
from markov.ce.model.step import count_terms, expected_counts
from markov.ce.results import ALL_OPTIMAL, IN_FLOATS, DensityLaw, HittingCdf, MeanDensity
from markov.combinatorics import power
from markov.domains import Array, Elements, concatenate
from markov.elimination.effort import Budget
from markov.problems.problem import SIMULATE
from markov.problems.words import distinct_rows
from trees.common.containers.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_sympy
from trees.numbers.scalars import as_integer

if TYPE_CHECKING:
    from markov.ce.exact.formulas import Formulas

MOST_STEPS = 10_000
_ADVICE = say(
    "Use a shorter {}, {}, {} or {}.", Remedy("horizon", "horizon"), IN_FLOATS, Remedy("discretize()", "grid"), SIMULATE
)
_NO_FORMULAS = "Floats, accurate in every entry, since a rate is irrational and the formulas are impractical."
_BYTES_PER_DENSITY = 600


def hitting_cdf(ce: Model, horizon: int, floats: bool) -> HittingCdf:
    """P(tau <= t) for t = 0..horizon."""
    rates = _rates(ce, horizon)
    if ce.problem.is_flat():
        domain = result_domain(ce, floats)
        return HittingCdf(domain.ones(len(rates) + 1), domain.zeros(len(rates) + 1), [ALL_OPTIMAL])
    if formulas := _formulas(ce, rates, floats):
        return formulas.hitting_cdf()
    loci = loci_of(ce)
    try:
        return _walked_cdf(_Walk(ce, rates, floats, missing=True, blocks=None if loci is None else loci.blocks))
    except TooLargeError:
        if ce.schedule.constant != 1 or loci is None or loci.levels_by_ones is None:
            raise
    tau = finite_chain(ce, floats).tau  # Its histograms need no list of the solutions.
    cdf = tau.cdf(len(rates))
    return HittingCdf(cdf.stored, cdf.stored.domain.zeros(len(cdf)), cdf.tables()[0].notes)


def _walked_cdf(walk: _Walk) -> HittingCdf:
    for rate in walk.rates:
        walk.advance(rate)
    for _ in walk.sample(moving=False):
        pass
    hits, deaths = (walk.domain.of(concatenate([*accumulate(stopped)])) for stopped in (walk.hits, walk.deaths))
    return HittingCdf(hits, deaths, walk.notes)


def density_law(ce: Model, time: int, floats: bool) -> DensityLaw:
    """The law of Pi_time."""
    rates = _rates(ce, time)
    if formulas := _formulas(ce, rates, floats, each_density=True):
        return formulas.density_law()
    walk = _Walk(ce, rates, floats, missing=False, last=0)
    for rate in walk.rates:
        walk.advance(rate)
    masses = walk.domain.of(walk.masses)
    return DensityLaw.of(walk.stepper.rows, walk.densities, masses, walk.dead(), len(walk.rates), walk.notes)


def mean_density(ce: Model, time: int, floats: bool) -> MeanDensity:
    """E Pi_time."""
    rates, linear = _rates(ce, time), ce.rule.plain and not ce.margin
    if formulas := _formulas(ce, rates, floats):
        return formulas.mean_density()
    loci = loci_of(ce)
    blocks = None if loci is None else loci.blocks.split(ce.start)
    walk = _Walk(ce, rates, floats, missing=False, last=0, spared=int(linear), blocks=blocks)
    for rate in walk.rates[: -1 if linear else None]:
        walk.advance(rate)
    mean = walk.next_mean(walk.rates[-1]) if linear and walk.rates else walk.mean(walk.densities, walk.masses)
    mean = walk.blocks.averaged(walk.domain.of(mean))
    return MeanDensity(ce.alphabet, mean, walk.dead(), say("Mean of $Pi_{}$", len(rates)), walk.notes)


def _rates(ce: Model, horizon: int) -> list[Value]:
    steps = as_integer(horizon, "the horizon", 0)
    if steps > MOST_STEPS:
        raise TooLargeError(say("the horizon is {}, and the limit is {:,}. {}", quote(steps), MOST_STEPS, _ADVICE))
    return [ce.schedule.rate(t) for t in range(1, steps + 1)]


def _formulas(ce: Model, rates: list[Value], floats: bool, each_density: bool = False) -> Formulas | None:
    """The way to exact results under irrational rates, if they are wanted and within reach."""
    if floats or not (ce.exact and any(map(is_sympy, rates))):
        return None
    from markov.ce.exact.formulas import Formulas  # It loads sympy.

    formulas = Formulas(ce, rates)
    return formulas if formulas.is_practical(each_density) else None


@dataclass(frozen=True)
class _Batch:
    """Densities, their draws, and their masses per unit of those draws."""

    densities: Indices
    draws: DrawLaws
    shares: Array


class _Walk:
    """The law of the density, with the mass that has stopped at each step so far."""

    def __init__(
        self,
        ce: Model,
        rates: list[Value],
        floats: bool,
        missing: bool,
        last: int = 1,
        spared: int = 0,
        blocks: Blocks | None = None,
    ) -> None:
        """`last` more samples follow the last update, and the `spared` last updates are not expanded.

        Densities that differ only in the order of their rows within the `blocks` count as one.
        """
        self.blocks = Blocks.of(range(len(ce.start))) if blocks is None else blocks
        self.rates = list(map(rational_rate, rates))
        irrational = any(map(is_sympy, rates))
        self.domain = result_domain(ce, floats or irrational)
        extra = 2 * count_terms(len(ce.space.levels), ce.samples, ce.elite) if spared else 0
        self.stepper = Stepper(ce, self.domain, missing, extra)
        self.notes = [_NO_FORMULAS if irrational and ce.exact and not floats else self.domain.trust]
        self.densities, self.masses = self.stepper.start, self.stepper.convert([1])
        self.hits: list[Array] = []
        self.deaths: list[Array] = []
        self._expansions, self._last = len(rates) - spared, last + spared
        self._counts, self._forgets = [1], 1 in self.rates
        self._budget = Budget(f"a horizon of {len(rates):,}", advice=_ADVICE)

    def dead(self) -> Array:
        """The mass that has met a dead end."""
        return self.domain.of(sum(self.deaths, self.stepper.convert([0])))

    def sample(self, moving: bool) -> Iterator[_Batch]:
        """Draw from every density, and record the mass that stops."""
        stepper = self.stepper
        hits, deaths = ([stepper.convert([0])] for _ in range(2))
        if len(self.densities):
            self._afford(self.densities, _bits(self.masses), len(self.hits))
            self._budget.spend(stepper.seconds(self.densities, moving, _bits(self.masses)))
            with progress(f"Step {len(self.hits)}", len(self.densities)) as advance:
                for part in stepper.batches(self.densities, moving):
                    draws = stepper.draws(self.densities[part])
                    batch = _Batch(self.densities[part], draws, self.masses[part] * draws.unit)
                    for stopped, chances in zip((hits, deaths), stepper.ends(draws), strict=True):
                        stopped.append(_summed(batch.shares * chances))
                    yield batch
                    advance(len(batch.densities))
        self.hits.append(_summed(concatenate(hits)))
        self.deaths.append(_summed(concatenate(deaths)))

    def advance(self, rate: Fraction) -> None:
        """Replace the law by that of the next density."""
        parts = [(self.densities[:0], self.masses[:0])]
        for batch in self.sample(moving=True):
            sources, targets, chances = self.stepper.moves(batch.densities, batch.draws, rate)
            shares, unit = _over_one_denominator(batch.shares)
            targets, masses = _merged([(self.blocks.canonical(targets), shares[sources] * chances)])
            parts.append((targets, masses * unit))
            if sum(len(targets) for targets, _ in parts) > 2 * len(parts[0][0]):
                parts = [_merged(parts)]
                if len(parts[0][0]):  # The densities found so far may already be too many for the next step.
                    self._afford(parts[0][0], _bits(parts[0][1]), len(self.hits) + 1)
        self.densities, self.masses = _merged(parts) if len(parts) > 1 else parts[0]
        self._counts.append(len(self.densities))

    def mean(self, densities: Indices, masses: Array) -> Array:
        """The sum of the densities, each times its mass."""
        return _summed(self.stepper.entries(densities) * masses.reshape((-1, 1, 1)))[0]

    def next_mean(self, rate: Fraction) -> Array:
        """The mean of the next density, where the update is linear in the elite's counts."""
        ce, stepper = self.stepper.ce, self.stepper
        kept, counts = [], []
        for batch in self.sample(moving=False):
            law = batch.draws.law
            kept.append(self.mean(batch.densities, batch.shares * power(law.sum(0), ce.samples))[np.newaxis])
            counts.append(_summed((expected_counts(ce.space, ce.samples, ce.elite, law) * batch.shares).T))
        rows, size = len(ce.start), len(ce.alphabet)
        places = np.arange(ce.length) % rows * size + np.array(ce.space.words)
        amounts = _summed(concatenate(counts))[0][np.repeat(np.arange(len(places)), ce.length)]
        laid = amounts.sum_by(places.ravel(), rows * size)
        keep, add = (stepper.convert([factor]) for factor in (1 - rate, rate * rows / (ce.elite * ce.length)))
        return _summed(concatenate(kept))[0] * keep + laid.reshape((rows, size)) * add

    def _afford(self, densities: Indices, bits: int, time: int) -> None:
        """Refuse if the steps from `time` on need too much, supposing that none has fewer than these `densities`."""
        stepper, ahead, growth = self.stepper, self._expansions - time, self._growth()
        factor = math.exp(min(ahead * math.log(growth), 100))
        later = bits + ahead * stepper.bits(densities) // 2  # Exact masses lengthen in every step.
        to_do = self._last * factor * stepper.seconds(densities, False, later)
        if ahead:
            to_do += stepper.seconds(densities, True, later) * (ahead if growth == 1 else factor / growth)
        self._budget.require(to_do)
        size = 3 * int(len(densities) * factor) * (_BYTES_PER_DENSITY + 24 * densities.shape[1] + later // 4)
        require_memory(size, self._budget.what, _ADVICE)

    def _growth(self) -> float:
        """The factor by which the number of densities will grow in each step, as far as that can be told."""
        if self._forgets:
            return 1
        first, second, third = [0, 0, *self._counts[-3:]][-3:]
        settled = len(self._counts) > 3 and third / second >= max(1.9, 0.97 * second / first)
        return third / second if settled else self._least_growth

    @cached_property
    def _least_growth(self) -> int:
        """At a constant rate and no margin, different sequences of unanimous elites never lead to the same density."""
        ce = self.stepper.ce
        if ce.schedule.constant is None or ce.margin:
            return 1
        levels = ce.space.levels[1:] if self.stepper.missing else ce.space.levels
        words = np.array([ce.space.words[s] for level in levels for s in level])
        return len(words) if self.blocks.trivial else len(distinct_rows(self.blocks.canonical(words))[0])


def _bits(masses: Array) -> int:
    return max((mass.height_bits() for mass in masses.raw[-50:]), default=0) if isinstance(masses, Elements) else 0


def _summed(values: Array) -> Array:
    """The sum along the first axis, which is kept. It goes in pairs, as a running sum of fractions would grow long."""
    while len(values) > 1 and values.domain is OBJECTS:
        half = len(values) // 2
        values = concatenate([values[:half] + values[half : 2 * half], values[2 * half :]])
    return values.sum(0)[np.newaxis]


def _merged(parts: list[tuple[Indices, Array]]) -> tuple[Indices, Array]:
    """The distinct densities of all parts, each with the sum of its masses."""
    densities, groups = distinct_rows(np.concatenate([densities for densities, _ in parts]))
    return densities, concatenate([masses for _, masses in parts]).sum_by(groups, len(densities))


def _over_one_denominator(values: Array) -> tuple[Array, fmpq | float]:
    """Whole numbers and their unit, which saves a gcd in every sum; unless that would make them much longer."""
    if not isinstance(values, Elements):
        return values, 1.0
    common, longest = fmpz(1), max(value.q.bit_length() for value in values.raw)
    for value in values.raw:
        common = common.lcm(value.q)
        if common.bit_length() > 2 * longest:
            return values, fmpq(1)
    integer = integer_type(common.bit_length() // 2)
    return OBJECTS.wrap(objects([integer(value.p * (common // value.q)) for value in values.raw])), fmpq(1, common)
