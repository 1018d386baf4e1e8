"""Commands on a study or a matrix, with the options that the models and the question declare."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from evochain.analyses.options import Option, flag, is_repeatable, options_of
from evochain.analyses.questions import Inquiry, Question, S
from evochain.analyses.subjects import Subject
from evochain.cli import options as o
from evochain.cli.printing import deliver
from evochain.files.formats import RESULT_FORMATS, require_ending
from evochain.files.schema import Schema
from evochain.loading import open_subject
from evochain.models import MODELS
from evochain.models.matrices import FamilyFile, FamilyKeys, SymbolicFile, SymbolKeys
from evochain.studies.document import StudySchema
from trees.common.errors import InputError, located

_REMARKS = "A model's options replace the keys of its study. Numbers are read exactly: 0.1, 1/3, '2*log(3)'."


def offering(run: Callable[..., None], inquiry: Inquiry[S], example: str) -> Callable[..., None]:
    """`run(file, ..., **given)` as a command, whose `given` are the options of `inquiry` that were typed."""
    file, *own, _ = inspect.signature(run).parameters.values()
    offered = _offered(inquiry)

    def typed(name: str, value: object) -> bool:
        return name not in offered or value not in (offered[name].default, [], ())

    def command(**values: object) -> None:
        run(**{name: value for name, value in values.items() if typed(name, value)})

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own]
    signature = inspect.Signature([file, *offered.values(), *keywords])
    vars(command).update(__signature__=signature, epilog=f"{_REMARKS}\n\nExample: evochain {inquiry.name} {example}")
    return command


def _offered(inquiry: Inquiry[S]) -> dict[str, inspect.Parameter]:
    """Its own settings, then the keys of each model that can answer it. Models may share an option."""
    sources: list[tuple[str, type[Schema], type[Subject]]] = [
        (model.label, model.keys, model.study) for model in MODELS
    ]
    sources += [("matrix", FamilyKeys, FamilyFile), ("matrix", SymbolKeys, SymbolicFile)]
    own: type[Schema] = inquiry.settings
    declared = [("", own, name, option) for name, option in options_of(own).items()]
    for label, keys, subject in sources:
        able = [ability for ability in inquiry.abilities if issubclass(subject, ability)]
        if able:
            declared += [
                (label, keys, name, option) for name, option in options_of(keys).items() if option.bears_on(able)
            ]
    labels: dict[str, dict[str, list[str]]] = {}
    for label, _, name, option in declared:
        models = labels.setdefault(name, {}).setdefault(option.help, [])
        if label not in models:
            models.append(label)
    parameters: dict[str, inspect.Parameter] = {}
    for _, keys, name, option in declared:
        parameters.setdefault(name, _parameter(name, keys, option, _help(labels[name])))
    return parameters


def _help(labels: dict[str, list[str]]) -> str:
    """Each meaning of an option, after the models for which it has it."""
    meanings = [f"{' or '.join(models)}: {text}" if any(models) else text for text, models in labels.items()]
    return " ".join(meaning[0].upper() + meaning[1:] for meaning in meanings)


def _parameter(name: str, keys: type[Schema], option: Option, text: str) -> inspect.Parameter:
    declared = keys.model_fields[name].annotation
    flags = filter(None, [flag(name), option.short])
    annotation: object
    default = None
    if declared is bool and issubclass(keys, StudySchema):  # The file may have set it, so it turns off too.
        switch = f"{flag(name)}/{flag(f'no_{name}')}"
        annotation = Annotated[bool | None, typer.Option(switch, help=text, show_default=False)]
    elif declared is bool:
        annotation, default = Annotated[bool, typer.Option(*flags, help=text)], False
    else:
        info = typer.Option(*flags, help=text, metavar=option.metavar, show_default=False)
        annotation = Annotated[list[str] | None, info] if is_repeatable(keys, name) else Annotated[str | None, info]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def asking(question: Question[S]) -> Callable[..., None]:
    """The command that prints and saves the answer to `question`."""

    def run(
        file: o.File,
        every_row: o.All = False,
        as_json: o.Json = False,
        output: o.Output = None,
        version: o.Version = False,
        **given: object,
    ) -> None:
        subject = open_subject(file, given, question.explicit)
        if output is not None:
            check_output(output, subject)
            for name, path in question.files_written(given).items():
                if path.resolve() == output.resolve():
                    raise InputError(f"the output would replace the {name}")
        answer = question.ask(subject, given)
        deliver(answer.with_options(), as_json, every_row, output)
        if answer.contradicted:
            raise typer.Exit(1)

    return offering(run, question, question.example)


def check_output(output: Path, subject: Subject, formats: Sequence[str] = RESULT_FORMATS) -> None:
    """Refuse a place where a result cannot be saved: before the work, so that none is lost."""
    with located(output):
        require_ending(output, formats)
        if not output.parent.is_dir() or output.is_dir():
            raise InputError("the output must be a file in a folder that exists")
        if output.exists() and any(map(output.samefile, subject.files)):
            raise InputError("the output would replace the input")
