"""A limit on work, counted in estimates made before each piece starts, so that a refusal is quick and repeatable."""

from markov.elimination.effort import duration, most_seconds
from markov.matrix import Matrix, Sparse, is_exact, is_symbolic
from trees.common.errors import TooLargeError

MOST_SECONDS = 300.0
"""The work that one call may plan, in estimated seconds of one core."""

UNFORESEEN_SECONDS = 15.0
"""The work that is risked on a search with no end in sight."""

SPARE_SECONDS = 3.0
"""The work that is spent on more digits where fewer would do."""


class Budget:
    """What is left of `MOST_SECONDS` for the job `what`; for a rational P, of the limit on exact solves."""

    def __init__(self, what: str, P: Matrix | None = None) -> None:
        self.left = most_seconds() if P is not None and is_exact(P) and not is_symbolic(P) else MOST_SECONDS
        self._refusal = f"{what} would take more work than the limit of about {duration(self.left)}."

    def spend(self, seconds: float, advice: str = "") -> None:
        """Refuse the job if this piece is more than is left."""
        if seconds > self.left:
            raise TooLargeError(f"{self._refusal} {advice}".strip())
        self.left -= seconds


class SearchBudget(Budget):
    """For a search among the powers of a matrix, whose length shows only as it runs.

    It may spend what it has foreseen, and beyond that `UNFORESEEN_SECONDS` or a dozen products.
    """

    def __init__(self, what: str, product_seconds: float) -> None:
        super().__init__(what)
        self.left = min(max(UNFORESEEN_SECONDS, 12 * product_seconds), MOST_SECONDS)
        self._ungranted = MOST_SECONDS - self.left
        self._refusal = f"{what} would take more work than its limit."

    def foresee(self, least: float, most: float, advice: str = "") -> None:
        """Allow `most` if the forecast fits the limit. If not, refuse at once, unless `least` is little to risk."""
        if max(least, most) <= self._ungranted:
            self.left, self._ungranted = self.left + most, self._ungranted - most
        elif least > self.left:
            raise TooLargeError(f"{self._refusal} {advice}".strip())


def float_product(rows: int, size: int) -> float:
    """Seconds to multiply `rows` vectors of wide floats by a dense matrix."""
    return 2e-4 + size * size * (5e-9 + 1e-10 * rows) + 5e-8 * rows * size


def float_step(P: Matrix, rows: int) -> float:
    """Seconds to multiply `rows` vectors of wide floats by P, dense or sparse."""
    size = P.shape[0]
    return 2e-4 + rows * (len(P.data) + size) * 2e-8 if isinstance(P, Sparse) else float_product(rows, size)


def ball_product(rows: int, size: int, bits: int) -> float:
    """The same in balls of `bits` bits."""
    return float(2e-5 + size * size * (rows + 20) * 1e-8 * (bits / 128) ** 1.3)
