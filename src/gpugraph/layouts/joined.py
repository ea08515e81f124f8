"""Several sets of rows on the same vertices as one, which has each vertex's rows end to end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.device_graph import DeviceGraph, check_both_ways
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def joined(device: Device, parts: Sequence[Csr]) -> DeviceGraph:
    """The joined rows. They count as directed, since they are not sorted."""
    check_both_ways(sum(len(part.indices) for part in parts))
    indices = joined_values(device, parts, (part.indices for part in parts), np.uint32)
    return DeviceGraph(device, _indptr(parts), indices, directed=True)


def joined_values(
    device: Device, parts: Sequence[Csr], values: Iterable[Array], dtype: DTypeLike
) -> Array:
    """A value for each entry of the joined rows, given those of each part."""
    xp = device.xp
    whole = xp.empty(sum(len(part.indices) for part in parts), dtype)
    row_start = _indptr(parts)[:-1]
    for (indptr, indices), of_part in zip(parts, values, strict=True):
        tails = csr_kernels(device).tails(device, indptr.view(np.int32), len(indices))
        places = (row_start - indptr[:-1]).take(tails)
        del tails
        places += xp.arange(len(indices), dtype=np.uint32)
        whole[places] = of_part
        row_start = row_start + xp.diff(indptr)
    return whole


def joined_on_host(parts: Sequence[sp.csr_array]) -> HostGraph:
    """The joined rows of these matrices, whose values become the weights."""
    whole = sp.hstack(parts, format="csr")
    whole.indices %= whole.shape[0]
    return HostGraph.of(whole, directed=True)


def _indptr(parts: Sequence[Csr]) -> Array:
    return sum((part.indptr for part in parts[1:]), parts[0].indptr)
