"""Potentials, the theorems on genetic algorithms, their analysis in lambda, and the search for counterexamples."""

from potentials.counterexamples.report import SearchReport
from potentials.counterexamples.run import search
from potentials.counterexamples.space import Space
from potentials.population import CriticalPopulation, critical_population
from potentials.potential import find_potential
from potentials.profile import LambdaProfile, lambda_profile
from potentials.proofs.proof import Proof
from potentials.proofs.run import prove
from potentials.proofs.threshold import SharpThreshold, sharp_threshold
from potentials.stability import StabilityRegions, stability_regions
from potentials.theorems.derivation import derive_bounds
from potentials.theorems.propositions import check_propositions
from potentials.theorems.suzuki import SuzukiVerdict, check_suzuki

__all__ = [
    "CriticalPopulation",
    "LambdaProfile",
    "Proof",
    "SearchReport",
    "SharpThreshold",
    "Space",
    "StabilityRegions",
    "SuzukiVerdict",
    "check_propositions",
    "check_suzuki",
    "critical_population",
    "derive_bounds",
    "find_potential",
    "lambda_profile",
    "prove",
    "search",
    "sharp_threshold",
    "stability_regions",
]
