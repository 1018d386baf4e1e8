"""How notes on accuracy reach a result.

An algorithm calls `report` when its rounding may break the `PROMISE`. Whoever builds a result computes inside
`noting`, and gets the worst report of each cause, however deep it arose.

>>> with noting(["Approximate: a model."]) as notes:
...     report_error(1e-15)
...     report_error(3e-10)
>>> notes
['Approximate: a model.', 'Floats, each with a relative error of at most about 3e-10.']
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from trees.common.wording.sentences import say

PROMISE = 1e-12
"""The relative error that a float result keeps to, unless it says otherwise."""

_ENTRY_ERROR = 2.5e-16  # Two roundings, such as an exponential and a division.
_STATE_ERROR = 2.0**-51  # Four: the pivot, the division by it, and a product in each of the two substitutions.

Reports: TypeAlias = dict[str, tuple[float, str]]
"""For each cause, the largest error that was reported, and its note."""

_REPORTS: ContextVar[Reports | None] = ContextVar("reports on accuracy", default=None)


@contextmanager
def noting(standing: Iterable[str] = (), kept: Reports | None = None) -> Iterator[list[str]]:
    """The `standing` notes, to which the end of the block adds what was reported in it. Blocks nest.

    A result that is computed in several blocks collects the reports of all of them in `kept`.
    """
    notes, reports = list(standing), Reports()
    token = _REPORTS.set(reports)
    try:
        yield notes
    finally:
        _REPORTS.reset(token)
    for cause, (error, note) in reports.items():
        report(cause, note, error)
        notes.append(note)
        if kept is not None:
            _keep_worst(kept, cause, note, error)


def report(cause: str, note: str, error: float = math.inf) -> None:
    """Let the results that are being computed say `note`, unless its relative `error` keeps the promise."""
    reports = _REPORTS.get()
    if reports is not None:
        _keep_worst(reports, cause, note, error)


def _keep_worst(reports: Reports, cause: str, note: str, error: float) -> None:
    if error > reports.get(cause, (PROMISE, ""))[0]:
        reports[cause] = error, note


def report_error(error: float) -> None:
    """The result has this relative error."""
    if error > PROMISE:
        report("result", say("Floats, each with a relative error of at most about {:.0e}.", error), error)


def report_elimination(states: int) -> None:
    """A solve has eliminated so many states in plain mantissas.

    Where they in effect form one line with like rates, their errors all have one sign. The sparse kernels carry enough
    bits that only their dense fronts count.
    """
    error = states * _STATE_ERROR
    if error > PROMISE:
        note = say(
            "Floats. Rounding in a dense elimination of {:,} states can add a relative error of up to about {:.1e}.",
            states,
            error,
        )
        report("elimination", note, error)


def conversion_notes(count: int) -> tuple[str, ...]:
    """What a chain of `count` states must say if its entries were rounded to floats on the way in.

    Its laws and mean times are quotients of sums of products of fewer than `count` entries (the Markov chain tree
    theorem), so a relative error d in the entries becomes at most 2 d `count`. A line of states comes near that.
    """
    bound = 2 * _ENTRY_ERROR * count
    if bound <= PROMISE:
        return ()
    note = say(
        "Floats. The entries were rounded, which over {:,} states can add a relative error of up to {:.1e} to "
        "stationary laws and hitting quantities.",
        count,
        bound,
    )
    return (note,)
