"""The papers' claims against what is true of a study."""

from evochain.analyses.answers import Answer
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasClaims


def verify(subject: HasClaims, settings: Settings) -> Answer:
    """The verdict, with the field `contradicted` whatever the model."""
    verdict = subject.verify()
    return verdict + Answer(fields={"contradicted": verdict.contradicted})


QUESTION = Question(
    "verify", Settings, (HasClaims,), analysis=verify, example="examples/counterexample.toml --lambda 18"
)
