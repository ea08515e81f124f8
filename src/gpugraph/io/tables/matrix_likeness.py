"""Whether a table that would be read as a list of edges looks more like a matrix."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Literal

import numpy as np

from gpugraph.graph.convert.adjacency import are_respelt
from gpugraph.graph.convert.columns import SAMPLE_LINES, is_name, named_ends
from gpugraph.io.reading import Reading
from gpugraph.io.tables.matrix_layout import Row, is_gap, laid_out, records_of

ADVICE = "if it is an adjacency matrix, pass format='matrix' (--format matrix)"
MAX_EDGE_LIST_WIDTH = 4  # a wider table of numbers is seldom a list of edges
MIN_GAP_SHARE = 1 / 3  # of its cells; a list of edges has fewer zeros and blanks


def matrix_likeness(data: bytes, reading: Reading) -> Literal["sure", "likely"] | None:
    """How much a table's first lines look like a matrix, or None if they do not."""
    try:
        lines = list(itertools.islice(records_of(data, reading), SAMPLE_LINES))
        if not lines or len(lines[-1][1]) < 3 or named_ends(lines[0][1]):
            return None
        matrix = laid_out(lines, replace(reading))  # a copy, to keep its doubts apart
    except ValueError:
        return None
    rows, columns = matrix.row_names or [], matrix.column_names or []
    n_rows, n_columns = len(matrix.cells), len(matrix.cells[0])
    cells = [row[:SAMPLE_LINES] for row in matrix.cells]
    if n_rows < 2 or len(set(rows)) < len(rows) or any(map(is_name, itertools.chain(*cells))):
        return None
    is_square = n_rows == n_columns or (len(lines) == SAMPLE_LINES and n_rows < n_columns)
    has_words = any(map(is_name, rows))
    names_agree = set(rows) <= set(columns) or are_respelt(rows, columns[:n_rows])
    if rows and names_agree and is_square and (has_words or n_columns >= MAX_EDGE_LIST_WIDTH):
        return "sure"
    # A list of edges that starts with names has them in a second column too.
    has_blank_corner = not lines[0][1][0]
    is_two_mode = has_words and columns and (n_columns > 2 or has_blank_corner)
    return "likely" if is_two_mode or _are_matrix_cells(cells, is_square) else None


def _are_matrix_cells(cells: list[Row], is_square: bool) -> bool:
    """Whether these numbers would be odd as ids and weights, but not as a matrix."""
    gaps = np.array([list(map(is_gap, row)) for row in cells])
    n_rows, n_columns = gaps.shape
    if n_columns < 3:
        return False
    if is_square and (n_columns > MAX_EDGE_LIST_WIDTH or gaps.diagonal().all()):
        return True
    if n_rows > 2 and all(is_gap(cell) or cell in ("1", "1.0") for row in cells for cell in row):
        return True
    is_symmetric = cells == list(map(list, zip(*cells, strict=True)))
    gaps_in_ends = gaps[:, :2].mean(axis=0).min()  # a list of edges has few, whatever follows
    is_sparse = gaps.mean() >= MIN_GAP_SHARE and gaps_in_ends >= MIN_GAP_SHARE / 2
    return n_columns > 3 and (is_symmetric or is_sparse)
