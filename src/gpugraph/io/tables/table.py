"""Where a table lies in a file, and what its columns hold."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from gpugraph.io.tables.records import Dialect, Lines, lines_of, records


class Table(NamedTuple):
    start: int  # the first byte after the header
    first_line: int
    dialect: Dialect
    width: int  # the number of columns
    ends: tuple[int, int]  # the columns of the tails and of the heads
    weight: int | None  # the column of the weights
    decimal: str | None  # as the user gave it
    likely_decimals: set[str]  # the marks that the first weights point to
    has_integer_ids: bool  # whether the first ids are integers

    def lines(self, data: bytes) -> Lines:
        return lines_of(data, self.start, self.first_line)

    def line_of_row(self, data: bytes, row: int) -> int:
        return next(itertools.islice(records(self.lines(data), self.dialect), row, None))[0]
