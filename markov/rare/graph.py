"""The leading term a*exp(-beta*V) of every transition of a family."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import enclose
from trees.common.arrays import Indices
from trees.common.floats import Rounding
from trees.common.numbers import Cost
from trees.common.states import States
from trees.graph import CostGraph


@dataclass(frozen=True, eq=False)
class LeadingGraph:
    """Compressed rows: edge e has the cost `palette[labels[e]]` and the prefactor `prefactors[e]`.

    Self-loops may stand in it, and are never read.
    """

    states: States
    indptr: Indices
    indices: Indices
    labels: Indices
    palette: Sequence[Cost]
    prefactors: Array
    rounding: Rounding

    @cached_property
    def costs(self) -> CostGraph:
        """The costs alone."""
        graph = CostGraph.from_palette(self.states, self.indptr, self.indices, self.labels, self.palette)
        graph.given = self.rounding
        return graph


def from_terms(
    states: States, terms: dict[tuple[int, int], tuple[Any, Cost]], floats: bool, rounding: Rounding
) -> LeadingGraph:
    """From {(row, column): (prefactor, cost)}. With `floats`, the prefactors are rounded. `rounding` is the costs'."""
    edges = sorted(terms)
    rows, columns = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    palette: dict[Cost, int] = {}
    labels = np.array([palette.setdefault(terms[edge][1], len(palette)) for edge in edges], dtype=np.int64)
    prefactors = _common_field([terms[edge][0] for edge in edges], floats)
    return LeadingGraph(
        states, np.searchsorted(rows, np.arange(len(states) + 1)), columns, labels, [*palette], prefactors, rounding
    )


def _common_field(values: list[Any], floats: bool) -> Array:
    distinct = list(dict.fromkeys(values))
    position = {value: index for index, value in enumerate(distinct)}
    numbers: Array
    if floats:
        numbers = Wide.from_balls(enclose(value) for value in distinct)
    elif all(isinstance(value, Fraction) for value in distinct):
        numbers = RATIONALS.of(distinct)
    else:
        from markov.domains import into_field

        numbers = into_field(distinct)
    return numbers[np.array([position[value] for value in values], dtype=np.int64)]
