"""The graph that searches from many sources run on, and the way back from it to the user's rows.

It may lack loops, useless edges, isolated vertices and hanging trees, and be renumbered.
"""

from __future__ import annotations

import logging
import math
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.folding import Folded, ReducedGraph, bytes_for_core
from gpugraph.algos.centrality.lengths import WeightedGraph, measured, pruned_core
from gpugraph.algos.centrality.searches import Searches, SwallowedEdgeError
from gpugraph.algos.weights import nonnegative_weights
from gpugraph.graph.arguments import check_flag, checked_number
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.centrality.types import Nearness, Rule, Sources, Tally
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array

TIE_TOL = 1e-10
CUTOFF_SOURCE_SHARE = 8  # searches that a cutoff keeps short repay a layout if 1/8 of all are run

_log = logging.getLogger("gpugraph")


class Metric(NamedTuple):
    """How the caller measures paths."""

    weighted: bool
    cutoff: float
    tie_tol: float

    @classmethod
    def checked(cls, weighted: bool, cutoff: Any, tie_tol: Any = TIE_TOL) -> Metric:
        check_flag("weighted", weighted)
        cutoff = math.inf if cutoff is None else cutoff
        cutoff = checked_number("cutoff", cutoff, math.inf, "at least 0, or None for no limit")
        tie_tol = checked_number("tie_tol", tie_tol, 1, "from 0 to 1")
        if tie_tol != TIE_TOL and not weighted:
            raise ValueError(f"tie_tol={tie_tol} needs weighted=True; hop counts are exact")
        return cls(bool(weighted), cutoff, tie_tol)


class SearchGraph:
    """Searches run on `pattern`, whose distances are in multiples of `unit`.

    A rank takes its share of the sources `rows`. With `backwards`, searches go against the arcs.
    """

    def __init__(
        self,
        call: Call,
        metric: Metric,
        rows: np.ndarray,
        method: str,
        may_fold: bool = False,
        backwards: bool = False,
    ) -> None:
        graph, low_memory = call.graph, call.low_memory
        self._call = call
        rows = rows[call.comm.rank :: call.comm.size]
        self._graph, self._rows, self._tie_tol = graph, rows, metric.tie_tol
        self.whole = call.device_graph
        self._device = self.whole.device
        self.pattern, self.unit = _in_lengths(call) if metric.weighted else (self.whole, 1.0)
        self._rule = _rule(metric, self.pattern, self.unit)
        is_cut = self._rule.cutoff < math.inf
        if backwards and graph.directed:
            self.pattern = self.pattern.layout(type(self.pattern).transposed)
        if method == "auto" and (low_memory or _is_tiny(self.pattern, len(rows))):
            method = "work-efficient"
            _log.info(
                "searches: %s, because %s",
                method,
                "it is lean" if low_memory else "the job is tiny",
            )
        self._method = method

        self._core: ReducedGraph | None = None
        if method == "auto" and _should_lay_out(self.pattern, len(rows), is_cut):
            if isinstance(self.pattern, WeightedGraph):
                # Folding would move a source to its tree's root, where other paths tie.
                self._core = self.pattern.layout(pruned_core, self._rule.stretch)
            else:
                folds = may_fold and not is_cut and not graph.directed
                self._core = self.pattern.layout(Folded if folds else ReducedGraph)
            self.pattern = self._core.pattern
            sizes = self.pattern.n, self.whole.n, self.pattern.m, self.whole.m
            _log.info("searches: searching %d of %d vertices and %d of %d stored edges", *sizes)
        self.folded = self._core if isinstance(self._core, Folded) else None

    def zeros(self, count: int, dtype: Any = np.float64) -> Array:
        return self._device.xp.zeros(count, dtype)

    @cached_property
    def is_source(self) -> Array:
        """For each row, 1 or 0."""
        marks = self.zeros(self.whole.n)
        marks[self._device.upload(self._rows)] = 1
        return marks

    @cached_property
    def multiplicity(self) -> Array:
        """For each row, how many sources it stands for."""
        return self.folded.subtree_sums(self.is_source) if self.folded else self.is_source

    @property
    def targets(self) -> Array:
        """For each vertex of `pattern`, how many targets it stands for."""
        if self.folded:
            return self.folded.subtree_size[self.folded.vertices].astype(np.uint32)
        return self.pattern.ones

    def search(self, tally: Tally | Nearness) -> None:
        sources = self._sources()
        if not len(sources.vertex) or not self.pattern.m:
            return
        try:
            with self._call.progress(len(sources.vertex), "source") as bar:
                Searches(self.pattern, self._rule, tally, bar).run(sources, self._method)
        except SwallowedEdgeError as error:
            raise ValueError(self._describe_swallowed(*error.args)) from None

    def on_rows(self, values: Array) -> Array:
        """From one value for each vertex of `pattern`. The other rows get 0."""
        if self._core is None:
            return values
        spread = self.zeros(self.whole.n, values.dtype)
        spread[self._core.vertices] = values
        return spread

    def on_entries(self, values: Array) -> Array:
        """Likewise for entries, if searches follow the arcs."""
        if self._core is None and self.pattern.m == self.whole.m:
            return values
        spread = self.zeros(self.whole.m)
        if self.pattern.origin is None:
            ends = map(self._rows_of, self.pattern.arcs())
            self.pattern.origin = self.whole.find(*ends).astype(np.int32)
        spread[self.pattern.origin] = values
        return spread

    def _rows_of(self, vertices: Array) -> Array:
        return vertices if self._core is None else self._core.vertices[vertices]

    def _sources(self) -> Sources:
        device, core = self._device, self._core
        if core is None:
            return Sources(device.upload(self._rows, np.uint32), device.xp.ones(len(self._rows)))
        weights = self.multiplicity[core.vertices]
        chosen = core.source_order[weights[core.source_order] > 0]
        return Sources(chosen.astype(np.uint32), weights[chosen])

    def _describe_swallowed(self, source: int, entry: int) -> str:
        edge = _describe_arc(self._graph, map(self._rows_of, self.pattern.arcs()), entry)
        name = self._graph.data.ids.values.item(int(self._rows_of(source)))
        return (
            f"{edge}, so little that a path from {name!r} ties with itself plus this edge at "
            f"tie_tol={self._tie_tol}; lower tie_tol, lengthen the edge or merge its ends"
        )


def _in_lengths(call: Call) -> tuple[DeviceGraph, float]:
    """The graph with its checked lengths; or, if all are alike, without them, and that length."""
    graph, whole = call.graph, call.device_graph
    weights = nonnegative_weights(call, "a shortest path")
    lengths = whole.layout(measured, weights, graph.data.loops > 0)
    if not lengths.m:
        return whole, 1.0
    least, most = lengths.weights.least, lengths.weights.most
    if least == 0 or most * lengths.n > sys.float_info.max / 2:
        at = int(lengths.lengths.argmin() if least == 0 else lengths.lengths.argmax())
        problem = "lengths must be positive and finite; correct it or remove the edge"
        if least and most < math.inf:
            problem = "sums of such lengths could overflow; scale the weights down"
        raise ValueError(f"{_describe_arc(graph, lengths.arcs(), at)}, but {problem}")
    return (whole, least) if least == most else (lengths, 1.0)


def _describe_arc(graph: PlacedGraph, arcs: Iterable[Array], at: int) -> str:
    """`arcs` holds the tails and the heads of some of the graph's edges."""
    position = graph.on_device().find(*(ends[at : at + 1] for ends in arcs))
    return graph.data.describe_entry(int(position[0]))


def _rule(metric: Metric, pattern: DeviceGraph, unit: float) -> Rule:
    """A length that ties with the cutoff is within it. One that no path can reach is none."""
    stretch = 1 + metric.tie_tol if metric.weighted else 1.0
    cutoff = metric.cutoff * stretch / unit
    longest = pattern.weights.most if isinstance(pattern, WeightedGraph) else 1
    return Rule(cutoff if cutoff < pattern.n * longest else math.inf, stretch)


def _is_tiny(pattern: DeviceGraph, source_count: int) -> bool:
    """A few sources count as many, because a few do not fill the device."""
    reach = 0.5 if pattern.directed else 1  # a directed search seldom meets every edge
    return (
        reach * (pattern.n + pattern.m) * max(source_count, 256)
        <= pattern.device.tuning.trivial_work
    )


def _should_lay_out(pattern: DeviceGraph, source_count: int, is_cut: bool) -> bool:
    device = pattern.device
    may_sample = device.tuning.samples_depth
    if source_count < device.tuning.searches_per_layout:
        # A long tail costs a barrier per level however few the sources are, and it may be a tree.
        is_plain = not is_cut and pattern.lengths is None
        pays = may_sample and is_plain and pattern.depth_sample.has_long_tail
    elif is_cut and source_count < pattern.n // CUTOFF_SOURCE_SHARE:
        pays = may_sample and pattern.depth_sample.is_shallow  # where a short path goes far
    else:
        pays = True
    is_built = any(isinstance(layout, ReducedGraph) for layout in pattern.layouts.values())
    return pays and (is_built or bytes_for_core(pattern) <= device.spare_bytes())
