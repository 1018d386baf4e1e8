"""Timing one of our calls beside a peer's."""

import importlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

TABLES = {
    "Chains": ("solvers", "runtimes", "spectra"),
    "Families": ("families",),
    "Energies and cycles": ("energies",),
    "Genetic algorithms": ("ga",),
    "Evolutionary algorithms": ("ea",),
    "Genetic drift": ("eda",),
    "The command and files": ("command",),
}
"""The tables of docs/reference/performance.md, and the modules whose `CASES` are their rows."""

ROUNDS = 7
PATIENCE = 2.0
"""A side is not run again once its timed runs have taken this many seconds, so a slow one runs once."""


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


def table_cases(title: str) -> dict[str, Case]:
    """The rows of a table, by their first two cells."""
    modules = [importlib.import_module(f"benchmarks.{name}") for name in TABLES[title]]
    return {f"{case.name} | {case.peer}": case for module in modules for case in module.CASES}


def all_cases() -> dict[str, Case]:
    return {key: case for title in TABLES for key, case in table_cases(title).items()}


def measure(key: str) -> Timing:
    return run_race(all_cases()[key].prepare())


def run_race(race: Race) -> Timing:
    """Run the two sides in turn, so that both meet the same load."""
    ours, peer = _Side(race.ours), _Side(race.peer)
    if race.warm_up is None:
        gigabytes = peak_gigabytes(race.ours)
        ours.run()
    else:
        race.warm_up()
        gigabytes = peak_gigabytes(ours.run)
    peer.run()
    for _ in range(ROUNDS - 1):
        for side in (ours, peer):
            if sum(side.seconds) < PATIENCE:
                side.run()
    return Timing(min(ours.seconds), min(peer.seconds), gigabytes, bool(race.agree(ours.answer, peer.answer)))


class _Side:
    """A call, the times of its runs, and its first answer."""

    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call
        self.seconds: list[float] = []
        self.answer: object = None

    def run(self) -> None:
        start = time.perf_counter()
        answer = self.call()
        self.seconds.append(time.perf_counter() - start)
        if len(self.seconds) == 1:
            self.answer = answer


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
