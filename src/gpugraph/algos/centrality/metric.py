"""Which paths count in betweenness and flows, and how many times each pair of ends does."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.lengths import (
    WeightedGraph,
    check_summable,
    common_length,
    weighted_graph,
)
from gpugraph.graph.arguments import check_flag, checked_cutoff, checked_number
from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import amounts_by_row
from gpugraph.kernels.centrality.types import PathLimits
from gpugraph.kernels.distances.ties import TIE_TOL
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.thin import UNLIMITED


class Metric(NamedTuple):
    """How the caller measures paths."""

    weighted: bool
    cutoff: float  # inf for none
    tie_tol: float

    @classmethod
    def checked(cls, weighted: bool, cutoff: float | None, tie_tol: float) -> Metric:
        check_flag("weighted", weighted)
        cutoff = checked_cutoff(cutoff)
        tie_tol = checked_number("tie_tol", tie_tol, 1, "from 0 to 1")
        if tie_tol != TIE_TOL and not weighted:
            raise ValueError(f"tie_tol={tie_tol} needs weighted=True; hop counts are exact")
        return cls(bool(weighted), cutoff, tie_tol)


class PairWeights(NamedTuple):
    """The pair (s, t) counts `sources[s] * targets[t] * scale` times. None stands for all ones."""

    sources: np.ndarray | None
    targets: np.ndarray | None
    scale: float

    @classmethod
    def checked(cls, source_weights: Any, target_weights: Any, graph: GraphData) -> PairWeights:
        sources, source_scale = _scaled_weights("source_weights", source_weights, graph)
        targets, target_scale = _scaled_weights("target_weights", target_weights, graph)
        return cls(sources, targets, source_scale * target_scale)


def scale_of(largest: float) -> float:
    """A power of two near the largest amount, by which all are divided during the searches.

    Path counts use nearly all of float64's range, which leaves no room for large or tiny factors.
    """
    exponent = math.frexp(largest)[1] - 1
    return 2.0 ** max(exponent, sys.float_info.min_exp)


def measured(call: Call, metric: Metric) -> tuple[DeviceGraph, PathLimits]:
    """The user's graph, as a `WeightedGraph` unless hops will do, and the limits in its units."""
    graph, distance_scale = _by_length(call) if metric.weighted else (call.device_graph, 1.0)
    return graph, _path_limits(metric, graph, distance_scale)


def _scaled_weights(name: str, given: Any, graph: GraphData) -> tuple[np.ndarray | None, float]:
    if given is None:
        return None, 1.0
    amounts = amounts_by_row(name, given, graph, fill=0)
    scale = scale_of(amounts.max(initial=0))
    return amounts / scale, scale


def _by_length(call: Call) -> tuple[DeviceGraph, float]:
    """The graph for a weighted search, with its lengths checked, and the scale of its distances.

    If all lengths are equal, that is the unweighted graph, and the scale is their length.
    """
    weighted = weighted_graph(call)
    check_summable(call, weighted)
    length = common_length(weighted)
    return (weighted, 1.0) if length is None else (call.device_graph, length)


def _path_limits(metric: Metric, graph: DeviceGraph, distance_scale: float) -> PathLimits:
    """The metric in the distances of `graph`. A cutoff that no path can reach becomes inf."""
    tie_factor = 1 + metric.tie_tol if metric.weighted else 1.0
    cutoff = metric.cutoff * tie_factor / distance_scale  # a tie with the cutoff is within it
    longest_edge = graph.weights.largest if isinstance(graph, WeightedGraph) else 1
    cutoff = cutoff if cutoff < graph.n * longest_edge else math.inf
    return PathLimits(cutoff, tie_factor, UNLIMITED)
