"""Writing a row of results per vertex or edge as CSV."""

from __future__ import annotations

import csv
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gpugraph.io._listing import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_scores(path: Path, columns: dict[str, np.ndarray]) -> None:
    """The file appears whole or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
        _write(path, columns)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".gpugraph-") as folder:
        draft = Path(folder, path.name)
        _write(draft, columns)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def _write(path: Path, columns: dict[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        cells = [
            column.tolist() if column.dtype.kind in "iuf" else map(_as_text, column.tolist())
            for column in columns.values()
        ]
        writer.writerows(zip(*cells, strict=True))


def _as_text(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running an id as a formula."""
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula and not (value[0] == "-" and is_number(value)) else value
