"""Delimited text as tables."""

from __future__ import annotations

import io
import re

import numpy as np
import pandas as pd

WHITESPACE = r"\s+"


def read_table(text: str, delimiter: str, rows: int | None = None) -> pd.DataFrame:
    """Strings, indexed by line number. The first row sets the width, and short rows get "".

    Comments must already be blank lines.
    """
    blank = text.count("\n", 0, len(text) - len(text.lstrip()))
    table = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=delimiter,
        header=None,
        skiprows=blank,
        nrows=rows,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    table.index += blank + 1
    return table[(table.to_numpy() != "").any(axis=1)]


def read_numbers(
    text: str, delimiter: str, first_line: int, width: int, ids: list[int], weight: int | None
) -> list[np.ndarray | None] | None:
    """The id columns and the weights; or None if anything needs a closer look as text."""
    if re.search(r'[\s,;|"](?:0\d|-0[^.]|\+)', f" {text}"):  # "007" is not vertex 7
        return None
    try:
        table = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=delimiter,
            header=None,
            skiprows=first_line - 1,
            low_memory=False,
        )
    except ValueError:
        return None
    if table.shape[1] != width or any(table[column].dtype != np.int64 for column in ids):
        return None
    if weight is not None and (table[weight].dtype.kind not in "if" or table[weight].hasnans):
        return None
    weights = None if weight is None else table[weight].to_numpy(np.float64)
    return [*(table[column].to_numpy() for column in ids), weights]
