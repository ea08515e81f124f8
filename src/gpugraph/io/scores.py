"""Writing results as CSV, with a line for each vertex, edge or pair."""

from __future__ import annotations

import codecs
import csv
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from gpugraph.runtime.libraries import writing_to

Column: TypeAlias = "np.ndarray | np.flatiter[Any]"

BLOCK_LINES = 1 << 16  # written at a time, since Python's objects are many times as large as cells
_FORMULA = re.compile(r"[\t\r]|\s*(?!-(\d*\.)?\d+([eE][-+]?\d+)?\Z)[-=+@]")  # but not -5
# Where a spreadsheet splits at these, the rest of an unquoted id would be a cell of its own.
_SEPARATORS = re.compile(r"[;\t\r]")


def write_scores(path: Path, columns: Mapping[str, Column]) -> None:
    """Write the columns as a CSV file, which appears whole or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
        with writing_to(path):
            _write(path, columns)
        return
    path = path.resolve()
    with (
        writing_to(path),
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".gpugraph-") as folder,
    ):
        draft = Path(folder, path.name)
        _write(draft, columns)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def _write(path: Path, columns: Mapping[str, Column]) -> None:
    with path.open("wb") as file:
        write_csv(file, columns)


def write_csv(file: IO[bytes], columns: Mapping[str, Column]) -> None:
    texts = (
        text
        for block in _blocks(columns)
        for cells in block
        if not _holds_numbers(cells)
        for text in map(str, set(cells.tolist()))
    )
    has_separator = any(map(_SEPARATORS.search, itertools.chain(columns, texts)))
    quoting: Any = csv.QUOTE_NONNUMERIC if has_separator else csv.QUOTE_MINIMAL
    writer = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n", quoting=quoting)
    writer.writerow(map(as_text, columns))
    for block in _blocks(columns):
        writer.writerows(zip(*map(_written, block), strict=True))


def _blocks(columns: Mapping[str, Column]) -> Iterator[list[np.ndarray]]:
    for start in range(0, max(map(len, columns.values())), BLOCK_LINES):
        yield [cells[start : start + BLOCK_LINES] for cells in columns.values()]


def _written(cells: np.ndarray) -> list[Any]:
    return cells.tolist() if _holds_numbers(cells) else list(map(as_text, cells.tolist()))


def _holds_numbers(cells: np.ndarray) -> bool:
    return cells.dtype.kind in "iuf"


def as_text(value: Any) -> str:
    """The value as text. An apostrophe keeps a spreadsheet from running it as a formula."""
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text
