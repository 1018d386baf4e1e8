"""The decorators of compiled kernels. They load numba, so import a kernel module where it is called."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, register_jitable

from trees.common.machine.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile `function` on first use, without the interpreter lock, and cache the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Neither the installation nor the user's cache folder is writable.
        compiled._cache = KernelCache(compiled.py_func)
    return cast(F, compiled)


def inner_kernel(function: F) -> F:
    """A kernel that allocates nothing. Counting references to its arrays would take longer than its work."""
    compiled: numba.core.dispatcher.Dispatcher = kernel(function)
    compiled.targetoptions.update(_nrt=False, forceinline=True)
    return cast(F, compiled)


def helper(function: F) -> F:
    """For a function that only kernels call. Without an entry from Python it compiles in half the time."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function))


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Context, table: types.Array, row: types.Integer) -> tuple[Signature, Callable[..., None]]:
    """In a kernel, start to load `table[row]` into the cache. It reads nothing, so any row is safe."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        index = context.cast(builder, arguments[1], signature.args[1], numba.intp)
        offset = builder.mul(index, builder.extract_value(array.strides, 0))
        address = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # To read, into every cache, as data.

    return numba.void(table, row), generate
