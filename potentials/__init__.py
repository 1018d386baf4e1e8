"""Potentials, the theorems on genetic algorithms, their analysis in lambda, and the search for counterexamples."""

from potentials.derivation import derive_bounds
from potentials.potential import find_potential
from potentials.profile import LambdaProfile, lambda_profile
from potentials.propositions import check_propositions
from potentials.searching.report import SearchReport
from potentials.searching.run import search
from potentials.searching.space import Space
from potentials.suzuki import SuzukiVerdict, check_suzuki

__all__ = [
    "LambdaProfile",
    "SearchReport",
    "Space",
    "SuzukiVerdict",
    "check_propositions",
    "check_suzuki",
    "derive_bounds",
    "find_potential",
    "lambda_profile",
    "search",
]
