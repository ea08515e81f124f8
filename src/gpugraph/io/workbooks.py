"""Spreadsheets, read by pandas. A sheet becomes CSV text, and is then read as any table is."""

from __future__ import annotations

import csv
import io
import re
import zipfile

from gpugraph.graph.convert.columns import matching
from gpugraph.io.reading import Reading
from gpugraph.io.source import check_growth
from gpugraph.runtime.libraries import failing_as

SUFFIXES = ".xlsx", ".xlsm", ".xls", ".ods"
_EDGE_SHEET = re.compile(r"(?i)(edge|link|arc)(s|[\W_]*list)?")


def as_csv(data: bytes, reading: Reading) -> tuple[bytes, str, list[str]]:
    """The text of the sheet that holds the graph, that sheet's name, and all the sheets' names."""
    import pandas as pd  # slow to import

    with failing_as("it is not a whole workbook"):
        if zipfile.is_zipfile(io.BytesIO(data)):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_growth(sum(member.file_size for member in members), len(data))
        book = pd.ExcelFile(io.BytesIO(data))
        names = [str(name) for name in book.sheet_names]
        filled = [
            name for name in names if not pd.read_excel(book, name, header=None, nrows=100).empty
        ]
    name = _chosen_sheet(names, filled, reading)
    with failing_as("it is not a whole workbook"):
        sheet = pd.read_excel(book, name, header=None, dtype=object, keep_default_na=False)
    # Text is quoted, so that a name such as #1 or "Paris, TX" stays one name.
    text = sheet.to_csv(
        header=False, index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    reading.delimiter = ","
    return text.encode(), name, names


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
