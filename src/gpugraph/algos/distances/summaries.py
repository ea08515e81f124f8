"""How many vertices each source reaches, and how far away they are."""

from __future__ import annotations

import math

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.searches import Searches
from gpugraph.algos.sources import own_share
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array


def summaries(
    call: Call,
    graph: DeviceGraph,
    sources: Array,
    cutoff: float = math.inf,
    takes_reciprocals: bool = False,
) -> Summary:
    """The summary of the search from each of these rows. The ranks share the searches."""
    own_rows = call.device.upload(sources[own_share(call, len(sources))], np.uint32)
    reached, total, farthest = (call.xp.zeros(len(own_rows)) for _ in range(3))
    with call.progress(len(own_rows), "source") as bar:
        own = Summary(reached, total, farthest, takes_reciprocals)
        Searches(call, graph, cutoff, bar).run(own_rows, own)
    reached, total, farthest = (call.allgather(array) for array in (reached, total, farthest))
    return Summary(reached, total, farthest, takes_reciprocals)
