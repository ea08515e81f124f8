"""What every subcommand does: read a graph, call its algorithm, and print or write the result."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gpugraph.algos.catalog import GRAPH_CHOICES, Algorithm, Command
from gpugraph.cli import arguments, reading
from gpugraph.cli.printing import print_table, say
from gpugraph.cli.reading import STANDARD_STREAM
from gpugraph.cli.results import PRESENTATIONS, header_of, table_of
from gpugraph.graph.placed import Placement
from gpugraph.io.layers import on_shared_rows
from gpugraph.io.report import Report
from gpugraph.io.scores import Column, write_csv, write_scores
from gpugraph.runtime import comm

_DEFAULT_TOP = 10


def add_arguments(parser: ArgumentParser, algorithm: Algorithm, command: Command) -> None:
    add = parser.add_argument
    add("file", type=Path, help=reading.FILE_HELP)
    everything = f"write all of {','.join(header_of(command))}; - for standard output"
    add("-o", "--output", type=Path, metavar="CSV", help=everything)
    if "top" not in algorithm.parameters:
        add("--top", type=int, metavar="N", help=f"print N lines (without -o: {_DEFAULT_TOP})")
    arguments.add_flags(parser, algorithm, command.help)
    reading.add_options(parser)
    _add_running_options(parser)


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
    arguments.check(given)
    if given.output not in (None, STANDARD_STREAM) and ranks.rank == 0:
        _check_output(given.output, given.file, *arguments.files_named(given))
    devices = given.device and given.device.split(",")
    placement = Placement(devices, given.memory, ranks, given.partition, given.balance)
    files = [given.file, *getattr(given, "layers", ())]
    graphs, reports = zip(*(reading.read(file, given, placement) for file in files), strict=True)
    layers = on_shared_rows(graphs)
    del graphs
    graph = layers[0]
    keywords = arguments.from_flags(algorithm, graph, given)
    result = arguments.call(algorithm, layers, keywords)
    if ranks.rank != 0:
        return
    presentation = PRESENTATIONS[command.result]
    table = table_of(command, graph, result, keywords)
    n_printed = given.top
    if "top" in keywords:  # it then counts for each source, and the first sources are printed
        n_printed = None if given.output else result[:_DEFAULT_TOP].nnz
    _output(table, command, given.output, n_printed)
    sys.stdout.flush()  # after a closed pipe, nothing more is said
    *earlier, last = map(_how_read, files, reports)
    for words in earlier:
        say(words)
    say(f"{last}; ran on {ranks.describe(graph.device)}")
    if presentation.summarise:
        say(f"found {presentation.summarise(result)}")


def _how_read(file: Path, report: Report) -> str:
    data = report.data
    counts = f"{data.n_vertices:,} vertices, {data.n_edges:,} edges"
    if data.repeats:
        counts += f", {data.describe_repeats()}"
    name = "standard input" if file == STANDARD_STREAM else file
    return f"read {name} as {report.phrase()}: {counts}"


def _check_output(output: Path, *inputs: Path) -> None:
    """Fail before the work rather than after it."""
    if output.is_dir():
        raise ValueError(f"-o {output} is a folder; name a file")
    if not output.parent.is_dir():
        raise ValueError(f"-o {output}: the folder {output.parent} does not exist")
    if output.exists() and any(output.samefile(one) for one in inputs if one != STANDARD_STREAM):
        raise ValueError(f"-o {output} is the input file; name another")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"-o {output}: no permission to write there")


def _output(
    table: Mapping[str, Column], command: Command, output: Path | None, top: int | None
) -> None:
    """Write the table as `-o` asks, and print its first lines as `--top` asks."""
    if output == STANDARD_STREAM:
        if top is not None:
            ranked = _top_lines(table, command, top)
            table = {name: ranked[name] for name in table}  # a CSV's header is always the same
        write_csv(sys.stdout.buffer, table)
        return
    if output is not None:
        write_scores(output, table)
    if output is None or top is not None:
        print_table(_top_lines(table, command, top or _DEFAULT_TOP))


def _top_lines(table: Mapping[str, Column], command: Command, count: int) -> dict[str, np.ndarray]:
    """The lines that rank first, with any columns that ranking adds."""
    presentation = PRESENTATIONS[command.result]
    lines, added = presentation.rank(list(table.values())[len(presentation.keys)])
    first = np.asarray(lines[:count], np.int64)
    return {name: cells[first] for name, cells in {**table, **added}.items()}
