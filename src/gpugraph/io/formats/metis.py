"""METIS files: a line `n m [fmt [ncon]]`, then one line of neighbours for each vertex 1 to n."""

import io
import re
from typing import NamedTuple

import numpy as np

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.reading import Reading
from gpugraph.io.text import with_line_feeds

_HEADER = re.compile(rb"\s*(\d{1,30})\s+(\d{1,30})(?:\s+([01]{1,3})(?:\s+(\d{1,9}))?)?\s*")
_TRIMMED_LINES = 50  # blank ones at the end are isolated vertices, but editors remove them


class _Line(NamedTuple):
    vertex: int  # its row
    number: int
    text: bytes


def parse(data: bytes, reading: Reading) -> Listing:
    header, body, n_lines = _split(data)
    n, m = int(header[1]), int(header[2])
    has_size, has_vertex_weights, has_weights = map(int, (header[3] or b"").decode().zfill(3))
    vertex_fields = has_size + has_vertex_weights * int(header[4] or 1)  # before the neighbours
    edge_fields = 1 + has_weights
    if n > 2 * n_lines + _TRIMMED_LINES:
        raise ValueError(
            f"the header declares {n:,} vertices, each with a line, but {n_lines:,} follow; "
            "is the file cut short?"
        )
    if extra := [line.number for line in body if line.vertex >= n]:
        raise ValueError(
            f"line {extra[0]}: the header declares only {n} vertices, and a blank line counts as "
            "one; for an edge list, pass format='edgelist'"
        )

    fields, counts = _fields(body, vertex_fields)
    if len(odd := np.flatnonzero(counts % edge_fields)):
        raise ValueError(f"line {body[odd[0]].number}: a neighbour lacks its weight")
    vertices = np.array([line.vertex for line in body], np.int32)
    tails = np.repeat(vertices, counts // edge_fields)
    heads = fields[::edge_fields]
    weights = fields[1::2] if has_weights else None
    if len(bad := np.flatnonzero((heads < 1) | (heads > n) | (heads != np.floor(heads)))):
        line = body[vertices.searchsorted(tails[bad[0]])].number
        raise ValueError(f"line {line}: vertex {heads[bad[0]]:.15g} is not one of 1 to {n}")
    heads = heads.astype(np.int32) - 1
    if len(heads) not in (2 * m, 2 * m - int(np.count_nonzero(tails == heads))):
        raise ValueError(
            f"the header declares {m} edges, each listed from both ends, but {len(heads)} "
            "neighbours follow; is the file cut short?"
        )
    if (at := _unmirrored(tails, heads, weights)) is not None:
        line = body[vertices.searchsorted(tails[at])].number
        raise ValueError(
            f"line {line}: vertex {tails[at] + 1} lists {heads[at] + 1}, which does not list it "
            "back with the same weight"
        )
    return Listing("METIS", "mirrored", np.arange(1, n + 1), tails, heads, weights)


def _split(data: bytes) -> tuple[re.Match[bytes], list[_Line], int]:
    """The header, the later lines that are not blank, and their count with those that are."""
    lines = (
        (number, text)
        for number, text in enumerate(io.BytesIO(with_line_feeds(data)), 1)
        if not text.lstrip().startswith(b"%")
    )
    number, text = next(((number, text) for number, text in lines if text.strip()), (1, b""))
    if not (header := _HEADER.fullmatch(text)):
        raise ValueError(f"line {number} must be a METIS header, 'vertices edges [format]'")
    body = []
    count = 0
    for count, (number, text) in enumerate(lines, 1):
        if text.strip():
            body.append(_Line(count - 1, number, text))
    return header, body, count


def _fields(body: list[_Line], skip: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers after the first `skip` of each line, and how many each line has."""
    rows = []
    for _, number, line in body:
        is_plain = not line.translate(None, b"0123456789 \t\n")
        try:  # `fromstring` is quicker, but before NumPy 2.3 a bad field is no error
            row = (
                np.fromstring(line, np.int64, sep=" ")
                if is_plain
                else np.array(line.split(), float)
            )
        except ValueError:
            row = np.array([np.nan])
        if not is_plain and np.isnan(row).any():
            raise ValueError(f"line {number}: a field is not a number")
        rows.append(row[skip:])
    return np.concatenate([np.zeros(0, int), *rows]), np.array(list(map(len, rows)), int)


def _unmirrored(tails: np.ndarray, heads: np.ndarray, weights: np.ndarray | None) -> int | None:
    """The position of an arc whose opposite is missing or has another weight, if there is one."""
    keys = tails.astype(np.int64) << 32 | heads
    mirrors = heads.astype(np.int64) << 32 | tails
    if weights is None and np.array_equal(np.sort(keys), np.sort(mirrors)):
        return None
    weights = np.ones(len(keys)) if weights is None else weights
    by_key = np.lexsort((weights, keys))
    by_mirror = np.lexsort((weights, mirrors))
    differs = (keys[by_key] != mirrors[by_mirror]) | (weights[by_key] != weights[by_mirror])
    if not differs.any():
        return None
    first, second = by_key[differs.argmax()], by_mirror[differs.argmax()]
    return first if keys[first] <= mirrors[second] else second
