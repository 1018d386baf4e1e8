"""The leading term a*exp(-beta*V) of every transition of a family."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

import numpy as np

from markov.domains import RATIONALS, Array, Wide, into_field
from markov.domains.balls import enclose
from trees.common.containers.arrays import Indices
from trees.common.showing.states import States
from trees.common.wording.values import Value
from trees.graph import CostGraph
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost

T = TypeVar("T")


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

    @staticmethod
    def of(
        states: States, terms: Mapping[tuple[int, int], tuple[Value, Cost]], floats: bool, rounding: Rounding
    ) -> LeadingGraph:
        """From {(row, column): (prefactor, cost)}. `floats` rounds the prefactors, and `rounding` is the costs'."""
        edges = sorted(terms)
        rows, columns = np.array(edges, dtype=np.int64).reshape(-1, 2).T
        indptr = np.searchsorted(rows, np.arange(len(states) + 1))
        palette, labels = _distinct([terms[edge][1] for edge in edges])
        prefactors, chosen = _distinct([terms[edge][0] for edge in edges])
        return LeadingGraph(
            states, indptr, columns, labels, palette, _in_one_domain(prefactors, floats)[chosen], rounding
        )


def _distinct(values: list[T]) -> tuple[list[T], Indices]:
    """The different values, and the place of each of `values` among them."""
    places: dict[T, int] = {}
    labels = np.array([places.setdefault(value, len(places)) for value in values], dtype=np.int64)
    return list(places), labels


def _in_one_domain(values: list[Value], floats: bool) -> Array:
    if floats:
        return Wide.from_balls(enclose(value) for value in values)
    return RATIONALS.of(values) if all(isinstance(value, Fraction) for value in values) else into_field(values)
