"""Matrix Market files, parsed by SciPy. Vertices are named 1 to n, as in the file."""

import io
import re

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.text import line_at, with_line_feeds
from gpugraph.runtime.libraries import failing_as

_BANNER = b"%%MatrixMarket"
_INTEGER = re.compile(rb"(?i)(?<=\s)(unsigned-)?integer(?=\s)")
_CONTENT = re.compile(rb"(?m)^[ \t]*+([^%\n])")  # the start of a line that is no comment
_DIGITS = b"0123456789"
_FOLDED = bytes.maketrans(b"E\t", b"e ")
# What 1.5.2, 1e5e5, 1e2.5 and a column such as 2.5 leave, without their digits and signs.
_ODD_SHAPES = b"..", b"ee", b"e.", b". ", b"\n ."
_INNER_SIGNS = {b"+": re.compile(rb"\+(?<![eE\s]\+)"), b"-": re.compile(rb"-(?<![eE\s]-)")}
_FORTRAN_EXPONENT = re.compile(rb"[dD](?<=[\d.][dD])(?=[-+]?\d)")
_ODD_FIELD = re.compile(
    rb"(?im)%.*|(?<!\S)(?![-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf(?:inity)?|nan)\s)(\S+)"
)
_FRACTIONAL_COLUMN = re.compile(rb"(?m)^[ \t]*+\d++[ \t]++(\d++[.eE]\S*)")
_NOT_VALID = "it is not valid Matrix Market"


def parse(data: bytes, reading: Reading) -> Listing:
    from scipy.io import mminfo, mmread  # slow to import

    data = _with_usual_banner(with_line_feeds(data))
    if not (sizes := _CONTENT.search(data)):
        raise ValueError("it has no line with the matrix's size; is the file cut short?")
    start = sizes.start()
    # Reading every field is slow, so faults are first looked for in the text without its digits.
    marks = data.translate(_FOLDED, _DIGITS)[len(data[:start].translate(None, _DIGITS)) :]
    if _may_have_odd_numbers(data, start, marks):
        data = _with_plain_numbers(data, start)
    with failing_as(_NOT_VALID):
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
    _check_width(
        data, start, marks, (0 if layout == "array" else 2) + (field != "pattern"), reading
    )
    is_empty = layout == "array" and not n  # SciPy would divide by n, and end the process
    with failing_as(_NOT_VALID):
        matrix = sp.coo_array((0, 0) if is_empty else mmread(io.BytesIO(data), spmatrix=False))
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


def _may_have_odd_numbers(data: bytes, start: int, marks: bytes) -> bool:
    """Whether there is a sign of a field like 1.5D+02, 1.5+02 or 1.5.2, or a last one like 1.5e."""
    shapes = marks.translate(None, b"+-")
    if shapes.translate(None, b".e \n") or data[-2] in b"eE+-":
        return True
    if shapes.translate(None, b" \n") and any(_holds(shapes, odd) for odd in _ODD_SHAPES):
        return True
    return any(sign in marks and inner.search(data, start) for sign, inner in _INNER_SIGNS.items())


def _holds(text: bytes, part: bytes) -> bool:
    """As `part in text`, which is slow on a text that has only a few distinct letters."""
    letters = np.frombuffer(text, np.uint8)
    is_start = np.ones(max(len(text) - len(part) + 1, 0), bool)
    for at, letter in enumerate(part):
        is_start &= letters[at : at + len(is_start)] == letter
    return bool(is_start.any())


def _with_plain_numbers(data: bytes, start: int) -> bytes:
    """The text with E for Fortran's D. SciPy would drop whatever follows the start of a number."""
    data = data[:start] + _FORTRAN_EXPONENT.sub(b"e", data[start:])
    if odd := next((match for match in _ODD_FIELD.finditer(data, start) if match[1]), None):
        problem = "a comma" if b"," in odd[1] else f"{odd[1].decode()[:60]!r}, not a number"
        line = line_at(data, odd.start())
        raise ValueError(f"line {line} has {problem}; use spaces and decimal points")
    if odd := _FRACTIONAL_COLUMN.search(data, start):  # SciPy would take the .5 of 2.5 for a weight
        line = line_at(data, odd.start())
        raise ValueError(f"line {line} has {odd[1].decode()}, where it needs an integer")
    return data


def _check_width(data: bytes, start: int, marks: bytes, width: int, reading: Reading) -> None:
    """Add a doubt if an entry has more fields than the banner says, as SciPy drops them."""
    if marks.count(b" ", marks.index(b"\n")) == (width - 1) * (marks.count(b"\n") - 1):
        return
    too_wide = re.compile(rb"\n[ \t]*+((?:[^\s%%]++[ \t]++){%d}[^\s%%][^\n%%]*)" % width)
    if entry := too_wide.search(data, start):
        reading.doubts.append(
            f"line {line_at(data, entry.end())} has {len(entry[1].split())} fields, but line 1 "
            f"declares {width}, so the rest were ignored; for weights, it must say 'real'"
        )


def _check_array(n: int, symmetry: str, count: int) -> None:
    """Raise unless all values are there. SciPy takes missing ones for 0, and can overrun."""
    below = n * (n - 1) // 2
    needed = {"general": n * n, "skew-symmetric": below}.get(symmetry, below + n)
    if count != needed:
        raise ValueError(f"it declares {needed:,} values, one to a line, but has {count:,}")
