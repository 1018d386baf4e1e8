"""The decorator of compiled kernels. Importing it loads numba, so import kernel modules where they are called."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use, without the interpreter lock, and cache the machine code on disk."""
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))
