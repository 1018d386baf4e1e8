"""A pandas frame as a square array. Its labels decide which column belongs to which row."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trees.common.errors import InputError
from trees.common.showing.states import States, frame_labels
from trees.common.wording.text import listing, quote
from trees.common.wording.values import is_instance

if TYPE_CHECKING:
    import pandas

_TOTALS = ("all", "total", "totals", "sum")


def aligned(
    frame: pandas.DataFrame, names: Iterable[Hashable] | None, impossible: float
) -> tuple[NDArray[np.generic], Iterable[Hashable]]:
    """The entries and the states. A state without a column is never entered: its column is `impossible`.

    `names` reorders the states if it lists the frame's own, and otherwise renames the rows.
    """
    rows, columns = frame_labels(frame)
    if len(rows) == len(columns) and set(rows).isdisjoint(columns):
        if _is_unlabelled(frame.columns):
            columns = rows
        elif _is_unlabelled(frame.index):
            rows = columns
    _require_states(frame, rows, columns)
    order = rows
    if names is not None and not isinstance(names, set | frozenset) and isinstance(names, Iterable):
        names = States.named(listed := list(names), len(listed))
        if set(names) == set(rows) and not (_is_unlabelled(frame.index) and _is_unlabelled(frame.columns)):
            order = names
    by_position = frame.set_axis([order.position(x) for x in rows], axis=0)
    by_position = by_position.set_axis([order.position(y) for y in columns], axis=1)
    square = by_position.sort_index().reindex(columns=range(len(rows)), fill_value=impossible)
    return square.to_numpy(), order if names is None else names


def _is_unlabelled(axis: pandas.Index) -> bool:
    return is_instance(axis, "pandas", "RangeIndex") and axis.name is None and axis.tolist() == list(range(len(axis)))


def _require_states(frame: pandas.DataFrame, rows: States, columns: States) -> None:
    if set(rows).isdisjoint(columns):
        raise InputError(
            f"the rows and the columns of the data frame name different states: {listing(rows, 3)} against "
            f"{listing(columns, 3)}"
        )
    if _has_margins(frame, rows[-1], columns[-1]):
        raise InputError(f"the row {quote(rows[-1])} of the data frame holds totals: make it without margins")
    if rowless := [y for y in columns if y not in rows]:
        raise InputError(
            f"the data frame has a column for {quote(rowless[0])} but no row, so it does not say where the chain goes "
            "from there. If that state is absorbing, add its row, with 1 on the diagonal and 0 elsewhere. If an "
            "observed path only happened to end there, count the path without its last step. If it is no state, drop "
            "the column."
        )


def _has_margins(frame: pandas.DataFrame, last_row: Hashable, last_column: Hashable) -> bool:
    """Whether the last row holds totals. A state may have such a name too, so the name alone does not tell."""
    if str(last_row).lower() not in _TOTALS:
        return False
    cells = frame.to_numpy()
    if frame.index.name is not None:  # As `crosstab` and `pivot_table` make it.
        return last_column != last_row or _ends_in_totals(cells)
    return len(cells) > 2 and _ends_in_totals(cells.T)


def _ends_in_totals(cells: NDArray[np.generic]) -> bool:
    return cells.dtype.kind in "iuf" and bool(np.allclose(cells[:, :-1].sum(1), cells[:, -1], atol=0))
