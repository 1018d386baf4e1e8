"""Work on several cores, for kernels and library calls that release the interpreter lock."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from trees.common.machine.allotment import usable_cores

CORES = usable_cores()


@contextmanager
def threaded_map(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that runs on so many threads. Ctrl-C drops the parts that have not begun, and waits for none.

    >>> with threaded_map(2) as each:
    ...     list(each(abs, [-1, -2, -3]))
    [1, 2, 3]
    """
    if threads <= 1:
        yield map
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
