"""What the kernels for wide exponents share: reading and writing a float's exponent in ways that vectorise."""

import numpy as np

from markov.domains.wide import ZERO_EXPONENT
from trees.common.machine.jit import helper


@helper
def power_of_two(exponent: int) -> float:
    """2**exponent, but at least 2**-500, which is nothing beside 1 and keeps slow subnormal numbers away."""
    return np.int64((max(exponent, -500) + 1023) << 52).view(np.float64)


@helper
def exponent_of(value: float) -> int:
    """The e with 2**(e-1) <= value < 2**e, for a positive normal float."""
    return (np.float64(value).view(np.int64) >> 52) - 1022  # type: ignore[return-value]


@helper
def normalised(value: float, exponent: int) -> tuple[float, int]:
    """The mantissa and the exponent of value * 2**exponent."""
    shift = exponent_of(value)
    return value * power_of_two(-shift), exponent + shift if value > 0 else ZERO_EXPONENT
