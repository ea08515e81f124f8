"""The `gpugraph` command: what all its subcommands share."""

from __future__ import annotations

import argparse
import functools
import gc
import os
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from gpugraph.cli.commands import COMMANDS
from gpugraph.cli.commands.base import Add, Command
from gpugraph.graph import Graph
from gpugraph.graph.placed import Placement
from gpugraph.io import FORMATS, read_graph
from gpugraph.io.reading import Reading
from gpugraph.io.scores import write_csv, write_scores
from gpugraph.layouts.edges import RULES
from gpugraph.layouts.partitions import BALANCES, PARTITIONS
from gpugraph.runtime import comm
from gpugraph.runtime.choice import explain_choice

_DEFAULT_TOP = 10
_FILES = "a graph file, perhaps compressed; a saved folder; or - for standard input"
_STANDARD = Path("-")
# How the mpiexec of MPICH and its kin, and that of Open MPI, describe a job.
_SIZE_VARIABLES, _RANK_VARIABLES = (
    ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "OMPI_COMM_WORLD_RANK"),
)


def _run_process() -> NoReturn:
    # Collecting garbage among the compiler's modules would be a quarter of a small job's time.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    """Run the command and return its exit status. A failure prints one line."""
    arguments = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings(), _ranks().together():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            arguments.run(arguments)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 1
    except (ValueError, TypeError, MemoryError, ImportError) as error:
        _say(f"error: {error}")
        return 1
    return 0


def _ranks() -> comm.Comm:
    if all(os.environ.get(name, "1") == "1" for name in _SIZE_VARIABLES):
        return comm.ALONE
    from gpugraph.runtime.mpi import world

    return world()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say(f"error: {message}; see {self.prog} --help")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gpugraph",
        description="Graph analytics on a GPU or the CPU.",
        epilog="example: gpugraph bc friends.csv --top 5",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    purpose = "say which device would be used, and why"
    info = commands.add_parser(
        "info", help=purpose, description=purpose, epilog="example: gpugraph info"
    )
    info.set_defaults(run=lambda _: print(explain_choice()))

    for command in COMMANDS:
        own = commands.add_parser(
            command.name,
            aliases=command.aliases,
            help=command.purpose,
            description=command.purpose,
            usage="%(prog)s FILE [options]",
            epilog=f"example:\n  gpugraph {command.name} friends.csv {command.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        own.set_defaults(run=functools.partial(_run, command))
        add = own.add_argument
        add("file", type=Path, help=_FILES)
        everything = f"write all of {','.join(command.header)}; - for standard output"
        add("-o", "--output", type=Path, metavar="CSV", help=everything)
        add("--top", type=int, metavar="N", help=f"print N lines (without -o: {_DEFAULT_TOP})")
        command.add_options(add)
        _add_reading_options(own.add_argument_group("reading the graph"))
        _add_running_options(own.add_argument_group("running").add_argument)
    return parser


def _add_reading_options(group: Any) -> None:
    add, direction = group.add_argument, group.add_mutually_exclusive_group().add_argument
    direction("--directed", action="store_true", default=None, help="default: as the file says")
    direction("--undirected", action="store_false", default=None, dest="directed")
    add("--format", choices=FORMATS, help="default: from the file's name")
    add("--header", action=argparse.BooleanOptionalAction, help="default: judged from the rows")
    add("--source-column", metavar="COLUMN", help="by name, or by position from 0")
    add("--target-column", metavar="COLUMN", help="likewise")
    weights = group.add_mutually_exclusive_group().add_argument
    weights("--weight-column", metavar="COLUMN", default=True, help="likewise, or an attribute")
    weights(
        "--no-weights", action="store_const", const=False, dest="weight_column", help="read none"
    )
    add("--label", metavar="ATTRIBUTE", help="what names the vertices in GML or GraphML")
    add("--delimiter", metavar="CHARACTER", help="default: judged from the rows")
    add("--decimal", choices=".,", metavar="MARK", help="the weights' decimal point or comma")
    add("--comments", default="#%", metavar="CHARACTERS", help="that start one (default: #%%)")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    add("--encoding", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--duplicates", choices=RULES, help="how the weights of a repeated edge merge")


def _add_running_options(add: Add) -> None:
    add("--device", help="cpu, cuda, cuda:N or a list such as cuda:0,cuda:1 (default: a GPU)")
    add("--memory", type=float, metavar="BYTES", help="device memory to stay within, such as 2e9")
    add("--partition", choices=PARTITIONS, default="oec", help="with several ranks (default: oec)")
    add("--balance", choices=BALANCES, default="edges", help="likewise (default: edges)")
    bar = "a bar on standard error (default: in a terminal, after 2 s)"
    add("--progress", action=argparse.BooleanOptionalAction, help=bar)


def _run(command: Command, arguments: argparse.Namespace) -> None:
    output, top, ranks = arguments.output, arguments.top, comm.current()
    if top is not None and top < 1:
        raise ValueError(f"--top {top} must be at least 1")
    if output not in (None, _STANDARD) and not ranks.rank:
        _check_output(output, arguments.file, getattr(arguments, "labels", _STANDARD))
    graph, how = _read_graph(arguments, ranks)
    found = command.compute(graph, arguments)
    if ranks.rank:
        return
    values = found if isinstance(found, tuple) else (found,)
    cells = (graph.ids, *values) if command.keys == "id" else values
    columns = dict(zip(command.header, cells, strict=False))
    if output not in (None, _STANDARD):
        write_scores(output, columns)
    if output != _STANDARD or top is not None:
        rows, extra = command.rank(columns[command.columns.split(",")[0]])
        rows, columns = (
            rows[: top or _DEFAULT_TOP],
            columns | ({} if output == _STANDARD else extra),
        )
        columns = {name: cells[rows] for name, cells in columns.items()}
    if output == _STANDARD:
        write_csv(sys.stdout.buffer, columns)
    elif top is not None or output is None:
        _print_table(columns)
    sys.stdout.flush()  # after a closed pipe, nothing more is said
    size = f"{graph.n_vertices:,} vertices, {graph.n_edges:,} edges"
    _say(f"read {how}: {size}; ran on {ranks.describe(graph.device)}")
    if command.summarise:
        _say("found " + command.summarise(*values))


def _read_graph(given: argparse.Namespace, ranks: comm.Comm) -> tuple[Graph, str]:
    is_piped = given.file == _STANDARD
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
        _say(f"warning: {doubt}")
    return graph, f"{'standard input' if is_piped else given.file} as {how}"


def _check_output(output: Path, *sources: Path) -> None:
    """Fail before the work rather than after it."""
    if output.is_dir():
        raise ValueError(f"-o {output} is a folder; name a file")
    if not output.parent.is_dir():
        raise ValueError(f"-o {output}: the folder {output.parent} does not exist")
    if output.exists() and any(output.samefile(one) for one in sources if one != _STANDARD):
        raise ValueError(f"-o {output} is the input file; name another")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ValueError(f"-o {output}: no permission to write there")


def _print_table(columns: dict[str, np.ndarray]) -> None:
    texts = [[name, *map(_printable, cells.tolist())] for name, cells in columns.items()]
    widths = [max(map(len, column)) for column in texts[:-1]]
    for line in zip(*texts, strict=True):
        print(*map(str.ljust, line, widths), line[-1], sep="  ")


def _printable(cell: object) -> str:
    text = f"{cell:.10g}" if isinstance(cell, float) else str(cell)
    encoding = sys.stdout.encoding or "utf-8"
    text = text if text.isprintable() else repr(text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _say(message: str) -> None:
    if all(os.environ.get(name, "0") == "0" for name in _RANK_VARIABLES):
        print("gpugraph:", *message.split(), file=sys.stderr)
