"""Communities of high modularity, by Louvain (Blondel et al., 2008) or Leiden (Traag et al., 2019).

    modularity = sum over communities of  inner weight / m  -  resolution * (volume / 2m)**2

where m is the total weight. As in NetworkX, a loop counts once in m and twice in a degree.

Vertices move in seeded batches, as in Nido (Chou and Ghosh, PACT 2022). Weights are summed as
integers, and so one seed gives the same labels in every run and on every device.
"""

from __future__ import annotations

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.algos.communities.levels import Finest, resident
from gpugraph.algos.communities.multilevel import Search, nested_levels
from gpugraph.algos.communities.objective import Objective, checked_labels
from gpugraph.algos.communities.streamed import spilled
from gpugraph.algos.inputs import Answer, as_undirected, attempt, checked_number, unequal_weights
from gpugraph.graph import Graph
from gpugraph.graph import html as _html
from gpugraph.graph.arguments import check_choice, check_flag, check_whole_number
from gpugraph.kernels.communities.gains import BATCHES
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.comm import collective
from gpugraph.runtime.device import Devices
from gpugraph.runtime.progress import Progress

__all__ = ["leiden", "louvain", "modularity"]

METHODS = ("auto", "sort")
MOST_BATCHES = 2**20

_log = logging.getLogger("gpugraph")


@dataclass(frozen=True, eq=False, repr=False)
class _Communities:
    labels: np.ndarray
    modularity: float
    levels: list[np.ndarray]

    def __repr__(self) -> str:
        return (
            f"<gpugraph communities: {self.labels.max(initial=-1) + 1:,} among "
            f"{len(self.labels):,} vertices, modularity {self.modularity:.4g}>"
        )

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {
            "communities": f"{self.labels.max(initial=-1) + 1:,}",
            "vertices": f"{len(self.labels):,}",
            "largest": _html.largest_groups(self.labels),
            "modularity": f"{self.modularity:.4g}",
            "levels": len(self.levels),
        }
        return _html.card("gpugraph communities", facts)


@collective
def louvain(
    graph: Any,
    *,
    weighted: bool = True,
    resolution: float = 1.0,
    seed: int = 0,
    initial: Any = None,
    max_levels: int | None = None,
    tol: float = 1e-7,
    method: str = "auto",
    batches: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> _Communities:
    """Communities of an undirected graph, by the Louvain method.

    Parameters
    ----------
    graph : Graph, or anything that `Graph` takes
    weighted : bool
        Weights must be finite and at least 0. If false, every stored edge weighs 1.
    resolution : float
        At least 0. Higher values give more, smaller communities.
    seed : int
        The same seed gives the same labels, on any device.
    initial : array, optional
        Labels to start from, as for `modularity`. By default each vertex starts alone.
    max_levels : int, optional
        Stop after moving vertices on this many levels, of which the graph itself is the first.
    tol : float
        A sweep over the vertices that adds no more modularity than this is its level's last. Such a
        level is the last too, if its vertices each started alone.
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
    return _communities("Louvain", **locals())


@collective
def leiden(
    graph: Any,
    *,
    weighted: bool = True,
    resolution: float = 1.0,
    seed: int = 0,
    initial: Any = None,
    max_levels: int | None = None,
    tol: float = 1e-7,
    method: str = "auto",
    batches: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> _Communities:
    """Communities of an undirected graph by the Leiden method. Each one is connected.

    The arguments and the result are those of `louvain`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])
    >>> gg.leiden(graph, resolution=0.1)
    <gpugraph communities: 1 among 6 vertices, modularity 0.9>
    """
    return _communities("Leiden", **locals())


@collective
def modularity(
    graph: Any,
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
    labels : array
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
    graph = as_undirected(graph, directed, device, "modularity")
    labels = checked_labels("labels", labels, graph.n_vertices)
    if not graph.n_vertices:
        return 0.0

    def work(finest: Finest) -> float:
        return Objective(finest, resolution).score_given(labels).modularity

    return _from_finest(graph, weighted, "modularity", work)


def _communities(
    name: str,
    graph: Any,
    weighted: bool,
    resolution: float,
    seed: int,
    initial: Any,
    max_levels: int | None,
    tol: float,
    method: str,
    batches: int | None,
    progress: bool | None,
    directed: bool | None,
    device: Devices,
) -> _Communities:
    check_flag("weighted", weighted)
    check_flag("progress", progress, optional=True)
    resolution, tol = checked_number("resolution", resolution), checked_number("tol", tol)
    check_whole_number("seed", seed)
    if max_levels is not None:
        check_whole_number("max_levels", max_levels, 1)
    check_choice("method", method, METHODS)
    turns = _checked_batches(batches, method)
    graph = as_undirected(graph, directed, device, name)
    if initial is not None:
        initial = checked_labels("initial", initial, graph.n_vertices)
    if not graph.n_vertices:
        return _Communities(nobody := np.zeros(0, np.int32), 0.0, [nobody])

    def work(finest: Finest) -> _Communities:
        objective = Objective(finest, resolution)
        how = "sorting" if method == "sort" else "hash tables, which are faster than sorting"
        _log.info("%s: adding up edges by %s", name, how)
        with Progress(None, "level", progress) as bar:
            search = Search(
                objective,
                refines=name == "Leiden",
                job="sorted_moves" if method == "sort" else "moves",
                batches=turns,
                tol=tol,
                max_levels=max_levels,
                salts=random.Random(int(seed)),
                bar=bar,
            )
            best = search.best_run(initial)
        levels = nested_levels(search.device, best)
        return _Communities(levels[-1], best.communities.modularity, levels)

    return _from_finest(graph, weighted, name, work)


def _from_finest(
    graph: Graph, weighted: bool, needed_by: str, work: Callable[[Finest], Answer]
) -> Answer:
    def weights(on_host: bool) -> Weights | None:
        return unequal_weights(graph, needed_by, on_host) if weighted else None

    return attempt(
        graph,
        (needed_by, weighted),
        lambda _: work(graph._pattern().layout(resident, weights(False))),
        lambda rank: work(spilled(rank, weights(True))),
    )


def _checked_batches(batches: int | None, method: str) -> int:
    if batches is None:
        return BATCHES
    check_whole_number("batches", batches, 1)
    if method != "sort":
        raise ValueError(f"batches={batches} needs method='sort', not {method!r}")
    if batches > MOST_BATCHES:
        raise ValueError(f"batches={batches} must be at most {MOST_BATCHES:,}")
    return int(batches)
