"""Events that hold for ever, and whose probability is therefore an infinite product.

A *gate* is the choice of the next symbol after one prefix, with the feasible symbols split into *inside* and *outside*.
Let `in` and `out` be the sums of C(y, a) p(a) over the two parts, so that a draw passes with probability in/(in + out).
With d = 1 - rho, and t steps later:

- if every draw has passed so far, then out_t = d^t out and in_t >= d^t in + (1 - d^t) floor;
- whatever was drawn, in_t >= d^t in and out_t <= d^t out + (1 - d^t) ceiling, with ceiling the largest outside weight.

`floor` is the least inside weight. Ants that share pheromone lay 1/L on each arc of a path, and a path leaves a node
once, so for them floor and ceiling are divided by L. An *event* lists gates, and says that all draws always pass them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from markov.ce.model.definition import Model
from markov.problems.words import Word

Weights: TypeAlias = tuple[tuple[int, Fraction], ...]
Event: TypeAlias = tuple[int, ...]
"""Positions in `Gates.all`. Gates with nothing outside are always passed, and are left out."""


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
        self._known: dict[tuple[object, tuple[int, ...]], Event] = {}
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
