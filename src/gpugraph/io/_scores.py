"""Writing one result per vertex as CSV."""

from __future__ import annotations

import csv
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gpugraph.io._listing import is_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_scores(path: Path, ids: np.ndarray, name: str, scores: np.ndarray) -> None:
    """The file appears whole or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
        _write(path, ids, name, scores)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".gpugraph-") as folder:
        draft = Path(folder, path.name)
        _write(draft, ids, name, scores)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def _write(path: Path, ids: np.ndarray, name: str, scores: np.ndarray) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", name])
        cells = map(_as_text, scores.tolist()) if scores.dtype == object else scores.tolist()
        writer.writerows(zip(map(_as_text, ids.tolist()), cells, strict=True))


def _as_text(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running an id as a formula."""
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula and not (value[0] == "-" and is_number(value)) else value
