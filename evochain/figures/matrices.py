"""The heat map of a transition matrix, drawn from the logarithms of its entries."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from evochain.figures.canvas import WIDTH, finished, prepared, style_frame
from evochain.figures.lettering import NORMAL, SMALL, extent, lettered, names
from evochain.figures.scales import decades, round_ticks, whole_decades
from markov import Chain
from markov.continuous import AnyChain
from markov.domains import Wide
from markov.elimination.storage import Matrix, entries, submatrix
from markov.inputs.matrices import MatrixLike
from trees.common.containers.arrays import Floats
from trees.common.containers.rows import Rows
from trees.common.machine.progress import track
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say

MOST_CELLS = 200
"""Along one side. A larger matrix is shown in blocks, so that no entry falls between two pixels."""

MOST_NAMED = 16


def heat_map(chain: AnyChain | MatrixLike, *, ax: Axes | None = None) -> Axes:
    """The transition probabilities, or rates, on a logarithmic scale. Only a true 0 is white.

    Args:
        chain: A chain of either kind and any size, or anything that `Chain` takes.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> figures.data(heat_map([["9/10", "1/10"], [1, 0]], ax=figures.column())).rows[1]
    (0, 1, -1.0)
    """
    model = chain if isinstance(chain, AnyChain) else Chain(chain)
    states, block = model.states, -(-len(model.states) // MOST_CELLS)
    logs = _block_maxima(model.stored, block)
    rows, columns = np.nonzero(np.isfinite(logs))

    named = len(states) <= MOST_NAMED
    ax = prepared(ax, "to" if named else "to (state number)", "from" if named else "from (state number)", 0.8 * WIDTH)
    # Lightness falls steadily, from a yellow that is still well short of white.
    colours = ListedColormap(colormaps["viridis"](np.linspace(0.92, 0, 256))).with_extremes(bad="white")
    edge, least = len(logs) * block - 0.5, whole_decades(logs[rows, columns].min(initial=0))
    letter, most = ("Q", max(np.ceil(logs.max()), least + 1)) if model.continuous else ("P", 0)
    picture = np.ma.masked_invalid(logs)
    look: dict[str, Any] = {"interpolation": "none", "origin": "upper", "aspect": "auto", "vmin": least, "vmax": most}
    image = ax.imshow(picture, colours, extent=(-0.5, edge, edge, -0.5), **look)
    ax.set(xlim=(-0.5, len(states) - 0.5), ylim=(len(states) - 0.5, -0.5))
    ax.spines[:].set_visible(True)
    ax.grid(False)
    _mark_states(ax, names(states, 16) if named else [])
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.05, pad=0.03, aspect=25)
    style_frame(bar.ax)
    decades(bar.ax.yaxis)
    bar.set_label(
        f"${letter}(x, y)$" if block == 1 else f"largest ${letter}(x, y)$ in a block of {block:,}", **lettered(NORMAL)
    )

    def row(k: int) -> tuple[State, State, float]:
        return states[rows[k] * block], states[columns[k] * block], float(logs[rows[k], columns[k]])

    notes = ["Entries that are not listed are exactly 0.", *model.notes]
    if block > 1:
        notes.append(f"Each row gives the largest entry of the {block:,} by {block:,} block that starts there.")
    headings = ("from", "to", say("$log10 Q$") if model.continuous else say("$log10 P$"))
    table = Table(
        f"The {'rates' if model.continuous else 'transition matrix'} on a logarithmic scale",
        headings,
        Rows(len(rows), row),
        notes,
    )
    zero = Patch(facecolor="white", edgecolor="black", linewidth=0.5)
    return finished(ax, table, [(zero, "exactly 0")] if len(rows) < logs.size else [])


def _block_maxima(matrix: Matrix, block: int) -> Floats:
    """log10 of the largest entry in each square block. One band of rows is converted at a time."""
    positions = np.arange(matrix.shape[0])
    starts = positions[::block]
    logs = np.full((len(starts), len(starts)), -np.inf)
    for band, start in enumerate(track(starts, "Heat map")):
        _, columns, values = entries(submatrix(matrix, positions[start : start + block], positions))
        np.maximum.at(logs[band], columns // block, Wide.of(values).log10())
    return logs


def _mark_states(ax: Axes, labels: list[str]) -> None:
    if not labels:
        for axis in (ax.xaxis, ax.yaxis):
            round_ticks(axis, 4)
            axis.set_major_formatter("{x:,.0f}")
        return
    widest = max(extent(text)[0] for text in labels)
    upright = len(labels) * (widest + SMALL / 2) < 0.65 * WIDTH - widest
    ax.set_xticks(range(len(labels)), labels, rotation=0 if upright else 90, **lettered())
    ax.set_yticks(range(len(labels)), labels, **lettered())
