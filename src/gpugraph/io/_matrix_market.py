"""Matrix Market files, parsed by SciPy. Vertices are named 1 to n, as in the file."""

import io
import re

import numpy as np
import scipy.io
import scipy.sparse as sp

from gpugraph.io._listing import Listing, numbered_from_one


def parse(text: str) -> Listing:
    text = text.lstrip()
    banner, _, rest = text.partition("\n")
    if banner.lower().split()[:1] != ["%%matrixmarket"]:
        raise ValueError(f"line 1 must start with '%%MatrixMarket', but is {banner[:60]!r}")
    # SciPy would read 1,5 as 1.
    if "," in rest and (comma := re.search(r"(?m)^[^%,\n]*,", text)):
        line = text.count("\n", 0, comma.end()) + 1
        raise ValueError(f"line {line} has a comma; use spaces and decimal points")
    data = f"%%MatrixMarket{banner[14:]}\n{rest}".encode()
    try:
        n, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if n != columns:
            raise ValueError(f"the matrix must be square, not {n} by {columns}")
        if field == "complex":
            raise ValueError("line 1 declares complex values; weights must be real")
        if entries > len(data):
            raise ValueError(f"it declares {entries:,} entries but is too short to hold them")
        ids = numbered_from_one(n)
        matrix = sp.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(str(error)) from None
    src, dst = ids[matrix.row], ids[matrix.col]
    if len(bad := np.flatnonzero(np.isnan(matrix.data))):
        raise ValueError(f"entry ({src[bad[0]]}, {dst[bad[0]]}) is NaN; remove it or give a number")
    description = f"Matrix Market ({layout} {symmetry})"
    return Listing(
        description, "mirrored" if symmetry == "symmetric" else "arcs", src, dst, matrix.data, ids
    )
