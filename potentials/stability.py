"""Where each state is stable, for costs that hold symbols."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

from markov.ga import GeneticAlgorithm
from potentials.parametric.models import Genetic, Graph, Model
from potentials.parametric.phases import find_cells, stable_faces
from potentials.parametric.polytopes import Form, Polytope
from potentials.parametric.symbols import Bounds, Name, Symbols
from potentials.parametric.unions import simplified
from trees.common.errors import InputError
from trees.common.machine.progress import progress
from trees.common.showing.states import State, StateMap
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.text import in_full, listing
from trees.common.wording.values import Number, Value
from trees.graph import Costs, Names
from trees.numbers.scalars import public

if TYPE_CHECKING:
    import sympy
    from sympy.logic.boolalg import Boolean

_NOTE = "Exact, and within the bounds. Regions overlap where states tie."


class StabilityRegions(StateMap["Boolean"]):
    """`regions[x]` is a sympy condition, true just where the symbols lie within their bounds and x is stable.

    `stability_regions` makes it. `cells` are the convex sets on which W_min is affine.

    Args:
        model: The costs.
        symbols: The symbols, with their bounds.

    >>> regions = stability_regions({("x", "y"): "a", ("y", "x"): 1}, {"a": (0, 2)})
    >>> regions.in_words("x"), regions.at({"a": "1/2"})
    ('a >= 1', frozenset({'y'}))
    """

    def __init__(self, model: Model, symbols: Symbols) -> None:
        super().__init__(model.states, self._condition, "stable where")
        self._model, self._symbols = model, symbols
        self._pieces: dict[State, list[Polytope]] = {}
        self._unions: dict[State, list[list[Form]]] = {}
        with progress("Finding the regions"):
            self.cells = find_cells(model, symbols.box)
            for cell in self.cells:
                for face, stable in stable_faces(cell):
                    if self.admits(face):
                        for state in stable:
                            self._pieces.setdefault(state, []).append(face)

    @property
    def bounds(self) -> dict[sympy.Symbol, tuple[Value, Value]]:
        """The two ends of each symbol."""
        return {
            symbol: (-math.inf if low is None else public(low), math.inf if high is None else public(high))
            for symbol, (low, high) in zip(self._symbols.symbols, self._symbols.ranges, strict=True)
        }

    @property
    def ever_stable(self) -> tuple[State, ...]:
        """The states whose region is not empty."""
        return tuple(state for state in self._model.candidates if state in self._pieces)

    def at(self, values: Mapping[Name, Number]) -> frozenset[State]:
        """The states whose regions hold a point, decided exactly.

        Args:
            values: A number for each symbol, under the symbol or its name.
        """
        point = self._symbols.point(values)
        if any(form(point) == 0 for form in self._model.positive):
            raise InputError("lambda must be positive, and at this point it is 0")
        return frozenset(state for state, pieces in self._pieces.items() if any(point in piece for piece in pieces))

    def admits(self, face: Polytope) -> bool:
        """Whether a face of a cell holds any model. One on which a GA's lambda is 0 does not.

        Args:
            face: A cell, or one of its faces.
        """
        return not any(face.obeys(-form) for form in self._model.positive)

    def parts(self, state: State) -> list[Polytope]:
        """A state's region as closed convex sets, each with its `corners`.

        Args:
            state: Any state.
        """
        return [reduce(and_, walls, self._symbols.box) for walls in self._union(self.states.position(state))]

    def in_words(self, state: State) -> str:
        """The region of a state, without the bounds.

        Args:
            state: Any state.
        """
        union = self._union(self.states.position(state))
        parts = [" and ".join(map(_spelled, self._symbols.inequalities(walls))) or "everywhere" for walls in union]
        if len(parts) > 1:
            parts = [f"({part})" if " and " in part else part for part in parts]
        return " or ".join(parts) or "nowhere"

    def _union(self, position: int) -> list[list[Form]]:
        state = self.states[position]
        if state not in self._unions:
            self._unions[state] = simplified(self._pieces.get(state, []), self._symbols.box)
        return self._unions[state]

    def _condition(self, position: int) -> Boolean:
        import sympy

        inequalities = self._symbols.inequalities
        open_walls = [form.reduced() for form in self._model.positive]
        bounds = inequalities([wall for wall in self._symbols.box.walls[1:] if wall not in open_walls])
        positive = [relation.strict for relation in inequalities(open_walls)]
        region = sympy.Or(*(sympy.And(*inequalities(walls)) for walls in self._union(position)))
        return sympy.And(*bounds, *positive, region)

    def summary(self) -> Sequence[str]:
        ranges = " and ".join(
            f"{symbol} from {in_full(low)} to {in_full(high)}" for symbol, (low, high) in self.bounds.items()
        )
        if not self._pieces:
            return ["No state can be reached from all others, so no state is stable anywhere."]
        return [f"With {ranges}, the states that are stable somewhere are: {listing(self.ever_stable)}."]

    def tables(self) -> Sequence[Table]:
        notes = [_NOTE]
        if isinstance(self._model, Genetic):
            notes.append("lambda is positive, so only uniform populations can be stable.")
        rows = [(state, self.in_words(state)) for state in self._model.candidates]
        return [Table("Regions of stability", ("state", "stable where"), rows, notes)]

    def to_dict(self) -> dict[str, object]:
        def record(wall: Form) -> dict[str, object]:
            slopes = dict(zip(self._symbols.names, map(int, wall.slopes), strict=True))
            return {"slopes": slopes, "constant": public(wall.constant)}

        regions = [
            {
                "state": state,
                "where": self.in_words(state),
                "parts": [list(map(record, walls)) for walls in self._union(self.states.position(state))],
            }
            for state in self._model.candidates
        ]
        bounds = {str(symbol): ends for symbol, ends in self.bounds.items()}
        return dict(jsonable({"summary": self.summary(), "bounds": bounds, "regions": regions}))


def _spelled(relation: sympy.Rel) -> str:
    return f"{relation.lhs} {relation.rel_op.replace('==', '=')} {relation.rhs}"


def stability_regions(
    costs: Costs | GeneticAlgorithm,
    bounds: Bounds,
    *,
    states: Names = None,
    log_fitness: Mapping[str, Number] | None = None,
    lam: Number | None = None,
) -> StabilityRegions:
    """The exact region of the symbols in which each state has the least W, boundaries included.

    Args:
        costs: A dictionary {(x, y): cost} or {x: {y: cost}}, a square matrix, a networkx graph, or a GA. A cost is a
            number, a sympy expression or its text, affine in the symbols but for Min, Max and Abs.
        bounds: (low, high) for each symbol or its name. One of the two may be infinite.
        states: The names of the states, as for `virtual_energies`.
        log_fitness: For a GA, the values that replace those of some genotypes, written as costs are.
        lam: For a GA, lambda as a number or in the symbols. By default it is the symbol named lambda or lam.

    >>> from sympy.abc import a, b
    >>> stability_regions({("x", "y"): a, ("y", "x"): 2 * b}, {a: (0, 2), b: (0, 2)})["x"]
    (a >= 0) & (b >= 0) & (a <= 2) & (b <= 2) & (a >= 2*b)
    """
    symbols = Symbols(bounds)
    if not isinstance(costs, GeneticAlgorithm):
        if log_fitness is not None or lam is not None:
            raise InputError("log_fitness and lam apply to a GA only")
        return StabilityRegions(Graph(costs, states, symbols), symbols)
    if states is not None:
        raise InputError("a GA has its states already: leave out states=")
    if lam is None:
        lam = next((symbol for symbol in symbols.symbols if symbol.name in ("lambda", "lam")), None)
    if lam is None:
        raise InputError("a GA needs lambda: give lam, or bounds for a symbol named lambda")
    return StabilityRegions(Genetic(costs, {} if log_fitness is None else log_fitness, lam, symbols), symbols)
