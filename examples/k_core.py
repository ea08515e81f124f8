"""The k-core: what is left once every vertex with fewer than k neighbours left has gone."""

import gpugraph as gg


def lose_neighbours(degree, left_in, incoming, k, sweep):
    if left_in < sweep:
        return degree, left_in
    return degree - incoming, sweep if degree - incoming < k else left_in


K_CORE = gg.VertexProgram(
    message=lambda left_in, sweep: int(left_in == sweep - 1),  # 1 from each that has just left
    reduce="sum",
    update=lose_neighbours,
    active=True,
    direction="both",
)
NEVER = 2**62


def k_core(graph, k, **options):
    """Whether each vertex is in it. The graph has no self-loops."""
    start = {"degree": graph.degree(), "left_in": NEVER}
    return gg.run(graph, K_CORE, start, parameters={"k": k}, **options).values["left_in"] == NEVER


if __name__ == "__main__":
    print(k_core(gg.Graph.from_edges([0, 0, 1, 2, 3], [1, 2, 2, 3, 4]), k=2))
