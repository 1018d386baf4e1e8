"""Freidlin and Wentzell's virtual energies.

A *tree to x* gives every other state one edge, so that all paths end in x. The virtual energy W(x) is the least total
cost of such a tree, and inf if there is none. If a chain's transitions have the order exp(-beta V(x, y)), its
stationary law has the order exp(-beta (W(x) - W_min)). The *stable* states are those where W is least.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from trees.certificates import Certificate
from trees.coding import Code, Scale, encode
from trees.common.errors import InputError
from trees.common.numbers import Cost, public
from trees.common.rows import Rows
from trees.common.states import State, StateMap, States
from trees.common.tables import Label, Table, jsonable
from trees.common.text import for_reading, listing, quote
from trees.contraction import Contraction, contract, spans
from trees.graph import CostGraph
from trees.ties import ties_of

TreeEdges: TypeAlias = Iterable[tuple[int, int, Cost]]

RELATIVE = Label("W - W_min", r"W - W_{\min}")


class Energies(StateMap[Any]):
    """W(x) for every state x.

    `values` holds W by position, inf included: as costs, or as codes if a `scale` is given. `tree` takes the position
    of a root and gives the edges (from, to, cost) of a cheapest tree, by position; `certificate` proves it cheapest.
    Given a `scale` and the positions of the `stable` states, `values` is read only where it is asked for.
    """

    def __init__(
        self,
        states: States,
        values: Sequence[Code],
        tree: Callable[[int], TreeEdges],
        certificate: Callable[[int], Certificate] | None = None,
        scale: Scale | None = None,
        notes: Sequence[str] = (),
        stable: Sequence[int] = (),
    ) -> None:
        super().__init__(states, self._public_at, "W", "Virtual energies", notes)
        self._values, self._tree, self._certificate = values, tree, certificate
        self._scale = scale or Scale(not any(isinstance(value, float) and value < math.inf for value in values))
        if len(stable):
            self._least, self._stable = values[stable[0]], [states[position] for position in stable]

    @property
    def exact(self) -> bool:
        """Whether the values are exact numbers rather than floats."""
        return self._scale.exact

    @property
    def minimum(self) -> Any:
        """W_min; inf if no state can be reached from all others."""
        return public(self._scale.cost(self._least))

    @property
    def relative(self) -> StateMap[Any]:
        """W(x) - W_min; inf wherever W(x) is."""
        return StateMap(self._states, self._public_relative_at, RELATIVE, self._title, self._notes)

    @property
    def stable(self) -> frozenset[State]:
        """The states where W is least and finite."""
        return frozenset(self._stable)

    def cost(self, state: State) -> Cost:
        """W(state) as a number that adds and compares quickly: a Fraction, a `LogSum` or a float."""
        return self._scale.cost(self._values[self._states.position(state)])

    def relative_cost(self, state: State) -> Cost:
        """W(state) - W_min, likewise."""
        return self._relative_at(self._states.position(state))

    def tree(self, state: State) -> Any:
        """A cheapest tree, as a networkx DiGraph whose edges lead to `state` and have their cost as `weight`."""
        import networkx

        edges, names, show = self._tree(self._root(state)), self._states, public if self.exact else float
        tree = networkx.DiGraph()
        tree.add_nodes_from(names)
        tree.add_weighted_edges_from((names[source], names[target], show(cost)) for source, target, cost in edges)
        return tree

    def certificate(self, state: State) -> Certificate:
        """A proof that no tree to `state` costs less than W(state), for `check_certificate`."""
        if self._certificate is None:
            raise InputError("these energies carry no certificate: virtual_energies of the costs gives one")
        return self._certificate(self._root(state))

    def _root(self, state: State) -> int:
        position = self._states.position(state)
        if self._values[position] == math.inf:
            raise InputError(f"there is no tree to {quote(state)}, since some state cannot reach it")
        return position

    @cached_property
    def _least(self) -> Code:
        return self._scale.least(self._values)

    @cached_property
    def _stable(self) -> list[State]:
        if self._least == math.inf:
            return []
        return [state for state, value in zip(self._states, self._values, strict=True) if value == self._least]

    def _public_at(self, position: int) -> Any:
        return public(self._scale.cost(self._values[position]))

    def _public_relative_at(self, position: int) -> Any:
        return public(self._relative_at(position))

    def _relative_at(self, position: int) -> Cost:
        value = self._values[position]
        return math.inf if value == math.inf else self._scale.cost(value - self._least)

    def summary(self) -> Sequence[str]:
        if not self._stable:
            return ["No state can be reached from all others, so W is infinite everywhere and no state is stable."]
        return [f"W is least at {listing(self._stable)}, where it is {for_reading(self.minimum)}."]

    def tables(self) -> Sequence[Table]:
        stable, shown = self.stable, _remembering(self._scale)

        def row(position: int) -> Sequence[Any]:
            state, value = self._states[position], self._values[position]
            return state, shown(value), shown(value if value == math.inf else value - self._least), state in stable

        rows = Rows(len(self), row)
        notes = [accuracy_note(self.exact), *self._notes]
        return [Table(self._title, ("state", Label("W", "W"), RELATIVE, "stable"), rows, notes)]

    def to_dict(self) -> dict[str, Any]:
        rows = self.tables()[0].rows
        energies = [{"state": state, "W": value, "relative": relative} for state, value, relative, _ in rows]
        fields = {"exact": self.exact, "minimum": self.minimum, "stable": self._stable, "energies": energies}
        return {"summary": list(self.summary()), **jsonable(fields), "notes": list(self._notes)}


def _remembering(scale: Scale) -> Callable[[Code], Any]:
    """`public` of a code, built once for each: large graphs repeat few values, and sympy is slow."""
    known: dict[Any, Any] = {}

    def shown(code: Code) -> Any:
        key = (code.rational, code.logs) if hasattr(code, "logs") else code
        if key not in known:
            known[key] = public(scale.cost(code))
        return known[key]

    return shown


def accuracy_note(exact: bool) -> str:
    """How far a table of sums of costs can be trusted."""
    return "Values are exact." if exact else "Values are rounded. Costs that agree within rounding are tied."


def virtual_energies(V: Any, method: str = "contraction", *, states: Iterable[Hashable] | None = None) -> Energies:
    """W(x) = the least total cost of a tree to x, for every state x.

    `V` is a square matrix with inf for no edge, a scipy sparse matrix whose stored entries are the edges, a dictionary
    {(x, y): cost}, or a networkx graph with `weight`. `method="networkx"` is a slow, independent check.

    >>> W = virtual_energies({("a", "b"): 2, ("b", "a"): "1/2"})
    >>> W["a"], W.relative["b"], W.stable
    (Fraction(1, 2), Fraction(3, 2), frozenset({'a'}))
    """
    if method not in ("contraction", "networkx"):
        raise InputError(f"the method must be 'contraction' or 'networkx', not {quote(method)}")
    graph = CostGraph.of(V, states)
    if method == "contraction":
        return energies_of(graph.states, contract(graph))
    from trees.branchings import Branchings

    trees = Branchings(graph)
    totals = trees.totals()
    if graph.rounding is not None:
        totals = _with_ties(totals, contract(graph, encode(graph, compiled=False)))
    return Energies(graph.states, totals, trees.tree, partial(_certify_tree, graph, trees.tree), trees.scale)


def _certify(states: States, sets: Contraction, root: int, tree: TreeEdges = ()) -> Certificate:
    """The certificate of a cheapest tree, by default the contraction's own: the sets that do not hold the root."""
    start, stop = spans(sets.parent, sets.size)
    above = set(sets.holding(root))
    kept = [number for number, weight in enumerate(sets.weight) if weight != 0 and number not in above]
    return Certificate(
        states[root],
        public(sets.scale.value(sum(sets.weight[number] for number in kept))),
        tuple((states[source], states[target]) for source, target, _ in tree or sets.tree(root)),
        tuple(states[position] for position in sorted(range(sets.size), key=start.__getitem__)),
        tuple((start[number], stop[number], public(sets.scale.value(sets.weight[number]))) for number in kept),
    )


def _certify_tree(graph: CostGraph, tree: Callable[[int], TreeEdges], root: int) -> Certificate:
    return _certify(graph.states, contract(graph), root, tree(root))


def energies_of(states: States, sets: Contraction) -> Energies:
    """Read W off a contraction."""
    values = [math.inf] * sets.size
    if len(sets.closed) == 1:
        total, closed = sum(sets.weight), sets.closed[0]
        values = [
            total - held if top == closed else math.inf for held, top in zip(sets.held, sets.tops(), strict=False)
        ]
    return Energies(states, _with_ties(values, sets), sets.tree, partial(_certify, states, sets), sets.scale)


def _with_ties(values: list[Code], sets: Contraction) -> list[Code]:
    """W, with the values that only rounding keeps above the least made equal to it."""
    ties = ties_of(sets)
    if ties is None or len(sets.closed) > 1:
        return values
    least = sets.scale.least(values)
    rival = sets.scale.least([math.inf, *(value for value in values if value != least)])
    if rival == math.inf or sets.scale.value(rival - least) > ties.bound:
        return values
    codes = np.fromiter(values, dtype=object, count=len(values))
    finite = np.flatnonzero(codes != math.inf)
    tied = ties.between(codes[finite] - least, finite, np.full(len(finite), values.index(least)))
    codes[finite[tied]] = least
    return list(codes.tolist())
