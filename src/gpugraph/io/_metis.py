"""METIS files: a line `n m [fmt [ncon]]`, then one line of neighbours for each vertex 1 to n."""

import re

import numpy as np

from gpugraph.io._listing import Listing, numbered_from_one, to_numbers, to_vertices

_HEADER = re.compile(r"\s*(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d+))?)?\s*")


def parse(text: str) -> Listing:
    lines = [
        (number, line)
        for number, line in enumerate(text.rstrip().split("\n"), 1)
        if not line.lstrip().startswith("%")
    ]
    start = next((at for at, (_, line) in enumerate(lines) if line.strip()), None)
    if start is None or not (header := _HEADER.fullmatch(lines[start][1])):
        number = 1 if start is None else lines[start][0]
        raise ValueError(f"line {number} must be a METIS header, 'vertices edges [format]'")
    n, m, body = int(header[1]), int(header[2]), lines[start + 1 :]
    has_size, has_vertex_weights, has_weights = map(int, (header[3] or "").zfill(3))
    skip, step = has_size + has_vertex_weights * int(header[4] or 1), 1 + has_weights
    if extra := [number for number, line in body[n:] if line.strip()]:
        raise ValueError(
            f"line {extra[0]}: the header declares only {n} vertices, and a blank line counts as "
            "one; for an edge list, pass format='edgelist'"
        )

    fields, degrees = [], []
    for number, line in body[:n]:
        row = line.split()[skip:]
        if len(row) % step:
            raise ValueError(f"line {number}: a neighbour lacks its weight")
        fields += row
        degrees.append(len(row) // step)
    rows = np.repeat(np.arange(len(degrees)), np.array(degrees, int))
    src, line_numbers = rows + 1, np.array([number for number, _ in body[:n]], int)[rows]
    values = to_numbers(np.array(fields, object), np.repeat(line_numbers, step), "a field")
    dst = to_vertices(values[::step], line_numbers, n)
    loops = int((src == dst).sum())
    if len(dst) not in (2 * m, 2 * m - loops):
        raise ValueError(
            f"the header declares {m} edges, each listed from both ends, but {len(dst)} "
            "neighbours follow; is the file cut short?"
        )
    ids = numbered_from_one(n)
    weights = values[1::2] if has_weights else None
    _check_mirrored(src, dst, np.ones(len(dst)) if weights is None else weights, line_numbers)
    return Listing("METIS", "mirrored", src, dst, weights, ids)


def _check_mirrored(
    src: np.ndarray, dst: np.ndarray, weights: np.ndarray, lines: np.ndarray
) -> None:
    keys, mirrors = src << 32 | dst, dst << 32 | src
    one, other = np.lexsort((weights, keys)), np.lexsort((weights, mirrors))
    differs = (keys[one] != mirrors[other]) | (weights[one] != weights[other])
    if differs.any():
        first, second = one[differs.argmax()], other[differs.argmax()]
        at = first if keys[first] <= mirrors[second] else second
        raise ValueError(
            f"line {lines[at]}: vertex {src[at]} lists {dst[at]}, which does not list it back "
            "with the same weight"
        )
