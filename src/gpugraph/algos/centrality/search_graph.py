"""The graph that searches from many sources run on, and the mapping back to the user's rows.

Unlike the user's graph, it may lack loops, useless edges, isolated vertices and hanging trees, and
be renumbered. Each such change is cached as a layout, so only the first call pays for it.
"""

from __future__ import annotations

import logging
import math
from functools import cached_property

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.metric import Metric, measured
from gpugraph.algos.centrality.reduction import (
    FoldedGraph,
    ReducedGraph,
    prune_and_reduce,
    reduction_bytes,
)
from gpugraph.algos.centrality.searches import WEIGHTED_COST, Searches, SwallowedEdgeError
from gpugraph.algos.centrality.view import SearchView
from gpugraph.algos.distances.lengths import WeightedGraph, describe_arc
from gpugraph.algos.distances.search_graph import numbering_of
from gpugraph.kernels.centrality.types import BetweennessSums, PathLimits, Sources
from gpugraph.kernels.distances.types import Numbering
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.thin import step_budget

CUTOFF_SOURCE_SHARE = 8  # searches that a cutoff keeps short repay a layout if 1/8 of all are run
MIN_BUSY_SOURCES = 256  # fewer do not fill the device, and so take as long as this many
CHAIN_LEVEL_EDGES = 64  # searches that meet no more at any level may be following a tall tree

_log = logging.getLogger("gpugraph")


class SearchGraph:
    """This rank's share of the searches from `source_rows`, and the graph that they run on.

    `original` is the user's graph and `graph` the one that is searched. With `may_fold`, hanging
    trees may be folded away: `folded` then describes them, and the caller must count their paths.
    """

    def __init__(
        self,
        call: Call,
        metric: Metric,
        source_rows: np.ndarray,
        method: str,
        may_fold: bool = False,
    ) -> None:
        self._call = call
        self._source_rows = source_rows[call.comm.rank :: call.comm.size]
        self._tie_tol = metric.tie_tol
        self.original = call.device_graph

        graph, self._limits = measured(call, metric)
        source_count = len(self._source_rows)
        if method == "auto":
            budget = step_budget(graph.n + graph.m, source_count)
            self._limits = self._limits._replace(budget=budget)
        if method == "auto" and (call.low_memory or _is_tiny(graph, source_count)):
            method = "work-efficient"
            reason = "it is lean" if call.low_memory else "the job is tiny"
            _log.info("searches: %s, because %s", method, reason)
        self._method = method

        self._reduced: ReducedGraph | None = None
        has_cutoff = self._limits.cutoff < math.inf
        if method == "auto" and _should_lay_out(graph, source_count, has_cutoff):
            self._reduced = _reduce(graph, self._limits, may_fold)
            graph = self._reduced.graph
            counts = graph.n, self.original.n, graph.m, self.original.m
            _log.info("searches: searching %d of %d vertices and %d of %d stored edges", *counts)
        self.graph = graph
        self.folded = self._reduced if isinstance(self._reduced, FoldedGraph) else None

    @cached_property
    def is_source(self) -> Array:
        """For each row of the original, 1.0 if it is one of this rank's sources, and else 0.0."""
        is_source = self._call.xp.zeros(self.original.n)
        is_source[self._call.device.upload(self._source_rows)] = 1
        return is_source

    @cached_property
    def sources_in_subtree(self) -> Array:
        """For each row of the original, the sources among itself and what is folded into it."""
        return self.folded.subtree_sums(self.is_source) if self.folded else self.is_source

    def targets(self, weights: Array | None) -> Array:
        """For each vertex of `graph`, its row's weight, or how many targets it stands for."""
        if weights is not None:
            return weights if self._reduced is None else weights[self._reduced.vertices]
        if self.folded:
            return self.folded.subtree_size[self.folded.vertices]
        return self.graph.layout(_ones)

    def numbering(self) -> Numbering:
        """Between the vertices of `graph` and the rows of the original."""
        n = self.original.n
        rows = self._call.xp.arange(n) if self._reduced is None else self._reduced.vertices
        return numbering_of(self._call.device, rows, n)

    def search(
        self, sums: BetweennessSums, source_weights: Array | None = None, may_tile: bool = False
    ) -> None:
        """Run the searches. They add to `sums`, whose arrays are numbered as in `graph`.

        `source_weights` has a value for each row. `may_tile` says that the targets are whole.
        """
        sources = self._sources(source_weights)
        if not len(sources.vertices) or not self.graph.m:
            return
        view = SearchView(self.graph, is_renumbered=self._reduced is not None)
        try:
            with self._call.progress(len(sources.vertices), "source") as bar:
                Searches(view, self._limits, sums, bar, may_tile).run(sources, self._method)
        except SwallowedEdgeError as error:
            raise ValueError(self._describe_swallowed(*error.args)) from None

    def to_original_rows(self, values: Array) -> Array:
        """A value for each row of the original, from one for each vertex of `graph`, or else 0."""
        if self._reduced is None:
            return values
        scattered = self._call.xp.zeros(self.original.n, values.dtype)
        scattered[self._reduced.vertices] = values
        return scattered

    def to_original_entries(self, values: Array) -> Array:
        """A value for each entry of the original, from one for each of `graph`, or else 0."""
        if self._reduced is None and self.graph.m == self.original.m:
            return values
        scattered = self._call.xp.zeros(self.original.m)
        scattered[self.original.layout(_entry_origins, self.graph, self._reduced)] = values
        return scattered

    def _sources(self, by_row: Array | None) -> Sources:
        reduced = self._reduced
        if reduced is None:
            vertices = self._call.device.upload(self._source_rows, np.uint32)
            weights = self._call.xp.ones(len(vertices)) if by_row is None else by_row[vertices]
            return Sources(vertices, weights)
        weights = self.sources_in_subtree if by_row is None else self.is_source * by_row
        weights = weights[reduced.vertices]
        vertices = reduced.source_order[weights[reduced.source_order] > 0]
        return Sources(vertices.astype(np.uint32), weights[vertices])

    def _describe_swallowed(self, source: int, entry: int) -> str:
        arcs = (_original_rows(self._reduced, ends) for ends in self.graph.arcs())
        edge = describe_arc(self._call, arcs, entry)
        name = self._call.graph.data.ids.values.item(int(_original_rows(self._reduced, source)))
        return (
            f"{edge}, so little that a path from {name!r} ties with itself plus this edge at "
            f"tie_tol={self._tie_tol}; lower tie_tol, or make the edge longer or 0"
        )


def _is_tiny(graph: DeviceGraph, source_count: int) -> bool:
    """Whether the searches are too little work to repay choosing a method."""
    reach = 0.5 if graph.directed else 1  # a directed search seldom meets every edge
    cost = WEIGHTED_COST if isinstance(graph, WeightedGraph) else 1
    visits = cost * reach * (graph.n + graph.m) * max(source_count, MIN_BUSY_SOURCES)
    return not graph.m or visits <= graph.device.tuning.trivial_work


def _should_lay_out(graph: DeviceGraph, source_count: int, has_cutoff: bool) -> bool:
    """Whether the searches would repay reducing the graph, and there is memory to do so."""
    device = graph.device
    may_sample = device.tuning.samples_depth
    has_lengths = isinstance(graph, WeightedGraph)
    if source_count < device.tuning.searches_per_layout:
        is_plain = not has_cutoff and not has_lengths
        pays = may_sample and is_plain and _may_have_tall_trees(graph)
    elif has_cutoff and source_count < graph.n // CUTOFF_SOURCE_SHARE:
        pays = may_sample and depth_sample(graph).is_shallow  # where a short path goes far
    else:
        pays = True
    is_built = any(isinstance(layout, ReducedGraph) for layout in graph.layouts.values())
    return pays and (is_built or reduction_bytes(graph, has_lengths) <= device.spare_bytes())


def _may_have_tall_trees(graph: DeviceGraph) -> bool:
    """They cost a barrier per level however few the sources are, but nothing once folded."""
    sample = depth_sample(graph)
    is_chain = not graph.directed and sample.is_narrow(CHAIN_LEVEL_EDGES / graph.m)
    return sample.has_long_tail or is_chain


def _reduce(graph: DeviceGraph, limits: PathLimits, may_fold: bool) -> ReducedGraph:
    """The smallest of the reduced graphs that these searches can use."""
    if isinstance(graph, WeightedGraph):
        # Folding would move a source to its tree's root, where other paths tie.
        return graph.layout(prune_and_reduce, limits.tie_factor)
    if may_fold and limits.cutoff == math.inf and not graph.directed:
        return graph.layout(FoldedGraph)
    return graph.layout(ReducedGraph)


def _original_rows(reduced: ReducedGraph | None, vertices: Array) -> Array:
    """The user's rows for these vertices of the searched graph."""
    return vertices if reduced is None else reduced.vertices[vertices]


def _entry_origins(
    original: DeviceGraph, graph: DeviceGraph, reduced: ReducedGraph | None
) -> Array:
    """Where each entry of the searched `graph` lies in the original."""
    arcs = (_original_rows(reduced, ends) for ends in graph.arcs())
    return original.find(*arcs).astype(np.int32)


def _ones(graph: DeviceGraph) -> Array:
    return graph.device.upload(np.ones(graph.n))
