"""The product Q of a generation's sparse stages: applied to laws, or multiplied out."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from markov.domains import Array, FloatArray, Wide, narrowed
from markov.elimination import product
from markov.elimination.storage import Sparse, dense
from markov.ga.patterns import expand
from trees.common.progress import track
from trees.common.threads import threaded_map

T = TypeVar("T")

_LEAST_EXPONENT = -900
"""Where no product of entries along a generation is below 2^-900, plain floats do: what underflows is negligible."""

_RUN = 128
"""scipy adds term after term, and equal terms round the same way. So a long row is added up in runs of this many."""

_BLOCK = 32
_FEW_STATES = 150  # NumPy is done with these before a kernel has loaded.


class Generation:
    """Q = stages[0] @ stages[1] @ ..., every entry of which is positive."""

    def __init__(self, stages: Sequence[Sparse]) -> None:
        self.stages = stages
        self.size = stages[0].shape[0]
        self.edges = [len(stage.indices) for stage in stages]
        self.exact = stages[0].domain.exact

    @cached_property
    def in_float_range(self) -> bool:
        """Whether plain floats can multiply the stages."""
        entries: list[Any] = [stage.data for stage in self.stages]
        return not self.exact and sum(int(data.exponent.min()) - 1 for data in entries) > _LEAST_EXPONENT

    def matrix(self) -> Array:
        """Q. In floats, the fullest stage is written out and the others multiply it in place, from either side."""
        if self.exact:
            factors: Any = track(map(dense, self.stages), "Building the GA's matrix", len(self.stages))
            return dense(reduce(product, factors))
        middle = int(np.argmax(self.edges))
        Q: Any = _as_floats(self.stages[middle]).toarray() if self.in_float_range else dense(self.stages[middle])
        _multiply_in_place(self._factors(self.stages[:middle][::-1], transposed=False), Q)
        _multiply_in_place(self._factors(self.stages[middle + 1 :], transposed=True), Q.T)
        return FloatArray(Q) if self.in_float_range else narrowed(Q)

    def advance(self, laws: Wide) -> Wide:
        """Each column of `laws`, one generation later."""
        if not self.in_float_range:
            return _applied(self._transposes, laws)
        unit = laws.exponent.max(axis=0)
        return Wide.scaled(_applied(self._transposes, laws.to_floats(unit)), unit)

    @cached_property
    def _transposes(self) -> list[Any]:
        return self._factors(self.stages, transposed=True)

    def _factors(self, stages: Sequence[Sparse], transposed: bool) -> list[Any]:
        """The stages in the form that `_applied` takes. Those of mutation are one matrix, which is converted once."""

        def convert(stage: Sparse) -> list[Any]:
            if not self.in_float_range:
                return [stage.T if transposed else stage]
            return _in_runs(_as_floats(stage).T.tocsr() if transposed else _as_floats(stage))

        converted = {stage: convert(stage) for stage in {*stages}}
        return [factor for stage in stages for factor in converted[stage]]


def on_both_cores(work: Callable[[T], object], parts: Sequence[T], description: str) -> None:
    """Do `work` on each part. Ctrl-C does not wait for the parts that are left."""
    with threaded_map(min(2, len(parts))) as each:
        list(track(each(work, parts), description, len(parts)))


def _as_floats(stage: Any) -> Any:
    return csr_array((stage.data.to_floats(), stage.indices, stage.indptr.astype(np.int32)), shape=stage.shape)


def _in_runs(matrix: Any) -> list[Any]:
    """The matrix whose rows are the runs, then the one that adds up each row's runs."""
    counts = -(-np.diff(matrix.indptr) // _RUN)
    if counts.max() == 1:
        return [matrix]
    rows, run = expand(counts)
    indptr = np.append(matrix.indptr[rows] + run * _RUN, matrix.nnz).astype(np.int32)
    runs = csr_array((matrix.data, matrix.indices, indptr), shape=(len(rows), matrix.shape[1]))
    return [runs, csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(counts), len(rows)))]


def _multiply_in_place(factors: Sequence[Any], Q: Any) -> None:
    def multiply(start: int) -> None:
        Q[:, start : start + _BLOCK] = _applied(factors, Q[:, start : start + _BLOCK].copy())

    if factors:
        on_both_cores(multiply, range(0, len(Q), _BLOCK), "Building the GA's matrix")


def _applied(factors: Sequence[Any], columns: T) -> T:
    """... @ factors[1] @ factors[0] @ columns."""
    for factor in factors:
        columns = _wide_product(factor, columns) if isinstance(factor, Sparse) else factor @ columns
    return columns


def _wide_product(stage: Sparse, columns: Any) -> Any:
    if stage.shape[0] <= _FEW_STATES:
        return product(stage, columns)
    from markov.ga.kernels import stage_times

    return stage_times(stage, columns)
