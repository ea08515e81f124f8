"""The engines of a partitioned program, each of which reduces the messages along a rank's edges."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.parts import Renumbering
from gpugraph.algos.programs.engines import (
    HOT_SHARE,
    LONG_ROW_TURNS,
    SHARD_METHODS,
    Engine,
    Warps,
    fitting_team_size,
)
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs import thread_engine, warp_engines
from gpugraph.kernels.programs.types import (
    INITIAL_SWEEP,
    FieldArrays,
    FlatData,
    HotVertices,
    LongRows,
    RankState,
)
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.in_edges import cut_long_rows
from gpugraph.layouts.on_host.chunks import Scratch, padded_indptr
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.layouts.shards import BUILD_ENTRY_BYTES, BUILD_SHARD_BYTES, ShardedEdges
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import Device

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

MAX_HOT_VERTICES = 1 << 16  # more than any card's shared memory holds
# For each piece of a long row: its two bounds, and a total of up to two fields.
_PIECE_BYTES = itemsize(np.uint32, np.uint32) + itemsize(np.float64, np.float64)


@dataclass
class RankProgram:
    """A program on one rank, with all that it has on the device but for the edges."""

    steps: Steps
    state: RankState
    hot_and_sent: FieldArrays  # as in `HotVertices`
    vertex_columns: list[Array]  # of the masters: their values, and then their vertex data
    parameters: list[np.generic]
    targets: list[Array]  # the columns that messages read of their targets, with the mirrors'
    sweep: int = INITIAL_SWEEP

    def data(self, edge_columns: list[Array], first_row: int = 0) -> FlatData:
        """The program's data for one chunk, given its edge columns and where its rows start."""
        targets = (column[first_row:] for column in self.targets)
        data = *self.vertex_columns, *edge_columns, *self.parameters, *targets
        return self.steps.with_sweep(data, self.sweep)


class Reducer(Protocol):
    chunk_scratch: Scratch = Scratch()  # the memory that it takes for a chunk's entries and rows
    fixed_bytes: int = 0  # and what it takes however small the chunks are
    n_hot: int = 0  # how many places to leave before `RankState.sent`; see `HotVertices`
    renumbering: Renumbering | None = None

    def reduce(self, program: RankProgram, chunk: Chunk, edge_columns: list[Array]) -> None:
        """Reduce the messages along a chunk of incoming rows into the program's totals."""


def choose_reducer(
    call: Call, part: Part, steps: Steps, engine: Engine, column_bytes: int
) -> Reducer:
    """The engine's reducer, if an entry's edge data takes `column_bytes`."""
    if (warps := warp_engines(call.device)) is None:
        return _ThreadReducer(call.device)
    if engine.method in SHARD_METHODS:
        return _ShardReducer(call, part, warps, engine, column_bytes + steps.sent_bytes)
    return _TeamReducer(call, part, warps, engine, steps)


class _ThreadReducer(Reducer):
    """The threads of a CPU share out the chunk's rows."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def reduce(self, program: RankProgram, chunk: Chunk, edge_columns: list[Array]) -> None:
        data = program.data(edge_columns, chunk.first_row)
        thread_engine().reduce_by_threads(self._device, program.steps, chunk, data, program.state)


class _ShardReducer(Reducer):
    """A part that is kept is sorted into shards once, and a streamed chunk whenever it arrives."""

    def __init__(
        self, call: Call, part: Part, warps: Warps, engine: Engine, copied_bytes: int
    ) -> None:
        """An entry has `copied_bytes` in the shards' order."""
        self._call = call
        self._part = part
        self._warps = warps
        self._engine = engine
        self._columns: list[Array] | None = None  # in that order, if they stay on the device
        self.chunk_scratch = Scratch(per_entry=BUILD_ENTRY_BYTES + copied_bytes)
        # Offsets for all the rows, and at worst a shard for each.
        self.fixed_bytes = part.n * (itemsize(np.uint32) + BUILD_SHARD_BYTES)

    def reduce(self, program: RankProgram, chunk: Chunk, edge_columns: list[Array]) -> None:
        call, engine, steps = self._call, self._engine, program.steps
        device = call.device
        # Being called undirected, the graph takes the chunk's rows as its incoming ones.
        graph = DeviceGraph(
            device, padded_indptr(device, chunk, self._part.n), chunk.indices, False
        )
        options = engine.shard_size_for(self._warps, graph, steps), engine.method == "cw"
        layout = call.kept(self._part, ("shards", options), lambda: ShardedEdges(graph, *options))
        columns = self._columns or [column[layout.incoming_entry] for column in edge_columns]
        self._columns = None if call.streamed else columns
        data = program.data(columns)
        self._warps.reduce_by_shards(
            device, steps, layout.shards, layout.windows, engine.block_size, data, program.state
        )


class _TeamReducer(Reducer):
    """A team of lanes takes each row. In a part that is kept, hubs send from shared memory."""

    def __init__(self, call: Call, part: Part, warps: Warps, engine: Engine, steps: Steps) -> None:
        host = call.host_graph
        self._call = call
        self._part = part
        self._warps = warps
        self._block_size = engine.block_size
        self._team_size = engine.team_size_for(host.layout(_fitting_team_size_of, part))
        self._long_rows = host.layout(_long_rows, part, LONG_ROW_TURNS * self._team_size)
        self._uploaded: dict[int, LongRows] = {}  # by the chunk's first row
        self.fixed_bytes = part.n * itemsize(np.uint32) + len(self._long_rows.start) * _PIECE_BYTES

        self._hot: Array | None = None
        is_large = part.incoming.m >= locality.RENUMBER_ENTRIES // call.comm.size
        if call.may_renumber and not call.streamed and is_large and engine.method == "auto":
            hubs, shares = host.layout(_hubs, part)
            n_shared = warps.max_hot_vertices(call.device, steps)
            if 0 < n_shared <= len(hubs) and shares[n_shared - 1] >= HOT_SHARE:
                self._hot = call.kept(part, "hubs", lambda: call.device.upload(hubs))
                self._n_shared = n_shared
                self.n_hot = len(hubs)
                self.renumbering = partial(_hubs_first, call.device, part.n, self._hot)

    def reduce(self, program: RankProgram, chunk: Chunk, edge_columns: list[Array]) -> None:
        call, part = self._call, self._part
        if chunk.first_row not in self._uploaded:
            name = "long rows", self._team_size
            long_rows = call.kept(part, name, lambda: self._upload_long_rows(chunk))
            self._uploaded[chunk.first_row] = long_rows
        hot = None
        if self._hot is not None:
            hot = HotVertices(self._hot, self._n_shared, program.hot_and_sent)
        self._warps.reduce_by_teams(
            call.device,
            program.steps,
            chunk,
            self._uploaded[chunk.first_row],
            self._team_size,
            hot,
            self._block_size,
            program.data(edge_columns, chunk.first_row),
            program.state,
        )

    def _upload_long_rows(self, chunk: Chunk) -> LongRows:
        """The chunk's long rows, with pieces and entries counted from the chunk's first."""
        longer_than, first_piece, start, end = self._long_rows
        first_piece = first_piece[chunk.first_row :][: len(chunk.indptr)]
        pieces = slice(first_piece[0], first_piece[-1])
        # It wraps at 32 bits, as the pieces' bounds do.
        first_entry = self._part.incoming.indptr[chunk.first_row].astype(np.uint32)
        upload = self._call.device.upload
        return LongRows(
            longer_than,
            upload(first_piece - first_piece[0]),
            upload(start[pieces] - first_entry),
            upload(end[pieces] - first_entry),
        )


def _fitting_team_size_of(host: HostGraph, part: Part) -> int:
    return fitting_team_size(Device(), part.incoming.indptr)


def _long_rows(host: HostGraph, part: Part, longer_than: int) -> LongRows:
    cpu = Device()
    with cpu.locked():
        return cut_long_rows(cpu, part.incoming.indptr, longer_than)


def _hubs(host: HostGraph, part: Part) -> tuple[np.ndarray, np.ndarray]:
    """The vertices with the most edges out, in order; and the share of all edges up to each."""
    out_degrees = part.degrees[0]
    n_hubs = min(MAX_HOT_VERTICES, part.n)
    hubs = stable_order(Device(), -out_degrees.view(np.int32))[:n_hubs].astype(np.uint32)
    return hubs, np.cumsum(out_degrees[hubs]) / max(part.incoming.m, 1)


def _hubs_first(device: Device, n: int, hubs: Array, sources: Array) -> Array:
    place = device.xp.arange(len(hubs), len(hubs) + n, dtype=np.uint32)
    place[hubs] = device.xp.arange(len(hubs), dtype=np.uint32)
    return place.take(sources)
