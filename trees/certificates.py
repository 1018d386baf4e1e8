"""A proof that a tree is cheapest.

Give weights to some sets of states that do not hold the root, none negative unless its set is a single state. Suppose
that no edge costs less than the sum of the weights of the sets that it leaves. A tree to the root leaves each of these
sets, and a single state exactly once, so it costs at least the sum of all the weights. A tree that costs just that
much is cheapest. The check is in exact arithmetic, and shares no code with the algorithm that finds the weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Value
from trees.graph import CostGraph, Costs, Names, Palette
from trees.numbers.scalars import Cost, as_cost, public

_SETS, _TREE, _ORDER = ("first", "last", "size", "weight"), ("from", "to"), ("place", "state")


@dataclass(frozen=True, repr=False)
class Certificate(Result):
    """A `tree` to `root` as pairs (x, y), its `cost`, and weighted `sets`. Numbers are exact, also for float costs.

    A set is written (start, stop, weight) and holds `order[start:stop]`, so nested sets take little room.

    Args:
        root: The state that the tree leads to.
        cost: The cost of the tree, and the sum of the weights.
        tree: The edges (x, y).
        order: Every state, lined up so that each set is a stretch.
        sets: A triple (start, stop, weight) for each set.

    >>> proof = Certificate(root=0, cost=1, tree=((1, 0),), order=(0, 1), sets=((1, 2, 1),))
    >>> bool(check_certificate([[0, 2], [1, 0]], proof))
    True
    """

    root: State
    cost: Value
    tree: tuple[tuple[State, State], ...]
    order: tuple[State, ...]
    sets: tuple[tuple[int, int, Value], ...]

    @classmethod
    def of(cls, saved: Result) -> "Certificate":
        """The certificate that `evochain.load` read from a .json file, rebuilt from its tables.

        Args:
            saved: A saved certificate, or a certificate.

        >>> Certificate.of(Certificate(root=0, cost=0, tree=(), order=(0,), sets=())).root
        0
        """
        if isinstance(saved, cls):
            return saved
        tables = saved.tables() if isinstance(saved, Result) else ()
        if [tuple(table.columns) for table in tables] != [_SETS, _TREE, _ORDER]:
            raise InputError("this is not a whole certificate of a tree: save one as .json, which holds all its tables")
        stretches, edges, places = (table.rows for table in tables)
        order, tree = tuple(state for _, state in places), tuple((x, y) for x, y in edges)
        place, leaving = {state: k for k, state in enumerate(order)}, dict(tree)
        roots = [state for state in order if state not in leaving]
        if not roots or any(first not in place or last not in place for first, last, _, _ in stretches):
            raise InputError("the certificate is damaged: its tree has no root, or a set has a state outside the order")
        sets = tuple((place[first], place[last] + 1, weight) for first, last, _, weight in stretches)
        return cls(roots[0], public(sum((_exact(weight) for _, _, weight in sets), Fraction(0))), tree, order, sets)

    def summary(self) -> Sequence[str]:
        return [say("Every tree to {} costs at least {}, the sum of these weights.", quote(self.root), self.cost)]

    def tables(self) -> Sequence[Table]:
        rows = [(self.order[start], self.order[stop - 1], stop - start, weight) for start, stop, weight in self.sets]
        return [
            Table("Sets, as stretches of the order", _SETS, rows),
            Table("A tree of that cost", _TREE, self.tree),
            Table("The order", _ORDER, list(enumerate(self.order))),
        ]


def check_certificate(V: Costs, certificate: Result, *, states: Names = None) -> Claim:
    """Whether `certificate` proves its tree cheapest for the costs `V`: true or false in an `if`, with the reason.

    Args:
        V: The costs, in any form that `virtual_energies` takes.
        certificate: From `Energies.certificate`, loaded from a .json file, or made by hand.
        states: The names of the states, as for `virtual_energies`.

    >>> from trees import virtual_energies
    >>> V = [[0, 2], [1, 0]]
    >>> proof = virtual_energies(V).certificate(0)
    >>> bool(check_certificate(V, proof)), check_certificate([[0, 2], [0, 0]], proof).reason
    (True, 'The tree does not have the stated cost.')
    """
    graph, certificate = CostGraph.of(V, states), Certificate.of(certificate)
    flaw = _flaw_in_tree(graph, certificate) or _flaw_in_sets(certificate) or _flaw_in_edges(graph, certificate)
    statement = f"The certificate proves its tree to {quote(certificate.root)} cheapest"
    return Claim(statement, not flaw, flaw or "The tree costs the sum of the weights, and no tree can cost less.")


def _exact(value: object) -> Cost:
    cost = as_cost(value, "a number of the certificate")
    return Fraction(cost) if isinstance(cost, float) and math.isfinite(cost) else cost


def _edges(graph: CostGraph, state: State) -> tuple[Indices, Palette]:
    """The position that each edge out of `state` leads to, and its cost."""
    position = graph.states.position(state)
    row = slice(graph.indptr[position], graph.indptr[position + 1])
    return graph.indices[row], graph.meant[graph.labels[row]]


def _flaw_in_tree(graph: CostGraph, proof: Certificate) -> str | None:
    states = graph.states
    if len(proof.order) != len(states) or set(proof.order) != set(states) or proof.root not in states:
        return "The certificate is about other states."
    entering: dict[State, list[State]] = {}
    for source, target in proof.tree:
        entering.setdefault(target, []).append(source)
    reaching = [proof.root]
    for state in reaching:
        reaching += entering.pop(state, [])
    if len(proof.tree) != len(states) - 1 or set(reaching) != set(states):
        return "The edges are not a tree to the root."
    total: Cost = Fraction(0)
    for source, target in proof.tree:
        targets, costs = _edges(graph, source)
        costs = costs[targets == states.position(target)]
        if not len(costs):
            return f"There is no edge {quote(source)} -> {quote(target)}."
        total += _exact(min(costs))
    return None if total == _exact(proof.cost) else "The tree does not have the stated cost."


def _flaw_in_sets(proof: Certificate) -> str | None:
    root = proof.order.index(proof.root)
    for start, stop, weight in proof.sets:
        if not 0 <= start < stop <= len(proof.order) or start <= root < stop:
            return "A set is empty, or holds the root."
        if stop - start > 1 and _exact(weight) < 0:
            return "A set of several states has a negative weight."
    if sum(_exact(weight) for _, _, weight in proof.sets) != _exact(proof.cost):
        return "The weights do not add up to the stated cost."
    return None


def _flaw_in_edges(graph: CostGraph, proof: Certificate) -> str | None:
    """Walk along the order, with the sets that hold the current state on a stack, the largest first."""
    places = np.argsort([graph.states.position(state) for state in proof.order])
    waiting = sorted(proof.sets, key=lambda entry: (-entry[0], entry[1]))
    # Both rise along the stack, and the first `depth` entries are in use.
    starts, negated_stops = np.zeros((2, len(waiting)), dtype=np.int64)
    sums: list[Cost] = [Fraction(0)] * (len(waiting) + 1)
    depth = 0
    for place, state in enumerate(track(proof.order, "Checking the certificate")):
        depth = int(np.searchsorted(negated_stops[:depth], -place))
        while waiting and waiting[-1][0] == place:
            start, stop, weight = waiting.pop()
            if depth and -stop < negated_stops[depth - 1]:
                return "Two sets overlap, and neither holds the other."
            starts[depth], negated_stops[depth], sums[depth + 1] = start, -stop, sums[depth] + _exact(weight)
            depth += 1
        if state == proof.root:
            continue
        targets, costs = _edges(graph, state)
        rising = np.argsort(costs)
        rising = rising[places[targets[rising]] != place]
        there = places[targets[rising]]
        shared = np.minimum(starts[:depth].searchsorted(there, "right"), negated_stops[:depth].searchsorted(-there))
        # An edge needs no check if a cheaper one leaves all the sets that it does.
        for first in np.unique(np.minimum.accumulate(shared), return_index=True)[1]:
            if sums[depth] - sums[shared[first]] > _exact(costs[rising[first]]):
                target = graph.states[targets[rising[first]]]
                return f"The edge {quote(state)} -> {quote(target)} costs less than the sets it leaves."
    return None
