"""The strategy: the 0/1 tables first, then every cone with a few cuts, then the hard cones with many."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice

from potentials.counterexamples.run import ANSWERS_SINCE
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
    model = question.model
    marking = Stage[int]("tables", "Trying the 0/1 tables", list, _read_marks)
    sweeping = Stage[Finding]("cones", "Proving cones", list, _read_findings)
    deepening = Stage[Finding]("hard cones", "Cutting the hard cones", list, _read_findings)
    identity = {
        "ga": [model.length, model.population, sorted(map(sorted, model.masks)), model.order],
        "claim": question.claim(),
        "cuts": effort.cuts,
        "release": ANSWERS_SINCE,
    }
    job = Job("proving", identity, [marking, sweeping, deepening], workers=effort.workers, checkpoint=effort.checkpoint)

    tables = classes_of_tables(model) if model.length <= LONGEST_BY_TABLES else []
    complete = model.length <= LONGEST_BY_CONES
    # Cones decide a claim either way, so the neighbours serve only beyond their reach.
    last = FORMULA if complete or question.part in ("formula", "potential") else NEIGHBOURS
    useful, test = FORMULA | last, partial(mark, question)
    marks = job.run(marking, test, tables, len(tables), stop=lambda found: not found & useful, after=SAMPLED_CONES)
    if tables and all(found & FORMULA for found in marks):
        return Decision("formula", tables=tables)
    if tables and last == NEIGHBOURS and all(found & NEIGHBOURS for found in marks):
        return Decision("neighbours", tables=tables)
    suspects = [table for table, found in zip(tables, marks, strict=False) if not found & last]
    sampled = list(islice(_orders_around(suspects or [(0,) * model.kinds]), SAMPLED_CONES))
    if question.part == "formula":
        broken = job.run(sweeping, partial(_broken_formula, question), sampled, len(sampled), stop=_is_failure)
        return Decision(failure=broken[-1].failure)

    orders = classes_of_orders(model) if complete else sampled
    few = partial(decide_cone, question, min(FEW_CUTS, effort.cuts))
    answers = job.run(sweeping, few, orders, len(orders), stop=_is_failure)
    findings = dict(zip(orders, answers, strict=False))
    if complete and answers[-1].failure is None:
        hard = [order for order, finding in findings.items() if finding.cells is None]
        many = partial(decide_cone, question, effort.cuts)
        answers = job.run(deepening, many, hard, len(hard), stop=lambda finding: finding.cells is None)
        findings.update(zip(hard, answers, strict=False))
    failure = next((finding.failure for finding in findings.values() if finding.failure), None)
    proved = {order: finding.cells for order, finding in findings.items() if finding.cells is not None}
    method = "cells" if complete and len(proved) == len(orders) else None
    return Decision(method, failure, cones=proved, planned=len(orders))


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
