"""The report as one HTML page, with no script and nothing to fetch. All text enters it through `plain` or `typeset`."""

import base64
import itertools
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

from evochain.report.contents import Contents, Figure, Gap, Inquiry, Section
from evochain.report.folder import RESULTS
from evochain.report.typography import look_like_notation, plain, typeset
from trees.common.tables import ROWS_SHOWN, Table
from trees.common.text import for_reading

ROWS_OF_A_LONG_TABLE = 10
LINES_OF_INPUT = 60
_LONGEST_LINE = 200
_LONGEST_UNBROKEN = 34
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_OUTCOMES = {True: "contradicted", False: "upheld", None: "neutral"}


def page(inquiry: Inquiry, contents: Contents, results: Mapping[str, Any]) -> str:
    """The whole document."""
    writer, title = _Writer(contents, "every_row" in inquiry.given), plain(results["title"])
    links = [(section.key, section.heading) for section in contents.sections] + [("input", "The input")]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>",
            f"<style>\n{files('evochain.report').joinpath('style.css').read_text(encoding='utf-8')}</style>",
            f'</head>\n<body>\n<header>\n<p class="kicker">{contents.subject}</p>\n<h1>{title}</h1>',
            f"<p>{writer.text(contents.description)}</p>\n</header>\n<main>",
            *writer.verdict(),
            '<nav aria-label="Contents"><ol>',
            *(f'<li><a href="#{key}">{typeset(heading)}</a></li>' for key, heading in links),
            "</ol></nav>",
            *itertools.chain.from_iterable(map(writer.section, contents.sections)),
            *_input(results),
            f"</main>\n<footer>Written by evochain {plain(results['version'])} from {plain(inquiry.path.name)}. "
            "A ≈ or ~ marks an exact value that is shown rounded; the CSV and JSON files hold every digit.</footer>",
            "</body>\n</html>\n",
        ]
    )


class _Writer:
    """Numbers the figures and the tables as it goes."""

    def __init__(self, contents: Contents, every_row: bool) -> None:
        self.text = plain if look_like_notation(contents.names) else typeset
        self._contents, self._every_row = contents, every_row
        self._marks_answers = contents.contradicted is not None
        self._figures, self._tables = itertools.count(1), itertools.count(1)

    def verdict(self) -> Iterator[str]:
        contents = self._contents
        headline, *rest = contents.verdict
        yield f'<section class="verdict {_OUTCOMES[contents.contradicted]}" id="verdict">\n<h2>Verdict</h2>'
        yield f'<p class="headline">{self.text(headline)}</p>'
        yield from (f"<p>{self.text(sentence)}</p>" for sentence in rest)
        if missing := [section for section in contents.sections if section.gaps]:
            links = ", ".join(f'<a href="#{section.key}">{typeset(section.heading)}</a>' for section in missing)
            yield f'<p class="note">Something is left out, with the reason, under: {links}.</p>'
        yield "</section>"

    def section(self, section: Section) -> Iterator[str]:
        yield f'<section class="part" id="{section.key}">\n<h2>{typeset(section.heading)}</h2>'
        # What the verdict has just said is not repeated in the section that follows it.
        said = " ".join(self._contents.verdict) if section is self._contents.sections[0] else ""
        yield from [f'<p class="parameters">{self.text(section.parameters)}</p>'] * bool(section.parameters)
        yield from (f"<p>{self.text(sentence)}</p>" for sentence in section.sentences if sentence not in said)
        yield from map(self._gap, section.gaps)
        if section.figures:
            yield from (
                '<div class="figures">',
                *(self._figure(figure, section) for figure in section.figures),
                "</div>",
            )
        yield from itertools.starmap(self._table, section.tables())
        yield "</section>"

    def _gap(self, gap: Gap) -> str:
        return f'<p class="gap"><b>Left out:</b> {self.text(gap.what)}. {self.text(gap.why)}</p>'

    def _figure(self, figure: Figure, section: Section) -> str:
        notes = [note for note in figure.data.notes if note not in section.sentences]
        caption, image = figure.data.title.rstrip(".") + ".", base64.b64encode(figure.svg).decode()
        return (
            f'<figure><img alt="{plain(caption)}" src="data:image/svg+xml;base64,{image}">\n'
            f"<figcaption><b>Figure {next(self._figures)}.</b> {self.text(caption)} "
            f"{self._notes(notes, figure.name, pdf='PDF', csv='CSV')}</figcaption></figure>"
        )

    def _table(self, name: str, table: Table) -> str:
        count = len(table.rows)
        shown = count if self._every_row or count <= ROWS_SHOWN else ROWS_OF_A_LONG_TABLE
        cut = [f"The first {shown} of {count:,} rows; the CSV file has them all."] * (shown < count)
        head = "".join(f'<th scope="col">{self.text(column)}</th>' for column in table.columns)
        body = "\n".join(f"<tr>{''.join(map(self._cell, row))}</tr>" for row in table.rows[:shown])
        return (
            f'<figure class="table">\n<figcaption><b>Table {next(self._tables)}.</b> {self.text(table.title)}'
            f'</figcaption>\n<div class="scroll" tabindex="0"><table>\n<thead><tr>{head}</tr></thead>\n'
            f"<tbody>\n{body}\n</tbody></table></div>\n"
            f"<p>{self._notes([*cut, *table.notes], name, tex='LaTeX', csv='CSV')}</p></figure>"
        )

    def _cell(self, value: Any) -> str:
        text = for_reading(value)
        if any(len(word) > _LONGEST_UNBROKEN for word in text.split()):
            style = "long unbroken"
        elif len(text) > _LONGEST_UNBROKEN or (isinstance(value, str) and text.count(" ") > 3):
            style = "long"
        else:
            style = text if self._marks_answers and text in ("holds", "fails") else ""
        return f'<td class="{style}">{self.text(text)}</td>' if style else f"<td>{self.text(text)}</td>"

    def _notes(self, notes: Sequence[str], stem: str, **formats: str) -> str:
        links = " ".join(f'<a href="{stem}.{suffix}">{label}</a>' for suffix, label in formats.items())
        return f'<span class="note">{" ".join(map(self.text, notes))}</span> <span class="files">{links}</span>'


def _input(results: Mapping[str, Any]) -> Iterator[str]:
    yield '<section class="part" id="input">\n<h2>The input</h2>'
    seed = "Nothing here is random." if results["seed"] is None else f"Simulations use the seed {results['seed']}."
    yield f'<p><a href="{RESULTS}">{RESULTS}</a> holds the results and the input, for scripts. {seed}</p>'
    if options := results["input"]["options"]:
        given = (name if value is True else f"{name} = {for_reading(value)}" for name, value in options.items())
        yield f"<p>These options take precedence over the file: <code>{plain('; '.join(given))}</code></p>"
    for file in results["input"]["files"]:
        lines = file.get("text", "").removeprefix("\ufeff").expandtabs().splitlines()
        shown = [line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines[:LINES_OF_INPUT]]
        shown += [f"… and {len(lines) - len(shown):,} more lines"] * (len(lines) > len(shown))
        yield f'<figure class="source"><figcaption><b>{plain(file["name"])}</b></figcaption>'
        yield from ["<pre>" + "\n".join(map(plain, shown)) + "</pre>"] * bool(shown)
        yield f'<p class="note">{file["bytes"]:,} bytes, SHA-256 {file["sha256"]}. {file.get("note", "")}</p></figure>'
    yield "</section>"
