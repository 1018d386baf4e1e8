"""Continuous piecewise-linear functions of lambda > 0, exactly.

A *line* is slope*lambda + intercept, with a whole slope (it counts bit flips) and an exact intercept. Two lines
therefore cross at an exact number, logarithms included. The *cuts* of a function are where its line changes.

>>> f = Piecewise.envelope([(3, Fraction(0)), (1, Fraction(12))])
>>> f.cuts, f(Fraction(7))
((Fraction(6, 1),), Fraction(19, 1))
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from potentials.parametric.regions import ZERO, End, Region, Span
from trees.logsum import Exact


class Line(NamedTuple):
    """slope*lambda + intercept."""

    slope: int
    intercept: Exact


@dataclass(frozen=True)
class Piecewise:
    """`lines[k]` holds between `cuts[k - 1]` and `cuts[k]`. Neighbouring lines differ."""

    lines: tuple[Line, ...]
    cuts: tuple[Exact, ...] = ()

    @classmethod
    def envelope(cls, lines: Iterable[tuple[int, Exact]]) -> Piecewise:
        """The minimum of `lines`."""
        kept: list[tuple[Exact, Line]] = []  # Each after the point where it becomes the lowest.
        for line in sorted(map(Line._make, lines), key=lambda line: (-line.slope, line.intercept)):
            if kept and line.slope == kept[-1][1].slope:
                continue
            while kept:
                start, steeper = kept[-1]
                crossing = _crossing(steeper, line)
                if crossing > start:
                    break
                kept.pop()
            kept.append((crossing if kept else ZERO, line))
        return cls._joined(kept)

    @classmethod
    def _joined(cls, pieces: Iterable[tuple[Exact, Line]]) -> Piecewise:
        """The function whose lines start at the given points."""
        starts: list[Exact] = []
        lines: list[Line] = []
        for start, line in pieces:
            # The function is continuous, so a line with the slope of the one before it is that line.
            if not lines or line.slope != lines[-1].slope:
                starts.append(start)
                lines.append(line)
        return cls(tuple(lines), tuple(starts[1:]))

    def __call__(self, lam: Exact) -> Exact:
        slope, intercept = self.lines[bisect_left(self.cuts, lam)]
        return lam * slope + intercept

    def pieces(self) -> Iterator[tuple[Exact, End, Line]]:
        """Each line after its two ends."""
        return zip((ZERO, *self.cuts), (*self.cuts, math.inf), self.lines, strict=True)

    def _beside(self, other: Piecewise) -> Iterator[tuple[Exact, End, Line, Line]]:
        """The intervals on which both functions are linear, with their lines."""
        start: Exact = ZERO
        i = j = 0
        while i < len(self.cuts) or j < len(other.cuts):
            mine, theirs = self.cuts[i : i + 1], other.cuts[j : j + 1]
            end = min(mine + theirs)
            yield start, end, self.lines[i], other.lines[j]
            if end in mine:
                i += 1
            if end in theirs:
                j += 1
            start = end
        yield start, math.inf, self.lines[i], other.lines[j]

    def __add__(self, other: Piecewise) -> Piecewise:
        return self._joined(
            (start, Line(a.slope + b.slope, a.intercept + b.intercept)) for start, _, a, b in self._beside(other)
        )

    def __neg__(self) -> Piecewise:
        return Piecewise(tuple(Line(-slope, -intercept) for slope, intercept in self.lines), self.cuts)

    def __sub__(self, other: Piecewise) -> Piecewise:
        return self + -other

    def minimum(self, other: Piecewise) -> Piecewise:
        """The smaller of the two functions at each lambda."""
        pieces: list[tuple[Exact, Line]] = []
        for start, end, a, b in self._beside(other):
            if a.slope == b.slope:
                pieces.append((start, a if a.intercept <= b.intercept else b))
                continue
            steep, flat = (a, b) if a.slope > b.slope else (b, a)
            crossing = _crossing(steep, flat)
            if crossing <= start:
                pieces.append((start, flat))
            elif crossing >= end:
                pieces.append((start, steep))
            else:
                pieces += [(start, steep), (crossing, flat)]
        return self._joined(pieces)

    def zeros(self) -> Region:
        """Where the function is 0."""
        spans = []
        for start, end, (slope, intercept) in self.pieces():
            if not slope and intercept == 0:
                spans.append(Span(start, end, start > 0, end != math.inf))
            elif slope:
                root = intercept / -slope
                if start < root <= end:
                    spans.append(Span(root, root, True, True))
        return Region.joined(spans)


def lowest(functions: Iterable[Piecewise]) -> Piecewise:
    """The minimum of one or more functions."""
    return reduce(Piecewise.minimum, functions)


def line(slope: int, intercept: Exact = Fraction(0)) -> Piecewise:
    """The function slope*lambda + intercept."""
    return Piecewise((Line(slope, intercept),))


def _crossing(steep: Line, flat: Line) -> Exact:
    return (flat.intercept - steep.intercept) / (steep.slope - flat.slope)
