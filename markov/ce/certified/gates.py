"""Events that hold for ever, and whose probability is therefore an infinite product.

A *gate* is the choice of the next symbol after one prefix, with the feasible symbols split into *inside* and *outside*.
Let `in` and `out` be the sums of C(y, a) p(a) over the two parts, so that a draw passes with probability in/(in + out).
With d = 1 - rho, and t steps later:

- if every draw has passed so far, then out_t = d^t out and in_t >= d^t in + (1 - d^t) floor;
- whatever was drawn, in_t >= d^t in and out_t <= d^t out + (1 - d^t) ceiling, with ceiling the largest outside weight.

`floor` is the least inside weight, divided by L if the positions share one density. An *event* lists gates, and says
that all draws at all times pass them. The events of one list below exclude each other.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from markov.ce.model import CrossEntropy
    from markov.ce.problem import Word

Weights: TypeAlias = tuple[tuple[int, Fraction], ...]
Event: TypeAlias = tuple[int, ...]
"""Positions in `Gates.all`. Gates with nothing outside are always passed, and are left out."""


class Gate(NamedTuple):
    """`row` is the row of the density that is read; `inside` and `outside` pair symbols with their weights."""

    row: int
    inside: Weights
    outside: Weights
    floor: Fraction

    @property
    def ceiling(self) -> Fraction:
        """The largest outside weight."""
        return max(weight for _, weight in self.outside)


class Gates:
    """The gates and events of one model."""

    def __init__(self, ce: CrossEntropy) -> None:
        self._weights, self._rows, self._shared, self._length = ce.space.weights, len(ce.start), ce.shared, ce.length
        self._alike = ce.space.unrestricted
        self._known: dict[tuple[object, tuple[int, ...]], Event] = {}
        self._places: dict[Gate, int] = {}
        words = ce.space.words
        self._paths = self._all_paths()
        self.paths = [self._paths[word] for word in words]
        """For each solution, the gates whose probabilities multiply to Q(s)."""
        self.optimal = [self.paths[s] for s in ce.space.levels[0]]
        self.staying = self._classes(words) if ce.shared else {(s,): path for s, path in enumerate(self.paths)}
        """{solutions: the event that no others are ever drawn}. Only shared pheromone can keep several alive."""
        optima = set(ce.space.levels[0])
        self.missing = (
            [event for members, event in self.staying.items() if optima.isdisjoint(members)]
            if ce.shared
            else self._wrong_turns([words[s] for s in ce.space.levels[0]])
        )
        """Events in which no optimum is ever drawn."""
        self.all = list(self._places)

    def _gate(self, prefix: Word, symbols: Collection[int]) -> Event:
        key = len(prefix) if self._alike else prefix, tuple(sorted(symbols))
        if key not in self._known:
            feasible = [(a, weight) for a, weight in enumerate(self._weights[prefix]) if weight]
            inside = tuple(pair for pair in feasible if pair[0] in symbols)
            outside = tuple(pair for pair in feasible if pair[0] not in symbols)
            floor = min(weight for _, weight in inside) / (self._length if self._shared else 1)
            gate = Gate(len(prefix) % self._rows, inside, outside, floor)
            self._known[key] = (self._places.setdefault(gate, len(self._places)),) if outside else ()
        return self._known[key]

    def _all_paths(self) -> dict[Word, Event]:
        paths: dict[Word, Event] = {(): ()}
        for prefix, weights in self._weights.items():
            for a, weight in enumerate(weights):
                if weight:
                    paths[*prefix, a] = paths[prefix] + self._gate(prefix, (a,))
        return paths

    def _others(self, prefix: Word, symbols: Collection[int]) -> list[int]:
        return [a for a, weight in enumerate(self._weights[prefix]) if weight and a not in symbols]

    def _wrong_turns(self, optima: Iterable[Word]) -> list[Event]:
        """All draws follow an optimum as far as one prefix, and there take a symbol that leads to none."""
        turns = {prefix: self._others(prefix, symbols) for prefix, symbols in _branches(optima).items()}
        return [self._paths[prefix] + self._gate(prefix, wrong) for prefix, wrong in turns.items() if wrong]

    def _classes(self, words: tuple[Word, ...]) -> dict[tuple[int, ...], Event]:
        """Paths with the same arcs lay the same pheromone. They can last only if it lies on no turn that leaves them."""
        classes = defaultdict(list)
        for s, word in enumerate(words):
            classes[tuple(sorted(word))].append(s)
        events = {}
        for arcs, members in classes.items():
            branches = _branches(words[s] for s in members).items()
            if all(set(arcs).isdisjoint(self._others(prefix, symbols)) for prefix, symbols in branches):
                events[tuple(members)] = sum((self._gate(prefix, symbols) for prefix, symbols in branches), ())
        return events


def _branches(words: Iterable[Word]) -> dict[Word, set[int]]:
    """For each prefix of one of `words`, the symbols by which they continue it."""
    branches = defaultdict(set)
    for word in words:
        for i, a in enumerate(word):
            branches[word[:i]].add(a)
    return branches
