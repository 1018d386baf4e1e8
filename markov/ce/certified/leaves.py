"""The bounds of `products` in floats, for many densities at once. A batch of densities has one column for each.

Every value is formed from positive numbers by sums, products and quotients, so each rounding changes it by a factor
within 1 +- 2^-53, and `roundings` counts them. The two places that form 1 - x first move x to the safe side.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from markov.ce.certified.products import Event, Gates
from markov.ce.model.definition import Model
from markov.combinatorics import power
from markov.domains.balls import log_rest, probability_ball
from trees.common.containers.arrays import Floats, Indices

MOST_FACTORS = 32
_SAFETY = 2.0**-20
"""Far more than the relative error of x, which would take 2^33 roundings to reach it."""


class Leaves:
    """Q, and the bounds on what happens from a density on."""

    def __init__(self, ce: Model, gates: Gates) -> None:
        self._samples, self._symbols, self._gates = ce.samples, len(ce.alphabet), gates
        shape = len(gates.all), len(ce.start) * self._symbols
        self._inside, self._outside = np.zeros(shape), np.zeros(shape)
        for place, gate in enumerate(gates.all):
            for matrix, side in (self._inside, gate.inside), (self._outside, gate.outside):
                matrix[place, [gate.row * self._symbols + a for a, _ in side]] = [float(weight) for _, weight in side]
        self._floor = np.array([[float(gate.floor)] for gate in gates.all])
        self._ceiling = np.array([[float(gate.ceiling)] for gate in gates.all])
        self._paths, self._optimal = _Table(gates.paths), _Table(gates.optimal)
        self._missing = _Table(gates.missing)
        rho = probability_ball(ce.schedule.constant)
        self.rho, self.decay = float(rho), float(1 - rho)
        factors = math.ceil(2 / max(self.rho, 2 / MOST_FACTORS))
        logarithms = [t * log_rest(rho) for t in range(factors + 1)]
        self._powers = [(float(each.exp()), float(-each.expm1())) for each in logarithms]

    def sampling(self, densities: Floats) -> Floats:
        """Q(s), a row for each solution."""
        inside, outside = self._sides(self._paths, densities)
        return self._paths.products(inside / (inside + outside))

    def staying(self, densities: Floats) -> Floats:
        """A lower bound on the probability that every draw is s, a row for each solution."""
        return self._lasting(self._paths, densities)

    def missing(self, densities: Floats) -> Floats:
        """Two rows: a lower and an upper bound on P(tau = inf)."""
        inside, outside = self._sides(self._optimal, densities)
        whole, ceiling, upper = inside + outside, self._ceiling[self._optimal.gates], np.ones(densities.shape[1])
        for kept, gone in self._powers:
            found = self._optimal.products(inside / (whole + gone / kept * ceiling)).sum(0)
            upper *= 1 - found * (1 - _SAFETY)
        return np.stack([self._lasting(self._missing, densities).sum(0), power(upper, self._samples)])

    def _sides(self, table: _Table, densities: Floats) -> tuple[Floats, Floats]:
        return self._inside[table.gates] @ densities, self._outside[table.gates] @ densities

    def _lasting(self, table: _Table, densities: Floats) -> Floats:
        inside, outside = self._sides(table, densities)
        floor, passing = self._floor[table.gates], np.ones_like(inside)
        for kept, gone in self._powers[:-1]:
            grown = inside + gone / kept * floor
            passing *= grown / (grown + outside)
        kept, gone = self._powers[-1]
        # The later odds against passing sum to at most x, and their product is at least exp(-x) >= (1 - x/8)^8.
        eighth = outside * (kept * (1 + _SAFETY) / (8 * self.rho)) / np.minimum(kept * inside + gone * floor, floor)
        passing *= power(np.maximum(1 - eighth, 0), 8)
        return np.asarray(power(table.products(passing), self._samples))

    def work(self, missing: bool) -> tuple[float, float]:
        """The nanoseconds that the bounds take: for a batch, and for each density in it."""
        tables = (self._missing, self._optimal) if missing else (self._paths,)
        factors, cells = len(self._powers), self._inside.shape[1]
        each = sum(len(table.gates) * (4 * factors + 16 + cells / 4) + 2 * table.places.size for table in tables)
        each += factors * (self._optimal.places.size + 4) if missing else 3 * len(self._paths.places)
        return 30_000 * factors + 150_000, each

    def roundings(self, density: int) -> tuple[int, int]:
        """The most roundings in one Q(s) and in one bound, given those in an entry of a density."""
        gate = 2 * (density + self._symbols + 12)
        longest = max(table.places.shape[1] for table in (self._paths, self._missing))
        bound = self._samples * ((longest + 1) * (len(self._powers) + 8) * gate + 1) + len(self._gates.missing)
        return longest * gate, bound


class _Table:
    """Events as a rectangle of positions among the `gates` that they use, filled up with a gate that always passes."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.gates = sorted({place for event in events for place in event})
        positions = {place: position for position, place in enumerate(self.gates)}
        self.places: Indices = np.full((len(events), max([1, *map(len, events)])), len(self.gates))
        for row, event in zip(self.places, events, strict=True):
            row[: len(event)] = [positions[place] for place in event]

    def products(self, passing: Floats) -> Floats:
        """The product over each event's gates."""
        padded = np.concatenate([passing, np.ones((1, passing.shape[1]))])
        result = padded[self.places[:, 0]]
        for column in self.places.T[1:]:
            result *= padded[column]
        return result
