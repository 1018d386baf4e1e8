"""Solve an integer system from standard input. As a process of its own, a long call of flint can be stopped."""

import sys

from flint import fmpz_mat


def written(*matrices: fmpz_mat) -> str:
    """Integer matrices, one a line: the shape and the entries in hexadecimal, which converts in linear time."""
    lines = ([M.nrows(), M.ncols(), *map(int, M.entries())] for M in matrices)
    return "\n".join(" ".join(f"{n:x}" for n in line) for line in lines)


def read(text: str) -> list[fmpz_mat]:
    """The matrices that `written` wrote."""
    lines = ([int(word, 16) for word in line.split()] for line in text.splitlines())
    return [fmpz_mat(rows, columns, values) for rows, columns, *values in lines]


if __name__ == "__main__":
    A, B = read(sys.stdin.read())
    numerators, denominator = A.solve(B).numer_denom()  # type: ignore[attr-defined]
    sys.stdout.write(written(numerators, fmpz_mat([[denominator]])))
