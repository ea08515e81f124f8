"""Kernels that move vertices between communities, and score and contract those."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.communities.batched import Steps
from gpugraph.kernels.communities.types import Level, Moves, Partition, Plan, Stored
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CommunityKernels(Protocol[OnDevice]):
    def degrees(self, device: OnDevice, /, level: Level) -> Array:
        """Each vertex's weighted degree, in int64 units."""

    def rounded_weights(self, device: OnDevice, /, level: Level) -> Array:
        """Each entry's units, as float32."""

    def inside(self, device: OnDevice, /, level: Level, label: Array) -> tuple[Array, Array]:
        """The indices, with edges between groups as loops, and each vertex's units inside."""

    def totals(self, device: OnDevice, /, label: Array, count: int, values: Array) -> Array:
        """The sum of `values` for each of `count` labels."""

    def survey(
        self, device: OnDevice, /, level: Level, given: Partition, total: int
    ) -> tuple[Partition, int, int]:
        """The groups, renumbered; and unless `total` is 0, their cut and their squared shares."""

    def cut(self, device: OnDevice, /, level: Level, label: Array) -> Array:
        """The units of the entries that join different groups, as a scalar on the device."""

    def pair_up(
        self, device: OnDevice, /, label: Array, bound: int, also: Array
    ) -> tuple[Array, Array, Array]:
        """A number for each item's pair of labels, and the two labels of each such number."""

    def starting_moves(
        self, device: OnDevice, /, level: Level, start: Partition, offset: int
    ) -> tuple[Array, ...]:
        """The first three fields of `Moves`, with the labels of `start` raised by `offset`."""

    def settle_by_hashing(
        self, device: OnDevice, /, level: Level, moves: Moves, plan: Plan
    ) -> None:
        """Move vertices until a pass gains little, adding up their edges in hash tables."""

    def settle_by_sorting(
        self, device: OnDevice, /, level: Level, moves: Moves, plan: Plan
    ) -> None:
        """Make the same moves, adding up edges by sorting."""

    def hashing_steps(self, device: OnDevice, /, level: Level, moves: Moves, plan: Plan) -> Steps:
        """The steps of `settle_by_hashing`, for a driver that brings the rows itself."""

    def sorting_steps(self, device: OnDevice, /, level: Level, moves: Moves, plan: Plan) -> Steps:
        """The steps of `settle_by_sorting`, likewise."""

    def contract_level(
        self, device: OnDevice, /, level: Level, group: Array, volume: Array, room: int
    ) -> Level:
        """The graph of the groups, without loops, built in scratch for `room` entries."""

    def fetch_rows(
        self,
        device: OnDevice,
        /,
        stored: Stored,
        vertices: Array,
        before: Array,
        entries: int,
        parent: Array,
        start: Array,
    ) -> tuple[Array, Array, Array]:
        """`before` from 0, and the indices and weights of the rows `vertices`, end to end."""


def community_kernels(device: Device) -> CommunityKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.communities import cpu

        return cpu
    from gpugraph.kernels.communities import cuda

    on_gpu: CommunityKernels[Gpu] = cuda
    return cast("CommunityKernels[Device]", on_gpu)
