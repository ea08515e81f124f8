"""DIMACS files: `p sp n m` and then `a tail head length`, or `p edge n m` and then `e u v`."""

import re

import numpy as np

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, records
from gpugraph.io.tables.rows import read_rows
from gpugraph.io.tables.table import Table
from gpugraph.io.text import line_at, with_line_feeds

_PROBLEM = re.compile(
    rb"(?m)^[ \t]*p[ \t]+(sp|edges?|col)[ \t]+(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n"
)


def parse(data: bytes, reading: Reading) -> Listing:
    data = with_line_feeds(data)
    first = re.search(rb"(?m)^[ \t]*+[^c\n]", data)
    if not first or not (problem := _PROBLEM.match(data, first.start())):
        raise ValueError("the first line after the comments must be 'p sp vertices arcs'")
    has_arcs = problem[1] == b"sp"
    n, m = int(problem[2]), int(problem[3])
    form = "a tail head length" if has_arcs else "e vertex vertex"
    table = Table(
        start=problem.end(),
        first_line=line_at(data, problem.end()),
        dialect=Dialect(SPACES, comments="c"),
        width=len(form.split()),
        ends=(1, 2),
        weight=3 if has_arcs else None,
        decimal=".",
        likely_decimals=set(),
        has_integer_ids=True,
    )
    rows = read_rows(data, table)
    count = len(rows.tails)
    ids = rows.ids
    are_vertices = ids.dtype != object and ((ids >= 1) & (ids <= min(n, 2**62))).all()
    if not are_vertices or data.count(f"\n{form[:2]}".encode()) != count:
        _check_lines(data, table, form, n)
    # Lists of edges differ on whether to give, and to count, both directions.
    if count != m and (has_arcs or m not in (2 * count, count / 2)):
        raise ValueError(f"it declares {m} arcs, but has {count}; is the file cut short?")
    check_declared_vertices(n, count)
    tails, heads = (ends if len(ids) == n else ids[ends] - 1 for ends in (rows.tails, rows.heads))
    kind: Kind = "directed" if has_arcs else "edges"
    all_ids = np.arange(1, n + 1)
    return Listing("DIMACS", kind, all_ids, tails, heads, rows.weights, duplicates="min")


def _check_lines(data: bytes, table: Table, form: str, n: int) -> None:
    """Raise at the first line that is not of this form, or that names no vertex of 1 to n."""
    for line, (letter, *ends) in records(table.lines(data), table.dialect):
        if letter != form[0]:
            raise ValueError(f"line {line} must be {form!r}")
        for end in ends[:2]:
            if not (re.fullmatch(r"[1-9][0-9]{0,17}(\.0+)?", end) and float(end) <= n):
                raise ValueError(f"line {line}: vertex {end} is not one of 1 to {n}")
