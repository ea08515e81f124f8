"""METIS files: a line `n m [fmt [ncon]]`, then one line of neighbours for each vertex 1 to n."""

import re

import numpy as np

from gpugraph.io._listing import Listing, Reading
from gpugraph.io._source import with_line_feeds

_HEADER = re.compile(rb"\s*(\d{1,30})\s+(\d{1,30})(?:\s+([01]{1,3})(?:\s+(\d{1,9}))?)?\s*")
_TRIMMED_LINES = 50  # blank ones at the end are isolated vertices, but editors remove them


def parse(data: bytes, reading: Reading) -> Listing:
    lines = [
        (number, line)
        for number, line in enumerate(with_line_feeds(data).split(b"\n")[:-1], 1)
        if not line.lstrip().startswith(b"%")
    ]
    start = next((at for at, (_, line) in enumerate(lines) if line.strip()), None)
    if start is None or not (header := _HEADER.fullmatch(lines[start][1])):
        number = 1 if start is None else lines[start][0]
        raise ValueError(f"line {number} must be a METIS header, 'vertices edges [format]'")
    n, m, body = int(header[1]), int(header[2]), lines[start + 1 :]
    has_size, has_vertex_weights, has_weights = map(int, (header[3] or b"").decode().zfill(3))
    skip, step = has_size + has_vertex_weights * int(header[4] or 1), 1 + has_weights
    if n > 2 * len(body) + _TRIMMED_LINES:
        raise ValueError(
            f"the header declares {n:,} vertices, each with a line, but {len(body):,} follow; "
            "is the file cut short?"
        )
    if extra := [number for number, line in body[n:] if line.strip()]:
        raise ValueError(
            f"line {extra[0]}: the header declares only {n} vertices, and a blank line counts as "
            "one; for an edge list, pass format='edgelist'"
        )

    body = body[:n]
    fields, counts = _fields(body, skip)
    if len(odd := np.flatnonzero(counts % step)):
        raise ValueError(f"line {body[odd[0]][0]}: a neighbour lacks its weight")
    tails = np.repeat(np.arange(len(body), dtype=np.int32), counts // step)
    heads, weights = fields[::step], fields[1::2] if has_weights else None
    if len(bad := np.flatnonzero((heads < 1) | (heads > n) | (heads != np.floor(heads)))):
        line = body[tails[bad[0]]][0]
        raise ValueError(f"line {line}: vertex {heads[bad[0]]:.15g} is not one of 1 to {n}")
    heads = heads.astype(np.int32) - 1
    if len(heads) not in (2 * m, 2 * m - int(np.count_nonzero(tails == heads))):
        raise ValueError(
            f"the header declares {m} edges, each listed from both ends, but {len(heads)} "
            "neighbours follow; is the file cut short?"
        )
    if (at := _unmirrored(tails, heads, weights)) is not None:
        raise ValueError(
            f"line {body[tails[at]][0]}: vertex {tails[at] + 1} lists {heads[at] + 1}, which does "
            "not list it back with the same weight"
        )
    return Listing("METIS", "mirrored", np.arange(1, n + 1), tails, heads, weights)


def _fields(body: list[tuple[int, bytes]], skip: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers after the first `skip` of each line, and how many each line has."""
    rows = []
    for number, line in body:
        dtype = float if line.translate(None, b"0123456789 \t") else np.int64
        try:
            row = np.fromstring(line, dtype, sep=" ") if line.strip() else np.zeros(0, int)
        except ValueError:
            row = np.array([np.nan])
        if dtype is float and np.isnan(row).any():
            raise ValueError(f"line {number}: a field is not a number")
        rows.append(row[skip:])
    return np.concatenate([np.zeros(0, int), *rows]), np.array(list(map(len, rows)), int)


def _unmirrored(tails: np.ndarray, heads: np.ndarray, weights: np.ndarray | None) -> int | None:
    keys, mirrors = (a.astype(np.int64) << 32 | b for a, b in ((tails, heads), (heads, tails)))
    if weights is None and np.array_equal(np.sort(keys), np.sort(mirrors)):
        return None
    weights = np.ones(len(keys)) if weights is None else weights
    one, other = np.lexsort((weights, keys)), np.lexsort((weights, mirrors))
    differs = (keys[one] != mirrors[other]) | (weights[one] != weights[other])
    if not differs.any():
        return None
    first, second = one[differs.argmax()], other[differs.argmax()]
    return first if keys[first] <= mirrors[second] else second
