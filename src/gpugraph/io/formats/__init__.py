"""The file formats: a parser for each, which returns a `Listing`, and choosing among them.

A parser that needs a slow import, such as pandas or NetworkX, makes it when it is called.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.formats import (
    adjacency,
    dimacs,
    edge_list,
    gml,
    graphml,
    matrix_market,
    metis,
    npz,
    parquet,
)
from gpugraph.io.reading import Reading
from gpugraph.io.source import contents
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
}
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
# What to do with files that people may expect to be read.
_UNSUPPORTED = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "use Graph.from_pandas(pandas.read_excel(path))"),
    **dict.fromkeys((".gexf", ".net", ".dot"), "load it with NetworkX, then Graph.from_networkx"),
    ".json": "load it with pandas or NetworkX, then Graph.from_pandas or Graph.from_networkx",
    ".npy": "load it with NumPy, then Graph or Graph.from_edges",
}
_BANNER_BYTES = 65536  # how far into a file a banner is looked for


def parse(file: Any, format: str | None, reading: Reading) -> Listing:
    """The edges in a file. Unless `format` says, its banner decides, or else its suffix."""
    data, suffix = contents(file, reading.encoding)
    if format is None and suffix in _UNSUPPORTED:
        raise ValueError(f"{suffix} files are not supported; {_UNSUPPORTED[suffix]}")
    name = format or _BY_SUFFIX.get(suffix, "edgelist")
    if FORMATS[name].is_text:
        data = as_utf8(data, reading.encoding)
        name = format or _by_banner(data[:_BANNER_BYTES], name)
    reading.allow_only(FORMATS[name].options, f"the format {name!r}")
    return FORMATS[name].parse(data, reading)


def _by_banner(start: bytes, by_suffix: str) -> str:
    """The format that the start of a file announces, or else the one that its suffix gave."""
    if re.match(rb"(?i)\s*+%++MatrixMarket", start):
        return "mtx"
    if re.search(rb"(?m)^p (sp|edges?|col) \d+ \d+", start):
        return "dimacs"
    if by_suffix == "edgelist" and re.search(rb"<graphml[\s>]", start):
        return "graphml"
    if by_suffix == "edgelist" and re.search(rb"(?m)^graph\s*+\[", start):
        return "gml"
    return by_suffix
