"""The infinite products of `gates` at the starting density, in ball arithmetic.

They need no step of the chain, so they bound every model. For L = 1 with two symbols they are the exact answer.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from flint import arb

from markov.ce.certified.balls import ball, ends, log_rest
from markov.ce.certified.gates import Event, Gate, Gates
from markov.ce.model.definition import Model
from trees.common.balls import current_precision

MOST_TERMS = 30_000
"""How many factors are evaluated for all gates together. Past that, one factor stands for a run of them."""


def geometric_sum(term: Callable[[Any], Any], slope: Any, rho: Any, most: int = MOST_TERMS) -> Any:
    """The sum of term(d^t) over t >= 0, for d = 1 - rho and a rising `term` with 0 <= term(x) <= slope*x.

    >>> geometric_sum(lambda x: x, 1, ball(0.25)).str(10, radius=False)
    '4.000000000'
    """
    decay = -log_rest(rho)
    needed = int(((0.7 * current_precision() + (1 + slope / rho).log()) / decay).mid().ceil().fmpq())
    run = -(-needed // most)
    count = -(-needed // run)
    factor = (-decay * run).exp()
    power, inner = factor, arb(0)
    for _ in range(count - 1):
        inner, power = inner + term(power), power * factor
    first = term(arb(1))
    # A run of terms lies below its first term; and, its first term aside, above the first term of the next run.
    return (first + inner * run).union((first + inner) * run + slope * power / rho)


class Products:
    """Bounds on the probabilities of events, from the start of `ce`."""

    def __init__(self, ce: Model, gates: Gates, most: int = MOST_TERMS) -> None:
        self._ce, self._gates, self._rho = ce, gates, ball(ce.schedule.constant)
        self._most = most
        self._sides = [self._both_sides(gate) for gate in gates.all]
        self._kept: dict[int, Any] = {}

    def _both_sides(self, gate: Gate) -> tuple[Any, Any]:
        row = self._ce.start[gate.row]
        inside, outside = (sum(row[a] * weight for a, weight in side) for side in (gate.inside, gate.outside))
        return ball(inside), ball(outside)

    def log_lasting(self, event: Event) -> Any:
        """A ball around a lower bound on log P(event); around log P itself if each gate admits one symbol."""
        return sum(map(self._keep, event), arb(0))

    def at_least(self, events: Iterable[Event]) -> Fraction:
        """A lower bound on the probability of one of `events`."""
        return ends(sum((self.log_lasting(event).lower().exp() for event in events), arb(0)))[0]

    def _keep(self, place: int) -> Any:
        if place not in self._kept:
            (inside, outside), floor = self._sides[place], ball(self._gates.all[place].floor)
            total = geometric_sum(
                lambda x: (x * outside / (x * inside + (1 - x) * floor)).log1p(),
                outside / inside.min(floor),
                self._rho,
                max(self._most // len(self._sides), 4),
            )
            self._kept[place] = -self._ce.samples * total
        return self._kept[place]

    def missing_at_most(self) -> Fraction:
        """An upper bound on P(tau = inf): at each time, Q of the optima is at least so much."""
        optimal = self._gates.optimal
        used = {
            place: (*self._sides[place], ball(self._gates.all[place].ceiling)) for path in optimal for place in path
        }

        def term(x: Any) -> Any:
            passing = {place: x * a / (x * (a + b) + (1 - x) * ceiling) for place, (a, b, ceiling) in used.items()}
            found: Any = sum(math.prod(passing[place] for place in path) for path in optimal)
            return -(1 - found).upper().log()

        # Only the lower end of the sum is used, and that does not rest on the slope.
        total = geometric_sum(term, arb(1), self._rho, max(self._most // sum(map(len, optimal)), 4))
        return ends((-self._ce.samples * total.lower()).exp())[1]
