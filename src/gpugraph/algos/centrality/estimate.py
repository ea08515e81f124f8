"""Betweenness within a stated error: from sampled pairs or sources, unless exact costs less.

Each choice rests on counts of visits, never on times, so that one seed gives one answer on every
device. `samplers.py` draws the samples, and `bernstein.py` says when there are enough.
"""

from __future__ import annotations

import itertools
import logging
import math
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.bernstein import RiskShares, fewest_samples, variances_of
from gpugraph.algos.centrality.components import Components, HangingTrees
from gpugraph.algos.centrality.metric import Metric, measured
from gpugraph.algos.centrality.samplers import Pairs, Sampler, TooManyPaths, WholeSources
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.graph.arguments import checked_number
from gpugraph.layouts.depth_sample import PROBE_LEVELS, depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array

CONFIDENCE = 0.9
PILOT_SHARE = 8  # the pilot has 1/8 of the fewest samples that could do
MARGIN = 3  # over the pilot's forecast, in units of 1 / sqrt(its size), so that one check will do
GROWTH = 1.2  # from one check to the next: more overshoots, and less splits the risk further
PAIR_RISK = 0.9  # of the risk. The rest is kept for sources, in case the pairs are given up
MIN_PAIR_COST = 1000  # even a pair of neighbours takes as long as so many visits
SOURCE_EXCESS = 2  # whole sources usually need about this many times the fewest samples
PAIR_EXCESS = 4  # and on a deep graph, pairs need this many times as many as sources

_log = logging.getLogger("gpugraph")


class Guarantee(NamedTuple):
    """With probability `confidence`, each normalised score is to be within `error`."""

    error: float
    confidence: float

    @classmethod
    def checked(cls, error: Any, confidence: Any, **others: Any) -> Guarantee | None:
        """None without an `error`. With one, each of the `others` must be None."""
        confidence = _checked_share("confidence", confidence, "such as 0.99")
        if error is None:
            if confidence != CONFIDENCE:
                raise ValueError(f"confidence={confidence} needs error=; exact scores are certain")
            return None
        error = _checked_share("error", error, "such as 0.001, or None for exact scores")
        for name, value in others.items():
            if value is not None:
                raise ValueError(
                    f"error={error} draws its own sample, among all pairs alike; pass either "
                    f"error or {name}"
                )
        return cls(error, confidence)


def estimate(
    call: Call, guarantee: Guarantee, metric: Metric, method: str, endpoints: bool, seed: int
) -> Array | None:
    """Each row's unscaled score over ordered pairs; or None, if exact ones would cost less."""
    n = call.graph.n_vertices
    graph, limits = measured(call, metric)
    if n < 3:
        return None
    # Without endpoints, a normalised score is divided by (n - 1) (n - 2), and not by n (n - 1).
    error = guarantee.error if endpoints else guarantee.error * (n - 2) / n
    risk = 1 - guarantee.confidence
    fewest = fewest_samples(error, risk, n) if error else math.inf
    source_cost, exact_cost = _costs(call.device_graph, graph, limits.cutoff, method)

    means = None
    max_cost = min(exact_cost, SOURCE_EXCESS * fewest * source_cost)
    may_pair = method == "auto" and not isinstance(graph, WeightedGraph)
    if may_pair and fewest * MIN_PAIR_COST < max_cost:
        try:
            pairs = Pairs(call, seed, limits.cutoff, endpoints, source_cost)
            if pairs.cost * PAIR_EXCESS < source_cost:
                pair_risk, risk = PAIR_RISK * risk, (1 - PAIR_RISK) * risk
                means = _sample_until_sure(call, pairs, error, pair_risk, max_cost)
        except TooManyPaths:
            _log.info("bc: not pairs, because one has too many shortest paths to count")
    if means is None:
        sources = WholeSources(call, seed, metric, method, endpoints, source_cost)
        means = _sample_until_sure(call, sources, error, risk, exact_cost)
    if means is None:
        _log.info("bc: exact, because samples for error=%g would cost more", guarantee.error)
        return None
    return means * float(n * (n - 1))


def _sample_until_sure(
    call: Call, sampler: Sampler, error: float, risk: float, max_cost: float
) -> Array | None:
    """Each vertex's mean value; or None, as soon as it is clear that they cost too much.

    The pilot fixes the shares of the risk and the size of each check, and is then thrown away.
    """
    fewest = fewest_samples(error, risk, call.graph.n_vertices)
    if fewest * sampler.cost > max_cost:
        return None
    pilot_size = math.ceil(fewest / PILOT_SHARE) + 1
    variances = variances_of(*sampler.draw(0, pilot_size), pilot_size)
    shares = RiskShares(call.device, risk, variances)
    wanted = (1 + MARGIN / pilot_size**0.5) * shares.samples_needed(error, variances, check=1)
    sums, squares = (call.xp.zeros(len(variances)) for _ in range(2))
    count = 0
    for check in itertools.count(1):
        if wanted * sampler.cost > max_cost:
            _log.info("bc: not %ss, because it would take %d of them", sampler.unit, wanted)
            return None
        drawn = sampler.draw(check, math.ceil(wanted) - count)
        sums += drawn.sums
        squares += drawn.squares
        count = math.ceil(wanted)
        if count >= shares.samples_needed(error, variances_of(sums, squares, count), check):
            break
        wanted = GROWTH * count
    message = "bc: %d samples of a %s each, after a pilot of %d, because they cost least"
    _log.info(message, count, sampler.unit, pilot_size)
    return sums / count


def _costs(
    original: DeviceGraph, graph: DeviceGraph, cutoff: float, method: str
) -> tuple[float, float]:
    """About how many visits the mean source's search makes, and how many exact scores take."""
    components = original.layout(Components)
    max_visits = components.n_vertices + components.n_entries
    source_cost = float(max_visits.sum()) / graph.n
    by_hops = not isinstance(graph, WeightedGraph)
    if by_hops and cutoff < PROBE_LEVELS:
        reach = sum(depth_sample(original).level_shares[: int(cutoff)])
    else:
        reach = depth_sample(original).reach if graph.directed else 1.0
    source_cost = min(source_cost, 1 + 2 * reach * original.m)
    if not by_hops or graph.directed or method != "auto" or cutoff < math.inf:
        return source_cost, graph.n * source_cost
    # Exact searches skip each vertex that is folded away, and both entries of its edge.
    remains = original.layout(HangingTrees).remains
    folded = components.sums((~remains).astype(np.float64))
    return source_cost, float((max_visits - 3 * folded)[remains].sum())


def _checked_share(name: str, value: Any, example: str) -> float:
    allowed = f"above 0 and below 1, {example}"
    share = checked_number(name, value, 1, allowed)
    if share in (0, 1):
        raise ValueError(f"{name}={value} must be {allowed}")
    return share
