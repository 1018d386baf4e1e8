"""The check of a `Certificate`, in exact arithmetic and with none of the code that made it."""

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trees.certificates import Certificate
from trees.common.arrays import Indices
from trees.common.claims import Claim
from trees.common.numbers import as_cost
from trees.common.progress import track
from trees.common.text import quote
from trees.graph import CostGraph


def check_certificate(V: Any, certificate: Certificate, *, states: Iterable[Hashable] | None = None) -> Claim:
    """Whether `certificate` proves its tree cheapest for the costs `V`: true or false in an `if`, with the reason.

    >>> from trees import virtual_energies
    >>> V = [[0, 2], [1, 0]]
    >>> proof = virtual_energies(V).certificate(0)
    >>> bool(check_certificate(V, proof)), check_certificate([[0, 2], [0, 0]], proof).reason
    (True, 'The tree does not have the stated cost.')
    """
    graph = CostGraph.of(V, states)
    flaw = _flaw_in_tree(graph, certificate) or _flaw_in_sets(certificate) or _flaw_in_edges(graph, certificate)
    statement = f"The certificate proves its tree to {quote(certificate.root)} cheapest"
    return Claim(statement, not flaw, flaw or "The tree costs the sum of the weights, and no tree can cost less.")


def _exact(value: object) -> Any:
    cost = as_cost(value, "a number of the certificate")
    return Fraction(cost) if isinstance(cost, float) and math.isfinite(cost) else cost


def _edges(graph: CostGraph, state: Hashable) -> tuple[Indices, NDArray[Any]]:
    """The position that each edge out of `state` leads to, and its cost."""
    position = graph.states.position(state)
    row = slice(graph.indptr[position], graph.indptr[position + 1])
    return graph.indices[row], graph.meant[graph.labels[row]]


def _flaw_in_tree(graph: CostGraph, proof: Certificate) -> str | None:
    states = graph.states
    if len(proof.order) != len(states) or set(proof.order) != set(states) or proof.root not in states:
        return "The certificate is about other states."
    entering: dict[Hashable, list[Hashable]] = {}
    for source, target in proof.tree:
        entering.setdefault(target, []).append(source)
    reaching = [proof.root]
    for state in reaching:
        reaching += entering.pop(state, [])
    if len(proof.tree) != len(states) - 1 or set(reaching) != set(states):
        return "The edges are not a tree to the root."
    total = Fraction(0)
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
    sums, depth = [Fraction(0)] * (len(waiting) + 1), 0
    for place, state in enumerate(track(proof.order, "Checking the certificate")):
        depth = int(np.searchsorted(negated_stops[:depth], -place))
        while waiting and waiting[-1][0] == place:
            start, stop, weight = waiting.pop()
            if depth and -stop < negated_stops[depth - 1]:
                return "Two sets overlap, and neither holds the other."
            starts[depth], negated_stops[depth], sums[depth + 1] = start, -stop, sums[depth] + _exact(weight)
            depth += 1
        targets, costs = _edges(graph, state)
        rising = np.argsort(costs)
        rising = rising[(places[targets[rising]] != place) & bool(state != proof.root)]
        there = places[targets[rising]]
        shared = np.minimum(starts[:depth].searchsorted(there, "right"), negated_stops[:depth].searchsorted(-there))
        # An edge needs no check if a cheaper one leaves all the sets that it does.
        for first in np.unique(np.minimum.accumulate(shared), return_index=True)[1]:
            if sums[depth] - sums[shared[first]] > _exact(costs[rising[first]]):
                target = graph.states[targets[rising[first]]]
                return f"The edge {quote(state)} -> {quote(target)} costs less than the sets it leaves."
    return None
