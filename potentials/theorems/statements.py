"""The claims that can be put to a GA, by the names that `verify` and `search` take.

A *part* is a statement that is true or false of a GA at one lambda. A *claim* asserts a part, either for every lambda
or only under the hypothesis of Theorem 4.1, lambda > M*Delta/(M - 1).
"""

from typing import NamedTuple

from trees.common.errors import InputError
from trees.common.tables import Label
from trees.common.text import quote

STATEMENTS = {
    "conclusion": "every stable population is optimal",
    "weak_conclusion": "some stable population is optimal",
    "potential": Label("phi is a potential on U", r"\varphi \textrm{ is a potential on } U"),
    "formula": Label("V-bar follows (4.2) and (4.3)", r"\bar V \textrm{ follows (4.2) and (4.3)}"),
    "energy_identity": Label(
        "W - W_min = phi - min phi on U", r"W - W_{\min} = \varphi - \min \varphi \textrm{ on } U"
    ),
}
"""The parts, under their names in a verdict and in a profile."""


class NamedClaim(NamedTuple):
    """The `part` that a claim asserts, and whether it is `conditional` on the hypothesis."""

    part: str
    conditional: bool
    statement: str


def _conditional(part: str, source: str) -> NamedClaim:
    return NamedClaim(part, True, f"{source}, that for lambda > M*Delta/(M - 1) {STATEMENTS[part]}")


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
