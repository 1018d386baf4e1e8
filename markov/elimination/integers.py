"""Dense rational systems, solved by flint after each row is scaled to integers."""

import subprocess
import sys
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat
from numpy.typing import NDArray

from markov.elimination import flint_job
from markov.elimination.effort import dense_seconds, require_practical
from trees.common.errors import AccuracyError
from trees.common.progress import progress

LONG_SECONDS = 1.5
"""A solve that is expected to last longer runs in a process of its own, because flint does not heed Ctrl-C."""


def row_bits(row: Any) -> int:
    """About the bits of the largest entry of a row of rationals, once it is scaled to integers."""
    denominator = fmpz(1)
    for value in row:
        denominator = denominator.lcm(value.q)
        if denominator.bit_length() > 2**18:  # Hopeless already, and the least common multiple is quadratic.
            break
    return int(max(denominator.bit_length(), max((value.height_bits() for value in row), default=0)))


def table_seconds(table: NDArray[Any], columns: int, answer_bits: float | None = None) -> float:
    """The expected time of `solve_table`, from a sample of the rows."""
    sample = table[:: len(table) // 8 + 1]
    return dense_seconds(len(table), sum(map(row_bits, sample)) / len(sample), columns, answer_bits)


def solve_table(table: NDArray[Any], B: NDArray[Any], left: bool, answer_bits: float | None = None) -> NDArray[Any]:
    """The solution for each row of B. Each row of `table` holds a state's rates and then its exits."""
    k = len(table)
    require_practical(table_seconds(table, len(B), answer_bits), k)
    rows, scales, bits = [], np.empty(k, dtype=object), 0
    for x, rates in enumerate(table.tolist()):
        rates[x] = 0
        integers, scales[x] = fmpq_mat(1, k + 1, rates).numer_denom()
        row = integers.entries()
        row[x] = -sum(row)
        rows.append(row[:k])
        bits += row[x].bit_length()
    seconds = dense_seconds(k, bits / k, len(B), answer_bits)
    require_practical(seconds, k)
    A = fmpz_mat(rows).transpose() if left else fmpz_mat(rows)
    sides, denominator = fmpq_mat((B if left else B * scales).T.tolist()).numer_denom()
    X = A.solve(sides) if seconds < LONG_SECONDS else _solve_apart(A, sides)
    solution: NDArray[Any] = np.array(X.transpose().tolist(), dtype=object) * fmpq(-1, denominator)
    return solution * scales if left else solution


def _solve_apart(A: Any, B: Any) -> Any:
    command, pipe = [sys.executable, "-P", flint_job.__file__], subprocess.PIPE
    with (
        progress("Solving exactly"),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as job,
    ):
        try:
            answer, complaint = job.communicate(flint_job.written(A, B))
        finally:
            job.kill()
            job.wait()
    if job.returncode:
        raise AccuracyError(f"flint's exact solve stopped with status {job.returncode}: {complaint.strip()[-200:]}")
    numerators, denominator = flint_job.read(answer)
    return fmpq_mat(numerators) / denominator[0, 0]
