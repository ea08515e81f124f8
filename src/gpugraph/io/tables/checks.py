"""Checks on the rows of an edge list, for what only the whole file can show."""

from __future__ import annotations

import re

import numpy as np

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.numbers import is_number
from gpugraph.graph.ids import PLAIN_INTEGER
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import SPACES
from gpugraph.io.tables.rows import Rows
from gpugraph.io.tables.survey import Line
from gpugraph.io.tables.table import Table

_DECLARES_COUNT = re.compile(
    r"(?i)\s*(?:#\s*nodes: *\d+\s+edges: *(\d{1,18})|% (\d{1,18}) \d+ \d+)\s*"
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|[A-Z/0]{3,6}!)(?=[,;\t])")
_MANGLED_NUMBER = re.compile(r"[1-9]\d{0,2}([,.\xa0\u202f]\d{3})+|\d([.,]\d+)?E\+\d+|-")


def check_rows(
    rows: Rows,
    data: bytes,
    table: Table,
    header: list[str] | None,
    comments: list[Line],
    reading: Reading,
) -> None:
    """Raise if the file cannot be what it was read as, and add a doubt if it may not be."""
    if header:
        _check_header(rows, data, table, header, reading)
    else:
        _check_first_edge(rows, table, reading)
    _check_comments(rows, comments, table, reading)
    _check_formatted_numbers(rows, reading)
    _check_counts(rows, table, bool(header), reading)
    _check_brackets(rows, reading)
    if table.dialect.delimiter == SPACES and rows.remarks.short_lines:
        reading.doubts.append(
            f"line {rows.remarks.short_lines[0]} has fewer fields than the first row; if ids hold "
            "spaces, quote them; if each line lists a vertex's neighbours, pass format='adjlist'"
        )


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
            + survey.SAY_HEADER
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
            f"edge; {survey.SAY_HEADER}"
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


def _check_brackets(rows: Rows, reading: Reading) -> None:
    """Warn if the first id opens a bracket that it does not close, as half of ["a", "b"] does."""
    name = str(rows.ids[rows.tails[0]])
    if re.fullmatch(r"[(\[{][^)\]}]*", name):
        reading.doubts.append(
            f"the id {name!r} opens a bracket; remove brackets that enclose a whole edge, and put "
            "double quotes round an id that holds the separator"
        )
