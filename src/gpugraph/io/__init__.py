"""Reading graph files. Only `read` is public."""

from __future__ import annotations

import importlib
import logging
import os
import re
from pathlib import Path
from typing import Any

from gpugraph.comm import collective
from gpugraph.device import Devices
from gpugraph.graph import Graph, check_duplicates, check_flag
from gpugraph.io import _folder
from gpugraph.io._listing import Listing, read_text

__all__ = ["read"]

_FORMATS = {
    "edgelist": "_edge_list",
    "csv": "_edge_list",
    "mtx": "_matrix_market",
    "metis": "_metis",
    "dimacs": "_dimacs",
}
_SUFFIXES = {".mtx": "mtx", ".mm": "mtx", ".graph": "metis", ".metis": "metis", ".gr": "dimacs"}
_OTHER_FORMATS = {
    *(".gml", ".graphml", ".gexf", ".net", ".dot", ".json", ".npz", ".npy"),
    *(".xlsx", ".xls", ".parquet", ".zip", ".tar", ".tgz", ".bz2", ".xz"),
}


@collective
def read(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    format: str | None = None,
    duplicates: str | None = None,
    header: bool | None = None,
    device: Devices = None,
    memory: int | None = None,
    comm: Any = None,
    partition: str = "oec",
    balance: str = "edges",
) -> Graph:
    """Read an edge list or CSV, Matrix Market, METIS or DIMACS file: UTF-8, perhaps gzipped.

    Parameters
    ----------
    path : str or path
        A file; or a folder that `Graph.save` wrote, which is mapped rather than loaded.
    directed : bool, optional
        By default an edge list is undirected unless its comments declare otherwise, a matrix is
        undirected if symmetric, METIS is undirected and DIMACS is directed.
    format : {"edgelist", "csv", "mtx", "metis", "dimacs"}, optional
        By default, from the file's name or its banner.
    duplicates : {"min", "max", "sum"}, optional
        As for `Graph.from_edges`. DIMACS files hold distances, so their default is "min".
    header : bool, optional
        Whether an edge list's first row names its columns. By default, judged from the rows.
    device, memory, comm, partition, balance
        As for `Graph`.
    """
    placement = {"device": device, "memory": memory, "partition": partition, "balance": balance}
    graph, how = _read(path, directed, format, duplicates, header, comm=comm, **placement)
    logging.getLogger("gpugraph").info("read %s as %s", path, how)
    return graph


def _read(
    path: str | os.PathLike[str],
    directed: bool | None,
    format: str | None,
    duplicates: str | None,
    header: bool | None,
    **placement: Any,
) -> tuple[Graph, str]:
    """The graph, and a phrase that says how the file was understood."""
    check_flag("directed", directed, optional=True)
    check_flag("header", header, optional=True)
    check_duplicates(duplicates)
    if format is not None and format not in list(_FORMATS):
        raise ValueError(f"format={format!r} must be one of {', '.join(map(repr, _FORMATS))}")
    file = Path(path).expanduser()
    if file.is_dir():
        if format is not None or header is not None:
            raise ValueError(f"{file} is a folder, to which format= and header= do not apply")
        graph, what = _saved(file, directed, duplicates, **placement), "a saved graph"
    else:
        try:
            listing = _parse(file, format, header)
        except ValueError as error:
            raise ValueError(f"{file}: {' '.join(str(error).split())}") from None
        graph = _build(listing, directed, duplicates=duplicates or listing.duplicates, **placement)
        what = listing.description
    return graph, f"{what}, {'directed' if graph.directed else 'undirected'}"


def _saved(folder: Path, directed: bool | None, duplicates: str | None, **placement: Any) -> Graph:
    graph = _folder.load(folder, **placement)
    if directed is False and graph.directed:
        ids, conflict = graph._given_ids, graph._conflict
        graph = Graph(graph.to_scipy(), directed=False, duplicates=duplicates, ids=ids, **placement)
        graph._conflict = conflict or graph._conflict
    elif duplicates is not None:
        raise ValueError(
            f"duplicates={duplicates!r} does not apply to {folder}, whose repeated edges were "
            "merged before it was saved; build the graph again from its edges"
        )
    elif directed:
        graph._directed = True
    return graph


def _parse(file: Path, format: str | None, header: bool | None) -> Listing:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if format is None and suffix in _OTHER_FORMATS:
        raise ValueError(
            f"{suffix} files are not supported; use an edge list or CSV, Matrix Market, METIS or "
            "DIMACS file, plain or gzipped"
        )
    text = read_text(file)
    if format is None and re.match(r"(?i)\s*%+MatrixMarket", text):
        format = "mtx"
    elif format is None and re.search(r"(?m)^p sp \d+ \d+", text[:65536]):
        format = "dimacs"
    module = _FORMATS[format or _SUFFIXES.get(suffix, "edgelist")]
    parse = importlib.import_module(f"{__name__}.{module}").parse  # pandas is slow to import
    if module == "_edge_list":
        return parse(text, header)
    if header is not None:
        raise ValueError(f"header={header} applies only to edge lists; leave it out")
    return parse(text)


def _build(listing: Listing, directed: bool | None, **options: Any) -> Graph:
    src, dst, weights = listing.src, listing.dst, listing.weights
    kind, options["ids"] = listing.kind, listing.ids
    if directed or (kind == "directed" and directed is None):
        return Graph.from_edges(src, dst, weights, directed=True, **options)
    if kind in ("arcs", "directed"):
        arcs = Graph.from_edges(src, dst, weights, directed=True, **options)
        if not Graph(arcs.to_scipy(), device=options["device"], memory=options["memory"]).directed:
            kind = "mirrored"
        elif directed is None:
            return arcs
        del arcs
    if kind == "mirrored":  # one direction is enough, and both would double a sum
        half = src <= dst
        src, dst, weights = src[half], dst[half], None if weights is None else weights[half]
    return Graph.from_edges(src, dst, weights, **options)
