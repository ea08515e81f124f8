"""PyTorch's tensors as arrays and matrices. One on a GPU stays there, if the graph is to."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

from gpugraph.runtime.arrays import Array, is_tensor, plain_tensor, to_host
from gpugraph.runtime.device import Device


class SparseTensor(SimpleNamespace):
    """A sparse tensor's arrays, unchecked, under the names that SciPy's matrices give them."""


def as_array(given: Any, device: Device) -> Array:
    """A dense tensor as an array that may share its memory. Anything else is left alone."""
    if not is_tensor(given):
        return given
    if given.is_cuda and device.kind != "cpu":
        return device.xp.from_dlpack(plain_tensor(given).to(device.name))
    return to_host(given)


def as_matrix(given: Any, device: Device) -> Any:
    """The same for a tensor that may be sparse."""
    if not is_tensor(given) or given.layout == sys.modules["torch"].strided:
        return as_array(given, device)
    format = str(given.layout).removeprefix("torch.sparse_")
    if format not in ("coo", "csr", "csc") or given.dense_dim():
        raise TypeError(
            f"a sparse tensor must be COO, CSR or CSC, with one number in each entry, not "
            f"{given.layout} with {given.dense_dim()} dense dimensions; convert it first"
        )
    given = given.detach()
    if format == "coo":  # `indices` and `values` would insist on a coalesced tensor
        arrays = {"row": given._indices()[0], "col": given._indices()[-1], "data": given._values()}
    elif format == "csr":
        arrays = {"indptr": given.crow_indices(), "indices": given.col_indices()}
    else:
        arrays = {"indptr": given.ccol_indices(), "indices": given.row_indices()}
    if format != "coo":
        arrays["data"] = given.values()
    arrays = {name: as_array(tensor, device) for name, tensor in arrays.items()}
    return SparseTensor(
        format=format, shape=tuple(given.shape), dtype=arrays["data"].dtype, **arrays
    )
