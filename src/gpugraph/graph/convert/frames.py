"""pandas tables: edges from one, and results as one."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.columns import SAMPLE_LINES, ColumnChoice
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.ids import Ids, as_ids, number_by_id
from gpugraph.graph.placed import PlacedGraph
from gpugraph.runtime.arrays import to_host


def listing_of(frame: Any, choice: ColumnChoice, ids: Any = None) -> Listing:
    """The edges in a DataFrame. `ids`, if given, are the vertices in row order."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame of edges, not {type(frame)}")
    if len(frame.columns) < 2 and any(frame.index.names):
        frame = frame.reset_index()  # as after grouping by the two ends
    names = [str(name).strip() for name in frame.columns]
    sample = [list(map(_as_text, row)) for row in frame.head(SAMPLE_LINES).astype(object).values]
    for option in ("source", "target", "weight"):  # an integer label comes before a position
        if type(wanted := getattr(choice, option)) is int and wanted in list(frame.columns):
            setattr(choice, option, str(wanted))
    ends = columns.find_ends(names, sample, choice)
    weight = columns.find_weight(names, ends, sample, choice)
    for at in ends if weight is None else (*ends, weight):
        if (missing := frame.iloc[:, at].isna()).any():
            row = frame.index[missing.argmax()]
            raise ValueError(f"row {row} has no value in {columns.title(names, at)}")

    codes, distinct = zip(*(_factorized(frame.iloc[:, at]) for at in ends), strict=True)
    if ids is None:
        ids, rows = number_by_id(list(distinct))
    else:
        given = Ids.given(ids)
        ids = given.values
        rows = [given.rows(values, names[at]) for values, at in zip(distinct, ends, strict=True)]
    tails, heads = (row[code] for row, code in zip(rows, codes, strict=True))
    weights = None if weight is None else _weights(frame.iloc[:, weight])
    chosen = "" if weight is None else f" with weights from {columns.title(names, weight)}"
    listing = Listing(f"a table{chosen}", "edges", ids, tails, heads, weights)
    if (column := columns.find_direction(names, sample)) is None:
        return listing
    kinds = frame.iloc[:, column].astype(str).str.lower()
    return listing.with_directions((kinds == "undirected").to_numpy(bool))


def to_frame(graph: PlacedGraph, results: dict[str, Any]) -> pd.DataFrame:
    """A column for each result, with a row for each vertex; or for each edge, if any is sparse."""
    ids = pd.Index(graph.data.ids.values, name="id", tupleize_cols=False)
    if not any(map(sp.issparse, results.values())):
        cells = {name: _by_row(name, values, ids) for name, values in results.items()}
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


def _by_row(name: str, values: Any, ids: pd.Index) -> Any:
    """The values in row order. A dict, or a Series with an index of its own, goes by id."""
    if isinstance(values, dict):
        values = pd.Series(list(values.values()), pd.Index(list(values), tupleize_cols=False))
    if isinstance(values, pd.Series) and not values.index.equals(pd.RangeIndex(len(ids))):
        if len(values) and not values.index.isin(ids).any():
            raise ValueError(f"{name} is indexed by values such as {values.index[0]!r}, not by ids")
        return values.reindex(ids).array
    values = to_host(getattr(values, "labels", values))
    if np.shape(values)[:1] != (len(ids),) or np.ndim(values) != 1:
        raise ValueError(
            f"{name} has shape {np.shape(values)}, but must have one value for each of the "
            f"{len(ids):,} vertices"
        )
    return values.array if isinstance(values, pd.Series) else values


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
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        if (bad := numbers.isna()).any() or column.dtype.kind != "O":
            at = int(bad.argmax())
            raise ValueError(
                f"row {column.index[at]}: the weight is {column.iloc[at]!r}, not a number; convert "
                f"column {column.name!r}, or pass weight=None"
            )
        column = numbers
    return column.to_numpy(np.float32 if column.dtype == np.float32 else np.float64)
