"""Figures for papers. Each function draws on `ax`, or on a new figure one journal column wide, and returns the Axes.

>>> from evochain import figures
>>> ax = figures.state_diagram([["1/2", "1/2"], [1, 0]], ax=figures.column())
>>> figures.data(ax).rows[-1], figures.render(ax, "pdf")[:4]
((1, 0, Fraction(1, 1)), b'%PDF')
"""

from evochain.figures.arrhenius import arrhenius
from evochain.figures.canvas import column, data, render, save
from evochain.figures.cycles import disconnectivity
from evochain.figures.densities import density_paths
from evochain.figures.diagrams import cheapest_tree, state_diagram
from evochain.figures.matrices import heat_map
from evochain.figures.missing import miss_probability
from evochain.figures.phases import phase_diagram
from evochain.figures.rates import runtime_by_rate
from evochain.figures.reaching import hitting_cdf
from evochain.figures.runtimes import drift, mean_curve, runtime_distribution
from evochain.figures.stationary import convergence, masses
from evochain.figures.sweeps import sweep
from evochain.figures.theorem2 import failure_probability, success_rate
from evochain.figures.thresholds import energy_profile, regions

__all__ = [
    "arrhenius",
    "cheapest_tree",
    "column",
    "convergence",
    "data",
    "density_paths",
    "disconnectivity",
    "drift",
    "energy_profile",
    "failure_probability",
    "heat_map",
    "hitting_cdf",
    "masses",
    "mean_curve",
    "miss_probability",
    "phase_diagram",
    "regions",
    "render",
    "runtime_by_rate",
    "runtime_distribution",
    "save",
    "state_diagram",
    "success_rate",
    "sweep",
]
