"""The engines of a streamed program, each of which reduces the messages along a chunk of edges."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from gpugraph.algos.programs.engines import Engine, Warps
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs import thread_engine
from gpugraph.kernels.programs.types import INITIAL_SWEEP, FlatData, LongRows, RankState
from gpugraph.layouts.chunks import HostCsr, Scratch, padded_indptr
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.shards import BUILD_ENTRY_BYTES, BUILD_SHARD_BYTES, ShardedEdges
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import Device

if TYPE_CHECKING:
    from gpugraph.kernels.programs.steps import Steps

# For each piece of a long row: its two bounds, and a total of up to two fields.
_PIECE_BYTES = itemsize(np.uint32, np.uint32) + itemsize(np.float64, np.float64)


@dataclass
class RankProgram:
    """A program on one rank, with all that stays on the device while the edges stream."""

    device: Device
    steps: Steps
    state: RankState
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
    chunk_scratch: Scratch  # the memory that it takes for a chunk's entries and rows
    fixed_bytes: int  # and what it takes however small the chunks are

    def reduce(self, chunk: Chunk, edge_columns: list[Array]) -> None:
        """Reduce the messages along a chunk of incoming rows into the program's totals."""


class ThreadReducer:
    """The threads of a CPU share out the chunk's rows."""

    def __init__(self, program: RankProgram) -> None:
        self._program = program
        self._engine = thread_engine()
        self.chunk_scratch = Scratch()
        self.fixed_bytes = 0

    def reduce(self, chunk: Chunk, edge_columns: list[Array]) -> None:
        program = self._program
        data = program.data(edge_columns, chunk.first_row)
        self._engine.reduce_by_threads(program.device, program.steps, chunk, data, program.state)


class ShardReducer:
    """Each chunk is sorted into shards when it arrives."""

    def __init__(
        self, program: RankProgram, warps: Warps, engine: Engine, n: int, column_bytes: int
    ) -> None:
        """The rank has `n` vertices, and an entry's edge data takes `column_bytes`."""
        self._program = program
        self._warps = warps
        self._engine = engine
        self._n = n
        copied_bytes = column_bytes + program.steps.sent_bytes  # in the shards' order
        self.chunk_scratch = Scratch(per_entry=BUILD_ENTRY_BYTES + copied_bytes)
        # Offsets for all the rows, and at worst a shard for each.
        self.fixed_bytes = n * (itemsize(np.uint32) + BUILD_SHARD_BYTES)

    def reduce(self, chunk: Chunk, edge_columns: list[Array]) -> None:
        program, engine = self._program, self._engine
        device, steps = program.device, program.steps
        # Being called undirected, the graph takes the chunk's rows as its incoming ones.
        graph = DeviceGraph(device, padded_indptr(device, chunk, self._n), chunk.indices, False)
        size = engine.shard_size_for(self._warps, graph, steps)
        layout = ShardedEdges(graph, size, engine.method == "cw")
        data = program.data([column[layout.incoming_entry] for column in edge_columns])
        self._warps.reduce_by_shards(
            device, steps, layout.shards, layout.windows, engine.block_size, data, program.state
        )


class TeamReducer:
    """A team of lanes takes each row. A chunk's long rows stay on the device, once uploaded."""

    def __init__(
        self,
        program: RankProgram,
        warps: Warps,
        block_size: int | None,
        team_size: int,
        rows: HostCsr,
        long_rows: LongRows,
    ) -> None:
        """`rows` are all the rank's incoming ones, and `long_rows` are theirs, on the host."""
        self._program = program
        self._warps = warps
        self._block_size = block_size
        self._team_size = team_size
        self._rows = rows
        self._long_rows = long_rows
        self._uploaded: dict[int, LongRows] = {}  # by the chunk's first row
        self.chunk_scratch = Scratch()
        first_piece_bytes = rows.n * itemsize(np.uint32)
        self.fixed_bytes = first_piece_bytes + len(long_rows.start) * _PIECE_BYTES

    def reduce(self, chunk: Chunk, edge_columns: list[Array]) -> None:
        if chunk.first_row not in self._uploaded:
            self._uploaded[chunk.first_row] = self._upload_long_rows(chunk)
        program = self._program
        self._warps.reduce_by_teams(
            program.device,
            program.steps,
            chunk,
            self._uploaded[chunk.first_row],
            self._team_size,
            self._block_size,
            program.data(edge_columns, chunk.first_row),
            program.state,
        )

    def _upload_long_rows(self, chunk: Chunk) -> LongRows:
        """The chunk's long rows, with pieces and entries counted from the chunk's first."""
        longer_than, first_piece, start, end = self._long_rows
        first_piece = first_piece[chunk.first_row :][: len(chunk.indptr)]
        pieces = slice(first_piece[0], first_piece[-1])
        first_entry = self._rows.indptr[chunk.first_row].astype(np.uint32)  # wraps, as they do
        upload = self._program.device.upload
        return LongRows(
            longer_than,
            upload(first_piece - first_piece[0]),
            upload(start[pieces] - first_entry),
            upload(end[pieces] - first_entry),
        )
