"""The dense elimination with wide exponents, where nothing underflows."""

from markov.elimination import wide_kernels as kernels
from markov.elimination.blocks import BlockedTable
from markov.products.kernels import DEPTH, accumulate
from markov.wide import Wide


class WideTable(BlockedTable):
    """It works in place on a contiguous `table`."""

    def __init__(self, table: Wide) -> None:
        self.size = len(table)
        self.table = table

    def leaf(self, start: int, stop: int) -> None:
        kernels.leaf(self.table.mantissa, self.table.exponent, start, stop)

    def absorb(self, rows: slice, start: int, stop: int) -> None:
        table = self.table
        pass_on(table[rows, start:stop], table[start:stop, start:stop], divide=False)
        accumulate(table[rows, stop:], table[rows, start:stop], table[start:stop, stop:])

    def solve(self, B: Wide, left: bool) -> Wide:
        """The solution for each row of B."""
        X, factors = B.copy(), self.table[:, :-1] if left else self.table[:, :-1].T
        pass_on(X, factors, divide=not left)
        pass_on(X[:, ::-1], factors[::-1, ::-1], divide=left)
        return X


def pass_on(X: Wide, T: Wide, divide: bool) -> None:
    """For s = 0, 1, ...: divide X[:, s] by T[s, s] if asked, then add X[:, s] * T[s, y] to each later X[:, y]."""
    if len(T) <= DEPTH:
        block, triangle = X.T.copy(), T.copy()
        kernels.pass_on(block.mantissa, block.exponent, triangle.mantissa, triangle.exponent, divide)
        X[:] = block.T
        return
    half = DEPTH * -(-len(T) // (2 * DEPTH))
    pass_on(X[:, :half], T[:half, :half], divide)
    accumulate(X[:, half:], X[:, :half], T[:half, half:])
    pass_on(X[:, half:], T[half:, half:], divide)
