"""One set of communities for several graphs on the same vertices, as in leidenalg.

The objective is the sum of each layer's own, times the layer's weight. Vertices move on the union
of the layers' edges, and each layer adds its own columns to their volumes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpugraph.algos.communities.result import Communities
from gpugraph.algos.communities.search import Search
from gpugraph.graph import Graph
from gpugraph.graph.arguments import Seed
from gpugraph.graph.coerce import GraphLike, as_placed, as_placed_beside
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.graph.per_vertex import checked_amounts
from gpugraph.graph.placed import PlacedGraph, Placement
from gpugraph.runtime.arrays import to_host

__all__ = ["leiden_multiplex"]

MAX_LAYERS = 8


@collective
def leiden_multiplex(
    graphs: Sequence[GraphLike],
    *,
    layer_weights: Any = None,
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
    """Communities that several layers share, by the Leiden method.

    Each is connected by the edges of all the layers together. The other arguments are those of
    `louvain`, and apply to every layer.

    Parameters
    ----------
    graphs : list of up to 8 Graphs, or of anything that `Graph` takes
        They have the same rows, and each may be directed or not.
    layer_weights : list of numbers, optional
        How much each layer counts; by default, 1. They must be finite and at least 0.

    Returns
    -------
    result
        As from `leiden`. ``quality`` is the sum of each layer's, times its weight, and
        ``modularity`` is the layers' weighted mean.

    Examples
    --------
    >>> import gpugraph as gg
    >>> calls = gg.Graph.from_edges([0, 2, 4], [1, 3, 5])
    >>> texts = gg.Graph.from_edges([0, 1, 4], [2, 3, 5])
    >>> gg.leiden_multiplex([calls, texts], layer_weights=[3, 1]).labels.tolist()
    [0, 0, 1, 1, 2, 2]
    """
    search = Search(
        "Leiden", objective, weighted, resolution, max_levels, tol, method, batches, progress
    )
    layers = _checked_layers(graphs, directed, device)
    weights = _checked_layer_weights(layer_weights, len(layers))
    return search.run(layers, weights, node_weights, seed, initial)


def _checked_layers(
    graphs: Sequence[GraphLike], directed: bool | None, device: Devices
) -> list[PlacedGraph]:
    if not isinstance(graphs, list | tuple):
        raise TypeError(
            f"graphs must be a list with a graph for each layer, not a {type(graphs).__name__}"
        )
    if not 1 <= len(graphs) <= MAX_LAYERS:
        raise ValueError(f"graphs has {len(graphs)} layers, but must have from 1 to {MAX_LAYERS}")
    # Matrices go where the first Graph among them is.
    lead = next((at for at, graph in enumerate(graphs) if isinstance(graph, Graph)), 0)
    leader = as_placed(graphs[lead], directed, device)
    layers = [
        leader if at == lead else as_placed_beside(graph, directed, leader)
        for at, graph in enumerate(graphs)
    ]
    named = [at for at, layer in enumerate(layers) if layer.data.given_ids is not None]
    for at, layer in enumerate(layers):
        if layer.n_vertices != layers[0].n_vertices:
            raise ValueError(
                f"graphs[{at}] has {layer.n_vertices:,} vertices, but graphs[0] has "
                f"{layers[0].n_vertices:,}; build every layer with the same ids="
            )
        if at in named[1:]:
            _check_same_ids(layers, at, named[0])
        for name, own, leaders in zip(
            Placement._fields, layer.placement, leader.placement, strict=True
        ):
            if own != leaders:
                raise ValueError(
                    f"graphs[{at}] has {name}={own!r}, but graphs[{lead}] has {name}={leaders!r}; "
                    "build every layer alike"
                )
        layer.verify()
    return layers


def _check_same_ids(layers: Sequence[PlacedGraph], number: int, other: int) -> None:
    own, others = (layers[one].data.ids.values.astype(object) for one in (number, other))
    if len(rows := np.flatnonzero(own != others)):
        raise ValueError(
            f"row {rows[0]} is {own[rows[0]]!r} in graphs[{number}], but {others[rows[0]]!r} in "
            f"graphs[{other}]; build every layer with the same ids="
        )


def _checked_layer_weights(given: Any, n_layers: int) -> list[float]:
    if given is None:
        return [1.0] * n_layers
    weights = np.asarray(to_host(given))
    if weights.shape != (n_layers,):
        raise ValueError(
            f"layer_weights has shape {weights.shape}, but there are {n_layers} layers; give one "
            "number for each"
        )
    weights = checked_amounts("layer_weights", weights)
    if not weights.any():
        raise ValueError("layer_weights are all 0; at least one layer must count")
    return weights.tolist()
