"""Adjacency matrices as tables, with or without names. A blank, NA, 0 or inf is no edge.

A two-mode matrix has rows and columns that are different vertices, such as people and events.
"""

from __future__ import annotations

import re

import numpy as np

from gpugraph.graph.convert.adjacency import are_respelt
from gpugraph.graph.convert.columns import MISSING, counts_up, is_name
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.convert.numbers import to_weights
from gpugraph.io.reading import Reading
from gpugraph.io.tables.matrix_layout import Matrix, laid_out, records_of
from gpugraph.io.tables.spellings import ids_of

_SPREADSHEET_GAP = re.compile(rb"#(?<![^\r\n]#)(N/A|[A-Z/0]+!)(?=[,;\t])")  # would start a comment
_TOTAL = re.compile(r"(?i)(grand )?totals?|sum|all")


def parse(data: bytes, reading: Reading) -> Listing:
    matrix = laid_out(list(records_of(_SPREADSHEET_GAP.sub(b"NA", data), reading)), reading)
    tails, heads, fields = [], [], []
    for row, cells in enumerate(matrix.cells):
        found = [at for at, cell in enumerate(cells) if cell != "0" and not MISSING.fullmatch(cell)]
        tails += [row] * len(found)
        heads += found
        fields += [cells[at] for at in found]
    lines = [matrix.line_numbers[row] for row in tails]
    weights = to_weights(fields, lines, reading.decimal, set(), "correct it, or leave it blank")
    is_edge = (weights != 0) & ~np.isinf(weights)

    row_names, column_names = _names(matrix, reading)
    _check_names(row_names, column_names, reading)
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


def _names(matrix: Matrix, reading: Reading) -> tuple[list[str], list[str]]:
    """The vertex of each row and of each column. Without names, they are numbered from 0."""
    rows, columns, cells, _ = matrix
    if "" in (rows or []) or "" in (columns or []):
        raise ValueError("one of its rows or columns has no name; give each one, or none")
    if len(cells) == len(cells[0]):
        if rows is None or columns is None or are_respelt(rows, columns):
            names = rows or columns or list(map(str, range(len(cells))))
            return names, names
        if counts_up(rows) and rows[0] in "01" and any(map(is_name, columns)):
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


def _check_names(rows: list[str], columns: list[str], reading: Reading) -> None:
    """Add a doubt for a spreadsheet's totals, for missing rows, or for a name spelt two ways."""
    if total := next(filter(_TOTAL.fullmatch, (rows[-1], columns[-1])), None):
        reading.doubts.append(f"{total!r} was read as a vertex; if it holds totals, remove it")
    if len(rows) < len(columns) and rows == columns[: len(rows)]:
        reading.doubts.append(
            f"it has a column for {columns[len(rows)]!r}, but no row; is the file cut short?"
        )
    if len(rows) != len(columns) or set(rows) == set(columns):
        return
    pairs = list(zip(rows, columns, strict=True))
    if 2 * sum(row.casefold() == column.casefold() for row, column in pairs) > len(pairs):
        row, column = next(pair for pair in pairs if pair[0] != pair[1])
        reading.doubts.append(
            f"the row {row!r} and the column {column!r} were read as two vertices; if they are "
            "one, spell them alike"
        )
