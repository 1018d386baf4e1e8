"""The generalised cross-entropy algorithm of Wu and Kolonko (2014).

The *density* Pi_t holds a law of symbols for each position, and Pi_0 is the start. Step t = 0, 1, ... draws a sample
X_t of N solutions from Q of Pi_t. The N_b cheapest form the *elite*, ties going to the earlier draw, and w(X_t) holds
the frequency of each symbol at each position among them. Then

    Pi_{t+1} = (1 - rho_{t+1}) Pi_t + rho_{t+1} w(X_t).

tau is the first t at which X_t holds an optimum. The samples *freeze* on s if from some time on every draw is s.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from markov.ce import certified
from markov.ce.certified import FreezeProbabilities, Interval
from markov.ce.exact import horizon as finite
from markov.ce.exact.absorption import Absorption
from markov.ce.exact.chains import DensityChain
from markov.ce.grid import GridChain
from markov.ce.inputs import read_margin, read_problem, read_start, read_weight, weight_at
from markov.ce.model.elite import Density, EliteLaw, Row
from markov.ce.model.schedules import as_schedule
from markov.ce.results import DensityLaw, HittingCdf, MeanDensity
from markov.ce.simulation.runs import Simulation, simulate
from markov.problems import Problem
from markov.problems.problem import Space
from markov.problems.rationals import normalised
from markov.problems.words import Solution
from trees.common.errors import InputError
from trees.common.numbers import Cost, as_integer, public
from trees.common.states import States
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ce.theorems import WuKolonkoVerdict


class CrossEntropy:
    """The algorithm on one problem.

    `cost` is a table {solution: cost}, a function (with `alphabet` and `length`) or a ready `Problem`. `smoothing` is
    a constant, a sympy expression in t or a schedule. `start` has a {symbol: probability} for each position, or one
    for all. `weight` is the function g of the cost in the weighted update, in which an elite solution s counts g(f(s))
    times. `margin` keeps every probability at least that large.

    >>> ce = CrossEntropy({"0": 1, "1": 0}, samples=2, elite=1, smoothing="1/2")
    >>> list(ce.hitting_cdf(1))
    [Fraction(3, 4), Fraction(55, 64)]
    """

    def __init__(
        self,
        cost: Problem | Mapping[Any, Any] | Callable[[Any], Any],
        samples: int,
        elite: int,
        smoothing: object,
        start: Sequence[Mapping[Any, Any]] | Mapping[Any, Any] | None = None,
        feasibility: Mapping[Any, Any] | Callable[[Any], Any] | None = None,
        *,
        weight: object = None,
        margin: object = None,
        shared: bool = False,
        alphabet: Iterable[Hashable] | None = None,
        length: int | None = None,
        optimum: object = None,
    ) -> None:
        self.samples = as_integer(samples, "samples (N)", 1)
        self.elite = as_integer(elite, "elite (N_b)", 1)
        if self.elite > self.samples:
            raise InputError(f"the elite (N_b = {quote(elite)}) cannot exceed the samples (N = {quote(samples)})")
        self.schedule = as_schedule(smoothing)
        self.problem = read_problem(cost, feasibility, start, alphabet, length, optimum)
        self.alphabet, self.length = self.problem.alphabet, self.problem.length
        if shared and not self.problem.arcs:
            raise InputError("only paths in a construction graph can share their density: use AntColony")
        self.shared = bool(shared)
        self.start, exact_start = read_start(start, self.alphabet, 1 if shared else self.length)
        self.margin, exact_margin = read_margin(margin, len(self.alphabet))
        self.weighted = weight is not None
        self._weight = read_weight(weight)
        self._exact = exact_start and exact_margin
        self._amounts: dict[Cost, Fraction] = {}
        self._elite_laws: dict[bool, EliteLaw] = {}
        if self.problem.is_small():
            self.deposits  # noqa: B018  (Listing the solutions checks every cost and weight now.)

    @property
    def space(self) -> Space:
        """The listed solutions."""
        return self.problem.space

    @property
    def solutions(self) -> States:
        """The feasible solutions."""
        return self.space.solutions

    @property
    def optima(self) -> tuple[Solution, ...]:
        """The solutions of least cost."""
        return self.space.optima

    @property
    def costs(self) -> dict[Solution, Any]:
        """The cost of each solution."""
        return dict(zip(self.solutions, map(public, self.space.costs), strict=True))

    @property
    def unrestricted(self) -> bool:
        """Whether all symbols are equally desirable after every prefix."""
        return not self.problem.constrained or self.space.unrestricted

    @property
    def exact(self) -> bool:
        """Whether the start, the margin, the feasibility and g are rational. The schedule has its own `exact`."""
        if self.weighted or self.problem.constrained:
            self.deposits  # noqa: B018  (Functions show their floats only once they are called.)
        return self._exact and self.problem.exact

    @cached_property
    def deposits(self) -> tuple[Fraction, ...]:
        """g(f(s)) of each solution: 1 without the weighted update."""
        return tuple(map(self.deposit, self.space.costs))

    def deposit(self, cost: Cost) -> Fraction:
        """g of one cost."""
        if cost not in self._amounts:
            self._amounts[cost], exact = weight_at(self._weight, cost)
            self._exact &= exact
        return self._amounts[cost]

    def elite_law(self, missing: bool = False) -> EliteLaw:
        """The law of w(X) as a function of Q; with `missing`, jointly with "X holds no optimum"."""
        if missing not in self._elite_laws:
            shape = len(self.start), len(self.alphabet)
            self._elite_laws[missing] = EliteLaw(self.space, shape, self.samples, self.elite, self.deposits, missing)
        return self._elite_laws[missing]

    def most_outcomes(self, elite: int) -> int:
        """How many different frequencies an elite of this size can have, at most."""
        multisets = math.comb(len(self.solutions) + elite - 1, elite)
        if self.weighted or self.shared:
            return multisets
        return min(multisets, int(math.comb(len(self.alphabet) + elite - 1, elite) ** self.length))

    def update_row(self, row: Row, frequencies: Row, rate: Fraction) -> Row:
        """(1 - rho) p + rho w at one position. Entries below the margin rise to it; the excess of the others pays."""
        mixed = tuple(p + rate * (w - p) for p, w in zip(row, frequencies, strict=True))
        if not self.margin or min(mixed) >= self.margin:
            return mixed
        excess = normalised([max(p - self.margin, Fraction(0)) for p in mixed])
        return tuple(self.margin + share * (1 - len(row) * self.margin) for share in excess)

    def update(self, density: Density, frequencies: Density, rate: Fraction) -> Density:
        """The next density."""
        return tuple(self.update_row(row, w, rate) for row, w in zip(density, frequencies, strict=True))

    def hitting_cdf(self, horizon: int, *, floats: bool = False) -> HittingCdf:
        """[P(tau <= t) for t = 0..horizon]. `floats` gives up exactness for speed."""
        return finite.hitting_cdf(self, horizon, floats)

    def density_law(self, time: int, *, floats: bool = False) -> DensityLaw:
        """The law of Pi_time. The run does not stop at tau."""
        return finite.density_law(self, time, floats)

    def mean_density(self, time: int, *, floats: bool = False) -> MeanDensity:
        """E Pi_time, as a {symbol: probability} for each position.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").mean_density(2)[0]["1"]
        Fraction(23, 32)
        """
        return finite.mean_density(self, time, floats)

    def chain(self, *, floats: bool = False) -> DensityChain:
        """The finite chain of densities, for rho = 1.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, 1).chain().hitting_time().probability
        Fraction(3, 4)
        """
        if self.schedule.constant != 1:
            raise InputError(f"the densities form a finite chain only for rho = 1, not {self.schedule}: see discretize")
        return DensityChain(self, self.exact and self.schedule.exact and not floats)

    def absorption(self, *, floats: bool = False) -> Absorption:
        """For rho = 1, where the density is absorbed and after how long."""
        return self.chain(floats=floats).freezing()

    def discretize(self, grid: int, margin: object = None) -> GridChain:
        """The approximate chain on densities in steps of 1/grid, for a constant rate. `margin` replaces the model's.

        >>> estimate = CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").discretize(64).reach_probability()
        >>> round(estimate.value, 3), estimate.error < 1e-3
        (0.917, True)
        """
        if self.schedule.constant is None:
            raise InputError(f"a grid needs a constant smoothing rate, not {self.schedule}")
        model = copy.copy(self)
        if margin is not None:
            vars(model)["margin"] = read_margin(margin, len(self.alphabet))[0]
        chain = GridChain(model, as_integer(grid, "the grid", 1))
        chain.states  # noqa: B018  (A grid that is too large is refused here, not at its first use.)
        return chain

    def reach_probability(self, width: object = None, budget: object = None) -> Interval:
        """P(tau < inf) for a constant rate: a proven interval, at most `width` wide if `budget` seconds suffice."""
        return certified.reach_probability(self, width, budget)

    def freeze_probabilities(self, width: object = None, budget: object = None) -> FreezeProbabilities:
        """For each solution, the probability that the samples freeze on it, as `reach_probability` gives its own."""
        return certified.freeze_probabilities(self, width, budget)

    def simulate(
        self, steps: int, runs: int = 1000, seed: int = 0, *, confidence: float = 0.95, paths: int = 10
    ) -> Simulation:
        """Estimates from `runs` independent runs of the steps t = 0..steps, keeping the densities of the first `paths`.

        >>> 55 / 64 in CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").simulate(1).hitting_cdf[1]
        True
        """
        return simulate(self, steps, runs, seed, confidence, paths)

    def verify(self) -> WuKolonkoVerdict:
        """What Wu and Kolonko's theorems claim for this model, beside the true values."""
        from markov.ce import theorems

        return theorems.check_wu_kolonko(self)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) and not name.startswith("_"):  # What has been computed from it would go stale.
            raise AttributeError(f"a model cannot be changed: build a new one with another {name}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        extras = ["weighted"] * self.weighted + ["shared"] * self.shared + [f"margin {self.margin}"] * bool(self.margin)
        sizes = f"L = {self.length}, {len(self.alphabet)} symbols, N = {self.samples}, N_b = {self.elite}"
        return f"{type(self).__name__}({', '.join([sizes, repr(self.schedule), *extras])})"
