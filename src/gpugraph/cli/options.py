"""The flag for each of the algorithms' arguments: its help, and what follows it.

An argument gets a flag if `OPTIONS` has its name. `arguments.py` makes the flags from this table.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpugraph import Graph
from gpugraph.io import vertex_tables
from gpugraph.io.vertex_tables.table import Found, TableFile, as_graph_ids


class Option(NamedTuple):
    help: str = ""  # in which {default} stands for the default
    type: type | None = None
    metavar: str | tuple[str, str] | None = None
    flags: str = ""  # by default the argument's name, with hyphens
    nargs: str | None = None
    off_help: str = ""  # for the flag that turns it off, where the default is True
    convert: Callable[[Graph, Any], Any] | None = None  # from the flag's value to the argument
    read: Callable[[TableFile, np.ndarray], Found] | None = None  # or from a table, given the ids


def _rows(graph: Graph, names: list[str]) -> np.ndarray:
    """The rows of these ids, each once."""
    return graph.index(list(dict.fromkeys(as_graph_ids(graph.ids, names))))


def _rows_with_repeats(graph: Graph, names: list[str]) -> np.ndarray:
    return graph.index(as_graph_ids(graph.ids, names))


def _equal_shares(graph: Graph, names: list[str]) -> dict[int, int]:
    return dict.fromkeys(_rows(graph, names), 1)


def _vertices(help: str, flags: str = "", convert: Callable[[Graph, Any], Any] = _rows) -> Option:
    return Option(help, metavar="ID", flags=flags, nargs="+", convert=convert)


def _table(help: str, read: Callable[[TableFile, np.ndarray], Found], flags: str = "") -> Option:
    return Option(help, metavar=("CSV", "COLUMN"), flags=flags, nargs="+", read=read)


def _named_values(file: TableFile, ids: np.ndarray) -> Found:
    """The values as a DataFrame, so that the result's columns can take their names."""
    import pandas as pd  # slow to import

    values, remarks = vertex_tables.read_values(file, ids)
    return Found(pd.DataFrame(values), remarks)


# By the argument's name, in the order of each subcommand's help.
OPTIONS = {
    "source": _vertices("where paths start; of several, the nearest", "--source --sources"),
    "origins": _vertices("where the routes start", "--origins --origin", _rows_with_repeats),
    "destinations": _vertices(
        "where they end, one for each origin", "--destinations --destination", _rows_with_repeats
    ),
    "u": _vertices("one end of each pair", "--u -u", _rows_with_repeats),
    "v": _vertices("the other end of each", "--v -v", _rows_with_repeats),
    "seeds": _vertices("restart at each of these in turn (default: every vertex)"),
    "starts": _vertices(
        "where the walks start (default: every vertex)", "--starts --start", _rows_with_repeats
    ),
    "top": Option("how many to find for each (default: {default})", int, "N"),
    "neighbors": Option("let a vertex's own neighbours be its partners"),
    "length": Option("the steps of each walk", int, "N"),
    "p": Option("divides the weight of going back (default: {default})", float, flags="-p --p"),
    "q": Option("divides that of going farther away (default: {default})", float, flags="-q --q"),
    "iterations": Option("default: {default}", int, "N"),
    "initial": _table(
        "a table of id, x and y from which to start, and perhaps which columns those are",
        vertex_tables.read_positions,
    ),
    "scaling_ratio": Option("how strongly vertices repel (default: {default})", float, "RATIO"),
    "gravity": Option("how strongly they are pulled to the centre (default: {default})", float),
    "strong_gravity": Option("let that pull grow with the distance"),
    "linlog": Option("pull along edges by the logarithm of their length"),
    "distributed_action": Option("divide the pull of a vertex's edges by its mass"),
    "jitter_tolerance": Option("how much vertices may swing (default: {default})", float, "JITTER"),
    "node_mass": _table(
        "a table of every id and its mass (default: degree + 1)", vertex_tables.read_weights
    ),
    "values": _table("a table of id and numbers, and perhaps which columns to use", _named_values),
    "demand": _table(
        "a table of origin, destination and trips, and perhaps which column has the trips",
        vertex_tables.read_trips,
        "--demand --trips",
    ),
    "labels": Option(
        "a table of id and label, such as leiden -o writes",
        Path,
        "CSV",
        read=vertex_tables.read_labels,
    ),
    "fixed": _table(
        "a table of id and a label that is known, and perhaps which column has it",
        vertex_tables.read_known_labels,
    ),
    "layer_weights": Option("how much each counts (default: 1)", float, "WEIGHT", nargs="+"),
    "objective": Option("cpm is the constant Potts model (default: {default})"),
    "node_weights": _table(
        "for cpm: a table of id and how many vertices it counts as; one with no line counts as 0",
        vertex_tables.read_weights,
    ),
    "alpha": Option("the chance of following an edge (default: {default})", float),
    "beta": Option("what a walk counts for starting (default: {default})", float),
    "maximum": Option("find the heaviest instead"),
    "resolution": Option("higher gives more communities (default: {default})", float),
    "weighted": Option(
        "take the weights as lengths, not count hops", off_help="treat all edges alike"
    ),
    "cutoff": Option("ignore longer paths", float, "LENGTH"),
    "decay": Option("a value at distance d counts exp(-RATE * d) times", float, "RATE"),
    "direction": Option("of the edges to follow (default: {default})"),
    "wf_improved": Option(off_help="do not scale by the share of vertices within reach"),
    "tie_tol": Option("lengths within this share tie (default: {default})", float, "SHARE"),
    "normalized": Option("divide by the number of pairs"),
    "sources": _vertices("only these sources' share", "--sources --source"),
    "targets": _vertices("where paths end (default: every vertex)", "--targets --target"),
    "source_weights": _table(
        "a table of id and how much paths from there count, and perhaps which column says so",
        vertex_tables.read_weights,
    ),
    "target_weights": _table("likewise for paths to there", vertex_tables.read_weights),
    "k": Option("estimate from K sampled sources", int, flags="-k --k"),
    "error": Option("estimate, with each normalised score within this of the exact one", float),
    "confidence": Option("the probability that --error holds (default: {default})", float, "P"),
    "seed": Option("the same seed gives the same answer (default: {default})", int),
    "personalization": _vertices("restart only at these vertices", convert=_equal_shares),
    "max_levels": Option("stop after N levels", int, "N"),
    "tol": Option("total change at which to stop (default: {default})", float),
    "max_iter": Option("default: {default}", int, "N"),
    "measure": Option("default: {default}"),
    "eps": Option("the least similarity of a similar edge, up to 1", float),
    "mu": Option("similar neighbours of a core, counting itself", int),
    "method": Option(),
    "batches": Option("for --method sort (default: 8)", int, "N"),
    "endpoints": Option("count a path for its ends too"),
}
