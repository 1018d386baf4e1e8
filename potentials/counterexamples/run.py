"""The search: test instances in a fixed order on all workers, stop at enough failures, and shrink those."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias

from potentials.counterexamples.climb import climb
from potentials.counterexamples.conjectures import FAILS, HOLDS, SKIPPED, Conjecture, Predicate
from potentials.counterexamples.report import Find, SearchReport
from potentials.counterexamples.shrink import shrink, size
from potentials.counterexamples.space import Instance, Space, Stored, stored_instance
from potentials.counterexamples.symmetry import representative
from potentials.tasks import Job, Stage, fingerprint
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import approximate, quote
from trees.numbers.scalars import as_integer, public

MOST_INSTANCES = 1_000_000

_Failure: TypeAlias = tuple[int, Instance]
"""An instance after its number among those tested."""


def search(
    space: Space,
    claim: str | Predicate = "theorem",
    *,
    samples: int = 2000,
    seed: int = 0,
    exhaustive: bool | None = None,
    symmetric: bool | None = None,
    finds: int = 3,
    keep_going: bool = False,
    maximise: bool = False,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> SearchReport:
    """Look for GAs that break a claim, and shrink those that are found.

    Args:
        space: The GAs to test, with the rule for lambda.
        claim: A name that `check_suzuki` takes, or `predicate(ga, lam)`, which is true where the claim holds and None
            where it says nothing.
        samples: A space of at most so many instances is covered whole. From a larger one, so many are drawn.
        seed: The seed of the draws.
        exhaustive: True or False, to force that choice.
        symmetric: Whether to test one table of each class under the cube's symmetries. By default only a named
            claim is taken to respect them.
        finds: The search stops at so many failures, and shrinks them.
        keep_going: Whether to go on after those, and count all failures.
        maximise: Whether to climb instead to the tables with the highest critical lambda/Delta, in `samples` steps.
            The report's `lower_bound` then bounds `sharp_threshold` from below.
        workers: The number of processes, on which the report does not depend. By default all usable cores, or the
            whole cluster under `joblib.parallel_config(backend="dask")`.
        checkpoint: A file or a folder in which to keep the progress, so that the same call resumes.

    >>> space = Space(length=2, population=2, log_fitness=range(3), lam=1)
    >>> report = search(space, "potential", workers=1)
    >>> report.exhaustive, report.failed, report.finds[0].ga.log_fitness["11"]
    (True, 3, Fraction(1, 1))
    """
    if not isinstance(space, Space):
        raise InputError(f"the space to search must be a Space, not {quote(space)}")
    conjecture = Conjecture(claim, space.rule)
    samples, seed, finds = as_integer(samples, "samples", 1), as_integer(seed, "seed", 0), as_integer(finds, "finds", 1)
    if maximise:
        if claim not in ("theorem", "conclusion") or exhaustive:
            raise InputError(
                "maximise climbs the critical lambda of the conclusion: it is not exhaustive, and takes no other claim"
            )
        _require_few(samples, exhaustive=False)
        return climb(space, samples, seed, finds, workers, checkpoint)
    symmetric = isinstance(claim, str) if symmetric is None else bool(symmetric)
    total = space.size(symmetric)
    exhaustive = total <= samples if exhaustive is None else bool(exhaustive)
    planned = total if exhaustive else samples
    _require_few(planned, exhaustive)
    instances = partial(space.every, symmetric) if exhaustive else partial(space.draws, seed)
    name = conjecture.name
    if callable(claim) and checkpoint is not None:
        name += f" {fingerprint(claim)}"
    identity = {
        "space": space.to_dict(),
        "claim": name,
        "sampling": "exhaustive" if exhaustive else f"seed {seed}",
        "symmetry": symmetric,
    }
    testing = Stage[str]("marks", "Searching", "".join, _read_marks)
    shrinking = Stage[_Failure]("shrunk", "Shrinking", dict, partial(_read_shrunk, space, testing))
    job = Job("search", identity, [testing, shrinking], workers=workers, checkpoint=checkpoint)

    test, enough = partial(_mark, space, conjecture), planned if keep_going else finds
    marks = job.run(testing, test, instances(), planned, stop=lambda mark: mark == FAILS, after=enough)
    marked = enumerate(zip(marks, instances(), strict=False))
    failures = ((number, instance) for number, (mark, instance) in marked if mark == FAILS)
    originals = dict(islice(failures, min(finds, marks.count(FAILS))))
    shrunk = job.run(shrinking, partial(_smallest, space, conjecture, symmetric), originals.items(), len(originals))
    return SearchReport(
        space=space,
        claim=conjecture.name,
        statement=conjecture.statement,
        piecewise_only=space.rule.kind == "above" and not isinstance(claim, str),
        exhaustive=exhaustive,
        symmetric=symmetric,
        seed=None if exhaustive else seed,
        planned=planned,
        checked=len(marks),
        skipped=marks.count(SKIPPED),
        failed=marks.count(FAILS),
        finds=_finds(space, conjecture, originals, shrunk),
        outside=tuple(dict.fromkeys(filter(None, map(conjecture.why_outside, space.examples())))),
    )


def _require_few(planned: int, exhaustive: bool) -> None:
    if planned > MOST_INSTANCES:
        advice = "Narrow the space, or sample it" if exhaustive else "Run several seeds"
        raise TooLargeError(
            f"the search would test {approximate(planned, 4)} instances, and the limit is {MOST_INSTANCES:,}. {advice}"
        )


def _read_marks(marks: str) -> list[str]:
    if not set(marks) <= {HOLDS, FAILS, SKIPPED}:
        raise ValueError
    return list(marks)


def _read_shrunk(space: Space, testing: Stage[str], stored: Mapping[str, Stored]) -> list[_Failure]:
    shrunk = {int(number): stored_instance(space, instance) for number, instance in stored.items()}
    failures = [number for number, mark in enumerate(testing.answers) if mark == FAILS]
    if sorted(shrunk) != failures[: len(shrunk)]:
        raise ValueError
    return sorted(shrunk.items())


def _mark(space: Space, conjecture: Conjecture, instance: Instance) -> str:
    ga = space.build(instance)
    try:
        return conjecture.test(ga).mark
    except Exception as error:
        error.add_note(f"The search was testing M = {ga.population} and log-fitness {dict(ga.log_fitness)}.")
        raise


def _smallest(space: Space, conjecture: Conjecture, symmetric: bool, failure: _Failure) -> _Failure:
    def fails(candidate: Instance) -> bool:
        return _mark(space, conjecture, candidate) == FAILS

    number, instance = failure
    small = shrink(space, instance, fails)
    # One form for each orbit makes equal finds look equal. It is tested, since a user's word on symmetry may be wrong.
    standard = Instance(small.shape, representative(small.levels, space.symmetries(small.shape, symmetric)))
    return number, standard if fails(standard) else small


def _finds(
    space: Space, conjecture: Conjecture, originals: dict[int, Instance], shrunk: Sequence[_Failure]
) -> tuple[Find, ...]:
    """The distinct shrunk failures, the smallest first."""
    earliest = {instance: number for number, instance in reversed(shrunk)}
    finds = []
    for instance in sorted(earliest, key=lambda instance: (size(space, instance), instance)):
        ga = space.build(instance)
        lam = conjecture.failing_lambda(ga)
        finds.append(Find(ga, public(lam), space.build(originals[earliest[instance]]), earliest[instance] + 1))
    return tuple(finds)
