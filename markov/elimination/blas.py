"""Two routines of scipy's BLAS, in place on blocks of a row-major matrix, which scipy's own wrappers would copy.

BLAS is column-major, so it sees every block transposed.
"""

from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_void_p

from numba.extending import get_cython_function_address

from trees.common.containers.arrays import Floats


def _routine(name: str, arguments: int) -> Callable[..., None]:
    return CFUNCTYPE(None, *[c_void_p] * arguments)(get_cython_function_address("scipy.linalg.cython_blas", name))


_GEMM, _TRSM = _routine("dgemm", 13), _routine("dtrsm", 11)
_ONE, _MINUS_ONE = byref(c_double(1)), byref(c_double(-1))


def _integers(*values: int) -> list[object]:
    return [byref(c_int(value)) for value in values]


def _block(matrix: Floats) -> tuple[int, object]:
    return matrix.ctypes.data, byref(c_int(max(matrix.strides[0] // matrix.itemsize, matrix.shape[1])))


def subtract_product(C: Floats, A: Floats, B: Floats) -> None:
    """C -= A @ B."""
    _GEMM(b"N", b"N", *_integers(*C.shape[::-1], len(B)), _MINUS_ONE, *_block(B), *_block(A), _ONE, *_block(C))


def divide_by_triangle(X: Floats, table: Floats, upper: bool, transposed: bool = False) -> None:
    """X = X @ inverse(T), or with T transposed. T is the table's lower triangle, or its upper one with diagonal 1."""
    flags = b"L", b"L" if upper else b"U", b"T" if transposed else b"N", b"U" if upper else b"N"
    _TRSM(*flags, *_integers(*X.shape[::-1]), _ONE, *_block(table), *_block(X))
