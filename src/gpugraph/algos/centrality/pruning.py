"""Dropping the edges that no shortest path takes."""

import sys

import numpy as np

from gpugraph.algos.centrality.reduction import ReducedGraph
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.searches import distances_from
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.weights import cast


def prune_and_reduce(graph: WeightedGraph, tie_factor: float) -> ReducedGraph:
    """The reduced graph. A shallow one first loses each edge that the way through a hub beats.

    No shortest path takes such an edge, and in a shallow graph they can be most of the edges.
    """
    if depth_sample(graph).is_shallow:
        hub = int(graph.degrees().argmax())
        from_hub = distances_from(graph.widened(), hub)
        to_hub = distances_from(graph.transposed().widened(), hub) if graph.directed else from_hub
        # An edge must lose by more than a tie and rounding on the longest possible path.
        relative_margin = tie_factor - 1 + 4 * graph.n * sys.float_info.epsilon
        margin = relative_margin * graph.n * graph.weights.largest
        tails, heads = graph.arcs()
        through_hub = to_hub[tails] + from_hub[heads] + margin
        del tails, heads
        is_kept = cast(graph.device, graph.lengths, np.float64) <= through_hub
        del through_hub
        graph = graph.filtered(is_kept)
    return ReducedGraph(graph)
