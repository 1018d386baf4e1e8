"""A bound on the work that sympy spends on one question.

sympy takes no limit of its own, and its time does not follow from the length of a formula. Its function calls are
counted instead, so that the load of the machine does not change an answer.
"""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MOST_CALLS = 1_500_000
"""That takes about two seconds."""


class _Spent(BaseException):
    """Not an `Exception`, which sympy would catch."""


def within_allowance(question: Callable[P, T]) -> Callable[P, T | None]:
    """`question`, answering None once it has made `MOST_CALLS` calls."""

    @wraps(question)
    def ask(*arguments: P.args, **options: P.kwargs) -> T | None:
        left, previous = MOST_CALLS, sys.gettrace()

        def count(frame: FrameType, *_: object) -> None:
            nonlocal left
            left -= 1
            if left < 0 and _can_stop(frame):
                raise _Spent

        sys.settrace(count)
        try:
            return question(*arguments, **options)
        except _Spent:
            return None
        finally:
            sys.settrace(previous)

    return ask


def _can_stop(frame: FrameType) -> bool:
    """mpmath swallows any exception in places, and so does the closing of a generator."""
    in_sympy = frame.f_globals.get("__name__", "").startswith("sympy.")
    return in_sympy and not frame.f_code.co_flags & inspect.CO_GENERATOR
