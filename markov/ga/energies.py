"""The virtual energies of a GA, which are worked out beyond the uniform populations only when they are asked for."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from markov.ga.populations import Populations
from markov.ga.reduction import UniformPaths
from trees.certificates import Certificate
from trees.coding import Scale
from trees.common.arrays import Indices
from trees.common.rows import Rows
from trees.common.states import States
from trees.energies import Energies, TreeEdges


class ReducedEnergies(Energies):
    """W from Lemma 3.2, which also says that the stable populations are uniform.

    Ordered populations have the energies of their multisets, as V does not depend on the order and the lemma holds
    for both chains.
    """

    def __init__(
        self,
        space: Populations,
        paths: UniformPaths,
        ordered: bool,
        exact: bool,
        certificate: Callable[[int], Certificate],
    ) -> None:
        self._paths = paths
        self._multiset: Indices | range = space.multiset_of if ordered else range(len(space))
        states: States = space.ordered_states if ordered else space.states
        stable = [states.position((space.genotypes[i],) * space.size) for i in sorted(paths.on_uniform.stable)]
        values = Rows(len(states), self._energy)
        super().__init__(states, values, self._cheapest_tree, certificate, Scale(exact), stable=stable)

    def _energy(self, position: int) -> Any:
        return self._paths.energy(int(self._multiset[position]))

    def _cheapest_tree(self, root: int) -> TreeEdges:
        """The tree on multisets, in which one ordering stands for each; the other orderings enter U for nothing."""
        tree = self._paths.tree(int(self._multiset[root]))
        standing = np.unique(self._multiset, return_index=True)[1]
        standing[self._multiset[root]] = root
        free = self._paths.free_entries
        for position, x in enumerate(self._multiset):
            if position != root:
                to, cost = tree[x] if standing[x] == position else (free[x], Fraction(0))
                yield position, int(standing[to]), cost
