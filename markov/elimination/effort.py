"""How long an exact solve takes, from its size and its digits. The constants were fitted to flint on one core."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from trees.common.errors import TooLargeError

MOST_SECONDS = 120.0
"""An exact solve that is expected to last longer is refused."""

FLOAT_ADVICE = "Use floats, which are accurate in every entry: chain.to_float(), or --float in the command."

_LIMIT = ContextVar("limit on exact work", default=MOST_SECONDS)


def most_seconds() -> float:
    """The limit on an exact solve that is in force."""
    return _LIMIT.get()


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside, work on rationals is refused if it is expected to last longer than this."""
    token = _LIMIT.set(seconds)
    try:
        yield
    finally:
        _LIMIT.reset(token)


def duration(seconds: float) -> str:
    """A rough time in words."""
    if seconds < 120:
        return f"{seconds:.3g} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


def operation_seconds(bits: float) -> float:
    """One multiplication and one addition of fractions whose numerators and denominators have this many bits."""
    return float(5e-7 + 1.3e-5 * (bits / 1000) ** 1.45)


def mixed_seconds(bits: float, other_bits: float) -> float:
    """The same for two fractions of different lengths. Those of one chain share factors, and take about a fifth."""
    shorter, longer = sorted((bits, other_bits))
    return float(5e-7 + 1.3e-8 * longer * (shorter / 1000) ** 0.45)


def dense_seconds(size: int, bits: float, columns: int = 1, answer_bits: float | None = None) -> float:
    """A dense solve whose rows, scaled to integers, have entries of `bits` bits.

    The answer has at most `size * bits` bits (Hadamard's bound), and flint is faster if it has fewer.

    >>> dense_seconds(120, 100) < 1 < MOST_SECONDS < dense_seconds(2000, 100)
    True
    """
    answer = size * bits if answer_bits is None else min(size * bits, answer_bits)
    lifting = 3.5e-10 * size**2 * answer * (1 + min(bits, 5000) / 400)
    return 7e-10 * size**3 + 1e-6 * size**2 + columns * (lifting + size * operation_seconds(answer))


def require_practical(seconds: float, size: int) -> None:
    """Refuse an exact solve of `size` states that is expected to take too long."""
    if seconds > most_seconds():
        raise impractical(size, seconds)


def impractical(size: int, seconds: float) -> TooLargeError:
    """The refusal of an exact solve."""
    return TooLargeError(
        f"an exact solve of {size:,} states with these digits is impractical: it may take {duration(seconds)} or "
        f"more, and the limit is {duration(most_seconds())}. {FLOAT_ADVICE}"
    )
