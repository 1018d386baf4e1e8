"""A chain in time: its law after t steps, how fast that settles, and random paths."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from markov.analysis import derived, distance, gap, mixing, phases, simulation
from markov.analysis.effort import Budget
from markov.analysis.evolution import STEP_ERROR, Evolution, require_in_range
from markov.analysis.structure import Structure
from markov.arithmetic import alike, indicator, row_sums
from markov.inputs.arguments import read_fraction, read_time, read_times
from markov.law import Law
from markov.matrix import Matrix, is_exact, is_symbolic
from markov.surface.claims import reversibility
from markov.surface.core import Core
from markov.surface.results import error_notes, time_notes
from markov.values import PROMISE, Values
from markov.wide import Wide
from trees.common.errors import InputError
from trees.common.limits import require_memory
from trees.common.numbers import as_integer
from trees.common.progress import track
from trees.common.states import State, States
from trees.common.text import quote


class Timing(Core):
    """The quantities of a `Chain` that depend on time. A `start` is whatever `Chain.law` takes."""

    def law_after(self, steps: Any, start: Any) -> Law:
        """start P^steps. In floats the number of steps may be huge.

        >>> from markov import Chain
        >>> round(Chain([[1 - 1e-12, 1e-12], [0, 1]]).law_after(10**12, start=0)[0], 9)
        0.367879441
        """
        return law_under([(self, steps)], start)

    def total_variation(self, times: Any, start: Any = None) -> Values:
        """The distance d(t) between the law at time t and the stationary law, at 0..`times` or at a list of times.

        Without a `start`, it is the largest over all starting states.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], ["1/4", "3/4"]]).total_variation(3)[3]
        Fraction(1, 16)
        """
        steps, error = read_times(times), 0.0
        P, q, starts = self._mixing_inputs(start)
        if is_exact(P):
            distances = distance.exact_distances(P, q, starts, steps)
        else:
            distances, error = distance.float_distances(P, q, starts, steps)
        title = "Total-variation distance to stationarity"
        return Values(States(steps), distances, "distance", title, (*self.notes, *error_notes(error)), key="t")

    def mixing_time(self, threshold: Any = Fraction(1, 4), start: Any = None) -> Any:
        """The first t with d(t) <= threshold: an int, or inf if a period keeps d above it.

        A float chain gives a float where t has more digits than floats decide, labelled if it has fewer than 12.

        >>> from markov import Chain
        >>> Chain([["3/4", "1/4"], ["1/4", "3/4"]]).mixing_time("1/10")
        3
        """
        limit = read_fraction(threshold, "the threshold")
        P, q, starts = self._mixing_inputs(start)
        if limit < phases.lasting_distance(P, self.structure, None if start is None else starts[0]):
            return math.inf
        return _number(*mixing.mixing_time(P, q, starts, limit, aperiodic=self.periods == (1,)), self.exact)

    def _mixing_inputs(self, start: Any) -> tuple[Matrix, Any, Any]:
        """The matrix, its stationary law, and the start laws as rows."""
        self._only_class("Ask chain.watched(a closed class) instead.")
        size = len(self.states)
        if start is None:
            require_memory(150 * size**2, f"the worst start among {size:,} states", "Give a start.")
            P, starts = self.stored, indicator(np.eye(size, dtype=bool), self.stored)
        else:
            P, starts = self._started(start)
        self._require_numbers(P)
        q = alike(P, self.stationary().stored)[1]
        if not is_exact(P):  # Powers scale the rows to sums of 1, and a small distance would show the difference.
            q = q * row_sums(P)
            q = q / q.sum()
        return P, q, starts.reshape((-1, size))

    @staticmethod
    def _require_numbers(P: Matrix) -> None:
        if is_symbolic(P):
            raise InputError("this needs rationals or floats, not formulas: use chain.subs(...) or chain.to_float()")

    def spectral_gap(self, absolute: bool = True) -> Any:
        """1 - max |z| over the eigenvalues z other than one 1; so 0 if the chain is periodic or has two closed classes.

        With `absolute=False` it is 1 - (the second largest eigenvalue) of a reversible chain. It has its digits
        however small it is. A float that has fewer than 12, or that stands for an exact chain's gap, is labelled.

        >>> from markov import Chain
        >>> f"{Chain([[1.0, 1e-30], [2e-30, 1.0]]).spectral_gap():.10g}"
        '3e-30'
        """
        self._require_numbers(self.stored)
        if not absolute and not (claim := reversibility(self, self._tolerance(None))):
            raise InputError(f"absolute=False needs a reversible chain, whose eigenvalues are real. {claim.reason}")
        if absolute or len(self.states) == 1:
            return _number(*gap.spectral_gap(self.stored, self.structure), self.exact)
        halved = derived.lazy(self.stored)  # Its eigenvalues (1 + z)/2 are all non-negative.
        value, error = gap.spectral_gap(halved, Structure(halved))
        return _number(value * 2, error, self.exact)

    def simulate(self, steps: Any, start: Any, *, seed: int) -> tuple[State, ...]:
        """A random path X_0, ..., X_steps. The same seed gives the same path.

        >>> from markov import Chain
        >>> Chain([[0, 1], [1, 0]], states="ab").simulate(3, start="a", seed=1)
        ('a', 'b', 'a', 'b')
        """
        path = simulation.path(self.stored, self.law(start).stored, read_time(steps), as_integer(seed, "the seed", 0))
        return tuple(map(self.states.__getitem__, path))


def _number(value: int | Fraction | Wide, error: float, exact: bool) -> Any:
    """The number that users get: labelled if it has few digits, or if an `exact` chain would make it pass for exact."""
    if not isinstance(value, Wide):
        return value
    if error <= PROMISE and not exact:
        return value.item(0)
    from markov.surface.labelled import with_error

    return with_error(value.item(0), max(error, PROMISE))


def law_under(schedule: Iterable[Any], start: Any) -> Law:
    """The law after one step of each chain in `schedule`, in turn. A pair (chain, t) stands for t steps.

    The chains must have the same states. The result is exact if they and the start all are.

    >>> from markov import Chain
    >>> cooling = (Chain([[1 - Fraction(1, t), Fraction(1, t)], [0, 1]]) for t in range(2, 11))
    >>> law_under(cooling, start=0)[0]
    Fraction(1, 10)
    """
    if not isinstance(schedule, Iterable):
        raise InputError("a schedule is a list of chains or of pairs (chain, steps); for one chain, use law_after")
    budget = Budget("following the law for so many steps")
    law, error, count, notes = None, 0.0, 0, dict[str, None]()
    for stage, entry in enumerate(track(schedule, "Following the schedule"), 1):
        chain, steps = _stage(entry)
        if law is not None and law.states != chain.states and set(law.states) != set(chain.states):
            raise InputError(f"chain {stage} of the schedule has other states than the one before it")
        P, values = chain._started(start if law is None else law)
        evolution = Evolution(P, values[None], [steps], budget)
        error, count = error + evolution.error, count + steps
        notes |= dict.fromkeys(chain.notes)
        law = Law(chain.states, next(iter(evolution))[0])
    if law is None:
        raise InputError("the schedule holds no chain")
    require_in_range(law.stored)
    if not law.exact:
        notes |= dict.fromkeys(time_notes(law.stored, count, error + stage * STEP_ERROR))
    title = f"Law after {quote(count)} step{'s' * (count != 1)}"
    return Law(law.states, law.stored, tuple(notes), title=title, labels=chain.labels)


def _stage(entry: Any) -> tuple[Core, int]:
    chain, steps = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, 1)
    if not isinstance(chain, Core):
        raise InputError(f"a schedule holds chains or pairs (chain, steps), not {quote(entry)}")
    return chain, read_time(steps)
