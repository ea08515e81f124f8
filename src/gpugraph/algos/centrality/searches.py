"""Running searches from many sources by each method, in batches, and choosing a method."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph.kernels.centrality import centrality_kernels, mask_kernels
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    SWALLOWED,
    TABLE_FULL,
    Nearness,
    Rule,
    Sources,
    Tally,
)
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.progress import Progress, batches

METHODS = ("auto", "work-efficient", "edge-parallel", "hybrid")

# The hybrid method's three constants are McLaughlin and Bader's.
HYBRID_SAMPLE = 512
HYBRID_DEPTH_FACTOR = 4
HYBRID_WIDE_LEVEL = 512

# On a deep graph, the whole GPU beats a block per source only for a few sources on wide levels.
FEW_SOURCES = 16
LEVEL_EDGES_PER_SOURCE = 10_000
BLOCK_EDGES = 10**7  # one block walks these in about the time of 1,000 whole-GPU levels
MAX_CARDS = 64  # in a tiled row, which one thread walks while its block waits

WEIGHTED_COST = 6  # of a search with lengths, in searches without
LOCAL_EDGE_SHARE = 0.05  # if searches meet more within their cutoff, bit-parallel ones are faster
MAX_FULL_SHARE = 0.25  # of a batch; with more, the other sources go straight to larger tables

_log = logging.getLogger("gpugraph")


class SwallowedEdgeError(ValueError):
    """Its arguments are a source, and the entry of an edge too short to lengthen a path from it."""


class Searches:
    """Adds up what searches find on one graph, in `tally`. The device must be active."""

    def __init__(
        self, graph: DeviceGraph, rule: Rule, tally: Tally | Nearness, bar: Progress
    ) -> None:
        self._graph, self._device, self._bar = graph, graph.device, bar
        self._rule, self._tally = rule, tally
        self._kernels = centrality_kernels(graph.device)
        self._masks = mask_kernels(graph.device)

    def run(self, sources: Sources, method: str) -> None:
        if self._should_try_tables(len(sources.vertex), method):
            sources = self._run_in_tables(sources)
        if not len(sources.vertex):
            return
        if method == "auto":
            self._run_fastest(sources)
        elif method == "hybrid":
            self._run_hybrid(sources)
        else:
            self._run(
                self._kernels.per_source_searches,
                sources,
                scan_above=0 if method == "edge-parallel" else None,
            )

    def _should_try_tables(self, count: int, method: str) -> bool:
        graph, device, cutoff = self._graph, self._device, self._rule.cutoff
        if cutoff == math.inf or method in ("edge-parallel", "hybrid"):  # scans read every vertex
            return False
        may_share_edges = method == "auto" and self._masks is not None and graph.lengths is None
        if not may_share_edges or count < device.tuning.searches_per_layout:
            return True
        sample = graph.depth_sample
        return not sample.is_shallow or sum(sample.level_shares[: int(cutoff)]) < LOCAL_EDGE_SHARE

    def _run_in_tables(self, sources: Sources) -> Sources:
        """In ever larger hash tables. Returns the sources that reach too far for any."""
        for size in self._kernels.table_sizes(self._device, self._graph):
            left = self._among(
                sources,
                self._run(self._kernels.per_source_searches, sources, table=size) == TABLE_FULL,
            )
            if done := len(sources.vertex) - len(left.vertex):
                _log.info(
                    "searches: %d searches in tables of %d, because of the cutoff", done, size
                )
            sources = left
        return sources

    def _run_fastest(self, sources: Sources) -> None:
        graph = self._graph
        if (masks := self._masks) is None:
            _log.info("searches: a thread per source, because the device is a CPU")
            self._run(self._kernels.per_source_searches, sources)
            return
        if graph.lengths is not None:
            _log.info("searches: work-efficient, because weighted searches do not move in step")
            self._run(self._kernels.per_source_searches, sources)
            return
        sample, count = graph.depth_sample, len(sources.vertex)
        level_edges = graph.m / (sample.depth or graph.n**0.5)
        evidence = f"the busiest level of a sample held {sample.peak_share:.1%} of the edges"
        is_one_wave = count <= self._kernels.at_once(self._device, graph)
        if sample.has_long_tail and is_one_wave and graph.m <= BLOCK_EDGES:
            _log.info(
                "searches: work-efficient, because a block passes a long tail's levels faster"
            )
            self._run(self._kernels.per_source_searches, sources)
        elif sample.is_shallow:
            _log.info("searches: bit-parallel, because the graph is shallow: %s", evidence)
            self._run(masks.bit_parallel_searches, sources, long_tail=sample.has_long_tail)
        elif count <= min(FEW_SOURCES, level_edges / LEVEL_EDGES_PER_SOURCE):
            _log.info("searches: bit-parallel, because so few blocks would leave the GPU idle")
            self._run(masks.bit_parallel_searches, sources)
        elif self._suits_tiles():
            _log.info("searches: in tiles, because the graph is deep and renumbered: %s", evidence)
            self._run(masks.tiled_searches, sources)
        else:
            _log.info("searches: work-efficient, because the graph is deep: %s", evidence)
            self._run(self._kernels.per_source_searches, sources)

    def _suits_tiles(self) -> bool:
        scores_vertices = isinstance(self._tally, Tally) and self._tally.edges is None
        graph = self._graph
        return scores_vertices and graph.is_local and graph.tiled.longest_chain <= MAX_CARDS

    def _run_hybrid(self, sources: Sources) -> None:
        depths = self._run(self._kernels.per_source_searches, sources.take(slice(HYBRID_SAMPLE)))
        median = np.median(np.where(depths == OVERFLOWED, self._graph.n, depths))
        is_shallow = median < HYBRID_DEPTH_FACTOR * math.log2(self._graph.n)
        scan_above = HYBRID_WIDE_LEVEL if is_shallow else None
        self._run(
            self._kernels.per_source_searches,
            sources.take(slice(HYBRID_SAMPLE, None)),
            scan_above=scan_above,
        )

    def _run(self, prepare: Callable[..., Any], sources: Sources, **options: Any) -> np.ndarray:
        """Each search's report. Those that overflow are done again with wide numbers."""
        reports = self._run_batches(prepare, sources, **options)
        if (overflowed := reports == OVERFLOWED).any():
            self._run_batches(
                self._kernels.per_source_searches, self._among(sources, overflowed), wide=True
            )
        return reports

    def _run_batches(
        self, prepare: Callable[..., Any], sources: Sources, **options: Any
    ) -> np.ndarray:
        device, graph = self._device, self._graph
        reports = np.full(len(sources.vertex), TABLE_FULL)
        if not len(reports):
            return reports
        visits = (graph.n + graph.m) * (1 if graph.lengths is None else WEIGHTED_COST)
        # The first batch in a table is as small as can be, since it may all be wasted.
        seconds_each = math.inf if "table" in options else visits / device.tuning.edges_per_second
        with prepare(device, graph, self._rule, self._tally, len(reports), **options) as searcher:
            for batch in batches(len(reports), seconds_each, searcher.at_once):
                found = reports[batch] = searcher.search(sources.take(batch))
                if (worst := int(found.min())) <= SWALLOWED:
                    source = sources.vertex[batch.start + int(found.argmin())]
                    raise SwallowedEdgeError(int(source), SWALLOWED - worst)
                self._bar.advance(len(found) if "wide" in options else int((found >= 0).sum()))
                if np.mean(found == TABLE_FULL) > MAX_FULL_SHARE:
                    break
        return reports

    def _among(self, sources: Sources, chosen: np.ndarray) -> Sources:
        if chosen.all():
            return sources
        return sources.take(self._device.upload(np.flatnonzero(chosen)))
