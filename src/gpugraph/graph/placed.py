"""A graph where it lies: its devices and ranks, and the layouts that it keeps there.

This is the graph as drivers see it. `Graph` wraps one for users.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gpugraph.graph import digests
from gpugraph.graph.arguments import check_choice
from gpugraph.graph.collective import as_comm
from gpugraph.graph.convert import matrices
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices, choose_all
from gpugraph.layouts.checks import MatrixChunks
from gpugraph.layouts.device_graph import MAX_ENTRIES, DeviceGraph
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import BALANCES, PARTITIONS
from gpugraph.layouts.weights import Weights, weight_type
from gpugraph.runtime.arrays import itemsize, to_host
from gpugraph.runtime.comm import ALONE, Comm
from gpugraph.runtime.device import Device


class _TooLarge(MemoryError, ValueError):
    pass


class Place(NamedTuple):
    """Where a graph is to lie."""

    devices: list[Device]  # of this process
    comm: Comm
    partition: str
    balance: str
    results: str


class Placement(NamedTuple):
    """The arguments of `Graph` that say where it and its results are to lie, as they were given."""

    device: Devices = None
    memory: float | None = None
    comm: Any = None
    partition: str = "oec"
    balance: str = "edges"
    results: str = "host"

    def choose(self) -> Place:
        """Check the arguments, and set up the devices for one graph."""
        check_choice("partition", self.partition, PARTITIONS)
        check_choice("balance", self.balance, BALANCES)
        check_choice("results", self.results, ("host", "device"))
        comm = as_comm(self.comm)
        devices = choose_all(self.device, self.memory, comm.local_rank)
        if len(devices) > 1 and comm.size > 1:
            raise ValueError(f"device={self.device!r} must name one device for each rank of comm=")
        devices[0].holds_part = len(devices) * comm.size > 1
        return Place(devices, comm, self.partition, self.balance, self.results)


class PlacedGraph:
    """Layouts are caches: each is built at first use, and may be dropped when memory is short.

    `unverified` names the folder that the data came from, if its arrays are yet to be checked.
    """

    def __init__(self, data: GraphData, place: Place, unverified: str | None = None) -> None:
        self.data = data
        self.devices, self.comm, self.partition, self.balance, self.results = place
        self.device = self.devices[0]
        self.unverified = unverified
        self.is_kept = True  # by the user; if not, no layout can repay its cost in a later call
        self.too_large: set[Hashable] = set()  # kinds of call that must stream
        # What a rank has of its part on the device, by the host's layout that each was made from.
        self.part_layouts: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()
        self._on_device: DeviceGraph | None = None
        self._device_weights: Weights | None = None
        self._on_host: HostGraph | None = None
        self._on_cpu: PlacedGraph | None = None
        self._per_device: list[PlacedGraph] = []
        self.identity = "graph" if self.comm.size == 1 else self._compare_ranks()
        # Ranks may have different budgets, but must all make the same attempts.
        self.least_memory = min(filter(None, self.comm.allgather(self.device.memory)), default=None)

    @property
    def n_vertices(self) -> int:
        return self.data.n_vertices

    @property
    def n_edges(self) -> int:
        return self.data.n_edges

    @property
    def directed(self) -> bool:
        return self.data.directed

    @property
    def n_ranks(self) -> int:
        return len(self.devices) * self.comm.size

    @property
    def placement(self) -> Placement:
        names = [device.name for device in self.devices]
        options = self.device.memory, self.comm, self.partition, self.balance, self.results
        return Placement(names, *options)

    def verify(self, comm: Comm = ALONE) -> None:
        """Check a saved graph's arrays, if that has not been done. The ranks of `comm` share it."""
        if origin := next(filter(None, comm.allgather(self.unverified)), None):
            data = self.data
            with self.device.active():
                matrices.verify(self.device, comm, data.csr, data.directed, data.loops, origin)
            self.unverified = None

    def may_be_resident(self) -> bool:
        """Whether a device could hold a rank's share of the edges."""
        needed = itemsize(np.int32) * (self.n_vertices + self.data.n_entries) // self.n_ranks
        is_numberable = self.data.n_entries // self.n_ranks <= MAX_ENTRIES
        return is_numberable and needed <= (self.least_memory or needed)

    def on_device(self) -> DeviceGraph:
        """The edges, whole, on the device, which must be active."""
        if self._on_device is None:
            device = self.device
            indptr, indices, _ = self.data.csr
            needed = itemsize(np.int32) * (len(indptr) + len(indices))
            if len(indices) > MAX_ENTRIES:
                raise _TooLarge(
                    f"searches need the whole graph on {device.name}, which is {needed:,} bytes, "
                    f"and take only {MAX_ENTRIES:,} of its {len(indices):,} stored edges; use a "
                    "subgraph"
                )
            device.count_that_fit(needed, 1, "the graph")
            arrays = device.upload(indptr, np.int32), device.upload(indices, np.int32)
            self._on_device = DeviceGraph(device, *arrays, self.directed)
        return self._on_device

    def on_host(self) -> HostGraph:
        if self._on_host is None:
            self._on_host = HostGraph(self.data.csr, self.directed, self.data.loops)
        return self._on_host

    def alike(self, data: GraphData) -> PlacedGraph:
        """Other data, placed as this graph is, with a budget of its own."""
        return PlacedGraph(data, self.placement.choose())

    def beside(self, other: PlacedGraph) -> PlacedGraph:
        """This graph for a call on `other`, whose budget then covers any layouts that it builds."""
        if other.device.memory is None and other.device.name == self.device.name:
            return self
        self.on_host()  # so that the twin shares its layouts there
        twin = copy.copy(self)
        twin.device = other.device
        twin.drop_layouts()
        return twin

    def on_cpu(self) -> PlacedGraph:
        """This graph on the host's cores alone, for a call that is too thin for its GPU."""
        if self._on_cpu is None:
            twin = copy.copy(self)
            twin.device = Device()
            twin.is_kept = False
            twin.drop_layouts()
            self._on_cpu = twin
        return self._on_cpu

    def weights(self, on_host: bool) -> Weights:
        """The weights, whole: on the host, or else on the device, which must be active."""
        if self.data.conflict:
            raise ValueError(
                f"edge {self.data.edge_name(self.data.conflict)} was given different weights; "
                "build the graph with duplicates='min', 'max' or 'sum' (--duplicates) to say which "
                "counts"
            )
        if on_host:
            return self.on_host().weights
        if self._device_weights is None:
            weights = self.data.csr.weights
            dtype = weight_type(weights.dtype)
            self.device.count_that_fit(itemsize(dtype) * len(weights), 1, "the graph's weights")
            self._device_weights = Weights(self.device.upload(weights, dtype))
        return self._device_weights

    def keep_upload(self, chunks: MatrixChunks) -> None:
        """If the checks uploaded the whole matrix, use that copy for the calls too."""
        if chunks.whole and self.may_be_resident():
            whole, weights = chunks.whole
            indices = whole.indices.astype(np.int32, copy=False)
            self._on_device = DeviceGraph(self.device, whole.indptr, indices, self.directed)
            if self.device.memory is None:  # a budget is better spent on what the call needs
                self._device_weights = Weights(weights)

    def drop_layouts(self) -> None:
        """Give back the device memory of everything that can be built again."""
        self._on_device = self._device_weights = self._on_cpu = None
        self.part_layouts = WeakKeyDictionary()

    def per_device(self) -> list[PlacedGraph]:
        """This graph on each of its several devices, all sharing the host's layouts."""
        if not self._per_device:
            self.on_host()
            copies = [copy.copy(self) for _ in self.devices]
            for one, device in zip(copies, self.devices, strict=True):
                one.device = device
                one._per_device = []
                one.drop_layouts()
            self._per_device = copies
        return self._per_device

    def describe_asymmetry(self) -> str:
        """Why this graph is directed."""
        self.verify()
        data = self.data
        with self.device.active():
            self.drop_layouts()  # they could leave no room, and the call is failing anyway
            position = MatrixChunks(self.device, data.csr).unmirrored()
        if position is None:
            return "it was built with directed=True, though every edge has its opposite"
        tail, head = data.csr.entry(position)
        start, end = data.csr.indptr[head : head + 2].tolist()
        if len(mirror := np.flatnonzero(to_host(data.csr.indices[start:end]) == tail)):
            return " but ".join(map(data.describe_entry, (position, start + int(mirror[0]))))
        return f"it has edge {data.edge_name((tail, head))} but not {data.edge_name((head, tail))}"

    def _compare_ranks(self) -> str:
        """A description of the graph, which must be the same on every rank."""
        files = digests.files_checksum(self.data) if self.unverified else None
        # Ranks that map the very same files need not each read them all.
        are_shared = len(set(self.comm.allgather(files))) == 1 and files is not None
        checksum = files if are_shared else digests.graph_checksum(self.data)
        identity = (
            f"<{self.n_vertices:,} vertices, {self.data.describe_edges()} edges, checksum "
            f"{checksum:08x}, partition={self.partition!r}, "
            f"balance={self.balance!r}>"
        )
        self.comm.require_alike(identity, "be given the same graph, but their graphs differ")
        return identity
