"""The costs of a GA as a layered graph, with one layer of nodes before each stage of a generation.

An edge is an entry of a stage, and costs flips * lam + its selection cost. The cheapest path from x once through the
layers to y costs V(x -> y), which is Suzuki's (4.1), and the cheapest path of any number of rounds costs V-bar.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from markov.elimination.storage import Sparse
from markov.ga.operators.base import EntryCost
from markov.ga.operators.patterns import Pattern
from markov.ga.populations import Populations
from markov.ga.scheme import Scheme
from trees.common.containers.arrays import Indices, Mask
from trees.common.machine.progress import progress
from trees.common.showing.states import States
from trees.graph import CostGraph
from trees.logsum import Exact


@dataclass(frozen=True, eq=False)
class Layers:
    """Edge e has `terms[labels[e]]` = (flips, selection cost). Nothing here depends on lam.

    The first n nodes are the populations, under their names. The others lie inside a generation and are named by
    their numbers. Node k stands for the population k mod n.
    """

    scheme: Scheme
    stage_labels: Sequence[Indices]
    terms: Sequence[EntryCost]

    @property
    def states(self) -> States:
        return _skeleton(self.scheme.space, self.scheme.patterns)[0]

    @property
    def indptr(self) -> Indices:
        return _skeleton(self.scheme.space, self.scheme.patterns)[1]

    @property
    def indices(self) -> Indices:
        return _skeleton(self.scheme.space, self.scheme.patterns)[2]

    @cached_property
    def labels(self) -> Indices:
        return np.concatenate(self.stage_labels)

    def palette(self, lam: Exact) -> list[Exact]:
        """The cost of each label."""
        return [flips * lam if flips else cost for flips, cost in self.terms]

    def graph(self, lam: Exact) -> CostGraph:
        """The layered graph at one lam."""
        return CostGraph.from_palette(self.states, self.indptr, self.indices, self.labels, self.palette(lam))

    def free_targets(self, wanted: Mask) -> Indices:
        """For each population, a wanted one that it can reach in a generation at no cost; -1 if there is none."""
        target = np.where(wanted, np.arange(len(wanted), dtype=np.int32), np.int32(-1))
        for pattern, labels in zip(reversed(self.scheme.patterns), reversed(self.stage_labels), strict=True):
            target = np.maximum.reduceat(np.where(labels, np.int32(-1), target[pattern.indices]), pattern.indptr[:-1])
        return target


def layers(scheme: Scheme, beta_grows: bool) -> Layers:
    """The layers as mu falls, with beta growing too or fixed. Label 0 is the only one that costs nothing."""
    with progress("Building the GA's operators"):
        return Layers(scheme, *scheme.costs(beta_grows))


def stack(stages: Sequence[Pattern | Sparse]) -> tuple[Indices, Indices]:
    """The compressed rows of the graph in which each stage leads into the next, and the last into the first."""
    starts = np.cumsum([0, *(len(stage.indptr) - 1 for stage in stages)]).tolist()
    lengths = np.concatenate([np.diff(stage.indptr) for stage in stages])
    targets = [stage.indices.astype(np.int32) + start for stage, start in zip(stages, [*starts[1:-1], 0], strict=True)]
    return np.append(0, np.cumsum(lengths)), np.concatenate(targets)


def node_names(states: States, nodes: int) -> States:
    """The populations, then the numbers of the nodes inside a generation."""
    return States([*states, *range(len(states), nodes)])


@lru_cache(maxsize=4)
def _skeleton(space: Populations, patterns: tuple[Pattern, ...]) -> tuple[States, Indices, Indices]:
    """Shared by the GAs whose operators have the same patterns."""
    indptr, indices = stack(patterns)
    return node_names(space.states, len(indptr) - 1), indptr, indices
