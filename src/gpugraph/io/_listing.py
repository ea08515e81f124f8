"""What every reader starts from and what it returns."""

from __future__ import annotations

import gzip
import zlib
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from gpugraph._matrix import MOST_VERTICES


class Listing(NamedTuple):
    """A file's edges, by id. `kind` says what they are:

    "edges": undirected; "mirrored": undirected, each listed both ways; "directed": directed;
    "arcs": directed, unless they turn out to be symmetric.
    """

    description: str
    kind: Literal["edges", "mirrored", "directed", "arcs"]
    src: np.ndarray
    dst: np.ndarray
    weights: np.ndarray | None
    ids: np.ndarray | None = None
    duplicates: str | None = None


def read_text(file: Path) -> str:
    """The file with every line, the last included, ended by a line feed."""
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            text = stream.read()
    except UnicodeDecodeError:
        raise ValueError("this is not UTF-8 text; save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"this is not a whole gzip file ({error})") from None
    if "\0" in text:
        raise ValueError("this is not UTF-8 text, as it holds NUL bytes; save it as UTF-8")
    return text if text.endswith("\n") else text + "\n"


def numbered_from_one(n: int) -> np.ndarray:
    if n > MOST_VERTICES:
        raise ValueError(f"it declares {n:,} vertices; the limit is {MOST_VERTICES:,}")
    return np.arange(1, n + 1)


def to_numbers(fields: np.ndarray, lines: np.ndarray, what: str) -> np.ndarray:
    """Text as float64, or an error that names the first line with something else."""
    try:
        numbers = fields.astype(np.float64)
    except ValueError:
        numbers = np.array([float(field) if is_number(field) else np.nan for field in fields])
    if len(bad := np.flatnonzero(np.isnan(numbers))):
        field = fields[bad[0]]
        problem = f"{field!r}, not a number" if field else "missing"
        raise ValueError(f"line {lines[bad[0]]}: {what} is {problem}")
    return numbers


def to_vertices(numbers: np.ndarray, lines: np.ndarray, n: int) -> np.ndarray:
    if len(bad := np.flatnonzero((numbers < 1) | (numbers > n) | (numbers != np.floor(numbers)))):
        raise ValueError(
            f"line {lines[bad[0]]}: vertex {numbers[bad[0]]:.15g} is not one of 1 to {n}"
        )
    return numbers.astype(np.int64)


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
