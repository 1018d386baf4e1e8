"""How long an exact solve takes, from its size and its digits. The constants were fitted to flint on one core."""

from trees.common.errors import TooLargeError

MOST_SECONDS = 120.0
"""An exact solve that is expected to last longer is refused."""

FLOAT_ADVICE = "Use floats, which are accurate in every entry: chain.to_float(), or --float in the command."


def operation_seconds(bits: float) -> float:
    """One multiplication and one addition of fractions whose numerators and denominators have this many bits."""
    return float(5e-7 + 1.3e-5 * (bits / 1000) ** 1.45)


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
    if seconds > MOST_SECONDS:
        raise impractical(size, seconds)


def impractical(size: int, seconds: float) -> TooLargeError:
    """The refusal of an exact solve."""
    amount, unit = (seconds / 60, "minutes") if seconds < 7200 else (seconds / 3600, "hours")
    return TooLargeError(
        f"an exact solve of {size:,} states with these digits is impractical: it may take {amount:,.0f} {unit} or "
        f"more, and the limit is {MOST_SECONDS / 60:g} minutes. {FLOAT_ADVICE}"
    )
