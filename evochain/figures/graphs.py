"""A small digraph with labelled nodes and arrows. Lengths are in points, and a place is a complex number.

Each arrow takes the least bend that keeps it clear of other nodes. Its label then takes the spot on it that is
nearest the middle and clear of other arrows. A graph whose labels would overlap is refused, not drawn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from evochain.figures.lettering import extent, lettered
from evochain.figures.series import BLUE
from trees.common.containers.arrays import Floats, Mask
from trees.common.errors import TooLargeError

Points: TypeAlias = NDArray[np.complex128]

NODE_PAD = 3.0
LOOP = 15.0
_ALONG = np.linspace(0, 1, 161)
_BENDS = (0, 0.12, -0.12, 0.22, -0.22, 0.34, -0.34, 0.5, -0.5)
_SPOTS = sorted(np.linspace(0.14, 0.8, 23), key=lambda share: abs(share - 0.48))


class Box(NamedTuple):
    """A rectangle around a text."""

    centre: complex
    half_width: float
    half_height: float

    @classmethod
    def around(cls, text: str, centre: complex, pad: float) -> "Box":
        width, height = extent(text)
        return cls(centre, (max(width, height) if pad > 1 else width) / 2 + pad, height / 2 + pad)

    def holds(self, points: Points, margin: float = 0) -> Mask:
        """Which of `points` lie within `margin` of the box."""
        offsets = points - self.centre
        return (abs(offsets.real) < self.half_width + margin) & (abs(offsets.imag) < self.half_height + margin)

    def meets(self, other: "Box") -> bool:
        """Whether the two overlap."""
        offset = other.centre - self.centre
        return (
            abs(offset.real) < self.half_width + other.half_width
            and abs(offset.imag) < self.half_height + other.half_height
        )


@dataclass(frozen=True)
class Drawing:
    """The nodes with their labels, and the arrows as lines of points with theirs."""

    nodes: Sequence[tuple[str, Box]]
    arrows: Sequence[tuple[str, Box, Points]]

    def draw(self, ax: Axes, looks: Sequence[Mapping[str, object]]) -> None:
        """`looks` holds the keywords of each node's frame."""
        for (text, box), look in zip(self.nodes, looks, strict=True):
            corner = box.centre.real - box.half_width, box.centre.imag - box.half_height
            frame = FancyBboxPatch(corner, 2 * box.half_width, 2 * box.half_height, "round,pad=0,rounding_size=5")
            ax.add_patch(frame).set(zorder=3, clip_on=False, **look)
            _write(ax, text, box)
        for text, box, points in self.arrows:
            # The head takes its direction from the last segment, which must be longer than the line is wide.
            kept = points[(abs(points - points[-1]) > 4) | (np.arange(len(points)) == len(points) - 1)]
            path = Path(np.column_stack([kept.real, kept.imag]))
            arrow = FancyArrowPatch(path=path, arrowstyle="-|>,head_length=3.6,head_width=1.5", mutation_scale=1)
            ax.add_patch(arrow).set(color=BLUE, linewidth=0.8, zorder=2, clip_on=False)
            _write(ax, text, box, bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6})


def _write(ax: Axes, text: str, box: Box, **look: Any) -> None:
    ax.text(box.centre.real, box.centre.imag - 0.4, text, ha="center", va="center", zorder=4, **look, **lettered())


def arrange(
    nodes: Sequence[tuple[str, complex]], edges: Mapping[tuple[int, int], str], frame: Box, refusal: str
) -> Drawing:
    """Route `edges`, which are labels by the numbers of their ends, between `nodes` and inside `frame`."""
    boxes = [Box.around(text, centre, NODE_PAD) for text, centre in nodes]
    if any(box.meets(other) for k, box in enumerate(boxes) for other in boxes[:k]):
        raise TooLargeError(refusal)
    lines = {
        (x, y): _loop(boxes[x], frame) if x == y else _route(boxes, x, y, (y, x) in edges, frame) for x, y in edges
    }
    if any(len(points) < 3 for points in lines.values()):
        raise TooLargeError(refusal)
    taken = [*boxes, *(Box(points[-1], 2, 2) for points in lines.values())]
    arrows = []
    for x, y in sorted(edges, key=lambda edge: abs(lines[edge][-1] - lines[edge][0])):
        others = np.concatenate([[], *(points for edge, points in lines.items() if edge != (x, y))])
        spots = _spots(Box.around(edges[x, y], 0, 0.8), lines[x, y], boxes[x] if x == y else None)
        free = [spot for spot in spots if _inside(spot, frame) and not any(map(spot.meets, taken))]
        if not free:
            raise TooLargeError(refusal)
        apart = [box._replace(half_width=box.half_width + 4) for box in taken]
        taken.append(min(free, key=lambda spot: (bool(spot.holds(others, 0.5).any()), any(map(spot.meets, apart)))))
        arrows.append((edges[x, y], taken[-1], lines[x, y]))
    return Drawing([(text, box) for (text, _), box in zip(nodes, boxes, strict=True)], arrows)


def _route(boxes: Sequence[Box], x: int, y: int, two_way: bool, frame: Box) -> Points:
    """A parabola from the edge of one node to the edge of the other. Opposite arrows bend to opposite sides."""
    start, end = boxes[x].centre, boxes[y].centre
    others = [box for k, box in enumerate(boxes) if k not in (x, y)]
    least = min(0.22, 18 / abs(end - start))
    bends = [least, *(bend for bend in _BENDS if bend > least)] if two_way else _BENDS
    routes = [start + (end - start) * (_ALONG + 2j * bend * _ALONG * (1 - _ALONG)) for bend in bends]
    best = min(
        routes, key=lambda route: (not frame.holds(route).all(), sum(box.holds(route, 3).any() for box in others))
    )
    return best[~boxes[x].holds(best) & ~boxes[y].holds(best, 0.3)]


def _loop(node: Box, frame: Box) -> Points:
    """A loop above or below the node, whichever is further from the middle of the drawing."""
    side = 1 if node.centre.imag >= frame.centre.imag - 1 else -1
    circle: Points = node.centre + side * 1j * (node.half_height + 4.5 - 6.5 * np.exp(-2j * np.pi * _ALONG))
    return circle[~node.holds(circle, 0.3)]


def _spots(label: Box, line: Points, looped: Box | None) -> list[Box]:
    """Where a label may stand, the best place first: on its arrow, or else beside it."""
    if looped:
        top = line[len(line) // 2]
        side, middle = np.sign((top - looped.centre).imag), (top + line[0].imag * 1j + top.real) / 2
        shift = label.half_width + 7.5
        places = [top + side * 1j * (label.half_height + 0.8), middle + shift, middle - shift]
    else:
        direction = (line[-1] - line[0]) / abs(line[-1] - line[0])
        covered = 2 * (abs(direction.real) * label.half_width + abs(direction.imag) * label.half_height)
        aside = 1j * direction * (abs(direction.imag) * label.half_width + abs(direction.real) * label.half_height + 1)
        on_line = [line[round(share * (len(line) - 1))] for share in _SPOTS]
        places = list(on_line) if covered + 12 < abs(line[-1] - line[0]) else []
        places += [point + side * aside for point in on_line for side in (1, -1)]
    return [label._replace(centre=place) for place in places]


def _inside(box: Box, frame: Box) -> bool:
    room = Box(frame.centre, frame.half_width - box.half_width, frame.half_height - box.half_height)
    return bool(room.holds(np.array(box.centre), 1))


def frame_of(width: float, height: float) -> Box:
    """The box from the origin to (width, height)."""
    return Box(complex(width, height) / 2, width / 2, height / 2)


def stretched(places: Sequence[complex], frame: Box, margin: complex) -> list[complex]:
    """`places`, stretched along both axes to fill `frame` but for a `margin`."""

    def fill(values: Floats, half: float) -> Floats:
        span, middle = float(np.ptp(values)), float(values.min() + values.max()) / 2
        return (values - middle) * (2 * max(half, 0) / span if span > 1e-9 else 0)

    points = np.array(places, dtype=complex)
    x, y = fill(points.real, frame.half_width - margin.real), fill(points.imag, frame.half_height - margin.imag)
    return list(frame.centre + x + 1j * y)
