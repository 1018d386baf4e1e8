"""The least beta from which a family's entries are probabilities."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, Context

_DIGITS = 6
_HALVINGS = 50


def boundary(is_too_small: Callable[[float], bool], low: float, high: float) -> float:
    """The beta between `low` and `high` at which `is_too_small` turns false, rounded up to six digits.

    >>> boundary(lambda beta: 1000 * math.exp(-beta) > 1, 0, 100)
    6.90776
    """
    low = max(low, 1e-300)
    for _ in range(_HALVINGS):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (middle, high) if is_too_small(middle) else (low, middle)
    return float(Context(_DIGITS, ROUND_CEILING).create_decimal(high * (1 + 1e-11)))


def advice(least_beta: float) -> str:
    """What to tell a user whose beta was too small."""
    if least_beta == math.inf:
        return "No beta is large enough, as the moves of cost 0 already fill a row"
    return f"Take a larger beta: the least is {least_beta:g}"
