"""Unscaled betweenness over ordered pairs: the searches' sums, and the paths of folded trees.

Those paths are forced, so they are counted from the sizes of subtrees.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.metric import Metric, PairWeights
from gpugraph.algos.centrality.reduction import FoldedGraph
from gpugraph.algos.centrality.search_graph import SearchGraph
from gpugraph.kernels.centrality.types import BetweennessSums
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array


def vertex_scores(
    call: Call,
    metric: Metric,
    pairs: PairWeights,
    sources: np.ndarray,
    method: str,
    endpoints: bool,
) -> Array:
    """Each row's score, over the pairs that start at one of `sources`."""
    search_graph = _search_graph(call, metric, pairs, sources, method)
    folded = search_graph.folded
    scores = call.xp.zeros(search_graph.graph.n)
    endpoint_credit = float(endpoints and not folded)  # after folding, ends are counted below
    _search(call, search_graph, pairs, scores, None, endpoint_credit)
    scores = search_graph.to_original_rows(scores)
    if folded:
        scores += _tree_vertex_scores(call, search_graph, folded, endpoints)
    return call.allreduce(scores)


def edge_scores(
    call: Call, metric: Metric, pairs: PairWeights, sources: np.ndarray, method: str
) -> Array:
    """Each entry's score, over the pairs that start at one of `sources`."""
    search_graph = _search_graph(call, metric, pairs, sources, method)
    folded = search_graph.folded
    scores = call.xp.zeros(search_graph.graph.m)
    _search(call, search_graph, pairs, None, scores, 0.0)
    scores = search_graph.to_original_entries(scores)
    if folded:  # the edge above a subtree carries the pairs with just one end in it
        sources_inside = search_graph.sources_in_subtree
        sources_outside = folded.component_sums(search_graph.is_source) - sources_inside
        crossing = sources_outside * folded.subtree_size + sources_inside * (
            folded.component_size - folded.subtree_size
        )
        children = folded.folded_vertices
        scores[search_graph.original.find(children, folded.parent[children])] = crossing[children]
    return edge_totals(call, scores)


def edge_totals(call: Call, scores: Array) -> Array:
    """The sum of all ranks' scores for each entry, and in an undirected graph for its opposite."""
    if not call.graph.directed:
        scores += scores[call.device_graph.layout(DeviceGraph.incoming_origin)]
    return call.allreduce(scores)


def _search_graph(
    call: Call, metric: Metric, pairs: PairWeights, sources: np.ndarray, method: str
) -> SearchGraph:
    """Trees are folded only if all pairs count alike. A source of weight 0 is left out."""
    if pairs.sources is not None:
        sources = sources[pairs.sources[sources] > 0]
    may_fold = pairs.sources is None and pairs.targets is None
    return SearchGraph(call, metric, sources, method, may_fold)


def _search(
    call: Call,
    search_graph: SearchGraph,
    pairs: PairWeights,
    by_vertex: Array,
    by_entry: Array,
    endpoints: float,
) -> None:
    """Fill one of the two arrays of scores, which starts as zeros. The other is None."""
    sources, targets = (
        None if weights is None else call.device.upload(weights)
        for weights in (pairs.sources, pairs.targets)
    )
    counts = search_graph.targets(targets)
    sums = BetweennessSums(by_vertex, by_entry, counts[:0], counts, endpoints, None)
    search_graph.search(sums, sources, may_tile=targets is None)
    if pairs.scale != 1:
        scores = sums.scores
        scores *= pairs.scale


def _tree_vertex_scores(
    call: Call, search_graph: SearchGraph, folded: FoldedGraph, endpoints: bool
) -> Array:
    """What each row scores without a search, from the pairs with an end in its own subtree."""
    sources_inside = search_graph.sources_in_subtree
    other_vertices = folded.component_size - 1
    component_sources = folded.component_sums(search_graph.is_source)
    # Paths from outside a vertex's subtree pass through it to each of its descendants.
    scores = (component_sources - sources_inside) * (folded.subtree_size - 1)
    # Paths from inside pass through its parent to every other vertex outside.
    leaving = sources_inside * (other_vertices - folded.subtree_size)
    children = folded.folded_vertices
    call.xp.add.at(scores, folded.parent[children], leaving[children])
    if endpoints:  # a vertex ends a path from each other source, and a source starts one to each
        scores += component_sources + search_graph.is_source * (other_vertices - 1)
    return scores
