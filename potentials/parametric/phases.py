"""The cells on which W_min is affine, and the faces of them on which each state is stable.

Where all costs are affine, each W(x) is the least of the costs of some trees, and so concave; W_min is too. If a tree
is cheapest at every corner of a cell, it is therefore cheapest on all of it. There W(x) - W_min is concave and not
negative. So if it is 0 inside a face, it is 0 on the whole face, and one point decides each face.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import and_

from potentials.parametric.models import Cheapest, Model, Solver
from potentials.parametric.polytopes import Form, Point, Polytope
from potentials.parametric.symbols import Kink
from trees.common.errors import TooLargeError
from trees.common.showing.states import State

MOST_CELLS = 1000
MOST_EDGES = 10**8
"""The edges of the graph, times the points at which it is solved."""

_ADVICE = "Narrow the bounds, or fix a symbol"


@dataclass(frozen=True)
class Cell:
    """A set on which W_min is affine, and the solver for its points."""

    polytope: Polytope
    solve: Solver


def find_cells(model: Model, box: Polytope) -> list[Cell]:
    """Cells that fill the box, and share only their boundaries."""
    parts = list(_unbent(model, box))
    work = 0

    def counted(solve: Solver) -> Solver:
        @cache
        def solved(point: Point) -> Cheapest:
            nonlocal work
            work += model.edges
            if work > MOST_EDGES:
                raise TooLargeError(f"the regions need over {MOST_EDGES:,} visits to edges. {_ADVICE}")
            return solve(point)

        return solved

    cells: list[Cell] = []
    for part, solver in parts:
        solve = counted(solver)
        cells += [Cell(polytope, solve) for polytope in _envelope(part, solve)]
        _require_few(len(cells))
    return cells


def _require_few(count: int) -> None:
    if count > MOST_CELLS:
        raise TooLargeError(f"the bounds fall into more than {MOST_CELLS:,} cells, which is the limit. {_ADVICE}")


def _unbent(model: Model, box: Polytope) -> Iterator[tuple[Polytope, Solver]]:
    """The parts of the box on which every cost is affine."""
    waiting, count = [box], 1
    while waiting:
        part = waiting.pop()
        try:
            yield part, model.on(part)
        except Kink as kink:
            waiting += [part & kink.wall, part & -kink.wall]
            count += 1
            _require_few(count)


def _envelope(part: Polytope, solve: Solver) -> list[Polytope]:
    """Where each tree is the cheapest of those known. A cheaper one at a corner joins them, until there is none."""
    first = solve(part.centre()).tree
    if first is None:
        return [part]
    cells = {first: part}
    while (better := _cheaper(cells, solve)) is not None:
        own = reduce(and_, (tree - better for tree in cells), part)
        cells = {tree: cell & (better - tree) for tree, cell in cells.items() if not cell.obeys(tree - better)}
        cells[better] = own
        _require_few(len(cells))
    return list(cells.values())


def _cheaper(cells: dict[Form, Polytope], solve: Solver) -> Form | None:
    for tree, cell in cells.items():
        for corner in cell.corners:
            best = solve(corner).tree
            if best is not None and best(corner) < tree(corner):
                return best
    return None


def stable_faces(cell: Cell) -> Iterator[tuple[Polytope, frozenset[State]]]:
    """Each face with the states that are stable on all of it, and on no larger face that holds it."""
    seen = set()
    done: list[tuple[frozenset[Point], frozenset[State]]] = []
    waiting = [cell.polytope]
    for face in waiting:
        own, stable = frozenset(face.corners), cell.solve(face.centre()).stable
        new = stable.difference(*(states for larger, states in done if own < larger))
        if new:
            done.append((own, new))
            yield face, new
        for smaller in face.faces():
            corners = frozenset(smaller.corners)
            hopeful = any(cell.solve(corner).stable - stable for corner in corners if corner.finite)
            if hopeful and corners not in seen:
                seen.add(corners)
                waiting.append(smaller)
