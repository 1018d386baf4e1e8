"""Path costs and energies of a GA as functions of lambda.

A path costs flips*lambda + s, where s is what its selections cost. So V-bar is the minimum of one line for each number
of flips, and all those lines come from one search, in a graph that has a copy of the GA's layers for each number.
The steepest line that matters has at most L*M flips, since the least s is had by mutating straight to the population
that the last selection is to return.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.ga import GeneticAlgorithm
from markov.ga.layers import Layers
from markov.ga.size import edge_count
from potentials.piecewise import Piecewise, line, lowest
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.limits import require_memory
from trees.common.progress import progress, track
from trees.common.states import States
from trees.graph import CostGraph
from trees.paths import shortest_paths

LONGEST = 6
"""The largest L: the elimination takes 8^L operations on functions."""

_BYTES_PER_EDGE = 24
_BYTES_PER_NODE = 150
_BYTES_PER_DISTANCE = 14


class PathLines:
    """V-bar from each uniform population to every population. `uniform` holds their positions, by genotype."""

    def __init__(self, ga: GeneticAlgorithm) -> None:
        if ga.length > LONGEST:
            raise TooLargeError(f"a profile in lambda takes L <= {LONGEST}, not {ga.length}. One lambda at a time fits")
        copies = ga.length * ga.population + 1
        # First by formula, without crossover's edges, so that most refusals come before anything is built.
        _require_room(ga, copies * edge_count(ga.length, ga.population), 0)
        family = ga.family(1)
        layers = family.layers()
        _require_room(ga, copies * len(layers.indices), copies * len(layers.indptr))
        self.states = family.states
        self.uniform = [self.states.position(ga.uniform(genotype)) for genotype in ga.genotypes]
        if not family.reduction():
            raise AccuracyError("the conditions of Lemma 3.2 fail for this GA, and the profile rests on them")
        paths = shortest_paths(_counting_flips(layers, copies), self.uniform)
        found = (paths.nearest({source: Fraction(0)}) for source in track(self.uniform, "Sorting the path costs"))
        self._found = [(labels.reshape(copies, -1)[:, : len(self.states)].T.copy(), costs) for labels, costs in found]

    def into(self, position: int) -> list[Piecewise]:
        """V-bar from each uniform population to the population at `position`."""
        functions = []
        for labels, costs in self._found:
            # The costs rise with their labels, and more flips are of use only for a lower cost.
            lines, least = [], len(costs)
            for flips, label in enumerate(labels[position].tolist()):
                if label < least and not isinstance(cost := costs[label], float):
                    lines.append((flips, cost))
                    least = label
            functions.append(Piecewise.envelope(lines))
        return functions


def _require_room(ga: GeneticAlgorithm, edges: int, nodes: int) -> None:
    require_memory(
        edges * _BYTES_PER_EDGE + nodes * (_BYTES_PER_NODE + _BYTES_PER_DISTANCE * len(ga.genotypes)),
        f"the profile in lambda at L = {ga.length} and M = {ga.population}",
        "One lambda at a time fits, and so does a smaller population",
    )


def _counting_flips(layers: Layers, copies: int) -> CostGraph:
    """The graph of selection costs whose node k*nodes + x is node x of the layers, reached with k flips."""
    nodes = len(layers.indptr) - 1
    flips = np.array([count for count, _ in layers.terms], dtype=np.int32)[layers.labels]
    targets = layers.indices.astype(np.int32) + flips * nodes
    kept = [flips < copies - k for k in range(copies)]
    lengths = np.concatenate([np.add.reduceat(keep, layers.indptr[:-1], dtype=np.int64) for keep in kept])
    return CostGraph.from_palette(
        States(range(copies * nodes)),
        np.append(0, np.cumsum(lengths)),
        np.concatenate([targets[keep] + k * nodes for k, keep in enumerate(kept)]),
        np.concatenate([layers.labels[keep] for keep in kept]),
        [cost for _, cost in layers.terms],
    )


def relative_energies(costs: Sequence[Sequence[Piecewise]]) -> list[Piecewise]:
    """W - W_min on a complete graph, by eliminating states in (min, +).

    Removing the last state k, whose cheapest exit costs e(k), leaves V'(i, j) = min(V(i, j), V(i, k) + V(k, j) - e(k)).
    Going back, W(k) = min over i < k of W(i) + V(i, k) - e(k).
    """
    V, n = [list(row) for row in costs], len(costs)
    exits = {}
    with progress("Eliminating states", sum(k * k for k in range(n))) as advance:
        for k in range(n - 1, 0, -1):
            exits[k] = lowest(V[k][:k])
            onward = [cost - exits[k] for cost in V[k][:k]]
            for i in range(k):
                V[i][:k] = [V[i][j] if i == j else V[i][j].minimum(V[i][k] + onward[j]) for j in range(k)]
                advance(k)
    energies = [line(0)]
    for k in range(1, n):
        energies.append(lowest(energies[i] + V[i][k] for i in range(k)) - exits[k])
    least = lowest(energies)
    return [energy - least for energy in energies]
