"""The flags for an algorithm's own arguments, and the call that they describe.

An argument gets a flag if `OPTIONS` has its name. The function's signature says what the default
is, or that there is none, and the catalog says which words it takes. `--pairs` is the one flag
that gives two arguments.
"""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpugraph import Graph, ScanIndex, layout
from gpugraph.algos.catalog import Algorithm
from gpugraph.cli.printing import say
from gpugraph.io import vertex_tables
from gpugraph.io.vertex_tables.table import Found, TableFile, as_graph_ids

_PAIRS = ("origins", "destinations"), ("u", "v")  # the arguments for which --pairs can stand
_ALL_BY_DEFAULT = "seeds", "starts"  # which the functions require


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


def add_options(parser: ArgumentParser, algorithm: Algorithm, help: Mapping[str, str]) -> None:
    """Add a flag for each of the algorithm's arguments. `help` replaces the usual texts."""
    parameters = inspect.signature(_function_of(algorithm)).parameters
    choices = {"method": algorithm.methods, **algorithm.choices}
    if algorithm.takes_layers:
        text = "the other layers' files, which are read as the first is and matched by id"
        parser.add_argument(
            "--layers", type=Path, metavar="FILE", nargs="+", required=True, help=text
        )
    if ends := _ends_among(parameters):
        text = "a table with the two ends of each pair, in place of the next two"
        parser.add_argument("--pairs", type=Path, metavar="CSV", help=text)
    for name, option in _options_of(algorithm).items():
        default = None if name in (*ends, *_ALL_BY_DEFAULT) else parameters[name].default
        text = help.get(name, option.off_help if default is True else option.help)
        parser.add_argument(
            *_flags(name, option, default),
            dest=name,
            help=text.format(default=_as_written(default)),
            **_takes(option, default, choices.get(name)),
        )


def check(given: Namespace) -> None:
    """Refuse what argparse cannot, before any file is read."""
    if hasattr(given, "pairs"):
        ends = _ends_among(vars(given))
        if {getattr(given, name) is not None for name in ends} != {given.pairs is None}:
            raise ValueError(f"give either --pairs, or both --{ends[0]} and --{ends[1]}")


def files_named(given: Namespace) -> list[Path]:
    """The files that the flags name."""
    values = vars(given)
    names = "pairs", *(name for name, option in OPTIONS.items() if option.read)
    tables = [_table_file(values[name], given).path for name in names if values.get(name)]
    return [*values.get("layers", ()), *tables]


def arguments_for(algorithm: Algorithm, graph: Graph, given: Namespace) -> dict[str, Any]:
    """The arguments that the flags give, with rows in place of ids."""

    def read(reader: Callable[[TableFile, np.ndarray], Found], value: Path | list[str]) -> Any:
        content, remarks = reader(_table_file(value, given), graph.ids)
        for remark in remarks:
            say(remark)
        return content

    parameters = inspect.signature(_function_of(algorithm)).parameters
    arguments = {"progress": given.progress} if "progress" in parameters else {}
    arguments |= {key: np.arange(graph.n_vertices) for key in _ALL_BY_DEFAULT if key in parameters}
    for name, option in _options_of(algorithm).items():
        if (value := getattr(given, name)) is None:
            continue
        if option.read:
            arguments[name] = read(option.read, value)
        else:
            arguments[name] = option.convert(graph, value) if option.convert else value
    if getattr(given, "pairs", None):
        pairs = read(vertex_tables.read_pairs, given.pairs)
        arguments.update(zip(_ends_among(parameters), pairs, strict=True))
    return arguments


def call(algorithm: Algorithm, graphs: list[Graph], arguments: Mapping[str, Any]) -> Any:
    return _function_of(algorithm)(graphs if algorithm.takes_layers else graphs[0], **arguments)


def _table_file(value: Path | list[str], given: Namespace) -> TableFile:
    """The table that a flag names: by its path, and perhaps then some of its columns."""
    if isinstance(value, Path):
        value = [str(value)]
    return TableFile(Path(value[0]), value[1:], given.encoding, given.decimal)


def _options_of(algorithm: Algorithm) -> dict[str, Option]:
    names = set(inspect.signature(_function_of(algorithm)).parameters)
    if algorithm.function is not layout:
        names.discard("initial")  # which is then labels, and has no flag
    return {name: option for name, option in OPTIONS.items() if name in names}


def _ends_among(names: Collection[str]) -> tuple[str, ...]:
    return next((ends for ends in _PAIRS if ends[0] in names), ())


def _flags(name: str, option: Option, default: object) -> list[str]:
    word = name.replace("_", "-")
    if default is True:
        return ["--unweighted" if name == "weighted" else f"--no-{word}"]
    return option.flags.split() or [f"--{word}"]


def _takes(option: Option, default: object, choices: Collection[str] | None) -> dict[str, Any]:
    """The settings of argparse that say what follows the flag."""
    if isinstance(default, bool):
        return {"action": "store_false" if default else "store_true"}
    is_required = default is inspect.Parameter.empty
    return {
        "type": option.type,
        "metavar": option.metavar,
        "choices": choices,
        "nargs": "+" if isinstance(default, list) else option.nargs,
        "required": is_required,
        "default": None if is_required else default,
    }


def _as_written(default: object) -> str:
    """A default as people write it: 1 and 1e-6, not 1.0 and 1e-06."""
    return f"{default:g}".replace("e-0", "e-") if isinstance(default, float) else str(default)


def _function_of(algorithm: Algorithm) -> Callable[..., object]:
    return _scan_sweep if algorithm.function is ScanIndex else algorithm.function


_TENTHS = [tenths / 10 for tenths in range(1, 10)]


def _scan_sweep(
    graph: Graph,
    *,
    eps: list[float] = _TENTHS,
    mu: int,
    method: str = "auto",
    progress: bool | None = None,
) -> object:
    """Build an index and sweep it, since a subcommand is one call."""
    return ScanIndex(graph, method=method, progress=progress).sweep(eps, mu)
