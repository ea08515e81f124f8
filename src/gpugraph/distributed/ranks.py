"""Running work on every rank of a graph, be they one, threads or processes."""

from collections.abc import Callable
from typing import TypeVar

from gpugraph.graph.placed import PlacedGraph
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.threads import on_threads

Answer = TypeVar("Answer")


def on_every_rank(graph: PlacedGraph, work: Callable[[PlacedGraph, Comm], Answer]) -> Answer:
    """The answer of `work`, given each rank's graph and communicator. An error is raised on all."""
    if len(graph.devices) > 1:
        copies = graph.per_device()
        return on_threads(graph.devices, lambda comm: work(copies[comm.rank], comm))
    with graph.comm.together():
        return work(graph, graph.comm)
