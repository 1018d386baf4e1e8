"""The graphs and distances of a study, inline or in a CSV file laid out as any matrix file is. Nodes are text."""

from __future__ import annotations

import math
from itertools import permutations
from typing import TYPE_CHECKING

from evochain.files.delimited import read_sheet
from evochain.files.layouts.choice import matrix_entries
from evochain.files.names import likeness
from evochain.files.numerals import read_cost
from evochain.files.schema import Schema
from evochain.studies.document import Document, Flag, Numeral
from trees.common.errors import InputError
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Number
from trees.numbers.scalars import public

if TYPE_CHECKING:
    import networkx


class _Tour(Schema):
    distances: list[list[Numeral]] | None = None
    cities: list[str] | None = None
    file: str | None = None
    visibility: Flag = True


class _Graph(Schema):
    edges: list[list[Numeral]] | None = None
    file: str | None = None
    directed: Flag = False


def read_distances(document: Document, table: dict[str, object]) -> tuple[list[list[Number]], list[str] | None, bool]:
    """The distances, the cities and the visibility of [tour]."""
    keys = document.table(_Tour, "tour", table)
    if (keys.file is None) == (keys.distances is None) or (keys.file and keys.cities):
        raise InputError("[tour] needs either distances, with or without cities, or a file")
    if keys.file is None:
        return keys.distances or [], keys.cities, keys.visibility
    cities, edges = _file_edges(document, keys.file)
    given = {(y, x): distance for x, y, distance in edges} | {(x, y): distance for x, y, distance in edges}
    for x, y in permutations(cities, 2):
        if (x, y) not in given:
            raise InputError(f"{keys.file}: the distance from {quote(x)} to {quote(y)} is missing")
    return [[0 if x == y else given[x, y] for y in cities] for x in cities], cities, keys.visibility


def read_graph(document: Document, name: str, table: dict[str, object]) -> networkx.Graph:
    """The networkx graph of [graph] or [maxcut]."""
    import networkx

    keys = document.table(_Graph, name, table)
    if (keys.file is None) == (keys.edges is None):
        raise InputError(f"[{name}] needs either edges or a file")
    if name == "graph" and {len(edge) for edge in keys.edges or ()} == {2, 3}:
        raise InputError(f"[graph] gives the other edges a length, but not {quote(min(keys.edges or (), key=len))}")
    nodes, edges = _file_edges(document, keys.file) if keys.file else ([], [_edge(edge) for edge in keys.edges or ()])
    graph = networkx.DiGraph() if keys.directed else networkx.Graph()
    graph.add_nodes_from(nodes)
    for x, y, weight in edges:
        if graph.has_edge(x, y) and not (keys.file and graph[x][y]["weight"] == weight):
            raise InputError(
                f"[{name}] has the edge between {quote(x)} and {quote(y)} twice"
                + ("" if keys.directed else "; for one in each direction, set directed = true")
            )
        graph.add_edge(x, y, weight=weight)
    _refuse_slips(graph, name)
    return graph


def _refuse_slips(graph: networkx.Graph, name: str) -> None:
    """A node that is spelled like another and has one edge is a slip, which would silently cut a way."""
    spelled: dict[str, str] = {}
    for node in graph:
        twin = spelled.setdefault(likeness(node), node)
        if twin != node and 1 in (graph.degree(node), graph.degree(twin)):
            raise InputError(f"in [{name}], is {quote(node)} meant to be {quote(twin)}? Spell them alike, or apart")


def _edge(edge: list[Number]) -> tuple[str, str, Number]:
    if len(edge) not in (2, 3):
        raise InputError(f'an edge is ["a", "b"] or ["a", "b", weight], not {quote(edge)}')
    return str(edge[0]), str(edge[1]), edge[2] if len(edge) == 3 else 1


def _file_edges(document: Document, name: str) -> tuple[list[str], list[tuple[str, str, Number]]]:
    """The nodes, and the edges between different nodes. A cell that is empty or inf is no edge."""
    with document.beside(name) as path:
        entries = matrix_entries(read_sheet(path), "costs")
        entries.refuse_repeats()
        values = list(map(public, entries.read(entries.values, read_cost)))
    nodes = list(map(in_full, entries.states))
    triples = zip(entries.rows.tolist(), entries.columns.tolist(), entries.values.codes.tolist(), strict=True)
    return nodes, [(nodes[x], nodes[y], values[code]) for x, y, code in triples if x != y and values[code] != math.inf]
