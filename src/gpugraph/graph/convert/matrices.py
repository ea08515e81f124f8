"""Turning any accepted matrix into canonical CSR, without trusting its arrays."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert import adjacency
from gpugraph.graph.convert.tensors import SparseTensor
from gpugraph.graph.ids import is_pandas
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.checks import Findings, MatrixChunks, is_sound_in_shares, out_of_range
from gpugraph.layouts.edges import Edges, merge
from gpugraph.runtime.arrays import Array, is_gpu_matrix, is_on_gpu, to_host
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device

MAX_VERTICES = 2**31 - 1  # rows are int32


def checked_shape(matrix: Any, ids: Any) -> tuple[Any, int]:
    """The matrix, as an array if it was nested lists or a DataFrame, and its number of rows."""
    if is_pandas(matrix) and matrix.ndim == 2:
        matrix = adjacency.matrix_of(matrix, ids)
    elif not (_is_sparse(matrix) or is_on_gpu(matrix) or np.ma.isMaskedArray(matrix)):
        if not isinstance(matrix, list | tuple) and not hasattr(matrix, "__array__"):
            raise TypeError(
                f"expected a SciPy or CuPy sparse matrix or a 2-D array, not {type(matrix)}; "
                "gpugraph.read loads files, and Graph.from_edges and from_networkx convert others"
            )
        matrix = np.asarray(matrix)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"the matrix must be square, not of shape {tuple(matrix.shape)}; "
            "for a list of edges, use Graph.from_edges or Graph.from_pandas"
        )
    check_real(matrix.dtype, "the matrix")
    if matrix.shape[0] > MAX_VERTICES:
        raise ValueError(f"the matrix has {matrix.shape[0]:,} rows; the limit is {MAX_VERTICES:,}")
    return matrix, int(matrix.shape[0])


def check_real(dtype: np.dtype, what: str) -> None:
    if dtype.kind not in "biuf":
        raise TypeError(f"{what} has dtype {dtype}; convert it to a real or boolean type")


def without_weights(matrix: Any, device: Device) -> Any:
    """A CSR matrix with the same entries but stand-in weights, which may upload sooner."""
    check_real(matrix.dtype, "the matrix")
    unweighted = copy.copy(matrix)
    unweighted.data = device.stand_in_weights(matrix.data)
    return unweighted


def canonical(
    device: Device, matrix: Any, n: int
) -> tuple[WeightedCsr, MatrixChunks, Findings, bool]:
    """Checked CSR with sorted rows, its chunks, and whether repeated entries were added up."""
    if device.kind == "cpu":
        matrix = to_host(matrix)
    format = matrix.format if _is_sparse(matrix) else "dense"
    if format in ("csr", "csc"):
        csr = _checked_csr(matrix.indptr, matrix.indices, matrix.data, n)
        chunks = MatrixChunks(device, csr)
        findings = chunks.check(transposed=format == "csc")
        if findings.canonical and format == "csr":
            return csr, chunks, findings, False
        edges = edges_of(csr, chunks)
        del chunks
        if format == "csc":
            edges = Edges(edges.heads, edges.tails, edges.weights)
    else:
        edges = _dense_entries(matrix) if format == "dense" else _sparse_entries(matrix, n)
    csr = merge(device, edges, n, "max" if matrix.dtype.kind == "b" else "sum").csr
    if matrix.dtype == np.float16:  # exact, and keeps the tolerance that suits such weights
        csr = csr._replace(weights=csr.weights.astype(np.float16))
    chunks = MatrixChunks(device, csr)
    return csr, chunks, chunks.check(), len(csr.indices) < len(edges.tails)


def verify(
    device: Device, comm: Comm, csr: WeightedCsr, directed: bool, loops: int, origin: str
) -> None:
    """Raise unless a saved graph's arrays are what its header says. The ranks share the work."""
    try:
        if len(_checked_csr(*csr, csr.n).indices) != len(csr.indices):
            raise ValueError("its indptr ends before its indices do")
        if comm.size > 1 and is_sound_in_shares(comm, csr, directed, loops):
            return
        chunks = MatrixChunks(device, csr)
        if chunks.check() != (True, loops):
            raise ValueError("its rows are not sorted, or its loops are miscounted")
        if not directed and chunks.unmirrored() is not None:
            raise ValueError("it is undirected, but its edges are not symmetric")
    except ValueError as error:
        cause = str(error).partition(";")[0]
        raise ValueError(f"{origin} is damaged: {cause}; save the graph again") from None


def edges_of(csr: WeightedCsr, chunks: MatrixChunks) -> Edges:
    """The matrix's entries as a list of edges, on the host or the GPU as its indices are."""
    tails = chunks.tails()
    if not is_on_gpu(csr.indices):
        tails = map(chunks.device.download, tails)
    return Edges(np.concatenate(list(tails)), csr.indices, csr.weights)


def _is_sparse(matrix: Any) -> bool:
    return sp.issparse(matrix) or is_gpu_matrix(matrix) or isinstance(matrix, SparseTensor)


def _checked_csr(indptr: Array, indices: Array, weights: Array, n: int) -> WeightedCsr:
    """The arrays cut to the entries in use, once their types, lengths and `indptr` are checked."""
    _check_indices(indptr=indptr, indices=indices)
    if len(indptr) != n + 1:
        raise ValueError(f"the matrix's indptr has {len(indptr)} values; it needs {n + 1}")
    if indptr[0] != 0:
        raise ValueError(f"the matrix's indptr starts at {indptr[0]}; it must start at 0")
    if (falls := indptr[1:] < indptr[:-1]).any():
        row = int(falls.argmax())
        raise ValueError(
            f"the matrix's indptr is decreasing, from {indptr[row]} to {indptr[row + 1]} at "
            f"position {row + 1}; it must never fall"
        )
    m = int(indptr[-1])
    if m > min(len(indices), len(weights)):
        raise ValueError(
            f"the matrix's indptr ends at {m}, but it has {len(indices)} indices and "
            f"{len(weights)} values; rebuild the matrix"
        )
    return WeightedCsr(indptr, indices[:m], weights[:m])


def _check_indices(**arrays: Array) -> None:
    for name, array in arrays.items():
        if array.ndim != 1 or array.dtype.kind not in "iu":
            raise TypeError(
                f"the matrix's {name} must be 1-D integers, not {array.ndim}-D {array.dtype}"
            )


def _dense_entries(matrix: Any) -> Edges:
    """As in SciPy, 0 and inf are no edge; but in a masked array, whatever is unmasked is one."""
    if np.ma.isMaskedArray(matrix):
        is_edge, matrix = ~np.ma.getmaskarray(matrix), np.asarray(matrix)
    elif matrix.dtype == np.float32:  # by its bits, since CuPy takes a subnormal for 0
        is_edge = (matrix.view(np.int32) << 1 != 0) & ~np.isinf(matrix)
    else:
        is_edge = (matrix != 0) & ~np.isinf(matrix)
    tails, heads = np.nonzero(is_edge)
    return Edges(tails, heads, matrix[tails, heads])


def _sparse_entries(matrix: Any, n: int) -> Edges:
    """The checked entries of a sparse matrix that is neither CSR nor CSC."""
    if matrix.format == "bsr":  # SciPy would expand a damaged one without checking
        _checked_csr(matrix.indptr, matrix.indices, matrix.data, n // matrix.blocksize[0])
    is_padded = matrix.format == "bsr" and matrix.blocksize != (1, 1)
    if matrix.format != "coo":
        matrix = matrix.tocoo()
    edges = Edges(matrix.row, matrix.col, matrix.data)
    _check_indices(row=edges.tails, col=edges.heads)
    if not len(edges.tails) == len(edges.heads) == len(edges.weights):
        raise ValueError("the matrix's row, col and data differ in length; rebuild the matrix")
    for axis, ends in (("row", edges.tails), ("column", edges.heads)):
        if (outside := (ends < 0) | (ends >= n)).any():
            at = int(outside.argmax())
            raise out_of_range((int(edges.tails[at]), int(edges.heads[at])), n, axis)
    return Edges(*(array[edges.weights != 0] for array in edges)) if is_padded else edges
