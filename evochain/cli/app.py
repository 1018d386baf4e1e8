"""The list of the commands. Only the one that is run is loaded, with the libraries that it needs."""

from collections.abc import Callable, Sequence
from importlib import import_module

import typer

from evochain.analyses import QUESTIONS
from evochain.cli import options as o

COMMANDS = {
    "sweep": "Give the answer of another command over a grid of parameters, as one table and one figure.",
    "search": "Search a space of GAs for counterexamples to a claim, and write each as a study.",
    "prove": "Prove or refute a claim for every fitness function, and write a certificate.",
    "sharp-threshold": "Find the least c for which lambda > c*Delta always suffices.",
    "check": "Check the certificate of a proof, a refutation or a verdict.",
    "report": "Write a page with the verdict, the evidence and the figures.",
}
"""The commands that are no questions. Each is the function `command` of the module with its name."""


def application(arguments: Sequence[str]) -> typer.Typer:
    """Every command by name, and in full the one that `arguments` name."""
    app = typer.Typer(
        help="Exact Markov chains of genetic algorithms, the cross-entropy method and your own matrices.",
        epilog="FILE is a study (.toml) or a matrix. 'evochain COMMAND --help' lists the options.\n\n"
        "Exit codes: 0 done, 1 a claim is contradicted or a certificate rejected, 2 bad input, 4 undecided.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_start)
    chosen = next((word for word in arguments if not word.startswith("-")), None)
    for name, summary in (QUESTIONS | COMMANDS).items():
        run = _command(name) if name == chosen else _start
        app.command(name, help=summary, short_help=summary, epilog=getattr(run, "epilog", None))(run)
    return app


def _start(version: o.Version = False) -> None:
    """Only here to carry --version."""


def _command(name: str) -> Callable[..., None]:
    if name in COMMANDS:
        command: Callable[..., None] = import_module(f"evochain.cli.{name.replace('-', '_')}").command
        return command
    from evochain.analyses.questions import question
    from evochain.cli.asking import asking

    return asking(question(name))
