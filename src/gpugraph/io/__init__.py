"""Reading graph files. Only `read` is public."""

from __future__ import annotations

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from gpugraph.graph import Graph, build, saved
from gpugraph.graph.arguments import check_choice, check_duplicates, checked_optional_flag
from gpugraph.graph.coerce import wrap
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.graph.placed import PlacedGraph, Placement
from gpugraph.io.reading import Reading
from gpugraph.io.report import Report

__all__ = ["read"]

_MESSAGE_END_LETTERS = 400  # kept from each end of a long message


@collective
def read(
    path: str | os.PathLike[str] | IO[Any],
    *,
    directed: bool | None = None,
    format: str | None = None,
    duplicates: str | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | None = True,
    label: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    comments: str = "#%",
    skip_rows: int | None = None,
    encoding: str | None = None,
    device: Devices = None,
    memory: int | None = None,
    comm: Any = None,
    partition: str = "oec",
    balance: str = "edges",
    results: str = "host",
) -> Graph:
    """Read a graph from a file, perhaps compressed. Where it had to guess, a warning says so.

    Parameters
    ----------
    path : str, path or open file
        A file; or a folder that `Graph.save` wrote, which is mapped rather than loaded.
    directed : bool, optional
        By default a list of edges is undirected unless it declares otherwise, and a matrix is
        undirected if symmetric.
    format : str, optional
        "edgelist" (also "csv", "tsv"), "matrix", "adjlist", "mtx", "metis", "dimacs", "npz",
        "parquet", "excel", "gml", "graphml", "gexf", "json", "pajek", "sif" or "tntp". By default,
        from the file's name or its first lines.
    duplicates : {"min", "max", "sum"}, optional
        As for `Graph.from_edges`. For DIMACS and TNTP, which hold distances, the default is "min".
    header : bool, optional
        Whether a table's first row names its columns. By default, judged from the rows.
    source, target : str or int, optional
        The columns of the ends, by name or by position from 0. By default those with such names,
        else the first two.
    weight : str, int or None
        The column or edge attribute of the weights; None for no weights. By default the one named
        "weight", else the column after the ends if it holds numbers other than timestamps.
    label : str, optional
        The node attribute that names the vertices; "id" for the file's own ids. By default "label"
        for GML and Pajek, and "id" for GraphML, GEXF and JSON.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0. By default one named "edges", else the
        first.
    delimiter : str, optional
        One character, where " " stands for any run of spaces and tabs. By default, from the rows.
    decimal : {".", ","}, optional
        The weights' decimal mark, for when they leave it unclear.
    comments : str
        The characters that start a comment line.
    skip_rows : int, optional
        How many lines stand above the table. By default a title is recognised.
    encoding : str, optional
        By default UTF-8.
    device, memory, comm, partition, balance, results
        As for `Graph`.

    Examples
    --------
    >>> import io
    >>> import gpugraph as gg
    >>> gg.read(io.StringIO("From;To;km\\nOslo;Bergen;305,5\\n")).ids.tolist()
    ['Bergen', 'Oslo']
    """
    reading = Reading(
        header=header,
        source=source,
        target=target,
        weight=weight,
        label=label,
        sheet=sheet,
        delimiter=delimiter,
        decimal=decimal,
        comments=comments,
        skip_rows=skip_rows,
        encoding=encoding,
    )
    placement = Placement(device, memory, comm, partition, balance, results)
    graph, report = read_graph(path, directed, format, duplicates, reading, placement)
    reading.warn(f"{_name(path)}: ")
    logging.getLogger("gpugraph").info("read %s as %s", _name(path), report.phrase())
    return graph


def read_graph(
    path: Any,
    directed: bool | None,
    format: str | None,
    duplicates: str | None,
    reading: Reading,
    placement: Placement,
) -> tuple[Graph, Report]:
    """The graph, and how the file was understood."""
    from gpugraph.io import formats  # the parsers would slow every `import gpugraph`

    directed = checked_optional_flag("directed", directed)
    check_duplicates(duplicates)
    if format is not None:
        check_choice("format", format, formats.FORMATS)
    file = path if hasattr(path, "read") else Path(path).expanduser()
    if isinstance(file, Path) and file.is_dir():
        if format is not None or reading != Reading():
            raise ValueError(f"{file} is a folder, to which format=, header= and such do not apply")
        graph = _load_saved(file, directed, duplicates, placement)
        report = Report.of_saved(graph.data)
    else:
        try:
            listing = formats.parse(file, format, reading)
        except ValueError as error:
            raise ValueError(f"{_name(file)}: {_one_line(str(error))}") from None
        if reading.weight is None:
            listing = listing._replace(weights=None)
        graph = build.from_listing(listing, directed, duplicates, placement)
        report = Report.of(listing, graph.data)
    return wrap(graph), report


def _name(path: Any) -> str:
    """What messages call a path or an open file."""
    return str(getattr(path, "name", "the input") if hasattr(path, "read") else path)


def _one_line(message: str) -> str:
    """A message made short and printable. It may quote a field of any length, or terminal codes."""
    line = " ".join(message.split())
    if len(line) > 2 * _MESSAGE_END_LETTERS:
        line = f"{line[:_MESSAGE_END_LETTERS]} ... {line[-_MESSAGE_END_LETTERS:]}"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)


def _load_saved(
    folder: Path, directed: bool | None, duplicates: str | None, placement: Placement
) -> PlacedGraph:
    """The graph in a folder, mapped; or, if it is to lose its directions, built again."""
    data = saved.load(folder)
    graph = PlacedGraph(data, placement.choose(), unverified=str(folder))
    if directed is False and data.directed:
        graph.verify()
        ids = None if data.given_ids is None else data.given_ids.values
        graph = build.from_matrix(data.to_scipy(), False, duplicates, ids, placement)
        graph.data = replace(
            graph.data,
            conflict=data.conflict or graph.data.conflict,
            repeats=data.repeats,
            unread_weights=data.unread_weights,
        )
    elif duplicates is not None:
        raise ValueError(
            f"duplicates={duplicates!r} does not apply to {folder}, whose repeated edges were "
            "merged before it was saved; build the graph again from its edges"
        )
    elif directed:
        graph.data = replace(data, directed=True)
    return graph
