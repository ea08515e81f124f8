"""`gpugraph info`: which device would be used, or how a file would be read."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gpugraph.cli import reading
from gpugraph.cli.printing import printable
from gpugraph.graph.devices import explain_choice
from gpugraph.graph.placed import Placement
from gpugraph.runtime import comm

PURPOSE = "say how a file would be read; without one, which device would be used, and why"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help=reading.FILE_HELP)
    reading.add_options(parser)


def run(given: Namespace) -> None:
    if given.file is None:
        print(explain_choice())
        return
    on_cpu = Placement("cpu", comm=comm.ALONE)  # a GPU is slow to start
    _, report = reading.read(given.file, given, on_cpu)
    for name, text in report.facts().items():
        print(f"{name}: {printable(text)}")
