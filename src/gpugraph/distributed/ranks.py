"""Running a call on every rank of a graph, be they one, threads or processes."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gpugraph.graph import Graph
from gpugraph.layouts.chunks import HostRows
from gpugraph.layouts.host_graph import Host
from gpugraph.layouts.partitions import Part, owner_bounds
from gpugraph.runtime.comm import Comm, on_threads
from gpugraph.runtime.device import Device

Answer = TypeVar("Answer")

ROOM_SHARE, FRUGAL_ROOM_SHARE = 0.85, 0.3  # of what is spare; the rest may lie in scraps
AMPLE_BYTES_PER_VERTEX, AMPLE_BYTES_PER_ENTRY = 256, 32

_log = logging.getLogger("gpugraph")


@dataclass(frozen=True)
class Rank:
    """One rank in one attempt at a call. Its `graph` is on its own device, which is active."""

    graph: Graph
    comm: Comm
    frugal: bool

    @property
    def device(self) -> Device:
        return self.graph._device

    @property
    def host(self) -> Host:
        return self.graph._host()

    def part(self, host: Host) -> Part:
        graph, comm = self.graph, self.comm
        return host.layout(Part, comm.rank, comm.size, graph._partition, graph._balance)

    def bounds(self, rows: HostRows) -> list[int]:
        return owner_bounds(rows.indptr, self.comm.size, self.graph._balance)

    def own(self, bounds: list[int]) -> range:
        return range(bounds[self.comm.rank], bounds[self.comm.rank + 1])

    def require(self, vertex_bytes: int) -> None:
        """Refuse at once if not even these fit."""
        self.device.count_that_fit(vertex_bytes, 1, "the vertex data, at the least,")

    def room(self, besides: int = 0) -> int:
        """The bytes that edges may take now, if `besides` are yet to be allocated."""
        share = FRUGAL_ROOM_SHARE if self.frugal else ROOM_SHARE
        return max(int((self.device.spare_bytes() - besides) * share), 0)


def on_every_rank(graph: Graph, work: Callable[[Rank], Answer], streams: bool = True) -> Answer:
    """The answer that all ranks reach. If any runs short of memory, all start again, frugally."""

    def as_rank(own: Graph, comm: Comm, frugal: bool) -> Answer:
        ample = AMPLE_BYTES_PER_VERTEX * own.n_vertices + AMPLE_BYTES_PER_ENTRY * own._entries
        with own._device.active():
            if streams or frugal:
                own._drop_layouts()
            with own._device.reserving(ample if streams else 0):
                return work(Rank(own, comm, frugal))

    def on_all(frugal: bool) -> Answer:
        if team := graph._team():
            devices = [member._device for member in team]
            return on_threads(devices, lambda comm: as_rank(team[comm.rank], comm, frugal))
        with graph._comm.together():
            return as_rank(graph, graph._comm, frugal)

    graph._verify()
    graph._comm.agree()
    try:
        return on_all(False)
    except MemoryError:
        _log.info("short of memory, so starting again with less scratch")
    return on_all(True)
