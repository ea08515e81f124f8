"""Building a placed graph from a matrix, or from a list of edges."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from gpugraph.graph.arguments import check_duplicates, checked_optional_flag
from gpugraph.graph.convert import gpu_edges, matrices, tensors
from gpugraph.graph.convert.edge_lists import checked_edges, two_rows
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import Ids, number_by_id
from gpugraph.graph.placed import Place, PlacedGraph, Placement
from gpugraph.layouts.checks import MatrixChunks
from gpugraph.layouts.edges import Edges, merge


def from_matrix(
    matrix: Any, directed: bool | None, duplicates: str | None, ids: Any, placement: Placement
) -> PlacedGraph:
    directed = checked_optional_flag("directed", directed)
    check_duplicates(duplicates)
    names = None if ids is None else Ids.given(ids)
    place = placement.choose()
    matrix = tensors.as_matrix(matrix, place.devices[0])
    matrix, n = matrices.checked_shape(matrix, names and names.values)
    if names is not None and len(names.values) != n:
        raise ValueError(f"ids has {len(names.values)} values, but the matrix has {n} rows")
    with place.devices[0].active():
        csr, chunks, findings, has_repeats = matrices.canonical(place.devices[0], matrix, n)
        if has_repeats and duplicates in ("min", "max") and directed is not False:
            raise ValueError(
                f"duplicates={duplicates!r} does not apply to a matrix's repeated entries, "
                "which add up; pass them to Graph.from_edges instead"
            )
        is_symmetric = not directed and chunks.unmirrored() is None
        if is_symmetric or directed is not False:
            data = GraphData(csr, names, not is_symmetric, findings.loops)
        else:
            edges = matrices.edges_of(csr, chunks)
            del chunks
            data, chunks = _merged(place, edges, n, names, False, duplicates)
    return _placed(data, place, chunks)


def from_ends(
    src: Any,
    dst: Any,
    weights: Any,
    directed: bool | None,
    duplicates: str | None,
    ids: Any,
    placement: Placement,
) -> PlacedGraph:
    """The graph whose edges have the ids `src` and `dst` at their ends."""
    directed = checked_optional_flag("directed", directed)
    check_duplicates(duplicates)
    place = placement.choose()
    device = place.devices[0]
    names = None if ids is None else Ids.given(ids)
    if dst is None:
        src, dst = two_rows(src)
    src, dst, weights = (tensors.as_array(one, device) for one in (src, dst, weights))
    numbered = gpu_edges.numbered_edges(device, src, dst, weights, names)
    edges, names = numbered or _numbered_on_host(src, dst, weights, names)
    return _from_rows(edges, names, bool(directed), duplicates, place)


def _numbered_on_host(src: Any, dst: Any, weights: Any, names: Ids | None) -> tuple[Edges, Ids]:
    src, dst, weights = checked_edges(src, dst, weights, ("src", "dst"))
    if names is not None:
        return Edges(names.rows(src, "src"), names.rows(dst, "dst"), weights), names
    distinct, (tails, heads) = number_by_id([src, dst])
    return Edges(tails, heads, weights), Ids(distinct)


def from_listing(
    listing: Listing, directed: bool | None, duplicates: str | None, placement: Placement
) -> PlacedGraph:
    """The graph that a file, a table or NetworkX lists. `directed` overrules what that says."""
    directed = checked_optional_flag("directed", directed)
    check_duplicates(duplicates)
    names = Ids(listing.ids)
    duplicates = duplicates or listing.duplicates
    graph = None
    if directed or (listing.kind == "directed" and directed is None):
        graph = _from_rows(listing.arcs(), names, True, duplicates, placement.choose())
    elif listing.kind != "edges":  # mirroring what is listed both ways would double a sum
        graph = _from_rows(listing.edges(), names, None, duplicates, placement.choose())
        if graph.directed and directed is False:
            graph = None
        elif listing.kind == "mirrored" and graph.data.repeats:  # each was counted from both ends
            listed = np.count_nonzero(listing.tails <= listing.heads)
            graph.data = replace(graph.data, repeats=int(listed) - graph.n_edges)
    graph = graph or _from_rows(listing.edges(), names, False, duplicates, placement.choose())
    graph.data = replace(graph.data, unread_weights=listing.unread_weights)
    return graph


def _from_rows(
    edges: Edges, names: Ids, directed: bool | None, duplicates: str | None, place: Place
) -> PlacedGraph:
    device, n, listed = place.devices[0], len(names.values), len(edges.tails)
    with device.active():
        data, chunks = _merged(place, edges, n, names, directed, duplicates)
        repeats = listed - (data.n_edges if directed is False else data.n_entries)
        if repeats and directed is False and duplicates is None:
            # An edge that is listed once each way is no repeat, unless a rule merges the two.
            repeats = listed - len(merge(device, edges, n, "min").csr.indices)
    return _placed(replace(data, repeats=repeats, rule=duplicates), place, chunks)


def _merged(
    place: Place,
    edges: Edges,
    n: int,
    names: Ids | None,
    directed: bool | None,
    duplicates: str | None,
) -> tuple[GraphData, MatrixChunks]:
    """With `directed=None` the edges are arcs, and the graph is undirected if they pair up."""
    device = place.devices[0]
    csr, conflict = merge(device, edges, n, duplicates or "min", both_ways=directed is False)
    chunks = MatrixChunks(device, csr)
    loops = chunks.check().loops
    if directed is None:
        directed = chunks.unmirrored() is not None
    return GraphData(csr, names, directed, loops, None if duplicates else conflict), chunks


def _placed(data: GraphData, place: Place, chunks: MatrixChunks) -> PlacedGraph:
    graph = PlacedGraph(data, place)
    with graph.device.active():
        graph.keep_upload(chunks)
    return graph
