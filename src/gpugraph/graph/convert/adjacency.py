"""Adjacency matrices with names: matching the columns to the rows."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from gpugraph.graph.caller import warn
from gpugraph.graph.ids import as_ids, is_default_index


def matrix_of(frame: Any, ids: Any) -> np.ndarray:
    """A DataFrame's values, with the rows and the columns in one order. A missing one is no edge.

    That order is the one of `ids`, if those are the frame's names, and otherwise the index's.
    """
    import pandas as pd

    rows, columns = frame.index.to_flat_index(), frame.columns.to_flat_index()
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    if not (is_numeric and rows.is_unique and columns.is_unique):
        return np.asarray(frame)
    values = frame.fillna(0).to_numpy() if frame.isna().any(axis=None) else frame.to_numpy()
    values = values.astype(float) if values.dtype == object else values
    row_names, column_names = list(map(str, rows)), list(map(str, columns))  # read_csv mixes types
    if set(row_names) != set(column_names) and len(rows) == len(columns):
        if is_default_index(rows):
            row_names = column_names
        elif is_default_index(columns) or are_respelt(row_names, column_names):
            column_names = row_names
    names = row_names
    if ids is not None and not (is_default_index(rows) and is_default_index(columns)):
        wanted = list(map(str, as_ids(ids, "ids").tolist()))
        if set(wanted) >= {*row_names, *column_names}:
            names = wanted
    if not set(column_names) <= set(names) or (names is row_names and len(rows) != len(columns)):
        if len(rows) == len(columns):
            warn(
                "the frame's columns and its index have different names, so they went by position; "
                "to match them by name, pass ids=frame.index.union(frame.columns)"
            )
        return values
    if row_names == column_names == names:
        return values
    return (
        pd.DataFrame(values, row_names, column_names)
        .reindex(index=names, columns=names, fill_value=values.dtype.type(0))
        .to_numpy()
    )


def are_respelt(row_names: list[str], column_names: list[str]) -> bool:
    """Whether the columns have the rows' names in order, as R spells them: X1, V1 or New.York."""

    def letters(name: str) -> str:
        return re.sub(r"^[XV](?=[\W\d])|[\W_]", "", name)

    return list(map(letters, row_names)) == list(map(letters, column_names))
