"""The checks of what a figure is given."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from trees.common.errors import InputError
from trees.common.wording.text import quote

T = TypeVar("T")


def listed(values: Iterable[T], what: str, most: int) -> list[T]:
    """A user's list of 1 to `most` things."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {quote(values)}")
    items = list(islice(values, most + 1))
    if not 1 <= len(items) <= most:
        raise InputError(f"a figure takes 1 to {most:,} {what}")
    return items


def require(value: object, kind: type[T], figure: str) -> T:
    """`value`, if it is of the `kind` that the figure shows."""
    if not isinstance(value, kind):
        raise InputError(f"{figure} takes a {kind.__name__}, not a {type(value).__name__}")
    return value
