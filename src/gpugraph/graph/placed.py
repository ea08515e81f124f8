"""Where a graph lies: its devices and ranks, and what it keeps on them and on the host."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from gpugraph.graph.convert import matrix as _matrix
from gpugraph.layouts.checks import Csr, weight_type
from gpugraph.layouts.device_graph import MOST_ENTRIES, Pattern
from gpugraph.layouts.host_graph import Host
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.comm import as_comm
from gpugraph.runtime.device import choose_all


class _TooLarge(MemoryError, ValueError):
    pass


class Placed:
    """The base of `Graph`, which sets these three."""

    _csr: Csr
    _directed: bool
    _loops: int

    def __init__(self, device: Any, memory: Any, comm: Any, partition: str, balance: str) -> None:
        self._comm, self._partition, self._balance = as_comm(comm), partition, balance
        self._devices = choose_all(device, memory, self._comm.local_rank)
        if len(self._devices) > 1 and self._comm.size > 1:
            raise ValueError(f"device={device!r} must name one device for each rank of comm=")
        self._device = self._devices[0]
        self._device.holds_part = self._is_split
        self._unchecked: str | None = None  # the folder, until its arrays have been checked
        self._resident: Pattern | None = None
        self._resident_weights: Weights | None = None
        self._too_large: set[Hashable] = set()  # kinds of call that must stream
        self._on_host: Host | None = None
        self._members: list[Self] = []

    def _verify(self) -> None:
        if self._unchecked:
            with self._device.active():
                _matrix.verify(
                    self._device, self._csr, self._directed, self._loops, self._unchecked
                )
            self._unchecked = None

    def _place(self) -> str:
        comm, names = self._comm, ", ".join(device.name for device in self._devices)
        return names if comm.size == 1 else f"{names} as rank {comm.rank} of {comm.size}"

    @property
    def _entries(self) -> int:
        return len(self._csr.indices)

    @property
    def _is_split(self) -> bool:
        return len(self._devices) * self._comm.size > 1

    def _may_be_resident(self) -> bool:
        least = 4 * (self._csr.n + self._entries)
        fits = self._entries <= MOST_ENTRIES and least <= (self._device.memory or least)
        return fits and not self._is_split

    def _host(self) -> Host:
        if self._on_host is None:
            self._on_host = Host(self._csr, self._directed, self._loops)
        return self._on_host

    def _team(self) -> list[Self]:
        """With several devices: this graph on each, all sharing the host's layouts."""
        if len(self._devices) > 1 and not self._members:
            self._host()
            members = [copy.copy(self) for _ in self._devices]
            for member, device in zip(members, self._devices, strict=True):
                member._device, member._members = device, []
            self._members = members
        return self._members

    def _pattern(self) -> Pattern:
        """The edges, whole, on the device, which must be active."""
        if self._resident is None:
            device, (indptr, indices, _) = self._device, self._csr
            if len(indices) > MOST_ENTRIES:
                raise _TooLarge(
                    f"searches need the whole graph on {device.name}, which is "
                    f"{4 * (len(indptr) + len(indices)):,} bytes, and take only {MOST_ENTRIES:,} "
                    f"of its {len(indices):,} stored edges; use a subgraph"
                )
            device.count_that_fit(4 * (len(indptr) + len(indices)), 1, "the graph")
            arrays = device.upload(indptr, np.int32), device.upload(indices, np.int32)
            self._resident = Pattern(device, *arrays, self._directed)
        return self._resident

    def _weights(self, on_host: bool = False) -> Weights:
        """The weights, whole: on the host, or else on the device, which must be active."""
        if on_host:
            return self._host().weights
        if self._resident_weights is None:
            weights, dtype = self._csr.weights, np.dtype(weight_type(self._csr.weights.dtype))
            self._device.count_that_fit(dtype.itemsize * len(weights), 1, "the graph's weights")
            self._resident_weights = Weights(self._device.upload(weights, dtype))
        return self._resident_weights

    def _drop_layouts(self) -> None:
        """Give back the device memory of everything that can be built again."""
        self._resident = self._resident_weights = None
