"""Choosing a method for searches from many sources, and running them in batches.

A search that outgrows its hash table, or whose path counts overflow, adds nothing and is run again.
The three named methods are from McLaughlin and Bader, SC 2014.
"""

from __future__ import annotations

import logging
import math
from contextlib import AbstractContextManager

import numpy as np

from gpugraph.algos.centrality.view import SearchView
from gpugraph.kernels.centrality import MaskKernels, centrality_kernels, mask_kernels
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    SWALLOWED,
    TABLE_FULL,
    BetweennessSums,
    PathLimits,
    Searcher,
    Sources,
)
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress, batches

METHODS = ("auto", "work-efficient", "edge-parallel", "hybrid")

# The hybrid method's three constants are McLaughlin and Bader's.
HYBRID_SAMPLE = 512  # work-efficient searches, from which the depth is judged
HYBRID_DEPTH_FACTOR = 4  # a graph is shallow if their median depth is under this times log2(n)
HYBRID_WIDE_LEVEL = 512  # in a shallow graph, a level with more vertices goes edge-parallel

# On a deep graph, the whole GPU beats a block per source only for a few sources on wide levels.
FEW_SOURCES = 16
LEVEL_EDGES_PER_SOURCE = 10_000
BLOCK_EDGES = 10**7  # one block walks these in about the time of 1,000 whole-GPU levels
MAX_RECORDS = 64  # in a tiled row, which one thread walks while its block waits

WEIGHTED_COST = 6  # a search with lengths takes as long as this many without
LOCAL_EDGE_SHARE = 0.05  # if searches meet more within their cutoff, bit-parallel ones are faster
MAX_FULL_SHARE = 0.25  # if more of a batch fill their tables, the rest go straight to larger ones

_log = logging.getLogger("gpugraph")


class SwallowedEdgeError(ValueError):
    """Its arguments are a source, and the entry of an edge too short to lengthen a path from it."""


class Searches:
    """Runs searches on one graph, and adds what they find to `sums`. The device must be active."""

    def __init__(
        self,
        graph: SearchView,
        limits: PathLimits,
        sums: BetweennessSums,
        bar: Progress,
        may_tile: bool,
    ) -> None:
        self._graph = graph
        self._may_tile = may_tile  # whether every vertex stands for a whole number of targets
        self._device = graph.device
        self._limits = limits
        self._sums = sums
        self._bar = bar
        self._kernels = centrality_kernels(graph.device)
        self._mask_kernels = mask_kernels(graph.device)

    def run(self, sources: Sources, method: str) -> None:
        """Search once from each source, by one of METHODS."""
        if self._should_try_tables(len(sources.vertices), method):
            sources = self._run_in_tables(sources)
        if not len(sources.vertices):
            return
        if method == "auto":
            self._run_fastest(sources)
        elif method == "hybrid":
            self._run_hybrid(sources)
        else:
            self._run_per_source(sources, scan_above=0 if method == "edge-parallel" else None)

    def _should_try_tables(self, source_count: int, method: str) -> bool:
        """Whether a cutoff is likely to keep each search small enough for a hash table."""
        cutoff = self._limits.cutoff
        if cutoff == math.inf or method in ("edge-parallel", "hybrid"):  # scans read every vertex
            return False
        may_be_bit_parallel = (
            method == "auto" and self._mask_kernels is not None and self._graph.lengths is None
        )
        if not may_be_bit_parallel or source_count < self._device.tuning.searches_per_layout:
            return True
        sample = self._graph.depth_sample
        return not sample.is_shallow or sum(sample.level_shares[: int(cutoff)]) < LOCAL_EDGE_SHARE

    def _run_in_tables(self, sources: Sources) -> Sources:
        """Search in ever larger hash tables. Returns the sources that reach too far for any."""
        for slots in self._kernels.table_sizes(self._device, self._graph.n):
            is_full = self._run_per_source(sources, table_slots=slots) == TABLE_FULL
            if done := int((~is_full).sum()):
                _log.info(
                    "searches: %d searches in tables of %d, because of the cutoff", done, slots
                )
            sources = self._select(sources, is_full)
        return sources

    def _run_fastest(self, sources: Sources) -> None:
        """Choose a method from the graph's shape and the number of sources, and log why."""
        graph, sums, masks = self._graph, self._sums, self._mask_kernels
        if masks is None:
            _log.info("searches: a thread per source, because the device is a CPU")
            self._run_per_source(sources)
            return
        if graph.lengths is not None:
            _log.info("searches: work-efficient, because weighted searches do not move in step")
            self._run_per_source(sources)
            return
        if sums.demand is not None:
            _log.info("searches: work-efficient, because each source has targets of its own")
            self._run_per_source(sources)
            return
        sample = graph.depth_sample
        count = len(sources.vertices)
        level_edges = graph.m / (sample.depth or graph.n**0.5)
        evidence = f"the busiest level of a sample held {sample.peak_share:.1%} of the edges"
        is_one_wave = count <= self._kernels.concurrent_searches(self._device, graph)
        if sample.has_long_tail and is_one_wave and graph.m <= BLOCK_EDGES:
            _log.info(
                "searches: work-efficient, because a block passes a long tail's levels faster"
            )
            self._run_per_source(sources)
        elif sample.is_shallow:
            _log.info("searches: bit-parallel, because the graph is shallow: %s", evidence)
            self._run_bit_parallel(masks, sources, sample.has_long_tail)
        elif count <= min(FEW_SOURCES, level_edges / LEVEL_EDGES_PER_SOURCE):
            _log.info("searches: bit-parallel, because so few blocks would leave the GPU idle")
            self._run_bit_parallel(masks, sources, has_long_tail=False)
        elif self._may_tile and _suits_tiles(graph, sums):
            _log.info("searches: in tiles, because the graph is deep and renumbered: %s", evidence)
            self._run(masks.tiled_searches(self._device, graph, self._limits, sums, count), sources)
        else:
            _log.info("searches: work-efficient, because the graph is deep: %s", evidence)
            self._run_per_source(sources)

    def _run_hybrid(self, sources: Sources) -> None:
        n = self._graph.n
        depths = self._run_per_source(sources.take(slice(HYBRID_SAMPLE)))
        median_depth = np.median(np.where(depths == OVERFLOWED, n, depths))
        is_shallow = median_depth < HYBRID_DEPTH_FACTOR * math.log2(n)
        rest = sources.take(slice(HYBRID_SAMPLE, None))
        self._run_per_source(rest, scan_above=HYBRID_WIDE_LEVEL if is_shallow else None)

    def _run_per_source(
        self, sources: Sources, scan_above: int | None = None, table_slots: int | None = None
    ) -> np.ndarray:
        count = len(sources.vertices)
        searches = self._kernels.per_source_searches(
            self._device, self._graph, self._limits, self._sums, count, scan_above, table_slots
        )
        return self._run(searches, sources, in_tables=table_slots is not None)

    def _run_bit_parallel(
        self, masks: MaskKernels[Device], sources: Sources, has_long_tail: bool
    ) -> None:
        count = len(sources.vertices)
        searches = masks.bit_parallel_searches(
            self._device, self._graph, self._limits, self._sums, count, has_long_tail
        )
        self._run(searches, sources)

    def _run(
        self, searches: AbstractContextManager[Searcher], sources: Sources, in_tables: bool = False
    ) -> np.ndarray:
        """Run the searches and return their reports. Any that overflow are redone as wide ones."""
        reports = self._run_batches(searches, sources, in_tables=in_tables)
        if (overflowed := reports == OVERFLOWED).any():
            again = self._select(sources, overflowed)
            wide_searches = self._kernels.per_source_searches(
                self._device, self._graph, self._limits, self._sums, len(again.vertices), wide=True
            )
            self._run_batches(wide_searches, again, wide=True)
        return reports

    def _run_batches(
        self,
        searches: AbstractContextManager[Searcher],
        sources: Sources,
        in_tables: bool = False,
        wide: bool = False,
    ) -> np.ndarray:
        """Each search's report. Once too many tables fill, the rest get TABLE_FULL untried."""
        graph, tuning = self._graph, self._device.tuning
        reports = np.full(len(sources.vertices), TABLE_FULL)
        if not len(reports):
            return reports
        visits = (graph.n + graph.m) * (1 if graph.lengths is None else WEIGHTED_COST)
        # The first batch in a table is as small as can be, since it may all be wasted.
        search_seconds = math.inf if in_tables else visits / tuning.edges_per_second
        with searches as searcher:
            for batch in batches(tuning, len(reports), search_seconds, searcher.concurrency):
                batch_reports = reports[batch] = searcher.search(sources.take(batch))
                if (lowest := int(batch_reports.min())) <= SWALLOWED:
                    source = sources.vertices[batch.start + int(batch_reports.argmin())]
                    raise SwallowedEdgeError(int(source), SWALLOWED - lowest)
                # A wide search is complete even if it reports OVERFLOWED.
                self._bar.advance(len(batch_reports) if wide else int((batch_reports >= 0).sum()))
                if np.mean(batch_reports == TABLE_FULL) > MAX_FULL_SHARE:
                    break
        return reports

    def _select(self, sources: Sources, is_chosen: np.ndarray) -> Sources:
        if is_chosen.all():
            return sources
        return sources.take(self._device.upload(np.flatnonzero(is_chosen)))


def _suits_tiles(graph: SearchView, sums: BetweennessSums) -> bool:
    """Whether tiled searches apply: they score only vertices, and need rows of few tiles."""
    if sums.edge_scores is not None or not graph.is_renumbered:
        return False
    return graph.tiled_rows.longest_chain <= MAX_RECORDS
