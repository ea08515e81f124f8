"""The `gpugraph` command."""

from __future__ import annotations

import argparse
import gc
import os
import sys
import warnings
from pathlib import Path
from typing import NoReturn

import numpy as np

import gpugraph as gg
from gpugraph.algos._searches import METHODS
from gpugraph.device import explain_choice
from gpugraph.io import _FORMATS, _read
from gpugraph.io._scores import write_scores

_DEFAULT_TOP = 10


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
        with warnings.catch_warnings(record=True) as caught:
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say(f"error: {message}; see {self.prog} --help")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpugraph", description="Graph analytics on a GPU or the CPU.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    info = commands.add_parser("info", help="say which device would be used, and why")
    info.set_defaults(run=lambda _: print(explain_choice()))

    bc = commands.add_parser("bc", help="rank vertices by betweenness", allow_abbrev=False)
    bc.set_defaults(run=_run_bc)
    _add_graph_arguments(bc)
    add = bc.add_argument
    add("-o", "--output", type=Path, metavar="CSV", help="write every score: id,betweenness")
    add("--top", type=int, metavar="N", help=f"print N vertices (without -o: {_DEFAULT_TOP})")
    add("--normalized", action="store_true", help="divide by the number of pairs")
    add("--endpoints", action="store_true", help="count a path for its ends too")
    add("--sources", nargs="+", metavar="ID", help="only these sources' share")
    add("-k", "--k", type=int, help="estimate from K sampled sources")
    add("--seed", type=int, default=0, help="fixes the sample (default: 0)")
    add("--method", choices=METHODS, default="auto")
    return parser


def _add_graph_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, help="edge list, CSV, .mtx, .graph or .gr; or gzipped")
    group = command.add_argument_group("reading the graph")
    direction = group.add_mutually_exclusive_group()
    direction.add_argument("--directed", action="store_true", default=None)
    direction.add_argument("--undirected", action="store_false", default=None, dest="directed")
    add = group.add_argument
    add("--format", choices=_FORMATS, help="default: from the file's name")
    add("--header", action=argparse.BooleanOptionalAction, help="default: judged from the rows")
    add("--device", help="cpu, cuda or cuda:N (default: a usable GPU, else the CPU)")
    add("--memory", type=float, metavar="BYTES", help="device memory to stay within, such as 2e9")


def _run_bc(arguments: argparse.Namespace) -> None:
    output, top = arguments.output, arguments.top
    if top is not None and top < 1:
        raise ValueError(f"--top {top} must be at least 1")
    if output is not None:
        _check_output(output, arguments.file)
    graph, how = _read(
        arguments.file,
        arguments.directed,
        arguments.format,
        None,
        arguments.header,
        device=arguments.device,
        memory=arguments.memory,
    )
    scores = gg.bc(
        graph,
        normalized=arguments.normalized,
        endpoints=arguments.endpoints,
        sources=None if arguments.sources is None else _rows(graph, arguments.sources),
        k=arguments.k,
        seed=arguments.seed,
        method=arguments.method,
    )
    if output is not None:
        write_scores(output, graph.ids, "betweenness", scores)
    size = f"{graph.n_vertices:,} vertices, {graph.n_edges:,} edges"
    _say(f"read {arguments.file} as {how}: {size}; ran on {graph.device}")
    if top is not None or output is None:
        _print_top(graph.ids, scores, top or _DEFAULT_TOP)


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


def _rows(graph: gg.Graph, names: list[str]) -> np.ndarray:
    has_numbers = graph.ids.dtype != object
    ids = [int(n) if has_numbers and n.removeprefix("-").isdecimal() else n for n in names]
    return graph.index(list(dict.fromkeys(ids)))


def _print_top(ids: np.ndarray, scores: np.ndarray, count: int) -> None:
    # Equal scores differ in their last bits from run to run; ties should still keep row order.
    fractions, exponents = np.frexp(scores)
    rows = np.argsort(-np.ldexp(fractions.round(11), exponents), kind="stable")[:count]
    names = [name if name.isprintable() else repr(name) for name in map(str, ids[rows].tolist())]
    encoding = sys.stdout.encoding or "utf-8"
    names = [name.encode(encoding, "backslashreplace").decode(encoding) for name in names]
    width = max(map(len, ["id", *names]))
    print(f"{'id':{width}}  betweenness")
    for name, score in zip(names, scores[rows], strict=True):
        print(f"{name:{width}}  {score:.10g}")


def _say(message: str) -> None:
    print("gpugraph:", *message.split(), file=sys.stderr)
