"""DIMACS shortest-path files: `p sp n m`, then `a tail head length` for each arc."""

import re

import numpy as np

from gpugraph.io._listing import Listing, numbered_from_one, to_numbers, to_vertices
from gpugraph.io._table import WHITESPACE, read_table


def parse(text: str) -> Listing:
    text = re.sub(r"(?m)^[ \t]*c.*", "", text)
    if not re.match(r"\s*p[ \t]+sp[ \t]+\d+[ \t]+\d+[ \t]*\n", text):
        raise ValueError("the first line after the comments must be 'p sp vertices arcs'")
    table = read_table(text, WHITESPACE)
    n, m, arcs = int(table.iat[0, 2]), int(table.iat[0, 3]), table.iloc[1:]
    lines = arcs.index.to_numpy()
    if len(bad := np.flatnonzero(arcs[0] != "a")):
        raise ValueError(f"line {lines[bad[0]]} must be 'a tail head length'")
    tails, heads, lengths = (
        to_numbers(arcs[column].to_numpy(), lines, what)
        for column, what in enumerate(("the tail", "the head", "the length"), 1)
    )
    if len(arcs) != m:
        raise ValueError(f"it declares {m} arcs, but has {len(arcs)}; is the file cut short?")
    src, dst = to_vertices(tails, lines, n), to_vertices(heads, lines, n)
    return Listing("DIMACS", "directed", src, dst, lengths, numbered_from_one(n), "min")
