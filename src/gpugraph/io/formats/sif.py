"""Cytoscape's SIF: each line holds a vertex, a kind of interaction, and the vertices it reaches."""

import re

from gpugraph.graph.convert.columns import normalise_name
from gpugraph.graph.convert.listing import Listing
from gpugraph.io.formats.adjacency import listing_of
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, Record, lines_of, records


def parse(data: bytes, reading: Reading) -> Listing:
    # As in Cytoscape, a tab anywhere means that names may hold spaces.
    dialect = Dialect("\t" if b"\t" in data else SPACES, "#")
    lines = [
        (number, [fields[0], *filter(None, fields[1:])])
        for number, fields in records(lines_of(data, 0, 1), dialect)
    ]
    if lines and _is_header(lines[0][1]):
        number, names = lines.pop(0)
        if len(names) > 3:
            raise ValueError(
                f"line {number} names more columns than SIF has; to read it as a table, pass "
                "source=0, target=2, header=True"
            )
    if short := next((number for number, fields in lines if len(fields) == 2), None):
        raise ValueError(
            f"line {short} has two fields, but SIF needs a vertex, an interaction and another "
            "vertex; for a plain list of edges, pass format='edgelist'"
        )
    _check_lone_vertices(lines, reading)
    return listing_of("SIF", ((number, fields[:1] + fields[2:]) for number, fields in lines))


def _check_lone_vertices(lines: list[Record], reading: Reading) -> None:
    """Add a doubt if a line that has one field could be an edge, with another separator."""
    interactions = {fields[1] for _, fields in lines if len(fields) > 1}
    for number, (name, *rest) in lines:
        words = [] if rest else re.split(r"[ ,;]+", name)
        if len(words) > 2 and (words[1] in interactions or not interactions):
            reading.doubts.append(
                f"line {number} was read as one vertex; if it is an edge, separate the fields of "
                "every line by tabs, or those of every line by spaces"
            )
            return


def _is_header(fields: list[str]) -> bool:
    return len(fields) > 2 and normalise_name(fields[1]) in ("interaction", "interactiontype")
