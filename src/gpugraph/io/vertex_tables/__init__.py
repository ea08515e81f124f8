"""Tables about a graph's vertices: pairs of them, trips between them, and values and labels."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.convert.numbers import is_number
from gpugraph.graph.ids import PLAIN_INT64
from gpugraph.io.scores import as_text
from gpugraph.io.vertex_tables.table import Found, TableFile, VertexTable, records_in

_SMALL_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")  # so that it fits an int32


class KnownLabels(NamedTuple):
    labels: np.ndarray  # an integer for each row, or -1
    names: list[str] | None  # of those integers, unless the table had the integers themselves


def read_pairs(file: TableFile, ids: np.ndarray) -> Found:
    """The rows of the origins and of the destinations, in the table's order."""
    with _blaming(file):
        table = VertexTable(file, ids, n_keys=2)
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
        table = VertexTable(file, ids, n_keys=2)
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
        table = VertexTable(file, ids, n_keys=1)
        keys = (table.id_column(),)
        if len(chosen := table.number_columns(keys, at_most_one=False)) != 2:
            raise ValueError(
                f"it must have two columns of numbers, not {len(chosen)}; name x and y after the "
                "file's name"
            )
        (rows,), is_kept = table.known_rows(keys)
        counts = np.bincount(rows, minlength=len(ids))
        if (counts != 1).any():
            row = np.argmax(counts != 1)
            raise ValueError(f"it has {counts[row]} lines for {ids.item(row)!r}, and must have one")
        positions = np.column_stack([table.numbers(at) for at in chosen])[is_kept][rows.argsort()]
    return table.found(
        positions, f"ids from {table.titles(keys)}, x and y from {table.titles(chosen)}"
    )


def read_known_labels(file: TableFile, ids: np.ndarray) -> Found:
    """The `KnownLabels`. A vertex has none if it has no line, a blank or -1."""
    with _blaming(file):
        table = VertexTable(file, ids, n_keys=1)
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


def read_labels(file: TableFile, ids: np.ndarray) -> Found:
    """A label for every row, from the first two columns of a table such as `-o` writes."""
    doubts: list[str] = []
    with _blaming(file):
        _, lines = records_in(file, doubts)
        label_of: dict[str, str] = {}
        for line, (name, *rest) in lines:
            label = rest[0] if rest else ""
            if label and label_of.setdefault(name, label) != label:
                raise ValueError(f"line {line} gives {name!r} a second label")
        labels = [label_of.get(str(one), label_of.get(as_text(one), "")) for one in ids.tolist()]
        if "" in labels:
            raise ValueError(f"it has no label for {ids.item(labels.index(''))!r}")
    are_numbers = all(map(PLAIN_INT64.fullmatch, labels))
    return Found(np.array(labels, str).astype(int if are_numbers else str), file.warnings(doubts))


def _read_values(file: TableFile, ids: np.ndarray, are_weights: bool) -> Found:
    with _blaming(file):
        table = VertexTable(file, ids, n_keys=1)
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
