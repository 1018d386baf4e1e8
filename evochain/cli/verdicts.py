"""`evochain verify` and `evochain threshold`: the papers' claims against what is true of a study."""

from dataclasses import replace
from typing import Any

from evochain.cli.answers import Report
from evochain.cli.models import described
from evochain.cli.request import Request


def verify_ga(request: Request) -> Report:
    """Suzuki's Theorem 4.1 at one lambda."""
    from potentials import check_suzuki

    request.allow("lam", "claim")
    lam = request.need("lam")
    return described(request, lam=lam) + _verdict(check_suzuki(request.subject.model, lam, request.subject.claim))


def verify_ce(request: Request) -> Report:
    """Wu and Kolonko's theorems."""
    request.allow("margin")
    return described(request) + _verdict(request.subject.model.verify())


def _verdict(verdict: Any) -> Report:
    contradicted = bool(verdict.contradicted)
    return replace(Report.of(verdict) + Report((), (), {"contradicted": contradicted}), contradicted=contradicted)


def threshold(request: Request) -> Report:
    """The truth of Theorem 4.1 for every lambda."""
    from potentials import derive_bounds, lambda_profile

    request.allow("derive")
    report = described(request) + Report.of(lambda_profile(request.subject.model))
    return report + Report.of(derive_bounds(), "derivation") if "derive" in request.given else report
