"""Numbering the ends of edges that are already on a GPU, without bringing them to the host.

Only the distinct ids travel. Anything unusual or wrong is left to the host's code, which explains.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.graph.ids import Ids
from gpugraph.layouts.edges import Edges
from gpugraph.layouts.sorting import distinct
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.device import Device


def numbered_edges(
    device: Device, src: Any, dst: Any, weights: Any, names: Ids | None
) -> tuple[Edges, Ids] | None:
    """The edges as rows on the device, and the rows' ids; or None if the host must take over."""
    given = [src, dst] if weights is None else [src, dst, weights]
    if device.kind == "cpu" or device.memory is not None or not all(map(is_on_gpu, given)):
        return None
    if not all(array.ndim == 1 and len(array) == len(src) for array in given):
        return None
    ids = [src, dst] if names is None else [src, dst, names.values]
    are_integers = all(len(one) and _fits_int64(one.dtype) for one in ids)
    if not are_integers or (weights is not None and weights.dtype.kind not in "biuf"):
        return None
    try:
        with device.active():
            return _numbered(device, src, dst, weights, names)
    except MemoryError:
        return None


def _numbered(
    device: Device, src: Array, dst: Array, weights: Array | None, names: Ids | None
) -> tuple[Edges, Ids] | None:
    xp = device.xp
    weights = xp.ones(len(src)) if weights is None else device.upload(weights)
    if (weights != weights).any():
        return None
    ends = xp.concatenate([device.upload(src), device.upload(dst)])
    if names is None:
        ids = distinct(device, ends.copy())
        names = Ids(device.download(ids, may_pin=False))
        rows = xp.searchsorted(ids, ends)
    else:
        ids = device.upload(names.values, np.int64)
        order = xp.argsort(ids)
        rows = order[xp.minimum(xp.searchsorted(ids[order], ends), len(ids) - 1)]
        if (ids[rows] != ends).any():
            return None
    rows = rows.astype(np.int32)
    return Edges(rows[: len(src)], rows[len(src) :], weights), names


def _fits_int64(dtype: np.dtype) -> bool:
    return dtype.kind in "iu" and np.can_cast(dtype, np.int64)
