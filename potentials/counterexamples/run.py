"""The search: test instances in a fixed order on all workers, stop at enough failures, and shrink those."""

from __future__ import annotations

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import Any

from potentials.counterexamples.checkpoint import Checkpoint
from potentials.counterexamples.conjectures import FAILS, SKIPPED, Conjecture, Predicate
from potentials.counterexamples.fingerprint import fingerprint
from potentials.counterexamples.report import Find, SearchReport
from potentials.counterexamples.shrink import shrink, size
from potentials.counterexamples.space import Instance, Space
from potentials.counterexamples.symmetry import representative
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import as_integer, public
from trees.common.progress import progress, track
from trees.common.text import approximate, quote
from trees.common.threads import CORES

MOST_INSTANCES = 1_000_000
MOST_WORKERS = 4 * CORES
"""More processes would only fill the memory."""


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
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> SearchReport:
    """Look in `space` for GAs that break `claim`: a built-in name, or `predicate(ga, lam)`, true where it holds.

    The search is exhaustive if the space has at most `samples` instances, and otherwise draws that many from `seed`;
    `exhaustive` forces the choice. Built-in claims are tested up to symmetry, a predicate only if `symmetric=True`.
    It stops at `finds` failures, unless told to `keep_going`, and shrinks that many.

    `workers` defaults to all usable cores, or to the whole cluster under `joblib.parallel_config(backend="dask")`;
    the report does not depend on it. With `checkpoint`, a file or a directory, the search resumes where it was stopped.

    >>> space = Space(length=2, population=2, log_fitness=range(3), lam=1)
    >>> report = search(space, "potential", workers=1)
    >>> report.exhaustive, report.failed, report.finds[0].ga.log_fitness["11"]
    (True, 3, Fraction(1, 1))
    """
    if not isinstance(space, Space):
        raise InputError(f"the space to search must be a Space, not {quote(space)}")
    conjecture = Conjecture(claim, space.rule)
    samples, seed, finds = as_integer(samples, "samples", 1), as_integer(seed, "seed", 0), as_integer(finds, "finds", 1)
    jobs = -1 if workers is None or workers == -1 else min(as_integer(workers, "workers", 1), MOST_WORKERS)
    symmetric = isinstance(claim, str) if symmetric is None else bool(symmetric)
    exhaustive, planned = _plan(space.size(symmetric), samples, exhaustive)
    instances = partial(space.every, symmetric) if exhaustive else partial(space.draws, seed)
    identity = {
        "space": space.to_dict(),
        "claim": claim if isinstance(claim, str) or checkpoint is None else f"{conjecture.name} {fingerprint(claim)}",
        "sampling": "exhaustive" if exhaustive else f"seed {seed}",
        "symmetry": symmetric,
    }
    state = Checkpoint(checkpoint, identity, space)
    enough = planned if keep_going else finds
    _test(
        partial(_mark, space, conjecture), islice(instances(), len(state.marks), planned), planned, enough, state, jobs
    )

    failures = [number for number, mark in enumerate(state.marks[:planned]) if mark == FAILS][:enough]
    marks = state.marks[: failures[-1] + 1 if len(failures) == enough else planned]
    chosen = set(failures[:finds])
    first = enumerate(islice(instances(), max(chosen, default=-1) + 1))
    originals = {number: instance for number, instance in first if number in chosen}
    _shrink_all(partial(_smallest, space, conjecture, symmetric), originals, state, jobs)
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
        failed=len(failures),
        finds=_finds(space, conjecture, originals, state.shrunk),
    )


def _plan(total: int, samples: int, exhaustive: bool | None) -> tuple[bool, int]:
    """Whether the search is exhaustive, and how many instances it is to test."""
    exhaustive = total <= samples if exhaustive is None else bool(exhaustive)
    planned = total if exhaustive else samples
    if planned > MOST_INSTANCES:
        advice = "Narrow the space, or sample it" if exhaustive else "Run several seeds"
        raise TooLargeError(
            f"the search would test {approximate(planned, 4)} instances, and the limit is {MOST_INSTANCES:,}. {advice}"
        )
    return exhaustive, planned


def _in_parallel(work: Callable[[Instance], Any], instances: Iterator[Instance], jobs: int) -> Iterator[Any]:
    """The results of `work`, in the order of `instances`."""
    from joblib import Parallel, cpu_count, delayed
    from joblib.parallel import LokyBackend, get_active_backend

    if jobs == -1 and isinstance(get_active_backend()[0], LokyBackend):  # Other backends may span a cluster.
        jobs = min(CORES, cpu_count())
    pool = Parallel(jobs, return_as="generator", initializer=_end_with, initargs=(os.getpid(),))
    results = pool(map(delayed(work), instances))
    try:
        while (result := next(results, None)) is not None:
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, joblib would warn of the unused tasks.
            results.close()


def _end_with(searcher: int) -> None:
    """Make a new worker exit once the process `searcher` is gone. After a kill, joblib's would linger for minutes."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(searcher)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _test(
    mark: Callable[[Instance], str],
    waiting: Iterator[Instance],
    planned: int,
    enough: int,
    state: Checkpoint,
    jobs: int,
) -> None:
    failed = state.marks.count(FAILS)
    if failed >= enough or len(state.marks) >= planned:
        return
    # The supply dries up at enough failures. Breaking out of the loop instead would kill the workers.
    supply = takewhile(lambda _: failed < enough, waiting)
    with progress("Searching", planned) as advance:
        advance(len(state.marks))
        try:
            for result in _in_parallel(mark, supply, jobs):
                state.add(result)
                failed += result == FAILS
                advance(1)
        finally:
            state.save()


def _shrink_all(
    smallest: Callable[[Instance], Instance], originals: dict[int, Instance], state: Checkpoint, jobs: int
) -> None:
    waiting = [number for number in originals if number not in state.shrunk]
    if waiting:
        results = track(_in_parallel(smallest, map(originals.__getitem__, waiting), jobs), "Shrinking", len(waiting))
        for number, result in zip(waiting, results, strict=True):
            state.shrunk[number] = result
            state.save()


def _mark(space: Space, conjecture: Conjecture, instance: Instance) -> str:
    ga = space.build(instance)
    try:
        return conjecture.test(ga).mark
    except Exception as error:
        error.add_note(f"The search was testing M = {ga.population} and log-fitness {dict(ga.log_fitness)}.")
        raise


def _smallest(space: Space, conjecture: Conjecture, symmetric: bool, instance: Instance) -> Instance:
    def fails(candidate: Instance) -> bool:
        return _mark(space, conjecture, candidate) == FAILS

    shape, levels = small = shrink(space, instance, fails)
    # One form for each orbit makes equal finds look equal. It is tested, since a user's word on symmetry may be wrong.
    standard = Instance(shape, representative(levels, space.symmetries(shape, symmetric)))
    return standard if fails(standard) else small


def _finds(
    space: Space, conjecture: Conjecture, originals: dict[int, Instance], shrunk: dict[int, Instance]
) -> tuple[Find, ...]:
    """The distinct shrunk failures, the smallest first."""
    earliest = {shrunk[number]: number for number in reversed(originals)}
    finds = []
    for instance in sorted(earliest, key=lambda instance: (size(space, instance), instance)):
        ga = space.build(instance)
        lam = conjecture.failing_lambda(ga)
        finds.append(Find(ga, public(lam), space.build(originals[earliest[instance]]), earliest[instance] + 1))
    return tuple(finds)
