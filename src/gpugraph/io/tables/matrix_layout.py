"""Which parts of a table that holds a matrix are its title, its names and its cells."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from gpugraph.graph.convert.columns import MISSING, counts_up, is_name
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import SPACES, Dialect, Record, lines_of, records

Row = list[str]


class Matrix(NamedTuple):
    row_names: list[str] | None
    column_names: list[str] | None
    cells: list[Row]
    line_numbers: list[int]  # of the rows


def records_of(data: bytes, reading: Reading) -> Iterator[Record]:
    """The lines of the table, from below any title. A comment that names the columns is one."""
    head, comments = survey.first_lines(data, reading)
    if not head:
        raise ValueError("it has no rows")
    body = head[len(head) // 2 :]
    has_tabs = all("\t" in line.text for line in body)  # between which a cell may be blank
    delimiter = reading.delimiter or ("\t" if has_tabs else survey.delimiter_of(body))
    lines = lines_of(data, head[0].start, head[0].number)
    found = records(lines, Dialect(delimiter, reading.comments))
    above = [line for line in comments if line.number < head[0].number]
    if above and delimiter != SPACES and reading.header is not False:  # or it could be prose
        uncommented = above[-1]._replace(text=above[-1].text.strip()[1:])
        names, first = (survey.fields_of(line, delimiter) for line in (uncommented, head[0]))
        names_the_columns = len(names) == len(first) and all(map(is_name, names[1:]))
        if names_the_columns and not any(map(is_name, first[1:])):
            found = itertools.chain([(uncommented.number, names)], found)
    return itertools.dropwhile(_is_title, found)


def laid_out(lines: list[Record], reading: Reading) -> Matrix:
    """The table's names, apart from its cells."""
    rows = _without_margins(_of_one_width(lines))
    has_header = _has_header(rows, reading) if reading.header is None else reading.header
    if has_header:
        rows = _with_names_first(rows, reading)
    header, body = (rows[0], rows[1:]) if has_header else (None, rows)
    has_row_names = bool(body) and _has_row_names(header, body)
    if not body or len(body[0]) == has_row_names:
        raise ValueError("it has no cells")
    line_numbers = [number for number, _ in lines[-len(body) :]]
    if not has_row_names:
        return Matrix(None, header, body, line_numbers)
    row_names = [row[0] for row in body]
    return Matrix(row_names, header and header[1:], [row[1:] for row in body], line_numbers)


def is_gap(cell: str) -> bool:
    """Whether the cell is zero or missing."""
    return not cell.strip("0.,") or bool(MISSING.fullmatch(cell))


def _is_title(record: Record) -> bool:
    _, (first, *others) = record
    return is_name(first) and not any(others)


def _of_one_width(lines: list[Record]) -> list[Row]:
    if not lines:
        raise ValueError("it has no rows")
    rows = [row for _, row in lines]
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # R's write.table leaves out the corner
        rows[0] = ["", *rows[0]]
    last_number, last_row = lines[-1]
    for (number, _), row in zip(lines, rows, strict=True):
        if len(row) != len(last_row):
            raise ValueError(
                f"line {number} has {len(row)} fields, but line {last_number} has {len(last_row)}; "
                f"if there is a title, {survey.SAY_HOW_MANY}"
            )
    return rows


def _without_margins(rows: list[Row]) -> list[Row]:
    """The rows without a spreadsheet's empty columns, or the separator that ends each line.

    In a matrix without names, an empty column is a vertex until there are more columns than rows.
    """
    has_names = any(map(is_name, [*rows[0], *(row[0] for row in rows)]))
    n_kept = 1 if has_names else len(rows)
    start, end = 0, len(rows[0])
    while end - start > n_kept and not any(row[start] for row in rows):
        start += 1
    while end - start > n_kept and not any(row[end - 1] for row in rows):
        end -= 1
    return [row[start:end] for row in rows]


def _has_header(rows: list[Row], reading: Reading) -> bool:
    """Whether the first line names the columns. Numbers can be names too."""
    corner, *across = rows[0]
    down = [row[0] for row in rows[1:]]
    if any(map(is_name, across)):
        return True
    if len(set(across)) < len(across) or any(map(is_gap, across[1:])):
        return False
    rows_have_names = any(map(is_name, down))
    if not corner:  # which is blank above the names, but also on an empty diagonal
        is_square = len(rows) == len(rows[0])
        has_empty_diagonal = is_square and all(is_gap(row[at]) for at, row in enumerate(rows))
        if not has_empty_diagonal or rows_have_names or counts_up(across) or not all(across):
            return all(across)
        if set(across) != set(down):
            return False
    elif not is_name(corner):  # pandas numbers the columns, and may leave out the index
        return counts_up(rows[0]) and len(rows) == len(rows[0]) + 1
    elif not rows_have_names or set(across) == set(down):
        return True
    elif len(rows) == len(across) or any(map(is_gap, across)):
        return False
    reading.doubts.append(
        f"its first line could name the columns, but was read as cells; {survey.SAY_HEADER}"
    )
    return False


def _with_names_first(rows: list[Row], reading: Reading) -> list[Row]:
    """If a column of text repeats the header's names, the rows with it first and no other text."""
    header, *body = rows
    texts = [at for at in range(len(header)) if all(is_name(row[at]) for row in body)]
    names = set(header)
    name_at = next((at for at in texts if {row[at] for row in body} <= names), None)
    if name_at is None or texts == [0] or len(body) < 2:
        return rows
    if unread := [repr(header[at]) for at in texts if at != name_at]:
        reading.doubts.append(f"the text under {', '.join(unread)} was left out of the matrix")
    kept = [name_at, *sorted(set(range(len(header))) - set(texts))]
    return [[row[at] for at in kept] for row in rows]


def _has_row_names(header: Row | None, body: list[Row]) -> bool:
    first_column = [row[0] for row in body]
    if any(map(is_name, first_column)):
        return True
    if not header:
        return False
    are_ids = len(set(first_column)) == len(body) != len(header)
    return not header[0] or are_ids or (counts_up(first_column) and first_column[0] == "1")
