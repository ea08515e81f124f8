"""Components of a graph that streams from the host, or is split among ranks.

Each rank reads its edges once, and unites their ends. In rounds, the lowest row then spreads
through each rank's sets, and from rank to rank through the vertices that they share.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.parts import kept_rows, own_part, own_routes
from gpugraph.distributed.mirrors import Mirrors, empty_bitset
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts.on_host.chunks import ChunkStream
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.runtime.arrays import Array, itemsize


def roots(call: Call) -> Array:
    """The lowest vertex of each vertex's component. It stays on the device if there is room."""
    device, xp = call.device, call.xp
    part = own_part(call)
    call.require(part.n * itemsize(np.uint32, np.uint32))  # the parents and the roots
    with call.progress(None, "round") as bar:
        root = _roots_in_part(call, part)
        bar.advance(1)
        if call.comm.size == 1:
            return device.download(root) if call.low_memory else root

        vertices = call.kept(part, "vertices", lambda: device.upload(part.vertices))
        label = vertices.copy()  # the lowest row of the graph that each has met
        lowest_in_set = vertices.copy()  # at the set's root
        changed = empty_bitset(device, part.n)
        unread = empty_bitset(device, part.n)  # since a round looks at every label
        routes = own_routes(call, part, is_both_ways=True)
        mirrors = Mirrors.keeping_lowest(device, call.comm, routes, label, changed, unread)
        while True:
            xp.minimum.at(lowest_in_set, root, label)
            new_label = lowest_in_set.take(root)
            has_fallen = new_label < label
            label[:] = new_label
            del new_label
            if part.n:
                changed.view(np.uint8)[: -(-part.n // 8)] = xp.packbits(
                    has_fallen, bitorder="little"
                )
            if not mirrors.run_round(is_busy=bool(has_fallen.any())):
                break
            bar.advance(1)
    mirrors.log_traffic()
    return call.allgather(label[part.masters])


def _roots_in_part(call: Call, part: Part) -> Array:
    """Those that this rank's edges give, as uint32."""
    device = call.device
    kernels = component_kernels(device)
    if not call.streamed:
        return kernels.roots(device, kept_rows(call, part.outgoing), directed=True).view(np.uint32)
    parent = call.xp.arange(part.n, dtype=np.uint32)
    for chunk, _ in ChunkStream(device, part.outgoing, call.edge_budget()).chunks():
        kernels.unite_chunk(device, chunk, parent)
        del chunk
    return kernels.flatten(device, parent)
