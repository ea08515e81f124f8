"""For searches that move in step: rows cut into short pieces, so that a hub is shared out."""

import numpy as np

from gpugraph.kernels.distances.types import Pieces
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.device_graph import DeviceGraph, number_pieces

PIECE_LENGTH = 64  # shorter pieces balance hubs better, but each adds its result atomically


def cut_into_pieces(graph: DeviceGraph) -> Pieces:
    """Cut each vertex's outgoing and incoming rows evenly, and both into as many pieces."""
    xp = graph.device.xp
    longer_row = xp.maximum(xp.diff(graph.outgoing.indptr), xp.diff(graph.incoming.indptr))
    counts = xp.maximum((longer_row.astype(np.int64) + PIECE_LENGTH - 1) // PIECE_LENGTH, 1)
    first, owner, rank = number_pieces(graph.device, counts)
    pieces_in_row = counts[owner]

    def cut(rows: Csr) -> Csr:
        indptr = xp.full(len(owner) + 1, graph.m, np.uint32)
        indptr[:-1] = rows.indptr[owner] + xp.diff(rows.indptr)[owner] * rank // pieces_in_row
        return Csr(indptr, rows.indices)

    hubs = xp.flatnonzero(counts > 1)
    count_cell = xp.arange(graph.n)
    count_cell[hubs] = xp.arange(graph.n, graph.n + len(hubs))
    outgoing = cut(graph.outgoing)
    first, owner, count_cell, hubs = (
        array.astype(np.uint32) for array in (first, owner, count_cell[owner], hubs)
    )
    incoming = cut(graph.incoming) if graph.directed else outgoing
    return Pieces(first, owner, count_cell, hubs, incoming, outgoing)
