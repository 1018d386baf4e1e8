"""The strategy: the 0/1 tables first, then every cone with a few cuts, then the hard cones with many."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice

from potentials.counterexamples.symmetry import Levels
from potentials.proofs.cells import Cell, Finding, decide_cone, failure_near
from potentials.proofs.cones import Cone, Order, classes_of_orders
from potentials.proofs.corners import FORMULA, NEIGHBOURS, classes_of_tables, mark
from potentials.proofs.costs import costs_of
from potentials.proofs.questions import Point, Question
from potentials.tasks import Job, Stage

LONGEST_BY_CONES, LONGEST_BY_TABLES = 3, 4
FEW_CUTS = 12
SAMPLED_CONES = 100


@dataclass(frozen=True)
class Effort:
    """The most cuts in one cone, and where the work runs and is kept."""

    cuts: int
    workers: int | None
    checkpoint: str | os.PathLike[str] | None


@dataclass(frozen=True)
class Decision:
    """A proof has a `method`, and a refutation a `failure`. `cones` holds those proved, of `planned`."""

    method: str | None = None
    failure: Point | None = None
    tables: Sequence[Levels] = ()
    cones: dict[Order, list[Cell]] = field(default_factory=dict)
    planned: int = 0


def decide(question: Question, effort: Effort) -> Decision:
    """Prove the claim, refute it, or say how far the work came."""
    model, work = question.model, _Work(question, effort)
    within_cones = model.length <= LONGEST_BY_CONES
    # Cones decide a claim either way, so the neighbours serve only beyond their reach.
    by_neighbours = not within_cones and question.part not in ("formula", "potential")
    last_resort = NEIGHBOURS if by_neighbours else FORMULA

    tables = classes_of_tables(model) if model.length <= LONGEST_BY_TABLES else []
    marks = work.marks(tables, useful=FORMULA | last_resort)
    if tables and all(found & FORMULA for found in marks):
        return Decision("formula", tables=tables)
    if tables and by_neighbours and all(found & NEIGHBOURS for found in marks):
        return Decision("neighbours", tables=tables)

    suspects = [table for table, found in zip(tables, marks, strict=False) if not found & last_resort]
    sampled = list(islice(_orders_around(suspects or [(0,) * model.kinds]), SAMPLED_CONES))
    if question.part == "formula":
        return Decision(failure=work.failure_of_formula(sampled))

    orders = classes_of_orders(model) if within_cones else sampled
    findings = work.with_few_cuts(orders)
    if within_cones and not any(map(_is_failure, findings.values())):
        findings |= work.with_many_cuts([order for order, finding in findings.items() if finding.cells is None])
    failure = next((finding.failure for finding in findings.values() if finding.failure), None)
    proved = {order: finding.cells for order, finding in findings.items() if finding.cells is not None}
    method = "cells" if within_cones and len(proved) == len(orders) else None
    return Decision(method, failure, cones=proved, planned=len(orders))


class _Work:
    """The stages of one decision, which run on the workers and share a checkpoint."""

    def __init__(self, question: Question, effort: Effort) -> None:
        self._question, self._cuts, model = question, effort.cuts, question.model
        self._tables = Stage[int]("tables", "Trying the 0/1 tables", list, _read_marks)
        self._cones = Stage[Finding]("cones", "Proving cones", list, _read_findings)
        self._hard_cones = Stage[Finding]("hard cones", "Cutting the hard cones", list, _read_findings)
        identity = {
            "ga": [model.length, model.population, sorted(map(sorted, model.masks)), model.order],
            "claim": question.claim(),
            "cuts": effort.cuts,
        }
        stages = self._tables, self._cones, self._hard_cones
        self._job = Job("proving", identity, stages, workers=effort.workers, checkpoint=effort.checkpoint)

    def marks(self, tables: Sequence[Levels], useful: int) -> list[int]:
        """The mark of each table, until as many have none of the `useful` bits as cones are to be sampled."""
        work = partial(mark, self._question)
        return self._job.run(
            self._tables, work, tables, len(tables), stop=lambda found: not found & useful, after=SAMPLED_CONES
        )

    def failure_of_formula(self, orders: Sequence[Order]) -> Point | None:
        """A point in one of these cones at which the formula is false."""
        work = partial(_broken_formula, self._question)
        return self._job.run(self._cones, work, orders, len(orders), stop=_is_failure)[-1].failure

    def with_few_cuts(self, orders: Sequence[Order]) -> dict[Order, Finding]:
        """The findings up to the first failure."""
        work = partial(decide_cone, self._question, min(FEW_CUTS, self._cuts))
        findings = self._job.run(self._cones, work, orders, len(orders), stop=_is_failure)
        return dict(zip(orders, findings, strict=False))

    def with_many_cuts(self, orders: Sequence[Order]) -> dict[Order, Finding]:
        """The findings up to the first cone that is not proved."""
        work = partial(decide_cone, self._question, self._cuts)
        findings = self._job.run(self._hard_cones, work, orders, len(orders), stop=lambda found: found.cells is None)
        return dict(zip(orders, findings, strict=False))


def _orders_around(tables: Sequence[Levels]) -> Iterator[Order]:
    """Endless orders, whose cones have the tables in turn as a ray."""
    stream = random.Random(0)
    for table in cycle(tables):
        keys = [(-level, stream.random()) for level in table]
        yield tuple(sorted(range(len(table)), key=keys.__getitem__))


def _is_failure(finding: Finding) -> bool:
    return finding.failure is not None


def _broken_formula(question: Question, order: Order) -> Finding:
    costs, cone = costs_of(question.model), Cone.of(order, question.ratios)
    for ray in cone.rays:
        if not costs.holds("formula", ray):
            return Finding(failure=failure_near(question, ray, cone))
    return Finding()


def _read_marks(stored: Sequence[int]) -> list[int]:
    if not set(stored) <= {0, FORMULA, NEIGHBOURS, FORMULA | NEIGHBOURS}:
        raise ValueError
    return list(stored)


def _read_findings(stored: Sequence[tuple[list[Cell] | None, Sequence[int] | None]]) -> list[Finding]:
    if any(cells is not None and not (isinstance(cells, list) and cells) for cells, _ in stored):
        raise ValueError
    return [Finding(cells, None if failure is None else tuple(map(int, failure))) for cells, failure in stored]
