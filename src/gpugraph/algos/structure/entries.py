"""A graph's entries as lists of edges, whether it is resident or not."""

from __future__ import annotations

from collections.abc import Iterator

from gpugraph.algos.call import Call
from gpugraph.layouts.edges import Edges
from gpugraph.runtime.arrays import Array


def in_blocks(call: Call, weights: Array | None) -> Iterator[Edges]:
    """The entries on `call.home`, where `weights` lie too, in blocks of a size to work on."""
    if not call.streamed:
        yield Edges(*call.device_graph.arcs(), weights)
        return
    host = call.host_graph
    for rows, entries in host.blocks() or [(range(0), slice(0))]:
        heads = host.csr.indices[entries]
        yield Edges(host.tails(rows), heads, None if weights is None else weights[entries])
