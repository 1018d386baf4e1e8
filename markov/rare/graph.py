"""The leading term a*exp(-beta*V) of every transition of a family."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from markov.domains import RATIONALS, Array, Wide, into_field
from markov.domains.balls import enclose
from markov.elimination.storage import Sparse
from trees.common.containers.arrays import Indices, Mask
from trees.common.showing.states import States
from trees.common.wording.values import Value, is_sympy
from trees.graph import CostGraph
from trees.logsum import LogSum
from trees.numbers.floats import Rounding
from trees.numbers.scalars import Cost
from trees.sums import distinct_pairs

T = TypeVar("T", covariant=True)

_PLAIN = (float, int, str, np.number)


@dataclass(frozen=True, eq=False)
class Column(Generic[T]):
    """Entry k is `values[labels[k]]`. A large family has many moves of a few kinds, and each kind is read once."""

    labels: Indices
    values: Sequence[T]

    def __getitem__(self, index: Indices | Mask) -> Column[T]:
        """Some entries, and only the values that they have."""
        pairs, labels = distinct_pairs(self.labels[index], np.zeros(1, dtype=np.int64))
        return Column(labels, [self.values[label] for label, _ in pairs])


Terms: TypeAlias = Column[tuple[Value, Cost]]
"""The prefactor and the cost of each of some moves."""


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

    @property
    def matrix(self) -> Sparse:
        """The prefactors alone."""
        return Sparse(self.indptr, self.indices, self.prefactors, (len(self.states), len(self.states)))

    @staticmethod
    def of(
        states: States, rows: Indices, columns: Indices, terms: Terms, floats: bool, rounding: Rounding
    ) -> LeadingGraph:
        """From distinct edges in rising order. `floats` rounds the prefactors, and `rounding` is the costs'."""
        indptr = np.searchsorted(rows, np.arange(len(states) + 1))
        terms = terms[np.arange(len(rows))]
        prefactors, costs = distinct([a for a, _ in terms.values]), distinct([cost for _, cost in terms.values])
        labels = terms.labels
        chosen = _in_one_domain(prefactors.values, floats)[prefactors.labels[labels]]
        return LeadingGraph(states, indptr, columns, costs.labels[labels], costs.values, chosen, rounding)


def distinct(values: Sequence[T]) -> Column[T]:
    """`values` with each different one listed once. The type keeps 1 apart from 1.0, which makes results floats."""
    addresses = np.fromiter(map(id, values), dtype=np.int64, count=len(values))
    _, firsts, same = np.unique(addresses, return_index=True, return_inverse=True)
    places: dict[Hashable, int] = {}
    found: list[T] = []
    listed = []
    order = np.argsort(firsts)
    for position in firsts[order].tolist():  # Each object once, in the order of `values`.
        value = values[position]
        listed.append(places.setdefault(value_key(value), len(places)))
        if len(found) < len(places):
            found.append(value)
    labels = np.empty(len(firsts), dtype=np.int64)
    labels[order] = listed
    return Column(labels[same], found)


def value_key(value: object) -> Hashable:
    """What equal numbers of one type share. Anything else goes by its address."""
    if type(value) is Fraction:
        return value.as_integer_ratio()  # Its own hash is slow.
    if isinstance(value, LogSum):
        return value.rational, value.logs
    if isinstance(value, _PLAIN) or is_sympy(value):
        return id(type(value)), value
    return id(value)


def _in_one_domain(values: Sequence[Value], floats: bool) -> Array:
    if floats:
        return Wide.from_balls(enclose(value) for value in values)
    return RATIONALS.of(values) if all(isinstance(value, Fraction) for value in values) else into_field(values)
