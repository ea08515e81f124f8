"""Spreadsheets, opened by pandas. A sheet becomes CSV text, and is then read as any table is."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gpugraph.graph.convert.columns import SAMPLE_LINES, matching
from gpugraph.io.reading import Reading
from gpugraph.io.source import check_growth
from gpugraph.runtime.libraries import failing_as

SUFFIXES = ".xlsx", ".xlsm", ".xls", ".ods"
_SIGNATURES = b"PK", b"\xd0\xcf", b"\x09"  # of a zip file, and of the two kinds of .xls
_EDGE_SHEET = re.compile(r"(?i)(edge|link|arc)(s|[\W_]*list)?")
MAX_ROWS = 2**20  # Excel's own limit
# One stray cell can make a sheet vast, and each blank inside it takes memory.
ALWAYS_ALLOWED_CELLS = 2**24
CELLS_PER_VALUE = 1000  # beyond those
_DAMAGED = "it is not a whole workbook"

Row = dict[int, object]  # the values, by their columns


def as_csv(data: bytes, reading: Reading) -> tuple[bytes, str, list[str]]:
    """The text of the sheet that holds the graph, that sheet's name, and all the sheets' names."""
    import pandas as pd  # slow to import

    if not data.startswith(_SIGNATURES):
        raise ValueError("it is not a workbook; if it is text, give its name the suffix .csv")
    with failing_as(_DAMAGED):
        if zipfile.is_zipfile(io.BytesIO(data)):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_growth(sum(member.file_size for member in members), len(data))
        book = pd.ExcelFile(io.BytesIO(data))
        names = [str(name) for name in book.sheet_names]
        filled = [name for name in names if any(islice(_rows(book, name), SAMPLE_LINES))]
    name = _chosen_sheet(names, filled, reading)
    with failing_as(_DAMAGED):
        rows = list(_rows(book, name))
    reading.delimiter = ","
    return _as_text(rows, name, reading.decimal).encode(), name, names


def _rows(book: Any, name: str) -> Iterator[Row]:
    for number, values in enumerate(_values(book, name), 1):
        if number > MAX_ROWS:
            raise ValueError(f"its sheet {name!r} has a row beyond Excel's last")
        yield {at: value for at, value in enumerate(values) if value not in (None, "")}


def _values(book: Any, name: str) -> Iterator[list[object]]:
    """The values in each of the sheet's rows. An error such as #N/A gives None."""
    if book.engine == "openpyxl":  # pandas would fill in every blank, however vast the sheet
        sheet = book.book[name]
        sheet.reset_dimensions()  # which some programs state wrongly
        for cells in sheet.rows:
            yield [None if cell.data_type == "e" else cell.value for cell in cells]
    else:
        frame = book.parse(name, header=None, dtype=object, keep_default_na=False)
        yield from frame.where(frame.notna(), None).to_numpy().tolist()


def _as_text(rows: list[Row], name: str, decimal: str | None) -> str:
    filled = list(filter(None, rows))
    width = 1 + max(map(max, filled), default=0)
    n_values = sum(map(len, filled))
    if len(filled) * width > ALWAYS_ALLOWED_CELLS + CELLS_PER_VALUE * n_values:
        raise ValueError(
            f"its sheet {name!r} has {len(filled):,} rows and {width:,} columns, but only "
            f"{n_values:,} values; clear any stray cell, or save the sheet as CSV"
        )
    text = io.StringIO()
    # Text is quoted, so that a name such as #1 or "Paris, TX" stays one name.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow([_cell(row.get(at, ""), decimal) for at in range(width if row else 0)])
    return text.getvalue()


def _cell(value: object, decimal: str | None) -> object:
    """The value, with the decimal mark that the user has said that the sheet's text has."""
    if not isinstance(value, float):
        return value
    if value.is_integer():
        return int(value)
    return str(value).replace(".", ",") if decimal == "," else value


def _chosen_sheet(names: list[str], filled: list[str], reading: Reading) -> str:
    listed = ", ".join(map(repr, names))
    if isinstance(reading.sheet, str) and (found := matching(names, reading.sheet)):
        return names[found[0]]
    if reading.sheet is not None:
        if not (str(reading.sheet).isdecimal() and int(reading.sheet) < len(names)):
            raise ValueError(f"sheet={reading.sheet!r} is not among its sheets, which are {listed}")
        return names[int(reading.sheet)]
    likely = list(filter(_EDGE_SHEET.fullmatch, filled)) or filled
    if not likely:
        raise ValueError("its sheets are empty")
    if len(likely) > 1:
        reading.doubts.append(
            f"the sheet {likely[0]!r} was read, but it has {listed}; choose with sheet= (--sheet)"
        )
    return likely[0]
