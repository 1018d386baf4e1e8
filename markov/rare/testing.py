"""A check for users' own test suites: do the energies W describe the stationary laws of a family?

Between two values of beta, the slope of -log q_beta(x) is W(x) - W_min up to terms that vanish exponentially. The
prefactors cancel, which they do not in -log q_beta(x)/beta.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from markov.chain import Chain
from markov.continuous import ContinuousChain
from markov.domains import FloatArray, Wide
from markov.elimination.storage import entries
from markov.inputs.matrices import MatrixLike
from markov.rare.base import Family
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.text import listing
from trees.common.wording.values import Number
from trees.energies import virtual_energies
from trees.graph import CostGraph, Costs
from trees.numbers.scalars import as_cost

Builder: TypeAlias = Callable[[float], "Chain | ContinuousChain | MatrixLike"]

_DOUBLINGS = 24
_SHOWN = 8
_DRIFT_FACTOR = 5


class _Slopes(NamedTuple):
    """The slope of -log q for each state, between two chains."""

    betas: tuple[float, float]
    chains: tuple[Chain | ContinuousChain, Chain | ContinuousChain]
    values: NDArray[np.float64]


def assert_energies_match(
    family: Family | Builder,
    costs: Costs | None = None,
    *,
    energies: Mapping[State, Number] | None = None,
    betas: Sequence[float] | None = None,
    tolerance: float = 1e-6,
) -> None:
    """Raise an AssertionError, with the states and moves at fault, unless -log q_beta/beta tends to W - W_min.

    Where the slopes of the law have not settled, W is taken from the slopes of the moves.

    Args:
        family: A `RareChain` or `RareRates`, or a function from beta to a `Chain` or a matrix.
        costs: The costs that W comes from, in any form that `virtual_energies` takes. By default the family's own.
        energies: W itself by state, up to a constant, in place of `costs`.
        betas: Two or more values to compare. By default beta doubles until the slopes settle.
        tolerance: The error allowed, relative to the largest W - W_min.

    >>> def two_states(beta):
    ...     up, down = math.exp(-3 * beta), math.exp(-beta) / 2
    ...     return [[1 - up, up], [down, 1 - down]]
    >>> assert_energies_match(two_states, {(0, 1): 3, (1, 0): 1})
    >>> assert_energies_match(two_states, {(0, 1): 2, (1, 0): 1})
    Traceback (most recent call last):
    AssertionError: W does not match the stationary laws ...
    """
    __tracebackhide__ = True
    if energies is None:
        if costs is not None:
            energies = virtual_energies(costs)
        elif isinstance(family, Family):
            energies = family.energies()
        else:
            raise InputError("a function of beta needs costs= or energies= to be compared with")
    claimed = _relative(energies)
    scale = max((value for value in claimed.values() if value < math.inf), default=0.0) or 1.0
    if betas is not None and (len(betas) < 2 or len(set(betas)) < len(betas)):
        raise InputError("betas must hold at least two values, all different")
    ladder = _ladder(family, scale) if betas is None else sorted(betas)
    history = list(_slopes(family.at if isinstance(family, Family) else family, ladder))
    slack = tolerance * scale
    settled = [new for old, new in pairwise(history) if np.allclose(old.values, new.values, rtol=0, atol=slack)]
    if not history:
        raise AssertionError(
            "The family gave fewer than two chains before its entries underflowed. Use Chain.from_log."
        )
    slopes = settled[-1] if settled and betas is None else history[-1]
    states = slopes.chains[0].states
    if strangers := set(states) ^ set(claimed):
        raise AssertionError(f"W and the chains have different states: only one of them has {listing(strangers)}")
    rows = [
        (state, claimed[state], round(float(slope), 9) + 0.0)
        for state, slope in zip(states, slopes.values, strict=True)
        if not math.isclose(claimed[state], slope, rel_tol=0, abs_tol=slack)
    ]
    if rows and not _moves_bear_out(claimed, history, costs, slack):
        raise AssertionError(_explanation(rows, slopes, bool(settled), costs, slack))


def _ladder(family: Family | Builder, scale: float) -> list[float]:
    """Doubling values of beta. A family cannot underflow, so it needs only the last few, far above its least."""
    if not isinstance(family, Family):
        return [2.0**power / scale for power in range(_DOUBLINGS)]
    top = max(2.0**_DOUBLINGS / scale, 2**10 * family.least_beta)
    return [top / 8, top / 4, top / 2]


def _moves_bear_out(
    claimed: Mapping[State, float], history: Sequence[_Slopes], costs: Costs | None, slack: float
) -> bool:
    """Whether the slopes of the moves give the claimed W. They settle long before those of a law with a small gap."""
    last = history[-1]
    measured, earlier = _move_slopes(last), _move_slopes(history[-2] if len(history) > 1 else last)
    given = {} if costs is None else _given_costs(CostGraph.of(costs))
    beta, unsettled = last.betas[1], dict[State, float]()
    for move, slope in measured.items():
        # A term that is smaller by d in the exponent leaves an error of about d*exp(-beta*d), which is below 1/beta.
        drift = abs(slope - earlier.get(move, slope))
        error = min(1 / beta, drift + _DRIFT_FACTOR * math.sqrt(drift / beta))
        if abs(given.get(move, math.inf) - slope) <= error:
            measured[move] = given[move]
        else:
            unsettled[move[0]] = max(unsettled.get(move[0], 0.0), error)
    found = virtual_energies(measured, states=last.chains[0].states).relative
    allowed = slack + 2 * sum(unsettled.values())
    return all(math.isclose(value, found[state], rel_tol=0, abs_tol=allowed) for state, value in claimed.items())


def _relative(energies: Mapping[State, Number]) -> dict[State, float]:
    values = {state: as_cost(value, f"W at {listing([state])}") for state, value in energies.items()}
    least = min(values.values())
    if least == math.inf:
        raise AssertionError("W is infinite everywhere: by these costs there are several closed classes")
    return {state: float(value - least) for state, value in values.items()}


def _slopes(build: Builder, ladder: Sequence[float]) -> Iterator[_Slopes]:
    points = ((beta, chain, np.asarray(chain.stationary().log10, float)) for beta, chain in _chains(build, ladder))
    for (low, first, before), (high, second, after) in pairwise(points):
        with np.errstate(invalid="ignore"):
            slopes = (before - after) * math.log(10) / (high - low)
        yield _Slopes((low, high), (first, second), np.where(np.isinf(after), math.inf, slopes))


def _chains(build: Builder, ladder: Sequence[float]) -> Iterator[tuple[float, Chain | ContinuousChain]]:
    """The chains up the ladder, until floats lose a move. Those at a beta too small to be valid are passed over."""
    moves, refusal = -1, None
    for beta in ladder:
        try:
            built = build(beta)
            chain = built if isinstance(built, Chain | ContinuousChain) else Chain(built)
        except (InputError, ArithmeticError) as error:
            if moves >= 0:
                return
            refusal = error
            continue
        rows, columns, values = entries(chain.stored)
        count = int(np.count_nonzero(rows != columns))
        subnormal = isinstance(values, FloatArray) and values.raw.min() < 1e-300
        if count < moves or subnormal:
            return
        moves = count
        yield beta, chain
    if moves < 0 and refusal is not None:
        raise refusal


def _explanation(
    rows: list[tuple[State, float, float]], slopes: _Slopes, settled: bool, costs: Costs | None, slack: float
) -> str:
    low, high = slopes.betas
    rows.sort(key=lambda row: -abs(row[1] - row[2]))
    parts = [
        f"W does not match the stationary laws at {len(rows)} of {len(slopes.values)} states, "
        f"between beta = {low:.6g} and {high:.6g}.",
        Table("", ("state", "W - W_min", "slope of -log q"), rows).to_text(_SHOWN),
    ]
    if not settled:
        parts.append(
            "The slopes were not seen to settle, so beta may be too small. Chain.from_log reaches a larger one."
        )
    if costs is not None and (moves := _wrong_moves(CostGraph.of(costs), slopes, slack)):
        title = "These moves do not have the cost that was given:"
        parts.append(Table(title, ("from", "to", "cost given", "slope of -log Q"), moves).to_text(_SHOWN))
    return "\n\n".join(parts)


def _given_costs(graph: CostGraph) -> dict[tuple[State, State], float]:
    edges = enumerate(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
    return {(graph.states[x], graph.states[y]): float(graph.cost(edge)) for edge, (x, y) in edges}


def _move_slopes(slopes: _Slopes) -> dict[tuple[State, State], float]:
    """The slope of -log Q for each move to another state."""
    before, after = map(_logs_of_moves, slopes.chains)
    width = slopes.betas[1] - slopes.betas[0]
    return {(x, y): (log - after[x, y]) / width for (x, y), log in before.items() if x != y and (x, y) in after}


def _wrong_moves(graph: CostGraph, slopes: _Slopes, slack: float) -> list[tuple[State, State, float, float]]:
    given, measured = _given_costs(graph), _move_slopes(slopes)
    both = {move: (given.get(move, math.inf), measured.get(move, math.inf)) for move in [*given, *measured]}
    return [
        (x, y, cost, round(slope, 9) + 0.0)
        for (x, y), (cost, slope) in both.items()
        if x != y and not math.isclose(cost, slope, rel_tol=0, abs_tol=slack)
    ]


def _logs_of_moves(chain: Chain | ContinuousChain) -> dict[tuple[State, State], float]:
    rows, columns, values = entries(chain.stored)
    logs = Wide.of(values).log10() * math.log(10)
    return {(chain.states[x], chain.states[y]): float(log) for x, y, log in zip(rows, columns, logs, strict=True)}
