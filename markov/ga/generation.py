"""The product Q of a generation's sparse stages: applied to laws, or multiplied out."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array

from markov.combinatorics import ranges
from markov.domains import Array, FloatArray, Wide, narrowed
from markov.elimination import product
from markov.elimination.storage import Matrix, Sparse, dense
from trees.common.containers.arrays import Floats
from trees.common.machine.progress import track
from trees.common.machine.threads import CORES, threaded_map

T = TypeVar("T")
Columns = TypeVar("Columns", Floats, Wide)

_LEAST_EXPONENT = -900
"""Where no product of entries along a generation is below 2^-900, plain floats do: what underflows is negligible."""

_RUN = 128
"""scipy adds term after term, and equal terms round the same way. So a long row is added up in runs of this many."""

_BLOCK = 32
_FEW_STATES = 150  # NumPy is done with these before a kernel has loaded.


class Generation:
    """Q = stages[0] @ stages[1] @ ..., on `size` states. Those between two stages may be more."""

    def __init__(self, stages: Sequence[Sparse]) -> None:
        self.stages = stages
        self.size = stages[0].shape[0]
        self.edges = [len(stage.indices) for stage in stages]

    @cached_property
    def in_float_range(self) -> bool:
        """Whether plain floats can multiply these stages of wide floats."""
        return sum(int(Wide.of(stage.data).exponent.min()) - 1 for stage in self.stages) > _LEAST_EXPONENT

    def matrix(self) -> Array:
        """Q. In floats, the fullest stage is written out and the others multiply it in place, from either side."""
        square, stages = (self.size, self.size), self.stages
        if stages[0].domain.exact:
            factors: list[Matrix] = [dense(stage) if stage.shape == square else stage for stage in stages]
            return dense(reduce(product, track(factors, "Building the GA's matrix", len(stages))))
        if all(stage.shape == square for stage in stages):
            fullest = int(np.argmax(self.edges))
            before, middle, after = stages[:fullest][::-1], stages[fullest], stages[fullest + 1 :]
        else:
            identity = Sparse(np.arange(self.size + 1), np.arange(self.size), Wide.of(np.ones(self.size)), square)
            before, middle, after = [], identity, stages
        if self.in_float_range:
            Q = _as_floats(middle).toarray()
            _multiply_in_place(_float_product, before, Q, after)
            return FloatArray(Q)
        wide = Wide.of(dense(middle))
        _multiply_in_place(_wide_product, before, wide, after)
        return narrowed(wide)

    def advance(self, laws: Wide) -> Wide:
        """Each column of `laws`, one generation later."""
        if not self.in_float_range:
            return self._wide_step(laws)
        unit = laws.exponent.max(axis=0)
        return Wide.scaled(self._float_step(laws.to_floats(unit)), unit)

    @cached_property
    def _float_step(self) -> Callable[[Floats], Floats]:
        return _float_product(self.stages, transposed=True)

    @cached_property
    def _wide_step(self) -> Callable[[Wide], Wide]:
        return _wide_product(self.stages, transposed=True)


def in_threads(work: Callable[[T], object], parts: Sequence[T], description: str) -> None:
    """Do `work` on each part, on at most two cores. Ctrl-C does not wait for the parts that are left."""
    with threaded_map(min(2, CORES, len(parts))) as each:
        list(track(each(work, parts), description, len(parts)))


def _as_floats(stage: Sparse) -> csr_array:
    floats = Wide.of(stage.data).to_floats()
    return csr_array((floats, stage.indices, stage.indptr.astype(np.int32)), shape=stage.shape)


def _in_runs(matrix: csr_array) -> list[csr_array]:
    """The matrix whose rows are the runs, then the one that adds up each row's runs."""
    counts = -(-np.diff(matrix.indptr) // _RUN)
    if counts.max() == 1:
        return [matrix]
    rows, run = ranges(0, counts)
    indptr = np.append(matrix.indptr[rows] + run * _RUN, matrix.nnz).astype(np.int32)
    runs = csr_array((matrix.data, matrix.indices, indptr), shape=(len(rows), matrix.shape[1]))
    return [runs, csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(counts), len(rows)))]


def _multiply_in_place(
    product_of: Callable[[Sequence[Sparse], bool], Callable[[Columns], Columns]],
    before: Sequence[Sparse],
    Q: Columns,
    after: Sequence[Sparse],
) -> None:
    """Multiply Q by the stages on either side, the nearest first, a few columns or rows at a time."""

    def multiply(times: Callable[[Columns], Columns], columns: Columns, start: int) -> None:
        columns[:, start : start + _BLOCK] = times(columns[:, start : start + _BLOCK].copy())

    starts = range(0, len(Q), _BLOCK)
    if before:
        in_threads(partial(multiply, product_of(before, False), Q), starts, "Building the GA's matrix")
    if after:
        in_threads(partial(multiply, product_of(after, True), Q.T), starts, "Building the GA's matrix")


def _float_product(stages: Sequence[Sparse], transposed: bool) -> Callable[[Floats], Floats]:
    """The map from columns to ... @ stages[1] @ stages[0] @ columns. A stage that repeats is converted once."""
    runs = {stage: _in_runs(_as_floats(stage).T.tocsr() if transposed else _as_floats(stage)) for stage in {*stages}}
    factors = [factor for stage in stages for factor in runs[stage]]

    def times(columns: Floats) -> Floats:
        for factor in factors:
            columns = factor @ columns
        return columns

    return times


def _wide_product(stages: Sequence[Sparse], transposed: bool) -> Callable[[Wide], Wide]:
    """The same in wide floats."""
    turned = {stage: stage.T if transposed else stage for stage in {*stages}}

    def times(columns: Wide) -> Wide:
        for stage in stages:
            columns = _stage_times(turned[stage], columns)
        return columns

    return times


def _stage_times(stage: Sparse, columns: Wide) -> Wide:
    if stage.shape[0] <= _FEW_STATES:
        return Wide.of(product(stage, columns))
    from markov.ga.generation_kernels import stage_times  # It loads numba, which is slow.

    return stage_times(stage, columns)
