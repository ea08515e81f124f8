"""HITS: hub scores go along the arcs to make authorities, and those come back to make hubs."""

import gpugraph as gg

HITS = gg.VertexProgram(
    message=lambda hub, authority, forward, backward: (authority * backward, hub * forward),
    reduce="sum",
    update=lambda incoming, hubs, authorities: (incoming[0] / authorities, incoming[1] / hubs),
    sums={"hubs": lambda hub: hub, "authorities": lambda authority: authority},
    direction="both",
)


def hits(graph, sweeps=200, **options):
    """The hubs and the authorities of a graph with at least one edge. Each sums to 1."""
    scores = gg.run(graph, HITS, {"hub": 1.0, "authority": 1.0}, max_iter=sweeps, **options).values
    return tuple(part / part.sum() for part in scores.values())


if __name__ == "__main__":
    print(*hits(gg.Graph.from_edges([0, 1, 1], [2, 2, 3], directed=True)))
