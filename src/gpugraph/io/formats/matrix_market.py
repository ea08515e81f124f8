"""Matrix Market files, parsed by SciPy. Vertices are named 1 to n, as in the file."""

import io
import re

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.formats.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.text import line_at, with_line_feeds

_BANNER = b"%%MatrixMarket"
_INTEGER = re.compile(rb"(?i)(?<=\s)(unsigned-)?integer(?=\s)")
_CONTENT = re.compile(rb"(?m)^[ \t]*+([^%\n])")  # the start of a line that is no comment


def parse(data: bytes, reading: Reading) -> Listing:
    from scipy.io import mminfo, mmread  # slow to import

    data = _with_usual_banner(with_line_feeds(data))
    sizes = _CONTENT.search(data)
    if sizes and (comma := data.find(b",", sizes.start())) >= 0:  # SciPy would read 1,5 as 1
        raise ValueError(f"line {line_at(data, comma)} has a comma; use spaces and decimal points")
    try:
        n, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(data))
        if n != columns:
            raise ValueError(f"the matrix must be square, not {n} by {columns}")
        if field == "complex":
            raise ValueError("line 1 declares complex values; weights must be real")
        if layout == "array":
            _check_array(n, symmetry, len(_CONTENT.findall(data)) - 1)
        elif entries > len(data):
            raise ValueError(f"it declares {entries:,} entries but is too short to hold them")
        check_declared_vertices(n, entries)
        is_empty = layout == "array" and not n  # SciPy would divide by n, and end the process
        matrix = sp.coo_array((0, 0) if is_empty else mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(str(error)) from None
    if len(bad := np.flatnonzero(np.isnan(matrix.data))):
        entry = f"({matrix.row[bad[0]] + 1}, {matrix.col[bad[0]] + 1})"
        raise ValueError(f"entry {entry} is NaN; remove it or give a number")
    description = f"Matrix Market ({layout} {symmetry})"
    ids = np.arange(1, n + 1)
    return Listing(description, "arcs", ids, matrix.row, matrix.col, matrix.data)


def _with_usual_banner(data: bytes) -> bytes:
    """The text with its banner first, and spelt as SciPy needs it."""
    first = re.match(rb"(\s*)(.*)", data)
    assert first
    blanks, banner = first.groups()
    if banner.lower().split()[:1] != [_BANNER.lower()]:
        raise ValueError(
            f"line 1 must start with '%%MatrixMarket', but is {banner.decode()[:60]!r}"
        )
    # SciPy would cut an "integer" of 1.5 down to 1. Blank lines move, to keep the line numbers.
    usual = _BANNER + _INTEGER.sub(b"real", banner.lstrip()[len(_BANNER) :])
    if usual == first[0]:
        return data
    return usual + b"\n" * blanks.count(b"\n") + data[first.end() :]


def _check_array(n: int, symmetry: str, count: int) -> None:
    """Raise unless all values are there. SciPy takes missing ones for 0, and can overrun."""
    below = n * (n - 1) // 2
    needed = {"general": n * n, "skew-symmetric": below}.get(symmetry, below + n)
    if count != needed:
        raise ValueError(f"it declares {needed:,} values, one to a line, but has {count:,}")
