"""Delimited text as a table of strings whose index is the line number."""

from __future__ import annotations

import io

import pandas as pd

WHITESPACE = r"\s+"


def read_table(text: str, delimiter: str, rows: int | None = None) -> pd.DataFrame:
    """Comments must already be blank lines. The first row sets the width; short rows get ""."""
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
