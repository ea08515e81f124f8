"""The file formats: a parser for each, which returns a `Listing`, and choosing among them.

A parser that needs a slow import, such as pandas or NetworkX, makes it when it is called.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gpugraph.graph.convert.listing import Listing
from gpugraph.io import workbooks
from gpugraph.io.formats import (
    adjacency,
    dimacs,
    edge_list,
    gexf,
    gml,
    graphml,
    matrix,
    matrix_market,
    metis,
    node_link,
    npz,
    pajek,
    parquet,
    sif,
    tntp,
)
from gpugraph.io.reading import Reading
from gpugraph.io.source import contents
from gpugraph.io.tables.matrix_likeness import ADVICE, matrix_likeness
from gpugraph.io.text import as_utf8


class Format(NamedTuple):
    parse: Callable[[bytes, Reading], Listing]
    suffixes: tuple[str, ...]
    options: tuple[str, ...]  # the fields of `Reading` that apply
    is_text: bool = True  # if so, `parse` is given UTF-8 that ends with a line feed


_LINE_OPTIONS = "encoding", "delimiter", "comments", "skip_rows"
_COLUMN_OPTIONS = "source", "target", "weight"
_ATTRIBUTE_OPTIONS = "encoding", "weight", "label"
_EDGE_LIST = Format(edge_list.parse, (), (*_LINE_OPTIONS, *_COLUMN_OPTIONS, "header", "decimal"))
FORMATS = {
    "edgelist": _EDGE_LIST,
    "csv": _EDGE_LIST,
    "tsv": _EDGE_LIST,
    "adjlist": Format(adjacency.parse, (".adjlist",), _LINE_OPTIONS),
    "mtx": Format(matrix_market.parse, (".mtx", ".mm"), ("encoding",)),
    "metis": Format(metis.parse, (".graph", ".metis"), ("encoding",)),
    "dimacs": Format(dimacs.parse, (".gr",), ("encoding",)),
    "npz": Format(npz.parse, (".npz",), (), is_text=False),
    "parquet": Format(parquet.parse, (".parquet", ".pq"), _COLUMN_OPTIONS, is_text=False),
    "gml": Format(gml.parse, (".gml",), _ATTRIBUTE_OPTIONS),
    "graphml": Format(graphml.parse, (".graphml",), _ATTRIBUTE_OPTIONS, is_text=False),
    "gexf": Format(gexf.parse, (".gexf",), _ATTRIBUTE_OPTIONS, is_text=False),
    "json": Format(node_link.parse, (".json", ".cyjs"), _ATTRIBUTE_OPTIONS),
    "pajek": Format(pajek.parse, (), _ATTRIBUTE_OPTIONS),
    "matrix": Format(matrix.parse, (), (*_LINE_OPTIONS, "header", "decimal")),
    "sif": Format(sif.parse, (".sif",), ("encoding",)),
    "tntp": Format(tntp.parse, (".tntp",), ("encoding", "weight")),
    "excel": _EDGE_LIST,  # once `workbooks` has made text of it
}
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
# What to do with files that people may expect to be read.
_UNSUPPORTED = {
    ".dot": "load it with NetworkX, then Graph.from_networkx",
    ".npy": "load it with NumPy, then Graph or Graph.from_edges",
}
_BANNER_BYTES = 65536  # how far into a file a banner is looked for
_BANNERS = {  # of the formats that are known by their content, unless the suffix says otherwise
    "graphml": rb"<graphml[\s>]",
    "gexf": rb"<gexf[\s>]",
    "gml": rb"(?m)^graph\s*+\[",
    "pajek": rb"(?im)^[ \t]*+\*vertices[ \t]++\d",
    "tntp": rb"(?m)^<NUMBER OF NODES>",
    "json": rb'\A\s*+\{\s*+"',
}
_ALSO_TABLES = "sif", "tntp", "pajek"  # with the options for a table, they are read as one


def parse(file: Any, format: str | None, reading: Reading) -> Listing:
    """The edges in a file. Unless `format` says, its banner decides, or else its suffix."""
    data, suffix = contents(file, reading.encoding)
    if format is None and suffix in _UNSUPPORTED:
        raise ValueError(f"{suffix} files are not supported; {_UNSUPPORTED[suffix]}")
    if format == "excel" or suffix in workbooks.SUFFIXES:
        return _parse_workbook(data, format, reading)
    name = format or _BY_SUFFIX.get(suffix, "edgelist")
    if FORMATS[name].is_text:
        data = as_utf8(data, reading.encoding)
        name = format or _by_banner(data[:_BANNER_BYTES], name)
    if format is None and name in _ALSO_TABLES and reading.others_given(FORMATS[name].options):
        name = "edgelist"
    reading.allow_only(FORMATS[name].options, f"the format {name!r}")
    return _parse_as(name, data, format, reading)


def _parse_workbook(data: bytes, format: str | None, reading: Reading) -> Listing:
    name = format or "excel"
    if "delimiter" not in FORMATS[name].options:
        raise ValueError(f"format={format!r} does not apply to a workbook, which holds tables")
    options = {*FORMATS[name].options, "sheet"} - {"encoding", "delimiter"}
    reading.allow_only(options, "a workbook")
    text, sheet, sheets = workbooks.as_csv(data, reading)
    try:
        listing = _parse_as(name, text, format, reading)
    except ValueError as error:
        others = f"; sheet= (--sheet) chooses among {sheets}" if len(sheets) > 1 else ""
        raise ValueError(f"in its sheet {sheet!r}, {error}{others}") from None
    return listing._replace(description=f"{listing.description}, in the sheet {sheet!r}")


def _parse_as(name: str, data: bytes, format: str | None, reading: Reading) -> Listing:
    """A table is taken for a list of edges, unless it is surely a matrix."""
    has_no_ends = reading.source is None and reading.target is None
    may_be_matrix = FORMATS[name] is _EDGE_LIST and format != "edgelist" and has_no_ends
    likeness = matrix_likeness(data, reading) if may_be_matrix else None
    if likeness == "sure" and reading.weight in (True, None):
        return matrix.parse(data, reading)
    try:
        listing = FORMATS[name].parse(data, reading)
    except ValueError as error:
        if likeness:
            raise ValueError(f"{ADVICE}; as a list of edges, {error}") from None
        raise
    if likeness:
        doubt = f"it was read as a list of edges, as format='edgelist' does; {ADVICE}"
        reading.doubts.insert(0, doubt)
    return listing


def _by_banner(start: bytes, by_suffix: str) -> str:
    """The format that the start of a file announces, or else the one that its suffix gave."""
    if re.match(rb"(?i)\s*+%++MatrixMarket", start):
        return "mtx"
    if re.search(rb"(?m)^p (sp|edges?|col) \d+ \d+", start):
        return "dimacs"
    if by_suffix != "edgelist":
        return by_suffix
    return next((name for name, banner in _BANNERS.items() if re.search(banner, start)), by_suffix)
