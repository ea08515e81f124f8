"""Components of a graph that streams from the host, or is split among ranks.

Each rank reads its edges once, and unites their ends. In rounds, the lowest row then spreads
through each rank's sets, and from rank to rank through the vertices that they share.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.distributed.messages import as_bitset, empty_bitset
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts.chunks import ChunkStream
from gpugraph.runtime.arrays import itemsize


def roots(call: Call) -> np.ndarray:
    """The lowest vertex of each vertex's component."""
    device, xp = call.device, call.xp
    part = call.part(call.host_graph)
    call.require(part.n * itemsize(np.uint32, np.uint32))  # the parents and the roots
    kernels = component_kernels(device)
    parent = xp.arange(part.n, dtype=np.uint32)
    with call.progress(None, "round") as bar:
        for chunk, _ in ChunkStream(device, part.outgoing, call.edge_budget()).chunks():
            kernels.unite_chunk(device, chunk, parent)
        root = kernels.flatten(device, parent)
        del parent
        bar.advance(1)
        if call.comm.size == 1:
            return call.allgather(root)

        mirrors = Mirrors(device, call.comm, part, is_both_ways=True)
        label = device.upload(part.vertices).copy()  # the lowest row of the graph that each has met
        lowest_in_set = label.copy()  # at the set's root
        updated = empty_bitset(device, part.n)  # never read, since a round looks at every label
        while True:
            xp.minimum.at(lowest_in_set, root, label)
            new_label = lowest_in_set.take(root)
            has_fallen = new_label < label
            label = new_label
            if not any(call.comm.allgather(bool(has_fallen.any()))):
                break
            mirrors.changed[:] = as_bitset(device, has_fallen)
            mirrors.keep_lowest(label, updated)
            bar.advance(1)
    mirrors.log_traffic()
    return call.allgather(label[part.masters])
