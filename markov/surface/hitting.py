"""Whether, when and where a chain first enters a set of targets.

Targets are a set of states, one state, a predicate or a label. T = min{t >= 0: X_t is a target}.
"""

from typing import Any

from markov.analysis import hitting, passage, variance
from markov.inputs.arguments import read_time, read_times
from markov.law import Law
from markov.matrix import nonzero
from markov.surface.core import Core
from markov.surface.results import HittingDistribution, PairValues, time_notes
from markov.values import Values
from trees.common.errors import InputError
from trees.common.states import States
from trees.common.text import quote


class Hitting(Core):
    """The hitting quantities of a `Chain`."""

    def hitting_probabilities(self, targets: Any, within: Any = None) -> Values:
        """The probability from each state of being in `targets` at some time, or `within` so many steps.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).hitting_probabilities({0})[1]
        Fraction(1, 3)
        """
        goal = self._mask(targets)
        title = self._title("Probability of reaching", goal)
        if within is None:
            with self._solving() as notes:
                hit, miss = hitting.probabilities(self.stored, self.structure, goal)
        else:
            steps = read_time(within)
            hit, miss, error = hitting.within(self.stored, goal, steps)
            title, notes = f"{title} by step {quote(steps)}", [*self.notes, *time_notes(hit, steps, error)]
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def hitting_times(self, targets: Any) -> Values:
        """The mean number of steps until the chain is in `targets`: 0 there, and inf where they may be missed.

        >>> from markov import Chain
        >>> Chain([[1.0, 1e-20], [0.5, 0.5]]).hitting_times({1})[0]
        1e+20
        """
        goal = self._mask(targets)
        with self._solving() as notes:
            times, infinite = hitting.mean_times(self.stored, self.structure, goal)
        title = self._title("Mean time to reach", goal)
        return Values(self.states, times, "mean time", title, notes, infinite=infinite)

    def hitting_variances(self, targets: Any) -> Values:
        """Var T from each state, and inf where the targets may be missed.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], [0, 1]]).hitting_variances({1})[0]
        Fraction(12, 1)
        """
        goal = self._mask(targets)
        with self._solving() as notes:
            values, infinite = variance.variances(self.stored, self.structure, goal)
        title = self._title("Variance of the time to reach", goal)
        return Values(self.states, values, "variance", title, notes, infinite=infinite)

    def hitting_distribution(self, targets: Any, times: Any, start: Any) -> HittingDistribution:
        """The law of T from `start`, at the times 0..`times` or at a list of times, which may be huge.

        >>> from markov import Chain
        >>> found = Chain([["3/4", "1/4"], [0, 1]]).hitting_distribution({1}, 2, start=0)
        >>> found.pmf[2], found.cdf[2], found.survival[2]
        (Fraction(3, 16), Fraction(7, 16), Fraction(9, 16))
        """
        goal, steps = self._mask(targets), read_times(times)
        P, law = self._started(start)
        table, error = hitting.distribution(P, goal, law, steps)
        title = self._title("Law of the time T to reach", goal)
        return HittingDistribution(States(steps), table, title, (*self.notes, *time_notes(table, steps[-1], error)))

    def committor(self, source: Any, target: Any) -> Values:
        """The probability of being in `target` before being in `source`, from each state.

        >>> from markov import Chain
        >>> Chain([[0, 1, 0], ["1/4", 0, "3/4"], [0, 1, 0]]).committor({0}, {2})[1]
        Fraction(3, 4)
        """
        avoided, goal = self._mask(source), self._mask(target)
        if (shared := avoided & goal).any():
            raise InputError(f"the state {quote(self.states[shared.argmax()])} is in both the source and the target")
        with self._solving() as notes:
            hit, miss = hitting.probabilities(self.stored, self.structure, goal, avoided)
        title = self._title(self._title("Probability of reaching", goal) + " before", avoided)
        return Values(self.states, hit, "probability", title, notes, complement=miss)

    def absorption_probabilities(self) -> PairValues:
        """`result[x, k]` is the probability of ending in `closed_classes[k]` from x.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).absorption_probabilities()[1, 1]
        Fraction(2, 3)
        """
        with self._solving() as notes:
            ends = hitting.absorption(self.stored, self.structure)
        columns, headings = States(range(ends.shape[1])), ("from", "closed class", "probability")
        return PairValues(self.states, columns, ends, headings, "Absorption probabilities", notes)

    def absorption_law(self, start: Any, targets: Any = None) -> Law:
        """The law of the state where the chain first enters `targets`, or a closed class that holds none of them.

        >>> from markov import Chain
        >>> Chain([[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]).absorption_law(1)[2]
        Fraction(2, 3)
        """
        stop = self.structure.recurrent if targets is None else hitting.stops(self.structure, self._mask(targets))
        P, law = self._started(start)
        with self._solving() as notes:
            entered = hitting.entrance(P, stop, law)
        return Law(self.states, entered, notes, title="Absorption law", labels=self.labels)

    def expected_visits(self, start: Any, targets: Any = None) -> Values:
        """The mean number of times t < T at each state, counting the start. Without targets, in all time.

        It is inf on a closed class without targets that may be entered.

        >>> from markov import Chain
        >>> dict(Chain([["3/4", "1/4"], [0, 1]]).expected_visits(0))
        {0: Fraction(4, 1), 1: inf}
        """
        goal = self.structure.nothing() if targets is None else self._mask(targets)
        stop = hitting.stops(self.structure, goal)
        P, law = self._started(start)
        endless = stop & self.structure.reached(nonzero(law) & ~goal, goal)
        title = "Mean visits" if targets is None else self._title("Mean visits before", goal)
        with self._solving() as notes:
            visits = hitting.visits(P, stop, law)
        return Values(self.states, visits, "visits", title, notes, infinite=endless)

    def passage_times(self) -> PairValues:
        """`result[x, y]` is the mean time from x to y: 0 if x = y, and inf if y may be missed.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], ["1/2", "1/2"]]).passage_times()[0, 1]
        Fraction(4, 1)
        """
        with self._solving() as notes:
            times, infinite = passage.passage_times(self.stored, self.structure)
        headings = ("from", "to", "mean time")
        return PairValues(self.states, self.states, times, headings, "Mean passage times", notes, infinite)
