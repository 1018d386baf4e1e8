"""A job of one or more stages, each a sequence of tasks, with a JSON checkpoint from which it resumes.

The tasks of a stage come in a fixed order, so all that is finished is the list of answers to the first few. The
checkpoint holds that list for each stage, beside the identity of the job.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Generic

from potentials.tasks.fingerprint import digest
from potentials.tasks.workers import Answer, Task, in_parallel, read_workers
from trees.common.errors import InputError
from trees.common.machine.atomic import write_atomically
from trees.common.machine.progress import progress
from trees.common.wording.text import quote

FORMAT = 1
ANSWERS_SINCE = "0.1.0"
"""A release that mends an answer puts its own number here, and so trusts no earlier checkpoint."""

PAUSE = 0.5
"""The seconds between two writes, and so the most finished work that a kill can lose, unless the file is large."""

_WORK_PER_WRITE = 20
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_ADVICE = "It is left as it is: name another file, or delete this one to start afresh"


@dataclass
class Stage(Generic[Answer]):
    """The answers so far to one sequence of tasks. `key` is its name in the file, and `title` on the progress bar.

    `write` turns the answers into plain data for JSON. `read` turns that back, and raises ValueError if it is unsound.
    """

    key: str
    title: str
    write: Callable[[list[Answer]], object] = list
    read: Callable[[Any], list[Answer]] = list
    answers: list[Answer] = field(default_factory=list)


class Job:
    """Runs the tasks of its stages. The answers depend neither on the workers nor on interruptions.

    Args:
        kind: One word for the job, such as "search".
        identity: Plain data that holds all that the answers depend on. A checkpoint with other values is refused.
        stages: All its stages. A checkpoint fills their answers.
        workers: The number of processes. None is all usable cores, or the whole cluster under
            `joblib.parallel_config(backend="dask")`.
        checkpoint: A file, or None to keep nothing. In a folder, or a path that ends in a slash, the file is named
            after the job, so that jobs can share it.

    >>> squares = Stage[int]("squares", "Squaring")
    >>> job = Job("example", {"power": 2}, [squares], workers=1)
    >>> job.run(squares, lambda n: n**2, range(10), 10, stop=lambda square: square > 5, after=2)
    [0, 1, 4, 9, 16]
    """

    def __init__(
        self,
        kind: str,
        identity: Mapping[str, object],
        stages: Sequence[Stage[Any]],
        *,
        workers: int | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> None:
        self._kind, self._stages, self._workers = kind, stages, read_workers(workers)
        # As a file gives it back, with lists for tuples.
        self._identity = json.loads(json.dumps({**identity, "release": ANSWERS_SINCE}))
        self._header = {"kind": f"evochain {kind} checkpoint", "format": FORMAT, kind: self._identity}
        self._path = None if checkpoint is None else self._file_in(checkpoint)
        if self._path and self._path.exists():
            self._load(self._path)
        self._save()

    def run(
        self,
        stage: Stage[Answer],
        work: Callable[[Task], Answer],
        tasks: Iterable[Task],
        count: int,
        *,
        stop: Callable[[Answer], bool] = lambda _: False,
        after: int = 1,
    ) -> list[Answer]:
        """The answers of `work` to the first `count` of `tasks`, or up to the `after`-th of which `stop` is true."""
        answers = stage.answers
        stops = [number for number, answer in enumerate(answers[:count]) if stop(answer)]
        if len(stops) < after and len(answers) < count:
            # The supply dries up at the last stop. Breaking out of the loop instead would kill the workers.
            supply = takewhile(lambda _: len(stops) < after, islice(tasks, len(answers), count))
            with progress(stage.title, count) as advance:
                advance(len(answers))
                try:
                    for answer in in_parallel(work, supply, self._workers):
                        if stop(answer):
                            stops.append(len(answers))
                        answers.append(answer)
                        advance(1)
                        if time.monotonic() > self._due:
                            self._save()
                finally:
                    self._save()
        return answers[: stops[after - 1] + 1 if len(stops) >= after else count]

    def _file_in(self, place: str | os.PathLike[str]) -> Path:
        path = Path(place)
        if not (path.is_dir() or os.fspath(place).endswith(os.sep)):
            return path
        path.mkdir(parents=True, exist_ok=True)
        return path / f"{self._kind}-{digest(json.dumps(self._identity, sort_keys=True).encode())}.json"

    def _save(self) -> None:
        start = time.monotonic()
        if self._path:
            finished = {stage.key: stage.write(stage.answers) for stage in self._stages}
            write_atomically(self._path, json.dumps(self._header | finished) + "\n")
        self._due = start + max(PAUSE, _WORK_PER_WRITE * (time.monotonic() - start))

    def _load(self, path: Path) -> None:
        try:
            data = json.loads(path.read_bytes())
            mismatch = self._mismatch(data)
            if mismatch is None:
                for stage in self._stages:
                    stage.answers = stage.read(data[stage.key])
                return
        except _DAMAGE:
            mismatch = f"is not the checkpoint of a {self._kind}, or is damaged"
        raise InputError(f"{path} {mismatch}. {_ADVICE}")

    def _mismatch(self, data: Mapping[str, Any]) -> str | None:
        """Why a sound checkpoint is not this job's."""
        if data["kind"] != self._header["kind"]:
            return f"is not the checkpoint of a {self._kind}"
        if data["format"] != FORMAT:
            return f"has format {quote(data['format'])}, and this version reads format {FORMAT}"
        changed = [key for key, value in self._identity.items() if data[self._kind][key] != value]
        return f"is the checkpoint of a {self._kind} with another {' and '.join(changed)}" if changed else None
