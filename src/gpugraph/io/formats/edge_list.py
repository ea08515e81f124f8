"""Edge lists and CSV: two columns of ids, and perhaps weights, a header, a title and comments."""

from __future__ import annotations

import itertools
import re

import numpy as np

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.columns import Sample
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.convert.numbers import decimal_marks, is_number
from gpugraph.graph.ids import PLAIN_INTEGER
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import SPACES, Dialect, lines_of, records
from gpugraph.io.tables.rows import Rows, read_rows
from gpugraph.io.tables.spellings import ids_of
from gpugraph.io.tables.survey import Line
from gpugraph.io.tables.table import Table
from gpugraph.io.text import with_line_feeds

_DECLARES_DIRECTED = re.compile(r"(?i)\s*(#\s*directed\b|%\s*asym\b)")  # SNAP, KONECT
_DECLARES_SIDES = re.compile(r"(?i)\s*%\s*bip\b")  # KONECT's bipartite graphs
_DECLARES_COUNT = re.compile(
    r"(?i)\s*(?:#\s*nodes: *\d+\s+edges: *(\d{1,18})|% (\d{1,18}) \d+ \d+)\s*"
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|[A-Z/0]{3,6}!)(?=[,;\t])")
_MANGLED_NUMBER = re.compile(r"[1-9]\d{0,2}([,.\xa0\u202f]\d{3})+|\d([.,]\d+)?E\+\d+|-")
_SAY_WHICH = "say which with header= (--header or --no-header)"
_ARROWS: dict[str, Kind] = {
    "->": "directed",
    "-->": "directed",
    "=>": "directed",
    "--": "edges",
    "-": "edges",
}


def parse(data: bytes, reading: Reading) -> Listing:
    data = _dictionaries_to_weights(data)
    head, comments = survey.first_lines(data, reading)
    if not head:
        hint = f"; lines that start with one of {reading.comments!r} are comments= (--comments)"
        raise ValueError("it lists no edges" + (hint if comments else ""))
    if reading.skip_rows is None:
        head = head[survey.title_length(head, reading) :]
    dialect = Dialect(reading.delimiter or survey.delimiter_of(head), reading.comments)
    all_records = records(lines_of(data, head[0].start, head[0].number), dialect)
    first_records = list(itertools.islice(all_records, survey.SAMPLE_LINES - 1))
    names, sample, has_header = _names_and_sample(first_records, comments, dialect, reading)

    arrow = _arrow_kind(names, sample, dialect, reading)
    ends = (0, 2) if arrow else columns.find_ends(names, sample, reading)
    weight = columns.find_weight(names, ends, sample, reading)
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
        likely_decimals=_likely_decimals(sample, weight, dialect),
        has_integer_ids=all(PLAIN_INTEGER.fullmatch(row[at]) for row in sample for at in ends),
    )

    rows = read_rows(data, table)
    if has_header:
        _check_header(rows, data, table, names, reading)
    else:
        _check_first_edge(rows, table, reading)
    _check_comments(rows, comments, table, reading)
    _check_formatted_numbers(rows, reading)
    _check_counts(rows, table, has_header, reading)
    if dialect.delimiter == SPACES and rows.remarks.short_lines:
        reading.doubts.append(
            f"line {rows.remarks.short_lines[0]} has fewer fields than the first row; if ids hold "
            "spaces, quote them; if each line lists a vertex's neighbours, pass format='adjlist'"
        )
    description = f"an edge list {'with' if has_header else 'without'} a header"
    if weight is not None:
        description += f", with weights from {columns.title(names, weight)}"
    kind: Kind = "edges"
    if arrow == "directed":
        kind = "directed"
    elif any(_DECLARES_DIRECTED.match(line.text) for line in comments):
        kind = "arcs"
    listing = Listing(description, kind, rows.ids, rows.tails, rows.heads, rows.weights)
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


def _likely_decimals(sample: Sample, weight: int | None, dialect: Dialect) -> set[str]:
    """The decimal marks that the first weights point to. Semicolons go with decimal commas."""
    if weight is None:
        return set()
    weights = [row[weight] for row in sample]
    marks = decimal_marks(weights)
    if not marks and dialect.delimiter == ";" and any("," in field for field in weights):
        return {","}
    return marks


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


def _names_and_sample(
    first_records: list[tuple[int, list[str]]],
    comments: list[Line],
    dialect: Dialect,
    reading: Reading,
) -> tuple[list[str], Sample, bool]:
    """The columns' names, blank if they have none; the first rows; and if there is a header."""
    if not first_records:
        raise ValueError("it lists no edges")
    number, first = first_records[0]
    rest = [fields for _, fields in first_records[1:]]
    if sum(map(bool, first)) < 2 and len(first) < 3:
        raise ValueError(
            f"line {number} has one field, but an edge needs two ids. If they are not separated by "
            "spaces, tabs, commas or semicolons, pass delimiter=; to skip a title, skip_rows=; if "
            "each line lists a vertex's neighbours, format='adjlist'"
        )
    has_row_numbers = all(len(row) == len(first) + 1 and row[0].isdecimal() for row in rest)
    if rest and has_row_numbers and rest[0][-1] and columns.named_ends(first):
        first = ["", *first]  # R's write.table leaves out the name of its row numbers
    rest = [(row + [""] * len(first))[: len(first)] for row in rest]
    above = [line for line in comments if line.number < number]
    if reading.header is None and above:  # SNAP and numpy.savetxt name the columns in a comment
        text = above[-1].text.strip().lstrip(reading.comments)
        names = survey.fields_of(above[-1]._replace(text=text), dialect.delimiter)
        is_data = not survey.is_header(first, rest, Reading())
        if is_data and len(names) == len(first) and survey.names_its_ends(names, reading):
            return names, [first, *rest], False
    has_header = reading.header
    if has_header is None:
        has_header = survey.is_header(first, rest, reading)
    if not has_header:
        return [""] * len(first), [first, *rest], False
    if not rest:
        raise ValueError("it lists no edges")
    is_wide = len(first) > 4 or (len(first) > 2 and not first[0] and not first[1].isdecimal())
    if is_wide and [row[0] for row in rest] == first[1 : survey.SAMPLE_LINES - 1]:
        raise ValueError(
            "it is an adjacency matrix rather than a list of edges; load it with "
            "frame = pandas.read_csv(path, index_col=0), then Graph(frame, ids=frame.index)"
        )
    return first, rest, True


def _check_header(
    rows: Rows, data: bytes, table: Table, names: list[str], reading: Reading
) -> None:
    """Raise if the header comes again as a row, and warn if it could be an edge."""
    is_sure = reading.header or reading.source or any(map(columns.WEIGHT.fullmatch, names))
    if rows.ids.dtype != object or is_sure:
        return
    tail, head = (np.flatnonzero(rows.ids == names[at]) for at in table.ends)
    if len(tail) and len(head) and columns.named_ends(names):
        repeats = (rows.tails == tail[0]) & (rows.heads == head[0])
        if repeats.any():
            line = table.line_of_row(data, int(np.argmax(repeats)))
            raise ValueError(f"line {line} repeats the header; remove it")
    if (len(tail) or len(head)) and not any(map(is_number, names)):
        reading.doubts.append(
            f"the first row ({', '.join(names)}) could be an edge but was read as a header; "
            + _SAY_WHICH
        )


def _check_first_edge(rows: Rows, table: Table, reading: Reading) -> None:
    """Warn if the first edge could be a header, which only the whole file can show."""
    if rows.ids.dtype != object:
        return
    pair = [rows.tails[0], rows.heads[0]]
    words = rows.ids[pair].tolist()
    if reading.header is not None or any(map(is_number, words)) or len(rows.tails) == 1:
        return
    recurs = any((ends[1:] == row).any() for ends in (rows.tails, rows.heads) for row in pair)
    if not recurs or columns.named_ends(words):
        reading.doubts.append(
            f"line {table.first_line} ({', '.join(words)}) could be a header but was read as an "
            f"edge; {_SAY_WHICH}"
        )


def _check_comments(rows: Rows, first_comments: list[Line], table: Table, reading: Reading) -> None:
    """Warn if comments promise more edges than there are, or could be edges themselves."""
    for line in first_comments:
        declared = _DECLARES_COUNT.fullmatch(line.text)
        if declared and (count := int(declared[1] or declared[2])) > len(rows.tails):
            reading.doubts.append(
                f"line {line.number} declares {count:,} edges, but "
                f"{len(rows.tails):,} follow; is the file cut short?"
            )
    comments = {line.number: line.text.strip() for line in first_comments} | dict(
        rows.remarks.comments
    )
    for number, text in comments.items():
        if error := _SPREADSHEET_ERROR.match(text):
            raise ValueError(f"line {number} has the spreadsheet error {error[0]} for an id")
    unspaced = [
        Line(number, 0, text) for number, text in comments.items() if re.match(r".\w", text)
    ]
    if not unspaced or rows.ids.dtype != object:
        return
    remedy = "put the ids in double quotes, or pass comments='' (--comments '')"
    if marked := next((name for name in rows.ids if name[0] in reading.comments), None):
        starts = {line.text[0] for line in unspaced}
        if marked[0] in starts and (rows.ids[rows.heads] == marked).any():
            raise ValueError(
                f"ids such as {marked!r} make it unclear which lines are comments; {remedy}"
            )
    ids = set(rows.ids)
    for line in unspaced:
        fields = survey.fields_of(line._replace(text=line.text[1:]), table.dialect.delimiter)
        if len(fields) == table.width and fields[0] not in ids and fields[table.ends[1]] in ids:
            reading.doubts.append(
                f"line {line.number} could be an edge but was skipped as a comment; if it is one, "
                + remedy
            )
            return


def _check_formatted_numbers(rows: Rows, reading: Reading) -> None:
    """Warn of ids such as 1,200 or 1.2E+03, since a spreadsheet saves a number as it shows it."""
    if rows.ids.dtype != object:
        return
    if all(PLAIN_INTEGER.fullmatch(name) or _MANGLED_NUMBER.fullmatch(name) for name in rows.ids):
        name = next(filter(_MANGLED_NUMBER.fullmatch, rows.ids), None)
        if name is not None:
            reading.doubts.append(
                f"{name!r} is not a plain integer, so all ids were read as text; if they are "
                "numbers, save the columns without formatting"
            )


def _check_counts(rows: Rows, table: Table, has_header: bool, reading: Reading) -> None:
    """Warn if the first row is n and m, above m edges between ids from 0 or 1 up to about n."""
    if table.width != 2 or has_header or reading.skip_rows is not None:
        return
    n, m = rows.ids[[rows.tails[0], rows.heads[0]]].tolist()
    if m != len(rows.tails) - 1 or m < 3:
        return
    if n - int(rows.ids[max(rows.tails[1:].max(), rows.heads[1:].max())]) in (0, 1):
        reading.doubts.append(
            f"line {table.first_line} could count the vertices and edges, but was read as an edge; "
            + survey.SAY_HOW_MANY
        )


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
    return Listing(description, "edges", ids, tails, heads, listing.weights)
