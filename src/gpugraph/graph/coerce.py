"""Between the argument `graph` of a public function, a `Graph`, and the graph that drivers see."""

from __future__ import annotations

from typing import Any, TypeAlias

import scipy.sparse as sp

from gpugraph.graph import Graph, Operations
from gpugraph.graph.arguments import check_flag
from gpugraph.graph.convert.matrices import without_weights
from gpugraph.graph.devices import Devices, canonical_names, choose
from gpugraph.graph.placed import PlacedGraph

# A Graph, or any matrix that Graph takes. Unlike Any, this lets mypy catch a misspelt attribute.
GraphLike: TypeAlias = object


def provide(operations: Operations) -> None:
    Graph._operations = operations


def wrap(placed: PlacedGraph) -> Graph:
    return Graph._of(placed)


def as_graph(graph: GraphLike, directed: bool | None, device: Devices) -> Graph:
    """The `Graph` that a function's `graph`, `directed` and `device` arguments describe."""
    if not isinstance(graph, Graph):
        built = Graph(graph, directed=directed, device=device)
        built._placed.is_kept = False
        return built
    check_flag("directed", directed, optional=True)
    names = None if device is None else canonical_names(device, graph._comm.local_rank)
    for name, asked, fixed in (
        ("directed", directed, graph.directed),
        ("device", names and (names if len(names) > 1 else names[0]), graph.device),
    ):
        if asked is not None and asked != fixed:
            raise ValueError(
                f"{name}={asked!r} contradicts the Graph, which has {name}={fixed!r}; "
                f"pass {name}= when building the Graph"
            )
    return graph


def as_placed(
    graph: GraphLike,
    directed: bool | None = None,
    device: Devices = None,
    *,
    needs_weights: bool = True,
    needs_symmetry: bool = True,
) -> PlacedGraph:
    """The same graph, as drivers see it.

    For a bare matrix, the last two arguments spare work that would outlast a quick call. Pass
    `needs_weights=False` if neither the weights nor their symmetry can change the answer, and
    `needs_symmetry=False` if it is the same whether or not a symmetric matrix counts as directed.
    """
    if not isinstance(graph, Graph):
        if not needs_weights and _is_scipy_csr(graph) and isinstance(device, str | None):
            graph = without_weights(graph, choose(device))
        if not needs_symmetry and directed is None:
            directed = True
    return as_graph(graph, directed, device)._placed


def as_placed_beside(graph: GraphLike, directed: bool | None, other: PlacedGraph) -> PlacedGraph:
    """As `as_placed`, but a bare matrix goes where `other` lies."""
    if isinstance(graph, Graph):
        return as_placed(graph, directed)
    if other.device.memory is not None:  # checking it on the device would take a second budget
        return other.alike(as_placed(graph, directed, "cpu").data)
    return as_placed(Graph(graph, directed=directed, **other.placement._asdict()))


def as_undirected(
    graph: GraphLike, directed: bool | None, device: Devices, needed_by: str
) -> PlacedGraph:
    """As `as_placed`, but a directed graph is refused, with the edge that makes it so."""
    placed = as_placed(graph, directed, device)
    if placed.directed:
        raise ValueError(
            f"{needed_by} needs an undirected graph, but this one is directed: "
            f"{placed.describe_asymmetry()}; load it with directed=False (--undirected) to ignore "
            "direction, or use Graph.to_undirected()"
        )
    return placed


def _is_scipy_csr(matrix: Any) -> bool:
    return sp.issparse(matrix) and matrix.format == "csr"
