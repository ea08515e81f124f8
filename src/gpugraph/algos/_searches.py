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
from gpugraph.layouts.folding import is_shallow
from gpugraph.layouts.pattern import Pattern

METHODS = ("auto", "work-efficient", "edge-parallel", "hybrid")

# The hybrid method's three constants are McLaughlin and Bader's.
HYBRID_SAMPLE = 512
HYBRID_DEPTH_FACTOR = 4
HYBRID_WIDE_LEVEL = 512

FEW_SOURCES = 32
BLOCK_LEVEL_EDGES = 15_000  # levels with more take one block longer than the whole GPU's barriers

_log = logging.getLogger("gpugraph")


class Searches:
    """Adds up the dependencies of sources on one graph. The device must be active."""

    def __init__(self, graph: Pattern, targets: Array, endpoints: bool, bar: Progress) -> None:
        self._graph, self._device, self._bar = graph, graph.device, bar
        xp = graph.device.xp
        targets = xp.ones(graph.n, np.uint32) if targets is None else targets
        self._tally = Tally(xp.zeros(graph.n), targets, float(endpoints))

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
        depth, share_met = graph.depth_sample
        if is_shallow(graph):
            shape = f"{depth} levels deep" if depth is not None else "shallow but for a long tail"
            _log.info("bc: bit-parallel, because the graph is %s", shape)
            self._run("bc_lanes", sources, long_tail=depth is None)
        elif len(sources.vertex) <= FEW_SOURCES and graph.m / graph.n**0.5 > BLOCK_LEVEL_EDGES:
            _log.info("bc: bit-parallel, because so few blocks would leave the GPU idle")
            self._run("bc_lanes", sources)
        else:
            _log.info(
                "bc: work-efficient, because the graph is deep: sample searches met only "
                "%.1f%% of its edges in their first levels",
                100 * share_met,
            )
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
