"""A family on the blocks of a partition.

Every leading term that is found without subtraction is a function of the leading terms of the moves. So the limits and
times of a family lump as soon as the states of a block enter each other block with one leading term.
"""

from typing import TYPE_CHECKING, cast

import numpy as np

from markov.analysis.derived import Lumping
from markov.domains import Leading, LeadingTerm, Wide, concatenate
from markov.elimination import product
from markov.elimination.effort import Budget
from markov.elimination.storage import Matrix, Sparse, as_sparse, entries, entry, submatrix
from markov.inputs.arguments import Partition, read_partition
from markov.rare.base import Family
from markov.rare.graph import LeadingGraph, distinct
from markov.rare.moves import Entries, Expansion, has_mixed_costs
from markov.results.comparison import TOLERANCE
from trees.common.containers.arrays import Indices, objects
from trees.common.errors import AccuracyError, InputError
from trees.common.showing.states import State
from trees.common.wording.text import quote
from trees.nesting import grouped
from trees.numbers.scalars import Cost
from trees.sums import Gauge

if TYPE_CHECKING:
    import sympy

_TERM_SECONDS = 1e-5


class Lumped(Entries):
    """The entries of `whole`, added up over the blocks."""

    def __init__(self, whole: Family, partition: Partition) -> None:
        self._whole = whole
        self.states, self._block = read_partition(partition, whole.states)
        graph, names = whole.leading_graph(), self.states
        gauge = Gauge(graph.costs)
        costs, domain = gauge.levelled(gauge.costs), Leading.over(graph.prefactors)
        terms = domain.terms(graph.prefactors, objects(costs.palette)[costs.labels])
        P = Sparse(graph.indptr, graph.indices, terms, graph.matrix.shape)
        if len(graph.states) > len(whole.states):
            if graph.costs.rounding is not None:
                raise AccuracyError("rounding may decide whether these costs tie: give the parameters exactly")
            P = _through_stages(P, self._block)
        lumping = Lumping(P, self._block, len(names), rates=True)
        self._speakers = lumping.speakers
        if found := lumping.dissenter(TOLERANCE):
            rows, target = (int(self._speakers[self._block[found[0]]]), found[0]), found[1]
            x, y = (quote(whole.states[row]) for row in rows)
            first, second = (cast(LeadingTerm, entry(lumping.into, row, target)) for row in rows)
            raise InputError(
                f"the partition is not lumpable. The states {x} and {y} share a block, but enter block "
                f"{quote(names[target])} with the prefactors {quote(first.c)} and {quote(second.c)}, at the costs "
                f"{quote(first.v)} and {quote(second.v)}."
            )
        moves = as_sparse(submatrix(lumping.into, self._speakers, np.arange(len(names))))
        c, v = domain.parts(moves.data)
        palette = distinct(v.tolist())
        shown = [cost if whole.cost_graph().exact else float(cost) for cost in palette.values]
        c = c if domain.exact else Wide.of(c)
        self.graph = LeadingGraph(names, moves.indptr, moves.indices, palette.labels, shown, c, graph.rounding)

    @property
    def least_beta(self) -> float:
        return self._whole.least_beta

    def matrix(self, beta: Cost) -> Matrix:
        """The chain at `beta`, which checks that the entries themselves lump."""
        members, states = grouped(self._block, len(self.states)), self._whole.states
        blocks = {name: {states[x] for x in members(k)} for k, name in enumerate(self.states)}
        return self._whole.at(beta).lumped(blocks).stored

    def expansion(self) -> Expansion:
        """The terms of each block's speaker."""
        block, speakers = self._block.tolist(), set(self._speakers.tolist())
        terms = self._whole._expansion()
        return [(block[x], block[y], a, cost) for x, y, a, cost in terms if x in speakers and block[x] != block[y]]

    @property
    def outgrows_graph(self) -> bool:
        return has_mixed_costs(self.expansion())

    def in_eps(self) -> "dict[tuple[State, State], sympy.Expr] | None":
        """The formulas of each block's speaker, if the whole has formulas."""
        formulas, position = self._whole.formulas, self._whole.states.position
        if formulas is None:
            return None
        summed: dict[tuple[State, State], sympy.Expr] = {}
        for (x, y), formula in formulas.items():
            source, target = self._block[position(x)], self._block[position(y)]
            idle = self._whole.continuous and source == target  # A rate within a block changes nothing.
            if self._speakers[source] == position(x) and not idle:
                move = self.states[source], self.states[target]
                summed[move] = summed.get(move, 0) + formula
        return summed


def _through_stages(P: Sparse, block: Indices) -> Sparse:
    """The moves of whole steps, each into the first state of its block. The last stage is taken first."""
    size, nodes, budget = len(block), P.shape[0], Budget("lumping the stages of this family")
    firsts = np.unique(block, return_index=True)[1]
    rows, columns, terms = np.arange(size), firsts[block], P.domain.ones(size)
    known = np.arange(nodes) < size
    while True:
        ends = Sparse.from_entries(rows, columns, terms, (nodes, size))
        waiting = np.bincount(P.rows(), ~known[P.indices], nodes) > 0
        ready = np.arange(size) if known.all() else np.flatnonzero(~known & ~waiting)
        stage = submatrix(P, ready, np.arange(nodes))
        budget.spend(_TERM_SECONDS * int(np.diff(ends.indptr)[stage.indices].sum()))
        found = product(stage, ends)
        if known.all():
            return found
        more_rows, more_columns, more = entries(found)
        rows, columns = np.append(rows, ready[more_rows]), np.append(columns, more_columns)
        terms, known[ready] = concatenate([terms, more]), True
