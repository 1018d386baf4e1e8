"""Events that hold for ever, and whose probability is therefore an infinite product.

A *gate* is the choice of the next symbol after one prefix, with the feasible symbols split into *inside* and *outside*.
Let `in` and `out` be the sums of C(y, a) p(a) over the two parts, so that a draw passes with probability in/(in + out).
With d = 1 - rho, and t steps later:

- if every draw has passed so far, then out_t = d^t out and in_t >= d^t in + (1 - d^t) floor;
- whatever was drawn, in_t >= d^t in and out_t <= d^t out + (1 - d^t) ceiling, with ceiling the largest outside weight.

`floor` is the least inside weight. Ants that share pheromone lay 1/L on each arc of a path, and a path leaves a node
once, so for them floor and ceiling are divided by L. An *event* lists gates, and says that all draws always pass them.

`Products` bounds events from the starting density, in ball arithmetic. That needs no step of the chain, so it serves
every model. For L = 1 with two symbols it is the exact answer.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from flint import arb

from markov.ce.model.definition import Model
from markov.domains.balls import ends, log_rest, probability_ball
from markov.problems.words import Word
from trees.common.balls import current_precision

Weights: TypeAlias = tuple[tuple[int, Fraction], ...]
Event: TypeAlias = tuple[int, ...]
"""Positions in `Gates.all`. Gates with nothing outside are always passed, and are left out."""

MOST_TERMS = 30_000
"""How many factors are evaluated for all gates together. Past that, one factor stands for a run of them."""


class Gate(NamedTuple):
    """`row` is the row of the density that is read; `inside` and `outside` pair symbols with their weights."""

    row: int
    inside: Weights
    outside: Weights
    floor: Fraction
    ceiling: Fraction


class Gates:
    """The gates and events of one model."""

    def __init__(self, ce: Model) -> None:
        self._weights, self._rows, self._alike = ce.space.weights, len(ce.start), ce.space.unrestricted
        self._deposit = Fraction(1, ce.length if ce.shared else 1)
        self._known: dict[tuple[int | Word, tuple[int, ...]], Event] = {}
        self._places: dict[Gate, int] = {}
        words = ce.space.words
        self._paths = self._all_paths()
        self.paths = [self._paths[word] for word in words]
        """For each solution s, the event that every draw is s. The probabilities of its gates multiply to Q(s)."""
        self.optimal = [self.paths[s] for s in ce.space.levels[0]]
        self.missing = self._wrong_turns(words[s] for s in ce.space.levels[0])
        """Events that exclude each other, and in which no optimum is ever drawn."""
        self.all = list(self._places)

    def _gate(self, prefix: Word, symbols: Collection[int]) -> Event:
        key = len(prefix) if self._alike else prefix, tuple(sorted(symbols))
        if key not in self._known:
            feasible = [(a, weight) for a, weight in enumerate(self._weights[prefix]) if weight]
            inside = tuple(pair for pair in feasible if pair[0] in symbols)
            outside = tuple(pair for pair in feasible if pair[0] not in symbols)
            self._known[key] = ()
            if outside:
                floor, ceiling = min(weight for _, weight in inside), max(weight for _, weight in outside)
                gate = Gate(len(prefix) % self._rows, inside, outside, floor * self._deposit, ceiling * self._deposit)
                self._known[key] = (self._places.setdefault(gate, len(self._places)),)
        return self._known[key]

    def _all_paths(self) -> dict[Word, Event]:
        paths: dict[Word, Event] = {(): ()}
        for prefix, weights in self._weights.items():
            for a, weight in enumerate(weights):
                if weight:
                    paths[*prefix, a] = paths[prefix] + self._gate(prefix, (a,))
        return paths

    def _wrong_turns(self, optima: Iterable[Word]) -> list[Event]:
        """All draws follow an optimum as far as one prefix, and there take a symbol that leads to none."""
        right = defaultdict(set)
        for word in optima:
            for i, a in enumerate(word):
                right[word[:i]].add(a)
        wrong = {y: {a for a, weight in enumerate(self._weights[y]) if weight} - turns for y, turns in right.items()}
        return [self._paths[prefix] + self._gate(prefix, turns) for prefix, turns in wrong.items() if turns]


def geometric_sum(term: Callable[[arb], arb], slope: arb, rho: arb, most: int = MOST_TERMS) -> arb:
    """The sum of term(d^t) over t >= 0, for d = 1 - rho and a rising `term` with 0 <= term(x) <= slope*x.

    >>> geometric_sum(lambda x: x, 1, probability_ball(0.25)).str(10, radius=False)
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
        self._ce, self._gates, self._rho = ce, gates, probability_ball(ce.schedule.constant)
        self._most = most
        self._sides = [self._both_sides(gate) for gate in gates.all]
        self._kept: dict[int, arb] = {}

    def _both_sides(self, gate: Gate) -> tuple[arb, arb]:
        row = self._ce.start[gate.row]
        inside, outside = (sum(row[a] * weight for a, weight in side) for side in (gate.inside, gate.outside))
        return probability_ball(inside), probability_ball(outside)

    def log_lasting(self, event: Event) -> arb:
        """A ball around a lower bound on log P(event); around log P itself if each gate admits one symbol."""
        return sum(map(self._keep, event), arb(0))

    def at_least(self, events: Iterable[Event]) -> Fraction:
        """A lower bound on the probability of one of `events`."""
        return ends(sum((self.log_lasting(event).lower().exp() for event in events), arb(0)))[0]

    def _keep(self, place: int) -> arb:
        if place not in self._kept:
            (inside, outside), floor = self._sides[place], probability_ball(self._gates.all[place].floor)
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
            place: (*self._sides[place], probability_ball(self._gates.all[place].ceiling))
            for path in optimal
            for place in path
        }

        def term(x: arb) -> arb:
            passing = {place: x * a / (x * (a + b) + (1 - x) * ceiling) for place, (a, b, ceiling) in used.items()}
            found = sum((math.prod((passing[place] for place in path), start=arb(1)) for path in optimal), arb(0))
            return -(1 - found).upper().log()

        # Only the lower end of the sum is used, and that does not rest on the slope.
        total = geometric_sum(term, arb(1), self._rho, max(self._most // sum(map(len, optimal)), 4))
        return ends((-self._ce.samples * total.lower()).exp())[1]
