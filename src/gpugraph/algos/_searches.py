"""Running betweenness searches by each method, in batches, and choosing a method."""

from __future__ import annotations

import logging
import math
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph._batches import Progress, batches
from gpugraph.device import Array
from gpugraph.kernels.arrays import Sources, Tally
from gpugraph.kernels.path_counts import OVERFLOWED
from gpugraph.layouts.pattern import Pattern

METHODS = ("auto", "work-efficient", "edge-parallel", "hybrid")

# The hybrid method's three constants are McLaughlin and Bader's.
HYBRID_SAMPLE = 512
HYBRID_DEPTH_FACTOR = 4
HYBRID_WIDE_LEVEL = 512

# On a deep graph, the whole GPU beats a block per source only for a few sources on wide levels.
FEW_SOURCES = 16
LEVEL_EDGES_PER_SOURCE = 10_000
BLOCK_EDGES = 10**7  # one block walks these in about the time of 1,000 whole-GPU levels

_log = logging.getLogger("gpugraph")


class Searches:
    """Adds up the dependencies of sources on one graph. The device must be active."""

    def __init__(
        self, graph: Pattern, endpoints: bool, bar: Progress, targets: Array = None
    ) -> None:
        self._graph, self._device, self._bar = graph, graph.device, bar
        if targets is None:
            targets = graph.ones
        self._tally = Tally(graph.device.xp.zeros(graph.n), targets, float(endpoints))

    def run(self, sources: Sources, method: str) -> Array:
        if method == "auto":
            self._run_fastest(sources)
        elif method == "hybrid":
            self._run_hybrid(sources)
        else:
            self._run("bc_blocks", sources, scan_above=0 if method == "edge-parallel" else None)
        return self._tally.scores

    def _run_fastest(self, sources: Sources) -> None:
        graph = self._graph
        if self._device.lanes == 1:
            _log.info("bc: a thread per source, because the device is a CPU")
            self._run("bc_blocks", sources)
            return
        sample, count = graph.depth_sample, len(sources.vertex)
        level_edges = graph.m / (sample.depth or graph.n**0.5)
        evidence = f"the busiest level of a sample held {sample.peak_share:.1%} of the edges"
        is_one_wave = count <= kernels.load(self._device, "bc_blocks").at_once(self._device, graph)
        if sample.has_long_tail and is_one_wave and graph.m <= BLOCK_EDGES:
            _log.info("bc: work-efficient, because a block passes a long tail's levels faster")
            self._run("bc_blocks", sources)
        elif sample.is_shallow:
            _log.info("bc: bit-parallel, because the graph is shallow: %s", evidence)
            self._run("bc_lanes", sources, long_tail=sample.has_long_tail)
        elif count <= min(FEW_SOURCES, level_edges / LEVEL_EDGES_PER_SOURCE):
            _log.info("bc: bit-parallel, because so few blocks would leave the GPU idle")
            self._run("bc_lanes", sources)
        else:
            _log.info("bc: work-efficient, because the graph is deep: %s", evidence)
            self._run("bc_blocks", sources)

    def _run_hybrid(self, sources: Sources) -> None:
        depths = self._run("bc_blocks", sources.take(slice(HYBRID_SAMPLE)))
        median = np.median(np.where(depths == OVERFLOWED, self._graph.n, depths))
        is_shallow = median < HYBRID_DEPTH_FACTOR * math.log2(self._graph.n)
        scan_above = HYBRID_WIDE_LEVEL if is_shallow else None
        self._run("bc_blocks", sources.take(slice(HYBRID_SAMPLE, None)), scan_above=scan_above)

    def _run(self, job: str, sources: Sources, **options: Any) -> np.ndarray:
        """Each search's depth. Those that overflow are done again with wide numbers."""
        device, graph = self._device, self._graph
        module = kernels.load(device, job)
        depths = np.empty(len(sources.vertex), np.int32)
        seconds_each = (graph.n + graph.m) / device.edges_per_second
        for batch in batches(len(depths), seconds_each, module.at_once(device, graph)):
            part = sources.take(batch)
            depths[batch] = module.search(device, graph, part, self._tally, **options)
            if len(failed := np.flatnonzero(depths[batch] == OVERFLOWED)):
                part = part.take(device.upload(failed))
                kernels.load(device, "bc_wide").search(device, graph, part, self._tally)
            self._bar.advance(batch.stop - batch.start)
        return depths
