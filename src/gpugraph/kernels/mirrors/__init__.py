"""Kernels that gather and apply the values that masters and mirrors exchange, as in Gluon.

A field is an array with a value of 4 or 8 bytes for each of a rank's vertices. Bitsets are uint32.
`forms` describes the messages.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, cast

import numpy as np

from gpugraph.kernels.mirrors.types import Apply, Gather, SharedVertices
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class MirrorKernels(Protocol[OnDevice]):
    """Each returns a function for every round of a call, which serves all ranks in one launch."""

    def prepare_gather(
        self,
        device: OnDevice,
        /,
        shared: SharedVertices,
        fields: Sequence[Array],
        changed: Array,
        reset_to: Sequence[np.generic],
        clears: bool,
    ) -> Gather:
        """Write the messages about the vertices whose bits are set in `changed`.

        If `reset_to` has a value for each field, those that are sent are set to it. With `clears`,
        all of `changed` is then cleared.
        """

    def prepare_store(
        self, device: OnDevice, /, shared: SharedVertices, fields: Sequence[Array]
    ) -> Apply:
        """Overwrite the fields with the values received. No row may be shared with two ranks."""

    def prepare_lower(
        self, device: OnDevice, /, shared: SharedVertices, field: Array, marks: tuple[Array, Array]
    ) -> Apply:
        """Keep the lowest of values that are never negative.

        Each vertex whose value falls has its bit set in both `marks`, which may be one bitset.
        """


def mirror_kernels(device: Device) -> MirrorKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.mirrors import cpu

        return cpu
    from gpugraph.kernels.mirrors import cuda

    on_gpu: MirrorKernels[Gpu] = cuda
    return cast("MirrorKernels[Device]", on_gpu)
