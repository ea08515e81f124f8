"""The context that every driver is given."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from gpugraph.distributed import collectives
from gpugraph.graph.placed import PlacedGraph
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.weights import Weights
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress

# The share of spare memory that streamed edges may take. The rest may be fragmented.
EDGE_SHARE = 0.85
LOW_MEMORY_EDGE_SHARE = 0.3

Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Call:
    """One rank's view of one attempt at a call. Its device is active while the driver runs."""

    graph: PlacedGraph
    comm: Comm
    show_progress: bool | None
    partitioned: bool  # this rank reads only its own edges, and has no `device_graph`
    streamed: bool  # the edges stay on the host; it implies `partitioned`
    low_memory: bool  # an earlier attempt ran short, so optional layouts and scratch are left out

    @property
    def device(self) -> Device:
        return self.graph.device

    @property
    def xp(self) -> Any:
        """The device's array module: NumPy or CuPy."""
        return self.graph.device.xp

    @property
    def device_graph(self) -> DeviceGraph:
        """The whole graph on the device, for a call that is not partitioned."""
        return self.graph.on_device()

    @property
    def host_graph(self) -> HostGraph:
        return self.graph.on_host()

    @property
    def home(self) -> Device:
        """Where arrays of all the vertices lie: on the device, or on the host if streamed."""
        return Device() if self.streamed else self.device

    @property
    def may_renumber(self) -> bool:
        """Whether to consider a layout that only later calls on the same graph would repay."""
        return self.graph.is_kept and not self.low_memory

    def weights(self) -> Weights:
        """The graph's weights: on the device, or on the host if partitioned."""
        weights = self.graph.weights(on_host=self.partitioned)
        if self.partitioned and self.comm.size > 1:
            own = self.host_graph.layout(_share_of_weights, self.comm.rank, self.comm.size)
            self.agree_on_extremes(weights, own)
        return weights

    def agree_on_extremes(self, weights: Weights, own: Weights) -> None:
        """Give `weights` the smallest and the largest of all ranks' `own` weights."""
        extremes = self.comm.allgather([own.smallest, own.largest] if len(own.values) else [])
        weights.set_extremes([one for of_rank in extremes for one in of_rank])

    def progress(self, total: int | None, unit: str) -> Progress:
        return Progress(total, unit, self.show_progress)

    def allreduce(self, values: Array) -> Array:
        """The sum of every rank's device array. It may overwrite `values`."""
        comm, device = self.comm, self.device
        if comm.size == 1:
            return values
        if self.streamed or self.low_memory:  # the host has room for the messages
            device.upload_to(values, comm.allreduce(device.download(values, may_pin=False)))
            return values
        return collectives.allreduce(device, comm, values)

    def allgather(self, values: Array) -> Array:
        """Every rank's device array, end to end, on `home`. `values` must not change after."""
        if self.streamed:
            return self.comm.allgather_array(self.device.download(values))
        return collectives.allgather(self.device, self.comm, values)[0]

    # The rest is for partitioned drivers.

    def kept(
        self, source: object, name: Hashable, build: Callable[[], Layout], together: bool = False
    ) -> Layout:
        """`build()`, which stays on the device while `source` lives, unless the call is streamed.

        With `together`, building is a collective step. If any rank lacks the layout, as it may
        after an error, then all build it again.
        """
        if self.streamed:
            return build()
        name = name, self.comm.rank, self.comm.size  # ranks on one device may share a layer's graph
        layouts = self.graph.part_layouts.setdefault(source, {})
        if not all(self.comm.allgather(name in layouts) if together else [name in layouts]):
            layouts[name] = build()
        return layouts[name]

    def own(self, bounds: list[int]) -> range:
        """This rank's range among `bounds`."""
        return range(bounds[self.comm.rank], bounds[self.comm.rank + 1])

    def require(self, vertex_bytes: int) -> None:
        """Refuse the call at once if not even its vertex data fits."""
        self.device.count_that_fit(vertex_bytes, 1, "the vertex data")

    def edge_budget(self, besides: int = 0) -> int:
        """The bytes that edges may take now, if `besides` bytes are yet to be allocated."""
        share = LOW_MEMORY_EDGE_SHARE if self.low_memory else EDGE_SHARE
        return max(int((self.device.spare_bytes() - besides) * share), 0)


def _share_of_weights(host: HostGraph, rank: int, size: int) -> Weights:
    return Weights(host.csr.weights[cores.shares(host.m, size)[rank]])
