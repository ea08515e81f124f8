"""A rank's part of a partitioned call: kept on its device between calls, or else streamed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeAlias

from gpugraph.algos.call import Call
from gpugraph.distributed.routes import Routes, routes_of
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.layouts.device_graph import MAX_ENTRIES
from gpugraph.layouts.directions import is_as_stored
from gpugraph.layouts.on_host.chunks import ChunkStream, Scratch, WholeChunk
from gpugraph.layouts.on_host.csr import HostArray, HostCsr
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.runtime import comm
from gpugraph.runtime.arrays import Array

Renumbering: TypeAlias = Callable[[Array], Array]  # of the indices of rows that are kept


def own_part(
    call: Call, direction: str = "out", host: HostGraph | None = None, is_incoming: bool = False
) -> Part:
    """This rank's edges in that direction, of the call's graph or of `host`.

    Its `incoming` rows, or else its `outgoing` ones, have been laid out.
    """
    host = host or call.host_graph
    direction = "out" if is_as_stored(host.directed, direction) else direction
    place = call.comm.rank, call.comm.size, call.graph.partition, call.graph.balance
    return host.layout(_laid_out, is_incoming, direction, *place)


def _laid_out(host: HostGraph, is_incoming: bool, *arguments: Hashable) -> Part:
    with comm.current().on_host():
        part = host.layout(Part, *arguments)
        _ = part.incoming if is_incoming else part.outgoing
    return part


def own_routes(call: Call, part: Part, is_both_ways: bool = False) -> Routes:
    """The part's `routes_of`, which its device keeps."""
    build = partial(routes_of, call.device, call.comm, part, is_both_ways)
    return call.kept(part, ("routes", is_both_ways), build, together=True)


def uploaded(call: Call, array: HostArray) -> Array:
    """The whole array on the device, which keeps it unless the call is streamed."""
    return call.kept(array, "uploaded", partial(_moved, call, array))


def _moved(call: Call, array: HostArray) -> Array:
    call.device.count_that_fit(array.size * array.dtype.itemsize, 1, "a rank's part")
    on_device = call.device.upload(array.values, array.dtype)
    if call.graph.least_memory is None and not call.low_memory:  # or it may soon be needed again
        array.release()
    return on_device


def chunks_of(
    call: Call,
    rows: HostCsr,
    columns: Sequence[HostArray] = (),
    scratch: Scratch | None = None,
    besides: int = 0,
    is_reread: bool = True,
    renumbering: Renumbering | None = None,
) -> ChunkStream | WholeChunk:
    """A part's rows and their columns, if `besides` bytes are yet to be allocated."""
    if call.streamed:
        budget_bytes = call.edge_budget(besides)
        return ChunkStream(call.device, rows, budget_bytes, columns, None, scratch, is_reread)
    chunk = Chunk(0, *kept_rows(call, rows, renumbering))
    return WholeChunk(chunk, [uploaded(call, column) for column in columns])


def kept_rows(call: Call, rows: HostCsr, renumbering: Renumbering | None = None) -> Csr:
    """The rows, whole on the device, with their indices renumbered if a way is given."""
    check_numberable(rows.m)
    indptr = uploaded(call, rows.low_offsets)
    if renumbering is None:
        return Csr(indptr, uploaded(call, rows.indices))
    indices = partial(_moved, call, rows.indices)
    return Csr(indptr, call.kept(rows, "renumbered", lambda: renumbering(indices())))


def check_numberable(n_entries: int) -> None:
    """Raise unless a 32-bit `indptr` can count a rank's entries."""
    if n_entries > MAX_ENTRIES:
        raise MemoryError(f"a device can keep only {MAX_ENTRIES:,} of a rank's {n_entries:,} edges")
