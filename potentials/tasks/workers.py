"""Tasks on several processes through joblib, or on whatever backend `joblib.parallel_config` names, such as Dask."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from trees.common.machine.threads import CORES
from trees.numbers.scalars import as_integer

Task = TypeVar("Task")
Answer = TypeVar("Answer")

ALL = -1
MOST_WORKERS = 4 * CORES
"""More processes would only fill the memory."""


def read_workers(workers: int | None) -> int:
    """The number of workers to start, or `ALL`."""
    if workers is None or workers == ALL:
        return ALL
    return min(as_integer(workers, "workers", 1), MOST_WORKERS)


def in_parallel(work: Callable[[Task], Answer], tasks: Iterable[Task], workers: int) -> Iterator[Answer]:
    """The answers of `work`, in the order of `tasks`, which are drawn only as workers come free."""
    from joblib import Parallel, cpu_count, delayed
    from joblib.parallel import LokyBackend, get_active_backend

    if workers == ALL and isinstance(get_active_backend()[0], LokyBackend):  # Other backends may span a cluster.
        workers = min(CORES, cpu_count())
    pool = Parallel(workers, return_as="generator", initializer=_end_with, initargs=(os.getpid(),))
    answers = pool(map(delayed(work), tasks))
    try:
        for answer in answers:  # noqa: UP028 (`yield from` would close the generator before the warning is muted)
            yield answer
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, joblib would warn of the unused tasks.
            answers.close()


def _end_with(parent: int) -> None:
    """Make a new worker exit once the process `parent` is gone. After a kill, joblib's would linger for minutes."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
