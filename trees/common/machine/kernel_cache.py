"""numba's cache of machine code, made safe: an entry is used only if it is whole and was compiled from today's code.

numba's own raises on a damaged file or a full disk, and watches only the kernel's file, though the machine code
also holds the helpers and constants of other files.
"""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import Codegen
from numba.core.compiler import CompileResult
from numba.core.typing import Signature

from trees.common.machine.bytecode import names_used

_LIBRARIES = {"numba", "numpy"}
_DECORATORS = Path(__file__).with_name("jit.py").read_bytes()

Reduced = tuple[Hashable, ...]
"""A compiled function in the form that numba stores."""


class KernelCache(FunctionCache):
    """Whatever goes wrong with the files, the kernel is compiled anew."""

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp())

    def load_overload(self, signature: Signature, context: BaseContext) -> CompileResult | None:
        with suppress(Exception):  # Damaged bytes can raise anything.
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Signature, compiled: CompileResult) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Signature, codegen: Codegen) -> Hashable:
        ingredients = "\n".join(_ingredients(self._py_func, (), set()))
        return super()._index_key(signature, codegen), hashlib.sha256(_DECORATORS + ingredients.encode()).digest()


class _Entries(IndexDataCacheFile):
    """Each entry repeats its key. The index is written first, so after a failed write it names another entry's file."""

    def save(self, key: Hashable, data: Reduced) -> None:
        super().save(key, (self._label(key), data))

    def load(self, key: Hashable) -> Reduced | None:
        label, data = super().load(key) or (None, None)
        return data if label == self._label(key) else None

    def _label(self, key: Hashable) -> Hashable:
        return self._version, self._source_stamp, key

    def _load_index(self) -> dict[Hashable, str]:
        with suppress(Exception):  # A damaged index counts as empty, so the next entry replaces it.
            return dict(super()._load_index())
        return {}


def _ingredients(value: object, names: tuple[str, ...], seen: set[FunctionType]) -> Iterator[str]:
    """Describe all that is compiled in with `value`. Of a module, only the attributes in `names` count.

    It reads the loaded code: the files may have been edited since they were imported.
    """
    parts: list[object] = []
    match getattr(value, "py_func", value):
        case FunctionType() as function:
            yield function.__qualname__
            if function not in seen and function.__module__.partition(".")[0] not in _LIBRARIES:
                seen.add(function)
                names = tuple(names_used(function.__code__))
                parts = [function.__code__, function.__defaults__]
                parts += [cell.cell_contents for cell in function.__closure__ or ()]
                parts += [function.__globals__.get(name) for name in names]
        case CodeType() as code:
            yield f"{code.co_code.hex()} {code.co_names}"
            parts = list(code.co_consts)
        case ModuleType() as module if module.__name__.partition(".")[0] in _LIBRARIES:
            yield f"{module.__name__} {vars(module).get('__version__')}"
        case ModuleType() as module:
            parts = [vars(module)[name] for name in names if name in vars(module)]
            names = tuple(name for name in names if name not in vars(module))  # Modules may import each other.
        case np.ndarray() as array:
            yield f"{array.dtype} {array.tolist()}"
        case _:
            yield repr(value)
    for part in parts:
        yield from _ingredients(part, names, seen)
