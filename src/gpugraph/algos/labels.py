"""Numbering groups of vertices."""

from __future__ import annotations

from gpugraph.kernels.components import component_kernels
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.device import Device


def numbered(device: Device, first_rows: Array) -> Array:
    """The kernels' `numbered`, on the device or on the host, wherever `first_rows` lies."""
    device = device if is_on_gpu(first_rows) else Device()
    return component_kernels(device).numbered(device, first_rows)
