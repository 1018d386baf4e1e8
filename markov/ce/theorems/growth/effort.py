"""The bound on the work spent on one question about a formula. It is counted, so the machine's load changes nothing."""

import sympy

MOST_STEPS = 40_000
"""A step is one operation on two terms or two intervals. So many take under a second."""
MOST_NODES = 400
"""The largest formula that is looked at, in operations and operands."""


class UnclassifiedError(Exception):
    """The formula is beyond this analysis."""


class Effort:
    """The steps that one question may still take."""

    def __init__(self) -> None:
        self._left = MOST_STEPS

    def spend(self, steps: int = 1) -> None:
        """Count steps that are about to be taken, or give up."""
        self._left -= steps
        if self._left < 0:
            raise UnclassifiedError


def size(formula: sympy.Basic) -> int:
    """The number of operations and operands in a formula that is small enough to look at."""
    count = 0
    for _ in sympy.preorder_traversal(formula):
        count += 1
        if count > MOST_NODES:
            raise UnclassifiedError
    return count
