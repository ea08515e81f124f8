"""The `gpugraph` command. It has a subcommand for each algorithm in `algos/catalog.py`."""

from __future__ import annotations

import argparse
import functools
import gc
import os
import sys
import warnings
from typing import NoReturn

from gpugraph.algos import catalog
from gpugraph.cli import info, subcommand
from gpugraph.cli.printing import say
from gpugraph.cli.warm import command as warm
from gpugraph.runtime import comm

_SIZE_VARIABLES = "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"  # set by MPICH's mpiexec, and by Open MPI's


def _run_process() -> NoReturn:
    """Run the command as a process of its own, which then ends."""
    # Collecting garbage among the compiler's modules would be a quarter of a small job's time.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    """Run the command and return its exit status. A failure prints one line."""
    given = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings(), _ranks().together():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            given.run(given)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 1
    except (ValueError, TypeError, MemoryError, ImportError) as error:
        say(f"error: {error}")
        return 1
    return 0


def _ranks() -> comm.Comm:
    """All the ranks that mpiexec started, or else this process alone."""
    if all(os.environ.get(name, "1") == "1" for name in _SIZE_VARIABLES):
        return comm.ALONE
    from gpugraph.runtime.mpi import world

    return world()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"error: {message}; see {self.prog} --help")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gpugraph",
        description="Graph analytics on a GPU or the CPU.",
        epilog="example: gpugraph bc friends.csv --top 5",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    for name, module, example in ("info", info, " friends.csv"), ("warm", warm, ""):
        subparser = subparsers.add_parser(
            name,
            help=module.PURPOSE,
            description=module.PURPOSE,
            epilog=f"example: gpugraph {name}{example}",
            allow_abbrev=False,
        )
        subparser.set_defaults(run=module.run)
        module.add_arguments(subparser)

    for algorithm in catalog.ALGORITHMS:
        if (command := algorithm.command) is None:
            continue
        subparser = subparsers.add_parser(
            command.name,
            aliases=command.aliases,
            help=command.purpose,
            description=command.purpose,
            usage="%(prog)s FILE [options]",
            epilog=f"example:\n  gpugraph {command.name} friends.csv {command.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        subparser.set_defaults(run=functools.partial(subcommand.run, algorithm, command))
        subcommand.add_arguments(subparser, algorithm, command)
    return parser
