"""What leidenalg makes of a graph: its quality of given labels, and the quality that it reaches."""

import igraph
import leidenalg
import numpy as np
import scipy.sparse as sp


def partition(graph, labels=None, objective="modularity", resolution=1.0, node_weights=None):
    entries = sp.coo_array(graph.to_scipy())
    once = graph.directed | (entries.row <= entries.col)
    edges = np.transpose(entries.coords)[once].tolist()
    theirs = igraph.Graph(graph.n_vertices, edges, directed=graph.directed)
    members = None if labels is None else labels.tolist()
    weights = entries.data[once].astype(float).tolist()
    if objective == "modularity":
        assert resolution == 1
        return leidenalg.ModularityVertexPartition(theirs, members, weights)
    sizes = None if node_weights is None else list(map(float, node_weights))
    return leidenalg.CPMVertexPartition(theirs, members, weights, sizes, resolution)


def quality(graphs, labels, layer_weights=None, **options):
    qualities = [partition(graph, labels, **options).quality() for graph in graphs]
    return np.dot(layer_weights or np.ones(len(graphs)), qualities)


def median_quality(graphs, layer_weights=None, seeds=5, **options):
    """Over several seeds, with its usual two iterations."""
    qualities = []
    for seed in range(seeds):
        optimiser = leidenalg.Optimiser()
        optimiser.set_rng_seed(seed)
        layers = [partition(graph, **options) for graph in graphs]
        optimiser.optimise_partition_multiplex(layers, layer_weights)
        qualities.append(quality(graphs, np.array(layers[0].membership), layer_weights, **options))
    return np.median(qualities)
