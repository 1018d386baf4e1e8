"""Hill-climbing on critical/Delta. Each table that it meets bounds the sharp threshold from below."""

from __future__ import annotations

import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from typing import Any, cast

from potentials.counterexamples.report import Find, SearchReport
from potentials.counterexamples.space import Instance, Space, Stored, stored_instance
from potentials.counterexamples.symmetry import Levels
from potentials.profile import lambda_profile
from potentials.tasks import Job, Stage
from potentials.theorems.bounds import spread
from potentials.theorems.statements import STATEMENTS
from trees.common.errors import InputError
from trees.common.showing.tables import jsonable
from trees.common.wording.sentences import say

STEPS = 250
"""The tables of one climb. The first fifth are random draws, of which the best is the start."""


@dataclass(frozen=True, repr=False)
class ClimbReport(SearchReport):
    """Its `finds` are the summits of the climbs, the highest first, each at its critical lambda."""

    _TITLE = "Summits, the highest first"

    def summary(self) -> Sequence[str]:
        finding = say("No table that was met has a stable population that is not optimal, at any $lambda$.")
        if self.finds:
            finding = say(
                "The sharp threshold is at least ${}*Delta$: at that $lambda$, find 1 has a stable population that "
                "is not optimal. This is a lower bound only.",
                self.lower_bound,
            )
        covered = f"Covered: {self.checked:,} steps of hill-climbing with seed {self.seed}."
        return [finding, say("Space: {}. The rule for $lambda$ plays no part.", self.space.in_words()), covered]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"lower_bound": jsonable(self.lower_bound)}


def climb(
    space: Space,
    samples: int,
    seed: int,
    finds: int,
    workers: int | None,
    checkpoint: str | os.PathLike[str] | None,
) -> ClimbReport:
    """Share `samples` tables among independent climbs, at least one for each shape."""
    if not space.rational:
        raise InputError("a search maximises a ratio of fractions: give the values of log_fitness, without logarithms")
    climbs = max(samples // STEPS, len(space.shapes))
    steps = max(1, min(STEPS, samples // climbs))
    climbing = Stage[Instance]("summits", "Climbing", list, partial(_read_summits, space))
    identity = {"space": space.to_dict(), "seed": seed, "steps": steps}
    job = Job("climb", identity, [climbing], workers=workers, checkpoint=checkpoint)
    summits = job.run(climbing, partial(_summit, space, seed, steps), range(climbs), climbs)
    heights = {summit: _height(space, summit) for summit in summits}
    highest = sorted((summit for summit in heights if heights[summit] > 0), key=heights.__getitem__, reverse=True)
    kept = []
    for summit in highest[:finds]:
        ga = space.build(summit)
        kept.append(Find(ga, lambda_profile(ga).critical, ga, summits.index(summit) + 1))
    return ClimbReport(
        space=space,
        claim="conclusion",
        statement=STATEMENTS["conclusion"],
        piecewise_only=False,
        exhaustive=False,
        symmetric=False,
        seed=seed,
        planned=climbs * steps,
        checked=climbs * steps,
        skipped=0,
        failed=len(highest),
        finds=tuple(kept),
        outside=(),
        lower_bound=max(heights.values()),
    )


def _height(space: Space, instance: Instance) -> Fraction:
    """critical/Delta, or 0 for a flat table."""
    ga = space.build(instance)
    Delta = cast(Fraction, spread(ga.log_costs))
    if not Delta:
        return Delta
    critical = lambda_profile(ga).critical
    if not isinstance(critical, Fraction):
        raise InputError("a GA of this space fails at every large lambda, so there is no ratio to maximise")
    return critical / Delta


def _summit(space: Space, seed: int, steps: int, number: int) -> Instance:
    shapes, stream = len(space.shapes), random.Random(f"{seed} {number}")
    height, draws = cache(partial(_height, space)), steps // 5 + 1
    # The draws take the shapes in turn, and a climb keeps to one.
    starts = islice(space.draws(int(stream.random() * 2**50)), number % shapes, draws * shapes, shapes)
    best = max(starts, key=height)
    for _ in range(steps - draws):
        near = Instance(best.shape, _neighbour(best.levels, space.level_count - 1, stream))
        if height(near) >= height(best):  # Level steps cross the plateaus.
            best = near
    return best


def _neighbour(levels: Levels, top: int, stream: random.Random) -> Levels:
    """One value moves by a step of any scale, or to just below the best, or to the bottom; or the top values rise."""
    table, kind = list(levels), stream.random()
    place, other = (int(stream.random() * len(table)) for _ in range(2))
    step = round((top + 1) ** stream.random())
    if kind < 0.25:
        table[place] = 0
    elif kind < 0.5:
        table[place] = max(table) - step
    elif kind < 0.8:
        table[place] += step if stream.random() < 0.5 else -step
    elif kind < 0.9:
        table[place], table[other] = table[other], table[place]
    else:
        rise = top - max(table)
        table = [level + rise if level >= levels[place] else level for level in table]
    return tuple(min(max(level, 0), top) for level in table)


def _read_summits(space: Space, stored: Sequence[Stored]) -> list[Instance]:
    return [stored_instance(space, summit) for summit in stored]
