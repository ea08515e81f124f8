"""Adjacency matrices as tables, with or without names. A blank, NA, 0 or inf is no edge.

A two-mode matrix has rows and columns that are different vertices, such as people and events.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from gpugraph.graph.convert.adjacency import are_respelt
from gpugraph.graph.convert.columns import MISSING, SAMPLE_LINES, counts_up, named_ends
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.convert.numbers import is_number, to_weights
from gpugraph.io.reading import Reading
from gpugraph.io.tables import survey
from gpugraph.io.tables.records import Dialect, lines_of, records
from gpugraph.io.tables.spellings import ids_of

ADVICE = "if it is an adjacency matrix, pass format='matrix' (--format matrix)"
MAX_EDGE_LIST_WIDTH = 4  # a wider table of numbers is seldom a list of edges
MIN_GAP_SHARE = 1 / 3  # of its cells; a list of edges has fewer zeros and blanks

Line = tuple[int, list[str]]  # its number and its fields


class _Matrix(NamedTuple):
    row_names: list[str] | None
    column_names: list[str] | None
    cells: list[list[str]]
    lines: list[int]


def parse(data: bytes, reading: Reading) -> Listing:
    matrix = _laid_out(list(_lines(data, reading)), reading)
    tails, heads, fields = [], [], []
    for row, cells in enumerate(matrix.cells):
        found = [at for at, cell in enumerate(cells) if cell != "0" and not MISSING.fullmatch(cell)]
        tails += [row] * len(found)
        heads += found
        fields += [cells[at] for at in found]
    lines = [matrix.lines[row] for row in tails]
    weights = to_weights(fields, lines, reading.decimal, set(), "correct it, or leave it blank")
    is_edge = (weights != 0) & ~np.isinf(weights)

    row_names, column_names = _names(matrix, reading)
    ids, row_of = ids_of(row_names + column_names)
    of_rows, of_columns = np.split(row_of, [len(row_names)])
    for rows in of_rows, of_columns:
        if (counts := np.bincount(rows)).max() > 1:
            raise ValueError(f"the name {ids.item(counts.argmax())!r} is there twice; change one")
    is_two_mode = len(ids) == len(row_of)
    kind: Kind = "edges" if is_two_mode else "arcs"
    description = "a two-mode matrix" if is_two_mode else "an adjacency matrix"
    ends = of_rows[tails][is_edge], of_columns[heads][is_edge]
    return Listing(description, kind, ids, *ends, weights[is_edge])


def likeness(data: bytes, reading: Reading) -> Literal["sure", "likely"] | None:
    """How much a table's first lines look like a matrix rather than a list of edges."""
    try:
        lines = list(itertools.islice(_lines(data, reading), SAMPLE_LINES))
        if not lines or len(lines[-1][1]) < 3 or named_ends(lines[0][1]):
            return None
        matrix = _laid_out(lines, replace(reading))  # a copy, to keep its doubts apart
    except ValueError:
        return None
    rows, columns = matrix.row_names or [], matrix.column_names or []
    n_rows, n_columns = len(matrix.cells), len(matrix.cells[0])
    cells = [row[:SAMPLE_LINES] for row in matrix.cells]
    if n_rows < 2 or len(set(rows)) < len(rows) or any(map(_is_name, itertools.chain(*cells))):
        return None
    is_square = n_rows == n_columns or (len(lines) == SAMPLE_LINES and n_rows < n_columns)
    has_words = any(map(_is_name, rows))
    names_agree = set(rows) <= set(columns) or are_respelt(rows, columns[:n_rows])
    if rows and names_agree and is_square and (has_words or n_columns >= MAX_EDGE_LIST_WIDTH):
        return "sure"
    # A list of edges that starts with names has them in a second column too.
    is_two_mode = has_words and columns and (n_columns > 2 or not lines[0][1][0])
    return "likely" if is_two_mode or _are_matrix_cells(cells, is_square) else None


def _are_matrix_cells(cells: list[list[str]], is_square: bool) -> bool:
    """Whether these numbers would be odd as ids and weights, but not as a matrix."""
    gaps = np.array([list(map(_is_gap, row)) for row in cells])
    n_rows, n_columns = gaps.shape
    if n_columns < 3:
        return False
    if is_square and (n_columns > MAX_EDGE_LIST_WIDTH or gaps.diagonal().all()):
        return True
    if n_rows > 2 and all(_is_gap(cell) or cell in ("1", "1.0") for row in cells for cell in row):
        return True
    is_symmetric = cells == list(map(list, zip(*cells, strict=True)))
    is_sparse = min(gaps.mean(), *(2 * gaps[:, :2].mean(axis=0))) >= MIN_GAP_SHARE
    return n_columns > 3 and (is_symmetric or is_sparse)


def _lines(data: bytes, reading: Reading) -> Iterator[Line]:
    """The lines of the table, from below any title."""
    head, _ = survey.first_lines(data, reading)
    if not head:
        raise ValueError("it has no rows")
    body = head[len(head) // 2 :]
    has_tabs = all("\t" in line.text for line in body)  # between which a cell may be blank
    delimiter = reading.delimiter or ("\t" if has_tabs else survey.delimiter_of(body))
    lines = records(
        lines_of(data, head[0].start, head[0].number), Dialect(delimiter, reading.comments)
    )
    return itertools.dropwhile(lambda line: _is_name(line[1][0]) and not any(line[1][1:]), lines)


def _laid_out(lines: list[Line], reading: Reading) -> _Matrix:
    """The table's names, apart from its cells."""
    if not lines:
        raise ValueError("it has no rows")
    numbers, rows = map(list, zip(*lines, strict=True))
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # R's write.table leaves out the corner
        rows[0] = ["", *rows[0]]
    for number, row in zip(numbers, rows, strict=True):
        if len(row) != len(rows[-1]):
            raise ValueError(
                f"line {number} has {len(row)} fields, but line {numbers[-1]} has {len(rows[-1])}; "
                f"if there is a title, {survey.SAY_HOW_MANY}"
            )
    has_words = any(_is_name(cell) for cell in (*rows[0], *(row[0] for row in rows)))
    for side in 0, -1:  # a spreadsheet's margins, or a separator that ends each line
        while (has_words or len(rows[0]) > len(rows)) and not any(row[side] for row in rows):
            rows = [row[1:] if side == 0 else row[:-1] for row in rows]

    has_header = _has_header(rows, reading) if reading.header is None else reading.header
    header, body = (rows[0], rows[1:]) if has_header else (None, rows)
    first_column = [row[0] for row in body]
    has_row_names = any(map(_is_name, first_column))
    if header and not has_row_names:
        are_ids = len(set(first_column)) == len(body) != len(header)
        has_row_names = not header[0] or are_ids or (counts_up(first_column) and body[0][0] == "1")
    if not body or len(body[0]) == has_row_names:
        raise ValueError("it has no cells")
    if has_row_names:
        return _Matrix(
            first_column, header and header[1:], [row[1:] for row in body], numbers[-len(body) :]
        )
    return _Matrix(None, header, body, numbers[-len(body) :])


def _has_header(rows: list[list[str]], reading: Reading) -> bool:
    """Whether the first line names the columns. Numbers can be names too."""
    (corner, *rest), below = rows[0], [row[0] for row in rows[1:]]
    if any(map(_is_name, rest)):
        return True
    if len(set(rest)) < len(rest) or any(map(_is_gap, rest[1:])):
        return False
    is_square, has_words = len(rows) == len(rows[0]), any(map(_is_name, below))
    if not corner:
        is_hollow = is_square and all(_is_gap(row[at]) for at, row in enumerate(rows))
        if not is_hollow or has_words or counts_up(rest) or not all(rest):
            return all(rest)
        if set(rest) != set(below):
            return False
    elif not _is_name(corner):  # pandas numbers the columns, and may leave out the index
        return counts_up(rows[0]) and len(rows) == len(rows[0]) + 1
    elif not has_words or set(rest) == set(below):
        return True
    elif len(rows) == len(rest) or any(map(_is_gap, rest)):
        return False
    reading.doubts.append(
        f"its first line could name the columns, but was read as cells; {survey.SAY_HEADER}"
    )
    return False


def _names(matrix: _Matrix, reading: Reading) -> tuple[list[str], list[str]]:
    """The vertex of each row and of each column. Without names, they are numbered from 0."""
    rows, columns, cells, _ = matrix
    if "" in (rows or []) or "" in (columns or []):
        raise ValueError("one of its rows or columns has no name; give each one, or none")
    if len(cells) == len(cells[0]):
        if rows is None or columns is None or are_respelt(rows, columns):
            names = rows or columns or list(map(str, range(len(cells))))
            return names, names
        if counts_up(rows) and rows[0] in "01" and any(map(_is_name, columns)):
            return columns, columns  # R and pandas number the rows if only the columns have names
    elif rows is None and any("" in row for row in cells):
        reading.doubts.append(
            "it was read as two-mode, but a wholly blank line would have been skipped; write a 0 "
            "in it"
        )
    rows = rows or list(map(str, range(len(cells))))
    columns = columns or list(map(str, range(len(cells[0]))))
    if counts_up(rows) and counts_up(columns) and rows[0] == columns[0]:
        return [f"L{name}" for name in rows], [f"R{name}" for name in columns]
    return rows, columns


def _is_name(cell: str) -> bool:
    return not is_number(cell) and not MISSING.fullmatch(cell)


def _is_gap(cell: str) -> bool:
    return not cell.strip("0.,") or bool(MISSING.fullmatch(cell))
