"""A limit on work, counted in estimates made before each piece starts, so that a refusal is quick and repeatable."""

from markov.matrix import Matrix, Sparse
from trees.common.errors import TooLargeError

MOST_SECONDS = 300.0
"""The work that one call may plan, in estimated seconds of one core."""

SPARE_SECONDS = 3.0
"""The work that is spent on more digits where fewer would do."""


class Budget:
    """What is left of `MOST_SECONDS` for the job `what`."""

    def __init__(self, what: str) -> None:
        self.left = MOST_SECONDS
        self._refusal = f"{what} would take more work than the limit of about {MOST_SECONDS / 60:g} minutes."

    def spend(self, seconds: float, advice: str = "") -> None:
        """Refuse the job if this piece is more than is left."""
        if seconds > self.left:
            raise TooLargeError(f"{self._refusal} {advice}".strip())
        self.left -= seconds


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
