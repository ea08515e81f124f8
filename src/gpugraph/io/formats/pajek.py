"""Pajek's .net and .paj: a section of vertices, and then sections of arcs and of edges.

Each section is a table. NetworkX's reader is not used: it drops *Arcslist and *Edgeslist, gives all
edges the direction of the first section, and merges vertices that share a label.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from gpugraph.graph.convert.columns import is_count
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.numbers import is_number, to_weights
from gpugraph.io.attributed import Attributes, Edge, Network
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, Record, lines_of, records

_LINKS = "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"
_VERTEX_DATA = "*partition", "*vector", "*cluster", "*permutation", "*hierarchy"  # in a project
ALWAYS_ALLOWED_VERTICES = 2**20  # fewer than in other formats, since each becomes a Python object


class _Section(NamedTuple):
    line: int
    heading: list[str]  # its fields
    rows: list[Record]

    @property
    def kind(self) -> str:
        return self.heading[0].lower()


def parse(data: bytes, reading: Reading) -> Listing:
    sections = list(_first_network(_sections(data), reading))
    vertices = next((section for section in sections if section.kind == "*vertices"), None)
    if vertices is None:
        raise ValueError("it has no *Vertices line")
    n, first_mode = _counts(vertices, data.count(b"\n"))
    network = Network("Pajek", False, _nodes(vertices, n))
    for section in sections:
        if section.kind == "*matrix":
            network.edges += _matrix(section, n, first_mode)
        elif section.kind in _LINKS:
            for line, fields in section.rows:
                network.edges += _links(line, fields, section.kind, n)
        elif section.kind in ("", "*network"):
            if stray := next((line for line, row in section.rows if row[0].isdecimal()), None):
                reading.doubts.append(f"line {stray} stands above *Vertices, and was not read")
        elif section.kind != "*vertices":
            reading.doubts.append(
                f"the section {section.heading[0]} on line {section.line} was not read"
            )
    if sections[-1] is vertices and not network.edges:
        reading.doubts.append("it has no *Arcs or *Edges after its vertices; is it cut short?")
    return network.listing(reading, label="label")


def _sections(data: bytes) -> list[_Section]:
    """The file's sections. The first has no heading, and holds any lines above the others."""
    sections = [_Section(0, [""], [])]
    for line, fields in records(lines_of(data, 0, 1), Dialect(SPACES, "%")):
        if fields[0].startswith("*"):
            sections.append(_Section(line, fields, []))
        else:
            sections[-1].rows.append((line, fields))
    return sections


def _first_network(sections: list[_Section], reading: Reading) -> Iterator[_Section]:
    """The sections up to any second network, without a project's data about the vertices."""
    has_vertices = False
    for before, section in itertools.pairwise([sections[0], *sections]):
        is_vertices = section.kind == "*vertices"
        if section.kind in _VERTEX_DATA or (is_vertices and before.kind in _VERTEX_DATA):
            continue
        if has_vertices and (is_vertices or section.kind == "*network"):
            reading.doubts.append(
                f"it holds a second network, from line {section.line}, which was not read"
            )
            return
        has_vertices |= is_vertices
        yield section


def _counts(vertices: _Section, n_lines: int) -> tuple[int, int]:
    """The number of vertices; and of those in the first mode, or 0 if there is only one."""
    fields = vertices.heading[1:3]
    if not fields or not all(map(is_count, fields)):
        raise ValueError(f"line {vertices.line} must be '*Vertices' and their number")
    n, first_mode, *_ = *map(int, fields), 0
    if first_mode > n:
        raise ValueError(
            f"line {vertices.line} puts {first_mode} of {n} vertices in the first mode"
        )
    check_declared_vertices(n, n_lines, ALWAYS_ALLOWED_VERTICES)
    return n, first_mode


def _nodes(vertices: _Section, n: int) -> list[tuple[Hashable, Attributes]]:
    """Every vertex. If any has a label, those without one go by their numbers."""
    label_of: dict[int, str] = {}
    for line, fields in vertices.rows:
        if (vertex := _vertex(line, fields[0], n)) in label_of:
            raise ValueError(
                f"line {line} lists vertex {vertex} again; if it is an edge, *Arcs or *Edges must "
                "stand above it"
            )
        label_of[vertex] = (fields[1:] or fields)[0]
    return [(one, {"label": label_of.get(one, one)} if label_of else {}) for one in range(1, n + 1)]


def _vertex(line: int, field: str, n: int) -> int:
    if not (is_count(field) and 1 <= int(field) <= n):
        raise ValueError(f"line {line}: vertex {field} is not one of 1 to {n}")
    return int(field)


def _links(line: int, fields: list[str], kind: str, n: int) -> list[Edge]:
    if fields[0].endswith(":"):  # the number of a relation
        fields = fields[1:]
    is_list, is_directed = kind.endswith("list"), kind.startswith("*arcs")
    if len(fields) < (1 if is_list else 2):
        raise ValueError(f"line {line} lacks a vertex; an edge needs two")
    tail, *heads = (_vertex(line, field, n) for field in (fields if is_list else fields[:2]))
    attributes = {"weight": fields[2]} if not is_list and _starts_with_weight(fields[2:]) else {}
    return [Edge(tail, head, is_directed, attributes) for head in heads]


def _starts_with_weight(fields: list[str]) -> bool:
    """After an edge's ends may come a weight, and then options with values, such as `c Red`."""
    if len(fields) < 2:
        return bool(fields)
    return is_number(fields[0]) or not fields[0][:1].isalpha()


def _matrix(section: _Section, n: int, first_mode: int) -> Iterator[Edge]:
    """A two-mode matrix has a row for each vertex of the first mode, and a column for the rest."""
    n_rows, n_columns = first_mode or n, n - first_mode
    for row, (line, fields) in enumerate(section.rows, 1):
        if len(fields) != n_columns or row > n_rows:
            raise ValueError(f"line {line} is not a row of a {n_rows} by {n_columns} matrix")
        weights = to_weights(fields, [line] * len(fields), ".", set(), "write 0 for no edge")
        for column in np.flatnonzero((weights != 0) & ~np.isinf(weights)).tolist():
            yield Edge(row, first_mode + column + 1, not first_mode, {"weight": weights[column]})
    if len(section.rows) < n_rows:
        raise ValueError(
            f"the matrix on line {section.line} has {len(section.rows)} of its {n_rows} rows; is "
            "the file cut short?"
        )
