"""What a function's loaded code refers to, for the digests that tell whether it has changed."""

from collections.abc import Iterator
from types import CodeType


def names_used(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` and its inner functions use."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_used(constant)
