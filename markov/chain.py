"""A finite Markov chain in discrete time. P[x, y] is the probability of moving from x to y.

The methods turn states into positions and back, and `markov.analysis` computes. What does not depend on steps, such as
`stationary` and `hitting_times`, is in `markov.base`.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from markov.analysis import derived, distance, gap, hitting, means, mixing, phases, simulation, variance
from markov.analysis.evolution import require_numbers
from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.base import BaseChain
from markov.elimination.accuracy import noting
from markov.elimination.storage import entry
from markov.inputs import reachable
from markov.inputs.arguments import Times, read_time, read_times
from markov.inputs.entries import is_zero_entry
from markov.inputs.matrices import Intake, MatrixLike, read_entries, read_matrix
from markov.inputs.selection import Targets
from markov.inputs.stochastic import LOG_ROUNDING, Checked, checked
from markov.results import matrices
from markov.results.law import Law, Start, StateFunction
from markov.results.means import MeanCurve
from markov.results.times import HittingDistribution, StepCount
from markov.results.values import Values, as_reported
from markov.schedules import law_under
from trees.common.errors import InputError
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_scipy
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Chain(BaseChain["Chain"]):
    """A Markov chain. Exact entries give exact results, and floats give floats that are accurate in every entry.

    Args:
        P: An array, a list of rows, a scipy sparse or sympy matrix, a data frame, a networkx graph with weights,
            {x: {y: probability}} or {(x, y): probability}. An entry is a number, text such as "1/3", or a formula.
        states: The names of the states, in the order of the rows. By default 0, 1, ...
        labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.
        normalize: Whether to divide each row by its sum.

    >>> chain = Chain([["1/2", "1/2"], ["1/4", "3/4"]], states=["rain", "sun"])
    >>> chain.stationary()["sun"], chain.hitting_times({"rain"})["sun"]
    (Fraction(2, 3), Fraction(4, 1))
    """

    def __init__(
        self,
        P: MatrixLike,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Targets] | None = None,
        normalize: bool = False,
    ) -> None:
        intake = read_matrix(P, states)
        self._fill(checked(intake, normalize), intake.states, labels)

    @staticmethod
    def from_log(
        log_P: MatrixLike,
        states: Iterable[Hashable] | None = None,
        labels: Mapping[str, Targets] | None = None,
        normalize: bool = False,
    ) -> Chain:
        """A float chain from the natural logarithms of its entries, with -inf for 0. Sparse forms leave those out.

        Args:
            log_P: The logarithms, in any form that `Chain` takes.
            states: The names of the states, in the order of the rows. By default 0, 1, ...
            labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.
            normalize: Whether to divide each row by its sum.

        >>> round(Chain.from_log([[0, -800], [-900, 0]]).stationary().log10[0], 6)
        -43.429448
        """
        if normalize and is_scipy(log_P):
            raise InputError(
                "scipy drops the logarithm 0 without notice, and normalize=True would hide that. "
                "Give the logarithms as {(x, y): logarithm}."
            )
        intake = read_matrix(log_P, states, "logarithms")
        return Chain.from_checked(checked(intake, normalize, LOG_ROUNDING), intake.states, labels)

    @staticmethod
    def explore(
        start: State | list[State],
        step: reachable.Step[Number],
        limit: int = reachable.STATE_LIMIT,
        labels: Mapping[str, Targets] | None = None,
        normalize: bool = False,
        *,
        canonical: reachable.Canonical | None = None,
    ) -> Chain:
        """The sparse chain on what is reachable from `start`.

        Args:
            start: A state, or a list of states.
            step: From x to {y: probability}, or to pairs (y, probability), which are added where y repeats. If it
                gives nothing, x is absorbing.
            limit: The most states.
            labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.
            normalize: Whether to divide each row by its sum.
            canonical: From a state to the one that stands for all its images under a symmetry of `step`. The chain is
                then on those. A second member of each class is checked to move alike.

        >>> Chain.explore(0, lambda x: {x + 1: "1/2", x - 1: "1/2"} if abs(x) < 2 else {}, canonical=abs).states
        (0, 1, 2)
        >>> Chain.explore(0, lambda x: [(0, "1/2"), (min(x + 1, 3), "1/2")]).states
        (0, 1, 2, 3)
        """
        intake = read_entries(*reachable.explore(start, step, limit, is_zero_entry, canonical))
        if canonical is None:
            return Chain.from_checked(checked(intake, normalize), intake.states, labels)
        chain = reachable.merged(Chain.from_checked(checked(intake, normalize), intake.states).lumped, canonical)
        return chain._with_matrix(chain.stored, chain.states, labels or {})

    # The matrix

    @property
    def matrix(self) -> NDArray[np.float64 | np.object_] | csr_array:
        """P, read-only: an array of exact numbers or of floats, or a scipy `csr_array` if floats came sparse.

        An entry below the float range reads 0.0 here, and the matrix says so when printed. `Chain(chain.matrix)`
        recovers it, and `log10_matrix`, `probability` and `transitions` hold it.
        """
        return self._exact_matrix.view() if self.exact else matrices.public_matrix(self.stored)

    @cached_property
    def _exact_matrix(self) -> NDArray[np.float64 | np.object_]:
        return matrices.public_matrix(self.stored)

    def probability(self, x: State, y: State) -> Value:
        """P[x, y] with all its digits: an `mpmath.mpf` below the float range.

        Args:
            x: The state that is left.
            y: The state that is entered.

        >>> Chain([["1/3", "2/3"], [1, 0]]).probability(0, 1)
        Fraction(2, 3)
        """
        return entry(self.stored, self.states.position(x), self.states.position(y))

    @property
    def periods(self) -> tuple[int, ...]:
        """The period of each closed class."""
        return tuple(self.structure.periods)

    def summary(self) -> Sequence[str]:
        count = len(self.states)
        noun, numbers = "states" if count > 1 else "state", "exact" if self.exact else "in floats"
        return [say("A Markov chain on {:,} {}, {}.", count, noun, numbers)]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("from", "to", "probability"), self.transitions(), self.notes)]

    def _derived(self, found: Checked, states: States, labels: Mapping[str, Targets]) -> Chain:
        return Chain.from_checked(found, states, labels)

    def _from_formulas(self, intake: Intake) -> Checked:
        return checked(intake, normalize=False)

    # Hitting times, counted in steps

    def hitting_probabilities(self, targets: Targets, within: Number | None = None) -> Values:
        """The probability from each state of being in `targets` at some time, or `within` so many steps.

        Args:
            targets: A set of states, one state, a predicate or a label.
            within: A number of steps, which may be huge.

        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).hitting_probabilities({0})[1]
        Fraction(1, 3)
        """
        if within is None:
            return super().hitting_probabilities(targets)
        goal, steps = self._mask(targets), read_time(within)
        with noting(self.notes) as notes:
            hit, miss = hitting.within(self.stored, goal, steps)
        title = say("{} by step {}", self._title("Probability of reaching", goal), quote(steps))
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def hitting_time(self, targets: Targets, start: Start) -> StepCount:
        """T from `start` as one result: its probability, mean, variance, quantiles and law, each found when it is read.

        Args:
            targets: A set of states, one state, a predicate or a label.
            start: A state, or anything else that `law` takes.

        >>> T = Chain([["3/4", "1/4"], [0, 1]]).hitting_time({1}, "uniform")
        >>> T.mean, T.variance, T.quantile(0.9), T.cdf(2)[2]
        (Fraction(2, 1), Fraction(10, 1), 6, Fraction(23, 32))
        """
        goal = self._mask(targets)
        P, law = self._started(start)
        title = self._title(say("The time $T$ to reach"), goal)
        return StepCount(FirstPassage(P, self.structure, goal, law), title, self.notes)

    def hitting_variances(self, targets: Targets) -> Values:
        """Var T from each state, and inf where the targets may be missed. For a random start, see `hitting_time`.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_variances({1})[0]
        Fraction(12, 1)
        """
        goal = self._mask(targets)
        with noting(self.notes) as notes:
            values, infinite = variance.variances(self.stored, self.structure, goal)
        title = self._title("Variance of the time to reach", goal)
        return Values(self.states, values, "variance", title, notes, infinite=infinite)

    def hitting_distribution(self, targets: Targets, times: Times, start: Start) -> HittingDistribution:
        """The law of T from `start`.

        Args:
            targets: A set of states, one state, a predicate or a label.
            times: A number n, for 0..n, or a list of times, which may be huge.
            start: A state, or anything else that `law` takes.

        >>> found = Chain([["3/4", "1/4"], [0, 1]]).hitting_distribution({1}, 2, start=0)
        >>> found.pmf[2], found.cdf[2], found.survival[2]
        (Fraction(3, 16), Fraction(7, 16), Fraction(9, 16))
        """
        goal, steps = self._mask(targets), read_times(times)
        P, law = self._started(start)
        with noting(self.notes) as notes:
            table = hitting.distribution(P, goal, law, steps)
        return HittingDistribution(States(steps), table, self._title(say("Law of the time $T$ to reach"), goal), notes)

    # The law in time

    def law_after(self, steps: Number, start: Start) -> Law:
        """start P^steps. In floats the number of steps may be huge.

        Args:
            steps: A whole number.
            start: A state, or anything else that `law` takes.

        >>> round(Chain([[1 - 1e-12, 1e-12], [0, 1]]).law_after(10**12, start=0)[0], 9)
        0.367879441
        """
        return law_under([(self, steps)], start)

    def mean_curve(self, f: StateFunction, times: Times, start: Start) -> MeanCurve:
        """E f(X_t) at each time. With the fitness as f, it is a fixed-budget curve.

        Args:
            f: A function of the state, or a mapping with a value for each state.
            times: A number n, for 0..n, or a list of times, which may be huge.
            start: A state, or anything else that `law` takes.

        >>> Chain([["1/2", "1/2"], [0, 1]]).mean_curve({0: 0, 1: 10}, 3, start=0)[3]
        Fraction(35, 4)
        """
        steps, values = read_times(times), self._finite_values(f)
        with noting(self.notes) as notes:
            found = means.curve(*self._started(start), values, steps)
        return MeanCurve(States(steps), found, ("step", "mean"), "The mean at each time", notes)

    def total_variation(self, times: Times, start: Start | None = None) -> Values:
        """The distance d(t) between the law at time t and the stationary law.

        Args:
            times: A number n, for 0..n, or a list of times, which may be huge.
            start: Anything that `law` takes. By default d is the largest over all starting states.

        >>> Chain([["3/4", "1/4"], ["1/4", "3/4"]]).total_variation(3)[3]
        Fraction(1, 16)
        """
        steps = read_times(times)
        with noting(self.notes) as notes:
            distances = distance.distances(*self._mixing_inputs(start), steps)
        title = "Total-variation distance to stationarity"
        return Values(States(steps), distances, "distance", title, notes, key="t")

    def mixing_time(self, threshold: Number = Fraction(1, 4), start: Start | None = None) -> int | Value:
        """The first t with d(t) <= threshold: an int, or inf if a period keeps d above it.

        A float chain gives a float where t has more digits than floats decide, labelled if it has fewer than 12.

        Args:
            threshold: A number strictly between 0 and 1.
            start: As for `total_variation`.

        >>> Chain([["3/4", "1/4"], ["1/4", "3/4"]]).mixing_time("1/10")
        3
        """
        limit = read_parameter(threshold, "the threshold", above=0, below=1).value
        P, q, starts = self._mixing_inputs(start)
        if limit < phases.lasting_distance(P, self.structure, None if start is None else starts[0]):
            return math.inf
        return as_reported(*mixing.mixing_time(P, q, starts, limit, aperiodic=self.periods == (1,)), self.exact)

    def spectral_gap(self, absolute: bool = True) -> Value:
        """1 - max |z| over the eigenvalues z other than one 1; so 0 if the chain is periodic or has two closed classes.

        It has its digits however small it is. A float that has fewer than 12, or that stands for an exact chain's gap,
        is labelled.

        Args:
            absolute: If False, the gap is 1 - (the second largest eigenvalue), of a reversible chain.

        >>> f"{Chain([[1.0, 1e-30], [2e-30, 1.0]]).spectral_gap():.10g}"
        '3e-30'
        """
        require_numbers(self.stored)
        if not absolute and not (claim := self.is_reversible()):
            raise InputError(f"absolute=False needs a reversible chain, whose eigenvalues are real. {claim.reason}")
        if absolute or len(self.states) == 1:
            return as_reported(*gap.spectral_gap(self.stored, self.structure), self.exact)
        halved = derived.lazy(self.stored)  # Its eigenvalues (1 + z)/2 are all non-negative.
        value, error = gap.spectral_gap(halved, Structure(halved))
        return as_reported(value * 2, error, self.exact)

    def simulate(self, steps: Number, start: Start, *, seed: int) -> tuple[State, ...]:
        """A random path X_0, ..., X_steps. The same seed gives the same path.

        Args:
            steps: A whole number.
            start: A state, or anything else that `law` takes.
            seed: A whole number of at least 0.

        >>> Chain([[0, 1], [1, 0]], states="ab").simulate(3, start="a", seed=1)
        ('a', 'b', 'a', 'b')
        """
        path = simulation.path(self.stored, self.law(start).stored, read_time(steps), as_integer(seed, "the seed", 0))
        return tuple(map(self.states.__getitem__, path))
