"""DIMACS files: `p sp n m` and then `a tail head length`, or `p edge n m` and then `e u v`."""

import re

import numpy as np

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.io.formats.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, records
from gpugraph.io.tables.rows import Table, read_rows
from gpugraph.io.text import line_at, with_line_feeds

_PROBLEM = re.compile(
    rb"(?m)^[ \t]*p[ \t]+(sp|edges?|col)[ \t]+(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n"
)


def parse(data: bytes, reading: Reading) -> Listing:
    data = with_line_feeds(data)
    first = re.search(rb"(?m)^[ \t]*+[^c\n]", data)
    if not first or not (problem := _PROBLEM.match(data, first.start())):
        raise ValueError("the first line after the comments must be 'p sp vertices arcs'")
    n, m, start, has_arcs = int(problem[2]), int(problem[3]), problem.end(), problem[1] == b"sp"
    form = "a tail head length" if has_arcs else "e vertex vertex"
    layout = len(form.split()), (1, 2), 3 if has_arcs else None, ".", set[str](), True
    table = Table(start, line_at(data, start), Dialect(SPACES, "c"), *layout)
    rows = read_rows(data, table)
    count, ids = len(rows.tails), rows.ids
    are_vertices = ids.dtype != object and ((ids >= 1) & (ids <= min(n, 2**62))).all()
    if not are_vertices or data.count(f"\n{form[:2]}".encode()) != count:
        _check_lines(data, table, form, n)
    # Lists of edges differ on whether to give, and to count, both directions.
    if count != m and (has_arcs or m not in (2 * count, count / 2)):
        raise ValueError(f"it declares {m} arcs, but has {count}; is the file cut short?")
    check_declared_vertices(n, count)
    tails, heads = (ends if len(ids) == n else ids[ends] - 1 for ends in (rows.tails, rows.heads))
    kind: Kind = "directed" if has_arcs else "edges"
    return Listing("DIMACS", kind, np.arange(1, n + 1), tails, heads, rows.weights, "min")


def _check_lines(data: bytes, table: Table, form: str, n: int) -> None:
    for line, (letter, *ends) in records(table.lines(data), table.dialect):
        if letter != form[0]:
            raise ValueError(f"line {line} must be {form!r}")
        for end in ends[:2]:
            if not (re.fullmatch(r"[1-9][0-9]{0,17}(\.0+)?", end) and float(end) <= n):
                raise ValueError(f"line {line}: vertex {end} is not one of 1 to {n}")
