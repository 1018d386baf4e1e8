"""The exact laws up to a finite time, by carrying the law of the density forward step by step.

The last step is never expanded: P(tau <= T) needs only Q at time T, and the mean of Pi_T only the mean elite.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq, fmpz

from markov.ce.exact.stepping import MOST_WORK, Draws, Stepper, integer_type
from markov.ce.model.definition import Model
from markov.ce.model.elite import count_terms, expected_counts
from markov.ce.model.rings import concatenate, power, sum_by, summed
from markov.ce.model.schedules import rational_rate
from markov.ce.results import DensityLaw, HittingCdf, MeanDensity
from markov.problems.words import distinct_rows
from trees.common.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.limits import require_memory
from trees.common.numbers import as_integer
from trees.common.progress import progress
from trees.common.text import is_sympy, quote

if TYPE_CHECKING:
    from markov.ce.exact.formulas import Formulas

MOST_STEPS = 10_000
_ADVICE = "Use a shorter horizon, floats=True, discretize() or simulate()."
_BYTES_PER_DENSITY = 600


def hitting_cdf(ce: Model, horizon: object, floats: bool) -> HittingCdf:
    """P(tau <= t) for t = 0..horizon."""
    rates = _rates(ce, horizon)
    if formulas := _formulas(ce, rates, floats):
        return formulas.hitting_cdf()
    walk = _Walk(ce, rates, floats, missing=True)
    for rate in walk.rates:
        walk.advance(rate)
    for _ in walk.sample(moving=False):
        pass
    return HittingCdf(concatenate([*accumulate(walk.hits)]), concatenate([*accumulate(walk.deaths)]), walk.notes)


def density_law(ce: Model, time: object, floats: bool) -> DensityLaw:
    """The law of Pi_time."""
    rates = _rates(ce, time)
    if formulas := _formulas(ce, rates, floats, each_density=True):
        return formulas.density_law()
    walk = _Walk(ce, rates, floats, missing=False, last=0)
    for rate in walk.rates:
        walk.advance(rate)
    return DensityLaw.of(walk.stepper.rows, walk.densities, walk.masses, walk.dead(), len(walk.rates), walk.notes)


def mean_density(ce: Model, time: object, floats: bool) -> MeanDensity:
    """E Pi_time."""
    rates, linear = _rates(ce, time), ce.rule.plain and not ce.margin
    if formulas := _formulas(ce, rates, floats):
        return formulas.mean_density()
    walk = _Walk(ce, rates, floats, missing=False, last=0, spared=int(linear))
    for rate in walk.rates[: -1 if linear else None]:
        walk.advance(rate)
    mean = walk.next_mean(walk.rates[-1]) if linear and walk.rates else walk.mean(walk.densities, walk.masses)
    return MeanDensity(ce.alphabet, mean, walk.dead(), f"Mean of Pi_{len(walk.rates)}", walk.notes)


def _rates(ce: Model, horizon: object) -> list[Any]:
    steps = as_integer(horizon, "the horizon", 0)
    if steps > MOST_STEPS:
        raise TooLargeError(f"the horizon is {quote(steps)}, and the limit is {MOST_STEPS:,}. {_ADVICE}")
    return [ce.schedule.rate(t) for t in range(1, steps + 1)]


def _formulas(ce: Model, rates: list[Any], floats: bool, each_density: bool = False) -> Formulas | None:
    """The way to exact results under irrational rates, if they are wanted and within reach."""
    if floats or not (ce.exact and any(map(is_sympy, rates))):
        return None
    from markov.ce.exact.formulas import Formulas

    formulas = Formulas(ce, rates)
    return formulas if formulas.is_practical(each_density) else None


@dataclass(frozen=True)
class _Batch:
    """Densities, their draws, and their masses per unit of those draws."""

    densities: Indices
    draws: Draws
    shares: Any


class _Walk:
    """The law of the density, with the mass that has stopped at each step so far."""

    def __init__(
        self, ce: Model, rates: list[Any], floats: bool, missing: bool, last: int = 1, spared: int = 0
    ) -> None:
        """`last` more samples follow the last update, and the `spared` last updates are not expanded."""
        self.rates = list(map(rational_rate, rates))
        irrational = any(map(is_sympy, rates))
        exact = ce.exact and ce.schedule.exact and not (floats or irrational)
        self.stepper = Stepper(
            ce, exact, missing, 2 * count_terms(len(ce.space.levels), ce.samples, ce.elite) if spared else 0
        )
        reason = ", since a rate is irrational and the formulas are impractical" * (
            irrational and ce.exact and not floats
        )
        self.notes = ["Exact." if exact else f"Floats, accurate in every entry{reason}."]
        self.densities, self.masses = self.stepper.start, self.stepper.convert([Fraction(1)])
        self.hits: list[Any] = []
        self.deaths: list[Any] = []
        self._expansions, self._last = len(rates) - spared, last + spared
        self._counts, self._spent = [1], 0.0

    def dead(self) -> Any:
        """The mass that has met a dead end."""
        return sum(self.deaths, self.stepper.convert([Fraction(0)]))

    def sample(self, moving: bool) -> Iterator[_Batch]:
        """Draw from every density, and record the mass that stops."""
        stepper = self.stepper
        hits, deaths = ([stepper.convert([Fraction(0)])] for _ in range(2))
        if len(self.densities):
            self._afford(self.densities, _bits(self.masses), len(self.hits))
            self._spent += stepper.work(self.densities, moving, _bits(self.masses))
            with progress(f"Step {len(self.hits)}", len(self.densities)) as advance:
                for part in stepper.batches(self.densities, moving):
                    draws = stepper.draws(self.densities[part])
                    batch = _Batch(self.densities[part], draws, self.masses[part] * draws.unit)
                    for stopped, chances in zip((hits, deaths), stepper.ends(draws), strict=True):
                        stopped.append(summed(batch.shares * chances))
                    yield batch
                    advance(len(batch.densities))
        self.hits.append(summed(concatenate(hits)))
        self.deaths.append(summed(concatenate(deaths)))

    def advance(self, rate: Fraction) -> None:
        """Replace the law by that of the next density."""
        parts = [(self.densities[:0], self.masses[:0])]
        for batch in self.sample(moving=True):
            sources, targets, chances = self.stepper.moves(batch.densities, batch.draws, rate)
            shares, unit = _over_one_denominator(batch.shares)
            targets, masses = _merged([(targets, shares[sources] * chances)])
            parts.append((targets, masses * unit))
            if sum(len(targets) for targets, _ in parts) > 2 * len(parts[0][0]):
                parts = [_merged(parts)]
                if len(parts[0][0]):  # The densities found so far may already be too many for the next step.
                    self._afford(parts[0][0], _bits(parts[0][1]), len(self.hits) + 1)
        self.densities, self.masses = _merged(parts)
        self._counts.append(len(self.densities))

    def mean(self, densities: Indices, masses: Any) -> Any:
        """The sum of the densities, each times its mass."""
        return summed(self.stepper.entries(densities) * masses.reshape((-1, 1, 1)))[0]

    def next_mean(self, rate: Fraction) -> Any:
        """The mean of the next density, where the update is linear in the elite's counts."""
        ce, stepper = self.stepper.ce, self.stepper
        kept, counts = [], []
        for batch in self.sample(moving=False):
            law = batch.draws.law
            kept.append(self.mean(batch.densities, batch.shares * power(summed(law)[0], ce.samples))[np.newaxis])
            counts.append(summed((expected_counts(ce.space, ce.samples, ce.elite, law) * batch.shares).T))
        rows, size = len(ce.start), len(ce.alphabet)
        places = np.arange(ce.length) % rows * size + np.array(ce.space.words)
        amounts = summed(concatenate(counts))[0][np.repeat(np.arange(len(places)), ce.length)]
        laid: Any = sum_by(amounts, places.ravel(), rows * size)
        keep, add = (stepper.convert([factor]) for factor in (1 - rate, rate * rows / (ce.elite * ce.length)))
        return summed(concatenate(kept))[0] * keep + laid.reshape((rows, size)) * add

    def _afford(self, densities: Indices, bits: int, time: int) -> None:
        """Refuse if the steps from `time` on need too much, supposing that none has fewer than these `densities`."""
        stepper, ahead, growth = self.stepper, self._expansions - time, self._growth()
        factor = math.exp(min(ahead * math.log(growth), 100))
        later = bits + ahead * stepper.bits(densities) // 2  # Exact masses lengthen in every step.
        to_do = self._last * factor * stepper.work(densities, False, later)
        if ahead:
            to_do += stepper.work(densities, True, later) * (ahead if growth == 1 else factor / growth)
        if self._spent + to_do > MOST_WORK:
            raise TooLargeError(f"a horizon of {len(self.rates):,} is too much work for this model. {_ADVICE}")
        size = 3 * int(len(densities) * factor) * (_BYTES_PER_DENSITY + 24 * densities.shape[1] + later // 4)
        require_memory(size, f"a horizon of {len(self.rates):,}", _ADVICE)

    def _growth(self) -> float:
        """The factor by which the number of densities will grow in each step, as far as that can be told."""
        ce = self.stepper.ce
        if 1 in self.rates:
            return 1
        # At a constant rate, different sequences of unanimous elites never lead to the same density.
        distinct = ce.schedule.constant is not None and not ce.margin
        least = len(ce.solutions) - len(ce.optima) * self.stepper.missing if distinct else 1
        first, second, third = [0, 0, *self._counts][-3:]
        settled = len(self._counts) > 3 and third / second >= max(1.9, 0.97 * second / first)
        return third / second if settled else least


def _bits(masses: Any) -> int:
    return max((mass.height_bits() for mass in masses[-50:]), default=0) if isinstance(masses, np.ndarray) else 0


def _merged(parts: list[tuple[Indices, Any]]) -> tuple[Indices, Any]:
    densities, groups = distinct_rows(np.concatenate([densities for densities, _ in parts]))
    return densities, sum_by(concatenate([masses for _, masses in parts]), groups, len(densities))


def _over_one_denominator(values: Any) -> tuple[Any, Any]:
    """Whole numbers and their unit, which saves a gcd in every sum; unless that would make them much longer."""
    if not isinstance(values, np.ndarray):
        return values, 1.0
    common, longest = fmpz(1), max(value.q.bit_length() for value in values)
    for value in values:
        common = common.lcm(value.q)
        if common.bit_length() > 2 * longest:
            return values, fmpq(1)
    integer = integer_type(common.bit_length() // 2)
    return objects([integer(value.p * (common // value.q)) for value in values]), fmpq(1, common)
