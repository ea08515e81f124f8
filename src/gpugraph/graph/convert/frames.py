"""pandas tables: edges from one, and results as one."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gpugraph.graph.convert import columns, other_ends
from gpugraph.graph.convert.columns import SAMPLE_LINES, ColumnChoice
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.ids import Ids, as_ids, is_default_index, number_by_id
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.graph.placed import PlacedGraph
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.libraries import optional


def listing_of(frame: Any, choice: ColumnChoice, ids: Any = None) -> Listing:
    """The edges in a table. `ids`, if given, are the vertices in row order."""
    frame = _as_pandas(frame)
    for option in ("source", "target", "weight"):  # an integer label comes before a position
        if type(wanted := getattr(choice, option)) is int and wanted in list(frame.columns):
            setattr(choice, option, str(wanted))
    _check_not_a_matrix(frame, choice)
    frame = _with_index_levels(frame, choice)
    names = _names(frame.columns)
    sample = [list(map(_as_text, row)) for row in frame.head(SAMPLE_LINES).astype(object).values]
    ends = columns.find_ends(names, sample, choice)
    weight = columns.find_weight(names, ends, sample, choice)
    for at in ends if weight is None else (*ends, weight):
        if (missing := frame.iloc[:, at].isna()).any():
            row = frame.index[missing.argmax()]
            raise ValueError(f"row {row} has no value in {columns.title(names, at)}")

    codes, distinct = zip(*(_factorized(frame.iloc[:, at]) for at in ends), strict=True)
    if ids is None:
        try:
            ids, rows = number_by_id(list(distinct))
        except TypeError as error:
            taken = " and ".join(columns.title(names, at) for at in ends)
            raise TypeError(f"in {taken}, {error}; or {columns.SAY_ENDS}") from None
    else:
        given = Ids.given(ids)
        ids = given.values
        rows = [given.rows(values, names[at]) for values, at in zip(distinct, ends, strict=True)]
    tails, heads = (row[code] for row, code in zip(rows, codes, strict=True))
    weights = None if weight is None else _weights(frame.iloc[:, weight])
    listing = Listing("a table", "edges", ids, tails, heads, weights)
    listing = columns.described(listing, names, ends, weight)
    listing = columns.with_unread_amounts(listing, names, ends, sample, choice)
    other_ends.check(names, sample, ends, listing, choice)
    if (column := columns.find_direction(names, sample)) is None:
        return listing
    kinds = frame.iloc[:, column].astype(str).str.lower()
    return listing.with_directions((kinds == "undirected").to_numpy(bool))


def to_frame(graph: PlacedGraph, results: dict[str, Any]) -> pd.DataFrame:
    """A column for each result, with a row for each vertex; or for each edge, if any is sparse."""
    ids = pd.Index(graph.data.ids.values, name="id", tupleize_cols=False)
    results = {name: to_host(values) for name, values in results.items()}
    if not any(map(sp.issparse, results.values())):
        cells = {
            name: to_host(in_row_order(name, values, graph.data, fill=np.nan, is_shown=True))
            for name, values in results.items()
        }
        return pd.DataFrame(cells, index=ids)
    graph.verify()
    edges = graph.data.to_scipy().tocoo()
    once = graph.directed | (edges.row <= edges.col)  # an undirected edge is stored both ways
    ends = edges.row[once], edges.col[once]
    for name, values in results.items():
        if not sp.issparse(values) or values.shape != edges.shape:
            raise ValueError(
                f"{name} must be a sparse matrix of shape {edges.shape}; make one frame for the "
                "edges and another for the vertices"
            )
    cells = {
        name: sp.csr_array(values)[ends] if edges.nnz else values.data[:0]
        for name, values in results.items()
    }
    return pd.DataFrame(cells, pd.MultiIndex([ids, ids], ends, names=["source", "target"]))


def _as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if not hasattr(frame, "__arrow_c_stream__") or isinstance(frame, pd.Series):
        raise TypeError(
            f"frame must be a pandas DataFrame of edges, or a Polars or Arrow table, "
            f"not {type(frame)}"
        )
    return optional("pyarrow", "reading a Polars or Arrow table").table(frame).to_pandas()


def _check_not_a_matrix(frame: pd.DataFrame, choice: ColumnChoice) -> None:
    is_named = len(frame) == len(frame.columns) > 1 and not is_default_index(frame.index)
    if is_named and choice.source is None and {*_names(frame.index)} == {*_names(frame.columns)}:
        choice.doubts.append(
            "the table's rows have the names of its columns, but it was read as a list of edges; "
            "if it is an adjacency matrix, use Graph(frame, ids=frame.index)"
        )


def _with_index_levels(frame: pd.DataFrame, choice: ColumnChoice) -> pd.DataFrame:
    """The frame, with the named levels of its index as its first columns if the edges need them."""
    names = _names(frame.columns)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if len(names) < 2 and any(frame.index.names):  # as after grouping by the two ends
        return frame.reset_index(allow_duplicates=True)
    if not levels:
        return frame
    level_names = _names(levels)
    wanted = {option: getattr(choice, option) for option in ("source", "target", "weight")}
    are_wanted = any(
        isinstance(name, str)
        and not columns.matching(names, name)
        and columns.matching(level_names, name)
        for name in wanted.values()
    )
    is_guess = choice.source is None and choice.target is None and not columns.end_columns(names)
    if not are_wanted and not (is_guess and columns.end_columns(level_names + names)):
        if is_guess and len(levels) > 1:
            choice.doubts.append(
                f"the ends were taken from the columns, but the index could hold them; "
                f"{columns.SAY_ENDS}, such as source={level_names[0]!r}, target={level_names[1]!r}"
            )
        return frame
    for option, position in wanted.items():  # a position counts the frame's own columns
        if isinstance(position, numbers.Integral) and position is not True:
            setattr(choice, option, position + len(levels))
    positions = [at for at, name in enumerate(frame.index.names) if name in levels]
    return frame.reset_index(positions, allow_duplicates=True).set_axis(frame.index)


def _names(labels: Any) -> list[str]:
    return [str(label).strip() for label in labels]


def _as_text(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value)


def _factorized(column: pd.Series) -> tuple[Any, np.ndarray]:
    """An index into an array of ids, and that array. Numbers are not worth making distinct."""
    if column.dtype.kind in "iuf":
        return slice(None), as_ids(column, str(column.name))
    codes, distinct = pd.factorize(column)
    return codes, as_ids(distinct.to_numpy(object), str(column.name))


def _weights(column: pd.Series) -> np.ndarray:
    if column.dtype.kind not in "biuf":
        converted = pd.to_numeric(column.astype(object), errors="coerce")
        if (bad := converted.isna()).any() or column.dtype.kind != "O":
            at = int(bad.argmax())
            raise ValueError(
                f"row {column.index[at]}: the weight is {column.iloc[at]!r}, not a number; convert "
                f"column {column.name!r}, or pass weight=None"
            )
        column = converted
    return column.to_numpy(np.float32 if column.dtype == np.float32 else np.float64)
