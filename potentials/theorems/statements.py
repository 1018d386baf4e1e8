"""The claims that can be put to a GA, by the names that `verify` and `search` take.

A *part* is a statement that is true or false of a GA at one lambda. A *claim* asserts a part, either of every GA
or only under the hypothesis of Theorem 4.1: the GA is in its scope, and lambda > M*Delta/(M - 1).
"""

from typing import NamedTuple

from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote

STATEMENTS = {
    "conclusion": "every stable population is optimal",
    "weak_conclusion": "some stable population is optimal",
    "potential": say("$phi$ is a potential on $U$"),
    "formula": say("$V-bar$ follows (4.2) and (4.3)"),
    "energy_identity": say("$W - W_min = phi - min phi$ on $U$"),
}
"""The parts, under their names in a verdict and in a profile."""

CONCLUSIONS = ("conclusion", "weak_conclusion")
"""The parts that do not speak of log f, and so are shown for a GA outside the theorem too."""


class NamedClaim(NamedTuple):
    """The `part` that a claim asserts, and whether it is `conditional` on the hypothesis."""

    part: str
    conditional: bool
    statement: str


def _conditional(part: str, source: str) -> NamedClaim:
    statement = say("{}, that for $lambda > M*Delta/(M - 1)$ {}", source, STATEMENTS[part])
    return NamedClaim(part, True, statement)


CLAIMS = {
    "theorem": _conditional("conclusion", "Theorem 4.1"),
    "weak-theorem": _conditional("weak_conclusion", "a weaker form of Theorem 4.1"),
    # The formula implies every later step of the proof.
    "proof": _conditional("formula", "the proof of Theorem 4.1"),
    **{part.replace("_", "-"): NamedClaim(part, False, statement) for part, statement in STATEMENTS.items()},
}


def read_claim(name: object) -> NamedClaim:
    """The claim of this name."""
    if not isinstance(name, str) or name not in CLAIMS:
        raise InputError(f"the claim {quote(name)} is not one of {', '.join(CLAIMS)}")
    return CLAIMS[name]
