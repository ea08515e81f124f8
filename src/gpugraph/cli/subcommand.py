"""What every subcommand does: read a graph, call its algorithm, and print or write the result."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

import numpy as np

from gpugraph import Graph
from gpugraph.algos.catalog import GRAPH_CHOICES, Algorithm, Command
from gpugraph.cli import options
from gpugraph.cli.printing import print_table, say
from gpugraph.cli.results import PRESENTATIONS, header_of
from gpugraph.graph.placed import Placement
from gpugraph.io import read_graph
from gpugraph.io.formats import FORMATS
from gpugraph.io.reading import Reading
from gpugraph.io.scores import write_csv, write_scores
from gpugraph.runtime import comm

_DEFAULT_TOP = 10
_STANDARD_STREAM = Path("-")


def add_arguments(parser: ArgumentParser, algorithm: Algorithm, command: Command) -> None:
    add = parser.add_argument
    files = "a graph file, perhaps compressed; a saved folder; or - for standard input"
    add("file", type=Path, help=files)
    everything = f"write all of {','.join(header_of(command))}; - for standard output"
    add("-o", "--output", type=Path, metavar="CSV", help=everything)
    add("--top", type=int, metavar="N", help=f"print N lines (without -o: {_DEFAULT_TOP})")
    options.add_options(parser, algorithm, command.help)
    _add_reading_options(parser)
    _add_running_options(parser)


def _add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the graph")
    add = group.add_argument
    add_direction = group.add_mutually_exclusive_group().add_argument
    add_direction("--directed", action="store_true", default=None, help="default: as the file says")
    add_direction("--undirected", action="store_false", default=None, dest="directed")
    add("--format", choices=FORMATS, help="default: from the file's name")
    add("--header", action=BooleanOptionalAction, help="default: judged from the rows")
    add("--source-column", metavar="COLUMN", help="by name, or by position from 0")
    add("--target-column", metavar="COLUMN", help="likewise")
    add_weight = group.add_mutually_exclusive_group().add_argument
    add_weight("--weight-column", metavar="COLUMN", default=True, help="likewise, or an attribute")
    add_weight(
        "--no-weights", action="store_const", const=False, dest="weight_column", help="read none"
    )
    add("--label", metavar="ATTRIBUTE", help="what names the vertices in GML or GraphML")
    add("--delimiter", metavar="CHARACTER", help="default: judged from the rows")
    add("--decimal", choices=".,", metavar="MARK", help="the weights' decimal point or comma")
    add("--comments", default="#%", metavar="CHARACTERS", help="that start one (default: #%%)")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    add("--encoding", help="such as cp1252 or utf-16 (default: UTF-8)")
    rules = GRAPH_CHOICES["duplicates"]
    add("--duplicates", choices=rules, help="how the weights of a repeated edge merge")


def _add_running_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("running").add_argument
    add("--device", help="cpu, cuda, cuda:N or a list such as cuda:0,cuda:1 (default: a GPU)")
    add("--memory", type=float, metavar="BYTES", help="device memory to stay within, such as 2e9")
    partitions = GRAPH_CHOICES["partition"]
    add("--partition", choices=partitions, default="oec", help="with several ranks (default: oec)")
    balances = GRAPH_CHOICES["balance"]
    add("--balance", choices=balances, default="edges", help="likewise (default: edges)")
    bar = "a bar on standard error (default: in a terminal, after 2 s)"
    add("--progress", action=BooleanOptionalAction, help=bar)


def run(algorithm: Algorithm, command: Command, given: Namespace) -> None:
    """Run the subcommand. Under MPI every rank computes, and rank 0 reports."""
    ranks = comm.current()
    if given.top is not None and given.top < 1:
        raise ValueError(f"--top {given.top} must be at least 1")
    if given.output not in (None, _STANDARD_STREAM) and ranks.rank == 0:
        _check_output(given.output, given.file, getattr(given, "labels", _STANDARD_STREAM))
    graph, how = _read_graph(given, ranks)
    result = options.call(algorithm, graph, given)
    if ranks.rank != 0:
        return
    presentation = PRESENTATIONS[command.result]
    table = dict(zip(header_of(command), presentation.tabulate(graph, result), strict=True))
    _output(table, command, given.output, given.top)
    sys.stdout.flush()  # after a closed pipe, nothing more is said
    counts = f"{graph.n_vertices:,} vertices, {graph.n_edges:,} edges"
    say(f"read {how}: {counts}; ran on {ranks.describe(graph.device)}")
    if presentation.summarise:
        say(f"found {presentation.summarise(result)}")


def _check_output(output: Path, *inputs: Path) -> None:
    """Fail before the work rather than after it."""
    if output.is_dir():
        raise ValueError(f"-o {output} is a folder; name a file")
    if not output.parent.is_dir():
        raise ValueError(f"-o {output}: the folder {output.parent} does not exist")
    if output.exists() and any(output.samefile(one) for one in inputs if one != _STANDARD_STREAM):
        raise ValueError(f"-o {output} is the input file; name another")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"-o {output}: no permission to write there")


def _read_graph(given: Namespace, ranks: comm.Comm) -> tuple[Graph, str]:
    """The graph, and a phrase that says what was read and how it was understood."""
    is_piped = given.file == _STANDARD_STREAM
    if is_piped and ranks.size > 1:
        raise ValueError("standard input reaches only one rank; name a file")
    reading = Reading(
        header=given.header,
        source=given.source_column,
        target=given.target_column,
        weight=given.weight_column,
        label=given.label,
        delimiter=given.delimiter,
        decimal=given.decimal,
        comments=given.comments,
        skip_rows=given.skip_rows,
        encoding=given.encoding,
    )
    devices = given.device and given.device.split(",")
    placement = Placement(devices, given.memory, ranks, given.partition, given.balance)
    file = sys.stdin.buffer if is_piped else given.file
    graph, how = read_graph(
        file, given.directed, given.format, given.duplicates, reading, placement
    )
    for doubt in reading.doubts:
        say(f"warning: {doubt}")
    return graph, f"{'standard input' if is_piped else given.file} as {how}"


def _output(
    table: dict[str, np.ndarray], command: Command, output: Path | None, top: int | None
) -> None:
    """Write the table as `-o` asks, and print its first lines as `--top` asks."""
    if output == _STANDARD_STREAM:
        if top is not None:
            ranked = _top_lines(table, command, top)
            table = {name: ranked[name] for name in table}  # a CSV's header is always the same
        write_csv(sys.stdout.buffer, table)
        return
    if output is not None:
        write_scores(output, table)
    if output is None or top is not None:
        print_table(_top_lines(table, command, top or _DEFAULT_TOP))


def _top_lines(table: dict[str, np.ndarray], command: Command, count: int) -> dict[str, np.ndarray]:
    """The lines that rank first, with any columns that ranking adds."""
    first_values = table[command.columns.split(",")[0]]
    lines, added = PRESENTATIONS[command.result].rank(first_values)
    return {name: cells[lines[:count]] for name, cells in (table | added).items()}
