"""The flags that say how to read a graph's file, and reading it."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from gpugraph import Graph
from gpugraph.algos.catalog import GRAPH_CHOICES
from gpugraph.cli.printing import say
from gpugraph.graph.coerce import as_placed
from gpugraph.graph.placed import Placement
from gpugraph.io import read_graph
from gpugraph.io.formats import FORMATS
from gpugraph.io.reading import Reading
from gpugraph.io.report import Report

FILE_HELP = "a graph file, perhaps compressed; a saved folder; or - for standard input"
STANDARD_STREAM = Path("-")


def add_options(parser: ArgumentParser) -> None:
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
    add("--label", metavar="ATTRIBUTE", help="of the nodes, that names the vertices")
    add("--sheet", help="of a workbook, by name or by position from 0")
    add("--delimiter", metavar="CHARACTER", help="default: judged from the rows")
    add("--decimal", choices=".,", metavar="MARK", help="the weights' decimal point or comma")
    add("--comments", default="#%", metavar="CHARACTERS", help="that start one (default: #%%)")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    add("--encoding", help="such as cp1252 or utf-16 (default: UTF-8)")
    rules = GRAPH_CHOICES["duplicates"]
    add("--duplicates", choices=rules, help="how the weights of a repeated edge merge")
    add_part = group.add_mutually_exclusive_group().add_argument
    add_part("--largest-component", action="store_true", help="keep only that, ignoring direction")
    add_part("--largest-strong-component", action="store_true", help="or only the strong one")


def read(path: Path, given: Namespace, placement: Placement) -> tuple[Graph, Report]:
    """The graph, and how its file was understood. Any doubts are printed."""
    is_piped = path == STANDARD_STREAM
    if is_piped and placement.comm.size > 1:
        raise ValueError("standard input reaches only one rank; name a file")
    reading = Reading(
        header=given.header,
        source=given.source_column,
        target=given.target_column,
        weight=given.weight_column,
        label=given.label,
        sheet=given.sheet,
        delimiter=given.delimiter,
        decimal=given.decimal,
        comments=given.comments,
        skip_rows=given.skip_rows,
        encoding=given.encoding,
    )
    file = sys.stdin.buffer if is_piped else path
    graph, report = read_graph(
        file, given.directed, given.format, given.duplicates, reading, placement
    )
    for doubt in reading.doubts:
        say(f"warning: {doubt}")
    if given.largest_component or given.largest_strong_component:
        whole, graph = graph, graph.largest_component(given.largest_strong_component)
        say(f"kept the largest component: {graph.n_vertices:,} of {whole.n_vertices:,} vertices")
        report = report._replace(data=as_placed(graph).data)
    return graph, report
