"""Bounds on every vertex's eccentricity, from the searches of a few *pivots*.

A pivot of eccentricity e puts a vertex at distance d between max(d, e - d) and e + d (Takes and
Kosters, 2013). Pivots alternate between the open vertex with the highest upper bound, and a central
one that is likely to close it (Dragan, Habib and Viennot, arXiv 1803.04660). For the diameter, no
two vertices within half of it from one centre can be farther apart (F-Diam, ICPP 2025).

Once pivots close too few vertices to be worth their cost, the rest are searched from in bulk.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.search_graph import in_direction
from gpugraph.algos.distances.searches import distances_from
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.thin import round_budget

ROUNDING = 1 + 1e-12  # bounds that are sums in different orders meet if they are this close
PATIENCE = 8  # the pivots over which their gain is judged
MIN_PIVOT_SHARE = 0.05  # they get this share of what the bulk would cost, even if they gain nothing
FEW_OPEN = 4  # so few are searched from directly, since a centre and its antipode take two
IN_STEP_GAIN = 8  # searches in bulk cost so many times less if they can move in step, by hops
ECCENTRICITY_PIVOTS = 4  # closing every vertex takes about so many times as many as the diameter

_log = logging.getLogger("gpugraph")


class Bounds:
    """`lower` and `upper` hold for each vertex. With `diameter_only`, just the largest matters."""

    def __init__(self, call: Call, graph: DeviceGraph, diameter_only: bool) -> None:
        self._call, self._xp, self._graph = call, call.xp, graph
        self._diameter_only = diameter_only
        self.lower = call.xp.zeros(graph.n)
        self.upper = call.xp.full(graph.n, np.inf)
        self.diameter = 0.0  # the largest eccentricity so far
        self._is_pivot = call.xp.zeros(graph.n, bool)
        self._is_open: Array = None
        self._n_open = graph.n
        self._most_reached = 0  # by any pivot
        self._from_centre: Array | None = None
        # The largest strong component met so far, and how far a path can go that avoids it.
        self._core_size = 0
        self._in_core: Array = None
        self._beside_core: Array = None

    def narrow(self) -> Array:
        """Search from pivots while that pays. Returns the vertices that are still open."""
        call, graph = self._call, self._graph
        tuning = call.device.tuning
        visits = graph.n * (graph.n + graph.m)
        is_tiny = visits <= tuning.trivial_work
        gain, start = tuning.searches_per_pivot, tuning.pivots_per_bulk
        may_move_in_step = start and graph.m and not isinstance(graph, WeightedGraph)
        if may_move_in_step and not is_tiny and depth_sample(graph).is_shallow:
            gain *= IN_STEP_GAIN
            more_pivots = 1 if self._diameter_only else ECCENTRICITY_PIVOTS
            is_tiny = visits <= tuning.trivial_work * IN_STEP_GAIN * more_pivots
        # The ranks share the open vertices, so they must agree on them whatever their devices.
        is_tiny, gain, start = call.comm.allgather((is_tiny, gain, start))[0]
        if is_tiny or not graph.m:
            return self._xp.arange(graph.n)

        counts = [graph.n]
        with call.progress(graph.n, "vertex") as bar, np.errstate(over="ignore"):
            for count in self._pivots():
                counts.append(count)
                bar.advance(counts[-2] - count)
                searches = count * self._most_reached / graph.n  # as if each met all the graph
                bulk_cost = start + searches / (gain * call.comm.size)  # in pivots
                closed = counts[-PATIENCE - 1] - count if len(counts) > PATIENCE else np.inf
                is_slow = count * PATIENCE > bulk_cost * closed
                if not count or (is_slow and len(counts) > MIN_PIVOT_SHARE * bulk_cost):
                    break
        _log.info("bounds: %d pivots left %d vertices to search from", len(counts) - 1, count)
        return self._xp.flatnonzero(self._is_open)

    def _pivots(self) -> Iterator[int]:
        """Search from one pivot after another, and yield how many vertices are open after each."""
        xp = self._xp
        self._search(int(self._graph.degrees().argmax()))
        yield self._n_open
        while True:
            outlier = _highest(xp.where(self._is_open, self.upper, -1.0))
            from_outlier, reach = self._search(outlier)
            yield self._n_open
            if self._n_open <= FEW_OPEN:
                continue

            goal = self.diameter if self._diameter_only else reach
            could_close = (from_outlier + self.lower <= goal * ROUNDING) & ~self._is_pivot
            if not could_close.any():
                continue
            centre = _highest(xp.where(could_close, -self.lower, -np.inf))
            expected = float(self.lower[centre])
            from_centre, reach = self._search(centre)
            yield self._n_open

            # A centre that proves a poor one has shown which vertex the lower bounds were missing.
            antipode = _highest(xp.where(from_centre < np.inf, from_centre, -1.0))
            if reach > expected * ROUNDING and not self._is_pivot[antipode]:
                self._search(antipode)
                yield self._n_open

    def _search(self, pivot: int) -> tuple[Array, float]:
        """Tighten the bounds. Returns the distances from the pivot, and its eccentricity."""
        xp, graph = self._xp, self._graph
        budget = round_budget(graph.n + graph.m)
        outward = distances_from(graph, pivot, budget=budget)
        is_reached = outward < np.inf
        reach = float(xp.where(is_reached, outward, 0.0).max())
        self.diameter = max(self.diameter, reach)
        n_reached = int(xp.count_nonzero(is_reached))
        self._most_reached = max(self._most_reached, n_reached)
        inward, reaches_pivot, is_mutual, n_mutual = outward, is_reached, is_reached, n_reached
        if graph.directed:
            inward = distances_from(in_direction(graph, "in"), pivot, budget=budget)
            reaches_pivot = inward < np.inf
            is_mutual = is_reached & reaches_pivot
            n_mutual = int(xp.count_nonzero(is_mutual))
        if n_mutual > 2 * self._core_size:
            self._core_size, self._in_core = n_mutual, is_mutual
            self._beside_core = _spans(graph, ~is_mutual)
            self.upper = xp.minimum(self.upper, xp.where(reaches_pivot, np.inf, self._beside_core))

        through_pivot = inward + reach
        if not graph.directed:
            lower = xp.maximum(inward, reach - inward)
        elif self._in_core[pivot]:  # a path either avoids the core, or ends where the pivot reaches
            lower, through_pivot = inward, xp.maximum(through_pivot, self._beside_core)
        else:
            lower, through_pivot = inward, xp.where(is_mutual, through_pivot, np.inf)
        self.lower = xp.maximum(self.lower, xp.where(reaches_pivot, lower, 0.0))
        self.upper = xp.minimum(self.upper, through_pivot)
        self.lower[pivot] = self.upper[pivot] = reach
        self._is_pivot[pivot] = True
        self._update_open(outward)
        return outward, reach

    def _update_open(self, from_pivot: Array) -> None:
        """Find the open vertices. For a diameter, the centre is the pivot that leaves fewest."""
        to_exceed = self.diameter if self._diameter_only else self.lower
        self._is_open = self.upper > to_exceed * ROUNDING
        if self._graph.directed or not self._diameter_only:
            self._n_open = int(self._xp.count_nonzero(self._is_open))
            return
        centres = [from_pivot] if self._from_centre is None else [self._from_centre, from_pivot]
        left_open = [self._is_open & (one > self.diameter / 2) for one in centres]
        counts = [int(self._xp.count_nonzero(one)) for one in left_open]
        best = counts.index(min(counts))
        self._from_centre = centres[best]
        self._is_open, self._n_open = left_open[best], counts[best]


def _highest(values: Array) -> int:
    return int(np.flatnonzero(values == values.max())[0])


def _spans(graph: DeviceGraph, is_included: Array) -> Array:
    """For each of these vertices, the most that a path from it can measure among them; else 0."""
    device, xp = graph.device, graph.device.xp
    spans = xp.zeros(graph.n)
    vertices = xp.flatnonzero(is_included)
    if not len(vertices):
        return spans
    kernels = component_kernels(device)
    if graph.directed:
        among = DeviceGraph.restricted_to(graph, vertices)
        roots = kernels.roots(device, among.outgoing, directed=True)
    else:  # they are whole components already
        roots = kernels.roots(device, graph.outgoing, directed=False)[vertices]
    sizes = xp.zeros(graph.n)
    xp.add.at(sizes, roots, xp.ones(len(roots)))
    longest = graph.weights.largest if isinstance(graph, WeightedGraph) else 1.0
    spans[vertices] = (sizes[roots] - 1) * min(longest, np.finfo(np.float64).max)
    return spans
