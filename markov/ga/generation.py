"""The product Q of a generation's sparse stages: applied to laws, or multiplied out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from markov.arithmetic import narrowed
from markov.matrix import Numbers, Sparse, dense, is_exact
from markov.products import product
from markov.wide import Wide
from trees.common.limits import require_memory
from trees.common.progress import track

_LEAST_EXPONENT = -900
"""Where no product of entries along a generation is below 2^-900, plain floats do: what underflows is negligible."""

_BLOCK = 32
_FEW_STATES = 150  # NumPy is done with these before a kernel has loaded.


class Generation:
    """Q = stages[0] @ stages[1] @ ..., every entry of which is positive."""

    def __init__(self, stages: Sequence[Sparse]) -> None:
        self.stages = stages
        self.size = stages[0].shape[0]
        self.edges = sum(len(stage.indices) for stage in stages)
        self.exact = is_exact(stages[0])

    @cached_property
    def in_float_range(self) -> bool:
        """Whether plain floats can multiply the stages."""
        entries: list[Any] = [stage.data for stage in self.stages]
        return not self.exact and sum(int(data.exponent.min()) - 1 for data in entries) > _LEAST_EXPONENT

    def matrix(self) -> Numbers:
        """Q, multiplied from the right a block of columns at a time, so that it is held only once."""
        if self.exact:
            return reduce(product, track(map(dense, self.stages), "Building the GA's matrix", len(self.stages)))  # type: ignore[arg-type]
        *earlier, last = self.stages
        width = 8 if self.in_float_range else 16
        require_memory(width * self.size**2, f"the matrix on {self.size:,} states", "stationary() does without it.")
        Q: Any = _as_floats(last).toarray() if self.in_float_range else dense(last)
        factors = [_as_floats(stage) for stage in earlier] if self.in_float_range else earlier

        def multiply(start: int) -> None:
            Q[:, start : start + _BLOCK] = _applied(factors, Q[:, start : start + _BLOCK].copy())

        starts = range(0, self.size, _BLOCK)
        pool = ThreadPoolExecutor(2)
        try:
            list(track(pool.map(multiply, starts), "Building the GA's matrix", len(starts)))
        finally:
            pool.shutdown(cancel_futures=True)
        return narrowed(Q)

    def advance(self, laws: Wide) -> Wide:
        """Each column of `laws`, one generation later."""
        if not self.in_float_range:
            return _applied(self._transposes, laws)  # type: ignore[no-any-return]
        unit = laws.exponent.max(axis=0)
        return Wide.scaled(_applied(self._transposes, laws.to_floats(unit)), unit)

    @cached_property
    def _transposes(self) -> list[Any]:
        turned = {stage: _as_floats(stage).T.tocsr() if self.in_float_range else stage.T for stage in {*self.stages}}
        return [turned[stage] for stage in reversed(self.stages)]


def _as_floats(stage: Any) -> Any:
    return csr_array((stage.data.to_floats(), stage.indices, stage.indptr.astype(np.int32)), shape=stage.shape)


def _applied(factors: Sequence[Any], columns: Any) -> Any:
    for factor in reversed(factors):
        columns = _wide_product(factor, columns) if isinstance(factor, Sparse) else factor @ columns
    return columns


def _wide_product(stage: Sparse, columns: Wide) -> Any:
    if stage.shape[0] <= _FEW_STATES:
        return product(stage, columns)
    from markov.ga.kernels import stage_times

    return stage_times(stage, columns)
