"""`evochain energies` and `evochain limit`: which states survive as beta grows, and in what proportions."""

import sys
from dataclasses import replace
from typing import Any

from evochain.cli.answers import Report, records
from evochain.cli.models import described, family_of
from evochain.cli.request import Request
from trees.common.errors import InputError
from trees.common.floats import Rounding
from trees.common.text import for_reading, listing


def energies(request: Request) -> Report:
    """W of every state, the lowest first."""
    family, description = family_of(request)
    return (description if request.kind == "ga" else Report()) + _energies(family.energies())


def energies_of_chain(request: Request) -> Report:
    """W for the costs -log P, which a chain has once the user or the file has said that it is one."""
    import mpmath
    import sympy

    from trees import CostGraph, virtual_energies
    from trees.logsum import log

    request.allow()
    chain = request.subject
    if any(isinstance(p, sympy.Basic) for _, _, p in chain.transitions()):
        raise InputError("the costs -log P need rational or float probabilities")
    costs = {(x, y): -log(p) if chain.exact else -float(mpmath.log(p)) for x, y, p in chain.transitions()}
    words = "The costs are V = -log P, so exp(-W(x)) is the probability of the likeliest tree to x."
    graph = CostGraph.of(costs, chain.states)
    if not chain.exact:  # The relative rounding of P is the absolute rounding of its logarithm.
        graph.given = Rounding(subtracted=False, inherited=max(chain.rounding, 4 * sys.float_info.epsilon))
    return Report([words, *chain.notes]) + _energies(virtual_energies(graph))


def _energies(result: Any) -> Report:
    table = result.tables()[0]
    holders = {relative: state for state, _, relative, _ in table.rows}
    rising = sorted(holders, key=lambda relative: result.relative_cost(holders[relative]))
    ranks = {relative: rank for rank, relative in enumerate(rising)}
    rows = sorted(table.rows, key=lambda row: ranks[row[2]])
    fields = {
        "exact": result.exact,
        "minimum": result.minimum,
        "stable": [row[0] for row in rows if row[3]],
        "energies": records(("state", "W", "relative", "stable"), rows),
    }
    return Report(result.summary(), [replace(table, rows=rows)], fields)


def limit(request: Request) -> Report:
    """The limit law and the leading term of every state, and on request the cycles."""
    if request.kind == "ga" and "mutation" in request.given:
        request.allow("mutation", "beta", "cycles", when="with --mutation")
        return _mutation_limit(request)
    family, description = family_of(request, "cycles")
    return description + _leading(family, "beta grows") + _cycles(request, family)


def _mutation_limit(request: Request) -> Report:
    from potentials import check_propositions

    ga, beta = request.subject.model, request.need("beta")
    family = ga.mutation_family(beta)
    propositions = Report.of(check_propositions(ga, beta), "propositions")
    law = _leading(family, "mu falls to 0")
    return described(request, beta=beta) + law + propositions + _cycles(request, family)


def _cycles(request: Request, family: Any) -> Report:
    return Report.of(family.hierarchy(), "hierarchy") if "cycles" in request.given else Report()


def _leading(family: Any, when: str) -> Report:
    terms = family.leading().tables()[0]
    law = family.limit()
    rows = [(state, law.precise(state), c, v) for state, c, v in terms.rows]
    survivors = sorted((row for row in rows if row[3] == 0), key=lambda row: -law.log10[row[0]])
    rows = [*survivors, *(row for row in rows if row[3] != 0)]
    shares = listing(f"{listing([state])}: {for_reading(share)}" for state, share, _, _ in survivors)
    table = replace(terms, columns=("state", "limit", *terms.columns[1:]), rows=rows)
    fields = {
        "exact": law.exact,
        "stable": [row[0] for row in survivors],
        "limit": records(("state", "probability", "prefactor", "exponent"), rows),
    }
    return Report([f"As {when}, the stationary law tends to {shares}."], [table], fields)
