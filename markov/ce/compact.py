"""The compact GA as users meet it."""

from __future__ import annotations

from markov.ce.exact.absorption import Absorption, Runtime
from markov.ce.exact.chains import within_reach
from markov.ce.exact.compact import CompactChain
from markov.ce.exact.fixation import compact_fixation_time
from markov.ce.model.border import Border, Locus
from markov.ce.model.compact import CompactModel
from markov.ce.simulation.compact import simulate_compact
from markov.ce.simulation.plan import Plan
from markov.ce.simulation.times import SimulatedTime
from markov.problems import Problem
from markov.problems.tables import PerWord, as_problem
from markov.problems.words import BITS
from markov.results.times import StepCount
from trees.common.wording.values import Number


class CompactGA(CompactModel):
    """The compact genetic algorithm on one problem.

    Args:
        cost: A ready `Problem` on bits, {string: cost}, or a function of the string. It is minimised.
        K: A frequency moves by 1/K. It is at least 1, and need not be whole.
        margin: The frequencies stay within [margin, 1 - margin].
        length: The number L of bits, for a cost function.
        optimum: The least cost, for simulating a problem that is too large to list.

    >>> from markov.ce import OneMax
    >>> round(float(CompactGA(OneMax(3), K=6, margin="1/6").runtime().mean), 6)
    2.410385
    """

    def __init__(
        self,
        cost: Problem | PerWord[Number],
        K: Number,
        margin: Number | None = None,
        *,
        length: int | None = None,
        optimum: Number | None = None,
    ) -> None:
        alphabet = BITS if callable(cost) and not isinstance(cost, Problem) else None
        super().__init__(as_problem(cost, alphabet=alphabet, length=length, optimum=optimum), K, margin)

    def chain(self, *, floats: bool = False) -> CompactChain:
        """The finite chain of the frequencies. A state has the row (1 - p, p) for each locus.

        Args:
            floats: Give up exactness for speed.

        >>> chain = CompactGA({"00": 2, "01": 1, "10": 1, "11": 0}, K=2).chain()
        >>> len(chain.states), len(chain.orbits.states)
        (6, 4)
        """
        return CompactChain(self, floats)

    def runtime(self, *, floats: bool = False) -> Runtime:
        """tau, the first step that draws an optimum. It is exact if the model is and that takes seconds at most.

        Args:
            floats: Give up exactness for speed.

        >>> CompactGA({"0": 1, "1": 0}, K=4, margin="1/4").runtime().mean
        Fraction(1, 3)
        """
        return within_reach(lambda floats: CompactChain(self, floats), lambda chain: chain.tau, floats)

    def absorption(self, *, floats: bool = False) -> Absorption:
        """Without a margin, the string on which the frequencies freeze, and after how long.

        Args:
            floats: Give up exactness for speed.

        >>> CompactGA({"0": 0, "1": 0}, K=2).absorption()["1"]
        Fraction(1, 2)
        """
        return CompactChain(self, floats).freezing()

    def fixation_time(self, locus: Locus = 1, border: Number | None = None, *, floats: bool = False) -> StepCount:
        """The number of steps until a frequency is at the margin, or without one at 0 or 1.

        Args:
            locus: Which frequency, counted from 1; or "any" or "all".
            border: A distance from 0 and 1 that counts instead of the margin.
            floats: Give up exactness for speed.

        >>> CompactGA({"0": 0, "1": 0}, K=4).fixation_time().mean
        Fraction(28, 3)
        """
        return compact_fixation_time(self, Border.read(self, locus, border), floats)

    def simulate(self, steps: int, runs: int = 1000, seed: int = 0, *, confidence: Number = 0.95) -> SimulatedTime:
        """Estimates of tau from independent runs.

        Args:
            steps: The last step t of a run.
            runs: How many runs there are.
            seed: The seed of the random numbers.
            confidence: The level of each interval, in (0, 1).

        >>> 1 / 3 in CompactGA({"0": 1, "1": 0}, K=4, margin="1/4").simulate(20).mean
        True
        """
        return simulate_compact(self, Plan.read(steps, runs, seed, confidence))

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
        """Estimates of `fixation_time` from independent runs.

        Args:
            steps: The last step t of a run.
            runs: How many runs there are.
            seed: The seed of the random numbers.
            locus: As for `fixation_time`.
            border: Likewise.
            confidence: The level of each interval, in (0, 1).

        >>> 28 / 3 in CompactGA({"0": 0, "1": 0}, K=4).simulate_fixation(200).mean
        True
        """
        return simulate_compact(self, Plan.read(steps, runs, seed, confidence), Border.read(self, locus, border))
