"""What the command prints: tables on standard output, and one-line messages on standard error."""

from __future__ import annotations

import os
import sys

import numpy as np

_RANK_VARIABLES = "PMI_RANK", "OMPI_COMM_WORLD_RANK"  # set by MPICH's mpiexec, and by Open MPI's


def say(message: str) -> None:
    """Print the message on one line. Under MPI, only rank 0 does."""
    if all(os.environ.get(name, "0") == "0" for name in _RANK_VARIABLES):
        print("gpugraph:", *message.split(), file=sys.stderr)


def print_table(columns: dict[str, np.ndarray]) -> None:
    texts = [list(map(printable, [name, *cells.tolist()])) for name, cells in columns.items()]
    widths = [max(map(len, column)) for column in texts[:-1]]
    for line in zip(*texts, strict=True):
        print(*map(str.ljust, line, widths), line[-1], sep="  ")


def printable(cell: object) -> str:
    """The cell as text, with escapes for terminal codes and for what the terminal cannot show."""
    text = f"{cell:.10g}" if isinstance(cell, float) else str(cell)
    encoding = sys.stdout.encoding or "utf-8"
    text = text if text.isprintable() else repr(text)
    return text.encode(encoding, "backslashreplace").decode(encoding)
