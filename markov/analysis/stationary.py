"""Stationary laws: q = q P. Each closed class carries exactly one, and every other is a mixture of those."""

import numpy as np

from markov.analysis.hitting import entrance
from markov.analysis.structure import Structure
from markov.domains import Array
from markov.elimination import solve_left, spsolve_stationary, stationary_vector
from markov.elimination.storage import Matrix, entries, submatrix
from trees.common.containers.arrays import Indices


def class_law(P: Matrix, members: Indices, method: str) -> Array:
    """The stationary law on one closed class."""
    if len(members) == 1:
        return P.domain.ones(1)
    block = P if len(members) == P.shape[0] else submatrix(P, members, members)
    return spsolve_stationary(block) if method == "spsolve" else stationary_vector(block)


def class_laws(P: Matrix, structure: Structure) -> Array:
    """One vector that holds the stationary law of every closed class, and 0 on the transient states.

    All classes take one solve together: q(x)/q(root) is the mean number of visits to x between two visits to the root.
    """
    roots = structure.mask(structure.roots)
    weights = P.domain.indicator(roots)
    if len(structure.roots) == 1:
        members = structure.closed_classes[0]
        weights[members] = class_law(P, members, "gth")
        return weights
    inner = np.flatnonzero(structure.recurrent & ~roots)
    if len(inner):
        _, columns, values = entries(submatrix(P, structure.roots, inner))
        weights[inner] = solve_left(P, inner, values.sum_by(columns, len(inner)))
        recurrent = np.flatnonzero(structure.recurrent)
        classes = structure.component[recurrent]
        weights[recurrent] = weights[recurrent] / weights[recurrent].sum_by(classes, len(structure.closed))[classes]
    return weights


def long_run(P: Matrix, structure: Structure, start: Array) -> Array:
    """The share of time in each state: each closed class has its stationary law, times the chance of ending in it."""
    laws = class_laws(P, structure)
    if len(structure.roots) == 1:
        return laws
    chances = entrance(P, structure.recurrent, start).sum_by(structure.component, len(structure.closed))
    return laws * chances[structure.component]
