"""Sparse matrices from `scipy.sparse.save_npz`. Vertices are named by their rows."""

import io
import math
import zipfile

import numpy as np
import scipy.sparse as sp

from gpugraph.graph import Graph
from gpugraph.graph.convert.listing import Listing
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.source import unzipped
from gpugraph.runtime.libraries import failing_as

_MAX_COMPRESSION = 1040  # the best ratio that deflate can achieve
_INTEGER_ARRAYS = "shape", "indices", "indptr", "row", "col", "coords", "offsets"


def parse(data: bytes, reading: Reading) -> Listing:
    with failing_as("it is not a whole file from scipy.sparse.save_npz"):
        _check_headers(data)
        matrix = sp.load_npz(io.BytesIO(data))
    check_declared_vertices(max(matrix.shape), matrix.data.size)
    with failing_as("its matrix is not a graph"):
        entries = Graph(matrix, directed=True, device="cpu").to_scipy().tocoo()
    ids = np.arange(matrix.shape[0])
    return Listing("a SciPy matrix", "arcs", ids, entries.row, entries.col, entries.data)


def _check_headers(data: bytes) -> None:
    """Raise if an array's header is false, since NumPy allocates what it asks for unread."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "format.npy" not in archive.namelist():
            raise ValueError(f"it holds {', '.join(archive.namelist()[:5])}")
        for member in archive.infolist():
            if member.compress_type == zipfile.ZIP_BZIP2:
                unzipped(archive, member.filename, len(data))  # only to bound its growth
            with archive.open(member) as file:
                major, _ = np.lib.format.read_magic(file)
                read_header = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")
                shape, _, dtype = read_header(file)
            declared_bytes = math.prod(shape) * dtype.itemsize
            if declared_bytes > min(member.file_size, _MAX_COMPRESSION * len(data)):
                raise ValueError(
                    f"{member.filename} declares {declared_bytes:,} bytes but is too short"
                )
            if member.filename.removesuffix(".npy") in _INTEGER_ARRAYS and dtype.kind not in "iu":
                raise ValueError(f"{member.filename} holds {dtype}, not integers")
