"""The base of every result: it says what it found in sentences and tables, and the rest follows from those."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trees.common.machine.atomic import write_atomically
from trees.common.showing.latex import to_latex
from trees.common.showing.tables import ROWS_SHOWN, Table, paragraph

if TYPE_CHECKING:
    import pandas


class Result(ABC):
    """Prints in a terminal and in Jupyter, and exports. A dataclass that derives from it sets `repr=False`."""

    @abstractmethod
    def tables(self) -> Sequence[Table]:
        """The evidence, the main table first."""

    def summary(self) -> Sequence[str]:
        """The finding in plain words, a paragraph an item."""
        return ()

    def to_text(self, most: int | None = ROWS_SHOWN) -> str:
        """The summary and the tables, for a terminal.

        Args:
            most: The most rows of each table that are shown; None for all.
        """
        return "\n\n".join([*map(paragraph, self.summary()), *(table.to_text(most) for table in self.tables())])

    def to_html(self, most: int | None = ROWS_SHOWN) -> str:
        """The summary and the tables, as a fragment of HTML.

        Args:
            most: The most rows of each table that are shown; None for all.
        """
        words = [f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(line)}</p>' for line in self.summary()]
        return "\n".join([*words, *(table.to_html(most) for table in self.tables())])

    def to_dict(self) -> dict[str, Any]:
        """Plain data for `json.dumps`, with exact values as text."""
        return {"summary": list(self.summary()), "tables": [table.to_dict() for table in self.tables()]}

    def to_csv(self, path: str | os.PathLike[str] | None = None, *, table: int = 0) -> str:
        """One table as CSV, with every digit.

        Args:
            path: A file to write it to as well.
            table: The number of the table; 0 is the main one.
        """
        return self.tables()[table].to_csv(path)

    def to_latex(self, path: str | os.PathLike[str] | None = None, *, table: int = 0) -> str:
        """One table for LaTeX's booktabs.

        Args:
            path: A file to write it to as well.
            table: The number of the table; 0 is the main one.
        """
        text = to_latex(self.tables()[table])
        if path is not None:
            write_atomically(path, text)
        return text

    def to_pandas(self, *, table: int = 0) -> "pandas.DataFrame":
        """One table as a DataFrame, indexed by its first column. It needs the pandas extra.

        Args:
            table: The number of the table; 0 is the main one.
        """
        import pandas

        chosen = self.tables()[table]
        columns = [str(column) for column in chosen.columns]
        return pandas.DataFrame([list(row) for row in chosen.rows], columns=columns).set_index(columns[0])

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()
