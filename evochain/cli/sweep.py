"""`evochain sweep`: one answer over a grid of parameters."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from evochain.analyses import QUESTIONS
from evochain.analyses.options import with_options
from evochain.analyses.questions import Inquiry, Settings, question
from evochain.cli import jobs
from evochain.cli import options as o
from evochain.cli.asking import check_output, offering
from evochain.cli.printing import deliver
from evochain.grids import Sweep
from evochain.sweeping import plan
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

_FIGURES = (".pdf", ".svg", ".png")
_VARY = "A key and its values: mu=1/10,1/5, length=2..8, beta=0..2:0.5 or length=10..1000:*10. Repeat for a grid."
_VALUE = "A column, by its path in the command's JSON, such as start.mean_time; repeat for more."
_FIGURE = "Draw a value against the first key, as .pdf, .svg or .png."


def _run(
    file: o.File,
    vary: Annotated[list[str] | None, o.valued("--vary", _VARY, "KEY=VALUES")] = None,
    ask: Annotated[str | None, o.valued("--ask", f"{', '.join(QUESTIONS)}; hitting by default.", "COMMAND")] = None,
    value: Annotated[list[str] | None, o.valued("--value", _VALUE, "PATH")] = None,
    figure: Annotated[Path | None, o.valued("--figure", _FIGURE, "FILE")] = None,
    workers: jobs.Workers = None,
    scheduler: jobs.Scheduler = None,
    checkpoint: Annotated[Path | None, o.valued("--checkpoint", "Keep progress here, and resume.", "FILE")] = None,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
    **given: object,
) -> None:
    planned = plan(file, _grid(vary or []), ask, value, given)
    subject = planned.first_subject()
    if output is not None:
        check_output(output, subject)
        if checkpoint is not None and output.resolve() == checkpoint.resolve():
            raise InputError("the output would replace the checkpoint")
    if figure is not None:
        check_output(figure, subject, _FIGURES)
    with jobs.running("sweep", scheduler, resumes=checkpoint is not None):
        found = planned.run(None if workers is None else as_integer(workers, "workers", 1), checkpoint)
    points = [point._replace(notes=list(map(with_options, point.notes))) for point in found.points]
    deliver(replace(found, points=points), as_json, every_row, output)
    if figure is not None:
        _draw(found, figure)


def _grid(texts: list[str]) -> dict[str, str]:
    grid: dict[str, str] = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"--vary takes KEY=VALUES, such as population=2..4, not {quote(text)}")
        if name in grid:
            raise InputError(f"--vary has {quote(name)} twice: list its values once, with commas")
        grid[name] = values
    return grid


def _draw(found: Sweep, path: Path) -> None:
    from evochain import figures  # matplotlib is slow to load.

    figures.save(figures.sweep(found, ax=figures.column()), path)


def _any_question() -> Inquiry[Settings]:
    """An inquiry that has the options of every question."""
    questions = [question(name) for name in QUESTIONS]
    kinds = sorted(dict.fromkeys(asked.settings for asked in questions), key=lambda kind: -len(kind.__mro__))
    abilities = dict.fromkeys(ability for asked in questions for ability in asked.abilities)
    return Inquiry("sweep", type("SweepSettings", tuple(kinds), {"__module__": __name__}), tuple(abilities))


command = offering(_run, _any_question(), "examples/counterexample.toml --ask verify --vary lambda=14..18")
