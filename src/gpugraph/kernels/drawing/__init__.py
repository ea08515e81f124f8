"""Kernels that place vertices on the page, by ForceAtlas2."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, cast

from gpugraph.kernels.drawing.forces import Model, Motion
from gpugraph.kernels.drawing.tree import Tree
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, OnDevice

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class DrawingKernels(Protocol[OnDevice]):
    def iterate(
        self, device: OnDevice, /, model: Model, motion: Motion, tree: Tree, count: int, keys: Array
    ) -> int:
        """Make up to `count` iterations, and return how many. It stops if the order gets stale.

        Each vertex then gets the int64 key by which to sort it for the next call.
        """


def drawing_kernels(device: Device) -> DrawingKernels[Device]:
    if device.kind == "cpu":
        from gpugraph.kernels.drawing import cpu

        return cpu
    from gpugraph.kernels.drawing import cuda

    on_gpu: DrawingKernels[Gpu] = cuda
    return cast("DrawingKernels[Device]", on_gpu)
