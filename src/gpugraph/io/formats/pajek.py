"""Pajek's .net and .paj: a section of vertices, and then sections of arcs and of edges.

Each section is a table. NetworkX's reader is not used: it drops *Arcslist and *Edgeslist, gives all
edges the direction of the first section, and merges vertices that share a label.
"""

from __future__ import annotations

import numpy as np

from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.numbers import to_weights
from gpugraph.io.attributed import Edge, Network
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, lines_of, records

_LINKS = "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"
_VERTEX_DATA = "*partition", "*vector", "*cluster", "*permutation", "*hierarchy"  # in a project
ALWAYS_ALLOWED_VERTICES = 2**20  # fewer than in other formats, since each becomes a Python object


def parse(data: bytes, reading: Reading) -> Listing:
    network = Network("Pajek", is_directed=False)
    section = ""
    n = first_mode = matrix_row = 0
    for line, fields in records(lines_of(data, 0, 1), Dialect(SPACES, "%")):
        if fields[0].startswith("*"):
            before, section, matrix_row = section, fields[0].lower(), 0
            if section == "*vertices" and not network.nodes:
                n, first_mode = _counts(line, fields, data.count(b"\n"))
                network.nodes = {vertex: {} for vertex in range(1, n + 1)}
            elif section == "*vertices" and before in _VERTEX_DATA:
                section = before
            elif section in ("*network", "*vertices") and network.nodes:
                reading.doubts.append(
                    f"it holds a second network, from line {line}, which was not read"
                )
                break
            elif section not in ("*network", *_LINKS, *_VERTEX_DATA):
                reading.doubts.append(f"the section {fields[0]} on line {line} was not read")
        elif section == "*vertices":
            network.nodes[_vertex(line, fields[0], n)] = {"label": (fields[1:] or fields)[0]}
        elif section == "*matrix":
            matrix_row += 1
            network.edges += _matrix_row(line, fields, matrix_row, n, first_mode)
        elif section in _LINKS:
            network.edges += _links(line, fields, section, n)
    if not section:
        raise ValueError("it has no *Vertices line")
    if any(network.nodes.values()):  # a vertex without a line of its own goes by its number
        network.nodes = {one: given or {"label": one} for one, given in network.nodes.items()}
    return network.listing(reading, label="label")


def _counts(line: int, fields: list[str], n_lines: int) -> tuple[int, int]:
    """The number of vertices; and of those in the first mode, or 0 if there is only one."""
    if len(fields) < 2 or not all(field.isdecimal() and len(field) < 19 for field in fields[1:3]):
        raise ValueError(f"line {line} must be '*Vertices' and their number")
    check_declared_vertices(int(fields[1]), n_lines, ALWAYS_ALLOWED_VERTICES)
    return int(fields[1]), int(fields[2]) if fields[2:] else 0


def _vertex(line: int, field: str, n: int) -> int:
    if not (field.isdecimal() and len(field) < 19 and 1 <= int(field) <= n):
        raise ValueError(f"line {line}: vertex {field} is not one of 1 to {n}")
    return int(field)


def _links(line: int, fields: list[str], section: str, n: int) -> list[Edge]:
    if fields[0].endswith(":"):  # the number of a relation
        fields = fields[1:]
    is_list, is_directed = section.endswith("list"), section.startswith("*arcs")
    if len(fields) < (1 if is_list else 2):
        raise ValueError(f"line {line} lacks a vertex; an edge needs two")
    tail, *heads = (_vertex(line, field, n) for field in (fields if is_list else fields[:2]))
    has_weight = not is_list and len(fields) > 2 and not fields[2][:1].isalpha()  # or a colour
    attributes = {"weight": fields[2]} if has_weight else {}
    return [Edge(tail, head, is_directed, attributes) for head in heads]


def _matrix_row(line: int, fields: list[str], row: int, n: int, first_mode: int) -> list[Edge]:
    """A two-mode matrix has a row for each vertex of the first mode, and a column for the rest."""
    if len(fields) != n - first_mode or row > (first_mode or n):
        raise ValueError(
            f"line {line} is not a row of a {first_mode or n} by {n - first_mode} matrix"
        )
    weights = to_weights(fields, [line] * len(fields), ".", set())
    return [
        Edge(row, first_mode + column + 1, not first_mode, {"weight": weights[column]})
        for column in np.flatnonzero(weights).tolist()
    ]
