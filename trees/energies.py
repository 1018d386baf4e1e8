"""Freidlin and Wentzell's virtual energies.

A *tree to x* gives every other state one edge, so that all paths end in x. The virtual energy W(x) is the least total
cost of such a tree, and inf if there is none. If a chain's transitions have the order exp(-beta V(x, y)), its
stationary law has the order exp(-beta (W(x) - W_min)). The *stable* states are those where W is least.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from trees.certificates import Certificate
from trees.coding import Code, Scale, encode
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.showing.states import State, StateMap, States
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Value
from trees.contraction import Contraction, contract
from trees.graph import CostGraph, Costs, Names
from trees.logsum import LogSum
from trees.nesting import spans
from trees.numbers.scalars import Cost, public
from trees.ties import ties_of

if TYPE_CHECKING:
    import networkx

TreeEdges: TypeAlias = Iterable[tuple[int, int, Cost]]

RELATIVE = say("$W - W_min$")


class Energies(StateMap[Value]):
    """W(x) for every state x.

    `virtual_energies` makes one, and so does a model that knows its own trees.

    Args:
        states: The names of the states.
        values: W by position, inf included: as costs, or as codes if a `scale` is given.
        tree: Gives the edges (from, to, cost) of a cheapest tree to a root, all by position.
        certificate: Gives the proof that this tree is cheapest.
        scale: What the codes stand for.
        notes: What to say under the table.
        stable: The positions where W is least. With these and a `scale`, `values` is read only where it is asked for.

    >>> W = virtual_energies([[0, 2], [1, 0]])
    >>> W[1], W.minimum, W.relative[1], W.stable
    (Fraction(2, 1), Fraction(1, 1), Fraction(1, 1), frozenset({0}))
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
    def minimum(self) -> Value:
        """W_min; inf if no state can be reached from all others."""
        return public(self._scale.cost(self._least))

    @property
    def relative(self) -> StateMap[Value]:
        """W(x) - W_min; inf wherever W(x) is."""
        return StateMap(self._states, self._public_relative_at, RELATIVE, self._title, self._notes)

    @property
    def stable(self) -> frozenset[State]:
        """The states where W is least and finite."""
        return frozenset(self._stable)

    def cost(self, state: State) -> Cost:
        """W(state) as a number that adds and compares quickly: a Fraction, a `LogSum` or a float.

        Args:
            state: Any state.

        >>> virtual_energies([[0, "log(2)"], [1, 0]]).cost(1) < 1
        True
        """
        return self._scale.cost(self._values[self._states.position(state)])

    def relative_cost(self, state: State) -> Cost:
        """W(state) - W_min, as the same kind of number as `cost`.

        Args:
            state: Any state.

        >>> virtual_energies([[0, 3], [1, 0]]).relative_cost(1)
        Fraction(2, 1)
        """
        return self._relative_at(self._states.position(state))

    def tree(self, state: State) -> networkx.DiGraph:
        """A cheapest tree, as a networkx DiGraph whose edges lead to `state` and have their cost as `weight`.

        Args:
            state: The root, which every other state must reach.

        >>> list(virtual_energies([[0, 2], [1, 0]]).tree(0).edges(data="weight"))
        [(1, 0, Fraction(1, 1))]
        """
        import networkx

        edges, names, show = self._tree(self._root(state)), self._states, public if self.exact else float
        tree = networkx.DiGraph()
        tree.add_nodes_from(names)
        tree.add_weighted_edges_from((names[source], names[target], show(cost)) for source, target, cost in edges)
        return tree

    def certificate(self, state: State) -> Certificate:
        """A proof that no tree to `state` costs less than W(state), for `check_certificate`.

        Args:
            state: The root, which every other state must reach.

        >>> virtual_energies([[0, 2], [1, 0]]).certificate(0).cost
        Fraction(1, 1)
        """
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

    def _public_at(self, position: int) -> Value:
        return public(self._scale.cost(self._values[position]))

    def _public_relative_at(self, position: int) -> Value:
        return public(self._relative_at(position))

    def _relative_at(self, position: int) -> Cost:
        value = self._values[position]
        return math.inf if value == math.inf else self._scale.cost(value - self._least)

    def summary(self) -> Sequence[str]:
        if not self._stable:
            return [
                say("No state can be reached from all others, so $W$ is infinite everywhere and no state is stable.")
            ]
        return [say("$W$ is least at {}, where it is {}.", listing(self._stable), self.minimum)]

    def tables(self) -> Sequence[Table]:
        stable, shown = self.stable, _remembering(self._scale)

        def row(position: int) -> Sequence[object]:
            state, value = self._states[position], self._values[position]
            return state, shown(value), shown(value if value == math.inf else value - self._least), state in stable

        rows = Rows(len(self), row)
        notes = [accuracy_note(self.exact), *self._notes]
        return [Table(self._title, ("state", say("$W$"), RELATIVE, "stable"), rows, notes)]

    def to_dict(self) -> dict[str, Any]:
        rows = self.tables()[0].rows
        energies = [{"state": state, "W": value, "relative": relative} for state, value, relative, _ in rows]
        fields = {"exact": self.exact, "minimum": self.minimum, "stable": self._stable, "energies": energies}
        return {"summary": list(self.summary()), **jsonable(fields), "notes": list(self._notes)}


def _remembering(scale: Scale) -> Callable[[Code], Value]:
    """`public` of a code, built once for each: large graphs repeat few values, and sympy is slow."""
    known: dict[Hashable, Value] = {}

    def shown(code: Code) -> Value:
        key = (code.rational, code.logs) if isinstance(code, LogSum) else code
        if key not in known:
            known[key] = public(scale.cost(code))
        return known[key]

    return shown


def accuracy_note(exact: bool) -> str:
    """How far a table of sums of costs can be trusted."""
    return "Values are exact." if exact else "Values are rounded. Costs that agree within rounding are tied."


def virtual_energies(V: Costs, method: str = "contraction", *, states: Names = None) -> Energies:
    """W(x) = the least total cost of a tree to x, for every state x.

    Args:
        V: A square matrix with inf for no edge, a scipy sparse matrix whose stored entries are the edges, a dictionary
            {(x, y): cost}, a networkx graph with `weight`, or a `CostGraph`. A cost is a number, or text such as "1/3"
            or "2*log(3)". If any is a float, so are the results.
        method: "contraction", or "networkx" for a slow, independent check.
        states: The names of a matrix's rows, or all the states of a dictionary or a graph, in order.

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
    values: list[Code] = [math.inf] * sets.size
    if len(sets.closed) == 1:
        total, closed = sum(sets.weight), sets.closed[0]
        values = [
            total - held if top == closed else math.inf for held, top in zip(sets.held, sets.tops(), strict=False)
        ]
    return Energies(states, _with_ties(values, sets), sets.tree, partial(_certify, states, sets), sets.scale)


def _with_ties(values: list[Code], sets: Contraction) -> list[Code]:
    """W, with the ties that float costs mean."""
    ties = ties_of(sets)
    return values if ties is None or len(sets.closed) > 1 else ties.levelled(values)
