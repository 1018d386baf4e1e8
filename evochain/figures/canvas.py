"""The Axes that a figure is drawn on: its size, its legend, its numbers, and the files made from it.

Every setting is made on the Axes or on an artist, so matplotlib's global style is never changed.
"""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary, WeakSet

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from evochain.figures.lettering import NORMAL, SMALL, extent, font, lettered
from trees.common.errors import InputError
from trees.common.machine.atomic import write_atomically
from trees.common.showing.tables import Table
from trees.common.wording.text import listing, quote

Entry: TypeAlias = tuple[Artist | Container | tuple[Artist, ...], str]
"""A legend's handle and its label."""

INCH = 72.0
WIDTH, HEIGHT = 3.4 * INCH, 2.3 * INCH
_MARGIN = 3.0
_DPI = 300
_HANDLE, _GAP = 2.6, 1.0
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_FILE_STYLE: Any = {"pdf.fonttype": 42, "svg.fonttype": "path", "svg.hashsalt": "evochain", "savefig.bbox": "standard"}

_tables: WeakKeyDictionary[Axes, Table] = WeakKeyDictionary()
_resizable: WeakSet[Axes] = WeakSet()


def column() -> Axes:
    """An Axes one column wide, on a figure that pyplot does not know: it opens no window and needs no closing.

    >>> print(column().figure.get_figwidth())
    3.4
    """
    return _filling(Figure())


def _filling(figure: Figure) -> Axes:
    figure.set_size_inches(WIDTH / INCH, HEIGHT / INCH)
    figure.set_layout_engine("constrained", w_pad=_MARGIN / INCH, h_pad=_MARGIN / INCH)
    ax = figure.add_subplot()
    _resizable.add(ax)
    return ax


def prepared(ax: Axes | None, xlabel: str = "", ylabel: str = "", height: float = HEIGHT) -> Axes:
    """`ax` or a new Axes, labelled. Only a figure made by this module gets the `height`."""
    if ax is None:
        from matplotlib import pyplot

        ax = _filling(pyplot.figure(dpi=150))
    _require_axes(ax)
    if ax in _resizable:
        _figure(ax).set_figheight(height / INCH)
    ax.set_xlabel(xlabel, labelpad=2, **lettered(NORMAL))
    ax.set_ylabel(ylabel, labelpad=3, **lettered(NORMAL))
    ax.spines[["top", "right"]].set_visible(False)
    style_frame(ax)
    return ax


def style_frame(ax: Axes) -> None:
    """Thin spines, and small ticks and tick labels."""
    ax.spines[:].set_linewidth(0.6)
    ax.tick_params(which="both", labelsize=SMALL, labelfontfamily=font().get_family(), width=0.6, pad=2)
    ax.tick_params(which="major", length=3)
    ax.tick_params(which="minor", length=1.5)
    for axis in (ax.xaxis, ax.yaxis):
        # Later ticks copy the first, but drawing a neighbouring panel has already made some.
        labels = [label for tick in axis.majorTicks for label in (tick.label1, tick.label2)]
        for text in (*labels, axis.get_offset_text()):
            text.update(lettered())


def room(ax: Axes | None) -> tuple[float, float | None]:
    """The width and the height that a drawing without axes may fill, in points; the height is None if it can grow."""
    if ax is None or _require_axes(ax) in _resizable:
        return WIDTH - 2 * _MARGIN, None
    return size(ax)


def bare(ax: Axes | None, width: float, height: float) -> Axes:
    """An Axes without axes, whose unit is a point."""
    ax = prepared(ax, height=height + 2 * _MARGIN)
    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    return ax


def size(ax: Axes) -> tuple[float, float]:
    """The width and the height of `ax` in points, once its figure is laid out."""
    figure = _figure(ax)
    figure.draw_without_rendering()
    return ax.bbox.width * INCH / figure.dpi, ax.bbox.height * INCH / figure.dpi


def finished(ax: Axes, table: Table, entries: Sequence[Entry] = ()) -> Axes:
    """Record the plotted numbers, and put the legend under the Axes, where it hides nothing."""
    _tables[ax] = table
    if not entries:
        return ax
    figure, (handles, labels) = _figure(ax), zip(*entries, strict=True)
    width, _ = size(ax)
    lowest = ax.xaxis.get_tightbbox() if ax.axison else None
    drop = 0 if lowest is None else (ax.bbox.y0 - lowest.y0) / figure.dpi
    legend = ax.legend(
        handles,
        ["entry"] * len(labels),  # Matplotlib may leave out a label that starts with an underscore.
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -drop, figure.dpi_scale_trans),
        ncols=_columns([extent(label)[0] for label in labels], width),
        prop=font(),
        frameon=False,
        borderpad=0,
        borderaxespad=0.6,
        labelspacing=0.35,
        handlelength=_HANDLE,
        handletextpad=0.4,
        columnspacing=_GAP,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **lettered())
    if ax in _resizable:
        figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
    return ax


def _columns(widths: Sequence[float], available: float) -> int:
    """The number of columns that gives the fewest rows. Matplotlib fills them in turn, the longer ones first."""
    for rows in range(1, len(widths)):
        count = -(-len(widths) // rows)
        short, extra = divmod(len(widths), count)
        starts = [k * short + min(k, extra) for k in range(count + 1)]
        needed = sum(max(widths[starts[k] : starts[k + 1]]) + (_HANDLE + 0.4 + _GAP) * SMALL for k in range(count))
        if needed <= available:
            return count
    return 1


def data(ax: Axes) -> Table:
    """The numbers drawn on `ax`. The title can serve as a caption, and the notes say how far to trust them.

    Args:
        ax: An Axes that one of the figures has drawn on.

    >>> from evochain import figures
    >>> figures.data(figures.state_diagram([[1]], ax=column())).rows
    [(0, 0, Fraction(1, 1))]
    """
    if _require_axes(ax) not in _tables:
        raise InputError("no figure of evochain was drawn on this Axes")
    return _tables[ax]


def render(ax: Axes, format: str) -> bytes:
    """The whole figure that holds `ax` as the bytes of a file, with its fonts and without a date.

    Args:
        ax: Any Axes of the figure.
        format: "pdf", "svg" or "png".

    >>> render(column(), "pdf")[:4]
    b'%PDF'
    """
    if format not in _UNDATED:
        raise InputError(f"a figure's format must be one of {listing(_UNDATED)}, not {quote(format)}")
    figure, buffer = _figure(_require_axes(ax)), io.BytesIO()
    # Without a layout engine nothing has made room for the legend.
    box = None if figure.get_layout_engine() else "tight"
    with matplotlib.rc_context(_FILE_STYLE):
        figure.savefig(buffer, format=format, dpi=_DPI, metadata=_UNDATED[format], bbox_inches=box)
    return buffer.getvalue()


def save(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write the figure that holds `ax`. A failure leaves the old file whole.

    Args:
        ax: Any Axes of the figure.
        path: The file, whose ending names the format: .pdf, .svg or .png.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(column(), f"{folder}/empty.svg")
    """
    write_atomically(path, render(ax, Path(path).suffix.lower().removeprefix(".")))


def _require_axes(ax: object) -> Axes:
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be a matplotlib Axes, not a {type(ax).__name__}")
    return ax


def _figure(ax: Axes) -> Figure:
    """The whole figure, also for an Axes in a subfigure."""
    return ax.figure.figure
