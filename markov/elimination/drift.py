"""How far rounding may have carried a float solve.

The dense tables round a few times at each state, and where the states in effect form one line with like rates, those
errors all have one sign. The sparse kernels carry enough bits that only their dense fronts count.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

PER_STATE = 2.0**-51
"""Four roundings: the pivot, the division by it, and a product in each of the two substitutions."""


@dataclass
class Drift:
    """The most states that one solve has eliminated in plain mantissas."""

    states: int = 0

    @property
    def error(self) -> float:
        """The relative error that they may add up to."""
        return self.states * PER_STATE


_WATCHED: ContextVar[Drift | None] = ContextVar("drift", default=None)


@contextmanager
def watching() -> Iterator[Drift]:
    """The drift of the solves inside the block."""
    drift = Drift()
    token = _WATCHED.set(drift)
    try:
        yield drift
    finally:
        _WATCHED.reset(token)
        record(drift.states)


def record(states: int) -> None:
    """Count a solve that eliminated so many states in plain mantissas."""
    if (drift := _WATCHED.get()) is not None:
        drift.states = max(drift.states, states)
