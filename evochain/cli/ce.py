"""`hitting` and `stationary` for cross-entropy and ant studies: which of the model's analyses answers the question."""

import math
from collections.abc import Callable
from typing import Any

from evochain.cli.answers import Report
from evochain.cli.models import described, exact_or_float
from evochain.cli.request import Request
from evochain.cli.stationary import law_report
from trees.common.errors import InputError
from trees.common.results import Result

DEFAULT_HORIZON = 2
SIMULATED_STEPS = 100
_GRID_POINTS = 2000
_FINEST_GRID = 64


def hitting(request: Request) -> Report:
    """P(tau <= t) up to the horizon, and for a constant rate P(tau < inf), or with a margin E[tau]."""
    study, ce = request.subject, request.subject.model
    if study.runs is not None:
        return described(request) + _simulation(request)
    method = _method(request, "horizon")
    report = described(request)
    if method == "grid":
        grid = _grid(study)
        report += Report.of(grid.runtime(), "runtime") if ce.margin else Report.of(grid.reach_probability(), "reach")
    elif method == "chain":
        report += _exact_or_float(request, lambda floats: ce.chain(floats=floats).hitting_time(), "hitting_time")
    elif method == "interval":
        report += Report.of(ce.reach_probability(study.width, study.budget), "reach")
    else:
        report += Report(
            ["The rate is not constant, so there is no value for P(tau < inf): 'verify' tells if it is 1."]
        )
    if study.horizon is not None or method is None:
        horizon = DEFAULT_HORIZON if study.horizon is None else study.horizon
        report += _exact_or_float(request, lambda floats: ce.hitting_cdf(horizon, floats=floats), "hitting_cdf")
    return report


def stationary(request: Request) -> Report:
    """Where the samples freeze, or with a margin the mean density in the long run."""
    study, ce = request.subject, request.subject.model
    if study.runs is not None:
        return described(request) + _simulation(request)
    method = _method(request)
    if method is None:
        raise InputError(
            f"{request.path}: the rate is not constant, so there is no stationary law. "
            "Use verify for what the theorems say, or pass --runs to simulate"
        )
    if ce.margin:
        chain = _grid(study) if method == "grid" else ce.chain(floats=request.floats)
        law = law_report(chain.stationary(), noun="point of the grid" if method == "grid" else "density")
        return described(request) + Report.of(chain.mean_density(), "mean_density") + law
    frozen = described(request) + Report(["Without a margin the samples can freeze on any solution for ever."])
    if method == "chain":
        return frozen + _exact_or_float(request, lambda floats: ce.chain(floats=floats).freezing(), "freeze")
    found = (
        _grid(study).freeze_probabilities() if method == "grid" else ce.freeze_probabilities(study.width, study.budget)
    )
    return frozen + Report.of(found, "freeze")


def _method(request: Request, *options: str) -> str | None:
    """How the long run is found, if at all: on a "grid", on the "chain" of rho = 1, or as a proven "interval"."""
    study, ce = request.subject, request.subject.model
    rate = ce.schedule.constant
    if rate is None:
        request.allow("margin", *options, when="whose rate is not constant, without --runs")
        return None
    wants_interval = bool(request.given.keys() & {"width", "budget"}) and "grid" not in request.given
    if (study.grid is not None and not wants_interval) or (ce.margin and rate != 1):
        request.allow("margin", "grid", *options, when="that is solved on a grid")
        return "grid"
    if rate == 1:
        request.allow("margin", *options, when="with the rate 1, which is solved exactly")
        return "chain"
    request.allow("margin", "width", "budget", *options, when="without --runs")
    return "interval"


def _grid(study: Any) -> Any:
    return study.model.discretize(default_grid(study.model) if study.grid is None else study.grid)


def default_grid(ce: Any) -> int:
    """A grid that is quick to solve, or a somewhat finer one if only that has an error estimate."""
    from markov.ce.grid import least_grid

    dimensions, least = len(ce.start) * (len(ce.alphabet) - 1), least_grid(ce)
    affordable = min(_FINEST_GRID, max(4, int(_GRID_POINTS ** (1 / max(dimensions, 1))) // 4 * 4))
    return max(affordable, least) if dimensions * math.log(least + 1) <= math.log(10 * _GRID_POINTS) else affordable


def _simulation(request: Request) -> Report:
    request.allow("margin", "runs", "seed", "horizon", when="that is simulated")
    study = request.subject
    steps = SIMULATED_STEPS if study.horizon is None else study.horizon
    return Report.of(study.model.simulate(steps, study.runs, study.seed or 0), "simulation")


def _exact_or_float(request: Request, analysis: Callable[[bool], Result], name: str) -> Report:
    what = "computation of P(tau <= t)" if name == "hitting_cdf" else "solve"
    return exact_or_float(not request.floats, lambda floats: Report.of(analysis(floats), name), what)
