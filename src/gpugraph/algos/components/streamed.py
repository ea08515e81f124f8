"""Components of a graph that streams from the host, or is split among ranks."""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.distributed.messages import as_bitset, empty_bitset
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts.chunks import ChunkStream


def roots(call: Call) -> np.ndarray:
    """The lowest vertex of each one's component. The edges are read once.

    Each rank joins up its own part. The rounds then spread the lowest label through those sets.
    """
    device, xp, part = call.device, call.device.xp, call.part(call.host_graph)
    call.require(8 * part.n)
    steps, parent = component_kernels(device), xp.arange(part.n, dtype=np.uint32)
    with call.progress(None, "round") as bar:
        for chunk, _ in ChunkStream(device, part.outgoing, call.room()).chunks():
            steps.unite_chunk(device, chunk, parent)
        root, parent = steps.flatten(device, parent), None
        bar.advance(1)
        if call.comm.size == 1:
            return call.allgather(root)
        mirrors, label = (
            Mirrors(call.device, call.comm, part, True),
            device.upload(part.vertices).copy(),
        )
        lowest, heard = label.copy(), empty_bitset(device, part.n)
        while True:
            xp.minimum.at(lowest, root, label)
            offered = lowest.take(root)
            fallen, label = offered < label, offered
            if not any(call.comm.allgather(bool(fallen.any()))):
                break
            mirrors.changed[:] = as_bitset(device, fallen)
            mirrors.keep_lowest(label, heard)
            bar.advance(1)
    mirrors.report()
    return call.allgather(label[part.masters])
