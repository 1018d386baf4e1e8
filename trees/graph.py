"""A cost graph: a digraph on named states in which the edge x -> y has a finite cost V(x, y).

A cost of 0 is an edge like any other, an infinite cost is no edge, and an edge from a state to itself is ignored.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trees.common.arrays import Indices, objects
from trees.common.floats import Rounding
from trees.common.limits import require_memory
from trees.common.numbers import Cost
from trees.common.states import States

_BYTES_PER_EDGE = 100
_MOST_ENTRIES_READ, _MOST_VALUES_READ = 10_000, 1_000
"""Beyond these, floats keep their binary values, and their rounding alone makes the ties."""


class CostGraph:
    """The validated form of costs, in compressed rows.

    The edges out of the state at position i are numbered `indptr[i]` to `indptr[i + 1] - 1`. Edge e leads to position
    `indices[e]` and costs `palette[labels[e]]`. The palette is an array of int64, of float64 or of `Cost` objects.

    >>> graph = CostGraph.of({("a", "b"): "1/2", ("b", "a"): 0})
    >>> graph.states, graph.exact, graph.cost(0)
    (('a', 'b'), True, Fraction(1, 2))
    """

    given = Rounding()
    """The rounding of the costs as they were given."""

    def __init__(self, states: States, indptr: Indices, indices: Indices, labels: Indices, palette: NDArray[Any]):
        self.states = states
        self._rows = indptr, indices, labels, palette

    @staticmethod
    def of(V: Any, states: Iterable[Hashable] | None = None) -> CostGraph:
        """Check and copy costs in any of the forms that `virtual_energies` takes."""
        from trees.reading import read_costs

        return read_costs(V, states)

    @staticmethod
    def from_palette(
        states: States, indptr: Indices, indices: Indices, labels: Indices, palette: Sequence[Cost] | NDArray[Any]
    ) -> CostGraph:
        """Trust the arrays, with finite costs: nothing is checked, sorted or renumbered."""
        if not isinstance(palette, np.ndarray):
            floats = len(palette) > 0 and all(isinstance(cost, float) for cost in palette)
            palette = np.fromiter(palette, dtype=float if floats else object, count=len(palette))
        return CostGraph(states, np.asarray(indptr), np.asarray(indices), np.asarray(labels), palette)

    @property
    def indptr(self) -> Indices:
        """The number of the first edge out of each position, then the number of edges."""
        return self._rows[0]

    @property
    def indices(self) -> Indices:
        """The position that each edge leads to."""
        return self._rows[1]

    @property
    def labels(self) -> Indices:
        """Where each edge's cost stands in the palette."""
        return self._rows[2]

    @property
    def palette(self) -> NDArray[Any]:
        """The costs that occur."""
        return self._rows[3]

    @cached_property
    def sources(self) -> Indices:
        """The position that each edge leaves."""
        return np.repeat(np.arange(len(self.states), dtype=np.int32), np.diff(self.indptr))

    @cached_property
    def exact(self) -> bool:
        """Whether no cost is a float."""
        if self.palette.dtype == object:
            return not any(isinstance(cost, float) for cost in self.palette)
        return self.palette.dtype.kind != "f"

    @cached_property
    def short_palette(self) -> NDArray[np.object_] | None:
        """The short numbers that the palette means, if it has floats and all of them are short."""
        if self.exact or self.given.inherited or len(self.palette) > _MOST_ENTRIES_READ:
            return None
        costs = self.palette.tolist()
        distinct = [cost for cost in dict.fromkeys(costs) if isinstance(cost, float)]
        numbers = self.given.read_all(distinct) if 0 < len(distinct) <= _MOST_VALUES_READ else None
        if numbers is None:
            return None
        meaning = dict(zip(distinct, numbers, strict=True))
        return objects([meaning[cost] if isinstance(cost, float) else cost for cost in costs])

    @property
    def meant(self) -> NDArray[Any]:
        """The palette that sums are formed from."""
        return self.palette if self.short_palette is None else self.short_palette

    @property
    def rounding(self) -> Rounding | None:
        """The rounding that is left in `meant`, if any."""
        rounded = self.given.inherited or not (self.exact or self.short_palette is not None)
        return self.given if rounded else None

    def cost(self, edge: int) -> Cost:
        """The cost of an edge, by its number."""
        return inner(self.palette[self.labels[edge]])


class DenseGraph(CostGraph):
    """Costs in a square array of int64 or float64. The compressed rows are built only if they are asked for."""

    def __init__(self, states: States, matrix: NDArray[Any]) -> None:
        self.states = states
        self.matrix = matrix
        self.exact = matrix.dtype.kind != "f"

    @cached_property
    def short_palette(self) -> NDArray[np.object_] | None:
        return None if self.matrix.size > _MOST_ENTRIES_READ else super().short_palette

    @cached_property
    def _rows(self) -> tuple[Indices, Indices, Indices, NDArray[Any]]:  # type: ignore[override]
        present = np.isfinite(self.matrix)
        np.fill_diagonal(present, False)
        indptr = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        require_memory(int(indptr[-1]) * _BYTES_PER_EDGE, f"a cost graph of {indptr[-1]:,} edges")
        indices = np.broadcast_to(np.arange(len(present), dtype=np.int32), present.shape)[present]
        return indptr, indices, np.arange(len(indices), dtype=np.int32), self.matrix[present]


def inner(entry: Any) -> Cost:
    """An entry of a palette as a `Cost`."""
    if isinstance(entry, int | np.integer):
        return Fraction(int(entry))
    return float(entry) if isinstance(entry, float) else entry
