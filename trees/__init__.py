"""Costs on a directed graph: virtual energies, cheapest paths and the hierarchy of cycles, all without rounding."""

from trees.certificates import Certificate, check_certificate
from trees.cycles import Cycle, CycleHierarchy, cycle_hierarchy
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph
from trees.paths import ShortestPaths, shortest_paths

__all__ = [
    "Certificate",
    "CostGraph",
    "Cycle",
    "CycleHierarchy",
    "Energies",
    "ShortestPaths",
    "check_certificate",
    "cycle_hierarchy",
    "shortest_paths",
    "virtual_energies",
]
