"""Dense rational systems, solved by flint after each row is scaled to integers."""

import subprocess
import sys
from collections.abc import Collection

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from markov.domains.rationals import operation_seconds
from markov.elimination import flint_job
from markov.elimination.effort import require_practical
from trees.common.containers.arrays import Objects
from trees.common.errors import AccuracyError
from trees.common.machine.progress import progress

LONG_SECONDS = 1.5
"""A solve that is expected to last longer runs in a process of its own, because flint does not heed Ctrl-C."""


def dense_seconds(size: int, bits: float, columns: int = 1, answer_bits: float | None = None) -> float:
    """A dense solve whose rows, scaled to integers, have entries of `bits` bits.

    The answer has at most `size * bits` bits (Hadamard's bound), and flint is faster if it has fewer.

    >>> dense_seconds(120, 100) < 1 < 120 < dense_seconds(2000, 100)
    True
    """
    answer = size * bits if answer_bits is None else min(size * bits, answer_bits)
    lifting = 3.5e-10 * size**2 * answer * (1 + min(bits, 5000) / 400)
    return 7e-10 * size**3 + 1e-6 * size**2 + columns * (lifting + size * operation_seconds(answer))


def row_bits(row: Collection[fmpq]) -> int:
    """About the bits of the largest entry of a row of rationals, once it is scaled to integers."""
    denominator = fmpz(1)
    for value in row:
        denominator = denominator.lcm(value.q)
        if denominator.bit_length() > 2**18:  # Hopeless already, and the least common multiple is quadratic.
            break
    return int(max(denominator.bit_length(), max((value.height_bits() for value in row), default=0)))


def table_seconds(table: Objects, columns: int, answer_bits: float | None = None) -> float:
    """The expected time of `solve_table`, from a sample of the rows."""
    sample = table[:: len(table) // 8 + 1]
    return dense_seconds(len(table), sum(map(row_bits, sample)) / len(sample), columns, answer_bits)


def solve_table(table: Objects, B: Objects, left: bool, answer_bits: float | None = None) -> Objects:
    """The solution for each row of B. Each row of `table` holds a state's rates and then its exits."""
    rows, scales, seconds = _generator(table, len(B), answer_bits)
    A = fmpz_mat([row[:-1] for row in rows])
    sides, denominator = fmpq_mat((B if left else B * scales).T.tolist()).numer_denom()
    solution: Objects = _solve(A.transpose() if left else A, sides, seconds) * fmpq(-1, denominator)
    return solution * scales if left else solution


def stationary_table(rates: Objects) -> Objects:
    """The stationary law. The total mass takes the place of one balance equation, which saves normalising it."""
    rows, scales, seconds = _generator(rates, 1, None)
    A = fmpz_mat([[scale, *row[1:]] for row, scale in zip(rows, scales, strict=True)]).transpose()
    mass = fmpz_mat([[int(x == 0)] for x in range(len(rows))])
    return _solve(A, mass, seconds)[0] * scales  # type: ignore[no-any-return]


def _generator(table: Objects, columns: int, answer_bits: float | None) -> tuple[list[list[fmpz]], Objects, float]:
    """Integer rows that sum to zero, the factor that each was scaled by, and the expected time of solving them."""
    k = len(table)
    require_practical(table_seconds(table, columns, answer_bits), k)
    rows, scales = [], np.empty(k, dtype=object)
    for x, rates in enumerate(table.tolist()):
        rates[x] = 0
        integers, scales[x] = fmpq_mat([rates]).numer_denom()
        rows.append(integers.entries())
        rows[x][x] = -sum(rows[x], fmpz(0))
    seconds = dense_seconds(k, sum(rows[x][x].bit_length() for x in range(k)) / k, columns, answer_bits)
    require_practical(seconds, k)
    return rows, scales, seconds


def _solve(A: fmpz_mat, B: fmpz_mat, seconds: float) -> Objects:
    """The solution for each column of B, as rows."""
    X = A.solve(B) if seconds < LONG_SECONDS else _solve_apart(A, B)
    return np.array(X.tolist(), dtype=object).T


def _solve_apart(A: fmpz_mat, B: fmpz_mat) -> fmpq_mat:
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
