"""The memory that one computation may plan to use."""

from functools import cache

from trees.common.errors import TooLargeError
from trees.common.machine.allotment import usable_memory
from trees.common.wording.sentences import Text, joined
from trees.common.wording.text import approximate

GIGABYTE = 10**9
MOST_MEMORY = 8 * GIGABYTE


@cache
def memory_budget() -> int:
    """8 GB, or three quarters of the memory that the process is given if that is less."""
    return min(MOST_MEMORY, usable_memory() * 3 // 4)


def require_memory(size: int, what: str, advice: str = "") -> None:
    """Refuse `what` before it is allocated if its `size` in bytes is over the budget."""
    if size > memory_budget():
        needed = approximate(size // (GIGABYTE // 10) / 10 if size < 10**15 else size // GIGABYTE, digits=3)
        limit = memory_budget() / GIGABYTE
        raise TooLargeError(joined([Text(what, f" needs about {needed} GB, and the limit is {limit:.3g} GB."), advice]))
