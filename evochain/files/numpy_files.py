"""NumPy's .npy and .npz files, and the .npz files of `scipy.sparse.save_npz`. Nothing is unpickled."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evochain.files.entries import require_states
from evochain.files.interpretation import Model, Reading, from_array
from evochain.files.text import file_size
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.showing.states import State
from trees.common.wording.text import listing, quote

if TYPE_CHECKING:
    from scipy.sparse import sparray

_Matrix: TypeAlias = "NDArray[np.generic] | sparray"

MOST_ARRAYS = 100
_COPIES = 3  # The file's array, its floats, and the chain's own copy.
_DAMAGE = (ValueError, TypeError, EOFError, OverflowError, RuntimeError, SyntaxError, tokenize.TokenError, zlib.error)


def read(path: Path, reading: Reading) -> Model:
    """The model in the one square matrix of the file. Its array `states`, or its one list of texts, has the names."""
    return from_array(*_matrix_and_names(path), reading)


def _matrix_and_names(path: Path) -> tuple[_Matrix, list[State] | None]:
    size = file_size(path)
    try:
        if path.suffix.lower() == ".npz":
            return _archived(path)
        with path.open("rb") as file:
            _declared_bytes(file, size)
            return _square(npy.read_array(file, allow_pickle=False)), None
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise InputError(f"this is not a sound {path.suffix} file ({quote(str(error), 100)})") from None


def _declared_bytes(file: IO[bytes], size: int) -> int:
    """The memory that the array needs, from its header alone. The file is left at its start."""
    version = npy.read_magic(file)
    shape, _, dtype = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError("the array holds Python objects, which are never unpickled; save exact values as CSV or JSON")
    count = math.prod(shape)
    require_memory(_COPIES * count * max(dtype.itemsize, 8), f"an array of shape {quote(shape)}")
    if count * dtype.itemsize > size - file.tell():
        raise InputError(f"the file is too short for the array of shape {quote(shape)} that it declares")
    file.seek(0)
    return _COPIES * count * max(dtype.itemsize, 8)


def _archived(path: Path) -> tuple[_Matrix, list[State] | None]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MOST_ARRAYS:
            raise TooLargeError(f"the file holds {len(members):,} arrays, and the limit is {MOST_ARRAYS}")
        require_memory(sum(_declared_bytes(archive.open(member), member.file_size) for member in members), "the file")
        arrays = {
            member.filename.removesuffix(".npy"): npy.read_array(archive.open(member), allow_pickle=False)
            for member in members
        }
    texts = [name for name, array in arrays.items() if array.ndim == 1 and array.dtype.kind == "U"]
    states = arrays.pop(texts[0] if len(texts) == 1 and "states" not in arrays else "states", None)
    if states is not None and (states.ndim != 1 or states.dtype.kind not in "iuU"):
        raise InputError("the array 'states' must be a list of texts or of integers")
    names = None if states is None else states.tolist()
    if {"format", "shape", "data"} <= arrays.keys():
        return _sparse(arrays), names
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if len(matrices) != 1:
        raise InputError(f"the file must hold one matrix, but it holds {listing(matrices) or 'none'}")
    return _square(arrays[matrices[0]]), names


def _square(matrix: _Matrix) -> _Matrix:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the array has the shape {quote(matrix.shape)}, which is not a square matrix")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"the array holds {matrix.dtype}, not real numbers")
    return matrix


def _sparse(arrays: Mapping[str, NDArray[np.generic]]) -> _Matrix:
    """As `scipy.sparse.load_npz`, but the indices are checked before compiled code follows them."""
    from scipy import sparse

    kind, data = arrays["format"].astype(str).item(), arrays["data"]
    shape = tuple(int(size) for size in arrays["shape"])
    require_states(max(shape), data.size)
    try:
        if kind in ("csr", "csc", "bsr"):
            matrix = getattr(sparse, f"{kind}_array")((data, arrays["indices"], arrays["indptr"]), shape=shape)
            matrix.check_format(full_check=True)
            if (np.diff(matrix.indptr) < 0).any():
                raise InputError("the array 'indptr' does not rise")
        elif kind == "coo":
            places = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
            matrix = sparse.coo_array((data, tuple(places)), shape=shape)
        elif kind == "dia":
            matrix = sparse.dia_array((data, arrays["offsets"]), shape=shape)
        else:
            raise InputError(f"{quote(kind)} is not one of scipy's sparse formats")
    except KeyError as error:
        raise InputError(f"the sparse matrix lacks the array {error}") from None
    return _square(matrix)
