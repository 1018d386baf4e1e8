"""Single numbers that say how far they can be trusted, where a plain float would promise too much."""

from typing import Any, cast

import mpmath

from trees.common.wording.text import in_full


class _Labelled:
    error: float
    """A bound on the relative error."""

    def __repr__(self) -> str:
        return f"{in_full(self)} (approximate, relative error up to {self.error:.0e})"

    __str__ = __repr__

    def __reduce__(self) -> tuple[object, ...]:
        return with_error, (cast(Any, self) * 1, self.error)


class LabelledFloat(_Labelled, float):
    """A float that prints with its `error`. Arithmetic on it gives plain floats."""


class LabelledMpf(_Labelled, mpmath.mpf):
    """The same outside the float range."""


def with_error(value: float | mpmath.mpf, error: float) -> LabelledFloat | LabelledMpf:
    """`value`, labelled with a relative error.

    >>> with_error(0.25, 3e-10), with_error(0.25, 3e-10) * 2
    (0.25 (approximate, relative error up to 3e-10), 0.5)
    """
    labelled = LabelledFloat(value) if isinstance(value, float) else LabelledMpf(value)
    labelled.error = error
    return labelled
