"""Communities of high modularity, by Louvain (Blondel et al., 2008) or Leiden (Traag et al., 2019).

    modularity = sum over communities of  inner weight / m  -  resolution * (volume / 2m)**2

where m is the total weight. As in NetworkX, a loop counts once in m and twice in a degree.

On each level, vertices move to the neighbouring community that gains most, in passes, and then each
community is contracted to a vertex. A pass deals the vertices into seeded batches, as in Nido (Chou
and Ghosh, PACT 2022), and all in a batch choose before any moves. Weights are summed as integers,
so one seed gives the same labels in every run and on every device.
"""

from __future__ import annotations

import logging
import random
from collections.abc import Iterable
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.levels import QuantizedGraph, resident_graph
from gpugraph.algos.communities.multilevel import Optimizer, nested_levels
from gpugraph.algos.communities.objective import Objective, checked_labels
from gpugraph.algos.communities.result import Communities
from gpugraph.algos.communities.streamed import streamed_graph
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph.arguments import (
    Seed,
    check_choice,
    check_flag,
    check_progress,
    check_whole_number,
    checked_number,
    checked_seed,
)
from gpugraph.graph.coerce import GraphLike, as_undirected
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.communities.gains import BATCHES
from gpugraph.runtime.arrays import Array

__all__ = ["leiden", "louvain", "modularity"]

METHODS = ("auto", "sort")
MAX_BATCHES = 2**20

_log = logging.getLogger("gpugraph")


@collective
def louvain(
    graph: GraphLike,
    *,
    weighted: bool = True,
    resolution: float = 1.0,
    seed: Seed = 0,
    initial: Any = None,
    max_levels: int | None = None,
    tol: float = 1e-7,
    method: str = "auto",
    batches: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Communities:
    """Communities of an undirected graph, by the Louvain method.

    Parameters
    ----------
    graph : Graph, or anything that `Graph` takes
    weighted : bool
        Weights must be finite and at least 0. If false, every stored edge weighs 1.
    resolution : float
        At least 0. Higher values give more, smaller communities.
    seed : int, random generator or None
        The same seed gives the same labels, on any device. None draws a new one.
    initial : array, Series or result, optional
        Labels to start from, as for `modularity`. By default each vertex starts alone.
    max_levels : int, optional
        Stop after moving vertices on this many levels, of which the graph itself is the first.
    tol : float
        A level ends with the first pass over its vertices that adds no more modularity than this.
        If a whole level starts from single vertices and adds no more than this, no coarser level
        is made.
    method : {"auto", "sort"}
        How a vertex adds up its edges by community: in a hash table, or by sorting as Nido does.
    batches : int, optional
        For "sort": the number of batches in which vertices take turns. It may change the labels.
        The default, 8, gives those of "auto".
    progress : bool, optional
        Show a progress bar; by default, in a terminal or notebook once a call has taken 2 s.
    directed, device
        As for `Graph`.

    Returns
    -------
    result
        ``labels`` is int32: communities from 0, in order of their first rows. ``modularity`` is
        theirs, at this resolution. ``levels`` lists nested labellings of the same vertices, finest
        first, and ends with ``labels``.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])
    >>> found = gg.louvain(graph)
    >>> found.labels.tolist(), round(found.modularity, 4)
    ([0, 0, 0, 1, 1, 1], 0.3571)
    """
    options = weighted, resolution, seed, initial, max_levels, tol, method, batches, progress
    return _communities("Louvain", graph, *options, directed, device)


@collective
def leiden(
    graph: GraphLike,
    *,
    weighted: bool = True,
    resolution: float = 1.0,
    seed: Seed = 0,
    initial: Any = None,
    max_levels: int | None = None,
    tol: float = 1e-7,
    method: str = "auto",
    batches: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Communities:
    """Communities of an undirected graph by the Leiden method. Each one is connected.

    The arguments and the result are those of `louvain`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])
    >>> gg.leiden(graph, resolution=0.1)
    <gpugraph communities: 1 among 6 vertices, modularity 0.9>
    """
    options = weighted, resolution, seed, initial, max_levels, tol, method, batches, progress
    return _communities("Leiden", graph, *options, directed, device)


@collective
def modularity(
    graph: GraphLike,
    labels: Any,
    *,
    weighted: bool = True,
    resolution: float = 1.0,
    directed: bool | None = None,
    device: Devices = None,
) -> float:
    """The modularity of given groups; 0 if the graph's edges weigh nothing.

    Parameters
    ----------
    labels : array, Series, or a result of `louvain`, `leiden` or `scan`
        A number or a string for each row. Each negative label is a group of one.
    graph, weighted, resolution, directed, device
        As for `louvain`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.modularity(gg.Graph.from_edges([0, 2], [1, 3]), ["a", "a", "b", "b"])
    0.5
    """
    check_flag("weighted", weighted)
    resolution = checked_number("resolution", resolution)
    placed = as_undirected(graph, directed, device, "modularity")
    labels = checked_labels("labels", labels, placed.data)
    if not placed.n_vertices:
        return 0.0

    def driver(call: Call) -> float:
        objective = Objective(_quantized_graph(call, weighted, "modularity"), resolution)
        return objective.score_given(labels).modularity

    return run_driver(placed, driver, driver, kind=("modularity", weighted))


def _communities(
    name: str,
    graph: GraphLike,
    weighted: bool,
    resolution: float,
    seed: Seed,
    initial: Any,
    max_levels: int | None,
    tol: float,
    method: str,
    batches: int | None,
    progress: bool | None,
    directed: bool | None,
    device: Devices,
) -> Communities:
    """The body of `louvain` and `leiden`, which differ only in `name`."""
    check_flag("weighted", weighted)
    check_progress(progress)
    resolution = checked_number("resolution", resolution)
    tol = checked_number("tol", tol)
    if max_levels is not None:
        check_whole_number("max_levels", max_levels, 1)
    check_choice("method", method, METHODS)
    n_batches = _checked_batches(batches, method)
    placed = as_undirected(graph, directed, device, name)
    salt_seed = checked_seed(seed, placed.comm)
    if initial is not None:
        initial = checked_labels("initial", initial, placed.data)
    if not placed.n_vertices:
        no_labels = np.zeros(0, np.int32)
        return without_running(placed, Communities(no_labels, 0.0, [no_labels]))

    def driver(call: Call) -> tuple[float, Iterable[Array]]:
        objective = Objective(_quantized_graph(call, weighted, name), resolution)
        how = "sorting" if method == "sort" else "hash tables, which are faster than sorting"
        _log.info("%s: adding up edges by %s", name, how)
        with call.progress(None, "level") as bar:
            optimizer = Optimizer(
                objective,
                refines=name == "Leiden",
                by_sorting=method == "sort",
                batches=n_batches,
                tol=tol,
                max_levels=max_levels,
                salts=random.Random(salt_seed),
                bar=bar,
            )
            best = optimizer.best_run(initial)
        return best.communities.modularity, nested_levels(call.device, best)

    score, (labels, *finer) = run_driver(
        placed, driver, driver, kind=(name, weighted), progress=progress
    )
    return Communities(labels, score, [*finer, labels])


def _quantized_graph(call: Call, weighted: bool, needed_by: str) -> QuantizedGraph:
    weights = unequal_weights(call, needed_by) if weighted else None
    if call.streamed:
        return streamed_graph(call, weights)
    return call.device_graph.layout(resident_graph, weights)


def _checked_batches(batches: int | None, method: str) -> int:
    if batches is None:
        return BATCHES
    check_whole_number("batches", batches, 1)
    if method != "sort":
        raise ValueError(f"batches={batches} needs method='sort', not {method!r}")
    if batches > MAX_BATCHES:
        raise ValueError(f"batches={batches} must be at most {MAX_BATCHES:,}")
    return int(batches)
