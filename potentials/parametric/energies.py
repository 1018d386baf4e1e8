"""Path costs and energies of a GA as functions of lambda.

A path costs flips*lambda + s, where s is what its selections cost. So V-bar is the minimum of one line for each
trade-off between flips and s. The steepest line that matters has at most L*M flips, since the least s is had by
mutating straight to the population that the last selection is to return.
"""

from collections.abc import Sequence

from markov.ga import GeneticAlgorithm
from potentials.parametric.piecewise import Piecewise, line, lowest
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.machine.progress import progress
from trees.graph import CostGraph
from trees.tradeoffs import find_tradeoffs

LONGEST = 6
"""The largest L: the elimination takes 8^L operations on functions."""


class PathLines:
    """V-bar from each uniform population to every population. `uniform` holds their positions, by genotype."""

    def __init__(self, ga: GeneticAlgorithm) -> None:
        if ga.length > LONGEST:
            raise TooLargeError(f"a profile in lambda takes L <= {LONGEST}, not {ga.length}. One lambda at a time fits")
        if ga.scheme.replacement:
            raise InputError(
                "a profile in lambda needs a GA whose offspring replace all parents. One lambda at a time works"
            )
        family = ga.family(1)
        if not family.reduction():
            raise AccuracyError("the conditions of Lemma 3.2 fail for this GA, and the profile rests on them")
        layers = family.layers()
        self.states = family.states
        self.uniform = [self.states.position(ga.uniform(genotype)) for genotype in ga.genotypes]
        flips, costs = zip(*layers.terms, strict=True)
        graph = CostGraph.from_palette(layers.states, layers.indptr, layers.indices, layers.labels, costs)
        self._found = find_tradeoffs(graph, flips, self.uniform, ga.length * ga.population, len(self.states))

    def into(self, position: int) -> list[Piecewise]:
        """V-bar from each uniform population to the population at `position`; empty if no generation ends in it."""
        found = [paths.into(position) for paths in self._found]
        return [Piecewise.envelope(lines) for lines in found] if all(found) else []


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
