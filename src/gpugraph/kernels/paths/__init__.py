"""Kernels that find the distances from one set of sources."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from gpugraph.kernels.paths.types import RelaxChunk, StreamedSearch, WeightSummary
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice
from gpugraph.runtime.progress import Progress
from gpugraph.runtime.thin import UNLIMITED

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class PathKernels(Protocol[OnDevice]):
    """`sources` is on the host, and has no repeats. `bar` advances once for each batch of work.

    A search stops at `cutoff`, and leaves the vertices beyond it unreached. A GPU raises
    `ThinWork` once it has spent a `budget` of rounds.
    """

    def breadth_first(
        self,
        device: OnDevice,
        /,
        outgoing: Csr,
        incoming: Csr | None,
        sources: np.ndarray,
        bar: Progress,
        cutoff: float = math.inf,
        budget: int = UNLIMITED,
    ) -> Array:
        """Each vertex's depth as int32, or -1 if it is not reached.

        With `incoming`, wide levels are pulled: the unreached vertices look for a neighbour there.
        """

    def weighted(
        self,
        device: OnDevice,
        /,
        rows: Csr,
        weights: WeightSummary,
        sources: np.ndarray,
        bar: Progress,
        cutoff: float = math.inf,
        budget: int = UNLIMITED,
    ) -> Array:
        """Each vertex's distance in the weights' dtype, or inf. No weight may be negative."""

    def are_tight(
        self, device: OnDevice, /, distances: Array, tails: Array, heads: Array, weights: Array
    ) -> Array:
        """Whether each edge's weight takes its tail's distance to its head's, which is finite."""

    def prepare_chunks(
        self,
        device: OnDevice,
        /,
        state: StreamedSearch,
        max_rows: int,
        summary: WeightSummary | None,
    ) -> RelaxChunk:
        """For chunks of up to `max_rows`. Without a summary of weights, distances are depths."""


def path_kernels(device: Device) -> PathKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.paths import cpu

        return cpu
    from gpugraph.kernels.paths import cuda

    on_gpu: PathKernels[Gpu] = cuda
    return cast("PathKernels[Device]", on_gpu)
