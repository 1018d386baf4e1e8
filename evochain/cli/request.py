"""One run of a command: its file, opened with the options, and the check that every given option is used."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from evochain.cli import options as o
from evochain.cli.answers import Report, deliver
from evochain.files.formats import RESULT_FORMATS, files_of, read, require_format
from evochain.files.interpretation import Reading
from evochain.files.saved import SavedResult
from markov import Chain
from trees.common.errors import InputError, located

Kind: TypeAlias = Literal["ga", "ce", "chain", "family"]

_KINDS = {"ga": "a GA study", "ce": "a cross-entropy or ant study", "chain": "a chain", "family": "a family of chains"}
_COMMANDS = {
    "ga": "verify, energies, stationary, limit, threshold or hitting",
    "ce": "verify, hitting or stationary",
    "chain": "stationary or hitting; limit needs entries in eps or beta, or --costs",
    "family": "energies or limit, or stationary or hitting with --beta",
}
_MODEL = {*o.GA, *o.CE}
_STUDY_KEYS = _MODEL | {*o.RATES, *o.CE_ANALYSIS, "horizon", "claim"} - {"eps"}
_FLAGS = {"lam": "lambda", "targets": "target"}


class Request:
    """`subject` is a `GAStudy`, a `CEStudy`, a `Chain` or a `RareChain`, and `kind` says which.

    With `explicit`, a matrix of plain numbers must be declared to hold costs or probabilities.
    """

    def __init__(self, command: str, options: Mapping[str, Any], explicit: bool = False) -> None:
        self.command = command
        self.given = {name: value for name, value in options.items() if value not in (None, False, [], ())}
        self.path = Path(options["file"])
        self.floats = bool(options["floats"])
        self.output = Path(options["output"]) if options["output"] else None
        self._is_study = self.path.suffix.lower() == ".toml"
        self.subject: Any = self._study() if self._is_study else self._matrix(explicit)
        if self.output is not None:
            self._check_output(self.output)

    @property
    def files(self) -> Sequence[Path]:
        """The file, and those beside it that were read with it."""
        return list(self.subject.files) if self._is_study else files_of(self.path)

    @property
    def title(self) -> str:
        """That of the study, if it has one."""
        return str(self.subject.title) if self._is_study else ""

    @property
    def solved_in_floats(self) -> Sequence[str]:
        """The commands that compute in floats under --float. The answers of the others are rounded afterwards."""
        return () if self.kind == "ce" else ("stationary", "hitting")

    def _check_output(self, output: Path) -> None:
        """Before the work, so that none is lost."""
        with located(output):
            require_format(output, RESULT_FORMATS)
            if not output.parent.is_dir() or output.is_dir():
                raise InputError("the output must be a file in a folder that exists")
            if output.exists() and any(map(output.samefile, self.files)):
                raise InputError("the output would replace the input")

    def _study(self) -> Any:
        from evochain.studies import GAStudy, load_study

        study = load_study(self.path, **{key: self.given[key] for key in self.given.keys() & _STUDY_KEYS})
        self.kind: Kind = "ga" if isinstance(study, GAStudy) else "ce"
        return study

    def _matrix(self, explicit: bool) -> Any:
        if {"costs", "probabilities"} <= self.given.keys():
            raise InputError("give --costs or --probabilities, not both")
        meaning: Any = next((word for word in ("costs", "probabilities") if word in self.given), None)
        found = read(self.path, Reading(meaning, "normalize" in self.given, explicit))
        if isinstance(found, SavedResult):
            raise InputError(
                f"{self.path}: this is a table of values, not a model. A study names a fitness table as its file, "
                "and evochain.load reads a saved result in Python"
            )
        self.kind = "chain" if isinstance(found, Chain) else "family"
        return found

    def allow(self, *options: str, when: str = "") -> None:
        """Refuse every given option but these and those that describe the model or the output."""
        known = {"file", *o.OUTPUT, *(_MODEL if self._is_study else o.READING), *options}
        for name in sorted(self.given.keys() - known):
            flag = _FLAGS.get(name, name).replace("_", "-")
            raise InputError(f"--{flag} does not apply to '{self.command}' on {_KINDS[self.kind]} {when}".strip())

    def need(self, key: str) -> Any:
        """A parameter of the study, which the file or an option must give."""
        value, spelled = getattr(self.subject, key), _FLAGS.get(key, key)
        if value is None:
            raise InputError(f"{self.path}: '{self.command}' needs {spelled}: put it in the study, or pass --{spelled}")
        return value

    def answer(self, **handlers: Callable[[Request], Report]) -> Report:
        """Run the handler for this kind of file, and print and save its report."""
        if self.kind not in handlers:
            raise InputError(
                f"{self.path} holds {_KINDS[self.kind]}, to which '{self.command}' does not apply. "
                f"Use {_COMMANDS[self.kind]}"
            )
        report = handlers[self.kind](self).titled(self.title)
        if self.floats and self.command not in self.solved_in_floats:
            report = report.in_floats()
        deliver(report, "as_json" in self.given, "every_row" in self.given, self.output)
        return report
