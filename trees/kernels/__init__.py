"""The compiled loops behind large graphs. Each has a plain twin in the package above, which the tests hold it to."""

LIMB = 60
"""Kernels hold an integer as *limbs*: digits of so many bits in int64, the lowest first, with the sign in the last."""
