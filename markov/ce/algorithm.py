"""The models as users meet them: each reads its arguments into a `Model`, and has a method for each analysis."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from markov.ce import certified
from markov.ce.certified import FreezeProbabilities, Interval
from markov.ce.exact import horizon as finite
from markov.ce.exact.absorption import Absorption, Runtime
from markov.ce.exact.chains import DensityChain, finite_chain, within_reach
from markov.ce.exact.fixation import fixation_time
from markov.ce.grid import GridChain, discretize
from markov.ce.model.border import Border, Locus
from markov.ce.model.custom import CustomUpdate, UpdateFunction
from markov.ce.model.definition import Model, Start
from markov.ce.model.rules import SUBSETS, UpdateRule, Weight
from markov.ce.model.schedules import Smoothing
from markov.ce.results import DensityLaw, HittingCdf, MeanDensity
from markov.ce.simulation.beside import freezing_with_estimates, reach_with_estimate
from markov.ce.simulation.fixation import simulate_fixation
from markov.ce.simulation.hitting import Simulation, simulate
from markov.ce.simulation.plan import Plan
from markov.ce.simulation.times import SimulatedTime
from markov.problems import Problem
from markov.problems.paths import Path, Paths, Visibility
from markov.problems.tables import BySymbol, PerWord, as_problem
from markov.problems.words import in_order
from markov.results.times import StepCount
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer

if TYPE_CHECKING:
    import networkx

    from markov.ce.theorems import WuKolonkoVerdict


class CrossEntropy(Model):
    """The cross-entropy algorithm on one problem.

    Args:
        cost: {solution: cost}, a function of the solution, or a ready `Problem`. It is minimised.
        samples: N, the number of solutions that a step draws.
        elite: N_b, the number of the cheapest that it learns from. Or a function that takes the solutions of a sample
            and their costs, and gives a {symbol: frequency} for each position; or an `UpdateRule`.
        smoothing: A rate in (0, 1], a formula in t, a list of rates, a function of t, or a `Schedule`.
        start: A {symbol: probability} for each position, or one for all; uniform by default.
        feasibility: {prefix: {symbol: weight}}, or a function of the prefix.
        subset: "best", or "random" to learn from N_b solutions at random, whatever they cost.
        weight: g, if an elite solution s is to count g(f(s)) times: a function, {cost: g} or a formula in `f`.
        margin: The least probability of any symbol.
        shared: Whether all positions share one density, as the ants of an `AntColony` can.
        alphabet: The symbols, for a cost function.
        length: The length L of a solution, for a cost function.
        optimum: The least cost, for simulating a problem that is too large to list.

    >>> ce = CrossEntropy({"0": 1, "1": 0}, samples=2, elite=1, smoothing="1/2")
    >>> list(ce.hitting_cdf(1))
    [Fraction(3, 4), Fraction(55, 64)]
    """

    def __init__(
        self,
        cost: Problem | PerWord[Number],
        samples: int,
        elite: int | UpdateFunction | UpdateRule,
        smoothing: Smoothing,
        start: Start = None,
        feasibility: PerWord[BySymbol] | None = None,
        *,
        subset: str = "best",
        weight: Weight = None,
        margin: Number | None = None,
        shared: bool = False,
        alphabet: Iterable[Hashable] | None = None,
        length: int | None = None,
        optimum: Number | None = None,
    ) -> None:
        if not isinstance(cost, Problem):
            alphabet, length = _shape(cost, feasibility, start, alphabet, length)
        problem = as_problem(cost, feasibility, alphabet=alphabet, length=length, optimum=optimum)
        if shared and callable(elite):
            raise InputError("an update function gives a row for each position, so they cannot share their pheromone")
        rule = _rule(elite, subset, weight, problem, samples)
        super().__init__(problem, samples, rule, smoothing, start, margin, shared)

    def hitting_cdf(self, horizon: int, *, floats: bool = False) -> HittingCdf:
        """[P(tau <= t) for t = 0..horizon].

        Args:
            horizon: The last step.
            floats: Give up exactness for speed.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").hitting_cdf(1, floats=True)[1]
        0.859375
        """
        return finite.hitting_cdf(self, horizon, floats)

    def density_law(self, time: int, *, floats: bool = False) -> DensityLaw:
        """The law of Pi_time. The run does not stop at tau.

        Args:
            time: The number of updates.
            floats: Give up exactness for speed.

        >>> list(CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").density_law(1).values())
        [Fraction(3, 4), Fraction(1, 4)]
        """
        return finite.density_law(self, time, floats)

    def mean_density(self, time: int, *, floats: bool = False) -> MeanDensity:
        """E Pi_time, as a {symbol: probability} for each position.

        Args:
            time: The number of updates.
            floats: Give up exactness for speed.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").mean_density(2)[0]["1"]
        Fraction(23, 32)
        """
        return finite.mean_density(self, time, floats)

    def chain(self, *, floats: bool = False) -> DensityChain:
        """The finite chain of densities, for rho = 1.

        Args:
            floats: Give up exactness for speed.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, 1).chain().hitting_time().probability
        Fraction(3, 4)
        """
        return finite_chain(self, floats)

    def runtime(self, *, floats: bool = False) -> Runtime:
        """tau, for rho = 1. It is exact if the model is and that takes seconds at most, and says so if it is not.

        Args:
            floats: Give up exactness for speed.

        >>> from markov.ce import OneMax
        >>> round(CrossEntropy(OneMax(8), 4, 2, 1, margin=0.125).runtime().mean, 4)
        10.6053
        """
        return within_reach(lambda floats: finite_chain(self, floats), lambda chain: chain.tau, floats)

    def fixation_time(self, locus: Locus = 1, border: Number | None = None, *, floats: bool = False) -> StepCount:
        """For rho = 1, the number of steps until a frequency is at the margin, or without one at 0 or 1.

        Args:
            locus: Which position, counted from 1; or "any" or "all".
            border: A distance from 0 and 1 that counts instead of the margin.
            floats: Give up exactness for speed.

        >>> CrossEntropy({"0": 0, "1": 0}, 2, 2, 1).fixation_time().mean
        Fraction(2, 1)
        """
        return fixation_time(self, Border.read(self, locus, border), floats)

    def absorption(self, *, floats: bool = False) -> Absorption:
        """For rho = 1, where the density is absorbed and after how long.

        Args:
            floats: Give up exactness for speed.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, 1).absorption()["0"]
        Fraction(1, 4)
        """
        return finite_chain(self, floats).freezing()

    def discretize(self, grid: int, margin: Number | None = None) -> GridChain:
        """The approximate chain on rounded densities, for a constant rate.

        Args:
            grid: Densities are rounded to multiples of 1/grid.
            margin: A margin in place of the model's.

        >>> round(CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").discretize(64).reach_probability().value, 3)
        0.917
        """
        return discretize(self.replace(margin=margin), grid)

    def reach_probability(self, width: Number | None = None, budget: Number | None = None) -> Interval:
        """A proven interval around P(tau < inf), for a constant rate. Its `met` tells whether it is as narrow as asked.

        If it stays wider than 0.01, its `estimate` is the simulator's.

        Args:
            width: The width to aim at; 1e-10 to 1e-4 by default, by the size of the model.
            budget: The seconds that it may take. By default the work is limited, and not the time.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").reach_probability().coarse()
        'in [0.9166014, 0.9166015]'
        """
        return reach_with_estimate(self, certified.reach_probability(self, width, budget), budget)

    def freeze_probabilities(self, width: Number | None = None, budget: Number | None = None) -> FreezeProbabilities:
        """For each solution, a proven interval around the probability that the samples freeze on it.

        Args:
            width: As for `reach_probability`, for each interval.
            budget: As for `reach_probability`, for all together.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, 1).freeze_probabilities()["1"].coarse()
        'exactly 3/4'
        """
        return freezing_with_estimates(self, certified.freeze_probabilities(self, width, budget), budget)

    def simulate(
        self, steps: int, runs: int = 1000, seed: int = 0, *, confidence: Number = 0.95, paths: int = 10
    ) -> Simulation:
        """Estimates from independent runs.

        Args:
            steps: The last step t of a run.
            runs: How many runs there are.
            seed: The seed of the random numbers.
            confidence: The level of each interval, in (0, 1).
            paths: How many of the runs keep their densities.

        >>> 55 / 64 in CrossEntropy({"0": 1, "1": 0}, 2, 1, "1/2").simulate(1).hitting_cdf[1]
        True
        """
        return simulate(self, Plan.read(steps, runs, seed, confidence), paths)

    def simulate_fixation(
        self,
        steps: int,
        runs: int = 1000,
        seed: int = 0,
        *,
        locus: Locus = 1,
        border: Number | None = None,
        confidence: Number = 0.95,
    ) -> SimulatedTime:
        """Estimates of the time until a frequency freezes or reaches the margin, at any rate.

        Args:
            steps: The last step t of a run.
            runs: How many runs there are.
            seed: The seed of the random numbers.
            locus: As for `fixation_time`.
            border: Likewise. A changing rate without a margin needs it.
            confidence: The level of each interval, in (0, 1).

        >>> 2 in CrossEntropy({"0": 0, "1": 0}, 2, 2, 1).simulate_fixation(50).mean
        True
        """
        return simulate_fixation(self, Border.read(self, locus, border), Plan.read(steps, runs, seed, confidence))

    def verify(self) -> WuKolonkoVerdict:
        """What Wu and Kolonko's theorems claim for this model, beside the true values.

        >>> CrossEntropy({"0": 1, "1": 0}, 2, 1, 1).verify().contradicted
        False
        """
        from markov.ce.theorems import check_wu_kolonko  # It loads sympy.

        return check_wu_kolonko(self)


class AntColony(CrossEntropy):
    """Ants on a graph, as the cross-entropy algorithm whose symbols are the arcs.

    The density is the pheromone, the feasibility holds the visibility, and the smoothing rate is the evaporation.

    Args:
        graph: A networkx graph. The length of an arc is its `weight`, or 1.
        ants: How many ants walk in each step.
        evaporation: The smoothing rate, in any form that `CrossEntropy` takes.
        elite: How many of the best lay pheromone; all by default. Or a function, as for `CrossEntropy`.
        subset: "best", or "random" if so many ants at random lay pheromone.
        source: Where they start; the first node by default.
        target: Where they walk to. Without one they make a round trip through all nodes.
        tour: False, without a target, lets them walk until no unvisited node is in reach.
        visibility: 1/length by default; an edge attribute's name, a table or function of (k, l), or False for none.
        cost: A function of a path's nodes; its length by default.
        weight: How much an ant lays, as a function or formula of its cost `f`. None makes all ants equal.
        pheromone: "position" keeps a value for each arc and step of the path, as Wu and Kolonko do. "shared" keeps
            one for each arc, as real ants do.
        start: The first pheromone, as for `CrossEntropy`.
        margin: The least pheromone of an arc, where all sum to 1.
        optimum: The least cost, for simulating a graph whose paths are too many to list.

    >>> import networkx
    >>> graph = networkx.DiGraph([("s", "t"), ("s", "a"), ("a", "t")])
    >>> colony = AntColony(graph, ants=2, evaporation="1/2", target="t", pheromone="shared")
    >>> colony.optima, colony.hitting_cdf(0)[0]
    ((('s', 't'),), Fraction(3, 4))
    """

    def __init__(
        self,
        graph: networkx.Graph,
        ants: int,
        evaporation: Smoothing,
        *,
        elite: int | UpdateFunction | UpdateRule | None = None,
        subset: str = "best",
        source: Hashable = None,
        target: Hashable = None,
        tour: bool | None = None,
        visibility: Visibility = None,
        cost: Callable[[Path], Number] | None = None,
        weight: Weight = "1/f",
        pheromone: str = "position",
        start: Start = None,
        margin: Number | None = None,
        optimum: Number | None = None,
    ) -> None:
        if pheromone not in ("position", "shared"):
            raise InputError(f"the pheromone must be 'position' or 'shared', not {quote(pheromone)}")
        paths = Paths(graph, source, target, tour, visibility, cost, optimum)
        elite, shared = ants if elite is None else elite, pheromone == "shared"
        super().__init__(
            paths, ants, elite, evaporation, start, subset=subset, weight=weight, margin=margin, shared=shared
        )


def _rule(
    elite: int | UpdateFunction | UpdateRule, subset: str, weight: Weight, problem: Problem, samples: int
) -> UpdateRule:
    if subset not in tuple(SUBSETS):
        raise InputError(f"the subset must be {' or '.join(map(repr, SUBSETS))}, not {quote(subset)}")
    if not (isinstance(elite, UpdateRule) or callable(elite)):
        return SUBSETS[subset](elite, weight)
    if weight is not None:
        raise InputError("an update rule or function brings its own weights: pass weight=None")
    if subset != "best":
        raise InputError("an update rule or function makes its own choice: leave out subset=")
    if isinstance(elite, UpdateRule):
        return elite
    return CustomUpdate(elite, problem, as_integer(samples, "samples (N)", 1))


def _shape(
    cost: PerWord[Number],
    feasibility: PerWord[BySymbol] | None,
    start: Start,
    alphabet: Iterable[Hashable] | None,
    length: int | None,
) -> tuple[Iterable[Hashable] | None, int | None]:
    """The alphabet and the length, which a start names where nothing else does."""
    first = start[0] if isinstance(start, Sequence) and start else start
    # A table's own symbols are the alphabet, unless the feasibility may keep some out of it.
    if isinstance(first, Mapping) and (callable(cost) or feasibility is not None) and alphabet is None:
        alphabet = in_order(first)
    if callable(cost) and isinstance(start, Sequence) and length is None:
        length = len(start)
    return alphabet, length
