"""Graphs of several shapes, each made from the number of edges that it should roughly have."""

import math
import random
from typing import Any

import networkx as nx


def scale_free(edges: int) -> Any:
    return nx.barabasi_albert_graph(edges // 5 + 6, 5, seed=0)


def directed(edges: int) -> Any:
    """Strongly connected."""
    network = nx.gnm_random_graph(edges // 6 + 4, edges, seed=0, directed=True)
    nx.add_cycle(network, list(network))
    return network


def grid(edges: int) -> Any:
    side = math.isqrt(edges // 2) + 1
    return nx.grid_2d_graph(side, side)


def path(edges: int) -> Any:
    return nx.path_graph(edges + 1)


def star(edges: int) -> Any:
    return nx.star_graph(edges)


def dense(edges: int) -> Any:
    return nx.gnp_random_graph(math.isqrt(4 * edges), 0.5, seed=0)


def islands(edges: int) -> Any:
    """Small cliques, whose nodes are strings."""
    return nx.relabel_nodes(nx.caveman_graph(edges // 10, 5), str)


def acyclic(edges: int) -> Any:
    return nx.DiGraph(sorted(map(sorted, scale_free(edges).edges)))


def multigraph(edges: int) -> Any:
    """Streets as OSMnx holds them: two arcs for each, and some parallel ones."""
    network = nx.MultiDiGraph(grid(edges // 2))
    network.add_edges_from(list(network.edges())[::20])
    return network


def view(edges: int) -> Any:
    network = scale_free(edges)
    return network.subgraph(list(network)[:-1])


SHAPES = {
    shape.__name__: shape
    for shape in (scale_free, directed, grid, path, star, dense, islands, acyclic, multigraph, view)
}


def make(shape: str, edges: int) -> Any:
    """With a "weight" on each edge, a "negative" on the last, and a "community" on each node."""
    network = SHAPES[shape](edges)
    draw = random.Random(0)
    for _, _, data in network.edges(data=True):
        data["weight"] = draw.uniform(1, 10)
    data["negative"] = -1
    for _, data in network.nodes(data=True):
        data["community"] = draw.randrange(4)
    return network
