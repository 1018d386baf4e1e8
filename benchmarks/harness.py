"""Timing one of our calls beside a peer's."""

import importlib
import pkgutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

import benchmarks

ROUNDS = 7
PATIENCE = 12.0
"""No new round starts after this many seconds."""


@dataclass(frozen=True)
class Race:
    """Two calls on prepared input. `agree(our_answer, peer_answer)` tells whether our answer is right."""

    ours: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    warm_up: Callable[[], Any] | None = None
    """A small job that loads the kernels, where `ours` is too long to run an extra time."""


@dataclass(frozen=True)
class Case:
    """A target: our time is at most `most_ratio` times the peer's (0.1 is ten times faster). None only measures."""

    name: str
    peer: str
    prepare: Callable[[], Race]
    most_ratio: float | None
    most_gigabytes: float | None = None


@dataclass(frozen=True)
class Timing:
    """The best time of each side, and the peak memory of the process while ours ran."""

    ours: float
    peer: float
    gigabytes: float
    agree: bool


def all_cases() -> dict[str, Case]:
    """The `CASES` of every module here."""
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    return {f"{case.name} | {case.peer}": case for module in modules for case in getattr(module, "CASES", ())}


def measure(key: str) -> Timing:
    """Run the two sides in turn, so that both meet the same load."""
    race = all_cases()[key].prepare()
    gigabytes = peak_gigabytes(race.ours) if race.warm_up is None else 0.0
    if race.warm_up is not None:
        race.warm_up()
    ours, peer = [], []
    start = time.perf_counter()
    while len(ours) < ROUNDS and time.perf_counter() - start < PATIENCE:
        if ours or race.warm_up is None:
            ours.append(_timed(race.ours))
        else:
            gigabytes = peak_gigabytes(lambda: ours.append(_timed(race.ours)))
        peer.append(_timed(race.peer))
    if len(peer) == 1:
        peer.append(_timed(race.peer))
    best = [min(seconds for seconds, _ in side) for side in (ours, peer)]
    return Timing(best[0], best[1], gigabytes, bool(race.agree(ours[0][1], peer[0][1])))


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def peak_gigabytes(call: Callable[[], Any]) -> float:
    process, finished = psutil.Process(), threading.Event()
    peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        call()
    finally:
        finished.set()
        watcher.join()
    return peak / 1e9
