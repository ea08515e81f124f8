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


def optimised(partitions, seed, layer_weights=None):
    """The quality that it reaches on these layers, in its usual two iterations."""
    optimiser = leidenalg.Optimiser()
    optimiser.set_rng_seed(seed)
    optimiser.optimise_partition_multiplex(partitions, layer_weights)
    qualities = [one.quality() for one in partitions]
    return np.dot(layer_weights or np.ones(len(partitions)), qualities)


def median_quality(graphs, layer_weights=None, seeds=5, **options):
    def reached(seed):
        return optimised([partition(graph, **options) for graph in graphs], seed, layer_weights)

    return np.median(list(map(reached, range(seeds))))
