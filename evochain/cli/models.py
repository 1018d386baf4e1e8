"""The chain or the family that a request asks about, at the parameters that the study and the options give."""

from collections.abc import Callable
from typing import Any

from evochain.cli.answers import Report
from evochain.cli.request import Request
from markov import Chain
from markov.elimination.effort import time_limit
from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import as_number, public
from trees.common.text import for_reading, quote

PATIENCE = 5.0
"""The estimated seconds that an exact solve may take unasked. Beyond them, its digits are too many to read."""


def described(request: Request, **parameters: Any) -> Report:
    """The model and the parameters, so that an answer always says what it is an answer to."""
    named = {"lambda" if name == "lam" else name: value for name, value in parameters.items()}
    values = ", ".join(f"{name} = {for_reading(value)}" for name, value in named.items())
    model = getattr(request.subject, "model", request.subject)
    words = [*(_cross_entropy(model) if request.kind == "ce" else model.summary()), *[f"At {values}."] * bool(named)]
    return Report([" ".join(words)], (), {"parameters": named} if named else {})


def _cross_entropy(ce: Any) -> list[str]:
    features = {
        "The update is weighted by cost.": ce.weighted,
        "All positions share one density.": ce.shared,
        f"No symbol's probability falls below {for_reading(ce.margin)}.": ce.margin,
    }
    return [
        f"Solutions have the length L = {ce.length:,} over {len(ce.alphabet):,} symbols.",
        f"Each step draws N = {ce.samples:,} and learns from the best N_b = {ce.elite:,},",
        f"at the rate {'rho_t' if ce.schedule.constant is None else 'rho'} = {ce.schedule}.",
        *(feature for feature, present in features.items() if present),
        "The first step that draws an optimum is tau.",
    ]


def family_of(request: Request, *options: str) -> tuple[Any, Report]:
    """The `RareChain`, and its description. `options` are the others that the command uses."""
    if request.kind == "family":
        request.allow(*options)
        return request.subject, described(request)
    request.allow("lam", "epsilon", *options)
    lam, epsilon = request.need("lam"), request.subject.epsilon
    return request.subject.model.family(lam, epsilon), described(request, lam=lam, epsilon=epsilon)


def chain_of(request: Request, *options: str) -> tuple[Chain, Report]:
    """The `Chain`, and its description. `options` are the others that the command uses."""
    options = (*options, "exact")
    if request.kind == "chain":
        request.allow(*options)
        return request.subject, described(request)
    if request.kind == "family":
        request.allow("beta", "eps", *options)
        return _member(request)
    study, beta = request.subject, request.need("beta")
    if "mu" in request.given or (study.mu is not None and not request.given.keys() & {"lam", "epsilon"}):
        request.allow("mu", "beta", *options, when="with --mu")
        return study.model.chain(study.mu, beta), described(request, mu=study.mu, beta=beta)
    if study.lam is None:
        raise InputError(f"{request.path}: the mutation rate is missing: give mu or lambda, in the study or as options")
    family, _ = family_of(request, "beta", *options)
    return family.at(beta), described(request, lam=study.lam, epsilon=study.epsilon, beta=beta)


def _member(request: Request) -> tuple[Chain, Report]:
    """The chain of a family at --beta or --eps."""
    given, family = request.given, request.subject
    if ("beta" in given) == ("eps" in given):
        raise InputError(
            f"{request.path} holds a family of chains: choose one with either --beta or --eps, or use limit or energies"
        )
    if "beta" in given:
        beta = public(as_number(given["beta"], "--beta"))
        return family.at(beta), described(request, beta=beta)
    import sympy

    eps = public(as_number(given["eps"], "--eps"))
    if not 0 < eps <= 1:
        raise InputError(f"--eps must lie in (0, 1], not {quote(given['eps'])}")
    return family.at(sympy.log(sympy.S.One / eps)), described(request, eps=eps)


def solved(request: Request, chain: Chain, analysis: Callable[[Chain], Report], what: str = "solve") -> Report:
    """`analysis` of the chain if that is exact and quick or --exact insists, and otherwise of its floats."""
    if "exact" in request.given:
        if request.floats:
            raise InputError("give --exact or --float, not both")
        if not chain.exact:
            raise InputError("--exact needs a chain whose probabilities are rational, and this one has floats")
        return analysis(chain)
    with time_limit(PATIENCE):
        return exact_or_float(
            chain.exact and not request.floats,
            lambda floats: analysis(chain.to_float() if floats else chain),
            what,
            " With --exact, the command tries for longer." * (request.command != "report"),
        )


def exact_or_float(exact: bool, analysis: Callable[[bool], Report], what: str, advice: str = "") -> Report:
    """`analysis(floats)`: exact where that is wanted and practical, and otherwise in floats, and saying so."""
    if not exact:
        return analysis(True)
    try:
        return analysis(False)
    except TooLargeError:
        words = f"An exact {what} is impractical at this size, so it is done in floats.{advice}"
        return analysis(True) + Report([words])
