"""A progress bar that appears only on a terminal, and only once the work has lasted two seconds."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

DELAY = 2.0
_REFRESH = 0.2
_terminal = threading.Lock()


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount of work just done. Of nested bars only the outermost is drawn."""
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount

    if not (sys.stderr and sys.stderr.isatty() and _terminal.acquire(blocking=False)):
        yield advance
        return
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=(description, total, lambda: done, finished), daemon=True)
    try:
        painter.start()
        yield advance
    finally:
        finished.set()
        _terminal.release()
        painter.join()


def track(items: Iterable[T], description: str, total: float | None = None) -> Iterator[T]:
    """Iterate over `items` under a progress bar."""
    with progress(description, len(items) if total is None and isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance(1)


def _paint(description: str, total: float | None, done: Callable[[], float], finished: threading.Event) -> None:
    if finished.wait(DELAY):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    amount = "{task.percentage:3.0f}%" if total else "{task.completed:,.0f}"
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn(amount), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=int(done()))
        while not finished.wait(_REFRESH):
            bar.update(task, completed=done())
