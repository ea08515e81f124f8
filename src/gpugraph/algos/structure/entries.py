"""A graph's entries as lists of edges, whether it is resident or not."""

from __future__ import annotations

from collections.abc import Iterator

from gpugraph.algos.call import Call
from gpugraph.layouts.edges import Edges
from gpugraph.layouts.on_host.csr import Block
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def home_of(call: Call) -> Device:
    """Where all the entries lie. Unlike `Call.home`, that is the host for a split graph too."""
    return Device() if call.partitioned else call.device


def in_blocks(call: Call, weights: Array | None) -> Iterator[Edges]:
    """The entries on `home_of(call)`, where `weights` lie too, in blocks of a size to work on."""
    if not call.partitioned:
        yield Edges(*call.device_graph.arcs(), weights)
        return
    host = call.host_graph
    for rows, entries, _ in host.rows.blocks() or [Block(range(0), slice(0))]:
        heads = host.csr.indices[entries]
        yield Edges(host.rows.tails(rows), heads, None if weights is None else weights[entries])
