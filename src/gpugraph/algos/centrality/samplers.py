"""The two kinds of sample from which betweenness is estimated.

Either gives each vertex a value from 0 to 1. Its expectation is the vertex's score over ordered
pairs, divided by n (n - 1). Samples come in stages, which are independent of each other. What a
stage draws depends only on the seed, and the ranks share its searches.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.metric import Metric
from gpugraph.algos.centrality.search_graph import SearchGraph
from gpugraph.algos.sources import own_share
from gpugraph.kernels.centrality import centrality_kernels
from gpugraph.kernels.centrality.types import BetweennessSums, PairRequest
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import batches

PROBE_PAIRS = 128  # from which the cost of a pair is judged
PROBE_STAGE = 2**32 - 1
PAIR_VISIT_COST = 4  # a pair's visit to an edge takes as long as so many of a whole search's
NO_LIMIT = 2**62


class Totals(NamedTuple):
    """For each vertex, over all ranks: the sum of its values, and that of their squares."""

    sums: Array
    squares: Array


class Sampler(Protocol):
    unit: str
    cost: float  # of a sample, in visits of a whole search

    def draw(self, stage: int, count: int) -> Totals: ...


class TooManyPaths(Exception):
    """A pair has more shortest paths than float64 can count, as a whole search still can."""


class Pairs:
    """Each sample is one shortest path, by hops, of a random pair. Its vertices get the value 1.

    The cost is measured on a few pairs, each of which gives up if it exceeds `max_cost`.
    """

    unit = "pair"

    def __init__(
        self, call: Call, seed: int, max_hops: float, endpoints: bool, max_cost: float
    ) -> None:
        self._call = call
        self._seed = seed
        self._max_hops = int(min(max_hops, call.graph.n_vertices))
        self._endpoints = endpoints
        self.cost = max_cost
        _, visits = self._sample(PROBE_STAGE, PROBE_PAIRS, math.ceil(max_cost / PAIR_VISIT_COST))
        self.cost = PAIR_VISIT_COST * visits / PROBE_PAIRS

    def draw(self, stage: int, count: int) -> Totals:
        hits = self._call.allreduce(self._sample(stage, count, NO_LIMIT)[0])
        return Totals(hits, hits)

    def _sample(self, stage: int, count: int, max_visits: int) -> tuple[Array, int]:
        """How many of this rank's paths pass through each vertex, and the visits of all ranks'."""
        call, graph = self._call, self._call.device_graph
        key = _entropy(self._seed, stage).generate_state(1, np.uint64)[0]
        request = PairRequest(key, self._max_hops, self._endpoints, max_visits)
        hits = call.xp.zeros(graph.n)
        sampler = centrality_kernels(call.device).pair_sampler(
            call.device, graph.outgoing, graph.incoming, request, hits
        )
        own, tuning = range(count)[own_share(call, count)], call.device.tuning
        seconds_each = max(self.cost, 1) / tuning.edges_per_second
        visits, has_overflowed = 0, False
        with call.progress(len(own), self.unit) as bar:
            for batch in batches(tuning, len(own), seconds_each, sampler.concurrency):
                report = sampler.sample(own[batch])
                visits += report.visits
                bar.advance(len(own[batch]))
                if has_overflowed := report.has_overflowed:
                    break
        all_visits, overflows = zip(*call.comm.allgather((visits, has_overflowed)), strict=True)
        if any(overflows):
            raise TooManyPaths
        return hits, sum(all_visits)


class WholeSources:
    """Each sample is a search from a random source. A value is a dependency, divided by n - 1."""

    unit = "source"

    def __init__(
        self, call: Call, seed: int, metric: Metric, method: str, endpoints: bool, cost: float
    ) -> None:
        self._call = call
        self._seed = seed
        self._metric = metric
        self._method = method
        self._endpoints = endpoints
        self.cost = cost

    def draw(self, stage: int, count: int) -> Totals:
        call, n = self._call, self._call.graph.n_vertices
        drawn = np.random.default_rng(_entropy(self._seed, stage)).integers(n, size=count)
        rows, repeats = np.unique(drawn, return_counts=True)
        weights = call.xp.zeros(n)
        weights[call.device.upload(rows)] = call.device.upload(repeats, np.float64)
        # Trees stay, since a folded search does not tell the shares of its sources apart.
        searched = SearchGraph(call, self._metric, rows, self._method, may_fold=False)
        scores, squares = (call.xp.zeros(searched.graph.n) for _ in range(2))
        targets, endpoints = searched.targets(None), float(self._endpoints)
        sums = BetweennessSums(scores, None, squares, targets, endpoints, None)
        searched.search(sums, weights, may_tile=True)
        scores, squares = (
            call.allreduce(searched.to_original_rows(one)) for one in (scores, squares)
        )
        return Totals(scores / (n - 1), squares / float((n - 1) ** 2))


def _entropy(seed: int, stage: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(abs(seed), spawn_key=(int(seed < 0), stage))
