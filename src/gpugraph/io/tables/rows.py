"""The rows of a text table, as edges between numbered ids."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

import numpy as np

from gpugraph.graph.convert.numbers import to_weights
from gpugraph.io.tables.records import SPACES, Dialect, Lines, Unclosed, lines_of, records
from gpugraph.io.tables.spellings import ids_of

SCAN_BYTES = 1 << 20  # a smaller file does not repay compiling the scanner
_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Table(NamedTuple):
    start: int  # the first byte after the header
    first_line: int
    dialect: Dialect
    width: int
    ends: tuple[int, int]
    weight: int | None
    decimal: str | None  # as the user gave it
    likely_decimals: set[str]
    has_numbers: bool  # whether the first ids are integers

    def lines(self, data: bytes) -> Lines:
        return lines_of(data, self.start, self.first_line)

    def line_of_row(self, data: bytes, row: int) -> int:
        return next(itertools.islice(records(self.lines(data), self.dialect), row, None))[0]


class Remarks(NamedTuple):
    """What a reader may want to point out."""

    comments: list[tuple[int, str]]
    short_lines: list[int]


class Rows(NamedTuple):
    ids: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None
    remarks: Remarks


class _Parsed(NamedTuple):
    lines: np.ndarray
    spellings: list[str]
    codes: np.ndarray  # two rows, of positions in `spellings`
    weights: np.ndarray | None
    remarks: Remarks


def read_rows(data: bytes, table: Table) -> Rows:
    delimiter, comments = table.dialect
    if len(data) >= SCAN_BYTES and delimiter in " \t,;|:" and comments.isascii():
        try:
            if rows := _scanned(data, table):
                return rows
        except Unclosed:  # the field may go on in lines that the scanner took for rows
            pass
    parsed = _parse(table.lines(data), table, joins=True)
    ids, row_of = ids_of(parsed.spellings)
    tails, heads = row_of[parsed.codes]
    return Rows(ids, tails, heads, parsed.weights, parsed.remarks)


def _parse(lines: Lines, table: Table, joins: bool) -> _Parsed:
    (tail, head), width, remarks = table.ends, table.width, Remarks([], [])
    code_of: dict[str, int] = {}
    numbers, codes, weights, last_end = [], [], [], max(tail, head)
    for number, fields in records(lines, table.dialect, remarks.comments, joins):
        if len(fields) < width:
            remarks.short_lines.append(number)
        elif any(fields[width:]):
            raise _too_wide(number, len(fields), table)
        if last_end >= len(fields) or not (fields[tail] and fields[head]):
            raise ValueError(
                f"line {number} lacks an id; an edge needs two, with the same separator"
            )
        numbers.append(number)
        codes.append(code_of.setdefault(fields[tail], len(code_of)))
        codes.append(code_of.setdefault(fields[head], len(code_of)))
        if table.weight is not None:
            weights.append(fields[table.weight] if table.weight < len(fields) else "")
    marks = table.decimal, table.likely_decimals
    values = None if table.weight is None else to_weights(weights, numbers, *marks)
    pairs = np.array(codes, np.int64).reshape(-1, 2).T
    return _Parsed(np.array(numbers, np.int64), list(code_of), pairs, values, remarks)


def _too_wide(line: int, count: int, table: Table) -> ValueError:
    remedy = "put quotes round an id that holds the separator"
    if table.dialect.delimiter == SPACES:
        remedy += ", or pass format='adjlist' if each line lists a vertex's neighbours"
    if line == table.first_line + 1:
        remedy += "; if the line above is no edge, skip it with skip_rows= (--skip-rows)"
    return ValueError(f"line {line} has {count} fields, but the table has {table.width}; {remedy}")


def _scanned(data: bytes, table: Table) -> Rows | None:
    """The scanner takes the plain lines, and `_parse` the odd ones. None if they cannot."""
    from gpugraph.io.tables import numbering as _numbering
    from gpugraph.io.tables import scanner as _scanner

    keys, weights, states = _scanner.scan(data, table)
    odd = np.flatnonzero(states == _scanner.ODD)
    as_names = table._replace(has_numbers=False)
    if table.has_numbers and len(odd) > len(states) // 4:
        return _scanned(data, as_names)
    texts = [data[start:end].decode().rstrip("\r") + "\n" for start, end in keys[:, odd].T.tolist()]
    if any("\r" in text for text in texts):
        return None
    parsed = _parse(zip((odd + table.first_line).tolist(), texts, strict=True), table, joins=False)
    if table.has_numbers and not all(map(_SMALL_INTEGER.fullmatch, parsed.spellings)):
        return _scanned(data, as_names)

    late = parsed.lines - table.first_line
    if table.has_numbers:
        keys[:, late] = np.array(list(map(int, parsed.spellings)), np.int64)[parsed.codes]
        states[late] = _scanner.EDGE
        ids, rows = _numbering.number_integers(keys, states)
    else:
        spellings, rows = _numbering.number_names(data, keys, states)
        if not all(spellings):
            return None
        rows[:, late], states[late] = parsed.codes + len(spellings), _scanner.EDGE
        ids, row_of = ids_of(spellings + parsed.spellings)
        _numbering.renumber(rows, row_of)
    if parsed.weights is not None:
        weights[late] = parsed.weights
    is_edge = states == _scanner.EDGE
    count = np.count_nonzero(is_edge)
    kept = slice(count) if is_edge[:count].all() else is_edge
    weights = None if parsed.weights is None else weights[kept]
    return Rows(ids, rows[0][kept], rows[1][kept], weights, parsed.remarks)
