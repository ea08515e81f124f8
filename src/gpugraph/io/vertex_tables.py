"""Tables about a graph's vertices: pairs of them, trips between them, and their values and labels.

Since the graph's ids are known, they tell a header from a row, and which column holds the ids.
"""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.numbers import decimal_marks, is_number, to_weights
from gpugraph.io import workbooks
from gpugraph.io.reading import Reading
from gpugraph.io.source import contents
from gpugraph.io.tables.records import Dialect, lines_of, records
from gpugraph.io.tables.survey import delimiter_of, first_lines
from gpugraph.io.text import as_utf8

_UNKNOWN = -1  # the row of an id that the graph lacks
_SMALL_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")  # so that it fits an int32
_ID_NAME = re.compile(r"(nearest)?(node|vertex)(id)?|(osm)?id")


class TableFile(NamedTuple):
    """A table's file, and what the user has said of it."""

    path: Path
    columns: Sequence[str] = ()  # those that hold the numbers or labels, by name or by position
    encoding: str | None = None  # in case it is not UTF-8
    decimal: str | None = None


class Found(NamedTuple):
    """What a table holds, and what to tell the user about it."""

    content: Any
    remarks: list[str]


class KnownLabels(NamedTuple):
    labels: np.ndarray  # an integer for each row, or -1
    names: list[str] | None  # of those integers, unless the table had the integers themselves


def as_graph_ids(ids: np.ndarray, names: list[str]) -> list[Any]:
    """Ids that are written as text, in the type that the graph's `ids` have."""
    if ids.dtype.kind in "iu":
        whole = (name.removesuffix(".0") for name in names)
        return [int(name) if name.removeprefix("-").isdecimal() else name for name in whole]
    by_text = {str(one).removesuffix(".0"): one for one in ids.tolist() if not isinstance(one, str)}
    return [by_text.get(name.removesuffix(".0"), name) for name in names]


def read_pairs(file: TableFile, ids: np.ndarray) -> Found:
    """The rows of the origins and of the destinations, in the table's order."""
    with _blaming(file):
        table = _Table(file, ids, n_keys=2)
        ends = table.end_columns()
        origins, destinations = map(table.rows, ends)
        if unknown := table.unknown_ids(ends, (origins, destinations)):
            raise ValueError(f"{unknown}, which is not among the graph's ids")
    return table.found((origins, destinations), f"ends from {table.titles(ends)}")


def read_trips(file: TableFile, ids: np.ndarray) -> Found:
    """The trips as a sparse matrix, from a list of pairs or from a matrix that names its vertices.

    Without a column of numbers, each line is one trip. Repeats add up.
    """
    with _blaming(file):
        table = _Table(file, ids, n_keys=2)
        if not file.columns and table.is_matrix():
            table.unpivot()
        ends = table.end_columns()
        counts = table.number_columns(ends, at_most_one=True)
        trips = table.amounts(counts[0]) if counts else np.ones(len(table.lines))
        (origins, destinations), is_kept = table.known_rows(ends)
    places = origins.astype(np.int32), destinations.astype(np.int32)
    demand = sp.csr_array((trips[is_kept], places), shape=(len(ids), len(ids)))
    counted = f"trips from {table.titles(counts)}" if counts else "one trip each"
    return table.found(demand, f"ends from {table.titles(ends)}, {counted}")


def read_weights(file: TableFile, ids: np.ndarray) -> Found:
    """As `read_values`, but one array, in which no number is negative."""
    values, remarks = _read_values(file, ids, are_weights=True)
    (weights,) = values.values()
    return Found(weights, remarks)


def read_values(file: TableFile, ids: np.ndarray) -> Found:
    """For each column of numbers, its name and each row's sum. A vertex with no line has 0."""
    return _read_values(file, ids, are_weights=False)


def read_positions(file: TableFile, ids: np.ndarray) -> Found:
    """An x and a y for each row. Every vertex must have one line."""
    with _blaming(file):
        table = _Table(file, ids, n_keys=1)
        keys = (table.id_column(),)
        if len(chosen := table.number_columns(keys, at_most_one=False)) != 2:
            raise ValueError(
                f"it must have two columns of numbers, not {len(chosen)}; name x and y after the "
                "file's name"
            )
        (rows,), is_kept = table.known_rows(keys)
        counts = np.bincount(rows, minlength=len(ids))
        for row in np.flatnonzero(counts != 1)[:1]:
            raise ValueError(f"it has {counts[row]} lines for {ids.item(row)!r}, and must have one")
        positions = np.column_stack([table.numbers(at) for at in chosen])[is_kept][rows.argsort()]
    return table.found(
        positions, f"ids from {table.titles(keys)}, x and y from {table.titles(chosen)}"
    )


def read_known_labels(file: TableFile, ids: np.ndarray) -> Found:
    """The `KnownLabels`. A vertex has none if it has no line, a blank or -1."""
    with _blaming(file):
        table = _Table(file, ids, n_keys=1)
        keys = (table.id_column(),)
        chosen = table.label_column(keys)
        (rows,), is_kept = table.known_rows(keys)
        lines = itertools.compress(zip(table.lines, table.texts(chosen), strict=True), is_kept)
        label_of: dict[int, str] = {}
        for row, (line, text) in zip(rows.tolist(), lines, strict=True):
            label = text.removesuffix(".0") if is_number(text) else text
            if label not in ("", "-1") and label_of.setdefault(row, label) != label:
                raise ValueError(f"line {line} gives {ids.item(row)!r} a second label")
    names, numbers = np.unique(list(label_of.values()), return_inverse=True)
    are_numbers = all(map(_SMALL_INTEGER.fullmatch, names))
    labels = np.full(len(ids), -1)
    labels[list(label_of)] = names.astype(int)[numbers] if are_numbers else numbers
    about = f"ids from {table.titles(keys)}, labels from {table.titles([chosen])}"
    return table.found(KnownLabels(labels, None if are_numbers else names.tolist()), about)


def _read_values(file: TableFile, ids: np.ndarray, are_weights: bool) -> Found:
    with _blaming(file):
        table = _Table(file, ids, n_keys=1)
        keys = (table.id_column(),)
        if not (chosen := table.number_columns(keys, at_most_one=are_weights)):
            raise ValueError("it has no column of numbers beside the ids")
        numbers = list(map(table.amounts if are_weights else table.numbers, chosen))
        (rows,), is_kept = table.known_rows(keys)
        names = [table.names[at] or f"column_{at}" for at in chosen]
        if len({"id", *names}) <= len(names):
            raise ValueError(f"two of the columns {['id', *names]} have one name; change one")
    sums = (np.bincount(rows, column[is_kept], len(ids)) for column in numbers)
    about = f"ids from {table.titles(keys)}, numbers from {table.titles(chosen)}"
    return table.found(dict(zip(names, sums, strict=True)), about)


@contextmanager
def _blaming(file: TableFile) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from None


class _Table:
    """A table's cells as text. Its `n_keys` columns of ids come first, unless a header says."""

    def __init__(self, file: TableFile, ids: np.ndarray, n_keys: int) -> None:
        self._file = file
        self._ids = ids
        self._row_by_id = {one: row for row, one in enumerate(ids.tolist())}
        self._doubts: list[str] = []
        self._delimiter, body = self._records()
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
        path = self._file.path
        doubts = [f"warning: {path}: {doubt}" for doubt in self._doubts]
        return Found(content, [*doubts, f"read {path}: {about}"])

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
        counts = [np.count_nonzero(self.rows(at) != _UNKNOWN) for at in rivals]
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
        """The row of each id in a column, or _UNKNOWN."""
        distinct = list(set(self._cells[at]))
        row_of = dict(zip(distinct, self._rows_of(distinct), strict=True))
        return np.array([row_of[cell] for cell in self._cells[at]])

    def known_rows(self, keys: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The rows in these columns, on the lines whose ids are all known, and which those are."""
        rows = np.array(list(map(self.rows, keys)))
        is_kept = (rows != _UNKNOWN).all(axis=0)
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
        for place, side in np.argwhere(np.transpose(rows) == _UNKNOWN)[:1]:
            return f"line {self.lines[place]} has {self._cells[keys[side]][place]!r}"
        return ""

    def numbers(self, at: int) -> np.ndarray:
        cells = self._cells[at]
        marks = decimal_marks(cells[: columns.SAMPLE_LINES])
        if not marks and self._delimiter == ";" and any("," in cell for cell in cells):
            marks = {","}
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
        n_ids = sum(row != _UNKNOWN for row in self._rows_of(self.names[1:]))
        return are_numbers and 2 * n_ids > len(self.names) - 1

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

    def _records(self) -> tuple[str, list[tuple[int, list[str]]]]:
        """The delimiter, and each line's number and fields."""
        reading = Reading(comments="")  # an id may start with any character
        data, suffix = contents(self._file.path, None)
        if suffix in workbooks.SUFFIXES:
            data, sheet, sheets = workbooks.as_csv(data, reading)
            if len(sheets) > 1:
                self._doubts.append(f"of its sheets, only {sheet!r} was read")
        try:
            data = as_utf8(data, None)
        except ValueError:
            data = as_utf8(data, self._file.encoding)
        head, _ = first_lines(data, reading)
        if not head:
            return ",", []
        delimiter = reading.delimiter or delimiter_of(head[::-1])  # the first line may be a title
        lines = lines_of(data, head[0].start, head[0].number)
        return delimiter, list(records(lines, Dialect(delimiter, "")))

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
        return any(row != _UNKNOWN for row in self._rows_of(names))

    def _rows_of(self, names: list[str]) -> Iterator[int]:
        for one in as_graph_ids(self._ids, names):
            if isinstance(one, str) and one not in self._row_by_id:
                plain = one.removeprefix("'")  # which `write_csv` puts before a formula
                spellings = (unicodedata.normalize(form, plain) for form in ("NFC", "NFD"))
                yield max(self._row_by_id.get(spelling, _UNKNOWN) for spelling in spellings)
            else:
                yield self._row_by_id.get(one, _UNKNOWN)

    def _refuse(self, is_wrong: np.ndarray, at: int, allowed: str) -> None:
        for place in np.flatnonzero(is_wrong)[:1]:
            cell = self._cells[at][place]
            raise ValueError(
                f"line {self.lines[place]} has {cell} in {self.titles([at])}; it must be {allowed}"
            )
