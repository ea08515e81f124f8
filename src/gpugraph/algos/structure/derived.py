"""New graphs from a graph's edges: some of them, all turned round, or all without direction."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.components.strong import strong_components
from gpugraph.algos.components.weak import connected_components
from gpugraph.algos.runner import run_driver
from gpugraph.algos.structure.entries import home_of, in_blocks
from gpugraph.graph.arguments import check_duplicates, check_flag, listed_rows
from gpugraph.graph.coerce import wrap
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import Ids, is_pandas
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.edges import Edges, Merged, merge
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import is_on_gpu, to_host

LEFT_OUT = -1  # the new row of a vertex that a subgraph lacks


def subgraph(graph: PlacedGraph, rows_or_mask: Any) -> PlacedGraph:
    data = graph.data
    rows = _chosen_rows(rows_or_mask, data)
    new_row = np.full(data.n_vertices, LEFT_OUT, np.int32)
    new_row[rows] = np.arange(len(rows))
    if len(repeats := rows[new_row[rows] != np.arange(len(rows))]):
        raise ValueError(f"rows_or_mask holds {repeats[0]} twice; list each row once")

    def inside(call: Call, edges: Edges) -> Edges:
        renumber = home_of(call).upload(new_row).take
        tails, heads = renumber(edges.tails), renumber(edges.heads)
        kept = home_of(call).xp.flatnonzero((tails != LEFT_OUT) & (heads != LEFT_OUT))
        return Edges(tails.take(kept), heads.take(kept), edges.weights.take(kept))

    (csr, _), loops = _rebuilt(graph, inside, len(rows))
    conflict = data.conflict and (int(new_row[data.conflict[0]]), int(new_row[data.conflict[1]]))
    data = replace(
        data, csr=csr, given_ids=Ids(data.ids.values[rows]), loops=loops, conflict=conflict
    )
    if conflict and LEFT_OUT in conflict:  # others may remain, but only that one was recorded
        data = replace(data, conflict=None, repeats=max(data.repeats, 1), rule=None)
    return graph.alike(data)


def largest_component(graph: PlacedGraph, strong: bool) -> PlacedGraph:
    check_flag("strong", strong)
    labels = to_host((strong_components if strong else connected_components)(wrap(graph)))
    return subgraph(graph, labels == np.bincount(labels, minlength=1).argmax())


def reverse(graph: PlacedGraph) -> PlacedGraph:
    if not graph.directed:
        return graph
    data = graph.data
    (csr, _), _ = _rebuilt(
        graph, lambda _, edges: Edges(edges.heads, edges.tails, edges.weights), data.n_vertices
    )
    return graph.alike(replace(data, csr=csr, conflict=data.conflict and data.conflict[::-1]))


def to_undirected(graph: PlacedGraph, duplicates: str | None) -> PlacedGraph:
    check_duplicates(duplicates)
    if not graph.directed:
        return graph
    data, rule = graph.data, duplicates or "min"
    (csr, conflict), _ = _rebuilt(graph, lambda _, edges: edges, data.n_vertices, rule, True)
    conflict = data.conflict or (None if duplicates else conflict)
    return graph.alike(replace(data, csr=csr, directed=False, conflict=conflict))


def _chosen_rows(given: Any, graph: GraphData) -> np.ndarray:
    """The rows that a mask marks, or those of a list in its order."""
    if isinstance(given, Set):
        given = sorted(given)
    elif np.iterable(given) and not hasattr(given, "__len__"):
        given = list(given)
    elif not is_pandas(given):
        given = to_host(given)
    if np.ndim(given) and np.asarray(given).dtype == bool:
        return np.flatnonzero(in_row_order("rows_or_mask", given, graph))
    return listed_rows("rows_or_mask", given, graph.n_vertices)


def _rebuilt(
    graph: PlacedGraph,
    change: Callable[[Call, Edges], Edges],
    n: int,
    rule: str = "min",
    both_ways: bool = False,
) -> tuple[Merged, int]:
    """The matrix of the changed edges, and its loops. It lies where the graph's own does."""
    stays = is_on_gpu(graph.data.csr.indices)
    built: list[tuple[Merged, int]] = []  # not returned, since the runner would move its arrays

    def driver(call: Call) -> None:
        home, weights = home_of(call), graph.data.csr.weights
        blocks = in_blocks(call, home.upload(weights, weight_type(weights.dtype)))
        parts = zip(*(change(call, block) for block in blocks), strict=True)
        edges = Edges(*(part[0] if len(part) == 1 else np.concatenate(part) for part in parts))
        with home.locked():
            csr, conflict = merge(home, edges, n, rule, both_ways)
        deliver = home.hand_over if stays else partial(home.download, may_pin=False)
        csr = WeightedCsr(*map(deliver, csr))
        built.append((Merged(csr, conflict), int((edges.tails == edges.heads).sum())))

    run_driver(graph, driver, driver, kind=("rebuilt", both_ways))
    return built[-1]
