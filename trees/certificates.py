"""A proof that a tree is cheapest.

Give weights to some sets of states that do not hold the root, none negative unless its set is a single state. Suppose
that no edge costs less than the sum of the weights of the sets that it leaves. A tree to the root leaves each of these
sets, and a single state exactly once, so it costs at least the sum of all the weights. A tree that costs just that
much is cheapest. `trees.checking` verifies this and shares no code with the algorithm.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from trees.common.numbers import Cost, public
from trees.common.results import Result
from trees.common.states import State, States
from trees.common.tables import Table
from trees.common.text import for_reading, quote
from trees.contraction import Contraction, spans


@dataclass(frozen=True, repr=False)
class Certificate(Result):
    """A `tree` to `root` as pairs (x, y), its `cost`, and weighted `sets`. Numbers are exact, also for float costs.

    A set is written (start, stop, weight) and holds `order[start:stop]`, so nested sets take little room.
    """

    root: State
    cost: Any
    tree: tuple[tuple[State, State], ...]
    order: tuple[State, ...]
    sets: tuple[tuple[int, int, Any], ...]

    def summary(self) -> Sequence[str]:
        return [f"Every tree to {quote(self.root)} costs at least {for_reading(self.cost)}, the sum of these weights."]

    def tables(self) -> Sequence[Table]:
        rows = [(self.order[start], self.order[stop - 1], stop - start, weight) for start, stop, weight in self.sets]
        return [
            Table("Sets, as stretches of the order", ("first", "last", "size", "weight"), rows),
            Table("A tree of that cost", ("from", "to"), self.tree),
            Table("The order", ("place", "state"), list(enumerate(self.order))),
        ]


def certify(states: States, sets: Contraction, root: int, tree: Iterable[tuple[int, int, Cost]] = ()) -> Certificate:
    """The certificate of a cheapest tree, by default the contraction's own: the sets that do not hold the root."""
    start, stop = spans(sets.parent, sets.size)
    above = set(sets.holding(root))
    kept = [number for number, weight in enumerate(sets.weight) if weight != 0 and number not in above]
    return Certificate(
        states[root],
        public(sets.scale.value(sum(sets.weight[number] for number in kept))),
        tuple((states[source], states[target]) for source, target, _ in tree or sets.tree(root)),
        tuple(states[position] for position in sorted(range(sets.size), key=start.__getitem__)),
        tuple((start[number], stop[number], public(sets.scale.value(sets.weight[number]))) for number in kept),
    )
