"""Ball arithmetic: a flint `arb` is a midpoint and a radius, and every operation on balls encloses the true result.

flint and mpmath each keep one precision for the whole process. Only this module sets them, and threads take turns
in its blocks. So inside a block, never `yield`, and never wait for a thread that opens a block of its own.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_turn = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute with balls of so many bits. Blocks nest, and each restores the precision that it found.

    >>> with precision(100), extra_precision(28):
    ...     current_precision()
    128
    """
    with _turn:
        before = ctx.prec
        try:
            ctx.prec = bits
            yield
        finally:
            ctx.prec = before


@contextmanager
def extra_precision(bits: int) -> Iterator[None]:
    """Compute with so many more bits than the enclosing block."""
    with _turn, precision(ctx.prec + bits):
        yield


def current_precision() -> int:
    """The bits of this thread's innermost block."""
    with _turn:
        return int(ctx.prec)


def change_precision(bits: int) -> None:
    """Use so many bits for the rest of the enclosing `precision` block."""
    ctx.prec = bits


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """Compute with mpmath's floats of so many bits, and at least the 53 that other threads count on meanwhile."""
    import mpmath

    with _turn, mpmath.workprec(max(bits, sys.float_info.mant_dig)):
        yield
