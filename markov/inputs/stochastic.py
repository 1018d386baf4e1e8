"""The check that a matrix is stochastic: no negative entry, and every row sums to 1.

Exact rows must do so exactly. Float rows may be off by rounding and no more.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.arithmetic import item, row_sums, unit_rows
from markov.inputs.entries import EPSILON, require_non_negative
from markov.inputs.matrices import Intake, entry_name
from markov.matrix import Matrix, Numbers, Sparse, data_of, is_exact, is_symbolic, nonzero
from markov.wide import Wide
from trees.common.errors import InputError
from trees.common.states import States
from trees.common.text import approximate, for_reading, is_sympy, quote

ROUNDING = 1e-12
"""How far from 1 a sum of float64 probabilities may be."""

LOG_ROUNDING = 1e-10
"""The same where they are given as logarithms, which are often differences of large numbers."""


def stochastic(intake: Intake, normalize: bool, tolerance: float = ROUNDING) -> Matrix:
    """The matrix of `intake` if it is stochastic, or with its rows scaled to sum to 1 if `normalize` is set."""
    matrix, states, epsilon = intake

    def place(k: int) -> str:
        if isinstance(matrix, Sparse):
            return entry_name(states, matrix.rows()[k], matrix.indices[k])
        return entry_name(states, *divmod(k, len(states)))

    data = data_of(matrix)
    require_non_negative(data, place)
    with np.errstate(over="ignore"):
        sums = row_sums(matrix)
    if isinstance(data, np.ndarray) and not is_exact(data) and np.isinf(sums).any() and np.isinf(data).any():
        raise InputError(f"{place(int(np.argmax(data)))} is infinite")
    if not (filled := nonzero(sums)).all():
        state = quote(states[int(np.argmin(filled))])
        raise InputError(
            f"the row of state {state} sums to 0, not 1. An absorbing state needs probability 1 of staying."
            + _column_hint(matrix, tolerance)
        )
    if not normalize:
        longest = int(np.diff(matrix.indptr).max()) if isinstance(matrix, Sparse) else len(states)
        _require_unit_rows(matrix, sums, states, max(tolerance, rounding(epsilon, longest)))
    if normalize or epsilon > EPSILON:  # Short floats are scaled, so that every analysis sees one and the same chain.
        return unit_rows(matrix)
    return matrix


def rounding(epsilon: float, terms: int) -> float:
    """How far from 1 rounding may put a sum of so many probabilities, whose rounding unit is `epsilon`."""
    return max(ROUNDING, min(epsilon * (4 + math.sqrt(terms)), 4e-3))


def are_one(sums: Numbers, tolerance: float) -> NDArray[np.bool_]:
    """Which of `sums` equal 1; for floats, within `tolerance`."""
    if isinstance(sums, Wide) or not is_exact(sums):
        return np.abs(Wide.of(sums).to_floats() - 1) <= tolerance
    if is_symbolic(sums):
        from markov.symbolic import is_zero

        return np.array([is_zero(value - 1) for value in sums])
    return np.array([value == 1 for value in sums])


def shown_sum(value: Any) -> str:
    """A sum that is not 1, with enough digits to see that."""
    if is_sympy(value):
        return quote(value, 200)
    if isinstance(value, float):
        return approximate(value, 15)
    if 0 < abs(value - 1) < 1e-9:
        return f"1 {'+' if value > 1 else '-'} {approximate(abs(value - 1), 3)}"
    text = for_reading(value)
    return f"{approximate(value)} ({text})" if "/" in text else text


def _require_unit_rows(matrix: Matrix, sums: Numbers, states: States, tolerance: float) -> None:
    wrong = np.flatnonzero(~are_one(sums, tolerance))
    if len(wrong):
        others = f" ({len(wrong):,} rows do not)" if len(wrong) > 1 else ""
        raise InputError(
            f"the row of state {quote(states[wrong[0]])} sums to {shown_sum(item(sums, wrong[0]))}, not 1{others}."
            f"{_column_hint(matrix, tolerance)} To divide each row by its sum, pass normalize=True (in a command, "
            "--normalize)."
        )


def _column_hint(matrix: Matrix, tolerance: float) -> str:
    with np.errstate(over="ignore"):
        columns = are_one(row_sums(matrix.T), tolerance)
    return " The columns do sum to 1: transpose the matrix, so that P[x, y] leads from x to y." if columns.all() else ""
