"""Matrix Market files, parsed by SciPy. Vertices are named 1 to n, as in the file."""

import io
import itertools
import re

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.text import line_at, with_line_feeds

_BANNER = b"%%MatrixMarket"
_INTEGER = re.compile(rb"(?i)(?<=\s)(unsigned-)?integer(?=\s)")
_CONTENT = re.compile(rb"(?m)^[ \t]*+([^%\n])")  # the start of a line that is no comment
_DIGITS = b"0123456789"
_PLAIN_MARKS = b".eE+- \t\n"
_INNER_SIGNS = {b"+": re.compile(rb"\+(?<![eE\s]\+)"), b"-": re.compile(rb"-(?<![eE\s]-)")}
_FORTRAN_EXPONENT = re.compile(rb"[dD](?<=[\d.][dD])(?=[-+]?\d)")
_ODD_FIELD = re.compile(
    rb"(?im)%.*|(?<!\S)(?![-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf(?:inity)?|nan)\s)(\S+)"
)


def parse(data: bytes, reading: Reading) -> Listing:
    from scipy.io import mminfo, mmread  # slow to import

    data = _with_usual_banner(with_line_feeds(data))
    sizes = _CONTENT.search(data)
    if sizes:
        data = _with_plain_numbers(data, sizes.start())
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
        _check_width(data, (0 if layout == "array" else 2) + (field != "pattern"), reading)
        is_empty = layout == "array" and not n  # SciPy would divide by n, and end the process
        matrix = sp.coo_array((0, 0) if is_empty else mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(str(error)) from None
    if len(bad := np.flatnonzero(np.isnan(matrix.data))):
        entry = f"({matrix.row[bad[0]] + 1}, {matrix.col[bad[0]] + 1})"
        raise ValueError(f"entry {entry} is NaN; remove it or give a number")
    description = f"Matrix Market ({layout} {symmetry})"
    ids = np.arange(1, n + 1)
    is_edge = ~np.isinf(matrix.data) if layout == "array" else slice(None)  # as in a dense matrix
    kind: Kind = "mirrored" if symmetry == "symmetric" else "arcs"
    weights = None if field == "pattern" else matrix.data[is_edge]
    return Listing(description, kind, ids, matrix.row[is_edge], matrix.col[is_edge], weights)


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


def _with_plain_numbers(data: bytes, start: int) -> bytes:
    """The text with E for Fortran's D. SciPy would drop whatever follows the start of a number."""
    # Reading every field is slow, so first look for a sign of one like 1.5D+02, 1.5+02 or 1.5.2.
    marks = data.translate(None, _DIGITS).removeprefix(data[:start].translate(None, _DIGITS))
    has_inner_sign = any(
        sign in marks and inner.search(data, start) for sign, inner in _INNER_SIGNS.items()
    )
    if not (has_inner_sign or b".." in marks or marks.translate(None, _PLAIN_MARKS)):
        return data
    data = data[:start] + _FORTRAN_EXPONENT.sub(b"e", data[start:])
    if odd := next((match for match in _ODD_FIELD.finditer(data, start) if match[1]), None):
        problem = "a comma" if b"," in odd[1] else f"{odd[1].decode()[:60]!r}, not a number"
        line = line_at(data, odd.start())
        raise ValueError(f"line {line} has {problem}; use spaces and decimal points")
    return data


def _check_width(data: bytes, width: int, reading: Reading) -> None:
    """Add a doubt if the first entry has more fields than the banner says, as SciPy drops them."""
    for entry in itertools.islice(_CONTENT.finditer(data), 1, 2):
        fields = data[entry.start() : data.index(b"\n", entry.start())].partition(b"%")[0].split()
        if len(fields) > width:
            reading.doubts.append(
                f"line {line_at(data, entry.start())} has {len(fields)} fields, but line 1 "
                f"declares {width}, so the rest were ignored; for weights, it must say 'real'"
            )


def _check_array(n: int, symmetry: str, count: int) -> None:
    """Raise unless all values are there. SciPy takes missing ones for 0, and can overrun."""
    below = n * (n - 1) // 2
    needed = {"general": n * n, "skew-symmetric": below}.get(symmetry, below + n)
    if count != needed:
        raise ValueError(f"it declares {needed:,} values, one to a line, but has {count:,}")
