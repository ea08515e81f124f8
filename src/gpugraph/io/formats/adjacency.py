"""Adjacency lists: each line holds a vertex and then its neighbours, by id."""

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import Dialect, lines_of, records
from gpugraph.io.tables.spellings import ids_of


def parse(data: bytes, reading: Reading) -> Listing:
    head, _ = survey.first_lines(data, reading)
    if not head:
        raise ValueError("it lists no vertices")
    longest = max(head, key=lambda line: len(line.text))
    dialect = Dialect(reading.delimiter or survey.delimiter_of([longest]), reading.comments)
    code_of: dict[str, int] = {}
    tails: list[int] = []
    heads: list[int] = []
    for number, fields in records(lines_of(data, head[0].start, head[0].number), dialect):
        if not fields[0]:
            raise ValueError(f"line {number} must start with a vertex's id")
        tail, *neighbours = (code_of.setdefault(name, len(code_of)) for name in fields if name)
        tails += [tail] * len(neighbours)
        heads += neighbours
    ids, row_of = ids_of(list(code_of))
    return Listing("an adjacency list", "edges", ids, row_of[tails], row_of[heads], None)
