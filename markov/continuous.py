"""A finite Markov chain in continuous time. Q[x, y] is the rate of moving from x to y.

Only the rates between different states are stored. What does not depend on the kind of time, such as `stationary` and
`hitting_times`, is in `markov.base`.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.analysis import derived, durations, exponential, gap, means, relaxation, simulation
from markov.analysis.evolution import require_numbers
from markov.analysis.first_passage import FirstPassage
from markov.base import BaseChain
from markov.chain import Chain
from markov.elimination.accuracy import noting
from markov.elimination.storage import entry, laid_out_as, off_diagonal
from markov.inputs import reachable
from markov.inputs.arguments import Times, read_duration, read_durations
from markov.inputs.entries import is_zero_entry
from markov.inputs.matrices import Intake, MatrixLike, read_entries, read_matrix
from markov.inputs.rates import checked_log_rates, checked_rates
from markov.inputs.selection import Targets
from markov.inputs.stochastic import Checked
from markov.results import matrices
from markov.results.durations import Duration, HittingDensity
from markov.results.law import Law, Start, StateFunction
from markov.results.means import MeanCurve
from markov.results.values import Values, as_reported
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


class ContinuousChain(BaseChain["ContinuousChain"]):
    """A Markov chain in continuous time. Its times are in the unit whose inverse the rates have.

    Exact rates give exact results, except at a given time, where exponentials make them floats. Floats are accurate in
    every entry.

    Args:
        Q: A generator, whose rows sum to 0, or only its rates, with 0 on the diagonal; in any form that `Chain` takes.
        states: The names of the states, in the order of the rows. By default 0, 1, ...
        labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.

    >>> machine = ContinuousChain({("up", "down"): "1/100", ("down", "up"): 2})
    >>> machine.stationary()["down"], machine.hitting_times({"down"})["up"]
    (Fraction(1, 201), Fraction(100, 1))
    """

    continuous = True

    def __init__(
        self, Q: MatrixLike, states: Iterable[Hashable] | None = None, labels: Mapping[str, Targets] | None = None
    ) -> None:
        intake = read_matrix(Q, states, "rates")
        self._fill(checked_rates(intake), intake.states, labels)

    @staticmethod
    def from_log(
        log_rates: MatrixLike, states: Iterable[Hashable] | None = None, labels: Mapping[str, Targets] | None = None
    ) -> ContinuousChain:
        """A float chain from the natural logarithms of its rates, with -inf for 0. Sparse forms leave those out.

        Args:
            log_rates: The logarithms, in any form that `Chain` takes except scipy's. The diagonal is passed over.
            states: The names of the states, in the order of the rows. By default 0, 1, ...
            labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.

        >>> round(ContinuousChain.from_log({(0, 1): -800, (1, 0): -900}).stationary().log10[0], 6)
        -43.429448
        """
        if is_scipy(log_rates):
            raise InputError(
                "scipy drops the logarithm 0 without notice, which would lose every rate of 1. "
                "Give the logarithms as {(x, y): logarithm}."
            )
        intake = read_matrix(log_rates, states, "logarithms")
        return ContinuousChain.from_checked(checked_log_rates(intake), intake.states, labels)

    @staticmethod
    def explore(
        start: State | list[State],
        step: reachable.Step[Number],
        limit: int = reachable.STATE_LIMIT,
        labels: Mapping[str, Targets] | None = None,
        canonical: reachable.Canonical | None = None,
    ) -> ContinuousChain:
        """The sparse chain on what is reachable from `start`.

        Args:
            start: A state, or a list of states.
            step: From x to {y: rate}, or to pairs (y, rate), which are added where y repeats. A move from x to x
                changes nothing. If it gives nothing, x is absorbing.
            limit: The most states.
            labels: {name: set of states, or predicate}. A name then stands for its set wherever a call takes one.
            canonical: As for `Chain.explore`.

        >>> queue = ContinuousChain.explore(0, lambda n: [(min(n + 1, 3), 1), (max(n - 1, 0), 2)])
        >>> queue.stationary()[3]
        Fraction(1, 15)
        """
        states, rows, columns, raw = reachable.explore(start, step, limit, is_zero_entry, canonical)
        moving = np.flatnonzero(rows != columns)
        intake = read_entries(states, rows[moving], columns[moving], [raw[k] for k in moving.tolist()], "rates")
        if canonical is None:
            return ContinuousChain.from_checked(checked_rates(intake), states, labels)
        chain = reachable.merged(ContinuousChain.from_checked(checked_rates(intake), states).lumped, canonical)
        return chain._with_matrix(chain.stored, chain.states, labels or {})

    # The matrix

    @property
    def rates(self) -> NDArray[np.float64 | np.object_] | csr_array:
        """The rates, with 0 on the diagonal, in the form of `Chain.matrix`."""
        return matrices.public_matrix(self.stored)

    @property
    def matrix(self) -> NDArray[np.float64 | np.object_] | csr_array:
        """The generator Q, whose rows sum to 0."""
        return matrices.public_generator(self.stored)

    def rate(self, x: State, y: State) -> Value:
        """The rate from x to y with all its digits: an `mpmath.mpf` outside the float range. It is 0 if x = y.

        Args:
            x: The state that is left.
            y: The state that is entered.

        >>> ContinuousChain([[-3, 3], [1, -1]]).rate(0, 1)
        Fraction(3, 1)
        """
        return entry(self.stored, self.states.position(x), self.states.position(y))

    def summary(self) -> Sequence[str]:
        count = len(self.states)
        noun, numbers = "states" if count > 1 else "state", "exact" if self.exact else "in floats"
        return [say("A Markov chain in continuous time on {:,} {}, {}.", count, noun, numbers)]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("from", "to", "rate"), self.transitions(), self.notes)]

    # Chains made from this one

    def _derived(self, found: Checked, states: States, labels: Mapping[str, Targets]) -> ContinuousChain:
        rates = laid_out_as(found.matrix, off_diagonal(found.matrix))
        return ContinuousChain.from_checked(found._replace(matrix=rates), states, labels)

    def _from_formulas(self, intake: Intake) -> Checked:
        return checked_rates(intake)

    def jump_chain(self) -> Chain:
        """The `Chain` of the states that are entered one after another. A state that is never left stays.

        >>> ContinuousChain([[0, 1, 3], [1, 0, 0], [0, 0, 0]]).jump_chain().probability(0, 2)
        Fraction(3, 4)
        """
        found = Checked(derived.jumps(self.stored), tuple(self.notes), self.rounding)
        return Chain.from_checked(found, self.states, self.labels)

    # The law of a hitting time

    def hitting_probabilities(self, targets: Targets, within: Number | None = None) -> Values:
        """The probability from each state of being in `targets` at some time, or `within` so much time.

        Args:
            targets: A set of states, one state, a predicate or a label.
            within: A time of at least 0. The result is then in floats.

        >>> round(ContinuousChain([[0, 2], [0, 0]]).hitting_probabilities({1}, within="1/2")[0], 9)
        0.632120559
        """
        if within is None:
            return super().hitting_probabilities(targets)
        goal = self._mask(targets)
        with noting(self.notes) as notes:
            hit, miss = durations.within(self.stored, goal, read_duration(within))
        title = say("{} by time {}", self._title("Probability of reaching", goal), quote(within))
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def hitting_variances(self, targets: Targets) -> Values:
        """Var T from each state, and inf where the targets may be missed.

        Args:
            targets: A set of states, one state, a predicate or a label.

        >>> ContinuousChain([[0, 2], [0, 0]]).hitting_variances({1})[0]
        Fraction(1, 4)
        """
        goal = self._mask(targets)
        with noting(self.notes) as notes:
            values, infinite = durations.variances(self.stored, self.structure, goal)
        title = self._title("Variance of the time to reach", goal)
        return Values(self.states, values, "variance", title, notes, infinite=infinite)

    def hitting_time(self, targets: Targets, start: Start) -> Duration:
        """The time T until the chain is in `targets`, with its probability, mean, variance, quantiles and law.

        Args:
            targets: A set of states, one state, a predicate or a label.
            start: A state, or anything else that `law` takes.

        >>> T = ContinuousChain([[0, 2], [0, 0]]).hitting_time({1}, start=0)
        >>> T.mean, round(T.quantile("1/2"), 9)
        (Fraction(1, 2), 0.34657359)
        """
        goal = self._mask(targets)
        rates, law = self._started(start)
        title = self._title(say("Time $T$ to reach"), goal)
        return Duration(FirstPassage(rates, self.structure, goal, law), title, self.notes)

    def hitting_distribution(self, targets: Targets, times: Times, start: Start) -> HittingDensity:
        """The law of T from `start`, in floats.

        Args:
            targets: A set of states, one state, a predicate or a label.
            times: A list of times, or a whole number n for 0, 1, ..., n.
            start: A state, or anything else that `law` takes.

        >>> found = ContinuousChain([[0, 2], [0, 0]]).hitting_distribution({1}, [0.5], start=0)
        >>> round(found.density[0.5], 9), round(found.survival[0.5], 9)
        (0.735758882, 0.367879441)
        """
        return self.hitting_time(targets, start).distribution(times)

    # The law in time

    def law_after(self, t: Number, start: Start) -> Law:
        """start exp(tQ), in floats.

        Args:
            t: A time of at least 0, which may be tiny or huge.
            start: A state, or anything else that `law` takes.

        >>> round(ContinuousChain([[0, 1e-60], [0, 0]]).law_after(1e60, start=0)[0], 9)
        0.367879441
        """
        rates, law = self._started(start)
        require_numbers(rates)
        with noting(self.notes) as notes:
            [after] = exponential.laws_at(rates, law[None], [read_duration(t)])
        return Law(self.states, after[0], notes, title=say("Law at time {}", quote(t)), labels=self.labels)

    def mean_curve(self, f: StateFunction, times: Times, start: Start) -> MeanCurve:
        """E f(X_t) at each time, in floats.

        Args:
            f: A function of the state, or a mapping with a value for each state.
            times: A list of times, or a whole number n for 0, 1, ..., n.
            start: A state, or anything else that `law` takes.

        >>> round(ContinuousChain([[0, 2], [0, 0]]).mean_curve({0: -1, 1: 9}, [0.5], start=0)[0.5], 8)
        5.32120559
        """
        wanted, (rates, law) = read_durations(times), self._started(start)
        require_numbers(rates)
        with noting(self.notes) as notes:
            found = means.curve_of_rates(rates, law, self._finite_values(f), list(wanted.values()))
        return MeanCurve(States(wanted), found, ("time", "mean"), "The mean at each time", notes)

    def total_variation(self, times: Times, start: Start | None = None) -> Values:
        """The distance d(t) between the law at time t and the stationary law, in floats.

        Args:
            times: A list of times, or a whole number n for 0, 1, ..., n.
            start: Anything that `law` takes. By default d is the largest over all starting states.

        >>> round(ContinuousChain([[0, 1], [1, 0]]).total_variation([0.5])[0.5], 9)
        0.183939721
        """
        wanted = read_durations(times)
        with noting(self.notes) as notes:
            distances = relaxation.distances(*self._mixing_inputs(start), list(wanted.values()))
        title = "Total-variation distance to stationarity"
        return Values(States(wanted), distances, "distance", title, notes, key="t")

    def mixing_time(self, threshold: Number = Fraction(1, 4), start: Start | None = None) -> Value:
        """The first t with d(t) <= threshold: a float, labelled if it has fewer than 12 digits or the chain is exact.

        Args:
            threshold: A number strictly between 0 and 1.
            start: As for `total_variation`.

        >>> round(ContinuousChain([[0, 1], [1, 0]]).mixing_time(), 9)
        0.34657359
        """
        limit = read_parameter(threshold, "the threshold", above=0, below=1).value
        return as_reported(*relaxation.mixing_time(*self._mixing_inputs(start), limit), self.exact)

    def spectral_gap(self) -> Value:
        """The least -Re z over the eigenvalues z of Q other than one 0; so 0 if there are two closed classes.

        It has its digits however small it is, and is labelled as that of a `Chain` is. One state has the gap inf.

        >>> ContinuousChain([[0, "1e-60"], ["2e-60", 0]]).spectral_gap() == Fraction(3, 10**60)
        True
        """
        require_numbers(self.stored)
        if len(self.states) == 1:
            return math.inf
        return as_reported(*gap.spectral_gap(self.stored, self.structure, rates=True), self.exact)

    def simulate(self, t: Number, start: Start, *, seed: int) -> tuple[tuple[float, State], ...]:
        """A random path up to time t: each state that is entered, after the time of its entry. A seed fixes the path.

        Args:
            t: A time of at least 0.
            start: A state, or anything else that `law` takes.
            seed: A whole number of at least 0.

        >>> path = ContinuousChain({("a", "b"): 5}).simulate(100, start="a", seed=1)
        >>> path[0], path[1][1], len(path)
        ((0.0, 'a'), 'b', 2)
        """
        law, end = self.law(start).stored, read_duration(t)
        path = simulation.timed_path(self.stored, law, end, as_integer(seed, "the seed", 0))
        return tuple((time, self.states[x]) for time, x in path)


AnyChain: TypeAlias = Chain | ContinuousChain
"""A chain in either kind of time."""
