"""Sparse matrices from `scipy.sparse.save_npz`. Vertices are named by their rows."""

import io
import math
import zipfile
import zlib

import numpy as np
import scipy.sparse as sp

from gpugraph.graph import Graph
from gpugraph.io._listing import Listing, Reading, check_declared_vertices

_MOST_SHRINKING = 1040  # that deflate can achieve
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, RuntimeError, OSError


def parse(data: bytes, reading: Reading) -> Listing:
    try:
        _check_sizes(data)
        matrix = sp.load_npz(io.BytesIO(data))
        check_declared_vertices(max(matrix.shape), matrix.data.size)
        entries = Graph(matrix, directed=True, device="cpu").to_scipy().tocoo()
    except _DAMAGE as error:
        raise ValueError(f"it is not a whole file from scipy.sparse.save_npz ({error})") from None
    ids = np.arange(matrix.shape[0])
    return Listing("a SciPy matrix", "arcs", ids, entries.row, entries.col, entries.data)


def _check_sizes(data: bytes) -> None:
    """NumPy allocates what an array's header asks for before it reads the array."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "format.npy" not in archive.namelist():
            raise KeyError(f"it holds {', '.join(archive.namelist()[:5])}")
        for member in archive.infolist():
            with archive.open(member) as file:
                major, _ = np.lib.format.read_magic(file)
                read_header = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")
                shape, _, dtype = read_header(file)
            size = math.prod(shape) * dtype.itemsize
            if size > min(member.file_size, _MOST_SHRINKING * len(data)):
                raise ValueError(f"{member.filename} declares {size:,} bytes but is too short")
