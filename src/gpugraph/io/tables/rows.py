"""The rows of a text table, as edges between numbered ids."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpugraph.graph.convert.numbers import to_weights
from gpugraph.graph.ids import PLAIN_INT64
from gpugraph.io.tables.records import SPACES, Lines, UnclosedQuote, records
from gpugraph.io.tables.spellings import ids_of
from gpugraph.io.tables.table import Table

SCAN_BYTES = 1 << 20  # a smaller file does not repay compiling the scanner


class Remarks(NamedTuple):
    """What was met among the rows, for a format's parser to warn of."""

    comments: list[tuple[int, str]]  # with their line numbers
    short_lines: list[int]  # those with fewer fields than the table has columns


class Rows(NamedTuple):
    ids: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None
    remarks: Remarks


class _Parsed(NamedTuple):
    lines: np.ndarray  # the number of each edge's line
    spellings: list[str]  # the distinct ids, as the file writes them
    codes: np.ndarray  # the tails and the heads, as positions in `spellings`
    weights: np.ndarray | None
    remarks: Remarks


def read_rows(data: bytes, table: Table) -> Rows:
    """The table's edges: through the compiled scanner if the file is large, else in Python."""
    delimiter, comments = table.dialect
    if len(data) >= SCAN_BYTES and delimiter in " \t,;|:" and comments.isascii():
        try:
            if rows := _scanned(data, table):
                return rows
        except UnclosedQuote:  # the field may go on in lines that the scanner took for rows
            pass
    parsed = _parse(table.lines(data), table, multiline=True)
    ids, row_of = ids_of(parsed.spellings)
    tails, heads = row_of[parsed.codes]
    return Rows(ids, tails, heads, parsed.weights, parsed.remarks)


def _parse(lines: Lines, table: Table, multiline: bool) -> _Parsed:
    """The edges on these lines, read in plain Python, which words every error."""
    tail, head = table.ends
    last_end = max(tail, head)
    width = table.width
    remarks = Remarks([], [])
    code_of: dict[str, int] = {}
    line_numbers = []
    codes = []
    weights = []
    for number, fields in records(lines, table.dialect, remarks.comments, multiline):
        if len(fields) < width:
            remarks.short_lines.append(number)
        elif any(fields[width:]):
            raise _too_wide(number, len(fields), table)
        if last_end >= len(fields) or not (fields[tail] and fields[head]):
            raise ValueError(
                f"line {number} lacks an id; an edge needs two, with the same separator"
            )
        line_numbers.append(number)
        codes.append(code_of.setdefault(fields[tail], len(code_of)))
        codes.append(code_of.setdefault(fields[head], len(code_of)))
        if table.weight is not None:
            weights.append(fields[table.weight] if table.weight < len(fields) else "")
    values = None
    if table.weight is not None:
        values = to_weights(weights, line_numbers, table.decimal, table.likely_decimals)
    pairs = np.array(codes, np.int64).reshape(-1, 2).T
    return _Parsed(np.array(line_numbers, np.int64), list(code_of), pairs, values, remarks)


def _too_wide(line: int, count: int, table: Table) -> ValueError:
    remedy = "put quotes round an id that holds the separator"
    if table.dialect.delimiter == SPACES:
        remedy += ", or pass format='adjlist' if each line lists a vertex's neighbours"
    if line == table.first_line + 1:
        remedy += "; if the line above is no edge, skip it with skip_rows= (--skip-rows)"
    return ValueError(f"line {line} has {count} fields, but the table has {table.width}; {remedy}")


def _scanned(data: bytes, table: Table) -> Rows | None:
    """The edges, with the scanner taking the plain lines and `_parse` the odd ones.

    Returns None if the file has to be parsed whole.
    """
    from gpugraph.io.tables import numbering, scanner

    keys, weights, states = scanner.scan(data, table)
    odd = np.flatnonzero(states == scanner.ODD)
    as_names = table._replace(has_integer_ids=False)
    if table.has_integer_ids and len(odd) > len(states) // 4:
        return _scanned(data, as_names)
    texts = [data[start:end].decode().rstrip("\r") + "\n" for start, end in keys[:, odd].T.tolist()]
    if any("\r" in text for text in texts):
        return None
    parsed = _parse(
        zip((odd + table.first_line).tolist(), texts, strict=True), table, multiline=False
    )
    if table.has_integer_ids and not all(map(PLAIN_INT64.fullmatch, parsed.spellings)):
        return _scanned(data, as_names)

    odd_edges = parsed.lines - table.first_line
    if table.has_integer_ids:
        keys[:, odd_edges] = np.array(list(map(int, parsed.spellings)), np.int64)[parsed.codes]
        states[odd_edges] = scanner.EDGE
        ids, rows = numbering.number_integers(keys, states)
    else:
        spellings, rows = numbering.number_names(data, keys, states)
        if not all(spellings):
            return None
        rows[:, odd_edges] = parsed.codes + len(spellings)
        states[odd_edges] = scanner.EDGE
        ids, row_of = ids_of(spellings + parsed.spellings)
        numbering.renumber(rows, row_of)
    if parsed.weights is not None:
        weights[odd_edges] = parsed.weights
    is_edge = states == scanner.EDGE
    count = np.count_nonzero(is_edge)
    edges = slice(count) if is_edge[:count].all() else is_edge  # a slice spares a copy
    weights = None if parsed.weights is None else weights[edges]
    return Rows(ids, rows[0][edges], rows[1][edges], weights, parsed.remarks)
