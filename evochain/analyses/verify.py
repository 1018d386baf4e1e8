"""The papers' claims against what is true of a study."""

from typing import Annotated

from evochain.analyses.answers import Answer
from evochain.analyses.options import Option
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasClaims


class VerifySettings(Settings):
    """The settings of `verify`."""

    certificate: Annotated[
        str | None, Option("Also write a GA's verdict for 'evochain check'.", "FILE", writes=True)
    ] = None


def verify(subject: HasClaims, settings: Settings) -> Answer:
    """The verdict, with the field `contradicted` whatever the model."""
    verdict = subject.verify()
    return verdict + Answer(fields={"contradicted": verdict.contradicted})


def _verify_and_certify(subject: HasClaims, settings: VerifySettings) -> Answer:
    if settings.certificate is not None:
        subject.certify(settings.certificate)
    return verify(subject, settings)


QUESTION = Question(
    "verify",
    VerifySettings,
    (HasClaims,),
    analysis=_verify_and_certify,
    example="examples/counterexample.toml --lambda 18",
)
