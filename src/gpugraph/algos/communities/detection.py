"""Communities by Louvain (Blondel et al., 2008) or Leiden (Traag et al., 2019).

    modularity  =  sum over communities of  inner weight / m  -  resolution * (degree / 2m)**2
      directed  =  sum of  inner weight / m  -  resolution * out-degree * in-degree / m**2
           CPM  =  sum of  inner weight  -  resolution * pairs of vertices

where m is the total weight. As in NetworkX, a loop counts once in m and twice in a degree.

On each level, vertices move to the neighbouring community that gains most, in passes, and then each
community is contracted to a vertex. A pass deals the vertices into seeded batches, as in Nido (Chou
and Ghosh, PACT 2022), and all in a batch choose before any moves. Weights are summed as integers,
so one seed gives the same labels in every run and on every device.
"""

from __future__ import annotations

from typing import Any

from gpugraph.algos.call import Call
from gpugraph.algos.communities.labels import checked_labels
from gpugraph.algos.communities.objective import modularity_objective
from gpugraph.algos.communities.quantized import quantized
from gpugraph.algos.communities.result import Communities
from gpugraph.algos.communities.search import Search
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import Seed, check_flag, checked_number
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices

__all__ = ["leiden", "louvain", "modularity"]


@collective
def louvain(
    graph: GraphLike,
    *,
    objective: str = "modularity",
    node_weights: Any = None,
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
    """Communities by the Louvain method.

    Parameters
    ----------
    graph : Graph, or anything that `Graph` takes
    objective : {"modularity", "cpm"}
        What to maximise. A directed graph's modularity is Leicht and Newman's. "cpm" is the
        constant Potts model, in which each pair of vertices in a community costs `resolution`.
    node_weights : array or Series, optional
        For "cpm": how many vertices each counts as. They must be finite and at least 0.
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
        A level ends with the first pass over its vertices that adds no more modularity than this;
        for "cpm", no more than this share of all the weight.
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
        ``labels`` is int32: communities from 0, in order of their first rows. ``quality`` is the
        objective's value, on leidenalg's scale. ``modularity`` is at this resolution, or at 1 for
        "cpm". ``levels`` lists nested labellings of the same vertices, finest first, and ends with
        ``labels``.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])
    >>> found = gg.louvain(graph)
    >>> found.labels.tolist(), round(found.modularity, 4)
    ([0, 0, 0, 1, 1, 1], 0.3571)
    """
    search = Search(
        "Louvain", objective, weighted, resolution, max_levels, tol, method, batches, progress
    )
    return search.run([as_placed(graph, directed, device)], [1.0], node_weights, seed, initial)


@collective
def leiden(
    graph: GraphLike,
    *,
    objective: str = "modularity",
    node_weights: Any = None,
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
    """Communities by the Leiden method. Each one is connected; weakly, if the graph is directed.

    The arguments and the result are those of `louvain`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 3, 4], [1, 2, 2, 3, 4, 5, 5])
    >>> gg.leiden(graph, resolution=0.1)
    <gpugraph communities: 1 among 6 vertices, modularity 0.9>
    >>> gg.leiden(graph, objective="cpm", resolution=0.5)
    <gpugraph communities: 2 among 6 vertices, modularity 0.3571, quality 6>
    """
    search = Search(
        "Leiden", objective, weighted, resolution, max_levels, tol, method, batches, progress
    )
    return search.run([as_placed(graph, directed, device)], [1.0], node_weights, seed, initial)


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
    placed = as_placed(graph, directed, device)
    labels = checked_labels("labels", labels, placed.data)
    if not placed.n_vertices:
        return 0.0

    def driver(call: Call) -> float:
        graph, _ = quantized(call, weighted, "modularity")
        return modularity_objective(graph, resolution).score_given(labels).score

    return run_driver(placed, driver, driver, kind=("modularity", weighted))
