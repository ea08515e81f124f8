"""A table that refers to a graph's vertices: which of its columns hold what.

Since the graph's ids are known, they tell a header from a row, and which column holds the ids.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.numbers import is_number, likely_marks, to_weights
from gpugraph.graph.ids import UNKNOWN, Ids
from gpugraph.io import workbooks
from gpugraph.io.reading import Reading
from gpugraph.io.source import contents
from gpugraph.io.tables.records import Dialect, Record, lines_of, records
from gpugraph.io.tables.survey import delimiter_of, first_lines
from gpugraph.io.text import as_utf8

_INTEGER = re.compile(r"-?\d{1,30}")  # no array holds a longer one
_ID_NAME = re.compile(r"(nearest)?(node|vertex)(id)?|(osm)?id")


class TableFile(NamedTuple):
    """A table's file, and what the user has said of it."""

    path: Path
    columns: Sequence[str] = ()  # those that hold the numbers or labels, by name or by position
    encoding: str | None = None  # in case it is not UTF-8
    decimal: str | None = None

    def warnings(self, doubts: list[str]) -> list[str]:
        return [f"warning: {self.path}: {doubt}" for doubt in doubts]


class Found(NamedTuple):
    """What a table holds, and what to tell the user about it."""

    content: Any
    remarks: list[str]


def as_graph_ids(ids: np.ndarray, names: list[str]) -> list[Any]:
    """Ids that are written as text, in the type that the graph's `ids` have."""
    if ids.dtype.kind in "iu":
        whole = (name.removesuffix(".0") for name in names)
        return [int(name) if _INTEGER.fullmatch(name) else name for name in whole]
    by_text = {str(one).removesuffix(".0"): one for one in ids.tolist() if not isinstance(one, str)}
    return [by_text.get(name.removesuffix(".0"), name) for name in names]


def records_in(file: TableFile, doubts: list[str]) -> tuple[str, list[Record]]:
    """The table's delimiter, and its lines. Any doubts are appended to `doubts`."""
    reading = Reading(comments="", decimal=file.decimal)  # an id may start with any character
    data, suffix = contents(file.path, None)
    if suffix in workbooks.SUFFIXES:
        data, sheet, sheets = workbooks.as_csv(data, reading)
        if len(sheets) > 1:
            doubts.append(f"of its sheets, only {sheet!r} was read")
    try:  # the encoding may be meant for the graph's file alone, since `-o` writes UTF-8
        data = as_utf8(data, None)
    except ValueError:
        data = as_utf8(data, file.encoding)
    head, _ = first_lines(data, reading)
    if not head:
        return ",", []
    delimiter = reading.delimiter or delimiter_of(head[::-1])  # the first line may be a title
    lines = lines_of(data, head[0].start, head[0].number)
    return delimiter, list(records(lines, Dialect(delimiter, "")))


class VertexTable:
    """A table's cells as text. Its `n_keys` columns of ids come first, unless a header says."""

    def __init__(self, file: TableFile, ids: np.ndarray, n_keys: int) -> None:
        self._file = file
        self._ids = Ids(ids)
        self._doubts: list[str] = []
        self._delimiter, body = records_in(file, self._doubts)
        while body and not any(body[0][1][1:]) and not self._has_ids(body[0][1][:1]):
            del body[0]  # a title
        first = body[0][1] if body else []
        self.names = [""] * len(first)
        if body and self._is_header(first, n_keys):
            self.names = body.pop(0)[1]
        if not body or len(self.names) < 2:
            raise ValueError("it must have at least one line with two columns")
        width = len(self.names)
        for line, fields in body:
            if any(fields[width:]):
                raise ValueError(f"line {line} has {len(fields)} fields, but the table has {width}")
        self.lines = [line for line, _ in body]
        self._cells = [
            [fields[at] if at < len(fields) else "" for _, fields in body] for at in range(width)
        ]

    def found(self, content: Any, about: str) -> Found:
        remarks = [*self._file.warnings(self._doubts), f"read {self._file.path}: {about}"]
        return Found(content, remarks)

    def titles(self, chosen: Sequence[int]) -> str:
        return " and ".join(columns.title(self.names, at) for at in chosen)

    def end_columns(self) -> tuple[int, int]:
        if named := columns.end_columns(self.names):
            return named[0]
        return (1, 2) if self._has_row_numbers() and len(self.names) > 2 else (0, 1)

    def id_column(self) -> int:
        """Of the columns that could hold the ids, the one that has the most of the graph's."""
        words = map(columns.normalise_name, self.names)
        rivals = [at for at, word in enumerate(words) if _ID_NAME.fullmatch(word)]
        rivals = rivals or ([0, 1] if self._has_row_numbers() and len(self.names) > 2 else [0])
        counts = [np.count_nonzero(self.rows(at) != UNKNOWN) for at in rivals]
        best, *tied = (at for at, count in zip(rivals, counts, strict=True) if count == max(counts))
        if tied:
            self._doubts.append(
                f"the ids were taken from {self.titles([best])}, but {self.titles(tied)} could "
                "hold them; name only the right one 'id'"
            )
        return best

    def number_columns(self, keys: Sequence[int], at_most_one: bool) -> list[int]:
        """The columns that the user named, or else all that hold amounts."""
        chosen = self._named_columns() or [
            at for at in range(len(self.names)) if at not in keys and self._holds_amounts(at)
        ]
        if at_most_one and len(chosen) > 1:
            raise ValueError(f"{self.titles(chosen)} hold numbers; name one after the file's name")
        return chosen

    def label_column(self, keys: Sequence[int]) -> int:
        """The column that the user named, or else the only one beside the ids."""
        first = 1 if self._has_row_numbers() and len(self.names) > 2 else 0
        others = [at for at in range(first, len(self.names)) if at not in keys]
        chosen = self._named_columns() or [at for at in others if any(self._cells[at])]
        if not chosen:
            raise ValueError("it has no labels beside the ids")
        if len(chosen) > 1:
            raise ValueError(
                f"{self.titles(chosen)} could hold labels; name one after the file's name"
            )
        return chosen[0]

    def texts(self, at: int) -> list[str]:
        return self._cells[at]

    def rows(self, at: int) -> np.ndarray:
        """The row of each id in a column, or UNKNOWN."""
        distinct = list(set(self._cells[at]))
        row_of = dict(zip(distinct, self._rows_of(distinct), strict=True))
        return np.array([row_of[cell] for cell in self._cells[at]])

    def known_rows(self, keys: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The rows in these columns, on the lines whose ids are all known, and which those are."""
        rows = np.array(list(map(self.rows, keys)))
        is_kept = (rows != UNKNOWN).all(axis=0)
        if unknown := self.unknown_ids(keys, rows):
            if not is_kept.any():
                raise ValueError(f"no line has only ids of the graph; {unknown}")
            self._doubts.append(
                f"left out {np.count_nonzero(~is_kept):,} of {len(is_kept):,} entries, whose ids "
                f"the graph lacks; {unknown}"
            )
        return rows[:, is_kept], is_kept

    def unknown_ids(self, keys: Sequence[int], rows: Any) -> str:
        """Words that point to the first unknown id in these columns, if there is one."""
        if not len(unknown := np.argwhere(np.transpose(rows) == UNKNOWN)):
            return ""
        place, side = unknown[0]
        return f"line {self.lines[place]} has {self._cells[keys[side]][place]!r}"

    def numbers(self, at: int) -> np.ndarray:
        cells = self._cells[at]
        first, later = cells[: columns.SAMPLE_LINES], cells[columns.SAMPLE_LINES :]
        marks = likely_marks(first, self._delimiter, later)
        remedy = f"write a number in {self.titles([at])}"
        numbers = to_weights(cells, self.lines, self._file.decimal, marks, remedy)
        self._refuse(np.isinf(numbers), at, "finite")
        return numbers

    def amounts(self, at: int) -> np.ndarray:
        numbers = self.numbers(at)
        self._refuse(numbers < 0, at, "at least 0")
        return numbers

    def is_matrix(self) -> bool:
        """Whether the header has mostly ids, above columns of numbers."""
        first_row = (column[0] for column in self._cells[1:])
        are_numbers = all(is_number(cell) or not cell for cell in first_row)
        n_ids = np.count_nonzero(self._rows_of(self.names[1:]) != UNKNOWN)
        return are_numbers and bool(2 * n_ids > len(self.names) - 1)

    def unpivot(self) -> None:
        """Give each cell of a matrix a line of its own. A blank is 0."""
        entries = [
            (line, origin, destination, cell)
            for destination, column in zip(self.names[1:], self._cells[1:], strict=True)
            for line, origin, cell in zip(self.lines, self._cells[0], column, strict=True)
            if cell
        ]
        if not entries:
            raise ValueError("its matrix is blank")
        lines, *cells = zip(*entries, strict=True)
        self.lines = list(lines)
        self._cells = list(map(list, cells))
        self.names = ["row name", "column name", "cell"]

    def _named_columns(self) -> list[int]:
        picked = (columns.pick(self.names, "column", name) for name in self._file.columns)
        return [at for at in picked if at is not None]

    def _is_header(self, first: list[str], n_keys: int) -> bool:
        if not first[0] or (n_keys == 2 and columns.named_ends(first)):
            return True
        if is_number(first[0]) or self._has_ids(first[:1]):
            return False
        # A matrix's header goes on with ids. So does a list's first line, if its origin is unknown.
        return n_keys == 1 or not self._has_ids(first[1:2]) or self._has_ids(first[2:3])

    def _has_row_numbers(self) -> bool:
        """Whether the first column has no name in a header, as when pandas or R saves its index."""
        return not self.names[0] and any(self.names)

    def _holds_amounts(self, at: int) -> bool:
        if at == 0 and self._has_row_numbers():
            return False
        sample = [cell for cell in self._cells[at][: columns.SAMPLE_LINES] if cell]
        is_numeric = 2 * sum(map(is_number, sample)) > len(sample)
        return is_numeric and columns.could_be_weights(self.names[at])

    def _has_ids(self, names: list[str]) -> bool:
        return bool((self._rows_of(names) != UNKNOWN).any())

    def _rows_of(self, names: list[str]) -> np.ndarray:
        rows = self._ids.find(np.fromiter(as_graph_ids(self._ids.values, names), object))
        unknown = np.flatnonzero(rows == UNKNOWN)
        plain = (names[at].removeprefix("'") for at in unknown)  # which `-o` puts before a formula
        rows[unknown] = self._ids.find(np.fromiter(plain, object))
        return rows

    def _refuse(self, is_wrong: np.ndarray, at: int, allowed: str) -> None:
        if is_wrong.any():
            place = is_wrong.argmax()
            cell = self._cells[at][place]
            raise ValueError(
                f"line {self.lines[place]} has {cell} in {self.titles([at])}; it must be {allowed}"
            )
