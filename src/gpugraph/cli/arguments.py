"""From an algorithm's arguments to its flags, and from the flags that were given to its call.

The function's signature says what each default is, or that there is none, and the catalog says
which words an argument takes. `--pairs` is the one flag that gives two arguments.
"""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gpugraph import Graph, ScanIndex, layout
from gpugraph.algos.catalog import Algorithm
from gpugraph.cli.options import OPTIONS, Option
from gpugraph.cli.printing import say
from gpugraph.io import vertex_tables
from gpugraph.io.vertex_tables.table import Found, TableFile

_PAIRS = ("origins", "destinations"), ("u", "v")  # the arguments for which --pairs can stand
_ALL_BY_DEFAULT = "seeds", "starts"  # which the functions require


def add_flags(parser: ArgumentParser, algorithm: Algorithm, help: Mapping[str, str]) -> None:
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


def from_flags(algorithm: Algorithm, graph: Graph, given: Namespace) -> dict[str, Any]:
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
