"""Adjacency lists: each line holds a vertex and then its neighbours, by id."""

from collections.abc import Iterable

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import Dialect, Record, lines_of, records
from gpugraph.io.tables.spellings import ids_of
from gpugraph.io.text import quoted_tuples


def parse(data: bytes, reading: Reading) -> Listing:
    data = quoted_tuples(data)
    head, _ = survey.first_lines(data, reading)
    if not head:
        raise ValueError("it lists no vertices")
    longest = max(head, key=lambda line: len(line.text))
    dialect = Dialect(reading.delimiter or survey.delimiter_of([longest]), reading.comments)
    lines = records(lines_of(data, head[0].start, head[0].number), dialect)
    return listing_of("an adjacency list", lines)


def listing_of(description: str, lines: Iterable[Record]) -> Listing:
    """The edges on numbered lines that each hold a vertex and then its neighbours."""
    code_of: dict[str, int] = {}
    tails: list[int] = []
    heads: list[int] = []
    for number, fields in lines:
        if not fields[0]:
            raise ValueError(f"line {number} must start with a vertex's id")
        tail, *neighbours = (code_of.setdefault(name, len(code_of)) for name in fields if name)
        tails += [tail] * len(neighbours)
        heads += neighbours
    if not code_of:
        raise ValueError("it lists no vertices")
    ids, row_of = ids_of(list(code_of))
    return Listing(description, "edges", ids, row_of[tails], row_of[heads], None)
