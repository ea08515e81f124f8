"""The `gpugraph` command: what all its subcommands share."""

from __future__ import annotations

import argparse
import functools
import gc
import os
import sys
import warnings
from pathlib import Path
from typing import NoReturn

import numpy as np

from gpugraph import comm
from gpugraph._commands import COMMANDS, Command
from gpugraph.device import explain_choice
from gpugraph.io import _FORMATS, _read
from gpugraph.io._scores import write_scores
from gpugraph.layouts.edges import RULES
from gpugraph.layouts.parts import BALANCES, PARTITIONS

_DEFAULT_TOP = 10
_FILES = "edge list, CSV, .mtx, .graph or .gr, perhaps gzipped; or a saved folder"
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
        with warnings.catch_warnings(record=True) as caught, _ranks().together():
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
    except (ValueError, TypeError, MemoryError) as error:
        _say(f"error: {error}")
        return 1
    for warning in caught:
        _say(f"warning: {warning.message}")
    return 0


def _ranks() -> comm.Comm:
    if all(os.environ.get(name, "1") == "1" for name in _SIZE_VARIABLES):
        return comm.ALONE
    from gpugraph._mpi import world

    return world()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say(f"error: {message}; see {self.prog} --help")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpugraph", description="Graph analytics on a GPU or the CPU.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    info = commands.add_parser("info", help="say which device would be used, and why")
    info.set_defaults(run=lambda _: print(explain_choice()))

    for command in COMMANDS:
        own = commands.add_parser(
            command.name, aliases=command.aliases, help=command.purpose, allow_abbrev=False
        )
        own.set_defaults(run=functools.partial(_run, command))
        _add_graph_arguments(own)
        add = own.add_argument
        header = f"{command.keys},{command.columns}"
        add("-o", "--output", type=Path, metavar="CSV", help=f"write all of {header}")
        add("--top", type=int, metavar="N", help=f"print N lines (without -o: {_DEFAULT_TOP})")
        command.add_options(add)
    return parser


def _add_graph_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, help=_FILES)
    group = command.add_argument_group("reading the graph")
    direction = group.add_mutually_exclusive_group()
    direction.add_argument("--directed", action="store_true", default=None)
    direction.add_argument("--undirected", action="store_false", default=None, dest="directed")
    add = group.add_argument
    add("--format", choices=_FORMATS, help="default: from the file's name")
    add("--header", action=argparse.BooleanOptionalAction, help="default: judged from the rows")
    add("--duplicates", choices=RULES, help="how the weights of a repeated edge merge")
    add("--device", help="cpu, cuda, cuda:N or a list such as cuda:0,cuda:1 (default: a GPU)")
    add("--memory", type=float, metavar="BYTES", help="device memory to stay within, such as 2e9")
    add("--partition", choices=PARTITIONS, default="oec", help="with several ranks (default: oec)")
    add("--balance", choices=BALANCES, default="edges", help="likewise (default: edges)")


def _run(command: Command, arguments: argparse.Namespace) -> None:
    output, top, ranks = arguments.output, arguments.top, comm.current()
    if top is not None and top < 1:
        raise ValueError(f"--top {top} must be at least 1")
    if output is not None and not ranks.rank:
        _check_output(output, arguments.file)
    graph, how = _read(
        arguments.file,
        arguments.directed,
        arguments.format,
        arguments.duplicates,
        arguments.header,
        device=arguments.device and arguments.device.split(","),
        memory=arguments.memory,
        comm=ranks,
        partition=arguments.partition,
        balance=arguments.balance,
    )
    found = command.compute(graph, arguments)
    if ranks.rank:
        return
    values = found if isinstance(found, tuple) else (found,)
    cells = (graph.ids, *values) if command.keys == "id" else values
    columns = dict(zip(f"{command.keys},{command.columns}".split(","), cells, strict=False))
    if output is not None:
        write_scores(output, columns)
    size = f"{graph.n_vertices:,} vertices, {graph.n_edges:,} edges"
    _say(f"read {arguments.file} as {how}: {size}; ran on {graph._place()}")
    if command.summarise:
        _say("found " + command.summarise(*values))
    if top is not None or output is None:
        rows, extra = command.rank(cells[len(command.keys.split(","))])
        columns |= extra
        _print_table({name: cells[rows[: top or _DEFAULT_TOP]] for name, cells in columns.items()})


def _check_output(output: Path, source: Path) -> None:
    """Fail before the work rather than after it."""
    if output.is_dir():
        raise ValueError(f"-o {output} is a folder; name a file")
    if not output.parent.is_dir():
        raise ValueError(f"-o {output}: the folder {output.parent} does not exist")
    if output.exists() and output.samefile(source):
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
