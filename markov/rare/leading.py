"""The leading terms q_beta(x) ~ c(x)*exp(-beta*v(x)) of a family's stationary law.

The exponents are v = W - W_min. The prefactors follow the cycle hierarchy upwards. A cycle is left so rarely that, to
leading order, the chain is in equilibrium inside it. Its children exchange mass along their main exits alone, all at
the same exponential rate, so their weights are the stationary law of one small chain with constant rates. Every
edge is used at most once, and nothing is subtracted.
"""

import math
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np

from markov.domains import BALLS, Array, Elements, LeadingTerm, RationalFunctions, Wide
from markov.elimination import stationary_vector
from markov.elimination.storage import Sparse, alike, data_of
from markov.inputs.selection import Labels
from markov.rare.graph import LeadingGraph
from markov.results.law import Law, Start, read_law
from markov.results.values import plain
from trees.common.balls import precision
from trees.common.containers.arrays import Objects, objects
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.cycles import CycleHierarchy, cycle_hierarchy
from trees.nesting import grouped
from trees.numbers.scalars import Cost, public

FLOAT_BITS = 80
"""The precision of the balls that stand for float prefactors."""


class LeadingValues(StateMap[LeadingTerm]):
    """`values[x]` is (c, v) for c*exp(-beta*v). Zero is (0, inf), and an infinite value is (inf, -inf)."""

    def __init__(
        self, states: States, c: Array, v: Sequence[Cost], title: str, labels: Labels, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(states, self._term_at, "leading term", title)
        self._c, self._v, self._labels = c, v, labels
        accuracy = "Exact." if c.domain.exact else "The prefactors are floats, accurate in every entry."
        free = isinstance(c.domain, RationalFunctions) and bool(c.domain.parameters)
        self._notes = ("Exact, wherever the leading term of every entry is positive." if free else accuracy, *notes)

    @property
    def exact(self) -> bool:
        """Whether the prefactors are exact."""
        return self._c.domain.exact

    def _precise_at(self, position: int) -> LeadingTerm:
        v = self._v[position]
        return LeadingTerm(math.inf if v == -math.inf else self._c.item(position), public(v))

    def _term_at(self, position: int) -> LeadingTerm:
        c, v = self._precise_at(position)
        return LeadingTerm(plain(c), v)

    def average(self, start: Start) -> LeadingTerm:
        """The leading term from a random start.

        Args:
            start: A law that does not depend on beta, in any form that `Chain.law` takes.
        """
        c, law = alike(self._c, read_law(start, self.states, self._labels, self.exact))
        support = np.flatnonzero(law.positive())
        least = min(self._v[position] for position in support.tolist())
        if least == -math.inf:
            return LeadingTerm(math.inf, least)
        lowest = support[[self._v[position] == least for position in support.tolist()]]
        return LeadingTerm((data_of(c)[lowest] * law[lowest]).sum().item(), public(least))

    def tables(self) -> Sequence[Table]:
        order = sorted(range(len(self)), key=self._v.__getitem__)
        rows = Rows(len(self), lambda rank: (self.states[order[rank]], *self._precise_at(order[rank])))
        return [Table(self._title, ("state", say("$c$"), say("$v$")), rows, self._notes)]

    def to_dict(self) -> dict[str, object]:
        terms = [{"state": state, "c": c, "v": v} for state, c, v in self.tables()[0].rows]
        return {"title": self._title, "exact": self.exact, "terms": jsonable(terms), "notes": list(self._notes)}


class LeadingTerms(LeadingValues):
    """The leading term of each probability of a law, such as the stationary one."""

    limit_title = "Limit of the stationary law"

    def limit(self) -> Law:
        """The limit of the law: c(x) where v(x) = 0, and 0 elsewhere."""
        stable = np.flatnonzero([exponent == 0 for exponent in self._v])
        return Law(self.states, self._c[stable], self._notes, title=self.limit_title, at=stable, labels=self._labels)


def leading_terms(graph: LeadingGraph, count: int) -> tuple[Array, list[Cost]]:
    """c and v for the law on the first `count` states, which must hold a stable one."""
    hierarchy = cycle_hierarchy(graph.costs)
    closed = [cycle for cycle in hierarchy.maximal if cycle.cost == math.inf]
    if len(closed) > 1:
        shown = listing(f"{{{listing(sorted(cycle.members, key=graph.states.position), 4)}}}" for cycle in closed)
        raise InputError(f"the limit law is not unique: there are {len(closed):,} closed classes, {shown}")
    members = np.sort(hierarchy.root.positions)
    with precision(FLOAT_BITS):
        weights = weigh(hierarchy, graph.prefactors, _cycles_of_closed_class(hierarchy))
    kept = members[members < count]
    found = stored(weights[kept], graph.prefactors)
    v = [hierarchy.energies.relative_cost(state) for state in graph.states[:count]]
    c = found.domain.zeros(count)
    c[kept] = found / found[np.array([v[position] == 0 for position in kept.tolist()])].sum()
    return c, v


def weigh(hierarchy: CycleHierarchy, prefactors: Array, cycles: Sequence[int]) -> Objects:
    """c up to a common factor within each of `cycles`, which list children first, as `scalars`."""
    factors = scalars(prefactors[hierarchy.exit_edges])
    shares = _Shares(len(hierarchy.parents), scalars(prefactors.domain.ones(1))[0])
    sources = hierarchy.graph.sources[hierarchy.exit_edges].tolist()
    size = len(hierarchy.graph.states)
    children_of = grouped(hierarchy.parents, len(hierarchy.parents))
    exits_in = grouped(hierarchy.parents[hierarchy.exit_from], len(hierarchy.parents))
    for cycle in track(cycles, "Weighing the cycles"):
        children, exits = np.sort(children_of(cycle)), exits_in(cycle)
        rows, columns = (np.searchsorted(children, end[exits]) for end in (hierarchy.exit_from, hierarchy.exit_into))
        flows = objects([shares.of(sources[k]) * factors[k] for k in exits.tolist()])
        rates = Sparse.from_entries(rows, columns, stored(flows, prefactors), (len(children),) * 2)
        law = stationary_vector(rates)
        # Only ratios matter. With the latest child as the unit, the shares of a growing cycle stay as they are.
        shares.join(cycle, children.tolist(), scalars(law / law[-1:]))
    return objects([shares.of(position) for position in range(size)])


def _cycles_of_closed_class(hierarchy: CycleHierarchy) -> list[int]:
    """The cycles of several states inside the root, children first."""
    parents, root = hierarchy.parents.tolist(), hierarchy.root.number
    inside = {root}
    for cycle in range(root - 1, len(hierarchy.graph.states) - 1, -1):
        if parents[cycle] in inside:
            inside.add(cycle)
    return sorted(cycle for cycle in inside if cycle >= len(hierarchy.graph.states))


class _Factor(Protocol):
    def __mul__(self, other: Self, /) -> Self: ...


class _Shares:
    """A union-find forest in which each link has a factor: a state's share in the largest cycle weighed so far."""

    def __init__(self, count: int, one: _Factor) -> None:
        self._above = list(range(count))
        self._factor = [one] * count

    def join(self, cycle: int, children: Sequence[int], shares: Objects) -> None:
        for child, share in zip(children, shares, strict=True):
            self._above[child], self._factor[child] = cycle, share

    def of(self, state: int) -> _Factor:
        path = [state]
        while self._above[path[-1]] != path[-1]:
            path.append(self._above[path[-1]])
        for node in reversed(path[:-2]):
            self._factor[node] = self._factor[node] * self._factor[self._above[node]]
            self._above[node] = path[-1]
        return self._factor[state]


def scalars(values: Array) -> Objects:
    """The entries as Python objects. Floats become balls, for their unbounded exponent."""
    return values.raw if isinstance(values, Elements) else BALLS.of(values).raw


def stored(raw: Objects, like: Array) -> Array:
    """The inverse of `scalars`."""
    return like.domain.wrap(raw) if isinstance(like, Elements) else Wide.from_balls(raw)
