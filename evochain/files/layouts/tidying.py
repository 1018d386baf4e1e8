"""A table as its layout is judged: with the header that R or numpy left incomplete, and without spare columns."""

from dataclasses import replace

from evochain.files.delimited import Sheet, heading
from evochain.files.layouts.cells import SOURCES, TARGETS, VALUES, counts_from, is_entry

_REMARKS = frozenset({"remark", "remarks", "note", "notes", "comment", "comments"})


def with_commented_header(sheet: Sheet) -> Sheet:
    """`numpy.savetxt` writes the header of a list of edges as a comment."""
    words, first = [heading(word) for word in sheet.comment], sheet.rows[0]
    if len(words) != len(first) or len(words) < 3 or not is_entry(first[2]):
        return sheet
    if words[0] in SOURCES and words[1] in TARGETS and words[2] in VALUES:
        return replace(sheet, rows=[sheet.comment, *sheet.rows], lines=[sheet.lines[0] - 1, *sheet.lines])
    return sheet


def with_corner(sheet: Sheet) -> Sheet:
    """R's write.table leaves out the heading of the row names."""
    first, body = sheet.rows[0], sheet.rows[1:]
    if not body or any(len(row) != len(first) + 1 for row in body):
        return sheet
    square = len(first) == len(body) and not holds_remarks(sheet, len(first))
    # Between commas, the cell too many may come from a decimal comma.
    numbered = sheet.separator != "," and counts_from(1, [row[0] for row in body])
    return replace(sheet, rows=[("", *first), *body]) if square or numbered or sheet.quoted else sheet


def without_spare_columns(sheet: Sheet) -> Sheet:
    """Without the columns that are empty or hold remarks. The two states of an edge are no remarks."""
    first = sheet.rows[0]
    filled = [k for k in range(max(map(len, sheet.rows))) if any(any(row[k : k + 1]) for row in sheet.rows)]
    kept = filled[:2] + [k for k in filled[2:] if not holds_remarks(sheet, k)]
    if len(kept) > 3 and holds_remarks(sheet, kept[1]) and not is_entry(first[-1]):
        del kept[1]
    elif len(kept) == 3 and kept != filled[:3] and all(map(is_entry, first[kept[2] : kept[2] + 1])):
        kept = filled  # Words before the values may be the targets of edges whose rows are numbered.
    if len(kept) == max(map(len, sheet.rows)):
        return sheet
    return replace(sheet, rows=[tuple(row[k] for k in kept if k < len(row)) for row in sheet.rows])


def holds_remarks(sheet: Sheet, column: int) -> bool:
    """Whether no entry stands in the column. One that is empty below the name of a row holds zeros."""
    cells = [row[column] if column < len(row) else "" for row in sheet.rows]
    if any(cell and is_entry(cell) for cell in cells):
        return False
    return any(cells[1:]) or heading(cells[0]) in _REMARKS
