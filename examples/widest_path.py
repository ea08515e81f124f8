"""Widest path: the heaviest lorry that can reach each town, given every road's weight limit."""

import numpy as np

import gpugraph as gg

WIDEST = gg.VertexProgram(
    message=lambda value, weight: min(value, weight),
    reduce="max",
    update=lambda value, incoming: max(value, incoming),
    fresh=True,
)


def widest_path(graph, source, **options):
    widths = np.where(np.arange(graph.n_vertices) == source, np.inf, 0.0)
    return gg.run(graph, WIDEST, widths, **options).values


if __name__ == "__main__":
    roads = gg.Graph.from_edges(["port", "port", "mill"], ["farm", "mill", "farm"], [7.5, 40, 18])
    for town, tonnes in zip(roads.ids, widest_path(roads, roads.index("port")), strict=True):
        print(town, tonnes)
