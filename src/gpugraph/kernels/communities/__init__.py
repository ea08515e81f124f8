"""Kernels that move vertices between communities, and score and contract those."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from gpugraph.kernels.communities.batched import MoveKernels, PassSteps
from gpugraph.kernels.communities.types import Level, MoveState, Partition, Plan, Terms
from gpugraph.kernels.primitives.types import Integer, WeightedCsr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class CommunityKernels(Protocol[OnDevice]):
    """Moving and contracting take only levels whose weights are float32, with no shift."""

    def degrees(self, device: OnDevice, /, level: Level, loop_count: int) -> Array:
        """The units in each row, as int64. A loop counts so many times: once or twice."""

    def rounded_weights(self, device: OnDevice, /, level: Level) -> Array:
        """Each entry's units as float32; or an empty array, if the level has no weights."""

    def inner_edges(
        self, device: OnDevice, /, level: Level, label: Array
    ) -> tuple[Array, Array, Integer]:
        """New indices; each vertex's link to the rest of its group, in int64 units; and the `cut`.

        In those indices, an entry that leaves its group or weighs nothing has become a loop.
        """

    def sum_by_label(self, device: OnDevice, /, label: Array, bound: int, values: Array) -> Array:
        """The sum of the int64 `values` for each label below `bound`, in each of their columns."""

    def renumber_and_score(
        self, device: OnDevice, /, level: Level, groups: Partition, terms: Terms, needs_cut: bool
    ) -> tuple[Partition, int, int]:
        """The groups, numbered from 0 by first vertex; their `cut`; and their expected shares.

        The last is the sum of `volumes.expected_share`. The cut is 0 unless it is needed.
        """

    def cut(self, device: OnDevice, /, level: Level, label: Array) -> Integer:
        """The units of the entries that join different groups, as a scalar on the device."""

    def number_pairs(
        self, device: OnDevice, /, label: Array, bound: int, second_label: Array
    ) -> tuple[Array, Array, Array]:
        """A number for each item's pair of labels, and then the two labels of each number.

        Pairs are numbered from 0 by their first items. `label` is below `bound`.
        """

    def starting_state(
        self,
        device: OnDevice,
        /,
        degree: Array,
        vertex_volume: Array,
        groups: Partition,
        homes: int,
    ) -> tuple[Array, Array, Array]:
        """New `label`, `volume` and `active` arrays for a `MoveState`.

        Its communities are `homes` empty ones and then `groups`.
        """

    def move_by_hashing(
        self, device: OnDevice, /, level: Level, state: MoveState, plan: Plan
    ) -> Array:
        """Move vertices until a pass gains little, adding up their links in hash tables.

        It returns the gain of each of `gains.MAX_PASSES` passes, with 0 for any that did not run.
        """

    def move_by_sorting(
        self, device: OnDevice, /, level: Level, state: MoveState, plan: Plan
    ) -> Array:
        """Make the same moves, adding up links by sorting."""

    def hashing_steps(
        self, device: OnDevice, /, level: Level, state: MoveState, plan: Plan
    ) -> PassSteps:
        """The steps of `move_by_hashing`, for a driver that must act between its batches."""

    def hashing_kernels(
        self, device: OnDevice, /, level: Level, state: MoveState, plan: Plan
    ) -> MoveKernels:
        """Its steps for a driver that also brings the rows itself.

        Of `level`, only the degrees and `longest_row` are read.
        """

    def sorting_kernels(
        self, device: OnDevice, /, level: Level, state: MoveState, plan: Plan
    ) -> MoveKernels:
        """The steps of `move_by_sorting`, likewise."""

    def contract_level(
        self,
        device: OnDevice,
        /,
        level: Level,
        label: Array,
        degree: Array,
        scratch_entries: int,
        dtype: type = np.float32,
    ) -> Level:
        """The graph of the groups, which have these degrees.

        It has no loops, and is built about `scratch_entries` at a time. Weights of the `dtype`
        int64 are exact sums in each row's `contraction_scale`, for a contraction to add up again.
        """

    def fetch_rows(
        self,
        device: OnDevice,
        /,
        stored: WeightedCsr,
        vertices: Array,
        offsets: Array,
        entries: int,
        parent: Array,
        indptr: Array,
    ) -> tuple[Array, Array, Array]:
        """The rows `vertices`, end to end: `offsets` as int32 from 0, the indices and the weights.

        If its indptr is empty, `stored` has just these rows, end to end. `offsets` has the entries
        before each row and one more, and spans `entries`. Unless `parent` is empty, edges between
        parents become loops.

        The bounds of each row v are also written to indptr[v] and indptr[v + 1]. They are right
        only if `vertices` ascend.
        """


def community_kernels(device: Device) -> CommunityKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.communities import cpu

        return cpu
    from gpugraph.kernels.communities import cuda

    on_gpu: CommunityKernels[Gpu] = cuda
    return cast("CommunityKernels[Device]", on_gpu)
