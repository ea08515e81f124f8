"""Edge lists and CSV: two columns of ids, and perhaps weights, a header, a title and comments."""

from __future__ import annotations

import itertools
import re

import numpy as np

from gpugraph.graph.convert import columns, other_ends
from gpugraph.graph.convert.columns import Sample
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.convert.numbers import likely_marks
from gpugraph.graph.ids import PLAIN_INTEGER
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.checks import check_rows
from gpugraph.io.tables.headers import names_and_sample
from gpugraph.io.tables.records import SPACES, Dialect, lines_of, records
from gpugraph.io.tables.rows import read_rows
from gpugraph.io.tables.spellings import ids_of
from gpugraph.io.tables.table import Table
from gpugraph.io.tables.titles import title_length
from gpugraph.io.text import quoted_tuples, with_line_feeds

_DECLARES_DIRECTED = re.compile(r"(?i)\s*(#\s*directed\b|%\s*asym\b)")  # SNAP, KONECT
_DECLARES_SIDES = re.compile(r"(?i)\s*%\s*bip\b")  # KONECT's bipartite graphs
_KONECT = re.compile(r"(?i)\s*%\s*(a?sym|bip)\b")
_ARROWS: dict[str, Kind] = {
    "->": "directed",
    "-->": "directed",
    "=>": "directed",
    "--": "edges",
    "-": "edges",
}


def parse(data: bytes, reading: Reading) -> Listing:
    data = quoted_tuples(_dictionaries_to_weights(data))
    head, comments = survey.first_lines(data, reading)
    if not head:
        hint = f"; lines that start with one of {reading.comments!r} are comments= (--comments)"
        raise ValueError("it lists no edges" + (hint if comments else ""))
    if reading.skip_rows is None:
        head = head[title_length(head, reading) :]
    dialect = Dialect(reading.delimiter or survey.delimiter_of(head), reading.comments)
    all_records = records(lines_of(data, head[0].start, head[0].number), dialect)
    first_records = list(itertools.islice(all_records, survey.SAMPLE_LINES - 1))
    names, sample, has_header = names_and_sample(first_records, comments, dialect, reading)

    arrow = _arrow_kind(names, sample, dialect, reading)
    ends = (0, 2) if arrow else columns.find_ends(names, sample, reading)
    is_konect = len(names) == 4 and any(_KONECT.match(line.text) for line in comments)
    n_candidates = 3 if is_konect and reading.weight is True else len(names)  # then comes a time
    weight = columns.find_weight(names[:n_candidates], ends, sample, reading)
    first_weights = [] if weight is None else [row[weight] for row in sample]
    first_edge_line, _ = first_records[1 if has_header else 0]
    first = next((line for line in head if line.number >= first_edge_line), head[-1])
    table = Table(
        start=first.start,
        first_line=first.number,
        dialect=dialect,
        width=len(names),
        ends=ends,
        weight=weight,
        decimal=reading.decimal,
        likely_decimals=likely_marks(first_weights, dialect.delimiter),
        has_integer_ids=all(PLAIN_INTEGER.fullmatch(row[at]) for row in sample for at in ends),
    )

    rows = read_rows(data, table)
    check_rows(rows, data, table, names if has_header else None, comments, reading)
    description = f"an edge list {'with' if has_header else 'without'} a header"
    kind: Kind = "edges"
    if arrow == "directed":
        kind = "directed"
    elif any(_DECLARES_DIRECTED.match(line.text) for line in comments):
        kind = "arcs"
    listing = Listing(description, kind, rows.ids, rows.tails, rows.heads, rows.weights)
    listing = columns.described(listing, names, ends, weight)
    listing = columns.with_unread_amounts(listing, names, ends, sample, reading)
    if not arrow:
        other_ends.check(names, sample, ends, listing, reading)
    if (column := columns.find_direction(names, sample)) is not None:
        return listing.with_directions(_goes_both_ways(data, table, column))
    if any(_DECLARES_SIDES.match(line.text) for line in comments):
        return _with_two_sides(listing)
    return listing


def _arrow_kind(
    names: list[str], sample: Sample, dialect: Dialect, reading: Reading
) -> Kind | None:
    """What the arrows say, if every row reads like "a -> b" or "a -- b"."""
    if dialect.delimiter != SPACES or len(names) < 3 or reading.target is not None:
        return None
    middles = {row[1] for row in sample}
    return _ARROWS.get(middles.pop()) if len(middles) == 1 else None


def _dictionaries_to_weights(data: bytes) -> bytes:
    """The text with a weight for each dictionary that networkx.write_edgelist ends a line with."""
    if b"}" not in data and b"\n" in data[:65536]:
        return data  # the scanner takes CRLF as it is, but not CR alone

    def weight_in(dictionary: re.Match[bytes]) -> bytes:
        if not dictionary[0].endswith(b"}"):
            return dictionary[0]
        weight = re.search(rb"'weight': (?:np\.\w+\()?([^,})]+)", dictionary[0])
        return weight[1] if weight else b"1"

    data = with_line_feeds(data).replace(b" {}\n", b" 1\n")
    return re.sub(rb"(?m)\{(?<=[ \t,]\{)(?:'.*|\}$)", weight_in, data)


def _goes_both_ways(data: bytes, table: Table, column: int) -> np.ndarray | bool:
    """Whether each edge is undirected, by Gephi's column. One bool stands for all."""
    body = data[table.start :].lower()
    undirected = body.count(b"undirected")
    if not undirected or undirected == body.count(b"directed"):
        return bool(undirected)
    kinds = (row[column : column + 1] for _, row in records(table.lines(data), table.dialect))
    return np.array(["".join(kind).lower() == "undirected" for kind in kinds])


def _with_two_sides(listing: Listing) -> Listing:
    """The listing with L or R before each id, since KONECT numbers both sides from 1."""
    left, tails = np.unique(listing.tails, return_inverse=True)
    right, heads = np.unique(listing.heads, return_inverse=True)
    if len(left) + len(right) == len(listing.ids):
        return listing
    names = [f"L{one}" for one in listing.ids[left]] + [f"R{one}" for one in listing.ids[right]]
    ids, row_of = ids_of(names)
    description = f"{listing.description}, with L and R before the ids of its two sides"
    tails, heads = row_of[tails], row_of[len(left) + heads]
    return listing._replace(
        description=description, kind="edges", ids=ids, tails=tails, heads=heads
    )
