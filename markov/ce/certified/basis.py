"""Polynomials on the cube [0, 1]^L, in a basis that shows their values at the vertices.

With x = (1 - cos a)/2, the basis on one axis is b_0 = 1 - x, b_1 = x and b_k = sin((k - 1) a) sin a, a polynomial of
degree k. For k >= 2 it vanishes at both ends, and |b_k| <= min(1, 4 (k - 1) x (1 - x)). So in a product basis the
coefficients with all indices below 2 are the values at the vertices. The *nodes* of degree n are at a = j pi/n.

A *tensor* has an axis for each position and a last one for the functions. It holds floats or balls.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq
from numpy.typing import NDArray

from trees.common.containers.arrays import Floats, Objects

Tensor: TypeAlias = Floats | Objects
Prepared: TypeAlias = "arb_mat | Tensor"


def nodes(degree: int) -> Tensor:
    """The degree + 1 nodes, as balls, from 0 to 1."""
    return np.array([arb.sin_pi_fmpq(fmpq(j, 2 * degree)) ** 2 for j in range(degree + 1)], dtype=object)


def evaluation(points: Tensor, degree: int) -> Tensor:
    """The matrix of b_k(x), a row for each point. Balls grow by up to 2 bits a degree: raise the precision by that."""
    twice_cosine = 2 - 4 * points
    columns = [points * 0, 4 * points * (1 - points)]
    while len(columns) < degree:
        columns.append(twice_cosine * columns[-1] - columns[-2])
    return np.stack([1 - points, points, *columns[1:degree]], axis=1)


def interpolation(degree: int, dtype: type) -> Tensor:
    """The matrix from the values at the nodes to the coefficients: a sine transform of (f - its chord)/sin a."""
    sines: Tensor = np.array([arb.sin_pi_fmpq(fmpq(j, degree)) for j in range(2 * degree)], dtype=dtype)
    inner = np.arange(1, degree)
    x: Tensor = nodes(degree)[1:-1].astype(dtype)
    matrix: Tensor = np.zeros((degree + 1, degree + 1), dtype=dtype)
    matrix[0, 0] = matrix[1, -1] = 1
    matrix[2:, 1:-1] = sines[np.outer(inner, inner) % (2 * degree)] * (2 / (degree * sines[inner]))
    matrix[2:, 0], matrix[2:, -1] = -(matrix[2:, 1:-1] @ (1 - x)), -(matrix[2:, 1:-1] @ x)
    return matrix


def prepared(matrix: Tensor) -> Prepared:
    """`matrix` in the form that `along` multiplies fastest."""
    return arb_mat(matrix.tolist()) if matrix.dtype == object else np.ascontiguousarray(matrix, dtype=float)


def along(matrix: Prepared, tensor: Tensor, axis: int) -> Tensor:
    """Apply a `prepared` matrix to one axis."""
    moved = tensor.swapaxes(0, axis)
    flat = moved.reshape(len(moved), -1)
    if isinstance(matrix, arb_mat):
        entries = (matrix * arb_mat(*flat.shape, flat.ravel().tolist())).entries()
        product = np.fromiter(entries, dtype=object, count=len(entries))
    else:
        product = matrix @ flat
    return product.reshape(-1, *moved.shape[1:]).swapaxes(0, axis)


def everywhere(matrix: Prepared, tensor: Tensor) -> Tensor:
    """Apply a `prepared` matrix to the axis of every position."""
    for axis in range(tensor.ndim - 1):
        tensor = along(matrix, tensor, axis)
    return tensor


def each_choice(matrices: Sequence[Prepared], choices: Sequence[Sequence[int]], tensor: Tensor) -> Iterator[Tensor]:
    """For each choice, `tensor` with matrices[choice[i]] applied to axis i. Sorted choices share their first steps."""
    partial = [tensor]
    last: Sequence[int] = ()
    for choice in choices:
        common = next((i for i, (a, b) in enumerate(zip(choice, last, strict=False)) if a != b), len(last))
        del partial[common + 1 :]
        for axis in range(common, len(choice)):
            partial.append(along(matrices[choice[axis]], partial[-1], axis))
        last = choice
        yield partial[-1]


def steepness(degree: int, length: int) -> NDArray[np.int64]:
    """For each basis function, a c with |b| <= c sum_i x_i (1 - x_i); and 0 for those of the vertices."""
    factors = 4 * (np.indices((degree + 1,) * length) - 1)
    least = np.where(factors > 0, factors, 4 * degree).min(0)
    return np.where(least < 4 * degree, least, 0)
