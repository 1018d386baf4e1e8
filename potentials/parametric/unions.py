"""A short description of a union of polytopes."""

from collections.abc import Sequence
from functools import cache, reduce
from operator import and_

from potentials.parametric.polytopes import ZERO, Form, Point, Polytope


def simplified(pieces: Sequence[Polytope], box: Polytope) -> list[list[Form]]:
    """The union of `pieces` as that of a few large convex sets, each given by the walls that it needs inside `box`.

    A set starts as the whole box. While it sticks out of the union, it gets a wall that keeps one piece whole, and
    as much as can be of the others.
    """
    known = list(dict.fromkeys(wall for piece in pieces for wall in piece.facets))
    corners = {corner for piece in pieces for corner in piece.corners}

    @cache
    def merit(wall: Form) -> tuple[int, int, int]:
        heights = [wall(corner) for corner in corners]
        return sum(height >= 0 for height in heights), heights.count(ZERO), wall.slopes.count(ZERO)

    grown: dict[Polytope, list[Form]] = {}
    for piece in sorted(pieces, key=lambda piece: -len(piece.corners)):
        if _point_outside(piece, list(grown)) is None:
            continue
        part, walls, obeyed = box, list[Form](), list(filter(piece.obeys, known))
        while (point := _point_outside(part, pieces)) is not None:
            walls.append(max((wall for wall in obeyed if wall(point) < 0), key=merit))
            part &= walls[-1]
        for wall in sorted(walls, key=merit):
            others = [other for other in walls if other != wall]
            larger = reduce(and_, others, box)
            if larger.obeys(wall) or _point_outside(larger & -wall, pieces) is None:
                part, walls = larger, others
        grown[part] = walls
    for part in reversed(list(grown)):
        if _point_outside(part, [other for other in grown if other is not part]) is None:
            del grown[part]
    return list(grown.values())


def _point_outside(polytope: Polytope, pieces: Sequence[Polytope]) -> Point | None:
    """A point that is in no piece. The piece that holds the centre is taken away, a wall at a time."""
    waiting = [polytope]
    for part in waiting:
        centre = part.centre()
        piece = next((piece for piece in pieces if centre in piece), None)
        if piece is None:
            return centre
        rest = part
        for wall in piece.facets:
            if not rest.obeys(wall):
                waiting.append(rest & -wall)
                rest &= wall
    return None
