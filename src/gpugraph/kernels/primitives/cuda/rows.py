"""Finding an entry's row, and a column within a row."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives import search
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function
from gpugraph.runtime.jit.shared import compiled

_search = compiled(search, device_function)
first_from = _search.first_from
row_among = _search.row_among
row_of = _search.row_of


@device_function
def row_from(indptr: Array, row: Integer, entry: Integer) -> Integer:
    """The row that holds `entry`, if it is not before `row`. That and the next are tried first."""
    if entry < indptr[u32(row + 1)]:
        return row
    return u32(row + 1) if entry < indptr[u32(row + 2)] else row_of(indptr, entry)
